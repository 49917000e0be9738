"""Turns a bound that fails on the closed forms into a counterexample that balls confirm."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra.value import ZERO, total
from dpverify.core.enclose import Point, enclose, numbers_at
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.proofs.checker.forms import Origin
from dpverify.proofs.mechanisms.crosscheck import agreeing_balls
from dpverify.proofs.mechanisms.evaluating import AtPoint, form_at
from dpverify.proofs.mechanisms.events import OutputSet
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.mechanisms.tracing import Case, require_complete, trace
from dpverify.proofs.mechanisms.witnessing import Witnesses
from dpverify.proofs.verdict import Counterexample, distinct_digits, point_text

_MAX_SHOWN, _MAX_WIDTH = 8, 70


class Claim(NamedTuple):
    epsilon: Formula
    delta: Formula

    @property
    def is_pure(self) -> bool:
        return self.delta == f.number(0)


def confirmed(survey: Survey, origin: Origin, point: Point, claim: Claim) -> Counterexample:
    """The counterexample, once the mechanism has been run on balls and shown it too."""
    case, (a, b, _) = survey.cases[origin.case], origin.comparison
    outputs = [survey.outputs[y] for y in origin.outputs] or [
        survey.output(case, origin.comparison)
    ]
    outputs = outputs[:1] if claim.is_pure else outputs
    if not case.has_densities:
        return _checked(survey.setting, case, survey.inputs, (a, b), outputs, outputs, point, claim)
    at, problem = AtPoint(point), Undecided("no set of outputs that shows it was found")
    for i, j in ((a, b), (b, a)):
        p, q = case.laws[i], case.laws[j]
        shapes = (y for y in outputs if y in p.densities or y in p.masses)
        searches = [Witnesses(p, q, shape, at, claim.epsilon) for shape in shapes]
        sets = [
            x for search in searches for x in (search.box() if claim.is_pure else search.losing())
        ]
        try:
            if sets:
                return _of_sets(survey, (survey.inputs[i], survey.inputs[j]), sets, point, claim)
        except Undecided as unconfirmed:
            problem = unconfirmed
    where = f" at {point_text(point)}" * bool(point)
    raise Undecided(
        f"the densities on {shown(survey.inputs[a])} and {shown(survey.inputs[b])} seem to break "
        f"the bound{where}, but {problem}"
    )


def explained(found: Counterexample, claim: Claim) -> str:
    (a, b), (p, q), outputs = found.pair or ((), ()), found.sides, found.outputs or ()
    listed = ", ".join(map(repr, outputs[:_MAX_SHOWN]))
    if len(listed) > _MAX_WIDTH:
        listed = "".join(f"\n  {output!r}" for output in outputs[:_MAX_SHOWN]) + "\n"
    listed += f" and {len(outputs) - _MAX_SHOWN} more" * (len(outputs) > _MAX_SHOWN)
    single = len(outputs) == 1 and not isinstance(outputs[0], OutputSet)
    subject = f"output {listed} has" if single else f"the outputs {listed} have"
    subject = subject.replace(" \n", "\n").replace("\n have", "\nhave").replace("\n and", "\nand")
    lines = [f"{f'at {point_text(found.point)}, ' * bool(found.point)}{subject}"]
    for data, side, value in zip((a, b), found.sides, found.values, strict=True):
        if side.kind == "number" and len(side.text) > 8:  # It stands in for a closed form.
            side = Formula("number", text=(value := f"{Decimal(side.text):.6g}"))
        is_form = str(side) != value and len(str(side)) < 100
        lines.append(f"  probability {f'{side} = ' * is_form}{value} on {shown(data)}")
    if not claim.is_pure:
        excess = f.sub(p, f.mul(f.call("exp", claim.epsilon), q))
        needed, allowed = distinct_digits(excess, claim.delta, found.point)
        return "\n".join([*lines, f"so delta is at least {needed}, above the bound of {allowed}"])
    if q == f.number(0):
        return "\n".join([*lines, "so no finite bound holds"])
    loss, bound = distinct_digits(f.call("log", f.div(p, q)), claim.epsilon, found.point)
    return "\n".join([*lines, f"so the privacy loss is {loss}, above the bound of {bound}"])


def _of_sets(
    survey: Survey, pair: tuple[Any, Any], sets: list[OutputSet], point: Point, claim: Claim
) -> Counterexample:
    """Run the mechanism again, and this time ask of each output whether it is in the sets."""
    there = Setting(survey.setting.mechanism.function, (), point)
    tree = trace(there, pair, observe=lambda output: any(output in found for found in sets))
    named = [x if x.shape in survey.shapes else x.shape for x in sets]
    return _checked(there, require_complete(tree)[0], pair, (0, 1), [True], named, point, claim)


def _checked(
    setting: Setting,
    case: Case,
    inputs: Sequence[Any],
    which: tuple[int, int],
    outputs: list[Any],
    named: list[Any],
    point: Point,
    claim: Claim,
) -> Counterexample:
    masses = (total(case.laws[i].masses.get(y, ZERO) for y in outputs) for i in which)
    p, q = (form_at(mass, case.integrals, point) for mass in masses)
    found = Counterexample(point, (p, q), (inputs[which[0]], inputs[which[1]]), tuple(named))
    for laws in agreeing_balls(setting, case, inputs, which, point):
        first, second = (sum(law.get(y, 0) for y in outputs) for law in laws)
        bound, room = (
            enclose(x, numbers_at(point)) for x in (f.call("exp", claim.epsilon), claim.delta)
        )
        if first > bound * second + room:
            return found
        if first < bound * second + room:
            raise Undecided(
                f"the outputs {', '.join(map(repr, named[:_MAX_SHOWN]))} keep the bound"
            )
    raise Undecided(
        "running the mechanism on balls does not confirm what its closed forms say, which is: "
        + explained(found, claim)
    )
