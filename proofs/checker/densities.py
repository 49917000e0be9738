"""Reads densities of outputs that hold noisy values, and finds where their ratio can peak.

If p <= B*q at every output, then so for every set of outputs. Shapes that overlap are checked
apart, which can only ask for more.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from dpverify.core.algebra.scope import Scope, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, ZERO, Value, total, variable
from dpverify.core.errors import Undecided
from dpverify.core.integrals.densities import Factor, Normal
from dpverify.core.integrals.piecewise import Calculus, End, Piecewise, Terms, on_interval, value_at
from dpverify.core.neighbours import Neighbours
from dpverify.proofs.checker.forms import Comparison, Forms, entry, integer, law_pairs
from dpverify.proofs.checker.ledger import Ledger, Rejected

MAX_CORNERS = 10_000
#: The name of the variable for the factor at a position. No parameter may have such a name.
OUTPUT = "noisy_output_{}"


class Corner(NamedTuple):
    """Two densities at one output, or in a limit, up to a common positive multiple.

    With `facts`, they are formulas in an output that ranges over what the facts allow.
    """

    p: Value
    q: Value
    facts: tuple[Sign, ...] = ()
    #: Whether outputs certainly reach, or approach, the ratio p/q.
    is_reached: bool = True


#: A weight, and the position of each factor in the list of all factors.
Product = tuple[Value, tuple[int, ...]]
#: Two weights, and the pairs of factors that differ.
Contrast = tuple[Value, Value, tuple[tuple[int, int], ...]]


class Densities(Forms):
    """`laws[i][y]` is the density of the outputs of shape y on input i."""

    def __init__(self, case: dict[str, Any], scope: Scope, inputs: int, ledger: Ledger) -> None:
        super().__init__(case, scope, ledger)
        self.value = cache(self.value)  # type: ignore[method-assign]
        self._peaks, self._corners = cache(self._factor_corners), cache(self._product_corners)
        self.totals: list[Value] = []
        self.factors = [self._factor(stated) for stated in case["factors"]]
        self._measures: dict[int, list[bool]] = {}
        self.laws: list[dict[int, Product]] = self.spread(map(self._law, case["laws"]), inputs)

    def holds(self, value: Value, relation: str) -> bool:
        for truth, sign in (
            (True, Sign(value, relation)),
            (False, Sign(value, relation).negated()),
        ):
            if evident(*sign, self.scope):
                return truth
        raise Undecided(
            f"the densities depend on whether {Sign(value, relation).formula}; settle that with "
            "given= or at="
        )

    def contrast(self, a: int, b: int, shape: int) -> Contrast:
        """Equal factors are not negative, so they drop out of p <= B*q."""
        (p, mine), (q, theirs) = self.laws[a][shape], self.laws[b].get(shape, (ZERO, ()))
        if not q:
            return math.prod((self.totals[i] for i in mine), start=p), ZERO, ()
        return p, q, tuple(sorted((i, j) for i, j in zip(mine, theirs, strict=True) if i != j))

    def shared(self, a: int, b: int, shape: int) -> Value:
        """The mass of the factors that `contrast` drops."""
        (_, mine), (q, theirs) = self.laws[a][shape], self.laws[b].get(shape, (ZERO, ()))
        both = zip(mine, theirs, strict=True) if q else ()
        return math.prod((self.totals[i] for i, j in both if i == j), start=UNITY)

    def corners(self, a: int, b: int) -> list[tuple[int, Corner]]:
        """Each shape with its corners. `Comparison.output` is a position in this list."""
        shapes = entry(self.laws, a)
        return [(y, corner) for y in shapes for corner in self._corners(self.contrast(a, b, y))]

    def comparisons(self, space: Neighbours, bounds: Sequence[Value]) -> Iterator[Comparison]:
        seen = set()
        for a, b in law_pairs(self.kinds, space):
            for position, (_, corner) in enumerate(self.corners(a, b)):
                if corner not in seen:
                    seen.add(corner)
                    yield Comparison(a, b, position)

    def key(self, comparison: Comparison) -> Corner:
        return entry(self.corners(comparison.a, comparison.b), comparison.output)[1]

    def sides(self, comparison: Comparison) -> tuple[Value, Value]:
        return self.key(comparison)[:2]

    def where(self, comparison: Comparison) -> tuple[Sign, ...]:
        return self.key(comparison).facts

    def is_reached(self, comparison: Comparison) -> bool:
        return self.key(comparison).is_reached

    def multiple(self, comparison: Comparison) -> Value:
        a, b, position = comparison
        return self.shared(a, b, entry(self.corners(a, b), position)[0])

    def _product_corners(self, contrast: Contrast) -> list[Corner]:
        """B*q - p is linear in each pair of factors, so that pair's corners decide its sign."""
        p, q, pairs = contrast
        found = [Corner(p, q)]
        for position, (i, j) in enumerate(pairs):
            both = itertools.product(found, self._peaks(i, j, OUTPUT.format(position)))
            found = self._pruned(
                Corner(x.p * y.p, x.q * y.q, x.facts + y.facts, x.is_reached and y.is_reached)
                for x, y in both
            )
            if len(found) > MAX_CORNERS:
                raise Undecided("the densities have too many pieces to compare")
        return found

    def _factor_corners(self, i: int, j: int, name: str) -> list[Corner]:
        (f, whole), (g, _) = self.factors[i], self.factors[j]
        if isinstance(f, Normal) and isinstance(g, Normal):
            # Unless they are equal, their ratio is unbounded one way round or the other.
            return [
                Corner((f.mean - g.mean) ** 2 + (f.variance - g.variance) ** 2, ZERO),
                Corner(UNITY, UNITY),
            ]
        if isinstance(f, Normal) or isinstance(g, Normal):
            return [Corner(UNITY, ZERO)]  # Normal tails are lighter than any of the others.
        spans = Calculus(self.holds, whole).common(f, g)
        return self._pruned(x for span in spans if span[2] for x in self._on(*span, whole, name))

    def _on(self, low: End, high: End, p: Terms, q: Terms, whole: bool, name: str) -> list[Corner]:
        """A*exp(r*y) + C*exp(s*y) changes sign at most once, so the ends of an interval decide."""
        if not q:
            return [Corner(Calculus(self.holds, whole).integral(on_interval(low, high, p)), ZERO)]
        keys = list({**p, **q})
        wide = low is None or high is None or evident(high - low, ">", self.scope)
        last = high if high is None or not whole else high - UNITY
        if len(keys) == 1 and not keys[0][0]:
            return [Corner(p[keys[0]], q[keys[0]], (), wide)]
        if len(keys) == 2 and not (keys[0][0] or keys[1][0]):
            keys = keys if self.holds(keys[1][1] - keys[0][1], ">") else keys[::-1]
            if self.holds(keys[1][1] - keys[0][1], ">"):
                return [
                    Corner(p.get(key, ZERO), q.get(key, ZERO))
                    if end is None
                    else Corner(value_at(p, end), value_at(q, end), (), wide)
                    for end, key in zip((low, last), keys, strict=True)
                ]
        y = variable(name)
        facts = [Sign(y - low, ">=")] if low is not None else []
        facts += [Sign(last - y, ">=")] if last is not None else []
        return [Corner(value_at(p, y), value_at(q, y), tuple(facts), False)]

    def _pruned(self, corners: Iterator[Corner]) -> list[Corner]:
        """Without the corners whose ratio is evidently no more than another's."""
        kept: list[Corner] = []
        for new in corners:
            if not new.facts and evident(new.q, ">", self.scope):
                new = new._replace(p=new.p / new.q, q=UNITY)
            if not any(self._covers(old, new) for old in kept):
                kept = [*(old for old in kept if not self._covers(new, old)), new]
        return kept

    def _covers(self, x: Corner, y: Corner) -> bool:
        if x.facts or y.facts or x.q != y.q:
            return False
        return x.p == y.p or evident(x.p - y.p, ">=", self.scope)

    def _factor(self, stated: dict[str, Any]) -> Factor:
        if "mean" in stated:
            self.need(variance := self.value(stated["variance"]), ">")
            self.totals.append(UNITY)
            return Factor(Normal(self.value(stated["mean"]), variance))
        whole, cuts = bool(stated["whole"]), tuple(map(self.value, stated["cuts"]))
        if whole and any(x.rational is None or x.rational.denominator != 1 for x in cuts):
            raise Rejected("a density on the integers has a cut that is not an integer")
        pieces = tuple(
            {(abs(integer(k)), self.value(r)): self.value(c) for k, r, c in terms}
            for terms in stated["pieces"]
        )
        function = Piecewise(cuts, pieces)
        for low, high, terms in function.spans():
            if low is not None and high is not None:
                self.need(high - low, ">=")
            for corner in (
                self._on(low, high, terms, terms, whole, OUTPUT.format(0)) if terms else ()
            ):
                self.need_where(corner.facts, corner.p)
        self.totals.append(Calculus(self.holds, whole).integral(function))
        return Factor(function, whole)

    def _law(self, row: list[list[Any]]) -> dict[int, Product]:
        law = {integer(y): (self.value(weight), tuple(factors)) for y, weight, factors in row}
        for shape, (weight, factors) in law.items():
            self.need(weight, ">=")
            measure = [entry(self.factors, i).whole for i in factors]
            if self._measures.setdefault(shape, measure) != measure:
                raise Rejected(f"the densities of shape {shape} are not over the same space")
        whole = total(math.prod((self.totals[i] for i in x), start=w) for w, x in law.values())
        self.need(whole - UNITY, "==")
        return law
