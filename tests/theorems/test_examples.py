"""The built-in theorems, what they cite, and their near misses."""

from functools import cache
from importlib import import_module

import pytest

import dpverify as dv

NAMES = ["exponential_mechanism", "hedge_theorem", "erm_theorem", "boolean_sampler"]


@cache
def results(name):
    return import_module(f"dpverify.proofs.examples.{name}").example.verify(timeout=300)


@pytest.mark.parametrize("name", NAMES)
def test_every_step_is_proved_and_replays(name):
    for result in results(name):
        assert result, result
        assert dv.replay(result.verdict.certificate), result


def test_only_the_steps_that_use_a_citation_list_it():
    cited = {
        result.verdict.claim: [source.partition(" (")[0] for source in sources]
        for name in NAMES
        for result in results(name)
        if (sources := [x for x in result.verdict.rests_on if x != "z3"])
    }
    assert cited == {
        "eps_T <= eps": ["advanced composition"],
        "P <= beta": ["Hoeffding's inequality"],
        "Sum(F[h], (h, 1, C)) <= beta/2": ["Hoeffding's inequality"],
        "P_x + P_y <= beta": ["Hoeffding's inequality", "the union bound"],
    }


@pytest.mark.parametrize(("constant", "status"), [(24, "proved"), (12, "refuted")])
def test_the_sample_size_constant_lowered_until_it_fails(constant, status):
    q = "(log(C) + log(1/beta))"
    excess = "2*sqrt((log(C) + log(4/beta))/(2*n)) + 2*(log(C) + log(2/beta))/(eps*n)"
    ranges = ["C >= 2", "eps > 0", "0 < alpha < 1", "0 < beta < 1", "n >= 1"]
    lemma = dv.Derivation("Sample size", given=ranges)
    lemma.assume(f"n >= {constant}*Max({q}/(eps*alpha), {q}/alpha**2)")
    first, second = excess.split(") + 2*")
    parts = [lemma.step(f"{first}) <= alpha/2"), lemma.step(f"2*{second} <= alpha/6")]
    lemma.step(f"{excess} <= alpha", using=parts if constant == 24 else ())
    assert lemma.verify(timeout=120)[-1].verdict.status == status


def test_a_rate_twice_as_large_breaks_composition():
    bound = "2*eta*sqrt(2*T*L) + 2*T*eta*(exp(2*eta) - 1) <= eps"
    bound = bound.replace("eta", "(2*Min(eps/sqrt(32*T*L), 1/2, sqrt(eps/(16*T))))")
    verdict = dv.prove(bound, given=["T >= 1", "L > 0", "eps > 0"], integers="T", timeout=120)
    assert verdict.status == "refuted"
