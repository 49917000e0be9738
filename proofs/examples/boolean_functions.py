"""What it costs to learn the class of all Boolean functions by listing it."""

import dpverify as dv
from dpverify.proofs.counting import finite, functions, indices, product, tuples

BIT = finite([0, 1])
POINTS = tuples(BIT, "d")
CLASS = functions(POINTS, BIT)
SMALL = {"d": [1, 2, 3, 4]}


def loss_evaluations(d: int, m: int) -> int:
    """Compute the empirical risk of every function on m records, and count the losses."""
    records = [(i % 2**d, i % 2) for i in range(m)]
    losses = [h[x] != y for h in CLASS.members(d=d) for x, y in records]
    return len(losses)


example = dv.Derivation("Learning all Boolean functions", given="d >= 1", integers="d")
example.say("A point has $d$ coordinates, and each is a free choice of two values.")
example.count("points", POINTS, "2**d", listed=SMALL, name="card_X")

example.say("A function is a free choice of one of two labels at each point.")
example.count("functions", CLASS, "2**(2**d)", listed=SMALL, name="card_C")
example.step("card_C >= 2", "as the sample-size bound requires")
example.step("log(card_C) == 2**d*log(2)", "take logarithms")

example.say("The sample size that suffices for a finite class depends on it only through $Q$.")
example.assume("eps > 0", "0 < alpha < 1", "0 < beta < 1")
example.let("Q", "log(card_C) + log(1/beta)")
example.step("Q == 2**d*log(2) + log(1/beta)", "substitute the size of the class")
example.step(
    "24*Max(Q/(eps*alpha), Q/alpha**2) == 24*Max((2**d*log(2) + log(1/beta))/(eps*alpha), "
    "(2**d*log(2) + log(1/beta))/alpha**2)",
    "the sufficient sample size",
)

example.say(
    "Listing the class takes one loss evaluation for each record and each function. That is the "
    "cost of this procedure, not of every sampler."
)
example.assume("m >= 1", integers="m")
example.count(
    "loss evaluations",
    product(indices("m"), CLASS),
    "m*2**(2**d)",
    listed={**SMALL, "m": [1, 3]},
    tally=loss_evaluations,
    name="N",
)
example.step("N == m*card_C", "one term of the normalizer for each function")
