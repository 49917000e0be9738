"""A wrong value for a series is refuted through its closed form."""

import pytest

import dpverify as dv
from dpverify.proofs import series

GEOMETRIC = "Sum(r**i, (i, 0, oo))"


@pytest.mark.parametrize(
    ("left", "right", "slip", "given"),
    [
        (GEOMETRIC, "1/(1 - r)", "r/(1 - r)", "0 < r < 1"),
        ("Sum(k*r**k, (k, 1, oo))", "r/(1 - r)**2", "1/(1 - r)**2", "0 < r < 1"),
        ("Sum(exp(-a*Abs(i)), (i, -oo, oo))", "1/tanh(a/2)", "1/tanh(a)", "a > 0"),
        ("Sum(x**k/factorial(k), (k, 1, oo))", "exp(x) - 1", "exp(x)", ()),
    ],
)
def test_the_value_is_proved_and_a_slip_refuted(left, right, slip, given):
    assert dv.prove(f"{left} == {right}", given=given)
    verdict = dv.prove(f"{left} == {slip}", given=given)
    assert verdict.status == "refuted" and f"{left} is " in verdict.reason


def test_a_closed_form_refutes_nothing_where_the_series_diverges():
    assert dv.prove(f"{GEOMETRIC} > 0", given="r > 0").status == "unknown"
    assert "does not converge" in dv.prove("Sum(2**n, (n, 0, oo)) >= 0").reason


def test_a_closed_form_that_partial_sums_do_not_near_refutes_nothing(monkeypatch):
    monkeypatch.setattr(series, "_TERMS", 1)
    assert dv.prove(f"{GEOMETRIC} == 3", given="r == 1/2").status == "unknown"
    monkeypatch.undo()
    assert dv.prove(f"{GEOMETRIC} == 3", given="r == 1/2").status == "refuted"


@pytest.mark.parametrize(
    ("term", "first", "cause"),
    [
        ("1/n**2", 0, "divides by zero"),
        ("1/((n - 3)*(n + 1))", 1, "divides by zero"),
        ("1/n", 1, "does not converge"),
        ("(n**2 + 1)/n**2", 1, "does not converge"),
        ("1/(2*n - 1)**2", 0, "closed form"),
        ("1/n - 2/(2*n - 1)", 1, "closed form"),
        ("a/n - 1/(n + 1)", 1, "closed form"),
    ],
)
def test_a_rational_series_without_a_value_says_why(term, first, cause):
    verdict = dv.prove(f"Sum({term}, (n, {first}, oo)) == 1")
    assert verdict.status == "unknown" and cause in verdict.reason
