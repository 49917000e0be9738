"""From derivations to a document in which every step has been checked."""

import os
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from dpverify.core.errors import InputError
from dpverify.core.files import write_atomically
from dpverify.proofs.derivation import Context, Derivation, Result
from dpverify.proofs.derivation.notes import Part
from dpverify.proofs.mechanisms.tracing import Progress
from dpverify.reports.blocks import Page, Plot
from dpverify.reports.composing import compose
from dpverify.reports.plots import drawn

_WRITERS = {"tex": "tex", "md": "markdown", "html": "html"}
#: In ems: our own page, and that of LaTeX's article class, which a fragment must fit.
_STANDALONE, _FRAGMENT = 39.0, 32.5


class NotProved(Exception):
    """A derivation has steps that are refuted or unknown. They are in `results`."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = list(results)
        steps = "\n".join(map(repr, results))
        super().__init__(f"Not every step is proved. Pass draft=True to print it anyway.\n{steps}")


class Checked(NamedTuple):
    """A derivation with each step replaced by its result."""

    title: str
    parts: Sequence[Part | Result]
    symbols: Mapping[str, str] | None = None

    @classmethod
    def of(
        cls, derivation: Derivation, timeout: float | None, progress: Progress | None = None
    ) -> "Checked":
        context = Context(timeout, progress=progress, figures=True)
        return cls(derivation.title, list(derivation.checked(context)), derivation.symbols)

    @property
    def results(self) -> list[Result]:
        return [part for part in self.parts if isinstance(part, Result)]


def format_of(path: Path) -> str:
    kind = path.suffix.lower()[1:]
    if kind not in _WRITERS:
        raise InputError(
            f"Cannot tell the format of {path}: its name must end in .tex, .md or .html."
        )
    return kind


def pages(checked: Iterable[Checked], fragment: bool = False) -> list[Page]:
    labels: set[str] = set()
    room = _FRAGMENT if fragment else _STANDALONE
    return [compose(x.title, x.parts, room, x.symbols, labels) for x in checked]


def written(found: Sequence[Page], kind: str, fragment: bool = False) -> str:
    writer = import_module(f"dpverify.reports.writing.{_WRITERS[kind]}")
    # A lone surrogate, as from a command line that is not UTF-8, could not be saved.
    return str(writer.document(found, fragment)).encode(errors="replace").decode()


def save_plots(found: Sequence[Page], folder: Path) -> list[Path]:
    """Each figure as a PDF in `folder`, which is made if need be."""
    plots = [block for page in found for block in page.blocks if isinstance(block, Plot)]
    paths = [folder / f"{plot.name.replace(':', '-')}.pdf" for plot in plots]
    for plot, path in zip(plots, paths, strict=True):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
        write_atomically(path, drawn(plot.figure, "pdf"))
    return paths


def typeset(
    derivation: Derivation,
    kind: str,
    *,
    fragment: bool = False,
    draft: bool = False,
    timeout: float | None = None,
) -> str:
    """Check `derivation`, and print it as `tex`, `md` or `html`."""
    checked = Checked.of(derivation, timeout)
    if not draft and (failed := [result for result in checked.results if not result]):
        raise NotProved(failed)
    return written(pages([checked], fragment), kind, fragment)


def save(derivation: Derivation, path: str | os.PathLike[str], **options: Any) -> None:
    write_atomically(Path(path), typeset(derivation, format_of(Path(path)), **options))
