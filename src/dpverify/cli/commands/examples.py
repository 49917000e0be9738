"""`dpverify examples`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from dpverify.cli import output
from dpverify.cli.loading import load_derivations
from dpverify.cli.options import Certificate, Jobs, Json, Scheduler, Timeout
from dpverify.core.workers import workers

if TYPE_CHECKING:
    from dpverify.proofs.derivation import Result


def run(
    command: typer.Context,
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME or FILE.py]...", help="By default, the three textbook ones."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every built-in example.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="Name the built-in examples.")] = False,
    certificate: Certificate = None,
    timeout: Timeout = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Verify the built-in examples, or the derivations in your own file."""
    from dpverify.proofs import examples

    if listing:
        typer.echo("\n".join(examples.names()))
        return
    from dpverify.proofs.derivation import Context, Result

    command.with_resource(workers(jobs, scheduler=scheduler))
    chosen = [*(examples.names() if everything else ()), *(targets or ())] or examples.TEXTBOOK
    derivations = [(target, found) for target in chosen for found in load_derivations(target)]
    results: list[tuple[str, Result]] = []
    for target, derivation in derivations:
        if not as_json:
            typer.secho(f"{target}: {derivation.title}", bold=True)
        context = Context(timeout)
        parts = derivation.checked(context)
        while True:
            with output.progress_bar() as context.progress, output.users_prints_aside():
                part = next(parts, None)
            if part is None:
                break
            if isinstance(part, Result):
                results.append((target, part))
                if not as_json:
                    _show(part)
        if not as_json:
            typer.echo()
    statuses = [result.verdict.status for _, result in results]
    if as_json:
        output.show_json({"example": target, **result.to_json()} for target, result in results)
    else:
        typer.echo(output.summary(statuses))
    output.save_certificates(certificate, (result.verdict for _, result in results))
    output.finish(statuses)


def _show(result: Result) -> None:
    verdict, title = result.verdict, result.step.title
    claim = verdict.claim
    if result.value is not None:
        claim = claim.removeprefix(f"{result.value} == ")
    details = [f"derived: {result.value}"] * (result.value is not None) + [verdict.reason]
    details += [f"cross-check: {result.cross_check}"] * bool(result.cross_check)
    output.show(verdict.status, f"{title}: {claim}" if title else claim, details)
