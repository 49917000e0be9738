"""Puts the textbook's argument, to differentiate until the sign is plain, in place of a machine's.

The provers divide by whatever shortens their search. A reader would rather keep the function.
"""

from contextlib import suppress

from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.signs import evident
from dpverify.core.errors import Undecided
from dpverify.core.rules import premises
from dpverify.proofs.checker.ledger import Proof
from dpverify.proofs.checker.rules import Rejected, check_goal

_MAX_ORDER = 4


def plainer(goal: Goal, proof: Proof) -> Proof:
    """`proof`, with repeated derivatives wherever the checker accepts them instead."""
    if found := _by_derivatives(goal, proof):
        return found
    if not proof.get("from"):
        return proof
    below = [(x.goal, part) for x, part in zip(premises(goal, proof), proof["from"], strict=True)]
    is_mirrored = proof["rule"] == "cases" and all(_core(x)["rule"] == "monotone" for _, x in below)
    if is_mirrored and not all(_by_derivatives(*case) for case in below):
        return proof  # Cases that are argued alike can be told as one.
    return {**proof, "from": [plainer(*each) for each in below]}


def _core(proof: Proof) -> Proof:
    return _core(proof["from"][-1]) if proof["rule"] == "product" else proof


def _by_derivatives(goal: Goal, proof: Proof) -> Proof | None:
    inner = _core(proof)
    if inner["rule"] == "derivatives" and len(goal.sign.value.names) == 1:
        strict = goal.sign.relation == ">"
        end = {"at": "0", "open": strict, "limit": False}
        (name,) = goal.sign.value.names
        inner = {"rule": "monotone", "variable": name, "side": 1, "end": end, "steep": strict}
    if inner["rule"] == "monotone":
        with suppress(Rejected, Undecided):
            check_goal(goal, found := _repeated(goal, inner, _MAX_ORDER))
            return found
    return None


def _repeated(goal: Goal, step: Proof, times: int) -> Proof:
    def proof_of(role: str, below: Goal) -> Proof:
        if role != "slope" or times == 1 or evident(*below.sign, below.scope):
            return {"rule": "evident"}
        return _repeated(below, step, times - 1)

    return {**step, "from": [proof_of(*premise) for premise in premises(goal, step)]}
