"""Walks the tree of a mechanism's draws, by running it once for each leaf."""

import math
import operator
import os
import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

from dpverify.core.errors import Undecided
from dpverify.core.integrals.trees import Tree
from dpverify.core.running.constraints import Constraints, Slot
from dpverify.core.running.forests import Forest, Signed
from dpverify.core.running.generator import StandIn
from dpverify.core.running.guards import Guards
from dpverify.core.running.interrupts import refuse, state
from dpverify.core.running.mechanism import Raised
from dpverify.core.running.real import Real
from dpverify.core.running.shapes import Observer, replaced

MAX_DRAWS = 400
MAX_PATHS = 1_000_000
_PATHS_BEFORE_PROBING, _PROBES = 5_000, 63


@dataclass(slots=True)
class _Fork:
    options: list[tuple[Any, Any]]
    #: The probability of reaching this fork.
    reach: Any
    taken: int = 0


class Path:
    """The walk over one input. An engine subclasses it to supply its kind of number."""

    #: The number one. Results that are this very object are known to be one without a test.
    one: Any

    def __init__(self, guards: Guards, values: Mapping[str, Any]) -> None:
        self._guards = guards
        self._call = guards.mechanism.bound(values)
        self._forks: list[_Fork] = []
        self._depth = 0
        #: Picks the option at a new fork, if it is not to be the first.
        self._choose: Callable[[int], int] | None = None
        self.zero = self.lift(0)
        self._ranks: dict[Tree, int] = {}
        self._chances: dict[Tree, Any] = {}
        #: What the current run has found out about its noise.
        self.known = Constraints(self)

    @property
    def home(self) -> str:
        """The file and line at which the mechanism starts."""
        function = self._guards.mechanism.function
        code = getattr(getattr(function, "func", function), "__code__", None)
        if code is None:
            return self._guards.mechanism.name
        return f"{os.path.basename(code.co_filename)}, line {code.co_firstlineno}"

    def lift(self, value: Any) -> Any:
        """A plain number, or one of the engine's, as one of the engine's."""
        raise NotImplementedError

    def integrate(self, tree: Tree) -> Any:
        """The probability of `tree`, whose numbers are `frozen`."""
        raise NotImplementedError

    def frozen(self, number: Any) -> Hashable:
        """One of the engine's numbers in a form that can be a key."""
        raise NotImplementedError

    def sign(self, number: Any) -> int:
        return 1 if number > 0 else -1 if number < 0 else 0

    def floor(self, number: Any) -> int:
        return int(math.floor(number))

    def rank(self, tree: Tree) -> Any:
        """Orders trees, so that equal events are written alike and integrated once."""
        return self._ranks.setdefault(tree, len(self._ranks))

    def number(self, value: Any) -> Any:
        """As `lift`, for a value that the mechanism supplied."""
        if issubclass(type(value), Real) and value.rank:
            value.unsupported("use as a probability")
        return self.lift(value)

    def weighted(self, p: Iterable[Any]) -> tuple[list[Any], Any]:
        """The probabilities of a weighted draw, and their sum."""
        chances = [self.number(x) for x in p]
        return chances, self.total(chances)

    def total(self, numbers: list[Any]) -> Any:
        return reduce(operator.add, numbers)

    def pick(self, options: Callable[[], list[tuple[Any, Any]]]) -> Any:
        """This run's choice among `options()`: pairs of a value and its probability."""
        if not state.running:
            refuse("rng was used after the mechanism returned")
        if self._depth == len(self._forks):
            if self._depth >= MAX_DRAWS:
                refuse(
                    f"a run makes more than {MAX_DRAWS} draws, so it may be a loop without a "
                    "bound; give the loop one"
                )
            found = options()
            first = self._choose(len(found)) if self._choose else 0
            self._forks.append(_Fork(found, self._reach(), first))
        fork = self._forks[self._depth]
        self._depth += 1
        return fork.options[fork.taken][0]

    def masses(self, data: Any, observe: Observer | None = None) -> dict[Any, Any]:
        """The probability of each output on `data`, or of each result of `observe(output)`."""
        found: dict[Any, list[Any]] = {}
        for output in self._outputs(data, observe):
            if self.known.released:
                self.release(output, self._reach())
            else:
                found.setdefault(output, []).append(self._mass())
        return {y: m[0] if len(m) == 1 else self.total(m) for y, m in found.items()}

    def runs(self, data: Any) -> Iterator[tuple[Any, list[Any]]]:
        """Each run's output, and the chances whose product is the probability of that run."""
        for output in self._outputs(data, None):
            chances = [fork.options[fork.taken][1] for fork in self._forks]
            if self.known.needs_integral:
                chances.append(self.chance(Forest(self.known).others, self.one))
            yield output, chances

    def _outputs(self, data: Any, observe: Observer | None) -> Iterator[Any]:
        """Runs down one branch after another."""
        forks = self._forks = []
        for done in range(MAX_PATHS):
            if done == _PATHS_BEFORE_PROBING and self._is_far_too_large(data, observe):
                break
            try:
                output = self._run(data, observe)
            except Raised:
                if all(Forest(self.known).others):  # Otherwise no noise leads down this branch.
                    raise
            else:
                yield output
            while forks and forks[-1].taken + 1 == len(forks[-1].options):
                forks.pop()
            if not forks:
                return
            forks[-1].taken += 1
        raise Undecided(f"one input has more than {MAX_PATHS:,} branches; use a smaller size")

    def _is_far_too_large(self, data: Any, observe: Observer | None) -> bool:
        """Knuth's estimate: on a random branch, the product of the forks' widths has the number of
        branches as its mean. So it is over four times that with a chance below 1/4.
        """
        walk, self._choose, large = self._forks, random.Random(0).randrange, 0
        try:
            for _ in range(_PROBES):
                self._forks = []
                with suppress(Raised):
                    self._run(data, observe)
                large += math.prod(len(fork.options) for fork in self._forks) > 4 * MAX_PATHS
        finally:
            self._forks, self._choose = walk, None
        return large > _PROBES // 2

    def release(self, output: Any, reach: Any) -> None:
        """Take note of a run whose output holds noisy values."""
        raise Undecided(f"{self._guards.mechanism.name} returns a noisy value")

    def chance(self, events: list[Signed], start: Any) -> Any:
        """`start` times the probability that all these independent events happen."""
        for event in events:
            for _, tree in event:
                if tree not in self._chances:
                    self._chances[tree] = self.integrate(tree)
            parts = [self._chances[t] if sign > 0 else -self._chances[t] for sign, t in event]
            chance = parts[0] if len(parts) == 1 else self.total([self.zero, *parts])
            start = chance if start is self.one else start * chance
        return start

    def _mass(self) -> Any:
        if not self.known.needs_integral:
            return self._reach()
        return self.chance(Forest(self.known).others, self._reach())

    def _reach(self) -> Any:
        if not self._forks:
            return self.one
        last = self._forks[-1]
        chance = last.options[last.taken][1]
        if chance is self.one:
            return last.reach
        return chance if last.reach is self.one else last.reach * chance

    def _run(self, data: Any, observe: Observer | None) -> Any:
        self._depth, self.known = 0, Constraints(self)
        state.running, state.pending = True, None
        try:
            output = self._guards.outputs.plain(self._call(StandIn(self), data))
            if observe is not None:
                values, self.known.released = self.known.released, []
                whole = replaced(output, lambda x: values[x.position] if type(x) is Slot else x)
                output = observe(whole)
        except (Exception, SystemExit) as error:
            state.running = False
            if state.pending is None and not isinstance(error, Undecided):
                raise Raised(data, error) from error
            state.pending = state.pending or error
        finally:
            state.running = False
        if state.pending is not None:
            raise state.pending
        self._guards.after_run()
        if self._depth != len(self._forks):
            raise Undecided("the mechanism did not repeat itself when given the same draws")
        return output
