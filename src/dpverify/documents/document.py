"""A document as a list of steps. Nothing is proved here, and nothing in it is ever run."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.core.latex.tokens import Unreadable
from dpverify.documents.labels import labelled
from dpverify.documents.meaning.outline import find_steps
from dpverify.documents.reading.macros import Expander
from dpverify.documents.reading.markdown import read_markdown
from dpverify.documents.reading.notebook import read_notebook
from dpverify.documents.reading.pieces import Piece
from dpverify.documents.reading.sources import Sources, read_source
from dpverify.documents.reading.tex import books_near, read_tex
from dpverify.documents.steps import Step

SUFFIXES = (".tex", ".md", ".markdown", ".txt", ".ipynb")
#: Folders that hold other people's files or built ones.
_PASSED_OVER = {"node_modules", "site-packages", "__pycache__", "_build", "_site"}


@dataclass(frozen=True)
class Document:
    path: Path
    steps: tuple[Step, ...]
    #: The file itself and those that it includes.
    files: tuple[str, ...]
    #: Each labelled formula, or why it could not be read.
    labels: Mapping[str, Formula | str]

    def formula(self, label: str) -> Formula:
        """The formula that carries `\\label{label}`, with the document's macros expanded."""
        if label not in self.labels:
            known = ", ".join(self.labels) or "none"
            raise InputError(f"{self.path} has no formula labelled {label!r}. It has: {known}.")
        found = self.labels[label]
        if isinstance(found, str):
            raise InputError(found)
        return found


def read_document(path: str | os.PathLike[str]) -> Document:
    """A chapter has the macros and context of the book that includes it, but only its own steps."""
    return _read_with(Path(path), _read)


def _read_with(path: Path, read: Callable[[Path], Document]) -> Document:
    own = os.path.realpath(path)
    for book in books_near(path):
        with suppress(InputError):  # What is wrong with a book is reported when that is checked.
            whole = read(book)
            if names := {file for file in whole.files if os.path.realpath(file) == own}:
                alone = read(path)
                parts = {os.path.realpath(file) for file in alone.files}
                files = [x for x in whole.files if x not in names and os.path.realpath(x) in parts]
                steps = tuple(step for step in whole.steps if step.file in (*names, *files))
                return Document(path, steps, (*names, *files), whole.labels)
    return read(path)


def _read(path: Path) -> Document:
    sources = Sources()
    try:
        pieces = list(_pieces(path, sources))
        steps = find_steps(pieces, sources)
    except Unreadable as problem:
        raise InputError(sources.located(problem)) from None
    return Document(path, tuple(steps), sources.files, labelled(pieces, sources))


def read_documents(
    paths: Iterable[str | os.PathLike[str]],
) -> tuple[list[Document], list[InputError]]:
    """The documents at `paths` or in those folders, and the refusals of the ones not read.

    A file that another includes is checked as part of that one, with its macros and context.
    """
    documents: dict[str, Document] = {}
    problems: dict[str, InputError] = {}
    read = cache(_read)
    for path in dict.fromkeys(file for given in paths for file in _files(Path(given))):
        try:
            documents.setdefault(os.path.realpath(path), _read_with(path, read))
        except InputError as problem:
            problems[os.path.realpath(path)] = problem
    included = {os.path.realpath(x) for found in documents.values() for x in found.files[1:]}
    return (
        [found for key, found in documents.items() if key not in included],
        [problem for key, problem in problems.items() if key not in included],
    )


def _files(path: Path) -> list[Path]:
    if not os.path.isdir(path):
        return [path]
    found = []
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(x for x in inner if x[0] != "." and x not in _PASSED_OVER)
        found += [Path(folder, x) for x in sorted(names) if x.lower().endswith(SUFFIXES)]
    if not found:
        raise InputError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}.")
    return found


def _pieces(path: Path, sources: Sources) -> Iterator[Piece]:
    suffix = path.suffix.lower()
    if suffix == ".tex":
        return read_tex(path, sources)
    if suffix == ".ipynb":
        return read_notebook(path, sources)
    if suffix not in SUFFIXES and os.path.exists(path):
        raise InputError(f"{path}: a document's name must end in {', '.join(SUFFIXES)}.")
    text = read_source(path)
    return read_markdown(text, sources.add(path, text), Expander(), plain=suffix == ".txt")
