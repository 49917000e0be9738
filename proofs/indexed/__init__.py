"""`prove` for claims about families: `w[i]`, sums of any length, and `All`."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from dpverify.core import formula as f
from dpverify.core.enclose import holds
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.numeric.search import find_point
from dpverify.proofs.checker import FORMAT, check
from dpverify.proofs.checker.families import at_size
from dpverify.proofs.checker.indexed import first_frame, for_any_index
from dpverify.proofs.checker.ledger import Ledger, Rejected
from dpverify.proofs.indexed.drafts import DEEP, FAILED, Draft, Trial
from dpverify.proofs.indexed.sizes import refutation, small_sizes, witness
from dpverify.proofs.indexed.tactics import proof_of
from dpverify.proofs.refuting import refute
from dpverify.proofs.verdict import Counterexample, Verdict, point_text
from dpverify.symbolic.provers import LOW_WORK

#: How many small sizes are searched for a counterexample: quickly, and then in earnest.
_QUICK_SIZES, _FULL_SIZES = 6, 24
#: How deep the search goes into sums inside sums.
_DEPTH = 2


def judge(links: list[Formula], given: list[Formula], integers: Sequence[str]) -> Verdict:
    """Look for a counterexample at small sizes, and for a proof that holds at every size."""
    text = " and ".join(map(str, links))
    integers = sorted({*integers, *_counting([*links, *given])})
    try:
        first_frame(links, given, integers, Ledger())
    except Rejected as problem:
        raise InputError(f"In {text} or its assumptions, {problem}.") from None
    sizes = list(itertools.islice(small_sizes(given, integers), _FULL_SIZES))
    certificate: dict[str, Any] = {
        "format": FORMAT,
        "kind": "indexed",
        "claim": [str(link) for link in links],
        "given": [str(condition) for condition in given],
        "integers": integers,
        "witness": {name: str(value) for name, value in witness(given, sizes).items()},
    }
    refuted = refutation(text, links, given, sizes[:_QUICK_SIZES], quick=True)
    if refuted is not None:
        return refuted
    try:
        certificate["links"] = [_proof(link, links, given, integers) for link in links]
        return Verdict.proved(check(certificate), certificate)
    except FAILED as problem:
        for quick, tried in ((True, sizes[_QUICK_SIZES:]), (False, sizes[:_QUICK_SIZES])):
            if (refuted := refutation(text, links, given, tried, quick=quick)) is not None:
                return refuted
        raise Undecided(f"{problem}; no counterexample was found at small sizes") from None


def _proof(
    link: Formula, links: list[Formula], given: list[Formula], integers: list[str]
) -> dict[str, Any]:
    trial, ranges = Trial(LOW_WORK), {}  # type: ignore[var-annotated]
    frame, relation = for_any_index(first_frame(links, given, integers, trial), link, ranges)
    draft = Draft(frame)
    for number, condition in enumerate(given):
        compound = any(node.kind == "index" or node.span for node in condition.walk())
        if compound and not condition.quantified()[1]:
            with suppress(*FAILED):
                draft = draft.ready(condition)
            draft = draft.assuming(number, (), DEEP)
    trial.gap = None
    try:
        draft.ready(relation).frame.sign(relation, {})
    except Rejected:
        if trial.gap is None:
            raise
        needs = trial.gap.sign.formula.substitute(frame.stand_ins.meaning)
        raise Rejected(
            f"the claim is defined only if {_readable(needs)}, and no proof of that was found "
            "(a sum over an empty range is zero)"
        ) from None
    try:
        proof = proof_of(draft, relation, _DEPTH)
    except Rejected:
        raise Rejected(
            f"no proof of {link} was found; try smaller steps, such as a bound on each term first"
        ) from None
    return {**proof, "proofs": {**ranges, **proof["proofs"]}}


def _readable(node: Formula) -> Formula:
    if node.is_call("Sum"):
        letter = next(f.name(x) for x in ("i", "j", "s", "u", "index") if x not in node.names)
        node = f.summed(
            node.args[0].substitute({node.span[0].text: letter}), (letter, *node.span[1:])
        )
    return Formula(node.kind, tuple(map(_readable, node.args)), node.text)


def _counting(formulas: Sequence[Formula]) -> Iterator[str]:
    """The free variables that occur in a subscript or a limit. They are integers."""

    def inside(node: Formula, bound: frozenset[str]) -> Iterator[str]:
        counted = node.args[1:] if node.kind == "index" else node.span[1:]
        yield from (
            x for part in counted if not part.is_indexed for x in part.names if x not in bound
        )
        if node.span:
            yield from inside(node.args[0], bound | {node.span[0].text})
        for arg in () if node.span else node.args:
            yield from inside(arg, bound)

    return (name for formula in formulas for name in inside(formula, frozenset()))
