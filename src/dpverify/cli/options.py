"""The options that several subcommands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from dpverify.core.errors import InputError


def text_option(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text)


Json = Annotated[bool, typer.Option("--json", help='Print one JSON object, {"results": [...]}.')]
Timeout = Annotated[float | None, typer.Option(help="Seconds to allow each check.")]
Given = Annotated[list[str] | None, text_option("TEXT", "An assumption. Repeat for several.")]
Integers = Annotated[list[str] | None, text_option("NAME", "A variable that is an integer.")]
At = Annotated[list[str] | None, text_option("NAME=VALUE", "Fix a parameter.")]
Certificate = Annotated[Path | None, text_option("FILE", "Save the proof, for `dpverify replay`.")]
Plots = Annotated[Path | None, text_option("FOLDER", "Save each plot there as a PDF.")]
Jobs = Annotated[int, typer.Option(help="Processes for a large job; -1 is all cores.")]
Scheduler = Annotated[str | None, text_option("ADDRESS", "Run a large job on this Dask cluster.")]


def limit(timeout: float | None) -> dict[str, Any]:
    """The `timeout=` keyword, unless the check should keep its default."""
    return {} if timeout is None else {"timeout": timeout}


def assignments(texts: list[str] | None, flag: str, example: str) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise InputError(f"{flag} takes NAME=VALUE, as in {flag} {example}, not {text!r}.")
    return {name.strip(): value for name, _, value in (x.partition("=") for x in texts or ())}
