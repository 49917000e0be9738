"""Evaluates a formula at a point: exactly while it stays rational, else as an Arb ball.

The contract is Arb's: a ball contains the true value. Where the formula is undefined, or may
be, the ball is not finite, and every comparison with it is undecided.
"""

import math
import operator
from collections.abc import Callable, Mapping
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
_MAX_TERMS = 10_000
_NAN = arb("nan")


def rational(value: Fraction | int) -> Number:
    return fmpq(value.numerator, value.denominator)


def enclose(node: Formula, values: Mapping[str, Number]) -> Number:
    """The value of an expression, at the current `flint.ctx.prec`."""
    match node.kind:
        case "number":
            return _literal(node.text)
        case "name":
            return values[node.text]
        case "constant":
            return {"e": arb.const_e, "pi": arb.pi, "oo": arb.nan}[node.text]()
        case "call" if node.text == "Sum":
            return _sum(node, values)
        case "call" if node.text == "near":
            return near(float(node.args[0].text))
    args = [enclose(arg, values) for arg in node.args]
    if not all(map(is_finite, args)):
        return _NAN
    match node.kind:
        case "add":
            return reduce(operator.add, args)
        case "mul":
            return reduce(operator.mul, args)
        case "neg":
            return -args[0]
        case "div":
            return args[0] / args[1] if args[1] != 0 else _NAN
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
    """The value at `point`, as a short fraction or else to `count` significant digits."""
    for bits in PRECISIONS:
        with ctx.workprec(bits + 4 * count):
            value = enclose(expression, numbers_at(point))
            if isinstance(value, fmpq) and value.height_bits() <= 32:
                return str(value)
            if arb(value).rel_accuracy_bits() > 4 * count:
                break
    if not is_finite(value):
        return "undefined"
    with ctx.workprec(bits + 4 * count):
        return "0" if arb(value).contains(0) else str(arb(value).str(count, radius=False))


def is_finite(value: Number) -> bool:
    return isinstance(value, fmpq) or bool(value.is_finite())


def near(x: float) -> Number:
    low, high = floats.interval(x)
    return arb(rational(low)).union(arb(rational(high)))


def power(base: Number, exponent: Number) -> Number:
    """`base**exponent` over the reals, with 0**0 = 1. A negative base needs an integer."""
    whole = _integer(exponent)
    if whole is None or abs(whole) > 2**64:
        if base == 0:
            return fmpq(0) if exponent > 0 else _NAN
        return _exact_root(base, exponent) or (exponent * arb(base).log()).exp()
    if whole < 0:
        return power(1 / base, fmpq(-whole)) if base != 0 else _NAN
    if isinstance(base, fmpq) and (base.height_bits() - 1) * whole <= _MAX_EXACT_BITS:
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
            return result if _integer(result) is None else fmpq(_integer(result))
        case "factorial":
            n = _integer(x)
            if n is not None and 0 <= n <= 1000:
                return fmpq(math.factorial(n))
            return arb(x + 1).gamma() if x >= 0 else _NAN
        case "binomial":
            return _binomial(*args)
    result = getattr(arb(x), function)()
    return fmpq(_integer(result)) if exact and _integer(result) is not None else result


@lru_cache(maxsize=4096)
def _literal(text: str) -> Number:
    return rational(Fraction(text))


def _integer(value: Number) -> int | None:
    if isinstance(value, fmpq):
        return int(value.p) if value.q == 1 else None
    small = value.is_exact() and value.is_integer() and abs(value) < 2**1000
    return int(value.unique_fmpz()) if small else None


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
    k = _integer(bottom)
    if k is None:
        return _NAN
    if k < 0:
        return fmpq(0)
    if k <= 1000:
        return math.prod((top - i for i in range(k)), start=fmpq(1, math.factorial(k)))
    return arb(top - k + 1).rising(k) / arb(k + 1).gamma()


def _sum(node: Formula, values: Mapping[str, Number]) -> Number:
    """The terms from first to last; there are none when last < first."""
    index, *limits = node.args[1].args
    first, last = (_integer(enclose(limit, values)) for limit in limits)
    if first is None or last is None or last - first > _MAX_TERMS:
        return _NAN
    terms = (enclose(node.args[0], {**values, index.text: fmpq(i)}) for i in range(first, last + 1))
    return sum(terms, fmpq(0))
