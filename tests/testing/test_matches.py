"""`assert_matches` finds floating-point faults, and leaves sound code alone."""

import json
import math
import re
from math import ceil, comb, erf, erfc, exp, expm1, hypot, log, log1p, pi, sqrt
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import dpverify as dv
from dpverify.testing import assert_matches

LINES = (Path(__file__).parents[1] / "data/testing/float_bugs.jsonl").read_text().splitlines()
PUBLISHED = [json.loads(line) for line in LINES]
GAUSSIAN = "sqrt(2*log(1.25/delta))*s/eps", ["eps > 0", "0 < delta < 1", "s > 0"]
SOFTMAX = "(exp(a)/(exp(a) + exp(b)), exp(b)/(exp(a) + exp(b)))"

#: The formula, its range, faulty code and sound code.
PAIRS = [
    ("exp(x) - 1", [], lambda x: exp(x) - 1, expm1),
    ("exp(eps) - 1", ["eps > 0"], lambda eps: eps if eps < 1e-5 else expm1(eps), np.expm1),
    ("log(1 + x)", [], lambda x: log(1 + x), log1p),
    ("1 - erf(x)", [], lambda x: 1 - erf(x), erfc),
    ("(x - 1)**2", [], lambda x: x * x - 2 * x + 1, lambda x: (x - 1) ** 2),
    ("2*x", [], lambda x: 2 * np.float32(x), lambda x: x + x),
    ("sqrt(x)", [], lambda x: (x - 1e-20) ** 0.5, lambda x: x**0.5),
    (SOFTMAX, [], lambda a, b: np.exp([a, b]) / sum(np.exp([a, b])), lambda a, b: softmax([a, b])),
    (
        "sqrt(x + 1) - sqrt(x)",
        ["x >= 0"],
        lambda x: sqrt(x + 1) - sqrt(x),
        lambda x: 1 / (sqrt(x + 1) + sqrt(x)),
    ),
    (
        "exp(eps)/(1 + exp(eps))",
        ["eps > 0"],
        lambda epsilon: exp(epsilon) / (1 + exp(epsilon)),
        lambda epsilon: 1 / (1 + exp(-epsilon)),
    ),
    (
        *GAUSSIAN,
        lambda s, eps, delta: sqrt(2 * log(1.2500001 / delta)) * s / eps,
        lambda s, eps, delta: sqrt(2 * log(1.25 / delta)) * s / eps,
    ),
    (
        "sqrt(x**2 + y**2)",
        ["0 <= x <= 1e200"],
        lambda x, y: sqrt(x * x + y * y),
        lambda x, y: hypot(x, y),
    ),
    (
        "1 - (1 - d)**k",
        ["0 <= d <= 1", "k >= 1"],
        lambda d, k: -expm1(k * log1p(-d)),
        lambda d, k: 1.0 if d == 1 else -expm1(k * log1p(-d)),
    ),
    ("a + b", ["a + 3*b <= 7.7"], lambda a, b: (a + b) * (a + 3 * b < 7.69999), lambda a, b: a + b),
]


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        assert_matches(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize("case", PUBLISHED, ids=lambda case: case["id"])
def test_published_fault_is_found_and_is_real(case):
    naive, stable = (eval(case[form], {"np": np}) for form in ("naive", "stable"))
    assert_matches(stable, case["formula"], given=case["given"])
    text = failure(naive, case["formula"], given=case["given"])
    assert text == failure(naive, case["formula"], given=case["given"])
    at = {name: float(x) for name, x in re.findall(r"(\w+) = ([-+.\de]+)", text)}
    with mpmath.workdps(400), np.errstate(all="ignore"):
        exact = float(eval(case["formula"], {**vars(mpmath), **{x: mpmath.mpf(at[x]) for x in at}}))
        assert not math.isclose(naive(**at), exact, rel_tol=1e-3)
    assert float(re.search(r"exact value is (\S+)", text)[1]) == pytest.approx(exact, rel=1e-14)


@pytest.mark.parametrize(("formula", "given", "faulty", "sound"), PAIRS, ids=[x[0] for x in PAIRS])
def test_fault_is_found_and_its_repair_passes(formula, given, faulty, sound):
    assert "does not match" in failure(faulty, formula, given=given)
    assert_matches(sound, formula, given=given)


@pytest.mark.parametrize(
    ("code", "formula", "given"),
    [
        (lambda eps: 1 / (1 + np.exp(eps)), "1/(1 + exp(eps))", []),
        (lambda a, x: a * exp(x), "a*exp(x)", ["a > 0"]),
        (lambda a, b: log(a) - log(b), "log(a/b)", ["a > 0", "b > 0"]),
        (lambda a, b: a * a - b * b, "a**2 - b**2", []),
        (lambda p: log(p / (1 - p)), "log(p/(1 - p))", []),
        (lambda p, q: log(p / q), "log(p/q)", ["0 < p < 1", "q == 1 - p"]),
        (lambda a, b: sqrt(a - b * b), "sqrt(a - b**2)", ["a >= b**2"]),
        (lambda x, b: exp(-abs(x) / b) / (2 * b), "exp(-abs(x)/b)/(2*b)", ["b > 0"]),
        (lambda x, m: exp(-((x - m) ** 2)) / sqrt(pi), "exp(-(x - m)**2)/sqrt(pi)", []),
        (lambda d, eps: ceil(-log(d) / eps), "ceil(log(1/d)/eps)", ["0 < d < 1", "eps > 0"]),
        (lambda q: q if q < 0.3 else None, "q", ["q < 0.3"]),
        (lambda x: x, "x", ["x > 1e40"]),
        (lambda x: x, "x", ["0.9001 < x < 0.9002"]),
        (lambda lambda_, scale=2: scale * lambda_, "2*λ", []),
        (lambda **named: named["x"], "x", []),
    ],
)
def test_sound_code_passes(code, formula, given):
    assert_matches(code, formula, given=given, samples=1000)


@settings(max_examples=15)
@given(st.lists(st.sampled_from([-2, -1, 0.5, 1, 2]), min_size=1, max_size=5), st.integers(0, 99))
def test_products_of_powers_pass_and_a_slip_in_them_does_not(powers, seed):
    names = "abcdf"[: len(powers)]
    formula = "*".join(f"{x}**({k})" for x, k in zip(names, powers, strict=True))
    options = {"given": [f"{x} > 0" for x in names], "seed": seed, "samples": 300}

    def code(**at):
        return math.prod(at[x] ** k for x, k in zip(names, powers, strict=True))

    assert_matches(code, formula, **options)
    failure(lambda **at: code(**at) * (1 + 1e-8), formula, **options)


def test_integers_are_passed_as_int_and_stay_affordable():
    options = {"given": "0 <= k <= n", "integers": ["n", "k"]}
    assert_matches(lambda n, k: comb(n, k) / 2**n, "binomial(n, k)/2**n", **options)
    assert "Overflow" in failure(lambda n, k: comb(n, k) * 0.5**n, "binomial(n, k)/2**n", **options)
    assert_matches(lambda n: sum(range(n + 1)), "Sum(i, (i, 1, n))", given="n >= 0", integers="n")


def test_integers_reach_cancellation_and_get_no_slack_at_a_jump():
    options = {"given": ["n >= 1", "k >= 1"], "integers": ["n", "k"]}
    assert_matches(lambda n, k: -(-n // k), "ceiling(n/k)", **options)
    failure(lambda n, k: n // k + 1, "ceiling(n/k)", **options)
    assert_matches(lambda n: exp(n * log1p(1 / n)), "(1 + 1/n)**n", **options)
    failure(lambda n: (1 + 1 / n) ** n, "(1 + 1/n)**n", **options)


def test_failure_shows_a_simple_input_and_both_values():
    assert failure(lambda x: log(1 - exp(-x)), "log(1 - exp(-x))", given="x > 1").splitlines() == [
        "function does not match log(1 - exp(-x))",
        "  at x = 40.0",
        "  function(x=40.0) returns 0.0",
        "  the exact value is -4.248354255291589e-18",
        "  the relative error is 1; 1e-09 is allowed",
    ]


def test_tolerances_can_be_widened():
    assert_matches(lambda x: 2 * np.float32(x), "2*x", rtol=1e-6)
    assert_matches(lambda x: 1 - erf(x), "erfc(x)", atol=1e-15)


def test_distribution_by_cases_is_compared_output_by_output():
    def mechanism(rng, data, eps):
        return "keep" if rng.random() < 1 / (1 + np.exp(-min(eps, 50 + 0 * eps))) else "flip"

    def masses(eps, flip):
        keep = 1 / (1 + exp(-min(eps, 50)))
        return {"keep": keep, "flip": flip(keep, min(eps, 50))}

    law = dv.distribution(mechanism, ())
    assert_matches(lambda eps: masses(eps, lambda _, eps: 1 / (1 + exp(eps))), law)
    assert "['flip']" in failure(lambda eps: masses(eps, lambda keep, _: 1 - keep), law)


def test_symbols_bring_their_assumptions():
    assert_matches(lambda x: abs(x), sympy.Symbol("x", positive=True))
    failure(lambda x: abs(x), sympy.Symbol("x"))


def test_audit_that_compares_nothing_fails():
    assert "no inputs" in failure(lambda x: x, "x", given=["x > 1", "x < 0"])
    assert "undefined" in failure(lambda x: x, "log(x)", given="x < 0")


def test_endless_code_is_stopped():
    def endless(x):
        while True:
            pass

    assert "time limit" in failure(endless, "x", timeout=0.3)


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        (lambda x: x, {}, "no argument of that name"),
        (lambda x, y, z: x, {}, "needs the argument z"),
        ("x", {}, "must be the code"),
        (lambda x, y: x, {"rtol": math.nan}, "rtol=nan"),
        (lambda x, y: x, {"given": "x*x + y*y == 1"}, "Solve it for one variable"),
    ],
)
def test_bad_input_is_named(code, options, message):
    with pytest.raises(dv.InputError, match=message):
        assert_matches(code, "x + y", **options)


def test_code_that_needs_an_integer_is_told_how_to_get_one():
    with pytest.raises(AssertionError, match="unless integers= lists them"):
        assert_matches(lambda n: len(range(n)), "n", given="0 <= n <= 20")
    assert_matches(lambda n: len(range(n)), "n", given="0 <= n <= 20", integers="n")
