"""Noisy values that are a function of the records plus Laplace or normal noise.

Two such values with the same noise differ by a shift, and only the size of the shift matters.
A shift of d changes the Laplace density of scale b by a factor of at most exp(|d|/b).

With delta, the values of one kind are instead held against a reference pair of densities, which
is checked like any other. In both families the best tests between two centres are thresholds, and
each is weaker for a smaller shift. By Blackwell's theorem the smaller shift is then a
post-processing of the larger, one value at a time, and so no less private. Normal values can be
rotated until the whole shift is in one of them. The epsilons of the two parts add.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dpverify.core import neighbours
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.value import UNITY, ZERO, Value, total
from dpverify.core.rules.step import require
from dpverify.proofs.checker.delta import check_delta
from dpverify.proofs.checker.densities import Densities
from dpverify.proofs.checker.ledger import Ledger

KINDS = ("laplace", "normal")


class Shifted(NamedTuple):
    """`centre` plus noise. `spread` is the scale of Laplace noise, or the variance of normal."""

    kind: str
    centre: Value
    spread: Value

    def mapped(self, put: Callable[[Value], Value]) -> "Shifted":
        return Shifted(self.kind, put(self.centre), put(self.spread))


class Reference(NamedTuple):
    """How far the values of one kind may move without adding to the pure privacy loss.

    For normal noise that is one bound on the sum of d**2/variance. For Laplace noise it is a
    bound on |d|/scale for each value that moves, in turn.
    """

    kind: str = "normal"
    sizes: tuple[Value, ...] = (ZERO,)
    #: The part of epsilon that the reference pair uses up. It takes all of delta.
    epsilon: Value = ZERO


def check_reference(stated: dict[str, Any], delta: Value, base: Scope, ledger: Ledger) -> Reference:
    """Require that the reference pair is (its epsilon, delta)-private."""
    kind, sizes = stated["kind"], [f"({text})" for text in stated["sizes"]]
    factors: list[dict[str, Any]]
    if kind == "normal":
        (size,) = sizes
        factors = [{"mean": mean, "variance": f"1/{size}"} for mean in "01"]
    else:
        require(kind == "laplace", f"no rule compares shifts of {kind} noise")
        factors = [_laplace(centre) for size in sizes for centre in ("0", size)]
    laws = [[[0, "1", list(range(side, len(factors), 2))]] for side in (0, 1)]
    case = {"factors": factors, "laws": laws, "inputs": [0, 1], "proofs": stated["proofs"]}
    forms, pair = Densities(case, base, 2, ledger), neighbours.pairs([(0, 1)])
    reference = Reference(kind, tuple(map(forms.value, sizes)), forms.value(stated["epsilon"]))
    how = {"exceeding": list(forms.comparisons(pair, [])), "by_tail": stated["by_tail"]}
    check_delta(how, 0, forms, pair, (reference.epsilon, delta))
    return reference


def _laplace(centre: str) -> dict[str, Any]:
    pieces = [[[0, "1", f"exp(-{centre})/2"]], [[0, "-1", f"exp({centre})/2"]]]
    return {"whole": False, "cuts": [centre], "pieces": pieces}


def losses(
    ours: Sequence[Shifted],
    theirs: Sequence[Shifted],
    reach: Mapping[int, Value],
    reference: Reference,
) -> tuple[list[Value], Iterator[Value]]:
    """Values that must not be negative, and others whose largest then bounds the pure loss.

    `reach` may bound |d| at some positions. At the others both d and -d are tried.
    """
    needed, squares, terms = [], [], []
    allowed = iter(reference.sizes)
    for position, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        # The noise must be the same on both sides.
        needed += [a.spread - b.spread, b.spread - a.spread] if a.kind == b.kind else [-UNITY]
        if not (gap := a.centre - b.centre):
            continue
        sizes = [gap, -gap]
        if position in reach:
            needed += [reach[position] - size for size in sizes]
            sizes = [reach[position]]
        if a.kind == "normal":
            squares.append(sizes[0] ** 2 / a.spread)
        elif reference.kind == "laplace":
            most = next(allowed, ZERO)
            needed += [most - size / a.spread for size in sizes]
        else:
            terms.append([size / a.spread for size in sizes])
    needed.append((reference.sizes[0] if reference.kind == "normal" else ZERO) - total(squares))
    return list(filter(None, needed)), map(total, itertools.product(*terms))
