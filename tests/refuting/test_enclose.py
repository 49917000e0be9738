"""The checker trusts `enclose`, so it is held to mpmath's values."""

from fractions import Fraction

import mpmath
import pytest
from flint import arb, ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st

from dpverify.core.enclose import digits, enclose, holds, is_finite, power, rational
from dpverify.core.parse import parse

FUNCTIONS = {
    **{f"{name}(x)": getattr(mpmath, name) for name in ("exp", "sinh", "cosh", "tanh", "erf")},
    "erfc(x)": mpmath.erfc,
    "log(Abs(x) + 1/3)": lambda x: mpmath.log(abs(x) + mpmath.mpf(1) / 3),
    "sqrt(x**2 + 2)": lambda x: mpmath.sqrt(x**2 + 2),
    "pi**x": lambda x: mpmath.pi**x,
    "(x - pi)**(-3)": lambda x: (x - mpmath.pi) ** -3,
    "factorial(Abs(x))": lambda x: mpmath.factorial(abs(x)),
    "binomial(x + pi, 5)": lambda x: mpmath.binomial(x + mpmath.pi, 5),
    "binomial(x + pi, 1200)": lambda x: mpmath.binomial(x + mpmath.pi, 1200),
    "floor(x + pi) + ceiling(x - E)": lambda x: (
        mpmath.floor(x + mpmath.pi) + mpmath.ceil(x - mpmath.e)
    ),
    "Max(exp(x), 2) + Min(exp(x), pi)": lambda x: (
        max(mpmath.exp(x), 2) + min(mpmath.exp(x), +mpmath.pi)
    ),
}


@given(st.sampled_from(sorted(FUNCTIONS)), st.fractions(-40, 40, max_denominator=1000))
def test_ball_contains_the_value(text, x):
    with ctx.workprec(64):
        ball = arb(enclose(parse(text), {"x": rational(x)}))
    assert ball.is_finite()
    with mpmath.workdps(120), ctx.workprec(400):
        value = FUNCTIONS[text](mpmath.mpf(x.numerator) / x.denominator)
        assert ball.overlaps(arb(str(value)))
        assert ball.rad() <= abs(ball) / 10**10


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("floor(7/2) + ceiling(-7/2)", "0"),
        ("floor(pi)", "3"),
        ("(8/27)**(-2/3)", "9/4"),
        ("0**0 + 0**pi + 0**(10**30)", "1"),
        ("(-1)**(10**30 + 1)", "-1"),
        ("exp(0) + log(1)", "1"),
        ("binomial(5, 7) + binomial(5, -1)", "0"),
        ("binomial(-2, 3)", "-4"),
        ("binomial(10**6, 10**6 - 1)", "1000000"),
        ("Sum(i, (i, 3, 1))", "0"),
        ("Sum(Sum(j, (j, 1, i)), (i, 1, 100))", "171700"),
    ],
)
def test_exact_values(text, value):
    found = enclose(parse(text), {})
    assert isinstance(found, fmpq) and found == rational(Fraction(value))


@pytest.mark.parametrize(
    "text",
    [
        *("1/0", "0*log(0)", "0**(-1)", "sqrt(-1)", "(-8)**(1/3)", "1/(pi - pi)", "(1/0)**0"),
        *("factorial(-1)", "binomial(3, 1/2)", "Sum(i, (i, 1, 5/2))", "Max(1, 1/0)", "oo"),
        *("9**9**9**9", "Sum(1, (i, 1, 10**9))", "Sum(Sum(1, (j, 1, 9000)), (i, 1, 9000))"),
    ],
)
def test_undefined_or_out_of_reach(text):
    assert not is_finite(enclose(parse(text), {}))
    assert holds(parse(f"{text} != 0"), {}) is None


def test_power_of_a_ball_around_zero():
    ball = arb(0, 2)
    assert power(ball, fmpq(2)).contains(4) and power(ball, fmpq(2)).contains(0)
    assert power(ball, fmpq(3)).contains(-8) and power(ball, fmpq(3)).contains(8)


def test_long_rationals_become_balls():
    found = enclose(parse("Sum(1/i**50, (i, 1, 2000))"), {})
    assert isinstance(found, arb) and abs(found - 1) < 1e-9


def test_precision_rises_until_certain():
    assert holds(parse("exp(1e-200) > 1 + 1e-200"), {}) is True
    assert holds(parse("exp(1e-200) <= 1 + 1e-200"), {}) is False
    assert holds(parse("exp(log(2)) < 2"), {}) is None


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("2/6", "1/3"),
        ("1257/500", "2.51400"),
        ("exp(log(2))", "2.00000"),
        ("1/2 + pi/10**9", "0.500000003142"),
        ("exp(1e-30) - 1", "1.00000e-30"),
        ("log(0)", "undefined"),
    ],
)
def test_digits(text, shown):
    assert digits(parse(text), {}) == shown
