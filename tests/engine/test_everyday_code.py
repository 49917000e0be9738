"""Code as people write it is decided, and code that misleads never gets the wrong verdict."""

import builtins
import functools
import random
import sys
import time

import numpy as np
import pytest
import scipy.special
from engine.cases import misleading, ordinary

import dpverify as dv
from dpverify.core.deadline import within
from dpverify.core.errors import Undecided

BIT = dv.replace_one([0, 1], 1)


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case[0].__name__ for case in cases])


@each(misleading.CASES)
def test_misleading_code_never_gets_the_wrong_verdict(case):
    function, space, bound, options, private = case
    verdict = dv.check_privacy(function, space, bound, **options)
    assert verdict.status != ("refuted" if private else "proved")


@each(ordinary.CASES)
def test_ordinary_code_is_proved_at_its_bound_and_refuted_at_half(case):
    function, space, bound, options = case
    verdict = dv.check_privacy(function, space, bound, **options)
    assert verdict, verdict.reason
    assert dv.check_privacy(function, space, f"({bound})/2", **options).status == "refuted"


@pytest.mark.parametrize(
    ("draw", "name"),
    [
        (lambda: np.random.choice(2), "np.random.choice"),
        (lambda: random.randint(0, 1), "random.randint"),
        (lambda: uniform(), "np.random.rand"),
    ],
)
def test_a_global_draw_is_named_with_its_line(draw, name):
    reason = dv.check_privacy(lambda rng, data: int(draw()), BIT, 1).reason
    assert f"line {draw.__code__.co_firstlineno}: {name} uses a global generator" in reason


uniform = np.random.rand


def test_state_is_put_back_so_that_the_verdict_repeats():
    memo = {}

    def remembers(rng, data, eps):
        if data not in memo:
            memo[data] = ordinary.respond(rng, data[0], eps)
        return memo[data]

    for _ in range(3):
        assert "changed memo" in dv.check_privacy(remembers, BIT, "eps").reason
        assert memo == {}


def test_a_cache_is_left_without_exact_values():
    scores = functools.cache(lambda bit: np.array([1.0 - bit, bit]))

    def mechanism(rng, data, eps):
        weights = np.ones(2)
        weights *= np.exp(eps * scores(data[0]))
        return rng.choice(2, p=weights / weights.sum())

    assert dv.check_privacy(mechanism, BIT, "eps")
    assert scores(0).dtype == scores(1).dtype == float


def test_libraries_are_left_as_they_were():
    def current():
        return builtins.__import__, np.errstate, np.random.rand, scipy.special.expit, time.time

    before = current()
    dv.check_privacy(ordinary.ignores_log_of_zero, BIT, "eps")
    dv.check_privacy(lambda rng, data: np.random.rand() < 2, BIT, 1)
    assert current() == before


def test_a_whole_parameter_without_its_annotation_gets_the_fix():
    with pytest.raises(dv.InputError, match="annotate"):
        dv.check_privacy(lambda rng, data, k: len(range(k)), BIT, 1, at={"k": 2})


def test_a_progress_bar_may_use_the_global_generator():
    assert dv.check_privacy(
        ordinary.decorated, BIT, "eps", progress=lambda *_: random.randint(0, 9)
    )


def test_what_a_mechanism_prints_is_thrown_away(capsys):
    assert dv.check_privacy(ordinary.prints, BIT, "eps")
    assert capsys.readouterr().out == ""


def test_a_mechanism_that_exits_is_bad_input():
    with pytest.raises(dv.InputError, match=r"line \d+.*exit\(0\)"):
        dv.check_privacy(lambda rng, data: sys.exit(0), BIT, 1)


def test_work_that_swallows_the_time_limit_gives_no_result():
    def work():
        try:
            while True:
                pass
        except BaseException:
            return "a fallback"

    with pytest.raises(Undecided, match="time limit"):
        within(0.05, work)


def test_ctrl_c_gets_past_a_bare_except():
    def mechanism(rng, data):
        try:
            raise KeyboardInterrupt
        except BaseException:
            return 0

    with pytest.raises(KeyboardInterrupt):
        dv.check_privacy(mechanism, BIT, 1)
