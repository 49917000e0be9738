"""The steps of a derivation that run a mechanism."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from dpverify.core import formula as f
from dpverify.core import inputs, neighbours
from dpverify.core.algebra.value import ZERO
from dpverify.core.algebra.writing import written
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import Neighbours, shown
from dpverify.proofs.derivation.layout import Labels
from dpverify.proofs.derivation.steps import Context, Derived, Result, Step
from dpverify.proofs.mechanisms.distribution import Distribution, distribution, ratio
from dpverify.proofs.mechanisms.privacy import privacy_of, violation_of
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.survey import DEFAULT_TIMEOUT, Survey
from dpverify.proofs.mechanisms.worst import WorstCase, worst_of
from dpverify.proofs.verdict import Verdict

_MAX_TIDY = 8


@dataclass(frozen=True, eq=False)
class Subject:
    """A mechanism, with any parameters that a step fixes."""

    mechanism: Callable[..., Any]
    at: Mapping[str, Any] | None = None

    def setting(self, context: Context) -> Setting:
        """The range: the derivation's assumptions that speak of these parameters alone."""
        parameters = Setting(self.mechanism, (), None).parameters
        given = (inputs.respell(context.expand(x), parameters) for x in context.given)
        implied = [f.relate(f.name(x), ">", f.number(0)) for x in parameters]
        own = [x for x in given if x.names and set(x.names) <= set(parameters) and x not in implied]
        return Setting(self.mechanism, own, self.at)

    def survey(self, context: Context, space: Neighbours) -> Survey:
        setting = self.setting(context)
        key = id(self.mechanism), id(space), tuple(setting.given), tuple(setting.at.items())
        if key not in context.shared:
            context.shared[key] = Survey(setting, space, context.progress)
        survey: Survey = context.shared[key]
        return survey

    def worst(self, context: Context, space: Neighbours) -> WorstCase:
        survey = self.survey(context, space)
        if (survey, "worst") not in context.shared:
            context.shared[survey, "worst"] = worst_of(survey, context.timeout or DEFAULT_TIMEOUT)
        worst: WorstCase = context.shared[survey, "worst"]
        return worst

    def law(self, context: Context, data: Any) -> Distribution:
        given = self.setting(context).given
        key = id(self.mechanism), id(data), tuple(given), repr(self.at)
        if key not in context.shared:
            found = distribution(self.mechanism, data, given=given, at=self.at, **context.limit)
            context.shared[key] = data, found  # Holding the data keeps its id from being reused.
        law: Distribution = context.shared[key][1]
        return law


@dataclass(frozen=True, eq=False)
class OfLaw:
    """Derives a part of the distribution on one input: `read` picks it out."""

    subject: Subject
    data: Any
    read: Callable[[Distribution], Any]
    labels: Callable[[Distribution], Labels | None] = lambda law: None

    def __call__(self, context: Context) -> Derived:
        law = self.subject.law(context, self.data)
        derived = _derived(self.read(law), law.setting, law.cross_check)
        return derived._replace(labels=self.labels(law))


@dataclass(frozen=True, eq=False)
class OfRatios:
    """Derives the ratios for outputs that are possible on both inputs."""

    subject: Subject
    a: Any
    b: Any
    outputs: tuple[Any, ...]

    def __call__(self, context: Context) -> Derived:
        p, q = (self.subject.law(context, data) for data in (self.a, self.b))
        ps, qs = masses(p, self.outputs), masses(q, self.outputs)
        ratios = [
            f.div(inputs.as_formula(x), inputs.as_formula(y))
            if Formula in (type(x), type(y))
            else x / y
            for x, y in zip(ps, qs, strict=True)
        ]
        derived = _derived(ratios, p.setting, p.cross_check)
        return derived._replace(labels=labelled("output", self.outputs))


@dataclass(frozen=True, eq=False)
class OfPair:
    """Derives the ratio of one output's probabilities on two inputs."""

    subject: Subject
    a: Any
    b: Any
    output: Any

    def __call__(self, context: Context) -> Derived:
        setting, subject = self.subject.setting(context), self.subject
        found = ratio(
            subject.mechanism, self.a, self.b, self.output, given=setting.given, at=subject.at
        )
        return _derived(found, setting, subject.law(context, self.a).cross_check)


@dataclass(frozen=True)
class Private(Step):
    """The mechanism is (stated, delta)-private."""

    subject: Subject
    space: Neighbours
    delta: Formula

    def check(self, context: Context) -> Result:
        survey = self.subject.survey(context, self.space)
        epsilon, delta = context.expand(self.stated), context.expand(self.delta)
        verdict = privacy_of(survey, epsilon, delta, context.timeout or DEFAULT_TIMEOUT)
        return Result(self, verdict, None, _cross_check(survey, verdict))


@dataclass(frozen=True)
class NotPrivate(Step):
    """The mechanism is not (stated, 0)-private: for some parameter value, or `always`."""

    subject: Subject
    space: Neighbours
    always: bool

    def check(self, context: Context) -> Result:
        survey, epsilon = self.subject.survey(context, self.space), context.expand(self.stated)
        timeout = context.timeout or DEFAULT_TIMEOUT
        if self.always:
            verdict = violation_of(survey, epsilon, timeout)
            return Result(self, verdict, None, _cross_check(survey, verdict))
        bound = privacy_of(survey, epsilon, 0, timeout)
        verdict = replace(bound, claim=bound.claim.replace(" is (", " is not (", 1))
        if bound:
            verdict = replace(verdict, status="refuted", reason=f"the bound {bound.reason}")
        elif (found := bound.counterexample) and found.pair:
            # The counterexample becomes a certificate: one pair, at one point.
            there = Setting(self.subject.mechanism, (), found.point)
            proof = violation_of(Survey(there, neighbours.pairs([found.pair])), epsilon, timeout)
            reason = bound.reason if proof else f"{bound.reason}\nbut {proof.reason}"
            status = "proved" if proof else "unknown"
            verdict = replace(verdict, status=status, reason=reason, certificate=proof.certificate)  # type: ignore[arg-type]
        return Result(self, verdict, None, _cross_check(survey, verdict))


@dataclass(frozen=True)
class WorstRatio(Step):
    """The largest ratio over all adjacent pairs is the stated one."""

    subject: Subject
    space: Neighbours

    def check(self, context: Context) -> Result:
        survey = self.subject.survey(context, self.space)
        worst = self.subject.worst(context, self.space)
        claim = f"the worst ratio of {survey.setting.mechanism.name} is {self.stated}"
        if not worst.verdict:
            return Result(self, replace(worst.verdict, claim=claim))
        derived = _derived(worst.ratio, survey.setting, survey.cross_check)
        verdict = worst.verdict
        if derived.value != self.stated:
            if "oo" in (str(derived.value), str(self.stated)):
                equal = Verdict("refuted", claim, f"it is {derived.value}")
            else:
                equal, _ = context.prove(f.relate(derived.value, "==", self.stated), derived.given)
            verdict = verdict if equal else replace(equal, scope=verdict.scope, pairs=verdict.pairs)
        return Result(self, replace(verdict, claim=claim), derived.value, derived.cross_check)


def masses(law: Distribution, outputs: Iterable[Any]) -> list[Any]:
    """The probabilities. A long table skips SymPy's tidy forms, which take most of its time."""
    case, *others = law.cases
    if others or case.integrals or len(law) <= _MAX_TIDY:
        return [law.get(y, 0) for y in outputs]
    return [written(case.laws[0].masses.get(y, ZERO)) for y in outputs]


def labelled(heading: str, items: Iterable[Any]) -> Labels:
    """Strings lose their quotes only where that cannot make two labels look alike."""
    items = list(items)
    bare = all(isinstance(x, str) and x and x == " ".join(x.split()) for x in items)
    return Labels(heading, tuple(map(str if bare else shown, items)))


def pair_count(space: Neighbours) -> Derived:
    """The count by formula, held against a listing where the inputs are the datasets."""
    count = f.number(space.pair_count)
    if getattr(space, "statistic", None) is not None or space.pair_count > 1_000_000:
        return Derived(count)
    listed = {(a, b) for left, right in space.blocks() for a in left for b in right if a != b}
    listed |= {(b, a) for a, b in listed}
    if len(listed) != space.pair_count:
        raise Undecided(f"the formula gives {count} pairs, but listing them gives {len(listed)}")
    return Derived(count, f"listing them gives {len(listed):,}")


def _derived(value: Any, setting: Setting, cross_check: str) -> Derived:
    if any(_has_cases(part) for part in inputs.as_items(value)):
        raise Undecided(f"the closed form has cases, {value}; assume the range of one of them")
    fixed = [f.relate(f.name(name), "==", x) for name, x in setting.at.items()]
    return Derived(inputs.as_formula(value), cross_check, (*setting.conditions, *fixed))


def _has_cases(value: Any) -> bool:
    return type(value).__name__ == "Piecewise" or any(map(_has_cases, getattr(value, "args", ())))


def _cross_check(survey: Survey, verdict: Verdict) -> str:
    return "" if verdict.status == "unknown" else survey.cross_check
