"""Time limits that hold inside any Python code, a user's endless loop included."""

import ctypes
import math
import numbers
import sys
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from types import FrameType
from typing import TypeVar

from dpverify.core.errors import InputError, OutOfTime, Undecided
from dpverify.core.garbage import seldom_collected

T = TypeVar("T")

_END: ContextVar[float] = ContextVar("deadline", default=math.inf)
_RETRY_SECONDS = 0.05


def remaining() -> float:
    """Seconds left. Pass it to native code, which cannot be interrupted from outside."""
    return _END.get() - time.monotonic()


def within(seconds: float | None, work: Callable[[], T]) -> T:
    """Return `work()`, or raise `Undecided` after `seconds`. An enclosing limit still holds."""
    if seconds is None or seconds == math.inf:
        return work()
    if not isinstance(seconds, numbers.Real) or not seconds > 0:
        raise InputError(f"timeout={seconds!r} must be a positive number of seconds.")
    if seconds >= remaining():
        return work()
    with seldom_collected():
        return _timed(seconds, work)


def _timed(seconds: float, work: Callable[[], T]) -> T:
    token = _END.set(time.monotonic() + seconds)
    alarm = _Alarm(min(seconds, threading.TIMEOUT_MAX))
    try:
        try:
            alarm.start()
            result = work()
        finally:
            alarm.cancel()
        if alarm.rang:  # Something caught the interruption, and so took another course.
            raise OutOfTime
        return result
    except OutOfTime:
        alarm.cancel()  # The first call may itself have been interrupted.
        if not alarm.rang:
            raise
        raise Undecided(f"the time limit of {seconds:g} s passed; allow a longer timeout") from None
    finally:
        _END.reset(token)
        if alarm.rang:
            sys.unraisablehook = alarm.usual_hook


class _Alarm(threading.Thread):
    """Raises `OutOfTime` in the thread that made it, again and again in case it is caught."""

    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self.rang = False
        self.usual_hook = sys.unraisablehook
        self._seconds = seconds
        self._owner = threading.get_ident()
        self._cancelled = threading.Event()
        self._ringing = threading.Lock()

    def run(self) -> None:
        wait = self._seconds
        while not self._cancelled.wait(wait):
            wait = _RETRY_SECONDS
            with self._ringing:
                frame = sys._current_frames().get(self._owner)
                if not self._cancelled.is_set() and not _is_fragile(frame):
                    self.rang = True
                    # It may land in a finalizer, where Python would print it and carry on.
                    sys.unraisablehook = lambda lost: None
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(self._owner), ctypes.py_object(OutOfTime)
                    )

    def cancel(self) -> None:
        with self._ringing:
            self._cancelled.set()


def _is_fragile(frame: FrameType | None) -> bool:
    """Whether an interruption would leave a library broken: in an import, or in z3's wrappers.

    z3 is given the time that remains, and stops by itself.
    """
    if frame is not None and frame.f_globals.get("__name__", "").startswith("z3."):
        return True
    while frame is not None and frame.f_code is not within.__code__:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
