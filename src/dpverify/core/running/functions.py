"""The functions of `math`, NumPy and SciPy, in terms of what a `Real` can do."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from dpverify.core.running.interrupts import refuse
from dpverify.core.running.real import elementwise, is_real


def _exp(x: Any) -> Any:
    return x.apply("exp") if is_real(x) else np.exp(float(x))


def _log(x: Any, base: Any = None) -> Any:
    if base is not None:  # Give both the type of the Real, so that log(2) stays exact.
        return _log(x + 0 * base) / _log(base + 0 * x)
    return x.apply("log") if is_real(x) else np.log(float(x))


def _log_add_exp(a: Any, b: Any) -> Any:
    if -math.inf in (a, b):
        return max(a, b)
    return b + _log(1 + _exp(a - b))


#: By the name that NumPy or SciPy uses. At least one argument is a `Real`.
UFUNCS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "power": operator.pow,
    "float_power": operator.pow,
    "negative": operator.neg,
    "positive": operator.pos,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "absolute": abs,
    "fabs": abs,
    "maximum": max,
    "minimum": min,
    "fmax": max,
    "fmin": min,
    "clip": lambda x, low, high: min(max(x, low), high),
    "sign": lambda x: float(x > 0) - float(x < 0),
    "floor": lambda x: math.floor(x) * 1.0,
    "ceil": lambda x: math.ceil(x) * 1.0,
    "trunc": lambda x: math.trunc(x) * 1.0,
    "rint": lambda x: round(x) * 1.0,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "sqrt": lambda x: x ** Fraction(1, 2),
    "exp": _exp,
    "exp2": lambda x: 2**x,
    "expm1": lambda x: _exp(x) - 1,
    "log": _log,
    "log2": lambda x: _log(x, 2),
    "log10": lambda x: _log(x, 10),
    "log1p": lambda x: _log(1 + x),
    "logaddexp": _log_add_exp,
    "sinh": lambda x: (_exp(x) - _exp(-x)) / 2,
    "cosh": lambda x: (_exp(x) + _exp(-x)) / 2,
    "tanh": lambda x: (_exp(2 * x) - 1) / (_exp(2 * x) + 1),
    "expit": lambda x: 1 / (1 + _exp(-x)),
    "log_expit": lambda x: -_log(1 + _exp(-x)),
    "logit": lambda x: _log(x / (1 - x)),
    "isfinite": lambda x: True,
    "isnan": lambda x: False,
    "isinf": lambda x: False,
}
_CHOOSING = frozenset({"maximum", "minimum", "fmax", "fmin", "clip"})
#: The `math` module's names for those that it has. Its floor and ceil ask the number itself.
MATH = {"pow": "power"} | {
    name: name
    for name in UFUNCS.keys() - {"floor", "ceil", "trunc", "remainder"}
    if name in dir(math)
}


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: Any) -> Any:
    """What `ufunc` gives when a `Real` is among its inputs."""
    name = ufunc.__name__
    (out,) = options.pop("out", (None,))
    if name not in UFUNCS or method != "__call__" or options:
        refuse(f"this use of {name} is not supported on values that depend on parameters or noise")

    def one(*args: Any) -> Any:
        if not any(map(is_real, args)):
            return ufunc(*args)
        result = UFUNCS[name](*args)
        if name in ("maximum", "minimum") and not is_real(result) and 0 < abs(result) < math.inf:
            exact = next(filter(is_real, args))  # A capped parameter stays exact.
            result = result if exact.rank else exact * 0 + result
        if name in _CHOOSING and any(isinstance(x, float) for x in args):
            result = result * 1.0  # NumPy promotes, where Python's max and min only choose.
        return result.item(numpy=True) if is_real(result) else result

    # A NumPy scalar would hand the operation straight back to this function.
    result = elementwise(one, *(x.item() if issubclass(type(x), np.generic) else x for x in inputs))
    if out is None:
        return result
    out[...] = result  # A float array refuses, when it asks a Real for a machine float.
    return out
