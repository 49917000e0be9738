"""`dpverify check`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dpverify.cli import BAD_INPUT, output
from dpverify.cli.options import Jobs, Json, Scheduler, Timeout, limit
from dpverify.core.workers import workers

if TYPE_CHECKING:
    from dpverify.documents import Result


def run(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="DOCUMENT...", help=".tex, .md, .txt, .ipynb, or folders."),
    ],
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 3 if a step is unknown.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", "-a", help="Also show proved, assumed and skipped steps.")
    ] = False,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Search longer for the proofs of hard steps.")
    ] = False,
    timeout: Timeout = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Check every step of the maths in documents."""
    from dpverify.documents import check_steps, read_documents, summary

    documents, problems = read_documents(paths)
    for problem in problems:
        typer.echo(f"dpverify: {problem}", err=True)
    if problems and not documents:
        raise typer.Exit(BAD_INPUT)
    steps = [step for document in documents for step in document.steps]
    with workers(jobs, scheduler=scheduler), output.progress_bar() as progress:
        results = check_steps(steps, thorough=thorough, progress=progress, **limit(timeout))
    if as_json:
        output.show_json(result.to_json() for result in results)
    else:
        for result in results:
            if everything or result.status in ("refuted", "unknown"):
                _show(result)
        unread = sum(result.reason.startswith("not read") for result in results)
        if not results:
            typer.echo("dpverify: no steps were found. Maths goes between dollar signs.", err=True)
        elif unread and not everything:
            typer.echo(
                f"dpverify: --all shows the steps that could not be read ({unread}).", err=True
            )
        files = len({file for document in documents for file in document.files})
        typer.echo(f"{summary(results)} in {files} file{'s' * (files != 1)}")
    if problems:
        raise typer.Exit(BAD_INPUT)
    output.finish(result.status for result in results if strict or result.status == "refuted")


def _show(result: Result) -> None:
    status = typer.style(result.status, fg=output.COLOURS.get(result.status), bold=True)
    typer.echo(str(result).replace(f": {result.status}: ", f": {status}: ", 1) + "\n")
