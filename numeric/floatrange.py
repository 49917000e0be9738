"""The machine numbers that meet some conditions: simple ones, extreme ones, those at an edge."""

import itertools
import math
import random
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial

from flint import ctx

from dpverify.core import formula as f
from dpverify.core.enclose import COMPARE, Number, enclose, is_finite, rational
from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.numeric.search import find_point

#: A float for each real variable and an int for each integer.
Inputs = dict[str, float]

#: Each is a default, which a bound in the conditions overrides. Reals range over 1e-30 to 1e30
#: in size: far past every cancellation, yet a product of ten of them does not overflow.
DECADES = 30
MAX_INTEGER = 10**9
#: For integers that set how much work there is: 2**n and binomial(n, k) overflow before this.
MAX_COUNT = 2000
MAX_TERMS = 100

_ORDINARY = [
    *(float(f"{m}e{k}") for k in range(-3, 4) for m in (1, 2, 3, 5, 8)),
    *(0.25, 0.75, 0.9, 1.5, 40.0, 400.0, 710.0, 740.0, 1500.0, 1e4),
]
_EDGE_SEARCHES = 25


def simplicity(x: float) -> tuple[int, float, bool]:
    """Sorts 1 first, then 0, then by the number of digits and the distance from 1."""
    digits = f"{abs(x)!r}".partition("e")[0].replace(".", "").strip("0")
    return max(len(digits), 1), abs(math.log10(abs(x))) if x else 0.1, x < 0


class FloatRange:
    """The inputs that meet `conditions`. The variables of `formulas` get values too."""

    def __init__(
        self, formulas: Sequence[Formula], conditions: Sequence[Formula], integers: Collection[str]
    ) -> None:
        self._integers = integers
        self._defined = _definitions(conditions)
        self._conditions = [c for c in conditions if c.text != "=="]
        self.free = [x for x in f.names_in(*formulas, *conditions) if x not in self._defined]
        self._witness = partial(find_point, conditions, self.free, integers)
        #: For each variable, in increasing order, values that meet the conditions on it alone.
        self.ladders = {x: self._ladder(x, formulas) for x in self.free}
        self.simplest = {x: sorted(self.ladders[x], key=simplicity) for x in self.free}

    def completed(self, free: Mapping[str, float]) -> Inputs | None:
        """`free` with the variables that equations define, if that meets every condition."""
        point = {x: free[x] for x in self.free}
        for name, definition in self._defined.items():
            value = _rounded(enclose(definition, _as_printed(point)))
            if not math.isfinite(value) or name in self._integers and not value.is_integer():
                return None
            point[name] = int(value) if name in self._integers else value
        return point if _meets(self._conditions, point) else None

    def points(self, count: int, seed: int) -> Iterator[Inputs]:
        """A simple point, each variable's whole ladder from there, then `count` random tries."""
        rng = random.Random(seed)
        start = self._start(rng)
        if start is None:
            return
        yield start
        for name in self.free:
            yield from filter(
                None, (self.completed(start | {name: x}) for x in self.simplest[name])
            )
        last, edge_searches = start, _EDGE_SEARCHES
        for _ in range(count if self.free else 0):
            moved = rng.sample(
                self.free, rng.choice((len(self.free), rng.randint(1, len(self.free))))
            )
            trial = dict(last)
            for name in moved:
                trial[name] = self._draw(rng, name, trial)
            point = self.completed(trial)
            if point is None and len(moved) == 1 and edge_searches:
                edge_searches -= 1
                point = self._edge_between(last, trial, moved[0])
            if point is not None:
                yield (last := point)

    def _start(self, rng: random.Random) -> Inputs | None:
        def tries() -> Iterator[Inputs]:
            if all(self.ladders.values()):
                yield {x: self.simplest[x][0] for x in self.free}
            if (exact := self._witness()) is not None:
                yield {x: self._cast(x, float(enclose(exact[x], {}))) for x in self.free}
            for _ in range(2000 * all(self.ladders.values())):
                yield {x: rng.choice(self.ladders[x]) for x in self.free}

        start = next((p for p in map(self.completed, tries()) if p is not None), None)
        for name in self.free if start is not None else ():
            if start and not self.ladders[name]:
                self.ladders[name] = self.simplest[name] = [start[name]]
        return start

    def _draw(self, rng: random.Random, name: str, point: Inputs) -> float:
        """A rung of the ladder, a value between two rungs, or one close to another variable."""
        ladder, choice = self.ladders[name], rng.random()
        if choice < 0.15 and len(self.free) > 1:
            other = point[rng.choice([x for x in self.free if x != name])]
            gap = rng.choice((-1, 0, 1)) * rng.choice((1, other * 10 ** -rng.uniform(0, 12)))
            value = self._cast(name, other + gap)
            if ladder[0] <= value <= ladder[-1] and (not value or abs(value) >= 10.0**-DECADES):
                return value
        if choice < 0.4:
            return rng.choice(self.simplest[name][: rng.choice((4, 40))])
        position = rng.randrange(len(ladder))
        low, high = ladder[position], ladder[min(position + 1, len(ladder) - 1)]
        if choice < 0.6 or low == 0 or high == 0 or low < 0 < high:
            return rng.choice((low, high))
        return self._cast(name, rng.uniform(low, high))

    def _edge_between(self, inside: Inputs, outside: Inputs, name: str) -> Inputs | None:
        def allowed(x: float) -> bool:
            return self.completed(inside | {name: x}) is not None

        edge = self._edge(name, inside[name], outside[name], allowed)
        return self.completed(inside | {name: edge})

    def _edge(
        self, name: str, inside: float, outside: float, allowed: Callable[[float], bool]
    ) -> float:
        """The last allowed value on the way from `inside` to `outside`, by bisection."""
        for _ in range(64 if inside and outside else 0):
            middle = self._cast(name, inside / 2 + outside / 2)
            if middle in (inside, outside):
                break
            inside, outside = (middle, outside) if allowed(middle) else (inside, middle)
        return inside

    def _ladder(self, name: str, formulas: Sequence[Formula]) -> list[float]:
        own = [c for c in self._conditions if c.names == (name,)]
        sides = (side for c in own for side in c.args if not side.names)
        bounds = [x for x in (_rounded(enclose(side, {})) for side in sides) if math.isfinite(x)]
        sizes = [math.log10(abs(x)) for x in bounds if x]
        first, last = math.floor(min([-DECADES, *sizes])), math.floor(max([DECADES, *sizes]))
        steps = [*_ORDINARY, *(float(f"1e{k}") for k in range(first, last + 1))]
        limit = max([self._limit(name, formulas), *map(abs, bounds)])

        def allowed(x: float) -> bool:
            return _meets(own, {name: x})

        def beside(centres: Collection[float], gaps: Sequence[float]) -> set[float]:
            near = (x + sign * gap for x in centres for gap in (0, *gaps) for sign in (1, -1))
            return {self._cast(name, x) for x in near if math.isfinite(x)}

        values = {x for x in beside([0.0], [*steps, limit]) if abs(x) <= limit}
        values |= beside([*bounds, *((a + b) / 2 for a, b in itertools.pairwise(bounds))], [])
        if not any(allowed(x) for x in values if abs(x) < limit):  # The range starts out there.
            values |= beside([0.0], [limit * k for k in (2, 10, 1000)])
        kept = {x: allowed(x) for x in sorted(values)}
        edges = [
            self._edge(name, *((a, b) if kept[a] else (b, a)), allowed)
            for a, b in itertools.pairwise(kept)
            if kept[a] != kept[b]
        ]
        found = {x for x in kept if kept[x]} | set(edges)
        # Logarithms vanish at 1, so it is approached like an edge.
        for centre in {1.0, *edges} - {0.0} if name not in self._integers else ():
            gaps = [centre * 10.0**-k for k in range(1, 15)]
            close = (float(f"{x:.15g}") for x in beside([centre], gaps))
            found |= {x for x in close if abs(x) >= 10.0**first and allowed(x)}
        return sorted(found)

    def _limit(self, name: str, formulas: Sequence[Formula]) -> float:
        if name not in self._integers:
            return 10.0**DECADES
        nodes = [node for formula in formulas for node in formula.walk() if name in node.names]
        if any(node.is_call("Sum") and name in node.args[1].names for node in nodes):
            return MAX_TERMS
        for node in nodes:
            whole = node.kind == "pow" and all(map(self._keeps_whole, node.args[0].walk()))
            if node.text in ("factorial", "binomial") or whole and name in node.args[1].names:
                return MAX_COUNT
        return MAX_INTEGER

    def _keeps_whole(self, node: Formula) -> bool:
        """Whether Python would compute this node as an `int`, of any size."""
        operation = node.kind in ("add", "neg", "mul", "pow")
        return operation or node.text.isdigit() or node.text in self._integers

    def _cast(self, name: str, x: float) -> float:
        return round(x) if name in self._integers else float(x) + 0.0


def _definitions(conditions: Sequence[Formula]) -> dict[str, Formula]:
    """What each equation says of one variable, in terms of those that no equation defines."""
    defined: dict[str, Formula] = {}
    for condition in (c for c in conditions if c.text == "=="):
        left, right = (side.substitute(defined) for side in condition.args)
        for variable, value in ((left, right), (right, left)):
            if variable.kind == "name" and variable.text not in value.names:
                change = {variable.text: value}
                defined = {x: old.substitute(change) for x, old in defined.items()} | change
                break
        else:
            if left != right:
                raise InputError(
                    f"Floats seldom meet {condition} exactly. Solve it for one variable, "
                    "as in q == 1 - p."
                )
    return defined


def _meets(conditions: Sequence[Formula], point: Inputs) -> bool:
    """Whether the conditions hold as printed, and after rounding too, as code would test them."""
    values = _as_printed(point)
    with ctx.workprec(256):
        for condition in conditions:
            left, right = (enclose(side, values) for side in condition.args)
            compare = COMPARE[condition.text]
            if not (is_finite(left) and is_finite(right) and compare(left, right)):
                return False
            if "=" not in condition.text.replace("!=", "") and _rounded(left) == _rounded(right):
                return False
    return True


def _as_printed(point: Inputs) -> dict[str, Number]:
    return {name: _decimal(x) for name, x in point.items()}


@lru_cache(maxsize=4096)
def _decimal(x: float) -> Number:
    return rational(Fraction(repr(x)))


def _rounded(value: Number) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
