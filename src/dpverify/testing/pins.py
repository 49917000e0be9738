"""The `formulas` fixture."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dpverify.core.errors import InputError
from dpverify.testing import pinfile
from dpverify.testing.frames import Failed, without_our_frames
from dpverify.testing.meaning import meaning_of, pieces_text
from dpverify.testing.pinfile import Pins, Record

if TYPE_CHECKING:
    from dpverify.testing.comparing import Difference


class Formulas:
    """The pins of one test. It writes nothing: the session does, if the test passes."""

    def __init__(self, path: Path, test: str, read: Callable[[Path], Pins], update: bool) -> None:
        self._path, self._test, self._read, self._update = path, test, read, update
        #: What the test has pinned so far, and the part of that which the file must take.
        self.used: dict[str, Record] = {}
        self.changes: dict[str, Record] = {}

    @without_our_frames
    def pin(
        self,
        name: str,
        formula: Any,
        *,
        given: Any = (),
        integers: Any = (),
        timeout: float | None = 10,
    ) -> None:
        """Fail unless `formula` and its assumptions mean what they did when they were pinned.

        It may also be a tuple of formulas, a `distribution`, or a dictionary of formulas.
        """
        if not isinstance(name, str) or not name.strip() or not name.isprintable():
            raise InputError(f"A pin's name must be one line of text, but is {name!r}.")
        record = _storable(formula, given, integers)
        if name in self.used:
            if difference := _difference(self.used[name], record, ("first", "second"), timeout):
                raise Failed(f"{name!r} is pinned twice in one test, and {difference}")
            return
        self.used[name] = record
        old = self._read(self._path).get((self._test, name))
        difference = _difference(old, record, ("old", "new"), timeout) if old else None
        if old and not difference:
            return
        if self._update:
            self.changes[name] = record
        elif not difference:
            parts = pinfile.meaning_in(record).parts.items()
            lines = (f"\n  {f'{key}: ' * bool(key)}{pieces_text(part)}" for key, part in parts)
            raise Failed(
                f"{name!r} is not pinned yet:{''.join(lines)}\n"
                f"Run pytest --dpverify-update to record it in {self._path.name}."
            )
        else:
            raise Failed(
                f"{name!r} {'has' if difference.certain else 'may have'} changed: {difference}\n"
                f"If that is right, pytest --dpverify-update records it in {self._path.name}."
            )


def _storable(formula: Any, given: Any, integers: Any) -> Record:
    meaning = meaning_of(formula, given, integers)
    record = pinfile.record_of(meaning)
    try:
        if set(pinfile.meaning_in(record).names) == set(meaning.names):
            return record
    except InputError:
        pass
    raise InputError(
        "The formula cannot be pinned, since it would not read back as it is. Its variables "
        f"({', '.join(meaning.names)}) must be Python names other than those of functions."
    )


def _difference(
    old: Record, new: Record, labels: tuple[str, str], timeout: float | None
) -> Difference | None:
    if old == new:
        return None
    from dpverify.testing.comparing import Comparison  # Unchanged pins need no engine.

    first, second = pinfile.meaning_in(old), pinfile.meaning_in(new)
    return Comparison(first, second, labels, timeout).difference()
