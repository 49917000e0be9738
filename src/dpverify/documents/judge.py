"""Proves a step, or refutes it if nothing that the text could mean would save it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dpverify.core import formula as f
from dpverify.core.enclose import holds
from dpverify.core.formula import Formula
from dpverify.documents import rounding
from dpverify.documents.premises import Premises, holds_somewhere
from dpverify.documents.results import Result
from dpverify.documents.steps import Question, Step
from dpverify.numeric.search import find_point
from dpverify.proofs.claims import prove_relations
from dpverify.proofs.refuting import Refutation, holding_range, refute
from dpverify.proofs.verdict import Counterexample, Verdict, point_text

_ROUNDED = "to the digits shown, rounded or truncated"


def judge(step: Step, question: Question, thorough: bool) -> Result:
    if question.link in question.given:
        return Result(step, "assumed", "repeats a condition")
    if question.general and (result := _Judge(step, question.general).quick_proof()):
        return result
    result = _Judge(step, question, thorough).result()
    if result and question.circular:
        reason = "the theorem and its proof agree here; the step itself is not checked"
        return replace(result, status="assumed", reason=reason)
    if result.status == "refuted" and step.bypass:
        return replace(result, bypassed=bool(_Judge(step, step.bypass).result()))
    if result.status in ("proved", "refuted") or not question.earlier:
        return result
    # A number that is worked out can only rest on values, so the latest ones may refute it.
    worked_out = not question.earlier.link.names and _rounded(question, question.link)
    doubt = question.doubt or question.earlier.doubt if worked_out else "the values may be others"
    earlier = _Judge(step, replace(question.earlier, doubt=doubt)).result()
    left, right = (set(side.names) for side in question.link.args)
    remaining = set(question.earlier.link.names)
    # A name on both sides is probably meant to be free, unless the step is plain arithmetic.
    needs_values = question.lopsided and (not remaining or left & right <= remaining)
    if earlier.status == "refuted" or earlier and needs_values:
        return earlier
    if not earlier and not worked_out:
        return result
    values = ", ".join(question.earlier.uses)
    note = f"with the earlier {values} it {'holds' if earlier else 'does not hold'}"
    return replace(result, notes=(*result.notes, note))


def _rounded(question: Question, link: Formula) -> list[Formula]:
    approximate, left = question.approximate, question.rounded_left
    return rounding.rounded_numbers(link, approximate, left) if link.text == "==" else []


class _Judge:
    def __init__(self, step: Step, question: Question, thorough: bool = False) -> None:
        self.thorough = thorough and step.status == "unknown" and not question.doubt
        self.step, self.question, self.link = step, question, question.link
        self.premises = Premises(question)
        self.rounded = _rounded(question, question.link)

    def result(self) -> Result:
        question, numbers = self.question, self.rounded
        if question.approximate and not numbers:
            return Result(self.step, "skipped", "an approximation without digits to judge it by")
        if not question.approximate:
            verdict = self._attempt([self.link])
            if verdict:
                return self._proved(verdict, "")
        for number in numbers[-3:]:
            if verdict := self._attempt(rounding.within_digits(self.link, number)):
                return self._proved(verdict, _ROUNDED)
        if len(numbers) > 1:
            return self._with_several_roundings(numbers)
        if question.approximate and self.link.names:
            return self._open(f"the approximation depends on {', '.join(self.link.names)}")
        quick = bool(question.doubt or question.openness)
        if verdict.status == "unknown" and not self._cautious_refutation(verdict, quick=quick):
            if question.terms and question.doubt:
                return self._open(question.doubt)
            longer = not self.thorough and verdict.reason.startswith("no proof")
            return self._open(verdict.reason, *["--thorough searches longer"] * longer)
        return self._failed(verdict)

    def quick_proof(self) -> Result | None:
        given, integers = self.premises.given, self.premises.integers
        verdict = prove_relations(
            [self.link], given, integers, where_defined=True, low_effort=True, timeout=None
        )
        return self._proved(verdict, "") if verdict else None

    def _attempt(self, links: Sequence[Formula]) -> Verdict:
        given, integers = self.premises.given, self.premises.integers
        if self.question.lopsided and (found := _quick_point(links, given, integers)):
            return Verdict("refuted", "", "", counterexample=found)
        return prove_relations(
            links, given, integers, where_defined=True, low_effort=not self.thorough, timeout=None
        )

    def _proved(self, verdict: Verdict, manner: str) -> Result:
        notes = self.premises.notes()
        if needed := (verdict.certificate or {}).get("where_defined"):
            notes.append(f"where defined: {', '.join(needed)}")
        if verdict.rests_on:
            notes.append(f"rests on: {', '.join(verdict.rests_on)}")
        extent = "for all values that meet the assumptions" if self.link.names else "exactly"
        return Result(self.step, "proved", f"holds {manner or extent}", notes=tuple(notes))

    def _open(self, reason: str, *notes: str) -> Result:
        shown = self.premises.notes() if self.step.status == "unknown" else []
        return Result(self.step, self.step.status, reason, notes=(*shown, *notes))

    def _with_several_roundings(self, numbers: list[Formula]) -> Result:
        """Refuted only if one side is the larger at each end of each number's range."""
        if not self.link.names and len(numbers) < 7:
            outcomes = {holds(corner, {}) for corner in rounding.corners(self.link, numbers)}
            if outcomes in ({True}, {False}):
                return self._failed(Verdict("unknown", "", ""))
        return Result(
            self.step, "unknown", "it has several rounded numbers, and may hold for those"
        )

    def _failed(self, verdict: Verdict) -> Result:
        """The step has a counterexample. Is it one for all that the author could mean?"""
        question, premises = self.question, self.premises
        if question.doubt:
            return self._open(
                question.doubt if question.terms else f"it does not hold, but {question.doubt}"
            )
        found = self._cautious_refutation(verdict, quick=True)
        condition = "" if found else self._tacit_condition()
        if not found and not condition:
            found = self._cautious_refutation(verdict, quick=False)
        reason = self._why_open() if self.link.names else ""
        if self.link.names and (reason or not found) and self._holds_somewhere():
            if condition:
                reason = f"it holds if {condition}, which is not among the assumptions here"
            return self._open(
                reason or "it fails only at values that the text may not mean",
                *self._extent(found.counterexample if found else verdict.counterexample),
            )
        found = found or refute([self.link], premises.given, premises.integers)
        if not found:
            return self._open("no proof or counterexample was found")
        for description, variant in question.variants:
            if not self._also_fails(variant):
                return self._open(f"it fails as read, but not if {description}", found.reason)
        manner = [f"judged {_ROUNDED}"] * bool(self.rounded)
        notes = (*premises.notes(), *manner)
        return Result(self.step, "refuted", found.reason, found.counterexample, notes)

    def _why_open(self) -> str:
        """Why the text may not be claiming the step on the whole range."""
        question, premises = self.question, self.premises
        if question.openness:
            return question.openness
        if self.link.text == "==" and (names := premises.one_sided):
            return f"it is no identity, but may be a statement about {', '.join(names)}"
        if len(premises.stated) < len(question.given):
            return "the assumptions in force contradict each other"
        equation = premises.equation_in_doubt()
        return f"the text may mean it where {equation}" if equation else ""

    def _tacit_condition(self) -> str:
        """The further conditions, among those that the text may mean, that prove the step."""
        given, integers = self.premises.cautious
        known = self.premises.given

        def proves(more: list[Formula], whole: list[str]) -> bool:
            links, given = [self.link], [*known, *more]
            return bool(
                prove_relations(
                    links, given, whole, where_defined=True, low_effort=True, timeout=None
                )
            )

        more = [x for x in given if x not in known]
        if not proves(more, integers):
            return ""
        if integers != self.premises.integers and proves(more, self.premises.integers):
            integers = self.premises.integers
        for condition in more[::-1]:
            if proves(fewer := [x for x in more if x != condition], integers):
                more = fewer
        whole = [f"{x} is an integer" for x in integers if x not in self.premises.integers]
        return " and ".join([*map(str, more), *whole])

    def _holds_somewhere(self) -> bool:
        premises = self.premises
        if not premises.one_sided:
            return holds_somewhere(self.link, premises.given, premises.integers)
        # It may be about the very edge that a convention excludes, as in `k*delta == 0`.
        closed = [f.relate(x.args[0], x.text[0] + "=", x.args[1]) for x in premises.customary]
        left, right = sorted((set(side.names) for side in self.link.args), key=len)
        dropped = bool(self.question.uses and left and left < right)  # A factor was left out.
        given = [*premises.stated, *closed]
        return holds_somewhere(self.link, given, premises.integers, touching=not dropped)

    def _cautious_refutation(self, verdict: Verdict, *, quick: bool) -> Refutation | None:
        """`verdict` is on the stated assumptions. Its counterexample may meet the others too."""
        given, integers = self.premises.cautious
        found = verdict.counterexample if verdict.reason and not self.rounded else None
        if found and self.premises.meets_cautious(found.point):
            return Refutation(found, verdict.reason)
        return refute([self.link], given, integers, quick=quick)

    def _also_fails(self, variant: Formula) -> bool:
        numbers = _rounded(self.question, variant)
        links = rounding.within_digits(variant, numbers[0]) if len(numbers) == 1 else [variant]
        return _quick_point(links, *self.premises.cautious) is not None or variant == self.link

    def _extent(self, failure: Counterexample | None) -> list[str]:
        """Where a relation that is left open holds, and where it does not."""
        if self.step.status != "unknown" or self.link.text == "==" and self.question.lopsided:
            return []
        notes = []
        held = holding_range([self.link], self.premises.given, self.premises.integers)
        if held and held.pieces:
            notes.append(f"numerically, it holds for {held}")
        if failure:
            left, right = failure.values
            notes.append(
                f"it fails at {point_text(failure.point)}, where the sides are {left} and {right}"
            )
        return notes


def _quick_point(
    links: Sequence[Formula], given: Sequence[Formula], integers: Sequence[str]
) -> Counterexample | None:
    for link in links:
        point = find_point([*given, link.negated()], f.names_in(*links), integers, quick=True)
        if point is not None:
            return Counterexample(point, (link.args[0], link.args[1]))
    return None
