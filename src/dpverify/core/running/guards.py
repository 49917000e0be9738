"""Watches a mechanism for anything but `rng`, `data` and its parameters deciding its output."""

import builtins
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any

import numpy as np

from dpverify.core.errors import OutOfTime, Undecided
from dpverify.core.running import boundary, caches, outside, pretending
from dpverify.core.running.generator import UNUSED_BITS
from dpverify.core.running.interrupts import FloatError as FloatError
from dpverify.core.running.interrupts import is_library, place, refuse, state
from dpverify.core.running.mechanism import Mechanism
from dpverify.core.running.outputs import Outputs
from dpverify.core.running.reach import ABSENT, Probe, Reach, Slot, is_cache, same

_CHEAP_ITEMS = 2000
_LOCK = threading.RLock()


class Guards:
    """What a mechanism can reach, and checks that running it changes none of that."""

    def __init__(self, mechanism: Mechanism) -> None:
        self.mechanism = mechanism
        self.outputs = Outputs(mechanism.name)
        self._reach = Reach(mechanism.function)
        mechanism.prints = not self._reach.names.isdisjoint({"print", "pprint", "stdout"})
        mechanism.notice = self._notice
        shared = Reach((outside.NUMPY_GENERATOR, UNUSED_BITS)).probes
        self._shared = [Probe("a global random generator", probe.read) for probe in shared]
        self._watch: _Watch | None = None
        #: Once state has changed, later runs no longer start where a first call would.
        self._spoiled: Undecided | None = None

    @contextmanager
    def watching(self, lift: Callable[[Any], Any] | None = None) -> Iterator[None]:
        """Put the stand-ins in place, and check the state afterwards.

        With `lift`, the float arrays that the mechanism makes hold the engine's numbers, so
        that it can update them in place.
        """
        if self._spoiled is not None:
            raise self._spoiled
        with _LOCK, ExitStack() as undo, np.errstate(all="call", call=_float_error):
            undo.callback(setattr, self, "_watch", self._watch)
            watch = self._watch = _Watch(self._reach, undo, lift)
            undo.callback(state.exponentials.clear)
            watch.remember(self._shared, every_run=False)
            try:
                yield
            except (KeyboardInterrupt, OutOfTime):
                raise
            except Undecided:  # Its message names a line, so it goes first.
                with suppress(Undecided):
                    self._check(watch.states)
                raise
            except BaseException:  # The caller may try again, and has to find the same state.
                self._check(watch.states)
                raise
            self._check(watch.states)

    def after_run(self) -> None:
        """Small state is checked after every run; the rest, at runs 1, 2, 4 and so on."""
        state.exponentials.clear()
        if (watch := self._watch) is not None:
            if watch.caught is not None:
                raise watch.caught
            watch.runs += 1
            self._check(watch.cheap if watch.runs & (watch.runs - 1) else watch.states)

    def _notice(self, code: Any) -> None:
        if self._watch is not None:
            self._watch.adopt("the data", code)

    def _check(self, states: list[tuple[Probe, Any]]) -> None:
        for probe, before in states:
            if not same(before, probe.read()):
                self._spoiled = Undecided(
                    f"running {self.mechanism.name} changed {probe.label}: a mechanism must "
                    "draw only from rng, and keep no state between calls"
                )
                if self._watch is not None:
                    self._watch.put_back()
                raise self._spoiled


class _Watch:
    """The stand-ins and the remembered state of one `Guards.watching`."""

    def __init__(self, reach: Reach, undo: ExitStack, lift: Callable[[Any], Any] | None) -> None:
        self.states: list[tuple[Probe, Any]] = []
        self.cheap: list[tuple[Probe, Any]] = []
        self.runs = 0
        #: An error that the user's code saw, and that a run on floats would not have raised.
        self.caught: BaseException | None = None
        self._reach = reach
        self._swapped: list[tuple[Slot, Any]] = []
        for _ in range(2):  # A time limit may interrupt the first.
            undo.callback(self._swap_back)
        self._table = {**boundary.replacements(lift), **pretending.ALIASES}
        self._restorers: list[Callable[[], None]] = []
        self._room = _CHEAP_ITEMS
        self._slots = self._probes = 0
        self._import = builtins.__import__
        self._swap(Slot(random.Random, "seed"), outside.seed)
        undo.callback(sys.settrace, sys.gettrace())
        self._cover()

    def remember(self, probes: list[Probe], every_run: bool = True) -> None:
        for probe in probes:
            before = probe.read()
            self.states.append((probe, before))
            if probe.save is not None:
                self._restorers.append(probe.save())
            if every_run and type(before) is list and len(before) + 10 <= self._room:
                self._room -= len(before) + 10
                self.cheap.append((probe, before))

    def put_back(self) -> None:
        """Leave no exact value in the user's containers, and let the next check start afresh."""
        while self._restorers:
            self._restorers.pop()()

    def adopt(self, label: str, thing: Any) -> None:
        """Watch something that came within reach during a run."""
        running, state.running = state.running, False
        try:
            if self._reach.add(label, thing):
                self._cover()
        except Undecided as problem:
            state.pending = state.pending or problem
            raise
        finally:
            state.running = running

    def _cover(self) -> None:
        """Put stand-ins in, and remember the state of, all that is newly within reach."""
        reach = self._reach
        outside.refuse_unwatchable(reach.names)
        self._cover_modules()
        slots, self._slots = reach.slots[self._slots :], len(reach.slots)
        probes, self._probes = reach.probes[self._probes :], len(reach.probes)
        for slot in slots:
            held = slot.get()
            if held is ABSENT:
                new = pretending.builtin(slot.name, reach.names)
            elif is_cache(held) and id(held) not in self._table:
                new = self._table[id(held)] = caches.stand_in(held, self.adopt)
            else:
                new = self._table.get(id(held)) or outside.global_draw(held)
                new = new or boundary.array_function(held)
            if new is not None:
                self._swap(slot, new)
        self.remember([*(slot.probe() for slot in slots), *probes])
        if "import" in reach.names:
            self._swap(Slot(vars(builtins), "__import__"), self._importing)
        if "except" in reach.names:
            sys.settrace(self._notice_errors)

    def _cover_modules(self) -> None:
        changes = (*outside.stand_ins(self._reach.names), *pretending.stand_ins())
        for module, name, wrap in changes:
            original = getattr(module, name)
            if id(original) not in self._table:
                new = self._table[id(original)] = wrap(original)
                self._table[id(new)] = new
            self._swap(Slot(module.__dict__, name), self._table[id(original)])

    def _swap(self, slot: Slot, value: Any) -> None:
        if (held := slot.get()) is not value:
            self._swapped.append((slot, held))
            slot.set(value)

    def _swap_back(self) -> None:
        while self._swapped:
            slot, held = self._swapped[-1]
            slot.set(held)
            self._swapped.pop()

    def _importing(self, name: str, *args: Any, **keywords: Any) -> Any:
        """An import inside a mechanism gives the stand-in, or a module that is then watched."""
        if not state.running or is_library(sys._getframe(1).f_globals.get("__name__")):
            return self._import(name, *args, **keywords)
        state.running = False  # Loading a module is no part of the run.
        try:
            known = len(sys.modules)
            with np.errstate(all="ignore"):
                module = self._import(name, *args, **keywords)
            if len(sys.modules) > known:
                self._cover_modules()
        finally:
            state.running = True
        self.adopt(name, module)
        return self._table.get(id(module), module)

    def _notice_errors(self, frame: FrameType, event: str, detail: Any) -> Any:
        """A library that rejects a stand-in number raises an error that a float would not."""
        if event == "call":
            frame.f_trace_lines = False
            if is_library(frame.f_globals.get("__name__")):
                return None
        elif event == "line":  # In the handler, from where the time limit escapes the `try`.
            raise OutOfTime
        elif event == "exception":
            if type(detail[1]) is OutOfTime is type(self.caught):
                frame.f_trace_lines = detail[1] is not self.caught  # The first was swallowed.
            if issubclass(detail[0], Undecided | OutOfTime | KeyboardInterrupt):
                self.caught = self.caught if type(self.caught) is OutOfTime else detail[1]
            elif issubclass(detail[0], TypeError | AttributeError | RecursionError | MemoryError):
                self.caught = self.caught or Undecided(
                    f"{place([(frame, frame.f_lineno)])}: the mechanism catches a "
                    f"{detail[0].__name__}, which exact values may have caused"
                )
        return self._notice_errors


def _float_error(kind: str, flag: int) -> None:
    if state.running:
        problem = f"{kind} in plain floats, where the real numbers would give another result"
        refuse(problem, FloatError)
