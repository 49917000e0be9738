"""Reads and writes users' files."""

import errno
import os
import shutil
from pathlib import Path

from dpverify.core.errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    """A UTF-8 file, without any byte-order mark and with `\\n` line ends."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8."
        ) from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Afterwards `path` holds all of `content`, or whatever it held before."""
    target = Path(os.path.realpath(path))
    data = content.encode() if isinstance(content, str) else content
    temporary = target.parent / f".{target.name}.{os.getpid()}.tmp"
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            path.write_bytes(data)
            return
        if target.exists() and not os.access(target, os.W_OK):  # Replacing it would not ask.
            raise PermissionError(errno.EACCES, "the file is read-only")
        try:
            with open(temporary, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            os.replace(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
