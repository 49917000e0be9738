"""Runs a mechanism on symbols, and gives the exact probability of each output."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from dpverify.core.algebra.value import UNITY, Value, total
from dpverify.core.running.guards import Guards
from dpverify.core.running.paths import Path
from dpverify.symbolic.symbols import REGION, Region, Symbol, value_of


class WeightedDraw(NamedTuple):
    """What the code divided to get the probabilities that it passed to `rng.choice`."""

    weights: tuple[Value, ...]
    normalizer: Value


class Law(NamedTuple):
    """The output distribution on one input. Outputs of probability zero are left out."""

    masses: dict[Any, Value]
    draws: tuple[WeightedDraw, ...]


def lift(number: Any) -> Symbol:
    return number if type(number) is Symbol else Symbol(value_of(number))


class Tracer(Path):
    one = Symbol(UNITY)

    def __init__(self, guards: Guards, values: Mapping[str, Value]) -> None:
        super().__init__(guards, {name: Symbol(value) for name, value in values.items()})
        self._draws: dict[WeightedDraw, None] = {}

    def law(self, data: Any) -> Law:
        """Raises `Split` if the closed forms differ between parts of the region."""
        self._draws = {}
        masses = {output: mass.value for output, mass in self.masses(data).items() if mass.value}
        return Law(masses, tuple(self._draws))

    def lift(self, value: Any) -> Symbol:
        return lift(value)

    def total(self, numbers: list[Any]) -> Symbol:
        value = total(number.value for number in numbers)
        return self.one if value == UNITY else Symbol(value)

    def weighted(self, p: Iterable[Any]) -> tuple[list[Any], Any]:
        chances, whole = super().weighted(p)
        weights, divisors = zip(*(x.parts or (x.value, UNITY) for x in chances), strict=True)
        if len(set(divisors)) > 1:
            weights, divisors = tuple(x.value for x in chances), (UNITY,)
        self._draws[WeightedDraw(weights, divisors[0])] = None
        return chances, whole


@contextmanager
def tracing(
    guards: Guards, region: Region, values: Mapping[str, Value], in_place: bool
) -> Iterator[Tracer]:
    """A guarded tracer for `region`. `in_place` makes the mechanism's float arrays exact."""
    token = REGION.set(region)
    try:
        with guards.watching(lift if in_place else None):
            yield Tracer(guards, values)
    finally:
        REGION.reset(token)
