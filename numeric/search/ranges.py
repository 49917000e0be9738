"""Where a claim in one variable holds. This is an estimate from samples, and proves nothing."""

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction

from dpverify.core import formula as f
from dpverify.core.enclose import holds
from dpverify.core.formula import Formula
from dpverify.numeric.search import simple
from dpverify.numeric.search.hunting import Hunt, grid
from dpverify.numeric.search.space import Choice, Score, Space

#: With more pieces than this, samples have probably missed some, and no range is given.
_MAX_PIECES = 4
_BUDGET = 150_000
_DIGITS = 4
#: Between these sizes, sides that cannot be computed are undefined, and sides that cannot be
#: told apart are equal. Beyond them, they are taken to be out of reach.
_SMALL, _LARGE = 1e-30, 200


@dataclass(frozen=True)
class Range:
    """Each piece is a few conditions with the variable on the left. No pieces means nowhere."""

    pieces: tuple[tuple[Formula, ...], ...]

    def __str__(self) -> str:
        return " or ".join(map(_piece_text, self.pieces)) or "no value"


def holding_range(
    links: Sequence[Formula],
    given: Sequence[Formula],
    integers: Collection[str] = (),
    also: Iterable[Fraction] = (),
) -> Range | None:
    """The values that meet `given` and `links`, with inexact ends rounded inward.

    It is None unless `links` have one variable, and `given` tie it to no other. The values in
    `also` are among those tried.
    """
    names = f.names_in(*links)
    given = [condition for condition in given if set(condition.names) & set(names)]
    if len(f.names_in(*links, *given)) != 1:
        return None
    line = _Line(links, given, integers)
    try:
        return _pieces(line, also)
    except _TooDear:
        return None


class _TooDear(Exception):
    """The claim takes too long to evaluate for a range to be worth the wait."""


def _pieces(line: "_Line", also: Iterable[Fraction]) -> Range | None:
    known = [(x, line.holds(x)) for x in line.places(also)]
    runs = [
        (good, [x for x, _ in run])
        for good, run in itertools.groupby((p for p in known if p[1] is not None), lambda p: p[1])
    ]
    if not runs or sum(bool(good) for good, _ in runs) > _MAX_PIECES:
        return None
    pieces = []
    for i, (good, run) in enumerate(runs):
        if good:
            low = line.edge(run[0], runs[i - 1][1][-1]) if i else None
            high = line.edge(run[-1], runs[i + 1][1][0]) if i + 1 < len(runs) else None
            pieces.append(line.piece(low, high))
    return Range(tuple(pieces))


@dataclass(frozen=True)
class _Edge:
    value: Fraction
    exact: bool
    closed: bool = True


class _Line:
    def __init__(
        self, links: Sequence[Formula], given: Sequence[Formula], integers: Collection[str]
    ) -> None:
        self._links = links
        self._failing = [Space(given, (), integers, [link.negated()]) for link in links]
        self._holding = Space([*given, *links[:-1]], (), integers, links[-1:])
        self._axis = self._holding.axes[0]

    def places(self, also: Iterable[Fraction]) -> list[Fraction]:
        """A grid, and whatever narrow places a search finds where the claim fails or holds."""
        found = {*also, *simple.SIMPLE}
        if self._axis.whole:
            found |= set(map(Fraction, range(-30, 100)))
        if not self._axis.counts:
            found |= {sign * Fraction(10) ** k for sign in (1, -1) for k in (-6, -2, 2, 6)}
        places = grid(1 / 7)
        for space in (*self._failing, self._holding):
            for choice in Hunt(space, _BUDGET).scan((0.0,), 0, places):
                if choice[0] not in places and (x := _value(space, choice)) is not None:
                    found |= {x, simple.simplest_near(x, Fraction(1, 10**11))}
        for t in places[:: 4 if self._axis.counts else 1]:
            if (x := _value(self._failing[0], (t,))) is not None:
                found.add(x)
        return sorted(x for x in found if x.denominator == 1 or not self._axis.whole)

    def holds(self, x: Fraction) -> bool | None:
        """Whether the assumptions and the claim hold at `x`; None if that cannot be told."""
        for link, space in zip(self._links, self._failing, strict=True):
            unmet, gap, tie = _score(space, (x,))
            if unmet > 1 or (not unmet and not tie):
                return False
            if tie or gap == math.inf:
                certain = holds(link, {self._axis.name: f.number(x)}, (128,))
                if certain is None and x and not _SMALL < abs(x) < _LARGE:
                    return None
                if certain is None and tie:
                    certain = link.text in ("==", "<=", ">=")
                if not certain:
                    return False
        return True

    def edge(self, good: Fraction, bad: Fraction) -> _Edge:
        """Where the claim stops holding, by bisection."""
        for _ in range(1100 if self._axis.whole else 70):
            middle = (good + bad) / 2
            if good * bad > 0 and not 1 / 4 < good / bad < 4:
                middle = good * Fraction(10) ** round(simple.magnitude(bad / good) / 2)
                middle = (good + bad) / 2 if middle in (good, bad) else middle
            middle = Fraction(math.floor(middle)) if self._axis.whole else middle
            if middle in (good, bad) or (found := self.holds(middle)) is None:
                break
            good, bad = (middle, bad) if found else (good, middle)
        if self._axis.whole:
            return _Edge(good, abs(good) < 10**12)
        slack = abs(good) / 10**30  # A sample at an end may have been rounded past it.
        plain = simple.simplest_between(min(good, bad) - slack, max(good, bad) + slack)
        if abs(good - bad) < 1e-16 and abs(plain.numerator) * plain.denominator < 10**10:
            return _Edge(plain, True, bool(self.holds(plain)))
        return _Edge(good, False)

    def piece(self, low: _Edge | None, high: _Edge | None) -> tuple[Formula, ...]:
        name = f.name(self._axis.name)
        if low and high and low.value == high.value:
            return (f.relate(name, "==", simple.written(low.value)),)
        digits = _DIGITS
        if low and high:
            size = max(abs(low.value), abs(high.value))
            digits = max(digits, 3 + math.ceil(simple.magnitude(size / (high.value - low.value))))
        conditions = []
        for edge, relation, inward in ((low, ">", 1), (high, "<", 0)):
            if edge and edge.exact:
                decimal = edge.value.denominator > 100 and 10**10 % edge.value.denominator == 0
                value = _decimal(edge.value, 10) if decimal else simple.written(edge.value)
                conditions.append(f.relate(name, relation + "=" * edge.closed, value))
            elif edge:
                value = _decimal(simple.roundings(edge.value, digits)[inward], digits)
                conditions.append(f.relate(name, relation + "=", value))
        return tuple(conditions)


def _score(space: Space, choice: Choice) -> Score:
    if space.tape.work > 20 * _BUDGET:
        raise _TooDear
    return space.score(choice)


def _value(space: Space, choice: Choice) -> Fraction | None:
    _score(space, choice)
    return space.value(0)


def _decimal(x: Fraction, digits: int) -> Formula:
    if x < 0:
        return f.neg(_decimal(-x, digits))
    context = Context(prec=digits + 1)
    value = context.normalize(context.divide(x.numerator, x.denominator))
    return Formula("number", text=f"{value:f}" if 1e-5 < x < 1e7 else f"{value:e}".replace("+", ""))


def _piece_text(piece: tuple[Formula, ...]) -> str:
    if len(piece) < 2:
        return str(piece[0]) if piece else "every value"
    low, high = piece
    return f"{low.args[1]} {low.text.replace('>', '<')} {high}"
