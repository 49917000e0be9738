"""Verdicts from the checker alone."""

import json
from typing import Any

from dpverify.core.deadline import within
from dpverify.core.errors import InputError, Undecided
from dpverify.proofs.checker import FORMAT, check
from dpverify.proofs.checker.ledger import Rejected
from dpverify.proofs.verdict import Verdict

_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


def replay(certificate: dict[str, Any] | str, *, timeout: float | None = 600) -> Verdict:
    """Re-check a certificate, given as data or as JSON text. It runs no prover and no mechanism.

    A certificate that fails gives "unknown": its claim may still be true.
    """
    data = _read(certificate)

    def work() -> Verdict:
        try:
            return Verdict.proved(check(data), data)
        except KeyError as missing:
            raise Rejected(f"it has no entry {missing}") from None
        except _MALFORMED as error:
            raise Rejected(f"it is malformed: {error}") from None

    try:
        return within(timeout, work)
    except (Rejected, Undecided) as problem:
        return Verdict("unknown", "the certificate", f"the certificate is rejected: {problem}")


def _read(certificate: Any) -> dict[str, Any]:
    if isinstance(certificate, str | bytes):
        try:
            certificate = json.loads(certificate)
        except (ValueError, RecursionError) as error:
            is_name = isinstance(certificate, str) and certificate.endswith(".json")
            hint = " Pass the file's text, not its name." * is_name
            raise InputError(f"The certificate is not JSON: {error}.{hint}") from None
    if not isinstance(certificate, dict) or not {"format", "kind"} <= certificate.keys():
        raise InputError("This is not a dpverify certificate: it has no 'format' and 'kind'.")
    if certificate["format"] != FORMAT:
        raise InputError(
            f"The certificate has format {certificate['format']!r}, and this dpverify reads "
            f"format {FORMAT}. Use the version that wrote it, or a later one."
        )
    return certificate
