"""Arranges a run's constraints as trees, which can be integrated one variable at a time.

Draws that only ever occur together form one value. A bound on two values is an arc between
them. Cycles of arcs are removed by dropping those that others imply, and by splitting cases.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from dpverify.core.errors import Undecided
from dpverify.core.integrals.trees import Part, Tree, can_sum
from dpverify.core.running.constraints import Bound, Constraints

if TYPE_CHECKING:
    from dpverify.core.running.noise import Noisy

MAX_CASES = 300

#: An event as a sum of trees, each counted +1 or -1 times.
Signed = list[tuple[int, Tree]]


class _Arc(NamedTuple):
    """The value `upper` is at least the value `lower` plus `margin`."""

    upper: int
    lower: int
    margin: Any


class Rooted(NamedTuple):
    """A value in [low, high) that is the sum of the roots of independent events."""

    events: list[Signed]
    low: Any = None
    high: Any = None


class Forest:
    """`rooted` has the events of each of `roots`.

    `others` has the remaining events. All these events are independent.
    """

    def __init__(self, known: Constraints, roots: Sequence[Noisy] = ()) -> None:
        self._known, self._path = known, known.path
        self._bounds = [bound for bound in known.bounds.values() if not bound.counted]
        self._values = self._grouped([bound.terms for bound in self._bounds], roots)
        self._touching: dict[int, list[Bound]] = {value: [] for value in self._values}
        # A bound on a returned sum limits its density, and does not tie its summands together.
        sums = {known.bound_on(x)[0].key for x in roots if len(self._ends(x.terms)) > 1}
        for bound in (bound for bound in self._bounds if bound.key not in sums):
            if len(ends := self._ends(bound.terms)) > 2:
                self._refuse(bound, "it ties three or more separately used noisy values together")
            for value in ends:
                self._touching[value].append(bound)
        self._scales: dict[int, Any] = {}
        self._cases = 0
        self.rooted = [self._released(root) for root in roots]
        self.others = [
            self._event(value, self._path.one, self._path.zero)
            for value in sorted(self._values, key=lambda value: -len(self._touching[value]))
            if value not in self._scales
        ]

    def _grouped(
        self, sums: list[dict[int, Any]], roots: Sequence[Noisy]
    ) -> dict[int, dict[int, Any]]:
        """Each value, named after its first draw, with the weights of its draws."""
        path, draws = self._path, self._known.draws
        sums = [*sums, *(root.terms for root in roots)]
        rows: dict[int, list[int]] = {}
        for row, terms in enumerate(sums):
            for draw in terms:
                rows.setdefault(draw, []).append(row)
        needed = any(len(terms) > 2 for terms in sums) or any(len(x.terms) > 1 for x in roots)
        self._known.require_unspent(rows)
        values: dict[int, dict[int, Any]] = {}
        for draw in sorted(rows):
            for first, members in values.items() if needed or draws[draw][0] == "normal" else ():
                if rows[first] == rows[draw] and can_sum([draws[x][0] for x in (*members, draw)]):
                    weight, *others = (sums[row][draw] / sums[row][first] for row in rows[draw])
                    if not any(path.sign(other - weight) for other in others):
                        members[draw] = weight
                        break
            else:
                values[draw] = {draw: path.one}
        return values

    def _ends(self, terms: dict[int, Any]) -> list[int]:
        return [draw for draw in terms if draw in self._values]

    def _released(self, root: Noisy) -> Rooted:
        path, events = self._path, list[Signed]()
        for value in self._ends(root.terms):
            if value in self._scales:
                raise Undecided(
                    f"{self._known.last_line}: the noisy values that are returned share a part of "
                    "their noise, or are compared with each other, so their density is not known"
                )
            offset = path.zero if events else root.offset
            events.append(self._event(value, root.terms[value], offset))
        if len(events) == 1:
            return Rooted(events)
        limits = self._stretched(*self._known.bound_on(root))
        return Rooted(events, *(x if x is None else path.frozen(x + root.offset) for x in limits))

    def _event(self, root: int, scale: Any, offset: Any) -> Signed:
        """All constraints that reach `root`, with every value put on the root's scale."""
        path, scales = self._path, self._scales
        self._gap = int(self._known.draws[root][0] == "geometric")
        self._limits: dict[int, tuple[Any, Any]] = {}
        scales[root], members, arcs, seen = scale, [root], [], set()
        for value in members:
            for bound in self._touching[value]:
                if bound.key in seen:
                    continue
                seen.add(bound.key)
                self._latest, (a, *other) = bound, self._ends(bound.terms)
                if not other:
                    self._limits[a] = self._within(self._stretched(bound, scales[a]), a)
                    continue
                b, factor = other[0], -bound.terms[other[0]]
                if a not in scales or b not in scales:
                    members.append(new := a if a not in scales else b)
                    scales[new] = scales[b] / factor if new == a else scales[a] * factor
                elif path.sign(scales[b] - scales[a] * factor):
                    self._refuse(bound, "the same noise has been compared on another scale")
                low, high = self._stretched(bound, scales[a])
                arcs += [] if low is None else [_Arc(a, b, low)]
                arcs += [] if high is None else [_Arc(b, a, self._gap - high)]
        cases = self._untangled(arcs, len(members) - 1)
        return [(sign, self._tree(root, offset, tree)) for sign, tree in cases]

    def _stretched(self, bound: Bound, scale: Any) -> tuple[Any, Any]:
        low, high = (None if end is None else end * scale for end in (bound.low, bound.high))
        if self._path.sign(scale) > 0:
            return low, high
        return None if high is None else high + self._gap, None if low is None else low + self._gap

    def _within(self, limits: tuple[Any, Any], value: int) -> tuple[Any, Any]:
        """`limits` and those that `value` already has, which floats may have kept apart."""
        old, sign = self._limits.get(value, (None, None)), self._path.sign
        low, high = (
            a if b is None or a is not None and sign(a - b) == way else b
            for a, b, way in zip(limits, old, (1, -1), strict=True)
        )
        return low, high

    def _untangled(self, arcs: list[_Arc], edges: int) -> Iterator[tuple[int, list[_Arc]]]:
        """Sets of `edges` arcs without a cycle, whose events add up to that of `arcs`."""
        sign, gap = self._path.sign, self._gap
        if len(arcs) > edges:
            for arc in arcs:
                if any(sign(m + arc.margin) >= gap for m in _margins(arcs, arc.lower, arc.upper)):
                    return
            for arc in arcs[::-1]:
                rest = [other for other in arcs if other is not arc]
                if any(sign(m - arc.margin) >= 0 for m in _margins(rest, arc.upper, arc.lower)):
                    arcs = rest
        if len(arcs) == edges:
            yield 1, arcs
            return
        self._cases += 1
        if self._cases > MAX_CASES:
            self._refuse(self._latest, "the comparisons form too many cycles")
        for weight, dropped, added in self._split(arcs):
            rest = [arc for arc in arcs if not any(arc is x for x in dropped)]
            for inner, tree in self._untangled([*rest, *added], edges):
                yield weight * inner, tree

    def _split(self, arcs: list[_Arc]) -> list[tuple[int, list[_Arc], list[_Arc]]]:
        """Cases that are nearer to a tree, each as its sign, arcs to drop and arcs to add."""
        bands = [x for x in arcs if any(x[:2] == (y.lower, y.upper) for y in arcs)]
        core = arcs
        for _ in arcs:  # Strip the arcs that are on no cycle.
            degree = Counter(end for arc in core for end in arc[:2])
            core = [arc for arc in core if degree[arc.upper] > 1 < degree[arc.lower]]
        forks = [(x, y) for i, x in enumerate(core) for y in core[:i] if x.upper == y.upper]
        if bands or not forks:
            # In a ring of arcs, count the event without one of them, less that with its opposite.
            x = next(x for x in bands or core if [*_margins(arcs, x.lower, x.upper)])
            return [(1, [x], []), (-1, [x], [_Arc(x.lower, x.upper, self._gap - x.margin)])]
        x, y = forks[0]
        return [  # Of two lower bounds on one value, only the greater matters.
            (1, [y], [_Arc(x.lower, y.lower, y.margin - x.margin)]),
            (1, [x], [_Arc(y.lower, x.lower, x.margin - y.margin + self._gap)]),
        ]

    def _tree(self, value: int, offset: Any, arcs: list[_Arc]) -> Tree:
        """Offsets take up the margins, so that the tree compares plain values."""
        path, parts, centre = self._path, [], offset
        for draw, weight in self._values[value].items():
            kind, p = self._known.draws[draw]
            scale = self._scales[value] if weight is path.one else self._scales[value] * weight
            if kind == "uniform" and (seen := self._known.bounds.get((draw,))):
                centre, scale = centre + scale * seen.low, scale * (seen.high - seen.low)
            parts.append(Part(kind, path.frozen(scale), None if p is None else path.frozen(p)))
        rest = [arc for arc in arcs if value != arc.upper and value != arc.lower]
        above = [self._tree(a, offset - m, rest) for a, b, m in arcs if b == value]
        below = [self._tree(b, offset + (m - self._gap), rest) for a, b, m in arcs if a == value]
        limits = self._limits.get(value, (None, None))
        low, high = (None if end is None else path.frozen(end + offset) for end in limits)
        children = (tuple(sorted(trees, key=path.rank)) for trees in (above, below))
        return Tree(tuple(parts), path.frozen(centre), low, high, *children)

    def _refuse(self, bound: Bound, why: str) -> NoReturn:
        raise Undecided(f"{bound.line}: this comparison cannot be integrated, because {why}")


def _margins(arcs: list[_Arc], upper: int, lower: int) -> Iterator[Any]:
    """By how much `upper` exceeds `lower`, according to each chain of arcs between them."""
    rest = [arc for arc in arcs if arc.upper != upper]
    for arc in arcs:
        if arc.upper == upper and arc.lower == lower:
            yield arc.margin
        elif arc.upper == upper:
            yield from (arc.margin + more for more in _margins(rest, arc.lower, lower))
