"""The one way to ask "is this non-negative?" without a search.

`evident` says yes only when it is certain. Everything harder goes to a prover, whose proof
ends in signs that are evident.
"""

import math
from fractions import Fraction
from itertools import accumulate
from typing import Any

from flint import ctx, fmpq_mpoly_ctx

from dpverify.core import floats
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import UNIT, Atom, Exponent, Monomial, Poly
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.value import Value, of_atom
from dpverify.core.algebra.writing import written
from dpverify.core.enclose import PRECISIONS, enclose, rational

#: The signs that something may have: a subset of {-1, 0, 1}.
Signs = frozenset[int]
#: An end of a range, and whether the range stops short of it.
End = tuple[Fraction, bool]

ANY, POSITIVE, NULL = frozenset({-1, 0, 1}), frozenset({1}), frozenset({0})
ALLOWED = {">": POSITIVE, ">=": POSITIVE | NULL, "==": NULL, "!=": ANY - NULL}
_MAX_DENSE_TERMS = 20_000


def evident(value: Value, relation: str, scope: Scope) -> bool:
    """Whether `value relation 0` certainly holds throughout `scope`."""
    return signs(value, scope) <= ALLOWED[relation]


def signs(value: Value, scope: Scope) -> Signs:
    """Every sign that `value` takes in `scope`, and perhaps more."""
    found: Signs | None = scope.memo.get(value)
    if found is None:
        scope.memo[value] = ANY  # A fact can lead back to this value.
        found = _times(_of_poly(value.top, scope), _of_poly(value.bottom, scope) - NULL)
        for fact, relation in scope.facts if len(found) > 1 else ():
            if len(fact.top) == len(value.top) and fact and (c := (value / fact).rational):
                found &= _times(ALLOWED[relation], _of_number(c))
        scope.memo[value] = found
    return found


def _of_poly(p: Poly, scope: Scope) -> Signs:
    found = _term_by_term(p, scope)
    if len(found) == 1 or len(p) == 1:
        return found
    if not written(Value(p, poly.ONE)).names:
        return found & _by_enclosure(p)
    c, m, rest = poly.split(p)
    if any(x.kind == "root" for x in m.powers):
        c, m, rest = 1, UNIT, p
    outside = _times(_of_number(c), _of_monomial(m, scope))
    for rule in (_by_partial_sums, _by_facts, _by_ranges, _by_factors):
        found &= _times(outside, rule(rest, scope))
        if len(found) <= 1:
            break
    return found


def _times(a: Signs, b: Signs) -> Signs:
    return frozenset(x * y for x in a for y in b)


def _plus(a: Signs, b: Signs) -> Signs:
    return ANY if -1 in _times(a, b) else frozenset(x or y for x in a for y in b)


def _of_number(c: int | Fraction) -> Signs:
    return frozenset({(c > 0) - (c < 0)})


def _of_monomial(m: Monomial, scope: Scope) -> Signs:
    found: Signs | None = scope.memo.get(m)
    if found is None:
        found = POSITIVE
        for atom, exponent in m.powers.items():
            possible = _of_atom(atom, scope) - (NULL if exponent < 0 else frozenset())
            found = _times(found, frozenset(map(abs, possible)) if exponent % 2 == 0 else possible)
        scope.memo[m] = found
    return found


def _of_atom(atom: Atom, scope: Scope) -> Signs:
    if atom.kind == "exp" or atom.name in ("pi", "near"):
        return POSITIVE
    if atom.kind == "root":
        return signs(atom.args[0], scope) & ALLOWED[">="]
    if atom.kind == "call" and atom.name == "log":
        return signs(atom.args[0] - Value(poly.ONE, poly.ONE), scope)
    return _by_facts(of_atom(atom).top, scope) & _by_ranges(of_atom(atom).top, scope)


def _term_by_term(p: Poly, scope: Scope) -> Signs:
    """A sum of terms of one sign has that sign."""
    found = NULL
    for possible, positive in {(_of_monomial(m, scope), c > 0) for m, c in p}:
        found = _plus(found, possible if positive else frozenset(-x for x in possible))
    return found


def _by_enclosure(p: Poly) -> Signs:
    """A constant has the sign of a ball that contains it."""
    for bits in PRECISIONS:
        with ctx.workprec(bits):
            ball = enclose(written(Value(p, poly.ONE)), {})
            if ball > 0 or ball < 0:
                return frozenset({1 if ball > 0 else -1})
    return ANY


def _by_facts(p: Poly, scope: Scope) -> Signs:
    """If a fact is (t * p)/b for one term t, then p has the sign of that fact times t * b."""
    found = ANY
    for fact, relation in scope.facts:
        if len(fact.top) == len(p) and len(fact.bottom) == 1:
            c, m, rest = poly.split(fact.top)
            if fact.top == poly.scaled(p, c):
                found &= _times(ALLOWED[relation], _of_number(c))
            elif len(p) > 1 and rest == p and 0 not in (factor := _of_monomial(m, scope)):
                found &= _times(ALLOWED[relation], _times(factor, _of_number(c)))
    return found


def _by_partial_sums(p: Poly, scope: Scope) -> Signs:
    """Abel summation: sum(c_k * x**r_k) is a combination, with weights that are positive for
    x > 1, of the partial sums of the c_k from the highest power down."""
    atoms = poly.atoms(p)
    if len(atoms) != 1 or atoms[0].kind != "exp":
        return ANY
    found: Signs = frozenset()
    for side in signs(atoms[0].args[0], scope):
        ordered = sorted(p, key=lambda term: -side * term[0].powers.get(atoms[0], 0))
        sums = list(accumulate(c for _, c in ordered))
        kinds = {(c > 0) - (c < 0) for c in (sums if side else sums[-1:])}
        found |= ANY if {1, -1} <= kinds else frozenset(kinds - {0}) or NULL
    return found


def _by_factors(p: Poly, scope: Scope) -> Signs:
    c, m, parts = poly.factors(p)
    if parts == ((p, 1),):
        return ANY
    found = _times(_of_number(c), _of_monomial(m, scope))
    for part, k in parts:
        possible = signs(Value(part, poly.ONE), scope)
        found = _times(found, possible if k % 2 else frozenset(map(abs, possible)))
    return found


def _by_ranges(p: Poly, scope: Scope) -> Signs:
    """Map the range of each atom onto t >= 0, and look at the signs of the coefficients.

    On [low, high] put x = (low + high*t)/(1 + t) and clear the denominator. The leading
    coefficient in t is then the value at `high`.
    """
    if any(e < 0 for m, _ in p for e in m.powers.values()):
        return ANY
    ring = poly.Ring(p)
    degrees = [int(d) for d in ring.pack(p).degrees()]
    if math.prod(d + 1 for d in degrees) > _MAX_DENSE_TERMS or ring.degree > 2000:
        return ANY
    context = fmpq_mpoly_ctx.get(("t", len(degrees)), "lex")
    maps, closed_ends = [], []
    for t, atom, degree in zip(context.gens(), ring.atoms, degrees, strict=True):
        low, high = _range(atom, ring.steps[atom], scope)
        if low and high:
            maps.append((rational(low[0]) + rational(high[0]) * t, 1 + t))
            closed_ends.append([k for k, end in ((0, low), (degree, high)) if not end[1]])
        elif end := low or high:
            maps.append((rational(end[0]) + (t if low else -t), t**0))
            closed_ends.append([] if end[1] else [0])
        else:
            return ANY
    mapped: Any = context.constant(0)
    for m, c in p:
        powers = zip(maps, ring.exponents(m), degrees, strict=True)
        mapped += math.prod((a**k * b ** (d - k) for (a, b), k, d in powers), start=c)
    kinds = frozenset(1 if c > 0 else -1 for c in mapped.coeffs())
    if len(kinds) != 1:
        return ANY if kinds else NULL
    return kinds if _survives(mapped.monoms(), closed_ends) else kinds | NULL


def _survives(monomials: list[Any], closed_ends: list[list[int]]) -> bool:
    """Whether some term is left at every corner of the box that belongs to the range."""
    if not monomials or not closed_ends:
        return bool(monomials)
    faces = [[m for m in monomials if m[0] == k] for k in closed_ends[0]] or [monomials]
    return all(_survives([m[1:] for m in face], closed_ends[1:]) for face in faces)


def _range(atom: Atom, step: Exponent, scope: Scope) -> tuple[End | None, End | None]:
    """Rational bounds on `atom**step`."""
    lows: list[End] = []
    highs: list[End] = []
    if atom.kind == "call" and atom.name == "near":
        low, high = floats.interval(float(atom.args[0].rational or 0))
        return (low, False), (high, False)
    if atom.kind == "root":
        lows.append((Fraction(0), False))
    if atom.kind == "exp":
        lows.append((Fraction(0), True))
        exponent = signs(atom.args[0], scope)
        for absent, ends in ((-1, lows), (1, highs)):
            if absent not in exponent:
                ends.append((Fraction(1), 0 not in exponent))
    x = poly.monomial({atom: step})
    for fact, relation in scope.facts:
        linear = dict(fact.top)
        if x in linear and linear.keys() <= {x, UNIT} and len(fact.bottom) == 1:
            end = Fraction(-linear.get(UNIT, 0), linear[x]), relation == ">"
            for ends, applies in ((lows, linear[x] > 0), (highs, linear[x] < 0)):
                if relation == "==" or applies and relation != "!=":
                    ends.append(end)
    return max(lows, default=None), min(highs, key=lambda e: (e[0], not e[1]), default=None)
