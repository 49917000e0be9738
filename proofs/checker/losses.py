"""By how much one density exceeds B times another: the integral of max(0, p - B*q).

For a product of densities that is H(log B), where H(t) is the integral of max(0, p - exp(t)*q).
With no factors, H(t) = max(0, 1 - exp(t)). One more pair of factors f and g turns H into the
integral over y of f(y) * H(t - log(f(y)/g(y))). That is a convolution wherever the logarithm is
linear in y.
"""

from functools import cache
from typing import NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra.functions import exp, log
from dpverify.core.algebra.scope import Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, ZERO, Value, constant, total
from dpverify.core.algebra.writing import written
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.integrals import piecewise as pw
from dpverify.core.integrals.densities import Normal
from dpverify.core.integrals.piecewise import Calculus, End, Piecewise, Terms
from dpverify.proofs.checker.densities import Densities

_MAX_STEPS = 10_000
_UNKNOWN = (
    "delta is not known for these densities; it is where each returned value has one draw of "
    "Laplace, exponential, uniform or geometric noise, or where all have normal noise of the "
    "same scale on both inputs"
)


class Option(NamedTuple):
    """An excess is the largest of its options whose facts hold, and one of them always does."""

    amount: Formula
    facts: tuple[Sign, ...] = ()


class Gaussian(NamedTuple):
    """Normal densities with weights p and q, whose means are sqrt(`distance`) deviations apart."""

    p: Value
    q: Value
    distance: Value
    #: The privacy loss beyond which p exceeds B*q.
    level: Value

    @property
    def excess(self) -> Formula:
        """Balle and Wang 2018, Theorem 8: p*Phi(m/2 - t/m) - exp(t)*p*Phi(-m/2 - t/m)."""
        half, width = (
            self.distance / constant(2),
            f.call("sqrt", written(constant(2) * self.distance)),
        )
        near, far = (f.call("erfc", f.div(written(self.level + x), width)) for x in (-half, half))
        both = f.sub(near, f.mul(f.call("exp", written(self.level)), far))
        return f.div(f.mul(written(self.p), both), f.number(2))


class Losses:
    def __init__(self, densities: Densities) -> None:
        self._forms, self._scope = densities, densities.scope
        self._calculus = Calculus(densities.holds)
        self._curve = cache(self._hockey_stick)

    def options(self, a: int, b: int, shape: int, epsilon: Value) -> list[Option]:
        """The excess of input a over exp(epsilon) times input b, on the outputs of one shape."""
        p, q, pairs = self._contrast(a, b, shape)
        if not pairs:
            return [Option(f.number(0)), Option(written(p - exp(epsilon) * q))]
        if gaussian := self.gaussian(a, b, shape, epsilon):
            return [Option(gaussian.excess)]
        if len(pairs) == 1 and (found := self._of_mixture(p, exp(epsilon) * q, *pairs[0])):
            return found
        level, found = epsilon + self._log(q) - self._log(p), []
        for low, high, terms in self._curve(pairs)[0].spans():
            facts = [Sign(level - low, ">=")] if low is not None else []
            facts += [Sign(high - level, ">")] if high is not None else []
            if not any(evident(*fact.negated(), self._scope) for fact in facts):
                open_ = tuple(fact for fact in facts if not evident(*fact, self._scope))
                found.append(Option(written(p * pw.value_at(terms, level)), open_))
        return found

    def gaussian(self, a: int, b: int, shape: int, epsilon: Value) -> Gaussian | None:
        p, q, pairs = self._contrast(a, b, shape)
        both = [
            (self._forms.factors[i].function, self._forms.factors[j].function) for i, j in pairs
        ]
        if not any(isinstance(x, Normal) for pair in both for x in pair):
            return None
        squares = []
        for x, y in both:
            if not (isinstance(x, Normal) and isinstance(y, Normal) and x.variance == y.variance):
                raise Undecided(_UNKNOWN)
            squares.append((x.mean - y.mean) ** 2 / x.variance)
        self._forms.need(distance := total(squares), ">")
        return Gaussian(p, q, distance, epsilon + self._log(q) - self._log(p))

    def _contrast(
        self, a: int, b: int, shape: int
    ) -> tuple[Value, Value, tuple[tuple[int, int], ...]]:
        """With the mass of the factors that both inputs share in the weights."""
        p, q, pairs = self._forms.contrast(a, b, shape)
        shared = self._forms.shared(a, b, shape)
        return p * shared, q * shared, pairs

    def _of_mixture(self, p: Value, q: Value, i: int, j: int) -> list[Option]:
        """For one real value, with two exponentials on a piece: their sum has at most one zero."""
        (first, whole), (second, _) = self._forms.factors[i], self._forms.factors[j]
        if whole or isinstance(first, Normal) or isinstance(second, Normal):
            return []
        if all(len(terms) < 2 for terms in (*first.pieces, *second.pieces)):
            return []
        calculus, holds, parts = self._calculus, self._forms.holds, []
        for low, high, terms in calculus.plus(pw.scaled(first, p), pw.scaled(second, -q)).spans():
            if len(terms) > 2 or any(k for k, _ in terms):
                raise Undecided(_UNKNOWN)
            piece = pw.on_interval(low, high, terms)
            above = [(r, c) for (_, r), c in terms.items() if holds(c, ">")]
            below = [(r, -c) for (_, r), c in terms.items() if holds(-c, ">")]
            if above and below:
                ((r, c),), ((s, d),) = above, below
                self._forms.need((r - s) ** 2, ">")
                zero = (self._log(d) - self._log(c)) / (r - s)
                side = (
                    pw.on_interval(zero, None) if holds(r - s, ">") else pw.on_interval(None, zero)
                )
                piece = calculus.times(piece, side)
            parts.append(calculus.integral(piece) if above else ZERO)
        return [Option(written(total(parts)))]

    def _hockey_stick(self, pairs: tuple[tuple[int, int], ...]) -> tuple[Piecewise, Value]:
        """H for these pairs of factors, and its limit as t falls: the whole mass of p."""
        if not pairs:
            return pw.on_interval(None, ZERO, {(0, ZERO): UNITY, (0, UNITY): -UNITY}), UNITY
        (before, mass), (i, j) = self._curve(pairs[:-1]), pairs[-1]
        (first, whole), (second, _) = self._forms.factors[i], self._forms.factors[j]
        if isinstance(first, Normal) or isinstance(second, Normal):
            raise Undecided(_UNKNOWN)
        own, result = Calculus(self._forms.holds, whole), pw.NOTHING
        spans = own.common(first, second)
        for low, high, p, q in (x for span in spans for x in _points(*span)) if whole else spans:
            if not p:
                continue
            if q:
                part = self._averaged(before, low, high, p, q, own)
            else:
                alone = mass * own.integral(pw.on_interval(low, high, p))
                part = pw.scaled(pw.on_interval(None, None), alone)
            result = self._calculus.plus(result, part)
        return result, mass * self._forms.totals[i]

    def _averaged(
        self, curve: Piecewise, low: End, high: End, p: Terms, q: Terms, own: Calculus
    ) -> Piecewise:
        """The integral over [low, high) of p(y) * curve(t - log(p(y)/q(y))), as a function of t.

        On the integers, `_points` has made the logarithm constant.
        """
        if not _is_linear(p, q):
            raise Undecided(_UNKNOWN)
        (((_, r), c),), (((_, s), d),) = p.items(), q.items()
        start, slope = self._log(c / d), r - s
        if not slope:
            return pw.scaled(pw.shifted(curve, start), own.integral(pw.on_interval(low, high, p)))
        way = 1 if self._forms.holds(slope, ">") else -1
        self._forms.need(size := slope * constant(way), ">")
        first, last = [None if y is None else start + slope * y for y in (low, high)][::way]
        kernel = pw.on_interval(first, last, {(0, r / slope): c * exp(-r * start / slope) / size})
        return self._calculus.convolved(curve, kernel)

    def _log(self, value: Value) -> Value:
        if not value:
            raise Undecided("a density is zero where it is stated to be positive")
        self._forms.need(value, ">")
        return log(value, self._scope)


def _is_linear(p: Terms, q: Terms) -> bool:
    """Whether log(p/q) is."""
    return len(p) == len(q) == 1 and not any(k for k, _ in (*p, *q))


def _points(low: End, high: End, p: Terms, q: Terms) -> list[tuple[End, End, Terms, Terms]]:
    """A range of integers, cut into parts on each of which p/q is constant, zero or infinite."""
    if not (p and q) or _is_linear(p, q) and p.keys() == q.keys():
        return [(low, high, p, q)]
    if low is None or high is None or (count := (high - low).rational or 0) > _MAX_STEPS:
        raise Undecided("the privacy loss of this discrete noise takes too many values")

    def at(terms: Terms, y: Value) -> Terms:
        return {(0, ZERO): mass} if (mass := pw.value_at(terms, y)) else {}

    ys = (low + constant(k) for k in range(int(count)))
    return [(y, y + UNITY, at(p, y), at(q, y)) for y in ys]
