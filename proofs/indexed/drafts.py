"""A proof about families as it is being written, and the routine steps that make it readable."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.rules.step import Step
from dpverify.proofs.checker.families import canonical, instance, term_at
from dpverify.proofs.checker.frames import Frame
from dpverify.proofs.checker.indexed import after, is_compound
from dpverify.proofs.checker.ledger import Ledger, Proof, Rejected
from dpverify.symbolic.provers import find_proof

_MAX_INSTANCES = 27
#: Which assumptions to bring in: none; those without sums; all; all, with what defines them.
NONE, PLAIN, ALL, DEEP = range(4)
FAILED = (Rejected, Undecided)


class Trial(Ledger):
    """A ledger that asks the provers, and stops at the first gap."""

    def __init__(self, work: int) -> None:
        super().__init__(self._find)
        self._work = work
        self._found: dict[Any, Proof | None] = {}
        #: The last goal that had no proof.
        self.gap: Goal | None = None

    def _find(self, goal: Goal, origin: Any) -> Proof | None:
        key = goal.sign, goal.scope.facts, goal.scope.integers
        if key not in self._found:
            self._found[key] = find_proof(goal, work=self._work)
        self.gap = self.gap if self._found[key] else goal
        return self._found[key]

    def lacks(self, what: str) -> None:
        raise Rejected(what)


@dataclass(frozen=True, eq=False)
class Draft:
    """The steps so far, which the checker has accepted, and the frame that they lead to."""

    frame: Frame
    steps: tuple[Step, ...] = ()
    #: What has been tried already, here or in a frame around this one.
    tried: frozenset[Any] = frozenset()

    def then(self, rule: str, **step: Any) -> Draft:
        step = {"rule": rule, "proofs": {}, **step}
        return replace(self, frame=after(self.frame, [step]), steps=(*self.steps, step))

    def marked(self, key: Any) -> Draft:
        return replace(self, tried=self.tried | {key})

    def within(self, frame: Frame) -> Draft:
        """A draft for an inner frame. More is known there, so what failed may be tried again."""
        return Draft(frame, (), frozenset(key for key in self.tried if key[0] == "done"))

    def inside(self, node: Formula) -> tuple[Draft, Formula]:
        """A draft for any one term of a sum, and that term."""
        frame, index = self.frame.over(node.span, {})
        return self.within(frame), term_at(node, index)

    def terms(self, node: Formula, relation: str | None, inner: Draft) -> Draft:
        steps = list(inner.steps)
        return self.then("terms", sum=str(node), relation=relation, steps=steps, range={})

    def value(self, formula: Formula) -> Value:
        return self.frame.value(formula, {})

    def holds(self, relation: Formula) -> bool:
        try:
            self.frame.need(*self.frame.sign(relation, {}), {})
        except FAILED:
            return False
        return True

    def sums_in(self, value: Value) -> dict[str, Formula]:
        meaning = self.frame.stand_ins.meaning
        found = ((name, meaning.get(name)) for name in sorted(value.names))
        return {name: node for name, node in found if node is not None and node.is_call("Sum")}

    def with_plain_assumptions(self) -> Draft:
        """With the assumptions about particular members and sums, which have no index to pick."""
        draft = self
        for number, link in enumerate(self.frame.given):
            if is_compound(link) and not link.quantified()[1]:
                with suppress(*FAILED):
                    draft = draft.ready(link)
                draft = draft.assuming(number, (), DEEP)
        return draft

    def ready(self, formula: Formula, reach: int = DEEP) -> Draft:
        """With what it takes to read `formula`: the assumptions on its members, and that its
        sums are defined, with their signs where those are evident."""
        draft = self
        for number, at in self.matches(formula) if reach else ():
            if reach > PLAIN or not _outermost_sums(self.frame.given[number]):
                draft = draft.assuming(number, at, reach)
        for node in _outermost_sums(formula):
            draft = draft._opened(node, reach)
        return draft

    def assuming(self, number: int, at: tuple[Formula, ...], reach: int) -> Draft:
        """With an instance of an assumption, if its indices are in range and it is defined."""
        key = number, tuple(map(canonical, at))
        if ("done", key) in self.tried or (reach, key) in self.tried:
            return self
        link, draft = self.frame.given[number], self.marked((reach, key))
        for index in at:
            _, first, last = link.args[0].span
            if not all(
                self.holds(f.relate(*x)) for x in ((first, "<=", index), (index, "<=", last))
            ):
                return draft
            link = instance(link, index)
        for effort in (NONE, ALL) if reach == DEEP else (NONE,):
            try:
                step = draft.ready(link, effort).then("assumption", of=number, at=[*map(str, at)])
                return step.marked(("done", key))
            except FAILED:
                continue
        return draft

    def matches(self, formula: Formula) -> Iterator[tuple[int, tuple[Formula, ...]]]:
        for number, link in enumerate(self.frame.given):
            if link.quantified()[1]:
                choices = itertools.product(*self.candidates(link, formula))
                yield from ((number, at) for at in itertools.islice(choices, _MAX_INSTANCES))

    def candidates(self, link: Formula, formula: Formula) -> list[list[Formula]]:
        """For each index of `link`, the values that give it a subscript found in `formula`."""
        inner, spans = link.quantified()
        seen = self.subscripts(formula)
        found = []
        for index, *_ in spans:
            uses = [(place, x) for place, x in _subscripts(inner) if x.names == (index.text,)]
            bare = [(place, x) for place, x in uses if x == index]
            values = []
            for (place, use), (other, subscript) in itertools.product(bare or uses, seen):
                if place == other:
                    offset = use.substitute({index.text: f.number(0)})
                    values.append(self.value(f.sub(subscript, offset)))
            found.append([self.frame.stand_ins.formula(x) for x in dict.fromkeys(values)])
        return found

    def subscripts(self, formula: Formula) -> list[tuple[tuple[str, int], Formula]]:
        """Those that hold no bound index, each with its family and position."""
        known = self.frame.variables
        return [(place, x) for place, x in _subscripts(formula) if known.issuperset(x.names)]

    def _opened(self, node: Formula, reach: int) -> Draft:
        first, last = self.frame.limits(node.span, {})
        if evident(first - last, ">", self.frame.scope):
            return self
        draft = self
        if (steps := (last - first).rational) is not None:
            for i in range(min(int(steps) + 1, 16)):
                draft = draft.ready(term_at(node, f.add(node.span[1], f.number(i))), reach)
        if canonical(node) not in draft.frame.sums:
            inner, term = draft.inside(node)
            try:
                draft = draft.terms(node, None, inner.ready(term, NONE))
            except FAILED:
                draft = draft.terms(node, None, inner.ready(term, max(reach, PLAIN)))
        for name, part in draft.sums_in(draft.value(node)).items():
            if ("signed", name) not in draft.tried:
                draft = draft.marked(("signed", name))._signed(part)
        return draft

    def _signed(self, node: Formula) -> Draft:
        try:
            inner, term = self.inside(node)
            inner = inner.ready(term, PLAIN)
            for relation in (">", ">="):
                filled = relation != ">" or self.holds(f.relate(node.span[1], "<=", node.span[2]))
                if evident(inner.value(term), relation, inner.frame.scope) and filled:
                    return self.terms(node, relation, inner)
        except FAILED:
            pass
        return self


def _subscripts(formula: Formula) -> list[tuple[tuple[str, int], Formula]]:
    if formula.is_call("Sum"):
        bound = formula.span[0].text
        return [(place, x) for place, x in _subscripts(formula.args[0]) if bound not in x.names]
    if formula.kind == "index":
        return [((formula.args[0].text, k), x) for k, x in enumerate(formula.args[1:])]
    return [found for arg in formula.args for found in _subscripts(arg)]


def _outermost_sums(formula: Formula) -> list[Formula]:
    if formula.is_call("Sum"):
        return [formula]
    return list(dict.fromkeys(found for arg in formula.args for found in _outermost_sums(arg)))
