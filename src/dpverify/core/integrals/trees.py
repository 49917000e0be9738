"""`Tree`: the event that independent noisy values lie above or below one another."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

F = TypeVar("F")

#: Each kind of standard draw, as NumPy defines it, with its least and greatest value.
SUPPORT: dict[str, tuple[int | None, int | None]] = {
    "laplace": (None, None),
    "normal": (None, None),
    "gumbel": (None, None),
    "exponential": (0, None),
    "uniform": (0, 1),
    "geometric": (1, None),
}


#: Adding one of these to any other noise is a simple step for every integrator.
SMOOTHING = ("laplace", "exponential", "geometric")


def can_sum(kinds: list[str]) -> bool:
    """Whether draws of these kinds may be the parts of one value."""
    own = [kind for kind in kinds if kind not in SMOOTHING]
    return len(kinds) == 1 or set(own) <= {"normal"} or own == ["uniform"]


class Part(NamedTuple):
    """`scale` times a standard draw. A geometric one has scale 1 or -1, and success chance `p`."""

    kind: str
    scale: Any
    p: Any = None


class Tree(NamedTuple):
    """A noisy value, `offset + sum(parts)`, that lies in [low, high); None is no limit.

    The event of each tree in `above` happens too, with a value no less than this one. So does
    that of each in `below`, with a smaller value. No draw occurs twice. The numbers are of
    whichever hashable type the integrator reads.
    """

    parts: tuple[Part, ...]
    offset: Any
    low: Any = None
    high: Any = None
    above: tuple[Tree, ...] = ()
    below: tuple[Tree, ...] = ()

    @property
    def is_whole(self) -> bool:
        """Whether the values are integers. Then all of the tree's are."""
        return self.parts[0].kind == "geometric"

    @property
    def kinds(self) -> set[str]:
        return {part.kind for node in self.nodes() for part in node.parts}

    @property
    def layers(self) -> tuple[list[Part], list[Part]]:
        """One part or several normal ones, and then the parts that smooth their density."""
        own = [part for part in self.parts if part.kind not in SMOOTHING]
        rest = [part for part in self.parts if part.kind in SMOOTHING]
        return (own, rest) if own else (rest[:1], rest[1:])

    def nodes(self) -> Iterator[Tree]:
        yield self
        for child in (*self.above, *self.below):
            yield from child.nodes()

    def mapped(self, read: Callable[[Any], Any]) -> Tree:
        """The same tree with `read(x)` for each number `x`."""

        def optional(x: Any) -> Any:
            return None if x is None else read(x)

        return Tree(
            tuple(Part(kind, read(scale), optional(p)) for kind, scale, p in self.parts),
            *map(optional, (self.offset, self.low, self.high)),
            above=tuple(child.mapped(read) for child in self.above),
            below=tuple(child.mapped(read) for child in self.below),
        )  # type: ignore[misc]


class Integrator(ABC, Generic[F]):
    """Integrates from the leaves up. A subclass says what a function `F` of one variable is."""

    def __init__(self) -> None:
        self._joints: dict[Tree, F] = {}
        self._tails: dict[tuple[Tree, bool], F] = {}

    @abstractmethod
    def density(self, leaf: Tree) -> F:
        """The density of the value of a tree without children; zero outside its limits."""

    @abstractmethod
    def times(self, f: F, g: F) -> F: ...

    @abstractmethod
    def tail(self, f: F, upper: bool) -> F:
        """As a function of x, the integral of `f` from x up, or else over all that is below x."""

    def joint(self, tree: Tree) -> F:
        """The density of the root's value, times the chance of the rest of the event given it."""
        if (found := self._joints.get(tree)) is None:
            if tree.above:
                rest, factor = tree._replace(above=tree.above[:-1]), (tree.above[-1], True)
            elif tree.below:
                rest, factor = tree._replace(below=tree.below[:-1]), (tree.below[-1], False)
            else:
                return self._joints.setdefault(tree, self.density(tree))
            if factor not in self._tails:
                self._tails[factor] = self.tail(self.joint(factor[0]), factor[1])
            found = self._joints[tree] = self.times(self.joint(rest), self._tails[factor])
        return found
