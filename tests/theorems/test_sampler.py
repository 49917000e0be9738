"""The sampler for Boolean functions, against the mechanism that lists them."""

import math
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dv
from dpverify.core.formula import number
from dpverify.proofs.derivation.same_law import SameLaw
from dpverify.samplers import boolean_function, from_counts


def same_law(d, records, scale=1):
    """The sampler on records, against a mechanism that counts mistakes record by record."""
    functions = list(product((0, 1), repeat=2**d))

    def exhaustive(rng, records, eps):
        mistakes = np.array([sum(h[x] != y for x, y in records) for h in functions])
        weights = np.exp(-eps * mistakes / 2)
        return functions[rng.choice(len(functions), p=weights / weights.sum())]

    def sampler(rng, records, eps):
        return tuple(map(int, boolean_function(rng, records, scale * eps, d)))

    example = dv.Derivation("One law")
    example.add(SameLaw("", number(len(functions)), (exhaustive, sampler), tuple(records)))
    return example.verify()[0].verdict


def test_one_bit_on_every_dataset_of_up_to_two_records():
    records = list(product((0, 1), repeat=2))
    assert all(same_law(1, x) for m in range(3) for x in combinations_with_replacement(records, m))


@settings(max_examples=5)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1)), max_size=9))
def test_two_bits(records):
    assert same_law(2, records)


def test_three_bits():
    assert same_law(3, [(0, 1), (1, 0), (1, 0), (3, 1), (3, 0), (6, 0), (7, 1), (7, 1), (7, 1)])


def test_the_comparison_can_fail():
    assert same_law(1, [(0, 1)], scale=2).status == "refuted"


def test_unsigned_counts_do_not_wrap_around():
    zeros, ones = np.array([[200, 0], [0, 200]], dtype=np.uint8)
    assert from_counts(np.random.default_rng(0), zeros, ones, 1).tolist() == [False, True]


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
