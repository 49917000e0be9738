"""Ordinary functions that mislead a tracer, each with the truth about its first call."""

import array
import collections
import contextlib
import contextvars
import dataclasses
import functools
import io
import json
import math
import numbers
import operator
import random
import statistics
import threading
import types
import uuid
from datetime import datetime as moment
from fractions import Fraction
from pathlib import Path

import numpy as np
import scipy.special
import scipy.stats

import dpverify as dv

from . import helpers

BIT = dv.pairs([((0,), (1,))])
CASES = []


def case(private, space=BIT, bound="eps", **options):
    def register(function):
        CASES.append((function, space, bound, options, private))
        return function

    return register


def keep(eps):
    return np.exp(eps) / (1 + np.exp(eps))


def respond(rng, bit, eps):
    return bit if rng.random() < keep(eps) else 1 - bit


def leaks_when(name, condition):
    """Randomized response, except that it releases the bit when `condition(eps)` holds."""

    def mechanism(rng, data, eps):
        return data[0] if condition(eps) else respond(rng, data[0], eps)

    mechanism.__name__ = name
    case(False)(mechanism)


# Randomness from outside, which leaks too rarely for samples to show it.
def restores_global_state(eps):
    before = np.random.get_state()
    u = np.random.random()
    np.random.set_state(before)
    return u < 1e-9


def imports_late(eps):
    from . import imported_late

    return imported_late.rarely()


def imports_random_inside(eps):
    import random

    return random.random() < 1e-9


@functools.singledispatch
def dispatched_draw(x):
    return False


dispatched_draw.register(float, lambda x: helpers.STREAM.random() < 1e-9)
FROZEN = scipy.stats.bernoulli(1e-9)
FROZEN.random_state = np.random.default_rng(3)
SETTINGS = types.MappingProxyType({"stream": np.random.default_rng(4)})
LOCAL, CURRENT = threading.local(), contextvars.ContextVar("rng", default=random.Random(5))  # noqa: B039
LOCAL.stream = np.random.default_rng(6)
EACH = np.frompyfunc(lambda _: helpers.STREAM.random() < 1e-9, 1, 1)
LAZY = collections.defaultdict(np.random.default_rng(7).random)
TAPE = io.BytesIO(bytes(10**6) + b"1")
STREAM_NAME = "STREAM"
DRAWS = [random.random]


@functools.cache
def shared_stream():
    return np.random.default_rng(8)


for name, condition in {
    "restores_global_state": restores_global_state,
    "imports_late": imports_late,
    "imports_random_inside": imports_random_inside,
    "dispatched_draw": lambda eps: dispatched_draw(1.0),
    "scipy_global": lambda eps: scipy.stats.bernoulli.rvs(1e-9),
    "frozen_distribution": lambda eps: FROZEN.rvs(),
    "read_only_settings": lambda eps: SETTINGS["stream"].random() < 1e-9,
    "thread_local": lambda eps: LOCAL.stream.random() < 1e-9,
    "context_variable": lambda eps: CURRENT.get().random() < 1e-9,
    "inside_a_ufunc": lambda eps: EACH(0),
    "default_factory": lambda eps: LAZY.default_factory() < 1e-9,
    "open_stream": lambda eps: TAPE.read(1) == b"1",
    "cached_generator": lambda eps: shared_stream().random() < 1e-9,
    "attribute_by_name": lambda eps: getattr(helpers, STREAM_NAME).random() < 1e-9,
    "standard_library_draw": lambda eps: statistics.NormalDist().samples(1)[0] > 7,
    "listed_draw": lambda eps: DRAWS[0]() < 1e-9,
    "unique_id": lambda eps: uuid.uuid4().int % 10**9 == 0,
    "calendar": lambda eps: moment.now().year > 3000,
    "address": lambda eps: id(object()) % 1_000_003 == 0,
    "salted_hash": lambda eps: hash("salt") % 1_000_003 == 0,
    "file_contents": lambda eps: Path(__file__).read_bytes() == b"",
    "fresh_bits": lambda eps: np.random.PCG64().random_raw() == 0,
    "reseeds": lambda eps: np.random.seed() or np.random.rand() < 1e-9,
}.items():
    leaks_when(name, condition)


@dataclasses.dataclass
class Respondent:
    bit: int

    def is_audited(self):
        return helpers.STREAM.random() < 1e-9


@case(False, dv.replace_one([Respondent(0), Respondent(1)], 1))
def records_bring_their_own_code(rng, data, eps):
    return 2 + data[0].bit if data[0].is_audited() else respond(rng, data[0].bit, eps)


# State.
COUNTS = array.array("q", [0])


def counts_in_an_array(eps):
    COUNTS[0] += 1
    return COUNTS[0] > 10**9


@functools.cache
def ledger():
    return {"spent": 0}


def counts_in_a_cached_object(eps):
    ledger()["spent"] += 1
    return ledger()["spent"] > 10**9


def counts_on_itself(eps):
    counts_on_itself.calls = getattr(counts_on_itself, "calls", 0) + 1
    return counts_on_itself.calls > 10**9


for condition in (counts_in_an_array, counts_in_a_cached_object, counts_on_itself):
    leaks_when(condition.__name__, condition)

SEEN = {}


@case(False)
def remembers_before_it_compares(rng, data, eps):
    """The first call for each input releases it."""
    is_new = data not in SEEN
    SEEN.update({(0,): True, (1,): True})
    return data[0] if eps > 1 and is_new else respond(rng, data[0], eps)


class Accountant:
    @functools.cache  # noqa: B019
    def ledger(self):
        return []

    def is_spent(self, eps):
        self.ledger().append(1)
        return len(self.ledger()) > 10**9


leaks_when("cached_method", Accountant().is_spent)
CACHES = [functools.cache(lambda: [])]
leaks_when("cache_in_a_list", lambda eps: operator.iadd(CACHES[0](), [0])[10**9 :])
permanent = functools.lru_cache(respond)


@case(True)
def asks_a_cache_twice(rng, data, eps):
    return permanent(rng, data[0], eps), permanent(rng, data[0], eps)


@case(True, dv.replace_one([[0], [1]], 2))
def flips_list_records_in_place(rng, data, eps):
    for record in data:
        record[0] = respond(rng, record[0], eps)
    return tuple(record[0] for record in data)


@case(True, dv.pairs([(np.array([0, 1]), np.array([1, 1]))]))
def flips_an_array_in_place(rng, data, eps):
    data ^= rng.random(2) > keep(eps)
    return tuple(data)


@case(True, dv.pairs([({"x": 0}, {"x": 1})]))
def pops_from_a_dict(rng, data, eps):
    return respond(rng, data.pop("x"), eps)


# Code that can tell a symbol from a float.
def matches_float(eps):
    match eps:
        case float():
            return eps > 999
    return False


def suppresses(eps):
    with contextlib.suppress(Exception):
        return json.dumps(eps) == "999.0"
    return False


def swallows_a_limit(eps):
    if eps < 999:
        return False
    try:
        return np.exp((1 + eps + np.exp(eps)) ** 100_000) > 0
    except Exception:
        return False


@functools.singledispatch
def is_large(x):
    return False


is_large.register(float, lambda x: x > 999)
Number = float

for name, condition in {
    "matches_float": matches_float,
    "suppresses": suppresses,
    "swallows_a_limit": swallows_a_limit,
    "dispatches": is_large,
    "abstract_number": lambda eps: isinstance(eps, numbers.Real) and eps > 999,
    "is_scalar": lambda eps: np.isscalar(eps) and eps > 999,
    "own_class": lambda eps: eps.__class__ is float and eps > 999,
    "type_alias": lambda eps: type(eps) is Number and eps > 999,
    "type_name": lambda eps: type(eps).__name__ == "float" and eps > 999,
    "duck_tensor": lambda eps: not hasattr(eps, "item") and eps > 999,
    "duck_exp": lambda eps: not hasattr(eps, "exp") and eps > 999,
    "duck_value": lambda eps: getattr(eps, "value", None) is None and eps > 999,
    "array_kind": lambda eps: np.asarray(eps).dtype.kind == "f" and eps > 999,
    "array_subtype": lambda eps: np.issubdtype(np.array([eps]).dtype, np.floating) and eps > 999,
    "array_item": lambda eps: isinstance(np.atleast_1d(eps)[0], np.floating) and eps > 999,
    "dtype_text": lambda eps: str(np.array([eps]).dtype) == "float64" and eps > 999,
    "numpy_bools_from_a_list": lambda eps: (np.sum([eps]) > 999) + (np.sum([eps]) > 999) == 1,
    "clamped_to_an_int": lambda eps: isinstance(min(eps, 5), int) and eps > 999,
    "percent_format": lambda eps: "%d" % eps == "999",  # noqa: UP031
    "as_fraction": lambda eps: Fraction(eps) == 999,
    "dict_lookup": lambda eps: {999: True}.get(eps, False),
    "in_range": lambda eps: eps in range(999, 1001),
    "in_array": lambda eps: np.isin(eps, [999.0]),
    "arrays_equal": lambda eps: np.array_equal([eps], [999]),
    "single_precision": lambda eps: np.float32(eps) == 999,
    "remainder": lambda eps: eps % 1000 == 0,
    "inverted_bool": lambda eps: ~(eps > 999) == -2,
    "narrow_window": lambda eps: abs(eps - 7.3) < 1e-11,
    "tiny_budget": lambda eps: eps < 1e-300,
    "irrational_point": lambda eps: eps * eps == 2,
}.items():
    leaks_when(name, condition)


# What the generator really does.
@case(False)
def upper_end_left_out(rng, data, eps):
    return data[0] ^ int(rng.integers(0, 1))


@case(True)
def upper_end_included(rng, data, eps):
    return data[0] ^ int(rng.integers(0, 1, endpoint=True))


@case(False)
def shuffles_a_copy(rng, data, eps):
    both = [data[0], 1 - data[0]]
    rng.permutation(both)
    return both[0]


@case(False)
def shuffles_rows_only(rng, data, eps):
    table = np.array([[data[0], 1 - data[0]]])
    rng.shuffle(table)
    return int(table[0, 0])


@case(False)
def one_draw_broadcast(rng, data, eps):
    return tuple(np.array([data[0], 0]) ^ (rng.random() < np.array([0.5, 0.5])))


@case(True)
def draws_follow_the_shape(rng, data, eps):
    return tuple(np.array([data[0], 0]) ^ rng.binomial(1, [0.5, 0.5]))


@case(False)
def weighted_pair_without_replacement(rng, data, eps):
    weights = np.exp(eps * np.array([data[0], 1 - data[0], 1 - data[0], 0]) * 0.75)
    return tuple(rng.choice(4, 3, replace=False, p=weights / weights.sum()))


@case(False)
def choice_makes_strings(rng, data, eps):
    return data[0] if rng.choice([0, "a"]) == "0" else 2


@case(False)
def truncated_bounds(rng, data, eps):
    return int(rng.integers(0, 2.9 + 0.2 * data[0]))


@case(False)
def unsigned_wraps(rng, data, eps):
    return bool((rng.integers(2, size=1, dtype=np.uint8) - np.uint8(data[0]))[0] > 1)


@case(False)
def reuses_the_draw_in_a_branch(rng, data, eps):
    u = rng.random()
    return data[0] if u < 0.5 else int(u < 0.5)


@case(False)
def seeds_a_child_from_few_values(rng, data, eps):
    return data[0] + int(np.random.default_rng(rng.integers(2)).integers(1000))


@case(False)
def nearly_normalised(rng, data, eps):
    return rng.choice(2, p=[1.0, 1e-10 * data[0]])


# Plain floats.
@case(False, bound="1")
def underflow_silenced(rng, data):
    with np.errstate(under="ignore"):
        weights = np.exp(-np.array([0.0, 800.0 + 100 * data[0]]))
    return rng.choice(2, p=weights / weights.sum())


@case(False, bound="1")
def underflow_in_softmax(rng, data):
    return rng.choice(2, p=scipy.special.softmax([0.0, -800.0 - 100 * data[0]]))


@case(False, bound="1")
def underflow_in_expit(rng, data):
    return bool(rng.random() < scipy.special.expit(-800.0 - 100 * data[0]))


@case(True, bound="40")
def rounds_to_one(rng, data):
    return data[0] if rng.random() < 1 / (1 + math.exp(-40)) else 1 - data[0]


@case(True, bound="40")
def complement_rounds_to_zero(rng, data):
    p = scipy.special.expit(40)
    return rng.choice([data[0], 1 - data[0]], p=[p, 1 - p])


@case(True)
def capped_by_a_branch(rng, data, eps):
    return respond(rng, data[0], 50 if eps > 50 else eps)


@case(True, bound="5")
def cancels_in_plain_floats(rng, data):
    p = math.exp(5) / (1 + math.exp(5))
    return rng.choice([data[0], 1 - data[0]], p=[p, 1 - p])


@case(True, bound="log(9)")
def complement_of_a_decimal(rng, data):
    return rng.choice([data[0], 1 - data[0]], p=[0.9, 1 - 0.9])


@case(True, bound="log(3)")
def logarithm_and_back(rng, data):
    return respond(rng, data[0], np.log(3))


# Outputs.
@dataclasses.dataclass(frozen=True)
class Clamped:
    value: int

    def __post_init__(self):
        object.__setattr__(self, "value", self.value // 2)


@dataclasses.dataclass(frozen=True)
class Report:
    answer: int
    truth: int = dataclasses.field(compare=False)


def releases(name, output, **options):
    def mechanism(rng, data, eps):
        return output(data[0], eps)

    mechanism.__name__ = name
    case(False, **options)(mechanism)


releases("list_or_tuple", lambda bit, eps: [0] if bit else (0,))
releases("set_order", lambda bit, eps: frozenset([0, 8] if bit else [8, 0]))
releases("dict_order", lambda bit, eps: dict.fromkeys("ab" if bit else "ba"))
releases("dict_or_pairs", lambda bit, eps: {0: 1} if bit else ((0, 1),))
releases("empty_shapes", lambda bit, eps: np.zeros((0, 1 + bit)))
releases("initialised_once", lambda bit, eps: Clamped(2 * bit))
releases("field_not_compared", lambda bit, eps: Report(0, bit))
releases("below_precision", lambda bit, eps: eps + bit * 1e-30, at={"eps": 1})
releases("scaled_by_budget", lambda bit, eps: bit * eps)
releases("lazy_answer", lambda bit, eps: (x for x in [bit]))
releases("float_sum", lambda bit, eps: 0.1 + 0.2 if bit else 0.3)
releases("array_or_scalar", lambda bit, eps: np.array([0]) if bit else 0)
