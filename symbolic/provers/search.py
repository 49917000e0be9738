"""The search: iterative deepening over the moves of the tactics, pruned by sample points.

Its budget counts work and not time, so the same goal always gets the same answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dpverify.core.algebra.scope import Goal
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import nested
from dpverify.core.errors import Undecided
from dpverify.core.rules import premises
from dpverify.core.rules.step import Rejected, Step
from dpverify.symbolic.provers.algebraic import decided
from dpverify.symbolic.provers.moves import Move, Tactic, size
from dpverify.symbolic.provers.samples import crosses_zero, plausible

Proof = dict[str, Any]
#: Each tactic with the least that its moves cost, the cheapest first.
Tactics = Sequence[tuple[float, Tactic]]

_MAX_ALLOWANCE = 14
_MAX_TERMS = 400
_MAX_NESTING = 7
_MAX_DEPTH = 60


class _Exhausted(Exception):
    pass


class _Option(NamedTuple):
    """A move that applies, with the goals that each of its steps leaves."""

    steps: list[tuple[Step, list[Goal]]]
    open: list[Goal]
    cost: float
    final: bool


@dataclass
class _Node:
    unasked: Tactics
    proof: Proof | None = None
    options: list[_Option] = field(default_factory=list)
    #: The largest allowance that did not suffice.
    failed: float = -1
    active: bool = False


class Search:
    def __init__(self, tactics: Tactics, unscaled: Tactics, work: int) -> None:
        """`unscaled` are the tactics to try even on a goal whose denominator can be cleared."""
        self._tactics, self._unscaled, self._work = tactics, unscaled, work
        self._nodes: dict[Any, _Node] = {}

    def run(self, goal: Goal) -> Proof | None:
        try:
            for allowance in range(1, _MAX_ALLOWANCE):
                if proof := self._solve(goal, allowance, 0):
                    return proof
        except _Exhausted:
            pass
        return None

    def _spend(self, amount: int) -> None:
        self._work -= amount
        if self._work < 0:
            raise _Exhausted

    def _node(self, goal: Goal) -> _Node:
        key = goal.sign, goal.scope.facts, goal.scope.integers
        if key not in self._nodes:
            node = self._nodes[key] = _Node(self._tactics)
            terms = len(goal.sign.value.top) + len(goal.sign.value.bottom)
            self._spend(2 + terms // 2 + _bulk(goal))
            if evident(*goal.sign, goal.scope):
                node.proof = {"rule": "evident"}
            elif not plausible(goal):
                node.failed = _MAX_ALLOWANCE
            else:
                node.proof = decided(goal)
                deep = any(atom.depth > _MAX_NESTING for atom in goal.sign.value.atoms)
                node.failed = _MAX_ALLOWANCE if deep or terms > _MAX_TERMS else -1
        return self._nodes[key]

    def _solve(self, goal: Goal, allowance: float, depth: int) -> Proof | None:
        node = self._node(goal)
        if node.proof or node.active or allowance <= node.failed or depth > _MAX_DEPTH:
            return node.proof
        node.active, tried = True, 0
        try:
            while not node.proof:
                if tried == len(node.options) and not self._ask(goal, node, allowance):
                    break
                for option in node.options[tried:]:
                    left = allowance - option.cost
                    if left >= 0 and all(self._solve(x, left, depth + 1) for x in option.open):
                        node.proof = self._assembled(option)
                        break
                tried = len(node.options)
        finally:
            node.active = False
        node.failed = allowance
        return node.proof

    def _ask(self, goal: Goal, node: _Node, allowance: float) -> bool:
        """Add the options of the next tactic, if there is one within the allowance."""
        if not node.unasked or node.unasked[0][0] > allowance:
            return False
        (least, tactic), node.unasked = node.unasked[0], node.unasked[1:]
        options = []
        try:
            for move in tactic(goal):
                if option := self._option(goal, move):
                    if option.final or not option.open:
                        options, node.unasked = [option], self._unscaled if move.rescales else ()
                        break
                    options.append(option)
        except (Undecided, ZeroDivisionError):
            pass
        before = size(goal.sign.value)

        def growth(option: _Option) -> float:
            sizes = [size(x.sign.value) for x in option.open] or [0]
            after = (2 * max(sizes) + sum(sizes)) / 3
            return 0 if option.final or not least else min(3, max(-0.75, after / before - 1))

        options.sort(key=lambda option: option.cost + growth(option))
        for rank, option in enumerate(options):
            cost = least + option.cost + growth(option) + min(rank, 4) / 2
            node.options.append(option._replace(cost=cost if option.open else 0))
        return True

    def _option(self, goal: Goal, move: Move) -> _Option | None:
        effort = 2 + len(goal.sign.value.top) // 2 if move.steps else int(move.cost)
        self._spend(effort + _bulk(goal))
        steps, left = [], [goal]
        try:
            for step in move.steps:
                goals = [premise.goal for premise in premises(left.pop(), step)]
                steps.append((step, goals))
                left += goals
            if not steps or any(
                crosses_zero(x) or self._node(x).failed >= _MAX_ALLOWANCE for x in left
            ):
                return None
        except (Rejected, Undecided, ZeroDivisionError):
            return None
        unproved = [x for x in left if not self._node(x).proof]
        return _Option(
            steps, sorted(unproved, key=lambda x: size(x.sign.value)), move.cost, move.final
        )

    def _assembled(self, option: _Option) -> Proof:
        below: list[Proof | None] = []
        for step, goals in reversed(option.steps):
            own = [self._node(x).proof for x in goals[: len(goals) - len(below)]]
            proof = {**step, "from": [*own, *below]} if goals else step
            below = [proof]
        return proof


def _bulk(goal: Goal) -> int:
    """The extra work that many facts, many functions, or sums add to every step."""
    atoms = nested(goal.sign.value)
    terms = (x.args[0] for x in atoms if x.is_call("Sum"))
    inside = sum(len(nested(term)) + len(term.bottom) for term in terms)
    return (len(atoms) ** 2 + len(goal.scope.facts) ** 2) // 100 + inside
