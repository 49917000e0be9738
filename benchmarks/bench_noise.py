"""Mechanisms that add noise, with guards, cross-check and checker on."""

from functools import partial

import numpy as np
from baseline import NAME, sympy_baseline
from measure import Row, measure

from dpverify import check_privacy, each_within
from dpverify.proofs.examples.noisy_max import gaussian_max, noisy_max
from dpverify.proofs.examples.sparse_vector import algorithm_1, cutoff_two

BITS, SIGNS = (0, 1), (-1, 0, 1)
#: Seconds that DiPApprox took for one value of epsilon, by (mechanism, values, size), on a machine
#: where the SymPy script took `SCRIPT_THERE`. It was stopped at 170.
DIPAPPROX = {
    ("algorithm_1", SIGNS, 2): 10.9,
    ("algorithm_1", SIGNS, 3): 99.9,
    ("algorithm_1", BITS, 3): 28.5,
    ("algorithm_1", BITS, 4): 124.9,
    ("algorithm_1", BITS, 5): 170,
    ("noisy_max", SIGNS, 3): 75.2,
    ("gaussian_sparse_vector", BITS, 5): 34.9,
    ("gaussian_max", BITS, 4): 170,
    ("gaussian_max", BITS, 5): 170,
}
SCRIPT_THERE = 3.4


def gaussian_sparse_vector(rng, answers, eps):
    bar = rng.normal(0, 2 / eps)
    return next((i for i, x in enumerate(answers) if rng.normal(x, 4 / eps) >= bar), None)


def laplace_vector(rng, answers, eps):
    return answers + rng.laplace(0, len(answers) / eps, size=len(answers))


def geometric_max(rng, scores, eps):
    p, size = 1 - np.exp(-eps / 2), len(scores)
    return np.argmax(scores + rng.geometric(p, size) - rng.geometric(p, size))


def status(mechanism, values, size, delta=0, at=None):
    verdict = check_privacy(mechanism, each_within(values, size), "eps", delta, at=at)
    return f"{verdict.status}, {verdict.pairs:,} pairs"


def rows():
    fixed = {"delta": 0.01, "at": {"eps": 0.5}}
    for what, mechanism, values, sizes, options in [
        ("sparse vector", algorithm_1, SIGNS, (2, 3, 5), {}),
        ("sparse vector", algorithm_1, BITS, (3, 4, 5, 10), {}),
        ("sparse vector with a cutoff of 2", cutoff_two, BITS, (6,), {}),
        ("noisy max", noisy_max, SIGNS, (3,), {}),
        ("noisy max", noisy_max, BITS, (6,), {}),
        ("noisy max with geometric noise", geometric_max, BITS, (4,), {}),
        ("Laplace vector", laplace_vector, BITS, (8,), {}),
        ("Gaussian sparse vector at (1/2, 0.01)", gaussian_sparse_vector, BITS, (5,), fixed),
        ("Gaussian noisy max at (1/2, 0.01)", gaussian_max, BITS, (4, 5), fixed),
    ]:
        for size in sizes:
            measured = measure(partial(status, mechanism, values, size, **options), runs=3)
            answers = ", ".join(map(str, values))
            baseline, name = sympy_baseline(), NAME
            if baseline and (theirs := DIPAPPROX.get((mechanism.__name__, values, size))):
                scaled = theirs * baseline.seconds / SCRIPT_THERE
                baseline = baseline._replace(seconds=scaled)
                name = "DiPApprox, scaled" + ", stopped" * (theirs == 170)
            yield Row(f"{what}, {size} answers in {{{answers}}}", measured, baseline, name)
