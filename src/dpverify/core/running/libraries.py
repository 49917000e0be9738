"""Stand-ins for `math`, `numpy`, `float`, `int` and `type`, which cannot take a `Real`.

On plain numbers each behaves as the original does.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from dpverify.core.running.functions import MATH, UFUNCS, call_ufunc
from dpverify.core.running.interrupts import FloatError, refuse
from dpverify.core.running.real import elementwise, is_real

#: The ufuncs that NumPy cannot apply to an array that mixes Reals with plain numbers.
_MIXED = (
    "exp exp2 expm1 log log2 log10 log1p logaddexp sqrt sinh cosh tanh fabs rint floor ceil "
    "isfinite isnan isinf maximum minimum"
)
_CONSTRUCTORS = "array asarray ones zeros full ones_like zeros_like full_like"


def holds_real(value: Any) -> bool:
    kind = type(value)
    if kind is np.ndarray:
        return value.dtype == object and any(map(is_real, value.flat))
    return any(map(holds_real, value)) if kind in (list, tuple) else is_real(value)


class _Ufunc:
    def __init__(self, ufunc: np.ufunc) -> None:
        self._ufunc = ufunc

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        if len(inputs) != self._ufunc.nin or not any(map(holds_real, inputs)):
            return self._ufunc(*inputs, **options)
        if "out" in options:
            options["out"] = (options["out"],)
        return call_ufunc(self._ufunc, "__call__", inputs, options)

    def reduce(self, array: Any, *args: Any, **options: Any) -> Any:
        ufunc: Any = np.frompyfunc(self, 2, 1) if holds_real(array) else self._ufunc
        return ufunc.reduce(array, *args, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ufunc, name)


def _math_function(name: str) -> Callable[..., Any]:
    def function(*args: Any) -> Any:
        if any(map(is_real, args)):
            result = UFUNCS[MATH[name]](*args)
            return result.item() if is_real(result) else result
        result = getattr(math, name)(*args)
        if name == "exp" and result < 2.3e-308 and math.isfinite(args[0]):
            refuse(f"math.exp({args[0]}) underflows in plain floats", FloatError)
        return result

    return function


def _fsum(values: Any) -> Any:
    values = list(values)
    return sum(values[1:], values[0]).item() if holds_real(values) else math.fsum(values)


def _isclose(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    if not holds_real((a, b)):
        return math.isclose(a, b, rel_tol=rel_tol, abs_tol=abs_tol)
    return bool(abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def _np_isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, **options: Any) -> Any:
    if not holds_real((a, b)):
        return np.isclose(a, b, rtol, atol, **options)
    return elementwise(lambda x, y: bool(abs(x - y) <= atol + rtol * abs(y)), a, b)


def _np_round(a: Any, decimals: int = 0, **options: Any) -> Any:
    if options or not holds_real(a):
        return np.round(a, decimals, **options)
    scale = Fraction(10) ** decimals
    if not decimals:
        return call_ufunc(np.rint, "__call__", (a,), {})
    return elementwise(lambda x: UFUNCS["divide"](UFUNCS["rint"](x * scale), float(scale)), a)


def _np_clip(a: Any, *ends: Any, **options: Any) -> Any:
    if options or len(ends) != 2 or not holds_real((a, *ends)):
        return np.clip(a, *ends, **options)
    for ufunc, end in zip((np.maximum, np.minimum), ends, strict=True):
        a = a if end is None else call_ufunc(ufunc, "__call__", (a, end), {})
    return a


def _is_whole(value: Any) -> bool:
    return isinstance(value, int | np.integer)


def _as_float(real: Any) -> Any:
    return real * 1.0 if _is_whole(real) else real


def _as_numpy(value: Any) -> Any:
    return value.item(numpy=True) if is_real(value) else value


def _constructor(name: str, lift: Callable[[Any], Any] | None) -> Callable[..., Any]:
    """`numpy.<name>`, keeping Reals. With `lift`, every float array becomes one of Reals."""
    original = getattr(np, name)

    def function(*args: Any, **options: Any) -> Any:
        if args and holds_real(args[-1] if "full" in name else args[0]):
            if "full" not in name and "like" not in name and len(args) == 2:
                args, options = args[:1], {"dtype": args[-1], **options}
            if (kind := options.get("dtype")) is None or np.dtype(kind) in (np.float64, np.int64):
                result = original(*args, **{**options, "dtype": object})
                whole = all(map(_is_whole, result.flat)) if kind is None else np.dtype(kind) == int
                for index, x in np.ndenumerate(result):
                    x = (
                        math.trunc(x)
                        if whole
                        else _as_float(x)
                        if is_real(x)
                        else (lift or float)(x)
                    )
                    result[index] = _as_numpy(x)
                return result if holds_real(result) else result.astype(np.int64)
        result = original(*args, **options)
        if lift is None or result.dtype != np.float64 or not np.isfinite(result).all():
            return result
        return np.frompyfunc(lambda x: lift(x).item(numpy=True), 1, 1)(result)

    return function


class _Pretender(type):
    """A class that answers for a built-in one, but has its own constructor."""

    original: Any

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.original)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, cls.original)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.original

    def __hash__(cls) -> int:
        return hash(cls.original)

    def __repr__(cls) -> str:
        return repr(cls.original)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.original, name)


def _convert(cls: _Pretender, *args: Any, **options: Any) -> Any:
    value = args[0] if len(args) == 1 else None
    if type(value) is np.ndarray and value.shape == ():
        value = value.item()
    if value is None or not is_real(value):
        return cls.original(*args, **options)
    return _as_float(value.item()) if cls.original is float else math.trunc(value.item())


def _type(cls: type, *args: Any) -> Any:
    kind = args[0].__class__ if is_real(args[0]) else type(*args)
    return BUILTINS[kind.__name__] if kind in (float, int, type) else kind


BUILTINS: dict[str, Any] = {
    kind.__name__: _Pretender(kind.__name__, (), {"original": kind, "__new__": new, **more})
    for kind, new, more in (
        (float, _convert, {"dtype": np.dtype(float)}),
        (int, _convert, {"dtype": np.dtype(int)}),
        (type, _type, {}),
    )
}


class _Module(ModuleType):
    def __init__(self, original: ModuleType, changes: dict[str, Any]) -> None:
        super().__init__(original.__name__)
        vars(self).update(changes, _original=original)

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(self._original, name)
        return found


@cache
def replacements(lift: Callable[[Any], Any] | None) -> dict[int, Any]:
    """The stand-in for each module or function, by the `id` of the original."""
    in_math = {name: _math_function(name) for name in MATH} | {"fsum": _fsum, "isclose": _isclose}
    in_numpy = {
        **{name: _Ufunc(getattr(np, name)) for name in _MIXED.split()},
        **{name: _constructor(name, lift) for name in _CONSTRUCTORS.split()},
        "empty": _constructor("zeros", lift),
        "empty_like": _constructor("zeros_like", lift),
        "round": _np_round,
        "around": _np_round,
        "clip": _np_clip,
        "isclose": _np_isclose,
        "allclose": lambda *args, **options: bool(np.all(_np_isclose(*args, **options))),
    }
    table: dict[int, Any] = {}
    for module, changes in ((math, in_math), (np, in_numpy)):
        table[id(module)] = _Module(module, changes)
        table |= {id(getattr(module, name)): new for name, new in changes.items()}
    return table
