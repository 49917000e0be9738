"""Runs a mechanism down every branch on machine floats."""

import math
from typing import Any

from dpverify.core.running.paths import Path


class FloatPath(Path):
    one = 1.0

    def lift(self, value: Any) -> float:
        return float(value)

    def total(self, numbers: list[Any]) -> float:
        return math.fsum(numbers)
