"""Searches for what `checker.cells` and `checker.matching` check: multipliers and matchings."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, Value, constant
from dpverify.core.algebra.writing import written
from dpverify.numeric.simplex import best_multipliers
from dpverify.proofs.checker.cells import Cell, Multipliers, affine, records_in
from dpverify.proofs.checker.matching import exponent_between
from dpverify.proofs.settling import is_proved

#: The general provers are asked only about goals in at most so many of the records' numbers.
MAX_GENERAL = 8
#: A strict fact is taken to hold by this much, so that touching cells show as disjoint.
_MARGIN = 1e-7


def emptiness(cell: Cell) -> Multipliers | None:
    found = _multipliers(cell, {}, UNITY)
    return found if found and cell.is_empty(found) else None


def lower_bound(value: Value, cell: Cell) -> Multipliers | None:
    """Multipliers that show `value` >= 0."""
    if cell.is_nonnegative(value, []):
        return []
    if not cell.facts or not (form := affine(value)) or not form[1]:
        return None
    unit = next(iter(form[1].values()))
    unit = unit if evident(unit, ">", cell.base) else -unit
    cost = {name: (slope / unit).rational for name, slope in form[1].items()}
    if None in cost.values() or not evident(unit, ">", cell.base):
        return None
    found = _multipliers(cell, cost, unit)
    return found if found and cell.is_nonnegative(value, found) else None


def follows_in_general(sign: Sign, cell: Cell) -> bool:
    scope = cell.about(sign.value.names)
    names = records_in(sign.value).union(*(records_in(fact.value) for fact in cell.facts))
    return len(names) <= MAX_GENERAL and is_proved(Goal(scope, sign))


def _multipliers(cell: Cell, cost: Mapping[str, Any], unit: Value) -> Multipliers:
    rows = []
    for position, (value, relation) in enumerate(cell.facts):
        if relation != "!=" and value.names == records_in(value) and (form := affine(value)):
            numbers = {name: x.rational for name, x in {"": form[0], **form[1]}.items()}
            if None not in numbers.values():
                for side in (1, -1) if relation == "==" else (1,):
                    row = {name: side * float(x or 0) for name, x in numbers.items()}
                    rows.append((position, side, row.pop("") - _MARGIN * (relation == ">"), row))
    names = sorted({name for *_, row in rows for name in row})
    if not names:
        return []
    weights = best_multipliers(
        [float(cost.get(name, 0)) for name in names],
        [[row.get(name, 0) for name in names] for *_, row in rows],
        [offset for _, _, offset, _ in rows],
        [cell.ranges[name] for name in names],
    )
    return [
        (position, str(written(unit * constant(side * weight))))
        for (position, side, _, _), weight in zip(rows, weights, strict=True)
        if weight > 0
    ]


def matching(value: Value, cell: Cell) -> list[Any] | None:
    """Covers each negative term with positive ones that are no smaller, as a maximum flow."""
    terms = poly.terms(value.top)
    spare = {j: c for j, (_, c) in enumerate(terms) if c > 0}
    flow: dict[int, dict[int, int]] = {j: {} for j in spare}
    proofs: dict[tuple[int, int], Multipliers | None] = {}
    powers = [frozenset(m.powers.items()) for m, _ in terms]

    @cache
    def covers(i: int, j: int) -> bool:
        gap = exponent_between(terms[i][0], terms[j][0], cell.base)
        if gap is None:
            return False
        proofs[i, j] = lower_bound(gap, cell)
        curved = affine(gap) is None or not records_in(gap)
        return proofs[i, j] is not None or curved and follows_in_general(Sign(gap, ">="), cell)

    def place(i: int, wanted: int, seen: set[int]) -> int:
        """Cover up to `wanted` of term i, moving others' cover if need be. Gives how much."""
        closest = sorted(spare, key=lambda j: (not spare[j], len(powers[i] ^ powers[j])))
        for j in closest:
            if j in seen or not covers(i, j):
                continue
            seen.add(j)
            amount = min(wanted, spare[j])
            spare[j] -= amount
            for other, held in () if amount else list(flow[j].items()):
                if held and (amount := place(other, min(wanted, held), seen)):
                    flow[j][other] -= amount
                    break
            if amount:
                flow[j][i] = flow[j].get(i, 0) + amount
                return amount
        return 0

    for i, (_, c) in enumerate(terms):
        while c < 0:
            if not (amount := place(i, -c, set())):
                return None
            c += amount
    return [
        [i, j, amount, None if (found := proofs[i, j]) is None else [list(x) for x in found]]
        for j, sources in flow.items()
        for i, amount in sources.items()
        if amount
    ]
