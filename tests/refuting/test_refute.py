import json
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from refuting.oracle import true_at

from dpverify.core import inputs
from dpverify.proofs.refuting import find_witness, holding_range, refute

NEAR_MISSES = Path(__file__).parents[1] / "data/refuting/near_misses.jsonl"


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def refuted(claim, assumptions=(), integers=(), **options):
    links, conditions = inputs.as_relations(claim), inputs.as_conditions(assumptions)
    return refute(links, conditions, integers, **options)


def assert_refuted(claim, assumptions=(), integers=()):
    found = refuted(claim, assumptions, integers)
    assert found is not None, claim
    point = found.counterexample.point
    assert all(true_at(condition, point) for condition in inputs.as_conditions(assumptions))
    assert all(sympy.sympify(point[name]).is_integer for name in integers)
    assert not all(true_at(link, point) for link in inputs.as_relations(claim))


@pytest.mark.parametrize("case", read(NEAR_MISSES), ids=lambda case: case["id"])
def test_near_misses_from_the_literature(case):
    assert_refuted(case["claim"], case["given"], case["integers"])


def test_shared_claims_and_errata(shared):
    errata = read(shared / "cases/errata.jsonl")
    sides = (erratum[side] for erratum in errata for side in ("wrong", "right"))
    for case in (*read(shared / "cases/claims.jsonl"), *sides):
        claim, assumptions, integers = case["claim"], case["given"], case["integers"]
        assert find_witness(inputs.as_conditions(assumptions), integers) is not None
        if case["truth"]:
            assert refuted(claim, assumptions, integers) is None, case["id"]
        else:
            assert_refuted(claim, assumptions, integers)


@pytest.mark.parametrize(
    ("false", "true", "assumptions", "integers"),
    [
        ("x**2 > 0", "x**2 >= 0", [], ""),
        ("exp(x) > 1 + x", "exp(x) >= 1 + x", [], ""),
        ("x**2 + (17/23)**2 > 34*x/23", "x**2 + (17/23)**2 >= 34*x/23", [], ""),
        ("x*log(x) > -1/E", "x*log(x) >= -1/E", ["x > 0"], ""),
        ("(x - y - 13/7)**2 + (y - 22/7)**2 > 0", "(x - y)**2 + (y - 3)**2 >= 0", [], ""),
        ("log(x*y) > log(x) + log(y)", "log(x*y) >= log(x) + log(y)", ["x > 2", "y > 3"], ""),
        ("exp(x) != 2", "exp(x) != -2", [], ""),
        ("x**2 + x != 1", "x**2 + x != -1", [], ""),
        ("n**3 - n != 336", "n**3 - n != 337", [], "n"),
        ("n - 137*floor(n/137) > 0", "n - 137*floor(n/137) >= 0", ["n >= 1"], "n"),
        ("(n - 12345)**2 > 0", "(n - 12345.5)**2 > 0", [], "n"),
        ("exp(-10**4*(x - 3.21)**2) < 1/2", "exp(-10**4*(x - 3.21)**2) < 2", [], ""),
        ("Max(0, 1e-8 - (x - 3.3)**2) == 0", "Max(0, -(x - 3.3)**2) == 0", [], ""),
        ("x + x**2/10**100 == x", "x + x**2/10**100 >= x", [], ""),
        ("sqrt(x**2) == x", "sqrt(x**2) == Abs(x)", ["x > -1e-9"], ""),
        ("log(log(x)) < 5", "log(log(x)) < x", ["x > 3"], ""),
        ("x <= 1 - 1e-40", "x < 1", ["x < 1"], ""),
        ("x > -100", "x != 1/4", ["1/x <= 2"], ""),
        ("x < 1/2", "x <= log(2)", ["exp(x) == 2"], ""),
        ("x + y <= 1.414", "x + y <= 1.415", ["x**2 + y**2 == 1"], ""),
        ("p*q*r <= 0.03703", "p*q*r <= 1/27", ["p > 0", "q > 0", "r > 0", "p + q + r == 1"], ""),
        ("Sum(1/i, (i, 1, 10000)) <= 9.78", "Sum(1/i, (i, 1, 10000)) <= 9.79", [], ""),
    ],
)
def test_false_claim_is_refuted_and_its_true_neighbour_is_not(false, true, assumptions, integers):
    assert_refuted(false, assumptions, integers.split())
    assert refuted(true, assumptions, integers.split()) is None


def test_many_variables():
    names = [f"x{i}" for i in range(30)]
    assert_refuted(f"{' + '.join(names)} < 29.9", [f"0 < {name} < 1" for name in names])


@pytest.mark.parametrize(
    ("claim", "assumptions"),
    [
        ("x/x == 1", []),
        ("log(x) < x", []),
        ("1/x**2 > 0", []),
        ("x < 0", ["x > 1", "x <= 1"]),
        ("tanh(x) < 1", []),
        ("1 + exp(-exp(exp(x))) > 1", []),
        ("near(2.718281828459045) != E", []),
        ("9**9**9**9 > 0", []),
        ("9**9**9**9**9**x > 0", []),
        ("factorial(factorial(factorial(x))) > 0", ["x >= 0"]),
        ("Sum(1/i, (i, 1, 10**30)) > x", ["x < 0"]),
        ("Sum(Sum(Sum(i*j*k, (k, 1, 2000)), (j, 1, 2000)), (i, 1, 2000)) > 0", []),
    ],
)
def test_what_is_undefined_or_out_of_reach_refutes_nothing(claim, assumptions):
    assert refuted(claim, assumptions) is None


@pytest.mark.parametrize(
    ("claim", "assumptions", "reason"),
    [
        (
            "(1 + exp(2*eta))/2 <= exp(1.999*eta)",
            ["eta >= 0"],
            "at eta = 700 the left side is 5.14333e+607 and the right is 5.10821e+607; "
            "numerically, it holds for 0 <= eta <= 693.1",
        ),
        (
            "(x - 1/3)**2 > 0",
            [],
            "at x = 1/3 both sides are 0; numerically, it holds for x < 1/3 or x > 1/3",
        ),
        (
            "0 <= x <= x**2",
            ["x > 0"],
            "x <= x**2 fails: at x = 1/2 the left side is 1/2 and the right is 1/4; "
            "numerically, it holds for x >= 1",
        ),
        (
            "x + 1 < x",
            [],
            "at x = 1 the left side is 2 and the right is 1; "
            "it fails at every value that was tried",
        ),
        ("a + b == a*b", [], "at a = 1, b = 1 the left side is 2 and the right is 1"),
        (
            "1 + 1e-60 == 1",
            [],
            "the left side is 1.00000 and the right is 1; left minus right is 1.00000e-60",
        ),
    ],
)
def test_reason(claim, assumptions, reason):
    assert refuted(claim, assumptions).reason == reason


@pytest.mark.parametrize(
    ("claim", "assumptions", "integers", "expected"),
    [
        # The roots are 1.25643..., 1.79328... and 1/sqrt(2) = 0.70710...
        ("exp(x) - 1 <= 2*x", [], "", "0 <= x <= 1.256"),
        ("exp(x) <= 1 + x + x**2", [], "", "x <= 1.793"),
        ("x**2 >= 1/2", [], "", "x <= -0.7072 or x >= 0.7072"),
        ("log(x) < 0", [], "", "0 < x < 1"),
        ("Abs(p - 1/2) == p - 1/2", ["0 < p < 1"], "", "1/2 <= p < 1"),
        ("(x - 5)**2 < 1e-8", [], "", "4.9999 < x < 5.0001"),
        ("2**n >= n**2", ["n >= 0"], "n", "0 <= n <= 2 or n >= 4"),
        ("x > 2", ["x < 1", "y > 0"], "", "no value"),
        ("exp(x) > 0", [], "", "every value"),
        ("x > y", [], "", "None"),
        ("x > 1", ["x < y"], "", "None"),
        ("floor(2*x) == 2*floor(x)", [], "", "None"),
    ],
)
def test_range(claim, assumptions, integers, expected):
    links, conditions = inputs.as_relations(claim), inputs.as_conditions(assumptions)
    assert str(holding_range(links, conditions, integers.split())) == expected


@settings(max_examples=25)
@given(st.fractions(-50, 50, max_denominator=40), st.integers(1, 12))
def test_a_dip_is_found_wherever_it_is_and_only_if_it_is_there(centre, depth):
    parabola = f"x**2 - 2*({centre})*x + ({centre})**2"
    assert_refuted(f"exp({parabola}) >= 1 + 1e-{depth}")
    assert refuted(f"exp({parabola}) >= 1") is None


def test_quick_search_finds_plain_mistakes():
    assert refuted("exp(a + b) == exp(a) + exp(b)", quick=True)
    assert not refuted("exp(a + b) == exp(a)*exp(b)", quick=True)
