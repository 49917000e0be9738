"""Which return values can be told apart exactly, and their plain Python form."""

import copy
import dataclasses
import enum
import math
from collections import Counter, OrderedDict, defaultdict
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from dpverify.core.errors import Undecided
from dpverify.core.running.real import Real

_ATOMIC = frozenset({int, bool, str, bytes, type(None), Fraction, range})


class Outputs:
    """Makes outputs plain, and refuses equal ones that an observer could tell apart."""

    def __init__(self, mechanism: str) -> None:
        self._mechanism = mechanism
        self._printed: dict[Any, tuple[str, list[str]]] = {}
        #: What the plain form of the current output leaves out, and an observer could see.
        self._dropped: list[str] = []

    def plain(self, value: Any) -> Any:
        """`value` with Python scalars for NumPy's, and tuples for lists, arrays and dicts."""
        self._dropped = []
        output = self._convert(value)
        self._admit(output, repr(output), self._dropped)
        return output

    def absorb(self, other: "Outputs") -> None:
        """Take in the outputs that were seen elsewhere."""
        for output, (text, left_out) in other._printed.items():
            self._admit(output, text, left_out)

    def _admit(self, output: Any, text: str, left_out: list[str]) -> None:
        first, dropped = self._printed.setdefault(output, (text, left_out))
        if first != text:
            raise self._refusal(
                f"both {first} and {text}, which are equal but print differently; "
                "convert them to one type"
            )
        if dropped != left_out:
            a, b = (", ".join(forms) or "a plain value" for forms in (dropped, left_out))
            raise self._refusal(f"{text} in two forms ({a}; {b}); return tuples in a fixed order")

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
            if value.ndim:
                self._dropped.append(f"an array of shape {value.shape}")
            value = value.tolist()
            return self._convert(value) if type(value) is not kind else value
        if kind in (float, Decimal):
            if math.isnan(value):
                raise self._refusal("NaN, which is not equal to itself")
            return value
        if kind in (tuple, list):
            self._dropped.append(f"a {kind.__name__}")
            return tuple(map(self._convert, value))
        if issubclass(kind, tuple) and hasattr(kind, "_make"):
            return value._make(map(self._convert, value))
        if kind in (set, frozenset):
            items = list(map(self._convert, value))
            if all(type(item) in (int, float) for item in items):  # Others print by a salted hash.
                self._dropped.append(f"a set in the order {items}")
            return frozenset(sorted(items, key=repr))
        if kind in (dict, Counter, OrderedDict, defaultdict):
            pairs = [(self._convert(key), self._convert(item)) for key, item in value.items()]
            self._dropped.append(f"a {kind.__name__} with the keys {[key for key, _ in pairs]}")
            return tuple(sorted(pairs, key=lambda pair: repr(pair[0])))
        if issubclass(kind, enum.Enum):
            return value
        if dataclasses.is_dataclass(value) and vars(kind).get("__hash__"):
            fields = dataclasses.fields(value)
            extra = getattr(value, "__dict__", {}).keys() - {field.name for field in fields}
            if all(field.compare for field in fields) and not extra:
                output = copy.copy(value)  # Its constructor may change what it is given.
                for name in (field.name for field in fields):
                    object.__setattr__(output, name, self._convert(getattr(value, name)))
                return output
        raise self._refusal(
            f"a {kind.__name__}, and it is not known when two of those are the same output; "
            "return numbers, strings or tuples of them"
        )

    def _refusal(self, what: str) -> Undecided:
        return Undecided(f"{self._mechanism} returns {what}")
