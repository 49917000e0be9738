"""Checks that relations between formulas hold wherever their assumptions do."""

from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra.normal import scope_of
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.proofs.checker.ledger import (
    Checked,
    Ledger,
    Rejected,
    check_witness,
    constants,
    relations,
)


def check_claim(certificate: dict[str, Any], ledger: Ledger) -> Checked:
    links, given = relations(certificate["claim"]), relations(certificate["given"])
    integers, proofs = certificate["integers"], certificate["proofs"]
    if not links:
        raise Rejected("it claims nothing")
    check_witness(given, integers, constants(certificate["witness"]))
    scope = scope_of(given, integers)
    for link in links:
        difference = ledger.value(f.sub(*link.args), scope, proofs)
        ledger.need(Goal(scope, Sign.of(difference, link.text)), proofs)
    conditions = [*map(str, given), *(f"{name} an integer" for name in integers)]
    where = ", ".join(conditions) or ("all real values" if f.names_in(*links) else "")
    return Checked(" and ".join(map(str, links)), where)
