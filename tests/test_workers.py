"""Work that is spread over processes or a cluster gives what it gives in one process."""

import json
import os
import signal
import sys
import threading

import numpy as np
import pytest

import dpverify as dv
from dpverify.core import workers
from dpverify.core.deadline import within
from dpverify.core.errors import Undecided
from dpverify.core.workers import spread
from dpverify.proofs.mechanisms import sweeping

ITEMS = list(range(40))


@pytest.fixture
def eager(monkeypatch):
    """Makes even a small job worth a pool."""
    monkeypatch.setattr(workers, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(workers, "WORTHWHILE_SECONDS", 0)
    monkeypatch.setattr(sweeping, "CHUNK", 8)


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


def weighted(rng, data, eps):
    weights = np.exp(eps * np.array(data) / 2)
    return rng.choice(len(data), p=weights / weights.sum())


def late_split(rng, data, eps):
    return rng.random() < (0.5 if sum(data) < 5 or eps > 1 else 0.5 + eps / 8)


def late_store(rng, data, eps):
    scores = np.zeros(2)
    if data[0]:
        scores[1] = rng.laplace(0, 1 / eps)
        return int(scores.argmax())
    return int(rng.integers(2))


SWEEPS = {
    "proved": (weighted, "eps", None),
    "refuted": (weighted, "eps/2", None),
    "split": (late_split, "eps", None),
    "in place": (late_store, "eps", None),
    "normal": (lambda rng, d, eps: np.argmax(rng.normal(d[:3], 4 / eps)), "eps", {"eps": 1}),
    "densities": (lambda rng, d, eps: rng.laplace(sum(d), 5 / eps), "eps", None),
    "prints differently": (lambda rng, d, eps: True if d[0] else 1, "eps", None),
}


def test_a_sweep_gives_the_same_bytes_on_workers(pool):
    def results():
        space = dv.each_within([0, 1], 5)
        verdicts = [dv.check_privacy(f, space, bound, at=at) for f, bound, at in SWEEPS.values()]
        return [json.dumps([verdict.to_json(), verdict.certificate]) for verdict in verdicts]

    alone = results()
    statuses = [json.loads(text)[0]["status"] for text in alone]
    assert statuses == ["proved", "refuted", *["proved"] * 4, "unknown"]
    with pool():
        assert results() == alone
        with pytest.raises(dv.InputError, match="ZeroDivisionError"):
            dv.check_privacy(lambda rng, d: 1 // (1 - d[0]), dv.each_within([0, 1], 5), 1)


class Fatal(int):
    """A record that ends any other process in which it arrives."""

    def __deepcopy__(self, memo):
        return self

    def __reduce__(self):
        return _arrive, (os.getpid(), int(self))


def _arrive(home, value):
    if os.getpid() != home:
        os.kill(os.getpid(), signal.SIGKILL)
    return value


def test_a_sweep_with_a_killed_worker_is_unknown(eager):
    space = dv.pairs([((i, 0), (i, 1)) for i in range(20)] + [((Fatal(20), 0), (20, 1))])
    assert dv.check_privacy(weighted, space, "eps")
    with dv.workers(2):
        verdict = dv.check_privacy(weighted, space, "eps")
    assert verdict.status == "unknown" and "worker was lost" in verdict.reason


@pytest.mark.skipif(sys.platform == "win32", reason="it has no signal masks")
def test_workers_leave_ctrl_c_to_the_process_that_started_them(eager):
    def is_held(_):
        return signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, ())

    with dv.workers(2):
        here, *there = spread(is_held, range(4))
    assert not here and all(there) and not is_held(0)
