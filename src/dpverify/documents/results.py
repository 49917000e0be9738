"""The outcome of checking a step, and how it is printed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_args

from dpverify.documents.steps import Status, Step

if TYPE_CHECKING:
    from dpverify.proofs.verdict import Counterexample


@dataclass(frozen=True, repr=False)
class Result:
    """True only when proved."""

    step: Step
    status: Status
    reason: str
    counterexample: Counterexample | None = None
    #: The definitions, assumptions and conventions that the verdict rests on, and remarks.
    notes: tuple[str, ...] = ()
    #: Whether a refuted link's right side was proved to equal the side before its left side.
    bypassed: bool = False

    def __bool__(self) -> bool:
        return self.status == "proved"

    @property
    def location(self) -> str:
        place = self.step.place
        if place.cell is None:
            return f"{place.file}:{place.line}:{place.column}"
        return f"{place.file}:{place.line}: cell {place.cell}"

    def details(self) -> list[str]:
        """The source with its right side underlined, how it was read, and the notes."""
        place = self.step.place
        start, end = place.span
        indent = min(len(place.excerpt) - len(place.excerpt.lstrip()), start)
        number = f"{place.line:>5}"
        lines = [
            f"{number} | {place.excerpt[indent:].rstrip()}",
            f"{' ' * len(number)} | {' ' * (start - indent)}{'^' * max(end - start, 1)}",
        ]
        notes = [f"read as: {self.step.claim}"] * bool(self.step.claim) + list(self.notes)
        return lines + [f"{' ' * len(number)} = {self.as_written(note)}" for note in notes]

    def as_written(self, text: str) -> str:
        """`text` with the author's own spelling of each opaque term."""
        terms = self._terms()
        return re.sub(r"\w+", lambda word: terms.get(word[0], word[0]), text) if terms else text

    def __repr__(self) -> str:
        heading = f"{self.location}: {self.status}: {self.as_written(self.reason)}"
        return "\n".join([heading, *self.details()])

    def to_json(self) -> dict[str, Any]:
        place = self.step.place
        return {
            **{"file": place.file, "line": place.line, "cell": place.cell},
            **{"source": self.step.text, "claim": self.step.claim, "terms": self._terms()},
            **{"status": self.status, "reason": self.as_written(self.reason)},
            "notes": [self.as_written(note) for note in self.notes],
            "counterexample": self.counterexample and self.counterexample.to_json(),
        }

    def _terms(self) -> dict[str, str]:
        question = self.step.question
        found = (*question.spellings, *question.terms) if question else ()
        return dict([*found, *self.step.terms])


def summary(results: Iterable[Result]) -> str:
    counts = Counter(result.status for result in results)
    return ", ".join(f"{counts[status]} {status}" for status in get_args(Status))
