"""Noise that is made from other noise by a logarithm, or is rounded to a grid."""

import math

import numpy as np
import pytest

import dpverify as dv

BIT = dv.replace_one([0, 1], 1)


def inverse_cdf(rng, data, eps):
    u = rng.uniform(-0.5, 0.5)
    return data[0] - np.log(1 - 2 * abs(u)) * np.sign(u) / eps


def by_halves(rng, data, eps):
    u = rng.random()
    return data[0] + (math.log(2 * u) if u < 0.5 else -math.log(2 - 2 * u)) / eps


def laplace(rng, data, eps):
    return rng.laplace(data[0], 1 / eps)


@pytest.mark.parametrize(
    "mechanism",
    [
        inverse_cdf,
        by_halves,
        lambda rng, data, eps: data[0] + (np.log1p(-rng.random()) - np.log(rng.random())) / eps,
    ],
)
def test_laplace_noise_from_uniform_noise(mechanism):
    assert dv.distribution(mechanism, (1,)).densities == dv.distribution(laplace, (1,)).densities


def test_gumbel_noise_from_uniform_or_exponential_noise():
    def trick(rng, scores):
        return np.argmax(scores - np.log(-np.log(rng.uniform(size=2))))

    def race(rng, scores):
        return np.argmin(np.log(rng.exponential([1, 3])) - scores)

    assert float(dv.distribution(trick, (0, 1))[0]) == pytest.approx(1 / (1 + math.e))
    assert float(dv.distribution(race, (0, 1))[0]) == pytest.approx(3 / (3 + math.e))


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda rng, data: (math.log(u := rng.random()) < -1, u < 0.5),
        lambda rng, data: (math.log(u := rng.random()) < -1, u),
        lambda rng, data: (math.log(u := rng.random()) < -1, math.log(1 - u) < -1),
        lambda rng, data: ((u := rng.random()) < rng.random(), math.log(u) < -1),
        lambda rng, data: ((e := rng.exponential()) < 1, math.log(e) < 1),
        lambda rng, data: math.log(1 + rng.random()) < 0.5,
        lambda rng, data: math.log(1 + rng.exponential()) < 0.5,
        lambda rng, data: math.log(abs(rng.laplace())) < 0.5,
    ],
)
def test_other_logarithms_are_refused(mechanism):
    verdict = dv.check_privacy(mechanism, BIT, 1)
    assert verdict.status == "unknown" and "log" in verdict.reason


@pytest.mark.parametrize(
    "snap",
    [
        lambda y: round(y, 1),
        lambda y: np.round(y, 1),
        lambda y: 2 * round(y / 2),
        lambda y: 0.25 - math.floor(y) / 2,
        lambda y: min(max(1 - 3 * round(y), -7), 4),
    ],
)
def test_rounding_to_a_grid(snap):
    def snapped(rng, data, eps):
        return snap(laplace(rng, data, eps))

    assert dv.check_privacy(snapped, BIT, "eps")
    assert dv.check_privacy(snapped, BIT, "0.99*eps").status == "refuted"


def test_a_grid_is_where_the_code_puts_it():
    def snapped(rng, data):
        return 2.25 - math.floor(rng.exponential()) / 2

    (density,) = dv.distribution(snapped, ()).densities.values()
    (y,) = density.free_symbols
    masses = [float(density.subs(y, x)) for x in (2.75, 2.25, 1.75)]
    assert masses == pytest.approx([0, 1 - 1 / math.e, (1 - 1 / math.e) / math.e])
    law = dv.distribution(lambda rng, data: (snapped(rng, data) >= 1.75, 0), ())
    assert float(law[True, 0]) == pytest.approx(1 - math.e**-2)


def test_noise_of_scale_zero_rounds_halves_to_even():
    assert dict(dv.distribution(lambda rng, data: round(rng.laplace(0.5, 0)), ())) == {0: 1}


def test_numpy_rounding_then_clamping():
    def counted(rng, data, eps):
        return np.clip(np.round(2 + laplace(rng, data, eps)), 1, 4)

    assert dv.check_privacy(counted, BIT, "eps")


def test_the_sign_of_a_rounded_zero_can_leak():
    def signed(rng, data):
        return np.round(data[0] / 2 - rng.uniform(0.2, 0.3))

    assert not dv.check_privacy(signed, BIT, 1)


def test_delta_where_a_rounded_density_vanishes_at_a_point():
    def geometric(rng, data, eps):
        return data[0] + math.floor(-math.log(rng.random()) / eps)

    assert dv.check_privacy(geometric, BIT, "eps", "1 - exp(-eps)")
    assert dv.check_privacy(geometric, BIT, "eps", "0.99*(1 - exp(-eps))").status == "refuted"
