"""Finite sets of symbolic size. Counting rules give the size; listing the members checks it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dpverify.core import formula as f
from dpverify.core.enclose import enclose, rational
from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.core.inputs import as_expression

MAX_LISTED = 5_000_000


@dataclass(frozen=True)
class FiniteSet:
    size: Formula
    _list: Callable[[Mapping[str, int]], Iterable[Any]]

    def members(self, **values: int) -> Iterator[Any]:
        """Every member, for these values of the variables."""
        if not _value(self.size, values) <= MAX_LISTED:
            raise InputError(
                f"At {values}, {self.size} is past the {MAX_LISTED:,} that are listed."
            )
        return iter(self._list(values))


def finite(items: Iterable[Any]) -> FiniteSet:
    """Just these items."""
    members = tuple(dict.fromkeys(items))
    return FiniteSet(f.number(len(members)), lambda values: members)


def indices(count: Any) -> FiniteSet:
    """The whole numbers from 0 up to, but not including, the formula `count`."""
    size = as_expression(count, "The number of indices")
    return FiniteSet(size, lambda values: range(int(_value(size, values).floor())))


def product(*sets: FiniteSet) -> FiniteSet:
    """Tuples with one member of each set: |A x B| = |A| |B|."""
    return FiniteSet(
        f.mul(*(part.size for part in sets)),
        lambda values: itertools.product(*(part.members(**values) for part in sets)),
    )


def functions(domain: FiniteSet, codomain: FiniteSet) -> FiniteSet:
    """All maps, each as the tuple of its values: one free choice at each point gives |B|**|A|."""
    return FiniteSet(
        f.power(codomain.size, domain.size),
        lambda values: itertools.product(
            *(codomain.members(**values) for _ in domain.members(**values))
        ),
    )


def tuples(items: FiniteSet, length: Any) -> FiniteSet:
    """Tuples of `length` members, which are the maps from that many positions."""
    return functions(indices(length), items)


def _value(size: Formula, values: Mapping[str, int]) -> Any:
    if missing := [name for name in size.names if name not in values]:
        raise InputError(f"To list a set of size {size}, give a value for {missing[0]}.")
    return enclose(size, {name: rational(value) for name, value in values.items()})
