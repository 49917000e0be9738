"""Sums with binomials, and series. Each true claim has a false one beside it."""

# ruff: noqa: E501  (One claim to a line.)

import mpmath
import pytest
from soundness import forging, generator
from soundness.generator import Claim

import dpverify as dv
from dpverify.core.algebra.intervals import in_scope
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.scope import Scope
from dpverify.core.errors import Undecided
from dpverify.core.parse import parse
from dpverify.core.rules.sums import even_zeta

BINOMIAL = "binomial(n, k)*p**k*(1 - p)**(n - k)"
#: The claim with a gap, what fills it truly and falsely, and the assumptions.
# fmt: off
PAIRS = [
    ("Sum(binomial(k, d), (k, d, n)) == binomial({}, d + 1)", "n + 1", "n + 2", "d >= 0; n >= d"),
    ("Sum(binomial(2*k, k)/4**k, (k, 0, n)) == ({})*binomial(2*n, n)/4**n", "2*n + 1", "n + 1", "n >= 0"),
    ("Sum(binomial(n, k), (k, 0, d)) <= ({}*n/d)**d", "E", "1", "d >= 1; n >= d"),
    (f"Sum({BINOMIAL}/(k + 1), (k, 0, n)) <= 1/(({{}})*p)", "n + 1", "n + 2", "n >= 0; p > 0; p < 1"),
    (f"Sum({BINOMIAL}, (k, 0, n - 1)) == 1 - p**({{}})", "n", "n - 1", "n >= 1; p > 0; p < 1"),
    (f"Sum({BINOMIAL}, (k, 0, d)) {{}} 1", "<=", "<", "d >= 0; n >= d; p > 0; p < 1"),
    ("Sum(binomial(n, k)**2, (k, 0, n)) == binomial({}, n)", "2*n", "2*n + 1", "n >= 0"),
    ("Sum((n - 2*k)*binomial(n, k), (k, 0, d)) == ({})*binomial(n, d)", "n - d", "n", "d >= 0; n >= d"),
    ("Sum(1/k**2, (k, 1, n)) <= {}", "pi**2/6", "pi**2/7", "n >= 1"),
    ("Sum(p**k/factorial(k), (k, 0, n)) <= exp({})", "p", "p/2", "n >= 0; p > 0"),
]
# fmt: on


@pytest.mark.parametrize(("text", "true", "false", "given"), PAIRS)
def test_a_sum_is_told_from_a_near_miss(text, true, false, given):
    right, wrong = (
        Claim(text.format(x), tuple(given.split("; ")), ("d", "n")) for x in (true, false)
    )
    assert dv.prove(right.text, given=right.given, integers=right.integers, timeout=None)
    assert generator.failure(wrong)
    assert not dv.replay(forging.certificate(wrong))


def value(text):
    return Normaliser(Scope()).value(parse(text))


def is_about(exact, number):
    low, high = in_scope(exact, Scope())
    return float(low) == pytest.approx(float(number), rel=1e-9) == float(high)


@pytest.mark.parametrize(
    ("term", "start"),
    [
        ("1/n**2", 1),
        ("1/n**3", 4),
        ("1/(n + 3)**2", -2),
        ("1/(n*(n + 1))", 1),
        ("1/(n**2 - 1)", 2),
        ("(3*n + 5)/(n**2*(n + 2)**3)", 1),
        ("1/n - 1/(n + 7)", 3),
    ],
)
def test_a_rational_series_agrees_with_numerical_summation(term, start):
    number = mpmath.nsum(lambda n: eval(term, {"n": n}), [start, mpmath.inf])
    assert is_about(value(f"Sum({term}, (n, {start}, oo))"), number)
    assert is_about(value(f"Sum({term.replace('n', '(-n)')}, (n, -oo, {-start}))"), number)


@pytest.mark.parametrize(
    "text",
    [
        "Sum(1/n, (n, 1, oo))",
        "Sum(1/n - 2/(n + 1), (n, 1, oo))",
        "Sum(1 + 1/n**2, (n, 1, oo))",
        "Sum(1/n**2, (n, 0, oo))",
        "Sum(1/(n - 5)**2, (n, 1, oo))",
        "Sum(1/(2*n + 1)**2, (n, 1, oo))",
        "Sum(1/(n + x)**2, (n, 1, oo))",
        "Sum(1/n**2, (n, floor(x), oo))",
        "Sum(1/n**2, (n, 3/2, oo))",
        "Sum(2**n/n**2, (n, 1, oo))",
    ],
)
def test_other_series_get_no_closed_form(text):
    with pytest.raises(Undecided):
        value(text)


@pytest.mark.parametrize("s", [2, 4, 6, 12, 62])
def test_eulers_formula_agrees_with_the_series(s):
    assert is_about(even_zeta(s), mpmath.nsum(lambda n: n**-s, [1, mpmath.inf]))


def test_a_derivation_tells_the_steps_on_a_series():
    notes = dv.Derivation("Rounds", integers="T")
    notes.prove("Sum(1/t**2, (t, 1, T)) <= pi**2/6", given="T >= 1")
    proof = notes.to_latex().partition(r"\begin{proof}")[2]
    assert "at most its whole series" in proof and "Euler" in proof


def test_a_union_bound_over_all_rounds():
    spent = "Sum({}*delta/(pi**2*t**2), (t, 1, oo)) <= delta"
    assert dv.prove(spent.format(6), given="delta > 0", timeout=None)
    assert not dv.prove(spent.format("6.0000001"), given="delta > 0", timeout=None)
