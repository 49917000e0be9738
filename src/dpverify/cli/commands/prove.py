"""`dpverify prove`."""

from typing import Annotated

import typer

from dpverify.cli import output

#: A claim may start with a minus sign.
SETTINGS = {"context_settings": {"ignore_unknown_options": True, "help_option_names": ["--help"]}}


def run(
    claim: Annotated[str, typer.Argument(help="Formula text, or LaTeX between dollar signs.")],
    given: output.Given = None,
    integer: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A variable that is an integer.")
    ] = None,
    certificate: output.Certificate = None,
    timeout: output.Timeout = None,
    as_json: output.Json = False,
) -> None:
    """Prove or refute an identity or inequality."""
    from dpverify.proofs.claims import prove

    verdict = prove(claim, given=given, integers=integer, **output.limit(timeout))
    output.conclude(verdict, as_json, certificate)
