"""Case splits, cuts and substitution."""

from dpverify.core.algebra.calculus import Bound, bounds, eliminated
from dpverify.core.algebra.normal import Normaliser, named, scope_of
from dpverify.core.algebra.scope import Goal, Scope, Sign, shared
from dpverify.core.algebra.signs import ANY, evident
from dpverify.core.algebra.value import Value, of_atom, variable
from dpverify.core.rules.step import (
    Premise,
    Rejected,
    Step,
    allowed,
    defined,
    names_of,
    parsed,
    premise,
    read,
    relation_in,
    require,
    rewritten,
    variable_in,
)


def is_evident(goal: Goal, step: Step) -> list[Premise]:
    """The normal form shows the sign: see `signs.evident`."""
    if not evident(*goal.sign, goal.scope):
        raise Rejected(f"{goal.sign.formula} is not evident")
    return []


def _knowing(goal: Goal, fact: Sign) -> Goal:
    return rewritten(goal, shared((fact,), goal.scope.integers))


def cases(goal: Goal, step: Step) -> list[Premise]:
    """The value `on` has one of the `relations` to zero, and the goal holds in each case."""
    value, conditions = read(step["on"], goal)
    require(frozenset().union(*map(allowed, step["relations"])) == ANY, "a case is missing")
    facts = (Sign.of(value, relation) for relation in step["relations"])
    return [*conditions, *(Premise("case", _knowing(goal, fact)) for fact in facts)]


def have(goal: Goal, step: Step) -> list[Premise]:
    """Prove `fact`, and then assume it."""
    normaliser = Normaliser(goal.scope)
    fact = relation_in(step["fact"], normaliser)
    first = Premise("fact", Goal(goal.scope, fact))
    return [*defined(normaliser.conditions, goal), first, Premise("then", _knowing(goal, fact))]


def lemma(goal: Goal, step: Step) -> list[Premise]:
    """A `claim` that holds for all reals that meet `given` holds `at` any values that meet it."""
    general = Normaliser(scope_of(map(parsed, step["given"])), presume=True)
    statement = Goal(general.scope, relation_in(step["claim"], general))
    values = Normaliser(goal.scope)
    at = {named(variable_in(name)): values.value(parsed(x)) for name, x in step["at"].items()}
    instance = Normaliser(goal.scope, at)
    met = [Premise("applies", Goal(goal.scope, relation_in(x, instance))) for x in step["given"]]
    fact = relation_in(step["claim"], instance)
    return [
        *defined([*values.conditions, *instance.conditions], goal),
        Premise("lemma", statement),
        *met,
        Premise("then", Goal(goal.scope.assuming(fact), goal.sign)),
    ]


def substitute(goal: Goal, step: Step) -> list[Premise]:
    """Write `by` for the atom `replace`, which it equals when the new variables are as in `where`.

    The facts in `having` are proved of those values, and then assumed of the new variables.
    """
    old, conditions = read(step["replace"], goal)
    if old.atom is None or not old.names:
        raise Rejected(f"{step['replace']} is not a variable or a single function of variables")
    values = Normaliser(goal.scope)
    where = {variable_in(name): values.value(parsed(x)) for name, x in step["where"].items()}
    taken = names_of(goal).union(old.names, *(value.names for value in where.values()))
    require(taken.isdisjoint(where), "a new variable is not new")
    back = Normaliser(goal.scope, {named(name): value for name, value in where.items()})
    same = premise("same", goal.scope, back.value(parsed(step["by"])) - of_atom(old.atom), "==")
    had = [Premise("fact", Goal(goal.scope, relation_in(x, back))) for x in step["having"]]
    whole = {name for name, value in where.items() if goal.scope.is_integer(value)}
    start: Scope = shared((), goal.scope.integers | whole)
    known = shared(goal.scope.facts, start.integers)
    start = start.assuming(
        *(relation_in(x, Normaliser(known, presume=True)) for x in step["having"])
    )
    new = Normaliser(known.assuming(*start.facts), presume=True).value(parsed(step["by"]))
    return [
        *conditions,
        *defined([*values.conditions, *back.conditions], goal),
        *([] if not where and _is_pinned(old, new, goal.scope) else [same]),
        *had,
        Premise("then", rewritten(goal, start, {old.atom: new})),
    ]


def _is_pinned(old: Value, new: Value, scope: Scope) -> bool:
    """Whether `old` is a variable that the facts bound by `new` from both sides."""
    name, both = min(old.names), {Bound(new, side, False) for side in (1, -1)}
    return old == variable(name) and both <= set(bounds(name, scope))


def forget(goal: Goal, step: Step) -> list[Premise]:
    """Of the facts about `variables` that the goal lacks, keep what they say about the others."""
    scope = goal.scope
    for name in step["variables"]:
        require(name not in goal.sign.value.names, f"the goal needs {name}")
        scope = eliminated(name, scope)
    return [Premise("then", Goal(scope, goal.sign))]


def absurd(goal: Goal, step: Step) -> list[Premise]:
    """The other facts contradict the one numbered `fact`, so there is nothing to prove."""
    fact = goal.scope.facts[step["fact"]]
    return [Premise("contradiction", Goal(goal.scope.without(fact), fact.negated()))]
