"""The comments with which an author adds context, or skips a formula."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from dpverify.core import inputs
from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.core.latex import read_latex
from dpverify.core.latex.tokens import Unreadable
from dpverify.core.parse import parse
from dpverify.documents.meaning.context import Context, Definition, Scope
from dpverify.documents.meaning.expressions import plain
from dpverify.documents.reading.pieces import Directive, Math, Piece
from dpverify.documents.reading.sources import Sources

_MARKS = ("skip", "check", "off", "on")
_COMMANDS = ("given", "let", "integer", "forget", "function")


class Marks:
    """The stretches of source that comments mark as `skip` or `check`."""

    def __init__(self) -> None:
        self._spans: list[tuple[int, int, str]] = []
        self.functions: set[str] = set()

    def at(self, position: int) -> str:
        index = bisect_right(self._spans, (position + 1,))
        nearby = self._spans[max(0, index - 3) : index]
        return next((mark for _, end, mark in reversed(nearby) if position < end), "")

    def gather(self, pieces: Iterable[Piece], sources: Sources) -> list[Piece]:
        """The pieces without marks. A comment after a formula on its line moves ahead of it."""
        kept: list[Piece] = []
        waiting: tuple[str, int] | None = None
        off = False
        for piece in pieces:
            if isinstance(piece, Directive):
                word, rest = _split(piece)
                start, end = sources.line_span(piece.start)
                if word == "function":
                    self.functions.update(_names(rest, piece))
                elif word not in _MARKS:
                    kept.insert(_first_on_line(kept, start), piece)
                elif word in ("off", "on"):
                    off = word == "off"
                elif sources.written(start, piece.start):
                    self._spans.append((start, end, word))
                else:
                    waiting = word, end
                continue
            if isinstance(piece, Math) and piece.tokens:
                first = min(token.start for token in piece.tokens)
                last = max(token.end for token in piece.tokens)
                if off:
                    self._spans.append((first, last, "skip"))
                elif waiting:
                    inside = first < waiting[1] < last
                    span = sources.line_span(waiting[1] + 1) if inside else (first, last)
                    self._spans.append((*span, waiting[0]))
                waiting = None
            kept.append(piece)
        self._spans.sort()
        return kept


def obey(directive: Directive, context: Context, sources: Sources) -> None:
    word, rest = _split(directive)
    if word == "forget":
        context.forget(_names(rest, directive))
    elif word == "integer":
        for name in map(plain, map(parse, _names(rest, directive))):
            context.assume(name, "integer", name, "block")
    else:
        context.next_sentence()
        for link in _relations(rest, directive):
            left, right = map(plain, link.args)
            if link.text == "==" and left.name:
                place = sources.place(directive.start, directive.end)
                context.define(left.name, Definition(right, place, context.scope("block")))
            elif word == "let":
                raise Unreadable("Write a definition as: let NAME = FORMULA.", directive.start)
            else:
                context.assume(left, link.text, right, "block")
                context.conditions[-1].passage = Scope("comment")


def _split(directive: Directive) -> tuple[str, str]:
    word, rest = [*directive.text.split(maxsplit=1), "", ""][:2]
    word = word.rstrip(":,.")
    if word not in _MARKS + _COMMANDS:
        known = ", ".join(_COMMANDS + _MARKS)
        raise Unreadable(f"{word!r} is not a dpverify comment. They are: {known}.", directive.start)
    return word, rest


def _first_on_line(kept: list[Piece], line_start: int) -> int:
    position = len(kept)
    for index in range(len(kept) - 1, max(len(kept) - 200, -1), -1):
        piece = kept[index]
        if isinstance(piece, Math) and piece.tokens:
            if not line_start <= piece.tokens[-1].start <= line_start + 5000:
                break
            position = index
    return position


def _formula(text: str, directive: Directive) -> Formula:
    try:
        return read_latex(text) if "$" in text or "\\" in text else parse(text)
    except InputError as problem:
        raise Unreadable(str(problem), directive.start) from None


def _parts(text: str) -> list[str]:
    """`text` cut at each comma, semicolon or "and" that is outside brackets."""
    parts, start, depth = [], 0, 0
    for found in re.finditer(r"\\[,;]|[(\[{]|[)\]}]|(?P<cut>[,;]|\band\b)", text):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if found["cut"] and not depth:
            parts.append(text[start : found.start()])
            start = found.end()
    return [*parts, text[start:]]


def _names(text: str, directive: Directive) -> list[str]:
    found = [plain(_formula(part, directive)) for part in _parts(text) if part.strip()]
    if not all(item.name for item in found):
        raise Unreadable(
            f"Expected names separated by commas, but found {text!r}.", directive.start
        )
    return [item.name for item in found]


def _relations(text: str, directive: Directive) -> list[Formula]:
    parts = _parts(text)
    formulas = [_formula(part, directive) for part in parts if part.strip() or len(parts) == 1]
    try:
        return inputs.as_conditions(formulas)
    except InputError as problem:
        raise Unreadable(str(problem), directive.start) from None
