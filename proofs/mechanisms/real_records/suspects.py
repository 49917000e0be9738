"""Finds the adjacent pairs out of a box that are likely to have the largest privacy loss."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from flint import arb

from dpverify.core import neighbours
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.scope import Scope, Sign
from dpverify.core.algebra.value import Value
from dpverify.core.algebra.writing import written
from dpverify.core.boxes import Move
from dpverify.core.enclose import COMPARE, enclose, numbers_at, rational
from dpverify.core.errors import InputError, Undecided
from dpverify.core.running.mechanism import Raised
from dpverify.numeric.floats import FloatPath
from dpverify.numeric.records import Pair, far_pairs, pair_at, widest
from dpverify.numeric.search import find_point, generic_points
from dpverify.proofs.checker.cells import records_in
from dpverify.proofs.checker.records import Pairing
from dpverify.proofs.mechanisms.real_records.matching import MAX_GENERAL
from dpverify.proofs.mechanisms.real_records.tracing import Branch, Masses, Stuck, Traced, space_of
from dpverify.proofs.mechanisms.survey import Survey

#: Climbs on closed forms take so many steps in all, divided by the numbers in a dataset.
_EFFORT = 2000
#: How far out an unbounded box is tried, when nearer pairs refute nothing.
_REMOTE = (10**3, 10**6, 10**9)


def surveys(
    survey: Survey, pairs: Iterable[Pair], seen: set[Pair] | None = None
) -> Iterator[Survey]:
    seen = set() if seen is None else seen
    for pair in pairs:
        if pair[0] != pair[1] and pair not in seen:
            seen |= {pair, pair[::-1]}
            yield Survey(survey.setting, neighbours.pairs([pair]))


def inside(survey: Survey, pairing: Pairing, slack: Value) -> Iterator[Pair]:
    """A pair at which `slack` is negative. It may lie on a sliver that no climb would reach."""
    signs = (*pairing.cell.about(slack.names).facts, Sign(-slack, ">"))
    return _meeting(survey, signs, [pairing.move])


def where_stuck(survey: Survey, stuck: Stuck) -> Iterator[Pair]:
    """Pairs that leave the part of the box that could not be followed."""
    space, cell = space_of(survey), stuck.cell
    names = frozenset().union(*(records_in(fact.value) for fact in cell.facts))
    moves = [
        move
        for move in space.moves()
        if stuck.size in (move.size, move.other_size)
        and (move.position is None or names.intersection(space.record(move.position)))
    ]
    return _meeting(survey, cell.about(names).facts, moves if names else [])


def _meeting(survey: Survey, signs: Sequence[Sign], moves: Sequence[Move]) -> Iterator[Pair]:
    """For each move, a pair whose numbers meet `signs`."""
    names = frozenset().union(*(records_in(sign.value) for sign in signs))
    if len(names) <= 2 * MAX_GENERAL and (point := find_point([x.formula for x in signs])):
        exact = {name: Normaliser(Scope()).value(point[name]).rational for name in names}
        chosen = {name: number for name, number in exact.items() if number is not None}
        yield from (pair_at(space_of(survey), move, chosen) for move in moves)


def remote(survey: Survey, moves: Sequence[Move]) -> Iterator[Pair]:
    """Pairs far out in an unbounded box, where an unclipped record outgrows any noise."""
    space = space_of(survey)
    for far in _REMOTE if None in (space.box.low, space.box.high) else ():
        for move in moves:
            yield from widest(space, move, (Fraction(-far), Fraction(far)))


def on_floats(survey: Survey, moves: Sequence[Move] = ()) -> Iterator[Pair]:
    """Pairs with a large loss when the mechanism is run: by `moves`, or the first and the last."""
    setting, space = survey.setting, space_of(survey)
    values = numbers_at(setting.completed(setting.witness))
    arguments = setting.arguments({name: float(value) for name, value in values.items()})
    known: dict[Any, Mapping[Any, float]] = {}

    def masses(data: Any) -> Mapping[Any, float]:
        try:
            return FloatPath(setting.guards, arguments).masses(data)
        except Raised as problem:
            if isinstance(problem.__cause__, ArithmeticError):
                return {}
            raise InputError(f"{problem}.") from None
        except Undecided:
            return {}

    def loss(pair: Pair) -> float:
        p, q = (known[x] if x in known else known.setdefault(x, masses(x)) for x in pair)
        gaps = (_log_gap(p.get(y, 0), q.get(y, 0)) for y in {**p, **q})
        return max(gaps) if p and q else 0

    every = list(space.moves())
    for move in moves or [every[0], *every[1:][-1:]]:
        climbs = far_pairs(space, move, loss)
        while True:
            with setting.guards.watching():
                pair = next(climbs, None)
            if pair is None:
                break
            yield pair
        if not any(known.values()):  # Outputs that hold noise have no masses to climb on.
            yield from widest(space, move)


class Estimates:
    """Estimates from the closed forms, at one ordinary value of the parameters."""

    def __init__(self, survey: Survey, traced: Traced, *, noise_only: bool = False) -> None:
        self._noise_only = noise_only
        setting, self._space, self._traced = survey.setting, space_of(survey), traced
        (point,) = generic_points(setting.conditions, setting.free, 1) or [dict(setting.witness)]
        self._parameters, self._law = numbers_at(point), cache(self._read)

    def farthest(self, moves: Sequence[Move], others: Iterable[Pair] = ()) -> list[Pair]:
        """Pairs with a large privacy loss, and `others`, with the largest loss first."""
        space, marks = self._space, sorted(self._marks())
        steps = _EFFORT // sum(len(move.ranges) for move in moves)
        found = [pair for move in moves for pair in widest(space, move, marks)]
        found += [x for move in moves for x in far_pairs(space, move, self._loss, marks, steps)]
        found += others
        different = (pair for pair in dict.fromkeys(found) if pair[0] != pair[1])
        return sorted(different, key=lambda pair: -float(f"{self._loss(pair):.9g}"))

    def leaf(self, data: Any) -> Masses:
        return self._law(data)[0]

    def output(self, pair: Pair) -> Any:
        """The one on which the pair differs most."""
        losses = self._losses(pair)
        return max(losses, key=losses.__getitem__)

    def _loss(self, pair: Pair) -> float:
        return max(self._losses(pair).values())

    def _losses(self, pair: Pair) -> dict[Any, float]:
        p, q = (self._law(data)[1] for data in pair)
        found = {}
        for y in {**p, **q}:
            (ours, first), (theirs, second) = (law.get(y, (0, [])) for law in (p, q))
            found[y] = (0 if self._noise_only else _log_gap(ours, theirs)) + sum(
                abs(a - b) ** (2 if kind == "normal" else 1) / s + _log_gap(s, t) * 1e3
                for (kind, a, s), (_, b, t) in zip(first, second, strict=False)
            )
        return found

    def _read(self, data: Any) -> tuple[Masses, dict[Any, tuple[float, list[Any]]]]:
        numbers = {name: rational(x) for name, x in self._space.numbers(data).items()}
        numbers |= self._parameters
        estimate: Callable[[Value], float] = lambda x: float(arb(enclose(written(x), numbers)))  # noqa: E731
        node = self._traced.trees[self._space.sizes.index(len(data))]
        while isinstance(node, Branch):
            holds = COMPARE[node.fact.relation](estimate(node.fact.value), 0)
            node = node.then if holds else node.otherwise
        return node, {
            y: (
                estimate(top) / (estimate(bottom) or math.inf),
                [(kind, estimate(x), estimate(s) or math.inf) for kind, x, s in noisy],
            )
            for y, (top, bottom, noisy) in node.items()
        }

    def _marks(self) -> set[Fraction]:
        """The values of a number at which a comparison turns, if the others are zero."""
        found = set()
        for fact in self._traced.facts:
            for name in records_in(fact.value):
                zeros = dict.fromkeys(records_in(fact.value), rational(Fraction(0)))
                ends = ({**self._parameters, **zeros, name: rational(Fraction(x))} for x in (0, 1))
                a, b = (float(arb(enclose(written(fact.value), end))) for end in ends)
                if a != b and math.isfinite(zero := a / (a - b)):
                    found.add(Fraction(zero).limit_denominator(10_000))
        return found


def _log_gap(p: float, q: float) -> float:
    return abs(math.log(max(p, 1e-300)) - math.log(max(q, 1e-300)))
