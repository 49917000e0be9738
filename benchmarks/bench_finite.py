"""Finite mechanisms, with guards, cross-check and checker on."""

from functools import partial
from itertools import product

import numpy as np
from baseline import NAME, sympy_baseline
from measure import Row, measure

from dpverify import check_privacy, each_within, replace_one, worst_case
from dpverify.proofs.examples.threshold_erm import RECORDS, mistakes, threshold_erm


def from_counts(rng, counts, eps):
    weights = np.exp(-eps * np.array(counts) / 2)
    return rng.choice(len(counts), p=weights / weights.sum())


def permute_and_flip(rng, scores, eps):
    for i in rng.permutation(len(scores)):
        if rng.random() < np.exp(eps * (scores[i] - max(scores)) / 2):
            return i


def survey(rng, bits, eps):
    return tuple(bit ^ (rng.random() < 1 / (1 + np.exp(eps))) for bit in bits)


def status(mechanism, space, bound="eps"):
    verdict = check_privacy(mechanism, space(), bound)
    pairs = f"{verdict.pairs:,}" if verdict.pairs < 10**9 else f"{verdict.pairs:.1e}"
    return f"{verdict.status}, {pairs} pairs"


def rows():
    def beside(what, work, runs=3):
        return Row(what, measure(work, runs=runs), sympy_baseline(), NAME)

    three = partial(replace_one, RECORDS, 3)
    yield beside("threshold ERM, 3 records", partial(status, threshold_erm, three), 7)
    for size in (12, 30):
        space = partial(replace_one, RECORDS, size, statistic=lambda r: mistakes((r,)))
        yield beside(
            f"the same with `statistic`, {size} records", partial(status, from_counts, space)
        )
    others = {
        "worst ratio of ERM, 3 records": lambda: worst_case(threshold_erm, three()).verdict.status,
        "ERM at eps/2, 3 records": partial(status, threshold_erm, three, "eps/2"),
        "permute-and-flip, 4 scores in 0..2": partial(
            status, permute_and_flip, partial(each_within, range(3), 4)
        ),
        "randomized response, 7 bits": partial(status, survey, partial(replace_one, (0, 1), 7)),
        "exponential mechanism, 4 vectors of 4 bits": partial(
            status,
            from_counts,
            partial(replace_one, list(product((0, 1), repeat=4)), 4, statistic=tuple),
        ),
    }
    for what, work in others.items():
        yield Row(what, measure(work, runs=3))
