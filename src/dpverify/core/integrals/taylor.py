"""Encloses the probability of a tree of continuous noise, with Taylor models on a grid.

A function is one Arb polynomial for each cell, in a variable t that runs from -1 to 1 across
it. For every t, the function's value is that of some polynomial inside the balls. Products keep
that true, and so do integrals from 0 to t, since no power of t changes sign on the way.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb, arb_poly, arb_series, ctx, fmpq

from dpverify.core.errors import Undecided
from dpverify.core.integrals.trees import Integrator, Part, Tree

MAX_CELLS = 20_000
_ACROSS = arb(0, 1)
_ZERO = arb_poly([])

Cells = list[Any]


class Effort(NamedTuple):
    """Draws are followed until their tails weigh exp(-depth)."""

    depth: int
    degree: int
    bits: int


EFFORTS = (Effort(34, 22, 64), Effort(250, 48, 192), Effort(900, 96, 320))

#: The logarithm of each standard density, on the side of zero that `sign` gives.
_LOG_DENSITY: dict[str, Callable[..., Any]] = {
    "normal": lambda z, sign: -z * z / 2 - (2 * arb.pi()).log() / 2,
    "laplace": lambda z, sign: -sign * z - arb(2).log(),
    "exponential": lambda z, sign: -z,
    "gumbel": lambda z, sign: -z - (-z).exp(),
    "uniform": lambda z, sign: 0 * z,
}


def enclosure(tree: Tree, read: Callable[[Any], Any], effort: Effort) -> Any:
    """A ball that contains the probability. `read` gives each number as `fmpq` or `arb`.

    Balls are replaced by their midpoints. No standard density exceeds one, so moving an offset,
    a limit or a scale by r moves the probability by less than 4r over the least scale.
    """
    radii = []

    def midpoint(number: Any) -> Any:
        if isinstance(x := read(number), fmpq):
            return x
        if not x.is_finite():
            raise Undecided("a scale or a location of the noise is undefined")
        radii.append(x.rad())
        return x.mid().fmpq()

    exact = tree.mapped(midpoint)
    least = min(abs(part.scale) for node in exact.nodes() for part in node.parts)
    moved = sum(radii, arb(0))
    if not 2 * moved < least:
        raise Undecided("a scale of the noise cannot be told from zero")
    return _probability(exact, effort) + 4 * moved / least * _ACROSS


@lru_cache(maxsize=1 << 14)
def _probability(tree: Tree, effort: Effort) -> Any:
    nodes = list(tree.nodes())
    with _working(effort):
        if len(nodes) == 1 and tree.kinds == {"normal"}:
            return _normal_interval(tree)
        parts = [part for node in nodes for part in node.parts]
        step = min(abs(part.scale) / (2 if part.kind == "gumbel" else 1) for part in parts)
        reaches = [(x.offset, sum(_reach(part, effort) for part in x.parts)) for x in nodes]
        first = min((centre - reach) / step for centre, reach in reaches).floor()
        last = max((centre + reach) / step for centre, reach in reaches).ceil()
        if last - first > MAX_CELLS:
            raise Undecided("the noise is too small, beside the distances in the data, to enclose")
        kinks = frozenset(x for node in nodes for x in _kinks(node))
        grid = _grid(step, int(first), int(last), kinks, effort)
        # The grid leaves out only events in which some draw is beyond its reach.
        missed = 2 * len(parts) * arb(-effort.depth).exp()
        return grid.integral(grid.joint(tree)) + missed.union(0)


@contextmanager
def _working(effort: Effort) -> Iterator[None]:
    cap, ctx.cap = ctx.cap, effort.degree + 1
    try:
        with ctx.workprec(effort.bits):
            yield
    finally:
        ctx.cap = cap


def _normal_interval(leaf: Tree) -> Any:
    width = arb(2 * sum(part.scale**2 for part in leaf.parts)).sqrt()
    low, high = (None if x is None else x - leaf.offset for x in (leaf.low, leaf.high))
    if low is not None and high is not None and high <= low:
        return arb(0)
    if high is not None and high < 0:  # Mirror it, so that a far tail does not cancel.
        low, high = -high, None if low is None else -low
    beyond_low = arb(2) if low is None else (low / width).erfc()
    return (beyond_low - (0 if high is None else (high / width).erfc())) / 2


def _reach(part: Part, effort: Effort) -> Any:
    """A distance that the part exceeds with probability at most 2*exp(-depth)."""
    widths = {"uniform": 1, "normal": math.isqrt(2 * effort.depth) + 1}
    return abs(part.scale) * widths.get(part.kind, effort.depth)


def _kinks(node: Tree) -> Iterator[Any]:
    yield from (x for x in (node.low, node.high) if x is not None)
    if any(part.kind != "normal" for part in node.parts):
        yield node.offset
    yield from (node.offset + part.scale for part in node.parts if part.kind == "uniform")


def _gumbel_remainder(centre: Any, half: Any, degree: int) -> Any:
    """By Cauchy's estimate on discs of radius 3/2, where cos(Im z) > 1/15.

    There the density is at most u*exp(-u/15) with u = exp(-Re z), and that is below 6.
    """
    reach = abs(half) + 1.5
    size = (reach - centre - (-centre - reach).exp() / 15).exp().min(arb(6))
    return size * (abs(half) / 1.5) ** degree * _ACROSS


class _Grid(Integrator[Cells]):
    def __init__(self, step: Any, first: int, last: int, kinks: Any, effort: Effort) -> None:
        super().__init__()
        inside = (x for x in kinks if first * step < x < last * step)
        cuts = sorted({*(k * step for k in range(first, last + 1)), *inside})
        self._centres = [(a + b) / 2 for a, b in pairwise(cuts)]
        self._halves = [arb((b - a) / 2) for a, b in pairwise(cuts)]
        self._degree = effort.degree

    def density(self, leaf: Tree) -> Cells:
        own, smoothing = leaf.layers
        kind, scale, _ = own[0]
        width = arb(sum(part.scale**2 for part in own)).sqrt() * (1 if scale > 0 else -1)
        cells = []
        for centre, half in zip(self._centres, self._halves, strict=True):
            z = (centre - leaf.offset) / scale
            if kind == "uniform" and not 0 < z < 1 or kind == "exponential" and z < 0:
                cells.append(_ZERO)
                continue
            log = partial(_LOG_DENSITY[kind], sign=1 if z > 0 else -1)
            middle, reach = (centre - leaf.offset) / width, half / width
            last = _gumbel_remainder(middle, reach, self._degree) if kind == "gumbel" else None
            form = self._exp(log, middle, reach, last)
            cells.append(form * (1 / abs(width)))
        for kind, scale, _ in smoothing:
            sides = [self._smoothed(cells, s) for s in (scale, -scale)[: 1 + (kind == "laplace")]]
            cells = [
                sum(forms, _ZERO) * (arb(1) / len(sides)) for forms in zip(*sides, strict=True)
            ]
        low, high = leaf.low, leaf.high
        return [
            form if (low is None or low < x) and (high is None or x < high) else _ZERO
            for x, form in zip(self._centres, cells, strict=True)
        ]

    def times(self, f: Cells, g: Cells) -> Cells:
        return [self._cut(p * q) for p, q in zip(f, g, strict=True)]

    def tail(self, f: Cells, upper: bool) -> Cells:
        way, so_far, cells = -1 if upper else 1, arb(0), []
        for form, half in zip(f[::way], self._halves[::way], strict=True):
            primitive = form.integral() * (way * half)
            cells.append(primitive + (so_far - primitive(arb(-way))))
            so_far = cells[-1](arb(way))
        return cells[::way]

    def integral(self, f: Cells) -> Any:
        primitives = zip((form.integral() for form in f), self._halves, strict=True)
        right, left = arb(1), arb(-1)
        return sum(((p(right) - p(left)) * half for p, half in primitives), arb(0))

    def _smoothed(self, f: Cells, scale: Any) -> Cells:
        """The density after adding exponential noise: g solves g + scale * g' = f."""
        way, entering, cells = 1 if scale > 0 else -1, arb(0), []
        for form, half in zip(f[::way], self._halves[::way], strict=True):
            rate = half / scale
            grow, decay = (self._exp(lambda x: x, arb(0), r) for r in (rate, -rate))
            primitive = self._cut(grow * form).integral() * rate
            start = entering * (-way * rate).exp() - primitive(arb(-way))
            cells.append(self._cut(decay * (primitive + start)))
            entering = cells[-1](arb(way))
        return cells[::way]

    def _exp(self, log: Callable[[Any], Any], centre: Any, half: Any, last: Any = None) -> Any:
        """exp(log(centre + half*t)), by Taylor's theorem with Lagrange's remainder.

        That is the last coefficient at an unknown point of the cell; `last` may enclose it.
        """
        n = self._degree

        def series(x: Any) -> list[Any]:
            return [*log(arb_series([x, half], prec=n + 1)).exp().coeffs(), *[0] * (n + 1)]

        last = series(centre + half * _ACROSS)[n] if last is None else last
        return arb_poly([*series(centre)[:n], last])

    def _cut(self, form: Any) -> Any:
        """Fold the high powers into the last coefficient that is kept."""
        n = self._degree
        return form.truncate(n) + arb_poly([form.right_shift(n)(_ACROSS)]).left_shift(n)


_grid = lru_cache(maxsize=16)(_Grid)
