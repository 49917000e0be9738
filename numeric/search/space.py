"""The values that a search may take, and how nearly each meets the conditions."""

import math
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from flint import arb, ctx

from dpverify.core import formula as f
from dpverify.core.enclose import enclose, rational
from dpverify.core.formula import Formula
from dpverify.numeric.search.axes import REACH, Axis, Edge, arrange
from dpverify.numeric.search.tape import Ball, Tape

#: For each axis a coordinate, which follows the bounds as they move, or else an exact value.
#: The coordinates -inf and inf are the ends themselves.
Place: TypeAlias = float | Fraction | Formula
Choice: TypeAlias = tuple[Place, ...]

_PRECISIONS = (128, 512, 2048)
#: Stands for the logarithm of the ratio of a positive number to zero.
_FAR = 2000.0
_MAX_BITS = 4000
#: The coordinate that stands in for an end that is excluded or infinite.
_NEAR_END = 20.0
_ZERO = arb(0)


class Score(NamedTuple):
    """Less is better."""

    #: How many conditions are left, counting the first that fails.
    unmet: int
    #: By how much that one fails: the logarithm of the ratio of its sides.
    gap: float
    #: Whether the balls were too wide to tell. The sides may then be equal.
    tie: bool = False


class Bound(NamedTuple):
    ball: Ball
    edge: Edge
    closed: bool


class Space:
    """The conditions, compiled. After `score`, it holds the values and bounds at that choice."""

    def __init__(
        self,
        conditions: Sequence[Formula],
        names: Sequence[str],
        integers: Collection[str],
        tested: Sequence[Formula] = (),
    ) -> None:
        """The axes are bounded by `conditions`. Those in `tested` come last, and bound nothing."""
        self.conditions = [*conditions, *tested]
        self.names = list(dict.fromkeys([*names, *f.names_in(*self.conditions)]))
        self.axes = arrange(self.conditions, self.names, integers, len(conditions))
        self.tape = tape = Tape()
        self.precisions: tuple[int, ...] = _PRECISIONS
        self.ends: list[tuple[Bound | None, Bound | None]] = [(None, None)] * len(self.axes)
        slots = {axis.name: tape.variable() for axis in self.axes}
        self._slots = list(slots.values())
        self._stages = []
        for axis in self.axes:
            edges = [
                (e, tape.compile(_guarded(e), slots), tape.compile(f.mul(*e.root.slopes), slots))
                for e in axis.edges
            ]
            self._stages.append((axis, slots[axis.name], edges, tape.cut()))
        self._tests = []
        for condition in self.conditions:
            terms = [tape.compile(term, slots) for term in _terms(condition)]
            self._tests.append((condition.text, terms, tape.cut()))
        self._bounding = {edge.position for axis in self.axes for edge in axis.edges}
        #: The work of one `score`, without its sums.
        self.cost = sum(x[3].cost for x in self._stages) + sum(x[2].cost for x in self._tests)

    def value(self, position: int) -> Fraction | None:
        """The value on an axis, near enough; None if it is too extreme to write."""
        ball = self.tape.slots[self._slots[position]].mid()
        if not ball.is_finite():
            return None
        mantissa, exponent = map(int, ball.man_exp())
        return mantissa * Fraction(2) ** exponent if abs(exponent) < _MAX_BITS else None

    def score(self, choice: Choice) -> Score:
        for bits in self.precisions:
            with ctx.workprec(bits):
                score = self._score(choice)
            # Far out, cancellation can make a divisor's ball reach zero.
            lost = score.gap == math.inf and any(
                isinstance(t, float) and bits / 4 < abs(t) <= REACH for t in choice
            )
            if not (score.tie or lost):
                break
        return score

    def _score(self, choice: Choice) -> Score:
        tape, slots = self.tape, self.tape.slots
        tape.work += 20 + 15 * len(choice)
        for position, (axis, slot, edges, program) in enumerate(self._stages):
            tape.run(program)
            low, high = self.ends[position] = _ends(axis, edges, slots)
            slots[slot] = _place(axis, choice[position], low, high)
        tie = False
        for position, (relation, terms, program) in enumerate(self._tests):
            tape.run(program)
            tape.work += 3 + len(terms)
            total = _ZERO
            for term in terms:
                total += slots[term]
            unmet = len(self._tests) - position
            if total > _ZERO if relation != "==" else total.is_zero():
                continue
            if not total.is_finite():
                return Score(unmet, math.inf)
            if total.contains(_ZERO):
                strict = relation in ("<", ">", "!=")
                if position in self._bounding and not strict:
                    continue
                if strict:
                    return Score(unmet, 0.0, not total.is_zero())
                tie = tie or not total.is_zero()
            elif relation != "!=":
                return Score(unmet, _gap(total, [slots[term] for term in terms]))
        return Score(0, 0.0, tie)


def _guarded(edge: Edge) -> Formula:
    """The edge's place, made undefined where there is no such edge."""
    guards = (f.mul(f.number(0), f.call("sqrt", need.args[0])) for need in edge.root.needs)
    return f.add(edge.root.value, *guards)


def _terms(condition: Formula) -> Iterator[Formula]:
    """The terms of the side that should be larger, less the other."""
    left, right = condition.args[::-1] if "<" in condition.text else condition.args
    stack = [(right, False), (left, True)]
    while stack:
        node, positive = stack.pop()
        if node.kind in ("add", "neg"):
            stack += [(arg, positive == (node.kind == "add")) for arg in node.args]
        else:
            yield node if positive else f.neg(node)


def _gap(total: Ball, terms: list[Ball]) -> float:
    size = abs(total)
    against = sum(map(abs, terms), -size) / 2
    ratio = float((size / against).log1p()) if against > _ZERO else _FAR + float(size.log())
    return ratio if ratio >= 0 else 0.0 if ratio < 0 else math.inf


def _ends(
    axis: Axis, edges: list[tuple[Edge, int, int]], slots: list[Ball]
) -> tuple[Bound | None, Bound | None]:
    """The tightest bounds. One that would leave no room is left for its condition to test."""
    low = high = None
    solutions = []
    for edge, value, slope in edges:
        ball = slots[value]
        if not ball.is_finite():
            continue
        if edge.relation == "==":
            solutions.append(Bound(ball, edge, True))
            continue
        above = (slots[slope] > _ZERO) == (">" in edge.relation)
        closed = "=" in edge.relation
        if axis.whole:
            ball, closed = _inward(ball, closed) if above else -_inward(-ball, closed), True
        if (high and ball > high.ball) if above else (low and ball < low.ball):
            continue
        if above and (low is None or ball > low.ball):
            low = Bound(ball, edge, closed)
        elif not above and (high is None or ball < high.ball):
            high = Bound(ball, edge, closed)
    return (solutions[-1], solutions[0]) if solutions else (low, high)


def _inward(low: Ball, closed: bool) -> Ball:
    return low.lower().ceil() if closed else low.upper().floor() + 1


def end_at(t: float, low: Bound | None, high: Bound | None) -> Bound | None:
    """The end that the coordinate `t` stands for, if any. An equation leaves only ends."""
    end = low if t < 0 else high
    return end if end and end.closed and (math.isinf(t) or end.edge.relation == "==") else None


def _place(axis: Axis, t: Place, low: Bound | None, high: Bound | None) -> Ball:
    if not isinstance(t, float):
        return arb(enclose(t, {}) if isinstance(t, Formula) else rational(t))
    if end := end_at(t, low, high):
        return (end.ball + 0.5).mid().floor() if axis.whole else end.ball
    t = math.copysign(_NEAR_END, t) if math.isinf(t) else max(-REACH, min(REACH, t))
    return axis.value(t, low and low.ball, high and high.ball)


def moved(choice: Choice, axis: int, t: Place) -> Choice:
    return (*choice[:axis], t, *choice[axis + 1 :])
