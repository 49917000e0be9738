"""Drawing a Boolean function from the exponential mechanism without listing the class."""

from collections.abc import Callable
from inspect import Parameter, Signature
from itertools import product
from typing import Any

import numpy as np

import dpverify as dv
from dpverify.core.formula import number
from dpverify.proofs.derivation.same_law import SameLaw
from dpverify.samplers import boolean_function, from_counts


def by_listing(rng: np.random.Generator, zeros: Any, ones: Any, eps: float) -> Any:
    """The exhaustive mechanism. A function errs on the records that have the other label."""
    functions, weights = list(product((0, 1), repeat=len(zeros))), np.ones(1)
    for mistakes in zip(ones, zeros, strict=True):  # At one point, with the label 0 and with 1.
        weights = np.outer(weights, np.exp(-eps * np.array(mistakes) / 2)).ravel()
    return functions[int(rng.choice(len(functions), p=weights / weights.sum()))]


def on_all_counts(draw: Callable[..., Any], d: int) -> Callable[..., Any]:
    """`draw` with one parameter for each count. A parameter is positive, so it is one more."""

    def mechanism(rng: np.random.Generator, data: Any, eps: float, *above: float) -> Any:
        counts = [x - 1 for x in above]
        return tuple(map(int, draw(rng, counts[::2], counts[1::2], eps)))

    names = ["rng", "data", "eps", *(f"c_{x}_{y}" for x in range(2**d) for y in (0, 1))]
    signature = Signature([Parameter(name, Parameter.POSITIONAL_ONLY) for name in names])
    vars(mechanism)["__signature__"], mechanism.__name__ = signature, draw.__name__
    return mechanism


def one_bit(rng: np.random.Generator, records: Any, eps: float) -> tuple[int, ...]:
    return tuple(map(int, boolean_function(rng, records, eps, 1)))


STAGES, FUNCTIONS = "(x, 0, N - 1)", "(h, 1, 2**x)"
COIN = "(exp(-eps*n[x, 0]/2) + exp(-eps*n[x, 1]/2))"

example = dv.Derivation("Sampling a Boolean function point by point", given="eps > 0")
example.section(
    "The normalizer factors",
    given=[
        *("N >= 1", "M[0, 1] == 0"),
        f"All(M[x + 1, h] == M[x, h] + n[x, 1], {STAGES}, {FUNCTIONS})",
        f"All(M[x + 1, h + 2**x] == M[x, h] + n[x, 0], {STAGES}, {FUNCTIONS})",
        f"All(Z[x] == Sum(exp(-eps*M[x, h]/2), {FUNCTIONS}), (x, 0, N))",
    ],
)
example.say(
    "There are $N = 2^d$ points, numbered from 0, and $n_{x,y}$ records equal to $(x, y)$. Of the "
    "$2^x$ functions on the points before $x$, number $h$ makes $M_{x,h}$ mistakes there. It "
    "extends to $x$ in two ways: with label 0 it keeps its number, and with label 1 it gets "
    "number $h + 2^x$. So $Z_N$ is the normalizer over all $2^{2^d}$ functions."
)
HALVES = " + ".join(f"Sum(exp(-eps*M[x + 1, {h}]/2), {FUNCTIONS})" for h in ("h", "h + 2**x"))
split = example.step(f"All(Z[x + 1] == {HALVES}, {STAGES})", "split by the new label")
pulled = example.step(
    f"All({HALVES} == {COIN}*Sum(exp(-eps*M[x, h]/2), {FUNCTIONS}), {STAGES})", "term by term"
)
factor = example.step(f"All(Z[x + 1] == {COIN}*Z[x], {STAGES})", "together", using=[split, pulled])
positive = example.step("All(Z[x] > 0, (x, 0, N))", "as every weight is")
logs = example.step(
    f"All(log(Z[x + 1]) - log(Z[x]) == log{COIN}, {STAGES})",
    "take logarithms",
    using=[factor, positive],
)
start = example.step("Z[0] == 1", "the empty function")
example.step(f"log(Z[N]) == Sum(log{COIN}, {STAGES})", "telescope", using=[logs, start, positive])

example.section("One coin for each point")
example.say(
    "A function's weight is also a product over the points, so its labels are independent. With "
    "$n_0$ and $n_1$ records of each label at a point, the label 1 has this probability."
)
example.step(
    "exp(-eps*n_0/2)/(exp(-eps*n_0/2) + exp(-eps*n_1/2)) == (1 + tanh(eps*(n_1 - n_0)/4))/2",
    "a form that cannot overflow",
)

example.section("The sampler is the exhaustive mechanism")
example.say("Both see only the counts, so with those as symbols this holds for every dataset.")
for d in (1, 2, 3):
    both = tuple(on_all_counts(draw, d) for draw in (from_counts, by_listing))
    example.add(SameLaw(f"with d = {d}", number(2**2**d), both, ()))
example.private(one_bit, dv.replace_one(product((0, 1), repeat=2), size=3), "eps")

example.section("Cost")
DIMENSIONS, COUNT = range(1, 7), 1000
example.figure(
    f"Steps for one draw from {COUNT} records: $m 2^{{2^d}}$ by listing, $m + 2^d$ by coins.",
    DIMENSIONS,
    {
        "listing every function": [COUNT * 2**2**d for d in DIMENSIONS],
        "one coin for each point": [COUNT + 2**d for d in DIMENSIONS],
    },
    x_label="bits d",
    y_label="steps",
    log_y=True,
    name="cost",
)
