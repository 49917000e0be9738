"""Printed proofs: what they say of their named functions is held against SymPy."""

import re

import pytest
import sympy

import dpverify as dv
from dpverify.core.formula import Formula
from dpverify.reports.blocks import Math, Styled
from dpverify.reports.composing.arguments import of_certificate

#: Each claim holds on its range, which holds the point where every variable is 0.3 or 0.4.
CLAIMS = [
    ("exp(x) <= 1 + x + x**2", ["x <= 1"]),
    ("exp(x) - 1 <= 2*x", ["0 <= x <= 1"]),
    ("exp(x) > 1 + x", ["x > 0"]),
    ("x*tanh(x/2) <= x**2/2", ["x >= 0"]),
    ("cosh(x) <= exp(x**2/2)", []),
    ("x + exp(-x) - 1 <= x*tanh(x/2)", ["x >= 0"]),
    ("(1 + x)*log(1 + x) - x >= x**2/3", ["0 <= x <= 1"]),
    ("-log(x) <= (1 - x**2)/(2*x)", ["0 < x <= 1"]),
    ("erfc(x/sqrt(2))/2 <= exp(-x**2/2)/(x*sqrt(2*pi))", ["x > 0"]),
    ("log(1 - p + p*exp(x)) - p*x <= x**2/8", ["0 <= p <= 1"]),
    ("log(1 + p*(exp(x) - 1)) <= 2*p*x", ["0 <= p <= 1", "0 <= x <= 1"]),
    ("p**x <= 1 - (1 - p)*x", ["0 < p <= 1", "0 <= x <= 1"]),
    ("-x*log(x) - (1 - x)*log(1 - x) <= 2*sqrt(x*(1 - x))", ["0 < x < 1"]),
    ("x + 2*sqrt(x*p) <= 2", ["p > 0", "0 < x <= (sqrt(p + 2) - sqrt(p))**2"]),
]
POINT = {"x": sympy.Rational(3, 10), "p": sympy.Rational(2, 5)}


def words(claim, given, integers=()):
    verdict = dv.prove(claim, given=given, integers=integers)
    return [word for paragraph in of_certificate(verdict.certificate) for word in paragraph]


def text(*claim):
    plain = {Math: lambda x: x.tex, Styled: lambda x: x.text}
    return "".join(plain.get(type(word), str)(word) for word in words(*claim))


def at_point(expression):
    return expression.subs({x: POINT[x.name] for x in expression.free_symbols}).evalf(30)


@pytest.mark.parametrize(("claim", "given"), CLAIMS)
def test_every_stated_value_derivative_and_sign_is_right(claim, given):
    functions, right, checked = {}, None, 0
    for relation in (word for word in words(claim, given) if isinstance(word, Formula)):
        left = relation.args[0] if relation.kind == "chain" else relation
        if left.kind != "call" or not re.fullmatch("[a-z]'*", left.text):
            continue
        letter, argument = left.text[0], sympy.sympify(left.args[0])
        right = right if left is relation else sympy.sympify(relation.args[-1])
        variable, body = functions.setdefault(letter, (argument, right))
        if left is relation:  # As in "Call this g(x)".
            continue
        gap = at_point(body.diff(variable, len(left.text) - 1).subs(variable, argument) - right)
        assert abs(gap) < 1e-20 if "==" in relation.text else sympy.Rel(gap, 0, relation.text)
        checked += 1
    assert checked >= 2


def test_the_function_keeps_its_form_and_is_differentiated_until_the_sign_is_plain():
    assert text("exp(-x) <= 1 - x + x**2/2", ["x >= 0"]).startswith(
        "Let f(x) == 1 - x + x**2/2 - exp(-x) be the difference of the two sides. Both sides agree "
        "at x == 0, and the derivative is f'(x) == x + exp(-x) - 1. Now f'(0) == 0 and "
        "f''(x) == 1 - exp(-x), which is not negative here."
    )


def test_the_two_sides_of_a_minimum_are_told_as_one():
    told = text("1 + x <= exp(x)", [])
    assert "which has the sign of x. So f is least at x == 0" in told and "Case" not in told


def test_a_function_is_not_named_like_a_variable():
    assert "Let g(f) ==" in text("log(1 + f) <= f", ["f >= 0"])


def test_a_sum_keeps_its_index():
    told = text("Sum(1/sqrt(t), (t, 1, T)) <= 2*sqrt(T)", ["T >= 1"], ["T"])
    assert "In Sum(1/sqrt(t), (t, 1, T))" in told and "telescope" in told
