"""Checks claims about masses with no closed form, at fixed parameters.

The certificate states each integral as a tree of noise, and each mass as a formula in the
integrals. It states no enclosure: the checker computes those itself.
"""

from collections.abc import Iterator
from typing import Any

from flint import arb, ctx

from dpverify.core import formula as f
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.signs import evident
from dpverify.core.enclose import Number, enclose
from dpverify.core.formula import Formula
from dpverify.core.integrals.taylor import EFFORTS, enclosure
from dpverify.core.integrals.trees import SUPPORT, Part, Tree, can_sum
from dpverify.core.neighbours import Neighbours
from dpverify.core.parse import parse
from dpverify.proofs.checker.forms import Comparison, Origin, entry, integer, law_pairs
from dpverify.proofs.checker.ledger import Rejected

_PRECISION = 512


class Exceeds(Rejected):
    """The claim is certainly false of the stated masses."""

    def __init__(self, origin: Origin) -> None:
        super().__init__(f"the bound fails on inputs {origin.comparison[:2]}")
        self.origin = origin


class Enclosures:
    """`balls[laws[i][y]]` contains the probability of output y on input i. Mass 0 is zero."""

    def __init__(self, case: dict[str, Any], position: int, inputs: int) -> None:
        self._position, self.kinds = position, case["inputs"]
        effort, numbers = entry(EFFORTS, case["effort"]), [parse(x) for x in case["numbers"]]
        self._formulas = [f.number(0), *map(parse, case["masses"])]
        if f.names_in(*numbers) or not set(f.names_in(*self._formulas)) <= case["integrals"].keys():
            raise Rejected("its masses depend on a parameter that is not fixed")
        with ctx.workprec(_PRECISION):
            read = [enclose(x, {}) for x in numbers]
            trees = {name: _tree(stated) for name, stated in case["integrals"].items()}
            values = {x: enclosure(t, lambda i: entry(read, i), effort) for x, t in trees.items()}
            self.balls = [arb(enclose(mass, values)) for mass in self._formulas]
        laws = [{integer(y): abs(integer(mass)) + 1 for y, mass in row} for row in case["laws"]]
        for law in laws:
            balls = [entry(self.balls, mass) for mass in law.values()]
            if any(x < 0 or not x.is_finite() for x in balls) or not sum(balls, arb(0)).contains(1):
                raise Rejected(f"the law {law} is not a probability distribution")
        self.laws = [entry(laws, index) for index in self.kinds]
        if len(self.laws) != inputs:
            raise Rejected(f"it has masses for {len(self.laws)} of {inputs} inputs")

    def sides(self, comparison: Comparison) -> tuple[Number, Number]:
        p, q = (self.balls[self.laws[i].get(comparison.output, 0)] for i in comparison[:2])
        return p, q

    def require_above(self, comparison: Comparison, bound: Formula | None) -> None:
        """The ratio exceeds `bound`; with None, it is infinite."""
        p, q = self.sides(comparison)
        with ctx.workprec(_PRECISION):
            if not (p > 0 and q.is_zero() if bound is None else p > enclose(bound, {}) * q):
                raise Rejected(f"the ratio of comparison {list(comparison)} may be below {bound}")

    def check(self, space: Neighbours, bound: Formula, delta: Formula) -> None:
        """On each pair, the sum of max(0, p - bound*q) is at most delta."""
        if f.names_in(bound, delta):
            raise Rejected("its bound depends on a parameter that is not fixed")
        undecided = None
        with ctx.workprec(_PRECISION):
            room = arb(enclose(delta, {}))
            for origin, excess in self._excesses(space, bound):
                if excess > room:
                    raise Exceeds(origin)
                undecided = undecided if excess <= room else origin.comparison[:2]
        if undecided or not room >= 0:
            raise Rejected(f"its enclosures are too wide to decide on inputs {undecided}")

    def _excesses(self, space: Neighbours, bound: Formula) -> Iterator[tuple[Origin, Number]]:
        factor, known = enclose(bound, {}), dict[tuple[int, int], Number]()
        for a, b in law_pairs(self.kinds, space):
            parts = {}
            for y, p in self.laws[a].items():
                if (key := (p, q := self.laws[b].get(y, 0))) not in known:
                    gap = self.balls[p] - factor * self.balls[q]
                    within = gap <= 0 or not gap > 0 and self._is_within(p, q, bound)
                    known[key] = None if within else gap if gap > 0 else gap.union(0)
                if known[key] is not None:
                    parts[y] = known[key]
            if parts:
                outputs = tuple(y for y, gap in parts.items() if gap > 0)
                origin = Origin(self._position, Comparison(a, b, next(iter(outputs), 0)), outputs)
                yield origin, sum(parts.values(), arb(0))

    def _is_within(self, p: int, q: int, bound: Formula) -> bool:
        """Balls cannot show a tie, but the same integrals may cancel."""
        slack = f.sub(f.mul(bound, self._formulas[q]), self._formulas[p])
        scope = scope_of(f.relate(f.name(x), ">=", f.number(0)) for x in slack.names)
        normaliser = Normaliser(scope)
        return evident(normaliser.value(slack), ">=", scope) and not normaliser.conditions


def _tree(stated: list[Any]) -> Tree:
    parts, offset, low, high, above, below = stated
    kinds = [kind for kind, _, _ in parts]
    if not (kinds and set(kinds) <= SUPPORT.keys() - {"geometric"} and can_sum(kinds)):
        raise Rejected(f"{parts} is not a sum of continuous draws")
    draws = tuple(Part(kind, scale) for kind, scale, _ in parts)
    return Tree(draws, offset, low, high, tuple(map(_tree, above)), tuple(map(_tree, below)))
