"""The Laplace mechanism on a count and on a histogram, and its twin on the integers."""

from typing import Any

import numpy as np

import dpverify as dv


def noisy_count(rng: np.random.Generator, bits: tuple[int, ...], eps: float) -> float:
    return sum(bits) + rng.laplace(0, 1 / eps)


def noisy_histogram(rng: np.random.Generator, labels: tuple[int, ...], eps: float) -> Any:
    counts = [labels.count(label) for label in range(3)]
    return counts + rng.laplace(0, 1 / eps, size=3)


def shared_noise(rng: np.random.Generator, labels: tuple[int, ...], eps: float) -> Any:
    """Wrong: one draw serves for every count."""
    return np.array([labels.count(label) for label in range(3)]) + rng.laplace(0, 1 / eps)


def geometric_count(rng: np.random.Generator, bits: tuple[int, ...], eps: float) -> int:
    p = 1 - np.exp(-eps)
    return int(sum(bits) + rng.geometric(p) - rng.geometric(p))


def is_positive(rng: np.random.Generator, bits: tuple[int, ...], eps: float) -> bool:
    return noisy_count(rng, bits, eps) > 0


BITS = dv.replace_one((0, 1), size=4)
JOINING = dv.add_remove(range(3), max_size=3)
CHANGING = dv.replace_one(range(3), size=3)

example = dv.Derivation("The Laplace mechanism", given="eps > 0")
example.section("A count")
example.say(
    r"One person moves a count by at most 1. With noise of scale $1/\varepsilon$, the output $y$ "
    r"has density $\frac{\varepsilon}{2} e^{-\varepsilon |y - a|}$ when the count is $a$."
)
example.step("Abs(y - b) - Abs(y - a) <= Abs(a - b)", "the triangle inequality")
example.step(
    "exp(-eps*Abs(y - a))/exp(-eps*Abs(y - b)) <= exp(eps)",
    "so the densities of adjacent counts are close",
    given="-1 <= a - b <= 1",
)
example.private(noisy_count, BITS, "eps", title="the count is private")
example.say("The bound is reached by every output that lies beyond both counts.")
example.probability(is_positive, (0, 1), False, "exp(-eps)/2", title="a count of 1 falls below 0")
example.worst_ratio(noisy_count, BITS, "exp(eps)", title="worst ratio of the count")
example.private(noisy_count, BITS, "eps/2", "1 - exp(-eps/4)", title="half the bound costs a delta")

example.section("A histogram")
example.say("A person who joins moves one count. A person who changes label moves two.")
example.private(noisy_histogram, JOINING, "eps", title="one person added or removed")
example.worst_ratio(noisy_histogram, CHANGING, "exp(2*eps)", title="one person replaced")
example.say("Each count needs a draw of its own. Otherwise the differences of counts are exact.")
example.not_private(shared_noise, JOINING, "100*eps", title="shared noise is not private")

example.section("On the integers")
example.say("The difference of two geometric draws has the same ratios, and keeps a count whole.")
example.worst_ratio(geometric_count, BITS, "exp(eps)", title="worst ratio with geometric noise")
