"""Tactics that remove what is not smooth: equalities, Abs, Min, Max, floors and integers."""

import math
from collections.abc import Iterator

from dpverify.core.algebra import intervals
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.calculus import bounds, eliminated, solved
from dpverify.core.algebra.polynomial import ONE, UNIT, Atom
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import (
    UNITY,
    ZERO,
    Value,
    constant,
    grouped,
    nested,
    of_atom,
    of_term,
    variable,
)
from dpverify.core.rules.step import names_of
from dpverify.symbolic.provers.algebraic import factors_of
from dpverify.symbolic.provers.moves import (
    Move,
    is_inequality,
    new_name,
    proving,
    replacing,
    splitting,
    statement,
)
from dpverify.symbolic.provers.samples import points, seen

_MAX_CASES = 16


def related(goal: Goal) -> list[Value]:
    """The goal's value, and those of the facts that share variables with it, however remotely."""
    names, facts = goal.sign.value.names, [fact.value for fact in goal.scope.facts]
    for _ in facts:
        names = names.union(*(fact.names for fact in facts if fact.names & names))
    return [goal.sign.value, *(fact for fact in facts if fact.names & names)]


def _calls(goal: Goal, *functions: str) -> list[Atom]:
    return [x for value in related(goal) for x in nested(value) if x.is_call(*functions)]


def equalities(goal: Goal) -> Iterator[Move]:
    """Replace a variable, or else a function, that the facts pin down."""
    scope = goal.scope
    names = sorted(frozenset().union(*(value.names for value in related(goal))))
    pinned = []
    for name in names:
        ends = [bound for bound in bounds(name, scope) if not bound.strict]
        pinned += [(name, x.end) for x in ends if x.side > 0 and x._replace(side=-1) in ends]
    pinned.sort(key=lambda item: (item[0] in scope.integers, item[0] not in goal.sign.value.names))
    for name, end in pinned:
        yield Move([replacing(variable(name), end)], final=True)
    inside = nested(goal.sign.value)
    for fact, relation in scope.facts:
        for atom in reversed(fact.atoms) if relation == "==" else ():
            groups = grouped(fact.top, {atom}.__contains__)
            rest = groups.pop(UNIT, ZERO)
            if atom in inside and atom.names and [of_term(m).atom for m in groups] == [atom]:
                by = -rest / next(iter(groups.values()))
                if atom not in nested(by):
                    yield Move([replacing(of_atom(atom), by)])


def forget(goal: Goal) -> Iterator[Move]:
    """Drop the variables that the goal lacks, where that loses nothing."""
    scope, names = goal.scope, []
    near = frozenset().union(*(value.names for value in related(goal)))
    if not points(scope, frozenset()):
        return
    for name in sorted(names_of(goal) - goal.sign.value.names, key=lambda x: (x in near, x)):
        facts = [fact for fact in scope.facts if name in fact.value.names]
        sides = {bound.side for bound in bounds(name, scope)}
        exact = all(solved(fact, name, scope) for fact in facts)
        if name not in near or (exact and (name not in scope.integers or len(sides) < 2)):
            names.append(name)
            scope = eliminated(name, scope)
    if names:
        yield Move([{"rule": "forget", "variables": names}], final=True)
    elif rest := sorted(names_of(goal) - goal.sign.value.names):
        yield Move([{"rule": "forget", "variables": rest}], 0.5)


def name_extreme(goal: Goal) -> Iterator[Move]:
    """Keep only the bounds of a Min, Max or Abs, where it repeats or there would be many cases."""
    value, scope, name = goal.sign.value, goal.scope, new_name(goal, "m")
    extremes = [atom for atom in nested(value) if atom.is_call("Min", "Max", "Abs")]
    many = math.prod(max(2, 2 ** (len(atom.args) - 1)) for atom in extremes) > _MAX_CASES
    for atom in extremes if is_inequality(goal) else ():
        m, side = variable(name), constant(-1 if atom.name == "Min" else 1)
        args = (*atom.args, -atom.args[0]) if atom.name == "Abs" else atom.args
        having = [Sign((m - arg) * side, ">=") for arg in args]
        having += [Sign(m, ">")] * evident(of_atom(atom), ">", scope)
        step = replacing(of_atom(atom), m, {name: of_atom(atom)}, having)
        terms = [
            Value(frozenset({term}), ONE) for term in value.top if atom in nested(of_term(term[0]))
        ]
        if (
            many
            and len(terms) == 1
            and len(value.bottom) == 1
            and ((terms[0] / of_atom(atom) * side).rational or 0) > 0
        ):
            yield Move([step], final=True)
        elif len(extremes) == 1 and len(terms) > 1 and atom.name != "Abs":
            yield Move([step])


def branches(goal: Goal) -> Iterator[Move]:
    """Split where the innermost Abs, Min, Max or power changes its form."""
    atoms = _calls(goal, "Abs", "Min", "Max", "pow", "binomial")
    for atom in sorted(atoms, key=lambda x: (len(nested(of_atom(x))), len(x.args[0].top))):
        first = atom.args[0]
        if atom.name == "pow":
            value = first or atom.args[1]
            if seen(value, goal.scope) == {1}:
                yield from proving(goal, Sign(value, ">"))
            if not evident(-value, ">=", goal.scope):
                plain = evident(value, ">=", goal.scope)  # Then no case keeps the power.
                yield Move([splitting(value, ">", "==", "<")], 0 if plain else 0.25, final=plain)
                return
        elif atom.name == "binomial":
            for value in (atom.args[1], first - atom.args[1]):
                if not evident(value, ">=", goal.scope) and not evident(-value, ">", goal.scope):
                    yield Move([splitting(value, ">=", "<")], 0.5)
                    return
        else:
            value = first if atom.name == "Abs" else first - atom.args[1]
            if _may_turn(value, goal.scope):
                if _may_turn(value, goal.scope.assuming(Sign(value, ">="))):
                    parts = (x for x, _ in factors_of(value) if _may_turn(x, goal.scope))
                    value = next(parts, value)
                yield Move([splitting(value)], final=True)
                return


def _may_turn(value: Value, scope: Scope) -> bool:
    return not evident(value, ">=", scope) and not evident(-value, ">=", scope)


def floors(goal: Goal) -> Iterator[Move]:
    """Name a floor or a ceiling: it is an integer within one of its argument."""
    for atom in _calls(goal, "floor", "ceiling")[:1]:
        name = new_name(goal, "m")
        gap = (
            (atom.args[0] - variable(name))
            if atom.name == "floor"
            else (variable(name) - atom.args[0])
        )
        having = [Sign(gap, ">="), Sign(UNITY - gap, ">")]
        steps = [replacing(of_atom(atom), variable(name), {name: of_atom(atom)}, having)]
        above, below = (Value(p, ONE) for p in poly.cleared(*atom.args[0]))
        whole = below.names and all(map(goal.scope.is_integer, (above, below)))
        if whole and evident(below, ">", goal.scope):  # Between integers it is sharper.
            steps.append({"rule": "have", "fact": statement(Sign((UNITY - gap) * below, ">"))})
        yield Move(steps)


def first_integer(goal: Goal) -> Iterator[Move]:
    """Take the least value of an integer variable apart from the others."""
    for name in sorted(goal.sign.value.names & goal.scope.integers):
        n = variable(name)
        ends = [
            x.end for x in bounds(name, goal.scope) if x.side > 0 and goal.scope.is_integer(x.end)
        ]
        ends = [x for x in ends if not evident(n - x, ">", goal.scope)]
        high = intervals.in_scope(n, goal.scope)[1]
        for end in ends[-1:]:
            yield Move([splitting(n - end, "<=", ">")], -0.75 * bool(high < 40))
        if not ends:
            yield Move([splitting(n, "<=", ">")], 0.5)
