"""The argument in a certificate, as sentences that a student can follow."""

from typing import Any

from dpverify.core.errors import Undecided
from dpverify.proofs.outline import Argument, outline
from dpverify.reports.composing.arguments.steps import summed_up
from dpverify.reports.composing.arguments.telling import Telling
from dpverify.reports.composing.sheet import Item


def of_certificate(certificate: dict[str, Any]) -> list[list[Item]]:
    """A paragraph for each link of the claim, and for each of its cases."""
    if certificate["kind"] != "claim":
        return [["The checker has replayed a proof for every size. Its steps are not printed."]]
    links, found = [x for x in outline(certificate) if x.role == "claim"], []
    for link in links:
        first, *rest = _paragraphs(link)
        lead: list[Item] = ["We show that ", link.goal, ". "] if len(links) > 1 else []
        found += [[*lead, *first], *rest]
    return found


def _paragraphs(link: Argument) -> list[list[Item]]:
    try:
        telling = Telling(link)
        telling.argue(link, 0)
    except Undecided:  # Its formulas cannot be put in a form to print.
        return [[summed_up(link)]]
    return telling.paragraphs
