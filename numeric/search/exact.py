"""Turns a choice into simple exact values, and confirms the conditions there."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from flint import ctx

from dpverify.core import formula as f
from dpverify.core.enclose import Point, enclose, holds, is_finite, numbers_at
from dpverify.core.formula import Formula
from dpverify.numeric.search import simple
from dpverify.numeric.search.space import Choice, Place, Space, end_at, moved

#: Says whether two constant formulas are certainly equal.
Equal: TypeAlias = Callable[[Formula, Formula], bool]

_PRECISIONS = (128, 512, 4096)
_DIGITS = (*range(1, 21), 25, 30, 40, 60, 100, 160, 240, 330)
_EXACTLY = Fraction(1, 10**25)


class Settler:
    def __init__(self, space: Space, equal: Equal | None, ties: int) -> None:
        """At most `ties` points at which two sides seem equal are tested exactly."""
        self.space, self._equal, self._ties = space, equal, ties
        self._tried: set[Choice] = set()

    def settle(
        self, choice: Choice, preferred: Sequence[Fraction] = simple.SIMPLE, digits: int = 1
    ) -> dict[str, Formula] | None:
        """A confirmed point near `choice`: of `preferred` values, or of `digits` or more digits."""
        if not self._firm(choice):
            return self._touching(choice)
        choice = self._drawn_in(choice)
        for _ in range(1 + (len(choice) > 1 and digits == 1)):
            for axis in range(len(choice)):
                whole = self.space.axes[axis].whole
                for x in self._candidates(choice, axis, preferred, digits):
                    if (x.denominator == 1 or not whole) and self._firm(moved(choice, axis, x)):
                        choice = moved(choice, axis, x)
                        break
        return self._confirmed(choice)

    def _firm(self, choice: Choice) -> bool:
        score = self.space.score(choice)
        return not score.unmet and not score.tie

    def _drawn_in(self, choice: Choice) -> Choice:
        """`choice` with its extreme coordinates made moderate together, as far as that works."""
        sizes = [abs(t) if isinstance(t, float) and math.isfinite(t) else 0 for t in choice]
        for reach in (r for r in (2, 4, 8, 16, 64) if len(choice) > 1 and r < max(sizes)):
            for limits in ([reach] * len(sizes), [reach * size / max(sizes) for size in sizes]):
                nearer = tuple(
                    math.copysign(limit, t) if isinstance(t, float) and size > limit else t
                    for t, size, limit in zip(choice, sizes, limits, strict=True)
                )
                if self._firm(nearer):
                    return nearer
        return choice

    def _candidates(
        self, choice: Choice, axis: int, preferred: Sequence[Fraction], fewest: int
    ) -> Iterator[Fraction]:
        """Values for one axis, the simplest first."""
        yield from preferred
        self.space.score(choice)
        x = self.space.value(axis)
        if x is None:
            return
        moderate = self._moderated(choice, axis, x) if fewest == 1 else x
        for digits in _DIGITS[fewest - 1 :]:
            near = (y for value in (moderate, x) for y in simple.roundings(value, digits))
            yield from sorted(set(near), key=lambda y: (abs(y - moderate), y))
            if digits == max(fewest, 2):
                fraction = simple.simplest_near(x, _EXACTLY)
                if abs(fraction.numerator) * fraction.denominator < 10**12:
                    yield fraction
            if digits == 12 and self._cornered(choice, axis):
                return

    def _cornered(self, choice: Choice, axis: int) -> bool:
        """Whether the axis is at an end, whose formula reads better than a long decimal."""
        self.space.score(choice)
        t, (low, high) = choice[axis], self.space.ends[axis]
        if self.space.axes[axis].whole or not isinstance(t, float):
            return False
        return bool(end_at(t, low, high) or (low and high and low.ball.overlaps(high.ball)))

    def _moderated(self, choice: Choice, axis: int, x: Fraction) -> Fraction:
        """A value that does as well as `x`, as near to 1 in size as bisection finds."""
        good, bad = simple.magnitude(x) if x else 0.0, 0.0
        if abs(good) < 1:
            return x
        while abs(good - bad) > 0.01:
            middle = (good + bad) / 2
            size = Fraction(10) ** math.floor(middle) * Fraction(10 ** (middle % 1))
            size = Fraction(round(size)) if self.space.axes[axis].whole else size
            if self._firm(moved(choice, axis, size if x > 0 else -size)):
                good, x = middle, size if x > 0 else -size
            else:
                bad = middle
        return x

    def _touching(self, choice: Choice) -> dict[str, Formula] | None:
        """A simple point near `choice` that meets the conditions, if only by equality."""
        self.space.score(choice)
        values = [self.space.value(axis) for axis in range(len(choice))]
        ends = list(self.space.ends)
        for rounding in _ROUNDINGS:
            near = tuple(
                t
                if x is None or not isinstance(t, float) or end_at(t, *ends[axis])
                else Fraction(round(x))
                if self.space.axes[axis].whole
                else rounding(x)
                for axis, (t, x) in enumerate(zip(choice, values, strict=True))
            )
            if near in self._tried or self._ties <= 0:
                continue
            self._tried.add(near)
            score = self.space.score(near)
            if not score.unmet and not score.tie:
                return self.settle(near)
            if not score.unmet:
                self._ties -= 1
                if (point := self._confirmed(near)) is not None:
                    return point
        return None

    def _confirmed(self, choice: Choice) -> dict[str, Formula] | None:
        """The point that `choice` stands for, if every condition certainly holds there."""
        space = self.space
        space.score(choice)
        point: dict[str, Formula] = {}
        solved = set()
        for position, (axis, t) in enumerate(zip(space.axes, choice, strict=True)):
            low, high = space.ends[position]
            if not isinstance(t, float):
                point[axis.name] = t if isinstance(t, Formula) else simple.written(t)
            elif axis.whole and (x := space.value(position)) is not None:
                point[axis.name] = simple.written(Fraction(round(x)))
            elif not axis.whole and (end := end_at(t, low, high) or low or high):
                root = end.edge.root
                value = root.value.substitute(point)
                if not _defined(value, {}):
                    return None
                point[axis.name] = simple.tidy(value)
                if all(holds(need, point, _PRECISIONS) for need in root.needs):
                    solved.add(end.edge.position)
            else:
                return None
        conditions = enumerate(space.conditions)
        if all(confirms(c, point, self._equal, i in solved) for i, c in conditions):
            return {name: point[name] for name in space.names}
        return None


def confirms(condition: Formula, point: Point, equal: Equal | None, solved: bool = False) -> bool:
    """Whether `condition` certainly holds at `point`.

    `solved` says that the point was built to make the sides equal, if they are defined.
    """
    certain = holds(condition, point, _PRECISIONS)
    if certain is not None or condition.text not in ("==", "<=", ">="):
        return bool(certain)
    if not _defined(f.sub(*condition.args), point):
        return False
    left, right = (side.substitute(point) for side in condition.args)
    return solved or left == right or bool(equal and equal(left, right))


def _defined(node: Formula, point: Point) -> bool:
    with ctx.workprec(_PRECISIONS[1]):
        return is_finite(enclose(node, numbers_at(point)))


def _rounded(digits: int, x: Fraction) -> Place:
    tolerance = Fraction(1, 10**digits)
    return Fraction(0) if abs(x) < tolerance**2 else simple.simplest_near(x, tolerance)


def _recognised(x: Fraction) -> Place:
    return simple.recognised(x) or _rounded(11, x)


_ROUNDINGS: list[Callable[[Fraction], Place]] = [
    *(partial(_rounded, digits) for digits in (1, 3, 5, 7, 11)),
    _recognised,
]
