"""Looks inside plain outputs, which are single items, or tuples or dataclasses of outputs."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeAlias

#: Post-processes an output, noisy values and all, into one of finitely many results.
Observer: TypeAlias = Callable[[Any], Any]


def replaced(output: Any, change: Callable[[Any], Any]) -> Any:
    """`output` as nested tuples, with `change(item)` for each item, taken in reading order."""
    kind = type(output)
    if issubclass(kind, tuple | list):
        return tuple([replaced(item, change) for item in output])
    if dataclasses.is_dataclass(kind) and not kind.__module__.startswith("dpverify.core."):
        fields = (getattr(output, field.name) for field in dataclasses.fields(kind))
        return (change(kind.__name__), *(replaced(item, change) for item in fields))
    return change(output)


def items(output: Any) -> list[Any]:
    found: list[Any] = []
    replaced(output, found.append)
    return found
