"""The density of the noisy values that a run returns as they are."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

from dpverify.core.algebra.value import UNITY, Value, constant, total
from dpverify.core.errors import Undecided
from dpverify.core.integrals.densities import Density, Factor, Free, Normal, Tied
from dpverify.core.integrals.piecewise import NOTHING, Piecewise, on_interval, scaled, shifted
from dpverify.core.running.constraints import Constraints, Slot
from dpverify.core.running.forests import Forest, Rooted, Signed
from dpverify.core.running.noise import Noisy, Rounded
from dpverify.core.running.shapes import items, replaced
from dpverify.symbolic.integrating import Exact, is_elementary


class Release:
    """`shape` is the output with its noisy values named; `factors` has the density of each.

    `others` are the events of the run that do not involve those values.
    """

    def __init__(self, output: Any, known: Constraints, exact: Mapping[bool, Exact]) -> None:
        self._known, self._exact = known, exact
        self._free: list[Noisy | Rounded] = []
        self._roots: list[Noisy] = []
        self.shape = replaced(output, lambda x: self._named(x) if type(x) is Slot else x)
        forest = Forest(known, self._roots)
        self.others = forest.others
        self.factors = tuple(map(self._factor, self._free, self._roots, forest.rooted))

    def _named(self, slot: Slot) -> Free | Tied:
        value, position = self._known.released[slot.position], len(self._free)
        if type(value) is Rounded:
            if self._known.is_discrete(value.inner):
                raise self._refusal("a rounded multiple of geometric noise")
            self._free.append(value)
            # The floor of 1 - x is minus that of x, since x is almost never an integer.
            inner, step = value.inner if value.step > 0 else 1 - value.inner, abs(value.step)
            self._roots.append(self._known.reduced(inner + value.shift // step))
            return Free(position, True, step, value.shift % step, not value.as_float)
        for earlier, other in enumerate(self._free):
            if type(other) is Noisy and (tied := self._tied(value, other, earlier)):
                return tied
        self._free.append(value)
        if not self._known.is_discrete(value):
            self._roots.append(value)
            return Free(position)
        step = abs(self._rational(next(iter(value.terms.values())).value))
        shift = self._rational(value.offset.value) % step
        self._roots.append((value - shift) / step)
        return Free(position, True, step, shift, value.whole)

    def _tied(self, value: Noisy, other: Noisy, position: int) -> Tied | None:
        if value.terms.keys() != other.terms.keys():
            return None
        slope, *more = {c.value / other.terms[draw].value for draw, c in value.terms.items()}
        if more:
            return None
        shift = value.offset.value - slope * other.offset.value
        return Tied(position, self._rational(slope), self._rational(shift), value.whole)

    def _factor(self, value: Noisy | Rounded, root: Noisy, rooted: Rooted) -> Factor:
        whole, trees = self._known.is_discrete(root), [t for x in rooted.events for _, t in x]
        if all(map(is_elementary, trees)):
            calculus = self._exact[whole].calculus
            summands = (self._joint(event, whole) for event in rooted.events)
            *kernels, function = sorted(summands, key=_has_powers)
            if any(map(_has_powers, kernels)):
                raise self._refusal("a sum of noisy values that were each compared with others")
            if kernels:
                function = reduce(calculus.convolved, kernels, function)
                function = calculus.times(function, on_interval(rooted.low, rooted.high))
            if type(value) is Rounded:
                return Factor(self._floored(function), True)
            return Factor(function, whole)
        if not all(rooted.events):  # No noise leads here.
            return Factor(NOTHING, whole or type(value) is Rounded)
        tree = trees[0]
        plain = (
            len(rooted.events) == len(trees) == 1
            and tree[2:] == (None, None, (), ())
            and type(value) is Noisy
        )
        if not plain or tree.kinds != {"normal"}:
            raise self._refusal("Gumbel noise, or normal noise that is also compared or rounded")
        return Factor(Normal(tree.offset, total(part.scale**2 for part in tree.parts)))

    def _joint(self, event: Signed, whole: bool) -> Piecewise:
        exact = self._exact[whole]
        parts = (scaled(exact.joint(tree), constant(sign)) for sign, tree in event)
        return reduce(exact.calculus.plus, parts, NOTHING)

    def _floored(self, density: Piecewise) -> Piecewise:
        """At each integer n, the mass of [n, n + 1)."""
        calculus = self._exact[False].calculus
        below = calculus.tail(density, False)
        cuts, pieces = calculus.plus(shifted(below, -UNITY), scaled(below, -UNITY))
        ends = [math.ceil(self._rational(cut)) for cut in cuts]
        kept = [i for i, end in enumerate(ends) if i == 0 or end != ends[i - 1]]
        return Piecewise(
            tuple(constant(ends[i]) for i in kept), (*(pieces[i] for i in kept), pieces[-1])
        )

    def _rational(self, value: Value) -> Fraction:
        if value.rational is None:
            raise self._refusal("discrete or shared noise, moved or scaled by a parameter")
        return value.rational

    def _refusal(self, what: str) -> Undecided:
        return Undecided(f"{self._known.last_line}: the density is not known of {what}")


def _has_powers(function: Piecewise) -> bool:
    return any(k for terms in function.pieces for k, _ in terms)


def as_density(output: Any, mass: Value, shape: Any) -> Density | None:
    """A single output as a density of `shape`, if that has one discrete value and covers it."""
    if replaced(output, lambda _: None) != replaced(shape, lambda _: None):
        return None
    (free, x), *more = ((a, b) for a, b in zip(items(shape), items(output), strict=True) if a != b)
    if more or type(free) is not Free or not free.covers(x) or free.is_int != (type(x) is int):
        return None
    point = (Fraction(str(x)) - free.shift) / free.step
    return Density(mass, (Factor(on_interval(constant(point), constant(point + 1)), True),))


def merged(a: Density, b: Density, exact: Mapping[bool, Exact], place: str) -> Density:
    """The sum of two densities of one shape, which must be a product again."""
    differing = [i for i, (x, y) in enumerate(zip(a.factors, b.factors, strict=True)) if x != y]
    if not differing:
        return Density(a.weight + b.weight, a.factors)
    (f, whole), (g, _) = a.factors[i := differing[0]], b.factors[i]
    if len(differing) > 1 or isinstance(f, Normal) or isinstance(g, Normal):
        raise Undecided(
            f"{place}: the output is a mixture of several noisy vectors or normal values, and "
            "such densities cannot be compared"
        )
    both = exact[whole].calculus.plus(scaled(f, a.weight), scaled(g, b.weight))
    return Density(UNITY, (*a.factors[:i], Factor(both, whole), *a.factors[i + 1 :]))
