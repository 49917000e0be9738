"""Derivatives of values, and the bounds that a scope puts on one variable."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from dpverify.core.algebra import functions
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import domain, named
from dpverify.core.algebra.polynomial import CACHE_SIZE, UNIT, Atom, Monomial, Poly
from dpverify.core.algebra.scope import Goal, Scope, Sign, shared
from dpverify.core.algebra.signs import evident, signs
from dpverify.core.algebra.value import (
    UNITY,
    ZERO,
    Value,
    constant,
    nested,
    of_atom,
    of_term,
    quotient,
    total,
    variable,
)
from dpverify.core.errors import Undecided


@lru_cache(maxsize=CACHE_SIZE)
def derivative(value: Value, name: str) -> Value:
    """Right wherever the conditions of `smooth` hold."""
    top, bottom = _of_poly(value.top, name), quotient(value.bottom)
    if name not in bottom.names:
        return top / bottom
    return (top - value * _of_poly(value.bottom, name)) / bottom


def _of_poly(p: Poly, name: str) -> Value:
    parts = []
    for atom in poly.atoms(p):
        if name in atom.names:
            used = [(m, c * m.powers[atom]) for m, c in p if atom in m.powers]
            weighted = total(quotient(frozenset({(m, 1)})) * constant(c) for m, c in used)
            parts.append(weighted * _relative(atom, name))
    return total(parts)


def _relative(atom: Atom, name: str) -> Value:
    """The derivative of `atom`, over `atom`. The division cancels in `_of_poly`."""
    if atom.kind == "var":
        return UNITY / of_atom(atom)
    if not is_smooth(atom):
        raise Undecided(f"{atom.name} has no derivative")
    (u,) = atom.args
    slope = derivative(u, name)
    if atom.kind == "exp":
        return slope
    if atom.kind == "root":
        return slope / u
    if atom.name == "log":
        return slope / u / of_atom(atom)
    root_pi = functions.power(variable("pi"), constant(Fraction(1, 2)), Scope())
    return constant(-2) * functions.exp(-u * u) * slope / root_pi / of_atom(atom)


def is_smooth(atom: Atom) -> bool:
    return atom.kind != "call" or atom.is_call("log", "erfc")


def smooth(value: Value, name: str, scope: Scope) -> list[Goal]:
    """What makes `value` defined, with derivatives of every order in `name`, throughout `scope`."""
    roots = [x.args[0] for x in nested(value) if x.kind == "root" and name in x.names]
    positive = [Goal(scope, Sign(u, ">")) for u in roots if not evident(u, ">", scope)]
    return [*domain(value, scope), *positive]


class Bound(NamedTuple):
    """The variable is above `end` if `side` is 1, and below it if `side` is -1."""

    end: Value
    side: int
    strict: bool

    def on(self, x: Value) -> Sign:
        return Sign((x - self.end) * constant(self.side), ">" if self.strict else ">=")


def bounds(name: str, scope: Scope) -> list[Bound]:
    """The facts that can be solved for the variable, solved."""
    found: list[Bound] | None = scope.memo.get(("bounds", name))
    if found is None:
        solutions = (solved(fact, name, scope) for fact in scope.facts if name in fact.value.names)
        found = scope.memo["bounds", name] = list(dict.fromkeys(chain(*solutions)))
    return found


def solved(fact: Sign, name: str, scope: Scope) -> list[Bound]:
    """What `fact` says of the variable, if that stands in one power of one increasing function."""
    value, relation = fact
    if relation == "!=":
        return []
    if relation == "==":
        return [x for v in (value, -value) for x in solved(Sign(v, ">="), name, scope)]
    _, m, _ = poly.split(value.top)
    common = {x: e for x, e in m.powers.items() if e < 0 or x.kind == "exp"}
    outside = poly.monomial(common)
    groups = by_dependence(poly.scaled(value.top, 1, poly.raised(outside, -1)), name)
    if len(groups.keys() - {UNIT}) != 1:
        return []
    (moving,) = groups.keys() - {UNIT}
    direction = signs(groups[moving] * of_term(outside) / quotient(value.bottom), scope)
    if direction not in ({1}, {-1}):
        return []
    side, end = max(direction), -groups.get(UNIT, ZERO) / groups[moving]
    if moving.powers == {named(name): 1}:
        return [Bound(end, side, relation == ">")]
    inverse = _undone(moving, end, scope)
    return solved(Sign(inverse * constant(side), relation), name, scope) if inverse else []


def _undone(m: Monomial, end: Value, scope: Scope) -> Value | None:
    """A value with the sign of `m - end`, and with the outer function of `m` taken off."""
    if all(atom.kind == "exp" for atom in m.powers):
        exponent = total(atom.args[0] * constant(e) for atom, e in m.powers.items())
        return exponent - functions.log(end, scope) if evident(end, ">", scope) else None
    (atom, e), *others = m.powers.items()
    if others:
        return None
    if atom.is_call("log") and e == 1:
        return atom.args[0] - functions.exp(end)
    base = atom.args[0] if atom.kind == "root" else of_atom(atom)
    if (
        e > 0
        and e != 1
        and evident(end, ">=", scope)
        and evident(of_atom(atom, e) if e < 1 else base, ">=", scope)
    ):
        return base - functions.power(end, constant(1 / Fraction(e)), scope)
    return None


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


def eliminated(name: str, scope: Scope, *more: Bound) -> Scope:
    """What `scope` and `more` say of the other variables: no lower bound exceeds an upper one."""
    facts = tuple(fact for fact in scope.facts if name not in fact.value.names)
    result = shared(facts, scope.integers - {name})
    ends = list(dict.fromkeys([*bounds(name, scope), *more]))
    for low in (end for end in ends if end.side > 0):
        for high in (end for end in ends if end.side < 0):
            fact = Sign(high.end - low.end, ">" if low.strict or high.strict else ">=")
            if not evident(*fact, result):
                result = result.assuming(fact)
    return result
