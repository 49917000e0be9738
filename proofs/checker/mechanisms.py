"""Checks claims about a mechanism's closed forms: a bound holds, always fails, or is the least.

With delta = 0, a bound on each single output gives the bound on every set of outputs.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core import neighbours
from dpverify.core.algebra.normal import scope_of
from dpverify.core.algebra.polynomial import ONE
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value
from dpverify.core.formula import Formula
from dpverify.core.neighbours import Neighbours
from dpverify.core.parse import parse
from dpverify.proofs.checker.ledger import (
    Checked,
    Ledger,
    Rejected,
    check_witness,
    constants,
    relations,
)
from dpverify.proofs.checker.sweep import Comparison, comparisons, slack
from dpverify.proofs.checker.table import Table


class Origin(NamedTuple):
    """The comparison behind a goal, in the case that comes at this position in the tree."""

    case: int
    comparison: Comparison


def check_mechanism(certificate: dict[str, Any], ledger: Ledger) -> Checked:
    space = neighbours.from_json(certificate["neighbours"])
    at = constants(certificate["at"])
    positive = [f.relate(f.name(x), ">", f.number(0)) for x in certificate["parameters"]]
    given = [x.substitute(at) for x in (*positive, *relations(certificate["given"]))]
    check_witness(given, [], constants(certificate["witness"]))
    kind, ratios = certificate["kind"], []
    for position, (conditions, case) in enumerate(_cases(certificate["cases"], given, ledger)):
        if case is None:
            ledger.lacks(f"closed forms where {' and '.join(map(str, conditions))}")
            continue
        table = Table(case, scope_of(conditions), len(space.inputs), ledger)
        if kind == "worst":
            ratios.append(_check_worst(case, position, table, space, ledger))
            continue
        bound = table.value(str(f.call("exp", parse(certificate["epsilon"]).substitute(at))))
        if kind == "violation":
            table.need(-slack(table, _adjacent(case["violated"], space), bound), ">")
            continue
        for comparison in comparisons(table, space, [bound]):
            table.need(slack(table, comparison, bound), ">=", Origin(position, comparison))
    claim = claim_text(certificate, " or ".join(ratios))
    return Checked(claim, scope_text(certificate, space), space.pair_count)


def claim_text(certificate: dict[str, Any], ratio: str = "") -> str:
    name = certificate["mechanism"]
    if certificate["kind"] == "worst":
        return f"the worst ratio of {name} is {ratio or 'not known'}"
    never = "never " * (certificate["kind"] == "violation")
    return f"{name} is {never}({certificate['epsilon']}, 0)-private"


def scope_text(certificate: dict[str, Any], space: Neighbours) -> str:
    at, count = certificate["at"], space.pair_count
    ranges = [f"{x} = {at[x]}" if x in at else f"every {x} > 0" for x in certificate["parameters"]]
    given = f" with {', '.join(certificate['given'])}" * bool(certificate["given"])
    pairs = f"{count:,}" if count < 10**30 else f"over 10**{int((count.bit_length() - 1) * 0.301)}"
    return f"{pairs} ordered pairs ({space}){'; ' * bool(ranges)}{', '.join(ranges)}{given}"


def _cases(
    node: dict[str, Any] | None, conditions: list[Formula], ledger: Ledger
) -> Iterator[tuple[list[Formula], dict[str, Any] | None]]:
    """The leaves of a tree of splits. They cover the range if each split is defined on it."""
    if node is None or "split" not in node:
        yield conditions, node
        return
    (condition,) = relations([node["split"]])
    ledger.value(f.sub(*condition.args), scope_of(conditions), node["proofs"])
    yield from _cases(node["then"], [*conditions, condition], ledger)
    yield from _cases(node["else"], [*conditions, condition.negated()], ledger)


def _adjacent(stated: list[int], space: Neighbours) -> Comparison:
    a, b, output = stated
    for left, right in space.blocks():
        if a != b and (a in left and b in right or b in left and a in right):
            return Comparison(a, b, output)
    raise Rejected(f"inputs {a} and {b} are not adjacent")


def _check_worst(
    case: dict[str, Any], position: int, table: Table, space: Neighbours, ledger: Ledger
) -> str:
    """Each stated ratio is attained, and no ratio exceeds the largest of them."""
    bounds = []
    for stated in case["attained"]:
        a, b, output = comparison = _adjacent(stated["by"], space)
        p, q = (Value(table.mass(i, output)[0], ONE) for i in (a, b))
        if stated["ratio"] == "oo":
            table.need(p, ">")
            table.need(q, "==")
            return "oo"
        bounds.append(table.value(stated["ratio"]))
        table.need(q, ">")
        table.need(slack(table, comparison, bounds[-1]), "==")
    if not bounds:
        raise Rejected("it states no ratio")
    # One of these scopes holds at every point: that of whichever bound is largest there.
    leads = [table.scope.assuming(*(Sign(x - y, ">=") for y in bounds if y != x)) for x in bounds]
    for comparison in comparisons(table, space, bounds):
        slacks = [slack(table, comparison, bound) for bound in bounds]
        if not any(evident(value, ">=", table.scope) for value in slacks):
            for k, (value, scope) in enumerate(zip(slacks, leads, strict=True)):
                goal = Goal(scope, Sign(value, ">="))
                ledger.need(goal, table.proofs, Origin(position, comparison), f" #{k}")
    texts = [stated["ratio"] for stated in case["attained"]]
    return texts[0] if len(texts) == 1 else f"Max({', '.join(texts)})"
