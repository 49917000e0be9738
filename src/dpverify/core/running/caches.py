"""A stand-in for `functools.lru_cache`, so that the user's own cache is never read or filled."""

import functools
from collections.abc import Callable
from typing import Any

from dpverify.core.running.interrupts import refuse
from dpverify.core.running.libraries import holds_real
from dpverify.core.running.reach import Reach


def stand_in(cache: Any, adopt: Callable[[str, Any], None]) -> Callable[..., Any]:
    """A cache changes nothing if its function makes no draw and nobody changes its results.

    `adopt` is given each result, to watch it from then on.
    """
    name = getattr(cache, "__name__", "a function")

    def compute(*args: Any, **keywords: Any) -> Any:
        if Reach((args, keywords)).holds_stand_in:
            refuse(f"{name} is cached and is given rng, so it keeps draws between calls")
        result = cache.__wrapped__(*args, **keywords)
        adopt(f"a cached result of {name}", result)
        return result

    remembered = functools.lru_cache(maxsize=None, typed=True)(compute)

    @functools.wraps(cache.__wrapped__)
    def function(*args: Any, **keywords: Any) -> Any:
        exact = holds_real((*args, *keywords.values()))
        return (compute if exact else remembered)(*args, **keywords)

    return function
