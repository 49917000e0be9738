"""What is assumed, and what is to be shown."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra.polynomial import UNIT
from dpverify.core.algebra.value import Value, of_term, quotient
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
    """The set of points at which all `facts` hold and the `integers` are whole."""

    facts: tuple[Sign, ...] = ()
    integers: frozenset[str] = frozenset()
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)

    def assuming(self, *facts: Sign) -> Scope:
        return Scope((*self.facts, *facts), self.integers)


class Goal(NamedTuple):
    """`sign` holds at every point of `scope`."""

    scope: Scope
    sign: Sign
