"""Makes a step of each link of a chain."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeGuard

from dpverify.core import formula as f
from dpverify.core.latex import vocabulary as v
from dpverify.core.latex.tokens import Token, Unreadable
from dpverify.documents.meaning import cues, domains, membership, units
from dpverify.documents.meaning.context import Context
from dpverify.documents.meaning.directives import Marks
from dpverify.documents.meaning.expressions import Expression, plain, read
from dpverify.documents.meaning.questions import Resolver, ask, written
from dpverify.documents.meaning.roles import Roles
from dpverify.documents.meaning.sentences import Phrase
from dpverify.documents.reading.sources import Place, Sources
from dpverify.documents.steps import Question, Status, Step

_SIGNS = {**v.RELATIONS, ":=": "==", "=:": "==", r"\approx": "==", r"\questeq": "=="}
#: Relations of size that have no exact meaning.
_VAGUE = {r"\ll", r"\gg", r"\lesssim", r"\gtrsim", r"\asymp", r"\propto"}
_DENIED = "the text may not be asserting it"
_STATEMENT = "the theorem's formula is taken from the end of its proof"


@dataclass(frozen=True, slots=True)
class Setting:
    context: Context
    sources: Sources
    marks: Marks
    functions: Collection[str]


class Chain:
    """Link i joins side i to side i + 1."""

    def __init__(self, setting: Setting, phrase: Phrase, retracted: bool) -> None:
        self.setting, self.context, self.phrase = setting, setting.context, phrase
        self.tokens, self.signs = phrase.statement.sides, phrase.statement.relations
        self.start = min(token.start for token in phrase.statement.tokens)
        self.retracted = retracted
        self.cue = phrase.cue
        self.sides = [self._read(side) for side in self.tokens]
        self.roles = Roles(self.context, phrase, setting.sources.place(self.start, self.start))

    @property
    def names(self) -> set[str]:
        return {name for side in self.sides if isinstance(side, Expression) for name in side.names}

    @property
    def subject(self) -> Expression | None:
        """The first side, if it is just a variable."""
        side = self.sides[0]
        return side if isinstance(side, Expression) and side.name else None

    def steps(self) -> list[Step]:
        for side in self.sides:
            self.roles.note_particular(side)
        self.roles.note_array(self.sides[0])
        if not self.signs:
            self.roles.mention(self.sides[0])
            return []
        steps = self._against_theorem()
        for index, sign in enumerate(self.signs):
            if self.setting.marks.at(self._span(index)[0]) == "skip":
                steps.append(Step(self._place(index), "", "skipped", "a comment skips it"))
            elif sign.text in _SIGNS:
                steps += self._link(index) + self._bridge(index)
            else:
                steps += self._other(index)
        return [] if self.phrase.implied else steps

    def _read(self, tokens: Sequence[Token]) -> Expression | Unreadable:
        if not tokens:
            return Unreadable("One side of the relation is not in this formula.", self.start)
        return read(tokens, max(token.end for token in tokens), self.setting.functions)

    def _readable(self, tokens: Sequence[Token]) -> Expression | None:
        found = self._read(tokens)
        return found if isinstance(found, Expression) else None

    def _span(self, index: int) -> tuple[int, int]:
        tokens = self.tokens[index + 1] or [self.signs[index]]
        return tokens[0].start, max(token.end for token in tokens)

    def _place(self, index: int) -> Place:
        return self.setting.sources.place(*self._span(index))

    def _other(self, index: int) -> list[Step]:
        """A relation that formula text has no sign for."""
        sign, member = self.signs[index].text, self.sides[index]
        vague = Step(self._place(index), "", "skipped", f"{sign} has no exact meaning")
        if sign == r"\in" and isinstance(member, Expression) and member.formula.kind != "tuple":
            found = membership.bounds(self.tokens[index + 1], self._readable)
            if found is not None:
                if (
                    member.name
                    and self.cue.kind != "conclude"
                    and (not found or self.cue.universal)
                ):
                    self.roles.free(member.name)
                if self.roles.is_excluded:
                    self._unread(index, everything=True)
                    return []
                if not found and self.cue.universal:
                    self.context.widen(member, self.roles.reach)
                if not found:
                    self.context.assume(member, "any", member, self.roles.reach)
                steps = []
                for relation, other in found:
                    if relation == "integer":
                        self.context.assume(member, relation, member, self.roles.reach)
                    else:
                        steps.append(self._relation(index, member, relation, other))
                return steps
        if sign in _VAGUE or sign in (r"\in", r"\notin", r"\sim", r"\to"):
            self._unread(index)
        return [vague] if sign in _VAGUE else []

    def _unread(self, index: int, *, everything: bool = False) -> None:
        """Note that the text says something of these variables that cannot be used."""
        tokens = self.tokens[index] + self.tokens[index + 1]
        sides = [side for side in self.sides[index : index + 2] if isinstance(side, Expression)]
        names = [name for side in sides for name in side.names]
        if self.cue.conditions or len(sides) == 2 or any(side.name for side in sides):
            letters = [t.text for t in tokens if t.kind == "name"] * (
                everything or self.cue.conditions
            )
            about = plain(f.add(*map(f.name, dict.fromkeys(names + letters))))
            self.context.assume(about, "unread", about, self.roles.reach)
        first = self.sides[index]
        if not everything and self.cue.conditions and isinstance(first, Expression) and first.name:
            self.roles.free(first.name)

    def _link(self, index: int) -> list[Step]:
        left, right = self.sides[index : index + 2]
        if isinstance(left, Unreadable) or isinstance(right, Unreadable):
            self._unread(index)
            problem = right if isinstance(right, Unreadable) else left
            return [Step(self._place(index), "", "skipped", f"not read: {problem}")]
        relation = _SIGNS[self.signs[index].text]
        lefts, rights = left.components(), right.components()
        if len(lefts) != len(rights) or len(lefts) > 1 and relation == "!=":
            self._unread(index)
            reason = "a list is not compared with a list of the same length"
            return [self._step(index, left, relation, right, "skipped", reason)]
        return [self._relation(index, a, relation, b) for a, b in zip(lefts, rights, strict=True)]

    def _step(
        self, index: int, left: Expression, sign: str, right: Expression, status: Status, why: str
    ) -> Step:
        terms = written(self.setting.sources, {**left.terms, **right.terms}.items())
        claim = str(f.relate(left.formula, sign, right.formula))
        return Step(self._place(index), claim, status, why, terms=terms)

    def _relation(self, index: int, left: Expression, relation: str, right: Expression) -> Step:
        sign = self.signs[index].text
        terms = {**left.terms, **right.terms}.values()
        if any(term.kind == "asymptotic notation" for term in terms):
            reason = "asymptotic notation leaves its constants open"
            return self._step(index, left, relation, right, "skipped", reason)
        forced = self.setting.marks.at(self._span(index)[0]) == "check"
        if forced or not left.names and not right.names:
            return self._claim(index, left, relation, right, forced)
        if self.roles.is_excluded:
            self._unread(index, everything=True)
            return self._step(index, left, relation, right, "skipped", "the text rules it out")
        value, place = right, self._place(index)
        if index == 0 and right.terms:  # In `Z = \sum_i w_i = 1 + e`, the closed form is the value.
            value = next(self._closed_sides(), right)
            place = self._place(next((i for i, x in enumerate(self.sides[1:]) if x is value), 0))
        if index == 0 and right is self.sides[1]:  # If the chain has a slip, either may be meant.
            others = [side for side in self._closed_sides() if side is not value][-2:]
            meant = {f"{left.formula} is {side.formula}": side.formula for side in others}
            value = replace(value, variants={**value.variants, **meant}) if meant else value
        if sign == "=:":
            reason = self.roles.define(right, left, place, "stated", "lasting")
        elif sign == ":=":
            reason = self.roles.define(left, value, place, "stated", "lasting")
        elif relation != "==":
            reason = self.roles.inequality(left, relation, right)
        elif index:
            reason = self.roles.later_equation(left, right, place)
        elif sign == "=" and self.roles.may_replace(left, right):
            step = self._claim(index, left, relation, right, replacing=True)
            self.roles.define(left, value, place, "implied", "block")
            return step
        else:
            reason = self.roles.equation(left, value, place, rough=sign == r"\approx")
        if terms and not self.roles.defining and (reason or cues.SOLVING.search(self.phrase.lead)):
            self._unread(index, everything=True)
        if reason:
            return self._step(index, left, relation, right, "assumed", reason)
        return self._claim(index, left, relation, right)

    def _closed_sides(self) -> Iterator[Expression]:
        """The later sides without opaque terms, as far as the chain is one of equations."""
        for sign, side in zip(self.signs, self.sides[1:], strict=True):
            if sign.text not in ("=", ":="):
                return
            if _is_closed(side):
                yield side

    def _claim(
        self,
        index: int,
        left: Expression,
        relation: str,
        right: Expression,
        forced: bool = False,
        *,
        replacing: bool = False,
    ) -> Step:
        step = self._step(index, left, relation, right, "unknown", "")
        question = self._question(index, left, relation, right, forced)
        if not forced and domains.is_linear_algebra(self.context, question.link):
            return replace(step, status="skipped", reason="matrices and vectors are not checked")
        sign = self.signs[index].text
        solving = cues.SOLVING.search(self.phrase.lead) or cues.SOMETIMES.match(self.phrase.after)
        required = solving or self.cue.conditions and not self.roles.defining or relation == "!="
        if replacing:
            question = replace(question, doubt="it may be a new definition")
            return replace(step, status="assumed", question=question)
        rough = sign == r"\approx" and question.link.names
        if question.terms and question.doubt or question.doubt == _DENIED or rough:
            step = replace(step, status="skipped")
        elif required and (not index or relation != "==") and not forced and question.link.names:
            question = replace(question, openness="an equation to solve, or a requirement")
            step = replace(step, status="assumed")
        if sign != r"\approx" and (question.lopsided or step.status == "assumed"):
            self.context.assume(left, relation, right, "block", firm=False)
        self.context.claims += 1
        before = self._closed_before(index) if sign == "=" else None
        if before and right is self.sides[index + 1]:
            bypass = ask(self.context, self.setting.sources, before, "==", right)
            step = replace(step, bypass=bypass)
        return replace(step, question=question)

    def _question(
        self, index: int, left: Expression, relation: str, right: Expression, forced: bool = False
    ) -> Question:
        question = ask(self.context, self.setting.sources, left, relation, right)
        sign, clause = self.signs[index].text, self.phrase.clause
        doubt, openness = question.doubt, question.openness
        if forced:
            openness = ""
        elif self.retracted or sign == r"\questeq" or cues.DENYING.search(clause):
            doubt = doubt or _DENIED
        elif unreal := domains.doubt(self.context, question.link):
            doubt = doubt or unreal
        elif relation == "!=" and question.link.names:
            doubt = doubt or "it may only mean that the sides differ somewhere"
        elif question.link.names and not question.uses and cues.CHOSEN.search(clause):
            doubt = doubt or "it rests on a choice that the text makes elsewhere"
        elif relation == "==" and question.link.names and (loose := cues.LOOSE.search(clause)):
            doubt = doubt or f'the text says "{loose[0]}"'
        elif relation != "==" and (hedge := cues.HEDGING.search(clause)):
            openness = openness or f'the text says "{hedge[0]}"'
        elif cues.WORDED.search(self.phrase.lead):
            openness = openness or "the sentence has a condition in words"
        if not forced and sign == "=":
            doubt = doubt or units.doubt(self.phrase.statement, index)
        if index == len(self.signs) - 1 and relation == "==":
            others = units.readings(question.link, self.phrase.after)
            question = replace(question, variants=(*question.variants, *others))
        decimals = partial(replace, approximate=sign == r"\approx", rounded_left=index > 0)
        earlier = question.earlier and decimals(question.earlier)
        return decimals(question, doubt=doubt, openness=openness, earlier=earlier)

    def _bridge(self, index: int) -> list[Step]:
        """In `a = \\int ... = b`, neither link can be checked, but `a = b` can."""
        right = self.sides[index + 1]
        if not index or not self._is_closed(right) or self._is_closed(self.sides[index]):
            return []
        left = self._closed_before(index + 1)
        if left is None or not isinstance(right, Expression):
            return []
        question = self._question(index, left, "==", right)
        step = self._step(index, left, "==", right, "unknown", "")
        return [] if question.lopsided else [replace(step, question=question)]

    def _closed_before(self, position: int) -> Expression | None:
        """The nearest closed side that equations join to the side at `position`."""
        for start in range(position - 1, max(position - 20, self.roles.defining - 1), -1):
            side = self.sides[start]
            if self.signs[start].text != "=":
                break
            if isinstance(side, Expression) and self._is_closed(side):
                return side
        return None

    def _is_closed(self, side: Expression | Unreadable) -> bool:
        resolve = Resolver(self.context)
        return isinstance(side, Expression) and _is_closed(Expression(resolve(side), resolve.terms))

    def _against_theorem(self) -> list[Step]:
        """Where a proof derives its theorem's formula through opaque steps, compare the two."""
        first, last = self.sides[0], self.sides[-1]
        entry = self.context.definition(first.name) if isinstance(first, Expression) else None
        stated = entry and entry.origin == "implied" and entry.scope.is_theorem
        if not (entry and entry.value and stated and self.context.in_proof and _is_closed(last)):
            return []
        if {sign.text for sign in self.signs} != {"="} or all(map(self._is_closed, self.sides)):
            return []
        value = entry.value
        others = [side.formula for side in self._closed_sides()][:-1]
        variants = {f"the proof ends with {other}": other for other in others}
        derived = replace(last, variants={**last.variants, **variants})
        question = self._question(0, value, "==", derived)
        self.context.add_variant(value.formula, _STATEMENT, last.formula)
        line = self._place(len(self.signs) - 1).line
        uses = (*question.uses, f"the right side from line {line}")
        question = replace(question, uses=uses, circular=True)
        claim = str(f.relate(value.formula, "==", last.formula))
        return [] if question.lopsided else [Step(entry.place, claim, question=question)]


def _is_closed(side: Expression | Unreadable) -> TypeGuard[Expression]:
    if not isinstance(side, Expression) or side.terms:
        return False
    return (
        all(node.kind != "tuple" or node.args[-1].text != "oo" for node in side.formula.walk())
        and side.formula.kind != "tuple"
    )
