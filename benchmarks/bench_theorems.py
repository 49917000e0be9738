"""Real-valued records, claims at every size, and the Boolean-function sampler."""

from functools import partial
from importlib import import_module
from itertools import product

import numpy as np
from measure import Row, measure

import dpverify as dv
import dpverify.proofs.indexed
import dpverify.proofs.mechanisms.real_records
from dpverify.proofs.examples.hedge import in_round
from dpverify.samplers import boolean_function


def hedge(records, rounds, which, epsilon="2*eta"):
    space = dv.replace_one(records, size=rounds)
    return ", ".join({dv.check_privacy(in_round(t), space, epsilon).status for t in which})


def noisy_mean(size):
    def mean(rng, data, eps):
        return np.mean(data) + rng.laplace(0, 1 / (size * eps))

    return dv.check_privacy(mean, dv.replace_one(dv.box(0, 1), size), "eps").status


def theorem(name):
    results = import_module(f"dpverify.proofs.examples.{name}").example.verify(timeout=600)
    return f"{sum(map(bool, results))} of {len(results)} proved"


def by_listing(records, d):
    functions = np.array(list(product((0, 1), repeat=2**d)))
    mistakes = np.array([(h[records[:, 0]] != records[:, 1]).sum() for h in functions])
    weights = np.exp(-(mistakes - mistakes.min()) / 2)
    return len(np.random.default_rng(0).choice(functions, p=weights / weights.sum()))


def by_coins(records, d):
    return f"{len(boolean_function(np.random.default_rng(0), records, 1.0, d)):,} values"


def records_for(d, count):
    return np.random.default_rng(0).integers(0, (2**d, 2), size=(count, 2))


def rows():
    grid = list(product((0, 0.5, 1), repeat=2))
    yield Row(
        "Hedge, 2 experts, round 4 of 4, every real loss",
        measure(partial(hedge, dv.box(0, 1, 2), 4, [4])),
        measure(partial(hedge, grid, 4, [4])),
        "losses 0, 1/2 and 1",
    )
    large = partial(hedge, dv.box(0, 1, 10), 20)
    yield Row("Hedge, 10 experts, round 20 of 20", measure(partial(large, [20])))
    yield Row("Hedge, 10 experts, all 20 rounds", measure(partial(large, range(1, 21))))
    yield Row("round 20, against the bound 1.99η", measure(partial(large, [20], "1.99*eta")))
    yield Row("Hedge, 20 experts, round 100", measure(partial(hedge, dv.box(0, 1, 20), 100, [100])))
    for size in (100, 1000):
        yield Row(f"Laplace mean of {size:,} real records", measure(partial(noisy_mean, size)))
    for name in ("exponential_mechanism", "hedge_theorem", "erm_theorem", "boolean_sampler"):
        yield Row(f"example {name.replace('_', '-')}", measure(partial(theorem, name)))
    few = records_for(4, 1000)
    yield Row(
        "a Boolean function, d = 4, 1,000 records",
        measure(partial(by_coins, few, 4), runs=3),
        measure(partial(by_listing, few, 4)),
        "listing all 65,536",
    )
    many = records_for(20, 10**6)
    yield Row("d = 20, a million records", measure(partial(by_coins, many, 20), runs=3))
    pairs = list(map(tuple, many.tolist()))
    yield Row("the same, from a list of tuples", measure(partial(by_coins, pairs, 20), runs=3))
