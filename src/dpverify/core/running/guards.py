"""Watches a mechanism for anything but `rng`, `data` and its parameters deciding its output."""

import builtins
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

import numpy as np

from dpverify.core.errors import Undecided
from dpverify.core.running import libraries
from dpverify.core.running.generator import UNUSED_BITS
from dpverify.core.running.interrupts import is_library, place, refuse, state
from dpverify.core.running.mechanism import Mechanism
from dpverify.core.running.outputs import Outputs
from dpverify.core.running.reach import ABSENT, Probe, Reach, Slot, same

_CLOCKS = ("time", "monotonic", "perf_counter", "process_time")
#: Where values from outside enter: each is a module, a function's name and what it does.
_OUTSIDE = [
    *((os, name, "draws from the system") for name in ("urandom", "getrandom") if name in dir(os)),
    (random, "_urandom", "draws from the system, not from rng"),
    *((time, clock + unit, "reads the clock") for clock in _CLOCKS for unit in ("", "_ns")),
    (os, "getpid", "differs between processes"),
    (builtins, "open", "opens a file"),
    (builtins, "input", "reads input"),
]
#: Names whose result can differ between runs, and that cannot be watched.
_UNWATCHABLE = frozenset(
    {"eval", "exec", "globals", "__import__", "import_module", "environ", "getenv"}
    | {"datetime", "Thread", "ThreadPoolExecutor", "subprocess", "ctypes"}
)
_CHEAP_ITEMS = 2000
_LOCK = threading.RLock()


class FloatError(Undecided):
    """Plain floats overflowed, underflowed or gave NaN."""


class Guards:
    """What a mechanism can reach, and checks that running it changes none of that."""

    def __init__(self, mechanism: Mechanism) -> None:
        self.mechanism = mechanism
        self.outputs = Outputs(mechanism.name)
        self._reach = Reach(mechanism.function)
        self._shared = Reach((random.random, np.random.random.__self__, UNUSED_BITS)).probes  # type: ignore[attr-defined]
        self._states: list[tuple[Probe, Any]] = []
        self._cheap: list[tuple[Probe, Any]] = []
        self._runs = 0
        self._caught: Undecided | None = None
        if unwatchable := sorted(self._reach.names & _UNWATCHABLE):
            raise Undecided(f"{mechanism.name} uses {unwatchable[0]}, which cannot be followed")

    @contextmanager
    def watching(self, lift: Callable[[Any], Any] | None = None) -> Iterator[None]:
        """Put the stand-ins in place, and check the state afterwards.

        With `lift`, the float arrays that the mechanism makes hold the engine's numbers, so
        that it can update them in place.
        """
        with _LOCK, ExitStack() as undo, np.errstate(all="call", call=_float_error):
            table = dict(libraries.replacements(lift))
            for module, name, does in _OUTSIDE:
                original = getattr(module, name)
                table[id(original)] = _watched(original, f"{name.strip('_')} {does}")
                _swap(undo, Slot(vars(module), name), table[id(original)])
            undo.callback(setattr, random.Random, "seed", random.Random.seed)
            random.Random.seed = _seed  # type: ignore[method-assign]
            for slot in self._reach.slots:
                held = slot.get()
                new = libraries.BUILTINS.get(slot.name) if held is ABSENT else table.get(id(held))
                if new is not None:
                    _swap(undo, slot, new)
            if "except" in self._reach.names:
                undo.callback(sys.settrace, sys.gettrace())
                sys.settrace(self._notice_errors)
            self._caught = None
            self._remember()
            yield
            self._check(self._states)

    def after_run(self) -> None:
        """Small state is checked after every run; the rest, at runs 1, 2, 4 and so on."""
        if self._caught is not None:
            raise self._caught
        self._runs += 1
        self._check(self._cheap if self._runs & (self._runs - 1) else self._states)

    def _notice_errors(self, frame: FrameType, event: str, detail: Any) -> Any:
        """A library that rejects a stand-in number raises an error that a float would not."""
        if event == "call":
            frame.f_trace_lines = False
            if is_library(frame.f_globals.get("__name__")):
                return None
        elif event == "exception" and issubclass(detail[0], TypeError | AttributeError):
            self._caught = Undecided(
                f"{place([(frame, frame.f_lineno)])}: the mechanism catches a "
                f"{detail[0].__name__}, which exact values may have caused"
            )
        return self._notice_errors

    def _remember(self) -> None:
        slots = [Probe(s.name, lambda s=s: [s.get()]) for s in self._reach.slots]  # type: ignore[misc]
        shared = [Probe("a global random generator", probe.read) for probe in self._shared]
        own = [(probe, probe.read()) for probe in (*slots, *self._reach.probes)]
        self._states = [*own, *((probe, probe.read()) for probe in shared)]
        lists = [(probe, before) for probe, before in own if type(before) is list]
        small = sum(len(before) + 10 for _, before in lists) <= _CHEAP_ITEMS
        self._cheap = lists if small else []

    def _check(self, states: list[tuple[Probe, Any]]) -> None:
        for probe, before in states:
            if not same(before, probe.read()):
                raise Undecided(
                    f"running {self.mechanism.name} changed {probe.label}: a mechanism must "
                    "draw only from rng, and keep no state between calls"
                )


def _swap(undo: ExitStack, slot: Slot, value: Any) -> None:
    undo.callback(slot.set, slot.get())
    slot.set(value)


def _watched(original: Callable[..., Any], problem: str) -> Callable[..., Any]:
    def function(*args: Any, **keywords: Any) -> Any:
        if state.running and not _is_incidental():
            refuse(f"{problem}; a mechanism may depend only on rng, data and its parameters")
        return original(*args, **keywords)

    return function


def _is_incidental() -> bool:
    """Whether the call comes from logging or from our own code, and not from the mechanism."""
    caller = sys._getframe(2).f_globals.get("__name__", "")
    return bool(caller.partition(".")[0] in ("logging", "dpverify", "threading", "z3", "sympy"))


_SEED = random.Random.seed


def _seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    if a is None and state.running:
        refuse("random.Random() draws from the system, not from rng")
    _SEED(self, a, version)


def _float_error(kind: str, flag: int) -> None:
    if state.running:
        problem = f"{kind} in plain floats, where the real numbers would give another result"
        refuse(problem, FloatError)
