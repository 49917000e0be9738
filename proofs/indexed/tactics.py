"""Searches for the steps that reduce a relation between sums to one between plain numbers."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import named, substituted
from dpverify.core.algebra.scope import Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import (
    UNITY,
    Value,
    linear,
    of_atom,
    of_term,
    quotient,
    total,
    variable,
)
from dpverify.core.formula import Formula
from dpverify.proofs.checker.families import instance, term_at
from dpverify.proofs.checker.indexed import parts_around, shifted, split_at, telescoped, without_abs
from dpverify.proofs.checker.ledger import Rejected
from dpverify.proofs.indexed.drafts import FAILED, Draft

_ZERO, _ONE = f.number(0), f.number(1)
#: Gives a draft from which the goal may follow, or raises.
Move = Callable[[], Draft]


class Gathered(NamedTuple):
    """A value as one sum plus a rest."""

    node: Formula
    rest: Value


def proof_of(draft: Draft, relation: Formula, depth: int) -> dict[str, Any]:
    """A proof for `conclude`, from the frame at which `draft` began."""
    done, proofs = shown(draft, relation, depth), {}  # type: ignore[var-annotated]
    done.frame.need(*done.frame.sign(relation, proofs), proofs)
    return {"steps": list(done.steps), "proofs": proofs}


def shown(draft: Draft, relation: Formula, depth: int) -> Draft:
    """A draft from which `relation` follows. Sums are entered at most `depth` deep."""
    draft = draft.ready(relation)
    sign = draft.frame.sign(relation, {})
    if evident(*sign, draft.frame.scope):
        return draft
    moves = _moves(draft, relation, sign, depth - 1) if depth else ()
    for move in itertools.chain([lambda: draft], moves):
        with suppress(*FAILED):
            if (result := move()).holds(relation):
                return result
    raise Rejected(f"no proof of {relation} was found")


def _moves(draft: Draft, relation: Formula, sign: Sign, depth: int) -> Iterator[Move]:
    if (halves := without_abs(relation)) and draft.sums_in(draft.value(halves[0].args[0])):
        yield partial(_having, draft, halves, depth)
        return
    for plain in _without_log(draft, sign):
        yield partial(_having, draft, [plain], depth)
    forms = dict.fromkeys((sign.value, _unfolded(draft, sign.value)) * (sign.relation != "!="))
    gathered = [whole for value in forms for whole in _gathered(draft, value)]
    weak = ">=" if sign.relation == ">" else sign.relation
    yield partial(_linked, draft, sign.value)
    for whole in gathered:
        for node in _with_rest_spread(draft, whole):
            for each in dict.fromkeys((sign.relation, weak)):
                yield partial(_termwise, draft, node, each, depth)
    if len(gathered) > 1:
        yield lambda: _all_termwise(draft, [x.node for x in gathered], weak, depth)
    yield lambda: _linked(_assumptions_summed(draft, relation, sign.value), sign.value)
    yield partial(_further, draft)
    pivots = [x for _, x in draft.subscripts(relation)]
    spans = [span for link in draft.frame.given for span in link.quantified()[1]]
    starts, stops = (_offset_names(span[k] for span in spans) for k in (1, 2))
    breaks = [*starts, *stops]
    for node, _ in gathered:
        for index in dict.fromkeys([*starts, *pivots, *node.span[1:], *stops]):
            outside = [x for x in _inside(node, index) if not draft.holds(x)]
            if not outside:
                yield partial(_one_apart, draft, node, index, weak, depth)
            elif index in breaks and not any(draft.holds(x.negated()) for x in outside):
                yield partial(_by_cases, draft, relation, outside[0], depth)
    if sign.relation == "==" and gathered:
        sides = [Formula("chain", relation.args, side) for side in ("<=", ">=")]
        yield partial(_having, draft, sides, depth)


def _offset_names(limits: Iterator[Formula]) -> list[Formula]:
    """The r of a limit such as r + 1, at which the assumptions may change."""
    return [f.name(x) for x in f.names_in(*(end for end in limits if end.kind == "add"))]


def _having(draft: Draft, facts: list[Formula], depth: int) -> Draft:
    for fact in facts:
        draft = draft.ready(fact)
        proof = proof_of(replace(draft, steps=()), fact, depth + 1)
        draft = draft.then("have", fact=str(fact), proof=proof)
    return draft


def _further(draft: Draft) -> Draft:
    """With the assumptions on the members that the facts so far have brought in."""
    names = sorted({name for fact in draft.frame.scope.facts for name in fact.value.names})
    meaning = draft.frame.stand_ins.meaning
    return draft.ready(f.add(*(meaning[name] for name in names if name in meaning)))


def _without_log(draft: Draft, sign: Sign) -> Iterator[Formula]:
    """If the logarithms of sums add up to log(a/b), the same relation between a and b*exp(...)."""
    value, stand_ins = sign.value, draft.frame.stand_ins
    logs = [x for x in value.atoms if x.is_call("log") and draft.sums_in(x.args[0])]
    parts = [
        quotient(frozenset(t for t in value.top if x in t[0].powers), value.bottom) for x in logs
    ]
    slopes = [part / of_atom(x) for x, part in zip(logs, parts, strict=True)]
    if not logs or sign.relation == "!=" or draft.sums_in(rest := value - total(parts)):
        return
    unit = slopes[0] if evident(slopes[0], ">", draft.frame.scope) else -slopes[0]
    if all(x in (unit, -unit) for x in slopes) and not any(x in unit.atoms for x in logs):
        above, below = (
            [stand_ins.formula(x.args[0]) for x, c in zip(logs, slopes, strict=True) if c == side]
            for side in (unit, -unit)
        )
        scale = f.call("exp", stand_ins.formula(-rest / unit))
        yield f.relate(f.mul(*above), sign.relation, f.mul(scale, *below))


def _inside(node: Formula, index: Formula) -> list[Formula]:
    return [f.relate(node.span[1], "<=", index), f.relate(index, "<=", node.span[2])]


def _unfolded(draft: Draft, value: Value) -> Value:
    """With each member that an equation defines as a sum replaced by that."""
    scope, members = draft.frame.scope, draft.frame.stand_ins.meaning.keys() - draft.sums_in(value)
    for fact, relation in scope.facts:
        for name in sorted(fact.names & value.names & members) if relation == "==" else ():
            form = linear(fact, name)
            if form and form[0].rational and draft.sums_in(form[1]):
                value = substituted(value, name, -form[1] / form[0], scope)[0]
                break
    return value


def _gathered(draft: Draft, value: Value) -> Iterator[Gathered]:
    """For each range, the value with its denominators cleared and its sums over that merged."""
    sums, frame = draft.sums_in(value), draft.frame
    top, bottom = (Value(p, poly.ONE) for p in value)
    lowest = {named(x): min(m.powers.get(named(x), 0) for m, _ in value.top) for x in sums}
    scale = of_term(poly.monomial({x: -e for x, e in lowest.items() if e < 0}))
    top *= -scale if evident(-bottom * scale, ">", frame.scope) else scale
    index = f.name("j")
    while index.text in frame.variables | frame.families:
        index = f.name(index.text + "_prime")
    for limits in dict.fromkeys(node.span[1:] for node in sums.values()):
        own = [name for name, node in sums.items() if node.span[1:] == limits]
        terms, rest = [], []
        for m, c in poly.terms(top.top):
            name = next((x for x in own if m.powers.get(named(x), 0) > 0), None)
            if name is None:
                rest.append(of_term(m, c))
            else:
                factor = frame.stand_ins.formula(of_term(m, c) / variable(name))
                terms.append(f.mul(factor, term_at(sums[name], index)))
        if terms:
            yield Gathered(f.summed(f.add(*terms), (index, *limits)), total(rest))


def _with_rest_spread(draft: Draft, whole: Gathered) -> Iterator[Formula]:
    """The sum with the rest shared among its terms: by weights of known total, evenly, or not."""
    (node, rest), stand_ins = whole, draft.frame.stand_ins
    index, first, last = node.span
    shares = []
    for fact, relation in draft.frame.scope.facts if rest else ():
        for name, part in draft.sums_in(fact).items() if relation == "==" else ():
            form = linear(fact, name)
            if form and form[1] and part.span[1:] == (first, last) and not draft.sums_in(form[1]):
                each = stand_ins.formula(-rest * form[0] / form[1])
                shares.append(f.mul(each, term_at(part, index)))
    if rest and draft.holds(f.relate(count := f.add(last, f.neg(first), _ONE), ">=", _ZERO)):
        shares.append(stand_ins.formula(rest / draft.value(count)))
    for share in shares:
        yield f.summed(f.add(node.args[0], share), node.span)
    yield node


def _termwise(draft: Draft, node: Formula, relation: str, depth: int) -> Draft:
    if draft.holds(f.relate(node.span[1], ">", node.span[2])):
        return draft
    inner, term = draft.inside(node)
    return draft.terms(node, relation, shown(inner, f.relate(term, relation, _ZERO), depth))


def _all_termwise(draft: Draft, nodes: list[Formula], relation: str, depth: int) -> Draft:
    for node in nodes:
        draft = _termwise(draft, node, relation, depth)
    return draft


def _one_apart(draft: Draft, node: Formula, index: Formula, relation: str, depth: int) -> Draft:
    draft = _all_termwise(draft, list(parts_around(node, index)), relation, depth)
    return _taken_out(draft, node, index)


def _taken_out(draft: Draft, node: Formula, index: Formula) -> Draft:
    pieces = f.add(node, term_at(node, index), *parts_around(node, index))
    return draft.ready(pieces).then("around", sum=str(node), at=str(index))


def _by_cases(draft: Draft, relation: Formula, condition: Formula, depth: int) -> Draft:
    fact = draft.frame.sign(condition, {})
    branches = {
        key: proof_of(draft.within(draft.frame.knowing(side)), relation, depth + 1)
        for key, side in (("then", fact), ("else", fact.negated()))
    }
    return draft.then("cases", on=str(condition), fact=str(relation), **branches)


def _known_sums(draft: Draft, value: Value) -> dict[str, Formula]:
    """The sums in `value`, and those that a fact relates to something else."""
    facts = (fact.value for fact in draft.frame.scope.facts if len(fact.value.top) > 1)
    return {name: node for x in (value, *facts) for name, node in draft.sums_in(x).items()}


def _assumptions_summed(draft: Draft, relation: Formula, value: Value) -> Draft:
    """Add up each `All` over its innermost index, where that bears on a known sum."""
    sums = _known_sums(draft, value)
    ranges = {node.span[1:]: node.span for node in sums.values()}.values()
    families = _families(f.add(*sums.values()))
    anywhere = list(dict.fromkeys(x for _, x in draft.subscripts(relation)))
    for link, span in itertools.product(draft.frame.given, ranges):
        if not link.quantified()[1] or link.text == "!=" or not _families(link) & families:
            continue
        choices = (found or anywhere for found in draft.candidates(link, relation)[:-1])
        for at in itertools.product(*choices):
            each = link
            for index in (*at, span[0]):
                each = instance(each, index)
            gap = f.sub(*(reversed(each.args) if link.text[0] == "<" else each.args))
            with suppress(*FAILED):
                node = f.summed(gap, span)
                more = _termwise(draft, node, link.text.replace("<", ">"), 0)
                draft = more if more.value(node).names & sums.keys() else draft
    return draft


def _linked(draft: Draft, value: Value) -> Draft:
    """Relate the known sums two by two: by their terms first, and then by their lengths."""
    for link in (_by_terms, _by_lengths):
        for node, other in itertools.permutations(_known_sums(draft, value).values(), 2):
            with suppress(*FAILED):
                draft = link(draft, node, other)
    return draft


def _by_terms(draft: Draft, node: Formula, other: Formula) -> Draft:
    """One sum is the start of the other, or its terms come one index later."""
    (_, first, last), middle = node.span, other.span[2]
    if (node.args[0], first) == (other.args[0], other.span[1]):
        if draft.value(f.sub(last, middle)) == UNITY:
            return _taken_out(draft, node, last)
        return draft.ready(split_at(node, middle)).then("split", sum=str(node), at=str(middle))
    if node.span[1:] == other.span[1:] and _families(node) == _families(other):
        more = draft.ready(identity := telescoped(node))
        if more.value(identity.args[0].args[0]).names & more.value(other).names:
            return more.then("telescope", sum=str(node))
    return draft


def _by_lengths(draft: Draft, node: Formula, other: Formula) -> Draft:
    """Two sums are equally long, and start at different places."""
    start, end = (draft.value(f.sub(node.span[k], other.span[k])) for k in (1, 2))
    if not start or start != end or _families(node) != _families(other):
        return draft
    by = draft.frame.stand_ins.formula(start)
    return draft.ready(shifted(node, by)).then("shift", sum=str(node), by=str(by))


def _families(node: Formula) -> set[Formula]:
    return {part.args[0] for part in node.walk() if part.kind == "index"}
