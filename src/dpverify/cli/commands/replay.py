"""`dpverify replay`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from dpverify.cli import output
from dpverify.cli.options import Json, Timeout, limit
from dpverify.core.errors import InputError
from dpverify.core.files import read_text

MAX_BYTES = 500_000_000


def run(
    file: Annotated[Path, typer.Argument(help="What --certificate wrote.")],
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Re-check saved certificates, with the checker alone."""
    from dpverify.proofs.replaying import replay

    text = read_text(file, MAX_BYTES)
    try:
        data = json.loads(text)
        listed = data if isinstance(data, list) and data else [data]
        verdicts = [replay(certificate, **limit(timeout)) for certificate in listed]
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}.") from None
    if as_json:
        output.show_json(verdict.to_json() for verdict in verdicts)
    else:
        for verdict in verdicts:
            output.show_verdict(verdict)
    output.finish(verdict.status for verdict in verdicts)
