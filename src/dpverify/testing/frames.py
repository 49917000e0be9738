"""Keeps dpverify's own stack frames out of a test's failure."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from dpverify.core.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")


class Failed(Exception):
    """A check did not pass. It reaches the test as an `AssertionError`."""


def without_our_frames(check: Callable[P, T]) -> Callable[P, T]:
    """Failures and bad input seem to come from the caller's line. A fault of ours keeps its own."""

    @functools.wraps(check)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        __tracebackhide__ = True
        try:
            return check(*args, **kwargs)
        except Failed as failure:
            error: Exception = AssertionError(str(failure))
        except InputError as problem:
            error = problem.with_traceback(None)
        raise error from None

    return checked
