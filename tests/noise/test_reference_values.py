"""Values that were computed elsewhere: by 30-digit quadrature, by hand, and by dp-accounting."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import sympy
from data.noise import mechanisms

import dpverify as dv
from dpverify.proofs.mechanisms.delta import delta_curve
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.survey import Survey

ROWS = Path(mechanisms.__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
BIT = dv.replace_one([0, 1], 1)
eps = sympy.Symbol("eps", positive=True)


@pytest.mark.parametrize(
    "row", [*map(json.loads, ROWS)], ids=lambda r: "{mechanism}-{size}-{values}-{eps}".format(**r)
)
def test_worst_ratio_and_delta(row):
    rule = dv.replace_one if "record" in row["neighbours"] else dv.each_within
    question = getattr(mechanisms, row["mechanism"]), rule(row["values"], row["size"])
    at = {"eps": row["eps"]}
    worst = dv.worst_case(*question, at=at)
    assert worst.verdict
    assert float(sympy.log(worst.ratio)) == pytest.approx(float(row["worst_log_ratio"]), abs=1e-9)
    assert dv.smallest_delta(*question, "eps", at=at) == pytest.approx(
        (row["delta_at_eps"],) * 2, abs=1e-11
    )


def test_closed_forms_of_sparse_vector():
    x = sympy.exp(-eps / 4)
    stated = {
        (0, 1): sympy.Rational(1, 2) + x**2 / 6 - 7 * x / 16 - x**3 / 48,
        (1, 1): (32 / x - 22 - 3 * eps) * x**2 / 48,
    }
    for data, form in stated.items():
        assert sympy.expand(dv.distribution(mechanisms.svt1, data)[False, True] - form) == 0


def gaussian(rng, data, sigma):
    return rng.normal(data, sigma)


# From dp-accounting 0.7.0: GaussianPrivacyLoss(sigma, sqrt(size)).get_delta_for_epsilon(epsilon).
@pytest.mark.parametrize(
    ("sigma", "size", "epsilon", "delta"),
    [
        (2, 1, 1, 0.006829594983114584),
        (1, 1, 0.5, 0.23842170813487656),
        (5, 1, 0.1, 0.04148168846071831),
        (0.5, 1, 4, 0.08495331867107113),
        (10, 1, 1, 1.23083598364326e-25),
        (2, 3, 1, 0.08254210148559599),
    ],
)
def test_delta_of_the_gaussian_mechanism(sigma, size, epsilon, delta):
    space, at = dv.each_within([0, 1], size), {"sigma": sigma}
    found = dv.smallest_delta(gaussian, space, epsilon, at=at)
    assert found == pytest.approx((delta, delta), rel=1e-10, abs=0)
    above, below = (f"{delta * factor:.8g}" for factor in (1.0001, 0.9999))
    assert dv.replay(dv.check_privacy(gaussian, space, epsilon, above, at=at).certificate)
    assert dv.check_privacy(gaussian, space, epsilon, below, at=at).status == "refuted"


def geometric(rng, data, rate):
    return 2 * data[0] + rng.geometric(-np.expm1(-rate)) - rng.geometric(-np.expm1(-rate))


def subsampled(rng, data, rate):
    return rng.laplace(data[0] * (rng.random() < 0.5), 1 / rate)


# From dp-accounting's Laplace and discrete Laplace losses. The vector's is a discretised figure.
@pytest.mark.parametrize(
    ("mechanism", "size", "rate", "epsilon", "delta"),
    [
        (lambda rng, data, rate: rng.laplace(data, 1 / rate), 1, 1, 0.5, 0.22119921692859512),
        (lambda rng, data, rate: rng.laplace(data, 3 / rate), 3, 1, 0.5, 0.06908968898336695),
        (geometric, 1, 0.5, 0.3, 0.31335517511918404),
        (subsampled, 1, 1, 0.25, 0.12024558451856443),
    ],
)
def test_delta_of_other_returned_noise(mechanism, size, rate, epsilon, delta):
    space, at = dv.each_within([0, 1], size), {"rate": rate}
    found = dv.smallest_delta(mechanism, space, epsilon, at=at)
    assert found == pytest.approx((delta, delta), abs=1e-10)
    assert dv.check_privacy(mechanism, space, epsilon, round(delta + 0.001, 3), at=at)
    assert dv.check_privacy(
        mechanism, space, epsilon, round(delta - 0.002, 3), at=at
    ).counterexample


def test_an_inexact_float_still_gives_an_enclosure():
    found = dv.smallest_delta(lambda rng, data: geometric(rng, data, 0.5), BIT, 0.3)
    assert found == pytest.approx((0.31335517511918404,) * 2, abs=1e-10)


def test_curve_of_the_laplace_mechanism():
    setting = Setting(lambda rng, data, eps: rng.laplace(data[0], 1 / eps), (), None)
    curve = delta_curve(Survey(setting, BIT))
    assert (curve[0].epsilon, curve[-1].upper) == (0, 0)
    for epsilon, lower, upper in curve:
        truth = max(0, 1 - math.exp((epsilon - 1) / 2))
        assert lower - 1e-15 <= truth <= upper + 1e-15 and upper - lower < 1e-12


def test_smallest_delta_needs_every_parameter():
    with pytest.raises(dv.InputError, match="needs a value for sigma"):
        dv.smallest_delta(gaussian, BIT, 1)
