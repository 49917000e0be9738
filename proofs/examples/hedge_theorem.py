"""Randomized weighted majority, for all real losses, experts and rounds: privacy and regret."""

import math
from fractions import Fraction

import dpverify as dv
from dpverify.proofs.examples.hedge import in_round

ROUNDS, EXPERTS = "(t, 1, T)", "(i, 1, k)"
BOUNDED = f"All(0 <= l[t, i] <= 1, {ROUNDS}, {EXPERTS})"

example = dv.Derivation(
    "Randomized weighted majority at every size",
    given=["k >= 1", "T >= 1"],
    integers=["k", "T"],
)
example.say(
    r"There are $k$ experts and $T$ rounds, and expert $i$ has loss $l_{t,i}$ in round $t$. Each "
    r"round draws an expert with weight $e^{-\eta L}$, where $L$ is its total loss so far."
)

example.section("The code, on all real losses", given="eta > 0")
LOSSES = dv.replace_one(dv.box(0, 1, 3), size=4)
for t in range(1, 5):
    example.private(in_round(t), LOSSES, "2*eta", title=f"round {t} of four, three experts")
example.not_private(in_round(4), LOSSES, "1.99*eta", title="the constant 2 is needed")
example.not_private(
    in_round(4), dv.replace_one(dv.box(0, 2, 3), size=4), "2*eta", title="losses must be at most 1"
)

example.section(
    "Each round is private",
    given=[
        *("eta > 0", "1 <= r <= T", "1 <= n <= T", "1 <= m <= k"),
        *(BOUNDED, f"All(0 <= u[t, i] <= 1, {ROUNDS}, {EXPERTS})"),
        f"All(u[t, i] == l[t, i], (t, 1, r - 1), {EXPERTS})",
        f"All(u[t, i] == l[t, i], (t, r + 1, T), {EXPERTS})",
    ],
)
example.say(
    "The losses $l$ and $u$ differ only in round $r$. Let $p$ and $q$ be the probabilities that "
    "they give to expert $m$ in round $n$."
)
for name, x in (("p", "l"), ("q", "u")):
    weight = f"exp(-eta*Sum({x}[t, i], (t, 1, n - 1)))"
    example.let(name, f"{weight.replace('i]', 'm]')}/Sum({weight}, {EXPERTS})")
moved = example.step(
    f"All(Abs(Sum(l[t, i], (t, 1, n - 1)) - Sum(u[t, i], (t, 1, n - 1))) <= 1, {EXPERTS})",
    "at most one term differs",
)
example.step("p <= exp(2*eta)*q", "as every score moves by at most 1", using=moved)

example.section("The transcript is private", given=["eps > 0", "0 < delta < 1"])
example.say(
    r"Write $\varepsilon_T$ for the least $\varepsilon$ at which all $T$ draws together are "
    r"$(\varepsilon, \delta)$-private. Each draw is $(\varepsilon_0, 0)$-private, as shown above."
)
example.let("L", "log(1/delta)")
example.let("eta", "Min(eps/sqrt(32*T*L), 1/2, sqrt(eps/(16*T)))")
example.let("eps_0", "2*eta")
composition = example.cite(
    "advanced composition",
    "Dwork and Roth, The Algorithmic Foundations of Differential Privacy, Theorem 3.20",
    "eps_T <= eps_0*sqrt(2*T*L) + T*eps_0*(exp(eps_0) - 1)",
)
halves = [
    example.step("2*eta*sqrt(2*T*L) <= eps/2", "by the first bound on the rate"),
    example.step("2*T*eta*(exp(2*eta) - 1) <= 8*T*eta**2 <= eps/2", "by the other two"),
]
within = example.step("2*eta*sqrt(2*T*L) + 2*T*eta*(exp(2*eta) - 1) <= eps", "add", using=halves)
example.step("eps_T <= eps", "compose", using=[composition, within])

example.section(
    "Regret",
    given=[
        *("0 < eta <= 1", "1 <= b <= k", BOUNDED),
        f"All(L[t, i] == Sum(l[s, i], (s, 1, t - 1)), (t, 1, T + 1), {EXPERTS})",
        f"All(Z[t] == Sum(exp(-eta*L[t, i]), {EXPERTS}), (t, 1, T + 1))",
        f"All(c[t] == Sum(exp(-eta*L[t, i])*l[t, i], {EXPERTS})/Z[t], {ROUNDS})",
    ],
)
example.say(
    "The losses are fixed in advance. So $c_t$ is the expected loss in round $t$, and $R$ is the "
    "expected average regret against any one expert $b$."
)
example.let("R", f"(Sum(c[t], {ROUNDS}) - L[T + 1, b])/T")
grows = example.step(f"All(L[t + 1, i] == L[t, i] + l[t, i], {ROUNDS}, {EXPERTS})", "one more term")
factor = example.step(
    f"All(exp(-eta*l[t, i]) <= 1 - eta*l[t, i] + eta**2, {ROUNDS}, {EXPERTS})", "a loss in [0, 1]"
)
weights = example.step(
    "All(exp(-eta*L[t + 1, i]) <= exp(-eta*L[t, i])*(1 - eta*l[t, i] + eta**2), "
    f"{ROUNDS}, {EXPERTS})",
    "each weight",
    using=[grows, factor],
)
positive = example.step("All(Z[t] > 0, (t, 1, T + 1))", "as every weight is")
total = example.step(
    f"All(Z[t + 1] <= Z[t]*(1 - eta*c[t] + eta**2), {ROUNDS})", "add over experts", using=weights
)
tangent = example.step(
    f"All(log(Z[t + 1]) - log(Z[t]) <= Z[t + 1]/Z[t] - 1, {ROUNDS})",
    "a tangent of log",
    using=positive,
)
falls = example.step(
    f"All(log(Z[t + 1]) - log(Z[t]) <= eta**2 - eta*c[t], {ROUNDS})",
    "together",
    using=[total, tangent, positive],
)
above = example.step(
    f"log(Z[T + 1]) - log(Z[1]) <= T*eta**2 - eta*Sum(c[t], {ROUNDS})",
    "telescope",
    using=[falls, positive],
)
start = example.step("Z[1] == k", "no losses yet")
below = example.step("exp(-eta*L[T + 1, b]) <= Z[T + 1]", "a sum is at least one term")
regret = example.step("R <= eta + log(k)/(eta*T)", "combine", using=[above, start, below, positive])
example.say(r"The rate that balances the two terms is at most 1 when $T \ge \ln k$.")
example.step("R <= 2*sqrt(log(k)/T)", "the tuned rate", given="eta == sqrt(log(k)/T)", using=regret)

example.section("Regret with high probability", given="0 < beta < 1")
example.say(
    "The draws are independent. Let $P$ be the probability that their average loss exceeds its "
    "expectation by $x$ or more; outside that event the regret is below $R + x$."
)
example.let("x", "sqrt(log(1/beta)/(2*T))")
hoeffding = example.cite(
    "Hoeffding's inequality", "Hoeffding 1963, Theorem 1", "P <= exp(-2*T*x**2)"
)
example.step("P <= beta", "by the choice of x", using=hoeffding)

example.section("Exact regret on small cases")
example.say(
    "Two experts lose in turn, and the first has loss 1/2 in round one, which makes the leader "
    "wrong in every later round. The rate is the tuned one."
)
HORIZONS = (1, 2, 4, 8, 16)
exact, bounds = [], []
for horizon in HORIZONS:
    losses = ((0.5, 0), *((1 - t % 2, t % 2) for t in range(1, horizon)))
    rate = f"sqrt(log(2)/{horizon})"
    expected = sum(
        chance * Fraction(row[i])
        for t, row in enumerate(losses, 1)
        for i, chance in dv.distribution(in_round(t), losses, at={"eta": rate}).items()
    )
    value = (expected - Fraction(min(map(sum, zip(*losses, strict=True))))) / horizon
    example.step(f"{value} <= 2*{rate}", f"T = {horizon}")
    exact.append(float(value))
    bounds.append(2 * math.sqrt(math.log(2) / horizon))
example.figure(
    "Exact expected average regret of two experts, and its bound.",
    HORIZONS,
    {"exact regret": exact, "bound": bounds},
    x_label="rounds T",
    y_label="average regret",
    log_x=True,
    log_y=True,
    name="regret",
)
