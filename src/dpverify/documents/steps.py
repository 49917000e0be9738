"""A step of a document. It carries all that its check needs, so steps can be checked apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from dpverify.core.formula import Formula
from dpverify.documents.reading.sources import Place

Status = Literal["proved", "refuted", "unknown", "assumed", "skipped"]


@dataclass(frozen=True, slots=True)
class Question:
    """A relation with its definitions put in, and what the text says of its variables."""

    link: Formula
    #: The assumptions in force, oldest first.
    given: tuple[Formula, ...] = ()
    integers: tuple[str, ...] = ()
    #: The names that the text lets take any sign, so that no convention bounds them.
    signed: tuple[str, ...] = ()
    #: What the text said elsewhere and may still mean, oldest first. A counterexample meets it.
    maybe: tuple[Formula, ...] = ()
    #: Why a counterexample would not show an error at all.
    doubt: str = ""
    #: Why one would not, as long as the relation holds somewhere.
    openness: str = ""
    #: Whether the sides have different variables, as in a statement about those variables.
    lopsided: bool = False
    #: The relation under each other reading. A refutation must hold for these too.
    variants: tuple[tuple[str, Formula], ...] = ()
    #: Whether the relation is `\approx`, and whether its left side may be a rounded result.
    approximate: bool = False
    rounded_left: bool = False
    #: The definitions that were put in, as text.
    uses: tuple[str, ...] = ()
    #: Each opaque term's variable, and the term as the author wrote it.
    terms: tuple[tuple[str, str], ...] = ()
    #: The same for the terms in `given`.
    spellings: tuple[tuple[str, str], ...] = ()
    #: Whether it takes for granted the theorem that is being proved.
    circular: bool = False
    #: The same relation, for all values of the names that the text has fixed.
    general: Question | None = None
    #: The same relation with the values that its variables had earlier in the text.
    earlier: Question | None = None


@dataclass(frozen=True, slots=True)
class Step:
    """One link of a chain, a definition, a condition, or a formula that could not be read."""

    place: Place
    #: Formula text, as read. It is empty if the formula could not be read.
    claim: str
    #: The status and reason if there is no question, or if the text may not be claiming it.
    status: Status = "unknown"
    reason: str = ""
    question: Question | None = None
    #: For an equation that follows another in a chain: from the side before that one to this.
    bypass: Question | None = None
    #: Each opaque term's variable, and the term as the author wrote it.
    terms: tuple[tuple[str, str], ...] = ()

    @property
    def file(self) -> str:
        return self.place.file

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def cell(self) -> int | None:
        return self.place.cell

    @property
    def text(self) -> str:
        return self.place.excerpt.strip()

    @property
    def checkable(self) -> bool:
        return self.question is not None
