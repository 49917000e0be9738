"""Replaces a function by a simpler bound. Each bound is a lemma, proved afresh from the rules."""

from collections.abc import Iterator

from dpverify.core.algebra.functions import exponent_of
from dpverify.core.algebra.normal import Normaliser, named
from dpverify.core.algebra.polynomial import ONE, UNIT
from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.value import Value, grouped, of_term
from dpverify.core.errors import Undecided
from dpverify.core.rules.step import parsed
from dpverify.symbolic.provers.moves import Move, is_inequality, text
from dpverify.symbolic.provers.samples import plausible, side_of

#: Taylor and Pade bounds on a function of u, roughest first: the side, the bound, and where.
_BOUNDS: dict[str, list[tuple[int, str, list[str]]]] = {
    "exp": [
        (1, "1 + u", []),
        (1, "1 + u + u**2/2", ["u >= 0"]),
        (-1, "1/(1 - u)", ["u < 1"]),
        (-1, "1 + 2*u", ["u >= 0", "u <= 5/4"]),
        (-1, "1 + u + u**2/2", ["u <= 0"]),
        (-1, "1 + u + u**2", ["u <= 7/4"]),
    ],
    "log": [
        (-1, "u - 1", ["u > 0"]),
        (1, "1 - 1/u", ["u > 0"]),
        (1, "2*(u - 1)/(u + 1)", ["u >= 1"]),
        (-1, "2*(u - 1)/(u + 1)", ["u > 0", "u <= 1"]),
    ],
    "erfc": [
        (-1, "exp(-u**2)", ["u >= 0"]),
        (-1, "exp(-u**2)/(u*sqrt(pi))", ["u > 0"]),
    ],
}


def _parts(value: Value) -> Iterator[tuple[str, Value, Value]]:
    """Each function that enters linearly: its name, its argument and its coefficient."""
    for m, c in grouped(value.top, lambda x: x.kind == "exp" and bool(x.names)).items():
        if m is not UNIT:
            yield "exp", exponent_of(m), c
    for function in ("log", "erfc"):
        groups = grouped(value.top, lambda x, name=function: x.is_call(name))  # type: ignore[misc]
        calls = [(atom, c) for m, c in groups.items() if (atom := of_term(m).atom)]
        for atom, c in calls:
            if atom.names:
                yield function, atom.args[0], c
                for other, d in calls if function == "log" else ():
                    if d == -c:
                        yield function, atom.args[0] / other.args[0], c


def estimate(goal: Goal) -> Iterator[Move]:
    (value, relation), scope = goal.sign, goal.scope
    if len(value.bottom) > 1 or len(value.names) < 2 or not is_inequality(goal):
        return
    for function, argument, coefficient in list(_parts(value))[:6]:
        side, weight = side_of(coefficient, scope), coefficient / Value(value.bottom, ONE)
        for bound, given in (entry[1:] for entry in _BOUNDS[function] if entry[0] == side):
            yield Move([], 2)
            normaliser = Normaliser(scope, {named("u"): argument})
            try:
                if not all(plausible(Goal(scope, normaliser.sign(parsed(x)))) for x in given):
                    continue
                part = weight * normaliser.value(parsed(f"{function}(u) - ({bound})"))
            except Undecided:
                continue
            claim = f"{function}(u) {'>=' if side > 0 else '<='} {bound}"
            lemma = {"rule": "lemma", "claim": claim, "given": given, "at": {"u": text(argument)}}
            if plausible(Goal(scope, goal.sign._replace(value=value - part))):
                yield Move(
                    [lemma, {"rule": "sum", "part": text(part), "relations": [">=", relation]}]
                )


def drop_terms(goal: Goal) -> Iterator[Move]:
    """Leave out the terms in one function, if they seem to help the goal."""
    (value, relation), scope = goal.sign, goal.scope
    if len(value.bottom) == 1 and len(value.names) > 1 and is_inequality(goal):
        for m, c in grouped(value.top, lambda x: bool(x.args and x.names)).items():
            part = of_term(m) * c / Value(value.bottom, ONE)
            if m is not UNIT and part != value and side_of(part, scope) > 0:
                yield Move([{"rule": "sum", "part": text(part), "relations": [">=", relation]}])
