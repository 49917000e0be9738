"""Guesses Farkas multipliers for a small linear programme, in floats. Callers check them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

_FAR, _TINY, _MAX_PIVOTS = 1e6, 1e-9, 2000


def best_multipliers(
    cost: Sequence[float],
    rows: Sequence[Sequence[float]],
    offsets: Sequence[float],
    ends: Sequence[tuple[Fraction | None, Fraction | None]],
) -> list[Fraction]:
    """Weights for the facts rows*x + offsets >= 0 that best bound cost*x from below on a box.

    If the facts contradict each other there, the weights show that instead.
    """
    box = np.array([[-_FAR if a is None else a, _FAR if b is None else b] for a, b in ends], float)
    # Variables that occur alike everywhere act as their sum.
    alike, group = np.unique(np.array([cost, *rows], float).T, axis=0, return_inverse=True)
    low, high = (np.bincount(group.ravel(), side) for side in box.T)
    count, wanted = len(alike), alike[:, 0]
    # The dual: write the cost as a combination of the facts and the faces, at the least price.
    table = np.hstack([alike[:, 1:], np.eye(count), -np.eye(count), wanted[:, None]])
    table[wanted < 0] *= -1
    basis = len(rows) + np.arange(count) + count * (wanted < 0)
    weights = _solve(table, basis, np.concatenate([offsets, -low, high]))
    return [Fraction(x).limit_denominator(10**6) for x in weights[: len(rows)]]


def _solve(table: Any, basis: Any, prices: Any) -> Any:
    """The simplex method with Bland's rule. It gives the optimum, or a ray of endless gain."""
    weights = np.zeros(len(prices))
    for _ in range(_MAX_PIVOTS):
        (cheaper,) = np.nonzero(prices - prices[basis] @ table[:, :-1] < -_TINY)
        if not len(cheaper):
            break
        column = table[:, cheaper[0]].copy()
        (limiting,) = np.nonzero(column > _TINY)
        if not len(limiting):
            weights[basis], weights[cheaper[0]] = -column, 1
            return weights
        row = min(limiting, key=lambda i: (table[i, -1] / column[i], basis[i]))
        pivot = table[row] / column[row]
        table -= np.outer(column, pivot)
        table[row], basis[row] = pivot, cheaper[0]
    weights[basis] = table[:, -1]
    return weights
