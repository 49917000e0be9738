"""Provers search for proofs. A poor guess loses a proof; it cannot make a false one."""

from typing import Any

from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.signs import evident


def find_proof(goal: Goal, *, quick: bool = False) -> dict[str, Any] | None:
    """A proof of `goal` for the checker to replay, as JSON data, or None.

    With `quick`, only methods that give up within milliseconds are tried.
    """
    return {"rule": "evident"} if evident(*goal.sign, goal.scope) else None
