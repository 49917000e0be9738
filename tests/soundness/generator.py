"""Seeded random claims that are true or only just false, and the points at which to try them."""

import os
import random
import re
from fractions import Fraction
from typing import NamedTuple

from soundness import oracle

#: How many cases each random test draws, and the seed of the first.
SIZE = int(os.environ.get("DPVERIFY_FUZZ", "60"))
FIRST = int(os.environ.get("DPVERIFY_FUZZ_SEED", "0"))

#: Each is true if its parts a, b and c meet some condition. k is meant to be an integer.
LAWS = """
log(a*b) == log(a) + log(b); log(a/b) == log(a) - log(b); log(a**2) == 2*log(Abs(a))
log(a**b) == b*log(a); exp(log(a)) == a; sqrt(a**2) == a; sqrt(a)**2 == a; a/a == 1; a**0 == 1
sqrt(a*b) == sqrt(a)*sqrt(b); sqrt(a**2*b) == Abs(a)*sqrt(b); sqrt(1/a) == 1/sqrt(a); 0**a == 0
(a**b)**c == a**(b*c); a**(b + c) == a**b*a**c; (a*b)**c == a**c*b**c; a**(k + 1) == a*a**k
(a**3)**(1/3) == a; (-a)**(2*k) == a**(2*k); a**k >= 0; a**b > 0; 0*a == 0; (-1)**k <= 1
Abs(a*b) == a*Abs(b); Abs(a/b) == Abs(a)/Abs(b); Abs(a + b) <= Abs(a) + Abs(b); Abs(a) > 0
Max(a, b) + Min(a, b) == a + b; c*Max(a, b) == Max(c*a, c*b); Min(a, b, c) <= Max(a, b)
floor(-a) == -ceiling(a); floor(a + b) >= floor(a) + floor(b); floor(a + k) == floor(a) + k
floor(a) > a - 1; ceiling(a) < a + 1; floor(a) < ceiling(a); floor(k/2) + ceiling(k/2) == k
floor(a) >= a/2; ceiling(a) <= 2*a; k**2 >= k; factorial(a + 1) == (a + 1)*factorial(a)
factorial(a) >= 1; factorial(k) >= 2**(k - 1); factorial(k) <= k**k; binomial(a, k) >= 0
binomial(a, 2) == a*(a - 1)/2; binomial(a, k) == binomial(a, a - k); binomial(k, k) == 1
binomial(k + 1, 2) >= k; binomial(2*k, k) <= 4**k; factorial(k) >= (k/E)**k; 2**k >= k + 1
cosh(a)**2 - sinh(a)**2 == 1; tanh(a) <= a; sinh(a) >= a; cosh(a) <= exp(a**2/2); tanh(a) < 1
erf(-a) == -erf(a); erfc(a) <= exp(-a**2); erf(a) <= 2*a/sqrt(pi); erfc(a) > 0; erf(a) >= 0
exp(a) >= 1 + a; exp(a) <= 1 + a + a**2; exp(a) <= 1/(1 - a); exp(-a) <= 1 - a/2; exp(a) > a**2
log(1 + a) <= a; log(1 + a) >= a/(1 + a); log(a) <= sqrt(a); a*log(a) >= a - 1; a**a >= a
a*log(a) >= -1/E; (1 + 1/a)**a < E; (1 + a)**k >= 1 + k*a; (1 - a)**b <= exp(-a*b)
a + 1/a >= 2; a**2 + b**2 >= 2*a*b; sqrt(a*b) <= (a + b)/2; sqrt(a + b) <= sqrt(a) + sqrt(b)
a/(a + b) <= 1; 1/a >= 1/(a + b); exp(a) != exp(b); a**2 != 2; a*(1 - a) <= 1/4; a**3 >= a
(exp(a) - 1)/a > 1; a*tanh(a/2) <= a**2/2; log(a)/(a - 1) > 0; sqrt(a + 1) - sqrt(a) > 0
Sum(i, (i, 1, k)) == k*(k + 1)/2; Sum(a, (i, 1, k)) == k*a; Sum(i**2, (i, 0, k)) <= k**3
Sum(a**i, (i, 0, k)) == (1 - a**(k + 1))/(1 - a); Sum(1/i, (i, 1, k)) <= 1 + log(k)
Sum(1/(i*(i + 1)), (i, 1, k)) == k/(k + 1); Sum(1/i**2, (i, 1, k)) <= 2 - 1/k
Sum(binomial(k, i)*a**i, (i, 0, k)) == (1 + a)**k; Sum(1/(i + a), (i, 0, k)) > 0
Sum(i*binomial(k, i), (i, 0, k)) == k*2**(k - 1); Sum(Abs(i - 2), (i, 0, k)) >= k - 1
Sum(a*i, (i, 1, k + 1)) == a*Sum(i, (i, 1, k)) + a*(k + 1); Sum(1/a, (i, 1, k)) >= 0
Sum(Sum(j, (j, 1, i)), (i, 1, k)) == k*(k + 1)*(k + 2)/6; Sum(1, (i, k, 3)) == 4 - k
Sum(a**i, (i, 0, oo)) == 1/(1 - a); Sum((1 - a)*a**i, (i, 0, oo)) == 1
Sum(i*a**i, (i, 1, oo)) == a/(1 - a)**2; Sum(1/sqrt(i), (i, 1, k)) <= 2*sqrt(k)
Sum(a**i/factorial(i), (i, 0, oo)) == exp(a); Sum(a**(i - 1)/factorial(i), (i, 1, oo)) > 0
Sum(a/i, (i, 1, k)) <= Sum(a, (i, 1, k + 1)); (-1)**(k + 1) == -(-1)**k; floor(2**k) == 2**k
Sum(binomial(k, i)*a**i/(i + 1), (i, 0, k)) == ((1 + a)**(k + 1) - 1)/(a*(k + 1))
Sum(binomial(k, i)*a**i, (i, 1, k - 1)) == (1 + a)**k - 1 - a**k; Sum(1/i**2, (i, 1, k)) < pi**2/6
Sum(a**i/factorial(i), (i, 0, k)) <= exp(a); Sum(a/(i*(i + 1)), (i, 1, oo)) == a
""".strip().replace("\n", "; ").split("; ")  # fmt: skip

_FUNCTIONS = [
    "exp",
    "exp",
    "log",
    "log",
    "sqrt",
    "sqrt",
    "Abs",
    "sinh",
    "cosh",
    "tanh",
    "erf",
    "erfc",
    "floor",
    "ceiling",
    "factorial",
]
_CONSTANTS = [
    "0",
    "1",
    "1",
    "1",
    "2",
    "2",
    "3",
    "(1/2)",
    "(1/2)",
    "(1/3)",
    "(3/2)",
    "(-1)",
    "(-2)",
    "E",
    "pi",
]
_ENDS = ["-2", "-1", "-1/2", "0", "0", "0", "0", "0", "1/2", "1", "1", "1", "2", "3"]
_VALUES = [
    "0",
    "1",
    "-1",
    "2",
    "-2",
    "1/2",
    "-1/2",
    "3",
    "1/3",
    "1/4",
    "3/2",
    "-3/2",
    "2/3",
    "4",
    "5",
    "-3",
    "7",
    "12",
    "-9",
    "1/E",
    "E",
    "log(2)",
    "sqrt(2)",
]
_RELATION = re.compile("<=|>=|==|!=|<|>")
_STRICTNESS = {"<=": "<", "<": "<=", ">=": ">", ">": ">=", "==": ">", "!=": ">"}


class Claim(NamedTuple):
    text: str
    given: tuple[str, ...] = ()
    integers: tuple[str, ...] = ()


def seeds(share=1):
    return range(FIRST, FIRST + round(SIZE * share))


def expression(rng, depth, variables="xxxy"):
    if depth <= 0 or rng.random() < 0.1:
        return rng.choice(variables if rng.random() < 0.65 else _CONSTANTS)
    a, b = (expression(rng, depth - drop, variables) for drop in (1, rng.choice((1, 2))))
    return rng.choice(
        [
            *(f"({a} {sign} {b})" for sign in "++--**/"),
            *(f"{rng.choice(_FUNCTIONS)}({a})" for _ in range(5)),
            *(f"({a})**{rng.choice(('2', '2', '3', '(-1)', '(1/3)', '(3/2)', b))}" for _ in "12"),
            rng.choice((f"Min({a}, {b})", f"Max({a}, {b})", f"binomial({a}, {b})", f"(-{a})")),
        ]
    )


def assumptions(rng, names):
    given = []
    for name in names:
        low, high = sorted(rng.sample(_ENDS, 2), key=Fraction)
        above = f"{name} {rng.choice(('>', '>='))} {rng.choice((low, high))}"
        between = [f"{name} {rng.choice(('>', '>='))} {low}"]
        between += [f"{name} {rng.choice(('<', '<='))} {high}"] * (low != high)
        given += rng.choice([[above]] * 4 + [between] * 3 + [[], between[1:], [f"{name} != {low}"]])
    if names and rng.random() < 0.25:
        left, right = (expression(rng, rng.choice((0, 1, 1, 2)), names) for _ in "12")
        given.append(f"{left} {rng.choice(('<', '<=', '>', '>=', '==', '!='))} {right}")
    return tuple(given)


def claim(seed):
    rng = random.Random(seed)
    variables = rng.choice(("x", "x", "x", "xxy", "xy", "xxn", "n", "xyz"))
    if rng.random() < 0.6:
        parts = {part: expression(rng, rng.choice((0, 0, 1, 1, 2)), variables) for part in "abc"}
        parts["k"] = rng.choice(("n", "n", "n", "(n + 1)", "(n - 1)", "(2*n)", "floor(x)"))
        text = re.sub(r"\b[abck]\b", lambda part: f"({parts[part[0]]})", rng.choice(LAWS))
        found = _assuming(rng, text)
        return neighbour(rng, found) if rng.random() < 0.25 else found
    left = expression(rng, rng.choice((2, 2, 3)), variables)
    right = expression(rng, rng.choice((0, 1, 2)), variables)
    return _fitted(rng, _assuming(rng, f"{left} >= {right}"), left, right)


def _assuming(rng, text):
    names = oracle.names(text)
    return Claim(text, assumptions(rng, names), ("n",) * ("n" in names))


def _fitted(rng, found, left, right):
    """The claim with the constant that makes it tight at a few points, roughly or exactly."""
    gaps = (oracle.value(f"{left} - ({right})", point) for point in points(found, 12))
    gaps = [float(gap) for gap in gaps if gap is not None] or [0]
    relation, gap = rng.choice(((">", min(gaps)), ("<", max(gaps))))
    bound = Fraction(gap).limit_denominator(rng.choice((1, 4, 100)))
    return found._replace(text=f"{left} {relation}{rng.choice(('', '=', '='))} {right} + ({bound})")


def neighbour(rng, original):
    """The claim with one small change, most often one that asks for more."""
    text, given, integers = original
    k = rng.randrange(len(given)) if given else 0
    match rng.randrange(7):
        case 0 if given:
            return Claim(text, given[:k] + given[k + 1 :], integers)
        case 1 | 2 if given:
            changed = rng.choice((_strictness, _constant, _shifted))(rng, given[k])
            return Claim(text, (*given[:k], changed, *given[k + 1 :]), integers)
        case 3 if integers:
            return Claim(text, given)
    return Claim(rng.choice((_strictness, _constant, _shifted))(rng, text), given, integers)


def _strictness(rng, text):
    return _RELATION.sub(lambda relation: _STRICTNESS[relation[0]], text, count=1)


def _shifted(rng, text):
    return f"{text} {rng.choice('+-')} {rng.choice(('1', '1/10', '1/1000', '1/10**12'))}"


def _constant(rng, text):
    found = rng.choice(list(re.finditer(r"\b\d+\b", text)) or [None])
    if found is None:
        return _shifted(rng, text)
    return f"{text[: found.start()]}({_shifted(rng, found[0])}){text[found.end() :]}"


def points(claim, count=80):
    """Points that meet the assumptions: at the ends of ranges, beside them, and at poles."""
    rng, names = random.Random(0), oracle.names(claim.text, *claim.given)
    ends = [_RELATION.split(condition)[-1].strip() for condition in claim.given]
    simple = [oracle.value(text, {}) for text in _VALUES]
    for attempt in range(count * 5 if names else 1):
        point = {name: rng.choice(simple) for name in names}
        for name in names:
            if len(names) == 1 and attempt < len(simple):
                point[name] = simple[attempt]
            elif (chance := rng.random()) < 0.6:
                end = oracle.value(rng.choice([*ends, "0", "1"]), point) or oracle.mp.zero
                step = rng.choice((0, 0, 0, 1, -1)) if len(names) > 1 else rng.choice((0, 1, -1))
                point[name] = end + step * oracle.mp.mpf(10) ** -rng.choice((0, 1, 2, 4, 13))
            elif chance < 0.8:
                point[name] = oracle.mp.mpf(rng.randint(-300, 500)) / 97
            if name in claim.integers:
                point[name] = oracle.mp.nint(point[name])
        if all(oracle.truth(condition, point) is True for condition in claim.given):
            yield point
            if not (count := count - 1):
                return


def failure(claim):
    """A point that meets the assumptions, at which the claim is false or undefined."""
    bad = (
        point for point in points(claim) if oracle.truth(claim.text, point) in (False, "undefined")
    )
    point = next(bad, None)
    return None if point is None else {"at": {x: oracle.mp.nstr(v, 16) for x, v in point.items()}}
