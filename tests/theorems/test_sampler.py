"""The sampler for Boolean functions, against the mechanism that lists them."""

import math
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dv
from dpverify.proofs.examples.boolean_sampler import exhaustive, sampler
from dpverify.samplers import boolean_function


def same_law(d, records, other=sampler):
    listed, coins = (dv.distribution(make(d), tuple(records)) for make in (exhaustive, other))
    pairs = {(listed[h], coins[h]) for h in listed}
    return len(listed) == len(coins) == 2**2**d and all(dv.prove(f"{a} == {b}") for a, b in pairs)


def test_one_bit_on_every_dataset_of_up_to_two_records():
    records = list(product((0, 1), repeat=2))
    assert all(same_law(1, x) for m in range(3) for x in combinations_with_replacement(records, m))


@settings(max_examples=5)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1)), max_size=9))
def test_two_bits(records):
    assert same_law(2, records)


def test_the_comparison_can_fail():
    def doubled(d):
        return lambda rng, records, eps: sampler(d)(rng, records, 2 * eps)

    assert not same_law(1, [(0, 1)], doubled)


def test_large_counts_neither_overflow_nor_bias_the_coins():
    heavy = np.repeat([[0, 1], [1, 0]], 200_000, axis=0)
    once = np.column_stack([np.arange(2, 2**16), np.ones(2**16 - 2, dtype=int)])
    with np.errstate(all="raise"):
        h = boolean_function(np.random.default_rng(0), np.vstack([heavy, once]), 2.0, 16)
    assert (h.shape, h[0], h[1]) == ((2**16,), True, False)
    assert h[2:].mean() == pytest.approx(1 / (1 + math.exp(-1)), abs=0.01)


@pytest.mark.parametrize(
    ("records", "eps", "d"),
    [
        ([(4, 0)], 1, 2),
        ([(-1, 0)], 1, 2),
        ([(0, 2)], 1, 2),
        ([(0.5, 1)], 1, 2),
        ([(0, 1), (1,)], 1, 2),
        ([(0, 1, 1)], 1, 2),
        ([], 0, 2),
        ([], math.inf, 2),
        ([], math.nan, 2),
        ([], 1, 40),
    ],
)
def test_bad_input(records, eps, d):
    with pytest.raises(dv.InputError):
        boolean_function(np.random.default_rng(0), records, eps, d)
