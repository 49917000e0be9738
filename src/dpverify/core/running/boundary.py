"""Follows numbers as they pass through `math` and NumPy, on top of those modules' stand-ins.

NumPy makes its own kind of float of what it is given. And in plain floats `1 + exp(-40)` is 1,
so an exact 0 or 1 that follows such an exponential may be a rounding error.
"""

import math
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from dpverify.core.running import libraries
from dpverify.core.running.interrupts import state
from dpverify.core.running.real import is_real

_ARRAY_FUNCTION = type(np.sum)
_LOST = 2.0**52


def may_have_rounded_away() -> bool:
    """Whether this run has made a plain exponential that vanishes beside 1, or 1 beside it."""
    plain = (np.asarray(x) for x in state.exponentials if not is_real(x))
    return any(
        x.dtype.kind == "f" and np.any((x > _LOST) | (x > 0) & (x < 1 / _LOST)) for x in plain
    )


class _Noted:
    """An `exp` whose results are kept until the run ends."""

    def __init__(self, exp: Any) -> None:
        self._exp = exp

    def __call__(self, *args: Any, **options: Any) -> Any:
        result = self._exp(*args, **options)
        if state.running:  # The mechanism may go on to change an array in place.
            state.exponentials.append(result.copy() if type(result) is np.ndarray else result)
        return result

    def __getattr__(self, name: str) -> Any:
        return getattr(self._exp, name)


def _as_numpy(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_as_numpy, value))
    return value.item(numpy=True) if is_real(value) else value


def array_function(original: Any) -> Callable[..., Any] | None:
    """A stand-in, if `original` is one of NumPy's functions on arrays, such as `sum`."""
    if type(original) is not _ARRAY_FUNCTION:
        return None
    return lambda *args, **options: original(*_as_numpy(args), **options)


def _layer(below: ModuleType, exp: _Noted) -> ModuleType:
    module = ModuleType(below.__name__)

    def look_up(name: str) -> Any:
        found = getattr(below, name)
        return vars(module).setdefault(name, array_function(found) or found)

    vars(module).update(exp=exp, __getattr__=look_up)
    return module


@cache
def replacements(lift: Callable[[Any], Any] | None) -> dict[int, Any]:
    """As `libraries.replacements`."""
    table = dict(libraries.replacements(lift))
    for module in (math, np):
        exp = table[id(module.exp)] = _Noted(table[id(module.exp)])
        table[id(module)] = _layer(table[id(module)], exp)
    return table
