"""Functions that mislead a tracer never get the wrong verdict."""

import functools
import gc
import itertools
import math
import os
import random
import secrets
import time
import weakref
from time import sleep as pause

import numpy as np
import pytest
import scipy.special
from data import traps

import dpverify as dv
from dpverify.symbolic import symbols

BIT = dv.replace_one([0, 1], 1)


def respond(rng, data, eps):
    return data[0] if rng.random() < np.exp(eps) / (1 + np.exp(eps)) else 1 - data[0]


def test_no_trap_gets_the_wrong_verdict_and_most_are_decided():
    decided = 0
    for function, adjacent, epsilon, truth in traps.CASES:
        traps.reset()
        verdict = dv.check_privacy(function, dv.pairs(adjacent), epsilon)
        assert verdict.status != ("refuted" if truth == traps.YES else "proved"), verdict
        decided += verdict.status != "unknown"
    assert decided >= 14


class Holder:
    __slots__ = ("calls",)
    total = 0


HOLDER, LOG, TICKS, ARRAY = Holder(), [], itertools.count(), np.zeros(1)
HOLDER.calls = 0
COUNT = 0


def counts_globally():
    global COUNT
    COUNT += 1


def remembers(seen=set()):  # noqa: B006
    seen.add(len(seen))


@pytest.mark.parametrize(
    "outside",
    [
        lambda: random.random(),
        lambda: np.random.rand(),
        lambda: random.Random().random(),
        lambda: random.SystemRandom().random(),
        lambda: np.random.RandomState().rand(),
        lambda: secrets.randbelow(9),
        lambda: os.urandom(1),
        lambda: time.time(),
        lambda: LOG.append(1),
        lambda: next(TICKS),
        lambda: ARRAY.__iadd__(1),
        lambda: setattr(HOLDER, "calls", HOLDER.calls + 1),
        lambda: setattr(Holder, "total", Holder.total + 1),
        counts_globally,
        remembers,
    ],
)
def test_anything_from_outside_gives_unknown(outside):
    def mechanism(rng, data, eps):
        outside()
        return respond(rng, data, eps)

    assert dv.check_privacy(mechanism, BIT, "eps").status == "unknown"


def catches_a_library_error(eps):
    try:
        return scipy.special.ndtr(np.array([eps * 1])) > 1 - 1e-12
    except TypeError:
        return False


@pytest.mark.parametrize(
    "leaks",
    [
        lambda eps: eps in {999.0},
        lambda eps: eps in [999.0],
        lambda eps: not (eps - 999),
        lambda eps: str(eps) == "999.0",
        lambda eps: f"{eps:.0f}" == "999",
        lambda eps: type(eps) is float and eps > 999,
        lambda eps: isinstance(np.exp(eps), np.floating) and eps > 99,
        lambda eps: eps.is_integer(),
        lambda eps: math.isclose(eps, 999),
        lambda eps: round(min(eps, 60)) == 59,
        catches_a_library_error,
    ],
)
def test_a_leak_at_rare_parameter_values_is_never_missed(leaks):
    def mechanism(rng, data, eps):
        return data[0] if leaks(eps) else respond(rng, data, eps)

    assert not dv.check_privacy(mechanism, BIT, "eps")


@pytest.mark.parametrize(
    "output",
    [
        lambda bit: True if bit else 1,
        lambda bit: -0.0 if bit else 0.0,
        lambda bit: (1.0,) if bit else (1,),
        lambda bit: math.nan,
        lambda bit: object(),
    ],
)
def test_outputs_whose_equality_is_unclear_give_unknown(output):
    assert dv.check_privacy(lambda rng, data: output(data[0]), BIT, 1).status == "unknown"


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random(dtype=np.float32),
        lambda rng: rng.bit_generator.random_raw(),
        lambda rng: rng.spawn(1)[0].random(),
        lambda rng: np.random.Generator.random(rng),
    ],
)
def test_unmodelled_uses_of_rng_give_unknown(draw):
    verdict = dv.check_privacy(lambda rng, data: bool(draw(rng) < 2), BIT, 1)
    assert verdict.status == "unknown"


class Responder:
    def __init__(self):
        self.scale = 1

    def __call__(self, rng, data, eps):
        return respond(rng, data, eps * self.scale)


@pytest.mark.parametrize(
    "mechanism",
    [
        Responder(),
        Responder().__call__,
        functools.partial(lambda rng, data, eps, k: respond(rng, data, k * eps), k=1),
        lambda rng, data, *, eps: respond(np.random.default_rng(rng), data, eps),
    ],
)
def test_harmless_wrappers_are_proved_and_left_as_they_were(mechanism):
    before = dict(globals()), os.urandom, time.time
    assert dv.check_privacy(mechanism, BIT, "eps")
    assert (dict(globals()), os.urandom, time.time) == before


def test_a_fault_in_the_symbolic_engine_is_caught_and_both_values_named(monkeypatch):
    right = symbols.functions.exp
    monkeypatch.setattr(
        symbols.Symbol, "apply", lambda x, _: symbols.Symbol(right(x.value * x.value))
    )
    verdict = dv.check_privacy(respond, BIT, "eps")
    assert verdict.status == "unknown"
    assert "disagree" in verdict.reason and "0.63" in verdict.reason and "0.67" in verdict.reason


def test_real_samples_catch_what_both_engines_get_wrong():
    def knows_the_stand_in(rng, data, eps):
        return data[0] if type(rng) is np.random.Generator else respond(rng, data, eps)

    assert "real Generator" in dv.check_privacy(knows_the_stand_in, BIT, "eps").reason


def spins(rng, data, eps):
    while True:
        pass


def retries_whatever_happens(rng, data, eps):
    while True:
        try:  # noqa: SIM105
            time.sleep(0.01)
        except:  # noqa: E722
            pass


def waits(rng, data, eps):
    time.sleep(10**6)


def waits_by_another_name(rng, data, eps):
    pause(10**6)


@pytest.mark.parametrize("endless", [spins, retries_whatever_happens, waits, waits_by_another_name])
def test_the_time_limit_holds_inside_an_endless_loop(endless):
    assert "time limit" in dv.check_privacy(endless, BIT, "eps", timeout=0.2).reason


def test_what_the_garbage_collector_runs_is_no_part_of_the_mechanism(tmp_path):
    def collects(rng, data, eps):
        gc.collect(0)
        return respond(rng, data, eps)

    def stopwatch(phase, details):
        time.perf_counter()
        if phase == "start":
            litter = Litter()
            litter.cycle = litter
            weakref.finalize(litter, lambda: (tmp_path / "log").touch())

    class Litter:
        def __del__(self):
            time.time()

    gc.callbacks.append(stopwatch)
    try:
        assert dv.check_privacy(collects, BIT, "eps")
    finally:
        gc.callbacks.remove(stopwatch)


@pytest.mark.parametrize(
    "draw", [lambda rng: rng.random(10**9), lambda rng: rng.permutation(10**9)]
)
def test_a_huge_draw_is_refused_before_it_takes_memory(draw):
    assert "past the limit" in dv.check_privacy(lambda rng, data: len(draw(rng)), BIT, 1).reason


def test_far_too_many_branches_are_refused_without_walking_them():
    verdict = dv.check_privacy(lambda rng, data: rng.integers(2, size=30).sum(), BIT, 1, timeout=60)
    assert "more than 1,000,000 branches" in verdict.reason


def test_a_deep_lopsided_tree_is_walked_to_its_end():
    def first_head(rng, data):
        tails = next((k for k in range(60) if rng.integers(2)), 60)
        return tails, rng.integers(100) < 50

    assert dv.distribution(first_head, ()).probability(lambda y: y[0] == 60) * 2**60 == 1


def test_a_forgotten_return_is_pointed_out():
    def forgets(rng, data, eps):
        respond(rng, data, eps)

    assert "returns None whatever the data" in dv.check_privacy(forgets, BIT, "eps").reason
    assert "whatever" not in dv.check_privacy(respond, BIT, "eps").reason
