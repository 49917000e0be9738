"""Work that is spread over processes or a cluster gives what it gives in one process."""

import os
import signal
import threading

import pytest

import dpverify as dv
from dpverify.core import workers
from dpverify.core.deadline import within
from dpverify.core.errors import Undecided
from dpverify.core.workers import spread

ITEMS = list(range(40))


@pytest.fixture
def eager(monkeypatch):
    """Makes even a small job worth a pool."""
    monkeypatch.setattr(workers, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(workers, "WORTHWHILE_SECONDS", 0)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running.scheduler_address


@pytest.fixture(params=["processes", "cluster"])
def pool(request, eager):
    scheduler = request.getfixturevalue("cluster") if request.param == "cluster" else None
    return lambda: dv.workers(2, scheduler=scheduler)


def test_results_and_the_first_failure_come_in_order(pool):
    def work(x):
        if x in (17, 33):
            raise dv.InputError(f"item {x}")
        return x, os.getpid()

    found = []
    with pool(), pytest.raises(dv.InputError, match="item 17"):
        for result in spread(work, ITEMS):
            found.append(result)
    assert [x for x, _ in found] == ITEMS[:17]
    assert found[-1][1] != os.getpid()


def test_a_killed_worker_never_leaves_a_part_out(pool, tmp_path):
    marker, home = tmp_path / "killed", os.getpid()

    def work(x):
        if x == 20 and os.getpid() != home and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x

    with pool():
        try:
            assert list(spread(work, ITEMS)) == ITEMS
        except Undecided as lost:
            assert "worker was lost" in str(lost)
    assert marker.exists()


def test_the_time_limit_holds_in_workers(eager):
    def work(x):
        while x:
            pass

    with dv.workers(2), pytest.raises(Undecided, match="time limit"):
        within(1, lambda: list(spread(work, ITEMS)))


def test_a_small_job_starts_no_pool():
    with dv.workers(2):
        assert set(spread(lambda x: os.getpid(), ITEMS)) == {os.getpid()}


def test_work_that_cannot_be_sent_is_done_here(eager):
    lock = threading.Lock()
    with dv.workers(2):
        assert list(spread(lambda x: lock.locked() or x, ITEMS)) == ITEMS


@pytest.mark.parametrize("jobs", [0, -2, 1.5])
def test_a_bad_number_of_jobs(jobs):
    with pytest.raises(dv.InputError, match="jobs"), dv.workers(jobs):
        pass
