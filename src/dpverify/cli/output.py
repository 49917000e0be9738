"""What the subcommands share: common options, printed verdicts, progress and exit statuses."""

from __future__ import annotations

import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from dpverify.core.files import write_atomically

if TYPE_CHECKING:
    from dpverify.proofs.verdict import Verdict

PROVED, REFUTED, BAD_INPUT, UNKNOWN, FAULT, INTERRUPTED = 0, 1, 2, 3, 4, 130

Json = Annotated[bool, typer.Option("--json", help='Print one JSON object, {"results": [...]}.')]
Timeout = Annotated[float | None, typer.Option(help="Seconds to allow each check.")]
Given = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="An assumption. Repeat for several.")
]
Certificate = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the proof, for `dpverify replay`.")
]

Jobs = Annotated[int, typer.Option(help="Processes for a large job; -1 is all cores.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run a large job on this Dask cluster.")
]

_COLOURS = {"proved": "green", "refuted": "red", "unknown": "yellow"}
_INDENT = " " * 9
_QUIET_SECONDS = 0.7


def limit(timeout: float | None) -> dict[str, Any]:
    """The `timeout=` keyword, unless the check should keep its default."""
    return {} if timeout is None else {"timeout": timeout}


def show(status: str, heading: str, details: Iterable[str] = ()) -> None:
    """One result: its status and heading, with details indented beneath."""
    typer.echo(f"{typer.style(f'{status:<8}', fg=_COLOURS.get(status), bold=True)} {heading}")
    for detail in details:
        for line in detail.splitlines():
            typer.echo(f"{_INDENT}{line}")


def show_verdict(verdict: Verdict) -> None:
    show(verdict.status, verdict.claim, [verdict.reason])


def summary(statuses: Iterable[str]) -> str:
    counts = Counter(statuses)
    return ", ".join(f"{counts[status]} {status}" for status in _COLOURS)


def show_json(results: Iterable[Mapping[str, Any]]) -> None:
    typer.echo(json.dumps({"results": list(results)}, indent=2))


def finish(statuses: Iterable[str]) -> NoReturn:
    found = set(statuses)
    raise typer.Exit(REFUTED if "refuted" in found else UNKNOWN if "unknown" in found else PROVED)


def conclude(verdict: Verdict, as_json: bool, certificate: Path | None = None) -> NoReturn:
    """End a command that has one verdict."""
    if as_json:
        show_json([verdict.to_json()])
    else:
        show_verdict(verdict)
    save_certificates(certificate, [verdict])
    finish([verdict.status])


def save_certificates(path: Path | None, verdicts: Iterable[Verdict]) -> None:
    """Write one certificate, or a list of several. Without any, the file is left as it was."""
    if path is None:
        return
    found = [verdict.certificate for verdict in verdicts if verdict]
    if found:
        text = json.dumps(found[0] if len(found) == 1 else found, separators=(",", ":"))
        write_atomically(path, text + "\n")
    else:
        typer.echo(f"dpverify: nothing was proved, so {path} was not written.", err=True)


def users_prints_aside() -> redirect_stdout[Any]:
    """Keeps what the user's own code prints out of our standard output."""
    return redirect_stdout(sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal's standard error. It appears once the work has taken a moment."""
    bar: Any = None
    due = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")

    def report(stage: str, done: int, count: int) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        due = time.monotonic() + 0.1
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=True)
            bar = Progress(
                console=console, transient=True, auto_refresh=False, redirect_stdout=False
            )
            bar.add_task(stage)
            bar.start()
        bar.update(bar.task_ids[0], description=stage, completed=done, total=count, refresh=True)

    try:
        yield report
    finally:
        if bar is not None:
            bar.stop()
