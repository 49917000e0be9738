"""Audits floating-point code against an exact formula, with Arb as the truth.

A failure is certain: the result lies outside an enclosure of everything that is tolerated.
A pass is not a proof, since only some inputs are tried.
"""

import math
import numbers
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from flint import arb, ctx, fmpq

from dpverify.core.enclose import COMPARE, Number, enclose, is_finite
from dpverify.core.formula import Formula
from dpverify.core.pieces import Pieces
from dpverify.numeric.floatrange import FloatRange, Inputs, simplicity

#: Sound code overflows or underflows on the way to a result beyond this size or its inverse,
#: as `a*exp(x)` does for a tiny `a`. Such a result may be infinite, or count as zero.
EXTREME = 1e150
#: Code is not blamed for what moving an input by this much of itself does to the formula. It is
#: 1,024 ulps or more, since taking a logarithm and then an exponential can cost 700.
_NUDGE = fmpq(1, 2**42)
_PRECISIONS = (128, 640, 2560)
#: An error that is plain to see. The search goes on a while for one, past a smaller failure.
_GROSS = 1e-2
_MAX_FAILURES = 50


@dataclass(frozen=True)
class Failure:
    at: Inputs
    #: What the code returned, or the exception that it raised.
    got: Any
    #: The formula's value, to 17 digits.
    exact: str
    #: Relative to the exact value. It is infinite when the code gave no finite number.
    error: float
    #: The relative error that the tolerance and the conditioning allow here.
    allowed: float


@dataclass(frozen=True)
class Audit:
    #: How many inputs met the conditions, and at how many of them the code was compared.
    tried: int
    compared: int
    failure: Failure | None


class Auditor:
    def __init__(
        self, code: Callable[[Inputs], Any], pieces: Pieces, rtol: float, atol: float
    ) -> None:
        self._code, self._pieces, self._rtol, self._atol = code, pieces, rtol, atol
        self._compared = 0
        nodes = (node for _, formula in pieces for node in formula.walk())
        self._jumps = len(pieces) > 1 or any(x.text in ("floor", "ceiling") for x in nodes)

    def search(self, inputs: FloatRange, samples: int, seed: int) -> Audit:
        seen: set[tuple[float, ...]] = set()
        failures: list[Failure] = []
        for point in inputs.points(samples, seed):
            if (key := tuple(point.values())) in seen:
                continue
            seen.add(key)
            if failure := self.judge(point):
                failures.append(failure)
                if failure.error >= _GROSS or len(seen) == 1 or len(failures) == _MAX_FAILURES:
                    break
        compared, worst = self._compared, max(failures, key=lambda x: x.error, default=None)
        return Audit(len(seen), compared, worst and self._simplified(worst, inputs))

    def judge(self, point: Inputs) -> Failure | None:
        values = {name: fmpq(*x.as_integer_ratio()) for name, x in point.items()}
        sizes = [abs(x) for x in point.values() if x]
        floor = min([1 / EXTREME, *(x * self._rtol for x in sizes)]) + sys.float_info.min
        ceiling = min(max([EXTREME, *(10 * x for x in sizes)]), sys.float_info.max)
        exact = self._exact(values, floor)
        if exact is None or not abs(exact) < sys.float_info.max:
            return None
        self._compared += 1
        try:
            got = self._code(point)
        except Exception as error:
            got = error
        result = _real(got)
        with ctx.workprec(_PRECISIONS[0]):
            miss = abs(exact - result) if math.isfinite(result) else arb(math.inf)
            allowed = abs(exact) * self._rtol + max(self._atol, floor)
            if not miss > allowed:
                return None
            for name, x in point.items():
                if isinstance(x, int) and self._jumps:  # An integer is exactly on one side.
                    continue
                moved = [
                    self._exact(values | {name: values[name] * (1 + nudge)}, floor)
                    for nudge in (_NUDGE, -_NUDGE)
                ]
                shifts = [abs(y - exact).upper() for y in moved if y is not None]
                # Rounding may take code over the edge of the domain, but not from 1 or 1/2.
                rounded = isinstance(x, float) and math.frexp(x)[0] * 1024 % 1
                if len(shifts) < 2 and rounded and not math.isfinite(result):
                    return None
                allowed += max(shifts, default=0)
            if not miss > allowed or not math.isfinite(result) and abs(exact) + allowed > ceiling:
                return None
            size = abs(exact).upper().max(arb(floor))
            return Failure(point, got, _digits(exact), float(miss / size), float(allowed / size))

    def _exact(self, values: Mapping[str, Number], floor: float) -> Any:
        """A tight ball around the formula's value; None if it is undefined or out of reach."""
        ball = None
        for bits in _PRECISIONS:
            with ctx.workprec(bits):
                formula = self._piece(values)
                value = None if formula is None else enclose(formula, values)
                if value is not None and is_finite(value):
                    ball = arb(value)
                    if ball.rel_accuracy_bits() > 60 or abs(ball) < floor:
                        return ball
        # A constant that was given as a float keeps the ball wide at every precision.
        return ball if ball is not None and ball.rel_accuracy_bits() > 20 else None

    def _piece(self, values: Mapping[str, Number]) -> Formula | None:
        for where, formula in self._pieces:
            sides = [(c, [enclose(side, values) for side in c.args]) for c in where]
            if all(COMPARE[c.text](*pair) for c, pair in sides):
                return formula
            if not any(COMPARE[c.negated().text](*pair) for c, pair in sides):
                break
        return None

    def _simplified(self, failure: Failure, inputs: FloatRange) -> Failure:
        """A failure about as bad, with each variable in turn made as simple as it can be."""
        bar = min(failure.error / 10, _GROSS)
        for name in inputs.free * 2:
            now = failure.at[name]
            rounded = [type(now)(float(f"{now:.{digits}g}")) for digits in range(1, 16)]
            for x in sorted({*inputs.simplest[name], *rounded}, key=simplicity):
                if simplicity(x) >= simplicity(now):
                    break
                point = inputs.completed(failure.at | {name: x})
                if point and (simpler := self.judge(point)) and simpler.error >= bar:
                    failure = simpler
                    break
        return failure


def _real(got: Any) -> float:
    """What the code gave, as a float; NaN if it is not a real number."""
    try:
        return float(got) if isinstance(got, numbers.Real | Decimal) else math.nan
    except OverflowError:
        return math.inf


def _digits(exact: Any) -> str:
    if exact.contains(0):
        return "0" if exact.is_exact() else "0, to over 150 decimal places"
    nearest = float(exact)
    return repr(nearest) if abs(nearest) > sys.float_info.min else str(exact.str(6, radius=False))
