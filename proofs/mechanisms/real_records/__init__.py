"""Privacy on real-valued records: proved on symbolic data, or refuted on a pair out of the box."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from dpverify.core import neighbours
from dpverify.core.boxes import Move
from dpverify.core.deadline import within
from dpverify.core.errors import InputError, Undecided
from dpverify.numeric.records import Pair
from dpverify.proofs.checker.ledger import Rejected
from dpverify.proofs.checker.mechanisms import claim_text
from dpverify.proofs.checker.records import scope_text
from dpverify.proofs.mechanisms import privacy
from dpverify.proofs.mechanisms.real_records import extremes, suspects
from dpverify.proofs.mechanisms.real_records.proving import Draft, moves_of
from dpverify.proofs.mechanisms.real_records.tracing import Stuck, traced_of
from dpverify.proofs.mechanisms.real_records.tracing import cross_check as cross_check
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.mechanisms.worst import WorstCase
from dpverify.proofs.verdict import Verdict

_MAX_CELLS_SEARCHED, _MAX_FARTHEST = 12, 3


def privacy_of(survey: Survey, epsilon: Any, delta: Any, timeout: float | None) -> Verdict:
    setting = survey.setting
    bound, slack = setting.expression(epsilon, "epsilon"), setting.expression(delta, "delta")
    header = survey.header("real_privacy", epsilon=str(bound), delta=str(slack))
    tried: set[Pair] = set()

    def refutation(pairs: Iterable[Pair]) -> Verdict | None:
        for suspect in suspects.surveys(survey, pairs, tried):
            verdict = privacy.privacy_of(suspect, bound, slack, None)
            if verdict.status == "unknown" and setting.free:
                there = suspect.at(setting.completed(setting.witness))
                verdict = privacy.privacy_of(there, bound, slack, None)
            if verdict.status == "refuted":
                return verdict
        return None

    def work() -> Verdict:
        try:
            draft = Draft(survey, header)
        except Undecided as problem:
            there = suspects.where_stuck(survey, problem) if isinstance(problem, Stuck) else ()
            if (verdict := refutation(chain(suspects.on_floats(survey), there))) is not None:
                return verdict
            raise
        climbed: list[Move] = []
        try:
            for count, (pairing, gap) in enumerate(draft.fill()):
                pairs = suspects.inside(survey, pairing, gap) if count < _MAX_CELLS_SEARCHED else ()
                if pairing.move not in climbed:
                    climbed.append(pairing.move)
                    pairs = chain(_far(survey, [pairing.move]), pairs)
                if (verdict := refutation(pairs)) is not None:
                    return verdict
            return draft.finish()
        except Undecided:
            rest = [move for move in moves_of(survey) if move not in climbed]
            if rest:
                pairs = chain(_far(survey, rest), suspects.on_floats(survey))
                if (verdict := refutation(pairs)) is not None:
                    return verdict
            if traced_of(survey).is_noisy:
                with suppress(InputError):  # Floats may overflow that far out.
                    pairs = suspects.remote(survey, moves_of(survey))
                    if (verdict := refutation(pairs)) is not None:
                        return verdict
            raise

    return _judge(header, timeout, work)


def violation_of(survey: Survey, epsilon: Any, timeout: float | None) -> Verdict:
    """One pair that breaks the bound for every parameter value proves it."""
    bound = survey.setting.expression(epsilon, "epsilon")
    header = survey.header("violation", epsilon=str(bound))

    def work() -> Verdict:
        for suspect in suspects.surveys(survey, suspects.on_floats(survey)):
            if verdict := privacy.violation_of(suspect, bound, None):
                a, b = map(neighbours.shown, suspect.inputs)
                return replace(verdict, reason=f"{verdict.reason}; the inputs are {a} and {b}")
        raise Undecided("no one pair was found that breaks the bound for every parameter value")

    return _judge(header, timeout, work)


def worst_of(survey: Survey, timeout: float | None) -> WorstCase:
    found: list[WorstCase] = []

    def work() -> Verdict:
        for attempt in extremes.attempts(survey):
            found[:] = [attempt]
        return found[0].verdict

    verdict = _judge(survey.header("worst"), timeout, work)
    return replace(found[0], verdict=verdict) if found else WorstCase(None, None, None, verdict)


def _far(survey: Survey, moves: list[Move]) -> Iterable[Pair]:
    if (traced := traced_of(survey)).is_noisy:
        return suspects.Estimates(survey, traced).farthest(moves)[:_MAX_FARTHEST]
    return suspects.on_floats(survey, moves)


def _judge(header: dict[str, Any], timeout: float | None, work: Callable[[], Verdict]) -> Verdict:
    try:
        verdict = within(timeout, work)
    except (Undecided, Rejected) as problem:
        verdict = Verdict("unknown", claim_text(header), str(problem))
    return replace(verdict, scope=scope_text(header), pairs=None)
