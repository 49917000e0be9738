"""Decides what each link of a chain does: define, assume or claim."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

from dpverify.core import formula as f
from dpverify.core.latex import vocabulary as v
from dpverify.core.latex.tokens import Token, Unreadable
from dpverify.documents.meaning import cues, membership
from dpverify.documents.meaning.context import Context, Definition, Origin, Reach
from dpverify.documents.meaning.directives import Marks
from dpverify.documents.meaning.expressions import Expression, plain, read
from dpverify.documents.meaning.questions import Resolver, ask, written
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
        #: Whether the name at the start was defined by this chain.
        self.defining = False

    def steps(self) -> list[Step]:
        if not self.signs:
            self._mention()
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

    def _reach(self) -> Reach:
        if (
            self.cue.kind in ("if", "for", "with")
            or self.phrase.trailing
            and self.cue.word != "where"
        ):
            return "sentence" if self.phrase.trailing else "paragraph"
        return "block"

    def _mention(self) -> None:
        """ "Let x be" and "for all x" start afresh with x."""
        side = self.sides[0]
        introduced = self.cue.word == "let" and re.match(r"\s*(be|denote)\b", self.phrase.after)
        free = self.cue.universal and self.cue.conditions
        if isinstance(side, Expression) and side.name and (introduced or free):
            self._free(side.name)

    def _free(self, name: str) -> None:
        if self.context.definition(name, lapsed=True):
            place = self.setting.sources.place(self.start, self.start)
            self.context.define(name, Definition(None, place, self.context.scope(self._reach())))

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
                    self._free(member.name)
                steps = []
                for relation, other in found:
                    if relation == "integer":
                        self.context.assume(member, relation, member, self._reach())
                    else:
                        steps.append(self._relation(index, member, relation, other))
                return steps
        if sign in _VAGUE or sign in (r"\in", r"\notin", r"\sim", r"\to"):
            self._unread(index)
        return [vague] if sign in _VAGUE else []

    def _unread(self, index: int) -> None:
        """Note that the text says something of these variables that cannot be used."""
        tokens = self.tokens[index] + self.tokens[index + 1]
        sides = [side for side in self.sides[index : index + 2] if isinstance(side, Expression)]
        names = [name for side in sides for name in side.names]
        if self.cue.conditions or len(sides) == 2 or any(side.name for side in sides):
            letters = [t.text for t in tokens if t.kind == "name"] * self.cue.conditions
            about = plain(f.add(*map(f.name, dict.fromkeys(names + letters))))
            self.context.assume(about, "unread", about, self._reach())
        if (
            self.cue.conditions
            and isinstance(first := self.sides[index], Expression)
            and first.name
        ):
            self._free(first.name)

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
        reason = ""
        if forced or not left.names and not right.names:
            pass
        elif sign == "=:":
            reason = self._define(index, right, left, "stated", "lasting")
        elif sign == ":=":
            reason = self._define(index, left, right, "stated", "lasting")
        elif relation == "==":
            reason = self._equation(index, left, right)
        else:
            reason = self._inequality(left, relation, right)
        if reason:
            return self._step(index, left, relation, right, "assumed", reason)
        return self._claim(index, left, relation, right, forced)

    def _equation(self, index: int, left: Expression, right: Expression) -> str:
        """Why the equation is no claim, if it is none."""
        context, cue = self.context, self.cue
        key = _key(left)
        if index and (theorem := context.theorem) and left.name in left.terms and not right.terms:
            context.define(left.name, Definition(right, self._place(index), theorem, "implied"))
            return "the theorem states it"
        if index or not key or left.name in right.names:
            return (
                self._hypothesis(left, "==", right)
                if not index and cue.kind in ("if", "assume")
                else ""
            )
        old = context.definition(key)
        if self.signs[0].text == r"\approx":
            return "" if old and old.origin != "case" or left.terms else "it gives a rough value"
        derived = bool(old and old.value and old.value.names)
        restated = derived and (cue.carried or cue.word in ("write", "writing", "where", "given"))
        if cue.conditions and not restated:
            if cue.kind == "define" and cue.word != "where" and right.names:
                return self._define(0, left, right, "stated", "lasting")
            return self._define(
                0, left, right, "case" if cue.kind != "define" else "stated", self._reach()
            )
        if left.terms and not (key.endswith("()") or context.theorem):
            return ""
        if old is None or old.value is None:
            if left.name in Resolver(context)(right).names:
                return ""  # A rearrangement of an earlier definition.
            brief = right.is_literal or bool(right.name) or cue.kind == "with"
            return self._define(0, left, right, "implied", "paragraph" if brief else "block")
        settled = not Resolver(context)(old.value).names
        if old.value.is_literal or old.origin == "case" and not old.value.names:
            is_new = (
                right.is_literal
                or cue.kind != "conclude"
                and (cue.kind == "with" or bool(Resolver(context)(right).names))
            )
            if is_new and (not right.is_literal or old.value.is_literal or cue.kind == "with"):
                return self._define(0, left, right, "case", "paragraph")
        elif right.is_literal and (cue.kind == "with" or not settled and cue.kind != "conclude"):
            return self._define(0, left, right, "case", "paragraph")
        return ""

    def _define(
        self, index: int, target: Expression, value: Expression, origin: Origin, reach: Reach
    ) -> str:
        key = _key(target)
        if not key or target.name in value.names:
            return self._hypothesis(target, "==", value)
        if index == 0 and value.terms:  # In `Z = \sum_i w_i = 1 + e`, the closed form is the value.
            value = next(self._closed_sides(), value)
        if target.name in Resolver(self.context, keep=[key])(value).names:
            self.context.forget_definitions_using(target.name, value.names)
        term = target.terms.get(target.name)
        parameters = tuple(arg.text for arg in term.args) if term and key != target.name else ()
        scope = self.context.scope(reach)
        entry = Definition(value, self._place(index), scope, origin, parameters)
        self.context.define(key, entry)
        self.defining = True
        return f"sets a case for {target.name}" if origin == "case" else f"defines {target.name}"

    def _closed_sides(self) -> Iterator[Expression]:
        """The later sides without opaque terms, as far as the chain is one of equations."""
        for sign, side in zip(self.signs, self.sides[1:], strict=True):
            if sign.text not in ("=", ":="):
                return
            if _is_closed(side):
                yield side

    def _hypothesis(self, left: Expression, relation: str, right: Expression) -> str:
        self.context.assume(left, relation, right, self._reach())
        return "a condition"

    def _inequality(self, left: Expression, relation: str, right: Expression) -> str:
        """Why the inequality is no claim, if it is none."""
        cue = self.cue
        lone = [side.name for side in (left, right) if side.name and not side.terms]
        simple = bool(lone) and all(side.name in lone or not side.names for side in (left, right))
        conditions = cue.conditions and not (cue.carried and self._ends_sentence())
        if self.defining and not Resolver(self.context)(left).names:
            return ""
        if not conditions and (not simple or cue.kind == "conclude") and not self.phrase.implied:
            return ""
        for name in lone if simple and not self.defining else ():
            old = self.context.definition(name)
            fixed = bool(old and old.value and (old.value.is_literal or old.origin == "case"))
            if (
                cue.universal
                or cue.word in ("let", "fix")
                or fixed
                and (conditions or not _is_reminder(self.phrase))
            ):
                self._free(name)
            elif old and not conditions:
                return ""
        return self._hypothesis(left, relation, right)

    def _ends_sentence(self) -> bool:
        """In "For x > 0, A.", A is the main clause."""
        local = self.cue.kind in ("if", "for") and not self.phrase.trailing
        return local and not re.match(
            r"\s*(,|and\b|then\b|we\b|the\b|it\b|this\b)", self.phrase.after
        )

    def _claim(
        self, index: int, left: Expression, relation: str, right: Expression, forced: bool = False
    ) -> Step:
        step = self._step(index, left, relation, right, "unknown", "")
        question = self._question(index, left, relation, right, forced)
        sign, before = self.signs[index].text, self.sides[max(index - 1, 0)]
        solving = cues.SOLVING.search(self.phrase.lead) or re.match(r"\s*iff\b", self.phrase.after)
        required = solving or self.cue.conditions and not self.defining or relation == "!="
        if question.terms and question.doubt or question.doubt == _DENIED:
            step = replace(step, status="skipped")
        elif sign == r"\approx" and question.link.names:
            step = replace(step, status="skipped")
        elif required and (not index or relation != "==") and not forced and question.link.names:
            question = replace(question, openness="an equation to solve, or a requirement")
            step = replace(step, status="assumed")
        if sign != r"\approx" and (question.lopsided or step.status == "assumed"):
            self.context.assume(left, relation, right, "block", firm=False)
        self.context.claims += 1
        equations = index and {sign, self.signs[index - 1].text} == {"="}
        if equations and _is_closed(before) and right is self.sides[index + 1]:
            step = replace(
                step, bypass=ask(self.context, self.setting.sources, before, "==", right)
            )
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
        elif relation != "==" and (hedge := cues.HEDGING.search(clause)):
            openness = openness or f'the text says "{hedge[0]}"'
        changes = {"approximate": sign == r"\approx", "rounded_left": index > 0}
        earlier = question.earlier and replace(question.earlier, **changes)
        return replace(question, doubt=doubt, openness=openness, earlier=earlier, **changes)

    def _bridge(self, index: int) -> list[Step]:
        """In `a = \\int ... = b`, neither link can be checked, but `a = b` can."""
        right = self.sides[index + 1]
        if not index or not self._is_closed(right) or self._is_closed(self.sides[index]):
            return []
        for start in range(index, -1, -1):
            left = self.sides[start]
            if self.signs[start].text != "=" or start == 0 and self.defining:
                break
            if (
                self._is_closed(left)
                and isinstance(left, Expression)
                and isinstance(right, Expression)
            ):
                question = self._question(index, left, "==", right)
                step = self._step(index, left, "==", right, "unknown", "")
                return [] if question.lopsided else [replace(step, question=question)]
        return []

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
        self.context.add_variant(value, _STATEMENT, last.formula)
        line = self._place(len(self.signs) - 1).line
        question = replace(question, uses=(*question.uses, f"the right side from line {line}"))
        claim = str(f.relate(value.formula, "==", last.formula))
        return [] if question.lopsided else [Step(entry.place, claim, question=question)]


def _key(target: Expression) -> str:
    """What an equation with this left side would define: `x`, or `f()` for `f(x)`."""
    term = target.terms.get(target.name)
    if term and term.args and all(arg.kind == "name" for arg in term.args):
        return f"{term.head}()"
    return target.name


def _is_closed(side: Expression | Unreadable) -> TypeGuard[Expression]:
    if not isinstance(side, Expression) or side.terms:
        return False
    return (
        all(node.kind != "tuple" or node.args[-1].text != "oo" for node in side.formula.walk())
        and side.formula.kind != "tuple"
    )


def _is_reminder(phrase: Phrase) -> bool:
    return bool(re.search(r"\b(since|because|as|note that|recall that)\s*$", phrase.before, re.I))
