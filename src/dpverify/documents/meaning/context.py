"""What is defined and assumed at a point of a document, and how long each of those lasts."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.documents.meaning.expressions import Expression, plain
from dpverify.documents.reading.pieces import Break
from dpverify.documents.reading.sources import Place

#: `block` is the innermost environment, numbered item or section. `lasting` is the whole
#: document, unless a theorem, proof or example is open.
Reach = Literal["sentence", "paragraph", "block", "lasting"]
Origin = Literal["stated", "case", "implied"]

_THEOREMS = {"theorem", "lemma", "proposition", "corollary", "claim", "fact", "thm", "lem", "prop"}
_CLOSED = _THEOREMS | {"proof", "example", "exercise", "problem", "remark", "solution"}
#: How many conditions, and how many values of one name, are remembered.
_MEMORY, _VALUES = 80, 8


@dataclass(eq=False)
class Scope:
    kind: str
    level: int = 0
    open: bool = True
    #: Whether a bold word in the prose opened it, so that nothing closes it but the next one.
    informal: bool = False

    @property
    def is_theorem(self) -> bool:
        return self.kind in _THEOREMS


@dataclass(eq=False)
class Definition:
    """A name's value. Without a value it hides earlier ones: the name is a variable again."""

    value: Expression | None
    place: Place
    scope: Scope
    #: `stated` by "let", a `case` by "for" or "take", or `implied` by a bare equation.
    origin: Origin = "stated"
    parameters: tuple[str, ...] = ()
    #: The section or block in which it stands, which it may outlast.
    section: Scope | None = None
    #: Whether it gives the value of an opaque term, which only a theorem does.
    is_opaque: bool = False
    sentence: Scope | None = None


@dataclass(eq=False)
class Condition:
    """A comparison, or `integer`, `matrix`, `vector`, `any`, `signed`, `particular`, `unread`."""

    left: Expression
    relation: str
    right: Expression
    scope: Scope
    #: The paragraph or theorem, and the sentence, in which it was stated.
    passage: Scope
    sentence: Scope
    #: Whether it is assumed, rather than only said and not checked.
    firm: bool = True
    #: The number of claims before it.
    claims: int = 0
    #: Whether the prose marks it as an assumption. A bare `a <= b` may just be a fact.
    cued: bool = True
    hidden_by: list[Scope] = field(default_factory=list)

    @property
    def compares(self) -> bool:
        return not self.relation.isalpha()

    @property
    def active(self) -> bool:
        return self.firm and self.scope.open and not any(s.open for s in self.hidden_by)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset((*self.left.names, *self.right.names))

    def hide(self, scope: Scope) -> None:
        """It does not apply while `scope` is open."""
        self.hidden_by = [*(s for s in self.hidden_by if s.open), scope]

    @cached_property
    def bound(self) -> tuple[str, str] | None:
        """The name and `lower` or `upper`, if this compares one name with a number."""
        if self.relation[0] in "<>":
            for one, other, lower in ((self.left, self.right, ">"), (self.right, self.left, "<")):
                if one.name and not other.names:
                    return one.name, "lower" if self.relation[0] == lower else "upper"
        return None


class Context:
    def __init__(self) -> None:
        self._stack = [Scope("document")]
        self.paragraph, self.sentence = Scope("paragraph"), Scope("sentence")
        self._theorem: Scope | None = None
        self._definitions: dict[str, deque[Definition]] = {}
        self.conditions: deque[Condition] = deque(maxlen=_MEMORY)
        self.claims = 0
        #: The latest sentence that supposed a case.
        self.supposition: Scope | None = None

    @property
    def theorem(self) -> Scope | None:
        """The theorem whose statement is being read."""
        inner = next((s for s in reversed(self._stack[-10:]) if s.kind in _CLOSED), None)
        return inner if inner and inner.kind in _THEOREMS else None

    @property
    def in_proof(self) -> bool:
        return any(scope.kind == "proof" for scope in self._stack[-10:])

    @property
    def passage(self) -> Scope:
        return self.theorem or self.paragraph

    def scope(self, reach: Reach) -> Scope:
        if reach == "sentence":
            return self.theorem or self.sentence
        if reach == "paragraph":
            return self.passage
        kinds = _CLOSED if reach == "lasting" else _CLOSED | {"section", "item", "definition"}
        return next((s for s in reversed(self._stack[-20:]) if s.kind in kinds), self._stack[0])

    def next_sentence(self) -> None:
        self.sentence.open = False
        self.sentence = Scope("sentence")

    def next_paragraph(self) -> None:
        self.paragraph.open = False
        self.paragraph = Scope("paragraph")

    def move(self, mark: Break) -> None:
        """Follow the structure of the document."""
        top = self._stack[-1]
        if mark.kind == "section":
            self._theorem = None
            while len(self._stack) > 1 and not 0 < self._stack[-1].level < mark.level:
                if self._stack[-1].kind in _CLOSED and not self._stack[-1].informal:
                    break  # A \paragraph within a proof.
                self._pop()
            self._stack.append(Scope("section", mark.level))
        elif mark.kind == "item" and top.kind in ("enumerate", "item"):
            if top.kind == "item":
                self._pop()
            self._stack.append(Scope("item"))
        elif mark.kind == "open":
            self._open(Scope(mark.name))
        elif mark.kind == "close":
            while len(self._stack) > 1 and (
                self._stack[-1].kind in ("item", "section") or self._stack[-1].informal
            ):
                self._pop()
            self._pop()

    def announce(self, kind: str) -> None:
        """A paragraph starts with "Theorem 2." or the like."""
        while self._stack[-1].informal:
            self._pop()
        self._open(Scope(kind, informal=True))

    def leave_informal_theorem(self) -> None:
        """Such a statement is one paragraph long."""
        if self._stack[-1].informal and self._stack[-1].is_theorem:
            self._pop()

    def _open(self, scope: Scope) -> None:
        if scope.kind == "proof" and self._theorem:
            self._theorem.open = True
            self._stack.append(self._theorem)
            self._theorem = None
            scope.level = -1  # It closes the theorem again.
        self._stack.append(scope)

    def _pop(self) -> None:
        if len(self._stack) > 1:
            scope = self._stack.pop()
            scope.open = False
            if scope.level < 0:
                self._stack.pop().open = False
            elif scope.kind in _THEOREMS:
                self._theorem = scope

    def definition(self, name: str, *, lapsed: bool = False) -> Definition | None:
        """The value that `name` has here or, with `lapsed`, the last that it had."""
        for entry in reversed(self._definitions.get(name, ())):
            if entry.scope.open or lapsed and entry.value:
                return entry if entry.value else None
        return None

    def define(self, name: str, definition: Definition) -> None:
        entries = self._definitions.setdefault(name, deque())
        entries.append(definition)
        if len(entries) > _VALUES:
            entries.remove(next((old for old in entries if not old.scope.open), entries[0]))

    def forget_definitions_using(self, name: str, among: Iterable[str]) -> None:
        """Those of `among` that are defined by way of `name` become variables again."""
        for other in among:
            if (entry := self.definition(other)) and entry.value and name in entry.value.names:
                self.define(other, Definition(None, entry.place, entry.scope))

    def add_variant(self, value: Formula, kind: str, formula: Formula) -> None:
        """Give another reading to every name that stands for `value`."""
        for *_, entry in self._definitions.values():
            if entry.value and entry.value.formula is value:
                entry.value = replace(entry.value, variants={**entry.value.variants, kind: formula})

    def assume(
        self, left: Expression, relation: str, right: Expression, reach: Reach, firm: bool = True
    ) -> None:
        """A new bound hides the one on the same side, and a range hides the range before it."""
        scope = self.scope(reach)
        new = Condition(
            left, relation, right, scope, self.passage, self.sentence, firm, self.claims
        )
        if firm and (bound := new.bound):
            for old in self.conditions:
                if old.active and (theirs := old.bound) and theirs[0] == bound[0]:
                    local = old.scope.kind in ("sentence", "paragraph") and old.claims < self.claims
                    if (
                        local
                        or theirs == bound
                        and (old.sentence, old.claims) != (self.sentence, self.claims)
                    ):
                        old.hide(scope)
        if len(self.conditions) == _MEMORY:
            self.conditions.remove(
                next((c for c in self.conditions if not c.active), self.conditions[0])
            )
        self.conditions.append(new)

    def widen(self, name: Expression, reach: Reach) -> None:
        """After "for all real x", neither conventions nor earlier sentences bound x."""
        for old in self.conditions:
            if old.bound and old.bound[0] == name.name and old.sentence is not self.sentence:
                old.hide(self.scope(reach))
        self.assume(name, "signed", name, reach)

    def withdraw(self, names: Collection[str] = (), sentence: Scope | None = None) -> None:
        """End the assumptions and cases: those on `names`, those of `sentence`, or else all."""
        for old in self.conditions:
            meant = old.names.intersection(names) if names else sentence in (None, old.sentence)
            if old.active and meant and (old.compares or old.relation == "integer"):
                old.hide(self.scope("block"))
        for name, entry in self._values():
            meant_here = name in names if names else sentence in (None, entry.sentence)
            if meant_here and (entry.origin == "case" or entry.value and entry.value.is_literal):
                self._unsettle(name, entry, "block")

    def leave_supposition(self) -> None:
        if self.supposition:
            self.withdraw(sentence=self.supposition)

    def withdraw_values(self, reach: Reach) -> None:
        """The names that stand for plain numbers may stand for others now."""
        for name, entry in self._values():
            if entry.value and entry.value.is_literal:
                self._unsettle(name, entry, reach)

    def _values(self) -> list[tuple[str, Definition]]:
        return [(name, entry) for name in self._definitions if (entry := self.definition(name))]

    def _unsettle(self, name: str, entry: Definition, reach: Reach) -> None:
        self.define(name, Definition(None, entry.place, self.scope(reach)))
        variable = plain(f.name(name))
        self.assume(variable, "particular", variable, "paragraph")

    def forget(self, names: list[str]) -> None:
        """Drop all that is known of `names`, or of everything if there are none."""
        for name in names or list(self._definitions):
            self._definitions.pop(name, None)
        for old in list(self.conditions):
            if not names or old.names.intersection(names):
                self.conditions.remove(old)
