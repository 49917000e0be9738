"""Which real number a float stands for."""

import math
from fractions import Fraction
from functools import lru_cache

from dpverify.core import formula as f
from dpverify.core.formula import Formula

ULPS = 4
_MAX_DIGITS = 12
_MAX_DENOMINATOR = 10_000


@lru_cache(maxsize=4096)
def meant_by(x: float) -> Fraction | None:
    """The short decimal or simple fraction that a finite `x` stands for, if there is one."""
    short = f"{x:.{_MAX_DIGITS}g}"
    if float(short) == x:
        return Fraction(short)
    simple = Fraction(x).limit_denominator(_MAX_DENOMINATOR)
    low, high = interval(x)
    return simple if low <= simple <= high else None


def interval(x: float) -> tuple[Fraction, Fraction]:
    """Where the constant lies that `x` approximates."""
    slack = ULPS * Fraction(math.ulp(x))
    return Fraction(x) - slack, Fraction(x) + slack


def float_formula(x: float) -> Formula:
    """A finite `x` as an exact number, or else as an unknown constant `near(x)`."""
    if x < 0:
        return f.neg(float_formula(-x))
    exact = meant_by(x)
    written = Formula("number", text=repr(x))
    if exact is None:
        return f.call("near", written)
    return written if exact.denominator != 1 and exact == Fraction(repr(x)) else f.number(exact)
