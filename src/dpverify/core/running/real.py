"""`Real`: something that a mechanism can use as a float, read over the real numbers.

Every operation of a float is either modelled or refused. None falls back to `object`'s.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn, Self

import numpy as np

from dpverify.core.running.interrupts import MachineFloat, refuse, state

_PLAIN = (int, float, Fraction, np.integer, np.floating, np.bool_)
_MIRROR = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_MAX_DOUBLINGS = 64


def is_real(value: Any) -> bool:
    return issubclass(type(value), Real)


def is_number(value: Any) -> bool:
    return type(value) in (int, float, np.int64, np.float64) or is_real(value)


def _as_array(value: Any) -> Any:
    if not is_real(value):
        return value if type(value) is np.ndarray else np.array(value, dtype=object)
    cell = np.empty((), dtype=object)
    cell[()] = value  # Much quicker than np.array, which first asks whether it is an array.
    return cell


def elementwise(function: Callable[..., Any], *operands: Any) -> Any:
    """Apply `function` as a ufunc would. The result holds objects, unless all are plain."""
    if all(map(is_real, operands)):
        result = function(*operands)
    else:
        result = np.frompyfunc(function, len(operands), 1)(*map(_as_array, operands))
    if type(result) is not np.ndarray:
        return result.item(numpy=True) if is_real(result) else np.asarray(result)[()]
    items = result.ravel().tolist()
    return result if any(map(is_real, items)) else np.array(items).reshape(result.shape)


def _arithmetic(name: str, reflected: bool) -> Callable[[Real, Any], Any]:
    operation = getattr(operator, name)

    def method(self: Real, other: Any) -> Any:
        kind = type(other)
        if kind is type(self):
            numpy = self.numpy or other.numpy
        elif issubclass(kind, Real):
            if other.rank > self.rank:
                return NotImplemented
            numpy = self.numpy or other.numpy
        elif issubclass(kind, _PLAIN):
            if issubclass(kind, float) and not math.isfinite(other):
                return self._with_infinity(name, other, reflected)
            numpy = self.numpy or issubclass(kind, np.generic)
        elif kind is np.ndarray or self.numpy and kind in (list, tuple) and name != "mul":
            this = self.item(numpy=True)
            return elementwise(lambda x: operation(*((x, this) if reflected else (this, x))), other)
        else:
            return NotImplemented
        return self.combine(name, other, reflected, numpy)

    return method


def _comparison(relation: str) -> Callable[[Real, Any], Any]:
    def method(self: Real, other: Any) -> Any:
        kind = type(other)
        if issubclass(kind, Real):
            first, second = (self, other) if self.rank >= other.rank else (other, self)
            truth = first.compare(relation if first is self else _MIRROR[relation], second)
            return np.bool_(truth) if self.numpy or other.numpy else truth
        if issubclass(kind, _PLAIN):
            if issubclass(kind, float) and not math.isfinite(other):
                truth = bool(getattr(0.0, method.__name__)(float(other)))
            else:
                truth = self.compare(relation, other)
            return np.bool_(truth) if self.numpy or issubclass(kind, np.generic) else truth
        if kind is np.ndarray or self.numpy and kind in (list, tuple):
            return elementwise(lambda x: method(self, x), other)
        if other is None or kind in (str, bytes, tuple, list):
            return NotImplemented
        return self.unsupported(f"comparing with a {kind.__name__}")

    names = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
    method.__name__ = f"__{names[relation]}__"
    return method


class Real:
    """Subclasses give `combine`, `compare`, `apply`, `item` and `as_output`.

    `numpy` says whether the float would be a `numpy.float64`, whose comparisons give
    `numpy.bool`. Of two operands, the one with the higher `rank` does the work.
    """

    __slots__ = ("numpy",)
    numpy: bool
    rank = 0
    noun = "a value that depends on a parameter"

    def combine(self, operation: str, other: Any, reflected: bool, numpy: bool) -> Any:
        """`add`, `sub`, `mul`, `truediv` or `pow`, with a finite number or a `Real`."""
        raise NotImplementedError

    def compare(self, relation: str, other: Any) -> bool:
        raise NotImplementedError

    def apply(self, function: str) -> Any:
        """`exp` or `log`."""
        return self.unsupported(function)

    def item(self, *, numpy: bool = False) -> Self:
        """The same number as a Python float, or as a NumPy one."""
        raise NotImplementedError

    def as_output(self) -> Any:
        """The plain number to return in place of this one, if there is one."""
        return None

    def unsupported(self, what: str, fix: str = "") -> NoReturn:
        refuse(f"{what} is not supported on {self.noun}{fix and '; '}{fix}")

    __add__, __radd__ = _arithmetic("add", False), _arithmetic("add", True)
    __sub__, __rsub__ = _arithmetic("sub", False), _arithmetic("sub", True)
    __mul__, __rmul__ = _arithmetic("mul", False), _arithmetic("mul", True)
    __truediv__, __rtruediv__ = _arithmetic("truediv", False), _arithmetic("truediv", True)
    __pow__, __rpow__ = _arithmetic("pow", False), _arithmetic("pow", True)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = _comparison("=="), _comparison("!=")

    def _with_infinity(self, operation: str, other: float, reflected: bool) -> Any:
        if math.isnan(other) or operation == "pow":
            self.unsupported(f"arithmetic with {other}")
        sign = 1.0 if operation in ("add", "sub") else int(self > 0) - int(self < 0)
        result = getattr(operator, operation)(*((other, sign) if reflected else (sign, other)))
        return self.unsupported("infinity times zero") if math.isnan(result) else result

    def __neg__(self) -> Any:
        return self.combine("mul", -1, False, self.numpy)

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Any:
        return self if self.compare(">=", 0) else -self

    def __bool__(self) -> bool:
        return self.compare("!=", 0)

    def __floor__(self) -> int:
        reach = 1
        for _ in range(_MAX_DOUBLINGS):
            if self.compare("<", reach) and self.compare(">=", -reach):
                low, high = -reach, reach
                while high - low > 1:
                    middle = (low + high) // 2
                    low, high = (low, middle) if self.compare("<", middle) else (middle, high)
                return low
            reach *= 2
        self.unsupported("rounding without a bound", "clamp the value first")

    def __ceil__(self) -> int:
        return -(-self).__floor__()  # type: ignore[no-any-return]

    def __trunc__(self) -> int:
        return self.__floor__() if self.compare(">=", 0) else self.__ceil__()

    __int__ = __trunc__

    def __round__(self, digits: int | None = None) -> Any:
        scale = Fraction(10) ** (digits or 0)
        shifted = self * scale + Fraction(1, 2)
        nearest = shifted.__floor__()
        if nearest % 2 and shifted.compare("==", nearest):
            nearest -= 1
        return nearest if digits is None else float(nearest / scale)

    def __floordiv__(self, other: Any) -> Any:
        return float(math.floor(self / other))

    def __rfloordiv__(self, other: Any) -> Any:
        return float(math.floor(other / self))

    def __mod__(self, other: Any) -> Any:
        return self - other * (self // other)

    def __rmod__(self, other: Any) -> Any:
        return other - self * (other // self)

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __float__(self) -> float:
        refuse(
            f"this turns {self.noun} into a machine float; use NumPy's functions on it, "
            "leave out astype(float), and write `w = w * x` in place of `w *= x`",
            MachineFloat,
        )

    def __hash__(self) -> int:
        self.unsupported("hashing (as in a set, a dict key or a cache)")

    def __repr__(self) -> str:
        if state.running:
            self.unsupported("printing or formatting")
        return f"<{self.noun}>"

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        self.unsupported("pickling")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance` answer as for a float."""
        return np.float64 if self.numpy else float

    @property
    def real(self) -> Self:
        return self

    def conjugate(self) -> Self:
        return self

    def __getattr__(self, name: str) -> Any:
        from dpverify.core.running.functions import UFUNCS

        if name in UFUNCS:  # NumPy looks these up on the items of an object array.
            return lambda *others: UFUNCS[name](self.item(numpy=True), *others)
        # np.mean and np.var ask for a dtype to convert to, and plainly divide if there is none.
        is_probe = name.startswith("__") or name == "dtype"
        if isinstance(getattr(np, name, None), np.ufunc) or (
            not is_probe and hasattr(self.__class__, name)
        ):
            self.unsupported(name)
        raise AttributeError(f"{self.__class__.__name__!r} object has no attribute {name!r}")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        from dpverify.core.running.functions import call_ufunc

        return call_ufunc(ufunc, method, inputs, options)
