"""The exponential mechanism over four thresholds on three points."""

from fractions import Fraction
from itertools import product

import numpy as np

import dpverify as dv

Records = tuple[tuple[int, int], ...]
DOMAIN, THRESHOLDS = range(3), range(4)


def mistakes(records: Records) -> list[int]:
    return [sum((x >= r) != y for x, y in records) for r in THRESHOLDS]


def threshold_erm(rng: np.random.Generator, records: Records, eps: float) -> int:
    """A threshold, drawn with weight exp(-eps * n * risk / 2). Its mistakes are n * risk."""
    weights = np.exp(-eps * np.array(mistakes(records)) / 2)
    return int(rng.choice(len(weights), p=weights / weights.sum()))


def without_the_half(rng: np.random.Generator, records: Records, eps: float) -> int:
    return threshold_erm(rng, records, 2 * eps)


DATA = ((0, 0), (1, 1), (2, 0))
RECORDS = list(product(DOMAIN, (0, 1)))
REPLACE = dv.replace_one(RECORDS, size=3)

example = dv.Derivation("Private learning of a threshold", given="eps > 0")
example.say(
    "Threshold $r$ predicts 1 at the points from $r$ upwards. The records are $(0,0)$, $(1,1)$ "
    "and $(2,0)$, and the risk of a threshold is the share of them that it gets wrong."
)
example.value(
    "predictions of thresholds 0 to 3",
    [[int(x >= r) for x in DOMAIN] for r in THRESHOLDS],
    "((1, 1, 1), (0, 1, 1), (0, 0, 1), (0, 0, 0))",
)
example.value("mistakes", mistakes(DATA), "(2, 1, 2, 1)")
example.value("risks", [Fraction(k, len(DATA)) for k in mistakes(DATA)], "(2/3, 1/3, 2/3, 1/3)")

example.say(r"On $n$ records, a threshold of risk $R$ has weight $e^{-\varepsilon n R/2}$.")
example.step("exp(-3*eps*(2/3)/2) == exp(-eps)", "the weight for risk 2/3")
example.step("exp(-3*eps*(1/3)/2) == exp(-eps/2)", "the weight for risk 1/3")
example.weights(
    threshold_erm, DATA, "(exp(-eps), exp(-eps/2), exp(-eps), exp(-eps/2))", title="weights"
)
example.normalizer(threshold_erm, DATA, "2*exp(-eps) + 2*exp(-eps/2)", title="normalizer")
example.step("Z == 2*exp(-eps/2)*(1 + exp(-eps/2))", "take out the common factor")

example.say("Dividing each weight by the normalizer gives the probabilities.")
LOW, HIGH = "1/(2*(1 + exp(eps/2)))", "exp(eps/2)/(2*(1 + exp(eps/2)))"
example.probabilities(threshold_erm, DATA, (LOW, HIGH, LOW, HIGH), title="probabilities")
example.probability(
    threshold_erm, DATA, {0, 2}, "1/(1 + exp(eps/2))", name="A", title="mass of risk 2/3"
)
example.probability(
    threshold_erm, DATA, {1, 3}, "exp(eps/2)/(1 + exp(eps/2))", name="B", title="mass of risk 1/3"
)
example.step("A + B == 1", "the four probabilities sum to one")

example.say("The mechanism is private under both neighbour rules, and needs the half for that.")
example.pair_count(REPLACE, 3_240, title="ordered adjacent pairs, one of three records replaced")
example.private(threshold_erm, REPLACE, "eps", title="a record is replaced")
example.private(
    threshold_erm, dv.add_remove(RECORDS, max_size=3), "eps", title="a record is added or removed"
)
example.let("x", "exp(eps/2)")
example.worst_ratio(threshold_erm, REPLACE, "(3*x**3 + 1)/(3*x + 1)", title="worst ratio")
example.not_private(
    without_the_half, REPLACE, "eps", always=True, title="without the half in the weight"
)
