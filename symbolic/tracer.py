"""Runs a mechanism on symbols, and gives the exact probability of each output."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from itertools import permutations
from types import MappingProxyType
from typing import Any, NamedTuple

from dpverify.core.algebra.value import UNITY, ZERO, Value, total, variable
from dpverify.core.algebra.writing import written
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
        self._texts: dict[Tree, str] = {}

    def law(self, data: Any, observe: Observer | None = None) -> Law:
        """Raises `Split` if the closed forms differ between parts of the region."""
        self._draws, self._densities = {}, {}
        masses = {y: mass.value for y, mass in self.masses(data, observe).items() if mass.value}
        return Law(masses, tuple(self._draws), self._densities, self._integrals)

    def integrate(self, tree: Tree) -> Symbol:
        exact = self._exact[tree.is_whole]
        if (value := exact.probability(tree)) is not None:
            return Symbol(value)
        if not exact.is_possible(tree):
            return Symbol(ZERO)
        name = f"integral_{sha256(self.rank(tree).encode()).hexdigest()[:24]}"
        self._integrals[name] = tree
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

    def rank(self, tree: Tree) -> str:
        """By content alone, so that a law does not depend on what was traced before it."""
        if tree not in self._texts:
            self._texts[tree] = repr(tree.mapped(lambda x: str(written(x))))
        return self._texts[tree]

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
    guards: Guards,
    region: Region,
    values: Mapping[str, Value],
    in_place: bool,
    earlier: Tracer | None = None,
) -> Iterator[Tracer]:
    """A guarded tracer for `region`. `in_place` makes the mechanism's float arrays exact.

    An `earlier` tracer of the same region goes on, with the integrals that it has done.
    """
    token = REGION.set(region)
    try:
        with guards.watching(lift if in_place else None):
            yield earlier or Tracer(guards, values)
    finally:
        REGION.reset(token)


def aligned(laws: list[Law], region: Region) -> list[Law]:
    """The laws of all inputs, in a form in which they can be compared.

    They share one table of integrals. A single output that a discrete density also covers is
    moved into it. Raises `Split` unless the pieces of the densities keep one order.
    """
    tables = {id(law.integrals): law.integrals for law in laws}.values()
    integrals = dict(sorted({x: t for table in tables for x, t in table.items()}.items()))
    shapes = dict.fromkeys(shape for law in laws for shape in law.densities)
    if integrals and shapes:
        raise Undecided("it returns a noisy value, and also compares noise that has no closed form")
    laws = [law._replace(integrals=integrals) for law in laws] if integrals else laws
    exact = {whole: Exact(region, whole) for whole in (False, True)}
    for shape in shapes:
        cuts: dict[int, dict[Value, None]] = {}
        for i, law in enumerate(laws):
            for output, mass in law.masses.items():
                if (point := as_density(output, mass, shape)) is not None:
                    if shape in (densities := laws[i].densities):
                        point = merged(densities[shape], point, exact, "the mechanism")
                    masses = {y: p for y, p in laws[i].masses.items() if y != output}
                    laws[i] = law._replace(masses=masses, densities={**densities, shape: point})
            for k, (function, _) in enumerate(law.densities.get(shape, Density(ZERO)).factors):
                if not isinstance(function, Normal):
                    cuts.setdefault(k, {}).update(dict.fromkeys(function.cuts))
        for a, b in (pair for found in cuts.values() for pair in permutations(found, 2)):
            region.decide(a - b, ">=")
    return laws
