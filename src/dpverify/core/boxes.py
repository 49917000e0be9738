"""Real-valued records: `box`, and the neighbour spaces that are made from one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from dpverify.core.errors import InputError, Undecided
from dpverify.core.neighbours import Block, Neighbours, exact_number, whole_number

MAX_NUMBERS = 2_000
#: How the variables that stand for data begin. No parameter's name may.
PREFIX = "record_"

#: The least and the greatest value, each None if there is none.
Range = tuple[Fraction | None, Fraction | None]


@dataclass(frozen=True)
class Box:
    """Every real number from `low` to `high`, or with a `size` every tuple of that many."""

    low: Fraction | None
    high: Fraction | None
    size: int | None

    def __str__(self) -> str:
        left = "(-oo" if self.low is None else f"[{self.low}"
        right = "oo)" if self.high is None else f"{self.high}]"
        return f"{left}, {right}{f'^{self.size}' if self.size else ''}"

    def datasets(self, min_size: int, max_size: int) -> RealSpace:
        return RealSpace(self, min_size, max_size)

    def answers(self, size: int, distance: Fraction) -> RealSpace:
        if self.size is not None or not distance:
            raise InputError("each_within needs box(low, high) with no size, and distance > 0.")
        return RealSpace(self, size, size, distance)


def box(low: Any, high: Any, size: int | None = None) -> Box:
    """The records that are real numbers from `low` to `high`, or tuples of `size` of them.

    The ends are included, and may be infinite. The mechanism gets the numbers as floats.
    """
    least, most = (
        None if isinstance(end, float) and end == far else Fraction(exact_number(end, "Box ends"))
        for end, far in ((low, -math.inf), (high, math.inf))
    )
    if least is not None and most is not None and least >= most:
        raise InputError(f"box needs low < high, but got low={low!r} and high={high!r}.")
    return Box(least, most, None if size is None else whole_number(size, "A box's size", 1))


def read_box(text: str) -> Box | None:
    """The box that text such as `box(0, 1, 3)` spells, or None if it is something else."""
    inside = text.strip().removeprefix("box(")
    if inside == text.strip():
        return None
    infinite = {"inf": math.inf, "oo": math.inf, "-inf": -math.inf, "-oo": -math.inf}
    try:
        low, high, *rest = (word.strip() for word in inside.removesuffix(")").split(","))
        (size,) = [int(word.removeprefix("size=")) for word in rest] if rest else (None,)
        ends = [infinite.get(word) or _number(word) for word in (low, high)]
    except (ValueError, OverflowError, ZeroDivisionError):
        raise InputError(f"Write box(LOW, HIGH) or box(LOW, HIGH, SIZE), not {text!r}.") from None
    return box(ends[0], ends[1], size)


def _number(word: str) -> Fraction | float:
    return Fraction(word) if "/" in word else float(word)


@lru_cache(maxsize=4096)
def _as_float(x: Fraction) -> Fraction | float:
    return float(x) if exact_number(float(x), "") == x else x


class Move(NamedTuple):
    """One way to go from a dataset of `size` records to a neighbour with `other_size`."""

    size: int
    other_size: int
    #: Which record is replaced or removed; None if all move.
    position: int | None
    #: Each number of the neighbour is the sum of these variables.
    other: tuple[tuple[str, ...], ...]
    ranges: Mapping[str, Range]


@dataclass(frozen=True)
class RealSpace(Neighbours):
    """Tuples of records in a box. With a `distance`, every one moves by at most that.

    Otherwise one size means that a record is replaced, and several that one is added or removed.
    """

    box: Box
    min_size: int
    max_size: int
    distance: Fraction | None = None

    def __post_init__(self) -> None:
        if self.max_size * self.width > MAX_NUMBERS:
            raise InputError(
                f"A dataset would hold {self.max_size * self.width:,} real numbers; "
                f"the limit is {MAX_NUMBERS:,}."
            )

    def __str__(self) -> str:
        if self.distance is not None:
            return f"{self.max_size} answers in {self.box}, each moving by at most {self.distance}"
        if self.min_size == self.max_size:
            return f"datasets of {self.max_size} out of {self.box}, one replaced"
        sizes = f"{self.min_size} to {self.max_size}"
        return f"datasets of {sizes} out of {self.box}, one added or removed"

    @property
    def inputs(self) -> Sequence[Any]:
        return ()

    def blocks(self) -> Iterator[Block]:
        raise Undecided("real-valued records cannot be listed; use a grid of values for this")

    @property
    def pair_count(self) -> int:
        """Zero, as the pairs cannot be counted."""
        return 0

    @property
    def width(self) -> int:
        return self.box.size or 1

    @property
    def sizes(self) -> range:
        return range(self.min_size, self.max_size + 1)

    def record(self, position: int | str) -> list[str]:
        """The variables that stand for one record."""
        return [f"{PREFIX}{position}_{i}" for i in range(self.width)]

    def ranges(self, size: int) -> dict[str, Range]:
        """The variables of a dataset, in order."""
        ends = self.box.low, self.box.high
        return {name: ends for position in range(size) for name in self.record(position)}

    def data(self, numbers: Iterable[Any]) -> tuple[Any, ...]:
        """The dataset that holds these numbers."""
        flat, width = tuple(numbers), self.box.size
        return tuple(flat[i : i + width] for i in range(0, len(flat), width)) if width else flat

    def dataset(self, numbers: Iterable[Fraction]) -> tuple[Any, ...]:
        """As `data`, with floats wherever a float stands for exactly that number."""
        return self.data(map(_as_float, numbers))

    def numbers(self, data: tuple[Any, ...]) -> dict[str, Fraction]:
        """The exact value of each variable on a dataset."""
        flat = (x for record in data for x in record) if self.box.size else data
        exact = (Fraction(exact_number(x, "")) for x in flat)
        return dict(zip(self.ranges(len(data)), exact, strict=True))

    def are_adjacent(self, a: Sequence[Fraction], b: Sequence[Fraction]) -> bool:
        """Whether these are the numbers of two adjacent datasets."""
        low, high = self.box.low, self.box.high
        if any(low is not None and x < low or high is not None and x > high for x in (*a, *b)):
            return False
        if not {len(a), len(b)} <= {size * self.width for size in self.sizes}:
            return False
        small, large = sorted((self.data(a), self.data(b)), key=len)
        if self.distance is not None:
            return all(abs(x - y) <= self.distance for x, y in zip(a, b, strict=True))
        if self.min_size == self.max_size:
            return sum(x != y for x, y in zip(small, large, strict=True)) <= 1
        return any(large[:i] + large[i + 1 :] == small for i in range(len(large)))

    def moves(self) -> Iterator[Move]:
        """Every adjacent pair, in one order or the other, comes from one of these."""
        for size in self.sizes:
            ranges = self.ranges(size)
            if self.distance is not None:
                shifts = {f"{name}_shift": (-self.distance, self.distance) for name in ranges}
                other = tuple(zip(ranges, shifts, strict=True))
                yield Move(size, size, None, other, {**ranges, **shifts})
            elif self.min_size == self.max_size or size > self.min_size:
                new = self.record("new") * (self.min_size == self.max_size)
                wider = {**ranges, **dict.fromkeys(new, (self.box.low, self.box.high))}
                for position in range(size):
                    names = list(ranges)
                    names[position * self.width : (position + 1) * self.width] = new
                    yield Move(size, size - (not new), position, tuple(zip(names)), wider)

    def to_json(self) -> dict[str, Any]:
        numbers = {"low": self.box.low, "high": self.box.high, "distance": self.distance}
        texts = {key: None if value is None else str(value) for key, value in numbers.items()}
        sizes = [self.min_size, self.max_size]
        return {"rule": "box", **texts, "size": self.box.size, "sizes": sizes}

    @staticmethod
    def from_json(data: dict[str, Any]) -> RealSpace:
        low, high = (
            far if data[key] is None else Fraction(data[key])
            for key, far in (("low", -math.inf), ("high", math.inf))
        )
        records, (smallest, largest) = box(low, high, data["size"]), data["sizes"]
        largest = whole_number(largest, "size", max(1, whole_number(smallest, "min_size", 0)))
        if data["distance"] is None:
            return records.datasets(smallest, largest)
        return records.answers(largest, abs(Fraction(data["distance"])))
