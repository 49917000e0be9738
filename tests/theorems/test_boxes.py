"""Privacy on real-valued records, through the public interface."""

import json
import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dv
from dpverify.core.boxes import read_box
from dpverify.proofs.examples.hedge import in_round, transcript

REALS = dv.box(-math.inf, math.inf)


def softmax(rng, scores):
    weights = np.exp(np.array(scores))
    return int(rng.choice(len(weights), p=weights / weights.sum()))


def select(rng, scores, eps):
    return softmax(rng, [eps * x / 2 for x in scores])


def stable(rng, scores, eps):
    return select(rng, np.array(scores) - max(scores), eps)


def near_mean(rng, data, eps):
    return select(rng, [-len(data) * abs(np.mean(data) - c / 4) for c in range(5)], eps)


def squared(rng, data, eps):
    return select(rng, [-sum((x - c / 4) ** 2 for x in data) for c in range(5)], eps)


def clipped(rng, data, eps):
    return softmax(rng, [eps * sum(min(max(x, 0), 1) for x in data), 0 * eps])


def response(rng, data, eps):
    return rng.random() < (1 + data[0] * (math.exp(eps) - 1)) / (1 + math.exp(eps))


def in_place(rng, losses, eta):
    weights = np.ones(3)
    for row in losses:
        weights *= np.exp(-eta * np.array(row))
    return rng.choice(3, p=weights / weights.sum())


def hedge_probability(losses, t, expert, eta):
    """Written without the code under test, in log space."""
    totals = np.array(losses[: t - 1]).sum(axis=0)
    return -eta * totals[expert] - np.logaddexp.reduce(-eta * totals)


@pytest.mark.parametrize(
    ("mechanism", "space", "epsilon"),
    [
        (in_round(20), dv.replace_one(dv.box(0, 1, 10), size=20), "2*eta"),
        (in_round(1), dv.replace_one(dv.box(0, 1, 2), size=3), "0"),
        (in_round(2), dv.replace_one(dv.box(0, 1, 2), size=3), "eta"),
        (in_round(3), dv.replace_one(dv.box(-1, 0, 3), size=3), "2*eta"),
        (transcript, dv.replace_one(dv.box(0, 1, 2), size=3), "4*eta"),
        (in_place, dv.replace_one(dv.box(0, 1, 3), size=3), "2*eta"),
        (select, dv.each_within(REALS, size=4), "eps"),
        (stable, dv.each_within(dv.box(-3, 3), size=4, distance=0.5), "eps/2"),
        (near_mean, dv.replace_one(dv.box(0, 1), size=4), "eps"),
        (squared, dv.replace_one(dv.box(0, 1), size=3), "eps"),
        (clipped, dv.replace_one(REALS, size=2), "eps"),
        (clipped, dv.add_remove(dv.box(-5, 5), max_size=2), "eps"),
        (response, dv.replace_one(dv.box(0, 1), size=2), "eps"),
    ],
)
def test_a_bound_is_proved_and_a_smaller_one_refuted(mechanism, space, epsilon):
    verdict = dv.check_privacy(mechanism, space, epsilon)
    assert verdict, verdict
    assert verdict.pairs is None
    assert dv.replay(json.dumps(verdict.certificate)) == verdict
    if epsilon != "0":
        assert dv.check_privacy(mechanism, space, f"({epsilon})/3").status == "refuted"


def test_weights_that_are_powers_of_a_parameter():
    def powers(rng, losses, b):
        weights = np.array([b**total for total in np.sum(losses, axis=0)])
        return rng.choice(len(weights), p=weights / weights.sum())

    space = dv.replace_one(dv.box(0, 1, 3), size=3)
    assert dv.check_privacy(powers, space, "2*log(1/b)", given="b < 1")
    assert dv.check_privacy(powers, space, "log(1/b)", given="b < 1").status == "refuted"


@pytest.mark.parametrize(
    "space",
    [
        dv.replace_one(dv.box(0, 1), size=3),
        dv.add_remove(dv.box(-1, 0), max_size=2),
        dv.each_within(REALS, size=2, distance=0.5),
    ],
)
def test_too_little_noise_on_a_sum_is_refuted(space):
    def noisy_sum(rng, data, eps):
        return sum(data) + rng.laplace(scale=1 / eps)

    assert dv.check_privacy(noisy_sum, space, "0.99*eps").status == "refuted"
    assert dv.check_privacy(noisy_sum, space, "eps")


def test_a_noisy_threshold():
    def above(rng, data, eps):
        return sum(data) + rng.laplace(scale=1 / eps) > 1

    space = dv.replace_one(dv.box(0, 1), size=1)
    assert dv.check_privacy(above, space, "eps")
    assert dv.check_privacy(above, space, "eps/2").status == "refuted"


@pytest.mark.parametrize(("high", "factor"), [(1, "1.99"), (2, "2")])
def test_a_refutation_has_adjacent_losses_that_break_the_bound(high, factor):
    space = dv.replace_one(dv.box(0, high, 3), size=4)
    found = dv.check_privacy(in_round(4), space, f"{factor}*eta").counterexample
    (a, b), (expert,), eta = found.pair, found.outputs, float(found.at["eta"])
    assert sum(x != y for x, y in zip(a, b, strict=True)) == 1
    assert all(0 <= loss <= high for row in a + b for loss in row)
    loss = hedge_probability(a, 4, expert, eta) - hedge_probability(b, 4, expert, eta)
    assert loss > float(factor) * eta


@pytest.mark.parametrize("heavy", range(4))
def test_every_position_is_covered(heavy):
    def lopsided(rng, data, eps):
        return softmax(rng, [eps * (sum(data) + data[heavy]), 0 * eps])

    space = dv.replace_one(dv.box(0, 1), size=4)
    a, b = dv.check_privacy(lopsided, space, "1.5*eps").counterexample.pair
    assert [x != y for x, y in zip(a, b, strict=True)] == [i == heavy for i in range(4)]
    assert dv.check_privacy(lopsided, space, "2*eps")


@pytest.mark.parametrize("leaks", [lambda x: x == 0.3, lambda x: 0.7 < x < 0.7001, lambda x: not x])
def test_a_leak_on_a_sliver_is_found(leaks):
    def mechanism(rng, data):
        return 0 if leaks(data[1]) else rng.integers(2)

    found = dv.check_privacy(mechanism, dv.replace_one(dv.box(-1, 1), size=2), 5).counterexample
    assert {bool(leaks(data[1])) for data in found.pair} == {True, False}


@pytest.mark.parametrize(
    "space",
    [
        dv.replace_one(dv.box(0, 1), size=3),
        dv.add_remove(dv.box(0, 1), min_size=2, max_size=3),
        dv.each_within(dv.box(0, 1), size=3),
    ],
)
def test_a_record_that_is_returned_on_a_sliver_is_found(space):
    def mechanism(rng, data):
        return data[1] if 0.7 < data[1] < 0.7001 else 0

    pair = dv.check_privacy(mechanism, space, 5).counterexample.pair
    assert {bool(mechanism(None, data)) for data in pair} == {True, False}


def test_what_cannot_be_followed_is_unknown_with_its_line():
    def hashes(rng, data):
        return rng.integers(2 + 0 * len(set(data)))

    verdict = dv.check_privacy(hashes, dv.replace_one(dv.box(0, 1), size=2), 1)
    assert verdict.status == "unknown"
    assert f"line {hashes.__code__.co_firstlineno + 1}: hashing" in verdict.reason


def test_a_record_that_may_be_zero_is_not_divided_by():
    def scaled(rng, data, eps):
        return select(rng, [data[0] / data[0], 0], eps)

    assert dv.check_privacy(scaled, dv.replace_one(dv.box(1, 2), size=1), "eps")
    with pytest.raises(dv.InputError, match=r"data=\(0.0,\).*division by zero"):
        dv.check_privacy(scaled, dv.replace_one(dv.box(-1, 1), size=1), "eps")


def test_closed_forms_that_floats_contradict_prove_nothing():
    def two_faced(rng, data):
        exact = np.asarray(data).dtype == object
        return rng.random() < (0.5 if exact else 0.25)

    verdict = dv.check_privacy(two_faced, dv.replace_one(dv.box(0, 1), size=1), 1)
    assert verdict.status == "unknown"


@settings(max_examples=20)
@given(st.lists(st.integers(-2, 2), min_size=6, max_size=6), st.integers(1, 5), st.booleans())
def test_verdicts_agree_with_a_grid(c, bound, kinked):
    def mechanism(rng, data, eps):
        x, y = data
        bend = abs(x - y) if kinked else x
        return softmax(
            rng, [eps * (c[0] * x + c[1] * y), eps * (c[2] * bend + c[3]), eps * c[4] * y]
        )

    real = dv.check_privacy(mechanism, dv.replace_one(dv.box(-0.5, 0.5), size=2), f"{bound}*eps")
    if real:
        assert dv.check_privacy(mechanism, dv.replace_one([-0.5, 0, 0.25, 0.5], 2), f"{bound}*eps")
    elif real.status == "refuted":
        a, b = real.counterexample.pair
        assert all(abs(x) <= 0.5 for x in a + b) and (a[0] == b[0] or a[1] == b[1])


def test_other_questions():
    space = dv.replace_one(dv.box(0, 1, 2), size=3)
    assert dv.check_privacy(in_round(3), space, 1, "1/100", at={"eta": 0.5})
    with pytest.raises(dv.InputError, match="negative"):
        dv.check_privacy(in_round(3), space, 1, "-1/100", at={"eta": 0.5})
    assert dv.check_privacy(in_round(3), space, 1, "1/100", at={"eta": 2}).status == "refuted"
    assert dv.check_violation(transcript, space, "2*eta")
    assert not dv.check_violation(in_round(3), space, "2*eta")
    with pytest.raises(dv.InputError, match="real-valued"):
        dv.smallest_delta(in_round(3), space, 1, at={"eta": 1})


def test_the_command_line_takes_a_box(cli, tmp_path):
    file = tmp_path / "box_hedge.py"
    file.write_text(
        "import numpy as np\n"
        "def draw(rng, losses, eta):\n"
        "    w = np.exp(-eta * np.sum(losses, axis=0))\n"
        "    return rng.choice(len(w), p=w / w.sum())\n"
    )
    command = ["privacy", f"{file}:draw", "--replace-one", "box(0, 1, 3)", "--size", 3]
    assert [cli(*command, "--epsilon", bound).status for bound in ("2*eta", "eta")] == [0, 1]


@pytest.mark.parametrize(
    "build",
    [
        lambda: dv.box(1, 1),
        lambda: dv.box(math.inf, 0),
        lambda: dv.box(0, math.nan),
        lambda: dv.box("0", 1),
        lambda: dv.box(0, 1, 0),
        lambda: dv.replace_one(dv.box(0, 1, 100), size=100),
        lambda: dv.replace_one(dv.box(0, 1), size=2, statistic=abs),
        lambda: dv.each_within(dv.box(0, 1, 2), size=2),
        lambda: read_box("box(0)"),
        lambda: read_box("box(0, 1/0)"),
    ],
)
def test_bad_boxes_are_refused(build):
    with pytest.raises(dv.InputError):
        build()


def test_box_text():
    assert read_box("box(-oo, 1/3, size=2)") == dv.box(-math.inf, Fraction(1, 3), 2)
    assert read_box("[0, 1]") is None


def forgeries(certificate):
    def changed(edit):
        copy = json.loads(json.dumps(certificate))
        edit(copy)
        return copy

    def drop_matches(copy):
        for proof in copy["pairs"].values():
            proof.clear()

    def claim_empty(copy):
        for proof in copy["pairs"].values():
            proof["empty"] = []

    yield changed(lambda c: c.update(epsilon=f"({c['epsilon']})/3"))
    yield changed(lambda c: c.update(delta="-1"))
    yield changed(lambda c: c.update(given=[f"{c['parameters'][0]} < 0"]))
    yield changed(lambda c: c["neighbours"].update(high="9"))
    yield changed(lambda c: c["neighbours"].update(low=None))
    yield changed(lambda c: c["cases"].pop())
    yield changed(drop_matches)
    yield changed(claim_empty)


@pytest.mark.parametrize(
    ("mechanism", "records", "epsilon"),
    [(in_round(3), dv.box(0, 1, 2), "2*eta"), (near_mean, dv.box(0, 1), "eps")],
)
def test_forged_certificates_are_rejected(mechanism, records, epsilon):
    certificate = dv.check_privacy(mechanism, dv.replace_one(records, size=3), epsilon).certificate
    assert [dv.replay(x).status for x in forgeries(certificate)] == ["unknown"] * 8


@pytest.mark.parametrize("edit", ["lose a mass", "weigh one record twice", "use the new record"])
def test_forged_closed_forms_are_rejected(edit):
    space = dv.replace_one(dv.box(0, 1, 2), size=3)
    certificate = dv.check_privacy(in_round(3), space, "2*eta").certificate
    (leaf,) = certificate["cases"]
    if edit == "lose a mass":
        leaf["masses"].pop()
    else:
        new = "(2*record_1_0)" if "twice" in edit else "record_new_0"
        leaf["sums"] = [text.replace("record_1_0", new) for text in leaf["sums"]]
    assert dv.replay(certificate).status == "unknown"


def test_the_rules_for_cells_and_matchings():
    from dpverify.core.algebra.normal import Normaliser, scope_of
    from dpverify.core.parse import parse
    from dpverify.proofs.checker.cells import Cell
    from dpverify.proofs.checker.ledger import Checked, Ledger, Rejected
    from dpverify.proofs.checker.matching import check_matching

    read = Normaliser(base := scope_of([parse("eta > 0")]))
    unit = Cell(base, {"record_x": (Fraction(0), Fraction(1))})

    def cell(*facts):
        return unit.knowing(*(read.sign(parse(f"2*record_x {fact}")) for fact in facts))

    both = [(0, "1"), (1, "1")]
    assert cell("> 1", "<= 1").is_empty(both)
    assert not cell(">= 1", "<= 1").is_empty(both)
    assert cell(">= 1").is_nonnegative(read.value(parse("eta*(2*record_x - 1)")), [(0, "eta")])
    assert not cell(">= 1").is_nonnegative(read.value(parse("3*record_x - 2")), [(0, "3/2")])
    for fact, factor in (("<= 1", "-1"), ("!= 1", "1"), ("> 1", "0")):
        with pytest.raises(Rejected):
            cell(fact).lowest(read.value(parse("2*record_x - 1")), [(0, factor)])

    def matched(text):
        for i, j, amount in product((0, 1), (0, 1), (1, 2, -1)):
            try:
                check_matching(
                    read.value(parse(text)), unit, [[i, j, amount, []]], {}, x := Ledger()
                )
                return bool(x.close(Checked("", "")))
            except Rejected:
                continue
        return False

    assert matched("exp(eta) - exp(eta*record_x)")
    assert not matched("exp(eta) - exp(2*eta*record_x)")
    assert not matched("exp(eta) - 2*exp(eta*record_x)")
    assert not matched("log(eta)*(exp(eta) - exp(eta*record_x))")
    assert not matched("(exp(eta) - exp(eta*record_x))/(eta - 1)")
