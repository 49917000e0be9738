"""Writes the density of a returned noisy value as SymPy."""

from collections.abc import Sequence
from typing import Any

from dpverify.core.algebra.value import Value
from dpverify.core.algebra.writing import tidy
from dpverify.core.integrals.densities import Free, Normal
from dpverify.core.running.shapes import items
from dpverify.symbolic.tracer import Law


def density_form(shape: Any, law: Law, parameters: Sequence[str]) -> Any:
    """In the real symbols y1, y2 and so on. For discrete noise it is the mass at those values."""
    import sympy

    from dpverify.core.sympy_bridge import to_sympy

    def form(value: Value) -> Any:
        return to_sympy(tidy(value), parameters)

    if shape not in law.densities:
        return sympy.Integer(0)
    weight, factors = law.densities[shape]
    result = form(weight)
    for free, (function, _) in zip(
        (x for x in items(shape) if type(x) is Free), factors, strict=True
    ):
        x = (sympy.Symbol(repr(free), real=True) - free.shift) / free.step
        if isinstance(function, Normal):
            mean, variance = map(form, function)
            result *= sympy.exp(-((x - mean) ** 2) / (2 * variance)) / sympy.sqrt(
                2 * sympy.pi * variance
            )
            continue
        pieces = []
        for _, high, terms in function.spans():
            parts = (form(c) * x**k * sympy.exp(form(r) * x) for (k, r), c in terms.items())
            pieces.append((sympy.Add(*map(sympy.powsimp, parts)), high is None or x < form(high)))
        result *= sympy.Piecewise(*pieces)
    return result
