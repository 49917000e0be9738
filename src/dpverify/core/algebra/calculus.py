"""Derivatives of values, and the bounds that a scope puts on one variable."""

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
    by_dependence,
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
    if relation == "!=" or name not in value.names:
        return []
    if relation == "==":
        return [x for v in (value, -value) for x in solved(Sign(v, ">="), name, scope)]
    _, m, _ = poly.split(value.top)
    outside = poly.monomial({x: e for x, e in m.powers.items() if e < 0 or x.kind == "exp"})
    groups = by_dependence(poly.scaled(value.top, 1, poly.raised(outside, -1)), name)
    more = [m for m in groups if len(groups) <= 2 and evident(of_term(m), "!=", scope)]
    for divisor in dict.fromkeys([UNIT, *more]):
        if found := _solved_after(
            value, relation, name, scope, of_term(outside) * of_term(divisor)
        ):
            return found
    return []


def _solved_after(
    value: Value, relation: str, name: str, scope: Scope, factor: Value
) -> list[Bound]:
    """Solve after taking out `factor`, which is not zero."""
    top, bottom = quotient(value.top) / factor
    groups = by_dependence(top, name)
    if len(groups.keys() - {UNIT}) != 1:
        return []
    (moving,) = groups.keys() - {UNIT}
    direction = signs(groups[moving] * factor / quotient(value.bottom) / quotient(bottom), scope)
    if direction not in ({1}, {-1}):
        return []
    side, end = max(direction), -groups.get(UNIT, ZERO) / groups[moving]
    if moving.powers == {named(name): 1}:
        return [Bound(end, side, relation == ">")]
    inner = (Sign(x, relation) for x in _undone(moving, side, end, scope))
    return [bound for fact in inner for bound in solved(fact, name, scope)]


def _undone(m: Monomial, side: int, end: Value, scope: Scope) -> list[Value]:
    """Values that are positive, or not negative, if `side*(m - end)` is; each lacks the outer
    function of `m`."""
    toward = constant(side)
    if all(atom.kind == "exp" for atom in m.powers):
        exponent = functions.exponent_of(m)
        return [toward * (exponent - functions.log(end, scope))] if evident(end, ">", scope) else []
    (atom, e), *others = m.powers.items()
    if not others and atom.is_call("log") and e == 1:
        return [toward * (atom.args[0] - functions.exp(end))]
    if others or e < 0 or not (side < 0 and (e % 2 == 0 or e < 1) or evident(end, ">=", scope)):
        return []
    if atom.is_call("Abs") and e == 1 and side < 0:
        return [end - atom.args[0], end + atom.args[0]]
    if e == 1 or (end.rational or 0) < 0:
        return []
    base = atom.args[0] if atom.kind == "root" else of_atom(atom)
    root = functions.power(end, constant(1 / Fraction(e)), scope)
    if e % 2 or evident(base, ">=", scope):
        return [toward * (base - root)]
    if side < 0:
        return [root - base, root + base]
    return [-base - root] if evident(-base, ">=", scope) else []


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
