"""The parts of a derivation that are about formulas. Each step checks itself in a context."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.enclose import COMPARE, holds
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.numeric.search import find_point
from dpverify.proofs.claims import prove
from dpverify.proofs.derivation.layout import Figure, Labels, Section
from dpverify.proofs.verdict import Status, Verdict, point_text


@dataclass(frozen=True)
class Prose:
    """Text that is not checked. It may hold LaTeX between dollar signs."""

    text: str


@dataclass(frozen=True)
class Definition:
    name: str
    formula: Formula


@dataclass(frozen=True)
class Assumption:
    conditions: tuple[Formula, ...]
    integers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Citation:
    """A theorem taken from outside. Every verdict that uses it lists it."""

    name: str
    source: str
    statement: tuple[Formula, ...]

    def __str__(self) -> str:
        return f"{self.name} ({self.source})"


@dataclass(frozen=True)
class Sketch:
    """Figures that are computed only when the derivation is typeset."""

    draw: Callable[[Context], list[Figure]]


@dataclass
class Context:
    """What the parts so far have defined and assumed."""

    timeout: float | None = None
    given: list[Formula] = field(default_factory=list)
    integers: list[str] = field(default_factory=list)
    #: Each in terms of variables that have no definition.
    definitions: dict[str, Formula] = field(default_factory=dict)
    #: Work that steps share, such as a traced neighbour space.
    shared: dict[Any, Any] = field(default_factory=dict)
    progress: Callable[[str, int, int], None] | None = None
    #: Whether figures that take work are drawn. Verifying alone has no need of them.
    figures: bool = False
    #: For each claim proved so far, by its id: what it says, what it assumed, what it rests on.
    lemmas: dict[int, tuple[Formula, set[Formula], tuple[str, ...]]] = field(default_factory=dict)
    #: Inside a case, what was known before it.
    outside: tuple[list[Formula], list[str], dict[str, Formula]] | None = None

    def take_in(self, part: object) -> None:
        """Note what `part` assumes or defines."""
        if isinstance(part, Assumption):
            self.given += part.conditions
            self.integers += part.integers
        elif isinstance(part, Definition):
            self.define(part.name, self.expand(part.formula))
        elif isinstance(part, Section):
            if self.outside:
                (self.given, self.integers, self.definitions), self.outside = self.outside, None
            if part.conditions:
                self.outside = [*self.given], [*self.integers], {**self.definitions}
                self.given += part.conditions

    def define(self, name: str, value: Formula) -> None:
        """What was said of `name` holds of a first value, but is not carried over to a second."""
        if inputs.spelling(name, value.names) in value.names:
            raise InputError(f"{name} is defined in terms of itself, as {value}. Use a new name.")

        def put(formula: Formula, meaning: Formula) -> Formula:
            return formula.substitute({inputs.spelling(name, formula.names): meaning})

        if old := self.definitions.pop(inputs.spelling(name, self.definitions), None):
            self.given = [put(condition, old) for condition in self.given]
        else:
            self.definitions = {x: put(y, value) for x, y in self.definitions.items()}
        self.definitions[name] = value

    @property
    def limit(self) -> dict[str, Any]:
        """The `timeout=` keyword, unless each check should keep its default."""
        return {} if self.timeout is None else {"timeout": self.timeout}

    def expand(self, formula: Formula) -> Formula:
        return inputs.respell(formula, self.definitions).substitute(self.definitions)

    def about(self, formulas: Sequence[Formula]) -> list[Formula]:
        """The assumptions that share a variable with `formulas`, directly or through others."""
        given = [self.expand(condition) for condition in self.given]
        chosen: list[Formula] = []
        while True:
            names = inputs.variables(*formulas, *chosen)
            linked = [c for c in given if set(inputs.respell(c, names).names) & set(names)]
            if linked == chosen:
                return chosen
            chosen = linked

    def prove(self, claim: Formula, given: Sequence[Formula] = ()) -> tuple[Verdict, str]:
        """The verdict on `claim`, and what a numeric look at it confirmed."""
        expanded, extra = self.expand(claim), [self.expand(condition) for condition in given]
        conditions = list(dict.fromkeys([*self.about([expanded, *extra]), *extra]))
        names = inputs.variables(expanded, *conditions)
        integers = [x for x in self.integers if x in names]
        verdict = prove(expanded, given=conditions, integers=integers, **self.limit)
        verdict = replace(verdict, claim=str(claim))
        if not verdict:
            return verdict, ""
        if any(x.is_indexed for x in (expanded, *conditions)):  # `prove` cross-checks these.
            return verdict, ""
        point = find_point([inputs.respell(c, names) for c in conditions], names, integers)
        if point is None:
            return verdict, ""
        at = f" at {point_text(point)}" * bool(point)
        for link in inputs.as_relations(inputs.respell(expanded, names)):
            if holds(link, point, (256,)) is False:
                reason = f"the two engines disagree: the proof replays, but {link} fails{at}"
                return Verdict("unknown", str(claim), reason), ""
        return verdict, f"Arb agrees{at}"


@dataclass(frozen=True)
class Result:
    step: Step
    verdict: Verdict
    #: The closed form, where one was derived.
    value: Formula | None = None
    #: What the numeric engine confirmed.
    cross_check: str = ""
    #: What each component of a tuple belongs to.
    labels: Labels | None = None
    #: What the step took as given, beyond the assumptions that are written.
    given: tuple[Formula, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __repr__(self) -> str:
        return repr(self.verdict)

    def to_json(self) -> dict[str, Any]:
        value = None if self.value is None else str(self.value)
        extra = {"title": self.step.title, "value": value, "cross_check": self.cross_check}
        return self.verdict.to_json() | extra


@dataclass(frozen=True)
class Step(ABC):
    """`stated` is what the author asserts; `title` says in words what it is, or why it holds."""

    title: str
    stated: Formula

    @abstractmethod
    def check(self, context: Context) -> Result: ...


@dataclass(frozen=True)
class Claim(Step):
    """A chain of relations."""

    given: tuple[Formula, ...] = ()
    #: Cited theorems, and earlier steps.
    using: tuple[Citation | Claim, ...] = ()
    #: Formulas whose text is in the title, where they are typeset.
    mentions: tuple[Formula, ...] = ()
    #: Whether the argument is printed too.
    argued: bool = False

    def check(self, context: Context) -> Result:
        assumed = {context.expand(x) for x in (*context.given, *self.given)}
        assumed |= {f.call("floor", f.name(x)) for x in context.integers}  # Marks them as whole.
        facts, sources = list[Formula](), list[str]()
        for source in self.using:
            if isinstance(source, Citation):
                facts, sources = [*facts, *source.statement], [*sources, str(source)]
                continue
            if id(source) not in context.lemmas:
                raise Undecided(f"it uses {source.stated}, which has not been proved")
            fact, needs, rests_on = context.lemmas[id(source)]
            if not needs <= assumed or context.expand(fact) != fact:
                raise Undecided(f"it uses {source.stated}, whose assumptions are not made here")
            facts, sources = [*facts, fact], [*sources, *rests_on]
        links = inputs.as_conditions(facts)
        verdict, cross_check = context.prove(self.stated, [*self.given, *links])
        if verdict and (new := [x for x in dict.fromkeys(sources) if x not in verdict.rests_on]):
            reason = f"{verdict.reason}; rests on {', '.join(new)}"
            verdict = replace(verdict, reason=reason, rests_on=(*verdict.rests_on, *new))
        if verdict:
            context.lemmas[id(self)] = context.expand(self.stated), assumed, verdict.rests_on
        return Result(self, verdict, None, cross_check, given=tuple(links))


@dataclass(frozen=True)
class Disproof(Step):
    """A chain of relations fails somewhere. It is shown by a confirmed counterexample."""

    given: tuple[Formula, ...] = ()

    def check(self, context: Context) -> Result:
        verdict, _ = context.prove(self.stated, self.given)
        claim = f"{self.stated} can fail"
        if verdict.status == "unknown":
            return Result(self, replace(verdict, claim=claim))
        if verdict:
            reason = f"{self.stated} {verdict.reason}"
            return Result(self, Verdict("refuted", claim, reason, verdict.scope))
        found = verdict.counterexample
        if found is None:
            return Result(self, Verdict("unknown", claim, verdict.reason))
        # The counterexample becomes a certificate: the opposite relation, at one point.
        there = [f.relate(f.name(x), "==", value) for x, value in found.point.items()]
        links = inputs.as_relations(context.expand(self.stated))
        if any(link.is_indexed for link in links):  # Its sides are those at the size found.
            signs = dict.fromkeys(link.text for link in links)
            links = [f.relate(found.sides[0], x, found.sides[1]) for x in signs if x in COMPARE]
        for link in links:
            failure = inputs.respell(link, found.point).negated()
            if holds(failure, found.point):
                proof = prove(failure.substitute(found.point), **context.limit)
                reason = verdict.reason if proof else f"{verdict.reason}\nbut {proof.reason}"
                status: Status = "proved" if proof else "unknown"
                scope = ", ".join(map(str, there))
                return Result(self, Verdict(status, claim, reason, scope, proof.certificate, found))
        return Result(self, Verdict("unknown", claim, verdict.reason))


@dataclass(frozen=True)
class Unfinished(Step):
    """Stands where steps could not be written, and says why."""

    reason: str

    def check(self, context: Context) -> Result:
        return Result(self, Verdict("unknown", "the steps for this mechanism", self.reason))


class Derived(NamedTuple):
    """A closed form, what cross-checked it, and where it is valid."""

    value: Formula
    cross_check: str = ""
    given: tuple[Formula, ...] = ()
    labels: Labels | None = None


@dataclass(frozen=True)
class Quantity(Step):
    """Something derived equals its stated value. `name` then stands for what was derived."""

    derive: Callable[[Context], Derived]
    name: str | None = None

    def check(self, context: Context) -> Result:
        derived = self.derive(context)
        verdict, agreed = context.prove(f.relate(derived.value, "==", self.stated), derived.given)
        if self.name:
            context.define(self.name, derived.value)
            verdict = replace(verdict, claim=str(f.relate(f.name(self.name), "==", self.stated)))
        return Result(
            self,
            verdict,
            derived.value,
            derived.cross_check or agreed,
            derived.labels,
            derived.given,
        )
