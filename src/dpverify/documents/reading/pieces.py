"""What every kind of document is reduced to."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from dpverify.core.latex.tokens import Token

MATH_ENVIRONMENT = (
    r"(?:equation|align|alignat|flalign|eqnarray|gather|multline|displaymath|math|dmath"
    r"|IEEEeqnarray|aligned|split)\*?"
)


@dataclass(frozen=True, slots=True)
class Math:
    """A formula with its macros expanded."""

    tokens: list[Token]
    display: bool


@dataclass(frozen=True, slots=True)
class Break:
    """`open` and `close` bound an environment or a list. `level` is a section's depth."""

    kind: Literal["paragraph", "section", "item", "open", "close"]
    name: str = ""
    level: int = 0
    title: str = ""


@dataclass(frozen=True, slots=True)
class Directive:
    """What follows `dpverify:` in a comment."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of the document that could not be read."""

    problem: str
    start: int
    end: int


#: Text is prose.
Piece: TypeAlias = str | Math | Break | Directive | Gap


def directive(comment: str, start: int, end: int) -> list[Piece]:
    found = re.match(r"\s*dpverify:(.*)", comment, re.DOTALL)
    return [Directive(found[1].strip(), start, end)] if found else []


def blanked(text: str) -> str:
    """Spaces in place of `text`, so that all that follows keeps its place."""
    return re.sub(r"[^\n]", " ", text)
