"""Random small finite mechanisms, each as Python source and as a brute force in mpmath.

A program works on one integer `s`. Every piece is written twice, as text for dpverify and as a
function that lists outcomes and their probabilities, and the two share nothing.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from mpmath import MPContext

mp = MPContext()
mp.dps = 120
ONE = mp.mpf(1)
#: The values with which programs compare eps. Each is exact in binary.
CUTS = (0.25, 0.5, 1, 2, 3, 40)


class Piece(NamedTuple):
    text: str
    #: Takes `s`, `data` and `eps`. Gives a number, or pairs of a value and its probability.
    meaning: Callable


def number(x):
    x = Fraction(x)
    return mp.mpf(x.numerator) / x.denominator


def whole(r):
    """An integer that depends on the data or on the state."""
    i = r.choice([0, -1])
    return r.choice(
        [
            Piece(f"data[{i}]", lambda s, d, e: d[i]),
            Piece("sum(data)", lambda s, d, e: sum(d)),
            Piece("s", lambda s, d, e: s),
            Piece(f"(s + data[{i}]) % 2", lambda s, d, e: (s + d[i]) % 2),
        ]
    )


def chance(r):
    """A probability."""
    (x, at), c, k = whole(r), r.choice(["1", "1", "1/2", "2", "3/2"]), r.randint(1, 3)
    rate, exp = number(c), r.choice(["np.exp", "math.exp"])
    return r.choice(
        [
            Piece(f"{k}/4", lambda s, d, e: ONE * k / 4),
            Piece(f"0.{k}", lambda s, d, e: ONE * k / 10),
            Piece(f"({k} + ({x}) % 2)/5", lambda s, d, e: ONE * (k + at(s, d, e) % 2) / 5),
            Piece(f"1/(1 + {exp}({c}*eps))", lambda s, d, e: 1 / (1 + mp.exp(rate * e))),
            Piece(
                f"1/({k} + {exp}({c}*eps*({x})))",
                lambda s, d, e: 1 / (k + mp.exp(rate * e * at(s, d, e))),
            ),
            Piece(
                f"{exp}(-{c}*eps*({x}))/{k}", lambda s, d, e: mp.exp(-rate * e * at(s, d, e)) / k
            ),
            Piece(f"1/(2 + eps*({x}))", lambda s, d, e: 1 / (2 + e * at(s, d, e))),
            Piece(f"min(eps, {k})/4", lambda s, d, e: min(e, ONE * k) / 4),
        ]
    )


def weights(r):
    """Three probabilities, from the exponential mechanism with a prior."""
    (x, at), c = whole(r), r.choice(["1", "1/2"])
    prior = [r.randint(1, 3) for _ in range(3)]

    def meaning(s, d, e):
        w = [b * mp.exp(-number(c) * e * abs(i - at(s, d, e))) for i, b in enumerate(prior)]
        return [v / sum(w) for v in w]

    scores = f"-{c}*eps*np.abs(np.arange(3) - ({x}))"
    return Piece(f"normalised(np.array({prior}) * np.exp({scores}))", meaning)


def uniform(values):
    values = list(values)
    return [(value, ONE / len(values)) for value in values]


def coins(n, p):
    """The number of heads, by listing every sequence of tosses."""
    tosses = itertools.product((0, 1), repeat=n)
    return [(sum(t), math.prod(p if head else 1 - p for head in t)) for t in tosses]


def draw(r):
    """A random integer."""
    (p, p_at), (w, w_at), (x, x_at), n = chance(r), weights(r), whole(r), r.randint(2, 3)
    pairs = list(itertools.product(range(3), repeat=2))

    def two_cuts(*point):
        low, high = sorted([p_at(*point), ONE / 2])
        return [(2, low), (1, high - low), (0, 1 - high)]

    def two_draws(value, replace):
        def meaning(*point):
            q = w_at(*point)
            rest = [1 if replace else sum(q[:i] + q[i + 1 :]) for i in range(3)]
            return [(value(i, j), q[i] * q[j] / rest[i]) for i, j in pairs if replace or i != j]

        return meaning

    def orders(*point):
        return uniform(o[0] + 2 * o[1] for o in itertools.permutations([0, 1, x_at(*point)]))

    options = [
        (f"rng.random() < {p}", lambda *a: coins(1, p_at(*a))),
        (f"rng.random() >= {p}", lambda *a: coins(1, 1 - p_at(*a))),
        (f"(rng.random(2) < {p}).sum()", lambda *a: coins(2, p_at(*a))),
        (f"(rng.random() < np.array([{p}, 0.5])).sum()", two_cuts),
        (f"{n} * rng.random()", lambda *a: uniform(range(n))),
        (f"rng.binomial({n}, {p})", lambda *a: coins(n, p_at(*a))),
        (f"rng.binomial(1, {p}, size=2).sum()", lambda *a: coins(2, p_at(*a))),
        (f"rng.integers({n})", lambda *a: uniform(range(n))),
        (f"rng.integers(0, 1 + {x}, endpoint=True)", lambda *a: uniform(range(x_at(*a) + 2))),
        ("rng.integers(3, size=2).max()", lambda *a: uniform(map(max, pairs))),
        (f"rng.choice([0, 1, 2, {x}])", lambda *a: uniform([0, 1, 2, x_at(*a)])),
        (f"rng.choice(3, p={w})", lambda *a: list(enumerate(w_at(*a)))),
        (f"rng.choice(3, 2, p={w}).min()", two_draws(min, True)),
        (f"rng.choice(3, 2, replace=False, p={w})[1]", two_draws(lambda i, j: j, False)),
        (f"rng.multinomial(2, {w})[1]", two_draws(lambda i, j: (i == 1) + (j == 1), True)),
        (f"rng.permutation([0, 1, {x}]) @ [1, 2, 0]", orders),
        (f"np.dot(shuffled(rng, [0, 1, {x}]), [1, 2, 0])", orders),
    ]
    return Piece(*r.choice(options))


def condition(r):
    (x, at), cut, k = whole(r), r.choice(CUTS), r.randint(0, 1)
    return r.choice(
        [
            Piece(f"{x} == {k}", lambda s, d, e: at(s, d, e) == k),
            Piece(f"eps > {cut}", lambda s, d, e: e > cut),
            Piece(f"eps >= {cut}", lambda s, d, e: e >= cut),
            Piece(f"eps != {cut}", lambda s, d, e: e != cut),
            Piece(f"eps * (1 + {k}) < {cut}", lambda s, d, e: e * (1 + k) < cut),
        ]
    )


def collected(outcomes):
    law = Counter()
    for value, p in outcomes:
        law[value] += p
    return [(value, p) for value, p in law.items() if p]


def indented(text):
    return "\n".join("    " + line for line in text.splitlines())


def then(first, second):
    def meaning(s, d, e):
        steps = first.meaning(s, d, e)
        return collected((u, p * q) for t, p in steps for u, q in second.meaning(t, d, e))

    return Piece(f"{first.text}\n{second.text}", meaning)


def assignment(r):
    (x, x_at), (y, y_at), m = whole(r), draw(r), r.choice([2, 2, 3])
    k = r.randint(0, 1)

    def meaning(*point):
        return collected(((k * x_at(*point) + v) % m, p) for v, p in y_at(*point))

    return Piece(f"s = ({k} * ({x}) + int({y})) % {m}", meaning)


def statement(r):
    kind, first, second = r.random(), assignment(r), assignment(r)
    if kind < 0.45:
        return first
    if kind < 0.75:
        test, holds = condition(r)
        text = f"if {test}:\n{indented(first.text)}\nelse:\n{indented(second.text)}"
        return Piece(text, lambda *a: (first if holds(*a) else second).meaning(*a))
    if kind < 0.9:
        again = Piece("", lambda s, d, e: first.meaning(s, d, e) if s else [(s, ONE)])
        text = f"for _ in range(2):\n{indented(first.text)}\n    if not s:\n        break"
        return Piece(text, then(first, again).meaning)
    return then(first, second)


def shuffled(rng, items):
    rng.shuffle(items)
    return items


class Program:
    def __init__(self, r):
        self._body = statement(r)
        self.source = f"def mechanism(rng, data, eps):\n    s = 0\n{indented(self._body.text)}"
        self.source += "\n    return s\n"
        names = {"np": np, "math": math, "shuffled": shuffled, "normalised": lambda w: w / w.sum()}
        exec(self.source, names)
        self.function = names["mechanism"]
        self._laws = {}

    def law(self, data, eps):
        if (data, eps) not in self._laws:
            self._laws[data, eps] = dict(self._body.meaning(0, data, eps))
        return self._laws[data, eps]
