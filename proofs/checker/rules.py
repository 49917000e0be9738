"""Replays the proof of one goal, rule by rule."""

from typing import Any

from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.signs import evident


class Rejected(Exception):
    """The certificate does not prove its claim. The claim may still be true."""


def check_goal(goal: Goal, proof: dict[str, Any]) -> frozenset[str]:
    """Raise `Rejected` unless `proof` proves `goal`. Returns what else the proof trusts."""
    if proof["rule"] != "evident" or not evident(*goal.sign, goal.scope):
        raise Rejected(f"the rule {proof['rule']!r} does not give {goal.sign.formula}")
    return frozenset()
