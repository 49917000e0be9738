"""Looks for choices that meet the conditions: by sampling, then by narrowing the gap."""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import cast

from dpverify.core.enclose import integer
from dpverify.numeric.search.simple import SIMPLE
from dpverify.numeric.search.space import Choice, Score, Space, moved

Line = Callable[[float], Choice]
#: A score's place in the order that a descent follows.
Rank = tuple[int, float]

_GOLDEN = (3 - math.sqrt(5)) / 2
_FAR_OUT = (14, 17, 21, 27, 35, 50, 80, 150, 300, 700, math.inf)
#: After this many generic choices in a row with equal sides, the sides are taken to be identical.
_FLAT_AFTER = 5
#: A minimum below this gap may be a place where the sides touch.
_TOUCH = 1e-9
_COUNTED = 2048


class Hunt:
    """One seeded search. It spends about `budget` units of the tape's work."""

    def __init__(self, space: Space, budget: float) -> None:
        self.space, self.budget = space, budget
        self._random = random.Random(0)
        self._scores: dict[tuple[object, ...], Score] = {}
        self._found: list[Choice] = []
        self._flat = 0

    @property
    def spent(self) -> float:
        return self.space.tape.work / self.budget

    def choices(self, thorough: bool) -> Iterator[Choice]:
        """Choices that meet the conditions, or at which a near one with equal sides might."""
        size = len(self.space.axes)
        starts: list[tuple[Rank, int, Choice]] = []
        for choice in self._samples(size):
            rank = self._rank(choice)
            starts.append((rank, len(starts), choice))
            yield from self._take()
            if self.spent > (0.4 if thorough or size == 1 else 1) or not size:
                break
        if size == 1:
            for step in (1.0, 1 / 7, 1 / 47) if thorough else (1.0,):
                yield from self.scan((0.0,), 0, grid(step))
                if step == 1 and thorough and self.space.axes[0].whole:
                    yield from self._count()
        elif size:
            yield from self._descents([choice for *_, choice in sorted(starts)])

    def scan(self, choice: Choice, axis: int, places: Sequence[float]) -> Iterator[Choice]:
        """Like `choices`, along one axis."""
        self._scan(partial(moved, choice, axis), places, 12)
        return self._take()

    def _count(self) -> Iterator[Choice]:
        """The first integers one by one, since a claim about them may fail at just one."""
        low, high = (end and integer(end.ball) for end in self.space.ends[0])
        start = low if low is not None else high or 0
        signs = (1,) if low is not None else (-1,) if high is not None else (1, -1)
        limit = self.spent + 0.25
        for step, sign in itertools.product(range(_COUNTED), signs):
            if self.spent > limit:
                return
            self._rank((Fraction(start + sign * step),))
            yield from self._take()

    def _take(self) -> Iterator[Choice]:
        found, self._found = self._found, []
        return iter(found)

    def _rank(self, choice: Choice) -> Rank:
        # A coordinate and an exact value can be equal, yet mean different places.
        key = tuple(t.as_integer_ratio() if isinstance(t, Fraction) else t for t in choice)
        score = self._scores.get(key)
        self.space.tape.work += 10
        if score is None:
            score = self._scores[key] = self.space.score(choice)
            if not score.unmet:
                self._found.append(choice)
            self._notice_flatness(choice, score)
        # Equal sides are a dead end for a descent: nothing near them is better.
        return score.unmet, score.gap or math.inf

    def _notice_flatness(self, choice: Choice, score: Score) -> None:
        if self._flat >= 0 and score.unmet == 1 and score.gap < math.inf:
            generic = all(isinstance(t, float) and 0 < abs(t) < 5 for t in choice)
            self._flat = -1 if score.gap else self._flat + generic
            if self._flat == _FLAT_AFTER:
                self._flat, self.space.precisions = -1, (192,)
                self.budget = min(self.budget, self.space.tape.work + self.budget / 12)

    def _samples(self, size: int) -> Iterator[Choice]:
        """The centre and ordinary places first, then ever wilder mixtures."""
        draw = self._random
        yield (0.0,) * size
        for _ in range(_FLAT_AFTER + 1):
            yield tuple(draw.uniform(-3, 3) for _ in range(size))
        if size == 1:
            yield from ((t,) for t in (-math.inf, math.inf))
            yield from ((x,) for x in SIMPLE if self._fits(0, x))
            return
        for t in (3.0, -3.0, math.inf, -math.inf, 8.0, -8.0):
            yield (t,) * size
        for turn in itertools.count():
            # A shared scale makes several variables tiny or huge together.
            reach = (2, 5, 2, 12, 5, 30, 12, 90 if turn % 64 < 56 else 600)[turn % 8]
            shared = draw.uniform(0, reach)
            yield tuple(self._draw(axis, reach, shared) for axis in range(size))

    def _draw(self, axis: int, reach: float, shared: float) -> float | Fraction:
        draw = self._random
        kind, sign = draw.random(), draw.choice((-1, 1))
        if kind < 0.2:
            return sign * math.inf
        if kind < (0.6 if reach == 2 else 0.25):
            x = SIMPLE[int(len(SIMPLE) * draw.random() ** 2)]
            low, high = (end and float(end.ball) for end in self.space.ends[axis])
            inside = (low is None or low <= x) and (high is None or x <= high)
            return x if self._fits(axis, x) and (inside or draw.random() < 0.1) else 0.0
        if kind < 0.45:
            return draw.uniform(-3, 3)
        return sign * shared + draw.uniform(-1, 1) if kind < 0.75 else draw.uniform(-reach, reach)

    def _fits(self, axis: int, x: Fraction) -> bool:
        return x.denominator == 1 or not self.space.axes[axis].whole

    def _descents(self, starts: list[Choice]) -> Iterator[Choice]:
        """From the best samples and from ordinary places in turn.

        The gap often closes towards a limit where the claim is tight but true. Descents that
        are confined to moderate scales are not drawn there.
        """
        size = len(starts[0])
        for turn in itertools.count():
            if self.spent > 1:
                return
            reach = (3, 12, 3, 6, 50)[turn % 5]
            start: Choice = tuple(self._draw(axis, 2, 0) for axis in range(size))
            if turn % 5 in (1, 4):
                start = starts[min(turn // 5 * 2 + turn % 5 // 4, len(starts) - 1)]
            places = [-math.inf, *(reach * k * abs(k) / 36 for k in range(-6, 7)), math.inf]
            for axis in self._random.sample(range(size), size):
                line = partial(moved, start, axis)
                start = min(start, line(self._scan(line, places, 2)), key=self._rank)
                yield from self._take()
            if turn % 5 in (0, 1):
                self._follow_valley(start, reach + 3)
                yield from self._take()

    def _follow_valley(self, choice: Choice, reach: float) -> None:
        """Powell's method: search along the axes, then along the moves that they add up to."""
        free = [i for i, t in enumerate(choice) if isinstance(t, float) and abs(t) < reach]
        directions = [{i: 0.3} for i in free]
        for _ in range(3 * len(free) * (len(free) > 1)):
            before = choice
            for direction in directions:
                choice = self._slide(choice, direction, reach)
            move = {i: cast(float, choice[i]) - cast(float, before[i]) for i in free}
            choice = self._slide(choice, move, reach)
            directions = [*directions[1:], move]
            if self._found or _alike(self._rank(choice), self._rank(before)):
                return

    def _slide(self, origin: Choice, direction: dict[int, float], reach: float) -> Choice:
        def line(s: float) -> Choice:
            return tuple(
                max(-reach, min(reach, t + s * direction[i]))
                if i in direction and isinstance(t, float)
                else t
                for i, t in enumerate(origin)
            )

        a, b, c = -1.0, 0.0, 1.0
        if self._rank(line(a)) < self._rank(line(c)):
            a, c = c, a
        while abs(c) < 1000 and self.spent < 1 and self._rank(line(c)) < self._rank(line(b)):
            a, b, c = b, c, 3 * c
        return line(self._narrow(line, a, b, c))

    def _scan(self, line: Line, places: Sequence[float], most: int) -> float:
        """The best place, once the `most` deepest dips between `places` have been narrowed."""
        ranks: dict[float, Rank] = {}
        for t in sorted(places, key=lambda t: abs(t) if abs(t) < math.inf else 0):
            if self.spent < 1 or not ranks:
                ranks[t] = self._rank(line(t))
        seen = sorted(t for t in ranks if math.isfinite(t))
        dips = [
            (ranks[b], a, b, c)
            for a, b, c in zip(seen, seen[1:], seen[2:], strict=False)
            if ranks[a] > ranks[b] <= ranks[c] or (ranks[b][1] == math.inf and ranks[b][0] == 1)
            if ranks[b][0] and min(ranks[a], ranks[c])[1] < math.inf
        ]
        narrowed = [self._narrow(line, a, b, c) for _, a, b, c in sorted(dips)[:most]]
        return min([*ranks, *narrowed], key=lambda t: self._rank(line(t)))

    def _narrow(self, line: Line, a: float, b: float, c: float) -> float:
        """Golden-section search for the least gap between `a` and `c`, starting from `b`."""
        at_a, at_b, at_c = (self._rank(line(t)) for t in (a, b, c))
        for _ in range(70):
            if self.spent > 1 or not at_b[0] or (_alike(at_b, at_a) and _alike(at_b, at_c)):
                break
            if abs(a - b) > abs(c - b):
                a, at_a, c, at_c = c, at_c, a, at_a
            if abs(c - b) < 1e-13:
                break
            t = b + _GOLDEN * (c - b)
            if (at_t := self._rank(line(t))) < at_b:
                a, at_a, b, at_b = b, at_b, t, at_t
            else:
                c, at_c = t, at_t
        if at_b[0] and (at_b[1] < _TOUCH or abs(c - a) < 1e-9):
            self._found.append(line(b))
        return b


def grid(step: float) -> list[float]:
    """Coordinates `step` apart at ordinary scales, and sparser beyond."""
    inner = [step * k for k in range(1, int(6 / step) + 1)]
    outer = [6 + 2 * step * k for k in range(1, int(3 / step) + 1)]
    half = [*inner, *outer, *map(float, _FAR_OUT)]
    return [*(-t for t in reversed(half)), 0.0, *half]


def _alike(a: Rank, b: Rank) -> bool:
    return a == b or (a[0] == b[0] and abs(a[1] - b[1]) < 1e-3 * min(a[1], 1))
