"""Signs of sums and products, increasing functions, and polynomials in one unknown."""

from typing import Any

from flint import fmpz_poly

from dpverify.core.algebra import functions, roots
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import domain
from dpverify.core.algebra.polynomial import Poly
from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.signs import ALLOWED, ANY, NULL, atom_range, of_product, of_sum, signs
from dpverify.core.algebra.value import constant
from dpverify.core.enclose import rational
from dpverify.core.rules.step import (
    Premise,
    Step,
    allowed,
    defined,
    is_strict,
    number_in,
    premise,
    read,
    require,
)

MAX_DEGREE = 50_000


def by_signs(goal: Goal, step: Step) -> list[Premise]:
    """The value has all of the `relations` to zero, and together they give the goal's."""
    value, relation = goal.sign
    require(ANY.intersection(*map(allowed, step["relations"])) <= ALLOWED[relation], "too weak")
    return [premise("sign", goal.scope, value, each) for each in step["relations"]]


def by_sum(goal: Goal, step: Step) -> list[Premise]:
    """The value is `part` plus the rest, and these have the two `relations` to zero."""
    (value, relation), (first, second) = goal.sign, step["relations"]
    require(of_sum(allowed(first), allowed(second)) <= ALLOWED[relation], "the signs do not add up")
    part, conditions = read(step["part"], goal)
    rest = premise("rest", goal.scope, value - part, second)
    return [*conditions, premise("part", goal.scope, part, first), rest]


def combination(goal: Goal, step: Step) -> list[Premise]:
    """The value is a sum of facts, each listed by number with a rational weight, plus a rest."""
    rest, possible = goal.sign.value, NULL
    for k, text in step["weights"]:
        fact, weight = goal.scope.facts[k], constant(number_in(text))
        rest -= weight * fact.value
        possible = of_sum(possible, of_product(ALLOWED[fact.relation], signs(weight, goal.scope)))
    require(-1 not in possible, "a weight has the wrong sign")
    return [premise("rest", goal.scope, rest, ">" if is_strict(goal) and 0 in possible else ">=")]


def by_product(goal: Goal, step: Step) -> list[Premise]:
    """The value is `factor` times the rest, and these have the two `relations` to zero."""
    (value, relation), (first, second) = goal.sign, step["relations"]
    require(of_product(allowed(first), allowed(second)) <= ALLOWED[relation], "wrong signs")
    factor, conditions = read(step["factor"], goal)
    require(factor, "the factor is zero")
    rest = value / factor
    if 0 in allowed(first):
        require(rest * factor == value, "the factor does not divide the value")
        conditions += defined(domain(rest, goal.scope), goal)
    last = premise("rest", goal.scope, rest, second)
    return [*conditions, premise("factor", goal.scope, factor, first), last]


def compare(goal: Goal, step: Step) -> list[Premise]:
    """With the value as `left` minus right, apply a strictly increasing function to both.

    `through` is "exp", "log" for positive sides, or an exponent for sides that are not negative.
    """
    (value, relation), scope, through = goal.sign, goal.scope, step["through"]
    left, conditions = read(step["left"], goal)
    sides = left, left - value
    if through == "exp":
        left, right = map(functions.exp, sides)
    elif through == "log":
        require(all(sides), "a side is zero")
        conditions += [premise("side", scope, side, ">") for side in sides]
        left, right = (functions.log(side, scope) for side in sides)
    else:
        require(type(through) is int and through > 0, "the exponent is not a positive integer")
        conditions += [premise("side", scope, side, ">=") for side in sides]
        left, right = (side**through for side in sides)
    return [*conditions, premise("then", scope, left - right, relation)]


def by_roots(goal: Goal, step: Step) -> list[Premise]:
    """The goal is rational in one atom. Between the real roots of it and of the facts in that
    atom no sign changes, so one point of each cell settles it."""
    value, relation = goal.sign
    require(len(value.atoms) == 1, "the goal is not in one unknown")
    (atom,) = value.atoms
    facts = [fact for fact in goal.scope.facts if fact.value.atoms == [atom]]
    cleared = [p for sign in (goal.sign, *facts) for p in poly.cleared(*sign.value)]
    ring = poly.Ring(*cleared)
    require(ring.degree <= MAX_DEGREE, "the degree is too high")
    low, high = atom_range(atom, ring.steps[atom], goal.scope)
    polys = [_dense(p, ring) for p in cleared]
    tests = [ALLOWED[fact.relation] for fact in facts]
    for end, side in ((low, 1), (high, -1)):
        if end is not None:
            polys += [fmpz_poly([-end[0].numerator, end[0].denominator]) * side, fmpz_poly([1])]
            tests.append(ALLOWED[">" if end[1] else ">="])
    ends = (end and rational(end[0]) for end in (low, high))
    for pattern in roots.sign_patterns(polys, *ends):
        own, *others = (a * b for a, b in zip(pattern[::2], pattern[1::2], strict=True))
        if all(pattern[1::2]) and all(x in test for x, test in zip(others, tests, strict=True)):
            require(own in ALLOWED[relation], "the goal fails between two roots")
    return []


def _dense(p: Poly, ring: poly.Ring) -> Any:
    sparse = {ring.exponents(m)[0]: c for m, c in p}
    return fmpz_poly([sparse.get(k, 0) for k in range(max(sparse, default=0) + 1)])
