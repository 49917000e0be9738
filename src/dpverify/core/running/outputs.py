"""Which return values can be told apart exactly, and their plain Python form."""

import dataclasses
import enum
import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from dpverify.core.errors import Undecided
from dpverify.core.running.real import Real

_ATOMIC = frozenset({int, bool, str, bytes, type(None), Fraction})


class Outputs:
    """Makes outputs plain, and refuses equal ones that an observer could tell apart."""

    def __init__(self, mechanism: str) -> None:
        self._mechanism = mechanism
        self._printed: dict[Any, str] = {}

    def plain(self, value: Any) -> Any:
        """`value` with Python scalars for NumPy's, and tuples for lists and arrays."""
        output = self._convert(value)
        text = repr(output)
        if self._printed.setdefault(output, text) != text:
            raise self._refusal(
                f"both {self._printed[output]} and {text}, which are equal but print differently; "
                "convert them to one type"
            )
        return output

    def _convert(self, value: Any) -> Any:
        kind = type(value)
        if kind in _ATOMIC:
            return value
        if issubclass(kind, Real):
            number = value.as_output()
            if number is None:
                raise self._refusal(
                    f"{value.noun}, so it is not known when two outputs are equal; return the "
                    "choice that was made, and post-process it elsewhere"
                )
            return number
        if issubclass(kind, np.generic | np.ndarray):
            value = value.tolist()
            return self._convert(value) if type(value) is not kind else value
        if kind in (float, Decimal):
            if math.isnan(value):
                raise self._refusal("NaN, which is not equal to itself")
            return value
        if kind in (tuple, list):
            return tuple(map(self._convert, value))
        if issubclass(kind, tuple) and hasattr(kind, "_make"):
            return value._make(map(self._convert, value))
        if kind in (set, frozenset):
            return frozenset(sorted(map(self._convert, value), key=repr))
        if issubclass(kind, enum.Enum):
            return value
        if dataclasses.is_dataclass(value) and vars(kind).get("__hash__"):
            fields = dataclasses.fields(value)
            if all(field.compare and field.init for field in fields):
                return kind(**{f.name: self._convert(getattr(value, f.name)) for f in fields})
        raise self._refusal(
            f"a {kind.__name__}, and it is not known when two of those are the same output; "
            "return numbers, strings or tuples of them"
        )

    def _refusal(self, what: str) -> Undecided:
        return Undecided(f"{self._mechanism} returns {what}")
