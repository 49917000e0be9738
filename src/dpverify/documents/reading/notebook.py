"""Reads the Markdown cells of a Jupyter notebook, with their lines in the saved file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from dpverify.core.errors import InputError
from dpverify.documents.reading.macros import Expander
from dpverify.documents.reading.markdown import read_markdown
from dpverify.documents.reading.pieces import Break, Piece
from dpverify.documents.reading.sources import Sources, read_source

_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"(\s*:)?')


def read_notebook(path: Path, sources: Sources) -> Iterator[Piece]:
    macros = Expander()
    for number, parts in _markdown_cells(path):
        texts: list[str] = []
        lines: list[int] = []
        for line, part in parts:
            if not texts or texts[-1].endswith("\n"):
                lines[-1:] = [line]
            texts.append(re.sub(r"\r\n?", "\n", part))
            lines += [line] * texts[-1].count("\n")
        text = "".join(texts)
        yield from read_markdown(text, sources.add(path, text, number, lines), macros)
        yield Break("paragraph")


def _markdown_cells(path: Path) -> list[tuple[int, list[tuple[int, str]]]]:
    """Each Markdown cell's number, and the strings of its source with their lines."""
    text = read_source(path)
    try:
        json.loads(text)
        rows = enumerate(text.split("\n"), start=1)
        notebook = json.loads("".join(_numbered(row, line) for line, row in rows))
        found = []
        for number, cell in enumerate(notebook["cells"], start=1):
            if cell["cell_type"].partition(" ")[2] == "markdown":
                source = cell["source"]
                parts = (
                    x.partition(" ") for x in ([source] if isinstance(source, str) else source)
                )
                found.append((number, [(int(line), part) for line, _, part in parts]))
    except json.JSONDecodeError as problem:
        raise InputError(f"{path}:{problem.lineno}: not a notebook: {problem.msg}.") from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise InputError(f"{path}: not a notebook of format 4, with a list of cells.") from None
    return found


def _numbered(row: str, line: int) -> str:
    """`row` with `line` put at the start of each string that is not a key.

    A JSON string holds no line break, so each carries its line through the parser.
    """
    return _STRING.sub(lambda found: found[0] if found[1] else f'"{line} {found[0][1:]}', row)
