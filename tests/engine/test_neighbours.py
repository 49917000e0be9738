"""Each rule against its definition, written out as a test on two inputs."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpverify as dv
from dpverify.core.neighbours import from_json


def listed(space):
    found = {(a, b) for left, right in space.blocks() for a in left for b in right if a != b}
    return found | {(b, a) for a, b in found}


def check(space, datasets, adjacent, view=lambda data: data):
    expected = [(a, b) for a in datasets for b in datasets if a != b and adjacent(a, b)]
    seen = {(view(a), view(b)) for a, b in expected if view(a) != view(b)}
    assert {(space.inputs[a], space.inputs[b]) for a, b in listed(space)} == seen
    assert space.pair_count == len(expected)
    assert listed(from_json(space.to_json())) == listed(space)


def statistic(record):
    return record % 2, record


def total(data):
    return sum(r % 2 for r in data), sum(data)


def replaced(a, b):
    return sum(x != y for x, y in zip(a, b, strict=True)) == 1


def inserted(a, b):
    short, long = sorted((a, b), key=len)
    return any(long[:i] + long[i + 1 :] == short for i in range(len(long)))


@given(st.integers(2, 4), st.integers(1, 3))
def test_replace_one(k, size):
    datasets = list(product(range(k), repeat=size))
    check(dv.replace_one(range(k), size), datasets, replaced)
    check(dv.replace_one(range(k), size, statistic=statistic), datasets, replaced, total)


@given(st.integers(2, 3), st.integers(0, 2), st.integers(1, 2))
def test_add_remove(k, low, more):
    datasets = [data for n in range(low, low + more + 1) for data in product(range(k), repeat=n)]
    check(dv.add_remove(range(k), low + more, min_size=low), datasets, inserted)
    summed = dv.add_remove(range(k), low + more, min_size=low, statistic=statistic)
    check(summed, datasets, inserted, total)


@given(st.sets(st.integers(2, 6), max_size=2), st.integers(1, 2), st.integers(1, 3))
def test_each_within(more, size, distance):
    values = [0, 1, *sorted(more)]
    check(
        dv.each_within(values, size, distance),
        list(product(values, repeat=size)),
        lambda a, b: all(abs(x - y) <= distance for x, y in zip(a, b, strict=True)),
    )


def test_decimal_answers_are_compared_exactly():
    assert dv.each_within([0.1, 0.4], 1, distance=0.3).pair_count == 2  # 0.4 - 0.1 > 0.3 in floats.


def test_repeats_count_once():
    assert dv.replace_one([0, 1, 1], 1).pair_count == 2
    assert dv.pairs([(0, 1), (1, 0), (1, 1)]).pair_count == 2


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: dv.replace_one([0], 3), "empty"),
        (lambda: dv.pairs([]), "empty"),
        (lambda: dv.each_within([0, 5], 2), "empty"),
        (lambda: dv.replace_one([0, 1], 2, statistic=lambda r: [1]), "empty"),
        (lambda: dv.replace_one([0, 1], 0), "size=0"),
        (lambda: dv.replace_one([0, 1], 2.5), "whole number"),
        (lambda: dv.pairs([(0, 1, 2)]), "two inputs"),
        (lambda: dv.replace_one([0, 1], 2, statistic=lambda r: [1] * r), "entries"),
        (lambda: dv.replace_one(range(6), 30).inputs, "too large.*statistic"),
        (lambda: dv.each_within(range(3), 40).inputs, "too large"),
    ],
)
def test_bad_spaces_are_refused(build, cause):
    with pytest.raises(dv.InputError, match=cause):
        build()
