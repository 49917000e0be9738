"""Sorts outputs that hold noisy values into a few classes, so that a density can be tested."""

import math
from fractions import Fraction
from typing import Any

from dpverify.core.algebra.value import constant
from dpverify.core.integrals.densities import Density, Factor, Free, Normal, Tied
from dpverify.core.running.real import is_number
from dpverify.core.running.shapes import items
from dpverify.proofs.mechanisms.evaluating import AtPoint, short
from dpverify.symbolic.tracer import Law

_Window = tuple[Fraction, Fraction]


class Sieve:
    """Each position that can be noisy has a window around its usual values.

    An output's class is its other items, and the first position at which it misses the window.
    """

    def __init__(self, law: Law, at: AtPoint) -> None:
        self._law, self._at = law, at
        self._windows: dict[int, _Window] = {}
        for shape, density in law.densities.items():
            found = items(shape)
            for i, item in enumerate(found):
                if type(item) in (Free, Tied) and i not in self._windows:
                    shift, step = _line(item, found)
                    ends = (shift + step * x for x in self._usual(density.factors[item.position]))
                    self._windows[i] = tuple(sorted(ends))  # type: ignore[assignment]

    def __call__(self, output: Any) -> Any:
        rest, tested = self._parted(found := items(output))
        for i, (low, high) in tested:
            if (below := bool(found[i] < low)) or found[i] >= high:
                return rest, f"item {i} is {'below' if below else 'above'} its window"
        return rest, "inside every window"

    def law(self) -> Law:
        """The probability of each class, by the stated densities."""
        chances: dict[Any, float] = {}
        for output, mass in self._law.masses.items():
            chances[self(output)] = chances.get(self(output), 0) + self._at.estimate(mass)
        for shape, density in self._law.densities.items():
            for kind, chance in self._classes(items(shape), density):
                chances[kind] = chances.get(kind, 0) + chance
        return Law({kind: constant(Fraction(chance)) for kind, chance in chances.items()})

    def _classes(self, found: list[Any], density: Density) -> list[tuple[Any, float]]:
        rest, tested = self._parted(found)
        ranges: list[list[Any]] = [[-math.inf, math.inf] for _ in density.factors]
        masses = [self._mass(factor, -math.inf, math.inf) for factor in density.factors]
        weight, classes = self._at.estimate(density.weight), []
        for i, window in tested:
            for side, end, way in zip(("below", "above"), window, (1, -1), strict=True):
                before = weight * math.prod(masses)
                if type(item := found[i]) in (Free, Tied):
                    (shift, step), k = _line(item, found), item.position
                    upper = way * step < 0
                    ranges[k][upper] = (min if upper else max)(
                        ranges[k][upper], (end - shift) / step
                    )
                    masses[k] = self._mass(density.factors[k], *ranges[k])
                elif way * (item - end) < 0:
                    weight = 0
                missed = before - weight * math.prod(masses)
                classes.append(((rest, f"item {i} is {side} its window"), missed))
        return [*classes, ((rest, "inside every window"), weight * math.prod(masses))]

    def _parted(self, found: list[Any]) -> tuple[tuple[Any, ...], list[tuple[int, _Window]]]:
        tested = {
            i: self._windows[i]
            for i, item in enumerate(found)
            if (type(item) in (Free, Tied) or is_number(item)) and i in self._windows
        }
        return tuple(... if i in tested else x for i, x in enumerate(found)), [*tested.items()]

    def _mass(self, factor: Factor, low: Any, high: Any) -> float:
        if low >= high:
            return 0.0
        exact = math.ceil if factor.whole else Fraction
        ends = (None if math.isinf(x) else constant(exact(x)) for x in (low, high))
        return self._at.estimate(factor.mass(self._at.holds, *ends))

    def _usual(self, factor: Factor) -> _Window:
        """Uneven ends, which are no cut of the density and no value of a discrete one."""
        function, estimate = factor.function, self._at.estimate
        if isinstance(function, Normal):
            first = last = estimate(function.mean)
            width = math.sqrt(estimate(function.variance))
        else:
            first, last = (estimate(function.cuts[i]) for i in (0, -1))
            tails = [abs(estimate(r)) for i in (0, -1) for _, r in function.pieces[i]]
            width = 1 / min(tails) if tails else 0
        inset = (last - first) / 4.1
        ends = short(first + inset - 1.13 * width, 12), short(last - inset + 0.87 * width, 12)
        low, high = (math.floor(x) + Fraction(37, 100) for x in ends) if factor.whole else ends
        return low, high


def _line(item: Free | Tied, found: list[Any]) -> tuple[Fraction, Fraction]:
    """The item as shift + step*x, where x has one of the density's factors."""
    free = next(x for x in found if type(x) is Free and x.position == item.position)
    if isinstance(item, Tied):
        return item.shift + item.slope * free.shift, item.slope * free.step
    return free.shift, free.step
