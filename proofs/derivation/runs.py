"""An output's probability as the code arrives at it: a sum over runs of products over draws."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra.value import UNITY, ZERO, Value
from dpverify.core.formula import Formula
from dpverify.proofs.derivation.rewriting import neat, size

#: A sum with more nodes than this is left out.
_MAX_NODES = 90


def sums_of_runs(runs: Iterable[tuple[Any, list[Value]]]) -> dict[Any, Formula]:
    """Equal chances in a run become a power, and equal runs a multiple."""
    alike: dict[Any, dict[Any, list[Counter[Value]]]] = defaultdict(lambda: defaultdict(list))
    for output, chances in runs:
        if ZERO not in chances:
            powers = Counter(x for x in chances if x != UNITY)
            alike[output][frozenset(powers.items())].append(powers)
    sums = {
        y: f.add(*(_term(len(x), x[0]) for x in groups.values())) for y, groups in alike.items()
    }
    return {y: total for y, total in sums.items() if size(total) <= _MAX_NODES}


def _term(count: int, powers: Counter[Value]) -> Formula:
    factors = (neat(x) if k == 1 else f.power(neat(x), f.number(k)) for x, k in powers.items())
    return f.mul(*[f.number(count)] * (count > 1), *factors)
