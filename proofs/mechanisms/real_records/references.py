"""Guesses the reference pair that `checker.shifts` holds noisy values against, given a delta."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any

from dpverify.core.algebra.functions import absolute
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.value import Value, constant, total
from dpverify.core.algebra.writing import written
from dpverify.numeric.records import Pair
from dpverify.proofs.checker.shifts import KINDS, Reference
from dpverify.proofs.mechanisms.real_records.suspects import Estimates
from dpverify.proofs.mechanisms.real_records.tracing import Traced
from dpverify.proofs.settling import is_proved

#: Where the largest shift may have been missed, a larger one is tried first.
_MARGINS = (Fraction(2), Fraction(5, 4), Fraction(21, 20), Fraction(1))
#: Where a choice needs some of epsilon too, the reference pair takes the least share that will do.
_SHARES = tuple(Fraction(k, 12) for k in range(1, 13))


def reference_at(
    traced: Traced, estimates: Estimates, pair: Pair, epsilon: Value
) -> Reference | None:
    """The shift on `pair`, or None if that needs no delta."""
    output, base = estimates.output(pair), traced.base
    forms = [traced.put(data, estimates.leaf(data)).get(output) for data in pair]
    sizes: dict[str, list[Value]] = {kind: [] for kind in KINDS}
    for a, b in zip(*(form.noisy if form else () for form in forms), strict=False):
        if gap := a.centre - b.centre:
            size = gap**2 if a.kind == "normal" else absolute(gap, base)
            sizes[a.kind].append(size / a.spread)
    pure = total(sizes["laplace"])
    if sizes["normal"]:
        return Reference("normal", (total(sizes["normal"]),), epsilon - pure)
    if not pure or _is_at_most(pure, epsilon, base):
        return None
    return Reference("laplace", tuple(sizes["laplace"]), epsilon)


def stated(reference: Reference, traced: Traced) -> Iterator[dict[str, Any]]:
    """The ways to write it into a certificate, from the one that leaves the least to prove."""
    kind, sizes, epsilon = reference
    for share, margin, by_tail in product(
        _SHARES if traced.has_choice else [Fraction(1)],
        [Fraction(1)] if traced.is_linear else _MARGINS,
        (True, False) if kind == "normal" and traced.base.facts else (False,),
    ):
        texts = [str(written(constant(margin) * size)) for size in sizes]
        claim = {"kind": kind, "sizes": texts, "epsilon": str(written(constant(share) * epsilon))}
        yield {**claim, "by_tail": by_tail, "proofs": {}}


def _is_at_most(small: Value, large: Value, base: Scope) -> bool:
    return is_proved(Goal(base, Sign(large - small, ">=")))
