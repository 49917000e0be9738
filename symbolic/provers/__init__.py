"""Provers search for proofs. A poor guess loses a proof; it cannot make a false one."""

from typing import Any

from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.signs import evident
from dpverify.core.errors import Undecided
from dpverify.symbolic.provers import (
    algebraic,
    analytic,
    binomials,
    bisection,
    estimates,
    linear,
    piecewise,
    renaming,
    sums,
)
from dpverify.symbolic.provers.moves import Tactic
from dpverify.symbolic.provers.search import Search

#: Units of work, each about a quarter of a millisecond.
FULL_WORK = 12_000
LOW_WORK = 1_500

_TACTICS: list[tuple[float, Tactic]] = [
    (0, algebraic.contradiction),
    (0, piecewise.equalities),
    (0, linear.combination),
    (0, piecewise.forget),
    (0, sums.euler),
    (0, binomials.in_range),
    (0, binomials.whole),
    (0, sums.closed_forms),
    (0, piecewise.name_extreme),
    (0, piecewise.branches),
    (0, algebraic.one_sign),
    (0, algebraic.factor),
    (0, piecewise.floors),
    (0, sums.recount),
    (0, sums.hypergeometric),
    (0, binomials.tilt),
    (0.5, algebraic.hidden_sign),
    (1, algebraic.logarithms),
    (1, analytic.monotone),
    (1, sums.termwise),
    (1, sums.induction),
    (1, sums.descent),
    (1, algebraic.use_fact),
    (1, algebraic.powers),
    (1, analytic.turning_points),
    (1, analytic.concave),
    (1, renaming.rename),
    (1, bisection.bisect),
    (1, analytic.special_ends),
    (1.5, sums.integrals),
    (1.5, sums.series),
    (1.5, analytic.stretches),
    (2, piecewise.first_integer),
    (2, algebraic.exponentials),
    (2, estimates.estimate),
    (2, estimates.drop_terms),
    (3, algebraic.both_signs),
    (3, algebraic.high_degree),
    (3.5, algebraic.solver),
]
_UNSCALED: list[tuple[float, Tactic]] = [(1.25, analytic.monotone)]


def find_proof(goal: Goal, *, quick: bool = False, work: int = FULL_WORK) -> dict[str, Any] | None:
    """A proof of `goal` for the checker to replay, as JSON data, or None.

    With `quick`, only methods that give up within milliseconds are tried. Otherwise the search
    stops when it has done so much `work`.
    """
    try:
        if proof := algebraic.decided(goal):
            return proof
        if evident(*goal.sign, goal.scope):
            return {"rule": "evident"}
        return None if quick else Search(_TACTICS, _UNSCALED, work).run(goal)
    except (Undecided, RecursionError):
        return None
