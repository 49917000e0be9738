"""Sparse vector and its wrong variants, numbered as in Lyu, Su and Li (PVLDB 2017)."""

from typing import Any

import numpy as np

import dpverify as dv

Answers = tuple[int, ...]
Rng = np.random.Generator


def scan(
    rng: Rng, answers: Answers, bar_scale: float, scale: float, cutoff: int
) -> tuple[bool, ...]:
    """Whether each noisy answer reaches one noisy threshold, until `cutoff` of them have."""
    bar, found = rng.laplace(0, bar_scale), []
    for answer in answers:
        found.append(bool(rng.laplace(answer, scale) >= bar))
        if sum(found) == cutoff:
            break
    return tuple(found)


def algorithm_1(rng: Rng, answers: Answers, eps: float) -> tuple[bool, ...]:
    return scan(rng, answers, 2 / eps, 4 / eps, cutoff=1)


def cutoff_two(rng: Rng, answers: Answers, eps: float) -> tuple[bool, ...]:
    return scan(rng, answers, 2 / eps, 8 / eps, cutoff=2)


def algorithm_2(rng: Rng, answers: Answers, eps: float) -> tuple[bool, ...]:
    """A cutoff of two, with the threshold drawn again after the first answer above it."""
    first = algorithm_1(rng, answers, eps / 2)
    return first + algorithm_1(rng, answers[len(first) :], eps / 2)


def algorithm_3(rng: Rng, answers: Answers, eps: float) -> tuple[Any, ...]:
    """Wrong: returns the noisy answer that reached the threshold."""
    bar = rng.laplace(0, 2 / eps)
    for position, answer in enumerate(answers):
        if (noisy := rng.laplace(answer, 2 / eps)) >= bar:
            return (*["below"] * position, noisy)
    return ("below",) * len(answers)


def algorithm_4(rng: Rng, answers: Answers, eps: float) -> tuple[bool, ...]:
    """Wrong: too little noise on the answers."""
    return scan(rng, answers, 4 / eps, 4 / (3 * eps), cutoff=1)


def algorithm_5(rng: Rng, answers: Answers, eps: float) -> tuple[bool, ...]:
    """Wrong: no noise on the answers, and no cutoff."""
    return scan(rng, answers, 2 / eps, 0, cutoff=len(answers))


def algorithm_6(rng: Rng, answers: Answers, eps: float) -> tuple[bool, ...]:
    """Wrong: no cutoff."""
    return scan(rng, answers, 2 / eps, 2 / eps, cutoff=len(answers))


THREE = dv.each_within((-1, 0, 1), size=3)
TWO, FOUR = (dv.each_within((0, 1), size) for size in (2, 4))
LATE = dv.pairs([((0, 0, 0, 0), (1, 1, 1, 0))])

example = dv.Derivation("Sparse vector", given="eps > 0")
example.section("The algorithm")
example.say(
    r"Add Laplace noise of scale $2/\varepsilon$ to the threshold 0, and of scale $4/\varepsilon$ "
    "to each answer. Say of each answer whether it reaches the threshold, and stop at the first "
    "that does. Between adjacent inputs every answer may move by 1."
)
example.probability(
    algorithm_1,
    (0, 1),
    (False, True),
    "1/2 + exp(-eps/2)/6 - 7*exp(-eps/4)/16 - exp(-3*eps/4)/48",
    name="P",
    title="below, then above, on the answers 0 and 1",
)
example.probability(
    algorithm_1,
    (1, 1),
    (False, True),
    "(32*exp(eps/4) - 22 - 3*eps)/(48*exp(eps/2))",
    name="Q",
    title="the same on the answers 1 and 1",
)
example.step("Q <= P <= exp(eps)*Q", "the two are within the bound of each other")
example.private(algorithm_1, THREE, "eps", title="Algorithm 1, on every adjacent pair")
example.say("To go on to a second answer above the threshold, double the noise.")
example.private(cutoff_two, FOUR, "eps", title="Algorithm 1 with a cutoff of two")
example.private(algorithm_2, FOUR, "eps", title="Algorithm 2, which redraws the threshold")

example.section("Published variants that are wrong")
example.say("Algorithm 3 returns the noisy answer, which shows that the threshold lies below it.")
example.not_private(algorithm_3, LATE, "eps", at={"eps": 1}, title="Algorithm 3")
example.say(
    r"Algorithm 4 adds too little noise to the answers. Its true bound is $7\varepsilon/4$."
)
example.not_private(algorithm_4, TWO, "eps", title="Algorithm 4")
example.private(algorithm_4, THREE, "7*eps/4", title="Algorithm 4, with the larger bound")
example.say("Algorithm 5 adds none, so two equal answers can never fall on different sides.")
example.worst_ratio(algorithm_5, TWO, "oo", title="Algorithm 5 has no finite bound")
example.not_private(algorithm_5, TWO, "eps", title="Algorithm 5")
example.say("Algorithm 6 never stops. Two answers hide the fault, and more show it.")
example.private(algorithm_6, TWO, "eps", title="Algorithm 6 on two answers")
example.not_private(algorithm_6, FOUR, "eps", title="Algorithm 6 on four")
