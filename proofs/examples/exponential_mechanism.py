"""The exponential mechanism is private, for any number of outcomes and all real scores."""

import math

import numpy as np

import dpverify as dv


def select(rng: np.random.Generator, scores: tuple[float, ...], eta: float) -> int:
    weights = np.exp(-eta * np.array(scores))
    return int(rng.choice(len(weights), p=weights / weights.sum()))


def near_the_mean(rng: np.random.Generator, records: tuple[float, ...], eps: float) -> float:
    """A point of a grid, scored by its distance from the mean of records in [0, 1]."""
    grid = np.linspace(0, 1, 5)
    scores = len(records) * np.abs(grid - np.mean(records))
    return float(grid[select(rng, tuple(scores), eps / 2)])


example = dv.Derivation(
    "The exponential mechanism", given=["eta > 0", "1 <= m <= k"], integers=["k", "m"]
)
example.say(
    r"There are $k$ outcomes. Outcome $i$ has score $s_i$ on one input and $u_i$ on its neighbour, "
    r"and is drawn with weight $e^{-\eta s_i}$. Let $p$ and $q$ be the two probabilities of any "
    "one outcome $m$."
)
example.let("Z_s", "Sum(exp(-eta*s[i]), (i, 1, k))")
example.let("Z_u", "Sum(exp(-eta*u[i]), (i, 1, k))")
example.let("p", "exp(-eta*s[m])/Z_s")
example.let("q", "exp(-eta*u[m])/Z_u")
example.step("0 < p <= 1", "a sum is at least one term")

example.section("Scores that move either way", given="All(Abs(s[i] - u[i]) <= Delta, (i, 1, k))")
example.step("exp(-eta*s[m]) <= exp(eta*Delta)*exp(-eta*u[m])", "the weight")
example.step("Z_u <= exp(eta*Delta)*Z_s", "term by term")
example.step("exp(-2*eta*Delta)*q <= p <= exp(2*eta*Delta)*q", "one factor from each")

example.section("Scores that all move one way", given="All(0 <= s[i] - u[i] <= Delta, (i, 1, k))")
example.say("Now the weight and the normalizer fall together, so only one of them raises a ratio.")
example.step("Z_s <= Z_u <= exp(eta*Delta)*Z_s", "term by term")
example.step("exp(-eta*Delta)*q <= p <= exp(eta*Delta)*q", "one factor in all")

example.section("The code, on all real scores")
SCORES = dv.each_within(dv.box(-math.inf, math.inf), size=5)
example.private(select, SCORES, "2*eta", title="five scores, each moving by at most 1")
example.not_private(select, SCORES, "eta", title="the factor 2 is needed")
example.private(
    near_the_mean, dv.replace_one(dv.box(0, 1), size=6), "eps", title="the mean of six records"
)
