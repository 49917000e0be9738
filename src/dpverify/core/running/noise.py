"""Draws of noise, kept as unknowns while the mechanism adds, scales and compares them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Self

import numpy as np

from dpverify.core.enclose import COMPARE
from dpverify.core.floats import meant_by
from dpverify.core.running.constraints import Constraints
from dpverify.core.running.functions import UFUNCS
from dpverify.core.running.real import Real, is_real

MAX_SETTLED = 400
_WHOLE = (int, np.integer, np.bool_)
_MINUS_LOG = {"uniform": "exponential", "exponential": "gumbel"}
_MIRRORED = str.maketrans("<>", "><")


class Noisy(Real):
    """`offset + sum(coefficient * draw)`, with the engine's numbers as coefficients.

    Each key of `terms` is a position in `known.draws`. With `whole`, the real thing is an `int`.
    """

    __slots__ = ("known", "terms", "offset", "whole")
    rank = 1
    noun = "a noisy value"

    def __init__(
        self, known: Constraints, terms: dict[int, Any], offset: Any, numpy: bool, whole: bool
    ) -> None:
        self.known, self.terms, self.offset = known, terms, offset
        self.numpy, self.whole = numpy, whole

    def item(self, *, numpy: bool = False) -> Self:
        return type(self)(self.known, self.terms, self.offset, numpy, self.whole)

    def combine(self, operation: str, other: Any, reflected: bool, numpy: bool) -> Any:
        apply, terms, noisy = getattr(operator, operation), self.terms, type(other) is Noisy
        whole = self.whole and (other.whole if noisy else issubclass(type(other), _WHOLE))
        if noisy and operation in ("add", "sub"):
            terms = dict(terms)
            for draw, c in other.terms.items():
                terms[draw] = apply(terms[draw], c) if draw in terms else apply(0, c)
            other = other.offset
        elif noisy or operation == "pow" or operation == "truediv" and reflected:
            self.unsupported("a product, quotient or power", "only sums and multiples are")
        elif operation in ("mul", "truediv"):
            terms = {draw: apply(c, other) for draw, c in terms.items()}
        elif operation == "sub" and reflected:
            return (-self).combine("add", other, False, numpy)
        whole = whole and operation != "truediv"
        return Noisy(self.known, terms, apply(self.offset, other), numpy, whole)

    def compare(self, relation: str, other: Any) -> bool:
        return self.known.decide(lambda: self.combine("sub", other, False, False), relation)

    def apply(self, function: str) -> Any:
        """Sampling by the inverse CDF.

        If U is uniform on (0, 1), then -log(U) is exponential, and minus the log of that is Gumbel.
        """
        known, path, form = self.known, self.known.path, self.known.reduced(self)
        if function == "log" and len(form.terms) == 1:
            ((draw, scale),) = form.terms.items()
            kind, low = _MINUS_LOG.get(known.draws[draw][0]), form.offset
            if kind == "exponential":
                low, scale = known.extent(form)  # type: ignore[misc]
            if kind and not path.sign(low) and path.sign(scale) > 0:
                known.spend(draw)
                offset = path.lift(UFUNCS["log"](scale))
                return Noisy(known, {known.add(kind): -path.one}, offset, self.numpy, False)
        return self.unsupported(function)

    def as_output(self) -> Any:
        form = self.known.reduced(self)
        if not form.terms:
            number = self.offset.as_output() if is_real(self.offset) else self.offset
            return round(number) if self.whole and number is not None else number
        if self.known.extent(self) is not None and self.known.is_discrete(form):
            if self.whole:
                return int(self)
            step = abs(next(iter(form.terms.values())))
            steps = ((form - form.offset) / step)._settled()
            return Noisy(self.known, {}, form.offset + steps * step, False, False).as_output()
        return self.known.release(form)

    def __floor__(self) -> Any:
        if self.whole:
            return self.item() if self.known.extent(self) is None else self._settled()
        is_bounded = self.known.extent(self) is not None
        return self._settled() if is_bounded else Rounded(self.known.reduced(self))

    def __ceil__(self) -> Any:
        return -(-self).__floor__()

    def __trunc__(self) -> Any:
        return self.__floor__() if self.whole else super().__trunc__()

    def __round__(self, digits: int | None = None) -> Any:
        if self.whole and (digits or 0) >= 0:
            return self.__floor__()
        if self.known.is_discrete(self.known.reduced(self)):  # Halves occur, and go to even.
            self._settled()
            return super().__round__(digits)
        if digits is None:
            return (self + 0.5).__floor__()
        return (self * 10.0**digits + 0.5).__floor__() / 10.0**digits

    def __int__(self) -> int:
        return self._settled() if self.whole or self >= 0 else -(-self)._settled()

    def __index__(self) -> int:
        if not self.whole:
            raise TypeError("'float' object cannot be interpreted as an integer")
        return self._settled()

    def __hash__(self) -> int:
        return hash(self._settled()) if self.whole else super().__hash__()

    def __floordiv__(self, other: Any) -> Any:
        whole = self.whole and issubclass(type(other), _WHOLE)
        return math.floor(self / other) * (1 if whole else 1.0)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return ((float, np.float64), (int, np.int64))[self.whole][self.numpy]

    def _settled(self) -> int:
        """The floor, found by branching on each value that it can have."""
        extent = self.known.extent(self)
        if extent is None:
            self.unsupported("making a machine integer, with no bound,", "clamp the value first")
        low, high = (self.known.path.floor(end) for end in extent)
        if high - low > MAX_SETTLED:
            self.unsupported(f"rounding to one of over {MAX_SETTLED} values")
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (low, middle - 1) if self.compare("<", middle) else (middle, high)
        return low


class Rounded(Real):
    """`shift + step * floor(inner)`, while nothing bounds `inner`, so that it can be clamped later.

    Without `as_float`, the real thing is an `int`.
    """

    __slots__ = ("inner", "as_float", "step", "shift")
    rank = 2
    noun = "a rounded noisy value"

    def __init__(
        self,
        inner: Noisy,
        numpy: bool = False,
        as_float: bool = False,
        step: Fraction = Fraction(1),
        shift: Fraction = Fraction(0),
    ) -> None:
        self.inner, self.numpy, self.as_float = inner, numpy, as_float
        self.step, self.shift = step, shift

    def item(self, *, numpy: bool = False) -> Self:
        return type(self)(self.inner, numpy, self.as_float, self.step, self.shift)

    def combine(self, operation: str, other: Any, reflected: bool, numpy: bool) -> Any:
        apply, exact = getattr(operator, operation), _rational(other)
        adds = operation in ("add", "sub")
        scales = exact and (operation == "mul" or operation == "truediv" and not reflected)
        if exact is not None and (adds or scales):
            if operation == "sub" and reflected:
                return (-self).combine("add", other, False, numpy)
            step, shift = self.step if adds else apply(self.step, exact), apply(self.shift, exact)
            as_float = self.as_float or operation == "truediv" or not isinstance(other, _WHOLE)
            result = Rounded(self.inner, numpy, as_float, step, shift)
            # Where it has few values, let floats round as they do in a real run.
            if result._is_integer or self.inner.known.extent(self.inner) is None:
                return result
        number = self._plain()
        return apply(*((other, number) if reflected else (number, other)))

    def compare(self, relation: str, other: Any) -> bool:
        if is_real(other) and other.rank:
            return bool(COMPARE[relation](self.item()._plain(), other))
        if relation in ("==", "!="):
            return (self.compare(">=", other) and self.compare("<=", other)) == (relation == "==")
        path = self.inner.known.path
        level = (path.lift(other) - path.lift(self.shift)) / path.lift(self.step)
        relation = relation if self.step > 0 else relation.translate(_MIRRORED)
        cut = -path.floor(-level) if relation in ("<", ">=") else path.floor(level) + 1
        return self.inner.compare("<" if "<" in relation else ">=", cut)

    def as_output(self) -> Any:
        if self.inner.known.extent(self.inner) is None:
            return self.inner.known.release(self)
        return self.item()._plain()

    def __floor__(self) -> Any:
        return self._as_int(math.floor)

    def __ceil__(self) -> Any:
        return self._as_int(math.ceil)

    def __trunc__(self) -> Any:
        return self._as_int(math.trunc)

    def __round__(self, digits: int | None = None) -> Any:
        return self._as_int(round) if digits is None else round(self._plain(), digits)

    def __int__(self) -> int:
        return int(self._plain())

    def __index__(self) -> int:
        return operator.index(self._plain())

    def __hash__(self) -> int:
        return hash(self._plain())

    def __floordiv__(self, other: Any) -> Any:
        return self._plain() // other

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return ((int, np.int64), (float, np.float64))[self.as_float][self.numpy]

    @property
    def _is_integer(self) -> bool:
        return self.step.denominator == self.shift.denominator == 1

    def _as_int(self, rounding: Callable[[Any], int]) -> Any:
        if self._is_integer:
            return Rounded(self.inner, step=self.step, shift=self.shift)
        return rounding(self._plain())

    def _plain(self) -> Any:
        exact = self.shift + self.step * self.inner._settled()
        number = float(exact) if self.as_float else int(exact)
        return np.dtype(self.__class__).type(number) if self.numpy else number


def _rational(number: Any) -> Fraction | None:
    """What a plain number stands for, if that is known."""
    if is_real(number):
        return None
    if isinstance(number, _WHOLE):
        return Fraction(int(number))
    return number if isinstance(number, Fraction) else meant_by(float(number))
