"""Runs a mechanism over its inputs in fixed chunks, in this process or on workers.

The chunks are the same for any number of workers, and so are the results.
"""

import copyreg
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from dpverify.core.algebra import polynomial as poly
from dpverify.core.running.mechanism import Raised
from dpverify.core.running.outputs import Outputs
from dpverify.core.workers import spread
from dpverify.proofs.mechanisms.setting import Setting

T = TypeVar("T")

#: Each chunk puts the guards in place anew, which costs as much as a few inputs do.
CHUNK = 64


def chunks(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[i : i + CHUNK] for i in range(0, len(items), CHUNK)]


def swept(
    setting: Setting,
    start: Callable[[Setting], Callable[[Any], T]],
    tasks: Sequence[Any],
    here: bool = False,
) -> Iterator[T]:
    """`map(start(setting), tasks)`, where each process calls `start` for itself.

    Outputs that are equal but print differently are refused across tasks too.
    """
    for result, outputs in (map if here else spread)(_Job(setting, start), tasks):
        setting.guards.outputs.absorb(outputs)
        yield result


class _Job:
    def __init__(self, setting: Setting, start: Callable[[Setting], Any]) -> None:
        self._setting, self._start, self._run = setting, start, start(setting)

    def __call__(self, task: Any) -> tuple[Any, Outputs]:
        guards = self._setting.guards
        everything, guards.outputs = guards.outputs, Outputs(guards.mechanism.name)
        try:
            return self._run(task), guards.outputs
        finally:
            guards.outputs = everything

    def __reduce__(self) -> tuple[Any, ...]:
        setting = self._setting
        return _job, (setting.mechanism.function, setting.given, setting.at, self._start)


def _job(function: Any, given: Any, at: Any, start: Any) -> _Job:
    return _Job(Setting(function, given, at), start)


def _atom(*parts: Any) -> poly.Atom:
    return poly.atom(*parts)


def _raised(args: tuple[Any, ...], state: dict[str, Any], cause: type[BaseException]) -> Raised:
    error = Raised.__new__(Raised, *args)
    error.__cause__ = cause.__new__(cause)
    vars(error).update(state)
    return error


def _built_in(error: BaseException | None) -> type:
    return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")


# Equal atoms and monomials are one object, so those that arrive are looked up and not copied.
copyreg.pickle(poly.Atom, lambda x: (_atom, (x.kind, x.name, x.args)))
copyreg.pickle(poly.Monomial, lambda x: (poly.monomial, (x.powers,)))
copyreg.pickle(Raised, lambda x: (_raised, (x.args, vars(x), _built_in(x.__cause__))))
