"""Report noisy max, with Laplace, Gumbel and normal noise."""

import numpy as np

import dpverify as dv

Scores = tuple[int, ...]


def noisy_max(rng: np.random.Generator, scores: Scores, eps: float) -> int:
    return int(np.argmax(rng.laplace(scores, 2 / eps)))


def half_the_noise(rng: np.random.Generator, scores: Scores, eps: float) -> int:
    """Enough when all scores move the same way, as counts do, but not otherwise."""
    return noisy_max(rng, scores, 2 * eps)


def with_the_score(rng: np.random.Generator, scores: Scores, eps: float) -> float:
    """Wrong: returns the largest noisy score, rather than its position."""
    return max(rng.laplace(score, 2 / eps) for score in scores)


def gumbel_max(rng: np.random.Generator, scores: Scores, eps: float) -> int:
    return int(np.argmax(rng.gumbel(scores, 2 / eps)))


def gaussian_max(rng: np.random.Generator, scores: Scores, eps: float) -> int:
    return int(np.argmax(rng.normal(scores, 2 / eps)))


THREE = dv.each_within((-1, 0, 1), size=3)
VOTES = dv.add_remove(range(3), max_size=3, statistic=lambda vote: np.eye(3, dtype=int)[vote])

example = dv.Derivation("Report noisy max", given="eps > 0")
example.section("Laplace noise")
example.say(
    r"Add noise of scale $2/\varepsilon$ to each score, and report which is largest. Between "
    "adjacent inputs every score may move by 1, so the gap between two may move by 2."
)
example.probability(
    noisy_max, (0, 1), 0, "(4 + eps)*exp(-eps/2)/8", name="P", title="the lower of two scores wins"
)
example.step("(1 - P)/P <= exp(eps)", "swapping the two scores keeps the bound")
example.private(noisy_max, THREE, "eps", title="three scores")
example.say("Half the noise is enough for votes, where one person raises one count and no other.")
example.private(half_the_noise, VOTES, "eps", title="half the noise, on votes")
example.not_private(half_the_noise, THREE, "eps", title="but not on any scores")
example.say("Only the position may be reported. The score itself depends on every draw.")
example.not_private(
    with_the_score, dv.pairs([((0, 0, 0), (1, 1, 1))]), "eps", title="reporting the score fails"
)

example.section("Gumbel noise")
example.say("With Gumbel noise, this is the exponential mechanism.")
example.let("Z", "exp(-eps/2) + 1 + exp(eps/2)")
example.probabilities(gumbel_max, (-1, 0, 1), "(exp(-eps/2)/Z, 1/Z, exp(eps/2)/Z)")
example.private(gumbel_max, THREE, "eps", title="three scores, Gumbel noise")

example.section("Normal noise")
example.say(
    r"Normal noise gives no pure bound in general. On these scores it depends on $\varepsilon$."
)
example.private(gaussian_max, THREE, "eps", at={"eps": 0.5}, title="it holds at one half")
example.not_private(gaussian_max, THREE, "eps", at={"eps": 1}, title="and fails at one")
