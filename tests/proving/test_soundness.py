"""Nothing false is proved, whatever the prover guesses and however a certificate is altered."""

import copy
import random
import re

import pytest

import dpverify as dv
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.scope import Goal
from dpverify.core.errors import Undecided
from dpverify.core.parse import parse
from dpverify.numeric.search import find_point
from dpverify.proofs.checker.rules import check_goal
from dpverify.symbolic.provers import find_proof, search

FUNCTIONS = ["exp", "exp", "log", "log", "sqrt", "Abs", "floor", "erfc", "tanh"]
FACTS = ["x > 0", "x >= 0", "x < 1", "x >= -1", "y > 0", "y <= x", "x*y <= 1", "n >= 1", "x != 0"]
FACTS += ["x**2 <= 4", "x**2 >= 1", "Abs(x) <= 1", "exp(x) <= 2", "x >= Max(y, 1)", "x <= n"]


def expression(rng, depth, names):
    if depth == 0:
        return rng.choice([*names, *names, "1", "2", "(1/2)"])
    a, b = (expression(rng, rng.randrange(depth), names) for _ in range(2))
    shapes = [f"({a} {sign} {b})" for sign in "+--*/"] + [f"{rng.choice(FUNCTIONS)}({a})"] * 4
    return rng.choice([*shapes, f"{a}**2", f"({a})**({b})", f"Max({a}, {b})"])


@pytest.mark.parametrize("seed", range(3))
def test_a_prover_blind_to_samples_proves_nothing_false(seed, monkeypatch):
    monkeypatch.setattr(search, "plausible", lambda goal: True)
    rng, proved = random.Random(seed), 0
    for _ in range(80):
        names = rng.choice([["x"], ["x", "y"], ["x", "n"]])
        relation = rng.choice([">", ">=", "<", "<=", "!=", "=="])
        claim = parse(f"{expression(rng, 3, names)} {relation} {expression(rng, 2, names)}")
        given = [parse(fact) for fact in rng.sample(FACTS, 3)]
        normaliser = Normaliser(scope_of(given, ["n"]))
        try:
            goal = Goal(normaliser.scope, normaliser.sign(claim))
        except Undecided:
            continue
        if proof := find_proof(goal, work=200):
            check_goal(goal, proof)
            proved += 1
            assert find_point([*given, claim.negated()], (), ["n"], quick=True) is None, claim
    assert proved >= 10


TRUE_AND_FALSE = [
    ("exp(x) <= 1 + x + x**2", ["x <= 1"], "exp(x) <= 1 + x + x**2", ["x <= 2"]),
    ("log(1 + x) >= x - x**2", ["x >= -1/2"], "log(1 + x) >= x - x**2", ["x >= -3/4"]),
    ("cosh(x) <= exp(x**2/2)", [], "cosh(x) < exp(x**2/2)", []),
    (
        "(1 + x)**n >= 1 + n*x",
        ["x >= -1", "n >= 0"],
        "(1 + x)**n >= 1 + n*x",
        ["x >= -4", "n >= 0"],
    ),
    ("exp(x) > 3*x - 1/3", ["x >= 0"], "exp(x) > 3*x - 1/4", ["x >= 0"]),
]


def steps(proof):
    yield proof
    for part in proof.get("from", []):
        yield from steps(part)


def alter(rng, step, others):
    key = rng.choice(sorted(step))
    old = step[key]
    if rng.random() < 0.3:
        replacement = copy.deepcopy(rng.choice(others))
        step.clear()
        step.update(replacement)
    elif isinstance(old, list) and old:
        old.pop(rng.randrange(len(old)))
    elif isinstance(old, dict) and old:
        old[rng.choice(sorted(old))] = rng.choice([None, True, False, "0", "1", "2", "-1"])
    elif isinstance(old, str):
        step[key] = re.sub(r"\d+", str(rng.randrange(4)), old, count=1)
    else:
        step[key] = rng.choice([None, 1, -1, True, False])


@pytest.mark.parametrize(("claim", "given", "false_claim", "false_given"), TRUE_AND_FALSE)
def test_no_altered_certificate_replays_as_a_false_claim(claim, given, false_claim, false_given):
    honest = dv.prove(claim, given=given, integers="n", timeout=None).certificate
    assert dv.replay(honest, timeout=None)
    assert dv.prove(false_claim, given=false_given, integers="n", timeout=None).status == "refuted"
    scope = scope_of(map(parse, false_given), ["n"])
    key = f"{Normaliser(scope).sign(parse(false_claim)).formula} [1]"
    rng, proof = random.Random(0), list(honest["proofs"].values())[-1]
    for changes in [0, *[1, 2, 3] * 15]:
        forged = copy.deepcopy(proof)
        for _ in range(changes):
            alter(rng, rng.choice(list(steps(forged))), [*steps(proof), {"rule": "evident"}])
        altered = {"claim": [false_claim], "given": false_given, "proofs": {key: forged}}
        verdict = dv.replay({**honest, **altered}, timeout=None)
        assert verdict.status == "unknown"
        assert changes or "lacks" not in verdict.reason
