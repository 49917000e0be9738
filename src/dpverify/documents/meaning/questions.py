"""Puts definitions into a claim, and gathers what the text says of its variables."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.latex.cursor import Term
from dpverify.documents.conventions import is_count, whole_in
from dpverify.documents.meaning.context import Condition, Context, Definition
from dpverify.documents.meaning.expressions import Expression
from dpverify.documents.reading.sources import Sources
from dpverify.documents.steps import Question

_LARGEST, _DEEPEST = 600, 12
_MOST_GIVEN, _MOST_MAYBE = 16, 12
_PIECEWISE = {"Abs", "Min", "Max", "floor", "ceiling"}


class Resolver:
    """Replaces names by their definitions, and notes which were used."""

    def __init__(
        self, context: Context, variant: str = "", lapsed: bool = False, keep: Iterable[str] = ()
    ) -> None:
        self.context, self.variant, self.lapsed = context, variant, lapsed
        self.used: dict[str, Definition] = {}
        self.terms: dict[str, Term] = {}
        self.variants: dict[str, None] = {}
        #: Whether a definition was left out, being too large or circular.
        self.incomplete = False
        self._keep = set(keep)
        self._open: list[str] = []
        self._values: dict[str, Formula] = {}

    def __call__(self, expression: Expression) -> Formula:
        self.variants.update(dict.fromkeys(expression.variants))
        formula = expression.variants.get(self.variant, expression.formula)
        values = {name: self._value(name, expression.terms.get(name)) for name in expression.names}
        return formula.substitute(
            {x: new for x, new in values.items() if new.args or new.text != x}
        )

    def _value(self, name: str, term: Term | None) -> Formula:
        if name not in self._values:
            self._values[name] = value = self._looked_up(name, term) or f.name(name)
            if term and value.text == name:
                self.terms[name] = term
        return self._values[name]

    def _looked_up(self, name: str, term: Term | None) -> Formula | None:
        key = f"{term.head}()" if term and term.args else name
        entry = self.context.definition(key, lapsed=self.lapsed)
        args = term.args if term and entry else ()
        if entry is None:
            key, entry = name, self.context.definition(name, lapsed=self.lapsed)
        if not entry or not entry.value or len(entry.parameters) != len(args):
            return None
        if key in self._open or len(self._open) > _DEEPEST:
            self.incomplete = True
            return None
        if name in self._keep:
            return None
        body = entry.value
        if args:
            scripts = {part for x in body.names for part in x.split("_")[1:]}
            if body.terms or scripts.intersection(entry.parameters):
                return None  # An opaque term or a subscript may hide the parameter.
            values = dict(zip(entry.parameters, args, strict=True))
            variants = {kind: x.substitute(values) for kind, x in body.variants.items()}
            body = Expression(body.formula.substitute(values), {}, variants)
        self._open.append(key)
        value = self(body)
        self._open.pop()
        if sum(1 for _ in zip(range(_LARGEST), value.walk(), strict=False)) == _LARGEST:
            self.incomplete = True
            return None
        self.used[f"{key[:-2]}({', '.join(entry.parameters)})" if args else key] = entry
        return value


@dataclass(frozen=True, slots=True)
class _Said:
    """A condition with definitions put in."""

    source: Condition
    link: Formula
    names: frozenset[str]
    opaque: bool


def ask(
    context: Context, sources: Sources, left: Expression, relation: str, right: Expression
) -> Question:
    """The question whether `left` and `right` stand in `relation` at this point of the text."""
    put = partial(_question, context, sources, left, relation, right)
    question = put()
    if any(context.definition(name, lapsed=True) for name in question.link.names):
        earlier = put(lapsed=True)
        return replace(question, earlier=earlier if earlier.link != question.link else None)
    values = {x: context.definition(x) for x in left.names if x in right.names}
    fixed = [x for x, entry in values.items() if entry and entry.value and entry.value.is_literal]
    return replace(question, general=put(free=fixed)) if fixed else question


def written(sources: Sources, terms: Iterable[tuple[str, Term]]) -> tuple[tuple[str, str], ...]:
    return tuple((name, sources.written(term.start, term.end)) for name, term in terms)


def _question(
    context: Context,
    sources: Sources,
    left: Expression,
    relation: str,
    right: Expression,
    lapsed: bool = False,
    free: Iterable[str] = (),
) -> Question:
    # The limit of a sum stays a whole number, whatever was solved for it.
    keep = [x for x in whole_in(left.formula, right.formula) if _is_implied(context, x)]
    keep += free
    resolve = Resolver(context, lapsed=lapsed, keep=keep)
    link = f.relate(resolve(left), relation, resolve(right))
    terms = dict(resolve.terms)
    uses = tuple(
        f"{name} = {entry.value.formula} (line {entry.place.line})"
        for name, entry in resolve.used.items()
        if entry.value
    )
    variants = []
    for kind in resolve.variants:
        other = Resolver(context, kind, lapsed, keep)
        variants.append((kind, f.relate(other(left), relation, other(right))))
    doubt = "its definitions are circular or too large to put in" if resolve.incomplete else ""
    other = Resolver(context, lapsed=lapsed, keep=link.names)
    said = _relevant(context, resolve, other, link)
    active = [x for x in said if x.source.active]
    given = [x for x in active if x.source.compares][-_MOST_GIVEN:]
    integers = [x.link.args[0] for x in active if x.source.relation == "integer"]
    maybe = [x for x in _still_meant(said) if x != link]
    sides = [set(side.names) for side in link.args]
    openness, tacit = _openness(context, link, said, given, terms)
    if terms and (relation != "==" or any(terms.keys() - side for side in sides)):
        doubt = f"nothing is known of {written(sources, terms.items())[0][1]}"
    if any(not x.scope.open and not _recent(x) for x in resolve.used.values()):
        doubt = "the values may no longer be meant"
    if any(f"card_{name}" in link.names for name in link.names):
        doubt = "the bars may be an absolute value"
    if any(term.kind == "an indicator" for term in terms.values()):
        openness = "an indicator is 0 or 1"
    return Question(
        link,
        tuple(dict.fromkeys(x.link for x in given)),
        tuple(sorted({x.text for x in integers if x.kind == "name"})),
        tuple(x.source.left.name for x in active if x.source.relation == "signed"),
        tuple(dict.fromkeys([*tacit, *maybe[-_MOST_MAYBE:]])),
        doubt,
        openness,
        sides[0] != sides[1],
        tuple(variants),
        uses=uses,
        terms=written(sources, terms.items()),
        spellings=written(
            sources, ((x, other.terms[x]) for y in given for x in y.link.names if x in other.terms)
        ),
        circular=any(x.scope.is_theorem and x.is_opaque for x in resolve.used.values()),
    )


def _recent(entry: Definition) -> bool:
    """Whether it is a number that this section mentioned, not as one case among others."""
    return entry.origin == "implied" and bool(entry.section and entry.section.open)


def _is_implied(context: Context, name: str) -> bool:
    entry = context.definition(name)
    return bool(entry and entry.origin == "implied" and entry.value and not entry.value.is_literal)


def _relevant(context: Context, resolve: Resolver, other: Resolver, link: Formula) -> list[_Said]:
    """The conditions on the variables of `link`, and on those that they are compared with."""
    reached = set(link.names)
    if not reached:
        return []
    said = []
    for c in context.conditions:
        if c.names & reached or c.active or resolve.used.keys() & c.names:
            sides = other(c.left), other(c.right)
            found = f.relate(sides[0], c.relation if c.compares else "==", sides[1])
            as_written = sides[0] is c.left.formula and sides[1] is c.right.formula
            names = c.names if as_written else frozenset(found.names)
            said.append(_Said(c, found, names, not names.isdisjoint(other.terms)))
    own = set(reached)
    for _ in range(2):
        firm = (x for x in said if x.source.active and x.source.relation != "unread")
        reached = reached.union(*(x.names for x in firm if x.names & reached))
    return [x for x in said if x.names & (reached if x.source.active else own)]


def _still_meant(said: list[_Said]) -> list[Formula]:
    """What the text said earlier, other than bounds on a name that has had a new range since."""
    found, renewed = [], set()
    for x in reversed(said):
        name = x.source.bound[0] if x.source.bound else None
        if x.source.active:
            renewed.add(name)
        elif x.source.relation == "==" and not x.source.scope.open:
            continue
        elif x.source.compares and not x.opaque and (name is None or name not in renewed):
            found.append(x.link)
    return found[::-1]


def _openness(
    context: Context, link: Formula, said: list[_Said], given: list[_Said], terms: dict[str, Term]
) -> tuple[str, list[Formula]]:
    """Why the text may mean less than the whole range, and the tacit limits that it may mean."""
    names = [name for name in link.names if name not in terms]
    left, right = (set(side.names) for side in link.args)
    for x in said:
        if x.source.relation == "particular" and x.source.active and x.link.args[0].text in names:
            return f"{x.link.args[0]} stands for a particular value", []
    kinks = [
        {x for x in side.walk() if x.kind == "call" and x.text in _PIECEWISE} for side in link.args
    ]
    piecewise = kinks[0] != kinks[1]
    if link.text == "==" and not piecewise:
        return "", []
    for x in said:
        unread = x.source.relation == "unread" or x.opaque
        if unread and x.source.active and (shared := x.names.intersection(names)):
            return f"the text has a condition on {_listed(shared)} that could not be used", []
    given = [x for x in given if x.source.cued or x.source.bound]
    given += (x for x in said if x.source.active and x.source.relation == "any")
    if loose := [name for name in names if not any(name in x.names for x in given)]:
        return f"the text gives no range for {_listed(loose)}", []
    linked = {name for x in given if len(x.names) > 1 for name in x.names}
    here = {name for x in given if x.source.sentence is context.sentence for name in x.names}
    near = {n for x in given if x.source.passage.open for n in x.names}
    if len(names) > 1 and left - right - linked - here and right - left - linked - here:
        return f"it may rest on how {_listed(left ^ right)} are related", []
    if (
        any(side.kind == "name" and side.text not in linked | here for side in link.args)
        and left != right
    ):
        return "it may be a fact about the variable, rather than follow from its range", []
    # "Let eps > 0", said long ago, does not rule out that eps is meant to be small.
    tacit = []
    for name in names:
        own = [x for x in given if name in x.names]
        bounds = [x.source.bound for x in own]
        if name not in near and not is_count(name) and set(bounds) == {(name, "lower")}:
            limit = next(side for side in own[-1].link.args if not side.names)
            tacit.append(f.relate(f.name(name), "<=", f.add(limit, Formula("number", text="0.1"))))
    return "", tacit


def _listed(names: Iterable[str]) -> str:
    *others, last = sorted(names)
    return f"{', '.join(others)} and {last}" if others else last
