"""The algebra against Arb and SymPy, which share no code with it."""

from fractions import Fraction

import pytest
import sympy
from flint import arb, ctx, fmpq, fmpz_poly
from hypothesis import given, settings
from hypothesis import strategies as st

from dpverify.core.algebra import intervals
from dpverify.core.algebra.calculus import bounds, derivative
from dpverify.core.algebra.limits import limit
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.roots import sign_patterns
from dpverify.core.algebra.signs import signs
from dpverify.core.algebra.writing import written
from dpverify.core.enclose import enclose, holds, rational
from dpverify.core.errors import Undecided
from dpverify.core.parse import parse

SHAPES = [
    "({} + {})",
    "({} - {})",
    "({}*{})",
    "({}/{})",
    "({})**({})",
    "Min({}, {})",
    "Max({}, {})",
]
SHAPES += [
    f"{name}({{}})"
    for name in ["exp", "log", "sqrt", "Abs", "floor", "ceiling", "erf", "erfc", "tanh"]
]
SHAPES += ["({})**2", "({})**(-3/2)", "factorial(Abs({}))", "binomial({}, n)"]
SHAPES += ["Sum(i*{} + Abs(i), (i, -1, n + 1))", "Sum(Sum(j*i + {}, (j, 0, i)), (i, n, 4))"]
expressions = st.recursive(
    st.sampled_from(["x", "x", "y", "y", "n", "0", "1", "2", "(-1)", "(1/2)"]),
    lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
    max_leaves=8,
)
FACTS = ["x > 0", "x >= 0", "x <= 0", "x < 1", "y > 0", "y <= x", "y >= -1", "n >= 0", "n <= 2"]
FACTS += ["x*y <= 1", "x**2 <= 1", "x**2 >= 1", "exp(x) >= 2", "x >= Abs(y)", "2*n > x", "x != 0"]
reals = st.sampled_from([Fraction(k, 2) for k in range(-4, 5)])


def read(text, *facts):
    scope = scope_of(map(parse, facts))
    return Normaliser(scope).value(parse(text))


@settings(max_examples=400)
@given(expressions, reals, reals, st.integers(-2, 3), st.sets(st.sampled_from(FACTS)))
def test_normal_form_signs_and_bounds_agree_with_a_point(text, x, y, n, facts):
    point = {"x": parse(str(x)), "y": parse(str(y)), "n": parse(str(n))}
    at = {"x": rational(x), "y": rational(y), "n": fmpq(n)}
    scope = scope_of([fact for fact in map(parse, sorted(facts)) if holds(fact, point)], ["n"])
    with ctx.workprec(200):
        for bound in bounds("x", scope):
            assert not (at["x"] - arb(enclose(written(bound.end), at))) * bound.side < 0
        truth = arb(enclose(parse(text), at))
        if not truth.is_finite():
            return
        value = Normaliser(scope).value(parse(text))
        assert arb(enclose(written(value), at)).overlaps(truth)
    low, high = intervals.in_scope(value, scope)
    assert not (truth < low or truth > high)
    if truth > 0 or truth < 0 or truth == 0:
        assert (truth > 0) - (truth < 0) in signs(value, scope)


@pytest.mark.parametrize(
    "text",
    ["x**x", "log(1 + x**2)**2/sqrt(x)", "erfc(x/y)*exp(x**2)", "(x + y)**(2/3)/(1 + exp(x))"],
)
def test_derivatives_agree_with_sympy(text):
    ours = sympy.sympify(written(derivative(read(text, "x > 0", "y > 0"), "x")))
    theirs = sympy.diff(sympy.sympify(text), "x")
    at = {"x": sympy.Rational(7, 5), "y": 3}
    assert abs(sympy.sympify(str(ours)).subs(at).n(30) - theirs.subs(at).n(30)) < 1e-25


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(1 + 2/x)**x", "exp(2)"),
        ("x*(sqrt(x**2 + 1) - x)", "1/2"),
        ("x**2*(exp(1/x) - 1 - 1/x)", "1/2"),
        ("x**2*(log(x + 1) - log(x)) - x", "-1/2"),
        ("x*exp(x**2)*erfc(x)", "1/sqrt(pi)"),
        ("log(1 + exp(x)) - x", "0"),
        ("log(x)**9/x**(1/9)", "0"),
        ("factorial(x)*(e/x)**x/sqrt(x)", "sqrt(2*pi)"),
        ("log(x*(exp(1/x) - 1)) + 1/(x*(exp(1/x) - 1))", "1"),
        ("x*log(x*(exp(1/x) - 1))", "1/2"),
        ("x - log(x)", None),
    ],
)
def test_limits(text, expected):
    found = limit(read(text, "x > 1"), "x", scope_of([]))
    assert found == (expected and read(expected))


@pytest.mark.parametrize("text", ["log(x) - x", "exp(a*x)", "a*x", "x**a"])
def test_a_limit_that_is_minus_infinity_or_depends_on_a_sign_is_refused(text):
    with pytest.raises(Undecided):
        limit(read(text, "x > 1"), "x", scope_of([]))


@given(st.lists(st.lists(st.integers(-4, 4), max_size=4), min_size=1, max_size=3))
def test_sign_patterns_are_those_at_and_between_the_roots(root_lists):
    polys = [fmpz_poly([1]) for _ in root_lists]
    for k, roots in enumerate(root_lists):
        for root in roots:
            polys[k] *= fmpz_poly([-root, 3])
    places = [fmpq(k, 6) for k in range(-6, 20)]
    expected = {tuple((p(x) > 0) - (p(x) < 0) for p in polys) for x in places}
    assert set(map(tuple, sign_patterns(polys, fmpq(-1), None))) == expected
