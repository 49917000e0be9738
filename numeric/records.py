"""Picks datasets out of a box: some to cross-check on, and adjacent ones that are far apart."""

import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from dpverify.core.boxes import Move, Range, RealSpace

Numbers = dict[str, Fraction]
Pair = tuple[Any, Any]

#: How far an unbounded range is followed, how many steps a climb takes, and marks a step tries.
_REACH, _STEPS, _MAX_MARKS = 8, 150, 8


def _ends(ends: Range, marks: Sequence[Fraction] = ()) -> tuple[Fraction, Fraction]:
    """A missing end is put beyond the other one, and beyond all `marks`."""
    low, high = ends
    known = [x for x in (low, high) if x is not None] or [Fraction(0)]
    least, most = min([*known, *marks]) - _REACH, max([*known, *marks]) + _REACH
    return least if low is None else low, most if high is None else high


def scattered(space: RealSpace, size: int, count: int) -> Iterator[Numbers]:
    """Datasets inside the box, at a corner, and bunched at levels across it, in turn."""
    rng, (low, high) = random.Random(size), _ends((space.box.low, space.box.high))
    levels = [low + (high - low) * mark / 64 for mark in range(65)]
    for turn in range(count):
        level = rng.randrange(61)
        marks = (range(1, 64), (0, 64), range(level, level + 5))[turn % 3]
        yield {x: levels[rng.choice(marks)] for x in space.ranges(size)}


def pair_at(space: RealSpace, move: Move, chosen: Numbers) -> Pair:
    """The adjacent datasets with these numbers, and the least allowed one for each other."""
    numbers = {
        name: chosen[name] if name in chosen else _ends(ends)[0]
        for name, ends in move.ranges.items()
    }
    other = [sum((numbers[name] for name in names), Fraction(0)) for names in move.other]
    for end, clip in ((space.box.low, max), (space.box.high, min)):
        other = other if end is None else [clip(x, end) for x in other]
    return space.dataset(numbers[x] for x in space.ranges(move.size)), space.dataset(other)


def far_pairs(
    space: RealSpace,
    move: Move,
    loss: Callable[[Pair], float],
    marks: Sequence[Fraction] = (),
    steps: int = _STEPS,
) -> Iterator[Pair]:
    """Adjacent pairs with a large `loss`, by climbing from a few starts, on a grid and `marks`.

    A climb first changes the records that stay all together, and then number by number.
    """
    singles = [[name] for name in move.ranges]
    groups = singles
    if move.position is not None:
        stay = [space.record(t) for t in range(move.size) if t != move.position]
        together = [list(column) for column in zip(*stay, strict=True)]
        alone = set(move.ranges).difference(*stay)
        groups = [[name] for name in move.ranges if name in alone] + together
    rng, ends = random.Random(0), {name: _ends(x, marks) for name, x in move.ranges.items()}
    shares = (0, 8) if len(groups) > 12 else (0, 8, 4, 2, 6)
    for start in range(4):
        numbers = {name: a if start == 0 else b for name, (a, b) in ends.items()}
        for group in groups if start > 1 else ():
            a, b = ends[group[0]]
            numbers |= dict.fromkeys(group, a + (b - a) * rng.randrange(9) / 8)
        best = loss(pair_at(space, move, numbers))
        for group in [*groups, *groups, *(singles if start else ())][: min(steps, _STEPS)]:
            a, b = ends[group[0]]
            between = [x for x in marks if a < x < b][:_MAX_MARKS]
            for value in (*(a + (b - a) * share / 8 for share in shares), *between):
                if (tried := numbers | dict.fromkeys(group, value)) == numbers:
                    continue
                if (found := loss(pair_at(space, move, tried))) > best * (1 + 1e-12):
                    best, numbers = found, tried
        yield pair_at(space, move, numbers)


def widest(space: RealSpace, move: Move, marks: Sequence[Fraction] = ()) -> Iterator[Pair]:
    """The longest moves."""
    stay = space.ranges(move.size) if move.size == move.other_size else {}
    for side in (0, 1):
        ends = {x: _ends(y, marks) for x, y in move.ranges.items()}
        yield pair_at(space, move, {x: ends[x][side if x in stay else 1 - side] for x in ends})
