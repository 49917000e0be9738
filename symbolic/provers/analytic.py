"""Tactics that move one variable: monotonicity, concavity, and splitting its range."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, product

from flint import ctx

from dpverify.core.algebra import intervals
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.calculus import bounds, derivative, is_smooth, solved
from dpverify.core.algebra.normal import substituted
from dpverify.core.algebra.polynomial import UNIT
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import (
    UNITY,
    ZERO,
    Value,
    constant,
    grouped,
    nested,
    of_term,
    variable,
)
from dpverify.core.errors import Undecided
from dpverify.core.rules.step import Step
from dpverify.symbolic.provers.algebraic import factors_of
from dpverify.symbolic.provers.moves import Move, dividing, is_inequality, splitting, text
from dpverify.symbolic.provers.samples import (
    BITS,
    BOTH,
    bends_up,
    points,
    probe,
    rises_and_falls,
    seen,
    side_of,
    sign_at,
)

_MAX_DIVISORS = 5


def movable(goal: Goal) -> list[str]:
    value = goal.sign.value
    stiff = frozenset().union(*(atom.names for atom in nested(value) if not is_smooth(atom)))
    return sorted(value.names - stiff) if is_inequality(goal) else []


@lru_cache(maxsize=256)
def _divisors(goal: Goal, name: str) -> list[Value]:
    """What to divide by so that differentiating removes a log, an erfc or a group of terms."""
    value = goal.sign.value
    if name in poly.names(value.bottom):
        return [UNITY]
    calls = grouped(value.top, lambda atom: atom.kind == "call" and name in atom.names)
    found = [c for m, c in reversed(calls.items()) if m is not UNIT] + [UNITY]
    groups = grouped(value.top, lambda atom: atom.kind in ("exp", "root") and name in atom.names)
    ordered = list(groups.items())
    for m, c in [ordered[-1], *ordered[:-1]] if len(ordered) > 1 else ():
        plain = all(x.kind == "var" for x in c.atoms if name in x.names)
        found += [of_term(m), of_term(m) * c][: 1 + plain]
    if len(ordered) == 1 or len(value.names) > 1:
        powers = grouped(value.top, lambda atom: atom.kind != "call" and name in atom.names)
        found.append(of_term(max(powers, key=lambda m: m.key)))
    varying = (
        math.prod((x**k for x, k in factors_of(c) if name in x.names), start=UNITY) for c in found
    )
    return list(dict.fromkeys(varying))[:_MAX_DIVISORS]


def _positive_divisors(goal: Goal, name: str) -> list[Value]:
    sides = ((x, side_of(x, goal.scope)) for x in _divisors(goal, name))
    return [x * constant(side) for x, side in sides if side]


def _at(value: Value, name: str, point: Value, goal: Goal) -> Value | None:
    try:
        return substituted(value, name, point, goal.scope)[0]
    except (Undecided, ZeroDivisionError):
        return None


def _vanishes(value: Value, name: str, point: Value, goal: Goal) -> bool:
    may = probe(value, name, point, goal.scope).contains(0)
    return may and _at(value, name, point, goal) == ZERO


def _is_singular(value: Value, name: str, point: Value, goal: Goal) -> bool:
    may = not probe(value, name, point, goal.scope).is_finite()
    return may and _at(value, name, point, goal) is None


def _ends(goal: Goal, value: Value, name: str, side: int) -> list[Step]:
    """The ends of the variable's range on one side, other than those evidently further out."""
    scope, x = goal.scope, variable(name)
    known = [bound.end for bound in bounds(name, scope) if bound.side == side]
    nearest = [
        end
        for end in dict.fromkeys(known)
        if not any(
            end != other and evident((other - end) * constant(side), ">=", scope) for other in known
        )
    ]
    outer = [end for end in [*known, ZERO] if end not in nearest and not end.names]
    ends: list[Step] = []
    for end in [*nearest, *outer[: any(end.names for end in nearest) or not nearest]]:
        gap = (x - end) * constant(side)
        if end in known or evident(gap, ">=", scope):
            strict = evident(gap, ">", scope) or (end, side, True) in bounds(name, scope)
            ends.append(
                {"at": text(end), "open": strict, "limit": _is_singular(value, name, end, goal)}
            )
    return ends if known else [*ends, {"at": None}]


def _is_open(end: Step) -> bool:
    return bool(end["at"] is None or end["open"])


def monotone(goal: Goal) -> Iterator[Move]:
    """Move a variable to the end of its range at which the value is least."""
    for name in movable(goal):
        for divisor in _positive_divisors(goal, name):
            yield Move([], 1)
            if rises_and_falls(goal.sign.value, divisor, name, goal.scope):
                continue
            value = goal.sign.value / divisor
            slope = derivative(value, name)
            yield Move([], len(slope.top) // 3)
            side = side_of(slope, goal.scope)
            for end in _ends(goal, value, name, side) if side else ():
                for steep in (False, True)[: 1 + (goal.sign.relation == ">" and _is_open(end))]:
                    step = {"rule": "monotone", "variable": name, "side": side, "end": end}
                    yield Move([*dividing(goal, divisor), {**step, "steep": steep}])


def concave(goal: Goal) -> Iterator[Move]:
    for name in movable(goal):
        for divisor in _positive_divisors(goal, name)[:3]:
            if bends_up(goal.sign.value, divisor, name, goal.scope):
                continue
            value = goal.sign.value / divisor
            slope = derivative(value, name)
            if slope.names and (name not in slope.names or not side_of(slope, goal.scope)):
                bend = derivative(slope, name)
                yield Move([], 1 + len(bend.top) // 3)
                sides = (_ends(goal, value, name, side) for side in (1, -1))
                for ends in product(*sides) if 1 not in seen(bend, goal.scope) else ():
                    may_be_steep = goal.sign.relation == ">" and all(map(_is_open, ends))
                    for steep in (False, True)[: 1 + may_be_steep]:
                        step = {"rule": "concave", "variable": name, "ends": list(ends)}
                        yield Move([*dividing(goal, divisor), {**step, "steep": steep}])


def turning_points(goal: Goal) -> Iterator[Move]:
    """Split the range where the sides touch, a slope is zero, or a divisor is."""
    scope, value = goal.scope, goal.sign.value
    for name in movable(goal):
        x, slope = variable(name), derivative(value, name)
        others = [variable(other) for other in sorted(value.names - {name})]
        guesses = [*map(constant, (0, 1, Fraction(1, 2), -1, 2)), *others, *(-y for y in others)]
        inner = [
            atom.args[0]
            for atom in value.atoms
            if atom.kind != "exp" and atom.args and name in atom.names
        ]
        for a, b in combinations(inner[:4], 2):
            guesses += [bound.end for bound in solved(Sign(a - b, ">="), name, scope)]
        inside = [a for a in guesses if seen(x - a, scope) >= BOTH]
        found = [a for a in inside if any(_vanishes(v, name, a, goal) for v in (value, slope))]
        divisors = _divisors(goal, name)
        slopes = [derivative(value / divisor, name) for divisor in divisors[:2]]
        for part, _ in (item for v in [*slopes, *divisors] if v for item in factors_of(v)):
            if name in part.names and not side_of(part, scope):
                found += [bound.end for bound in solved(Sign(part, ">="), name, scope)]
        for rank, a in enumerate(dict.fromkeys(found)):
            if seen(x - a, scope) >= BOTH:
                yield Move([splitting(x - a)], rank / 2)


def special_ends(goal: Goal) -> Iterator[Move]:
    """Take a closed end apart, so that the rest may be divided by what is zero there."""
    for name in movable(goal):
        for bound in bounds(name, goal.scope):
            gap = bound.on(variable(name)).value
            if not bound.strict and not evident(gap, ">", goal.scope):
                parts = [*_divisors(goal, name), goal.sign.value]
                tight = parts if goal.sign.relation == ">" else parts[:-1]
                if any(_vanishes(part, name, bound.end, goal) for part in tight):
                    yield Move([splitting(gap, "<=", ">")])


def stretches(goal: Goal) -> Iterator[Move]:
    """In one variable, cut off a stretch at either end on which the slope keeps its sign."""
    names = movable(goal)
    if len(goal.sign.value.names) != 1 or not names:
        return
    (name,) = names
    sample = sorted(points(goal.scope, frozenset(names)), key=lambda point: point.values[name])
    places = [Fraction(int(p.values[name].p), int(p.values[name].q)) for p in sample]
    low, high = intervals.in_scope(variable(name), goal.scope)
    for divisor in _positive_divisors(goal, name)[:2]:
        slope = derivative(goal.sign.value / divisor, name)
        with ctx.workprec(BITS):
            slopes = [sign_at(point, slope) for point in sample]
        known = [(place, sign) for place, sign in zip(places, slopes, strict=True) if sign]
        for order, end in ((known, low), (known[::-1], high)):
            run = next((k for k, (_, sign) in enumerate(order) if sign != order[0][1]), 0)
            if run:
                near = order[run // 2][0] if end.is_finite() else order[max(0, run - 3)][0]
                cut = simplest(*sorted((near, order[run - 1][0])))
                yield Move([splitting(variable(name) - constant(cut))])


def simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction in [low, high] with the least power of two as its denominator."""
    if low <= 0 <= high:
        return Fraction(0)
    scale = Fraction(1)
    while math.ceil(low * scale) > high * scale and scale < 1 << 24:
        scale *= 2
    return math.ceil(low * scale) / scale
