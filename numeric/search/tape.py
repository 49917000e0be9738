"""Formulas compiled for the thousands of evaluations that a search makes.

Everything is a ball, so overflow and cancellation are seen rather than mistaken for a
counterexample. Nothing here is trusted: `core.enclose` confirms each point that is reported.
"""

import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

from flint import arb, ctx

from dpverify.core import enclose
from dpverify.core.formula import Formula

Ball: TypeAlias = Any

#: A longer sum counts as undefined.
MAX_TERMS = 3000
_NAN = arb("nan")
_ZERO = arb(0)
_BINARY = {"add": operator.add, "mul": operator.mul, "div": operator.truediv}
_METHODS = ("exp", "log", "sqrt", "sinh", "cosh", "tanh", "erf", "erfc", "floor")
_DIRECT: dict[str, Callable[..., Ball]] = {
    **{name: getattr(arb, name) for name in _METHODS},
    **{"ceiling": arb.ceil, "Abs": abs, "Min": arb.min, "Max": arb.max},
}
#: Roughly how many multiplications each costs.
_COSTS = {"call": 4, "pow": 6, "erf": 40, "erfc": 40, "factorial": 30, "binomial": 60}
_CONSTANT_BITS = 2304


class Step(NamedTuple):
    """Writes `function` of one or two slots into `target`; `second` is negative if unused."""

    target: int
    function: Callable[..., Ball]
    first: int
    second: int


class Program(NamedTuple):
    steps: list[Step]
    cost: int


class Tape:
    """Straight-line programs over shared slots, in which equal subformulas are computed once."""

    def __init__(self) -> None:
        self.slots: list[Ball] = []
        #: The operations done so far. Budgets count these, so that no result depends on timing.
        self.work = 0
        self._known: dict[tuple[Any, ...], int] = {}
        self._constants: set[int] = set()
        self._steps: list[Step] = []
        self._cost = 0

    def variable(self) -> int:
        self.slots.append(_NAN)
        return len(self.slots) - 1

    def compile(self, node: Formula, variables: Mapping[str, int]) -> int:
        """The slot that holds `node` once the programs up to the next `cut` have run."""
        if node.kind == "name":
            return variables[node.text]
        if not node.args or node.is_call("near"):
            key = (node.kind, node.text, node.args)
            if key not in self._known:
                self._known[key] = self._constant(enclose.enclose, node, {})
            return self._known[key]
        if node.is_call("Sum"):
            return self._sum(node, variables)
        args = [self.compile(arg, variables) for arg in node.args]
        cost = _COSTS.get(node.text) or _COSTS.get(node.kind, 1)
        if node.kind == "neg":
            return self._step(operator.neg, cost, args[0])
        if node.kind in _BINARY:
            function = _BINARY[node.kind]
        else:
            function = _power if node.kind == "pow" else _DIRECT[node.text]
        if len(args) == 1 and node.text not in ("Min", "Max") and node.kind == "call":
            return self._step(function, cost, args[0])
        return reduce(partial(self._step, function, cost), args)

    def cut(self) -> Program:
        """The steps compiled since the last cut."""
        program = Program(self._steps, self._cost)
        self._steps, self._cost = [], 0
        return program

    def run(self, program: Program) -> None:
        slots = self.slots
        self.work += program.cost * (1 + ctx.prec // 256)
        for target, function, first, second in program.steps:
            if second < 0:
                slots[target] = function(slots[first])
            else:
                slots[target] = function(slots[first], slots[second])

    def _constant(self, function: Callable[..., Ball], *args: Any) -> int:
        slot = self.variable()
        self._constants.add(slot)
        with ctx.workprec(_CONSTANT_BITS):
            self.slots[slot] = arb(function(*args))
        return slot

    def _step(self, function: Callable[..., Ball], cost: int, *args: int) -> int:
        key = (function, *args)
        if key not in self._known:
            if self._constants.issuperset(args) and cost < _COSTS["factorial"]:
                self._known[key] = self._constant(function, *(self.slots[i] for i in args))
            else:
                self._known[key] = self.variable()
                self._steps.append(Step(self._known[key], function, *(*args, -1)[:2]))
                self._cost += cost
        return self._known[key]

    def _sum(self, node: Formula, variables: Mapping[str, int]) -> int:
        index, *limits = node.args[1].args
        ends = [self.compile(limit, variables) for limit in limits]
        outer, known = self.cut(), dict(self._known)
        counter = self.variable()
        term = self.compile(node.args[0], {**variables, index.text: counter})
        body = self.cut()
        (self._steps, self._cost), self._known = outer, known

        def total(first: Ball, last: Ball) -> Ball:
            start, stop = enclose.integer(first), enclose.integer(last)
            if start is None or stop is None or stop - start > MAX_TERMS:
                return _NAN
            result, limit = _ZERO, self.work + 200 * MAX_TERMS
            for i in range(start, stop + 1):
                self.slots[counter] = arb(i)
                self.run(body)
                self.work += 4
                result += self.slots[term]
                if self.work > limit or not result.is_finite():
                    return _NAN
            return result

        self._steps.append(Step(self.variable(), total, ends[0], ends[1]))
        return self._steps[-1].target


def _power(base: Ball, exponent: Ball) -> Ball:
    if base > _ZERO and abs(exponent) < 1e18:
        return base**exponent
    return arb(enclose.power(base, exponent))


def _applied(function: str, *args: Ball) -> Ball:
    return arb(enclose.apply(function, *args)) if all(x.is_finite() for x in args) else _NAN


def _binomial(top: Ball, bottom: Ball) -> Ball:
    if bottom.is_integer() and bottom >= _ZERO and top >= bottom:
        return (top + 1).gamma() / ((bottom + 1).gamma() * (top - bottom + 1).gamma())
    return _applied("binomial", top, bottom)


_DIRECT |= {"factorial": partial(_applied, "factorial"), "binomial": _binomial}
