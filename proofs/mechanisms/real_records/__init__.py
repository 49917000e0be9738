"""Privacy on real-valued records: proved on symbolic data, or refuted on a pair out of the box."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

from dpverify.core import neighbours
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.value import Value
from dpverify.core.boxes import PREFIX, Move, RealSpace
from dpverify.core.deadline import within
from dpverify.core.enclose import numbers_at
from dpverify.core.errors import InputError, Undecided
from dpverify.core.running.mechanism import Raised
from dpverify.numeric.floats import FloatPath
from dpverify.numeric.records import far_pairs, pair_at
from dpverify.numeric.search import find_point
from dpverify.proofs.checker import check
from dpverify.proofs.checker.cells import records_in
from dpverify.proofs.checker.ledger import Ledger, Proof, Rejected
from dpverify.proofs.checker.mechanisms import claim_text
from dpverify.proofs.checker.records import Pairing, pairings, scope_text
from dpverify.proofs.mechanisms import privacy
from dpverify.proofs.mechanisms.real_records.matching import MAX_GENERAL, emptiness, matching
from dpverify.proofs.mechanisms.real_records.tracing import Stuck, Traced
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.mechanisms.worst import WorstCase
from dpverify.proofs.settling import settle
from dpverify.proofs.verdict import Verdict

_MAX_CELLS_SEARCHED = 12
_TRACED: WeakKeyDictionary[Survey, Traced] = WeakKeyDictionary()


def privacy_of(survey: Survey, epsilon: Any, delta: Any, timeout: float | None) -> Verdict:
    bound = survey.setting.expression(epsilon, "epsilon")
    slack = survey.setting.expression(delta, "delta")
    header = survey.header("real_privacy", epsilon=str(bound), delta=str(slack))

    def refutation(suspects: Iterable[Survey]) -> Verdict | None:
        found = (privacy.privacy_of(suspect, bound, slack, None) for suspect in suspects)
        return next((verdict for verdict in found if verdict.status == "refuted"), None)

    def work() -> Verdict:
        try:
            outputs, cases = _traced(survey).encoded()
        except Undecided as problem:
            there = _where_stuck(survey, problem) if isinstance(problem, Stuck) else ()
            if (verdict := refutation(chain(_suspects(survey, None), there))) is not None:
                return verdict
            text = str(problem).replace("on a parameter", "on a parameter or a real-valued record")
            raise Undecided(text.replace("with given=", "with given= or a narrower box")) from None
        certificate = {
            **header,
            "witness": {name: str(value) for name, value in survey.setting.witness.items()},
            "outputs": [repr(output) for output in outputs],
            "cases": cases,
            "proofs": {},
            "pairs": {},
        }
        climbed: list[Move] = []
        for count, (pairing, gap) in enumerate(_match_all(certificate)):
            suspects = _inside(survey, pairing, gap) if count < _MAX_CELLS_SEARCHED else iter(())
            if pairing.move not in climbed:
                climbed.append(pairing.move)
                suspects = chain(_suspects(survey, pairing.move), suspects)
            if (verdict := refutation(suspects)) is not None:
                return verdict
        return _finish(certificate, _traced(survey))

    return _judge(header, timeout, work)


def violation_of(survey: Survey, epsilon: Any, timeout: float | None) -> Verdict:
    """One pair that breaks the bound for every parameter value proves it."""
    bound = survey.setting.expression(epsilon, "epsilon")
    header = survey.header("violation", epsilon=str(bound))

    def work() -> Verdict:
        for suspect in _suspects(survey, None):
            if verdict := privacy.violation_of(suspect, bound, None):
                a, b = map(neighbours.shown, suspect.inputs)
                return replace(verdict, reason=f"{verdict.reason}; the inputs are {a} and {b}")
        raise Undecided("no one pair was found that breaks the bound for every parameter value")

    return _judge(header, timeout, work)


def worst_of(survey: Survey, timeout: float | None) -> WorstCase:
    header = survey.header("worst")
    reason = "the worst ratio is not sought on real-valued records; check a bound, or use a grid"
    verdict = Verdict("unknown", claim_text(header), reason, scope_text(header))
    return WorstCase(None, None, None, verdict)


def cross_check(survey: Survey) -> str:
    return _TRACED[survey].cross_check if survey in _TRACED else ""


def _space(survey: Survey) -> RealSpace:
    if not isinstance(survey.space, RealSpace):
        raise TypeError(f"{survey.space} has no real-valued records")
    return survey.space


def _traced(survey: Survey) -> Traced:
    if survey not in _TRACED:
        for name in survey.setting.parameters:
            if name.startswith(PREFIX):
                raise InputError(f"Names that start with {PREFIX} stand for data; rename {name}.")
        survey.setting.witness  # noqa: B018  An empty range has no closed forms.
        _TRACED[survey] = Traced(survey.setting, _space(survey))
    return _TRACED[survey]


def _judge(header: dict[str, Any], timeout: float | None, work: Callable[[], Verdict]) -> Verdict:
    try:
        verdict = within(timeout, work)
    except Undecided as problem:
        verdict = Verdict("unknown", claim_text(header), str(problem))
    return replace(verdict, scope=scope_text(header), pairs=None)


def _match_all(certificate: dict[str, Any]) -> Iterator[tuple[Pairing, Value]]:
    """Write into the certificate the matchings that are found. Gives each other slack."""
    for pairing in pairings(certificate, Ledger()):
        empty = emptiness(pairing.cell)
        proof: dict[str, Any] = {"proofs": {}}
        certificate["pairs"][pairing.key] = proof
        if empty:
            proof["empty"] = [list(multiplier) for multiplier in empty]
        for output, slack in () if empty else pairing.slacks():
            if (found := matching(slack, pairing.cell)) is None:
                yield pairing, slack
            elif found:
                proof[output] = found


def _finish(certificate: dict[str, Any], traced: Traced) -> Verdict:
    """Check the certificate, and ask the general provers for what it still lacks."""

    def prover(goal: Goal, origin: Any) -> Proof:
        small = len(records_in(goal.sign.value)) <= MAX_GENERAL
        if small and (proof := settle(goal).proof):
            return proof
        text = str(goal.sign.formula)
        raise Rejected(f"it lacks a proof of {text[:200]}{'...' * (len(text) > 200)}")

    try:
        return Verdict.proved(check(certificate, prover), certificate)
    except Rejected as problem:
        where = f"; records are compared at {traced.first_split}" * bool(traced.first_split)
        raise Undecided(
            f"no counterexample was found, and the proof is not complete: {problem}{where}. "
            "A grid of values may settle it"
        ) from None


def _inside(survey: Survey, pairing: Pairing, slack: Value) -> Iterator[Survey]:
    """A pair at which `slack` is negative. It may lie on a sliver that no climb would reach."""
    signs = (*pairing.cell.about(slack.names).facts, Sign(-slack, ">"))
    return _meeting(survey, signs, [pairing.move])


def _where_stuck(survey: Survey, stuck: Stuck) -> Iterator[Survey]:
    """Pairs that leave the part of the box that could not be followed."""
    space, cell = _space(survey), stuck.cell
    names = frozenset().union(*(records_in(fact.value) for fact in cell.facts))
    moves = [
        move
        for move in space.moves()
        if stuck.size in (move.size, move.other_size)
        and (move.position is None or names.intersection(space.record(move.position)))
    ]
    return _meeting(survey, cell.about(names).facts, moves if names else [])


def _meeting(survey: Survey, signs: Sequence[Sign], moves: Sequence[Move]) -> Iterator[Survey]:
    """For each move, a pair whose numbers meet `signs`."""
    names = frozenset().union(*(records_in(sign.value) for sign in signs))
    if len(names) <= 2 * MAX_GENERAL and (point := find_point([x.formula for x in signs])):
        exact = {name: Normaliser(Scope()).value(point[name]).rational for name in names}
        chosen = {name: number for name, number in exact.items() if number is not None}
        for a, b in (pair_at(_space(survey), move, chosen) for move in moves):
            if a != b:
                yield Survey(survey.setting, neighbours.pairs([(a, b)]))


def _suspects(survey: Survey, move: Move | None) -> Iterator[Survey]:
    """Single pairs with a large loss on floats: by `move`, or by the first and the last."""
    setting, space = survey.setting, _space(survey)
    values = numbers_at(setting.completed(setting.witness))
    arguments = setting.arguments({name: float(value) for name, value in values.items()})

    def masses(data: Any) -> Mapping[Any, float]:
        try:
            return FloatPath(setting.guards, arguments).masses(data)
        except Raised as problem:
            if isinstance(problem.__cause__, ArithmeticError):
                return {}
            raise InputError(f"{problem}.") from None
        except Undecided:
            return {}

    moves, seen = list(space.moves()), set()
    for each in [move] if move else [moves[0], *moves[1:][-1:]]:
        climbs = far_pairs(space, each, masses)
        while True:
            with setting.guards.watching():
                pair = next(climbs, None)
            if pair is None:
                break
            if pair[0] != pair[1] and pair not in seen:
                seen.add(pair)
                yield Survey(setting, neighbours.pairs([pair]))
