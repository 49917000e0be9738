"""What the checker asks of the laws of all inputs, whether they are masses or densities."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.value import UNITY, Value
from dpverify.core.neighbours import Neighbours
from dpverify.core.parse import parse
from dpverify.proofs.checker.ledger import Ledger, Rejected

T = TypeVar("T")


def entry(items: Sequence[T], index: Any) -> T:
    if type(index) is not int or not 0 <= index < len(items):
        raise Rejected(f"it refers to entry {index!r} of a list of {len(items)}")
    return items[index]


def law_pairs(kinds: Sequence[int], space: Neighbours) -> Iterator[tuple[int, int]]:
    """Ordered adjacent inputs: one pair for each two laws, where input i has law `kinds[i]`."""
    seen = set()
    for left, right in space.blocks():
        first, second = (_by_kind(kinds, side) for side in (left, right))
        for (j, ours), (k, theirs) in itertools.product(first.items(), second.items()):
            if (j, k) not in seen:
                for a, b in ((a, b) for a in ours for b in theirs if a != b):
                    seen |= {(j, k), (k, j)}
                    yield from ((a, b), (b, a))
                    break


def _by_kind(kinds: Sequence[int], inputs: Sequence[int]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for i in inputs:
        found.setdefault(kinds[i], []).append(i)
    return found


class Comparison(NamedTuple):
    """The probability of `output` on input `a` against that on `b`, all as positions."""

    a: int
    b: int
    output: int


class Origin(NamedTuple):
    """The comparison behind a goal, in the case that comes at this position in the tree."""

    case: int
    comparison: Comparison
    #: With delta, the set of outputs that takes the place of the comparison's one.
    outputs: tuple[int, ...] = ()


class Forms(ABC):
    """The exact law of every input, on one part of the parameter range."""

    def __init__(self, case: dict[str, Any], scope: Scope, ledger: Ledger) -> None:
        self.scope, self.proofs, self._ledger = scope, case["proofs"], ledger
        #: Inputs of the same kind have the same law.
        self.kinds: list[int] = case["inputs"]

    @abstractmethod
    def comparisons(self, space: Neighbours, bounds: Sequence[Value]) -> Iterator[Comparison]:
        """If each of these is within one of `bounds`, then so is every ratio on adjacent inputs."""

    @abstractmethod
    def key(self, comparison: Comparison) -> Hashable:
        """The same for comparisons of the same two things."""

    @abstractmethod
    def sides(self, comparison: Comparison) -> tuple[Value, Value]:
        """The two things compared, up to a common multiple that is not negative."""

    def where(self, comparison: Comparison) -> tuple[Sign, ...]:
        """The range of any variables that the sides have beside the parameters."""
        return ()

    def is_reached(self, comparison: Comparison) -> bool:
        """Whether outputs certainly reach, or approach, the ratio of the sides."""
        return True

    def multiple(self, comparison: Comparison) -> Value:
        """What the sides leave out of both things. Where it is zero, their ratio says nothing."""
        return UNITY

    def slack(self, comparison: Comparison, bound: Value) -> Value:
        """A value with the sign of `bound * q - p`."""
        p, q = self.sides(comparison)
        return bound * q - p

    def bound(self, comparison: Comparison, bound: Value, origin: Origin | None) -> None:
        self.need_where(self.where(comparison), self.slack(comparison, bound), origin)

    def need(self, value: Value, relation: str) -> None:
        self._ledger.need(Goal(self.scope, Sign(value, relation)), self.proofs)

    def need_where(self, facts: Sequence[Sign], value: Value, origin: Origin | None = None) -> None:
        """Require `value >= 0` wherever `facts` hold."""
        scope = self.scope.assuming(*facts) if facts else self.scope
        tag = "".join(f", if {fact.formula}" for fact in facts)
        self._ledger.need(Goal(scope, Sign(value, ">=")), self.proofs, origin, tag)

    def value(self, text: str) -> Value:
        return self._ledger.value(parse(text), self.scope, self.proofs)

    def spread(self, laws: Iterable[T], inputs: int) -> list[T]:
        """The law of each input, from the distinct ones."""
        distinct = list(laws)
        if len(self.kinds) != inputs:
            raise Rejected(f"it has closed forms for {len(self.kinds)} of {inputs} inputs")
        return [entry(distinct, kind) for kind in self.kinds]


def integer(value: Any) -> int:
    if type(value) is not int:
        raise Rejected(f"{value!r} is not an integer")
    return value
