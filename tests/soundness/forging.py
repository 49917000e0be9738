"""Builds certificates without seeking a counterexample, so false claims reach the checker."""

from contextlib import suppress

import dpverify as dv
from dpverify.core.deadline import within
from dpverify.core.errors import Undecided
from dpverify.core.parse import parse
from dpverify.core.rules import premises
from dpverify.proofs.checker import FORMAT, check
from dpverify.proofs.checker.ledger import Rejected
from dpverify.proofs.refuting import find_witness
from dpverify.symbolic.provers import find_proof

#: What a rule may raise when a step is not even of its form.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, dv.InputError)


def certificate(claim, prover=None, seconds=60):
    """A certificate for `claim`, with as many proofs as `prover(goal, obligation)` gives."""
    witness = find_witness([parse(text) for text in claim.given], claim.integers) or {}
    data = {
        "format": FORMAT,
        "kind": "claim",
        "claim": [claim.text],
        "given": list(claim.given),
        "where_defined": [],
        "integers": list(claim.integers),
        "witness": {name: str(value) for name, value in witness.items()},
        "proofs": {},
    }
    with suppress(Rejected, Undecided, IndexError):  # A step may number a fact that is gone.
        within(seconds, lambda: check(data, prover or (lambda goal, _: searched(goal))))
    return data


def searched(goal, work=300):
    return find_proof(goal, work=work)


def completed(goal, step):
    """`step`, with the proofs that it has, and searched ones for its other premises."""
    try:
        needed = premises(goal, step)
    except (Rejected, Undecided, *_MALFORMED):
        return None
    given, proofs = step.get("from", []), []
    for k, (_, premise) in enumerate(needed):
        position = k - len(needed) + len(given)  # The last premises carry the argument.
        proof = completed(premise, given[position]) if position >= 0 else None
        proofs.append(proof or searched(premise))
        if not proofs[-1]:
            return None
    return {**step, "from": proofs}
