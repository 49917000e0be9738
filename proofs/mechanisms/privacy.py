"""Judges a bound on every adjacent pair, for every value of the parameters."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.boxes import RealSpace
from dpverify.core.enclose import Point, holds
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.numeric.search import generic_points
from dpverify.proofs.checker.enclosures import Exceeds
from dpverify.proofs.checker.forms import Comparison, Origin
from dpverify.proofs.checker.ledger import Proof
from dpverify.proofs.mechanisms.confirming import Claim, confirmed, explained
from dpverify.proofs.mechanisms.evaluating import form_at
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.mechanisms.tracing import Case, require_complete
from dpverify.proofs.mechanisms.worst import largest_ratio
from dpverify.proofs.settling import settle
from dpverify.proofs.verdict import Counterexample, Verdict, point_text

#: Where masses without a closed form are tried, for want of a proof on a whole range.
_LADDER = ("1", "1/2", "2", "4", "1/4", "3", "8", "1/10", "16", "1/100")


class _Refuted(Exception):
    def __init__(self, origin: Origin, point: Point) -> None:
        self.origin, self.point = origin, point


def privacy_of(survey: Survey, epsilon: Any, delta: Any, timeout: float | None) -> Verdict:
    if isinstance(survey.space, RealSpace):
        from dpverify.proofs.mechanisms import real_records

        return real_records.privacy_of(survey, epsilon, delta, timeout)
    setting = survey.setting
    claim = Claim(setting.expression(epsilon, "epsilon"), setting.expression(delta, "delta"))
    room = claim.delta.substitute(setting.at)
    if not room.names and holds(f.relate(room, "<", f.number(0)), {}):
        raise InputError(f"delta={claim.delta} must not be negative.")
    if not room.names and holds(f.relate(room, "==", f.number(0)), {}):
        claim = claim._replace(delta=f.number(0))
    header = survey.header("privacy", epsilon=str(claim.epsilon), delta=str(claim.delta))

    def work() -> Verdict:
        if setting.free and survey.has_integrals:
            found = _search(survey, claim)
        else:
            try:
                return _noting_a_constant(survey, _certified(survey, header, claim))
            except Exceeds as fails:
                found = confirmed(survey, fails.origin, setting.completed({}), claim)
            except _Refuted as fails:
                found = confirmed(survey, fails.origin, fails.point, claim)
        return survey.verdict("refuted", header, explained(found, claim), found)

    return survey.judge(header, timeout, work)


def violation_of(survey: Survey, epsilon: Any, timeout: float | None) -> Verdict:
    if isinstance(survey.space, RealSpace):
        from dpverify.proofs.mechanisms import real_records

        return real_records.violation_of(survey, epsilon, timeout)
    header = survey.header("violation", epsilon=str(survey.setting.expression(epsilon, "epsilon")))

    def work() -> Verdict:
        require_complete(survey.tree)
        try:
            survey.require_disjoint()
            worst = {id(case): largest_ratio(survey, case) for case in survey.cases}
            verdict = survey.certify(
                header,
                lambda goal, _: settle(goal).proof,
                lambda case: {"violated": list(worst[id(case)])},
            )
            return replace(verdict, reason=_broken_by(survey, worst[id(survey.cases[0])], verdict))
        except Undecided:
            setting = survey.setting
            point = setting.completed(setting.witness)
            there = survey.at(point)
            if not privacy_of(there, epsilon, 0, None):
                raise
            bound, case = f.call("exp", setting.expression(epsilon, "epsilon")), there.cases[0]
            p, q = there.masses(case, largest_ratio(there, case))
            found = Counterexample(point, (form_at(p / q, case.integrals, point), bound))
            at = f" at {point_text(point)}" * bool(point)
            return survey.verdict("refuted", header, f"the bound holds{at}", found)

    return survey.judge(header, timeout, work)


def _noting_a_constant(survey: Survey, verdict: Verdict) -> Verdict:
    """A constant is private at any bound, and is what a forgotten `return` gives."""
    if survey.shapes or len(survey.outputs) != 1:
        return verdict
    note = f"but it returns {survey.outputs[0]!r} whatever the data, so any bound would hold"
    return replace(verdict, reason=f"{verdict.reason}\n{note}")


def _broken_by(survey: Survey, comparison: Comparison, verdict: Verdict) -> str:
    output = survey.output(survey.cases[0], comparison)
    a, b = (shown(survey.inputs[i]) for i in comparison[:2])
    others = ", on a part of the range" * (len(survey.cases) > 1)
    return f"{verdict.reason}\noutput {output!r} breaks the bound on {a} against {b}{others}"


def _certified(survey: Survey, header: dict[str, Any], claim: Claim) -> Verdict:
    setting = survey.setting
    known: dict[tuple[tuple[Sign, ...], Sign], Proof | None] = {}

    def prover(goal: Goal, origin: Origin | None) -> Proof | None:
        if (key := (goal.scope.facts, goal.sign)) in known:
            return known[key]
        proof, point = settle(goal, setting.free)
        if point is not None and origin is not None:
            raise _Refuted(origin, setting.completed(point))
        return proof

    def exceeding(case: Case) -> dict[str, Any]:
        """The comparisons that are not shown to be within the bound without delta."""
        forms, listed = survey.forms(case), []
        bound = forms.value(str(f.call("exp", claim.epsilon.substitute(setting.at))))
        for comparison in forms.comparisons(survey.space, [bound]):
            scope = (
                forms.scope.assuming(*facts) if (facts := forms.where(comparison)) else forms.scope
            )
            sign = Sign(forms.slack(comparison, bound), ">=")
            if proof := settle(Goal(scope, sign)).proof:
                known[scope.facts, sign] = proof
            else:
                listed.append(list(comparison))
        return {"exceeding": listed}

    if claim.is_pure or survey.has_integrals:
        return survey.certify(header, prover)
    lists = {id(case): exceeding(case) for case in survey.cases if not case.failure}
    if setting.free and survey.shapes:
        with suppress(Undecided):  # For normal noise, a tail bound is far easier to prove.
            extra = lambda case: {**lists[id(case)], "by_tail": True}  # noqa: E731
            return survey.certify(header, prover, extra)
    return survey.certify(header, prover, lambda case: lists[id(case)])


def _search(survey: Survey, claim: Claim) -> Counterexample:
    """Enclosures exist only at fixed values, so they can refute a range but not prove it."""
    passed = []
    for point in _ladder(survey.setting):
        verdict = privacy_of(survey.at(point), claim.epsilon, claim.delta, None)
        if verdict.counterexample is not None:
            return verdict.counterexample
        passed += [point_text({x: point[x] for x in survey.setting.free})] * bool(verdict)
    raise Undecided(
        "this noise has no closed form, so a bound can be proved only at fixed values: pass at=. "
        f"No counterexample was found{', and it holds at ' * bool(passed)}{'; '.join(passed)}"
    )


def _ladder(setting: Setting) -> Iterator[dict[str, Formula]]:
    """Simple points of the range, one parameter changing at a time, then any others."""
    values = (f.number(Fraction(text)) for text in _LADDER)
    simple = [{**setting.witness, x: v} for v, x in itertools.product(values, setting.free)]
    inside = [point for point in simple if all(holds(x, point) for x in setting.conditions)]
    others = generic_points(setting.conditions, setting.free, max(0, len(_LADDER) - len(inside)))
    points = [setting.completed(point) for point in (*inside, setting.witness, *others)]
    return (point for i, point in enumerate(points) if point not in points[:i])
