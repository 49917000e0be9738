"""The Gaussian mechanism: no pure bound, the classical calibration, and the exact delta."""

import numpy as np

import dpverify as dv

Bits = tuple[int, ...]


def noisy_count(rng: np.random.Generator, bits: Bits, sigma: float) -> float:
    return sum(bits) + rng.normal(0, sigma)


def classical(rng: np.random.Generator, bits: Bits, eps: float, delta: float) -> float:
    return noisy_count(rng, bits, np.sqrt(2 * np.log(1.25 / delta)) / eps)


BITS = dv.replace_one((0, 1), size=3)

example = dv.Derivation("The Gaussian mechanism")
example.section("No pure bound", given="sigma > 0")
example.say(r"Add normal noise of deviation $\sigma$ to a count. Compare the counts 1 and 0.")
example.step(
    "log(exp(-(y - 1)**2/(2*sigma**2))/exp(-y**2/(2*sigma**2))) == (2*y - 1)/(2*sigma**2)",
    "the privacy loss of an output grows without limit",
)
example.worst_ratio(noisy_count, BITS, "oo", title="so no ratio bounds the densities")

example.section("The classical calibration", given=["0 < eps < 1", "0 < delta < 1/2"])
example.say(
    r"Take $\sigma = c/\varepsilon$ with $c^2 = 2\ln(1.25/\delta)$. The loss exceeds $\varepsilon$ "
    r"only when the noise is more than $z = c - \varepsilon/(2c)$ deviations, and the chance of "
    r"that is at most $e^{-z^2/2}/2$."
)
example.step("(c - eps/(2*c))**2 >= c**2 - eps", "drop a square from the exponent", given="c > 0")
example.step("exp(-(2*log(1.25/delta) - eps)/2)/2 <= delta", "so the tail is below delta")
example.private(classical, BITS, "eps", "delta", title="the calibration is private")

example.section("The exact delta", given="sigma > 0")
example.say(
    r"The least $\delta$ is the mass of the outputs whose loss exceeds $\varepsilon$, less "
    r"$e^\varepsilon$ times their mass on the other input. Take $\sigma = 2$ and $\varepsilon = 1$."
)
example.let("least", "(erfc(7/(4*sqrt(2))) - E*erfc(9/(4*sqrt(2))))/2")
example.step("0.00682 < least < 0.00683", "its value")
example.private(noisy_count, BITS, 1, "0.00683", at={"sigma": 2}, title="it is enough")
