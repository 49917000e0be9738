"""Continuous draws, kept as unknowns until the mechanism compares them with something."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Self

from dpverify.core.running.real import Real

if TYPE_CHECKING:
    from dpverify.core.running.paths import Path


class Uniform:
    """One draw from [0, 1), and the interval to which comparisons have confined it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.low, self.high = path.number(0), path.number(1)

    def is_below(self, cut: Any) -> bool:
        def options() -> list[tuple[bool, Any]]:
            if cut <= self.low or cut >= self.high:
                return [(bool(cut > self.low), self.path.one)]
            share = (cut - self.low) / (self.high - self.low)
            return [(True, share), (False, 1 - share)]

        below: bool = self.path.pick(options)
        if self.path.was_random:
            self.low, self.high = (self.low, cut) if below else (cut, self.high)
        return below


class Noisy(Real):
    """`offset + sum(coefficient * draw)`, with the engine's numbers as coefficients."""

    __slots__ = ("terms", "offset")
    rank = 1
    noun = "a continuous random value"

    def __init__(self, terms: dict[Uniform, Any], offset: Any, numpy: bool) -> None:
        self.terms, self.offset, self.numpy = terms, offset, numpy

    def item(self, *, numpy: bool = False) -> Self:
        return type(self)(self.terms, self.offset, numpy)

    def combine(self, operation: str, other: Any, reflected: bool, numpy: bool) -> Any:
        apply = getattr(operator, operation)
        if type(other) is Noisy and operation in ("add", "sub"):
            terms = dict(self.terms)
            for draw, coefficient in other.terms.items():
                terms[draw] = apply(terms.get(draw, 0), coefficient)
            return Noisy(terms, apply(self.offset, other.offset), numpy)
        if type(other) is Noisy or operation == "pow" or operation == "truediv" and reflected:
            self.unsupported("a product, quotient or power", "only sums and multiples are")
        if operation in ("mul", "truediv"):
            terms = {draw: apply(coefficient, other) for draw, coefficient in self.terms.items()}
            return Noisy(terms, apply(self.offset, other), numpy)
        if operation == "sub" and reflected:
            return (-self).combine("add", other, False, numpy)
        return Noisy(self.terms, apply(self.offset, other), numpy)

    def compare(self, relation: str, other: Any) -> bool:
        difference = self.combine("sub", other, False, False)
        terms = [(draw, c) for draw, c in difference.terms.items() if c != 0]
        if not terms:
            names = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
            return bool(getattr(operator, names[relation])(difference.offset, 0))
        if relation in ("==", "!="):  # A continuous draw hits no single point.
            return relation == "!="
        if len(terms) > 1:
            self.unsupported("comparing several draws with each other")
        ((draw, coefficient),) = terms
        below = draw.is_below(-difference.offset / coefficient)
        return bool(below == (bool(coefficient > 0) == (relation[0] == "<")))
