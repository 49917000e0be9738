"""Randomized weighted majority with two experts and three rounds."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

import dpverify as dv

Losses = tuple[tuple[float, ...], ...]


def draw(rng: np.random.Generator, losses: Losses, eta: float, t: int) -> int:
    """The expert for round t, drawn with weight exp(-eta * its total loss before t)."""
    totals = [sum(row[i] for row in losses[: t - 1]) for i in range(len(losses[0]))]
    weights = np.exp(-eta * np.array(totals))
    return int(rng.choice(len(weights), p=weights / weights.sum()))


def in_round(t: int) -> Callable[..., Any]:
    def mechanism(rng: np.random.Generator, losses: Losses, eta: float) -> int:
        return draw(rng, losses, eta, t)

    mechanism.__name__ = f"round_{t}"
    return mechanism


def transcript(rng: np.random.Generator, losses: Losses, eta: float) -> tuple[int, ...]:
    return tuple(draw(rng, losses, eta, t + 1) for t in range(len(losses)))


ROUNDS = {"one": in_round(1), "two": in_round(2), "three": in_round(3)}
THIRD = ROUNDS["three"]
ZERO = ((0, 0), (0, 0), (0, 0))
REPLACED = ((0, 0), (1, 0), (0, 0))
INPUTS = {"all-zero": ZERO, "replaced": REPLACED}
BINARY = dv.replace_one(product((0, 1), repeat=2), size=3)
HALVES = dv.replace_one(product((0, 0.5, 1), repeat=2), size=3)
GRIDS = {"losses 0 and 1": BINARY, "losses 0, 1/2 and 1": HALVES}
EXPERTS = ("0", "1")

example = dv.Derivation("Randomized weighted majority", given="eta > 0")
example.say(
    r"Experts 0 and 1 play three rounds. In each, an expert is drawn with weight $e^{-\eta L}$, "
    "where $L$ is its total loss so far. Two sequences of losses are adjacent when one round's "
    "loss vector is replaced."
)
example.say("We compare the all-zero input with the one that has $(1,0)$ in round two instead.")
differing = sum(a != b for a, b in zip(ZERO, REPLACED, strict=True))
example.value("the number of rounds in which they differ", differing, 1)

example.say("Neither input has shown a loss before round two, so the first two draws are uniform:")
example.table("expert", EXPERTS)
for when, which in product(("one", "two"), INPUTS):
    title = f"round {when}, {which} input"
    example.probabilities(ROUNDS[when], INPUTS[which], "(1/2, 1/2)", title=title)

example.say("By round three, the replaced loss has lowered expert 0's weight:")
example.table("expert", EXPERTS)
example.weights(THIRD, ZERO, "(1, 1)", title="weight, all-zero input")
example.weights(THIRD, REPLACED, "(exp(-eta), 1)", title="weight, replaced input")
example.probabilities(THIRD, ZERO, "(1/2, 1/2)", title="probability, all-zero input")
example.probabilities(
    THIRD,
    REPLACED,
    "(1/(1 + exp(eta)), exp(eta)/(1 + exp(eta)))",
    title="probability, replaced input",
)
example.say(r"For the last row, divide the weights by their sum and multiply by $e^\eta/e^\eta$:")
example.step(
    "(exp(-eta)/(1 + exp(-eta)), 1/(1 + exp(-eta))) == (1/(1 + exp(eta)), exp(eta)/(1 + exp(eta)))",
    "normalize",
)
example.say("So expert 0 is $R$ times as likely on the all-zero input as on the other:")
example.ratio(
    THIRD, ZERO, REPLACED, 0, "(1/2)/(1/(1 + exp(eta)))", name="R", title="ratio for expert 0"
)
example.step("R == (1 + exp(eta))/2 <= exp(2*eta)", "the ratio is within the bound")
example.plot_pair(THIRD, ZERO, REPLACED)

example.section("Every adjacent pair")
example.say("The same bound holds for each round's draw, on every adjacent pair.")
example.pair_count(BINARY, 576, title="the number of ordered pairs with losses 0 and 1")
example.pair_count(HALVES, 17_496, title="the number with losses 0, 1/2 and 1")
for (grid, space), (when, mechanism) in product(GRIDS.items(), ROUNDS.items()):
    example.private(mechanism, space, "2*eta", title=f"round {when}, {grid}")
example.say(r"The constant 2 cannot be lowered, since the worst loss approaches $2\eta - \ln 2$.")
for grid, space in GRIDS.items():
    example.worst_ratio(THIRD, space, "(1 + exp(2*eta))/2", title=f"worst ratio, {grid}")
example.not_private(THIRD, BINARY, "eta", title="half the bound fails")
example.not_private(THIRD, BINARY, "1.999*eta", title="so does a constant just below 2")
example.plot_loss(THIRD, BINARY, "2*eta")

example.section("All three draws together")
example.say("The bound is for one draw. It does not hold for the whole transcript.")
example.worst_ratio(
    transcript, BINARY, "exp(eta)*(1 + exp(2*eta))/2", title="worst ratio of the transcript"
)
example.not_private(transcript, BINARY, "2*eta", always=True, title="the transcript breaks it")
