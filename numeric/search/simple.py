"""Simple numbers, and short ways to write them."""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

from flint import fmpq

from dpverify.core import formula as f
from dpverify.core.enclose import enclose
from dpverify.core.formula import Formula
from dpverify.core.parse import parse

_SIMPLE = "1 2 1/2 0 3 -1 1/4 3/4 4 5 3/2 10 1/10 -2 -1/2 1/3 2/3 9/10 1/5 -3 6 7 8 9 -5 -10"
#: In the order in which they are preferred.
SIMPLE = tuple(map(Fraction, _SIMPLE.split()))
#: Formulas in a rational q, each with the function that finds q from the value.
_FORMS: dict[str, Callable[[float], float]] = {
    "q": float,
    "exp(q)": math.log,
    "log(q)": math.exp,
    "sqrt(q)": lambda x: x * x,
    "-sqrt(q)": lambda x: x * x,
    "q*e": lambda x: x / math.e,
    "q/e": lambda x: x * math.e,
    "q*pi": lambda x: x / math.pi,
}
_ZERO, _ONE = f.number(0), f.number(1)


def magnitude(x: Fraction) -> float:
    """log10 of the size of `x`, which is not zero and may be beyond the range of floats."""
    return math.log10(abs(x.numerator)) - math.log10(x.denominator)


def roundings(x: Fraction, digits: int) -> tuple[Fraction, Fraction]:
    """`x` rounded down and up, to `digits` significant digits."""
    unit = Fraction(10) ** (math.floor(magnitude(x)) + 1 - digits) if x else 1
    return Fraction(math.floor(x / unit) * unit), Fraction(math.ceil(x / unit) * unit)


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction of least denominator in the closed interval, by continued fractions."""
    if high <= 0:
        return -simplest_between(-high, -low) if high else high
    whole = max(math.ceil(low), 0)
    if whole <= high:
        return Fraction(whole)
    return whole - 1 + 1 / simplest_between(1 / (high - whole + 1), 1 / (low - whole + 1))


def simplest_near(x: Fraction, tolerance: Fraction) -> Fraction:
    return simplest_between(x - abs(x) * tolerance, x + abs(x) * tolerance)


def recognised(x: Fraction) -> Formula | None:
    """A short formula such as log(2) or exp(-1) that agrees with `x` to ten digits."""
    if not 1e-9 < abs(x) < 1e9:
        return None
    for form, inverse in _FORMS.items():
        with suppress(ValueError, OverflowError):
            q = simplest_near(Fraction(inverse(float(x))), Fraction(1, 10**10))
            if 0 < abs(q.numerator) * q.denominator < 10**4 and (x > 0 or form != "sqrt(q)"):
                return tidy(parse(form).substitute({"q": f.number(q)}))
    return None


def written(x: Fraction) -> Formula:
    """`x` as a fraction, or with a power of ten where that is much shorter: 1 - 3/10**9."""
    forms = [f.number(x), _scientific(x)]
    if abs(x.numerator) > 10**5 and (base := x.limit_denominator(100)) and base != x:
        forms.append((f.add if x > base else f.sub)(f.number(base), _scientific(abs(x - base))))
    return min(forms, key=lambda form: len(str(form).replace(" ", "")))


def _scientific(x: Fraction) -> Formula:
    if x <= 0:
        return f.neg(_scientific(-x)) if x else _ZERO
    exponent = 0
    while x.denominator % 2 == 0 or x.denominator % 5 == 0:
        x, exponent = x * 10, exponent - 1
    while x.denominator == 1 and x.numerator % 10 == 0:
        x, exponent = x / 10, exponent + 1
    if x.denominator != 1 or abs(exponent) < 6:
        return f.number(x * Fraction(10) ** exponent)
    scale = f.power(f.number(10), f.number(abs(exponent)))
    if exponent < 0:
        return f.div(f.number(x), scale)
    return scale if x == 1 else f.mul(f.number(x), scale)


def tidy(node: Formula) -> Formula:
    """A constant formula with its rational parts worked out, and no needless 0 or 1."""
    value = enclose(node, {})
    if isinstance(value, fmpq) and value.height_bits() < 4000:
        return written(Fraction(int(value.p), int(value.q)))
    if node.is_call("Sum") or node.is_call("near"):
        return node
    args = [tidy(arg) for arg in node.args]
    match node.kind:
        case "add":
            return f.add(*(arg for arg in args if arg != _ZERO))
        case "mul":
            return f.mul(*(arg for arg in args if arg != _ONE))
        case "div" | "pow" if args[1] == _ONE:
            return args[0]
        case "neg" if args[0].kind == "neg":
            return args[0].args[0]
    return Formula(node.kind, tuple(args), node.text)
