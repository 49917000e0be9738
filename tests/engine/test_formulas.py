from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import dpverify as dv
from dpverify.core import formula as f
from dpverify.core.floats import meant_by
from dpverify.core.inputs import as_formula, as_relations
from dpverify.core.parse import parse

leaves = st.one_of(st.integers(1, 9).map(f.number), st.sampled_from("xy").map(f.name))
formulas = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds(f.neg, inner),
        *(st.builds(build, inner, inner) for build in (f.add, f.sub, f.mul, f.div)),
        st.builds(f.power, inner, st.integers(-2, 3).map(f.number)),
    ),
    max_leaves=8,
)


def exactly(node, values):
    args = [exactly(arg, values) for arg in node.args]
    rules = {
        "number": lambda: Fraction(node.text),
        "name": lambda: values[node.text],
        "add": lambda: sum(args),
        "mul": lambda: np.prod(args),
        "neg": lambda: -args[0],
        "div": lambda: args[0] / args[1],
        "pow": lambda: args[0] ** args[1],
    }
    return rules[node.kind]()


@given(formulas)
def test_printing_parsing_and_sympy_keep_the_value(formula):
    values = {"x": Fraction(11, 13), "y": Fraction(-17, 19)}
    try:
        expected = exactly(formula, values)
    except ZeroDivisionError:
        return
    assert exactly(parse(str(formula)), values) == expected
    assert sympy.sympify(formula).subs(values) == expected
    assert exactly(as_formula(sympy.sympify(formula)), values) == expected


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("x/x", "x/x"),
        ("Sum(epsilon, (eps, 1, 2))", "Sum(eps, (eps, 1, 2))"),
        ("-x^2 = 2^3^2", "-x**2 == 2**(3**2)"),
        ("2**-x*3", "2**(-x)*3"),
        ("ln(abs(x)) ≤ min(1, ε)", "log(Abs(x)) <= Min(1, epsilon)"),
        ("np.log1p(lambda)", "log(1 + lamda)"),
        ("e^beta + N*S*I*gamma", "E**beta + N*S*I*gamma"),
        (r"$\frac{1}{2}$", "1/2"),
    ],
)
def test_text_is_read_as_written(text, read):
    assert str(as_formula(text)) == read


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("2x > 1", 1, "product with"),
        ("exp(x", 5, "')'"),
        ("1 + foo(x)", 4, "Unknown function"),
        ("x > 0 and x < 1", 6, "one condition at a time"),
        ("__import__('os')", 11, "a number, a name"),
        ("|x| > 0", 0, "Abs(x)"),
        ("n! > 0", 1, "factorial(n)"),
        ("1e99999999", 0, "digits"),
    ],
)
def test_errors_point_at_the_place(text, column, cause):
    with pytest.raises(dv.InputError) as caught:
        parse(text)
    message, _, caret = str(caught.value).splitlines()
    assert cause in message
    assert caret.index("^") - 2 == column


@pytest.mark.parametrize("text", ["(" * 5000 + "x", "-" * 5000 + "x", "x" + "/x" * 5000])
def test_deep_nesting_is_refused(text):
    with pytest.raises(dv.InputError, match="nested"):
        parse(text)


@given(st.text("0123456789.xe+-*/^()<=>, Sumlog$_²", max_size=25))
def test_only_input_errors_come_out(text):
    try:
        links = as_relations(text)
    except dv.InputError:
        return
    assert all(as_relations(str(link)) for link in links)


def test_substitution_does_not_capture_a_sum_index():
    total = parse("Sum(i*n, (i, 1, 3))").substitute({"n": f.name("i")})
    assert sympy.sympify(total).doit() == 6 * sympy.Symbol("i")


@pytest.mark.parametrize(
    ("number", "meant"),
    [(0.1, "1/10"), (2 / 3, "2/3"), (1 - 0.9, "1/10"), (1e-30, "1e-30"), (np.exp(1), None)],
)
def test_what_a_float_stands_for(number, meant):
    assert meant_by(float(number)) == (meant and Fraction(meant))


def test_a_sympy_symbol_stays_a_variable_whatever_its_name():
    assert not dv.prove(sympy.Symbol("e") > 2)
    assert dv.prove(sympy.Symbol(r"\delta_{1}", positive=True) ** 3 + sympy.Symbol("x") ** 2 > 0)
    with pytest.raises(dv.InputError, match="letters"):
        dv.prove(sympy.Symbol("x-1") < sympy.Symbol("x"))
    with pytest.raises(dv.InputError, match="one name"):
        dv.prove(sympy.Eq(sympy.Symbol("α"), sympy.Symbol("alpha")))


def test_a_formula_shows_as_maths_in_a_notebook():
    assert parse("sqrt(eta)")._repr_latex_() == r"$\sqrt{\eta}$"
