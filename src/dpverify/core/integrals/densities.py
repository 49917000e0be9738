"""The joint density of the noisy values in an output.

Outputs have the same shape if they differ only in those values. A shape is the output with a
`Free` or a `Tied` in place of each.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra.functions import power
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.value import Value, constant
from dpverify.core.algebra.writing import tidy, written
from dpverify.core.formula import Formula
from dpverify.core.integrals.piecewise import Calculus, End, Oracle, Piecewise, on_interval
from dpverify.core.running.shapes import items, replaced


@dataclass(frozen=True)
class Free:
    """The output `shift + step * x`, where x has the density's factor at `position`.

    With `whole`, x is an integer. With `is_int`, so is the output's type.
    """

    position: int
    whole: bool = False
    step: Fraction = Fraction(1)
    shift: Fraction = Fraction(0)
    is_int: bool = False

    def covers(self, item: object) -> bool:
        """Whether a plain item is one of the values that this can have with positive chance."""
        if not self.whole or type(item) not in (int, float) or abs(item) == math.inf:  # type: ignore[arg-type]
            return False
        return not (Fraction(str(item)) - self.shift) % self.step

    def __repr__(self) -> str:
        return f"y{self.position + 1}"


@dataclass(frozen=True)
class Tied:
    """The output `shift + slope * y`, where y is the output that `Free(position)` stands for."""

    position: int
    slope: Fraction
    shift: Fraction
    is_int: bool = False

    def __repr__(self) -> str:
        return linear_text({f"y{self.position + 1}": self.slope}, self.shift)


class Normal(NamedTuple):
    mean: Value
    variance: Value

    def mass(self, holds: Oracle, low: End, high: End) -> Formula:
        """The chance of [low, high), from whichever tails do not cancel."""
        low, high = (None if x is None else x - self.mean for x in (low, high))
        if high is not None and (low is None or holds(-high, ">")):
            low, high = -high, None if low is None else -low
        if low is None:
            return f.number(1)
        width = power(constant(2) * self.variance, constant(Fraction(1, 2)), Scope())
        first, *rest = (
            f.call("erfc", tidy(x / width)) if x else f.number(1)
            for x in (low, high)
            if x is not None
        )
        return f.div(f.sub(first, *rest) if rest else first, f.number(2))


class Factor(NamedTuple):
    """A density of one variable, over the reals or, with `whole`, the integers."""

    function: Piecewise | Normal
    whole: bool = False

    def mass(self, holds: Oracle, low: End = None, high: End = None) -> Formula:
        """The integral over [low, high)."""
        if isinstance(self.function, Normal):
            return self.function.mass(holds, low, high)
        calculus = Calculus(holds, self.whole)
        return written(calculus.integral(calculus.times(self.function, on_interval(low, high))))


class Density(NamedTuple):
    """`weight` times the product of `factors`, each in a variable of its own."""

    weight: Value
    factors: tuple[Factor, ...] = ()


def may_overlap(a: Any, b: Any) -> bool:
    """Whether two different shapes can both give one output a positive chance."""
    if replaced(a, lambda _: None) != replaced(b, lambda _: None):
        return False
    pairs = list(zip(items(a), items(b), strict=True))
    discrete = any(type(x) is Free and x.whole for pair in pairs for x in pair)

    def meet(x: Any, y: Any) -> bool:
        if type(x) is type(y) is Tied and (x.position, x.slope) == (y.position, y.slope):
            return bool(x.shift == y.shift)
        if Tied in (type(x), type(y)):
            return discrete
        if type(x) is type(y) is Free:
            return bool(x.whole == y.whole and (x.step != y.step or x.shift == y.shift))
        return bool(x.covers(y) if type(x) is Free else y.covers(x) if type(y) is Free else x == y)

    return all(meet(x, y) for x, y in pairs)


def linear_text(weights: dict[str, Fraction], shift: Fraction = Fraction(0)) -> str:
    terms = [(c, x if abs(c) == 1 else f"{number_text(abs(c))}*{x}") for x, c in weights.items()]
    terms += [(shift, number_text(abs(shift)))] * bool(shift)
    text = " ".join(f"{'-' if c < 0 else '+'} {term}" for c, term in terms)
    return text[2:] if text[0] == "+" else f"-{text[2:]}"


def number_text(x: Fraction) -> str:
    """A fraction, or a decimal where that is exact and the fraction is long."""
    return repr(float(x)) if x.denominator > 20 and Fraction(repr(float(x))) == x else str(x)
