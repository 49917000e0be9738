"""Searches two densities for a set of outputs that breaks a bound. What it finds is a guess."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb

from dpverify.core import formula as f
from dpverify.core.algebra.value import ZERO, constant
from dpverify.core.algebra.writing import written
from dpverify.core.formula import Formula
from dpverify.core.integrals.densities import Density, Factor, Free, Normal
from dpverify.core.integrals.piecewise import NOTHING, Calculus, Piecewise, Terms, on_interval
from dpverify.core.running.shapes import items
from dpverify.proofs.mechanisms.evaluating import AtPoint, short
from dpverify.proofs.mechanisms.events import Condition, OutputSet
from dpverify.symbolic.tracer import Law

_LEVELS = 64
_MAX_CELLS = 64
_SLICES = 200
#: An end of a range: a fraction, or an infinite float.
_End = Any


class _Cell(NamedTuple):
    """On [low, high) the logarithm of the ratio of two factors is `start + slope*x`."""

    low: _End
    high: _End
    start: float
    slope: float = 0.0

    @property
    def losses(self) -> list[float]:
        ends = (self.low, self.high) if self.slope else (0, 0)
        return sorted(self.start + self.slope * x for x in ends)


class Witnesses:
    """Compares the outputs of one shape under the laws `p` and `q`."""

    def __init__(self, p: Law, q: Law, shape: Any, at: AtPoint, epsilon: Formula) -> None:
        self._shape, self._at = shape, at
        self._free = [item for item in items(shape) if type(item) is Free]
        mine, theirs = (
            x.densities.get(shape) or Density(x.masses.get(shape, ZERO)) for x in (p, q)
        )
        absent = (Factor(NOTHING, factor.whole) for factor in mine.factors)
        both = enumerate(zip(mine.factors, theirs.factors or absent, strict=True))
        self._pairs = {i: (a, b) for i, (a, b) in both if a != b}
        ratio = arb(at.ball(theirs.weight) / at.ball(mine.weight))
        #: The privacy loss that the factors have to exceed.
        self._level = at.estimate(epsilon) + float(ratio.log()) if theirs.weight else -math.inf
        #: Single outputs of `q`, which an open interval had better leave out.
        self._atoms = {
            Fraction(str(x)) for y in q.masses for x in items(y) if type(x) in (int, float)
        }

    def box(self) -> list[OutputSet]:
        """One range for each factor, made more extreme until the ratio is large enough."""
        for level in range(_LEVELS):
            best = {i: self._best(*pair, level) for i, pair in self._pairs.items()}
            if sum(loss for loss, _, _ in best.values()) > self._level:
                return [self._set({i: (low, high) for i, (_, low, high) in best.items()})]
        return []

    def losing(self) -> list[OutputSet]:
        """The outputs whose privacy loss exceeds epsilon, or as many as can be integrated."""
        columns, size = [], 1
        for pair in self._pairs.values():
            cells = list(self._cells(*pair))
            if size > 1 and size * len(cells) > _MAX_CELLS:
                cells = [max(cells, key=lambda cell: cell.losses[0])]
            columns.append(cells)
            size *= len(cells)
        rows = (dict(zip(self._pairs, row, strict=True)) for row in itertools.product(*columns))
        return self._joined([found for row in rows if (found := self._beyond(row))])

    def _joined(self, sets: list[OutputSet]) -> list[OutputSet]:
        """With one range in place of two that touch, where only one value differs."""
        if len(self._pairs) != 1 or not all(found.conditions for found in sets):
            return sets
        step = self._free[next(iter(self._pairs))].step
        ranges: list[Any] = []
        for (new,) in (found.conditions for found in sets):
            touches = ranges and ranges[-1].high + step * new.closed == new.low
            if touches and (new.closed or new.low not in self._atoms):
                new = new._replace(low=ranges.pop().low)
            ranges.append(new)
        return [OutputSet(self._shape, (x,) * (x[1:3] != (None, None))) for x in ranges]

    def _beyond(self, row: dict[int, _Cell]) -> OutputSet | None:
        lowest, highest = (sum(cell.losses[end] for cell in row.values()) for end in (0, 1))
        ranges = {i: cell[:2] for i, cell in row.items()}
        if lowest > self._level or any(cell.start == math.inf for cell in row.values()):
            return self._set(ranges)
        if highest <= self._level:
            return None
        sloped = {i: cell for i, cell in row.items() if cell.slope}
        # A comparison can be integrated if at most two of its terms have limits of their own.
        for i in [i for i, cell in sloped.items() if math.isfinite(cell.losses[0])][2:]:
            del sloped[i]
        room = self._level - sum(x.start if i in sloped else x.losses[0] for i, x in row.items())
        (first, leading), *rest = ((i, cell.slope) for i, cell in sloped.items())
        if rest:
            weights = tuple((i, short(x.slope / abs(leading))) for i, x in sloped.items())
            return self._set(ranges, Condition(weights, short(room / abs(leading)), None))
        (low, high), end = ranges[first], short(room / leading)
        ranges[first] = (max(low, end), high) if leading > 0 else (low, min(high, end))
        return self._set(ranges) if ranges[first][0] < ranges[first][1] else None

    def _cells(self, a: Factor, b: Factor) -> Iterator[_Cell]:
        estimate = self._at.estimate
        if isinstance(a.function, Normal) and isinstance(b.function, Normal):
            (m, variance), (n, _) = a.function, b.function
            middle, slope = estimate(m + n) / 2, estimate((m - n) / variance)
            yield _Cell(-math.inf, math.inf, -middle * slope, slope)
            return
        for low, high, p, q in self._spans(a, b):
            if not q:
                yield _Cell(low, high, math.inf)
                continue
            if len(p) > 1 or len(q) > 1 or a.whole and p.keys() != q.keys():
                yield from (_Cell(*x, self._loss(a, b, x)) for x in _sliced(low, high, a.whole))
                continue
            ((_, r), c), ((_, s), d) = (next(iter(terms.items())) for terms in (p, q))
            start = estimate(f.call("log", written(c / d)))
            yield _Cell(low, high, start, estimate(r - s))

    def _spans(self, a: Factor, b: Factor) -> Iterator[tuple[_End, _End, Terms, Terms]]:
        """The ranges on which `a` is not zero, and each factor has one form."""
        first, second = (_outline(factor) for factor in (a, b))
        for low, high, p, q in Calculus(self._at.holds).common(first, second):
            start = -math.inf if low is None else self._at.fraction(low)
            stop = math.inf if high is None else self._at.fraction(high)
            inside = sorted(x for x in self._atoms if start < x < stop and not a.whole)
            if p and start < stop:
                yield from ((x, y, p, q) for x, y in itertools.pairwise([start, *inside, stop]))

    def _best(self, a: Factor, b: Factor, level: int) -> tuple[float, _End, _End]:
        best: tuple[float, _End, _End] = (-math.inf, -math.inf, math.inf)
        for span in self._spans(a, b):
            for ends in _narrowed(*span[:2], a.whole, level):
                if (loss := self._loss(a, b, ends)) > best[0] + 1e-12:
                    best = (loss, *ends)
        return best

    def _loss(self, a: Factor, b: Factor, ends: tuple[_End, _End]) -> float:
        """The logarithm of the ratio of the two masses of a range."""
        limits = [None if math.isinf(x) else constant(x) for x in ends]
        p, q = (arb(self._at.ball(x.mass(self._at.holds, *limits))) for x in (a, b))
        return -math.inf if not p > 0 else math.inf if q.is_zero() else float((p / q).log())

    def _set(self, ranges: Mapping[int, Sequence[_End]], *more: Condition) -> OutputSet:
        conditions = []
        for i, (low, high) in ranges.items():
            free = self._free[i]
            ends = [
                None if math.isinf(x) else free.shift + free.step * x
                for x in (low, high - free.whole)
            ]
            if ends != [None, None]:
                conditions.append(Condition(((i, Fraction(1)),), ends[0], ends[1], free.whole))
        return OutputSet(self._shape, (*conditions, *more))


def _outline(factor: Factor) -> Piecewise:
    """The density itself, or for a normal one, a function that is positive and cut at its mean."""
    if isinstance(factor.function, Normal):
        return Piecewise((factor.function.mean,), on_interval(None, None).pieces * 2)
    return factor.function


def _sliced(low: _End, high: _End, whole: bool) -> list[tuple[_End, _End]]:
    """Many short ranges that cover a range."""
    if whole or math.isinf(high - low):
        steps = [Fraction(k, 1 if whole else 10) for k in range(_SLICES)]
        cuts = [high - x for x in steps[::-1]] if math.isinf(low) else [low + x for x in steps]
    else:
        cuts = [low + (high - low) * Fraction(k, _SLICES) for k in range(_SLICES)]
    return list(itertools.pairwise([low, *(x for x in cuts if low < x < high), high]))


def _narrowed(low: _End, high: _End, whole: bool, level: int) -> list[tuple[_End, _End]]:
    """Parts of a range: with rising level, narrower ones near its ends, or further into a tail."""
    far = 2**level - 1
    if whole:
        points = (low, high - 1, low + far, high - 1 - far)
        return [(x, x + 1) for x in points if low <= x < high and math.isfinite(x)]
    if math.isinf(low) or math.isinf(high):
        near = Fraction(4, 2**level)
        if math.isinf(high):
            return [(low + far, high), (low, low + near), (low + level, low + level + 1)]
        return [(low, high - far), (high - near, high), (high - level - 1, high - level)]
    width = Fraction(high - low) / 2**level
    steps = range(2**level) if level < 6 else (0, far)
    return [(low + k * width, low + (k + 1) * width) for k in steps]
