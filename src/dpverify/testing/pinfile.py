"""The pin file beside a test module: TOML, sorted, with a format number."""

import json
import os
import re
import sys
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from dpverify.core import inputs
from dpverify.core.errors import InputError
from dpverify.core.files import read_text, write_atomically
from dpverify.core.parse import parse
from dpverify.core.pieces import Pieces
from dpverify.testing.meaning import Kind, Meaning

FORMAT = 1
MAX_BYTES = 100_000_000
#: One pin as it is stored: plain data, which also travels between pytest-xdist's processes.
Record: TypeAlias = dict[str, Any]
#: By the test's name and the pin's.
Pins: TypeAlias = dict[tuple[str, str], Record]

_KINDS: tuple[Kind, ...] = ("formula", "components", "outputs")
_HEADER = "# Formulas pinned by dpverify. `pytest --dpverify-update` rewrites this file.\n"


def record_of(meaning: Meaning) -> Record:
    def stored(pieces: Pieces) -> Any:
        cases = [{"formula": str(x), "where": list(map(str, where))} for where, x in pieces]
        return cases if len(cases) > 1 else cases[0]["formula"]

    parts = {key: stored(pieces) for key, pieces in meaning.parts.items()}
    record = {
        "given": list(map(str, meaning.given)),
        "integers": list(meaning.integers),
        meaning.kind: parts[""] if meaning.kind == "formula" else parts,
    }
    return {key: value for key, value in record.items() if value or key == meaning.kind}


def meaning_in(record: Any) -> Meaning:
    """Raises `InputError` unless `record` is as `record_of` makes them."""
    kinds = [kind for kind in _KINDS if kind in _typed(record, dict)]
    if len(kinds) != 1 or record.keys() - {*kinds, "given", "integers"}:
        raise InputError(f"it has the fields {sorted(record)}, but needs one of {list(_KINDS)}")
    (kind,) = kinds
    parts = {"": record[kind]} if kind == "formula" else _typed(record[kind], dict)
    return Meaning(
        kind,
        {key: _pieces(part) for key, part in parts.items()},
        tuple(inputs.as_conditions(_texts(record.get("given", [])))),
        tuple(_texts(record.get("integers", []))),
    )


def read(path: Path) -> Pins:
    """The pins in a file; none if there is no file. Damage raises `InputError`."""
    if not path.exists():
        return {}
    text = read_text(path, MAX_BYTES)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as problem:
        conflict = re.search(r"^<{7} ", text, re.MULTILINE)
        raise _damaged(path, f"{'it holds a merge conflict: ' * bool(conflict)}{problem}") from None
    version = document.pop("format", None)
    if type(version) is not int or version < 1:
        raise _damaged(path, f"the line `format = {FORMAT}` is missing")
    if version > FORMAT:
        raise InputError(
            f"The pin file {path} has format {version}, and this dpverify reads format {FORMAT}. "
            "Upgrade dpverify. The file was left as it is."
        )
    pins: Pins = {}
    for test, table in document.items():
        try:
            for name, record in _typed(table, dict).items():
                meaning_in(record)
                pins[test, name] = record
        except InputError as problem:
            raise _damaged(path, f"under [{_key(test)}], {problem}") from None
    return pins


def change(path: Path, changes: Pins, removals: Collection[tuple[str, str]]) -> Pins:
    """Change what the file holds now, and return that. Readers see one version or the other."""
    with _locked(path.parent):
        before = read(path)
        after = {key: x for key, x in (before | changes).items() if key not in removals}
        if not after:
            path.unlink(missing_ok=True)
        elif after != before:
            write_atomically(path, text_of(after))
    return before


def text_of(pins: Pins) -> str:
    lines = [f"{_HEADER}format = {FORMAT}"]
    for (test, name), record in sorted(pins.items()):
        lines.append(f"\n[{_key(test)}.{_key(name)}]")
        for field, value in sorted(record.items()):
            if isinstance(value, dict) and value:
                keys = sorted(value, key=lambda key: (len(key), key))
                lines += [f"{field}.{_key(key)} = {_value(value[key])}" for key in keys]
            else:
                lines.append(f"{field} = {_value(value)}")
    return "\n".join(lines) + "\n"


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Makes two pytest runs take turns. The folder is locked, so no lock file is left behind."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _key(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z0-9_-]+", text) else _value(text)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_value(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return "[\n" + "".join(f"    {_value(item)},\n" for item in value) + "]"
    # JSON's escapes are TOML's, which also forbids a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _pieces(part: Any) -> Pieces:
    cases = part if isinstance(part, list) else [{"formula": part, "where": []}]
    pieces = tuple(
        (
            tuple(inputs.as_conditions(_texts(_typed(case, dict).get("where")))),
            inputs.as_expression(parse(_typed(case.get("formula"), str)), "A formula"),
        )
        for case in cases
    )
    if not pieces or pieces[-1][0]:
        raise InputError("a formula by cases must end in one that has no conditions")
    return pieces


def _texts(value: Any) -> list[str]:
    return [_typed(item, str) for item in _typed(value, list)]


def _typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        wanted = {"dict": "a table", "list": "a list", "str": "text"}[kind.__name__]
        raise InputError(f"{wanted} was expected in place of {value!r}")
    return value


def _damaged(path: Path, problem: str) -> InputError:
    return InputError(
        f"The pin file {path} is damaged: {problem}\nIt was left as it is. Repair it, restore it "
        "from version control, or delete it and pin afresh with --dpverify-update."
    )
