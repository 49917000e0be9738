"""Runs a mechanism on symbols, and gives the exact probability of each output."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, NamedTuple

from dpverify.core.algebra.value import UNITY, ZERO, Value, total, variable
from dpverify.core.errors import Undecided
from dpverify.core.integrals.densities import Density, Normal
from dpverify.core.integrals.trees import Tree
from dpverify.core.running.guards import Guards
from dpverify.core.running.paths import Path
from dpverify.core.running.shapes import Observer
from dpverify.symbolic.integrating import Exact
from dpverify.symbolic.releasing import Release, as_density, merged
from dpverify.symbolic.symbols import REGION, Region, Symbol, value_of


class WeightedDraw(NamedTuple):
    """What the code divided to get the probabilities that it passed to `rng.choice`."""

    weights: tuple[Value, ...]
    normalizer: Value


class Law(NamedTuple):
    """The output distribution on one input. Outputs of probability zero are left out."""

    masses: dict[Any, Value]
    draws: tuple[WeightedDraw, ...] = ()
    #: For each shape of output that holds noisy values, their density.
    densities: Mapping[Any, Density] = MappingProxyType({})
    #: The probabilities without a closed form. In `masses`, each is a variable of this name.
    integrals: Mapping[str, Tree] = MappingProxyType({})


def lift(number: Any) -> Symbol:
    return number if type(number) is Symbol else Symbol(value_of(number))


class Tracer(Path):
    one = Symbol(UNITY)

    def __init__(self, guards: Guards, values: Mapping[str, Value]) -> None:
        super().__init__(guards, {name: Symbol(value) for name, value in values.items()})
        self._draws: dict[WeightedDraw, None] = {}
        self._exact = {whole: Exact(REGION.get(), whole) for whole in (False, True)}
        self._densities: dict[Any, Density] = {}
        self._integrals: dict[str, Tree] = {}
        self._cuts: dict[tuple[Any, int], dict[Value, None]] = {}

    def law(self, data: Any, observe: Observer | None = None) -> Law:
        """Raises `Split` if the closed forms differ between parts of the region."""
        self._draws, self._densities = {}, {}
        masses = {y: mass.value for y, mass in self.masses(data, observe).items() if mass.value}
        if self._integrals and self._cuts:
            raise Undecided(f"{self.home}: it returns a noisy value and compares normal noise")
        return Law(masses, tuple(self._draws), self._densities, self._integrals)

    def aligned(self, laws: list[Law]) -> list[Law]:
        """The laws, with each single output that a discrete density also covers moved into it."""
        for shape in dict.fromkeys(shape for law in laws for shape in law.densities):
            for i, law in enumerate(laws):
                for output, mass in law.masses.items():
                    if (point := as_density(output, mass, shape)) is not None:
                        if shape in (densities := dict(laws[i].densities)):
                            point = merged(densities[shape], point, self._exact, self.home)
                        masses = {y: p for y, p in laws[i].masses.items() if y != output}
                        laws[i] = law._replace(masses=masses, densities={**densities, shape: point})
        return laws

    def integrate(self, tree: Tree) -> Symbol:
        exact = self._exact[tree.is_whole]
        if (value := exact.probability(tree)) is not None:
            return Symbol(value)
        if not exact.is_possible(tree):
            return Symbol(ZERO)
        self._integrals[name := f"noise_integral_{len(self._integrals)}"] = tree
        return Symbol(variable(name))

    def release(self, output: Any, reach: Symbol) -> None:
        release = Release(output, self.known, self._exact)
        density = Density(self.chance(release.others, reach).value, release.factors)
        functions = [x.function for x in density.factors]
        if not density.weight or not all(type(x) is Normal or any(x.pieces) for x in functions):  # type: ignore[union-attr]
            return
        if (shape := release.shape) in self._densities:
            density = merged(self._densities[shape], density, self._exact, self.known.last_line)
        self._densities[shape] = density
        for position, function in enumerate(functions):
            known = self._cuts.setdefault((shape, position), {})
            for cut in () if isinstance(function, Normal) else function.cuts:
                # The checker lines up the pieces of two inputs, so their order must not change.
                for other in () if cut in known else known:
                    REGION.get().decide(cut - other, ">=")
                known[cut] = None

    def frozen(self, number: Any) -> Value:
        return value_of(number)

    def sign(self, number: Any) -> int:
        value, region = value_of(number), REGION.get()
        if not value:
            return 0
        return 1 if region.decide(value, ">") else -1 if region.decide(value, "<") else 0

    def floor(self, number: Any) -> int:
        rational = value_of(number).rational
        return super().floor(number if rational is None else rational)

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
