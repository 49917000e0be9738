"""The ways in which a value from outside can enter a run, and stand-ins that refuse it."""

import builtins
import gc
import io
import os
import random
import sys
import time
import weakref
from collections.abc import Callable, Iterator, Set
from functools import partial
from traceback import walk_stack
from types import FrameType
from typing import Any, TypeAlias

import numpy as np

from dpverify.core.deadline import remaining
from dpverify.core.errors import Undecided
from dpverify.core.running.interrupts import refuse, state

#: A module or object, the name of a function in it, and what makes a stand-in from that function.
Change: TypeAlias = tuple[Any, str, Callable[[Any], Any]]

_PYTHON_GENERATOR = random.random.__self__  # type: ignore[attr-defined]
NUMPY_GENERATOR = np.random.random.__self__  # type: ignore[attr-defined]
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time")
#: Each is a module, the names of functions in it, and what they do.
_OUTSIDE = [
    (os, ["urandom", "getrandom"], "draws from the system"),
    (random, ["_urandom"], "draws from the system"),
    # Progress bars and other threads draw from it too, so a change of its state shows nothing.
    (_PYTHON_GENERATOR, ["random", "getrandbits"], "uses a global generator"),
    (time, [clock + unit for clock in _CLOCKS for unit in ("", "_ns")], "reads the clock"),
    (time, ["localtime", "gmtime", "ctime", "strftime"], "reads the clock"),
    (os, ["getpid", "times"], "differs between processes"),
    (builtins, ["open"], "opens a file"),
    (io, ["open"], "opens a file"),
    (os, ["open"], "opens a file"),
    (builtins, ["input"], "reads input"),
]
#: Names whose result can differ between runs or between engines, and that cannot be watched.
_UNWATCHABLE = {
    **{
        name: name
        for name in ("eval", "exec", "globals", "__import__", "import_module", "getsizeof")
    },
    **{name: name for name in ("Thread", "ThreadPoolExecutor", "subprocess", "socket", "ctypes")},
    **dict.fromkeys(("environ", "getenv"), "the environment"),
    **dict.fromkeys(("now", "utcnow"), "the date"),
    "stdin": "standard input",
    **dict.fromkeys(("dtype test", "result_type", "can_cast"), "the dtype of an array"),
    "class test": "`__class__ is` (write isinstance)",
}
#: Callers whose clocks and files do not reach the mechanism's output.
_INCIDENTAL = ("logging", "dpverify", "threading", "z3", "sympy")
_LAST_WAIT = 0.1
_SEED = random.Random.seed


def refuse_unwatchable(names: Set[str]) -> None:
    for name, what in _UNWATCHABLE.items():
        if name in names:
            raise Undecided(f"the mechanism uses {what}, which cannot be followed")


def stand_ins(names: Set[str]) -> Iterator[Change]:
    """What to change in the libraries, for a mechanism whose code holds these `names`."""
    for module, functions, does in _OUTSIDE:
        for name in filter(partial(hasattr, module), functions):
            yield module, name, partial(_watched, problem=f"{name.strip('_')} {does}")
    for module in (random, np.random):
        for name in vars(module).keys() & {*names, "random", "getrandbits"}:
            if global_draw(vars(module)[name]):
                yield module, name, global_draw
    for name in names & {"errstate", "seterr"}:
        yield np, name, _keeping_range_errors
    yield time, "sleep", _within_time_limit


def global_draw(function: Any) -> Callable[..., Any] | None:
    """A stand-in, if `function` is one of those that share a global generator."""
    for module, generator in (("random", _PYTHON_GENERATOR), ("np.random", NUMPY_GENERATOR)):
        if callable(function) and getattr(function, "__self__", None) is generator:
            name = f"{module}.{function.__name__}"
            return _watched(function, f"{name} uses a global generator")
    return None


def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    if a is None and state.running:
        refuse("random.Random() draws from the system, not from rng")
    _SEED(self, a, version)


def _watched(original: Callable[..., Any], problem: str) -> Callable[..., Any]:
    def function(*args: Any, **keywords: Any) -> Any:
        if state.running and not _is_incidental(sys._getframe(1)):
            refuse(f"{problem}, but a mechanism may depend only on rng, data and its parameters")
        return original(*args, **keywords)

    return function


def _is_incidental(caller: FrameType) -> bool:
    """The garbage collector may call a finalizer or a profiler's hook in the midst of any run."""
    hooks = [getattr(hook, "__code__", None) for hook in (*gc.callbacks, weakref.finalize.__call__)]
    return caller.f_globals.get("__name__", "").partition(".")[0] in _INCIDENTAL or any(
        frame.f_code in hooks or frame.f_code.co_name == "__del__"
        for frame, _ in walk_stack(caller)
    )


def _within_time_limit(sleep: Callable[[float], None]) -> Callable[[float], None]:
    """A wait cannot be interrupted, so it ends with the time that is allowed."""
    return lambda seconds: sleep(min(seconds, max(remaining(), _LAST_WAIT)))


def _keeping_range_errors(original: Callable[..., Any]) -> Callable[..., Any]:
    """A mechanism may silence log(0), which is exact, but not underflow or overflow."""

    def function(*args: Any, **keywords: Any) -> Any:
        if state.running:
            keywords.update(under="call", over="call")
            keywords.pop("call", None)
        return original(*args, **keywords)

    return function
