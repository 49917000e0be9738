"""The rules of inference. Each takes a goal and a step, and gives the premises that imply it.

The checker trusts them, and replays a proof by them. The provers call the same functions to see
what a step would leave to prove, which is why they stand below both. No rule searches.
"""

from collections.abc import Callable

from dpverify.core.algebra.scope import Goal
from dpverify.core.rules import analysis, arithmetic, enclosure, logic, solver, sums
from dpverify.core.rules.step import Premise, Rejected, Step

RULES: dict[str, Callable[[Goal, Step], list[Premise]]] = {
    "evident": logic.is_evident,
    "cases": logic.cases,
    "have": logic.have,
    "lemma": logic.lemma,
    "substitute": logic.substitute,
    "forget": logic.forget,
    "absurd": logic.absurd,
    "signs": arithmetic.by_signs,
    "sum": arithmetic.by_sum,
    "combination": arithmetic.combination,
    "product": arithmetic.by_product,
    "compare": arithmetic.compare,
    "roots": arithmetic.by_roots,
    "monotone": analysis.monotone,
    "concave": analysis.concave,
    "derivatives": analysis.derivatives,
    "enclosure": enclosure.enclosure,
    "induction": sums.induction,
    "descent": sums.descent,
    "termwise": sums.termwise,
    "telescope": sums.telescope,
    "binomial": sums.binomial,
    "series": sums.series,
    "euler": sums.euler,
    "z3": solver.z3_agrees,
}


def premises(goal: Goal, step: Step) -> list[Premise]:
    """What is left to prove after `step`. Raises `Rejected` if the step does not apply."""
    if step["rule"] not in RULES:
        raise Rejected(f"there is no rule {step['rule']!r}")
    return RULES[step["rule"]](goal, step)
