"""The worst ratio and the least delta on a box: those of one pair, if no other pair is worse."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from dpverify.core import formula as f
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.core.parse import parse
from dpverify.numeric.records import Pair
from dpverify.proofs.checker import check
from dpverify.proofs.mechanisms import delta, worst
from dpverify.proofs.mechanisms.evaluating import AtPoint
from dpverify.proofs.mechanisms.real_records import suspects
from dpverify.proofs.mechanisms.real_records.proving import Draft, moves_of
from dpverify.proofs.mechanisms.real_records.tracing import space_of, traced_of
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.mechanisms.worst import WorstCase
from dpverify.proofs.verdict import Verdict

#: How many pairs are worked out exactly, of those that look worst.
_CANDIDATES = 3
#: The least delta of a pair is raised by this share, so that a proof has room.
_MARGIN = 1e-12


def attempts(survey: Survey) -> Iterator[WorstCase]:
    """First the worst case of one pair, and then the same with a verdict on the whole box."""
    found = (worst.worst_of(pair, None) for pair in _candidates(survey))
    cases = [x for x in found if x.verdict and _is_plain(x)]
    if not cases:
        traced_of(survey)  # If this fails too, it has the better reason.
        raise Undecided("no pair was found whose worst ratio has one closed form")
    point = AtPoint(survey.setting.witness)
    yield (best := max(cases, key=lambda x: _size(x, point)))
    finite, space = best.verdict.certificate or {}, space_of(survey)
    first, _ = finite["neighbours"]["pairs"][0]
    pair = sorted(best.pair or (), key=lambda data: shown(data) != first)
    numbers = [[str(x) for x in space.numbers(data).values()] for data in pair]
    header = {
        **survey.header("real_worst", ratio=(ratio := _ratio(best))),
        "witness": finite["witness"],
        "attained": {"pair": numbers, "cases": finite["cases"]},
    }
    if ratio == "oo":
        verdict = Verdict.proved(check(header), header)
    else:
        draft = Draft(survey, {**header, "epsilon": f"log({ratio})", "delta": "0"})
        try:
            verdict = draft.proof()
        except Undecided:
            a, b = map(shown, best.pair or ())
            raise Undecided(
                f"the largest ratio found is {ratio}, on {a} against {b}, but it was not shown "
                "that no pair exceeds it; check a bound instead"
            ) from None
    where = best.verdict.reason.rpartition("\n")[2]
    yield replace(best, verdict=replace(verdict, reason=f"{verdict.reason}\n{where}"))


def least_delta(survey: Survey) -> Callable[[Formula], delta.SmallestDelta]:
    """The lower end is that of a pair. The upper one is proved for every pair."""
    curves = [delta.least_delta(pair) for pair in _candidates(survey)]

    def least(epsilon: Formula) -> delta.SmallestDelta:
        lower, upper = max((curve(epsilon) for curve in curves), default=(0.0, 0.0))
        upper = min(1.0, upper * (1 + _MARGIN))
        header = survey.header("real_privacy", epsilon=str(epsilon), delta=str(Fraction(upper)))
        with suppress(Undecided):
            if upper == 1 or Draft(survey, header).proof():
                return delta.SmallestDelta(lower, upper)
        raise Undecided(
            f"on real-valued records it is at least {lower:.6g}, which one pair needs, but that "
            "was not shown to be enough for all; use a grid of values"
        )

    return least


def _candidates(survey: Survey) -> Iterator[Survey]:
    pairs: Iterator[Pair]
    try:
        traced, moves = traced_of(survey), moves_of(survey)
    except Undecided:
        pairs = suspects.on_floats(survey)
    else:
        others = () if traced.is_noisy else suspects.on_floats(survey, moves[:1])
        pairs = iter(suspects.Estimates(survey, traced).farthest(moves, others))
    return islice(suspects.surveys(survey, pairs), _CANDIDATES)


def _ratio(case: WorstCase) -> str:
    """As the certificate of one pair states it."""
    return case.verdict.claim.rpartition(" is ")[2]


def _is_plain(case: WorstCase) -> bool:
    return not any(word in _ratio(case) for word in (" or ", "between "))


def _size(case: WorstCase, point: AtPoint) -> float:
    ratio = _ratio(case)
    return float("inf") if ratio == "oo" else round(point.estimate(f.call("log", parse(ratio))), 9)
