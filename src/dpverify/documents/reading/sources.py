"""The texts that make up one document. An offset identifies a place in any of them."""

import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dpverify.core.errors import InputError
from dpverify.core.files import read_text
from dpverify.core.latex.tokens import Unreadable

MAX_FILE_BYTES = 50_000_000
MAX_CHARACTERS = 5_000_000
_EXCERPT_WIDTH = 100


@dataclass(frozen=True, slots=True)
class Place:
    """`excerpt` is from the source line; `span` is the part of it to underline."""

    file: str
    line: int
    column: int
    cell: int | None
    excerpt: str
    span: tuple[int, int]


@dataclass(frozen=True, slots=True)
class _Text:
    file: str
    text: str
    line_starts: list[int]
    cell: int | None
    file_lines: Sequence[int] | None


def read_source(path: Path) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path} is not a regular file.")
    return read_text(path, MAX_FILE_BYTES)


class Sources:
    def __init__(self) -> None:
        self._texts: list[_Text] = []
        self._bases: list[int] = []
        self._size = 0

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(text.file for text in self._texts))

    def add(
        self, path: Path, text: str, cell: int | None = None, lines: Sequence[int] | None = None
    ) -> int:
        """The offset at which `text` starts. `lines` gives each of its lines' line in the file."""
        starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._texts.append(_Text(os.path.normpath(path), text, starts, cell, lines))
        self._bases.append(self._size)
        self._size += len(text) + 1
        if self._size > MAX_CHARACTERS:
            raise InputError(f"{path}: the document has more than {MAX_CHARACTERS:,} characters.")
        return self._bases[-1]

    def written(self, start: int, end: int) -> str:
        """The source between two offsets, on one line."""
        source, base = self._find(start)
        return _printable(" ".join(source.text[start - base : end - base].split()))

    def located(self, problem: Unreadable) -> str:
        place = self.place(problem.position, problem.position)
        return f"{place.file}:{place.line}: {problem}"

    def line_span(self, offset: int) -> tuple[int, int]:
        source, base = self._find(offset)
        starts = source.line_starts
        row = bisect_right(starts, offset - base)
        return base + starts[row - 1], base + (
            starts[row] - 1 if row < len(starts) else len(source.text)
        )

    def place(self, start: int, end: int) -> Place:
        source, base = self._find(start)
        row = bisect_right(source.line_starts, start - base) - 1
        first = source.line_starts[row]
        column = start - base - first
        left = max(first, start - base - _EXCERPT_WIDTH // 2)
        line = source.text[left : left + 3 * _EXCERPT_WIDTH].partition("\n")[0]
        begin = start - base - left
        stop = min(max(end - base - left, begin + 1), len(line))
        width = max(_EXCERPT_WIDTH, stop)
        head = "..." if left > first else ""
        excerpt = head + line[:width] + ("..." if len(line) > width else "")
        number = source.file_lines[row] if source.file_lines else row + 1
        span = (len(head) + begin, len(head) + stop)
        return Place(source.file, number, column + 1, source.cell, _printable(excerpt), span)

    def _find(self, offset: int) -> tuple[_Text, int]:
        index = bisect_right(self._bases, offset) - 1
        return self._texts[index], self._bases[index]


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
