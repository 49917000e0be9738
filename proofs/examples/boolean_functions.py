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
example.say(
    r"The domain $\mathcal{X}$ is $\{0,1\}^d$, and the class $\mathcal{C}$ holds every map from it "
    r"to $\{0,1\}$. A point is a free choice of one of two values for each coordinate, and a map "
    "is a free choice of one of two labels for each point."
)
example.count("two values per coordinate", POINTS, "2**d", listed=SMALL, name="card_X")
example.count("two labels per point", CLASS, "2**(2**d)", listed=SMALL, name="card_C")
example.step("card_C >= 2", "as the sample-size bound requires")
example.step("log(card_C) == 2**d*log(2)", "take logarithms")

example.section("How many records suffice")
example.say(
    r"To learn a finite class with privacy $\varepsilon$, to excess risk $\alpha$ and with failure "
    r"probability $\beta$, the sample size depends on the class only through one quantity, $Q$."
)
example.assume("eps > 0", "0 < alpha < 1", "0 < beta < 1")
example.let("Q", "log(card_C) + log(1/beta)")
example.step("Q == 2**d*log(2) + log(1/beta)", "substitute the size of the class")
example.say("Through $Q$, the bound grows as $2^d$.")
example.step(
    "24*Max(Q/(eps*alpha), Q/alpha**2) == 24*Max((2**d*log(2) + log(1/beta))/(eps*alpha), "
    "(2**d*log(2) + log(1/beta))/alpha**2)",
    "the sufficient sample size",
)

example.section("What listing the class costs")
example.say(
    "The normalizer has one term for each map, and each term evaluates the loss on all $m$ "
    "records. Call the number of these evaluations $N$."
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
example.step("N == m*card_C", "one term for each map")
example.say(
    "That is the cost of listing the class. It does not rule out a sampler that draws from the "
    "same distribution without listing it."
)
