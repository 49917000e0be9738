"""`OutputSet`: a set of outputs that hold noisy values, as a counterexample names it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from dpverify.core.integrals.densities import Free, Tied, linear_text, number_text
from dpverify.core.running.real import is_number, is_real
from dpverify.core.running.shapes import items, replaced

#: Real floats hit a point of a lattice, or obey a tie between two outputs, only this closely.
_ROUNDING = Fraction(1, 10**9)


class Condition(NamedTuple):
    """`low < sum(weight * y) < high`, or with `closed`, `<=`. None is no limit."""

    weights: tuple[tuple[int, Fraction], ...]
    low: Fraction | None
    high: Fraction | None
    closed: bool = False

    def holds(self, values: dict[int, Any]) -> bool:
        x = sum(values[position] * weight for position, weight in self.weights)
        low, high = self.low, self.high
        room = _ROUNDING * self.closed
        return bool((low is None or x > low - room) and (high is None or x < high + room))

    def __str__(self) -> str:
        middle = linear_text({f"y{position + 1}": weight for position, weight in self.weights})
        less, more = ("<=", ">=") if self.closed else ("<", ">")
        low, high = (None if x is None else number_text(x) for x in (self.low, self.high))
        if low is None or high is None:
            return f"{middle} {more} {low}" if high is None else f"{middle} {less} {high}"
        return f"{middle} = {low}" if low == high else f"{low} {less} {middle} {less} {high}"


@dataclass(frozen=True, repr=False)
class OutputSet:
    """The outputs of one shape that meet some conditions. Test one with `output in this`."""

    shape: Any
    conditions: tuple[Condition, ...] = ()

    def __contains__(self, output: Any) -> bool:
        output = output.tolist() if hasattr(type(output), "tolist") else output
        if replaced(output, lambda _: None) != replaced(self.shape, lambda _: None):
            return False
        values: dict[int, Any] = {}
        for stated, item in zip(items(self.shape), items(output), strict=True):
            if type(stated) not in (Free, Tied):
                matches = item == stated
            elif not (matches := is_number(item)):
                pass
            elif type(stated) is Free:
                values[stated.position] = item
            else:
                gap = item - values[stated.position] * stated.slope - stated.shift
                matches = gap == 0 or not _is_random(gap) and abs(gap) < _ROUNDING
            if not matches:
                return False
        return all(condition.holds(values) for condition in self.conditions)

    def __repr__(self) -> str:
        where = " and ".join(map(str, self.conditions))
        return f"{{{self.shape!r}{': ' * bool(where)}{where}}}"


def _is_random(value: Any) -> bool:
    return is_real(value) and bool(value.known.reduced(value).terms)
