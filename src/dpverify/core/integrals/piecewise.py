"""Exact calculus on functions that are, piece by piece, sums of c * x**k * exp(r*x).

The same code integrates over the reals and sums over the integers. Which of two values is the
larger is asked of the caller, so a result is right wherever the answers were.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

from dpverify.core.algebra.functions import exp
from dpverify.core.algebra.value import UNITY, ZERO, Value, constant, total
from dpverify.core.errors import Undecided

#: The coefficient c of each (k, r). None is zero.
Terms: TypeAlias = dict[tuple[int, Value], Value]
#: An end of an interval; None is infinitely far.
End: TypeAlias = Value | None
#: Whether `value relation 0` holds. It raises if it cannot say.
Oracle: TypeAlias = Callable[[Value, str], bool]

_CONSTANT = (0, ZERO)


class Piecewise(NamedTuple):
    """`pieces[i]` holds from `cuts[i - 1]` up to, but not including, `cuts[i]`."""

    cuts: tuple[Value, ...]
    pieces: tuple[Terms, ...]

    def spans(self) -> Iterator[tuple[End, End, Terms]]:
        return zip((None, *self.cuts), (*self.cuts, None), self.pieces, strict=True)


NOTHING = Piecewise((), ({},))


def on_interval(low: End, high: End, terms: Terms | None = None) -> Piecewise:
    """`terms`, or else one, on [low, high), and zero outside."""
    inside = {_CONSTANT: UNITY} if terms is None else terms
    pieces: tuple[Terms, ...] = (*[{}] * (low is not None), inside, *[{}] * (high is not None))
    return Piecewise(tuple(end for end in (low, high) if end is not None), pieces)


def value_at(terms: Terms, x: Value) -> Value:
    if not x:
        return total(c for (k, _), c in terms.items() if not k)
    return total(c * (exp(r * x) * x**k if k else exp(r * x)) for (k, r), c in terms.items())


def scaled(f: Piecewise, factor: Value, rate: Value = ZERO) -> Piecewise:
    """`f` times `factor * exp(rate*x)`."""
    if not factor:
        return NOTHING
    return Piecewise(f.cuts, tuple(_product(terms, {(0, rate): factor}) for terms in f.pieces))


def shifted(f: Piecewise, by: Value) -> Piecewise:
    """The function whose value at x + by is that of `f` at x."""
    if not by:
        return f
    return Piecewise(tuple(x + by for x in f.cuts), tuple(_shifted(p, by) for p in f.pieces))


class Calculus:
    """With `whole`, x and all cuts are integers, and integrals are sums."""

    def __init__(self, holds: Oracle, whole: bool = False) -> None:
        self.holds, self.whole = holds, whole
        self._antiderivative = cache(self._solve)

    def common(self, f: Piecewise, g: Piecewise) -> Iterator[tuple[End, End, Terms, Terms]]:
        """The intervals on which both functions have one form each, with those forms."""
        i, j, low = 0, 0, None
        while i < len(f.cuts) or j < len(g.cuts):
            if i == len(f.cuts) or j == len(g.cuts):
                mine, theirs = j == len(g.cuts), i == len(f.cuts)
            elif f.cuts[i] == g.cuts[j]:
                mine = theirs = True
            else:
                mine = self.holds(g.cuts[j] - f.cuts[i], ">=")
                theirs = not mine
            high = f.cuts[i] if mine else g.cuts[j]
            yield low, high, f.pieces[i], g.pieces[j]
            i, j, low = i + mine, j + theirs, high
        yield low, None, f.pieces[-1], g.pieces[-1]

    def times(self, f: Piecewise, g: Piecewise) -> Piecewise:
        return _joined((low, _product(p, q)) for low, _, p, q in self.common(f, g))

    def plus(self, f: Piecewise, g: Piecewise) -> Piecewise:
        both = self.common(f, g)
        return _joined((low, _collect([*p.items(), *q.items()])) for low, _, p, q in both)

    def at(self, f: Piecewise, x: Value) -> Value:
        spans = (p for _, high, p in f.spans() if high is None or not self.holds(x - high, ">="))
        return value_at(next(spans), x)

    def integral(self, f: Piecewise) -> Value:
        self._require_decay(f, True)
        self._require_decay(f, False)
        parts = []
        for low, high, terms in f.spans():
            primitive = self._primitive(terms)
            parts += [] if high is None else [value_at(primitive, high)]
            parts += [] if low is None else [-value_at(primitive, low)]
        return total(parts)

    def tail(self, f: Piecewise, upper: bool) -> Piecewise:
        """As a function of x, the integral of `f` from x up, or else over all that is below x."""
        self._require_decay(f, upper)
        return scaled(self._glued(f, True), -UNITY) if upper else self._glued(f, False)

    def convolved(self, f: Piecewise, kernel: Piecewise) -> Piecewise:
        """The integral of f(x - s) * kernel(s) over s. The kernel has no powers of s.

        For a term c*exp(r*s) on [a, b) that is c*exp(r*x) * (G(x - a) - G(x - b)), where G is
        an antiderivative of exp(-r*u)*f(u) that vanishes at whichever end is infinite.
        """
        result, step = NOTHING, constant(int(self.whole))
        for low, high, terms in kernel.spans():
            for (_, r), c in terms.items():
                weighted = scaled(f, UNITY, -r)
                if low is None or high is None:
                    self._require_decay(weighted, low is None)
                primitive = self._glued(weighted, low is None)
                for end, factor in ((low, c), (high, -c)):
                    if end is not None:
                        part = scaled(shifted(primitive, end - step), factor, r)
                        result = self.plus(result, part)
        return result

    def _require_decay(self, f: Piecewise, upper: bool) -> None:
        for _, r in f.pieces[-1 if upper else 0]:
            if not self.holds(-r if upper else r, ">"):
                raise Undecided("an integral of a density does not converge")

    def _glued(self, f: Piecewise, from_above: bool) -> Piecewise:
        """The continuous antiderivative that adds no constant on the first or the last piece."""
        step = -1 if from_above else 1
        first, *rest = (self._primitive(terms) for terms in f.pieces[::step])
        pieces = [first]
        for cut, terms in zip(f.cuts[::step], rest, strict=True):
            jump = value_at(pieces[-1], cut) - value_at(terms, cut)
            pieces.append(_collect([*terms.items(), (_CONSTANT, jump)]))
        return Piecewise(f.cuts, tuple(pieces[::step]))

    def _primitive(self, terms: Terms) -> Terms:
        parts = ((c, self._antiderivative(*key)) for key, c in terms.items())
        return _collect((key, c * d) for c, part in parts for key, d in part.items())

    def _solve(self, k: int, r: Value) -> Terms:
        """An antiderivative of x**k * exp(r*x): guess the leading term, then correct the rest."""
        # Asking for the sign, and not only for zero, lets denominators have a known sign.
        if not (r and (self.holds(r, ">") or self.holds(-r, ">"))):
            r = ZERO
        guess = {(k if r else k + 1, r): UNITY}
        if self.whole:
            slope = _collect([*_shifted(guess, -UNITY).items(), *_negated(guess)])
        else:
            slope = _collect([((k, r), r), ((k - 1, r), constant(k))])
            slope = slope if r else {(k, r): constant(k + 1)}
        leading = slope.pop((k, r))
        terms = _collect([*guess.items(), *_negated(self._primitive(slope))])
        return {key: c / leading for key, c in terms.items()}


def _collect(items: Iterable[tuple[tuple[int, Value], Value]]) -> Terms:
    groups: dict[tuple[int, Value], list[Value]] = {}
    for key, c in items:
        groups.setdefault(key, []).append(c)
    sums = ((key, cs[0] if len(cs) == 1 else total(cs)) for key, cs in groups.items())
    return {key: c for key, c in sums if c}


def _negated(terms: Terms) -> list[tuple[tuple[int, Value], Value]]:
    return [(key, -c) for key, c in terms.items()]


def _product(p: Terms, q: Terms) -> Terms:
    return _collect(((k + j, r + s), c * d) for (k, r), c in p.items() for (j, s), d in q.items())


def _shifted(terms: Terms, by: Value) -> Terms:
    return _collect(
        ((j, r), c * exp(-r * by) * constant(Fraction(math.comb(k, j))) * (-by) ** (k - j))
        for (k, r), c in terms.items()
        for j in range(k + 1)
    )


def _joined(spans: Iterable[tuple[End, Terms]]) -> Piecewise:
    """From each piece's lower end and form, with no cut between equal forms."""
    cuts: list[Value] = []
    pieces: list[Terms] = []
    for low, terms in spans:
        if low is None or terms != pieces[-1]:
            cuts += [] if low is None else [low]
            pieces.append(terms)
    return Piecewise(tuple(cuts), tuple(pieces))
