"""Formulas print as written, and read back as the same formula."""

from fractions import Fraction

import pytest
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dv
from dpverify.core import formula as f
from dpverify.core.enclose import enclose, is_finite, rational
from dpverify.core.latex import read_latex
from dpverify.core.parse import parse
from dpverify.core.typeset import Printer, Symbols, latex
from dpverify.core.typeset.lines import lines
from dpverify.core.typeset.measure import width
from dpverify.core.typeset.symbols import reading

NAMES = "x n d f P N eps eps1 delta_prime x_star card_C Delta Delta_f lamda rate x_tot p_hat_1 O"
CONSTANTS = "1 2 10 0.5 .25 1e-3 2.5e2 17496 e pi"
LEAVES = st.sampled_from([*NAMES.split(), *CONSTANTS.split()])
UNARY = ["exp", "log", "sqrt", "tanh", "erf", "Abs", "floor", "ceiling", "Max"]


def grown(inner):
    several = st.lists(inner, min_size=2, max_size=3)
    return st.one_of(
        several.map(lambda xs: f.add(*xs)),
        several.map(lambda xs: f.mul(*xs)),
        st.builds(f.neg, inner),
        st.builds(f.sub, inner, inner),
        st.builds(f.div, inner, inner),
        st.builds(f.power, inner, inner),
        st.builds(f.call, st.sampled_from(UNARY), inner),
        st.builds(f.call, st.sampled_from(["Min", "Max"]), inner, inner),
        inner.map(lambda x: parse("Sum(y/k, (k, 1, 3))").substitute({"y": x})),
        inner.map(lambda x: parse("factorial(3)*y*binomial(y, 2)").substitute({"y": x})),
    )


FORMULAS = st.recursive(LEAVES.map(parse), grown, max_leaves=9)


def assert_reads_back(formula, tex, symbols):
    values = {x: rational(Fraction(7 + 3 * i, 11)) for i, x in enumerate(NAMES.split())}
    read = read_latex(tex)
    assert set(read.names) == {reading(symbols[x]) for x in formula.names}, tex
    with ctx.workprec(200):
        before = enclose(formula, values)
        after = enclose(read, {reading(symbols[x]): values[x] for x in formula.names})
        if is_finite(before) and is_finite(after):
            assert arb(before).overlaps(arb(after)), tex


@settings(max_examples=150, deadline=None, derandomize=True)
@given(FORMULAS)
def test_a_printed_formula_means_the_same(formula):
    printer = Printer(Symbols())
    broken = " ".join(lines(printer, formula, 12))
    for tex in (printer.display(formula), printer.inline(formula), broken):
        if "{pow}" not in tex:
            assert_reads_back(formula, tex, printer.symbols)


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("2*exp(-eps) + 2*exp(-eps/2)", r"2 e^{-\varepsilon} + 2 e^{-\varepsilon/2}"),
        ("2*exp(-eps/2)*(1 + exp(-eps/2))", r"2 e^{-\varepsilon/2}(1 + e^{-\varepsilon/2})"),
        ("(1/2)/(1/(1 + exp(eta)))", r"\frac{1/2}{1/(1 + e^{\eta})}"),
        ("log(card_C) == 2**d*log(2)", r"\ln\,\lvert\mathcal{C}\rvert = 2^{d} \ln 2"),
        ("m*2**(2**d)", r"m \cdot 2^{2^{d}}"),
        ("x/x + 0", r"\frac{x}{x} + 0"),
        ("a - (b - c)", "a - (b - c)"),
        ("delta <= 1e-5", r"\delta \le 10^{-5}"),
    ],
)
def test_the_authors_order_and_form_are_kept(text, tex):
    assert latex(text) == tex


def test_two_variables_never_share_a_symbol():
    assert len(read_latex(latex("x1 + x_1 + eps1 + epsilon_1")).names) == 4
    assert len(read_latex(latex("a + b", symbols={"a": "b"})).names) == 2
    assert latex("eps + epsilon") == r"\varepsilon + \varepsilon"


def test_symbols_can_be_renamed():
    assert latex("eps*n", symbols={"epsilon": r"\epsilon", "n": "N"}) == r"\epsilon N"


@pytest.mark.parametrize("symbols", [{"a": "x}"}, {"a": "x$"}, {"a": ""}, {"a": "y", "b": "y"}])
def test_a_symbol_that_would_break_the_page_is_refused(symbols):
    with pytest.raises(dv.InputError):
        latex("a + b", symbols=symbols)


def test_a_long_quotient_is_broken_into_lines_that_fit():
    total = " + ".join(f"{k}*exp({k}*eps/7)" for k in range(1, 30))
    formula, printer = parse(f"sqrt({total})/(n*({total}))"), Printer(Symbols())
    found = lines(printer, formula, 28)
    assert len(found) > 4
    assert max(map(width, found)) <= 28
    assert_reads_back(formula, " ".join(found), printer.symbols)
