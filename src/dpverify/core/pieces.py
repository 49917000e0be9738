"""Formulas by cases."""

import sys
from typing import Any

from dpverify.core import inputs
from dpverify.core.errors import InputError
from dpverify.core.formula import Formula

#: The first piece whose conditions all hold applies.
Pieces = tuple[tuple[tuple[Formula, ...], Formula], ...]


def as_pieces(value: Any) -> Pieces:
    """The cases of a SymPy `Piecewise`. Any other formula is one piece."""
    sympy = sys.modules.get("sympy")
    if sympy and isinstance(value, sympy.Expr) and value.has(sympy.Piecewise):
        folded = sympy.piecewise_fold(value)
        cases = folded.args if isinstance(folded, sympy.Piecewise) else [(folded, sympy.true)]
        if cases[-1][1] is not sympy.true:
            raise InputError(f"{value} needs a last case whose condition is True.")
        return tuple(
            (() if where is sympy.true else tuple(inputs.as_relations(where)), _expression(part))
            for part, condition in cases
            for where in sympy.ordered(sympy.Or.make_args(sympy.to_dnf(condition)))
        )
    return (((), _expression(value)),)


def _expression(value: Any) -> Formula:
    return inputs.as_expression(value, "The formula")
