"""Evaluates a formula at a point: exactly while it stays rational, else as an Arb ball.

The contract is Arb's: a ball contains the true value. Where the formula is undefined, or may
be, the ball is not finite, and every comparison with it is undecided.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq

from dpverify.core import floats
from dpverify.core.formula import Formula

#: An exact `fmpq` or an `arb`.
Number: TypeAlias = Any
#: Exact values of variables. Each is a formula without variables.
Point: TypeAlias = Mapping[str, Formula]

PRECISIONS = (64, 256, 2048, 16384)
COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne},
}
_MAX_EXACT_BITS = 20_000
_MAX_TERMS = 20_000
#: A fraction reads better than a decimal while its parts are no larger than this.
_SHORT = 100
_NAN = arb("nan")


def rational(value: Fraction | int) -> Number:
    return fmpq(value.numerator, value.denominator)


def enclose(node: Formula, values: Mapping[str, Number], terms: int = _MAX_TERMS) -> Number:
    """The value of an expression, at the current `flint.ctx.prec`.

    A sum of more than `terms` terms, counting those of the sums inside it, is not finite.
    """
    match node.kind:
        case "number":
            return _literal(node.text)
        case "name":
            return values[node.text]
        case "constant":
            return {"e": arb.const_e, "pi": arb.pi, "oo": arb.nan}[node.text]()
        case "call" if node.text == "Sum":
            return _sum(node, values, terms)
        case "call" if node.text == "near":
            return near(float(node.args[0].text))
    args = [enclose(arg, values, terms) for arg in node.args]
    if not all(map(is_finite, args)):
        return _NAN
    match node.kind:
        case "add":
            return _total(args)
        case "mul":
            return _product(args)
        case "neg":
            return -args[0]
        case "div":
            return _bounded(args[0] / args[1]) if args[1] != 0 else _NAN
        case "pow":
            return power(*args)
    return apply(node.text, *args)


def holds(relation: Formula, point: Point, precisions: tuple[int, ...] = PRECISIONS) -> bool | None:
    """Whether a two-sided relation holds at `point`; None unless that is certain."""
    for bits in precisions:
        with ctx.workprec(bits):
            values = numbers_at(point)
            left, right = (enclose(side, values) for side in relation.args)
            if is_finite(left) and is_finite(right):
                if COMPARE[relation.text](left, right):
                    return True
                if COMPARE[relation.negated().text](left, right):
                    return False
    return None


def numbers_at(point: Point) -> dict[str, Number]:
    return {name: enclose(value, {}) for name, value in point.items()}


def digits(expression: Formula, point: Point, count: int = 6) -> str:
    """The value at `point`, as a short fraction or else to `count` significant digits.

    More digits are shown where fewer would read as a short fraction that the value is not.
    """
    for bits in PRECISIONS:
        with ctx.workprec(bits + 4 * count):
            value = enclose(expression, numbers_at(point))
            if isinstance(value, fmpq) and _is_short(value):
                return str(value)
            ball = arb(value)
            if ball.rel_accuracy_bits() > 4 * count:
                break
    if not ball.is_finite():
        return "undefined"
    if ball.contains(0):
        return "0"
    with ctx.workprec(bits + 4 * count):
        text = str(ball.str(count, radius=False))
        short = Fraction(float(ball)).limit_denominator(_SHORT) if abs(ball) < 2**32 else 0
        misleads = text == arb(rational(short)).str(count, radius=False)
        if misleads and count < 48 and _is_short(rational(short)) and ball != rational(short):
            return digits(expression, point, 2 * count)
        return text


def is_finite(value: Number) -> bool:
    return isinstance(value, fmpq) or bool(value.is_finite())


def near(x: float) -> Number:
    low, high = floats.interval(x)
    return arb(rational(low)).union(arb(rational(high)))


def power(base: Number, exponent: Number) -> Number:
    """`base**exponent` over the reals, with 0**0 = 1. A negative base needs an integer."""
    if not (is_finite(base) and is_finite(exponent)):
        return _NAN
    whole = integer(exponent)
    if whole is not None and abs(base) == 1:
        return base if whole % 2 else fmpq(1)
    if whole is None or abs(whole) > 2**64 or (whole and base == 0):
        if base == 0:
            return fmpq(0) if exponent > 0 else _NAN
        return _exact_root(base, exponent) or (exponent * arb(base).log()).exp()
    if whole < 0:
        return power(1 / base, fmpq(-whole)) if base != 0 else _NAN
    if isinstance(base, fmpq) and base.height_bits() * whole <= 2 * _MAX_EXACT_BITS:
        return base**whole
    base = arb(base)
    if base.contains(0) and whole:  # Arb's own power gives NaN on a ball centred at zero.
        top = base.abs_upper() ** whole
        return top.union(-top if whole % 2 else 0)
    return base**whole


def apply(function: str, *args: Number) -> Number:
    """A function of the formula language, other than `Sum` and `near`, at finite arguments."""
    x = args[0]
    exact = all(isinstance(arg, fmpq) for arg in args)
    match function:
        case "sqrt":
            return power(x, fmpq(1, 2))
        case "Abs":
            return abs(x)
        case "Min" | "Max":
            return reduce(lambda a, b: _extreme(function, a, b), args)
        case "floor" | "ceiling":
            result = x.floor() if function == "floor" else x.ceil()
            return fmpq(result) if exact else _exact_if_integer(result)
        case "factorial":
            n = integer(x)
            if n is not None and 0 <= n <= 1000:
                return fmpq(math.factorial(n))
            return arb(x + 1).gamma() if x >= 0 else _NAN
        case "binomial":
            return _binomial(*args)
    result = getattr(arb(x), function)()
    return _exact_if_integer(result) if exact else result


@lru_cache(maxsize=4096)
def _literal(text: str) -> Number:
    return rational(Fraction(text))


def integer(value: Number) -> int | None:
    """The value as an `int`, if it is certainly an integer and not astronomically large."""
    if isinstance(value, fmpq):
        return int(value.p) if value.q == 1 else None
    small = value.is_exact() and value.is_integer() and abs(value) < 2**1000
    return int(value.unique_fmpz()) if small else None


def _is_short(value: Number) -> bool:
    return bool(value.q <= _SHORT and abs(value.p) < (2**32 if value.q == 1 else _SHORT))


def _exact_if_integer(value: Number) -> Number:
    whole = integer(value)
    return value if whole is None else fmpq(whole)


def _bounded(value: Number) -> Number:
    """A ball in place of a rational so long that arithmetic on it would stall."""
    long = isinstance(value, fmpq) and value.height_bits() > _MAX_EXACT_BITS
    return arb(value) if long else value


def _total(terms: Iterable[Number]) -> Number:
    return reduce(lambda a, b: _bounded(a + b), terms, fmpq(0))


def _product(factors: Iterable[Number]) -> Number:
    return reduce(lambda a, b: _bounded(a * b), factors, fmpq(1))


def _exact_root(base: Number, exponent: Number) -> Number | None:
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and base > 0 and 1 < exponent.q < 64:
        root = fmpq(base.p.root(int(exponent.q)), base.q.root(int(exponent.q)))
        if root ** int(exponent.q) == base:
            return power(root, fmpq(exponent.p))
    return None


def _extreme(function: str, a: Number, b: Number) -> Number:
    if a <= b or b <= a:
        return a if bool(a <= b) == (function == "Min") else b
    return arb(a).min(arb(b)) if function == "Min" else arb(a).max(arb(b))


def _binomial(top: Number, bottom: Number) -> Number:
    """The falling factorial over k! for an integer k, which makes it 0 for k < 0."""
    k = integer(bottom)
    if k is None:
        return _NAN
    n = integer(top)
    if n is not None and n >= 0:
        k = min(k, n - k)
    if k < 0:
        return fmpq(0)
    if k <= 1000:
        return _product(top - i for i in range(k)) / math.factorial(k)
    return arb(top - k + 1).rising(k) / arb(k + 1).gamma()


def _sum(node: Formula, values: Mapping[str, Number], terms: int) -> Number:
    """The terms from first to last; there are none when last < first."""
    index, *limits = node.args[1].args
    first, last = (integer(enclose(limit, values, terms)) for limit in limits)
    if first is None or last is None or last - first >= terms:
        return _NAN
    each = terms // max(last - first + 1, 1)
    points = ({**values, index.text: fmpq(i)} for i in range(first, last + 1))
    return _total(enclose(node.args[0], point, each) for point in points)
