"""A search makes many small objects that last, so looking for garbage often only costs time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def seldom_collected() -> Iterator[None]:
    usual = gc.get_threshold()
    try:
        gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_BETWEEN_COLLECTIONS))
        yield
    finally:
        gc.set_threshold(*usual)
