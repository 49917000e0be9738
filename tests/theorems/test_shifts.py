"""Returned noise, worst ratios and least deltas on real-valued records."""

import copy
import json
import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy

import dpverify as dv
from dpverify.core.algebra.value import constant
from dpverify.proofs.examples.hedge import in_round
from dpverify.proofs.mechanisms.real_records import tracing
from dpverify.proofs.mechanisms.real_records.densities import as_shifted

UNIT, REALS = dv.box(0, 1), dv.box(-math.inf, math.inf)
THREE = dv.replace_one(UNIT, size=3)


def total(rng, data, eps):
    return sum(data) + rng.laplace(0, 1 / eps)


def mean(rng, data, eps):
    return np.mean(data) + rng.laplace(0, 1 / (len(data) * eps))


def clipped(rng, data, eps):
    return np.clip(data, 0, 100).sum() + rng.laplace(0, 100 / eps)


def clipped_at(rng, data, eps, c):
    return sum(min(max(x, 0), c) for x in data) + rng.laplace(0, c / eps)


def columns(rng, data, eps):
    sums = np.sum(data, axis=0)
    return sums + rng.laplace(0, len(sums) / eps, size=len(sums))


def answers(rng, data, eps):
    return rng.laplace(data, 1 / eps)


def moments(rng, data, eps):
    return sum(data) + rng.laplace(0, 2 / eps), sum(x * x for x in data) + rng.laplace(0, 2 / eps)


def soft_counts(rng, data, eps):
    return rng.laplace([sum(data), len(data) - sum(data)], 1 / eps)


def winner_and_score(rng, data, eps):
    scores = np.sum(data, axis=0)
    weights = np.exp(eps * scores / 3)
    best = rng.choice(len(scores), p=weights / weights.sum())
    return best, scores[best] + rng.laplace(0, 3 / eps)


def two_exponentials(rng, data, eps):
    return (sum(data) + rng.exponential(1 / eps) - rng.exponential(1 / eps)) / 3


def gaussian(rng, data, sigma):
    return rng.normal(np.sum(data, axis=0), sigma)


def classical(rng, data, eps, delta):
    return sum(data) + rng.normal(0, np.sqrt(2 * np.log(1.25 / delta)) / eps)


def gaussian_delta(epsilon, distance):
    """For means that are `distance` deviations apart."""
    near, far = ((epsilon / distance + way * distance / 2) / math.sqrt(2) for way in (-1, 1))
    return (math.erfc(near) - math.exp(epsilon) * math.erfc(far)) / 2


def assert_replays(verdict):
    assert verdict, verdict
    replayed = dv.replay(json.dumps(verdict.certificate))
    assert replayed and (replayed.claim, replayed.scope) == (verdict.claim, verdict.scope)


def assert_refuted(verdict, space):
    assert verdict.status == "refuted", verdict
    a, b = ([*space.numbers(data).values()] for data in verdict.counterexample.pair)
    assert space.are_adjacent(a, b)


@pytest.mark.parametrize(
    ("mechanism", "space", "epsilon"),
    [
        (total, dv.replace_one(UNIT, size=50), "eps"),
        (total, dv.add_remove(dv.box(-2, 1), max_size=3), "2*eps"),
        (total, dv.each_within(REALS, size=3), "3*eps"),
        (total, dv.each_within(dv.box(0, 0.5), size=3), "3*eps/2"),
        (mean, dv.replace_one(UNIT, size=5), "eps"),
        (clipped, dv.replace_one(REALS, size=2), "eps"),
        (clipped, dv.add_remove(dv.box(-500, 500), max_size=2), "eps"),
        (clipped_at, dv.replace_one(REALS, size=2), "eps"),
        (columns, dv.replace_one(dv.box(0, 1, 10), size=2), "eps"),
        (answers, dv.each_within(UNIT, size=4, distance=0.5), "2*eps"),
        (answers, THREE, "eps"),
        (moments, THREE, "eps"),
        (soft_counts, dv.add_remove(UNIT, max_size=2), "eps"),
        (soft_counts, THREE, "2*eps"),
        (two_exponentials, THREE, "eps"),
    ],
)
def test_laplace_noise_is_proved_at_its_sensitivity_and_refuted_below(mechanism, space, epsilon):
    assert_replays(dv.check_privacy(mechanism, space, epsilon))
    assert_refuted(dv.check_privacy(mechanism, space, f"0.99*({epsilon})"), space)


def test_a_choice_and_a_noisy_value_add_their_losses():
    space = dv.replace_one(dv.box(0, 1, 2), size=2)
    assert_replays(dv.check_privacy(winner_and_score, space, "eps"))
    assert_refuted(dv.check_privacy(winner_and_score, space, "2*eps/3"), space)


@pytest.mark.parametrize(
    ("space", "distance"),
    [
        (THREE, 1),
        (dv.add_remove(dv.box(-1, 2), max_size=2), 2),
        (dv.each_within(REALS, size=3), 3),
        (dv.replace_one(dv.box(0, 1, 2), size=3), math.sqrt(2)),
        (dv.replace_one(dv.box(0, 1, 4), size=2), 2),
    ],
)
def test_normal_noise_needs_the_delta_of_its_l2_sensitivity(space, distance):
    least, at = gaussian_delta(1, distance / 2), {"sigma": 2}
    assert_replays(dv.check_privacy(gaussian, space, 1, f"{least * 1.001:.9f}", at=at))
    assert_refuted(dv.check_privacy(gaussian, space, 1, f"{least * 0.999:.9f}", at=at), space)
    assert_refuted(dv.check_privacy(gaussian, space, 10, at=at), space)
    assert dv.smallest_delta(gaussian, space, 1, at=at) == pytest.approx((least, least), rel=1e-9)


def test_the_classical_calibration_holds_for_small_epsilon_only():
    assert_replays(dv.check_privacy(classical, THREE, "eps", "delta", given=["eps<1", "delta<1"]))
    assert_refuted(dv.check_privacy(classical, THREE, "eps", "delta", given="delta < 1"), THREE)


def test_vectors_that_are_clipped_in_norm():
    def step(rng, gradients, sigma):
        shrunk = (np.array(g) / max(1, np.linalg.norm(g)) for g in gradients)
        return sum(shrunk, np.zeros(2)) + rng.normal(0, sigma, size=2)

    space = dv.add_remove(dv.box(-math.inf, math.inf, 2), max_size=1)
    assert_replays(dv.check_privacy(step, space, 1, 0.00683, at={"sigma": 2}))
    assert_refuted(dv.check_privacy(step, space, 1, 0.00682, at={"sigma": 2}), space)


def test_laplace_noise_with_delta():
    assert_replays(dv.check_privacy(total, THREE, "eps/2", "1 - exp(-eps/4)"))
    assert_refuted(dv.check_privacy(total, THREE, "eps/2", "1 - exp(-eps/5)"), THREE)
    least = 1 - math.exp(-1 / 4)
    assert dv.smallest_delta(total, THREE, 0.5, at={"eps": 1}) == pytest.approx((least, least))
    assert dv.smallest_delta(total, THREE, 1, at={"eps": 1}) == (0, 0)


def test_a_choice_beside_normal_noise_takes_its_share_of_epsilon():
    def measured(rng, data):
        if rng.random() < 1 / (1 + np.exp(sum(data))):
            return sum(data) + rng.normal(0, 2)

    space = dv.add_remove(UNIT, max_size=2)
    assert_replays(dv.check_privacy(measured, space, 2, 0.00683))
    assert_refuted(dv.check_privacy(measured, space, 0.5, 0.00683), space)


def test_weights_that_tie_at_the_corners_pass_the_cross_check():
    def sometimes(rng, data):
        a, b = np.exp([data[0] ** 2 + 2, 3 * data[0]])
        return rng.laplace(0, 1) if rng.random() < a / (a + b) else None

    assert dv.check_privacy(sometimes, dv.replace_one(dv.box(1, 2), size=1), 10)


def test_laplace_noise_beside_normal_noise_takes_its_share_of_epsilon():
    def both(rng, data):
        return sum(data) + rng.normal(0, 2), sum(data) + rng.laplace(0, 1)

    assert_replays(dv.check_privacy(both, THREE, 2, 0.00683))
    assert not dv.check_privacy(both, THREE, 1, 0.00683)


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda rng, data: sum(data) + rng.laplace(0, 1 + max(data)),
        lambda rng, data: rng.laplace(0, 2 if data[1] == 0.3 else 1),
        lambda rng, data: rng.normal(0, 1 + data[1]),
        lambda rng, data: rng.laplace(0, 1) if data[1] < 0.5 else rng.normal(0, 1),
        lambda rng, data: sum(data) + rng.uniform(0, 10),
        lambda rng, data: sum(data) + rng.exponential(10),
        lambda rng, data: (noise := rng.laplace(0, 1), noise + data[1]),
        lambda rng, data: sum(data) + (rng.laplace(0, 1) if data[1] else 0),
    ],
)
def test_noise_whose_law_depends_on_the_records_is_refuted(mechanism):
    space = dv.replace_one(UNIT, size=2)
    assert_refuted(dv.check_privacy(mechanism, space, 3), space)
    assert not dv.check_privacy(mechanism, space, 3, 1e-12)


def test_a_scale_that_depends_on_the_size_is_refuted():
    space = dv.add_remove(UNIT, min_size=2, max_size=3)
    assert_refuted(dv.check_privacy(mean, space, "3*eps"), space)


@pytest.mark.parametrize(
    "space", [dv.replace_one(dv.box(0, math.inf), size=2), dv.add_remove(REALS, max_size=2)]
)
def test_an_unclipped_sum_is_refuted_however_large_the_noise(space):
    assert_refuted(dv.check_privacy(gaussian, space, 1, 1e-5, at={"sigma": 10_000}), space)
    assert_refuted(dv.check_privacy(total, space, 1, 0.5, at={"eps": 0.0001}), space)


def test_a_delta_that_cannot_be_used_is_explained():
    def coin(rng, data):
        return rng.random() < 0.25 + data[0] / 2

    def one_of_two(rng, data, eps):
        return (i := int(rng.random() < 0.5)), data[i] + rng.laplace(0, 1 / eps)

    assert "delta covers only shifts" in dv.check_privacy(coin, THREE, 0.5, 0.4).reason
    reason = dv.check_privacy(one_of_two, THREE, 0.5, 0.12, at={"eps": 1}).reason
    assert "A grid of values" in reason and "at=" not in reason


def test_other_noise_is_unknown_and_says_what_to_do():
    def clamped(rng, data, eps):
        return max(0, total(rng, data, eps))

    assert "before any clamping" in dv.check_privacy(clamped, THREE, "eps").reason
    assert_refuted(dv.check_privacy(clamped, THREE, "eps/2"), THREE)


@pytest.mark.parametrize("part", ["centre", "spread"])
@pytest.mark.parametrize("mechanism", [total, gaussian])
def test_a_shift_that_floats_contradict_proves_nothing(mechanism, part, monkeypatch):
    def misread(factor):
        weight, value = as_shifted(factor)
        return weight, value._replace(**{part: getattr(value, part) * constant(Fraction(99, 100))})

    monkeypatch.setattr(tracing, "as_shifted", misread)
    assert "disagree" in dv.check_privacy(mechanism, THREE, 1, 1).reason


SHAPES = [
    lambda x: x,
    lambda x: min(max(x, -0.25), 0.5),
    lambda x: abs(x - 0.25),
    lambda x: max(x, 0),
]


@pytest.mark.parametrize("seed", range(18))
def test_random_noisy_sums_agree_with_brute_force(seed):
    """Each sum is linear between quarters, so the largest shift is on that grid."""
    pick = random.Random(seed)
    sums = [
        (pick.choice(SHAPES), [pick.choice([-2, -1, 1, 3]) for _ in range(2)], pick.randint(1, 4))
        for _ in range(pick.randint(1, 2))
    ]
    kind, rule = ("laplace", "normal")[seed % 2], seed % 3

    def centres(data):
        return [sum(c * g(x) for c, x in zip(cs, data, strict=False)) for g, cs, _ in sums]

    def mechanism(rng, data):
        return getattr(rng, kind)(centres(data), [scale for *_, scale in sums])

    records, grid = dv.box(-0.5, 1), [k / 4 for k in range(-2, 5)]
    datasets = list(product(grid, repeat=2))
    if rule == 0:
        space = dv.replace_one(records, size=2)
        pairs = [(a, b) for a, b in product(datasets, repeat=2) if a[0] == b[0] or a[1] == b[1]]
    elif rule == 1:
        space = dv.add_remove(records, min_size=1, max_size=2)
        pairs = [(a, (x,)) for a in datasets for x in a]
    else:
        space = dv.each_within(records, size=2, distance=0.5)
        pairs = [(a, b) for a, b in product(datasets, repeat=2) if np.allclose(a, b, 0, 0.5)]
    scales = np.array([scale for *_, scale in sums])
    shifts = [np.subtract(centres(a), centres(b)) / scales for a, b in pairs]
    if kind == "laplace":
        loss = Fraction(max(np.abs(x).sum() for x in shifts)).limit_denominator(1000)
        true, false = (str(loss), 0), (str(loss * Fraction(99, 100)), 0)
    else:
        least = gaussian_delta(0.5, max(map(np.linalg.norm, shifts)))
        true, false = ((0.5, f"{least * share:.6e}") for share in (1.01, 0.99))
    assert_replays(dv.check_privacy(mechanism, space, *true))
    assert_refuted(dv.check_privacy(mechanism, space, *false), space)


eps, eta = sympy.symbols("eps eta", positive=True)


@pytest.mark.parametrize(
    ("mechanism", "space", "ratio"),
    [
        (mean, THREE, sympy.exp(eps)),
        (clipped, dv.add_remove(REALS, max_size=2), sympy.exp(eps)),
        (answers, dv.each_within(REALS, size=3), sympy.exp(3 * eps)),
        (total, dv.replace_one(dv.box(0, Fraction(1, 3)), size=2), sympy.exp(eps / 3)),
        (gaussian, THREE, sympy.oo),
        (
            in_round(4),
            dv.replace_one(dv.box(0, 1, 3), size=4),
            (1 + 2 * sympy.exp(3 * eta)) / (1 + 2 * sympy.exp(eta)),
        ),
    ],
)
def test_worst_ratios(mechanism, space, ratio):
    worst = dv.worst_case(mechanism, space)
    assert_replays(worst.verdict)
    assert worst.ratio == ratio or sympy.simplify(worst.ratio - ratio) == 0
    assert dv.worst_case(mechanism, dv.pairs([worst.pair])).ratio == worst.ratio


def test_a_ratio_that_no_pair_attains_is_unknown():
    worst = dv.worst_case(total, dv.replace_one(REALS, size=2))
    assert worst.verdict.status == "unknown"
    assert "the largest ratio found" in worst.verdict.reason
    with pytest.raises(dv.InputError, match="at least"):
        dv.smallest_delta(gaussian, dv.replace_one(REALS, size=2), 1, at={"sigma": 20})


def altered(certificate, path, value):
    changed = part = copy.deepcopy(certificate)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    return changed


def test_altered_certificates_of_shifts_are_rejected():
    space = dv.replace_one(dv.box(0, 1, 4), size=2)
    certificate = dv.check_privacy(gaussian, space, 1, 0.00683, at={"sigma": 4}).certificate
    for path, value in [
        (["delta"], "0.00682"),
        (["epsilon"], "0.99"),
        (["neighbours", "high"], "1.01"),
        (["reference"], None),
        (["reference", "sizes"], ["1/5"]),
        (["reference", "sizes"], ["1/3"]),
        (["reference", "epsilon"], "2"),
        (["reference", "kind"], "laplace"),
        (["reference", "by_tail"], True),
        (["pairs", "0 0 0", "0 reach"], [[i, "1/2"] for i in range(4)]),
        (["cases", 0, "sums", certificate["cases"][0]["sums"].index("16")], "15"),
    ]:
        assert dv.replay(altered(certificate, path, value)).status == "unknown", path


def test_altered_certificates_of_worst_ratios_are_rejected():
    certificate = dv.worst_case(total, THREE).verdict.certificate
    for path, value in [
        (["ratio"], "exp(2*eps)"),
        (["ratio"], "exp(eps/2)"),
        (["ratio"], "oo"),
        (["neighbours", "high"], "2"),
        (["neighbours", "high"], "1/2"),
        (["attained", "pair"], [["0", "0", "0"], ["1/2", "1/2", "0"]]),
        (["attained", "pair"], [["0", "0"], ["1", "0"]]),
        (["attained", "cases"], None),
    ]:
        assert dv.replay(altered(certificate, path, value)).status == "unknown", (path, value)


@pytest.mark.parametrize(
    ("space", "a", "near", "far"),
    [
        (THREE, "000", "010", ["011", "020", "00"]),
        (dv.replace_one(dv.box(1, 2, 2), size=2), "1111", "2211", ["1221", "0111", "111"]),
        (dv.add_remove(UNIT, min_size=1, max_size=3), "001", "01", ["10", "0", "011", "0011"]),
        (dv.each_within(dv.box(0, 3), size=2), "11", "02", ["13", "1"]),
    ],
)
def test_adjacency(space, a, near, far):
    for other in (near, *far):
        x, y = ([*map(Fraction, digits)] for digits in (a, other))
        assert space.are_adjacent(x, y) == space.are_adjacent(y, x) == (other == near)


def test_the_command_line_shows_the_worst_ratio_and_replays_it(cli, tmp_path):
    file, saved, page = (tmp_path / x for x in ("box_sum.py", "worst.json", "report.html"))
    file.write_text("def total(rng, data, eps):\n    return sum(data) + rng.laplace(0, 1 / eps)\n")
    space = ["--replace-one", "box(0, 2)", "--size", 3]
    ran = cli("privacy", f"{file}:total", *space, "--certificate", saved, "--report", page)
    assert ran.status == 0 and "the worst ratio of total is exp(2*eps)" in ran.out
    assert "worst privacy loss" in page.read_text()
    assert cli("replay", saved).status == 0
