"""`Symbol`: the exact number that a mechanism computes with in place of a float."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

from dpverify.core.algebra import functions
from dpverify.core.algebra import value as exact
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.signs import ALLOWED, signs
from dpverify.core.algebra.value import Value, constant
from dpverify.core.errors import Undecided
from dpverify.core.floats import meant_by
from dpverify.core.running.boundary import may_have_rounded_away
from dpverify.core.running.interrupts import interrupt, refuse
from dpverify.core.running.real import Real

_MAX_ROUNDED = 64
_SATISFY = {**ALLOWED, "<": frozenset({-1}), "<=": frozenset({-1, 0})}
_OPERATIONS: dict[str, Callable[[Value, Value], Value]] = {
    "add": exact.add,
    "sub": Value.__sub__,
    "mul": exact.multiply,
}


class Split(BaseException):
    """A comparison holds on only a part of the parameter range. Trace each part on its own."""

    def __init__(self, sign: Sign) -> None:
        self.sign = sign


@dataclass
class Region:
    """A part of the parameter range. `is_proved` says yes only to a checked proof."""

    scope: Scope
    is_proved: Callable[[Goal], bool]
    _known: dict[Sign, bool | None] = field(default_factory=dict)

    def truth(self, difference: Value, relation: str) -> bool | None:
        """Whether `difference relation 0` holds everywhere here, or nowhere."""
        possible = signs(difference, self.scope)
        if possible <= _SATISFY[relation] or possible.isdisjoint(_SATISFY[relation]):
            return possible <= _SATISFY[relation]
        sign = Sign.of(difference, relation)
        if sign not in self._known:
            sides = ((True, sign), (False, sign.negated()))
            proved = (truth for truth, s in sides if self.is_proved(Goal(self.scope, s)))
            self._known[sign] = next(proved, None)
        return self._known[sign]

    def decide(self, difference: Value, relation: str) -> bool:
        """As `truth`, but splits the range where that does not know."""
        truth = self.truth(difference, relation)
        if truth is None and not difference.names:  # No split of the range can settle it.
            refuse(f"it is not known whether {Sign.of(difference, relation).formula}")
        if truth is None:
            interrupt(Split(Sign.of(difference, relation)))
        return truth


REGION: ContextVar[Region] = ContextVar("region")


@lru_cache(maxsize=4096, typed=True)
def _of_number(number: Any) -> Value:
    if isinstance(number, int | Fraction):
        return constant(+number)
    if not isinstance(number, float):
        if not hasattr(number, "item"):
            raise TypeError(f"expected a number, but got {number!r}")
        return _of_number(number.item())
    if not math.isfinite(number):
        raise ValueError(f"expected a finite number, but got {number}")
    meant = meant_by(float(number))
    return functions.near(float(number)) if meant is None else constant(meant)


def value_of(number: Any) -> Value:
    if type(number) is Symbol:
        return number.value
    if isinstance(number, float) and number in (0, 1) and may_have_rounded_away():
        if number == 0:
            refuse(
                "this 0.0 follows a very large or small exp in plain floats, so it may be rounded"
            )
        return functions.near(1.0)
    return _of_number(number)


class Symbol(Real):
    """`parts` is the numerator and denominator, if the last operation was a division."""

    __slots__ = ("value", "parts")

    def __init__(
        self, value: Value, numpy: bool = False, parts: tuple[Value, Value] | None = None
    ) -> None:
        self.value, self.numpy, self.parts = value, numpy, parts

    def item(self, *, numpy: bool = False) -> Self:
        return self if numpy is self.numpy else type(self)(self.value, numpy, self.parts)

    def combine(self, operation: str, other: Any, reflected: bool, numpy: bool) -> Any:
        a, b = (value_of(other), self.value) if reflected else (self.value, value_of(other))
        try:
            if operation in _OPERATIONS:
                return Symbol(_OPERATIONS[operation](a, b), numpy)
            if operation == "pow":
                return Symbol(_power(a, b), numpy)
            _require(b, "!=", "division by zero")
            return Symbol(a / b, numpy, (a, b))
        except Undecided as too_large:
            interrupt(too_large)

    def compare(self, relation: str, other: Any) -> bool:
        return REGION.get().decide(self.value - value_of(other), relation)

    def apply(self, function: str) -> Any:
        if function == "exp":
            return Symbol(functions.exp(self.value), self.numpy)
        _require(self.value, ">", "the logarithm of a number that is not positive")
        return Symbol(functions.log(self.value, REGION.get().scope), self.numpy)

    def as_output(self) -> Any:
        rational = self.value.rational
        if rational is None or abs(rational) > sys.float_info.max:
            return None
        # Different numbers must not become one float.
        return float(rational) if meant_by(float(rational)) == rational else None

    def __abs__(self) -> Any:
        region = REGION.get()
        if not self.value.names and region.truth(self.value, ">=") is None:  # A rounding error.
            return Symbol(functions.absolute(self.value, region.scope), self.numpy)
        return super().__abs__()

    def __floor__(self) -> int:
        room = constant(_MAX_ROUNDED) ** 2 - self.value**2
        if self.value.rational is None and not REGION.get().truth(room, ">"):
            fix = f"fix the parameter with at=, or keep the value below {_MAX_ROUNDED} with given="
            self.unsupported("rounding", fix)
        return super().__floor__()


def _require(value: Value, relation: str, problem: str) -> None:
    if not REGION.get().decide(value, relation):
        refuse(f"{problem}; exclude this case with given=")


def _power(base: Value, exponent: Value) -> Value:
    region, c = REGION.get(), exponent.rational
    if c is not None and c.denominator == 1:
        if c < 0:
            _require(base, "!=", "division by zero")
    elif region.decide(base, "=="):
        _require(exponent, ">", "zero to a power that is not positive")
        return exact.ZERO
    else:
        _require(base, ">", "a fractional power of a negative number")
    return functions.power(base, exponent, region.scope)
