"""Random claims against an independent oracle. DPVERIFY_FUZZ sets how many."""

import random
from collections import Counter

import pytest
from soundness import forging, generator, oracle
from soundness.generator import Claim

import dpverify as dv
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.signs import signs
from dpverify.core.algebra.writing import written
from dpverify.core.deadline import within
from dpverify.core.errors import Undecided
from dpverify.core.parse import parse


def judged(seed):
    """The verdict on one random claim, checked."""
    claim = generator.claim(seed)
    failure = generator.failure(claim)
    verdict = dv.prove(claim.text, given=claim.given, integers=claim.integers, timeout=0.5)
    if verdict.status == "proved":
        assert not failure, (seed, claim, failure)
        assert dv.replay(verdict.certificate), (seed, claim)
    elif verdict.status == "refuted":
        point = {x: oracle.value(str(v), {}) for x, v in verdict.counterexample.point.items()}
        if None not in point.values():
            assert oracle.truth(claim.text, point) in (False, None), (seed, claim, verdict)
            assert all(oracle.truth(x, point) in (True, None) for x in claim.given), (seed, claim)
            assert all(oracle.mp.isint(point.get(x, 0)) for x in claim.integers), (seed, claim)
        if failure:  # The provers never saw it, since it was refuted first.
            assert not dv.replay(forging.certificate(claim, seconds=0.5)), (seed, claim, failure)
    return verdict.status


def compared(seed):
    """At how many points the normal form and the signs of one random expression were checked."""
    claim, rng = generator.claim(seed), random.Random(seed)
    node = parse(claim.text)
    text = str(rng.choice(node.args)) if seed % 2 else "({}) - ({})".format(*node.args)
    try:
        scope = within(2, lambda: scope_of(map(parse, claim.given), claim.integers))
        normaliser = Normaliser(scope)
        value = within(2, lambda: normaliser.value(parse(text)))
        possible = within(2, lambda: signs(value, scope))
    except Undecided:
        return 0
    count = 0
    for point in generator.points(claim, 15):
        context = seed, text, claim.given, point
        if oracle.truth(f"{text} == 0", point) == "undefined":
            assert normaliser.conditions, context
        elif (x := oracle.value(text, point)) is not None and not (
            "oo" in text and normaliser.conditions
        ):
            assert oracle.truth(f"{written(value)} == {text}", point) in (True, None), context
            assert oracle.mp.sign(x) in possible, context
            count += 1
    return count


def test_no_verdict_on_a_random_claim_is_wrong():
    counts = Counter(map(judged, generator.seeds()))
    assert counts["proved"] and counts["refuted"], counts


def test_normal_forms_and_signs_agree_with_the_oracle():
    assert sum(map(compared, generator.seeds(3))) > 3 * generator.SIZE


@pytest.mark.parametrize(
    ("claim", "fails"),
    [
        (Claim("x/x == 1"), True),
        (Claim("exp(x) > 1 + x"), True),
        (Claim("exp(x) >= 1 + x"), False),
        (Claim("sqrt(x)**2 == x", ("x >= 0",)), False),
        (Claim("sqrt(x)**2 == x", ("x >= -1/1000",)), True),
        (Claim("Sum(1, (i, 1, n)) == n", (), ("n",)), True),
        (Claim("Sum(x**i, (i, 0, oo)) == 1/(1 - x)", ("x > 0", "x < 1")), False),
        (Claim("Sum(x**i, (i, 0, oo)) > 0", ("x > 0", "x <= 1")), True),
    ],
)
def test_the_oracle_finds_ties_and_undefined_points(claim, fails):
    assert bool(generator.failure(claim)) == fails
