"""Finds and certifies the largest ratio of probabilities over all adjacent pairs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import arb, ctx

from dpverify.core import formula as f
from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.value import Value
from dpverify.core.algebra.writing import written
from dpverify.core.enclose import enclose, numbers_at
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.numeric.search import generic_points
from dpverify.proofs.checker.ledger import Proof
from dpverify.proofs.checker.mechanisms import Origin
from dpverify.proofs.checker.sweep import Comparison
from dpverify.proofs.distribution import by_cases, ratio_form
from dpverify.proofs.settling import settle
from dpverify.proofs.survey import Survey
from dpverify.proofs.tracing import Case, require_complete
from dpverify.proofs.verdict import Verdict

_MAX_ROUNDS = 40


@dataclass(frozen=True, repr=False)
class WorstCase:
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
    header = survey.header("worst")
    winners: dict[int, list[Comparison]] = {}

    def prover(goal: Goal, origin: Origin | None) -> Proof | None:
        proof, point = settle(goal)
        if point is not None and origin is not None:
            raise _Exceeded(origin)
        return proof

    def attained(case: Case) -> dict[str, Any]:
        stated = ((list(by), _ratio(survey, case, by)) for by in winners[id(case)])
        return {"attained": [{"by": by, "ratio": str(ratio)} for by, ratio in stated]}

    def work() -> Verdict:
        cases = require_complete(survey.tree)
        winners.update({id(case): [largest_ratio(survey, case)] for case in cases})
        for _ in range(_MAX_ROUNDS):
            try:
                return survey.certify(header, prover, attained)
            except _Exceeded as found:
                case, new = cases[found.origin.case], found.origin.comparison
                kept = (old for old in winners[id(case)] if not _beats(survey, case, new, old))
                winners[id(case)] = [*kept, new]
        raise Undecided(f"over {_MAX_ROUNDS} pairs are each the worst somewhere; narrow the range")

    verdict = survey.judge(header, timeout, work)
    if not winners:
        return WorstCase(None, None, None, verdict)
    forms = [[_ratio(survey, case, by) for by in winners[id(case)]] for case in survey.cases]
    largest = [f.call("Max", *found) if len(found) > 1 else found[0] for found in forms]
    a, b, position = winners[id(survey.cases[0])][0]
    pair, output = (survey.inputs[a], survey.inputs[b]), survey.outputs[position]
    if verdict:
        where = f"output {output!r} attains it on {shown(pair[0])} against {shown(pair[1])}"
        somewhere = ", on part of the range" * (sum(map(len, forms)) > 1)
        verdict = replace(verdict, reason=f"{verdict.reason}\n{where}{somewhere}")
    return WorstCase(by_cases(survey.setting, survey.cases, largest), pair, output, verdict)


def largest_ratio(survey: Survey, case: Case) -> Comparison:
    """An estimate: the first comparison with the largest ratio at one ordinary point."""
    setting = survey.setting
    points = generic_points([*setting.conditions, *case.conditions], setting.free, 1)
    position = {output: i for i, output in enumerate(survey.outputs)}
    logs = np.full((len(case.laws), len(position)), -np.inf)
    known: dict[Value, float] = {}
    with ctx.workprec(256):
        values = numbers_at(points[0] if points else setting.witness)
        for i, law in enumerate(case.laws):
            for output, mass in law.masses.items():
                if mass not in known:
                    known[mass] = float(arb(enclose(written(mass), values)).log())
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


def _ratio(survey: Survey, case: Case, comparison: Comparison) -> Formula:
    return ratio_form(*survey.masses(case, comparison))


def _beats(survey: Survey, case: Case, new: Comparison, old: Comparison) -> bool:
    (p, q), (r, s) = survey.masses(case, new), survey.masses(case, old)
    return case.region.truth(p * s - r * q, ">=") is True
