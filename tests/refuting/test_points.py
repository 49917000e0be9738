from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from refuting.oracle import true_at

from dpverify.core import inputs
from dpverify.core.enclose import holds
from dpverify.core.parse import parse
from dpverify.numeric.search import find_point, generic_points, simple
from dpverify.proofs.refuting import find_witness


def conditions(text):
    return inputs.as_conditions(text.split("; "))


def meets(text, point):
    return all(true_at(condition, point) for condition in conditions(text))


@pytest.mark.parametrize(
    ("text", "integers"),
    [
        ("x + y + z == 1; x - y == 1/3; x + 2*z == y + 1/7", ""),
        ("x*y == 6; x + y == 5", ""),
        ("3*m + 5*n == 47; m > 0; n > 0", "m n"),
        ("x*exp(x) > 1000; x*exp(x) < 1000.0001", ""),
        ("eps > 0; exp(eps) <= z <= exp(eps)", ""),
        ("x > 0; x != 1; x != 2", ""),
        ("0 < a < b < c < d < f < g < h < i < j < k < l < m < 1/1000", ""),
        ("x > 10**1000", ""),
        ("1 < x < 1 + 1e-60", ""),
        ("H >= 2; 0 < beta < 1e-6; 0 < alpha < 1e-3; n >= 24*log(H/beta)/alpha**2", "H n"),
        ("floor(x) == 17; x != 17", ""),
        ("q == exp(eps)/(1 + exp(eps)); q == 3/4", ""),
    ],
)
def test_witness(text, integers):
    point = find_witness(conditions(text), integers.split())
    assert meets(text, point)
    assert all(sympy.sympify(point[name]).is_integer for name in integers.split())


@pytest.mark.parametrize(
    ("text", "integers"),
    [
        ("x > 1; x <= 1", ""),
        ("1 < n < 2", "n"),
        ("n**2 == 2", "n"),
        ("x > log(2); exp(x) <= 2", ""),
        ("sqrt(x) == -1/10**3000", ""),
        ("Abs(x - pi) == -exp(-10**6)", ""),
        ("x*y == 1; y == 0", ""),
    ],
)
def test_no_witness_for_the_impossible(text, integers):
    assert find_witness(conditions(text), integers.split()) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x > 1.99837", "2"),
        ("x > 693.147", "700"),
        ("0 < x < 3.47e-9", "3/10**9"),
        ("1 - 1.4e-12 < x < 1", "1 - 1/10**12"),
        ("exp(x) == 2", "log(2)"),
        ("x**2 == 2; x < 0", "-sqrt(2)"),
    ],
)
def test_values_are_simple(text, expected):
    assert str(find_point(conditions(text))["x"]) == expected


def test_unconstrained_names_get_values():
    assert list(find_point(conditions("y > 0"), ["x"])) == ["x", "y"]
    assert find_point([]) == {}


@pytest.mark.parametrize(
    "text", ["eps > 0", "eps > 100", "p > 0; q > 0; p + q == 1", "0 < x < 1.2; exp(x) > 2 + x"]
)
def test_generic_points_are_distinct_and_not_special(text):
    points = generic_points(conditions(text), (), 3)
    assert len({str(point) for point in points}) == 3
    assert all(meets(text, point) for point in points)
    assert not {str(x) for point in points for x in point.values()} & {"0", "1", "2", "1/2"}


@given(st.fractions(-3, 3, max_denominator=120), st.integers(-9, 9), st.integers(-30, 30))
def test_written_numbers_keep_their_value(base, digit, exponent):
    x = base + digit * Fraction(10) ** exponent
    assert sympy.sympify(parse(str(simple.written(x)))) == x


@given(st.lists(st.fractions(-5, 5, max_denominator=60), min_size=2, max_size=2).map(sorted))
def test_simplest_fraction(ends):
    low, high = ends
    x = simple.simplest_between(low, high)
    assert low <= x <= high
    assert all(-(-low * q // 1) > high * q for q in range(1, x.denominator))


@pytest.mark.parametrize("outer", ["Abs(1 - ", "sinh(", "tanh("])
def test_deep_nesting_is_searched_without_being_solved(outer):
    (condition,) = conditions(outer * 40 + "x" + ")" * 40 + " > 1/100")
    point = find_point([condition])
    assert holds(condition, point)
