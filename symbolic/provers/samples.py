"""Points of a scope, at which a guess is tried before any work goes into proving it."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from flint import arb, ctx, fmpq

from dpverify.core.algebra.calculus import bounds, eliminated, solved
from dpverify.core.algebra.polynomial import Atom, Monomial, Poly
from dpverify.core.algebra.scope import Goal, Scope
from dpverify.core.algebra.signs import ALLOWED
from dpverify.core.algebra.value import Value, of_atom
from dpverify.core.algebra.writing import written
from dpverify.core.enclose import apply, enclose, integer, power, rational

BITS = 160
BOTH = frozenset({-1, 1})
_COUNT = 29
_TRIES = 6
_MAX_TERMS = 80
#: The step of a finite difference, relative to the variable.
_STEP = fmpq(1, 2**36)
#: Where a sample stands in a bounded range, and how far it is from the end of an unbounded one.
_SHARES = [fmpq(k, 10**4) for k in (2, 30, 150, *range(430, 9800, 431), 9800, 9930, 9987, 9998)]
_REACHES = [
    fmpq(k, 1000)
    for k in (1, 7, 23, 61, 110, 170, 260, 370, 490, 620, 770, 930, 1130, 1370, 1640, 1930, 2310)
    + (2870, 3530, 4410, 5730, 7700, 11300, 17900, 31300, 63700, 173000, 1370000, 51300000)
]


class Point:
    """Rational values of variables, with a memo of what has been evaluated there."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values
        self._known: dict[Any, Any] = {}
        self._extended: dict[tuple[str, Any], Point] = {}

    def with_value(self, name: str, value: Any) -> "Point":
        if (name, value) not in self._extended:
            self._extended[name, value] = point = Point({**self.values, name: value})
            if name not in self.values:
                point._known.update(self._known)
        return self._extended[name, value]

    def of(self, value: Value) -> Any:
        """A ball, at the current precision. It is not finite where `value` is undefined."""
        return self._poly(value.top) / self._poly(value.bottom)

    def _poly(self, p: Poly) -> Any:
        known, result = self._known, arb(0)
        for m, c in p:
            result += (known[m] if m in known else self._monomial(m)) * c
        return result

    def _monomial(self, m: Monomial) -> Any:
        result = arb(1)
        for atom, e in m.powers.items():
            if atom not in self._known:
                self._known[atom] = arb(self._atom(atom))
            base = self._known[atom]
            result *= base if e == 1 else base ** (e if type(e) is int else rational(e))
        self._known[m] = result
        return result

    def _atom(self, atom: Atom) -> Any:
        if atom.kind == "var":
            return self.values[atom.name] if atom.names else arb.pi()
        if atom.is_call("Sum"):
            if not self.of(atom.args[3] - atom.args[2]) < _MAX_TERMS:
                return arb.nan()
            inexact = atom.names - atom.args[2].names - atom.args[3].names  # Balls are quicker.
            balls = {x: arb(self.values[x]) for x in inexact if integer(self.values[x]) is None}
            return enclose(written(of_atom(atom)), {**self.values, **balls})
        if atom.is_call("near", "floor", "ceiling", "binomial"):
            return enclose(written(of_atom(atom)), self.values)
        args = [self.of(arg) for arg in atom.args]
        if atom.kind != "call":
            return args[0].exp() if atom.kind == "exp" else args[0]
        if not all(arg.is_finite() for arg in args):
            return arb.nan()
        return power(*args) if atom.name == "pow" else apply(atom.name, *args)


def sign_at(point: Point, value: Value) -> int | None:
    ball = point.of(value)
    return 1 if ball > 0 else -1 if ball < 0 else 0 if ball.is_zero() else None


def points(scope: Scope, names: frozenset[str]) -> list[Point]:
    """Points of `scope` that give values to `names` too. None at all suggests an empty scope."""
    names = names.union(*(fact.value.names for fact in scope.facts))
    found: list[Point] | None = scope.memo.get(("points", names))
    if found is None:
        found = scope.memo["points", names] = _sampled(scope, names)
    return found


def _sampled(scope: Scope, names: frozenset[str]) -> list[Point]:
    """One variable at a time: the last is that for which most facts can be solved."""
    if not names:
        with ctx.workprec(BITS):
            return [Point({})] * _COUNT if _meets(Point({}), scope) else []

    def unsolved(name: str) -> tuple[int, bool]:
        mine = [fact for fact in scope.facts if name in fact.value.names]
        return sum(not solved(fact, name, scope) for fact in mine), name in scope.integers

    name = min(sorted(names, reverse=True), key=unsolved)
    ends, found = bounds(name, scope), []
    before = points(eliminated(name, scope), names - {name})
    seed = zlib.crc32(name.encode())
    stride = 1 + seed % (_COUNT - 1)
    with ctx.workprec(BITS):
        for k in range(_COUNT if before else 0):
            for attempt in range(_TRIES):
                earlier = before[(k + attempt // 2) % len(before)]
                at = [(end.side, earlier.of(end.end)) for end in ends]
                place = (k * stride + (seed >> 8) + 11 * attempt) % _COUNT
                value = _placed(at, place, name in scope.integers)
                if value is not None and _meets(
                    point := earlier.with_value(name, value), scope, name
                ):
                    found.append(point)
                    break
    return found


def _placed(ends: list[tuple[int, Any]], place: int, whole: bool) -> Any:
    if not all(
        end.is_finite() and abs(end) < 2**200 and not 0 < abs(end) < 2**-200 for _, end in ends
    ):
        return None
    low = max((end.mid() for side, end in ends if side > 0), default=None)
    high = min((end.mid() for side, end in ends if side < 0), default=None)
    if low is not None and high is not None:
        value = low + (high - low) * _SHARES[place]
    elif low is not None or high is not None:
        value = low + _REACHES[place] if high is None else high - _REACHES[place]
    else:
        value = arb(_REACHES[place] * (-1) ** place)
    if whole:
        value = (value + 0.5).floor()
        value += (
            1 if low is not None and value < low else -1 if high is not None and value > high else 0
        )
    mantissa, exponent = value.mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def _meets(point: Point, scope: Scope, name: str | None = None) -> bool:
    """Whether the facts about `name` hold, or at least are too close to tell."""
    for value, relation in scope.facts:
        if name is None or name in value.names:
            ball = point.of(value)
            if relation == "==" and abs(ball) < 2**-100:
                continue
            if not ball.is_finite() or (sign_at(point, value) or 0) not in ALLOWED[relation]:
                return False
    return True


def seen(value: Value, scope: Scope) -> frozenset[int]:
    """The signs that `value` certainly takes at the points of `scope`; zero may be left out
    where it takes both others."""
    found: frozenset[int] | None = scope.memo.get(("seen", value))
    if found is None:
        balls = (point.of(value) for point in points(scope, value.names))
        found = scope.memo["seen", value] = frozenset(_signs(balls, scope))
    return found


def _signs(balls: Iterable[Any], scope: Scope, enough: Set[int] = BOTH) -> set[int]:
    """The certain signs of balls that are computed on demand, until there are `enough`."""
    tiny = 2.0**-90 * any(fact.relation == "==" for fact in scope.facts)
    found: set[int] = set()
    with ctx.workprec(BITS):
        for x in balls:
            found |= {1} if x > tiny else {-1} if x < -tiny else {0} if x.is_zero() else set()
            if found >= enough:
                break
    return found


def _nearby(top: Value, bottom: Value, name: str, scope: Scope) -> Iterator[list[Any]]:
    """The quotient just below, at and just above each point at which the variable has room."""
    rows = scope.memo.setdefault(("nearby", name), {})
    for point in points(scope, top.names):
        if point not in rows:
            x = point.values[name]
            row = [point.with_value(name, x + side * _STEP * (abs(x) or 1)) for side in (-1, 1)]
            rows[point] = [row[0], point, row[1]] * all(_meets(y, scope, name) for y in row)
        if rows[point]:
            yield [y.of(top) / y.of(bottom) for y in rows[point]]


def rises_and_falls(top: Value, bottom: Value, name: str, scope: Scope) -> bool:
    """Whether a quotient is seen to do both. Differences are far cheaper than derivatives."""
    return _signs((c - a for a, _, c in _nearby(top, bottom, name, scope)), scope) >= BOTH


def bends_up(top: Value, bottom: Value, name: str, scope: Scope) -> bool:
    bends = (a + c - 2 * b for a, b, c in _nearby(top, bottom, name, scope))
    return 1 in _signs(bends, scope, {1})


def probe(value: Value, name: str, at: Value, scope: Scope) -> Any:
    """A ball for `value` at one point, with the variable moved to `at`."""
    with ctx.workprec(BITS):
        for point in points(scope, value.names | at.names)[:1]:
            return Point({**point.values, name: point.of(at)}).of(value)
    return arb.nan()


def side_of(value: Value, scope: Scope) -> int:
    """1 or -1 if `value` seems never to have the other sign, else 0."""
    found = seen(value, scope) - {0}
    return max(found) if len(found) == 1 else 0


def plausible(goal: Goal) -> bool:
    return seen(goal.sign.value, goal.scope) <= ALLOWED[goal.sign.relation]


def crosses_zero(goal: Goal) -> bool:
    """Whether a value that is to differ from zero takes both signs, with no gap to hide in."""
    (value, relation), scope = goal.sign, goal.scope
    if relation != "!=" or any(fact.relation == "!=" for fact in scope.facts):
        return False
    return not value.names <= scope.integers and seen(value, scope) >= BOTH
