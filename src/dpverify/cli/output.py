"""What the subcommands print, and how they end."""

from __future__ import annotations

import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from dpverify.cli import PROVED, REFUTED, UNKNOWN
from dpverify.core.files import write_atomically

if TYPE_CHECKING:
    from dpverify.proofs.verdict import Verdict

COLOURS = {"proved": "green", "refuted": "red", "unknown": "yellow"}
_INDENT = " " * 9
_QUIET_SECONDS = 0.7


def show(status: str, heading: str, details: Iterable[str] = ()) -> None:
    """One result: its status and heading, with details indented beneath."""
    typer.echo(f"{typer.style(f'{status:<8}', fg=COLOURS.get(status), bold=True)} {heading}")
    for detail in details:
        for line in detail.splitlines():
            typer.echo(f"{_INDENT}{line}")


def show_verdict(verdict: Verdict) -> None:
    show(verdict.status, verdict.claim, [verdict.reason])


def summary(statuses: Iterable[str]) -> str:
    counts = Counter(statuses)
    return ", ".join(f"{counts[status]} {status}" for status in COLOURS)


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
