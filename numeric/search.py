"""Finds simple exact points at which conditions certainly hold."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

from flint import fmpq

from dpverify.core import formula as f
from dpverify.core.enclose import enclose, holds
from dpverify.core.formula import Formula

_SIMPLE = "1 2 1/2 3 3/4 1/4 3/2 4 5 1/10 10 9/10 7 20 50 100 1/100 200 500 1000 1/1000"
_GENERIC = "0.731 1.913 0.157 3.109 0.853 0.0271"
_MAX_POINTS = 3000


def find_point(
    conditions: Sequence[Formula], names: Sequence[str] = (), integers: Collection[str] = ()
) -> dict[str, Formula] | None:
    """The simplest point found at which all `conditions` hold. It gives `names` values too."""
    return next(_points(conditions, names, integers, []), None)


def generic_points(
    conditions: Sequence[Formula], names: Sequence[str], count: int
) -> list[dict[str, Formula]]:
    """Up to `count` points of moderate size, away from special values where that is possible."""
    preferred = [Fraction(text) for text in _GENERIC.split()]
    return list(itertools.islice(_points(conditions, names, (), preferred), count))


def _points(
    conditions: Sequence[Formula],
    names: Sequence[str],
    integers: Collection[str],
    preferred: list[Fraction],
) -> Iterator[dict[str, Formula]]:
    names = list(dict.fromkeys([*names, *f.names_in(*conditions)]))
    ladders = []
    for position, name in enumerate(names):
        own = [c for c in conditions if c.names == (name,)]
        turn = position % max(len(preferred), 1)
        values = dict.fromkeys([*preferred[turn:], *preferred[:turn], *_ladder(own)])
        whole = (x for x in values if name not in integers or x.denominator == 1)
        ladders.append(_Lazy(x for x in map(f.number, whole) if _all_hold(own, {name: x})))
    shared = [c for c in conditions if len(c.names) != 1]
    tried = 0
    for level in itertools.count():
        columns = [ladder.first(level + 1) for ladder in ladders]
        if level >= max(map(len, columns), default=1):
            return
        for positions in itertools.product(*(range(len(column)) for column in columns)):
            if max(positions, default=0) == level:
                point = {n: c[i] for n, c, i in zip(names, columns, positions, strict=True)}
                if _all_hold(shared, point):
                    yield point
                if (tried := tried + 1) > _MAX_POINTS:
                    return


class _Lazy:
    def __init__(self, values: Iterator[Formula]) -> None:
        self._values = values
        self._seen: list[Formula] = []

    def first(self, count: int) -> list[Formula]:
        self._seen += itertools.islice(self._values, count - len(self._seen))
        return self._seen


def _all_hold(conditions: Sequence[Formula], point: dict[str, Formula]) -> bool:
    return all(holds(condition, point, (64, 512)) for condition in conditions)


def _ladder(conditions: Sequence[Formula]) -> list[Fraction]:
    """Simple values, the numbers that the conditions name, points between those, extremes."""
    sides = (enclose(side, {}) for c in conditions for side in c.args if not side.names)
    ends = sorted({Fraction(int(x.p), int(x.q)) for x in sides if isinstance(x, fmpq)})
    between = [a + (b - a) * k / 4 for a, b in itertools.pairwise(ends) for k in (2, 1, 3)]
    scales = [Fraction(10) ** (sign * k) for k in (4, 5, 6, 9, 12, 20) for sign in (1, -1)]
    beside = [x + sign * step for x in ends for step in (1, *scales) for sign in (1, -1)]
    simple = [Fraction(text) for text in _SIMPLE.split()]
    return [*simple, Fraction(0), *(-x for x in simple), *ends, *between, *scales, *beside]
