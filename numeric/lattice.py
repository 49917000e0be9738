"""Sums the probability of a tree of geometric noise term by term, in floats or in balls."""

import math
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from dpverify.core.errors import Undecided
from dpverify.core.integrals.trees import Integrator, Tree

MAX_TERMS = 2_000_000


def lattice_sum(tree: Tree, read: Callable[[Any], Any], depth: int) -> tuple[Any, int]:
    """A partial sum, and a count c such that the terms left out weigh at most c*exp(-depth)."""
    lattice = _Lattice(tree, read, depth)
    return lattice.joint(tree).sum(), sum(len(node.parts) for node in tree.nodes())


class _Lattice(Integrator[Any]):
    """A function is an array of its values at consecutive integers."""

    def __init__(self, tree: Tree, read: Callable[[Any], Any], depth: int) -> None:
        super().__init__()
        self._read = read
        ends = []
        for node in tree.nodes():
            # A draw exceeds k with probability (1 - p)**k, which is below exp(-p*k).
            reach = sum((depth + 1) / max(float(read(part.p)), 1e-300) + 1 for part in node.parts)
            ends += [self._whole(node.offset) + way * reach for way in (1, -1)]
        if max(ends) - min(ends) > MAX_TERMS:
            raise Undecided(f"the geometric noise spreads over more than {MAX_TERMS:,} integers")
        self._x = np.arange(math.floor(min(ends)), math.ceil(max(ends)) + 1)

    def density(self, leaf: Tree) -> Any:
        zero = 0 * self._read(leaf.parts[0].p)
        f = [zero] * len(self._x)
        f[self._whole(leaf.offset) - self._x[0]] = zero + 1
        for part in leaf.parts:
            way, p = self._whole(part.scale), self._read(part.p)
            step = lambda g, x, p=p, q=1 - p: q * g + p * x  # noqa: E731
            f = list(accumulate(f[::way][:-1], step, initial=zero))[::way]
        inside = np.ones(len(f), dtype=bool)
        if leaf.low is not None:
            inside &= self._x >= self._whole(leaf.low)
        if leaf.high is not None:
            inside &= self._x < self._whole(leaf.high)
        return np.where(inside, np.array(f), zero)

    def times(self, f: Any, g: Any) -> Any:
        return f * g

    def tail(self, f: Any, upper: bool) -> Any:
        return np.cumsum(f[::-1])[::-1] if upper else np.append(0 * f[:1], np.cumsum(f[:-1]))

    def _whole(self, number: Any) -> int:
        return round(float(self._read(number)))
