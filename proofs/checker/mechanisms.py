"""Checks claims about a mechanism's closed forms: a bound holds, always fails, or is the least.

With delta = 0, a bound on each single output gives the bound on every set of outputs.
"""

from collections.abc import Iterator
from typing import Any

from dpverify.core import formula as f
from dpverify.core import neighbours
from dpverify.core.algebra.normal import scope_of
from dpverify.core.algebra.scope import Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.formula import Formula
from dpverify.core.neighbours import Neighbours
from dpverify.core.parse import parse
from dpverify.proofs.checker.delta import check_delta
from dpverify.proofs.checker.densities import OUTPUT, Densities
from dpverify.proofs.checker.enclosures import Enclosures
from dpverify.proofs.checker.forms import Comparison, Forms, Origin
from dpverify.proofs.checker.ledger import (
    Checked,
    Ledger,
    Rejected,
    check_witness,
    constants,
    relations,
)
from dpverify.proofs.checker.sweep import Masses

EXACT_FORMS: dict[str, type[Masses | Densities]] = {"masses": Masses, "densities": Densities}


def check_mechanism(certificate: dict[str, Any], ledger: Ledger) -> Checked:
    space = neighbours.from_json(certificate["neighbours"])
    at = constants(certificate["at"])
    positive = [f.relate(f.name(x), ">", f.number(0)) for x in certificate["parameters"]]
    given = [x.substitute(at) for x in (*positive, *relations(certificate["given"]))]
    check_witness(given, [], constants(certificate["witness"]))
    kind, ratios = certificate["kind"], []
    epsilon, delta = (parse(certificate.get(x, "0")).substitute(at) for x in ("epsilon", "delta"))
    if any(name.startswith(OUTPUT.format("")) for name in f.names_in(*given, epsilon, delta)):
        raise Rejected("a parameter has a name that is kept for outputs")
    for position, (conditions, case) in enumerate(cases_of(certificate["cases"], given, ledger)):
        if case is None:
            ledger.lacks(f"closed forms where {' and '.join(map(str, conditions))}")
            continue
        if (form := case.get("form", "masses")) == "enclosures":
            enclosures = Enclosures(case, position, len(space.inputs))
            ratios.append(_check_enclosed(kind, case, enclosures, space, epsilon, delta))
            continue
        forms = EXACT_FORMS[form](case, scope_of(conditions), len(space.inputs), ledger)
        if kind == "worst":
            ratios.append(_check_worst(case, position, forms, space))
            continue
        bound, room = forms.value(str(f.call("exp", epsilon))), forms.value(str(delta))
        if kind == "violation":
            forms.need(room, "==")
            forms.need(-forms.slack(_reached(case["violated"], forms, space), bound), ">")
        elif room:
            check_delta(case, position, forms, space, (forms.value(str(epsilon)), room))
        else:
            for comparison in forms.comparisons(space, [bound]):
                forms.bound(comparison, bound, Origin(position, comparison))
    claim = claim_text(certificate, " or ".join(ratios))
    return Checked(claim, scope_text(certificate, space), space.pair_count)


def claim_text(certificate: dict[str, Any], ratio: str = "") -> str:
    name = certificate["mechanism"]
    if certificate["kind"] == "worst":
        return f"the worst ratio of {name} is {ratio or 'not known'}"
    never = "never " * (certificate["kind"] == "violation")
    return f"{name} is {never}({certificate['epsilon']}, {certificate.get('delta', 0)})-private"


def scope_text(certificate: dict[str, Any], space: Neighbours) -> str:
    at, count = certificate["at"], space.pair_count
    ranges = [f"{x} = {at[x]}" if x in at else f"every {x} > 0" for x in certificate["parameters"]]
    given = f" with {', '.join(certificate['given'])}" * bool(certificate["given"])
    pairs = f"{count:,}" if count < 10**30 else f"over 10**{int((count.bit_length() - 1) * 0.301)}"
    return f"{pairs} ordered pairs ({space}){'; ' * bool(ranges)}{', '.join(ranges)}{given}"


def cases_of(
    node: dict[str, Any] | None, conditions: list[Formula], ledger: Ledger
) -> Iterator[tuple[list[Formula], dict[str, Any] | None]]:
    """The leaves of a tree of splits. They cover the range if each split is defined on it."""
    if node is None or "split" not in node:
        yield conditions, node
        return
    (condition,) = relations([node["split"]])
    ledger.value(f.sub(*condition.args), scope_of(conditions), node["proofs"])
    yield from cases_of(node["then"], [*conditions, condition], ledger)
    yield from cases_of(node["else"], [*conditions, condition.negated()], ledger)


def _adjacent(stated: list[int], space: Neighbours) -> Comparison:
    a, b, output = stated
    for left, right in space.blocks():
        if a != b and (a in left and b in right or b in left and a in right):
            return Comparison(a, b, output)
    raise Rejected(f"inputs {a} and {b} are not adjacent")


def _reached(stated: list[int], forms: Forms, space: Neighbours) -> Comparison:
    if not forms.is_reached(comparison := _adjacent(stated, space)):
        raise Rejected(f"no output is known to reach the ratio of comparison {stated}")
    forms.need(forms.multiple(comparison), ">")
    return comparison


def _check_worst(case: dict[str, Any], position: int, forms: Forms, space: Neighbours) -> str:
    """Each stated ratio is attained, and no ratio exceeds the largest of them."""
    bounds = []
    for stated in case["attained"]:
        p, q = forms.sides(comparison := _reached(stated["by"], forms, space))
        if stated["ratio"] == "oo":
            forms.need(p, ">")
            forms.need(q, "==")
            return "oo"
        bounds.append(forms.value(stated["ratio"]))
        forms.need(q, ">")
        forms.need(forms.slack(comparison, bounds[-1]), "==")
    if not bounds:
        raise Rejected("it states no ratio")
    # One of these sets of facts holds at every point: that of whichever bound is largest there.
    leads = [[Sign(x - y, ">=") for y in bounds if y != x] for x in bounds]
    for comparison in forms.comparisons(space, bounds):
        slacks = [forms.slack(comparison, bound) for bound in bounds]
        if not any(evident(value, ">=", forms.scope) for value in slacks):
            for value, lead in zip(slacks, leads, strict=True):
                facts = (*lead, *forms.where(comparison))
                forms.need_where(facts, value, Origin(position, comparison))
    texts = [stated["ratio"] for stated in case["attained"]]
    return texts[0] if len(texts) == 1 else f"Max({', '.join(texts)})"


def _check_enclosed(
    kind: str,
    case: dict[str, Any],
    masses: Enclosures,
    space: Neighbours,
    epsilon: Formula,
    delta: Formula,
) -> str:
    """With no closed form, the worst ratio is placed between two numbers."""
    if kind == "privacy":
        masses.check(space, f.call("exp", epsilon), delta)
        return ""
    if kind == "violation":
        if delta != f.number(0):
            raise Rejected("a violation is checked only at delta = 0")
        masses.require_above(_adjacent(case["violated"], space), f.call("exp", epsilon))
        return ""
    (stated,) = case["attained"]
    low, high = stated["between"]
    masses.require_above(_adjacent(stated["by"], space), None if low == "oo" else parse(low))
    if low == "oo":
        return "oo"
    masses.check(space, parse(high), f.number(0))
    return f"between {low} and {high}"
