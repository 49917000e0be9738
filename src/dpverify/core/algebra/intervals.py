"""Interval arithmetic on values. The result contains the value wherever that is defined.

Ends are exact Arb numbers, rounded outward, and may be infinite. Balls would not do: a wide
ball of positive numbers soon takes in zero.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

from flint import arb, ctx

from dpverify.core.algebra.polynomial import ONE, Atom, Exponent, Poly
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.value import Value, linear
from dpverify.core.enclose import near, rational

Interval: TypeAlias = tuple[Any, Any]
Box: TypeAlias = Mapping[str, Interval]

INFINITY = arb.pos_inf()
ALL: Interval = (-INFINITY, INFINITY)
_ZERO, _ONE = arb(0), arb(1)
_ROUNDS = 2
_BITS = 53


def around(low: Any, high: Any) -> Interval:
    """From the bottom of one ball to the top of another."""
    return (
        low if low.is_exact() and not low.is_nan() else low.lower() if low.is_finite() else ALL[0],
        high
        if high.is_exact() and not high.is_nan()
        else high.upper()
        if high.is_finite()
        else ALL[1],
    )


def of_number(number: Fraction | int) -> Interval:
    ball = arb(rational(number))
    return around(ball, ball)


def plus(a: Interval, b: Interval) -> Interval:
    return around(a[0] + b[0], a[1] + b[1])


def times(a: Interval, b: Interval) -> Interval:
    if b[0] < 0 and a[0] >= 0:
        a, b = b, a
    if b[0] >= 0:
        return around(_product(a[0], b[int(a[0] < 0)]), _product(a[1], b[int(a[1] > 0)]))
    ends = [around(c, c) for c in (_product(x, y) for x in a for y in b)]
    return min(low for low, _ in ends), max(high for _, high in ends)


def _product(a: Any, b: Any) -> Any:
    return _ZERO if a.is_zero() or b.is_zero() else a * b


def power(a: Interval, exponent: Exponent) -> Interval:
    """Under a fractional exponent the base is not negative."""
    low, high = a
    if exponent == 1:
        return a
    if exponent < 0:
        low, high = power(a, -exponent)
        if low < 0 < high:
            return ALL
        return around(_inverse(high, -INFINITY), _inverse(low, INFINITY))
    if exponent.denominator > 1:
        low, high = max(low, _ZERO), max(high, _ZERO)
    elif exponent % 2 == 0:
        low, high = _absolute(a)
    return around(_raised(low, exponent), _raised(high, exponent))


def _inverse(x: Any, at_zero: Any) -> Any:
    return at_zero if x.is_zero() else 1 / x if x.is_finite() else _ZERO


def _raised(x: Any, exponent: Exponent) -> Any:
    return x ** rational(exponent) if x.is_finite() and not x.is_zero() else x


def _absolute(a: Interval) -> Interval:
    low, high = a[0], a[1]
    return max(low, high.neg(exact=True), _ZERO), max(low.neg(exact=True), high)


def over(value: Value, box: Box, known: dict[Any, Interval] | None = None) -> Interval:
    """Where `value` lies when each variable is in its interval. `known` is a memo for the box."""
    known = {} if known is None else known
    top = _of_poly(value.top, box, known)
    if value.bottom == ONE:
        return top
    return times(top, power(_of_poly(value.bottom, box, known), -1))


def _of_poly(p: Poly, box: Box, known: dict[Any, Interval]) -> Interval:
    lows, highs = [], []
    for m, c in p:
        if m not in known:
            factors = []
            for atom, exponent in m.powers.items():
                if atom not in known:
                    known[atom] = _of_atom(atom, box, known)
                factors.append(power(known[atom], exponent))
            known[m] = reduce(times, factors) if factors else (_ONE, _ONE)
        low, high = known[m] if c > 0 else known[m][::-1]
        lows.append(low * c)
        highs.append(high * c)
    # Sorted, since rounding depends on the order of a sum and a set has none.
    return around(sum(sorted(lows, key=_middle), _ZERO), sum(sorted(highs, key=_middle), _ZERO))


def _middle(ball: Any) -> Any:
    return ball.mid()


def _of_atom(atom: Atom, box: Box, known: dict[Any, Interval]) -> Interval:
    if atom.kind == "var":
        return box.get(atom.name, ALL) if atom.names else around(arb.pi(), arb.pi())
    if atom.is_call("near"):
        ball = near(float(atom.args[0].rational or 0))
        return around(ball, ball)
    if atom.is_call("Sum", "pow", "binomial"):
        return ALL
    args = [over(arg, box, known) for arg in atom.args]
    low, high = args[0]
    match atom.name or atom.kind:
        case "root":
            return max(low, _ZERO), max(high, _ZERO)
        case "exp":
            low, high = around(low.exp(), high.exp())
            return max(low, _ZERO), high
        case "log":
            return around(low.log(), high.log() if high.is_finite() else high)
        case "erfc":
            low, high = around(high.erfc(), low.erfc())
            return max(low, _ZERO), min(high, arb(2))
        case "zeta":  # It falls, and its argument is at least 2.
            return around(high.zeta(), low.zeta())
        case "Abs":
            return _absolute(args[0])
        case "Min" | "Max":
            pick = min if atom.name == "Min" else max
            return pick(a for a, _ in args), pick(b for _, b in args)
        case "floor":
            return around(low.floor(), high.floor())
        case "ceiling":
            return around(low.ceil(), high.ceil())
        case "factorial" if low >= 1:
            return around((low + 1).gamma(), (high + 1).gamma())
    return ALL


def in_scope(value: Value, scope: Scope) -> Interval:
    with ctx.workprec(_BITS):
        return over(value, box(scope), scope.memo.setdefault("intervals", {}))


def box(scope: Scope) -> Box:
    """An interval for each variable that the facts bound."""
    if "box" not in scope.memo:
        with ctx.workprec(_BITS):
            scope.memo["box"] = _narrowed(scope)
    found: Box = scope.memo["box"]
    return found


def _narrowed(scope: Scope) -> Box:
    found: dict[str, Interval] = {}
    for value, relation in scope.facts * _ROUNDS:
        for name in sorted(value.names) if relation != "!=" else ():
            if parts := linear(value, name):
                slope = over(parts[0], found)
                if slope[0] > 0 or slope[1] < 0:
                    end = times(over(-parts[1], found), power(slope, -1))
                    low, high = found.get(name, ALL)
                    low = max(low, end[0]) if slope[0] > 0 or relation == "==" else low
                    high = min(high, end[1]) if slope[1] < 0 or relation == "==" else high
                    if low <= high:
                        found[name] = low, high
    return found


def outward(a: Interval) -> tuple[Fraction | None, Fraction | None]:
    """The ends as fractions, or None where one is infinite or would be very long."""
    return _fraction(a[0]), _fraction(a[1])


def _fraction(end: Any) -> Fraction | None:
    if not end.is_finite():
        return None
    mantissa, exponent = map(int, end.man_exp())
    return mantissa * Fraction(2) ** exponent if abs(exponent) < 1000 else None
