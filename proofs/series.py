"""A relation with infinite sums, put in closed form so that it has a value at each point."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.writing import tidy
from dpverify.core.enclose import Point, holds
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula

#: How far the partial sums go that a closed form is held against.
_TERMS = 400


class Summed(NamedTuple):
    """`link` with `forms` in place of its series. They converge where `conditions` hold."""

    link: Formula
    conditions: list[Formula]
    forms: dict[Formula, Formula]

    def is_right_at(self, point: Point, equal: Callable[[Formula, Formula], bool]) -> bool:
        """Whether each series is `equal` to its closed form there, and partial sums come near."""
        return all(
            equal(series.substitute(point), form.substitute(point)) and _nears(series, form, point)
            for series, form in self.forms.items()
        )


def summed(link: Formula, given: Sequence[Formula], integers: Collection[str]) -> Summed:
    """What has no closed form is left as it is."""
    forms: dict[Formula, Formula] = {}
    conditions: list[Formula] = []

    def closed(node: Formula) -> Formula:
        if not node.is_call("Sum"):
            return Formula(node.kind, tuple(map(closed, node.args)), node.text)
        if _is_endless(node):
            normaliser = Normaliser(scope_of(given, integers))
            forms[node] = tidy(normaliser.value(node))
            needs = (x.sign for x in normaliser.conditions)
            conditions.extend(x.formula for x in needs if x.value.names <= set(node.names))
        return forms.get(node, node)

    try:
        if any(map(_is_endless, link.walk())):
            return Summed(closed(link), conditions, forms)
    except Undecided:
        pass
    return Summed(link, [], {})


def _is_endless(node: Formula) -> bool:
    return node.is_call("Sum") and any(f.INFINITY in end.walk() for end in node.span)


def _nears(series: Formula, form: Formula, point: Point) -> bool:
    span = tuple(_cut(end) for end in series.span)
    gap = f.call("Abs", f.sub(f.summed(series.args[0], span), form))
    room = f.div(f.add(f.number(1), f.call("Abs", form)), f.number(100))
    return bool(holds(f.relate(gap, "<", room), point))


def _cut(end: Formula) -> Formula:
    return (
        f.number(_TERMS)
        if end == f.INFINITY
        else Formula(end.kind, tuple(map(_cut, end.args)), end.text)
    )
