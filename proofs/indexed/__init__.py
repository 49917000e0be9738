"""`prove` for claims about families: `w[i]`, sums of any length, and `All`."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dpverify.core import formula as f
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.proofs.checker import FORMAT, check
from dpverify.proofs.checker.frames import Frame
from dpverify.proofs.checker.indexed import first_frame, for_any_index
from dpverify.proofs.checker.ledger import Ledger, Rejected
from dpverify.proofs.indexed.drafts import FAILED, Draft, Trial
from dpverify.proofs.indexed.sizes import refutation, small_sizes, witness
from dpverify.proofs.indexed.tactics import proof_of
from dpverify.proofs.verdict import Verdict
from dpverify.symbolic.provers import LOW_WORK

#: How many small sizes are searched for a counterexample: before a proof, in earnest, and in all.
_FIRST_SIZES, _EARNEST_SIZES, _FULL_SIZES = 2, 4, 24
#: How deep the search goes into sums inside sums, and the work for each goal without one.
_EFFORTS = ((1, LOW_WORK // 10), (2, LOW_WORK))
_NOTHING = f.relate(f.number(0), "==", f.number(0))
_UNDEFINED = "the claim is defined only if {}, and no proof of that was found"


def judge(links: list[Formula], given: list[Formula], integers: Sequence[str]) -> Verdict:
    """Look for a counterexample at small sizes, and for a proof that holds at every size."""
    text = " and ".join(map(str, links))
    integers = sorted({*integers, *_counting([*links, *given])})
    try:
        start = first_frame(links, given, integers, Ledger())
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
    refuted = refutation(text, links, given, sizes[:_FIRST_SIZES], quick=True)
    if refuted is not None:
        return refuted
    try:
        certificate["links"] = [_proof(link, start) for link in links]
        return Verdict.proved(check(certificate), certificate)
    except FAILED as problem:
        for quick, tried in ((True, sizes[_FIRST_SIZES:]), (False, sizes[:_EARNEST_SIZES])):
            if (refuted := refutation(text, links, given, tried, quick=quick)) is not None:
                return refuted
        raise Undecided(f"{problem}; no counterexample was found at small sizes") from None


def _proof(link: Formula, start: Frame) -> dict[str, Any]:
    problem = ""
    lighter = [(frame, *_EFFORTS[0]) for frame in _without_definitions(link, start)]
    for known, depth, work in (*lighter, *((start, *effort) for effort in _EFFORTS)):
        trial, ranges = Trial(work), dict[str, Any]()
        frame, relation = for_any_index(replace(known, ledger=trial), link, ranges)
        draft = Draft(frame).with_plain_assumptions()
        trial.gap = None
        try:
            draft.ready(relation).frame.sign(relation, {})
        except Rejected as error:
            gap = trial.gap and trial.gap.sign.formula.substitute(frame.stand_ins.meaning)
            problem = _UNDEFINED.format(_readable(gap)) if gap else str(error)
            continue
        with suppress(Rejected):
            proof = proof_of(draft, relation, depth)
            return {**proof, "proofs": {**ranges, **proof["proofs"]}}
        problem = f"no proof of {link} was found; try smaller steps, such as a bound on each term"
    raise Rejected(problem)


def _without_definitions(link: Formula, start: Frame) -> Iterator[Frame]:
    """A frame without each `All` that equates sums, if the rest speaks of every family in `link`.

    Those are slow to bring in. The other assumptions keep their numbers.
    """

    def defines(x: Formula) -> bool:
        return (
            x.text == "==" and bool(x.quantified()[1]) and any(y.is_call("Sum") for y in x.walk())
        )

    given = tuple(_NOTHING if defines(x) else x for x in start.given)
    if given != start.given and start.families & set(link.names) <= set(f.names_in(*given)):
        yield replace(start, given=given)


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
