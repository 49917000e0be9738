"""Settles one goal: a proof from the provers, or a point where it fails."""

from collections.abc import Sequence
from typing import NamedTuple

from dpverify.core.algebra.scope import Goal
from dpverify.core.formula import Formula
from dpverify.numeric.search import find_point
from dpverify.proofs.checker.ledger import Proof, Rejected
from dpverify.proofs.checker.rules import check_goal
from dpverify.symbolic.provers import LOW_WORK, find_proof


class Settled(NamedTuple):
    proof: Proof | None = None
    fails_at: dict[str, Formula] | None = None


def settle(goal: Goal, names: Sequence[str] = ()) -> Settled:
    """Cheap proofs first, then a counterexample that gives `names` values, then dear proofs.

    The long search for a point is wasted on a true goal, so one that survives the short search
    gets a short search for a proof before it.
    """
    if proof := find_proof(goal, quick=True):
        return Settled(proof)
    conditions = [sign.formula for sign in (*goal.scope.facts, goal.sign.negated())]
    survives = find_point(conditions, names, goal.scope.integers, quick=True) is None
    if survives and (proof := find_proof(goal, work=LOW_WORK)):
        return Settled(proof)
    point = find_point(conditions, names, goal.scope.integers)
    return Settled(find_proof(goal)) if point is None else Settled(None, point)


def is_proved(goal: Goal) -> bool:
    """Whether a proof of `goal` is found, and the checker accepts it."""
    proof = settle(goal).proof
    if proof is None:
        return False
    try:
        check_goal(goal, proof)
    except Rejected:
        return False
    return True
