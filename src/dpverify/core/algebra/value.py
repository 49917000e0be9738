"""`Value`: a quotient of two polynomials in lowest terms, with memoised arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import CACHE_SIZE, ONE, UNIT, Atom, Exponent, Monomial, Poly
from dpverify.core.errors import Undecided

MAX_COEFFICIENT_BITS = 1_000_000
_fraction = lru_cache(maxsize=1024)(Fraction)


class Value(NamedTuple):
    """`top / bottom`, where `bottom` is not zero wherever the value is used.

    Build values with the functions below and the operators, which keep the normal form. Equal
    normal forms mean equal functions; the converse may fail, and nothing relies on it.
    """

    top: Poly
    bottom: Poly

    def __add__(self, other: Value) -> Value:  # type: ignore[override]
        return add(self, other)

    def __sub__(self, other: Value) -> Value:
        return add(self, negate(other))

    def __neg__(self) -> Value:
        return negate(self)

    def __mul__(self, other: Value) -> Value:  # type: ignore[override]
        return multiply(self, other)

    def __truediv__(self, other: Value) -> Value:
        return divide(self, other)

    def __pow__(self, exponent: int) -> Value:
        if exponent < 0:
            return (UNITY / self) ** -exponent
        bits = max(abs(c).bit_length() - 1 + (len(p) > 1) for p in self for _, c in p)
        if bits * exponent > MAX_COEFFICIENT_BITS:
            raise Undecided("a power is too large to multiply out")
        if exponent < 2:
            return self if exponent else UNITY
        if len(self.top) == len(self.bottom) == 1:
            ((m, a),), ((_, b),) = self
            return of_term(poly.raised(m, exponent), a**exponent) / constant(b**exponent)
        return (self * self) ** (exponent // 2) * self ** (exponent % 2) if self else ZERO

    def __bool__(self) -> bool:
        """Whether the normal form is other than zero."""
        return bool(self.top)

    @property
    def key(self) -> tuple[Any, ...]:
        """Orders values the same way in every process."""
        return tuple(tuple((m.key, c) for m, c in poly.terms(p)) for p in self)

    @property
    def rational(self) -> Fraction | None:
        """The number, if this is a rational constant."""
        if not self.top:
            return _fraction(0, 1)
        if len(self.top) == len(self.bottom) == 1:
            ((m, a),), ((_, b),) = self
            return _fraction(a, b) if m is UNIT else None
        return None

    @property
    def atoms(self) -> list[Atom]:
        return poly.atoms(*self)

    @property
    def names(self) -> frozenset[str]:
        """The free variables."""
        return poly.names(self.top) | poly.names(self.bottom)

    @property
    def atom(self) -> Atom | None:
        """The atom, if this is nothing more."""
        if len(self.top) == 1 and self.bottom == ONE:
            ((m, c),) = self.top
            if c == 1 and list(m.powers.values()) == [1]:
                return next(iter(m.powers))
        return None

    @property
    def offset(self) -> Fraction:
        """The constant term, if the denominator is a number."""
        if len(self.bottom) > 1:
            return Fraction(0)
        return _fraction(dict(self.top).get(UNIT, 0), dict(self.bottom)[UNIT])


ZERO = Value(poly.ZERO, ONE)
UNITY = Value(ONE, ONE)


@lru_cache(maxsize=CACHE_SIZE)
def constant(number: int | Fraction) -> Value:
    if not number:
        return ZERO
    return Value(poly.scaled(ONE, number.numerator), poly.scaled(ONE, number.denominator))


@lru_cache(maxsize=CACHE_SIZE)
def of_term(m: Monomial, coefficient: int = 1) -> Value:
    return quotient(frozenset({(m, coefficient)}))


@lru_cache(maxsize=CACHE_SIZE)
def of_atom(atom: Atom, exponent: Exponent = 1) -> Value:
    return of_term(poly.monomial({atom: exponent}))


def named(name: str) -> Atom:
    return poly.atom("var", name, ())


def variable(name: str) -> Value:
    return of_atom(named(name))


@lru_cache(maxsize=CACHE_SIZE)
def nested(value: Value) -> tuple[Atom, ...]:
    """The atoms at any depth, each after those inside it. The terms of sums are left out."""
    found: dict[Atom, None] = {}
    for atom in value.atoms:
        for arg in atom.args[2:] if atom.is_call("Sum") else atom.args:
            found.update(dict.fromkeys(nested(arg)))
        found[atom] = None
    return tuple(found)


@lru_cache(maxsize=CACHE_SIZE)
def linear(value: Value, name: str) -> tuple[Value, Value] | None:
    """The slope and the rest, both free of the variable, if `value` is slope*variable + rest."""
    x = named(name)
    others = any(name in atom.names and atom is not x for atom in value.atoms)
    if others or name in poly.names(value.bottom):
        return None
    if {m.powers.get(x, 0) for m, _ in value.top} - {0} != {1}:
        return None
    rest = quotient(frozenset(term for term in value.top if x not in term[0].powers), value.bottom)
    return (value - rest) / of_atom(x), rest


def by_dependence(p: Poly, name: str) -> dict[Monomial, Value]:
    """`p` as a sum of monomials that vary with the variable, times coefficients that do not."""
    return grouped(p, lambda atom: name in atom.names)


def grouped(p: Poly, chosen: Callable[[Atom], bool]) -> dict[Monomial, Value]:
    """`p` as a polynomial in the chosen atoms."""
    groups: dict[Monomial, list[tuple[Monomial, int]]] = {}
    for m, c in poly.terms(p):
        key = poly.monomial({x: e for x, e in m.powers.items() if chosen(x)})
        groups.setdefault(key, []).append((poly.times(m, poly.raised(key, -1)), c))
    return {key: Value(frozenset(terms), poly.ONE) for key, terms in groups.items()}


def total(values: Iterable[Value]) -> Value:
    """The sum, in time linear in the terms that share a denominator."""
    groups: dict[Poly, list[tuple[Monomial, int]]] = {}
    for value in values:
        groups.setdefault(value.bottom, []).extend(value.top)
    result = ZERO
    for bottom, items in groups.items():
        result = add(result, quotient(poly.collect(items), bottom))
    return result


def quotient(top: Poly, bottom: Poly = ONE) -> Value:
    """The normal form: `bottom` has no monomial factor and shares no factor with `top`."""
    if not bottom:
        raise ZeroDivisionError
    if not top:
        return ZERO
    scale, shift, rest = poly.split(bottom)
    if shift is not UNIT:
        top = poly.scaled(top, 1, poly.raised(shift, -1))
    if len(rest) > 1 and len(top) > 1:
        c, m, top_rest = poly.split(top)
        top_rest, reduced = poly.cancel(top_rest, rest)
        if reduced != rest:
            return quotient(poly.scaled(top_rest, c, m), poly.scaled(reduced, scale))
    for m, _ in top:
        if m.has_whole_root:
            return _without_whole_roots(top) / quotient(poly.scaled(rest, scale))
    if scale == 1:
        return Value(top, rest)
    common = math.gcd(poly.content(top), scale) * (1 if scale > 0 else -1)
    return Value(poly.divided(top, common), poly.scaled(rest, scale // common))


def _without_whole_roots(p: Poly) -> Value:
    """Multiply out the whole part of each root's exponent: sqrt(x)**3 is x*sqrt(x)."""
    parts = []
    for m, c in poly.terms(p):
        whole = {x: math.floor(e) for x, e in m.powers.items() if x.kind == "root"}
        part = of_term(poly.monomial({x: e - whole.get(x, 0) for x, e in m.powers.items()}), c)
        for x, e in whole.items():
            part *= x.args[0] ** e
        parts.append(part)
    return total(parts)


@lru_cache(maxsize=CACHE_SIZE)
def add(a: Value, b: Value) -> Value:
    if not a.top or not b.top:
        return a if a.top else b
    if a.bottom == b.bottom:
        return quotient(poly.plus(a.top, b.top), a.bottom)
    top = poly.plus(poly.product(a.top, b.bottom), poly.product(b.top, a.bottom))
    return _reduced(top, poly.product(a.bottom, b.bottom))


@lru_cache(maxsize=CACHE_SIZE)
def negate(a: Value) -> Value:
    return Value(poly.scaled(a.top, -1), a.bottom)


@lru_cache(maxsize=CACHE_SIZE)
def multiply(a: Value, b: Value) -> Value:
    return _reduced(poly.product(a.top, b.top), poly.product(a.bottom, b.bottom))


@lru_cache(maxsize=CACHE_SIZE)
def divide(a: Value, b: Value) -> Value:
    return _reduced(poly.product(a.top, b.bottom), poly.product(a.bottom, b.top))


def _reduced(top: Poly, bottom: Poly) -> Value:
    """As `quotient`, when a product of roots may have left a whole power in `bottom`."""
    for m, _ in bottom:
        if m.has_whole_root:
            return quotient(top) / _without_whole_roots(bottom)
    return quotient(top, bottom)
