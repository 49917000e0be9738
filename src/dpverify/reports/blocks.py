"""A typeset page before it has a format. Every plain string in it is text, never markup."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from dpverify.core.typeset.measure import width
from dpverify.proofs.derivation import Result
from dpverify.proofs.derivation.layout import Code as Code
from dpverify.proofs.derivation.layout import Figure


@dataclass(frozen=True)
class Math:
    tex: str


@dataclass(frozen=True)
class Styled:
    """Text in italics or bold."""

    text: str
    bold: bool = False


Inline = str | Math | Code | Styled
Text = Sequence[Inline]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: Text
    #: The step that it states.
    result: Result | None = None
    #: Whether `dpverify check` should pass over it.
    skip: bool = False


@dataclass(frozen=True)
class Row:
    """One line of a display, which is aligned between `left` and `right`.

    With nothing on the right, it holds only the reason for the line above.
    """

    left: str
    right: str
    reason: Text = ()
    result: Result | None = None
    label: str = ""


@dataclass(frozen=True)
class Display:
    rows: Sequence[Row]
    #: Comments for `dpverify check`.
    directives: Sequence[str] = ("skip",)


@dataclass(frozen=True)
class Cell:
    text: Text
    #: The step whose row or column this cell heads.
    result: Result | None = None


@dataclass(frozen=True)
class Table:
    """The first row is the header."""

    rows: Sequence[Sequence[Cell]]

    @property
    def width(self) -> float:
        columns = zip(*self.rows, strict=True)
        return sum(max(text_width(cell.text) for cell in column) + 1.3 for column in columns)


@dataclass(frozen=True)
class Plot:
    """`table` holds some of the figure's points, for a format that does not draw it."""

    figure: Figure
    name: str
    caption: Text
    tables: Sequence[Table]


@dataclass(frozen=True)
class Proof:
    blocks: Sequence[Block]


Block = Heading | Paragraph | Display | Table | Plot | Proof


@dataclass
class Page:
    title: str
    blocks: list[Block] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    #: What a standalone document says at its foot about how it was checked.
    colophon: str = ""


def text_width(text: Text) -> float:
    """In ems, erring on the wide side."""
    return sum(width(x.tex) if isinstance(x, Math) else _letters_width(x) for x in text)


def _letters_width(item: str | Code | Styled) -> float:
    def letter(c: str) -> float:
        if not c.isascii():
            return 1.0 if ord(c) < 0x400 else 5.0
        narrow = c in " .,:;'()ijlftrs" and not isinstance(item, Code)
        return (
            0.36
            if narrow
            else 1.0
            if c in "MW@%&"
            else 0.8
            if c.isupper() or c in "mw+=<>#"
            else 0.53
        )

    return sum(map(letter, item if isinstance(item, str) else item.text))
