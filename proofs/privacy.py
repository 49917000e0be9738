"""Judges a bound on every adjacent pair, for every value of the parameters."""

from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.writing import tidy
from dpverify.core.enclose import Point, enclose, numbers_at
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.proofs.checker.ledger import Proof
from dpverify.proofs.checker.mechanisms import Origin
from dpverify.proofs.crosscheck import agreeing_balls
from dpverify.proofs.setting import Setting
from dpverify.proofs.settling import settle
from dpverify.proofs.survey import Survey
from dpverify.proofs.tracing import require_complete
from dpverify.proofs.verdict import Counterexample, Verdict, distinct_digits, point_text
from dpverify.proofs.worst import largest_ratio


class _Refuted(Exception):
    def __init__(self, origin: Origin, point: Point) -> None:
        self.origin, self.point = origin, point


def privacy_of(survey: Survey, epsilon: Any, delta: Any, timeout: float | None) -> Verdict:
    bound = survey.setting.expression(epsilon, "epsilon")
    slack = survey.setting.expression(delta, "delta")
    header = survey.header("privacy", epsilon=str(bound))

    def prover(goal: Goal, origin: Origin | None) -> Proof | None:
        proof, point = settle(goal, survey.setting.free)
        if point is not None and origin is not None:
            raise _Refuted(origin, survey.setting.completed(point))
        return proof

    def work() -> Verdict:
        if slack != f.number(0):
            raise Undecided("only delta = 0 is supported")
        try:
            return survey.certify(header, prover)
        except _Refuted as found:
            counterexample = _confirmed(survey, found.origin, found.point, bound)
            reason = _explained(counterexample, bound)
            return survey.verdict("refuted", header, reason, counterexample)

    return survey.judge(header, timeout, work)


def violation_of(survey: Survey, epsilon: Any, timeout: float | None) -> Verdict:
    header = survey.header("violation", epsilon=str(survey.setting.expression(epsilon, "epsilon")))

    def work() -> Verdict:
        require_complete(survey.tree)
        try:
            return survey.certify(
                header,
                lambda goal, _: settle(goal).proof,
                lambda case: {"violated": list(largest_ratio(survey, case))},
            )
        except Undecided:
            setting = survey.setting
            point = setting.completed(setting.witness)
            there = Survey(Setting(setting.mechanism.function, (), point), survey.space)
            if not privacy_of(there, epsilon, 0, None):
                raise
            bound = f.call("exp", setting.expression(epsilon, "epsilon"))
            p, q = there.masses(there.cases[0], largest_ratio(there, there.cases[0]))
            found = Counterexample(point, (tidy(p / q), bound))
            at = f" at {point_text(point)}" * bool(point)
            return survey.verdict("refuted", header, f"the bound holds{at}", found)

    return survey.judge(header, timeout, work)


def _confirmed(survey: Survey, origin: Origin, point: Point, epsilon: Formula) -> Counterexample:
    """The counterexample, once the mechanism has been run on balls and shown it too."""
    case, (a, b, position) = survey.cases[origin.case], origin.comparison
    output = survey.outputs[position]
    p, q = survey.masses(case, origin.comparison)
    pair = survey.inputs[a], survey.inputs[b]
    found = Counterexample(point, (tidy(p), tidy(q)), pair, (output,))
    for first, second in agreeing_balls(survey.setting, case, survey.inputs, (a, b), point):
        bound = enclose(f.call("exp", epsilon), numbers_at(point))
        if first.get(output, 0) > bound * second.get(output, 0):
            return found
    raise Undecided(
        "running the mechanism on balls does not confirm what its closed forms say, which is: "
        + _explained(found, epsilon)
    )


def _explained(found: Counterexample, epsilon: Formula) -> str:
    (a, b), (p, q) = found.pair or ((), ()), found.sides
    lines = [
        f"{f'at {point_text(found.point)}, ' * bool(found.point)}output {found.outputs[0]!r} has"
    ]  # type: ignore[index]
    for data, side, value in zip((a, b), found.sides, found.values, strict=True):
        form = f"{side} = " if str(side) != value and len(str(side)) < 100 else ""
        lines.append(f"  probability {form}{value} on {shown(data)}")
    if q == f.number(0):
        return "\n".join([*lines, "so no finite bound holds"])
    loss, bound = distinct_digits(f.call("log", f.div(p, q)), epsilon, found.point)
    return "\n".join([*lines, f"so the privacy loss is {loss}, above the bound of {bound}"])
