"""Finds and certifies the largest ratio of probabilities over all adjacent pairs."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import arb

from dpverify.core import formula as f
from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.value import Value
from dpverify.core.boxes import RealSpace
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.integrals.taylor import EFFORTS
from dpverify.core.neighbours import shown
from dpverify.numeric.search import generic_points
from dpverify.proofs.checker.enclosures import Exceeds
from dpverify.proofs.checker.forms import Comparison, Origin
from dpverify.proofs.checker.ledger import Proof
from dpverify.proofs.display import Displayed
from dpverify.proofs.mechanisms.distribution import by_cases, ratio_form
from dpverify.proofs.mechanisms.evaluating import AtPoint, form_at
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.mechanisms.tracing import Case, require_complete
from dpverify.proofs.settling import settle
from dpverify.proofs.verdict import Verdict

_MAX_ROUNDS = 40
_ACCURATE_BITS = 30
#: How closely a ratio without a closed form is certified.
_MARGIN = 1e-10


@dataclass(frozen=True, repr=False)
class WorstCase(Displayed):
    """`ratio` is SymPy. `pair` and `output` attain it; under a `Max`, for some parameter values.

    Unless `verdict` is proved, `ratio` is only the largest that was found, or None.
    """

    ratio: Any
    pair: tuple[Any, Any] | None
    output: Any
    verdict: Verdict

    def __repr__(self) -> str:
        return repr(self.verdict)


class _Exceeded(Exception):
    def __init__(self, origin: Origin) -> None:
        self.origin = origin


def worst_of(survey: Survey, timeout: float | None) -> WorstCase:
    """Guess the winner from numbers; add whichever comparison the checker finds to beat it."""
    if isinstance(survey.space, RealSpace):
        from dpverify.proofs.mechanisms import real_records

        return real_records.worst_of(survey, timeout)
    header = survey.header("worst")
    winners: dict[int, list[Comparison]] = {}

    def prover(goal: Goal, origin: Origin | None) -> Proof | None:
        proof, point = settle(goal)
        if point is not None and origin is not None:
            raise _Exceeded(origin)
        return proof

    def attained(case: Case) -> dict[str, Any]:
        if case.integrals:
            (by,) = winners[id(case)]
            return {"attained": [{"by": list(by), "between": _between(survey, case, by)}]}
        stated = ((list(by), _ratio(survey, case, by)) for by in winners[id(case)])
        return {"attained": [{"by": by, "ratio": str(ratio)} for by, ratio in stated]}

    def work() -> Verdict:
        cases = require_complete(survey.tree)
        survey.require_disjoint()
        if survey.has_integrals and survey.setting.free:
            raise Undecided("this noise has no closed form, so fix its parameters with at=")
        winners.update({id(case): [largest_ratio(survey, case)] for case in cases})
        for _ in range(_MAX_ROUNDS):
            try:
                return survey.certify(header, prover, attained)
            except Exceeds as found:
                winners[id(cases[found.origin.case])] = [found.origin.comparison]
            except _Exceeded as found:
                case, new = cases[found.origin.case], found.origin.comparison
                if case.has_densities and not survey.forms(case).is_reached(new):
                    raise Undecided(
                        "it is not known where the ratio of the densities peaks"
                    ) from None
                kept = (old for old in winners[id(case)] if not _beats(survey, case, new, old))
                winners[id(case)] = [*kept, new]
        raise Undecided(f"over {_MAX_ROUNDS} pairs are each the worst somewhere; narrow the range")

    verdict = survey.judge(header, timeout, work)
    if not winners:
        return WorstCase(None, None, None, verdict)
    forms = [[_ratio(survey, case, by) for by in winners[id(case)]] for case in survey.cases]
    largest = [f.call("Max", *found) if len(found) > 1 else found[0] for found in forms]
    a, b, _ = first = winners[id(survey.cases[0])][0]
    pair, output = (survey.inputs[a], survey.inputs[b]), survey.output(survey.cases[0], first)
    if verdict:
        subject = (
            "the density of {!r} reaches or approaches"
            if output in survey.shapes
            else "output {!r} attains"
        )
        where = f"{subject.format(output)} it on {shown(pair[0])} against {shown(pair[1])}"
        somewhere = ", on part of the range" * (sum(map(len, forms)) > 1)
        verdict = replace(verdict, reason=f"{verdict.reason}\n{where}{somewhere}")
    return WorstCase(by_cases(survey.setting, survey.cases, largest), pair, output, verdict)


def largest_ratio(survey: Survey, case: Case) -> Comparison:
    """An estimate: the first comparison with the largest ratio at one ordinary point."""
    setting = survey.setting
    points = generic_points([*setting.conditions, *case.conditions], setting.free, 1)
    point = points[0] if points else setting.witness
    if case.has_densities:
        return _largest_corner(survey, case, AtPoint(point))
    position = survey.positions
    logs = np.full((len(case.laws), len(position)), -np.inf)
    known: dict[Value, float] = {}
    readings = [AtPoint(point, case.integrals, effort) for effort in range(len(EFFORTS))]
    for i, law in enumerate(case.laws):
        for output, mass in law.masses.items():
            if mass not in known:
                known[mass] = float(_accurate(mass, readings).log())
            logs[i, position[output]] = known[mass]
    logs[np.isnan(logs)] = -np.inf
    best, winner = -np.inf, None
    for left, right in survey.space.blocks():
        winner = winner or next((Comparison(a, b, 0) for a in left for b in right if a != b), None)
        for above, below in ((left, right), (right, left))[: 1 if left is right else 2]:
            high, low = logs[above], logs[below]
            top = high.max(axis=0)
            gaps = np.subtract(top, low.min(axis=0), out=top.copy(), where=top > -np.inf)
            y = int(gaps.argmax())
            if gaps[y] > max(best, 0) + 1e-12 or winner is not None and best == -np.inf:
                a, b = above[int(high[:, y].argmax())], below[int(low[:, y].argmin())]
                b = b if a != b else next((other for other in below if other != a), a)
                if a != b:
                    best, winner = gaps[y], Comparison(a, b, y)
    if winner is None:
        raise Undecided("no two inputs are adjacent: every record has the same statistic")
    return winner


def _largest_corner(survey: Survey, case: Case, at: AtPoint) -> Comparison:
    forms = survey.forms(case)

    def loss(comparison: Comparison) -> float:
        p, q = (arb(at.ball(side)) for side in forms.sides(comparison))
        return -math.inf if not p > 0 else float((p / q).log()) if q > 0 else math.inf

    reached = list(filter(forms.is_reached, forms.comparisons(survey.space, [])))
    if not reached:
        raise Undecided("it is not known where the ratio of the densities peaks")
    return max(reached, key=loss)


def _accurate(value: Value, readings: list[AtPoint]) -> Any:
    for at in readings:
        if (ball := arb(at.ball(value))).rel_accuracy_bits() > _ACCURATE_BITS:
            break
    return ball


def _ratio(survey: Survey, case: Case, comparison: Comparison) -> Formula:
    p, q = survey.masses(case, comparison)
    return form_at(p / q, case.integrals, survey.setting.at) if q else ratio_form(p, q)


def _between(survey: Survey, case: Case, comparison: Comparison) -> list[str]:
    """Decimals either side of a ratio that has no closed form."""
    p, q = survey.masses(case, comparison)
    if not q:
        return ["oo", "oo"]
    ratio = AtPoint({}).ball(_ratio(survey, case, comparison))
    return [(arb(ratio) * (1 + way * _MARGIN)).str(12, radius=False) for way in (-1, 1)]


def _beats(survey: Survey, case: Case, new: Comparison, old: Comparison) -> bool:
    (p, q), (r, s) = survey.masses(case, new), survey.masses(case, old)
    return case.region.truth(p * s - r * q, ">=") is True
