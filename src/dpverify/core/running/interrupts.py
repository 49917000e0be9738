"""Stops a run in a way that the user's `except` cannot undo."""

import sys
import sysconfig
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import Any, NoReturn

from dpverify.core.errors import Undecided

_PACKAGES = ("dpverify", "numpy", "scipy", "pandas", "sympy", "mpmath", "flint")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class _State(threading.local):
    running = False
    #: The first reason why the current run is void.
    pending: BaseException | None = None

    def __init__(self) -> None:
        #: What `exp` has returned in the current run.
        self.exponentials: list[Any] = []


state = _State()


class MachineFloat(Undecided):
    """The mechanism needs a machine float where it has an exact value."""


class FloatError(Undecided):
    """Plain floats overflowed, underflowed or gave NaN."""


def interrupt(reason: BaseException) -> NoReturn:
    """Record `reason`, then raise it. The run is void even if the exception is caught."""
    if state.running and state.pending is None:
        state.pending = reason
    raise reason


def refuse(problem: str, kind: type[Undecided] = Undecided) -> NoReturn:
    """Stop, because the line that the user's code has reached is not modelled exactly."""
    interrupt(kind(f"{place(walk_stack(sys._getframe()))}: {problem}"))


def place(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The file and line of the first of `frames` that is the user's."""
    for frame, line in frames:
        if not is_library(frame.f_globals.get("__name__")):
            return f"{Path(frame.f_code.co_filename).name}, line {line}"
    return "the mechanism"


@cache
def is_library(module: str | None) -> bool:
    """Whether a module is Python's, ours or a numerical library's, rather than the user's."""
    if not isinstance(module, str):  # As on a metaclass.
        return module is not None
    if module.startswith("dpverify.proofs.examples"):
        return False
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:  # Unless the user's own file has taken the name.
        file = getattr(sys.modules.get(top), "__file__", None)
        return top in sys.modules and (file is None or file.startswith(_STANDARD_LIBRARY))
    return top in _PACKAGES
