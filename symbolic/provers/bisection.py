"""Halves the box of the variables until interval arithmetic shows the sign on each part."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from flint import arb

from dpverify.core.algebra import intervals
from dpverify.core.algebra.intervals import Interval
from dpverify.core.algebra.scope import Goal
from dpverify.core.rules.enclosure import halves, holds_on, whole_box
from dpverify.symbolic.provers.analytic import simplest
from dpverify.symbolic.provers.moves import Move, is_inequality

_MAX_BOXES = 600
_MAX_HALVINGS = 16
_FAR = 256
_TIP = arb(2) ** -30


def bisect(goal: Goal) -> Iterator[Move]:
    """The corners come first, since that is where the sides touch most often. Then depth first,
    so that any other such point is met early and ends the attempt."""
    names = sorted(goal.sign.value.names)
    if not is_inequality(goal) or not 0 < len(names) <= 3:
        return
    cuts: list[list[str] | None] = []
    pending = [(whole_box(goal), 0)]
    if len(names) > 1 and not all(end.is_finite() for x in pending[0][0].values() for end in x):
        return
    for corner in product(*map(_tips, pending[0][0].values())):
        yield Move([], 1 + len(goal.sign.value.top) // 8)
        if not holds_on(goal, dict(zip(names, corner, strict=True))):
            return
    while pending:
        yield Move([], 1 + len(goal.sign.value.top) // 8)
        box, depth = pending.pop()
        if holds_on(goal, box):
            cuts.append(None)
            continue
        name = names[depth % len(names)]
        point = _middle(box[name])
        if point is None or depth >= _MAX_HALVINGS + 4 * len(names) - 4 or len(cuts) > _MAX_BOXES:
            return
        cuts.append([name, str(point)])
        pending += [(half, depth + 1) for half in halves(box, name, point)]
    yield Move([{"rule": "enclosure", "cuts": cuts}])


def _tips(interval: Interval) -> list[Interval]:
    """A piece at each end, shorter than any that halving will reach."""
    low, high = interval
    step = min(arb(1), (high - low).mid()) * _TIP if low.is_finite() and high.is_finite() else _TIP
    far = 4 * max([arb(_FAR), *(abs(end) for end in interval if end.is_finite())])
    return [
        (low, (low + step).upper() if low.is_finite() else -far),
        ((high - step).lower() if high.is_finite() else far, high),
    ]


def _middle(interval: Interval) -> Fraction | None:
    low, high = intervals.outward(interval)
    if low is not None and high is not None:
        if low > 0 and high > 16 * low:
            return simplest(2 * low, high / 4) if high < 256 * low else simplest(8 * low, high / 16)
        middle = simplest((5 * low + 3 * high) / 8, (3 * low + 5 * high) / 8)
        return middle if low < middle < high else None
    if any(end.is_finite() and x is None for end, x in zip(interval, (low, high), strict=True)):
        return None
    if low is not None:
        return _beyond(low)
    if high is not None:
        point = _beyond(-high)
        return None if point is None else -point
    return Fraction(0)


def _beyond(low: Fraction) -> Fraction | None:
    step = max(Fraction(1), abs(low))
    return simplest(low + step, low + 2 * step) if low < _FAR else None
