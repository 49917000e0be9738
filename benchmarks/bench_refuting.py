"""The search for counterexamples, beside random points evaluated by SymPy."""

import json
import random
from functools import partial
from pathlib import Path

import sympy
from measure import Row, measure

from dpverify.core import inputs
from dpverify.proofs.refuting import refute

CASES = Path(__file__).parents[1] / "tests/data/refuting/near_misses.jsonl"
NAME = "100 random points in SymPy"
TRUE = [
    ("exp(x) <= 1 + x + x**2", ["x <= 1"]),
    ("(exp(eps) - 1)/(exp(eps) + 1) == tanh(eps/2)", []),
    ("log(1 - p + p*exp(t)) - p*t <= t**2/8", ["0 <= p <= 1"]),
    ("a*log(a/b) + c*log(c/d) >= (a + c)*log((a + c)/(b + d))", ["a>0", "b>0", "c>0", "d>0"]),
]


def read(claim, given, integers=()):
    return inputs.as_relations(claim), inputs.as_conditions(given), integers


def sampled(links, given, integers):
    draw = random.Random(0)
    claim, assumed = (sympy.And(*map(sympy.sympify, part)) for part in (links, given))
    for _ in range(100):
        point = {
            x: sympy.Rational(draw.randint(-20, 60), 1 if x.name in integers else 20)
            for x in sorted(claim.free_symbols | assumed.free_symbols, key=str)
        }
        try:
            if assumed.subs(point) == sympy.true and claim.subs(point).doit() == sympy.false:
                return True
        except (TypeError, ValueError):  # A side is not real there.
            continue
    return False


def tally(search, claims):
    return f"{sum(bool(search(*claim)) for claim in claims)} of {len(claims)} refuted"


def rows():
    cases = map(json.loads, CASES.read_text(encoding="utf-8").splitlines())
    false = [read(case["claim"], case["given"], case["integers"]) for case in cases]
    true = [read(*case) for case in TRUE]
    for what, search, claims in (
        ("refuting near misses", refute, false),
        ("giving up on true claims", refute, true),
        ("the same with `quick`", partial(refute, quick=True), true),
    ):
        ours = measure(partial(tally, search, claims), runs=3)
        yield Row(what, ours, measure(partial(tally, sampled, claims)), NAME)
