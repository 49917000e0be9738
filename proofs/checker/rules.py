"""Replays the proof of one goal, by the rules in `core.rules`."""

from typing import Any

from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.value import nested
from dpverify.core.rules import premises
from dpverify.core.rules.step import Rejected as Rejected


def check_goal(goal: Goal, proof: dict[str, Any]) -> frozenset[str]:
    """Raise `Rejected` unless `proof` proves `goal`. Returns what else the proof trusts.

    A proof is a step, with the proofs of its premises in order under "from".
    """
    trusted, pending = set(), [(goal, proof)]
    while pending:
        goal, proof = pending.pop()
        needed, given = premises(goal, proof), proof.get("from", [])
        if len(needed) != len(given):
            raise Rejected(
                f"a step by {proof['rule']!r} needs {len(needed)} proofs, and has {len(given)}"
            )
        pending += zip((premise.goal for premise in needed), given, strict=True)
        if proof["rule"] == "z3":
            trusted.add("z3")
        if proof["rule"] == "euler":
            trusted.add(f"Euler's sum of the series 1/n**{proof['power']}")
        if proof["rule"] == "descent" and any(
            x.is_call("factorial") for x in nested(goal.sign.value)
        ):
            trusted.add("Stirling's formula for the limit of n!")
    return frozenset(trusted)
