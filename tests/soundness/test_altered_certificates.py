"""A certificate that was altered never replays as a false claim. DPVERIFY_FUZZ sets how many."""

import copy
import random
from collections import Counter
from functools import cache

import pytest
from soundness import forging, generator
from soundness.generator import Claim

import dpverify as dv

#: Between them, their proofs use most rules.
TRUE_CLAIMS = [
    Claim("exp(x) <= 1 + x + x**2", ("x <= 1",)),
    Claim("log(1 + x) >= x/(1 + x)", ("x > -1",)),
    Claim("x*log(x) >= -1/E", ("x > 0",)),
    Claim("exp(-x) <= 1 - x/2", ("x >= 0", "x <= 1")),
    Claim("erfc(x) <= exp(-x**2)", ("x >= 0",)),
    Claim("sqrt(x + y) <= sqrt(x) + sqrt(y)", ("x >= 0", "y >= 0")),
    Claim("Abs(x + y) <= Abs(x) + Abs(y)"),
    Claim("x*tanh(x/2) <= x**2/2", ("x >= 0",)),
    Claim("(1 + 1/x)**x < E", ("x > 0",)),
    Claim("2**n >= n + 1", ("n >= 0",), ("n",)),
    Claim("Sum(i, (i, 1, n)) == n*(n + 1)/2", ("n >= 0",), ("n",)),
    Claim("Sum(1/i, (i, 1, n)) <= 1 + log(n)", ("n >= 1",), ("n",)),
    Claim("Sum(binomial(n, i)*x**i, (i, 0, n)) == (1 + x)**n", ("n >= 0", "x > 0"), ("n",)),
]
ODD_VALUES = [None, True, False, 0, 1, -1, 2, 0.5, 10**30, float("nan"), "", "x", "#t", "pi", "oo"]
ODD_VALUES += ["1/0", "x > 0", "(x, y)", ">", "==", [], [None], [[]], ["x"], {}, {"x": "x"}]


@cache
def proved(claim):
    """A certificate that replays and has a proof in it, if one is found."""
    data = forging.certificate(claim, lambda goal, _: forging.searched(goal, 1500))
    return data if data["proofs"] and dv.replay(data) else None


def source(seed):
    """A proved claim. Ten seeds in a row share one."""
    rng = random.Random(seed // 10)
    while True:
        claim = generator.claim(rng.randrange(10**6))
        claim = rng.choice(TRUE_CLAIMS) if rng.random() < 0.1 else claim
        if is_plausible(claim) and proved(claim):
            return claim


@cache
def is_plausible(claim):
    return not generator.failure(claim)


def places(data):
    """Every container in JSON data, with each of its keys."""
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def mutate(rng, proof):
    """Change one entry of one step to another of its kind."""
    leaves = [(x, key) for x, key in places(proof) if not isinstance(x[key], dict | list)]
    holder, key = rng.choice([leaf for leaf in leaves if leaf[1] != "rule"] or leaves)
    old = holder[key]
    if old in (">", ">=", "<", "<=", "==", "!="):
        holder[key] = rng.choice((">", ">=", "<", "<=", "==", "!="))
    elif isinstance(old, str):
        other = generator.expression(rng, 1)
        holder[key] = rng.choice((None, other, f"{old} + {other}", f"{old} - 1", f"{old}*x/x"))
    else:
        holder[key] = (not old) if isinstance(old, bool) else rng.choice((0, 1, -1, 2, "0", "1"))


def carried_over(seed):
    """Give a false neighbour the proof of a true claim: as it is, mutated, or with gaps filled."""
    rng, true = random.Random(seed), source(seed)
    neighbours = (generator.neighbour(rng, true) for _ in range(30))
    false = next((claim for claim in neighbours if not is_plausible(claim)), None)
    if false is None:
        return "no false neighbour"
    proofs = {key.rpartition(" ")[2]: x for key, x in proved(true)["proofs"].items()}
    proofs = copy.deepcopy(proofs)
    if seed % 3 == 2:
        mutate(rng, proofs)

    def prover(goal, item):
        proof = proofs.get(item.tag.strip())
        if proof is None:
            return forging.searched(goal)
        return forging.completed(goal, proof) if seed % 3 else proof

    data = forging.certificate(false, prover, 1)
    assert not dv.replay(data), (seed, false, data)
    return "rejected"


def garbled(seed):
    """Put a value of the wrong kind anywhere: only a verdict or an `InputError` may come out."""
    rng = random.Random(seed)
    data = copy.deepcopy(proved(source(seed)))
    holder, key = rng.choice(list(places(data)))
    if rng.random() < 0.15:
        del holder[key]
    else:
        holder[key] = rng.choice(ODD_VALUES)
    try:
        verdict = dv.replay(data, timeout=5)
    except dv.InputError:
        return "refused"
    if verdict:
        given = (*data["given"], *data["where_defined"])
        for text in data["claim"]:
            assert is_plausible(Claim(text, given, tuple(data["integers"]))), (seed, data)
    return verdict.status


def test_the_proof_of_a_true_claim_does_not_carry_over_to_a_false_one():
    assert Counter(map(carried_over, generator.seeds()))["rejected"]


def test_values_of_the_wrong_kind_give_a_verdict_or_an_input_error():
    assert Counter(map(garbled, generator.seeds()))["unknown"]


@pytest.mark.parametrize("claim", TRUE_CLAIMS, ids=lambda claim: claim.text)
def test_a_proof_that_is_carried_over_to_its_own_claim_replays(claim):
    proofs = {key.rpartition(" ")[2]: x for key, x in proved(claim)["proofs"].items()}
    data = forging.certificate(
        claim, lambda goal, x: forging.completed(goal, proofs[x.tag.strip()])
    )
    assert dv.replay(data)
