"""Estimates the probability of a tree of noise in floats, by Gauss-Legendre quadrature."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from dpverify.core.integrals.trees import Integrator, Part, Tree
from dpverify.numeric.lattice import lattice_sum

_NODES = 20
_DEPTH = 36
#: Where cells end, in units of a draw's scale either side of its centre.
_STEPS = np.array([0, 0.5, 1, 2, 3, 4.5, 6, 8, 11, 14, 18, 23, 29, _DEPTH])
_DENSITY: dict[str, Callable[[Any], Any]] = {
    "laplace": lambda z: np.exp(-abs(z)) / 2,
    "normal": lambda z: np.exp(-z * z / 2) / math.sqrt(2 * math.pi),
    "gumbel": lambda z: np.exp(-z - np.exp(np.minimum(-z, 700))),
    "exponential": lambda z: np.exp(-abs(z)) * (z > 0),
    "uniform": lambda z: 1.0 * ((z > 0) & (z < 1)),
}


def quadrature(tree: Tree) -> float:
    """An estimate, good to about 1e-13."""
    with np.errstate(all="ignore"):
        if tree.is_whole:
            return float(lattice_sum(tree, float, _DEPTH)[0])
        nodes = list(tree.nodes())
        limits = frozenset(x for node in nodes for x in (node.low, node.high) if x is not None)
        grid = _grid(frozenset((node.offset, node.parts) for node in nodes), limits)
        return float(grid.cell_sums(grid.joint(tree)).sum())


@cache
def _rule() -> tuple[Any, Any, Any]:
    """Nodes, weights, and the matrix that integrates from -1 up to each node."""
    from numpy.polynomial import legendre

    nodes, weights = legendre.leggauss(_NODES)
    primitives = legendre.legval(nodes, legendre.legint(np.eye(_NODES), lbnd=-1)).T
    return nodes, weights, primitives @ np.linalg.inv(legendre.legvander(nodes, _NODES - 1))


class _Grid(Integrator[Any]):
    """A function is an array of its values: a row for each cell, a column for each node."""

    def __init__(self, values: frozenset[tuple[float, tuple[Part, ...]]], limits: Any) -> None:
        super().__init__()
        marks = [np.array(list(limits))]
        for offset, parts in values:
            scales = {abs(part.scale) for part in parts}
            scales.add(sum(abs(part.scale) for part in parts))
            ends = [offset + part.scale for part in parts if part.kind == "uniform"]
            marks += [
                x + s * way * _STEPS for x in (offset, *ends) for s in scales for way in (1, -1)
            ]
        cuts = np.unique(np.concatenate(marks))
        nodes, self._weights, self._partial = _rule()
        self._half = np.diff(cuts)[:, None] / 2
        self._x = cuts[:-1, None] + self._half * (1 + nodes)

    def density(self, leaf: Tree) -> Any:
        own, smoothing = leaf.layers
        width = math.copysign(math.hypot(*(part.scale for part in own)), own[0].scale)
        f = _DENSITY[own[0].kind]((self._x - leaf.offset) / width) / abs(width)
        for kind, scale, _ in smoothing:
            ways = (1, -1) if kind == "laplace" else (1,)
            f = sum(self._smoothed(f, way * scale) for way in ways) / len(ways)
        if leaf.low is not None:
            f = f * (self._x > leaf.low)
        return f if leaf.high is None else f * (self._x < leaf.high)

    def times(self, f: Any, g: Any) -> Any:
        return f * g

    def tail(self, f: Any, upper: bool) -> Any:
        sums, partial = self.cell_sums(f), f @ self._partial.T * self._half
        if upper:
            return np.cumsum(sums[::-1])[::-1, None] - partial
        return (np.cumsum(sums) - sums)[:, None] + partial

    def cell_sums(self, f: Any) -> Any:
        return f @ self._weights * self._half[:, 0]

    def _smoothed(self, f: Any, scale: float) -> Any:
        """The density after adding exponential noise: solves g + scale * g' = f by collocation."""
        way = 1 if scale > 0 else -1
        f, rate = f[::way, ::way], self._half[::way] / abs(scale)
        matrices = np.eye(_NODES) + rate[:, :, None] * self._partial
        sources = np.stack([np.ones_like(f), f @ self._partial.T * rate], axis=-1)
        free, forced = np.moveaxis(np.linalg.solve(matrices, sources), -1, 0)
        g, entering = np.empty_like(f), 0.0
        for i in range(len(f)):
            g[i] = entering * free[i] + forced[i]
            entering += (f[i] - g[i]) @ self._weights * rate[i, 0]
        return g[::way, ::way]


_grid = lru_cache(maxsize=16)(_Grid)
