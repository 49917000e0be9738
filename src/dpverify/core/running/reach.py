"""Everything that a function can reach by name: its state, and the libraries that it uses."""

import array
import collections
import contextvars
import dis
import functools
import gc
import logging
import operator
import os
import random
import weakref
from collections.abc import Callable, Iterator, MutableMapping
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from dpverify.core.errors import Undecided
from dpverify.core.running.interrupts import is_library

MAX_OBJECTS = 1_000_000
ABSENT: Any = object()
_INERT = (int, float, complex, str, bytes, range, np.generic, logging.Logger)
_BUFFERS = (bytearray, memoryview, array.array, np.ndarray)
_CACHE = type(functools.cache(len))
#: From Python 3.14, it computes a class's annotations, and holds the class's whole namespace.
_ANNOTATIONS = "__annotate_func__"
_KEYWORDS = ("KW_NAMES", "CALL_KW")


class Slot(NamedTuple):
    """A name that the user's code reads: a global, a closure's variable, a class attribute."""

    home: MutableMapping[str, Any] | CellType | type
    name: str

    def get(self) -> Any:
        if isinstance(self.home, type):
            return vars(self.home).get(self.name, ABSENT)
        if not isinstance(self.home, CellType):
            return self.home.get(self.name, ABSENT)
        try:
            return self.home.cell_contents
        except ValueError:
            return ABSENT

    def set(self, value: Any) -> None:
        if isinstance(self.home, CellType):
            self.home.cell_contents = value
        elif isinstance(self.home, type):
            setattr(self.home, self.name, value)
        elif value is ABSENT:
            self.home.pop(self.name, None)
        else:
            self.home[self.name] = value

    def probe(self) -> "Probe":
        home, name = self
        get = functools.partial(home.get, name, ABSENT) if type(home) is dict else self.get
        return Probe(name, lambda: [get()], lambda: functools.partial(self.set, get()))


class Probe(NamedTuple):
    """Reads one piece of state. A list is compared by the identity of its items."""

    label: str
    read: Callable[[], Any]
    #: Gives a function that puts the state back as it is now.
    save: Callable[[], Callable[[], None]] | None = None


class Reach:
    def __init__(self, function: Any) -> None:
        self.slots: list[Slot] = []
        self.probes: list[Probe] = []
        #: Every global or attribute name in the user's code, and the marks of `_marks`.
        self.names: set[str] = set()
        self._seen: dict[Any, Any] = {}
        self._modules: dict[str, ModuleType] = {}
        self._queue = collections.deque[tuple[str, Any]]()
        #: Whether the stand-in for `rng` is within reach.
        self.holds_stand_in = False
        self.add("the mechanism", function)

    def add(self, label: str, thing: Any) -> bool:
        """Take in all that `thing` can reach. Returns whether any of it is new."""
        if id(thing) in self._seen:
            return False
        known = len(self.slots) + len(self.probes)
        self._queue.append((label, thing))
        while self._queue:
            while self._queue:
                self._visit(*self._queue.popleft())
            for title, module in list(self._modules.items()):
                names = {name for name in vars(module) if name[:2] != "__"}
                for name in sorted(
                    names if self.names & {"getattr", "vars"} else names & self.names
                ):
                    self._slot(vars(module), name, f"{title}.{name}")
        return len(self.slots) + len(self.probes) > known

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
            if type(thing).__module__.startswith("dpverify."):
                self.holds_stand_in = True
            else:
                self._queue.append((label, thing.bit_generator))
        elif is_cache(thing):  # Where it has a stand-in, it is never called.
            self.probes.append(Probe(f"the cache of {label}", thing.cache_info))
            self._queue.append((label, thing.__wrapped__))
        elif thing is os.environ:
            self.names.add("environ")
        elif isinstance(thing, np.errstate):
            raise Undecided(f"{label} is decorated with np.errstate; use a with statement")
        elif read := _generator_state(thing):
            self.probes.append(Probe(label, read))
        elif isinstance(thing, _BUFFERS) and getattr(thing, "dtype", 0) != "O":
            self.probes.append(Probe(label, lambda: np.asarray(thing).tobytes()))
        elif isinstance(thing, Iterator) and not _only_writes(thing):
            raise Undecided(f"the mechanism can reach the iterator {label}, which keeps state")
        elif not (isinstance(thing, type) and is_library(thing.__module__)):
            if isinstance(thing, FunctionType):
                self._function(thing)
            elif isinstance(thing, type):
                for name in [name for name, x in vars(thing).items() if is_cache(x)]:
                    self._slot(thing, name, name)
            self._queue.extend((label, part) for part in (*_parts(thing), *_hidden(thing)))
            if not isinstance(thing, tuple | frozenset | np.ufunc):
                self.probes.append(Probe(label, lambda: _parts(thing), lambda: _saved(thing)))

    def _function(self, function: FunctionType) -> None:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        module = function.__globals__.get("__name__", "")
        if module.startswith(__package__):  # One of our stand-ins.
            return
        if is_library(module):  # A decorator may wrap the user's.
            inside = (Slot(cell, name).get() for name, cell in cells)
            self._queue.extend((function.__name__, x) for x in inside if callable(x))
            return
        for name, cell in cells:
            self._slot(cell, name, name)
        names, globals_used = _names(function.__code__)
        self.names |= names
        for name in globals_used:
            self._slot(function.__globals__, name, name)

    def _slot(
        self, home: MutableMapping[str, Any] | CellType | type, name: str, label: str
    ) -> None:
        if (id(home), name) not in self._seen:
            slot = self._seen[id(home), name] = Slot(home, name)
            self.slots.append(slot)
            self._queue.append((label, slot.get()))


def is_cache(thing: Any) -> bool:
    """Whether `thing` is a function of the user's under `functools.lru_cache`."""
    return type(thing) is _CACHE and not is_library(thing.__module__)


def same(before: Any, after: Any) -> bool:
    if type(before) is list:
        return len(before) == len(after) and all(map(operator.is_, before, after))
    return bool(before == after)


def _only_writes(stream: Any) -> bool:
    return hasattr(stream, "write") and not getattr(stream, "readable", bool)()


def _saved(thing: Any) -> Callable[[], None]:
    """What puts back the items of a container, or else the attributes of an object."""
    box: Any = thing if isinstance(thing, dict | list | set) else getattr(thing, "__dict__", None)
    if not isinstance(box, dict | list | set):
        return lambda: None
    parts, items = _parts(thing), list(box.items() if isinstance(box, dict) else box)

    def restore() -> None:
        if same(parts, _parts(thing)):
            return
        box.clear()
        if isinstance(box, dict):
            for key, value in items:
                box[key] = value
        else:
            (box.extend if isinstance(box, list) else box.update)(items)

    return restore


def _hidden(thing: Any) -> list[Any]:
    """What a library's object holds outside its attributes, such as the dict behind a proxy."""
    if isinstance(thing, weakref.ref):
        return [thing()]
    if isinstance(thing, collections.defaultdict):
        return [thing.default_factory]
    known = (dict, list, tuple, set, frozenset, FunctionType, type, _CACHE)
    if isinstance(thing, known) or not is_library(type(thing).__module__):
        return []
    if type(thing).__name__.startswith(("cython_", "fused_cython_")):  # It holds a whole module.
        return []
    return gc.get_referents(thing)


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
    if type(thing) is FunctionType and not thing.__dict__:
        return [thing.__defaults__, thing.__kwdefaults__]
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
    elif isinstance(thing, contextvars.ContextVar):
        parts.append(thing.get(None))
    elif isinstance(thing, type):
        # Copying and introspection cache their own entries, with such names, on a class.
        members = vars(thing).items()
        own = (x for k, x in members if callable(x) and k != _ANNOTATIONS or k[:2] != "__")
        return [*thing.__bases__, *own]
    if not is_library(type(thing).__module__):
        slots = (key for c in type(thing).__mro__ for key in vars(c).get("__slots__", ()))
        parts += [type(thing), *(getattr(thing, key, None) for key in slots)]
    # Under that name, functools.singledispatch keeps a cache that changes no result.
    return [*parts, *(x for k, x in getattr(thing, "__dict__", {}).items() if k != "_clear_cache")]


@functools.lru_cache(maxsize=1024)
def _names(code: CodeType) -> tuple[frozenset[str], tuple[str, ...]]:
    """All names in `code` and the functions inside it, and those of them that are globals."""
    instructions = list(dis.get_instructions(code))
    names = frozenset((*code.co_names, *_marks(instructions)))
    used = [i.argval for i in instructions if i.opname.endswith(("_GLOBAL", "LOAD_NAME"))]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            more = _names(inner)
            names, used = names | more[0], [*used, *more[1]]
    return names, tuple(dict.fromkeys(used))


def _is_number_test(instructions: list[dis.Instruction], position: int) -> bool:
    near = instructions[max(position - 2, 0) : position + 3]
    return any(i.opname == "IS_OP" for i in near) and any(
        i.argval in ("float", "int") for i in near
    )


def _marks(instructions: list[dis.Instruction]) -> Iterator[str]:
    """Says whether the code handles exceptions, imports, or tests what no stand-in can fake."""
    for position, instruction in enumerate(instructions):
        after = instructions[position + 1 : position + 3]
        if instruction.opname == "PUSH_EXC_INFO":
            yield "except"
        elif instruction.opname == "IMPORT_NAME":
            yield "import"
        elif instruction.opname == "MATCH_CLASS":
            yield "match"
        elif instruction.opname == "LOAD_ATTR":
            # A dtype may be handed on, as in dtype=x.dtype and astype(x.dtype).
            before = instructions[max(position - 2, 0)]
            handed_on = before.argval == "astype" or any(i.opname in _KEYWORDS for i in after)
            if instruction.argval == "dtype" and not handed_on:
                yield "dtype test"
            if instruction.argval == "__class__" and _is_number_test(instructions, position):
                yield "class test"
