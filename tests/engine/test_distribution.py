import math
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
import scipy.special
import sympy
from sympy import Rational as Q
from sympy import exp

import dpverify as dv

eps, p, q = sympy.symbols("eps p q", positive=True)
ODDS = {0: 1 / (1 + exp(eps)), 1: exp(eps) / (1 + exp(eps))}


def same(found, expected):
    assert set(found) == set(expected)
    assert all(sympy.simplify(found[y] - expected[y]) == 0 for y in expected), found


def shuffled(rng, data):
    items = [0, 1, 2]
    rng.shuffle(items)
    return tuple(items)


def shuffled_rows(rng, data):
    rows = np.array([[0, 1], [2, 3]])
    rng.shuffle(rows, axis=1)
    return tuple(rows[1])


def twice_compared(rng, data):
    u = rng.random()
    return (u < 0.5, u >= 0.25)


ORDERS = dict.fromkeys(permutations(range(3)), Q(1, 6))
DRAWS = [
    (lambda rng, _: rng.integers(2, 4), {2: Q(1, 2), 3: Q(1, 2)}),
    (lambda rng, _: rng.integers(1, endpoint=True), {0: Q(1, 2), 1: Q(1, 2)}),
    (lambda rng, _: rng.integers(2, size=2).sum(), {0: Q(1, 4), 1: Q(1, 2), 2: Q(1, 4)}),
    (lambda rng, _: tuple(rng.integers([1, 2])), {(0, 0): Q(1, 2), (0, 1): Q(1, 2)}),
    (lambda rng, _: rng.choice(["a", "b", "a"]), {"a": Q(2, 3), "b": Q(1, 3)}),
    (lambda rng, _: tuple(rng.choice([(0, 1), (2, 3)], p=[0, 1])), {(2, 3): 1}),
    (lambda rng, _: tuple(rng.choice(3, 3, replace=False)), ORDERS),
    (
        lambda rng, _: rng.choice(3, size=2, replace=False, p=[0.5, 0.25, 0.25])[1],
        {0: Q(1, 3), 1: Q(1, 3), 2: Q(1, 3)},
    ),
    (lambda rng, _: tuple(rng.permutation(3)), ORDERS),
    (shuffled, ORDERS),
    (lambda rng, _: tuple(rng.permuted([0, 1, 2])), ORDERS),
    (lambda rng, _: rng.permuted([[0, 0], [0, 1]])[0].sum(), {0: Q(1, 2), 1: Q(1, 2)}),
    (
        lambda rng, _: rng.permuted([[0, 1], [0, 1]], axis=1)[:, 0].sum(),
        {0: Q(1, 4), 1: Q(1, 2), 2: Q(1, 4)},
    ),
    (lambda rng, _: rng.hypergeometric(2, 3, 2), {0: Q(3, 10), 1: Q(3, 5), 2: Q(1, 10)}),
    (lambda rng, _: rng.hypergeometric([3, 0], 1, [3, 1]).sum(), {2: Q(3, 4), 3: Q(1, 4)}),
    (shuffled_rows, {(2, 3): Q(1, 2), (3, 2): Q(1, 2)}),
    (lambda rng, _: rng.binomial(2, 1 / 3), {0: Q(4, 9), 1: Q(4, 9), 2: Q(1, 9)}),
    (lambda rng, _: tuple(rng.binomial(1, [0, 0.25])), {(0, 0): Q(3, 4), (0, 1): Q(1, 4)}),
    (
        lambda rng, _: tuple(rng.multinomial(2, [0.25, 0.75])),
        {(2, 0): Q(1, 16), (1, 1): Q(3, 8), (0, 2): Q(9, 16)},
    ),
    (lambda rng, _: rng.multinomial(1, [0.5, 0], size=2)[:, 1].max(), {0: Q(1, 4), 1: Q(3, 4)}),
    (lambda rng, _: int(rng.random() * 3), {0: Q(1, 3), 1: Q(1, 3), 2: Q(1, 3)}),
    (lambda rng, _: int((rng.random(2) < 0.1).any()), {0: Q(81, 100), 1: Q(19, 100)}),
    (twice_compared, {(True, False): Q(1, 4), (True, True): Q(1, 4), (False, True): Q(1, 2)}),
]


@pytest.mark.parametrize(("mechanism", "expected"), DRAWS)
def test_each_draw_matches_arithmetic_by_hand_and_numpy(mechanism, expected):
    assert dict(dv.distribution(mechanism, ())) == expected
    rng = np.random.default_rng(1)
    counts = Counter(mechanism(rng, ()) for _ in range(2000))
    assert all(abs(counts[y] / 2000 - mass) < 0.04 for y, mass in expected.items())


def in_place(eps):
    weights = np.ones(2)
    weights[1] *= np.exp(eps)
    weights /= weights.sum()
    return weights


def normalized(weights):
    return [w / sum(weights) for w in weights]


@pytest.mark.parametrize(
    "chances",
    [
        in_place,
        lambda eps: normalized([1, math.exp(eps)]),
        lambda eps: normalized(np.exp([0, eps])),
        lambda eps: normalized(np.exp(np.array([0, eps], dtype=float))),
        lambda eps: normalized([1, float(np.sqrt(np.exp(2 * eps)))]),
        lambda eps: scipy.special.softmax(eps * np.arange(2)),
        lambda eps: [scipy.special.expit(-eps), scipy.special.expit(eps)],
        lambda eps: [(1 - np.tanh(eps / 2)) / 2, (1 + np.tanh(eps / 2)) / 2],
        lambda eps: np.exp(eps * np.arange(2) - np.logaddexp(0, eps)),
        lambda eps: normalized(np.exp(eps * np.arange(2) - (eps * np.arange(2)).max())),
    ],
)
def test_the_usual_ways_to_write_weights(chances):
    same(dv.distribution(lambda rng, data, eps: rng.choice(2, p=chances(eps)), ()), ODDS)


def selection(rng, scores, eps):
    weights = np.exp(-eps * np.array(scores) / 2)
    return rng.choice(len(scores), p=weights / weights.sum())


def test_closed_forms_have_the_shape_that_a_person_would_write():
    law = dv.distribution(selection, (2, 1, 2, 1))
    assert str(law[0]) == "1/(2*(exp(eps/2) + 1))"
    assert law.weights == (exp(-eps), exp(-eps / 2), exp(-eps), exp(-eps / 2))
    assert law.normalizer == 2 * exp(-eps) + 2 * exp(-eps / 2)


def test_events_expectations_and_ratios():
    law = dv.distribution(selection, (2, 0))
    assert law.probability({1}) == law.probability(lambda y: y > 0) == law.probability(1) == ODDS[1]
    assert law.probability([0, 1]) == 1
    assert sympy.simplify(law.expectation(lambda y: 3 * y + 1) - 3 * ODDS[1] - 1) == 0
    assert dv.ratio(selection, (0, 0), (2, 0), 0) == (1 + exp(eps)) / 2
    assert dv.ratio(lambda rng, data: data, 0, 1, 0) == sympy.oo
    with pytest.raises(dv.InputError, match="impossible on both"):
        dv.ratio(selection, (0, 0), (2, 0), 7)


def test_several_parameters_and_fixed_values():
    def both(rng, data, p, q):
        return rng.random() < p and rng.random() < q

    same(dv.distribution(both, (), given=["p < 1", "q < 1"]), {True: p * q, False: 1 - p * q})
    assert dv.distribution(both, (), given="q < 1", at={"p": 0.5})[True] == q / 2
    assert dv.distribution(selection, (2, 0), at={"epsilon": "log(3)"})[0] == Q(1, 4)


def test_a_comparison_with_a_parameter_gives_cases():
    heads = dv.distribution(lambda rng, data, p: rng.random() < p, ())[True]
    assert [heads.subs(p, x) for x in (Q(1, 3), 1, 2)] == [Q(1, 3), 1, 1]


@pytest.mark.parametrize(
    ("mechanism", "cause"),
    [
        (lambda rng, data, eps: rng.choice(2, p=[0.5, 0.6]), r"line \d+.*sum to 1"),
        (lambda rng, data, p: rng.choice(2, p=[p, 1 - p]), "exclude it with given"),
        (lambda rng, data, eps: data[5], r"line \d+.*IndexError"),
        (lambda rng: 0, "rng and data"),
        (lambda rng, data, e: 0, "another name"),
        (lambda rng, data, eps: rng.dirichlet([1, 1]), r"line \d+: rng.dirichlet"),
    ],
)
def test_bad_mechanisms_name_the_place_and_the_cause(mechanism, cause):
    with pytest.raises(dv.InputError, match=cause):
        dv.distribution(mechanism, (0,))
