"""Noisy values that are returned as they are, and judged by their densities."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
import sympy
from scipy.integrate import quad
from scipy.stats import laplace as laplace_law

import dpverify as dv

TWO = dv.replace_one([0, 1], 2)


def laplace(rng, data, eps):
    return sum(data) + rng.laplace(0, 1 / eps)


def geometric(rng, data, eps):
    p = 1 - np.exp(-eps)
    return int(sum(data) + rng.geometric(p) - rng.geometric(p))


@dataclass(frozen=True)
class Report:
    count: float
    is_large: bool


def report(rng, data, eps):
    return Report(laplace(rng, data, eps / 2), bool(laplace(rng, data, eps / 2) > 2))


TIGHT = {
    "scalar": laplace,
    "geometric": geometric,
    "array": lambda rng, data, eps: data + rng.laplace(0, 1 / eps, size=2),
    "tuple": lambda rng, data, eps: (laplace(rng, data, eps / 4), geometric(rng, data, 0.75 * eps)),
    "mean": lambda rng, data, eps: np.mean(data) + rng.laplace(0, 0.5 / eps),
    "mean of noise": lambda rng, data, eps: np.mean(rng.laplace([sum(data)], 1 / eps)),
    "scaled geometric": lambda rng, data, eps: geometric(rng, data, eps) / 2 + 0.1,
    "clamped": lambda rng, data, eps: float(np.clip(laplace(rng, data, eps), 0, 2)),
    "not negative": lambda rng, data, eps: max(geometric(rng, data, eps), 0),
    "rounded": lambda rng, data, eps: round(laplace(rng, data, eps)),
    "two exponentials": lambda rng, data, eps: sum(data) + np.diff(rng.exponential(1 / eps, 2))[0],
    "repeated": lambda rng, data, eps: (y := laplace(rng, data, eps), 1 - 2 * y),
    "dataclass": report,
}


@pytest.mark.parametrize("name", TIGHT)
def test_the_worst_ratio_is_the_bound(name):
    assert dv.replay(dv.check_privacy(TIGHT[name], TWO, "eps").certificate)
    worst = dv.worst_case(TIGHT[name], TWO)
    assert worst.verdict and str(worst.ratio) == "exp(eps)"
    assert dv.check_privacy(TIGHT[name], TWO, "0.999*eps").status == "refuted"


LEAKY = {
    "shared noise": lambda rng, data, eps: np.array(data) + rng.laplace(0, 10 / eps),
    "scale from data": lambda rng, data, eps: rng.laplace(0, (1 + data[0]) / eps),
    "normal scale from data": lambda rng, data, eps: rng.normal(0, 1 + data[0]),
    "normal": lambda rng, data, eps: rng.normal(sum(data), 1 / eps),
    "one-sided": lambda rng, data, eps: sum(data) + rng.exponential(1 / eps),
    "uniform": lambda rng, data, eps: sum(data) + rng.uniform(-10, 10),
    "off the lattice": lambda rng, data, eps: data[0] / 2 + geometric(rng, (), eps),
    "no noise on zero": lambda rng, data, eps: rng.laplace(1, sum(data) / eps),
}


@pytest.mark.parametrize("name", LEAKY)
def test_a_counterexample_names_outputs_that_real_runs_show(name):
    mechanism = LEAKY[name]
    assert dv.worst_case(mechanism, TWO).ratio == sympy.oo
    found = dv.check_privacy(mechanism, TWO, "eps", at={"eps": 1}).counterexample
    rng, count, (event,) = np.random.default_rng(0), 2000, found.outputs
    p, q = (float(sympy.sympify(side).subs("eps", 1)) for side in found.sides)
    assert p > math.e * q
    for data, chance in zip(found.pair, (p, q), strict=True):
        outputs = (mechanism(rng, data, 1.0) for _ in range(count))
        hits = sum(y == event if isinstance(event, float) else y in event for y in outputs)
        assert abs(hits / count - chance) <= 5 * math.sqrt(chance / count)


def partly_shared(rng, data, eps):
    a, b = rng.laplace(data, 2 / eps)
    return a, b, a + b + data[0]


def type_tells(rng, data, eps):
    noise = geometric(rng, (), eps)
    return float(noise) if data[0] else noise


@pytest.mark.parametrize(
    "mechanism",
    [
        partly_shared,
        type_tells,
        lambda rng, data, eps: sorted(rng.laplace(data, 0.1 / eps)),
        lambda rng, data, eps: max(rng.normal(data[0], 1 / eps), 0.0),
        lambda rng, data, eps: (y := rng.laplace(), y + eps * data[0]),
    ],
)
@pytest.mark.parametrize("delta", [0, 0.001])
def test_leaks_that_are_not_modelled_are_not_proved(mechanism, delta):
    assert not dv.check_privacy(mechanism, TWO, "eps", delta, at={"eps": 1})


def test_delta_of_the_laplace_mechanism_for_every_epsilon():
    assert dv.replay(dv.check_privacy(laplace, TWO, "eps/2", "1 - exp(-eps/4)").certificate)
    assert dv.check_privacy(laplace, TWO, "eps/2", "0.999*(1 - exp(-eps/4))").status == "refuted"


def test_classical_gaussian_calibration():
    def gaussian(rng, data, eps, delta):
        return sum(data) + rng.normal(0, math.sqrt(2 * math.log(1.25 / delta)) / eps)

    question = gaussian, TWO, "eps", "delta"
    assert dv.replay(dv.check_privacy(*question, given=["eps < 1", "delta < 1/2"]).certificate)
    assert dv.check_privacy(*question, at={"delta": 1e-5}).counterexample.at["eps"] > 1


def test_distribution_gives_the_density():
    law = dv.distribution(TIGHT["clamped"], (0, 1), at={"eps": 1})
    (density,) = law.densities.values()
    assert float(density.subs(sympy.Symbol("y1", real=True), 0.5)) == pytest.approx(
        0.5 / math.e**0.5
    )
    assert float(law[0.0]) == pytest.approx(0.5 / math.e)
    with pytest.raises(dv.InputError, match="returns a noisy value"):
        law.expectation()


def test_overlapping_shapes_are_bounded_but_have_no_worst_case():
    def floored(rng, data, eps):
        return tuple(max(geometric(rng, [bit], eps), 0) for bit in data)

    assert dv.check_privacy(floored, TWO, "eps")
    assert "can be equal" in dv.worst_case(floored, TWO).verdict.reason


def test_one_law_in_two_shapes_is_no_violation():
    def same(rng, data):
        count = rng.geometric(0.5)
        return (count, count) if data[0] or count > 1 else (1, 1)

    assert not dv.check_violation(same, TWO, 1)


def test_a_ratio_on_outputs_that_never_occur_is_no_violation():
    def rare(rng, data, gap):
        first, second = rng.random(2)
        if first > second + gap:
            return first, bool(rng.random() < (0.9 if data[0] else 0.1))

    assert dv.check_violation(rare, TWO, 1, given="gap <= 1/2")
    assert not dv.check_violation(rare, TWO, 1, given="gap <= 1")


def test_sparse_vector_with_its_gap():
    def gap(rng, answers, eps):
        bar = rng.laplace(0, 2 / eps)
        for i, answer in enumerate(answers):
            if (margin := answer + rng.laplace(0, 4 / eps) - bar) >= 0:
                return i, margin

    def bar_at(t):  # The first answer, 1, is below it; the second, 0, is above it by 1/2.
        below = laplace_law.cdf(t, 1, 4) * laplace_law.pdf(t + 0.5, 0, 4)
        return laplace_law.pdf(t, 0, 2) * below

    expected, _ = quad(bar_at, -80, 80, points=[-0.5, 0, 1])
    _, second = dv.distribution(gap, (1, 0), at={"eps": 1}).densities.values()
    assert float(second.subs(*second.free_symbols, 0.5)) == pytest.approx(expected)
    assert second.subs(*second.free_symbols, -0.5) == 0
    assert dv.check_privacy(gap, dv.each_within([0, 1], 2), "eps", at={"eps": 1})


def test_a_noisy_value_on_a_branch_that_no_noise_takes():
    def passed(rng, data):
        value = sum(data) + rng.random()
        return value if value > 1 + rng.random() else None

    assert dict(dv.distribution(passed, (0, 0))) == {None: 1}
    assert dv.check_privacy(passed, TWO, 1).status == "refuted"


def test_supports_whose_ends_pass_each_other_split_the_range():
    def blurred(rng, data, eps):
        return data[0] + rng.uniform(-1 / eps, 1 / eps)

    bit = dv.replace_one([0, 1], 1)
    assert dv.check_privacy(blurred, bit, 0, "eps/2")
    assert dv.check_privacy(blurred, bit, 0, "eps/3").status == "refuted"
    assert dv.check_privacy(blurred, bit, "eps").status == "refuted"
