"""Tactics for sums of terms like binomial(n, k)*x**k*y**(n - k): whole ones, and their tails."""

import math
from collections.abc import Iterator
from itertools import product

from dpverify.core.algebra import discrete, functions
from dpverify.core.algebra.normal import Normaliser, substituted
from dpverify.core.algebra.polynomial import Atom
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.series import falling_weights, geometric_parts
from dpverify.core.algebra.value import UNITY, Value, constant, linear, of_atom, variable
from dpverify.core.errors import Undecided
from dpverify.core.rules.step import parsed
from dpverify.symbolic.provers.moves import Move, is_inequality, proving, text
from dpverify.symbolic.provers.samples import seen, side_of
from dpverify.symbolic.provers.sums import opened, termwise, weight_of

#: How many factors such as 1/(k + 1) may be taken into the factorials.
_MAX_ABSORBED = 2


def _by_slope(term: Value, name: str, function: str, slope: Value) -> list[Atom]:
    """The calls whose last argument has this slope in the index."""
    calls = (x for x in term.atoms if x.is_call(function))
    return [x for x in calls if (line := linear(x.args[-1], name)) and line[0] == slope]


def _support(term: Value, name: str) -> tuple[Value, Value] | None:
    """a and b, if the factorials in the term are (k - a)! and (b - k)!."""
    rising, falling = (_by_slope(term, name, "factorial", slope) for slope in (UNITY, -UNITY))
    if len(rising) != 1 or len(falling) != 1:
        return None
    return variable(name) - rising[0].args[0], variable(name) + falling[0].args[0]


def _matched(
    term: Value, name: str, low: Value, high: Value, scope: Scope
) -> tuple[Value, Value, list[Value]] | None:
    """x, y and the weights of the rule, for k = 0 at the index `low` and k = n at `high`."""
    k, n = variable(name) - low, high - low
    x, y = (
        math.prod((p.args[0] for p in _by_slope(term, name, "pow", slope)), start=UNITY)
        for slope in (UNITY, -UNITY)
    )
    powers = functions.any_power(x, k, scope) * functions.any_power(y, n - k, scope)
    try:
        rest = term / discrete.binomial(n, k, scope) / powers
        ((polynomial, power, ratio),) = geometric_parts(rest, name)
    except (Undecided, ValueError):
        return None
    polynomial = substituted(polynomial, name, variable(name) + low, scope)[0]
    weights = falling_weights(polynomial * substituted(power, name, low, scope)[0], name)
    return x * ratio, y, weights


def in_range(goal: Goal) -> Iterator[Move]:
    """Show that a sum stops by the top of its binomial, which then turns into factorials."""
    for atom, name, term, _ in opened(goal):
        for top, k in (x.args for x in _by_slope(term, name, "binomial", UNITY)):
            room = top - k + variable(name) - atom.args[3]
            if name not in room.names and side_of(room, goal.scope) > 0:
                relation = ">=" if 0 in seen(room, goal.scope) else ">"
                yield from proving(goal, Sign(room, relation))


def whole(goal: Goal) -> Iterator[Move]:
    """The binomial theorem, for a sum that lacks only a few terms at either end."""
    for atom, name, term, inside in opened(goal):
        if not (support := _support(term, name)):
            continue
        for down, up in product(map(constant, range(_MAX_ABSORBED + 1)), repeat=2):
            low, high = support[0] - down, support[1] + up
            before, beyond = (atom.args[2] - low).rational, (high - atom.args[3]).rational
            if before is None or beyond is None:
                break
            if found := _matched(term, name, low, high, inside):
                x, y, weights = found
                step = {"rule": "binomial", "sum": text(of_atom(atom)), "index": name}
                step |= {"x": text(x), "y": text(y)}
                missing = {"before": int(before), "beyond": int(beyond)}
                yield Move([{**step, **missing, "weights": [text(w) for w in weights]}])
                break


def tilt(goal: Goal) -> Iterator[Move]:
    """Multiply the terms by a factor that is at least 1 on a tail, and sum over the whole range.

    The factor is 1, or linear as in Markov's inequality, or a power of t as in Chernoff's. The
    guesses for t are the best for large n, in two forms, and the very best.
    """
    (value, relation), scope, sums = goal.sign, goal.scope, list(opened(goal))
    for atom, name, term, inside in sums if len(sums) == 1 and is_inequality(goal) else ():
        weight, support = weight_of(atom, goal), _support(term, name)
        if not support or side_of(weight, scope) >= 0:
            continue
        if not (found := _matched(term, name, *support, inside)):
            continue
        (low, high), odds = support, found[0] / found[1]
        for edge, side in ((atom.args[2], 1), (atom.args[3], -1)):
            k, n = edge - low, high - low
            if k.rational is not None or (n - k).rational is not None:
                continue
            factors = ["1", text((variable(name) - low) / k)][: 1 + (side > 0)]
            for t in (k / n / odds, k / n / odds + k / n, k / (n - k) / odds):
                if side_of(t - UNITY, scope) == side:
                    factors.append(f"({text(t)})**({name} - ({text(edge)}))")
            for factor in factors:
                bound = f"Sum(({text(term)})*({factor}), ({name}, {text(low)}, {text(high)}))"
                gain = weight * (of_atom(atom) - Normaliser(scope).value(parsed(bound)))
                step = {"rule": "sum", "part": text(value - gain), "relations": [relation, ">="]}
                for comparing in termwise(Goal(scope, Sign(gain, ">="))):
                    yield Move([step, *comparing.steps], 0.5)
