"""Prints formulas as LaTeX, in the order and form in which they were written."""

from collections.abc import Mapping
from typing import Any

from dpverify.core.inputs import as_formula
from dpverify.core.typeset.printer import Printer
from dpverify.core.typeset.symbols import Symbols

__all__ = ["Printer", "Symbols", "latex"]


def latex(formula: Any, *, symbols: Mapping[str, str] | None = None) -> str:
    """`formula` as LaTeX, without dollar signs. `symbols` maps names to LaTeX of your own."""
    return Printer(Symbols(symbols)).display(as_formula(formula))
