"""Permute-and-flip (McKenna and Sheldon, 2020), and noisy max with exponential noise."""

import numpy as np

import dpverify as dv

Scores = tuple[int, ...]


def permute_and_flip(rng: np.random.Generator, scores: Scores, eps: float) -> int:
    """A best score is never refused, so some candidate is accepted."""
    chances = np.exp(eps * (np.array(scores) - max(scores)) / 2)
    return int(next(i for i in rng.permutation(len(scores)) if rng.random() < chances[i]))


def exponential_noise(rng: np.random.Generator, scores: Scores, eps: float) -> int:
    return int(np.argmax(scores + rng.exponential(2 / eps, size=len(scores))))


def exponential_mechanism(rng: np.random.Generator, scores: Scores, eps: float) -> int:
    weights = np.exp(eps * np.array(scores) / 2)
    return int(rng.choice(len(scores), p=weights / weights.sum()))


SCORES = (-2, -1, 0)
THREE = dv.each_within((-1, 0, 1), size=3)
CHANCES = "(a*(1/2 - b/6), b*(1/2 - a/6), 1 - (a + b)/2 + a*b/3)"

example = dv.Derivation("Permute-and-flip", given="eps > 0")
example.say(
    "Visit the candidates in random order. Accept one whose score is $g$ below the best with "
    r"probability $e^{-\varepsilon g/2}$. Take the scores $-2$, $-1$ and $0$."
)
example.let("a", "exp(-eps)")
example.let("b", "exp(-eps/2)")
example.say(
    "The first candidate comes first in two of the six orders, and right after the second "
    "candidate in one. In the other three, the best is accepted before it."
)
example.step("a*(2/6 + (1 - b)/6) == a*(1/2 - b/6)", "so this is its chance")
example.probabilities(permute_and_flip, SCORES, CHANCES, title="the chance of each candidate")
example.probabilities(exponential_noise, SCORES, CHANCES, title="exponential noise gives the same")
example.private(permute_and_flip, THREE, "eps", title="it is private")
example.worst_ratio(permute_and_flip, THREE, "exp(eps)", title="and uses the whole bound")

example.say("It picks the best candidate more often than the exponential mechanism does.")
example.probability(
    permute_and_flip, SCORES, 2, "1 - (a + b)/2 + a*b/3", name="F", title="the best"
)
example.probability(
    exponential_mechanism, SCORES, 2, "1/(1 + a + b)", name="M", title="the best, by weights"
)
example.step("F > M", "at every privacy level")
