"""Orders the variables so that each ranges between bounds made of the earlier ones."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import arb

from dpverify.core import formula as f
from dpverify.core.enclose import enclose
from dpverify.core.formula import Formula
from dpverify.numeric.search.solving import Root, roots
from dpverify.numeric.search.tape import MAX_TERMS, Ball

#: The coordinates of the smallest and largest scales: about 1e-304 and 1e304.
REACH = 700.0
#: On the whole real line, the scales below exp(-_INNER) are squeezed into the coordinates near 0.
_INNER = 4.0
#: Limits on the implied conditions that one axis passes on, and on the size of each.
_MAX_IMPLIED, _MAX_NODES = 4, 200


class Edge(NamedTuple):
    """A place where a condition starts or stops holding."""

    #: Which condition; None for one that the others imply.
    position: int | None
    relation: str
    root: Root


@dataclass
class Axis:
    name: str
    whole: bool
    #: Whether it sets the length of a sum, which makes large values dear.
    counts: bool
    edges: list[Edge]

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
                value = low + math.exp(size) * self._unit(low)
            elif high is not None:
                value = high - math.exp(size) * self._unit(high)
            elif self.whole:
                value = arb(math.copysign(math.expm1(size), t))
            else:
                scale = size - _INNER / size if size else -math.inf
                value = arb(math.copysign(math.exp(scale), t))
        return (value + 0.5).mid().floor() if self.whole else value

    def _unit(self, end: Ball) -> Ball:
        return 1 if self.counts else abs(end).max(1)


def arrange(
    conditions: Sequence[Formula], names: Sequence[str], integers: Collection[str], bounding: int
) -> list[Axis]:
    """An axis for each name.

    Each of the first `bounding` conditions bounds its last name, if it can be solved for that.
    """
    nodes = [node for condition in conditions for node in condition.walk()]
    limits = [part for node in nodes if node.is_call("Sum") for part in node.args[1].args[1:]]
    bottoms = [node.args[1] for node in nodes if node.is_call("binomial")]
    counting = {name for part in limits for name in part.names}
    # The conditions are undefined unless these are integers.
    whole = {*integers, *(name for part in (*limits, *bottoms) for name in _unrounded(part))}
    waiting = [_Constraint(position, c) for position, c in enumerate(conditions[:bounding])]
    axes, left = [], list(reversed(names))
    while left:
        name = max(left, key=lambda x: _fitness(x, x in whole, waiting))
        left.remove(name)
        own = [constraint for constraint in waiting if name in constraint.edges]
        waiting = [constraint for constraint in waiting if name not in constraint.edges]
        implied = (c for c in _implied(own, name) if c.names and len(list(c.walk())) < _MAX_NODES)
        waiting += [_Constraint(None, c) for c in itertools.islice(implied, _MAX_IMPLIED)]
        edges = [edge for constraint in own for edge in constraint.edges[name]]
        axes.append(Axis(name, name in whole, name in counting, edges))
    return axes[::-1]


class _Constraint:
    def __init__(self, position: int | None, condition: Formula) -> None:
        self.condition, relation = condition, condition.text
        #: For each of its names, the edges that it would give that axis.
        self.edges = {
            name: [Edge(position, relation, x) for x in roots(condition, name) if relation != "!="]
            for name in condition.names
        }


def _fitness(name: str, whole: bool, waiting: list[_Constraint]) -> tuple[int, ...]:
    """How well `name` does as the last of the names that are left."""
    solved = [c for c in waiting if c.edges.get(name)]
    own = [c.condition for c in solved if len(c.edges) == 1]
    shared = [c.condition for c in solved if len(c.edges) > 1]
    return (
        all(condition.text != "==" for condition in own),
        any(condition.text == "==" for condition in shared) * (1 if whole else 2),
        -sum(c.edges.get(name) == [] and len(c.edges) > 1 for c in waiting),
        sum(condition.args[0] == f.name(name) for condition in shared),
        -len(own) if shared else 0,
    )


def _implied(constraints: list[_Constraint], name: str) -> Iterator[Formula]:
    """What the other names must meet to leave room for `name`, as in Fourier-Motzkin."""
    single = [(c, c.edges[name][0]) for c in constraints if len(c.edges[name]) == 1]
    plain = [(c, edge) for c, edge in single if not edge.root.needs]
    for equation, edge in plain:
        if edge.relation == "==":
            others = (c.condition for c in constraints if c is not equation)
            yield from (other.substitute({name: edge.root.value}) for other in others)
            return
    sides: dict[bool, list[Edge]] = {True: [], False: []}
    for _, edge in plain:
        slope = f.mul(*edge.root.slopes)
        if not slope.names:
            sides[(enclose(slope, {}) > 0) == (">" in edge.relation)].append(edge)
    for low, high in itertools.product(sides[True], sides[False]):
        relation = "<=" if "=" in low.relation and "=" in high.relation else "<"
        yield f.relate(low.root.value, relation, high.root.value)


def _unrounded(node: Formula) -> Iterator[str]:
    if node.kind == "name":
        yield node.text
    elif node.kind in ("add", "neg"):
        for arg in node.args:
            yield from _unrounded(arg)
