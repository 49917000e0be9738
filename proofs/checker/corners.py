"""Reduces a sign on the whole box to signs at some of its corners.

Let a value be m*(A + B*u), where m > 0 and u is monotone in one record, and A and B are free of
it. If it is not negative at either end of that record's range, it is not negative in between.
If the direction of B*u is known, the end at which it is least will do.
"""

from collections.abc import Iterator

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import ONE, Monomial
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, Value, constant, linear, total
from dpverify.core.rules.step import Rejected, require
from dpverify.proofs.checker.cells import Cell, records_in, substitution

MAX_CORNERS = 256


def corners(value: Value, cell: Cell) -> Iterator[Value]:
    """Values of the parameters alone. If none is negative, nor is `value` within the ranges."""
    waiting, seen = [value], {value}
    while waiting:
        if not (names := sorted(records_in(value := waiting.pop()))):
            yield value
            continue
        require(not records_in(Value(value.bottom, ONE)), "a record is in a denominator")
        ends = {x: _deciding_ends(value, x, cell) for x in names}
        sure = {x: found[0] for x, found in ends.items() if len(found) == 1}
        if not (either := next((x for x in names if ends[x]), None)):
            raise Rejected("it is not known to be least at a corner")
        for corner in [sure] if sure else [{either: end} for end in ends[either]]:
            if (there := substitution(corner, cell.base)(value)) not in seen:
                seen.add(there)
                waiting.append(there)
        require(len(seen) <= MAX_CORNERS, "it has too many corners")


def _deciding_ends(value: Value, name: str, cell: Cell) -> list[Value]:
    """Both ends, or one that is enough whatever the other records are; none if this fails."""
    slope = line[0] if (line := linear(value, name)) else _rise(value, name)
    if slope is None:
        return []
    low, high = cell.ranges[name]
    rising, falling = (evident(x, ">=", cell.base) for x in (slope, -slope))
    ends = [low] if rising else [high] if falling else [low, high]
    return [] if None in ends else [constant(end) for end in ends]


def _rise(value: Value, name: str) -> Value | None:
    """If the terms grow as exp(r*x) for just two rates r: a value with the sign of (B*u)'."""
    groups: dict[Value, list[tuple[Monomial, int]]] = {}
    for m, c in value.top:
        rates = []
        for atom in (atom for atom in m.powers if name in atom.names):
            if atom.kind != "exp" or not (line := linear(atom.args[0], name)):
                return None
            rates.append(line[0] * constant(m.powers[atom]))
        groups.setdefault(total(rates), []).append((m, c))
    if len(groups) > 2:
        return None
    first, last = min(groups, key=lambda r: r.key), max(groups, key=lambda r: r.key)
    return (
        (last - first) * Value(poly.collect(groups[last]), ONE) * (UNITY / Value(value.bottom, ONE))
    )
