"""Arguments from derivatives, told about named functions: f(0) = 0 and f'(x) >= 0, so f(x) >= 0."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra.calculus import derivative
from dpverify.core.algebra.normal import scope_of
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value, constant
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.proofs.derivation.rewriting import neat, size
from dpverify.proofs.outline import Argument
from dpverify.reports.blocks import Math
from dpverify.reports.composing.arguments import shapes
from dpverify.reports.composing.arguments.shapes import ZERO
from dpverify.reports.composing.arguments.steps import (
    is_inequality,
    is_strict,
    past_factors,
    summed_up,
    told,
    value_in,
)
from dpverify.reports.composing.sheet import Item

if TYPE_CHECKING:
    from dpverify.reports.composing.arguments.telling import Telling

_RULES = ("monotone", "concave", "derivatives")
_STRICTLY, _WEAKLY = ("increasing", "decreasing"), ("non-decreasing", "non-increasing")
#: A factor with more nodes than this is not printed, nor are more rounds of derivatives.
_MAX_FACTOR, _MAX_ROUNDS = 14, 4

#: One step, or two that argue alike on either side of a point: the upper side first.
Steps = tuple[Argument, ...]


class Function(NamedTuple):
    """A function that the argument has named. Its other variables are held fixed."""

    name: str
    variable: Formula
    formula: Formula
    value: Value

    def at(self, point: Formula | None = None) -> Formula:
        return f.call(self.name, self.variable if point is None else point)

    @property
    def definition(self) -> Formula:
        return f.relate(self.at(), "==", self.formula)


def applies(telling: Telling, step: Argument) -> bool:
    rest = _unfolded((step,))[0] if is_inequality(step) else None
    return rest is not None and rest.rule in _RULES and not telling.is_long(rest.function)


def argue(telling: Telling, step: Argument, depth: int, lead: str = "") -> None:
    """Proves the goal of `step`. With `lead`, that goal has not been stated yet."""
    rests = _unfolded((step,))
    whole, inner = value_in(step), _subject(rests[0])
    form = shapes.difference(step)
    as_written = step.role == "claim" and _sign_of(value_in(step, form), inner) > 0
    if not as_written:
        form = telling.readable(shapes.shortest(step, inner))
    g = Function(telling.letter(), rests[0].data["variable"], form, value_in(step, form))
    if lead:
        telling.say(lead, "we need ", _conclusion(rests, g), ", where ")
        telling.quote(g.definition, ". ")
    elif _sign_of(whole, inner):
        telling.quote("Let ", g.definition, " be the difference of the two sides. ")
    else:
        whole = value_in(step, shapes.difference(step)) if step.role == "claim" else whole
        telling.say("Apart from ", *_factor(step, whole / inner), " the difference of the two ")
        telling.quote("sides is ", g.definition, ". ")
    _study(telling, rests, g, depth, agree=not lead)


def _study(telling: Telling, steps: Steps, g: Function, depth: int, agree: bool = False) -> None:
    """Shows the sign of `g`. With `agree`, its zeros are where the two sides agree."""
    telling.steps += 1
    if steps[0].rule == "monotone":
        _monotone(telling, steps, g, depth, agree)
    elif steps[0].rule == "concave":
        _concave(telling, steps[0], g, depth)
    else:
        _rounds(telling, steps[0], g, agree)


def _monotone(telling: Telling, steps: Steps, g: Function, depth: int, agree: bool) -> None:
    step, end = steps[0], steps[0].data["end"]
    slopes = tuple(told(x, "slope")[0] for x in steps)
    slope = _derived(telling, g, slopes, 1)
    if [x.function for x in told(step, "end")] == [ZERO]:
        telling.quote(*_starts_at_zero(g, end, agree), slope.definition)
    else:
        for premise in told(step, "end", "limit"):
            _at_end(telling, step, premise, g, end, depth, "We have ")
        telling.quote("The derivative is ", slope.definition)
    _sign(telling, slopes, slope.value, depth, slope, end)
    ways = [_way(slope.value, value_in(x)) for x in slopes]
    if len(set(ways)) > 1:
        shape: list[Item] = [f" is {'least' if ways[0] > 0 else 'greatest'} at ", _is(g, end)]
    else:
        words = _STRICTLY if is_strict(slopes[0]) else _WEAKLY
        shape = [f" is {words[ways[0] < 0]}"]
    if len({_way(g.value, value_in(x)) for x in steps}) > 1:
        result = _signed(steps, g.value, end, g)
        telling.say("So ", Math(g.name), *shape, ", and ", *result, ". ")
    else:
        telling.say("So ", Math(g.name), *shape, ", and ", _conclusion(steps, g), ". ")


def _concave(telling: Telling, step: Argument, g: Function, depth: int) -> None:
    bends, ends = tuple(told(step, "bend")), told(step, "end", "limit")
    second = _derived(telling, g, bends, 2)
    telling.quote("The second derivative is ", second.definition)
    _sign(telling, bends, second.value, depth, second)
    is_above = _way(g.value, value_in(step)) > 0
    shape = "concave, and is least" if is_above else "convex, and is greatest"
    telling.say("So ", Math(g.name), f" is {shape} at an end of the range. ")
    is_known = len(ends) == 2
    if not is_known:
        telling.say("Towards one end it has no bound. ")
    if is_known and all(x.role == "end" and x.function == ZERO for x in ends):
        telling.say("There ", Formula("chain", (*map(g.at, step.data["ends"]), ZERO), "== =="))
        telling.say(". ")
        return
    for end, premise in zip(step.data["ends"], ends, strict=False):
        lead = "At one end, " if premise is ends[0] else "At the other, "
        _at_end(telling, step, premise, g, end if is_known else None, depth, lead)


def _rounds(telling: Telling, step: Argument, g: Function, agree: bool) -> None:
    """Sums of powers times exponentials, differentiated until all terms have one sign."""
    scale = _multiple(g.value, _subject(step))
    sign = "negative" if _way(g.value, _subject(step)) > 0 else "positive"
    chain, scope = [value_in(step, x) for x in step.data["chain"]], scope_of(step.assumptions)
    plain = (k for k, x in enumerate(chain) if k and evident(x, ">=", scope))
    chain = [x * scale for x in chain[: next(plain, len(chain)) + 1]]
    if len(chain) > _MAX_ROUNDS + 1 or any(map(telling.is_long, step.data["chain"])):
        telling.say("Divide by the slowest exponential and differentiate. After ")
        telling.say(f"{len(chain) - 1} rounds of this the result is not {sign}, nor is any ")
        telling.say(f"function on the way {sign} at ", _is(g, ZERO), ". ")
    else:
        last = g
        for before, after in pairwise(chain):
            there = neat(value_in(step, neat(before).substitute({g.variable.text: ZERO})))
            form = telling.readable(shapes.shortest(step, after))
            if there == ZERO and last is g and agree:
                telling.say("Both sides agree at ", _is(g, ZERO), ", and ")
            else:
                telling.say("Now " if last is g else "Next, ")
                telling.say(f.relate(last.at(ZERO), "==", there), ", and ")
            if derivative(before, g.variable.text) == after:
                last = Function(f"{last.name}'", g.variable, form, after)
            else:
                telling.say("after dividing ", Math(last.name), " by its slowest exponential, ")
                telling.say("the derivative has the sign of ")
                last = Function(telling.letter(), g.variable, form, after)
            telling.quote(last.definition, ". ")
        telling.say(f"This is not {sign} here. ")
    if is_strict(step):
        telling.say("It is not zero for ", f.relate(g.variable, ">", ZERO), ". ")
    telling.say("Working back, " if len(chain) > 1 else "So ", _conclusion((step,), g), ". ")


def _at_end(
    telling: Telling,
    step: Argument,
    end: Argument,
    g: Function,
    at: Formula | None,
    depth: int,
    lead: str,
) -> None:
    value = value_in(end) * _multiple(g.value, value_in(step))
    form = shapes.shortest(end, value)
    if telling.is_long(form):
        telling.say("At the end of the range, we need a long inequality. ", summed_up(end))
        return
    if at is None:
        telling.say("At the other it comes to ", form)
    elif end.role == "end":
        telling.say(lead, f.relate(g.at(at), "==", form))
    else:
        telling.say("As ", g.variable, " tends to ", at, ", the limit of ", g.at(), " is ", form)
    if value.rational is None:
        _sign(telling, (end,), value, depth)
    else:
        telling.say(". ")


def _sign(
    telling: Telling,
    steps: Steps,
    value: Value,
    depth: int,
    named: Function | None = None,
    point: Formula | None = None,
) -> None:
    """Ends a sentence about `value`, a multiple of the steps' function, and proves its sign."""
    rests = _unfolded(steps)
    step, rest = steps[0], rests[0]
    if rest.rule == "evident" or telling.is_spent(depth + 1) or telling.is_long(rest.function):
        telling.say(", which ", *_signed(steps, value, point, named), ". ")
        telling.say(summed_up(step) * (rest.rule != "evident"))
    elif rest.rule not in _RULES:
        telling.say(". To see that this ", *_signed(steps, value, point, named), ", we need ")
        telling.goal(rest, depth + 1)
    else:
        inner, variable = _subject(rest), rest.data["variable"]
        if not _sign_of(value, inner):
            inner *= constant(_way(value, value_in(step)))
            form = telling.readable(shapes.shortest(step, inner))
            named = Function(telling.letter(), variable, form, inner)
            telling.say(". Apart from ", *_factor(step, value / inner), " this is ")
            telling.quote(named.definition)
        elif named is None or named.variable != variable:
            form = named.formula if named else telling.readable(shapes.shortest(step, value))
            named = Function(telling.letter(), variable, form, value)
            telling.say(". Call this ", named.at())
        telling.say(". ")
        _study(telling, rests, named, depth + 1)


def _derived(telling: Telling, g: Function, steps: Steps, order: int) -> Function:
    """A derivative of `g`. If its sign is plain, it is put in the form that shows it."""
    step, form, value = steps[0], g.formula, g.value
    for _ in range(order):
        form = shapes.differentiated(step, form, g.variable)
        value = derivative(value, g.variable.text)
    is_plain = past_factors(step).rule == "evident" and len(value.top) + len(value.bottom) > 3
    form = shapes.quotient(step, value) if is_plain else shapes.shortest(step, value, form)
    return Function(g.name + "'" * order, g.variable, telling.readable(form), value)


def _unfolded(steps: Steps) -> Steps:
    """Past plain factors, and past a split at a point if both sides are then argued alike."""
    rests = tuple(map(past_factors, steps))
    if len(rests) == 1 and (split := rests[0]).rule == "cases":
        halves = tuple(sorted(told(split), key=lambda x: -past_factors(x).data.get("side", 0)))
        if len(halves) == 2 and {value_in(x) for x in halves} == {value_in(split)}:
            data = past_factors(halves[0]).data
            if "end" in data and _are_alike(halves):
                point = value_in(split, f.sub(data["variable"], data["end"]))
                if _sign_of(value_in(split, split.data["on"]), point):
                    return tuple(map(past_factors, halves))
    return rests


def _are_alike(halves: Steps) -> bool:
    above, below = rests = tuple(map(past_factors, halves))
    if above.rule == below.rule == "evident":
        return True
    if not above.rule == below.rule == "monotone":
        return False
    factors = [value_in(half) / value_in(rest) for half, rest in zip(halves, rests, strict=True)]
    return (
        all(above.data[key] == below.data[key] for key in ("variable", "end"))
        and above.data["side"] > below.data["side"]
        and all([x.function for x in told(rest, "end")] == [ZERO] for rest in rests)
        and _sign_of(value_in(above), value_in(below)) != 0
        and _sign_of(*factors) > 0
        and _are_alike(tuple(told(rest, "slope")[0] for rest in rests))
    )


def _subject(step: Argument) -> Value:
    """What the step differentiates."""
    return value_in(step, step.data["chain"][0] if step.rule == "derivatives" else None)


def _sign_of(value: Value, other: Value) -> int:
    """The sign of their ratio if that is plainly a constant, and otherwise zero."""
    if not other or (ratio := value / other).names:
        return 0
    return next((way for way in (1, -1) if evident(ratio * constant(way), ">", scope_of(()))), 0)


def _way(value: Value, other: Value) -> int:
    """As `_sign_of`, for a value that is a multiple of the other. Normal forms may hide that."""
    if way := _sign_of(value, other) or not (value or other):
        return int(way)
    raise Undecided("the two are not plainly proportional")


def _multiple(value: Value, other: Value) -> Value:
    _way(value, other)
    return value / other


def _signed(steps: Steps, value: Value, point: Formula | None, g: Function | None) -> list[Item]:
    """What the steps say of the sign of `value`, which is that of `g` if it has a name."""
    ways = [_way(value, value_in(step)) for step in steps]
    if len(set(ways)) > 1 and g and point:
        away = value_in(steps[0], f.sub(g.variable, point))
        return ["has the sign of ", shapes.shortest(steps[0], away * constant(ways[0]))]
    if not is_strict(steps[0]):
        return [f"is not {'negative' if ways[0] >= 0 else 'positive'}", " here" * bool(value.names)]
    where = " inside the range" if g else " here" * bool(value.names)
    return [f"is {'positive' if ways[0] > 0 else 'negative'}{where}"]


def _conclusion(steps: Steps, g: Function) -> Formula:
    sign = ">" if _way(g.value, _subject(steps[0])) > 0 else "<"
    return f.relate(g.at(), sign + "=" * (not all(map(is_strict, steps))), ZERO)


def _starts_at_zero(g: Function, end: Formula, agree: bool) -> list[Item]:
    if agree:
        return ["Both sides agree at ", _is(g, end), ", and the derivative is "]
    return ["Now ", f.relate(g.at(end), "==", ZERO), " and "]


def _is(g: Function, point: Formula) -> Formula:
    return f.relate(g.variable, "==", point)


def _factor(step: Argument, factor: Value) -> list[Item]:
    is_positive = evident(factor, ">", scope_of(step.assumptions))
    form = shapes.quotient(step, factor)
    if size(form) > _MAX_FACTOR:
        return ["a positive factor," if is_positive else "a factor that is not negative,"]
    if is_positive:
        return ["the positive factor ", form, ","]
    return ["the factor ", form, ", which is not negative,"]
