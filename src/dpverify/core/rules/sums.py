"""Induction, telescoping, the binomial theorem, and series."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import Any

from flint import fmpq

from dpverify.core import formula as f
from dpverify.core.algebra.calculus import Bound, bounds, eliminated
from dpverify.core.algebra.discrete import MAX_WRITTEN_OUT
from dpverify.core.algebra.limits import limit
from dpverify.core.algebra.normal import Normaliser, domain, named, over_range, substituted
from dpverify.core.algebra.polynomial import Atom
from dpverify.core.algebra.scope import Goal, Scope, Sign, shared
from dpverify.core.algebra.series import zeta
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
from dpverify.core.algebra.writing import written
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


class _Partial:
    """A function of the index, and what makes it defined wherever it has been used."""

    def __init__(self, text: str, index: str) -> None:
        self._formula, self._index = parsed(text), named(index)
        self.conditions: list[Goal] = []

    def rise(self, start: Value, end: Value, scope: Scope) -> Value:
        return self._at(end, scope) - self._at(start, scope)

    def _at(self, index: Value, scope: Scope) -> Value:
        normaliser = Normaliser(scope, {self._index: index})
        value = normaliser.value(self._formula)
        self.conditions += normaliser.conditions
        return value


def termwise(goal: Goal, step: Step) -> list[Premise]:
    """A combination of sums is the sum of that combination of their terms, plus a rest.

    The `ends` rise. Each sum runs from one of them to just before a later one. With F as `partial`,
    F(i + 1) - F(i) is taken from each term, and the total of those is added to the rest.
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
    i, partial = variable(index), _Partial(step.get("partial", "0"), index)
    for k, (low, high) in enumerate(pairwise(ends)):
        inside = over_range(scope, index, low, high - UNITY)
        terms = (w * substituted(t, j, i, inside)[0] for w, t, j, span in sums if k in span)
        rest += partial.rise(low, high, scope)
        found += [
            premise("range", scope, high - low, ">="),
            premise("term", inside, total(terms) - partial.rise(i, i + UNITY, inside), each),
        ]
    return [*found, *defined(partial.conditions, goal), premise("rest", scope, rest, relation)]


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
    (bound_name,), partial = bound_index.names, _Partial(step["partial"], index)
    gap = substituted(term, bound_name, i, inside)[0] - partial.rise(i, i + UNITY, inside)
    kept = total([substituted(term, bound_name, first, scope)[0]] if skip else [])
    closed = kept + partial.rise(start, last + UNITY, scope)
    return [
        *conditions,
        premise("range", scope, last - start + UNITY, ">="),
        *defined(partial.conditions, goal),
        premise("term", inside, gap, relation),
        _concluding(goal, atom, relation, closed),
    ]


def binomial(goal: Goal, step: Step) -> list[Premise]:
    """The sum of k*(k-1)*...*(k-j+1)*binomial(n, k)*x**k*y**(n-k) over k from 0 to n is
    n*(n-1)*...*(n-j+1)*x**j*(x+y)**(n-j): the binomial theorem, differentiated j times in x.

    The terms of the `sum` are such terms for j = 0, 1, ..., times the `weights`, for all k but the
    first `before` and the last `beyond`. Those are taken off. By default k is the sum's own index.
    """
    (atom, index, conditions), scope = _sum_in(goal, step), goal.scope
    term, bound_index, first, last = atom.args
    counts: list[Any] = [step.get("before", first.rational), step.get("beyond", 0)]
    require(all(x in range(MAX_WRITTEN_OUT) for x in counts), "too many terms are missing")
    before, beyond = map(int, counts)
    x, y, *weights = parts = [parsed(text) for text in (step["x"], step["y"], *step["weights"])]
    require(index not in f.names_in(*parts), "a coefficient depends on the index")
    k, n = f.name("k#"), f.name("n#")
    terms, closed = [], []
    for j, weight in enumerate(weights):
        below, above = ([f.sub(z, f.number(m)) for m in range(j)] for z in (k, n))
        powers = f.power(x, k), f.power(y, f.sub(n, k))
        terms.append(f.mul(weight, *below, f.call("binomial", n, k), *powers))
        whole = f.power(f.add(x, y), f.sub(n, f.number(j)))
        closed.append(f.mul(weight, *above, f.power(x, f.number(j)), whole))
    inside, i = over_range(scope, index, first, last), variable(index)
    top = {named("n#"): last - first + constant(before + beyond)}
    within = Normaliser(inside, {**top, named("k#"): i - first + constant(before)})
    outside = Normaliser(scope, top)
    gap = substituted(term, min(bound_index.names), i, inside)[0] - within.value(f.add(*terms))
    missing = [*map(f.number, range(before)), *(f.sub(n, f.number(m)) for m in range(beyond))]
    taken_off = (f.add(*terms).substitute({"k#": at}) for at in missing)
    value = outside.value(f.sub(f.add(*closed), f.add(*taken_off)))
    return [
        *conditions,
        premise("range", scope, last - first + constant(int(bool(missing))), ">="),
        *defined([*within.conditions, *outside.conditions], goal),
        premise("term", inside, gap, "=="),
        _concluding(goal, atom, "==", value),
    ]


def series(goal: Goal, step: Step) -> list[Premise]:
    """If no term is negative, however far the `sum` is carried on, it is at most its series.

    It is less, which the `relation` may say, if every term is positive.
    """
    require(step["relation"] in ("<", "<="), "a series is only an upper bound")
    (atom, index, conditions), scope = _sum_in(goal, step), goal.scope
    term, bound_index, first, _ = atom.args
    onward = over_range(scope, index, first, None)
    each, needed = substituted(term, min(bound_index.names), variable(index), onward)
    normaliser = Normaliser(scope)
    closed = normaliser.value(whole_series(of_atom(atom)))
    return [
        *conditions,
        *defined([*needed, *normaliser.conditions]),
        premise("term", onward, -each, step["relation"]),
        _concluding(goal, atom, step["relation"], closed),
    ]


def whole_series(finite: Value) -> f.Formula:
    """The same sum without an end."""
    term, span = written(finite).args
    return f.call("Sum", term, f.Formula("tuple", (*span.args[:2], parsed("oo"))))


def euler(goal: Goal, step: Step) -> list[Premise]:
    """For an even `power` s, the sum of 1/n**s over n >= 1 is `even_zeta(s)` (Euler 1740)."""
    s = step["power"]
    require(type(s) is int and s in range(2, MAX_WRITTEN_OUT, 2), "the power is not small and even")
    return [_concluding(goal, zeta(s), "==", even_zeta(s))]


def even_zeta(s: int) -> Value:
    """|B|*(2*pi)**s/(2*s!), where B is the Bernoulli number of index s: pi**2/6 for s = 2."""
    bernoulli = abs(fmpq.bernoulli(s))
    weight = Fraction(int(bernoulli.p) * 2**s, int(bernoulli.q) * 2 * math.factorial(s))
    return constant(weight) * variable("pi") ** s
