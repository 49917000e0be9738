"""The one way to ask "is this non-negative?" without a search.

`evident` says yes only when it is certain. Everything harder goes to a prover, whose proof
ends in signs that are evident. The answer depends on the value and the scope alone, never on
what was asked before, so the checker sees what the prover saw.
"""

import math
from fractions import Fraction
from functools import cache
from itertools import accumulate
from typing import Any

from flint import ctx, fmpq_mpoly_ctx

from dpverify.core import floats
from dpverify.core.algebra import intervals
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import UNIT, Atom, Exponent, Monomial, Poly
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.value import UNITY, Value, constant, nested, of_atom, of_term, total
from dpverify.core.algebra.writing import written
from dpverify.core.enclose import PRECISIONS, enclose, rational

#: The signs that something may have: a subset of {-1, 0, 1}.
Signs = frozenset[int]
#: An end of a range, and whether the range stops short of it.
End = tuple[Fraction, bool]

ANY, POSITIVE, NULL = frozenset({-1, 0, 1}), frozenset({1}), frozenset({0})
ALLOWED = {">": POSITIVE, ">=": POSITIVE | NULL, "==": NULL, "!=": ANY - NULL}
_MAX_DENSE_TERMS = 2_000
_MAX_MAPPED_DEGREE = 200
_MAX_SUBTRACTED_TERMS = 12
_MAX_RELATING_FACTS = 6


def evident(value: Value, relation: str, scope: Scope) -> bool:
    """Whether `value relation 0` certainly holds throughout `scope`."""
    wrong = signs(value, scope) - ALLOWED[relation]
    if wrong and 0 not in wrong and scope.integers and scope.is_integer(Value(value.top, poly.ONE)):
        # An integer above -1 is not negative.
        beyond = (poly.plus(poly.scaled(value.top, -side), poly.ONE) for side in wrong)
        return len(value.bottom) == 1 and all(_by_subtraction(p, scope) <= POSITIVE for p in beyond)
    return not wrong


def signs(value: Value, scope: Scope) -> Signs:
    """Every sign that `value` takes in `scope`, and perhaps more."""
    found: Signs | None = scope.memo.get(value)
    if found is None:
        found = of_product(_of_poly(value.top, scope), _of_poly(value.bottom, scope) - NULL)
        for fact, relation in scope.facts if len(found) > 1 else ():
            alike = len(fact.top) == len(value.top) and len(fact.bottom) == len(value.bottom) > 1
            if alike and (c := (value / fact).rational):
                found &= of_product(ALLOWED[relation], _of_number(c))
        scope.memo[value] = found
    return found


def _of_poly(p: Poly, scope: Scope) -> Signs:
    found = _term_by_term(p, scope)
    if len(found) == 1:
        return found
    if not poly.names(p):
        return found & _by_enclosure(p)
    if len(p) == 1:
        return found & _by_facts(p, scope)
    c, m, rest = poly.split(p)
    outside = of_product(_of_number(c), _of_monomial(m, scope))
    for rule in (_by_partial_sums, _by_exponents, _by_facts, _by_ranges, _by_factors):
        found &= of_product(outside, rule(rest, scope))
        if len(found) <= 1:
            return found
    found &= _by_intervals(p, scope) & _by_ends(p, scope)
    found &= _by_bounds(p, scope)
    return found if len(found) <= 1 else found & _by_subtraction(p, scope)


def _by_bounds(p: Poly, scope: Scope) -> Signs:
    """Put in place of a floor, ceiling, Min, Max or Abs what bounds it."""
    value = Value(p, poly.ONE)
    for m, c in poly.terms(p):
        atom = of_term(m).atom
        if atom is None or not atom.is_call("floor", "ceiling", "Min", "Max", "Abs"):
            continue
        side, found = c * (1 if atom.name in ("ceiling", "Max", "Abs") else -1), ANY
        for arg in (*atom.args, -atom.args[0]) if atom.name == "Abs" else atom.args:
            other = value + constant(c) * (arg - of_atom(atom))
            if atom.name in ("Min", "Max", "Abs"):  # Only where they cancel, or this would branch.
                found &= of_sum(NULL if not other else ANY, _of_number(side) | NULL)
            elif atom not in nested(other):
                found &= of_sum(signs(other, scope), _of_number(side) | NULL)
                found &= of_sum(signs(other + constant(side), scope), _of_number(-side))
        if found != ANY or atom.name in ("floor", "ceiling"):
            return found
    return ANY


@cache
def of_product(a: Signs, b: Signs) -> Signs:
    return frozenset(x * y for x in a for y in b)


@cache
def of_sum(a: Signs, b: Signs) -> Signs:
    return ANY if -1 in of_product(a, b) else frozenset(x or y for x in a for y in b)


def _of_number(c: int | Fraction) -> Signs:
    return frozenset({(c > 0) - (c < 0)})


def _of_monomial(m: Monomial, scope: Scope) -> Signs:
    found: Signs | None = scope.memo.get(m)
    if found is None:
        found = POSITIVE
        for atom, exponent in m.powers.items():
            possible = _of_atom(atom, scope) - (NULL if exponent < 0 else frozenset())
            found = of_product(
                found, frozenset(map(abs, possible)) if exponent % 2 == 0 else possible
            )
        scope.memo[m] = found
    return found


def _of_atom(atom: Atom, scope: Scope) -> Signs:
    found: Signs | None = scope.memo.get(atom)
    if found is None:
        found, p = _from_arguments(atom, scope), of_atom(atom).top
        for rule in (_by_facts, _by_ranges, _by_subtraction):
            if len(found) > 1 and atom.kind != "root":
                found &= rule(p, scope)
        scope.memo[atom] = found
    return found


def _from_arguments(atom: Atom, scope: Scope) -> Signs:
    if atom.kind == "var":
        return ANY if atom.names else POSITIVE
    if atom.kind == "exp" or atom.is_call("near", "erfc", "factorial"):
        return POSITIVE
    if atom.is_call("log"):
        return signs(atom.args[0] - UNITY, scope)
    first = signs(atom.args[0], scope) if atom.name != "Sum" else ANY
    if atom.kind == "root":
        return first & ALLOWED[">="]
    match atom.name:
        case "Abs":
            return frozenset(map(abs, first))
        case "Min" | "Max":
            pick = min if atom.name == "Min" else max
            for arg in atom.args[1:]:
                first = frozenset(pick(a, b) for a in first for b in signs(arg, scope))
            return first
        case "floor" | "ceiling":
            return first | NULL if (1 if atom.name == "floor" else -1) in first else first
        case "pow" if -1 not in first:
            return first | POSITIVE
        case "binomial" if -1 not in first and scope.is_integer(atom.args[0]):
            return ALLOWED[">="]
    return ANY


def _term_by_term(p: Poly, scope: Scope) -> Signs:
    """A sum of terms of one sign has that sign."""
    found = NULL
    for possible, positive in {(_of_monomial(m, scope), c > 0) for m, c in p}:
        found = of_sum(found, possible if positive else frozenset(-x for x in possible))
    return found


def _by_enclosure(p: Poly) -> Signs:
    """A constant has the sign of a ball that contains it."""
    for bits in PRECISIONS:
        with ctx.workprec(bits):
            ball = sum(enclose(written(of_term(m)), {}) * c for m, c in poly.terms(p))
            if ball > 0 or ball < 0:
                return frozenset({1 if ball > 0 else -1})
    return ANY


def _by_intervals(p: Poly, scope: Scope) -> Signs:
    low, high = intervals.in_scope(Value(p, poly.ONE), scope)
    return frozenset(s for s, may in ((-1, low < 0), (0, low <= 0 <= high), (1, high > 0)) if may)


def _by_ends(p: Poly, scope: Scope) -> Signs:
    """A sum of terms in one atom each is no less than with each at the low end of its range."""
    found = ANY
    for side in (1, -1) if all(len(m.powers) <= 1 for m, _ in p) else ():
        least, short = Fraction(0), False
        for m, c in p:
            ends = [
                atom_range(*power, scope)[c * side < 0]
                for power in m.powers.items()
                if power[1] == 1
            ]
            end = (Fraction(1), False) if m is UNIT else ends[0] if ends else None
            if end is None:
                break
            least, short = least + c * side * end[0], short or end[1]
        else:
            found -= (
                {-side, 0}
                if least > 0 or (least == 0 and short)
                else {-side}
                if least == 0
                else set()
            )
    return found


def _by_facts(p: Poly, scope: Scope) -> Signs:
    """If a fact is (t * p)/b for one term t, then p has the sign of that fact times t * b."""
    found = ANY
    c, m, rest = poly.split(p)
    for fact in scope.facts:
        top, bottom = fact.value
        if len(top) == len(p):
            d, n, other = poly.split(top)
            if other == rest and (n is m or (len(p) > 1 and m is UNIT)):
                factor = _of_number(c * d)
                if n is not m or len(bottom) > 1:
                    others = scope.without(fact)
                    factor = of_product(factor, signs(Value(bottom, poly.ONE), others) - NULL)
                    factor = of_product(factor, POSITIVE if n is m else _of_monomial(n, others))
                if 0 not in factor:
                    found &= of_product(ALLOWED[fact.relation], factor)
    return found


def _by_subtraction(p: Poly, scope: Scope) -> Signs:
    """Take away the multiple of a fact that cancels a term, and ask about the rest.

    Only facts that relate variables are taken, and the rest is judged by the facts before.
    """
    found, own = ANY, dict(p)
    relating = [x for x in scope.facts if len(x.value.names) > 1 and x.relation != "!="]
    if len(p) > _MAX_SUBTRACTED_TERMS or len(relating) > _MAX_RELATING_FACTS:
        return ANY
    for k, (fact, relation) in enumerate(relating):
        shared = [(m, c) for m, c in poly.terms(fact.top) if m in own and m is not UNIT]
        for ratio in sorted({Fraction(own[m], c) for m, c in shared}):
            before = scope.without(*relating[k:])
            below = signs(Value(fact.bottom, poly.ONE), before) - NULL
            taken = of_product(of_product(ALLOWED[relation], below), _of_number(ratio))
            rest = Value(p, poly.ONE) - constant(ratio) * Value(fact.top, poly.ONE)
            found &= of_sum(taken, signs(rest, before))
    return found


def _by_exponents(p: Poly, scope: Scope) -> Signs:
    """exp(a) - exp(b) has the sign of a - b."""
    if len(p) != 2 or sum([c for _, c in p]) != 0:
        return ANY
    powers = [(x, e if c > 0 else -e) for m, c in p for x, e in m.powers.items()]
    if any(x.kind != "exp" for x, _ in powers):
        return ANY
    return signs(total(x.args[0] * constant(e) for x, e in powers), scope)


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
    found = of_product(_of_number(c), _of_monomial(m, scope))
    for part, k in parts:
        possible = signs(Value(part, poly.ONE), scope)
        found = of_product(found, possible if k % 2 else frozenset(map(abs, possible)))
    return found


def _by_ranges(p: Poly, scope: Scope) -> Signs:
    """Map the range of each atom onto t >= 0, and look at the signs of the coefficients.

    On [low, high] put x = (low + high*t)/(1 + t) and clear the denominator. The leading
    coefficient in t is then the value at `high`.
    """
    if any(e < 0 for m, _ in p for e in m.powers.values()):
        return ANY
    ring = poly.Ring(p)
    if ring.degree > _MAX_MAPPED_DEGREE:
        return ANY
    degrees = [int(d) for d in ring.pack(p).degrees()]
    if math.prod(d + 1 for d in degrees) > _MAX_DENSE_TERMS:
        return ANY
    context = fmpq_mpoly_ctx.get(("t", len(degrees)), "lex")
    maps, closed_ends = [], []
    for t, atom, degree in zip(context.gens(), ring.atoms, degrees, strict=True):
        low, high = atom_range(atom, ring.steps[atom], scope)
        if low and high and low[0] >= high[0] and (low[1] or high[1] or low != high):
            return frozenset()  # The scope is empty.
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


def atom_range(atom: Atom, step: Exponent, scope: Scope) -> tuple[End | None, End | None]:
    """Rational bounds on `atom**step`."""
    if (atom, step) not in scope.memo:
        lows, highs = _ends(atom, step, scope)
        high = min(highs, key=lambda end: (end[0], not end[1]), default=None)
        scope.memo[atom, step] = max(lows, default=None), high
    found: tuple[End | None, End | None] = scope.memo[atom, step]
    return found


def _ends(atom: Atom, step: Exponent, scope: Scope) -> tuple[list[End], list[End]]:
    if atom.is_call("near"):
        low, high = floats.interval(float(atom.args[0].rational or 0))
        return [(low, False)], [(high, False)]
    x = poly.monomial({atom: step})
    enclosed = intervals.outward(intervals.in_scope(Value(frozenset({(x, 1)}), poly.ONE), scope))
    lows, highs = ([] if end is None else [(end, False)] for end in enclosed)
    pivots = [(0, _from_arguments(atom, scope))]
    if atom.kind in ("exp", "root"):
        pivots.append((1, signs(atom.args[0] - constant(int(atom.kind == "root")), scope)))
    for pivot, possible in pivots:
        for absent, ends in ((-1, lows), (1, highs)):
            if absent not in possible:
                ends.append((Fraction(pivot), 0 not in possible))
    for fact, relation in scope.facts:
        linear = dict(fact.top)
        if x in linear and linear.keys() <= {x, UNIT} and len(fact.bottom) == 1:
            end = Fraction(-linear.get(UNIT, 0), linear[x]), relation == ">"
            for ends, applies in ((lows, linear[x] > 0), (highs, linear[x] < 0)):
                if relation == "==" or applies and relation != "!=":
                    ends.append(end)
    return lows, highs
