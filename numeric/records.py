"""Picks datasets out of a box: some to cross-check on, and adjacent ones that are far apart."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from dpverify.core.boxes import Move, Range, RealSpace
from dpverify.core.neighbours import exact_number

Numbers = dict[str, Fraction]
Pair = tuple[Any, Any]

#: How far an unbounded range is followed, and how many steps a climb may take.
_REACH, _STEPS = 8, 150


def _ends(ends: Range) -> tuple[Fraction, Fraction]:
    low, high = ends
    if low is None:
        low = Fraction(-_REACH) if high is None else high - _REACH
        return low, Fraction(_REACH) if high is None else high
    return low, low + _REACH if high is None else high


def dataset(space: RealSpace, numbers: Sequence[Fraction]) -> Any:
    """The numbers as floats, wherever a float stands for exactly that number."""
    return space.data(float(x) if exact_number(float(x), "") == x else x for x in numbers)


def scattered(space: RealSpace, size: int, count: int) -> Iterator[Numbers]:
    """Datasets inside the box, at a corner, and bunched at levels across it, in turn."""
    rng, (low, high) = random.Random(size), _ends((space.box.low, space.box.high))
    for turn in range(count):
        level = rng.randrange(61)
        marks = (range(1, 64), (0, 64), range(level, level + 5))[turn % 3]
        yield {x: low + (high - low) * rng.choice(marks) / 64 for x in space.ranges(size)}


def pair_at(space: RealSpace, move: Move, chosen: Numbers) -> Pair:
    """The adjacent datasets with these numbers, and the least allowed one for each other."""
    numbers = {
        name: chosen[name] if name in chosen else _ends(ends)[0]
        for name, ends in move.ranges.items()
    }
    other = [sum((numbers[name] for name in names), Fraction(0)) for names in move.other]
    for end, clip in ((space.box.low, max), (space.box.high, min)):
        other = other if end is None else [clip(x, end) for x in other]
    return dataset(space, [numbers[x] for x in space.ranges(move.size)]), dataset(space, other)


def far_pairs(
    space: RealSpace, move: Move, masses: Callable[[Any], Mapping[Any, float]]
) -> Iterator[Pair]:
    """Adjacent pairs with a large privacy loss, by climbing from a few starts.

    A climb first changes the records that stay all together, and then number by number.
    """
    known: dict[Any, Mapping[Any, float]] = {}

    def loss(numbers: Numbers) -> float:
        pair = pair_at(space, move, numbers)
        p, q = (known.get(x) or known.setdefault(x, masses(x)) for x in pair)
        logs = ([math.log(max(law.get(y, 0), 1e-300)) for law in (p, q)] for y in {**p, **q})
        return max((abs(a - b) for a, b in logs), default=0) if p and q else 0

    singles = [[name] for name in move.ranges]
    groups = singles
    if move.position is not None:
        stay = [space.record(t) for t in range(move.size) if t != move.position]
        together = [list(column) for column in zip(*stay, strict=True)]
        alone = set(move.ranges).difference(*stay)
        groups = [[name] for name in move.ranges if name in alone] + together
    rng, ends = random.Random(0), {name: _ends(x) for name, x in move.ranges.items()}
    for start in range(4):
        numbers = {name: a if start == 0 else b for name, (a, b) in ends.items()}
        for group in groups if start > 1 else ():
            a, b = ends[group[0]]
            numbers |= dict.fromkeys(group, a + (b - a) * rng.randrange(9) / 8)
        best, shares = loss(numbers), (0, 8) if len(groups) > 12 else (0, 8, 4, 2, 6)
        for group in [*groups, *groups, *(singles if start else ())][:_STEPS]:
            a, b = ends[group[0]]
            for share in shares:
                tried = numbers | dict.fromkeys(group, a + (b - a) * share / 8)
                if tried != numbers and (found := loss(tried)) > best * (1 + 1e-12):
                    best, numbers = found, tried
        yield pair_at(space, move, numbers)
    if not any(known.values()):
        yield from _widest(space, move)


def _widest(space: RealSpace, move: Move) -> Iterator[Pair]:
    """The longest moves, for outputs that hold noise: they have no masses to climb on."""
    stay = space.ranges(move.size) if move.size == move.other_size else {}
    for side in (0, 1):
        ends = {x: _ends(ends)[side if x in stay else 1 - side] for x, ends in move.ranges.items()}
        yield pair_at(space, move, ends)
