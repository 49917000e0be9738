import json
from pathlib import Path

import pytest
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from dpverify.core.enclose import enclose
from dpverify.core.errors import InputError
from dpverify.core.latex import read_latex
from dpverify.core.parse import parse

CASES = Path(__file__).parents[1] / "data" / "latex" / "readings.jsonl"
LISTED = [(c["latex"], c["means"]) for c in map(json.loads, CASES.read_text("utf-8").splitlines())]
MORE = r"""
{\log }_2 n ↦ log(n)/log(2)
{\max }\{a,b\} ↦ Max(a,b)
a{\mathrm{/}}b ↦ a/b
\frac{1}{2}x ↦ x/2
\frac12\frac34 ↦ 3/8
{a+1 \over b} ↦ (a+1)/b
\cfrac{1}{1+\cfrac{1}{x}} ↦ 1/(1+1/x)
\frac{a}{b}^2 ↦ (a/b)**2
\frac{\epsilon}2 ↦ epsilon/2
\frac ab c ↦ a*c/b
-\frac{x}{2}+y ↦ y-x/2
\epsilon/2\sqrt{2k\ln(1/\delta)} ↦ epsilon/(2*sqrt(2*k*log(1/delta)))
\epsilon/2\Delta u ↦ epsilon/(2*Delta_u)
a/b\cdot c ↦ a*c/b
a/b/c ↦ a/(b*c)
1/2n ↦ 1/(2*n)
1/2+x ↦ 1/2+x
1/2\ln x ↦ log(x)/2
1/n\sum_{i=1}^n i ↦ Sum(i,(i,1,n))/n
\ln n/\ln k ↦ log(n)/log(k)
\log 2/\delta ↦ log(2/delta)
\ln 2/\epsilon ↦ log(2)/epsilon
\sqrt{8\ln N/T} ↦ sqrt(8*log(N)/T)
\log 2n ↦ log(2*n)
\ln 2\,\epsilon ↦ log(2)*epsilon
\log\log n ↦ log(log(n))
\log^2(1/\delta) ↦ log(1/delta)**2
\log(n)^2 ↦ log(n)**2
\log n^2 ↦ log(n**2)
\log_2n ↦ log(n)/log(2)
\log_e x ↦ log(x)
\lg n ↦ log(n)/log(2)
\ln n! ↦ log(factorial(n))
\ln\frac{1}{\delta}\epsilon ↦ log(1/delta)*epsilon
\ln\left[1+q(e^\epsilon-1)\right] ↦ log(1+q*(exp(epsilon)-1))
\log|\mathcal{H}|/n ↦ log(card_H)/n
\log\binom{n}{k} ↦ log(binomial(n,k))
s \cdot ln(2/x) + nlog(n) ↦ s*log(2/x)+n*log(n)
\mathrm{e}^{-x}x ↦ exp(-x)*x
e^x y ↦ exp(x)*y
e^{\epsilon'} ↦ exp(epsilon_prime)
e^{(x)} ↦ exp(x)
\exp\bigl[-x\bigr] ↦ exp(-x)
\exp{\left(-x\right)} ↦ exp(-x)
2^{-k}k ↦ k/2**k
-x^2 ↦ -(x**2)
x^2y^3 ↦ x**2*y**3
\sigma_1^2+\sigma^2_2 ↦ sigma_1**2+sigma_2**2
\sqrt n\epsilon ↦ sqrt(n)*epsilon
\sqrt[n]{x} ↦ x**(1/n)
\sqrt\frac{a}{b} ↦ sqrt(a/b)
{\epsilon'}^2+\epsilon'^2 ↦ 2*epsilon_prime**2
\tbinom{n}{k}2^{-n} ↦ binomial(n,k)/2**n
(2n)!/n!^2 ↦ factorial(2*n)/factorial(n)**2
\min\left(1,\frac{1}{n}\right) ↦ Min(1,1/n)
\max[a,b] ↦ Max(a,b)
(x-1)_+ ↦ Max(x-1,0)
\lfloor n/2\rfloor ↦ floor(n/2)
|a|b|c| ↦ Abs(a)*b*Abs(c)
||x|-1| ↦ Abs(Abs(x)-1)
\vert x-y\vert ↦ Abs(x-y)
|H|+|\mathcal{X}| ↦ card_H+card_X
\Big\{1-x\Big\}^2 ↦ (1-x)**2
1.5\times10^{-3} ↦ 0.0015
10\,000+1,000 ↦ 11000
1{,}000{,}000 ↦ 1000000
1\,000\,000 ↦ 1000000
1\mathrm{e}{-5}+\num{3e4} ↦ 30000.00001
P(1-P) ↦ P*(1-P)
1e-5 ↦ 0.00001
2e-1 ↦ 2*E-1
5\% ↦ 0.05
√2·σ+√(x+1) ↦ sqrt(2)*sigma+sqrt(x+1)
ε₀+x⁻¹+½ ↦ epsilon_0+1/x+1/2
ln(1/δ)÷μ ↦ log(1/delta)/mu
\sqrt{2π}ℓ ↦ sqrt(2*pi)*ell
\hat\epsilon+\tilde{\delta}+\bar{x}_n ↦ epsilon_hat+delta_tilde+x_bar_n
\epsilon^*+\alpha^{\star} ↦ epsilon_star+alpha_star
\Delta_2^2/\Delta_f ↦ Delta_2**2/Delta_f
\delta''+\lambda_1 ↦ delta_prime_prime+lamda_1
x_{i+1}-x_{ij} ↦ x_i_plus_1-x_ij
\mathrm{OPT}+\text{err}_1 ↦ OPT+err_1
\sum_{k=1}^{n}k^2+1 ↦ Sum(k**2,(k,1,n))+1
\sum^{n}_{k=0}\binom nk x^k ↦ Sum(binomial(n,k)*x**k,(k,0,n))
\sum_{1\le i\le n}\frac1i ↦ Sum(1/i,(i,1,n))
\sum_{i=1}^n\sum_{j=1}^i j ↦ Sum(Sum(j,(j,1,i)),(i,1,n))
\underbrace{x+1}_{\text{loss}}+\textcolor{red}{y} ↦ x+1+y
\operatorname{erfc}(x/\sqrt2) ↦ erfc(x/sqrt(2))
$x\cdot-y$ ↦ -x*y
\[ f(1-f). \] ↦ f*(1-f)
"""
PAIRS = [tuple(line.split(" ↦ ")) for line in MORE.strip().splitlines()]


def value(formula):
    names = sorted(formula.names)
    whole = {"n": 7, "k": 3, "m": 9, "d": 4, "N": 5}
    point = {x: fmpq(whole[x]) if x in whole else fmpq(3 + i, 17) for i, x in enumerate(names)}
    return arb(enclose(formula, point))


@pytest.mark.parametrize(("latex", "means"), LISTED + PAIRS)
def test_reads_as_a_person_does(latex, means):
    read, meant = parse(str(read_latex(latex))), parse(means)
    assert set(read.names) == set(meant.names)
    assert value(read).is_finite()
    assert value(read).overlaps(value(meant))


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"$0<\eta\leq 1$", "0 < eta <= 1"),
        (r"(a,b)=(1,\tfrac12)", "(a, b) == (1, 1/2)"),
        (r"(1,100) \neq (2,3)", "(1, 100) != (2, 3)"),
        (r"a &= b \\ &\stackrel{(i)}{\ge} c", "a == b >= c"),
        (r"E+e", "E_ + E"),
    ],
)
def test_relations_and_tuples(latex, text):
    assert str(read_latex(latex)) == text


@pytest.mark.parametrize(
    ("latex", "place"),
    [
        ("x^10", "0"),
        (r"e^-\epsilon", "-"),
        ("n^-1", "-"),
        ("1/2(a+b)", "("),
        (r"a/b\ln x", r"\ln"),
        (r"\log n/\delta", r"\delta"),
        (r"\ln p(1-p)", "("),
        (r"\tanh x/2", "2"),
        (r"\tanh^{-1}x", "{"),
        (r"2\frac12", r"\frac"),
        ("{a+b}c", "{"),
        ("a{-b}", "{"),
        ("|2|x|-1|", "|x"),
        ("1+f(x)", "f"),
        (r"2\Pr[X>t]", r"\Pr"),
        (r"1+\sum_{i=1}^n x_i", r"\sum"),
        (r"\sum_{i=1}^n 1+i", r"\sum"),
        (r"1+\dots+n", r"\dots"),
        (r"\frac{d}{dx}x^2", r"\frac"),
        (r"1+O(n)", "O"),
        (r"a\pm b", r"\pm"),
        (r"x+\foo", r"\foo"),
        ("(a+b", "("),
        ("2(a,b)", "("),
        ("5% + x", "%"),
        (r"a=b \\ c=d", "\\\\"),
    ],
)
def test_refuses_at_the_place(latex, place):
    with pytest.raises(InputError) as caught:
        read_latex(latex)
    *_, excerpt, caret = str(caught.value).splitlines()
    assert excerpt[caret.index("^") :].startswith(place)


@pytest.mark.parametrize("piece", ["(", "{", r"\sqrt", r"\ln ", "|", "√", "x/", r"\frac1", "f("])
def test_deep_nesting_is_refused(piece):
    closing = {"(": ")", "{": "}", "f(": ")"}.get(piece, "")
    with pytest.raises(InputError):
        read_latex(piece * 3000 + "x" + closing * 3000)


PIECES = r"""x e f E 1 0 . , + - / ^ _ { } ( ) [ ] | ' ! = < & \\ \frac \sqrt \ln \log \sum \max
\left \right \mathrm \text \hat \Delta \Pr \mathbb \over \| \, \% \begin \underset ² ½ $ é ٣"""


@settings(max_examples=600, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*PIECES.split(), " "]), max_size=9))
def test_any_text_is_read_into_formula_text_or_refused(pieces):
    try:
        formula = read_latex(" ".join(pieces))
    except InputError:
        return
    assert parse(str(formula)).names == formula.names


@pytest.mark.parametrize("text", ["\frac{a}{b}", "2\rho", "x\times y", "\beta", "1+\nu", "\alpha"])
def test_a_command_that_python_took_for_an_escape_is_refused(text):
    with pytest.raises(InputError, match='Write r"'):
        read_latex(text)


def test_line_breaks_and_tabs_are_spaces():
    assert str(read_latex("a +\ne^x +\tb +\r\nc")) == "a + exp(x) + b + c"
