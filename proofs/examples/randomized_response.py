"""Warner's randomized response: each person reports a bit, and sometimes lies."""

import numpy as np

import dpverify as dv

Bits = tuple[int, ...]


def respond(rng: np.random.Generator, bits: Bits, p: float) -> Bits:
    """Each bit is kept with probability p."""
    return tuple(bit if rng.random() < p else 1 - bit for bit in bits)


def calibrated(rng: np.random.Generator, bits: Bits, eps: float) -> Bits:
    return respond(rng, bits, np.exp(eps) / (1 + np.exp(eps)))


ONE, THREE = (dv.replace_one((0, 1), size) for size in (1, 3))

example = dv.Derivation("Randomized response")
example.section("Any chance of the truth", given="1/2 < p < 1")
example.say(
    "Each person tells the truth with probability $p$, and otherwise reports the other bit."
)
example.probabilities(respond, (0,), "(p, 1 - p)", title="the reports of a person whose bit is 0")
example.ratio(respond, (0,), (1,), (0,), "p/(1 - p)", name="R", title="the odds of the truth")
example.step("1/R < 1 < R", "a lie has the inverse ratio, which is smaller")
example.say("The other people's reports do not change, so they cancel from the ratio.")
example.worst_ratio(respond, THREE, "p/(1 - p)", title="worst ratio for three people")
example.private(respond, THREE, "log(p/(1 - p))", title="so the bound is the log odds")
example.private(respond, THREE, "log(3)", at={"p": 0.75}, title="the survey with two coins")

example.section("Calibrated to a bound", given="eps > 0")
example.let("q", "exp(eps)/(1 + exp(eps))")
example.step("log(q/(1 - q)) == eps", "this chance of the truth has the log odds that we want")
example.private(calibrated, THREE, "eps", title="it meets the bound")
example.not_private(calibrated, ONE, "0.99*eps", always=True, title="and no smaller one")
example.say(r"At half the bound only the true report exceeds it, and its excess is $\delta$.")
example.let("excess", "q - exp(eps/2)*(1 - q)")
example.private(calibrated, THREE, "eps/2", "excess", title="half the bound, with that delta")
