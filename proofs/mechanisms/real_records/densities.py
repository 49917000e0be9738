"""Tells when the density of a returned value is that of plain Laplace or normal noise, shifted."""

from dpverify.core.algebra.functions import exp
from dpverify.core.algebra.value import UNITY, Value, constant
from dpverify.core.integrals.densities import Factor, Normal
from dpverify.core.integrals.piecewise import Piecewise, scaled
from dpverify.proofs.checker.shifts import Shifted


def as_factor(value: Shifted) -> Factor:
    kind, centre, spread = value
    if kind == "normal":
        return Factor(Normal(centre, spread))
    rates = UNITY / spread, -UNITY / spread
    pieces = tuple({(0, r): exp(-r * centre) / (constant(2) * spread)} for r in rates)
    return Factor(Piecewise((centre,), pieces))


def as_shifted(factor: Factor) -> tuple[Value, Shifted] | None:
    """A weight and a value whose density, times that weight, is exactly `factor`."""
    function = factor.function
    if isinstance(function, Normal):
        return UNITY, Shifted("normal", *function)
    if factor.whole or len(function.cuts) != 1 or len(function.pieces[0]) != 1:
        return None
    (((_, rate), height),), (centre,) = function.pieces[0].items(), function.cuts
    weight = constant(2) * height * exp(rate * centre) / rate
    guess = Shifted("laplace", centre, UNITY / rate)
    return (
        (weight, guess) if scaled(function, UNITY / weight) == as_factor(guess).function else None
    )
