"""One side of a relation, as read, together with the other ways in which it might be meant."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.latex.cursor import Term
from dpverify.core.latex.reader import read_tokens
from dpverify.core.latex.tokens import Token, Unreadable
from dpverify.core.latex.vocabulary import GUESSES
from dpverify.documents.meaning.statements import Statement

_SAME = {"eps": f.name("epsilon")}


@dataclass(frozen=True)
class Expression:
    formula: Formula
    terms: Mapping[str, Term] = field(default_factory=dict)
    #: The formula under each other reading, by a description of that reading.
    variants: Mapping[str, Formula] = field(default_factory=dict)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.formula.names

    @property
    def name(self) -> str:
        """The variable or opaque term, if that is all there is."""
        return self.formula.text if self.formula.kind == "name" else ""

    @property
    def is_literal(self) -> bool:
        """Whether it is a number as people state one: 3, -0.5, 1/2 or 10^-6."""
        kinds = {"number", "neg", "div", "pow", "mul"}
        return all(node.kind in kinds for node in self.formula.walk())

    def components(self) -> list[Expression]:
        if self.formula.kind != "tuple":
            return [self]
        found = []
        for index, item in enumerate(self.formula.args):
            terms = {name: self.terms[name] for name in item.names if name in self.terms}
            variants = {kind: other.args[index] for kind, other in self.variants.items()}
            found += replace(self, formula=item, terms=terms, variants=variants).components()
        return found


def plain(formula: Formula) -> Expression:
    return Expression(formula.substitute(_SAME))


def read(tokens: Sequence[Token], end: int, functions: Collection[str]) -> Expression | Unreadable:
    try:
        reading = read_tokens(tokens, end=end, functions=functions)
    except Unreadable as problem:
        return problem
    variants = {}
    for kind in sorted(reading.guesses):
        try:
            other = read_tokens(tokens, end=end, functions=functions, otherwise=kind).formula
        except Unreadable:
            continue
        variants[GUESSES[kind]] = other.substitute(_SAME)
    return Expression(reading.formula.substitute(_SAME), reading.terms, variants)


def function_names(statements: Iterable[Statement]) -> frozenset[str]:
    """The letters that a document uses as functions anywhere: `u(x)`, or `u : X \\to Y`."""
    found = set()
    for statement in statements:
        signs = [sign.text for sign in statement.relations]
        if signs[:2] == [":", r"\to"] and len(statement.sides[0]) == 1:
            found.add(statement.sides[0][0].text)
        pairs = [(a.text, b.text) for side in statement.sides for a, b in pairwise(side) if a.kind]
        bare = {a for a, b in pairs if b != "("} | {
            side[-1].text for side in statement.sides if side
        }
        counts = Counter(a for a, _ in pairs if a not in bare)
        found.update(a for a, count in counts.items() if count > 2)  # As in a recurrence.
        for side in statement.sides:
            for index in range(len(side) - 3):
                head, opening, inside, closing = side[index : index + 4]
                scripted = index and side[index - 1].text in ("^", "_")
                if head.kind and opening.text == "(" and inside.kind and not scripted:
                    found.update([head.text] * (closing.text in (")", ",")))
    return frozenset(found - {"e", "pi", "Delta"})
