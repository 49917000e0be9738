"""Everything that a function can reach by name: its state, and the libraries that it uses."""

import collections
import dis
import functools
import logging
import operator
import random
import sys
from collections.abc import Callable, Iterator, MutableMapping
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from dpverify.core.errors import Undecided
from dpverify.core.running.interrupts import is_library

MAX_OBJECTS = 1_000_000
ABSENT: Any = object()
_INERT = (int, float, complex, str, bytes, range, np.generic, np.ufunc, logging.Logger)


class Slot(NamedTuple):
    """A name that the user's code reads: a global or a variable of an enclosing function."""

    home: MutableMapping[str, Any] | CellType
    name: str

    def get(self) -> Any:
        if not isinstance(self.home, CellType):
            return self.home.get(self.name, ABSENT)
        try:
            return self.home.cell_contents
        except ValueError:
            return ABSENT

    def set(self, value: Any) -> None:
        if isinstance(self.home, CellType):
            self.home.cell_contents = value
        elif value is ABSENT:
            self.home.pop(self.name, None)
        else:
            self.home[self.name] = value


class Probe(NamedTuple):
    """Reads one piece of state. A list is compared by the identity of its items."""

    label: str
    read: Callable[[], Any]


class Reach:
    def __init__(self, function: Any) -> None:
        self.slots: list[Slot] = []
        self.probes: list[Probe] = []
        #: Every global or attribute name in the user's code, and `except` if it has a handler.
        self.names: set[str] = set()
        self._seen: dict[Any, Any] = {}
        self._modules: dict[str, ModuleType] = {}
        self._queue = collections.deque[tuple[str, Any]]([("the mechanism", function)])
        while self._queue:
            while self._queue:
                self._visit(*self._queue.popleft())
            for label, module in list(self._modules.items()):
                for name in sorted(self.names & vars(module).keys()):
                    self._slot(vars(module), name, f"{label}.{name}")

    def _visit(self, label: str, thing: Any) -> None:
        if thing is None or thing is ABSENT or isinstance(thing, _INERT) or id(thing) in self._seen:
            return
        self._seen[id(thing)] = thing
        if len(self._seen) > MAX_OBJECTS:
            raise Undecided(f"the mechanism can reach more than {MAX_OBJECTS:,} objects")
        if isinstance(thing, ModuleType):
            if not is_library(thing.__name__):
                self._modules[thing.__name__] = thing
        elif isinstance(thing, np.random.Generator):
            self._queue.append((label, thing.bit_generator))
        elif read := _generator_state(thing):
            self.probes.append(Probe(label, read))
        elif isinstance(thing, bytearray | np.ndarray) and getattr(thing, "dtype", 0) != "O":
            self.probes.append(Probe(label, lambda: np.asarray(thing).tobytes()))
        elif isinstance(thing, Iterator) and not hasattr(thing, "write"):
            raise Undecided(f"the mechanism can reach the iterator {label}, which keeps state")
        elif not (isinstance(thing, type) and is_library(thing.__module__)):
            if isinstance(thing, FunctionType):
                self._function(thing)
            self._queue.extend((label, part) for part in _parts(thing))
            if not isinstance(thing, tuple | frozenset):
                self.probes.append(Probe(label, lambda: _parts(thing)))

    def _function(self, function: FunctionType) -> None:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        if is_library(function.__globals__.get("__name__")):  # A decorator may wrap the user's.
            inside = (Slot(cell, name).get() for name, cell in cells)
            self._queue.extend((function.__name__, x) for x in inside if callable(x))
            return
        for name, cell in cells:
            self._slot(cell, name, name)
        names, globals_used, imports = _names(function.__code__)
        self.names |= names
        for name in globals_used:
            self._slot(function.__globals__, name, name)
        self._queue.extend((name, sys.modules.get(name)) for name in imports)

    def _slot(self, home: MutableMapping[str, Any] | CellType, name: str, label: str) -> None:
        if (id(home), name) not in self._seen:
            slot = self._seen[id(home), name] = Slot(home, name)
            self.slots.append(slot)
            self._queue.append((label, slot.get()))


def same(before: Any, after: Any) -> bool:
    if type(before) is list:
        return len(before) == len(after) and all(map(operator.is_, before, after))
    return bool(before == after)


def _generator_state(thing: Any) -> Callable[[], Any] | None:
    if isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
        return thing.getstate
    if isinstance(thing, np.random.RandomState):
        return lambda: _frozen(thing.get_state(legacy=False))
    if isinstance(thing, np.random.BitGenerator):
        return lambda: (_frozen(thing.state), _frozen(getattr(thing.seed_seq, "state", None)))
    if isinstance(thing, np.random.SeedSequence):
        return lambda: thing.n_children_spawned
    return None


def _frozen(state: Any) -> Any:
    if isinstance(state, dict):
        return tuple(map(_frozen, state.values()))
    return state.tobytes() if isinstance(state, np.ndarray) else state


def _parts(thing: Any) -> list[Any]:
    """The objects that `thing` holds directly."""
    parts: list[Any] = []
    if isinstance(thing, dict):
        parts += [*thing, *thing.values()]
    elif isinstance(thing, list | tuple | set | frozenset | collections.deque):
        parts += thing
    elif isinstance(thing, np.ndarray):
        parts += thing.flat
    elif isinstance(thing, FunctionType):
        parts += [thing.__defaults__, thing.__kwdefaults__]
    elif isinstance(thing, functools.partial):
        parts += [thing.func, thing.args, thing.keywords]
    elif isinstance(thing, MethodType | staticmethod | classmethod):
        parts += [thing.__func__, getattr(thing, "__self__", None)]
    elif isinstance(thing, property):
        parts += [thing.fget, thing.fset]
    elif isinstance(thing, BuiltinFunctionType):
        parts.append(thing.__self__)
    elif isinstance(thing, type):
        # Copying and introspection cache their own entries, with such names, on a class.
        members = vars(thing).items()
        return [*thing.__bases__, *(x for k, x in members if callable(x) or k[:2] != "__")]
    if not is_library(type(thing).__module__):
        slots = (key for c in type(thing).__mro__ for key in vars(c).get("__slots__", ()))
        parts += [type(thing), *(getattr(thing, key, None) for key in slots)]
    return [*parts, *getattr(thing, "__dict__", {}).values()]


@functools.lru_cache(maxsize=1024)
def _names(code: CodeType) -> tuple[frozenset[str], tuple[str, ...], tuple[str, ...]]:
    """All names in `code` and the functions inside it; its globals; the modules it imports."""
    instructions = list(dis.get_instructions(code))
    names = frozenset(code.co_names)
    if any(i.opname == "PUSH_EXC_INFO" for i in instructions):
        names |= {"except"}
    used = [i.argval for i in instructions if i.opname.endswith(("_GLOBAL", "LOAD_NAME"))]
    imports = [i.argval for i in instructions if i.opname == "IMPORT_NAME"]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            more = _names(inner)
            names, used, imports = names | more[0], [*used, *more[1]], [*imports, *more[2]]
    return names, tuple(dict.fromkeys(used)), tuple(imports)
