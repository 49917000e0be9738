"""Searches for what `checker.cells` and `checker.matching` check: multipliers and matchings."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from dpverify.core.algebra import intervals
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import CACHE_SIZE, UNIT, Monomial
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, Value, constant, of_term
from dpverify.core.algebra.writing import written
from dpverify.core.boxes import Range
from dpverify.core.errors import Undecided
from dpverify.numeric.simplex import best_multipliers
from dpverify.proofs.checker.cells import Cell, Multipliers, affine, records_in
from dpverify.proofs.checker.corners import corners
from dpverify.proofs.checker.ledger import Rejected
from dpverify.proofs.checker.matching import exponent_between
from dpverify.proofs.checker.records import Mass, Pairing
from dpverify.proofs.settling import is_proved

#: The general provers are asked only about goals in at most so many of the records' numbers.
MAX_GENERAL = 8
#: A strict fact is taken to hold by this much, so that touching cells show as disjoint.
_MARGIN = 1e-7
#: A parameter is taken to stay below this, so that facts bound a record better than its range does.
_LARGE = Fraction(10_000)
#: Both signs are tried for the shifts of at most so many values together.
_MAX_SIGNED = 8
_solved = lru_cache(maxsize=1024)(best_multipliers)


def emptiness(cell: Cell) -> Multipliers | None:
    found = _multipliers(cell, {}, UNITY)
    return found if found and cell.is_empty(found) else None


def lower_bound(value: Value, cell: Cell) -> Multipliers | None:
    """Multipliers that show `value` >= 0."""
    if cell.is_nonnegative(value, []):
        return []
    found = _tightest(value, cell)
    return found if found and cell.is_nonnegative(value, found) else None


def step(slack: Value, cell: Cell) -> list[Any] | dict[str, Any] | str | None:
    """What shows `slack` >= 0 for all records: multipliers, a matching, or its corners."""
    if not records_in(slack) and evident(slack, ">=", cell.base):
        return []
    if affine(slack) and (found := lower_bound(slack, cell)) is not None:
        return {"multipliers": [list(x) for x in found]}
    if affine(slack) and records_in(slack):
        return None
    if (matches := matching(slack, cell)) is not None or not records_in(slack):
        return matches
    with suppress(Rejected):
        if all(_holds(Sign(value, ">="), cell.base) for value in corners(slack, cell)):
            return "corners"
    return None


def reach(pairing: Pairing, ours: Mass, theirs: Mass) -> dict[int, Value]:
    """A bound on the shift of each noisy value, unless that loses too much and can be spared."""
    gaps = (a.centre - b.centre for a, b in zip(ours.noisy, theirs.noisy, strict=True))
    moving, cell = {i: gap for i, gap in enumerate(gaps) if gap}, pairing.cell
    if len(moving) < 2 and all(ours.noisy[i].kind == "laplace" for i in moving):
        return {}
    found = {i: size for i, gap in moving.items() if (size := _largest(gap, cell))}
    if len(moving) - len(found) > _MAX_SIGNED:
        raise Undecided(f"no bound was found on how far {len(moving)} noisy values move")
    fixed = (x for _, x in pairing.slacks(ours, theirs, found) if not records_in(x))
    if len(moving) > _MAX_SIGNED or all(_holds(Sign(x, ">="), cell.base) for x in fixed):
        return found
    return {}


@lru_cache(maxsize=1024)
def _holds(sign: Sign, base: Scope) -> bool:
    return is_proved(Goal(base, sign))


def _largest(gap: Value, cell: Cell) -> Value | None:
    """A bound on the size of `gap` in terms of the parameters."""
    if not affine(gap):
        c, _, _ = poly.split(gap.top)
        unit = constant(abs(c)) / Value(gap.bottom, poly.ONE) if len(gap.bottom) == 1 else UNITY
        low, high = intervals.outward(intervals.in_scope(gap / unit, cell.about(gap.names)))
        return None if low is None or high is None else unit * constant(max(-low, high))
    a, b = (cell.lowest(x, _tightest(x, cell)) for x in (gap, -gap))
    if a is None or b is None:
        return None
    return next((-x for x, y in ((a, b), (b, a)) if evident(y - x, ">=", cell.base)), None)


def _tightest(value: Value, cell: Cell) -> Multipliers:
    """The multipliers that give an affine value its greatest lower bound."""
    if not cell.facts or not (form := affine(value)) or not form[1]:
        return []
    unit = next(iter(form[1].values()))
    unit = unit if evident(unit, ">", cell.base) else -unit
    cost = linear_row(value / unit) if evident(unit, ">", cell.base) else None
    return _multipliers(cell, cost, unit) if cost else []


@lru_cache(maxsize=CACHE_SIZE)
def linear_row(value: Value) -> dict[Monomial, float] | None:
    """Each term's coefficient, if the records occur only alone and to the first power."""
    if len(value.bottom) > 1 or not (form := affine(value)):
        return None
    if any(slope.rational is None for slope in form[1].values()):
        return None
    ((_, scale),) = value.bottom
    return {m: c / scale for m, c in poly.terms(value.top)}


def follows_in_general(sign: Sign, cell: Cell) -> bool:
    scope = cell.about(sign.value.names)
    names = records_in(sign.value).union(*(records_in(fact.value) for fact in cell.facts))
    return len(names) <= MAX_GENERAL and is_proved(Goal(scope, sign))


def _multipliers(cell: Cell, cost: Mapping[Monomial, float], unit: Value) -> Multipliers:
    """A term in the parameters alone is one more unknown of the linear programme."""
    rows = []
    for position, (value, relation) in enumerate(cell.facts):
        if relation != "!=" and (numbers := linear_row(value)):
            for side in (1, -1) if relation == "==" else (1,):
                row = {m: side * x for m, x in numbers.items()}
                rows.append((position, side, row.pop(UNIT, 0) - _MARGIN * (relation == ">"), row))
    unknowns = sorted({m for *_, row in rows for m in row}, key=lambda m: m.key)
    if not unknowns:
        return []
    weights = _solved(
        tuple(cost.get(m, 0) for m in unknowns),
        tuple(tuple(row.get(m, 0) for m in unknowns) for *_, row in rows),
        tuple(offset for _, _, offset, _ in rows),
        tuple(_range(of_term(m), cell) for m in unknowns),
    )
    return [
        (position, str(written(unit * constant(side * weight))))
        for (position, side, _, _), weight in zip(rows, weights, strict=True)
        if weight > 0
    ]


def _range(term: Value, cell: Cell) -> Range:
    if names := records_in(term):
        return cell.ranges[min(names)]
    low, high = intervals.outward(intervals.in_scope(term, cell.base))
    low = 1 / _LARGE if low == 0 and evident(term, ">", cell.base) else low
    return -_LARGE if low is None else low, _LARGE + max(low or 0, 0) if high is None else high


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
