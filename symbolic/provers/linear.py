"""Finds a combination of the facts that gives the goal, with each monomial as an unknown.

z3 only proposes the weights. The checker adds them up itself.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import UNIT, Monomial
from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.signs import signs
from dpverify.core.algebra.value import Value, of_term
from dpverify.symbolic.provers.moves import Move, is_inequality

#: With fewer, the evident signs and the other tactics do as well, without loading z3.
_MIN_FACTS = 4
_RESOURCES = 500_000


def _coefficients(value: Value) -> dict[Monomial, Fraction]:
    ((_, scale),) = value.bottom
    return {m: Fraction(c, scale) for m, c in poly.terms(value.top)}


def combination(goal: Goal) -> Iterator[Move]:
    (value, relation), scope = goal.sign, goal.scope
    usable = {
        k: fact
        for k, fact in enumerate(scope.facts)
        if fact.relation != "!=" and len(fact.value.bottom) == 1
    }
    relating = sum(len(fact.value.names) > 1 for fact in usable.values())
    if relating < _MIN_FACTS or len(value.bottom) > 1 or not is_inequality(goal):
        return
    rows = {k: _coefficients(fact.value) for k, fact in usable.items()}
    wanted, known = _coefficients(value), {m for row in rows.values() for m in row}
    if any(
        m not in known and (-1 if c > 0 else 1) in signs(of_term(m), scope)
        for m, c in wanted.items()
    ):
        return
    yield Move([], 20 + len(usable))
    import z3

    context = z3.Context()
    solver = z3.SolverFor("QF_LRA", ctx=context)
    solver.set("rlimit", _RESOURCES)
    weights = {k: z3.Real(f"w{k}", context) for k in usable}
    solver.add([weights[k] >= 0 for k, fact in usable.items() if fact.relation != "=="])
    gains = [weights[k] > 0 for k, fact in usable.items() if fact.relation == ">"]
    for m in dict.fromkeys([UNIT, *wanted, *(m for row in rows.values() for m in row)]):
        rest: Any = z3.RealVal(str(wanted.get(m, 0)), context)
        for k, row in rows.items():
            rest = rest - weights[k] * z3.RealVal(str(row[m]), context) if m in row else rest
        possible = signs(of_term(m), scope)
        solver.add([rest * side >= 0 for side in sorted(possible - {0})])
        gains += [rest > 0] * (m is UNIT)
    solver.add([z3.Or(gains)] * (relation == ">"))
    if solver.check() == z3.sat:
        found = {
            k: solver.model().eval(w, model_completion=True).as_fraction()
            for k, w in weights.items()
        }
        yield Move(
            [{"rule": "combination", "weights": [[k, str(w)] for k, w in found.items() if w]}]
        )
