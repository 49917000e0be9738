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
    "On the points 0, 1 and 2, threshold $r$ predicts the label 1 from $r$ upwards. The records "
    "are $(0,0)$, $(1,1)$ and $(2,0)$, each a point and its label. The risk of a threshold is the "
    "share of the records that it gets wrong."
)
example.table("threshold", THRESHOLDS)
example.value(
    "predictions",
    [[int(x >= r) for x in DOMAIN] for r in THRESHOLDS],
    "((1, 1, 1), (0, 1, 1), (0, 0, 1), (0, 0, 0))",
)
example.value("mistakes", mistakes(DATA), "(2, 1, 2, 1)")
example.value("risk", [Fraction(k, len(DATA)) for k in mistakes(DATA)], "(2/3, 1/3, 2/3, 1/3)")

example.say(
    "On $n$ records, the exponential mechanism gives a threshold of risk $R$ the weight "
    r"$\exp(-n \varepsilon R/2)$. With three records, that is"
)
example.step("exp(-3*eps*(2/3)/2) == exp(-eps)", "weight of risk 2/3")
example.step("exp(-3*eps*(1/3)/2) == exp(-eps/2)", "weight of risk 1/3")
example.say("Each risk occurs twice, so the weights add up to")
example.normalizer(threshold_erm, DATA, "2*exp(-eps) + 2*exp(-eps/2)", title="normalizer")
example.step("Z == 2*exp(-eps/2)*(1 + exp(-eps/2))", "take out the common factor")

example.say(r"Divide each weight by $Z$, and multiply through by $e^{\varepsilon}$:")
LOW, HIGH = "1/(2*(1 + exp(eps/2)))", "exp(eps/2)/(2*(1 + exp(eps/2)))"
example.table("threshold", THRESHOLDS)
example.weights(
    threshold_erm, DATA, "(exp(-eps), exp(-eps/2), exp(-eps), exp(-eps/2))", title="weight"
)
example.probabilities(threshold_erm, DATA, (LOW, HIGH, LOW, HIGH), title="probability")
example.say("The two worse thresholds together have probability $A$, and the two better ones $B$:")
example.probability(
    threshold_erm, DATA, {0, 2}, "1/(1 + exp(eps/2))", name="A", title="mass of risk 2/3"
)
example.probability(
    threshold_erm, DATA, {1, 3}, "exp(eps/2)/(1 + exp(eps/2))", name="B", title="mass of risk 1/3"
)
example.step("A + B == 1", "the probabilities sum to one")

example.section("Privacy")
example.say("Now let each of the three records be any of the six labelled points.")
example.pair_count(REPLACE, 3_240, title="the number of ordered pairs that differ in one record")
example.private(threshold_erm, REPLACE, "eps", title="a record is replaced")
example.private(
    threshold_erm, dv.add_remove(RECORDS, max_size=3), "eps", title="a record is added or removed"
)
example.say("Even three records come close to the bound.")
example.let("x", "exp(eps/2)")
example.worst_ratio(threshold_erm, REPLACE, "(3*x**3 + 1)/(3*x + 1)", title="worst ratio")
example.not_private(
    without_the_half, REPLACE, "eps", always=True, title="the half in the weight is needed"
)
example.plot_pair(threshold_erm, DATA, (*DATA[:2], (2, 1)))
example.plot_loss(threshold_erm, REPLACE, "eps")
