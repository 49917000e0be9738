"""`dpverify derive`."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dpverify.cli import output
from dpverify.cli.loading import literal, load_derivations, load_function
from dpverify.cli.options import At, Given, Integers, Json, Plots, Timeout, assignments, text_option
from dpverify.core.errors import InputError
from dpverify.core.files import write_atomically

if TYPE_CHECKING:
    from dpverify.proofs.derivation import Derivation

#: The options that say what to derive, by the kind of target that they go with.
_OPTIONS = {
    "a claim": {"given", "integer"},
    "FILE.py:FUNCTION": {"given", "input", "against", "epsilon", "delta", "at"},
    "an example or a file of derivations": set(),
}


def run(
    target: Annotated[
        str,
        typer.Argument(
            metavar="NAME | FILE.py | FILE.py:FUNCTION | CLAIM",
            help="A built-in example, your own derivations, a mechanism, or a claim to prove.",
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .tex, .md or .html file. By default, print LaTeX."),
    ] = None,
    data: Annotated[str | None, text_option("DATA", "The mechanism's input.", "--input")] = None,
    against: Annotated[str | None, text_option("DATA", "An adjacent input.")] = None,
    epsilon: Annotated[str | None, text_option("FORMULA", "The bound on that pair.")] = None,
    delta: Annotated[str | None, text_option("FORMULA", "Its additive slack.")] = None,
    at: At = None,
    given: Given = None,
    integer: Integers = None,
    title: Annotated[str | None, text_option("TEXT", "The document's title.")] = None,
    symbol: Annotated[list[str] | None, text_option("NAME=LATEX", "Rename a symbol.")] = None,
    fragment: Annotated[bool, typer.Option("--fragment", help="No preamble or title.")] = False,
    draft: Annotated[
        bool, typer.Option("--draft", help="Write even if a step is not proved, and mark it.")
    ] = False,
    plots: Plots = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Typeset a checked derivation as LaTeX, Markdown or HTML."""
    from dpverify.core.typeset import Symbols
    from dpverify.reports import publishing

    kind = "tex" if out is None else publishing.format_of(out)
    if as_json and out is None:
        raise InputError("With --json, give the document a file of its own with -o.")
    symbols = assignments(symbol, "--symbol", r"eps=\epsilon")
    Symbols(symbols)
    options = {"input": data, "against": against, "epsilon": epsilon, "delta": delta, "at": at}
    options |= {"given": given, "integer": integer}
    with output.progress_bar() as progress, output.users_prints_aside():
        chosen = {name: value for name, value in options.items() if value is not None}
        checked = [
            publishing.Checked.of(x, timeout, progress)._replace(
                title=x.title if title is None else title, symbols=x.symbols | symbols
            )
            for x in _derivations(target, chosen, timeout)
        ]
    results = [result for found in checked for result in found.results]
    statuses = [result.verdict.status for result in results]
    outcome = "nothing was written. Use --draft to see the steps marked"
    if draft or all(results):
        pages = publishing.pages(checked, fragment)
        text = publishing.written(pages, kind, fragment)
        if out is None:
            typer.echo(text, nl=False)
        else:
            write_atomically(out, text)
        saved = [out or "the document", *(publishing.save_plots(pages, plots) if plots else ())]
        outcome = f"wrote {', '.join(map(str, saved))}" + " as a draft" * (not all(results))
    if as_json:
        output.show_json(result.to_json() for result in results)
    else:
        with output.users_prints_aside() if out is None else nullcontext():
            for result in results:
                if not result:
                    heading = f"{result.step.title}: " * bool(result.step.title)
                    verdict = result.verdict
                    output.show(verdict.status, heading + verdict.claim, [verdict.reason])
            typer.echo(f"{output.summary(statuses)}; {outcome}.")
    output.finish(statuses)


def _derivations(target: str, options: dict[str, Any], timeout: float | None) -> list[Derivation]:
    from dpverify.core.inputs import as_names
    from dpverify.proofs.derivation import Derivation

    is_function = ".py:" in target
    is_claim = not (is_function or target.endswith(".py")) and bool(set(target) & set("<=>≤≥≠$"))
    kind = list(_OPTIONS)[0 if is_claim else 1 if is_function else 2]
    for name in sorted(options.keys() - _OPTIONS[kind]):
        raise InputError(f"--{name} does not go with {kind}.")
    if is_claim:
        found = Derivation("A claim", integers=as_names(options.get("integer")))
        found.prove(target, given=options.get("given"))
        return [found]
    if not is_function:
        return load_derivations(target)
    if "input" not in options:
        raise InputError('Give the mechanism an input, as in --input "(0, 1, 1)".')
    mechanism, data = load_function(target), literal(options["input"], "--input")
    at = assignments(options.get("at"), "--at", "eps=1")
    found = Derivation(f"The mechanism {target.rpartition(':')[2]}", given=options.get("given"))
    if "against" in options:
        bound = options.get("epsilon"), options.get("delta", 0)
        other = literal(options["against"], "--against")
        found.compare(mechanism, data, other, *bound, at=at, timeout=timeout)
    elif options.keys() & {"epsilon", "delta"}:
        raise InputError("A bound compares two inputs: give the other with --against.")
    else:
        found.work_out(mechanism, data, at=at, timeout=timeout)
    return [found]
