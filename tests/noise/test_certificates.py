"""A true certificate replays. Altered to claim something false, it does not."""

import copy
import json

import pytest
from data.noise import mechanisms

import dpverify as dv
from dpverify.proofs import examples

BIT = dv.replace_one([0, 1], 1)
THREE = dv.each_within([-1, 0, 1], 3)


def laplace(rng, data, eps):
    return rng.laplace(data[0], 1 / eps)


def gaussian(rng, data, sigma):
    return rng.normal(data[0], sigma)


def classical(rng, data, eps):
    return rng.normal(data[0], 5 / eps)


def subsampled(rng, data, eps):
    return laplace(rng, [data[0] * int(rng.integers(2))], eps)


def leaky(rng, data):
    return (data[0], int(rng.integers(2))) if rng.random() < 0.1 else ()


def geometric(rng, data):
    return data[0] + rng.geometric(0.5) - rng.geometric(0.5)


TRUE = {
    "laplace": lambda: dv.check_privacy(laplace, BIT, "eps"),
    "vector": lambda: dv.check_privacy(
        lambda rng, data, eps: rng.laplace(data, 2 / eps), dv.each_within([0, 1], 2), "eps"
    ),
    "mixture": lambda: dv.check_privacy(subsampled, BIT, "log((1 + exp(eps))/2)"),
    "geometric": lambda: dv.check_privacy(geometric, BIT, "log(2)"),
    "laplace delta": lambda: dv.check_privacy(laplace, BIT, 0.5, 0.2212, at={"eps": 1}),
    "mixture delta": lambda: dv.check_privacy(subsampled, BIT, 0.25, 0.1203, at={"eps": 1}),
    "geometric delta": lambda: dv.check_privacy(geometric, BIT, 0, "1/3"),
    "gaussian": lambda: dv.check_privacy(gaussian, BIT, 1, 0.00683, at={"sigma": 2}),
    "tail": lambda: dv.check_privacy(classical, BIT, "eps", 1e-5, given="eps < 1"),
    "sets": lambda: dv.check_privacy(leaky, BIT, 1, 0.1),
    "enclosed": lambda: dv.check_privacy(
        mechanisms.gaussian_noisy_max, THREE, "eps", 0.0257, at={"eps": 1}
    ),
    "enclosed worst": lambda: (
        dv.worst_case(mechanisms.gaussian_noisy_max, THREE, at={"eps": 1}).verdict
    ),
    "enclosed violation": lambda: dv.check_violation(
        mechanisms.gaussian_noisy_max, THREE, 1.07, at={"eps": 1}
    ),
    "worst": lambda: dv.worst_case(laplace, BIT).verdict,
    "violation": lambda: dv.check_violation(laplace, BIT, "0.99*eps"),
}
PIECES = "cases.factors.0.pieces"


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("laplace", {"epsilon": "0.999*eps"}),
        ("laplace", {"cases.laws.1.0.1": "1/2"}),
        ("laplace", {"cases.inputs": [0]}),
        ("laplace", {"parameters": ["eps", "noisy_output_0"], "witness.noisy_output_0": "1"}),
        # Densities that are equal on both inputs, but integrate to one only formally.
        ("laplace", {"cases.inputs": [0, 0], PIECES: [[[0, "-1", "-1/2"]], [[0, "1", "-1/2"]]]}),
        ("laplace", {"cases.inputs": [0, 0], PIECES: [[[0, "1", "-1"]], [[0, "-1", "2"]]]}),
        ("vector", {"epsilon": "0.999*eps"}),
        ("mixture", {"epsilon": "log((1 + exp(0.999*eps))/2)"}),
        ("geometric", {"epsilon": "log(1.999)"}),
        ("geometric", {"cases.factors.0.cuts": ["1/2"]}),
        ("laplace delta", {"delta": "0.2211"}),
        ("laplace delta", {"delta": "0.1", "cases.exceeding": []}),
        ("mixture delta", {"delta": "0.1202"}),
        ("geometric delta", {"delta": "0.333"}),
        ("gaussian", {"delta": "0.00682"}),
        ("gaussian", {"delta": "0"}),
        ("gaussian", {"delta": "0.00682", "cases.by_tail": True}),
        ("gaussian", {"delta": "0.01", "epsilon": "-2", "cases.by_tail": True}),
        ("tail", {"delta": "1e-9"}),
        ("tail", {"given": []}),
        ("sets", {"delta": "0.05"}),
        ("sets", {"delta": "0.05", "cases.exceeding": []}),
        ("sets", {"delta": "-1", "cases.exceeding": [], "cases.inputs": [0, 0]}),
        ("enclosed", {"delta": "0.0256"}),
        ("enclosed", {"cases.masses.0": "0"}),
        ("enclosed", {"at": {}, "witness": {"eps": "1"}}),
        ("enclosed worst", {"cases.attained.0.between": ["2.94", "2.9445"]}),
        ("enclosed worst", {"cases.attained.0.between": ["2.9447", "3"]}),
        ("enclosed worst", {"cases.attained.0.between": ["oo", "oo"]}),
        ("enclosed violation", {"epsilon": "1.08"}),
        ("enclosed violation", {"delta": "0.5"}),
        ("worst", {"cases.attained.0.ratio": "exp(2*eps)"}),
        ("worst", {"cases.attained.0.ratio": "oo"}),
        ("violation", {"epsilon": "eps"}),
        ("violation", {"delta": "1"}),
    ],
)
def test_forgery(name, changes):
    certificate = json.loads(json.dumps(TRUE[name]().certificate))
    assert dv.replay(certificate)
    forged = copy.deepcopy(certificate)
    for path, value in changes.items():
        *steps, last = (int(x) if x.isdigit() else x for x in path.split("."))
        place = forged
        for step in steps:
            place = place[step]
        place[last] = value
    assert dv.replay(forged).status == "unknown"


def test_equal_normal_factors_do_not_hide_the_others():
    def both(rng, data, eps):
        return rng.normal(), rng.laplace(data[0], 1 / eps)

    forged = json.loads(json.dumps(dv.check_privacy(both, BIT, "eps").certificate))
    case = forged["cases"]
    case["factors"].append(case["factors"][0])
    case["laws"][1][0][2][0] = len(case["factors"]) - 1
    assert dv.replay(forged)
    assert not dv.replay({**forged, "epsilon": "eps/2"})


def test_the_checker_computes_normal_integrals_itself():
    verdict = dv.check_privacy(mechanisms.gaussian_noisy_max, THREE, "eps", at={"eps": 0.5})
    forged = copy.deepcopy(verdict.certificate)
    numbers = forged["cases"]["numbers"]
    numbers[:] = [x if x == "1" else f"2*({x})" for x in numbers]  # Now they are those at eps = 1.
    assert "the bound fails" in dv.replay(forged).reason


@pytest.mark.parametrize(
    "name",
    [
        "randomized-response",
        "laplace-mechanism",
        "gaussian-mechanism",
        "noisy-max",
        "permute-and-flip",
        "sparse-vector",
    ],
)
def test_built_in_example(name, cli):
    assert name in examples.names()
    status, out, _ = cli("examples", name)
    assert status == 0, out
