"""`dpverify prove`."""

from typing import Annotated

import typer

from dpverify.cli import output
from dpverify.cli.options import Certificate, Given, Integers, Json, Timeout, limit

#: A claim may start with a minus sign.
SETTINGS = {"context_settings": {"ignore_unknown_options": True, "help_option_names": ["--help"]}}


def run(
    claim: Annotated[str, typer.Argument(help="Formula text, or LaTeX between dollar signs.")],
    given: Given = None,
    integer: Integers = None,
    certificate: Certificate = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Prove or refute an identity or inequality."""
    from dpverify.core.inputs import as_names
    from dpverify.proofs.claims import prove

    verdict = prove(claim, given=given, integers=as_names(integer), **limit(timeout))
    output.conclude(verdict, as_json, certificate)
