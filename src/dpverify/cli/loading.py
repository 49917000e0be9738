"""Loads the Python files, functions and literal values that a command line names."""

from __future__ import annotations

import ast
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from dpverify.cli import USERS_MODULES
from dpverify.cli.output import users_prints_aside
from dpverify.core.errors import InputError

if TYPE_CHECKING:
    from dpverify.proofs.derivation import Derivation

_LOADED: dict[Path, ModuleType] = {}


def load_module(path: Path) -> ModuleType:
    """Run a user's file as an import would, with its folder on the module path."""
    if path.resolve() in _LOADED:
        return _LOADED[path.resolve()]
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    module = ModuleType(f"{USERS_MODULES}{len(_LOADED)}_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.resolve().parent))
    try:
        with users_prints_aside():
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        message = error.msg if isinstance(error, SyntaxError) else error
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{path}{f', line {line}' if line else ''}: {kind}{message}") from None
    _LOADED[path.resolve()] = module
    return module


def load_function(reference: str, beside: str = "") -> Callable[..., Any]:
    """The function in `FILE.py:NAME`. A bare name is looked up in the file of `beside`."""
    file, _, name = reference.rpartition(":")
    file = file or beside.rpartition(":")[0]
    if not file or not name.isidentifier():
        raise InputError(f"Name a function as FILE.py:NAME, not as {reference!r}.")
    module = load_module(Path(file))
    function: Callable[..., Any] | None = vars(module).get(name)
    if not callable(function):
        own = [k for k, x in vars(module).items() if getattr(x, "__module__", 0) == module.__name__]
        raise InputError(f"{file} has no function {name}. It defines: {', '.join(own) or 'none'}.")
    return function


def load_derivations(target: str) -> list[Derivation]:
    """The derivations at the top level of a built-in example, or of a user's file."""
    from dpverify.proofs import examples
    from dpverify.proofs.derivation import Derivation, Step

    if target in examples.names():
        module = import_module(f"{examples.__name__}.{target.replace('-', '_')}")
    elif target.endswith(".py") or Path(target).is_file():
        module = load_module(Path(target))
    else:
        known = ", ".join(examples.names())
        raise InputError(f"{target} is neither a .py file nor a built-in example: {known}.")
    found = list({id(x): x for x in vars(module).values() if isinstance(x, Derivation)}.values())
    if not any(isinstance(part, Step) for derivation in found for part in derivation.parts):
        raise InputError(f"{target} has no Derivation with a checked step at its top level.")
    return found


def literal(text: str, option: str) -> Any:
    """The Python literal given to `option`. It is parsed, never run."""
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise InputError(
            f'{option} takes a Python literal such as "[0, 1]" or "[(0, 1), (1, 0)]", not {text!r}.'
        ) from None
