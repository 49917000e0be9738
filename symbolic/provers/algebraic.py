"""Tactics that rearrange: factors, increasing functions, known facts and decision procedures."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.functions import has_compound_exponent
from dpverify.core.algebra.polynomial import ONE, UNIT
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.signs import ANY, evident, signs
from dpverify.core.algebra.value import (
    UNITY,
    Value,
    constant,
    grouped,
    nested,
    of_atom,
    of_term,
    total,
    variable,
)
from dpverify.core.rules import premises
from dpverify.core.rules.analysis import as_exponential
from dpverify.core.rules.step import Rejected
from dpverify.symbolic.provers.moves import (
    Move,
    dividing,
    is_inequality,
    proving,
    splitting,
    text,
)
from dpverify.symbolic.provers.samples import points, seen, side_of

_QUICK_DEGREE = 400


def decided(goal: Goal) -> dict[str, Any] | None:
    """A proof by a decision procedure for one unknown, if one applies and agrees."""
    value, rules = goal.sign.value, []
    atoms = value.atoms
    if is_inequality(goal) and any(x.kind == "exp" for x in atoms) and as_exponential(value):
        rules.append("derivatives")
    if len(atoms) == 1 and _degree(goal) <= _QUICK_DEGREE:
        rules.append("roots")
    for rule in rules:
        try:
            left = premises(goal, {"rule": rule})
        except Rejected:
            continue
        if all(evident(*x.goal.sign, x.goal.scope) for x in left):
            return {"rule": rule, "from": [{"rule": "evident"} for _ in left]}
    return None


def _degree(goal: Goal) -> int:
    """That of the goal, and of the facts in the same atom, as polynomials in one power of it."""
    values = [
        x.value for x in (goal.sign, *goal.scope.facts) if x.value.atoms == goal.sign.value.atoms
    ]
    return poly.Ring(*(p for value in values for p in poly.cleared(*value))).degree


def high_degree(goal: Goal) -> Iterator[Move]:
    """Root isolation always decides, but at a high degree the other tactics are often quicker."""
    if len(goal.sign.value.atoms) == 1 and _degree(goal) > _QUICK_DEGREE:
        yield Move([], _degree(goal) // 4)
        yield Move([{"rule": "roots"}])


def factors_of(value: Value) -> list[tuple[Value, int]]:
    """Factors and their powers. What is left is a rational number, or that times an exponential."""
    found = []
    for p, side in ((value.top, 1), (value.bottom, -1)):
        _, m, parts = poly.factors(p)
        found += [(Value(part, ONE), side * k) for part, k in parts]
        for atom, e in m.powers.items():
            if has_compound_exponent(atom) and any(n.powers.get(atom) != e for n, _ in p):
                continue  # Dividing by it would only move it about.
            whole = e.denominator == 1 and atom.kind != "exp"
            found.append((of_atom(atom), int(e)) if whole else (of_atom(atom, e), 1))
    return found


def one_sign(goal: Goal) -> Iterator[Move]:
    """A value that is never zero is positive or negative."""
    if goal.sign.relation == "!=" and (side := side_of(goal.sign.value, goal.scope)):
        yield Move([{"rule": "signs", "relations": [">" if side > 0 else "<"]}])


def hidden_sign(goal: Goal) -> Iterator[Move]:
    """A variable may be positive only by way of others, as n is if n*p >= 1 and p > 0."""
    for x in map(variable, sorted(goal.sign.value.names)):
        if signs(x, goal.scope) == ANY and seen(x, goal.scope) == {1}:
            yield from proving(goal, Sign(x, ">"))
            return


def both_signs(goal: Goal) -> Iterator[Move]:
    if goal.sign.relation == "==":
        yield Move([{"rule": "signs", "relations": [">=", "<="]}])


def factor(goal: Goal) -> Iterator[Move]:
    """Take out the factors whose sign is evident, or else one whose sign seems fixed."""
    (value, relation), scope = goal.sign, goal.scope
    if not value:
        return
    known, others = [], []
    for part, k in factors_of(value):
        possible = signs(part, scope) - ({0} if k < 0 else set())
        if possible in ({1}, {-1}) and (k > 0 or evident(part, "!=", scope)):
            known.append((part * constant(max(possible))) ** k)
        else:
            others.append((part, k))
    if (plain := math.prod(known, start=UNITY)) != UNITY:
        # Once multiplied out, a product of evident factors need not be evident.
        divisors = [plain] if evident(plain, ">", scope) else known
        steps = [step for divisor in divisors for step in dividing(goal, divisor)]
        yield Move(steps, final=True, rescales=bool(poly.names(value.bottom)))
    elif len(others) > 1 or any(k != 1 for _, k in others):
        others.sort(key=lambda item: len(item[0].top))
        if relation in ("==", "!="):
            for part, k in others if relation == "==" else others[:1]:
                if relation == "!=" or not seen(part, scope) - {0}:
                    pair = [relation, "!="] if len(others) == 1 or relation == "!=" else None
                    rest = value / part**k
                    step = {"rule": "product", "factor": text(part**k)}
                    yield Move(
                        [
                            {
                                **step,
                                "relations": pair
                                or ["==", ">=" if side_of(rest, scope) > 0 else "<="],
                            }
                        ]
                    )
            return
        part, k = others[0]
        side = side_of(part, scope) if k % 2 else 1
        if not side:
            yield Move([splitting(part, ">", "==", "<") if k > 0 else splitting(part)], 0.5)
        elif len(others) == 1 and k == -1:
            yield from proving(goal, Sign(part * constant(side), ">"))
        else:
            first = ">" if relation == ">" or k < 0 else ">="
            taken = (part * constant(side)) ** (k if len(others) > 1 else 1 if k > 0 else -1)
            yield Move([{"rule": "product", "factor": text(taken), "relations": [first, relation]}])


def _comparing(left: Value, through: str | int) -> dict[str, Any]:
    return {"rule": "compare", "left": text(left), "through": through}


def logarithms(goal: Goal) -> Iterator[Move]:
    """Take logs where that brings exponents down."""
    value, scope = goal.sign.value, goal.scope
    groups = grouped(value.top, lambda atom: atom.kind == "exp" and bool(atom.names))
    has_sum = any(x.is_call("Sum") for x in value.atoms)
    if len(value.bottom) > 1 or not 2 <= len(groups) <= 4 or has_sum:
        return
    for m, c in groups.items():
        part = of_term(m) * c / Value(value.bottom, ONE)
        side = side_of(part, scope)
        if side and side_of(part - value, scope) == side and (m is not UNIT or len(groups) == 2):
            yield Move(
                [_comparing(part if side > 0 else value - part, "log")], (len(groups) > 2) / 2
            )
            if len(groups) == 2:
                return


def exponentials(goal: Goal) -> Iterator[Move]:
    """Exponentiate, where the logs have one coefficient up to rational multiples."""
    value = goal.sign.value
    groups = grouped(value.top, lambda atom: atom.is_call("log"))
    logs = {m: c for m, c in groups.items() if m is not UNIT}
    if len(value.bottom) > 1 or not logs or any(of_term(m).atom is None for m in logs):
        return
    unit = next(iter(logs.values()))
    ratios = [(c / unit).rational for c in logs.values()]
    if all(q is not None and max(abs(q.numerator), q.denominator) < 40 for q in ratios):
        divisor = unit * constant(side_of(unit, goal.scope)) / Value(value.bottom, ONE)
        if divisor:
            left = total(of_term(m) * c for m, c in logs.items()) / Value(value.bottom, ONE)
            yield Move([*dividing(goal, divisor), _comparing(left / divisor, "exp")])


def powers(goal: Goal) -> Iterator[Move]:
    """Put the terms with a root on one side, and raise both sides to a power."""
    value, scope = goal.sign.value, goal.scope
    roots = [atom for atom in value.atoms if atom.kind == "root" and atom.names]
    for root in roots[:4] if len(value.bottom) == 1 else ():
        terms = frozenset(term for term in value.top if root in term[0].powers)
        exponents = {m.powers[root] for m, _ in terms}
        part = Value(terms, ONE) / Value(value.bottom, ONE)
        if len(exponents) == 1 and (order := exponents.pop().denominator) <= 6:
            side = side_of(part, scope)
            if side and side_of(part - value, scope) == side:
                yield Move([_comparing(part if side > 0 else value - part, order)])
            elif side and is_inequality(goal):
                yield Move(
                    [
                        splitting(part - value, ">", "<=")
                        if side > 0
                        else splitting(part - value, "<", ">=")
                    ],
                    1,
                )
            elif is_inequality(goal):
                yield Move([splitting(part / of_atom(root, Fraction(1, order)))], 1)


def use_fact(goal: Goal) -> Iterator[Move]:
    """Subtract the multiple of a fact that removes a function, or a product, from the goal."""
    (value, relation), scope = goal.sign, goal.scope
    for fact, known in reversed(scope.facts) if relation != "!=" and len(value.bottom) == 1 else ():
        if known == "!=" or (relation == "==" and known != "==") or not fact.names & value.names:
            continue
        if len(fact.atoms) == 1 and fact.atoms[0].kind == "var":
            continue
        multiples = []
        for atom in reversed(fact.atoms):
            mine, its = (grouped(x.top, {atom}.__contains__) for x in (value, fact))
            shared = [m for m in its if m is not UNIT and m in mine]
            if shared and atom.names:
                multiples.append(mine[shared[0]] / its[shared[0]])
        for multiple in list(dict.fromkeys(multiples))[:3]:
            part = multiple * Value(fact.top, ONE) / Value(value.bottom, ONE)
            if relation == "==":
                pairs = [["==", "=="]]
            else:
                pairs = [[">=", relation], [">", ">="]][: 1 + (relation == ">" == known)]
            for pair in pairs:
                yield Move([{"rule": "sum", "part": text(part), "relations": pair}])


def contradiction(goal: Goal) -> Iterator[Move]:
    """Where no point meets the facts, show that one of them fails."""
    if not points(goal.scope, frozenset()):
        for k in reversed(range(len(goal.scope.facts))):
            if points(goal.scope.without(goal.scope.facts[k]), frozenset()):
                yield Move([{"rule": "absurd", "fact": k}])


def solver(goal: Goal) -> Iterator[Move]:
    """Hand z3 a linear problem, or a small one whose functions are roots or occur in the facts."""
    value = goal.sign.value
    values = [value, *(fact.value for fact in goal.scope.facts)]
    varying = [atom for atom in nested(value) if atom.names]
    known = {atom for fact in values[1:] for atom in fact.atoms}
    plain = all(atom.kind in ("var", "root") or atom in known for atom in varying)
    flat = all(
        len(x.bottom) == 1 and all(list(m.powers.values()) in ([], [1]) for m, _ in x.top)
        for x in values
    )
    if plain and (flat or (len(varying) <= 8 and math.prod(map(len, value)) <= 60)):
        yield Move([], 300)
        yield Move([{"rule": "z3"}])
