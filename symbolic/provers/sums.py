"""Tactics for sums and factorials: closed forms, comparison with an integral, and induction."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cmp_to_key

from dpverify.core.algebra import discrete, functions
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.calculus import bounds, derivative, is_smooth
from dpverify.core.algebra.normal import (
    over_range,
    substituted,
)
from dpverify.core.algebra.polynomial import Atom
from dpverify.core.algebra.scope import Goal, Scope
from dpverify.core.algebra.series import antidifference, geometric_parts
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import (
    UNITY,
    ZERO,
    Value,
    constant,
    grouped,
    linear,
    nested,
    of_atom,
    total,
    variable,
)
from dpverify.core.errors import Undecided
from dpverify.symbolic.provers import gosper
from dpverify.symbolic.provers.algebraic import factors_of
from dpverify.symbolic.provers.moves import (
    Move,
    dividing,
    is_inequality,
    new_name,
    replacing,
    splitting,
    text,
)
from dpverify.symbolic.provers.piecewise import related
from dpverify.symbolic.provers.samples import side_of

_HALF = constant(Fraction(1, 2))


def opened(goal: Goal) -> Iterator[tuple[Atom, str, Value, Scope]]:
    """Each sum, with a new index, its term in that index, and the scope in which that runs."""
    name = new_name(goal, "j")
    for atom in nested(goal.sign.value):
        if atom.is_call("Sum"):
            term, index, first, last = atom.args
            inside = over_range(goal.scope, name, first, last)
            yield atom, name, substituted(term, min(index.names), variable(name), inside)[0], inside


def weight_of(atom: Atom, goal: Goal) -> Value:
    """The coefficient of `atom` in the goal."""
    top, bottom = goal.sign.value
    weights = grouped(top, {atom}.__contains__)
    return weights.get(poly.monomial({atom: 1}), ZERO) / Value(bottom, poly.ONE)


def _telescoping(atom: Atom, name: str, partial: Value, relation: str, skip: int = 0) -> Move:
    step = {"rule": "telescope", "sum": text(of_atom(atom)), "index": name}
    return Move([{**step, "partial": text(partial), "relation": relation, "skip": skip}])


def closed_forms(goal: Goal) -> Iterator[Move]:
    for atom, name, term, inside in opened(goal):
        try:
            (part,) = geometric_parts(term, name)
        except (Undecided, ValueError):
            yield from _collapsing(atom, name, term, inside)
            continue
        if (ratio := part.ratio) == UNITY or evident(ratio - UNITY, "!=", goal.scope):
            yield _telescoping(atom, name, antidifference(part, name), "==")
        else:
            yield Move([splitting(ratio - UNITY, "==", "!=")])
        return


def _collapsing(atom: Atom, name: str, term: Value, scope: Scope) -> Iterator[Move]:
    """Try the term times each of its own denominators, and a few more, as an antidifference."""
    i = variable(name)
    lines = [i, *(x for x, _ in factors_of(term) if linear(x, name))]
    guesses = [term * line for line in lines] + [UNITY / line for line in lines]
    if [x.name for x in term.atoms] == ["log"] and linear(line := term.atoms[0].args[0], name):
        guesses.append(functions.log(discrete.factorial(line - UNITY, scope), scope))
    for guess in dict.fromkeys([term, *guesses]):
        ratio = (substituted(guess, name, i + UNITY, scope)[0] - guess) / term
        if ratio and name not in ratio.names:
            yield _telescoping(atom, name, guess / ratio, "==")
            return


def hypergeometric(goal: Goal) -> Iterator[Move]:
    """Sums over one range may telescope together, even if none does alone."""
    sums = [item for item in opened(goal) if item[0] in goal.sign.value.atoms]
    if goal.sign.relation == "!=" or len({atom.args[2:] for atom, *_ in sums}) != 1:
        return
    atom, name, _, inside = sums[0]
    first, end = atom.args[2], atom.args[3] + UNITY
    yield Move([], 10 * len(sums))
    term = total(weight_of(atom, goal) * term for atom, _, term, _ in sums)
    if term and (partial := gosper.antidifference(term, name, inside)):
        partial = gosper.extended(partial, over_range(goal.scope, name, first, end))
        if len(sums) == 1:
            yield _telescoping(atom, name, partial / weight_of(atom, goal), "==")
        else:
            step = {"rule": "termwise", "index": name, "ends": [text(first), text(end)]}
            yield Move([{**step, "partial": text(partial)}])


def _antiderivative(term: Value, name: str, scope: Scope) -> Value | None:
    """For a power of a linear function, a log or an exponential, by trying each of the forms."""
    i = variable(name)
    lines = [i, *(x.args[0] for x in term.atoms if x.args), Value(term.bottom, UNITY.top)]
    guesses = [term]
    for line in (x for x in lines if linear(x, name)):
        log = functions.log(line, scope)
        guesses += [term * line, log, term * line - line, term * line * log]
        guesses += [functions.log(log, scope)] if evident(log, ">", scope) else []
    for atom in term.atoms:
        if (
            atom.kind == "exp"
            and len(term.top) == 1
            and evident(exponent := -functions.log(term, scope), ">=", scope)
        ):
            guesses.append(functions.erfc(functions.power(exponent, _HALF, scope), scope))
    ratios = ((guess, derivative(guess, name) / term) for guess in guesses if name in guess.names)
    return next((guess / ratio for guess, ratio in ratios if name not in ratio.names), None)


def integrals(goal: Goal) -> Iterator[Move]:
    """Bound a term by its integral over a unit step nearby, or by a geometric term."""
    for atom, name, term, inside in opened(goal):
        side = side_of(weight_of(atom, goal), goal.scope)
        for partial, skip in _majorants(term, name, atom.args[2], inside) if side else ():
            yield _telescoping(atom, name, partial, ">=" if side > 0 else "<=", skip)


def _majorants(term: Value, name: str, first: Value, scope: Scope) -> Iterator[tuple[Value, int]]:
    """Functions whose differences may bound `term`, each with how many terms to keep apart."""

    def at(value: Value, index: Value) -> Value:
        return substituted(value, name, index, scope)[0]

    i = variable(name)
    if all(map(is_smooth, nested(term))) and (integral := _antiderivative(term, name, scope)):
        earlier, middle = (at(integral, i - shift) for shift in (UNITY, _HALF))
        yield from ((integral, 0), (earlier, 0), (earlier, 1), (middle, 1))
    ratio = at(term, i + UNITY) / term
    for skip in (0, 1):
        if (gap := UNITY - at(ratio, first + constant(skip))) and side_of(
            at(ratio, i + UNITY) - ratio, scope
        ) < 0:
            yield -term / gap, skip


def series(goal: Goal) -> Iterator[Move]:
    """Bound a sum by its whole series."""
    for atom, name, _, _ in opened(goal) if is_inequality(goal) else ():
        if side_of(weight_of(atom, goal), goal.scope) < 0:
            step = {"rule": "series", "sum": text(of_atom(atom)), "index": name}
            for relation in ("<=", "<")[: 1 + (goal.sign.relation == ">")]:
                yield Move([{**step, "relation": relation}])


def euler(goal: Goal) -> Iterator[Move]:
    """Write the sum of 1/n**2, or of another even power, by pi. Bounds are tried first, since
    they rest on nothing, unless pi is there already."""
    atoms = dict.fromkeys(x for value in related(goal) for x in nested(value))
    has_pi = any(x.name == "pi" for x in atoms)
    for atom in (x for x in atoms if x.is_call("zeta")):
        if (power := int(atom.args[0].offset)) % 2 == 0:
            yield Move([{"rule": "euler", "power": power}], 0 if has_pi else 2, final=has_pi)


def termwise(goal: Goal) -> Iterator[Move]:
    """Compare sums term by term, on each stretch between their limits."""
    sums = [atom for atom in goal.sign.value.atoms if atom.is_call("Sum")]
    ends = dict.fromkeys(end for atom in sums for end in (atom.args[2], atom.args[3] + UNITY))
    if sums and goal.sign.relation != "!=":
        order = cmp_to_key(lambda a, b: side_of(a - b, goal.scope))  # type: ignore[operator]
        cuts = [text(end) for end in sorted(ends, key=order)]
        yield Move([{"rule": "termwise", "index": new_name(goal, "j"), "ends": cuts}])


def _counters(goal: Goal) -> list[str]:
    value = goal.sign.value
    inside = [x for x in nested(value) if x.is_call("Sum", "factorial", "pow", "binomial")]
    counted = [x.args[3] if x.name == "Sum" else x.args[x.name == "pow"] for x in inside]
    return sorted(frozenset().union(*(x.names for x in counted)) & goal.scope.integers)


def _is_unused(fact: Value, value: Value) -> bool:
    """Whether a fact may be an earlier hypothesis. One on sums has served when no sum is left."""
    had, has = (any(x.is_call("Sum") for x in nested(y)) for y in (fact, value))
    shared = set(nested(fact)) & set(nested(value))
    return (has or not had) and any(x.is_call("Sum", "factorial", "pow") for x in shared)


def induction(goal: Goal) -> Iterator[Move]:
    """Induction on a variable that a sum or a factorial counts up to."""
    if any(_is_unused(fact.value, goal.sign.value) for fact in goal.scope.facts):
        return
    for name in _counters(goal):
        for bound in bounds(name, goal.scope):
            if bound.side > 0 and goal.scope.is_integer(bound.end):
                yield Move([{"rule": "induction", "variable": name, "start": text(bound.end)}])


def descent(goal: Goal) -> Iterator[Move]:
    """Follow a sequence in the log of a factorial down to its limit."""
    value = goal.sign.value
    logs = [
        x
        for x in value.atoms
        if x.is_call("log") and any(y.is_call("factorial") for y in x.args[0].atoms)
    ]
    for atom in logs[:1] if is_inequality(goal) and len(value.bottom) == 1 else ():
        weight = grouped(value.top, {atom}.__contains__).get(poly.monomial({atom: 1}), ZERO)
        for name in _counters(goal) if (side := side_of(weight, goal.scope)) else ():
            yield Move(
                [*dividing(goal, weight * constant(side)), {"rule": "descent", "variable": name}]
            )


def recount(goal: Goal) -> Iterator[Move]:
    """Name the last index of a sum that stops short of a variable, so that it can be peeled."""
    for atom in nested(goal.sign.value):
        if atom.is_call("Sum") and (last := atom.args[3]).offset < 0:
            old, name = (last - constant(last.offset)), new_name(goal, "m")
            if old.atom is not None and old.atom.kind == "var":
                yield Move([replacing(old, variable(name) - constant(last.offset), {name: last})])
                return
