"""Measures one piece of work in a process of its own."""

import multiprocessing
import resource
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Measured(NamedTuple):
    """CPU seconds, the process's peak memory, and what the work returned."""

    seconds: float
    megabytes: float
    result: Any


class Row(NamedTuple):
    """One line of the table. `baseline` did the same work, or is the stated yardstick."""

    what: str
    measured: Measured
    baseline: Measured | None = None
    baseline_name: str = ""


def measure(work: Callable[[], Any], *, runs: int = 1, wall: bool = False) -> Measured:
    """The median of `runs` runs, each in a fresh fork, so that no run warms another's caches.

    Import what the work needs beforehand. Its result must pickle.
    """
    context = multiprocessing.get_context("fork")
    clock = time.perf_counter if wall else time.process_time

    def child(pipe: Any) -> None:
        start = clock()
        result = work()
        seconds = clock() - start
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        peak = max(resource.getrusage(who).ru_maxrss for who in whose)
        pipe.send(Measured(seconds, peak / 1024, result))

    found = []
    for _ in range(runs):
        ours, theirs = context.Pipe()
        process = context.Process(target=child, args=(theirs,))
        process.start()
        theirs.close()
        found.append(ours.recv())
        process.join()
    return sorted(found, key=lambda run: run.seconds)[runs // 2]


def measure_command(command: Sequence[str], *, runs: int = 3) -> Measured:
    """Wall-clock seconds of a whole command, from a cold start. The result is its exit status."""

    def work() -> tuple[int, float]:
        status = subprocess.run(command, capture_output=True).returncode
        return status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024

    seconds, _, (status, megabytes) = measure(work, runs=runs, wall=True)
    return Measured(seconds, megabytes, f"exit status {status}")
