"""Spreads independent pieces of work over joblib's processes, or over a Dask cluster."""

import math
import signal
import site
import sys
import sysconfig
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any, TypeVar

from dpverify.core.deadline import remaining, within
from dpverify.core.errors import InputError, Undecided

A = TypeVar("A")
B = TypeVar("B")

#: Work stays in this process for this long, and after that unless so much more is foreseen.
TRIAL_SECONDS, WORTHWHILE_SECONDS = 0.2, 2.0
_BATCH_SECONDS = 0.25
_CONNECT_SECONDS = 10

#: joblib's settings, when there are workers.
_SETTINGS: ContextVar[dict[str, Any] | None] = ContextVar("workers", default=None)


@contextmanager
def workers(jobs: int = 1, *, scheduler: str | None = None) -> Iterator[None]:
    """Let large sweeps and document checks in this block use `jobs` processes; -1 is all cores.

    With `scheduler`, they use the Dask cluster at that address instead. Results are the same.
    """
    if not isinstance(jobs, int) or jobs < 1 and jobs != -1:
        raise InputError(f"jobs={jobs!r} must be a number of processes, or -1 for all cores.")
    with ExitStack() as stack:
        settings: dict[str, Any] | None = None if jobs == 1 else {"backend": "loky", "n_jobs": jobs}
        if scheduler is not None:
            client = stack.enter_context(_connect(scheduler))
            settings = {"backend": "dask", "n_jobs": -1, "client": client}
        stack.callback(_SETTINGS.reset, _SETTINGS.set(settings))
        yield


def spread(work: Callable[[A], B], items: Sequence[A]) -> Iterator[B]:
    """`map(work, items)`: the same results and the same first exception, wherever it runs.

    A lost worker raises `Undecided`, unless the cluster redoes its part.
    """
    settings, start = _SETTINGS.get(), time.monotonic()
    for done, item in enumerate(items):
        spent = time.monotonic() - start
        if settings and done and spent >= TRIAL_SECONDS:
            each = spent / done
            if each * (len(items) - done) >= WORTHWHILE_SECONDS:
                if (packed := _pack(work)) is not None:
                    size = max(1, min(int(_BATCH_SECONDS / each), (len(items) - done) // 8))
                    batches = [items[i : i + size] for i in range(done, len(items), size)]
                    yield from _remotely(packed, batches, settings)
                    return
                settings = None  # What cannot be sent is done here.
        yield work(item)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install dpverify with its dask extra.") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


def _remotely(work: bytes, batches: list[Sequence[Any]], settings: dict[str, Any]) -> Iterator[Any]:
    import cloudpickle
    import joblib

    seconds = remaining()
    calls = (joblib.delayed(_run_batch)(work, _pack(batch), seconds) for batch in batches)
    failure = None
    try:
        with joblib.parallel_config(**settings), warnings.catch_warnings(), ExitStack() as stop:
            warnings.filterwarnings("ignore", module="joblib")  # It warns of results left unused.
            with _ctrl_c_held():
                answers = joblib.Parallel(return_as="generator", batch_size=1)(calls)
                stop.callback(answers.close)
            for answer in answers:
                results, failure = cloudpickle.loads(answer)
                yield from results
                if failure is not None:
                    break
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
        raise Undecided(f"a worker was lost, so a part of the work is missing ({cause})") from None
    if failure is not None:
        raise failure


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Workers started here inherit that, so they print no traceback. This process ends them."""
    with ExitStack() as undo:
        if sys.platform != "win32":
            from multiprocessing import resource_tracker

            resource_tracker.ensure_running()  # Starting it would let the signal through again.
            held = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, held)
        yield


def _run_batch(work: bytes, batch: bytes, seconds: float) -> bytes:
    import cloudpickle

    function, results = cloudpickle.loads(work), []

    def run() -> None:
        for item in cloudpickle.loads(batch):
            results.append(function(item))

    failure = None
    try:
        within(None if math.isinf(seconds) else max(seconds, 0.001), run)
    except Exception as error:
        failure = error
    packed: bytes = cloudpickle.dumps((results, failure))
    return packed


def _pack(thing: Any) -> bytes | None:
    """`thing` with the user's own code inside it, since a worker may not have their files."""
    import cloudpickle

    registered = cloudpickle.list_registry_pickle_by_value()
    own = [
        m for name, m in list(sys.modules.items()) if name not in registered and _is_own(name, m)
    ]
    with ExitStack() as undo:
        for module in own:
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            packed: bytes = cloudpickle.dumps(thing)
        except Exception:  # Pickling runs the user's code, which may raise anything.
            return None
    return packed


_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def _is_own(name: str, module: Any) -> bool:
    if not isinstance(module, ModuleType) or name.partition(".")[0] == "dpverify":
        return False
    file = vars(module).get("__file__")
    return module.__name__ == name and isinstance(file, str) and not file.startswith(_INSTALLED)
