"""The page for one privacy check: its verdicts, its worst pair worked out, and the plots."""

from contextlib import suppress

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import pairs
from dpverify.proofs.derivation import Context, Derivation, Result, Step, curves
from dpverify.proofs.derivation.automatic import Writer
from dpverify.proofs.derivation.layout import Section
from dpverify.proofs.derivation.mechanism_steps import Private, Subject, WorstRatio
from dpverify.proofs.derivation.notes import Part
from dpverify.proofs.derivation.rewriting import constants_first
from dpverify.proofs.derivation.steps import Assumption, Unfinished
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.mechanisms.worst import WorstCase
from dpverify.proofs.verdict import Verdict
from dpverify.reports.publishing import Checked

#: A pair with more outputs than this is plotted, if at all, but not worked out.
_MAX_OUTPUTS = 40


def privacy_report(
    survey: Survey,
    claim: tuple[Formula, Formula, Verdict] | None,
    worst: WorstCase,
    timeout: float | None,
) -> Checked:
    """`claim` is epsilon, delta and the verdict on them, if a bound was given."""
    setting = survey.setting
    subject = Subject(setting.mechanism.function, setting.at)
    signs = [f.relate(f.name(x), ">", f.number(0)) for x in setting.free]
    conditions = tuple(dict.fromkeys([*signs, *setting.given]))
    parts: list[Part | Result] = [Assumption(conditions)]
    bound = found = None
    if claim:
        bound, delta, verdict = claim
        found = verdict.counterexample
        parts.append(Result(Private("", bound, subject, survey.space, delta), verdict))
    if worst.verdict or not claim:
        parts.append(Result(_worst_step(subject, survey, worst), worst.verdict))
    point = {x: found.point[x] for x in setting.free} if found else setting.witness
    pair = found.pair if found else worst.pair if worst.verdict else None
    working: list[Part | Result] = []
    if pair:
        with suppress(Undecided):
            notes = Derivation("", given=conditions)
            context = notes.context_so_far(timeout)
            two = subject.survey(context, pairs([pair]))
            parts += curves.distributions(two, point)
            if two.is_finite and len(two.outputs) <= _MAX_OUTPUTS:
                Writer(notes, subject, context).ratios(
                    two, bound if claim and delta == f.number(0) else None
                )
                heading = Section("The pair that breaks the bound" if found else "The worst pair")
                working = [heading, *list(notes.checked(Context(timeout)))[bool(conditions) :]]
    parts += curves.loss_against_bound(setting, worst, bound, point)
    parts += curves.least_delta(survey, timeout)
    if not all(part for part in working if isinstance(part, Result)):
        working = []
    return Checked(f"The privacy of {setting.mechanism.name}", [*parts, *working])


def _worst_step(subject: Subject, survey: Survey, worst: WorstCase) -> Step:
    if worst.verdict:
        with suppress(InputError):  # A ratio with cases is printed from the verdict's own words.
            ratio = constants_first(inputs.as_formula(worst.ratio))
            return WorstRatio("", ratio, subject, survey.space)
    return Unfinished("", f.name("oo"), "")
