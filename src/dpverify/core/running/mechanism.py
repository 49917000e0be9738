"""A user's function `f(rng, data, *parameters)`, and how to call it."""

import copy
import inspect
import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from fractions import Fraction
from traceback import walk_tb
from typing import Any

from dpverify.core.errors import InputError
from dpverify.core.neighbours import shown
from dpverify.core.running.interrupts import is_library, place

_IMMUTABLE = frozenset({int, float, bool, str, bytes, type(None), Fraction})


class Raised(Exception):
    """The user's function raised an exception. Whose fault that is depends on the engine."""

    def __init__(self, data: Any, error: BaseException) -> None:
        self.place = place(reversed(list(walk_tb(error.__traceback__))))
        self.error = f"{type(error).__name__}: {error}"
        if "float" in self.error and ("as an integer" in self.error or "non-int" in self.error):
            self.error += (
                " (parameters are floats; annotate a whole one with int, and fix it with at)"
            )
        super().__init__(f"{self.place}: on data={shown(data)} the mechanism raised {self.error}")


class Mechanism:
    """The parameters are the arguments after `data` that have no default."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        named = getattr(function, "func", function)
        self.name: str = getattr(named, "__name__", type(named).__name__)
        try:
            arguments = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            raise InputError(
                f"The mechanism must be a function f(rng, data, *parameters), not {function!r}."
            ) from None
        positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        if len(arguments) < 2 or any(a.kind not in positional for a in arguments[:2]):
            raise InputError(f"{self.name} must take rng and data as its first two arguments.")
        free = [
            a
            for a in arguments[2:]
            if a.default is a.empty and a.kind in (*positional, a.KEYWORD_ONLY)
        ]
        self.parameters = tuple(a.name for a in free)
        self._whole = [a.name for a in free if a.annotation in (int, "int")]
        #: Whether its code prints. It runs thousands of times, so that is thrown away.
        self.prints = False
        #: Is told of code that comes with the data: a record's class, or a function.
        self.notice: Callable[[Any], None] = lambda code: None
        self._fixed: dict[str, int] = {}
        self._positional = [a.name for a in free if a.kind in positional]
        self._keywords = [a.name for a in free if a.kind not in positional]

    def fix_whole(self, texts: Mapping[str, str]) -> None:
        """Have each parameter that is annotated `int` passed as one, if its text is whole."""
        self._fixed = {x: int(texts[x]) for x in self._whole if texts.get(x, "").isdecimal()}

    def bound(self, values: Mapping[str, Any]) -> Callable[[Any, Any], Any]:
        """The function of `rng` and `data` alone. It never sees the caller's own `data`."""
        function, values = self.function, {**values, **self._fixed}
        args = [values[name] for name in self._positional]
        keywords = {name: values[name] for name in self._keywords}
        checked: Any = None

        def call(rng: Any, data: Any) -> Any:
            nonlocal checked
            if data is not checked:
                if _is_immutable(data):
                    checked = data
                else:
                    for code in _code_in(data):
                        self.notice(code)
                    data = _copied(data)
            try:
                if not self.prints:
                    return function(rng, data, *args, **keywords)
                with redirect_stdout(io.StringIO()):
                    return function(rng, data, *args, **keywords)
            except SystemExit as stop:  # Status 0 would read as "proved".
                raise RuntimeError(f"exit({stop.code!r})").with_traceback(
                    stop.__traceback__
                ) from None

        return call


def _copied(data: Any) -> Any:
    """Equal records of a dataset become separate objects, as they are in real data."""
    return tuple(map(copy.deepcopy, data)) if type(data) is tuple else copy.deepcopy(data)


def _code_in(data: Any) -> Iterator[Any]:
    if callable(data):
        yield data
    elif not is_library(type(data).__module__):
        yield type(data)
    if isinstance(data, tuple | list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _code_in(item)


def _is_immutable(data: Any) -> bool:
    return type(data) in _IMMUTABLE or type(data) is tuple and all(map(_is_immutable, data))
