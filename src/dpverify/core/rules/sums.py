"""Induction, telescoping and the binomial theorem."""

from itertools import pairwise

from dpverify.core import formula as f
from dpverify.core.algebra.calculus import Bound, bounds, eliminated
from dpverify.core.algebra.discrete import MAX_WRITTEN_OUT
from dpverify.core.algebra.limits import limit
from dpverify.core.algebra.normal import Normaliser, domain, named, over_range, substituted
from dpverify.core.algebra.polynomial import Atom
from dpverify.core.algebra.scope import Goal, Sign, shared
from dpverify.core.algebra.value import (
    UNITY,
    Value,
    constant,
    grouped,
    of_atom,
    of_term,
    quotient,
    total,
    variable,
)
from dpverify.core.rules.step import (
    Premise,
    Rejected,
    Step,
    defined,
    is_strict,
    names_of,
    parsed,
    premise,
    read,
    require,
    rewritten,
    variable_in,
)


def induction(goal: Goal, step: Step) -> list[Premise]:
    """The goal holds when the integer `variable` is `start`, and passes from each to the next."""
    name, (value, relation) = variable_in(step["variable"]), goal.sign
    (start, conditions), n = read(step["start"], goal), variable(name)
    require(goal.scope.is_integer(n) and goal.scope.is_integer(start), "induction needs integers")
    require(name not in start.names, "the start depends on the variable")
    first = Bound(start, 1, False)
    others = eliminated(name, goal.scope, first)
    base, at_start = substituted(value, name, start, others)
    above = (bound.on(n + UNITY) for bound in bounds(name, goal.scope) if bound.side < 0)
    rising = shared(others.facts, goal.scope.integers).assuming(first.on(n), *above)
    following, at_next = substituted(value, name, n + UNITY, rising)
    hypothesis = Sign(Normaliser(rising).again(value), relation)
    return [
        *conditions,
        Premise("range", Goal(goal.scope, first.on(n))),
        *defined([*at_start, *domain(value, rising), *at_next]),
        premise("base", others, base, relation),
        premise("step", rising.assuming(hypothesis), following, relation),
    ]


def descent(goal: Goal, step: Step) -> list[Premise]:
    """A sequence in the integer `variable` that falls is no less than its limit."""
    name, value = variable_in(step["variable"]), goal.sign.value
    n, strict = variable(name), is_strict(goal)
    require(goal.scope.is_integer(n), "the variable is not an integer")
    others = eliminated(name, goal.scope)
    below = (bound.on(n) for bound in bounds(name, goal.scope) if bound.side > 0)
    onward = shared(others.facts, goal.scope.integers).assuming(*below)
    following, at_next = substituted(value, name, n + UNITY, onward)
    reached = limit(value, name, others)
    if reached is None:
        raise Rejected("the sequence grows without bound")
    return [
        *defined([*domain(value, onward), *at_next]),
        premise("limit", others, reached, ">="),
        premise("step", onward, value - following, ">" if strict else ">="),
    ]


def termwise(goal: Goal, step: Step) -> list[Premise]:
    """A combination of sums is the sum of that combination of their terms, plus a rest.

    The `ends` rise. Each sum runs from one of them to just before a later one.
    """
    (value, relation), scope, index = goal.sign, goal.scope, variable_in(step["index"])
    require(relation != "!=" and index not in names_of(goal), "the step is malformed")
    each, readings = "==" if relation == "==" else ">=", [read(x, goal) for x in step["ends"]]
    ends, found = (
        [end for end, _ in readings],
        [x for _, conditions in readings for x in conditions],
    )
    require(all(scope.is_integer(x) and index not in x.names for x in ends), "an end is not whole")
    sums, rest = [], value
    for m, c in grouped(value.top, lambda atom: atom.is_call("Sum")).items():
        if atom := of_term(m).atom:
            term, bound_index, first, last = atom.args
            require(first in ends and last + UNITY in ends, "a limit is not among the ends")
            span = range(ends.index(first), ends.index(last + UNITY))
            sums.append((weight := c / quotient(value.bottom), term, min(bound_index.names), span))
            rest -= weight * of_atom(atom)
    for k, (low, high) in enumerate(pairwise(ends)):
        inside = over_range(scope, index, low, high - UNITY)
        terms = (
            w * substituted(t, i, variable(index), inside)[0] for w, t, i, span in sums if k in span
        )
        found += [
            premise("range", scope, high - low, ">="),
            premise("term", inside, total(terms), each),
        ]
    return [*found, premise("rest", scope, rest, relation)]


def _sum_in(goal: Goal, step: Step) -> tuple[Atom, str, list[Premise]]:
    value, conditions = read(step["sum"], goal)
    if value.atom is None or not value.atom.is_call("Sum"):
        raise Rejected(f"{step['sum']} is not one sum in normal form")
    index = variable_in(step["index"])
    require(index not in names_of(goal) | value.names, "the index is not new")
    return value.atom, index, conditions


def _concluding(goal: Goal, atom: Atom, relation: str, closed: Value) -> Premise:
    if relation == "==":
        return Premise("then", rewritten(goal, shared((), goal.scope.integers), {atom: closed}))
    fact = Sign.of(of_atom(atom) - closed, relation)
    return Premise("then", Goal(goal.scope.assuming(fact), goal.sign))


def telescope(goal: Goal, step: Step) -> list[Premise]:
    """If each term has `relation` to F(i + 1) - F(i), the `sum` has it to F(last + 1) - F(first).

    F is `partial`, in the variable `index`. The first `skip` terms are kept as they are.
    """
    (atom, index, conditions), scope = _sum_in(goal, step), goal.scope
    relation, skip, i = step["relation"], step["skip"], variable(index)
    require(relation in ("<=", ">=", "==") and skip in (0, 1), "the step is malformed")
    term, bound_index, first, last = atom.args
    start = first + constant(int(skip))
    inside = over_range(scope, index, start, last)
    (bound_name,), needed = bound_index.names, []

    def partial(at: Value, within: bool) -> Value:
        normaliser = Normaliser(inside if within else scope, {named(index): at})
        value = normaliser.value(parsed(step["partial"]))
        needed.extend(normaliser.conditions)
        return value

    gap = substituted(term, bound_name, i, inside)[0] - partial(i + UNITY, True) + partial(i, True)
    kept = total([substituted(term, bound_name, first, scope)[0]] if skip else [])
    closed = kept + partial(last + UNITY, False) - partial(start, False)
    return [
        *conditions,
        premise("range", scope, last - start + UNITY, ">="),
        *defined(needed, goal),
        premise("term", inside, gap, relation),
        _concluding(goal, atom, relation, closed),
    ]


def binomial(goal: Goal, step: Step) -> list[Premise]:
    """The sum of k*(k-1)*...*(k-j+1)*binomial(n, k)*x**k*y**(n-k) over k from 0 to n is
    n*(n-1)*...*(n-j+1)*x**j*(x+y)**(n-j): the binomial theorem, differentiated j times in x.

    The term of the `sum` is such terms for j = 0, 1, ..., times the `weights`. If it starts
    after zero, the terms before are taken off.
    """
    (atom, index, conditions), scope = _sum_in(goal, step), goal.scope
    term, bound_index, first, last = atom.args
    require(first.rational in range(MAX_WRITTEN_OUT), "the sum does not start near zero")
    x, y, *weights = parts = [parsed(text) for text in (step["x"], step["y"], *step["weights"])]
    require(not {index, "n#"} & set(f.names_in(*parts)), "a coefficient depends on the index")
    k, n = f.name(index), f.name("n#")
    terms, closed = [], []
    for j, weight in enumerate(weights):
        below, above = ([f.sub(z, f.number(m)) for m in range(j)] for z in (k, n))
        powers = f.power(x, k), f.power(y, f.sub(n, k))
        terms.append(f.mul(weight, *below, f.call("binomial", n, k), *powers))
        whole = f.power(f.add(x, y), f.sub(n, f.number(j)))
        closed.append(f.mul(weight, *above, f.power(x, f.number(j)), whole))
    inside = over_range(scope, index, first, last)
    within, outside = (Normaliser(s, {named("n#"): last}) for s in (inside, scope))
    (bound_name,) = bound_index.names
    gap = substituted(term, bound_name, variable(index), inside)[0] - within.value(f.add(*terms))
    head = (f.add(*terms).substitute({index: f.number(m)}) for m in range(int(first.offset)))
    value = outside.value(f.sub(f.add(*closed), f.add(*head)))
    return [
        *conditions,
        premise("range", scope, last - first + constant(int(bool(first))), ">="),
        *defined([*within.conditions, *outside.conditions], goal),
        premise("term", inside, gap, "=="),
        _concluding(goal, atom, "==", value),
    ]
