"""Noise that is compared, clamped or ranked into one of finitely many outputs."""

import math
import operator
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import sympy
from data.noise import mechanisms

import dpverify as dv
from dpverify.core.integrals.taylor import EFFORTS, enclosure
from dpverify.core.integrals.trees import Part, Tree
from dpverify.numeric.quadrature import quadrature
from dpverify.symbolic import integrating

THREE = dv.each_within([0, 1], 3)


def two_sided(rng, rate, size=None):
    p = 1 - np.exp(-rate)
    return rng.geometric(p, size) - rng.geometric(p, size)


def stored(rng, data, eps):
    scores = np.zeros(len(data))
    for i, answer in enumerate(data):
        scores[i] = answer + rng.laplace(0, 2 / eps)
    return scores.argmax()


def added_in_place(rng, data, eps):
    scores = np.array(data, dtype=float)
    scores += rng.laplace(scale=[2 / eps] * len(data))
    return int(np.argmax(scores))


def by_index(rng, data, eps):
    scores = [float(answer + rng.laplace(0, 2 / eps)) for answer in data]
    return scores.index(max(scores))


def against_all(rng, data, eps):
    scores = rng.laplace(data, 2 / eps)
    return next(i for i, score in enumerate(scores) if (score >= scores).all())


@pytest.mark.parametrize(
    "mechanism",
    [
        stored,
        added_in_place,
        by_index,
        against_all,
        lambda rng, data, eps: np.argmax(data + rng.laplace(scale=2 / eps, size=len(data))),
        lambda rng, data, eps: np.argsort(-rng.laplace(data, 2 / eps))[0],
        lambda rng, data, eps: np.argmin(rng.laplace(size=3) - eps * np.array(data) / 2),
        lambda rng, data, eps: np.argmax(
            data + rng.exponential(2 / eps, 3) - rng.exponential(2 / eps, 3)
        ),
    ],
)
def test_every_way_to_write_noisy_max_has_one_law(mechanism):
    ours, plain = (dv.distribution(f, (0, 2, 1)) for f in (mechanism, mechanisms.noisy_max_laplace))
    assert [sympy.expand(ours[y] - plain[y]) for y in plain] == [0, 0, 0]


@pytest.mark.parametrize(
    ("mechanism", "holds", "fails"),
    [
        (mechanisms.svt1, "eps", "eps/2"),
        (mechanisms.svt4, "7*eps/4", "1.7*eps"),
        (mechanisms.noisy_max_laplace, "eps", "0.7*eps"),
        (mechanisms.noisy_max_gumbel, "eps", "0.6*eps"),
        (stored, "eps", "0.7*eps"),
        (lambda rng, d, eps: np.argmax(d + two_sided(rng, eps / 2, 3)), "eps", "eps/2"),
        (lambda rng, d, eps: abs(rng.laplace(d[0], 1 / eps)) > 1.5, "eps", "eps/2"),
        (lambda rng, d, eps: min(max(round(rng.laplace(d[0], 1 / eps)), -1), 1), "eps", "0.99*eps"),
        (lambda rng, d, eps: "abc"[np.clip(d[0] + two_sided(rng, eps), 0, 2)], "eps", "0.99*eps"),
        (lambda rng, d, eps, s: np.argmax(rng.laplace(s * np.array(d), 2 * s / eps)), "eps", "s"),
        (lambda rng, d, eps: rng.laplace(d[0], 2) > 5, "1/2", "0.49"),
    ],
)
def test_a_bound_and_its_near_miss(mechanism, holds, fails):
    space = dv.each_within([-1, 0, 1], 3)
    assert dv.replay(dv.check_privacy(mechanism, space, holds).certificate)
    assert dv.check_privacy(mechanism, space, fails).status == "refuted"


def test_ties_of_geometric_noise():
    def law(relation):
        ask = lambda rng, data, p: relation(rng.geometric(p), rng.geometric(p))  # noqa: E731
        return dv.distribution(ask, (), at={"p": Fraction(1, 3)})[True]

    # Two draws tie with chance p/(2 - p).
    assert [law(r) * 5 for r in (operator.eq, operator.lt, operator.le, operator.ne)] == [
        1,
        2,
        3,
        4,
    ]


def test_uniform_draws_against_each_other():
    def ask(rng, data):
        a, b = rng.random(), rng.uniform(0, 2)
        return a < 0.5, a + b < 1

    assert dv.distribution(ask, ())[True, True] == sympy.Rational(3, 16)


def random_program(seed):
    """Several comparisons among four values, which often form cycles."""
    pick = random.Random(seed)
    kind = ("laplace", "geometric", "mixed", "normal")[seed % 4]
    kinds = [pick.choice(["laplace", "exponential", "uniform"]) for _ in range(4)]
    relations = [operator.lt, operator.le, operator.ge, operator.eq if seed % 2 else operator.gt]
    tests = [
        (*pick.sample(range(5), 2), pick.choice(relations), pick.choice([0, 0, 1, -0.5]))
        for _ in range(5)
    ]

    def values(rng, size=None):
        if kind == "geometric":
            draws = [(-1) ** i * rng.geometric(0.5, size) - (-1) ** i for i in range(4)]
        elif kind == "mixed":
            draws = [
                i / 2 - getattr(rng, name)(size=size) * (i + 1) for i, name in enumerate(kinds)
            ]
        else:
            draws = [getattr(rng, kind)(i / 2, 1 + i % 2, size) for i in range(4)]
        return [*draws, 0]

    return values, lambda x: [relation(x[i], x[j] + gap) for i, j, relation, gap in tests]


@pytest.mark.parametrize("seed", [*range(12), 18, 41, 56, 63])
def test_random_comparisons_match_a_large_sample(seed):
    values, answers = random_program(seed)
    law = dv.distribution(lambda rng, data: answers(values(rng)), ())
    count = 200_000
    codes = Counter(
        (2 ** np.arange(5) @ answers(values(np.random.default_rng(seed), count))).tolist()
    )
    exact = {int(2 ** np.arange(5) @ np.array(y)): float(p) for y, p in law.items()}
    for code in {*codes, *exact}:
        p = max(exact.get(code, 0), 0)
        assert abs(codes[code] / count - p) <= 5 * math.sqrt(p / count) + 3 * bool(p) / count


@pytest.mark.parametrize("seed", range(8))
def test_enclosures_contain_the_quadrature(seed):
    from flint import fmpq

    pick = random.Random(seed)

    def tree(depth):
        kinds = pick.choice(["normal", "gumbel", "laplace exponential", "uniform laplace"]).split()
        parts = tuple(Part(kind, fmpq(pick.choice([-2, 2, 3]), 2)) for kind in kinds)
        children = [(tree(depth - 1),) * (depth > 0) if depth else () for _ in range(2)]
        return Tree(
            parts, fmpq(pick.randint(-3, 3), 3), None, pick.choice([None, fmpq(2)]), *children
        )

    event = tree(1)
    ball = enclosure(event, lambda x: x, EFFORTS[0])
    assert ball.rad() < 1e-9
    assert abs(ball - quadrature(event.mapped(float))) < 1e-9


def test_normal_noise_is_decided_at_fixed_values():
    question = mechanisms.gaussian_noisy_max, dv.each_within([-1, 0, 1], 3), "eps"
    assert dv.replay(dv.check_privacy(*question, at={"eps": 0.5}).certificate)
    assert dv.check_privacy(*question, at={"eps": 1}).status == "refuted"
    assert dv.check_privacy(*question).counterexample.at == {"eps": 1}
    small = dv.check_privacy(*question, given="eps <= 1/2")
    assert small.status == "unknown" and "at=" in small.reason


def test_normal_noise_beside_a_tight_bound():
    def both(rng, data, eps):
        kept = rng.random() < np.exp(eps) / (1 + np.exp(eps))
        return data[0] ^ kept, int(np.argmax(rng.normal([0, 1, 1], 1)))

    assert dv.check_privacy(both, dv.replace_one([0, 1], 1), "eps", at={"eps": 1})


def test_an_impossible_output_under_normal_noise():
    def unguarded(rng, data):
        bar, other = rng.normal(size=2)
        return bool(data[0] > bar), bool(bar > other), bool(other > 0)

    assert dv.worst_case(unguarded, dv.replace_one([0, 1], 1)).ratio == sympy.oo


def test_delta_is_over_sets_of_outputs():
    def leaky(rng, data):
        """Each of ten outputs has chance 1/100, and all of them reveal the bit."""
        return (data[0], int(rng.integers(10))) if rng.random() < 0.1 else ()

    bit = dv.replace_one([0, 1], 1)
    assert dv.check_privacy(leaky, bit, 0, 0.1)
    assert len(dv.check_privacy(leaky, bit, 1, 0.099).counterexample.outputs) == 10
    with pytest.raises(dv.InputError, match="must not be negative"):
        dv.check_privacy(leaky, bit, 1, -0.1)


def test_delta_for_every_epsilon():
    question = mechanisms.svt5, dv.each_within([0, 1], 2), "eps"
    assert dv.replay(dv.check_privacy(*question, "(1 - exp(-eps/2))/2").certificate)
    assert dv.check_privacy(*question, 0.499).status == "refuted"


def tangled(rng, data, eps):
    a, b, c = rng.laplace(data, 1 / eps)
    return bool(a > b), bool(a + b > c)


@pytest.mark.parametrize(
    ("mechanism", "why"),
    [
        (tangled, "three or more"),
        (lambda rng, d, eps: rng.laplace(d[0]) ** 2 > eps, "product"),
        (lambda rng, d, eps: np.exp(rng.laplace(d[0])) > 1, "exp"),
        (lambda rng, d, eps: rng.laplace(d[0], rng.exponential()) > 0, "scale of noise"),
        (lambda rng, d, eps: rng.geometric(0.5) > rng.laplace(d[0]), "geometric"),
        (lambda rng, d, eps: (d[0] + two_sided(rng, eps)) % 2, "no bound"),
    ],
)
def test_what_cannot_be_integrated_is_unknown_with_its_line(mechanism, why):
    verdict = dv.check_privacy(mechanism, THREE, "eps")
    assert verdict.status == "unknown"
    assert "test_finite_outputs.py, line" in verdict.reason and why in verdict.reason


def test_a_negative_scale_is_bad_input():
    with pytest.raises(dv.InputError, match="scale < 0"):
        dv.check_privacy(lambda rng, data, eps: rng.laplace(data[0], -eps) > 0, THREE, "eps")


@pytest.mark.parametrize(
    "mechanism", [mechanisms.svt1, lambda rng, d, eps: rng.laplace(d, 3 / eps)]
)
def test_quadrature_catches_a_wrong_density(mechanism, monkeypatch):
    def wider(size, *rest):
        return integrating._laplace(size * integrating.constant(Fraction(1001, 1000)), *rest)

    monkeypatch.setitem(integrating._DENSITIES, "laplace", wider)
    assert "the two engines disagree" in dv.check_privacy(mechanism, THREE, "eps").reason
