"""Neighbour rules: which inputs a privacy claim covers, and which of them are adjacent."""

from __future__ import annotations

import itertools
import math
import numbers
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dpverify.core.errors import InputError
from dpverify.core.floats import meant_by

if TYPE_CHECKING:
    from dpverify.core.boxes import Box

MAX_INPUTS = 500_000
MAX_STEPS = 100_000_000
MAX_SIZE = 10_000

Vector = tuple[int | Fraction, ...]
#: Every input in the first list is adjacent to every other input in the second, both ways.
Block = tuple[Sequence[int], Sequence[int]]


class Neighbours(ABC):
    """A finite set of inputs with a symmetric adjacency relation."""

    @property
    @abstractmethod
    def inputs(self) -> Sequence[Any]:
        """Each value of `data`, smallest first."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """All adjacent pairs, as positions in `inputs`."""

    @property
    @abstractmethod
    def pair_count(self) -> int:
        """The number of ordered pairs of different, adjacent datasets."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """What `from_json` needs to list the same pairs, with records as they print."""


@dataclass(frozen=True)
class Datasets(Neighbours):
    """Tuples of records. One size means that a record is replaced; several, added or removed."""

    records: tuple[Any, ...]
    min_size: int
    max_size: int
    statistic: tuple[Vector, ...] | None = None
    as_floats: bool = False

    def __str__(self) -> str:
        count = f"{len(self.records):,} possible records"
        if self.min_size == self.max_size:
            return f"datasets of {self.max_size} out of {count}, one replaced"
        return (
            f"datasets of {self.min_size} to {self.max_size} out of {count}, one added or removed"
        )

    @property
    def pair_count(self) -> int:
        k = len(self.records)
        if self.min_size == self.max_size:
            return int(k**self.max_size * self.max_size * (k - 1))
        # Inserting into a tuple of n gives (n + 1)(k - 1) + 1 different tuples.
        # Times k**n, that is (n + 1) k**(n + 1) - n k**n, so the sum over sizes telescopes.
        return int(2 * (self.max_size * k**self.max_size - self.min_size * k**self.min_size))

    @cached_property
    def inputs(self) -> Sequence[Any]:
        if self.statistic is None:
            return [tuple(self.records[i] for i in key) for key in self._positions]
        return [tuple(map(float, key)) if self.as_floats else key for key in self._positions]

    def blocks(self) -> Iterator[Block]:
        position = self._positions
        if self.min_size == self.max_size:
            for key in self._levels[self.max_size - 1]:
                for grown in self._extensions(key):
                    clique = [position[other] for other in grown]
                    yield clique, clique
        else:
            for level in self._levels[self.min_size : self.max_size]:
                for key in level:
                    for grown in self._extensions(key):
                        yield [position[key]], [position[other] for other in grown]

    def to_json(self) -> dict[str, Any]:
        vectors = self.statistic and [[str(x) for x in vector] for vector in self.statistic]
        return {
            "rule": "replace_one" if self.min_size == self.max_size else "add_remove",
            "records": [shown(record) for record in self.records],
            "sizes": [self.min_size, self.max_size],
            "statistic": vectors,
        }

    def _extensions(self, key: Vector) -> list[list[Vector]]:
        """For each place where a record can go, the dataset with each record put there."""
        if self.statistic is not None:
            return [[tuple(map(operator.add, key, vector)) for vector in self.statistic]]
        choices = range(len(self.records))
        return [[(*key[:i], r, *key[i:]) for r in choices] for i in range(len(key) + 1)]

    @cached_property
    def _levels(self) -> list[list[Any]]:
        """The datasets of each size: tuples of record positions, or sums of the statistic."""
        k = len(self.records)
        if self.statistic is None:
            hint = "Use a smaller size, or pass statistic= if the mechanism only needs a sum."
            count = sum(k ** min(n, 64) for n in range(self.min_size, self.max_size + 1))
            _check_size(count, count * self.max_size * k, hint)
            return [list(itertools.product(range(k), repeat=n)) for n in range(self.max_size + 1)]
        levels: list[list[Any]] = [[(0,) * len(self.statistic[0])]]
        steps = 0
        for _ in range(self.max_size):
            steps += 20 * len(levels[-1]) * k
            _check_size(len(levels[-1]), steps, "Use a smaller size or a coarser statistic.")
            levels.append(sorted({new for key in levels[-1] for new in self._extensions(key)[0]}))
        return levels

    @cached_property
    def _positions(self) -> dict[Any, int]:
        keys = dict.fromkeys(key for level in self._levels[self.min_size :] for key in level)
        _check_size(len(keys), 0, "Use a smaller size.")
        return {key: position for position, key in enumerate(keys)}


@dataclass(frozen=True)
class Answers(Neighbours):
    """Tuples of query answers, each of which moves by at most `distance`."""

    values: tuple[Any, ...]
    size: int
    distance: Fraction

    def __str__(self) -> str:
        values = ", ".join(map(shown, self.values))
        return f"{self.size} answers in {{{values}}}, each moving by at most {self.distance}"

    @cached_property
    def _close(self) -> list[list[int]]:
        _check_size(0, 100 * len(self.values) ** 2, "Use fewer values.")
        exact = [Fraction(exact_number(value, "each_within's values")) for value in self.values]
        return [[j for j, b in enumerate(exact) if abs(a - b) <= self.distance] for a in exact]

    @property
    def pair_count(self) -> int:
        return int(sum(map(len, self._close)) ** self.size - len(self.values) ** self.size)

    @cached_property
    def inputs(self) -> Sequence[Any]:
        _check_size(len(self.values) ** self.size, self.pair_count, "Use fewer answers or values.")
        return list(itertools.product(self.values, repeat=self.size))

    def blocks(self) -> Iterator[Block]:
        k = len(self.values)
        # Values with the same close values share a block: {0, 1} gives a single one.
        groups: dict[tuple[int, ...], list[int]] = {}
        for i, close in enumerate(self._close):
            groups.setdefault(tuple(close), []).append(i)
        for choice in itertools.product(groups.items(), repeat=self.size):
            left, right = [0], [0]
            for close_values, members in choice:
                left = [k * position + i for position in left for i in members]
                right = [k * position + j for position in right for j in close_values]
            yield left, right

    def to_json(self) -> dict[str, Any]:
        values = [str(exact_number(value, "each_within's values")) for value in self.values]
        distance = str(self.distance)
        return {"rule": "each_within", "values": values, "size": self.size, "distance": distance}


@dataclass(frozen=True)
class Listed(Neighbours):
    """Just the pairs given."""

    datasets: tuple[Any, ...]
    edges: tuple[tuple[int, int], ...]

    def __str__(self) -> str:
        return "the listed inputs"

    @property
    def inputs(self) -> Sequence[Any]:
        return self.datasets

    @property
    def pair_count(self) -> int:
        return 2 * len(self.edges)

    def blocks(self) -> Iterator[Block]:
        return (([a], [b]) for a, b in self.edges)

    def to_json(self) -> dict[str, Any]:
        listed = [[shown(self.datasets[a]), shown(self.datasets[b])] for a, b in self.edges]
        return {"rule": "pairs", "pairs": listed}


def replace_one(
    records: Iterable[Any] | Box, size: int, *, statistic: Callable[[Any], Any] | None = None
) -> Neighbours:
    """`data` is a tuple of `size` records, and one is replaced.

    With `statistic=g`, `data` is the sum of the vectors `g(record)`, as a tuple.
    """
    size = whole_number(size, "size", 1)
    return _datasets(records, size, size, statistic)


def add_remove(
    records: Iterable[Any] | Box,
    max_size: int,
    *,
    min_size: int = 0,
    statistic: Callable[[Any], Any] | None = None,
) -> Neighbours:
    """`data` is a tuple of `min_size` to `max_size` records, and one is added or removed."""
    min_size = whole_number(min_size, "min_size", 0)
    max_size = whole_number(max_size, "max_size", min_size + 1)
    return _datasets(records, min_size, max_size, statistic)


def each_within(
    values: Iterable[Any] | Box, size: int, distance: float | Fraction = 1
) -> Neighbours:
    """`data` is a tuple of `size` query answers, each of which moves by at most `distance`."""
    exact = Fraction(exact_number(distance, "distance"))
    if exact < 0:
        raise InputError(f"distance={distance!r} must not be negative.")
    if not isinstance(values, Iterable):
        return _as_box(values, "values").answers(whole_number(size, "size", 1), exact)
    return _not_empty(Answers(_distinct(values, "values"), whole_number(size, "size", 1), exact))


def pairs(adjacent: Iterable[tuple[Any, Any]]) -> Neighbours:
    """Just these pairs of inputs, both ways."""
    listed = _distinct(adjacent, "pairs")
    for pair in listed:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"Each item of pairs must be two inputs (a, b), but one is {pair!r}.")
    datasets = _distinct([data for pair in listed for data in pair], "pairs")
    position = {shown(data): i for i, data in enumerate(datasets)}
    ends = ((position[shown(a)], position[shown(b)]) for a, b in listed)
    edges = dict.fromkeys((min(a, b), max(a, b)) for a, b in ends if a != b)
    return _not_empty(Listed(datasets, tuple(edges)))


def from_json(data: dict[str, Any]) -> Neighbours:
    """The same space as `to_json` described. Its records are the text that they printed as."""
    if data["rule"] == "each_within":
        values = [Fraction(value) for value in data["values"]]
        return each_within(values, data["size"], Fraction(data["distance"]))
    if data["rule"] == "pairs":
        return pairs(data["pairs"])
    records, (smallest, largest) = data["records"], data["sizes"]
    statistic = None
    if data["statistic"] is not None:
        vectors = [[Fraction(x) for x in vector] for vector in data["statistic"]]
        statistic = dict(zip(records, vectors, strict=True)).__getitem__
    if data["rule"] == "replace_one" and smallest == largest:
        return replace_one(records, largest, statistic=statistic)
    if data["rule"] == "add_remove":
        return add_remove(records, largest, min_size=smallest, statistic=statistic)
    raise InputError(f"Unknown neighbour rule {data['rule']!r} for sizes {data['sizes']}.")


def shown(data: Any) -> str:
    """`data` as a person would write it, with NumPy values in full."""
    if type(data) in (tuple, list):
        inside = ", ".join(map(shown, data))
        return f"[{inside}]" if type(data) is list else f"({inside}{',' * (len(data) == 1)})"
    if isinstance(data, Fraction):
        return str(data)
    return repr(data.tolist() if hasattr(data, "tolist") else data)


def _datasets(
    possible: Iterable[Any] | Box,
    smallest: int,
    largest: int,
    statistic: Callable[[Any], Any] | None,
) -> Neighbours:
    if not isinstance(possible, Iterable):
        if statistic is not None:
            raise InputError("statistic= does not go with a box: take the sum in the mechanism.")
        return _as_box(possible, "records").datasets(smallest, largest)
    records = _distinct(possible, "records")
    if statistic is None or not records:
        return _not_empty(Datasets(records, smallest, largest))
    rows = []
    for record in records:
        try:
            row = statistic(record)
            rows.append(list(row) if isinstance(row, Iterable) else [row])
        except Exception as error:
            raise InputError(f"statistic({shown(record)}) raised {error!r}.") from error
        if len(rows[-1]) != len(rows[0]):
            raise InputError(
                f"statistic({shown(record)}) has {len(rows[-1])} entries, "
                f"but statistic({shown(records[0])}) has {len(rows[0])}."
            )
    vectors = tuple(tuple(exact_number(x, "A statistic's entries") for x in row) for row in rows)
    if smallest == largest and len(set(vectors)) == 1 or not any(map(any, vectors)):
        raise InputError("The neighbour space is empty: the statistic is the same on all datasets.")
    as_floats = any(isinstance(_plain(x), float) for row in rows for x in row)
    return _not_empty(Datasets(records, smallest, largest, vectors, as_floats))


def _as_box(value: Any, role: str) -> Box:
    from dpverify.core.boxes import Box

    if not isinstance(value, Box):
        raise InputError(f"{role}={value!r} must be a list, or a box(low, high).")
    return value


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def exact_number(value: Any, role: str) -> int | Fraction:
    value = _plain(value)
    if isinstance(value, float) and math.isfinite(value):
        value = meant_by(value) or Fraction(value)
    if not isinstance(value, numbers.Rational):
        raise InputError(f"{role} must be finite numbers, but one is {value!r}.")
    return int(value.numerator) if value.denominator == 1 else Fraction(value)


def whole_number(value: Any, role: str, least: int) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= MAX_SIZE:
        raise InputError(f"{role}={value!r} must be a whole number from {least} to {MAX_SIZE:,}.")
    return int(value)


def _distinct(items: Iterable[Any], role: str) -> tuple[Any, ...]:
    if not isinstance(items, Iterable):
        raise InputError(f"{role}={items!r} must be a list.")
    found: dict[str, Any] = {}
    ordered = sorted(items, key=shown) if isinstance(items, set | frozenset) else items
    for count, item in enumerate(ordered):
        _check_size(count, 0, f"Use fewer {role}.")
        first = found.setdefault(shown(item), item)
        if first is not item and not _same(first, item):
            raise InputError(f"Two different {role} print as {shown(item)}; give them a full repr.")
    return tuple(found.values())


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return all(map(_same, a, b))
    return (_plain(a) == _plain(b)) is True


def _not_empty(space: Neighbours) -> Neighbours:
    if space.pair_count <= 0:
        raise InputError(f"The neighbour space is empty: no two inputs are adjacent among {space}.")
    return space


def _check_size(inputs: int, steps: int, hint: str) -> None:
    if inputs > MAX_INPUTS or steps > MAX_STEPS:
        limit = f"{MAX_INPUTS:,} inputs" if inputs > MAX_INPUTS else f"{MAX_STEPS:,} steps"
        raise InputError(f"The neighbour space is too large to walk: it is past {limit}. {hint}")
