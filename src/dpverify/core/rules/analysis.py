"""Rules from the mean value theorem. Every function here is continuous wherever it is defined."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from dpverify.core.algebra.calculus import Bound, bounds, derivative, eliminated, smooth
from dpverify.core.algebra.limits import limit
from dpverify.core.algebra.normal import named, substituted
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.value import UNITY, Value, constant, variable
from dpverify.core.rules.step import (
    Premise,
    Rejected,
    Step,
    defined,
    is_strict,
    premise,
    read,
    require,
    variable_in,
)


class _End(NamedTuple):
    """An end of the segment along which the variable moves. An infinite one has no bound."""

    side: int
    bound: Bound | None
    is_limit: bool
    premises: list[Premise]


def _end(goal: Goal, name: str, data: Step, side: int) -> _End:
    """Reads `{"at": formula or None, "open": bool, "limit": bool}`."""
    if data["at"] is None:
        return _End(side, None, True, [])
    value, premises = read(data["at"], goal)
    require(name not in value.names, "an end depends on the variable")
    bound = Bound(value, side, bool(data["open"] or data["limit"]))
    if not {bound, bound._replace(strict=True)} & set(bounds(name, goal.scope)):
        premises.append(Premise("range", Goal(goal.scope, bound.on(variable(name)))))
    return _End(side, bound, bool(data["limit"]), premises)


def _at_end(goal: Goal, name: str, end: _End, others: Scope, relation: str) -> list[Premise]:
    value = goal.sign.value
    if end.bound and not end.is_limit:
        there, conditions = substituted(value, name, end.bound.end, others)
        return [*defined(conditions), premise("end", others, there, relation)]
    t, side = variable(name), constant(end.side)
    path = end.bound.end + side / t if end.bound else -side * t
    approach, _ = substituted(value, name, path, others.assuming(Sign(t - UNITY, ">")))
    reached = limit(approach, name, others)
    return [] if reached is None else [premise("limit", others, reached, relation)]


def monotone(goal: Goal, step: Step) -> list[Premise]:
    """A function that does not fall on the way from an `end` is no less than it is there.

    The end is below the `variable` if `side` is 1, and above if -1. A strict goal needs a
    positive value at the end, or else `steep`: a strict rise over a segment that is not a point.
    """
    name, side, strict = variable_in(step["variable"]), step["side"], is_strict(goal)
    require(side in (1, -1), "the side is neither 1 nor -1")
    end, steep = _end(goal, name, step["end"], int(side)), bool(step["steep"])
    require(not steep or not end.bound or end.bound.strict, "the segment may be a point")
    start = [end.bound] if end.bound else []
    others = eliminated(name, goal.scope, *start)
    far = [bound for bound in bounds(name, goal.scope) if bound.side != side]
    between = _inside(name, others, [*start, *far])
    slope = derivative(goal.sign.value, name) * constant(int(side))
    return [
        *end.premises,
        *defined(smooth(goal.sign.value, name, between)),
        *_at_end(goal, name, end, others, ">" if strict and not steep else ">="),
        premise("slope", between, slope, ">" if steep else ">="),
    ]


def concave(goal: Goal, step: Step) -> list[Premise]:
    """A concave function is no less than the lesser of its values at the two `ends`.

    With `steep` it is strictly concave, and so strictly greater between them.
    """
    name, strict, steep = variable_in(step["variable"]), is_strict(goal), bool(step["steep"])
    ends = [_end(goal, name, data, side) for data, side in zip(step["ends"], (1, -1), strict=True)]
    finite = [end.bound for end in ends if end.bound]
    require(not steep or all(bound.strict for bound in finite), "the variable may be at an end")
    others = eliminated(name, goal.scope, *finite)
    between = _inside(name, others, finite)
    bend = derivative(derivative(goal.sign.value, name), name)
    relation = ">" if strict and not steep else ">="
    return [
        *(each for end in ends for each in end.premises),
        *defined(smooth(goal.sign.value, name, between)),
        *(each for end in ends for each in _at_end(goal, name, end, others, relation)),
        premise("bend", between, -bend, ">" if steep else ">="),
    ]


def _inside(name: str, others: Scope, ends: list[Bound]) -> Scope:
    return others.assuming(*(end._replace(strict=True).on(variable(name)) for end in ends))


#: The coefficients, lowest power first, of the polynomial that multiplies exp(rate*x), by rate.
Exponential = dict[int, list[int]]


def derivatives(goal: Goal, step: Step) -> list[Premise]:
    """For x >= 0 and f a sum of terms c*x**k*exp(r*x): if f(0) >= 0 and f' - r*f >= 0, then
    f*exp(-r*x) rises and f >= 0. With r the lowest rate, each round removes a coefficient.

    If the last f is not zero, it is positive for x > 0, and so are those before it.
    """
    value, strict = goal.sign.value, is_strict(goal)
    terms = as_exponential(value)
    if terms is None:
        raise Rejected("the goal is not a sum of powers times exponentials of one variable")
    starts = []
    for start in _starts(terms):
        require(start >= 0, "a derivative starts below zero")
        starts.append(start)
    (name,) = value.names
    needs = ">" if strict and not starts[0] else ">="
    bottom = [premise("factor", goal.scope, Value(value.bottom, UNITY.top), ">")]
    return [*bottom * (len(value.bottom) > 1), premise("range", goal.scope, variable(name), needs)]


def as_exponential(value: Value) -> Exponential | None:
    """The numerator in a multiple of its variable that makes every rate whole."""
    if len(value.names) != 1 or not value:
        return None
    (name,) = value.names
    x, terms = named(name), []
    for m, c in value.top:
        rate = Fraction(0)
        for atom, e in m.powers.items():
            if atom.kind == "exp" and atom.args[0].atom is x:
                rate = Fraction(e)
            elif atom is not x or not 0 < e < 1000:
                return None
        terms.append((rate, int(m.powers.get(x, 0)), c))
    scale = math.lcm(*(rate.denominator for rate, _, _ in terms))
    found: Exponential = {}
    for rate, k, c in terms:
        row = found.setdefault(int(rate * scale), [])
        row += [0] * (k + 1 - len(row))
        row[k] = c * scale**k
    return found


def _starts(terms: Exponential) -> Iterator[int]:
    """f(0) in each round. Not all are zero, since only zero has every derivative zero."""
    while terms:
        yield sum(row[0] for row in terms.values())
        low = min(terms)
        terms = {
            rate: [
                (rate - low) * c + (k + 1) * (row[k + 1] if k + 1 < len(row) else 0)
                for k, c in enumerate(row[:-1] if rate == low else row)
            ]
            for rate, row in terms.items()
            if rate != low or len(row) > 1
        }
