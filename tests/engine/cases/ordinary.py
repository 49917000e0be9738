"""Mechanisms as lecturers and library authors write them. Each meets its bound, and not half."""

import bisect
import dataclasses
import enum
import functools
import itertools
import logging
import math
import statistics
import warnings
from collections import Counter
from fractions import Fraction
from math import exp

import numpy as np
import scipy.special
import scipy.stats
from scipy.special import expit, logsumexp, softmax

import dpverify as dv

from . import helpers

BIT = dv.replace_one([0, 1], 1)
BITS = dv.replace_one([0, 1], 2)
THREE = dv.replace_one([0, 1, 2], 1)
SCORES = dv.each_within([0, 1], 3)
CASES = []
LOG = logging.getLogger(__name__)


def case(space=BIT, bound="eps", **options):
    def register(function):
        CASES.append((function, space, bound, options))
        return function

    return register


def respond(rng, bit, eps):
    return bit if rng.random() < 1 / (1 + np.exp(-eps)) else 1 - bit


@case(bound="log(3)")
def two_coins(rng, data):
    return data[0] if rng.integers(2) else rng.integers(2)


@case(bound="log(3)")
def coins_by_name(rng, data):
    if rng.choice(["heads", "tails"]) == "heads":
        return "yes" if data[0] else "no"
    return rng.choice(["yes", "no"])


@case(bound="log(3)")
def exact_fraction(rng, data):
    return data[0] ^ (rng.random() < Fraction(1, 4))


@case(bound="log(p/(1-p))", given="1/2 < p < 1")
def warner(rng, data, p):
    return data[0] if rng.binomial(1, p) else 1 - data[0]


@case(bound="log(p/q)", given=["q < p", "p < 1", "p + q <= 1"])
def two_rates(rng, data, p, q):
    return int(rng.random() < (p if data[0] else q))


@case(THREE, "2*log((2 - f)/f)", given="f < 1")
def rappor(rng, data, f):
    bits = np.eye(3, dtype=int)[data[0]]
    return tuple(np.where(rng.random(3) < f, rng.integers(2, size=3), bits))


@case(THREE)
def k_ary(rng, data, epsilon):
    p = np.full(3, 1 / (exp(epsilon) + 2))
    p[data[0]] *= exp(epsilon)
    return rng.choice(3, p=p)


@case(THREE)
def unary_encoding(rng, data, eps):
    p = np.ones(3) / (np.exp(eps) + 1)
    p[data[0]] = 0.5
    return rng.binomial(1, p)


@case(THREE)
def identity_matrix(rng, data, eps):
    kernel = np.eye(3) * (np.exp(eps) - 1) + 1
    kernel /= kernel.sum(axis=1, keepdims=True)
    return rng.choice(3, p=kernel[data[0]])


@case(SCORES)
def stabilised(rng, data, eps):
    scores = eps * np.asarray(data, dtype=float) / 2
    scores -= scores.max()
    weights = np.exp(scores)
    return rng.choice(len(data), p=weights / weights.sum())


@case(SCORES)
def scipy_softmax(rng, data, eps):
    return rng.choice(3, p=softmax(eps / 2 * np.array(data)))


@case(SCORES)
def log_space(rng, data, eps):
    logits = eps / 2 * np.array(data)
    return rng.choice(3, p=np.exp(logits - logsumexp(logits)))


@case(SCORES)
def log_softmax(rng, data, eps):
    return rng.choice(3, p=np.exp(scipy.special.log_softmax(eps / 2 * np.array(data))))


@case(SCORES)
def inverse_cdf(rng, data, eps):
    weights = np.exp(eps * np.array(data) / 2)
    return int(np.searchsorted(np.cumsum(weights / weights.sum()), rng.random()))


@case(SCORES)
def roulette(rng, data, eps):
    running = list(itertools.accumulate(math.exp(eps * x / 2) for x in data))
    return bisect.bisect(running, rng.random() * running[-1])


@case(SCORES)
def one_norm(rng, data, eps):
    weights = np.exp([eps * x / 2 for x in data])
    return rng.choice(3, p=weights / np.linalg.norm(weights, 1))


@case(SCORES)
def permute_and_flip(rng, data, eps):
    for i in rng.permutation(len(data)):
        if rng.random() <= np.exp(eps * (data[i] - max(data)) / 2):
            return i


@case(SCORES)
def helper_module(rng, data, eps):
    return rng.choice(3, p=helpers.normalised([exp(eps * x / 2) for x in data]))


@case(SCORES, "eps/2", at={"k": 2})
def top_k(rng, data, eps, k: int):
    left, chosen = list(range(3)), []
    for _ in range(k):
        weights = np.exp([eps * data[i] / (2 * k) for i in left])
        chosen.append(left.pop(rng.choice(len(left), p=weights / weights.sum())))
    return chosen


@case(dv.add_remove(["cat", "dog"], 2))
def most_common(rng, data, eps):
    counts = Counter(data)
    weights = {name: exp(eps * counts[name]) for name in ("cat", "dog")}
    total = sum(weights.values())
    return rng.choice(list(weights), p=[w / total for w in weights.values()])


@case(BITS)
def truncated_geometric(rng, data, eps):
    alpha, count = np.exp(-eps), sum(data)
    p = [alpha ** abs(k - count) * (1 if k in (0, 2) else 1 - alpha) for k in range(3)]
    return rng.choice(3, p=np.array(p) / (1 + alpha))


@case(BITS)
def shuffled(rng, data, eps):
    reports = [respond(rng, bit, eps) for bit in data]
    rng.shuffle(reports)
    return reports


@case(BITS)
def histogram(rng, data, eps):
    counts = Counter(respond(rng, bit, eps) for bit in data)
    return {bit: counts[bit] for bit in (0, 1)}


@case(BITS)
def mean_report(rng, data, eps):
    return statistics.mean(respond(rng, bit, eps) for bit in data)


@case(BITS)
def vectorised(rng, data, eps):
    bits = np.array(data)
    flips = rng.random(bits.shape) > expit(eps)
    return np.logical_xor(bits, flips).astype(bits.dtype)


@case(BITS, "log(1 + (exp(eps) - 1)/2)*2")
def subsampled(rng, data, eps):
    return respond(rng, rng.choice(data), eps), respond(rng, rng.choice(data), eps)


@case(bound="a + b")
def composed(rng, data, a, b):
    return respond(rng, data[0], a), respond(rng, data[0], b)


@case(dv.replace_one([-1.0, 0.0, 0.5, 1.0], 1))
def duchi(rng, data, eps):
    return 1 if rng.random() < 0.5 + data[0] * math.tanh(eps / 2) / 2 else -1


@case(bound="eps*log(2)")
def base_two(rng, data, eps):
    return rng.choice([data[0], 1 - data[0]], p=np.array([2**eps, 1]) / (2**eps + 1))


@case()
def imports_inside(rng, data, eps):
    import math

    return data[0] ^ (rng.random() > 1 / (1 + math.exp(-eps)))


@case()
def validates(rng, data, eps):
    if not isinstance(eps, int | float) or not 0 < eps < float("inf") or math.isnan(eps):
        raise ValueError(f"bad budget {eps}")
    LOG.debug("budget %s", eps)
    return respond(rng, data[0], float(eps))


@case()
def warns(rng, data, eps):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if eps > 10:
            warnings.warn("a large budget", stacklevel=1)
    return respond(rng, data[0], eps)


@case()
def prints(rng, data, eps):
    print("budget", eps)
    return respond(rng, data[0], eps)


@case()
def unwraps_tensors(rng, data, eps):
    return respond(rng, data[0], eps.item() if hasattr(eps, "item") else eps)


@case()
def capped_against_overflow(rng, data, eps):
    return respond(rng, data[0], min(eps, 700))


@case(SCORES, "1")
def default_budget(rng, data, eps=1.0):
    weights = np.exp(eps * np.array(data) / 2)
    return rng.choice(3, p=weights / weights.sum())


@case(SCORES, "1.1")
def scores_far_apart(rng, data):
    weights = np.exp((np.array(data) - [0, 100, 200]) / 2)
    return rng.choice(3, p=weights / weights.sum())


@case(THREE)
def filled_empty_array(rng, data, eps):
    weights = np.empty(3)
    for i in range(3):
        weights[i] = exp(eps * (i == data[0]))
    return rng.choice(3, p=weights / np.sum(weights))


@case(SCORES)
def folded_log_sum(rng, data, eps):
    logits = eps / 2 * np.array(data)
    return rng.choice(3, p=np.exp(logits - np.logaddexp.reduce(logits)))


@case()
def capped(rng, data, eps):
    return respond(rng, data[0], np.clip(eps, 0, 20))


@case()
def scipy_bernoulli(rng, data, eps):
    return data[0] ^ int(scipy.stats.bernoulli.rvs(expit(-eps), random_state=rng))


@functools.lru_cache
def cached_rate(eps):
    return helpers.keep_probability(eps)


@functools.cache
def cached_scores(bit):
    return np.array([1.0 - bit, bit])


@case()
def caches_by_budget(rng, data, eps):
    return data[0] ^ (rng.random() > cached_rate(eps))


@case()
def caches_by_data(rng, data, eps):
    weights = np.ones(2)
    weights *= np.exp(eps * cached_scores(data[0]))
    return rng.choice(2, p=weights / weights.sum())


def checked(function):
    @functools.wraps(function)
    def wrapper(*args, **keywords):
        assert args[2] > 0
        return function(*args, **keywords)

    return wrapper


@case()
@checked
def decorated(rng, data, eps):
    return respond(rng, data[0], eps)


class Answer(enum.Enum):
    NO, YES = 0, 1


@dataclasses.dataclass
class Binary:
    epsilon: float
    rng: np.random.Generator

    @functools.cached_property
    def rate(self):
        return helpers.keep_probability(self.epsilon)

    def randomise(self, bit):
        return Answer(bit if self.rng.random() < self.rate else 1 - bit)


@case()
def library_class(rng, data, eps):
    return Binary(eps, rng).randomise(data[0])


@dataclasses.dataclass(frozen=True)
class Person:
    smokes: bool


@case(dv.replace_one([Person(True), Person(False)], 1))
def record_objects(rng, data, eps):
    return Person(bool(respond(rng, data[0].smokes, eps)))


@case(dv.replace_one([{"age": 20}, {"age": 70}], 2))
def record_dicts(rng, data, eps):
    return sum(respond(rng, int(row["age"] > 65), eps) for row in data)


@case(dv.pairs([("AC", "AG")]))
def strings(rng, data, eps):
    return "".join("CG"[respond(rng, int(x == "G"), eps)] for x in data)


@case(BITS)
def numpy_vectorize(rng, data, eps):
    return np.vectorize(lambda bit: respond(rng, bit, eps), otypes=[int])(data)


@case()
def ignores_log_of_zero(rng, data, eps):
    with np.errstate(divide="ignore"):
        prior = np.log([1, 1, 0])
    weights = np.exp(prior + eps * np.eye(3)[data[0]])
    return rng.choice(3, p=weights / weights.sum())
