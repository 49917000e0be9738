"""Rewrites that an author asks for. They only propose: each link is then checked as a claim."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.value import UNITY, Value, of_term
from dpverify.core.algebra.writing import tidy, written
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.proofs.derivation.steps import Claim, Step


class Rewrite:
    """A chain that grows by one link with each call. `formula` is where it has got to."""

    def __init__(
        self,
        start: Formula,
        definitions: dict[str, Formula],
        given: Sequence[Formula],
        add: Callable[[Step], None],
    ) -> None:
        self.formula, self._definitions, self._given, self._add = start, definitions, given, add

    def substitute(self, *names: str, why: str = "") -> Rewrite:
        """Put in the definitions of `names`, or of every defined name."""
        known = [
            x
            for x in self.formula.names
            if inputs.spelling(x, self._definitions) in self._definitions
        ]
        for name in names:
            if name not in known:
                raise InputError(f"{name} is not a defined name in {self.formula}.")
        chosen = {
            x: self._definitions[inputs.spelling(x, self._definitions)] for x in names or known
        }
        if not chosen:
            raise InputError(f"{self.formula} has no defined name to substitute.")
        why = why or f"substitute {', '.join(chosen)}"
        return self._link("==", self.formula.substitute(chosen), why, *map(f.name, chosen))

    def expand(self, why: str = "multiply out") -> Rewrite:
        return self._link("==", constants_first(written(self._value(self.formula))), why)

    def simplify(self, why: str = "simplify") -> Rewrite:
        return self._link("==", neat(self._value(self.formula)), why)

    def factor(self, common: Any = None, why: str = "") -> Rewrite:
        """Take out `common`. By default, factor as far as it goes."""
        value = self._value(self.formula)
        if common is None:
            return self._link("==", factored(value), why or "factor")
        part = inputs.as_expression(common, "The factor")
        rest = constants_first(written(value / self._divisor(part)))
        return self._link("==", product(part, rest), why or f"take out {part}", part)

    def multiply_through(self, by: Any, why: str = "") -> Rewrite:
        """Multiply the numerator and the denominator by `by`."""
        if self.formula.kind != "div":
            raise InputError(f"Only a fraction can be multiplied through, not {self.formula}.")
        part = inputs.as_expression(by, "The multiplier")
        top, bottom = (neat(self._value(x) * self._divisor(part)) for x in self.formula.args)
        return self._link("==", f.div(top, bottom), why or f"multiply through by {part}", part)

    def then(self, relation: str, formula: Any, why: str = "") -> Rewrite:
        """A link of your own, as in `then("<=", "exp(eps)")`."""
        sign = "==" if relation == "=" else relation
        if sign not in f.OPPOSITE:
            raise InputError(f"{relation!r} is not one of {' '.join(f.OPPOSITE)}.")
        return self._link(sign, inputs.as_expression(formula, "The next side"), why)

    def _link(self, relation: str, side: Formula, why: str, *mentions: Formula) -> Rewrite:
        if side != self.formula:
            self._add(Claim(why, f.relate(self.formula, relation, side), mentions=mentions))
        self.formula = side
        return self

    def _value(self, formula: Formula) -> Value:
        whole = self._definitions.get(formula.text, formula) if formula.kind == "name" else formula
        try:
            return Normaliser(scope_of(self._given)).value(whole)
        except Undecided as problem:
            raise InputError(f"{formula} cannot be rewritten: {problem}.") from None

    def _divisor(self, formula: Formula) -> Value:
        if value := Normaliser(scope_of(self._given)).value(formula):
            return value
        raise InputError(f"{formula} is zero, so it cannot be a factor.")


def size(formula: Formula) -> int:
    return sum(1 for _ in formula.walk())


def neat(value: Value) -> Formula:
    return constants_first(tidy(value))


def constants_first(formula: Formula) -> Formula:
    """`1 + exp(x)` in place of `exp(x) + 1`, as books have it, and `e` for `exp(1)`."""
    if formula == f.call("exp", f.number(1)):
        return Formula("constant", text="e")
    args = tuple(map(constants_first, formula.args))
    if formula.kind == "add" and any(x.is_call("exp") for x in formula.walk()):
        rates = [x.args[0] for x in formula.walk() if x.is_call("exp")]
        if any(x.kind == "number" for x in args) and all(x.kind == "neg" for x in rates):
            args = args[::-1]  # Terms that decay run from the largest down.
        args = tuple(sorted(args, key=lambda term: (term.kind != "number", term.kind == "neg")))
    return Formula(formula.kind, args, formula.text)


def product(*parts: Formula) -> Formula:
    return f.mul(*(x for part in parts for x in (part.args if part.kind == "mul" else (part,))))


def factored(value: Value) -> Formula:
    """Irreducible factors, each scaled so that its largest exponential is 1 if all decay."""
    if not value or len(value.bottom) > 1:
        return neat(value)
    unit, monomial, parts = poly.factors(value.top)
    front = of_term(monomial, unit) / Value(value.bottom, poly.ONE)
    decays = all(_rate(m) <= 0 for m, _ in value.top)
    rest = []
    for part, count in parts:
        lead = max((m for m, _ in poly.terms(part)), key=_rate) if decays else poly.UNIT
        scale = of_term(poly.monomial({x: e for x, e in lead.powers.items() if x.kind == "exp"}))
        front *= scale**count
        if count % 2 and all(c < 0 for _, c in front.top) and any(c < 0 for _, c in part):
            front, scale = -front, -scale
        inner = constants_first(written(Value(part, poly.ONE) / scale))
        rest.append(inner if count == 1 else f.power(inner, f.number(count)))
    if front == -UNITY and rest:
        return f.neg(product(*rest))
    return product(*[written(front)] * (front != UNITY or not rest), *rest)


def _rate(monomial: poly.Monomial) -> Fraction:
    return Fraction(sum(e for x, e in monomial.powers.items() if x.kind == "exp"))
