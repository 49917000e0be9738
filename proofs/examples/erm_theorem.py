"""Private learning of any finite class from any number of records: privacy and excess risk."""

import numpy as np

import dpverify as dv
from dpverify.core.enclose import digits
from dpverify.core.parse import parse

RECORDS, CLASS = "(j, 1, n)", "(h, 1, C)"

example = dv.Derivation(
    "Private learning of a finite class",
    given=["C >= 1", "n >= 1", "eps > 0"],
    integers=["C", "n"],
)
example.say(
    r"There are $C$ hypotheses and $n$ records. A hypothesis with empirical risk $R$ is drawn "
    r"with weight $e^{-\varepsilon n R/2}$."
)

example.section(
    "A record is replaced",
    given=[
        *("1 <= r <= n", "1 <= m <= C"),
        *(f"All(0 <= {x}[j, h] <= 1, {RECORDS}, {CLASS})" for x in "lu"),
        f"All(u[j, h] == l[j, h], (j, 1, r - 1), {CLASS})",
        f"All(u[j, h] == l[j, h], (j, r + 1, n), {CLASS})",
    ],
)
example.say(
    "Hypothesis $h$ has loss $l_{j,h}$ on record $j$, and $u_{j,h}$ once record $r$ is replaced. "
    "Let $p$ and $q$ be the two probabilities of hypothesis $m$."
)


def probability(losses: str, last: str = "n") -> str:
    weight = f"exp(-eps*Sum({losses}[j, h], (j, 1, {last}))/2)"
    return f"{weight.replace('h]', 'm]')}/Sum({weight}, {CLASS})"


example.let("p", probability("l"))
example.let("q", probability("u"))
moved = example.step(
    f"All(Abs(Sum(l[j, h], {RECORDS}) - Sum(u[j, h], {RECORDS})) <= 1, {CLASS})",
    "at most one term differs",
)
example.step("p <= exp(eps)*q", "as every score moves by at most 1", using=moved)

example.section(
    "A record is added or removed",
    given=["1 <= m <= C", f"All(0 <= l[j, h] <= 1, {RECORDS}, {CLASS})"],
)
example.say("The order of the records does not matter, so let the last one be removed.")
example.let("p", probability("l"))
example.let("q", probability("l", "n - 1"))
moved = example.step(
    f"All(0 <= Sum(l[j, h], {RECORDS}) - Sum(l[j, h], (j, 1, n - 1)) <= 1, {CLASS})",
    "one more term",
)
example.step("exp(-eps/2)*q <= p <= exp(eps/2)*q", "all scores move one way", using=moved)

example.section(
    "Two unlikely events",
    given=["0 < beta < 1", "1 <= b <= C", "0 <= B <= C", "All(R[h] >= R[b] + y, (h, 1, B))"],
)
example.let("y", "2*(log(C) + log(2/beta))/(eps*n)")
example.say(
    "Fix the records. Let $b$ have the least empirical risk, and number first the $B$ hypotheses "
    "that are worse than it by $y$ or more. Let $P_y$ be the probability of drawing one of them."
)
example.let("Z", f"Sum(exp(-eps*n*R[h]/2), {CLASS})")
example.let("P_y", "Sum(exp(-eps*n*R[h]/2), (h, 1, B))/Z")
parts = [
    example.step("exp(-eps*n*R[b]/2) <= Z", "a sum is at least one term"),
    example.step("P_y*Z <= B*exp(-eps*n*(R[b] + y)/2)", "term by term"),
]
drawn = example.step("P_y <= B*exp(-eps*n*y/2) <= beta/2", "by the choice of y", using=parts)

example.say(
    "The records are independent draws from one distribution, and losses lie in $[0, 1]$. Let "
    "$F_h$ be the probability that the empirical risk of $h$ is off by $x$ or more, and $P_x$ the "
    "probability that some one is."
)
example.let("x", "sqrt((log(C) + log(4/beta))/(2*n))")
hoeffding = example.cite(
    "Hoeffding's inequality",
    "Hoeffding 1963, Theorem 1, on each side",
    f"All(F[h] <= 2*exp(-2*n*x**2), {CLASS})",
)
union = example.cite("the union bound", "Boole's inequality", f"P_x <= Sum(F[h], {CLASS})")
each = example.step(f"Sum(F[h], {CLASS}) <= beta/2", "by the choice of x", using=hoeffding)
example.step("P_x + P_y <= beta", "the two events together", using=[each, union, drawn])

example.section(
    "Excess risk",
    given=[
        *("1 <= m <= C", "1 <= b <= C", "1 <= o <= C", "R[m] <= R[b] + y"),
        f"All(Abs(R[h] - V[h]) <= x, {CLASS})",
        f"All(R[b] <= R[h], {CLASS})",
    ],
)
example.say(
    r"With probability at least $1 - \beta$ neither of those two events happens. Then the "
    "hypothesis $m$ that is drawn has a true risk $V_m$ close to that of any other, $o$."
)
example.step("V[m] - V[o] <= 2*x + y", "pass through the empirical risks")

example.section(
    "A sufficient number of records",
    given=["C >= 2", "0 < alpha < 1", "0 < beta < 1"],
)
example.let("Q", "log(C) + log(1/beta)")
example.let("x", "sqrt((log(C) + log(4/beta))/(2*n))")
example.let("y", "2*(log(C) + log(2/beta))/(eps*n)")
ENOUGH = "n >= 24*Max(Q/(eps*alpha), Q/alpha**2)"
logs = [
    example.step("log(C) + log(4/beta) <= 3*Q", "as C is at least 2"),
    example.step("log(C) + log(2/beta) <= 2*Q", "likewise"),
]
halves = [
    example.step("2*x <= alpha/2", "by the second bound on n", given=ENOUGH, using=logs[0]),
    example.step("y <= alpha/6", "by the first", given=ENOUGH, using=logs[1]),
]
example.step("2*x + y <= alpha", "add", given=ENOUGH, using=halves)

example.section("All Boolean functions", given=["0 < alpha < 1", "0 < beta < 1", "d >= 1"])
example.say(r"On $d$ bits the class has $C = 2^{2^d}$ members, so $\ln C = 2^d \ln 2$.")
example.let("Q", "2**d*log(2) + log(1/beta)")
example.let("x", "sqrt((log(2**(2**d)) + log(4/beta))/(2*n))")
example.let("y", "2*(log(2**(2**d)) + log(2/beta))/(eps*n)")
halves = [
    example.step("2*x <= alpha/2", "by the second bound on n", given=ENOUGH),
    example.step("y <= alpha/6", "by the first", given=ENOUGH),
]
example.step("2*x + y <= alpha", "add", given=ENOUGH, using=halves)


def constant_rule(rng: np.random.Generator, mistakes: tuple[int, int], eps: float) -> int:
    """The rule that always says 0 or always says 1, from the mistakes that each makes."""
    weights = np.exp(-eps * np.array(mistakes) / 2)
    return int(rng.choice(2, p=weights / weights.sum()))


example.section("Exact excess risk on small cases")
example.say(
    r"Take the two constant rules, labels that are 1 three times in four, and "
    r"$\varepsilon = \ln 4$. The rule that says 0 has excess risk 1/2. With $j$ ones among $n$ "
    "labels it is drawn with probability $1/(1 + 2^{2j - n})$, as here."
)
example.probability(
    constant_rule,
    (3, 1),
    0,
    "1/(1 + 2**(2*3 - 4))",
    at={"eps": "log(4)"},
    title="three ones in four",
)
example.say(
    r"Averaging over $j$ gives the expected excess risk, on the left. At $\beta = 1/20$ the bound "
    r"allows $2x + y + \beta/2$, on the right."
)
SIZES = (4, 16, 48, 96)
exact, bounds = [], []
for n in SIZES:
    excess = f"Sum(binomial({n}, j)*3**j/(1 + 2**(2*j - {n})), (j, 0, {n}))/(2*4**{n})"
    bound = f"2*sqrt(log(160)/{2 * n}) + 2*log(80)/({n}*log(4)) + 1/40"
    example.step(f"{excess} <= {bound}", f"n = {n}")
    exact.append(float(digits(parse(excess), {})))
    bounds.append(float(digits(parse(bound), {})))
example.figure(
    "Exact expected excess risk of two constant rules, and what the bound allows.",
    SIZES,
    {"exact excess risk": exact, "bound": bounds},
    x_label="records n",
    y_label="excess risk",
    log_x=True,
    log_y=True,
    name="excess-risk",
)
