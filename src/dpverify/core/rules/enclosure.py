"""Bisection: a goal holds if it holds on every box of a partition of the variables' ranges."""

from fractions import Fraction
from typing import Any

from flint import arb, ctx

from dpverify.core.algebra import intervals
from dpverify.core.algebra.calculus import bounds, derivative, is_smooth
from dpverify.core.algebra.intervals import ALL, Box, Interval, over
from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.value import Value, nested, variable
from dpverify.core.rules.step import Premise, Step, is_strict, number_in, require

BITS = 128


def enclosure(goal: Goal, step: Step) -> list[Premise]:
    """`cuts` lists a tree, parents first: `[variable, point]` halves a box, and None ends one."""
    boxes = [whole_box(goal)]
    for cut in step["cuts"]:
        box = boxes.pop()
        if cut is None:
            require(holds_on(goal, box), "an enclosure does not show the sign")
        else:
            boxes += halves(box, cut[0], number_in(cut[1]))
    require(not boxes, "the boxes do not cover the range")
    return []


def whole_box(goal: Goal) -> Box:
    names = sorted(goal.sign.value.names)
    solved = (bound.on(variable(name)) for name in names for bound in bounds(name, goal.scope))
    box = intervals.box(goal.scope.assuming(*solved))
    return {name: box.get(name, ALL) for name in names}


def halves(box: Box, name: str, point: Fraction) -> list[Box]:
    """The upper half and the lower."""
    (low, high) = box[name]
    with ctx.workprec(BITS):
        below, above = intervals.of_number(point)
    require(low <= below and above <= high, "a cut is outside its box")
    return [{**box, name: (below, high)}, {**box, name: (low, above)}]


def holds_on(goal: Goal, box: Box) -> bool:
    """Whether the goal certainly holds on `box`, or a fact certainly fails there."""
    strict = is_strict(goal)
    with ctx.workprec(BITS):
        known: dict[Any, Interval] = {}
        relating = (x for x in goal.scope.facts if x.relation != "!=" and len(x.value.atoms) > 1)
        if any(over(fact.value, box, known)[1] < 0 for fact in relating):
            return True
        low = over(goal.sign.value, box, known)[0]
        if not low > 0 and _is_regular(goal.sign.value, box, known):
            low = max(low, _by_slopes(goal.sign.value, box, known))
        return bool(low > 0 if strict else low >= 0)


def _is_regular(value: Value, box: Box, known: dict[Any, Interval]) -> bool:
    """Whether `value` has a derivative all over `box`: no divisor, root or log meets zero."""
    parts = [value]
    for atom in nested(value):
        if atom.names and atom.args:
            singular = atom.kind == "root" or atom.is_call("log")
            if not is_smooth(atom) or (singular and not over(atom.args[0], box, known)[0] > 0):
                return False
            parts += atom.args
    return all(end.is_finite() for part in parts for end in over(part, box, known))


def _by_slopes(value: Value, box: Box, known: dict[Any, Interval]) -> Any:
    """A lower bound by the mean value theorem, from an end wherever a slope has one sign."""
    centre, change = {}, intervals.of_number(0)
    for name, (low, high) in box.items():
        slope = over(derivative(value, name), box, known)
        point = low if slope[0] >= 0 else high if slope[1] <= 0 else arb((low + high) / 2).mid()
        if not (point.is_finite() and low <= point <= high):
            return ALL[0]
        centre[name] = point, point
        reach = intervals.around(low - point, high - point)
        change = intervals.plus(change, intervals.times(slope, reach))
    return intervals.plus(over(value, centre), change)[0]
