"""Runs a mechanism down every branch on Arb balls, which neither overflow nor cancel unseen."""

from __future__ import annotations

import math
import operator
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Self

from flint import arb, ctx, fmpq

from dpverify.core import enclose
from dpverify.core.enclose import COMPARE, Number
from dpverify.core.floats import meant_by
from dpverify.core.integrals.taylor import EFFORTS, enclosure
from dpverify.core.integrals.trees import Tree
from dpverify.core.running.guards import Guards
from dpverify.core.running.interrupts import refuse
from dpverify.core.running.paths import Path
from dpverify.core.running.real import Real
from dpverify.core.running.shapes import Observer
from dpverify.numeric.lattice import lattice_sum
from dpverify.numeric.quadrature import quadrature


class Ball(Real):
    """An exact rational, or a ball at the current precision."""

    __slots__ = ("number",)

    def __init__(self, number: Number, numpy: bool = False) -> None:
        if not enclose.is_finite(number):
            refuse("a value is undefined, or needs more precision")
        self.number, self.numpy = number, numpy

    def item(self, *, numpy: bool = False) -> Self:
        return type(self)(self.number, numpy)

    def combine(self, operation: str, other: Any, reflected: bool, numpy: bool) -> Any:
        a, b = (lift(other), self) if reflected else (self, lift(other))
        function = enclose.power if operation == "pow" else getattr(operator, operation)
        return Ball(function(a.number, b.number), numpy)

    def compare(self, relation: str, other: Any) -> bool:
        """Balls that overlap count as equal.

        That is a guess, so a result is only ever used where it agrees with the closed form.
        """
        number = lift(other).number
        return bool(COMPARE[relation](int(self.number > number) - int(self.number < number), 0))

    def apply(self, function: str) -> Any:
        return Ball(enclose.apply(function, self.number), self.numpy)

    def as_output(self) -> Any:
        return float(self.number)


def lift(value: Any) -> Ball:
    if type(value) is Ball:
        return value
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float) and math.isfinite(value):
        meant = meant_by(value)
        return Ball(enclose.near(value) if meant is None else enclose.rational(meant))
    return Ball(enclose.rational(Fraction(value)))


class BallPath(Path):
    one = Ball(fmpq(1))

    def lift(self, value: Any) -> Ball:
        return lift(value)

    def frozen(self, number: Ball) -> Hashable:
        x = number.number
        return x if isinstance(x, fmpq) else (x.mid().fmpq(), x.rad().fmpq())

    def integrate(self, tree: Tree) -> Ball:
        effort = EFFORTS[sum(ctx.prec > bits for bits in enclose.PRECISIONS[1:3])]
        if not tree.is_whole:
            return Ball(enclosure(tree, _thawed, effort))
        with ctx.workprec(effort.bits):
            found, missed = lattice_sum(tree, lambda x: arb(_thawed(x)), effort.depth)
            return Ball(found + (missed * arb(-effort.depth).exp()).union(0))

    def release(self, output: Any, reach: Ball) -> None:
        if self._mass() > 0:  # The closed forms leave out a branch that no noise takes.
            super().release(output, reach)


class HeldPath(BallPath):
    """Float quadrature for a mechanism that stores noise in its own float arrays.

    Those arrays must then hold objects, and balls are the objects that act as floats there.
    """

    def integrate(self, tree: Tree) -> Ball:
        return Ball(arb(quadrature(tree.mapped(lambda x: float(arb(_thawed(x)))))))


def _thawed(frozen: Any) -> Number:
    return frozen if isinstance(frozen, fmpq) else arb(*frozen)


def ball_masses(
    guards: Guards,
    values: Mapping[str, Number],
    inputs: Sequence[Any],
    in_place: bool,
    observe: Observer | None = None,
    kind: type[BallPath] = BallPath,
) -> list[dict[Any, Number]]:
    """For each input, an enclosure of each output's probability, at the current precision."""
    with guards.watching(lift if in_place else None):
        path = kind(guards, {name: Ball(value) for name, value in values.items()})
        laws = (path.masses(data, observe) for data in inputs)
        return [{y: mass.number for y, mass in law.items()} for law in laws]
