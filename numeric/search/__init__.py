"""Finds simple exact points at which conditions certainly hold.

The search is seeded and counts its own work, so the same conditions give the same point.
"""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.numeric.search.exact import Equal, Settler, confirms
from dpverify.numeric.search.hunting import Hunt
from dpverify.numeric.search.solving import roots
from dpverify.numeric.search.space import Space

_GENERIC = tuple(map(Fraction, ("0.731", "1.913", "0.157", "3.109", "0.853", "0.0271")))
#: Budgets, in operations on balls.
_QUICK, _FULL = 10_000, 500_000
_MAX_KINKS = 6


def find_point(
    conditions: Sequence[Formula],
    names: Sequence[str] = (),
    integers: Collection[str] = (),
    *,
    quick: bool = False,
    equal: Equal | None = None,
) -> dict[str, Formula] | None:
    """A simple point at which all `conditions` hold, if one is found. It gives `names` values too.

    Put the condition that is hardest to meet last. Balls cannot show that irrational sides are
    equal, so `equal` is asked where they seem to be.
    """
    names = list(dict.fromkeys([*names, *f.names_in(*conditions)]))
    if not names:
        return {} if all(confirms(condition, {}, equal) for condition in conditions) else None
    for space, budget in _plans(conditions, names, integers, quick):
        settler = Settler(space, equal, 3 if quick else 20)
        if (point := _simplest(_hunt(space, budget), settler, budget > _QUICK)) is not None:
            return point
    return None


def generic_points(
    conditions: Sequence[Formula], names: Sequence[str], count: int
) -> list[dict[str, Formula]]:
    """Up to `count` points of moderate size, away from special values where that is possible."""
    space = Space(conditions, names, ())
    settler = Settler(space, None, 20)
    found: list[dict[str, Formula]] = []
    hunt = _hunt(space, _FULL)
    for turn, choice in zip(range(4 * count + 20), hunt.choices(True), strict=False):
        if found and not all(isinstance(t, float) and abs(t) < 6 for t in choice):
            continue
        start = turn % len(_GENERIC)
        preferred = (*_GENERIC[start:], *_GENERIC[:start]) if turn < len(_GENERIC) else ()
        point = settler.settle(choice, preferred, digits=3)
        if point is not None and point not in found:
            found.append(point)
            hunt.budget = min(hunt.budget, space.tape.work + _QUICK)
        if len(found) >= count:
            break
    return found[:count]


def _simplest(hunt: Hunt, settler: Settler, thorough: bool) -> dict[str, Formula] | None:
    """The first point found; or if that is long to write, the shortest of the next few."""
    points: list[dict[str, Formula]] = []
    for tried, choice in enumerate(hunt.choices(thorough)):
        if (point := settler.settle(choice)) is not None:
            if not points:
                hunt.budget = hunt.space.tape.work + 5 * _QUICK
            points.append(point)
            if _length(point) <= 3 + 4 * len(point) or hunt.spent > 1 or len(points) > 5:
                break
        elif tried > (60 if thorough else 5):
            break
    return min(points, key=_length, default=None)


def _length(point: dict[str, Formula]) -> int:
    return sum(len(str(value)) for value in point.values())


def _hunt(space: Space, budget: int) -> Hunt:
    """Long formulas get more work, so that they too are tried at enough points."""
    if budget <= _QUICK:
        space.precisions = space.precisions[:2]
    return Hunt(space, budget * max(1, min(space.cost / 500, 8)))


def _plans(
    conditions: Sequence[Formula], names: list[str], integers: Collection[str], quick: bool
) -> Iterator[tuple[Space, int]]:
    """The spaces to search, each with its budget."""
    if not conditions:
        yield Space(conditions, names, integers), _QUICK
        return
    *given, goal = conditions
    if goal.text != "!=" and any(roots(goal, name) for name in goal.names):
        yield Space(conditions, names, integers), _QUICK if quick else _FULL // 10
    yield Space(given, names, integers, [goal]), _QUICK if quick else _FULL
    if quick:
        return
    # Bounds follow one branch of a condition such as 1/x <= 2.
    yield Space((), names, integers, conditions), 2 * _QUICK
    # A branch of Min, Max or Abs may be taken only on a sliver, with no slope leading to it.
    for left, right in _kinks(goal, names)[:_MAX_KINKS]:
        for relation in "<>":
            branch = [*given, f.relate(left, relation, right)]
            yield Space(branch, names, integers, [goal]), 2 * _QUICK


def _kinks(goal: Formula, names: list[str]) -> list[tuple[Formula, Formula]]:
    """The pairs of values whose order picks a branch."""
    pairs: list[tuple[Formula, Formula]] = []
    for node in goal.walk():
        if node.kind == "call" and node.text in ("Min", "Max", "Abs"):
            args = (*node.args, f.number(0)) if node.text == "Abs" else node.args
            if node.names and set(node.names) <= set(names):
                pairs += zip(args, args[1:], strict=False)
    return list(dict.fromkeys(pairs))
