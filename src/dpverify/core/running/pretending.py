"""Stand-ins for built-in and SciPy functions that would see that a `Real` is not a float."""

import builtins
import sys
from collections.abc import Callable, Iterator, Set
from typing import Any

import numpy as np

from dpverify.core.running import libraries
from dpverify.core.running.functions import call_ufunc
from dpverify.core.running.interrupts import FloatError, refuse, state
from dpverify.core.running.libraries import holds_real
from dpverify.core.running.outside import Change
from dpverify.core.running.real import is_real

_SMALLEST = sys.float_info.min


def _hasattr(thing: Any, name: str) -> bool:
    return hasattr(thing.__class__(0) if is_real(thing) else thing, name)


def _getattr(thing: Any, name: str, *default: Any) -> Any:
    if is_real(thing) and not _hasattr(thing, name):
        thing = thing.__class__(0)
    if name == "dtype" and holds_real(thing) and not is_real(thing):
        refuse("an array of exact values has another dtype than one of floats")
    return getattr(thing, name, *default)


def _id(thing: Any) -> int:
    if state.running:
        refuse("id gives an address, which differs between runs")
    return id(thing)


def _hash(thing: Any) -> int:
    def is_steady(x: Any) -> bool:
        return all(map(is_steady, x)) if isinstance(x, tuple) else isinstance(x, int | float)

    if state.running and not is_steady(thing) and sys._getframe(1).f_code.co_name != "__hash__":
        refuse("hash of anything but numbers differs between processes; use hashlib")
    return hash(thing)


def _print(*args: Any, **options: Any) -> None:
    if not state.running or options.get("file") not in (None, sys.stdout, sys.stderr):
        print(*args, **options)


def _clamp(original: Callable[..., Any], kinds: tuple[type, ...]) -> Callable[..., Any]:
    """`min(eps, 50)` depends on a parameter, so it stays exact where 50 is the result."""

    def function(*args: Any, **options: Any) -> Any:
        result = original(*args, **options)
        if type(result) in kinds and len(args) > 1 and not options and result:
            for x in args:
                if is_real(x) and not x.rank and abs(result) < np.inf:
                    return (x * 0 + result).item()
        return result

    return function


_BUILTINS: dict[str, Any] = {
    **libraries.BUILTINS,
    **{"hasattr": _hasattr, "getattr": _getattr, "id": _id, "hash": _hash, "print": _print},
    **{"min": _clamp(min, (float,)), "max": _clamp(max, (float,))},
}
#: These give a float in place of an int, so they are for code that never asks for a type.
_LOOSE = {"min": _clamp(min, (int, float)), "max": _clamp(max, (int, float))}
_TYPE_TESTS = frozenset({"isinstance", "type", "__class__", "hasattr", "getattr", "match"})
#: The stand-ins by the `id` of the original, for user's code that gives one another name.
ALIASES = {id(getattr(builtins, name)): new for name, new in _BUILTINS.items()}


def builtin(name: str, names: Set[str]) -> Any:
    """The stand-in for a built-in, if it has one, for code that holds these `names`."""
    return (_LOOSE.get(name) if _TYPE_TESTS.isdisjoint(names) else None) or _BUILTINS.get(name)


def stand_ins() -> Iterator[Change]:
    if (special := sys.modules.get("scipy.special")) is not None:
        yield special, "expit", _expit
        yield special, "logsumexp", _logsumexp
        yield special, "softmax", _softmax
        yield special, "log_softmax", _log_softmax


def _each(ufunc: np.ufunc, values: Any) -> Any:
    return call_ufunc(ufunc, "__call__", (values,), {})


def _expit(original: Any) -> Callable[..., Any]:
    def function(x: Any, *args: Any, **options: Any) -> Any:
        if holds_real(x) and not (args or options):
            return _each(original, x)
        result = original(x, *args, **options)
        if state.running and np.any((result < _SMALLEST) & np.isfinite(x)):
            refuse("expit underflows in plain floats", FloatError)
        if state.running and np.any(result == 1):
            state.exponentials.append(_SMALLEST)  # It has lost such a term.
        return result

    return function


def _log_sum(values: Any, axis: Any, keepdims: bool) -> Any:
    return _each(np.log, np.sum(_each(np.exp, values), axis=axis, keepdims=keepdims))


def _logsumexp(original: Any) -> Callable[..., Any]:
    def function(
        a: Any, axis: Any = None, b: Any = None, keepdims: bool = False, **more: Any
    ) -> Any:
        if holds_real(a) and b is None and not more:
            return _log_sum(a, axis, keepdims)
        return original(a, axis, b, keepdims, **more)

    return function


def _softmax(original: Any) -> Callable[..., Any]:
    """Without the shift by the maximum, which changes nothing over the reals but splits ranges."""

    def function(x: Any, axis: Any = None) -> Any:
        if not holds_real(x):
            return original(x, axis)
        weights = _each(np.exp, x)
        return weights / np.sum(weights, axis=axis, keepdims=True)

    return function


def _log_softmax(original: Any) -> Callable[..., Any]:
    def function(x: Any, axis: Any = None) -> Any:
        return x - _log_sum(x, axis, True) if holds_real(x) else original(x, axis)

    return function
