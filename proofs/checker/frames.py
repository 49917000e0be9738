"""What is known at one place in a proof about families, and how formulas are read there."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import Normaliser, domain, named, over_range
from dpverify.core.algebra.polynomial import Atom
from dpverify.core.algebra.scope import Goal, Scope, Sign, shared
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, ZERO, Value, constant, of_term, quotient, total
from dpverify.core.formula import Formula
from dpverify.core.rules.step import require
from dpverify.proofs.checker.families import SUFFIX, StandIns, canonical, term_at
from dpverify.proofs.checker.ledger import Ledger

Proofs = dict[str, Any]
_SHORT = 16


@dataclass(frozen=True, eq=False)
class Frame:
    """`scope` holds for the `variables`, and every relation in `given` for the `families`."""

    scope: Scope
    variables: frozenset[str]
    families: frozenset[str]
    given: tuple[Formula, ...]
    ledger: Ledger
    stand_ins: StandIns = field(default_factory=StandIns)
    #: The sums whose terms have been shown to be defined, each with its value.
    sums: Mapping[Formula, Value] = field(default_factory=dict)

    def knowing(self, *facts: Sign) -> Frame:
        return replace(self, scope=self.scope.assuming(*facts))

    def need(self, value: Value, relation: str, proofs: Proofs) -> None:
        """Require a sign, from the facts that are linked to it by their variables."""
        self.ledger.need(Goal(_linked(self.scope, value.names), Sign.of(value, relation)), proofs)

    def sign(self, relation: Formula, proofs: Proofs) -> Sign:
        require(relation.kind == "chain" and len(relation.args) == 2, "a relation is malformed")
        return Sign.of(self.value(f.sub(*relation.args), proofs), relation.text)

    def value(self, formula: Formula, proofs: Proofs) -> Value:
        """The normal form of `formula`, which is required to be defined."""
        self.require_known(formula)
        parts: dict[Atom, Value] = {}

        def hide(node: Formula) -> Formula:
            if node.kind == "index" or node.is_call("Sum"):
                read = self._member if node.kind == "index" else self._sum
                parts[named(name := f"part{len(parts)}{SUFFIX}")] = read(node, proofs)
                return f.name(name)
            require(node.kind != "name" or node.text in self.variables, f"{node} is not a variable")
            return Formula(node.kind, tuple(map(hide, node.args)), node.text)

        plain = hide(formula)
        normaliser = Normaliser(self.scope, parts)
        value = normaliser.value(plain)
        for condition in normaliser.conditions:
            self.need(*condition.sign, proofs)
        return value

    def require_known(self, formula: Formula) -> None:
        """A name that is not known here could be taken for an index later."""
        unknown = set(formula.names) - self.variables - self.families
        require(not unknown, f"{formula} uses {min(unknown, default='')}, which is not known here")

    def whole(self, formula: Formula, proofs: Proofs) -> Value:
        """The same for an integer. Sums, products and powers such as 2**n of integers are too."""
        value = self.value(formula, proofs)
        if not self.scope.is_integer(value):
            closed = formula.kind in ("add", "neg", "mul", "pow")
            require(closed, f"{formula} is not known to be an integer")
            parts = [self.whole(part, proofs) for part in formula.args]
            if formula.kind == "pow":
                self.need(parts[1], ">=", proofs)
        return value

    def limits(self, span: tuple[Formula, ...], proofs: Proofs) -> tuple[Value, Value]:
        return self.whole(span[1], proofs), self.whole(span[2], proofs)

    def over(self, span: tuple[Formula, ...], proofs: Proofs) -> tuple[Frame, Formula]:
        """The frame for any one index of `span`, and that index, under a name that is new."""
        name = span[0].text
        if name.endswith(SUFFIX):  # Merely trimming it could leave a constant's name, such as pi.
            name = "i" + "".join(filter(str.isdigit, name))
        while name in self.variables | self.families:
            name += "_prime"
        scope = over_range(self.scope, name, *self.limits(span, proofs))
        return replace(self, scope=scope, variables=self.variables | {name}), f.name(name)

    def with_sum(self, node: Formula, index: str, term: Value, proofs: Proofs) -> Frame:
        """Note the value of a sum whose term is `term` at every `index` of its range."""
        value = self._by_linearity(term, index, *self.limits(node.span, proofs))
        return replace(self, sums={canonical(node): value, **self.sums})

    def _member(self, node: Formula, proofs: Proofs) -> Value:
        family, *subscripts = node.args
        require(family.kind == "name" and family.text in self.families, f"{family} is no family")
        plain = (self.stand_ins.formula(self.value(x, proofs)) for x in subscripts)
        return self.stand_ins.variable(Formula("index", (family, *plain)))

    def _sum(self, node: Formula, proofs: Proofs) -> Value:
        first, last = self.limits(node.span, proofs)
        if evident(first - last, ">", self.scope):
            return ZERO
        if (steps := (last - first).rational) is not None and steps < _SHORT:
            indices = (self.stand_ins.formula(first + constant(i)) for i in range(int(steps) + 1))
            return total(self.value(term_at(node, i), proofs) for i in indices)
        if (known := self.sums.get(canonical(node))) is not None:
            return known
        inside, index = self.over(node.span, proofs)
        return self._by_linearity(
            inside.value(term_at(node, index), proofs), index.text, first, last
        )

    def _by_linearity(self, term: Value, index: str, first: Value, last: Value) -> Value:
        """A sum splits at each plus sign, and a factor that is free of the index comes out.

        A factor stays in if the range may be empty and the factor undefined.
        """
        stand_ins, filled = self.stand_ins, evident(last - first, ">=", self.scope)
        span = f.name(index), stand_ins.formula(first), stand_ins.formula(last)
        moves = stand_ins.depend(poly.names(term.bottom), index)
        under = poly.split(term.bottom)[2] if moves else poly.ONE
        parts = []
        for m, c in poly.terms(term.top):
            moving = {x: e for x, e in m.powers.items() if stand_ins.depend(x.names, index)}
            whole = quotient(frozenset({(m, c)}), term.bottom)
            inner = of_term(poly.monomial(moving)) / Value(under, poly.ONE)
            outer = whole / inner
            if stand_ins.depend(outer.names, index) or not filled and domain(outer, self.scope):
                inner, outer = whole, UNITY
            if inner == UNITY:
                parts.append(outer * Normaliser(self.scope).call("Max", last - first + UNITY, ZERO))
            else:
                parts.append(outer * stand_ins.variable(f.summed(stand_ins.formula(inner), span)))
        return total(parts)


@lru_cache(maxsize=4096)
def _linked(scope: Scope, names: frozenset[str]) -> Scope:
    """The part of `scope` that bears on `names`. Frames share it, and so what is evident in it."""
    facts = tuple(x for x in scope.facts if x.value.names & names)
    more = names.union(*(x.value.names for x in facts))
    return shared(facts, scope.integers & names) if more == names else _linked(scope, more)
