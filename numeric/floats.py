"""Runs a mechanism down every branch on machine floats."""

import math
from typing import Any

from dpverify.core.integrals.trees import Tree
from dpverify.core.running.paths import Path
from dpverify.numeric.quadrature import quadrature

#: Sums that should cancel, as in `a + noise - noise`, leave less than this.
_ROUNDING = 1e-13


class FloatPath(Path):
    one = 1.0

    def lift(self, value: Any) -> float:
        return float(value)

    def frozen(self, number: float) -> float:
        return float(number)

    def sign(self, number: float) -> int:
        return 1 if number > _ROUNDING else -1 if number < -_ROUNDING else 0

    def floor(self, number: float) -> int:
        return math.floor(number + _ROUNDING * (1 + abs(number)))

    def integrate(self, tree: Tree) -> float:
        return quadrature(tree)

    def release(self, output: Any, reach: float) -> None:
        if self.sign(self._mass()):  # The closed forms leave out a branch that no noise takes.
            super().release(output, reach)

    def total(self, numbers: list[Any]) -> float:
        return math.fsum(numbers)
