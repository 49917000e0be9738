"""Checks claims about families and sums of any size.

A proof is a list of steps. Each adds one fact to the frame, and the claim must then follow as a
claim about plain numbers. A sum over an empty range is zero, and an `All` over one is true.
"""

from collections.abc import Callable, Sequence
from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra.normal import scope_of
from dpverify.core.algebra.scope import Sign
from dpverify.core.algebra.value import UNITY
from dpverify.core.formula import Formula
from dpverify.core.rules.step import Step, parsed, require
from dpverify.proofs.checker.families import SUFFIX, at_size, instance, term_at
from dpverify.proofs.checker.frames import Frame
from dpverify.proofs.checker.ledger import Checked, Ledger, check_witness, constants, relations


def check_indexed(certificate: dict[str, Any], ledger: Ledger) -> Checked:
    links, given = relations(certificate["claim"]), relations(certificate["given"])
    integers, witness = certificate["integers"], constants(certificate["witness"])
    require(links, "it claims nothing")
    start = first_frame(links, given, integers, ledger)
    whole = {name: witness[name] for name in integers}
    plain = [f.relate(f.call("floor", x), "==", x) for x in whole.values()]
    check_witness([*plain, *(x for link in given for x in at_size(link, whole))], [], witness)
    for link, proof in zip(links, certificate["links"], strict=True):
        frame, relation = for_any_index(start, link, proof["proofs"])
        conclude(frame, relation, proof)
    conditions = [*map(str, given), *(f"{name} an integer" for name in integers)]
    return Checked(" and ".join(map(str, links)), ", ".join(conditions) or "all real values")


def first_frame(
    links: Sequence[Formula], given: Sequence[Formula], integers: Sequence[str], ledger: Ledger
) -> Frame:
    nodes = [node for link in (*links, *given) for node in link.walk()]
    families = [node.args[0].text for node in nodes if node.kind == "index"]
    names = [node.text for node in nodes if node.kind == "name"]
    for name in (*names, *integers):
        require(not name.endswith(SUFFIX), f"the name {name} ends in {SUFFIX}, which is reserved")
    for name in dict.fromkeys(families):
        alone = names.count(name) > families.count(name) or name in integers
        require(not alone, f"{name} is used both with and without a subscript")
    scope = scope_of([x for x in given if not is_compound(x)], integers)
    variables = frozenset((*f.names_in(*links, *given), *integers)).difference(families)
    return Frame(scope, variables, frozenset(families), tuple(given), ledger)


def is_compound(link: Formula) -> bool:
    """Whether an assumption enters only by a step, as it holds a member or a range."""
    return any(node.kind == "index" or node.span for node in link.walk())


def for_any_index(frame: Frame, link: Formula, proofs: dict[str, Any]) -> tuple[Frame, Formula]:
    """What holds at a new index, of which only the range is known, holds for all in the range."""
    while spans := link.quantified()[1]:
        frame, index = frame.over(spans[0], proofs)
        link = instance(link, index)
    return frame, link


def conclude(frame: Frame, relation: Formula, proof: dict[str, Any]) -> None:
    frame = after(frame, proof["steps"])
    frame.need(*frame.sign(relation, proof["proofs"]), proof["proofs"])


def after(frame: Frame, steps: Sequence[Step]) -> Frame:
    for step in steps:
        require(step["rule"] in _RULES, f"there is no rule {step['rule']!r}")
        frame = _RULES[step["rule"]](frame, step)
    return frame


def _assumption(frame: Frame, step: Step) -> Frame:
    """The assumption numbered `of` holds `at` any integers in its ranges.

    A bound on Abs(x) is noted as one on x and one on -x, which the provers find easier.
    """
    link, proofs = frame.given[step["of"]], step["proofs"]
    require(len(step["at"]) == len(link.quantified()[1]), "an index has no value")
    for index in map(parsed, step["at"]):
        _require_inside(frame, index, link.args[0].span, proofs)
        link = instance(link, index)
    return frame.knowing(*(frame.sign(x, proofs) for x in without_abs(link) or [link]))


def without_abs(relation: Formula) -> list[Formula]:
    """The two relations that together say Abs(x) <= c, or Abs(x) < c. Otherwise none."""
    small, large = relation.args if relation.text[0] == "<" else reversed(relation.args)
    if relation.text[0] not in "<>" or not small.is_call("Abs"):
        return []
    less = relation.text.replace(">", "<")
    return [f.relate(x, less, large) for x in (small.args[0], f.neg(small.args[0]))]


def _terms(frame: Frame, step: Step) -> Frame:
    """A `sum` is defined if every term is. If every term has `relation` to zero, so has the sum;
    for `>` there must be a term. With linearity, this compares two sums term by term."""
    node, relation, proofs = _sum_in(frame, step), step["relation"], step["proofs"]
    require(relation in (None, ">", ">=", "=="), f"a sum does not inherit {relation} 0")
    inside, index = frame.over(node.span, proofs)
    inside = after(inside, step["steps"])
    term = inside.value(term_at(node, index), proofs)
    frame = frame.with_sum(node, index.text, term, proofs)
    if relation is None:
        return frame
    inside.need(term, relation, proofs)
    if relation == ">":
        first, last = frame.limits(node.span, step["range"])
        frame.need(last - first, ">=", step["range"])
    return frame.knowing(Sign(frame.value(node, proofs), relation))


def _around(frame: Frame, step: Step) -> Frame:
    """A `sum` is its term `at` an index of its range, plus those before and those after.

    With `terms` on both parts, a sum is at least any one of its non-negative terms.
    """
    node, index, proofs = _sum_in(frame, step), parsed(step["at"]), step["proofs"]
    _require_inside(frame, index, node.span, proofs)
    whole = f.add(term_at(node, index), *parts_around(node, index))
    return frame.knowing(frame.sign(f.relate(node, "==", whole), proofs))


def parts_around(node: Formula, index: Formula) -> tuple[Formula, Formula]:
    (name, first, last), term, one = node.span, node.args[0], f.number(1)
    before, beyond = (name, first, f.sub(index, one)), (name, f.add(index, one), last)
    return f.summed(term, before), f.summed(term, beyond)


def _split(frame: Frame, step: Step) -> Frame:
    """A `sum` is the one up to `at` plus the one beyond, if first - 1 <= at <= last."""
    node, middle, proofs = _sum_in(frame, step), parsed(step["at"]), step["proofs"]
    index, first, last = node.span
    _require_inside(frame, middle, (index, f.sub(first, f.number(1)), last), proofs)
    return frame.knowing(frame.sign(split_at(node, middle), proofs))


def split_at(node: Formula, middle: Formula) -> Formula:
    index, first, _ = node.span
    before = f.summed(node.args[0], (index, first, middle))
    return f.relate(node, "==", f.add(before, parts_around(node, middle)[1]))


def _shift(frame: Frame, step: Step) -> Frame:
    """A `sum` stays the same when its index is lowered `by` an integer, and the term follows."""
    node, by, proofs = _sum_in(frame, step), parsed(step["by"]), step["proofs"]
    frame.whole(by, proofs)
    return frame.knowing(frame.sign(shifted(node, by), proofs))


def shifted(node: Formula, by: Formula) -> Formula:
    index, first, last = node.span
    require(index.text not in by.names, "the shift holds the index")
    span = index, f.sub(first, by), f.sub(last, by)
    return f.relate(node, "==", f.summed(term_at(node, f.add(index, by)), span))


def _telescope(frame: Frame, step: Step) -> Frame:
    """If F(i) is the term of the `sum`, the sum of F(i + 1) exceeds it by F(last + 1) - F(first),
    provided that last >= first - 1."""
    node, proofs = _sum_in(frame, step), step["proofs"]
    first, last = frame.limits(node.span, proofs)
    frame.need(last - first + UNITY, ">=", proofs)
    return frame.knowing(frame.sign(telescoped(node), proofs))


def telescoped(node: Formula) -> Formula:
    (index, first, last), one = node.span, f.number(1)
    later = f.summed(term_at(node, f.add(index, one)), node.span)
    ends = f.sub(term_at(node, f.add(last, one)), term_at(node, first))
    return f.relate(f.sub(later, node), "==", ends)


def _have(frame: Frame, step: Step) -> Frame:
    """A `fact` that has a `proof` of its own."""
    conclude(frame, fact := parsed(step["fact"]), step["proof"])
    return frame.knowing(frame.sign(fact, step["proofs"]))


def _cases(frame: Frame, step: Step) -> Frame:
    """A `fact` holds if it does where the relation `on` holds, and where that fails."""
    condition, fact = frame.sign(parsed(step["on"]), step["proofs"]), parsed(step["fact"])
    conclude(frame.knowing(condition), fact, step["then"])
    conclude(frame.knowing(condition.negated()), fact, step["else"])
    return frame.knowing(frame.sign(fact, step["proofs"]))


def _sum_in(frame: Frame, step: Step) -> Formula:
    node: Formula = parsed(step["sum"])
    require(node.is_call("Sum"), f"{node} is not a sum")
    frame.require_known(node)
    return node


def _require_inside(
    frame: Frame, index: Formula, span: tuple[Formula, ...], proofs: dict[str, Any]
) -> None:
    value, (first, last) = frame.whole(index, proofs), frame.limits(span, proofs)
    frame.need(value - first, ">=", proofs)
    frame.need(last - value, ">=", proofs)


_RULES: dict[str, Callable[[Frame, Step], Frame]] = {
    "assumption": _assumption,
    "terms": _terms,
    "around": _around,
    "split": _split,
    "shift": _shift,
    "telescope": _telescope,
    "have": _have,
    "cases": _cases,
}
