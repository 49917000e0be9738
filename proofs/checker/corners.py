"""Reduces a sign on the whole box to signs at some of its corners.

Let a value be A + B*x, or A*exp(r*x) + B*exp(s*x), where x is one record and nothing else depends
on it. Over either exponential, it is monotone in x. So if it is not negative at the ends of the
range of x, it is not negative in between. If the direction is known, one end will do.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import CACHE_SIZE, ONE, Atom, Exponent, Monomial
from dpverify.core.algebra.signs import evident, of_product, signs
from dpverify.core.algebra.value import UNITY, ZERO, Value, constant, linear, named, total
from dpverify.core.rules.step import Rejected, require
from dpverify.proofs.checker.cells import Cell, records_in, substitution

MAX_CORNERS = 256
#: Two values whose product has the sign of a slope, wherever the record is.
Slope = tuple[Value, Value]


def corners(value: Value, cell: Cell) -> Iterator[Value]:
    """Values of the parameters alone. If none is negative, nor is `value` within the ranges."""
    waiting, seen = [value], {value}
    while waiting:
        if not (names := sorted(records_in(value := waiting.pop()))):
            yield value
            continue
        require(evident(Value(value.bottom, ONE), ">", cell.base), "a divisor may be negative")
        top = Value(value.top, ONE)
        slopes = {x: found for x in names if (found := _slopes(top, x))}
        # Slopes whose terms all have one sign go first, as the others are slow to judge.
        plain = {x: [y for y in slopes[x] if len({c > 0 for _, c in y[1].top}) < 2] for x in slopes}
        sure = _least_ends(plain, cell) or _least_ends(slopes, cell)
        for corner in [sure] if sure else _both_ends(slopes, cell):
            if (there := substitution(corner, cell.base)(top)) not in seen:
                seen.add(there)
                waiting.append(there)
        require(len(seen) <= MAX_CORNERS, "it has too many corners")


def _least_ends(slopes: Mapping[str, list[Slope]], cell: Cell) -> dict[str, Value]:
    """For some records, an end that is enough whatever the other records are."""
    found = {}
    for name, (low, high) in ((x, cell.ranges[x]) for x in slopes):
        for rate, part in sorted(slopes[name], key=lambda slope: len(slope[1].top)):
            possible = of_product(signs(rate, cell.base), signs(part, cell.base))
            if (
                end := low if -1 not in possible else high if 1 not in possible else None
            ) is not None:
                found[name] = constant(end)
                break
    return found


def _both_ends(names: Iterable[str], cell: Cell) -> list[dict[str, Value]]:
    for name in names:
        low, high = cell.ranges[name]
        if low is not None and high is not None:
            return [{name: constant(low)}, {name: constant(high)}]
    raise Rejected("it is not known to be least at a corner")


def _slopes(top: Value, name: str) -> list[Slope]:
    """Those of `top` over some positive functions of the record. None, if it has another form."""
    if any(named(name) in m.powers for m, _ in top.top):
        return [(UNITY, line[0])] if (line := linear(top, name)) else []
    groups: dict[Value, list[tuple[Monomial, int]]] = {}
    for m, c in top.top:
        rates = [_rate(atom, m.powers[atom], name) for atom in m.powers if name in atom.names]
        if None in rates:
            return []
        groups.setdefault(total(filter(None, rates)), []).append((m, c))
    if len(groups) != 2:
        return [(ZERO, ZERO)] if len(groups) == 1 else []
    (r, a), (s, b) = ((rate, Value(poly.collect(terms), ONE)) for rate, terms in groups.items())
    return [(r - s, a), (s - r, b)]


@lru_cache(maxsize=CACHE_SIZE)
def _rate(atom: Atom, exponent: Exponent, name: str) -> Value | None:
    line = linear(atom.args[0], name) if atom.kind == "exp" else None
    return line and line[0] * constant(exponent)
