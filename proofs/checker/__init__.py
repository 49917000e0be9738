"""Replays certificates. Nothing else can make a verdict "proved".

The checker never searches, and imports no prover and no SymPy. It trusts `core.algebra`.
"""

from typing import Any

from dpverify.proofs.checker.attained import check_attained
from dpverify.proofs.checker.claims import check_claim
from dpverify.proofs.checker.indexed import check_indexed
from dpverify.proofs.checker.ledger import Checked, Ledger, Prover, Rejected
from dpverify.proofs.checker.mechanisms import check_mechanism
from dpverify.proofs.checker.records import check_records

FORMAT = 1
_KINDS = {
    "claim": check_claim,
    "indexed": check_indexed,
    "real_privacy": check_records,
    "real_worst": check_attained,
    **dict.fromkeys(("privacy", "violation", "worst"), check_mechanism),
}


def check(certificate: dict[str, Any], prover: Prover | None = None) -> Checked:
    """What `certificate` proves. Raises `Rejected` if it proves nothing.

    Proofs that the certificate lacks are asked of `prover`, which is not trusted: what it
    gives is written into the certificate, and checked like the rest.
    """
    if certificate["kind"] not in _KINDS:
        raise Rejected(f"no rule checks a certificate of kind {certificate['kind']!r}")
    ledger = Ledger(prover)
    checked = _KINDS[certificate["kind"]](certificate, ledger)
    return ledger.close(checked)
