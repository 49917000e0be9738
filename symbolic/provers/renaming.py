"""Changes of variable that make the argument of a function a variable of its own."""

from collections.abc import Iterator

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.calculus import solved
from dpverify.core.algebra.normal import substituted
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value, constant, linear, nested, total, variable
from dpverify.core.errors import Undecided
from dpverify.core.rules.step import Step
from dpverify.symbolic.provers.moves import Move, is_inequality, new_name, replacing


def arguments(value: Value) -> list[Value]:
    """What stands inside the functions. The exponentials of one term count as one."""
    found = []
    for part in (
        value,
        *(arg for atom in nested(value) for arg in atom.args[:1] if atom.name != "Sum"),
    ):
        for m, _ in (term for p in part for term in poly.terms(p)):
            powers = [(x, e) for x, e in m.powers.items() if x.names and x.name != "Sum"]
            found.append(total(x.args[0] * constant(e) for x, e in powers if x.kind == "exp"))
            found += [x.args[0] for x, _ in powers if x.args]
    return [x for x in dict.fromkeys(found) if x.names]


def _entanglement(value: Value) -> float:
    """How many variables stand inside functions, and how involved the arguments are."""
    inner = [atom.args[0] for atom in nested(value) if atom.names and atom.args]
    inside = frozenset().union(*(x.names for x in inner))
    return (
        2 * len(inside)
        + len(value.names)
        + sum(len(x.names) - (x.atom is not None) / 2 for x in inner)
    )


def rename(goal: Goal) -> Iterator[Move]:
    value, scope, name = goal.sign.value, goal.scope, new_name(goal, "u")
    u = variable(name)
    counting = [x.names & scope.integers for x in nested(value) if x.is_call("Sum")]
    found: list[tuple[float, int, Step]] = []
    for argument in arguments(value)[:6] if is_inequality(goal) else ():
        if len(argument.names) == 1 and linear(argument, min(argument.names)):
            continue
        argument = -argument if evident(-argument, ">=", scope) else argument
        having = [Sign(u, r) for r in (">", ">=") if evident(argument, r, scope)][:1]
        wider = scope.assuming(*having)
        for old in sorted(argument.names.difference(*counting)):
            for bound in solved(Sign(argument - u, ">="), old, wider):
                yield Move([], 3)
                try:
                    after = _entanglement(substituted(value, old, bound.end, wider)[0])
                except (Undecided, ZeroDivisionError):
                    continue
                if after < _entanglement(value):
                    step = replacing(variable(old), bound.end, {name: argument}, having)
                    found.append((after, len(found), step))
    yield from (Move([step]) for _, _, step in sorted(found)[:3])
