"""Takes a formula from a document, so that a test compares the paper itself with the code."""

import os
from pathlib import Path

from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.documents import read_document
from dpverify.testing.frames import without_our_frames


@without_our_frames
def formula_in(document: str | os.PathLike[str], label: str, *, side: int | None = -1) -> Formula:
    """The last side of the equation or chain that has this `\\label`.

    `side` picks another by position, and `side=None` gives the whole relation.
    """
    formula = read_document(Path(document)).formula(label)
    if side is None or formula.kind != "chain":
        return formula
    if not isinstance(side, int) or not -len(formula.args) <= side < len(formula.args):
        raise InputError(f"side={side!r}, but {label} has {len(formula.args)} sides: {formula}.")
    return formula.args[side]
