"""Checks the worst ratio on real-valued records: one pair attains it, and none exceeds it."""

from fractions import Fraction
from typing import Any

from dpverify.core import formula as f
from dpverify.core import neighbours
from dpverify.core.boxes import RealSpace
from dpverify.core.parse import parse
from dpverify.core.rules.step import require
from dpverify.proofs.checker.ledger import Checked, Ledger
from dpverify.proofs.checker.mechanisms import check_mechanism, claim_text
from dpverify.proofs.checker.records import check_records, scope_text


def check_attained(certificate: dict[str, Any], ledger: Ledger) -> Checked:
    """`attained` has the numbers of the two datasets, and their cases as for a finite space."""
    space, stated = RealSpace.from_json(certificate["neighbours"]), certificate["attained"]
    a, b = ([*map(Fraction, numbers)] for numbers in stated["pair"])
    require(space.are_adjacent(a, b), "the pair is not adjacent, or not in the box")
    pair = neighbours.pairs([(space.dataset(a), space.dataset(b))]).to_json()
    finite = {**certificate, "kind": "worst", "neighbours": pair, "cases": stated["cases"]}
    claim = claim_text(finite, ratio := certificate["ratio"])
    require(check_mechanism(finite, ledger).claim == claim, "the pair has another worst ratio")
    if ratio != "oo":
        epsilon = str(f.call("log", parse(ratio)))
        check_records({**certificate, "epsilon": epsilon, "delta": "0"}, ledger)
    return Checked(claim, scope_text(certificate))
