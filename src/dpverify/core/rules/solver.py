"""The one rule that trusts another program: z3's decision procedure for real polynomials."""

import math
from fractions import Fraction
from typing import Any

from dpverify.core import deadline
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import Poly
from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.signs import atom_range
from dpverify.core.algebra.value import Value, nested
from dpverify.core.enclose import COMPARE
from dpverify.core.rules.step import Premise, Step, require

#: In z3's own count of work, which does not depend on the machine.
_RESOURCES = 300_000
_MAX_DEGREE = 24


def z3_agrees(goal: Goal, step: Step) -> list[Premise]:
    """No reals meet the facts and fail the goal, even with each function as a bounded unknown."""
    import z3

    statements = [*goal.scope.facts, goal.sign.negated()]
    atoms = list(dict.fromkeys(x for sign in statements for x in nested(sign.value)))
    values = [*(x.value for x in statements), *(x.args[0] for x in atoms if x.kind == "root")]
    exponents = [item for v in values for p in v for m, _ in p for item in m.powers.items()]
    orders = {x: math.lcm(*(e.denominator for y, e in exponents if y is x)) for x in atoms}
    require(
        all(max(e, -e) * orders[x] <= _MAX_DEGREE for x, e in exponents), "the degree is too high"
    )
    context = z3.Context()
    unknowns = {x: z3.Real(f"x{k}", context) for k, x in enumerate(atoms)}

    def number(c: int | Fraction) -> Any:
        return z3.RealVal(str(c), context)

    def polynomial(p: Poly) -> Any:
        powers = (
            (c, [unknowns[x] for x, e in m.powers.items() for _ in range(int(e * orders[x]))])
            for m, c in poly.terms(p)
        )
        return sum((math.prod(factors, start=number(c)) for c, factors in powers), number(0))

    solver = z3.SolverFor("QF_NRA", ctx=context)

    def fraction(value: Value) -> tuple[Any, Any]:
        top, bottom = map(polynomial, poly.cleared(*value))
        solver.add(bottom != 0)
        return top, bottom

    for sign in statements:
        top, bottom = fraction(sign.value)
        solver.add(COMPARE[sign.relation](top * bottom, 0))
    for x, unknown in unknowns.items():
        low, high = atom_range(x, Fraction(1, orders[x]), goal.scope)
        for end, relation in ((low, ">"), (high, "<")):
            if end is not None:
                solver.add(
                    COMPARE[relation + "=" * (not end[1])](
                        unknown, number(_rounded(end[0], relation))
                    )
                )
        if x.kind == "root":
            top, bottom = fraction(x.args[0])
            solver.add(math.prod([unknown] * orders[x], start=bottom) == top)
    solver.set("rlimit", _RESOURCES)
    solver.set("timeout", max(1, int(1000 * min(deadline.remaining(), 600))))
    require(solver.check() == z3.unsat, "z3 does not confirm the step")
    return []


def _rounded(end: Fraction, relation: str) -> Fraction:
    """A long bound made short and weaker: a lower one is rounded down, an upper one up."""
    if end.denominator < 1 << 40:
        return end
    return Fraction((math.floor if relation == ">" else math.ceil)(end * 4096), 4096)
