"""Bounds an expression that is affine in the records, on a box cut down by further facts.

Farkas: a value is non-negative if it stays so after non-negative multiples of facts are taken
off. What is left is affine, so it is least at the corner that the signs of its slopes pick.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import TypeAlias

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.polynomial import CACHE_SIZE, Atom, Exponent, Monomial, Poly
from dpverify.core.algebra.scope import Scope, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import (
    UNITY,
    ZERO,
    Value,
    constant,
    named,
    of_atom,
    of_term,
    quotient,
    total,
    variable,
)
from dpverify.core.boxes import PREFIX, Range
from dpverify.core.rules.step import parsed, require

#: Pairs of a fact's position and the formula that it is multiplied by.
Multipliers: TypeAlias = list[tuple[int, str]]


def records_in(value: Value) -> frozenset[str]:
    return frozenset(name for name in value.names if name.startswith(PREFIX))


@lru_cache(maxsize=CACHE_SIZE)
def affine(value: Value) -> tuple[Value, dict[str, Value]] | None:
    """The constant and each variable's slope, if `value` is affine in the records."""
    if records_in(Value(value.bottom, poly.ONE)):
        return None
    parts: dict[str, list[tuple[Monomial, int]]] = {"": []}
    for m, c in poly.terms(value.top):
        moving = [x for x in m.powers if any(name.startswith(PREFIX) for name in x.names)]
        if len(moving) > 1 or any(x.kind != "var" or m.powers[x] != 1 for x in moving):
            return None
        rest = poly.monomial({x: e for x, e in m.powers.items() if x not in moving})
        parts.setdefault(moving[0].name if moving else "", []).append((rest, c))
    slopes = {name: quotient(poly.collect(terms), value.bottom) for name, terms in parts.items()}
    return slopes.pop(""), slopes


@dataclass(frozen=True, eq=False)
class Cell:
    """The parameters in `base` and the records within `ranges` at which all `facts` hold."""

    base: Scope
    ranges: Mapping[str, Range]
    facts: tuple[Sign, ...] = ()

    def knowing(self, *facts: Sign) -> "Cell":
        plain = (fact for fact in facts if not records_in(fact.value))
        return Cell(self.base.assuming(*plain), self.ranges, (*self.facts, *facts))

    @cached_property
    def scope(self) -> Scope:
        return self.about(frozenset(self.ranges))

    def about(self, names: frozenset[str]) -> Scope:
        """A scope that holds the cell, and bounds only the variables in `names` or in a fact."""
        names = names.union(*(fact.value.names for fact in self.facts))
        ends = (
            fact
            for name, ends in self.ranges.items()
            if name in names
            for fact in within(variable(name), ends)
        )
        return self.base.assuming(*ends, *self.facts)

    def lowest(self, value: Value, multipliers: Multipliers) -> Value | None:
        """A lower bound on `value` in terms of the parameters, if this rule gives one."""
        for position, text in multipliers:
            fact, relation = self.facts[position]
            normaliser = Normaliser(self.base)
            factor = normaliser.value(parsed(text))
            require(not normaliser.conditions, f"the multiplier {text} may be undefined")
            usable = relation == "==" or relation != "!=" and evident(factor, ">", self.base)
            require(usable, f"a fact cannot be multiplied by {text}")
            value -= factor * fact
        ranges = tuple((name, self.ranges[name]) for name in sorted(records_in(value)))
        return _at_lowest_corner(value, ranges, self.base)

    def is_nonnegative(self, value: Value, multipliers: Multipliers) -> bool:
        bound = self.lowest(value, multipliers)
        return bound is not None and evident(bound, ">=", self.base)

    def is_empty(self, multipliers: Multipliers) -> bool:
        """Whether the facts give 0 > 0: by a positive bound on zero, or by a strict fact."""
        bound = self.lowest(ZERO, multipliers)
        strict = any(self.facts[position].relation == ">" for position, _ in multipliers)
        return bound is not None and evident(bound, ">=" if strict else ">", self.base)


@lru_cache(maxsize=CACHE_SIZE)
def _at_lowest_corner(
    value: Value, ranges: tuple[tuple[str, Range], ...], base: Scope
) -> Value | None:
    if (form := affine(value)) is None:
        return None
    parts = [form[0]]
    for name, ends in ranges:
        slope = form[1][name]
        worst = (
            x for x, rise in zip(ends, (slope, -slope), strict=True) if evident(rise, ">=", base)
        )
        if (end := next(worst, None)) is None:
            return None
        parts.append(slope * constant(end))
    return total(parts)


@lru_cache(maxsize=CACHE_SIZE)
def within(value: Value, ends: Range) -> tuple[Sign, ...]:
    low, high = ends
    above = () if low is None else (Sign(value - constant(low), ">="),)
    return above if high is None else (*above, Sign(constant(high) - value, ">="))


def substitution(values: Mapping[str, Value], base: Scope) -> Callable[[Value], Value]:
    """Puts `values` for variables, all at once. It rebuilds only the atoms that hold one."""
    changed = {name: value for name, value in values.items() if value != variable(name)}
    names = frozenset(changed)

    @cache
    def term(m: Monomial) -> Value:
        """Factors that are plain monomials are multiplied at once, as that is much quicker."""
        powers, others = {x: e for x, e in m.powers.items() if names.isdisjoint(x.names)}, []
        for atom in [x for x in m.powers if x not in powers]:
            own = frozenset((name, changed[name]) for name in atom.names & names)
            factor = _rebuilt(atom, m.powers[atom], own, base)
            if factor.bottom == poly.ONE and [c for _, c in factor.top] == [1]:
                ((plain, _),) = factor.top
                powers |= {x: powers[x] + e if x in powers else e for x, e in plain.powers.items()}
            else:
                others.append(factor)
        return math.prod(others, start=of_term(poly.monomial(powers)))

    def summed(p: Poly) -> Value:
        touched = [item for item in p if not names.isdisjoint(_names(item[0]))]
        parts = (term(m) if c == 1 else term(m) * constant(c) for m, c in touched)
        return total([Value(p.difference(touched), poly.ONE), *parts])

    @cache
    def put(value: Value) -> Value:
        if names.isdisjoint(value.names):
            return value
        top, bottom = map(summed, value)
        return top if bottom == UNITY else top / bottom

    return put


@lru_cache(maxsize=CACHE_SIZE)
def _names(m: Monomial) -> frozenset[str]:
    return frozenset().union(*(atom.names for atom in m.powers))


@lru_cache(maxsize=CACHE_SIZE)
def _rebuilt(atom: Atom, e: Exponent, values: frozenset[tuple[str, Value]], base: Scope) -> Value:
    return Normaliser(base, {named(name): x for name, x in values}).again(of_atom(atom, e))
