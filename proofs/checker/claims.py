"""Checks that relations between formulas hold wherever their assumptions do."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.scope import Goal
from dpverify.core.formula import Formula
from dpverify.proofs.checker.ledger import (
    Checked,
    Ledger,
    Rejected,
    check_witness,
    constants,
    relations,
)


class Obligation(NamedTuple):
    """A goal that `link` needs: either the link itself, or a condition for it to be defined."""

    link: Formula
    goal: Goal
    is_condition: bool
    #: Tells its proof from that of the same relation under other assumptions.
    tag: str
    #: A condition on every term of a sum, which speaks of the sum's index.
    in_sum: bool = False


def obligations(
    links: Sequence[Formula], given: Sequence[Formula], integers: Sequence[str]
) -> Iterator[Obligation]:
    """Each link's conditions, from the inside out, and then the link in their light."""
    start = scope_of(given, integers)
    for k, link in enumerate(links, 1):
        normaliser, scope = Normaliser(start), start
        sign = normaliser.sign(link)
        for j, goal in enumerate(dict.fromkeys(normaliser.conditions), 1):
            own = goal.scope is start
            needed = Goal(scope, goal.sign) if own else goal
            yield Obligation(link, needed, True, f" [{k}.{j}]", not own)
            scope = scope.assuming(goal.sign) if own else scope
        sign = sign if scope is start else Normaliser(scope).sign(link)
        yield Obligation(link, Goal(scope, sign), False, f" [{k}]")


def assumptions(certificate: dict[str, Any]) -> list[Formula]:
    """What was given, and then what was assumed so that the claim is defined."""
    return [*relations(certificate["given"]), *relations(certificate["where_defined"])]


def check_claim(certificate: dict[str, Any], ledger: Ledger) -> Checked:
    links, given = relations(certificate["claim"]), assumptions(certificate)
    integers = certificate["integers"]
    if not links:
        raise Rejected("it claims nothing")
    check_witness(given, integers, constants(certificate["witness"]))
    for item in obligations(links, given, integers):
        ledger.need(item.goal, certificate["proofs"], item, item.tag)
    stated = len(certificate["given"])
    conditions = [*map(str, given[:stated]), *(f"{name} an integer" for name in integers)]
    where = ", ".join(conditions) or ("all real values" if f.names_in(*links) else "")
    if given[stated:]:
        where += f", where defined ({', '.join(map(str, given[stated:]))})"
    return Checked(" and ".join(map(str, links)), where)
