"""`prove` as people call it."""

import json
from pathlib import Path

import pytest

import dpverify as dv
from dpverify.core.parse import parse
from dpverify.proofs.claims import prove_relations
from dpverify.proofs.outline import outline

DATA = Path(__file__).parents[1] / "data" / "proving"
BEYOND_REACH = {"kearns-saul"}


def cases(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text().splitlines()]


def judged(case):
    return dv.prove(case["claim"], given=case["given"], integers=case["integers"], timeout=None)


#: Model-written and model-labelled. The benchmark runs the slow ones too.
RECALLED = [case for case in cases("recalled") if "slow" not in case]
PUBLISHED = [*cases("claims"), *(e[side] for e in cases("errata") for side in ("wrong", "right"))]


@pytest.mark.parametrize(
    "case", [case for case in PUBLISHED if case["id"] not in BEYOND_REACH], ids=lambda c: c["id"]
)
def test_published_steps(case):
    verdict = judged(case)
    assert verdict.status == ("proved" if case["truth"] else "refuted")
    assert not verdict or outline(verdict.certificate)[-1].role == "claim"


@pytest.mark.parametrize("case", RECALLED, ids=lambda case: case["claim"][:50])
def test_standard_steps_are_proved_replayed_and_outlined(case):
    verdict = judged(case)
    assert verdict, verdict
    assert dv.replay(json.dumps(verdict.certificate), timeout=None)
    assert outline(verdict.certificate)[-1].role == "claim"


@pytest.mark.parametrize(
    ("claim", "given", "reason"),
    [
        ("x/x == 1", [], "needs x != 0, which fails at x = 0"),
        ("log(x**2) == 2*log(Abs(x))", [], "fails at x = 0"),
        ("sqrt(x)**2 == x", [], "needs x >= 0"),
        ("exp(log(x)) == x", ["x >= 0"], "needs x > 0"),
        ("0*log(x) == 0", [], "needs x > 0"),
        ("log(0) < 1", [], "undefined"),
        ("1/0 > 1", [], "divides by zero"),
        ("x >= 0", ["x > 1", "x < 0"], "can hold together"),
        ("n == 0", ["0 < n < 1"], None),
        ("Sum(i, (i, 0, m)) >= 0", ["m >= 1"], "m is an integer"),
        ("Sum(1/i**2, (i, 0, n)) >= 0", ["n >= 1"], "every term of a sum needs i"),
        ("Sum(r**i, (i, 0, oo)) == 1/(1 - r)", ["r > 1"], "needs r < 1"),
        ("3**300*7**300*(10**290)**20*x >= log(x)", ["x > 0"], "4,000 digits"),
        ("near(0) >= 0", [], "other than zero"),
        ("near(2.718281828459045) >= e", [], "no proof was found"),
    ],
)
def test_what_is_not_defined_or_cannot_hold_is_unknown(claim, given, reason):
    verdict = dv.prove(claim, given=given, integers=["n"], timeout=None)
    assert verdict.status == "unknown"
    assert (reason or "can hold together") in verdict.reason


def test_a_power_in_an_assumption_does_not_make_its_base_positive():
    assert not dv.prove("x > 0", given=["x**y <= 1", "y >= 1"], timeout=None)


def test_a_series_is_not_its_closed_form_where_that_fails():
    series = "Sum((1 - r)*r**i, (i, 0, oo))"  # It is 1 for 0 <= r < 1, but 0 at r = 1.
    assert dv.prove(f"{series} == 1", given="0 <= r < 1", timeout=None)
    assert not dv.prove("r > 7", given=[f"{series} <= r - 1", "r <= 1"], timeout=None)
    at_zero_too = "Sum(x**(i - 1)/factorial(i), (i, 1, oo)) > 0"
    assert not dv.prove("x**2 > 0", given=at_zero_too, timeout=None)
    certificate = dv.prove("x > 0", given="x > 1").certificate
    absurd = {"rule": "absurd", "fact": 0, "from": [{"rule": "evident"}]}
    lemma = {"rule": "lemma", "given": [], "claim": f"{series} == 1", "at": {"r": "1"}}
    proofs = {"x > 0 [1]": {**lemma, "from": [{"rule": "evident"}, absurd]}}
    assert "converge" in dv.replay({**certificate, "given": [], "proofs": proofs}).reason


def test_where_defined_shows_what_it_assumes():
    claim = [parse("log(x)/(x - 1) == -log(1/x)/(x - 1)")]
    verdict = prove_relations(claim, where_defined=True, timeout=None)
    assert verdict.scope == "all real values, where defined (x > 0, x != 1)"
    assert dv.replay(verdict.certificate).scope == verdict.scope
    assert not prove_relations(claim, timeout=None)


def test_where_defined_needs_a_point_where_it_is():
    claim = [parse("log(x) + log(-x) == log(-x) + log(x)")]
    assert prove_relations(claim, where_defined=True, timeout=None).status == "unknown"


def test_a_verdict_says_what_it_rests_on():
    stirling = "factorial(n) > sqrt(2*pi*n)*(n/e)**n"
    assert "Stirling" in dv.prove(stirling, given="n >= 1", integers="n", timeout=None).reason
    assert dv.prove("x*y <= 1", given="x**2 + y**2 == 2", timeout=None).rests_on == ("z3",)
    assert dv.prove("1 + x <= exp(x)", timeout=None).rests_on == ()
    squares = {"given": "n >= 1", "integers": "n", "timeout": None}
    assert "Euler" in dv.prove("Sum(1/i**2, (i, 1, n)) <= pi**2/6", **squares).reason
    assert dv.prove("Sum(1/i**2, (i, 1, n)) <= 2", **squares).rests_on == ()


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("9**9**9**9 > 1", []),
        ("factorial(2000) > (2000/e)**2000", []),
        ("sqrt((x + 10**12)*(x + 1)) >= x", ["x > 0"]),
        ("2**20000*x >= 2**20000*log(1 + x)", ["x >= 0"]),
        ("log(3**(10**5) + 2) > 3", []),
        ("(1 + 0.001)**5000 < exp(5)", []),
        ("(1 - 1/10**6)**(10**6) < 1/e", []),
        ("(1 - p)**1000 <= exp(-1000*p)", ["0 <= p <= 1"]),
        ("near(2.718281828459045)*p >= 2*p", ["p > 0"]),
        ("(x, x**2) < (1, x)", ["0 < x < 1"]),
        ("+".join(f"Abs(x{i})" for i in range(8)) + ">= Abs(x0+x1+x2+x3+x4+x5+x6+x7)", []),
    ],
)
def test_large_and_unusual_claims(claim, given):
    assert dv.prove(claim, given=given, timeout=None)


def test_deep_nesting_gets_an_answer():
    claim = "log(1 + " * 45 + "x" + ")" * 45 + " <= x"
    assert dv.prove(claim, given="x > 0", timeout=None).status != "refuted"


def test_an_outline_has_the_derivative_and_the_anchor():
    verdict = dv.prove("log(1 + x) <= x", given="x >= 0", timeout=None)
    (argument,) = outline(verdict.certificate)
    assert (argument.rule, str(argument.goal)) == ("monotone", "log(1 + x) <= x")
    assert [str(argument.data[key]) for key in ("end", "derivative")] == ["0", "x/(1 + x)"]
    assert [premise.role for premise in argument.premises] == ["end", "slope"]


def test_integers_may_be_listed_in_one_text():
    assert dv.prove("n**2 >= n", integers="n, k")
