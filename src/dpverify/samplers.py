"""Samplers for mechanisms whose outputs are too many to list."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpverify.core.errors import InputError

MAX_DIMENSION = 28


def boolean_function(
    rng: np.random.Generator, records: ArrayLike, eps: float, d: int
) -> NDArray[np.bool_]:
    """The exponential mechanism over all functions from {0,1}^d to {0,1}, in O(m + 2^d) time.

    A function h is drawn with weight exp(-eps * mistakes(h) / 2). Each of the m `records` is a
    pair (x, y): a point, numbered from 0 to 2^d - 1, and a label, 0 or 1. The result holds h(x)
    at position x. The probabilities are rounded to floats, so one below 2^-53 may become zero.
    """
    if not isinstance(d, numbers.Integral) or not 0 <= int(d) <= MAX_DIMENSION:
        raise InputError(f"d={d!r} must be a whole number from 0 to {MAX_DIMENSION}.")
    size = 2 ** int(d)
    points, labels = _columns(records, size)
    zeros, ones = (np.bincount(points[labels == y], minlength=size) for y in (0, 1))
    return from_counts(rng, zeros, ones, eps)


def from_counts(
    rng: np.random.Generator, zeros: ArrayLike, ones: ArrayLike, eps: float
) -> NDArray[np.bool_]:
    """As `boolean_function`, from the number of records with each label at each point."""
    if not isinstance(eps, numbers.Real) or not 0 < eps < np.inf:
        raise InputError(f"eps={eps!r} must be a positive number.")
    if np.ndim(zeros) != 1 or np.shape(zeros) != np.shape(ones):
        raise InputError("zeros and ones must be equally long, with one count for each point.")
    lead = np.asarray(ones) * 1.0 - np.asarray(zeros)  # Unsigned counts would wrap around.
    # This is 1/(1 + exp(-eps*lead/2)), in a form that cannot overflow.
    chance = (1 + np.tanh(eps / 4 * lead)) / 2
    return np.asarray(rng.random(len(lead)) < chance, dtype=bool)


def _columns(records: ArrayLike, size: int) -> tuple[Any, Any]:
    try:
        table = np.asarray(records)
    except ValueError:
        raise InputError("records must be pairs (x, y), but they differ in length.") from None
    if table.shape == (0,):
        table = np.empty((0, 2), dtype=int)
    if table.ndim != 2 or table.shape[1] != 2 or table.dtype.kind not in "biu":
        raise InputError(
            f"records must be pairs (x, y) of integers, but have shape {table.shape} "
            f"and type {table.dtype}."
        )
    points, labels = table.astype(np.int64).T
    (wrong,) = np.nonzero((points < 0) | (points >= size) | (labels < 0) | (labels > 1))
    if len(wrong):
        raise InputError(
            f"Record {wrong[0]} is {tuple(table[wrong[0]].tolist())}; it needs a point from 0 to "
            f"{size - 1} and a label that is 0 or 1."
        )
    return points, labels
