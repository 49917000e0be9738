import copy
import json
import math
import random
import subprocess
import sys
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dv
from dpverify.proofs.examples import hedge
from dpverify.proofs.examples.threshold_erm import RECORDS, REPLACE, mistakes, threshold_erm

BIT = dv.replace_one([0, 1], 1)


def respond(rng, data, p):
    return data[0] if rng.random() < p else 1 - data[0]


def from_counts(rng, counts, eps):
    weights = np.exp(-eps * np.array(counts) / 2)
    return rng.choice(len(counts), p=weights / weights.sum())


def test_randomized_response():
    assert dv.check_privacy(respond, BIT, "log(p/(1 - p))", given=["1/2 < p < 1"]).pairs == 2
    assert dv.check_privacy(respond, BIT, "log(3)", at={"p": 0.75})
    assert dv.check_privacy(lambda rng, data: respond(rng, data, 0.75), BIT, "log(3)")
    assert dv.check_privacy(respond, BIT, "1.0986", at={"p": 0.75}).status == "refuted"
    assert dv.check_privacy(respond, BIT, "log(p/(1 - p))", given="p < 1").status == "refuted"


def test_a_counterexample_beyond_the_reach_of_floats():
    found = dv.check_privacy(hedge.THIRD, hedge.BINARY, "1.999*eta").counterexample
    assert isinstance(found.at["eta"], Fraction) and found.at["eta"] > 693
    ratio = dv.ratio(hedge.THIRD, *found.pair, *found.outputs, at=found.at)
    assert ratio > sympy.exp(sympy.Rational(1999, 1000) * found.at["eta"])


def test_a_statistic_covers_every_dataset():
    space = dv.replace_one(RECORDS, 5, statistic=lambda record: mistakes((record,)))
    verdict = dv.check_privacy(from_counts, space, "eps")
    assert verdict and verdict.pairs == 6**5 * 5 * 5
    assert dv.check_privacy(from_counts, space, "0.99*eps").status == "refuted"


def test_worst_ratios():
    p = sympy.Symbol("p", positive=True)
    both = dv.worst_case(respond, BIT, given="p < 1")
    assert both.verdict and isinstance(both.ratio, sympy.Max)
    assert [both.ratio.subs(p, Fraction(k, 5)) for k in (1, 4)] == [4, 4]
    assert dv.worst_case(respond, BIT, at={"p": 0.75}).ratio == 3
    leak = dv.worst_case(lambda rng, data: data[0] * int(rng.integers(2)), BIT)
    assert leak.verdict and (leak.ratio, leak.pair, leak.output) == (sympy.oo, ((1,), (0,)), 1)


def test_a_violation_for_every_value_is_more_than_one_for_some():
    broken = dv.check_violation(hedge.THIRD, hedge.BINARY, "eta")
    assert broken and "breaks the bound on" in broken.reason
    assert dv.check_violation(hedge.THIRD, hedge.BINARY, "1.5*eta").status == "refuted"


@pytest.mark.parametrize("given", [["p > 1", "p < 1/2"], ["p < 0"]])
def test_an_empty_range_is_not_proved(given):
    assert dv.check_privacy(respond, BIT, 1, given=given).status == "unknown"


def test_a_bound_that_is_undefined_on_part_of_the_range_is_not_proved():
    assert not dv.check_privacy(lambda rng, data, p: 0, BIT, "(p - 1)/(p - 1)")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"epsilon": "2*eta"}, "eta, which is not a parameter"),
        ({"epsilon": "p > 1"}, "single expression"),
        ({"at": {"q": 1}}, "q, which is not a parameter"),
        ({"at": {"p": 0}}, "positive"),
        ({"at": {"p": 2}, "given": "p < 1"}, "does not hold"),
        ({"neighbours": [(0, 1)]}, "replace_one"),
        ({"timeout": -1}, "timeout"),
    ],
)
def test_bad_arguments(options, cause):
    with pytest.raises(dv.InputError, match=cause):
        dv.check_privacy(respond, **{"neighbours": BIT, "epsilon": 1, **options})


tables = st.lists(st.lists(st.integers(0, 4), min_size=3, max_size=3), min_size=2, max_size=3)


@settings(max_examples=30)
@given(tables, st.integers(0, 8))
def test_verdicts_agree_with_brute_force(scores, halves):
    def mechanism(rng, data, eps):
        return from_counts(rng, scores[data[0]], eps)

    def excess(eps):
        logs = [
            [-eps * s / 2 - np.logaddexp.reduce(-eps * np.array(row) / 2) for s in row]
            for row in scores
        ]
        losses = (x - y for a, b in product(logs, logs) for x, y in zip(a, b, strict=True))
        return max(losses) - halves * eps / 2

    verdict = dv.check_privacy(mechanism, dv.replace_one(range(len(scores)), 1), f"{halves}*eps/2")
    if verdict:
        assert all(excess(math.exp(k / 2)) < 1e-9 for k in range(-10, 12))
    else:
        assert excess(float(verdict.counterexample.at["eps"])) > 0


@pytest.fixture(scope="module")
def certificate():
    return json.loads(json.dumps(dv.check_privacy(threshold_erm, REPLACE, "eps").certificate))


def test_replay_needs_neither_sympy_nor_an_engine(certificate):
    code = (
        "import sys, dpverify; assert dpverify.replay(sys.stdin.read()).pairs == 3240;"
        "assert not {'sympy', 'dpverify.symbolic', 'dpverify.numeric'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", code], input=json.dumps(certificate), text=True, check=True
    )


@pytest.mark.parametrize(
    "forge",
    [
        lambda c: c.update(epsilon="0.99*eps"),
        lambda c: c.update(kind="violation") or c["cases"].update(violated=[0, 1, 0]),
        lambda c: c.update(kind="violation") or c["cases"].update(violated=[0, 215, 0]),
        lambda c: c.update(given=["eps < 0"]),
        lambda c: c.update(parameters=[]),
        lambda c: c.update(cases=None),
        lambda c: c.update(
            cases={"split": "eps > 1", "proofs": {}, "then": c["cases"], "else": None}
        ),
        lambda c: c["cases"]["inputs"].pop(),
        lambda c: c["cases"]["inputs"].__setitem__(0, -1),
        lambda c: c["cases"]["inputs"].__setitem__(0, c["cases"]["inputs"][43]),
        lambda c: [law.pop() for law in c["cases"]["laws"]],
        lambda c: c["cases"]["monomials"].__setitem__(-1, "exp(9*eps)"),
        lambda c: c["neighbours"].update(sizes=[4, 4]),
    ],
)
def test_a_forged_certificate_is_rejected(certificate, forge):
    forged = copy.deepcopy(certificate)
    forge(forged)
    assert dv.replay(certificate)
    assert dv.replay(forged).status == "unknown"


def by_hand(sums, masses, laws):
    base = dv.check_privacy(lambda rng, data: 0, BIT, 1).certificate
    case = {"monomials": ["1"], "inputs": [0, 1], "proofs": {}, "masses": masses, "laws": laws}
    return {**base, "cases": {**case, "sums": [[[c, 0]] for c in sums]}}


def test_signs_of_masses_are_checked():
    assert dv.replay(by_hand([1, 2], [[0, 1]], [[[0, 0], [1, 0]]] * 2))
    # 1/10 against 9/10 is false, but negative denominators turn the cross-multiplied test round.
    laws = [[[0, 0], [1, 1]], [[0, 2], [1, 3]]]
    assert not dv.replay(by_hand([1, 9, 10, -9, -1, -10], [[0, 2], [1, 2], [3, 5], [4, 5]], laws))
    assert not dv.replay(by_hand([2, -1, 1], [[0, 2], [1, 2]], [[[0, 0], [1, 1]]] * 2))


def test_a_worst_ratio_must_be_attained_and_never_exceeded():
    true = dv.worst_case(hedge.THIRD, hedge.BINARY).verdict.certificate
    assert dv.replay(true)
    for change in ({"ratio": "exp(2*eta)"}, {"ratio": "oo"}, {"ratio": "1", "by": [0, 1, 0]}):
        forged = copy.deepcopy(true)
        forged["cases"]["attained"][0].update(change)
        assert not dv.replay(forged)


def test_a_damaged_certificate_gives_a_verdict_or_an_input_error(certificate):
    rng = random.Random(0)
    for _ in range(150):
        node = forged = {**copy.deepcopy(certificate), "epsilon": "eps/2"}
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not node[key] or not isinstance(node[key], dict | list) or rng.random() < 0.3:
                break
            node = node[key]
        node[key] = rng.choice([None, -1, 0, 10**30, 0.5, "", "x/", [], {}, [[]]])
        try:
            assert key == "epsilon" or not dv.replay(forged)
        except dv.InputError:
            assert key == "format"


def test_balls_cross_check_where_math_exp_underflows():
    def mechanism(rng, data, eps):
        return respond(rng, data, 1 / (1 + math.exp(-eps)))

    assert dv.check_privacy(mechanism, BIT, "eps", given="eps > 800")
