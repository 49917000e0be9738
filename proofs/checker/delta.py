"""Checks (epsilon, delta) over all sets of outputs.

The worst set is that of the outputs with p > exp(epsilon)*q, so the bound is on the sum, or the
integral, of max(0, p - exp(epsilon)*q). To bound each output alone would not do.
"""

import itertools
import math
from collections.abc import Hashable, Iterator
from typing import Any

from dpverify.core.algebra.functions import exp, log
from dpverify.core.algebra.scope import Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import ZERO, Value, constant, total
from dpverify.core.errors import Undecided
from dpverify.core.neighbours import Neighbours
from dpverify.proofs.checker.densities import Densities
from dpverify.proofs.checker.forms import Comparison, Forms, Origin, law_pairs
from dpverify.proofs.checker.losses import Gaussian, Losses
from dpverify.proofs.checker.sweep import Masses

MAX_SETS = 4096

#: What some outputs may add to the excess, where these facts hold.
_Option = tuple[Value, tuple[Sign, ...], tuple[int, ...]]


def check_delta(
    case: dict[str, Any],
    position: int,
    forms: Forms,
    space: Neighbours,
    bounds: tuple[Value, Value],
) -> None:
    """Outputs add nothing where p <= B*q is shown. The case lists those where it need not be."""
    epsilon, delta = bounds
    forms.need(delta, ">=")
    listed = {forms.key(Comparison(*stated)) for stated in case.get("exceeding", [])}
    for comparison in forms.comparisons(space, [exp(epsilon)]):
        if forms.key(comparison) not in listed:
            forms.bound(comparison, exp(epsilon), None)
    if not listed:
        return
    losses = Losses(forms) if isinstance(forms, Densities) else None
    seen = set()
    for a, b in law_pairs(forms.kinds, space):
        origin = Origin(position, Comparison(a, b, 0))
        if losses is None:
            excesses = _of_masses(forms, a, b, listed, epsilon)  # type: ignore[arg-type]
        else:
            shapes = dict.fromkeys(y for y, corner in forms.corners(a, b) if corner in listed)  # type: ignore[attr-defined]
            by_tail = case.get("by_tail") and len(shapes) == 1
            if by_tail and (gaussian := losses.gaussian(a, b, next(iter(shapes)), epsilon)):
                _by_tail(forms, gaussian, delta)
                continue
            excesses = [
                [
                    (forms.value(str(x)), facts, (y,))
                    for x, facts in losses.options(a, b, y, epsilon)
                ]
                for y in shapes
            ]
        for excess, facts, outputs in _sums(excesses, forms):
            if (excess, facts) not in seen:
                seen.add((excess, facts))
                forms.need_where(facts, delta - excess, origin._replace(outputs=outputs))


def _of_masses(
    forms: Masses, a: int, b: int, listed: set[Hashable], epsilon: Value
) -> list[list[_Option]]:
    """Outputs with the same two masses are in the worst set together or not at all."""
    groups: dict[tuple[int, int], list[int]] = {}
    for y, mass in forms.laws[a].items():
        if (key := (mass, forms.laws[b].get(y, 0))) in listed:
            groups.setdefault(key, []).append(y)
    found: list[list[_Option]] = []
    for key, outputs in groups.items():
        p, q = map(forms.probability, key)
        found.append(
            [(ZERO, (), ()), (constant(len(outputs)) * (p - exp(epsilon) * q), (), (*outputs,))]
        )
    return found


def _sums(excesses: list[list[_Option]], forms: Forms) -> Iterator[_Option]:
    """A sum of maxima is the largest of the sums of one option each."""
    for i, ((first, facts, _), *rest) in enumerate(excesses):
        if not (first or facts) and any(
            not x[1] and evident(x[0], ">=", forms.scope) for x in rest
        ):
            excesses[i] = rest
    if math.prod(map(len, excesses)) > MAX_SETS:
        raise Undecided(
            "too many outputs exceed the bound on only a part of the parameter range; narrow it "
            "with given= or at="
        )
    for choice in itertools.product(*excesses):
        facts = tuple(fact for _, some, _ in choice for fact in some)
        yield total(x for x, _, _ in choice), facts, tuple(y for _, _, ys in choice for y in ys)


def _by_tail(forms: Forms, gaussian: Gaussian, delta: Value) -> None:
    """The excess is below p*Phi(-z) with z = t/m - m/2, and Phi(-z) <= exp(-z**2/2)/2 if z >= 0."""
    p, _, distance, level = gaussian
    two = constant(2)
    forms.need(margin := level - distance / two, ">=")
    forms.need(delta, ">")
    forms.need(margin**2 / (two * distance) + log(two * delta / p, forms.scope), ">=")
