"""Orders the variables so that each ranges between bounds made of the earlier ones."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from flint import arb

from dpverify.core.formula import Formula
from dpverify.numeric.search.solving import Root, roots
from dpverify.numeric.search.tape import MAX_TERMS, Ball

#: The coordinates of the smallest and largest scales: about 1e-304 and 1e304.
REACH = 700.0
#: On the whole real line, the scales below exp(-_INNER) are squeezed into the coordinates near 0.
_INNER = 4.0


class Edge(NamedTuple):
    """A place where the condition at `position` starts or stops holding."""

    position: int
    relation: str
    root: Root


@dataclass
class Axis:
    name: str
    whole: bool
    #: Whether it sets the length of a sum, which makes large values dear.
    counts: bool
    edges: list[Edge] = field(default_factory=list)

    def value(self, t: float, low: Ball | None, high: Ball | None) -> Ball:
        """The value at coordinate `t`. Each unit of `t` is a factor e in the distance to an end."""
        if low is not None and high is not None:
            if t > 0:
                value = high - (high - low) / (1 + math.exp(t))
            else:
                value = low + (high - low) / (1 + math.exp(-t))
        else:
            size = t if low is not None else -t if high is not None else abs(t)
            if self.counts and size > 3:
                size = min(3 + math.log(size - 2), math.log(MAX_TERMS / 2))
            if low is not None:
                value = low + math.exp(size)
            elif high is not None:
                value = high - math.exp(size)
            elif self.whole:
                value = arb(math.copysign(math.expm1(size), t))
            else:
                scale = size - _INNER / size if size else -math.inf
                value = arb(math.copysign(math.exp(scale), t))
        return (value + 0.5).mid().floor() if self.whole else value


def arrange(
    conditions: Sequence[Formula], names: Sequence[str], integers: Collection[str], bounding: int
) -> list[Axis]:
    """An axis for each name.

    Each of the first `bounding` conditions bounds the last of its names, if it can be solved for it.
    """
    limits = [part for c in conditions for part in _limits(c)]
    counting = {name for part in limits for name in part.names}
    whole = {*integers, *(name for part in limits for name in _unrounded(part))}
    waiting = {i: c.names for i, c in enumerate(conditions[:bounding])}
    edges = {(i, x): _edges(i, conditions[i], x) for i, used in waiting.items() for x in used}

    def fitness(name: str) -> tuple[int, ...]:
        """How well `name` does as the last of those that are left."""
        shared = [i for i, used in waiting.items() if name in used and len(used) > 1]
        solved = [i for i in shared if edges[i, name]]
        own = [i for i, used in waiting.items() if used == (name,) and edges[i, name]]
        fixed = any(conditions[i].text == "==" for i in own)
        equations = sum(conditions[i].text == "==" for i in solved)
        alone = sum(name in conditions[i].args[0].names and _bare(conditions[i]) for i in solved)
        return (
            not fixed,
            equations == 1,
            equations > 0 and name not in whole,
            len(solved) - len(shared),
            alone,
            -len(own) if shared else 0,
        )

    axes, left = [], list(reversed(names))
    while left:
        name = max(left, key=fitness)
        left.remove(name)
        axes.append(Axis(name, name in whole, name in counting))
        for i in [i for i, used in waiting.items() if name in used]:
            axes[-1].edges += edges[i, name]
            del waiting[i]
    return axes[::-1]


def _bare(condition: Formula) -> bool:
    return condition.args[0].kind == "name"


def _edges(position: int, condition: Formula, name: str) -> list[Edge]:
    found = [] if condition.text == "!=" else roots(condition, name)
    return [Edge(position, condition.text, root) for root in found]


def _limits(node: Formula) -> Iterator[Formula]:
    """The parts that must be integers."""
    for part in node.walk():
        if part.is_call("Sum"):
            yield from part.args[1].args[1:]
        elif part.is_call("binomial"):
            yield part.args[1]


def _unrounded(node: Formula) -> Iterator[str]:
    if node.kind == "name":
        yield node.text
    elif node.kind in ("add", "neg"):
        for arg in node.args:
            yield from _unrounded(arg)
