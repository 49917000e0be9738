"""The exact probability of a tree of noise. Each kind of draw gives its density here."""

from collections.abc import Callable
from functools import reduce

from dpverify.core.algebra.functions import exp, log
from dpverify.core.algebra.value import UNITY, ZERO, Value, constant
from dpverify.core.integrals.piecewise import Calculus, Piecewise, on_interval, shifted
from dpverify.core.integrals.trees import Integrator, Part, Tree
from dpverify.symbolic.symbols import Region


def _laplace(size: Value, upward: bool, _: Value) -> Piecewise:
    rate = UNITY / size
    height = rate / constant(2)
    return Piecewise((ZERO,), ({(0, rate): height}, {(0, -rate): height}))


def _exponential(size: Value, upward: bool, _: Value) -> Piecewise:
    rate = UNITY / size
    if upward:
        return on_interval(ZERO, None, {(0, -rate): rate})
    return on_interval(None, ZERO, {(0, rate): rate})


def _uniform(size: Value, upward: bool, _: Value) -> Piecewise:
    ends = (ZERO, size) if upward else (-size, ZERO)
    return on_interval(*ends, {(0, ZERO): UNITY / size})


def _geometric(size: Value, upward: bool, log_failure: Value) -> Piecewise:
    height = exp(-log_failure) - UNITY
    if upward:
        return on_interval(UNITY, None, {(0, log_failure): height})
    return on_interval(None, ZERO, {(0, -log_failure): height})


#: From the size of the scale, whether it is positive, and log(1 - p).
_DENSITIES: dict[str, Callable[[Value, bool, Value], Piecewise]] = {
    "laplace": _laplace,
    "exponential": _exponential,
    "uniform": _uniform,
    "geometric": _geometric,
}


class Exact(Integrator[Piecewise]):
    """Raises `Split` where the order of two breakpoints depends on the parameters."""

    def __init__(self, region: Region, whole: bool) -> None:
        super().__init__()
        self._region = region
        self.calculus = Calculus(region.decide, whole)

    def probability(self, tree: Tree) -> Value | None:
        """None if there is no closed form."""
        if tree.kinds == {"gumbel"} and len({node.parts for node in tree.nodes()}) == 1:
            tree = self._as_exponential(tree)
        return self.calculus.integral(self.joint(tree)) if is_elementary(tree) else None

    def density(self, leaf: Tree) -> Piecewise:
        total = shifted(reduce(self.calculus.convolved, map(self._part, leaf.parts)), leaf.offset)
        return self.calculus.times(total, on_interval(leaf.low, leaf.high))

    def times(self, f: Piecewise, g: Piecewise) -> Piecewise:
        return self.calculus.times(f, g)

    def tail(self, f: Piecewise, upper: bool) -> Piecewise:
        return self.calculus.tail(f, upper)

    def is_possible(self, tree: Tree) -> bool:
        """Whether a tree of continuous noise has a positive probability."""
        return self._range(tree) is not None

    def _range(self, tree: Tree) -> Piecewise | None:
        """A function that is one just where the root's value can lie."""
        found = on_interval(tree.low, tree.high)
        if is_elementary(leaf := Tree(tree.parts, tree.offset)):
            found = self.times(found, _hull(self.joint(leaf), True, True))
        for children, upper in ((tree.above, True), (tree.below, False)):
            for inner in map(self._range, children):
                if inner is None:
                    return None
                found = self.times(found, _hull(inner, not upper, upper))
        return found if any(found.pieces) else None

    def _part(self, part: Part) -> Piecewise:
        upward = self._region.decide(part.scale, ">")
        log_failure = ZERO if part.p is None else log(UNITY - part.p, self._region.scope)
        return _DENSITIES[part.kind](part.scale if upward else -part.scale, upward, log_failure)

    def _as_exponential(self, tree: Tree) -> Tree:
        """If x = offset + scale*Gumbel, then exp(-x/scale) is exponential noise."""
        scale = tree.parts[0].scale
        low, high = (None if x is None else exp(-x / scale) for x in (tree.low, tree.high))
        above, below = (tuple(map(self._as_exponential, x)) for x in (tree.above, tree.below))
        if self._region.decide(scale, ">"):
            low, high, above, below = high, low, below, above
        return Tree(
            (Part("exponential", exp(-tree.offset / scale)),), ZERO, low, high, above, below
        )


def is_elementary(tree: Tree) -> bool:
    return tree.kinds <= _DENSITIES.keys()


def _hull(f: Piecewise, keep_low: bool, keep_high: bool) -> Piecewise:
    """One between the ends of the support of `f`, or beyond an end that is not kept."""
    spans = [(low, high) for low, high, terms in f.spans() if terms]
    return on_interval(spans[0][0] if keep_low else None, spans[-1][1] if keep_high else None)
