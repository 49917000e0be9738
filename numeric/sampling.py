"""Runs a mechanism untouched, with a real `Generator`, and tests the counts that come out."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from dpverify.core.running.guards import Guards
from dpverify.core.running.mechanism import Raised
from dpverify.core.running.outputs import Outputs
from dpverify.core.running.shapes import Observer

#: A correct closed form fails one test with probability below 2*exp(-25), by Chernoff's bound.
_SURPRISE = 25


def sample(
    guards: Guards,
    values: Mapping[str, float],
    data: Any,
    count: int,
    seed: int,
    observe: Observer | None = None,
) -> Counter[Any]:
    call, rng = guards.mechanism.bound(values), np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        try:
            outputs = [call(rng, data) for _ in range(count)]
        except Exception as error:
            raise Raised(data, error) from error
    if observe is not None:
        return Counter(observe(Outputs(guards.mechanism.name).plain(y)) for y in outputs)
    return Counter(map(guards.outputs.plain, outputs))


def is_implausible(hits: int, count: int, probability: float) -> bool:
    """Whether `hits` out of `count` is too far from `probability` to be chance."""
    surprise = 0.0
    for seen, chance in ((hits, probability), (count - hits, 1 - probability)):
        if seen:
            surprise += seen * math.log(seen / count / max(chance, 1e-300))
    return surprise > _SURPRISE
