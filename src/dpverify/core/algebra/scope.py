"""What is assumed, and what is to be shown."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra.polynomial import ONE, UNIT, Atom, content
from dpverify.core.algebra.value import Value, constant, of_term, quotient
from dpverify.core.algebra.writing import written
from dpverify.core.formula import Formula


class Sign(NamedTuple):
    """The statement `value relation 0`, where the relation is `>`, `>=`, `==` or `!=`."""

    value: Value
    relation: str

    @classmethod
    def of(cls, difference: Value, relation: str) -> Sign:
        """The same for any of the six relations."""
        if relation in ("<", "<="):
            return cls(-difference, relation.replace("<", ">"))
        return cls(difference, relation)

    def negated(self) -> Sign:
        return Sign.of(self.value, f.OPPOSITE[self.relation])

    @property
    def formula(self) -> Formula:
        """The statement as a person would put it: `p < 1/2` rather than `1 - 2*p > 0`."""
        top, bottom = self.value
        if len(bottom) > 1:
            return f.relate(written(self.value), self.relation, f.number(0))
        varying = [term for term in top if term[0] is not UNIT]
        if len(varying) == 1:
            ((m, c),) = varying
            relation = self.relation if c > 0 else self.relation.replace(">", "<")
            end = Fraction(-dict(top).get(UNIT, 0), c)
            return f.relate(written(of_term(m)), relation, f.number(end))
        left = quotient(frozenset(term for term in top if term[1] > 0))
        return f.relate(written(left), self.relation, written(left - quotient(top)))


@dataclass(frozen=True, eq=False)
class Scope:
    """The set of points at which all `facts` are defined and true, and the `integers` are whole."""

    facts: tuple[Sign, ...] = ()
    integers: frozenset[str] = frozenset()
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)

    def assuming(self, *facts: Sign) -> Scope:
        """An inequality between integers is kept in its sharpest form: n >= 1 for 2*n > 1."""
        sharp = map(self._sharpened, facts) if self.integers else facts
        return shared(tuple(dict.fromkeys((*self.facts, *sharp))), self.integers)

    def _sharpened(self, fact: Sign) -> Sign:
        (top, bottom), relation = fact
        whole = Value(top, ONE)
        if relation not in (">", ">=") or len(bottom) > 1 or not whole.names:
            return fact
        if not self.is_integer(whole):
            return fact
        varying = whole - constant(whole.offset)
        step = content(varying.top)
        least = (whole.offset - (relation == ">")) // step
        return Sign(varying / constant(step) + constant(least), ">=")

    def without(self, *facts: Sign) -> Scope:
        return shared(tuple(fact for fact in self.facts if fact not in facts), self.integers)

    def is_integer(self, value: Value) -> bool:
        """Whether `value` is certainly whole."""
        return value.bottom == ONE and all(
            e > 0 and self._is_whole(atom) for m, _ in value.top for atom, e in m.powers.items()
        )

    def _is_whole(self, atom: Atom) -> bool:
        if atom.kind == "var":
            return atom.name in self.integers and bool(atom.names)
        if atom.is_call("Abs", "Min", "Max", "factorial", "binomial"):
            return all(map(self.is_integer, atom.args))
        return atom.is_call("floor", "ceiling")


@lru_cache(maxsize=512)
def shared(facts: tuple[Sign, ...], integers: frozenset[str] = frozenset()) -> Scope:
    """One object for equal scopes, so that they share a memo."""
    return Scope(facts, integers)


class Goal(NamedTuple):
    """`sign` holds at every point of `scope` at which its value is defined."""

    scope: Scope
    sign: Sign
