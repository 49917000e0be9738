"""Claims about families and sums of any size."""

import json
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dv
from dpverify.core.parse import parse
from dpverify.proofs.checker import check
from dpverify.proofs.checker.ledger import Rejected
from dpverify.symbolic.provers import find_proof


def total(term, last="k"):
    return f"Sum({term}, (i, 1, {last}))"


def every(relation):
    return f"All({relation}, (i, 1, k))"


def chance(score):
    return f"exp(-eta*{score}[m])/{total(f'exp(-eta*{score}[i])')}"


def prove(claim, given=()):
    return dv.prove(claim, given=given, timeout=120)


ONE = ["1 <= m <= k", "eta > 0"]
MOVES, RISES = every("Abs(s[i] - u[i]) <= D"), every("0 <= s[i] - u[i] <= D")
#: A claim, its assumptions, and other assumptions under which it is false.
NEAR_MISSES = [
    (f"w[m] <= {total('w[i]')}", [*ONE, every("w[i] >= 0")], [*ONE, "w[m] >= 0"]),
    (f"w[m] <= {total('w[i]')}", [*ONE, every("w[i] >= 0")], ["m >= 1", every("w[i] >= 0")]),
    (
        f"{total('a[i]')} < {total('b[i]')}",
        ["k >= 1", every("a[i] < b[i]")],
        [every("a[i] < b[i]")],
    ),
    (f"{total('c*w[i] + 1')} == c*Sum(w[j], (j, 1, k)) + k", ["k >= 0"], ["k >= -1"]),
    (f"{total('a[i + 1] - a[i]')} == a[k + 1] - a[1]", ["k >= 0"], ["k >= -1"]),
    (f"{total('a[i]', 'k + 1')} == {total('a[i]')} + a[k + 1]", ["k >= 0"], ["k >= -1"]),
    (
        f"{total('a[i]')} == {total('a[i]', 'm')} + Sum(a[i], (i, m + 1, k))",
        ONE,
        ["m >= 1", "k >= 1"],
    ),
    (f"{chance('s')} <= exp(eta*D)*{chance('u')}", [*ONE, RISES], [*ONE, MOVES]),
    (f"{chance('s')} <= exp(2*eta*D)*{chance('u')}", [*ONE, MOVES], [ONE[0], MOVES]),
    (
        f"{total('p[i]*x[i]')} <= M",
        [every("x[i] <= M"), f"{total('p[i]')} == 1", every("p[i] >= 0")],
        [every("x[i] <= M"), f"{total('p[i]')} == 1"],
    ),
    (f"log({total('exp(x[i])')}) <= M + log(k)", ["k >= 1", every("x[i] <= M")], ["k >= 1"]),
    (every(f"w[i] <= {total('w[i]')}"), [every("w[i] >= 0")], ["All(w[i] >= 0, (i, 2, k))"]),
]


@pytest.mark.parametrize(("claim", "enough", "too_few"), NEAR_MISSES)
def test_a_claim_is_proved_and_its_near_miss_refuted(claim, enough, too_few):
    verdict = prove(claim, enough)
    assert verdict, verdict
    assert dv.replay(json.dumps(verdict.certificate)) == verdict
    assert prove(claim, too_few).status == "refuted"
    # The proof of the true claim must not do for the false one.
    weaker = [str(link) for text in too_few for link in parse(text).links()]
    assert dv.replay({**verdict.certificate, "given": weaker}).status == "unknown"


def test_the_factor_two_cannot_be_dropped_from_a_certificate():
    certificate = prove(f"{chance('s')} <= exp(2*eta*D)*{chance('u')}", [*ONE, MOVES]).certificate
    forged = json.dumps(certificate).replace("2*eta*D", "eta*D").replace("2*D*eta", "D*eta")
    assert dv.replay(forged).status == "unknown"


def test_a_counterexample_names_sizes_and_members():
    at = prove(f"w[m] <= {total('w[i]')}", "1 <= m <= k").counterexample.at
    members = [at[f"w[{i}]"] for i in range(1, int(at["k"]) + 1)]
    assert members[int(at["m"]) - 1] > sum(members)


@pytest.mark.parametrize(
    ("claim", "assumptions", "reason"),
    [
        (f"{total('w[i]')} == 0", [every("w[i] > 0"), every("w[i] < 0")], "hold together"),
        ("w[1] == 7", ["k >= 1", f"{total('w[i]**2')} < 0"], "hold together"),
        (f"{total('log(w[i])')} <= {total('w[i]')}", [], "only if w[i] > 0"),
        (f"1/{total('exp(w[i])')} > 0", [], "defined only if"),
    ],
)
def test_what_is_vacuous_or_undefined_is_unknown(claim, assumptions, reason):
    verdict = prove(claim, assumptions)
    assert verdict.status == "unknown"
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("claim", "assumptions"),
    [
        ("w[m + 1] > 0", ["w[m] > 0"]),  # A free subscript is one index, not every index.
        (f"{total('w[i]')} >= 0", ["w[i] >= 0", "1 <= i <= k"]),
        (f"Sum(w[j]*w[i], (j, 1, k)) == {total('w[i]*w[i]')}", ["1 <= i <= k"]),
        ("x != 0", [f"{total('w[i]/x')} >= 0", "k == 0"]),  # An empty sum divides by nothing.
        ("Sum(a[i, j], (i, 1, k)) == Sum(a[j, i], (i, 1, k))", []),
    ],
)
def test_indices_are_not_confused(claim, assumptions):
    assert not prove(claim, assumptions)


@pytest.mark.parametrize(
    "text",
    ["w[1] <= w", "w[1 <= 2", "w[] > 0", "All(w[i] > 0)", "All(w[i], (i, 1, k))", "v__[1] > 0"],
)
def test_bad_input(text):
    with pytest.raises(dv.InputError):
        prove(text)


def test_formulas_print_as_typed_and_substitute_without_capture():
    text = "All(0 <= l[t, i] <= c, (t, 1, T), (i, 1, k))"
    formula = parse(text)
    assert (str(formula), set(formula.names)) == (text, {"l", "c", "T", "k"})
    assert parse("l[t][i]") == parse("l[t, i]")
    changed = formula.substitute({"c": parse("i + t")})
    assert {"i", "t"} <= set(changed.names)
    assert parse(str(changed)) == changed


def step(rule, **fields):
    return {"rule": rule, "proofs": {}, **fields}


def block(*steps):
    return {"steps": list(steps), "proofs": {}}


def accepted(claim, assumptions, *steps):
    """Whether the checker takes these steps, with every goal about numbers given to the provers."""
    certificate = {
        "kind": "indexed",
        "claim": [claim],
        "given": assumptions,
        "integers": ["k", "m"],
        "witness": {"k": "1", "m": "1", "x": "1", "w[1]": "1", "w[2]": "1"},
        "links": [block(*steps)],
    }
    try:
        return bool(check(certificate, lambda goal, _: find_proof(goal, work=300)))
    except Rejected:
        return False


W, POSITIVE = total("w[i]"), every("w[i] > 0")
AT_I = step("assumption", of=0, at=["i"])


@pytest.mark.parametrize(
    ("claim", "assumptions", "missing", "steps"),
    [
        ("w[m] > 0", [POSITIVE, "m >= 1"], "m <= k", [step("assumption", of=0, at=["m"])]),
        ("w[m] > 0", [POSITIVE, "m <= k"], "m >= 1", [step("assumption", of=0, at=["m"])]),
        (
            f"{W} > 0",
            [POSITIVE],
            "k >= 1",
            [step("terms", sum=W, relation=">", steps=[AT_I], range={})],
        ),
        (
            f"{W} == {total('w[i]', 'k - 1')} + w[k]",
            [],
            "k >= 1",
            [step("around", sum=W, at="k")],
        ),
        (
            f"{W} == {total('w[i]', 'm')} + Sum(w[i], (i, m + 1, k))",
            ["m <= k"],
            "m >= 0",
            [step("split", sum=W, at="m")],
        ),
        (f"{total('w[i + 1]')} - {W} == w[k + 1] - w[1]", [], "k >= 0", [step("telescope", sum=W)]),
        ("w[1] > 0", [], "w[1] > 0", [step("have", fact="w[1] > 0", proof=block(
            step("assumption", of=0, at=[])))]),
        (f"{total('w[i]/x')} == {W}/x", [], "x > 0", []),
    ],
)  # fmt: skip
def test_each_rule_needs_its_side_condition(claim, assumptions, missing, steps):
    assert accepted(claim, [*assumptions, missing], *steps)
    assert not accepted(claim, [*assumptions, "x <= 1"], *steps)


def test_steps_that_do_not_follow_are_rejected():
    inside = step("assumption", of=0, at=["x"])
    assert not accepted("w[x] > 0", [POSITIVE, "x >= 1", "x <= k"], inside)
    assert accepted(f"{W} == Sum(w[i + m], (i, 1 - m, k - m))", [], step("shift", sum=W, by="m"))
    assert not accepted(
        f"{W} == Sum(w[i + x], (i, 1 - x, k - x))", [], step("shift", sum=W, by="x")
    )
    differs = step("terms", sum=W, relation="!=", steps=[AT_I], range={})
    assert not accepted(f"{W} != 0", [every("w[i] != 0"), "k >= 1"], differs)
    one_side = step("cases", on="x > 0", fact="x > 0", then=block(), **{"else": block()})
    assert not accepted("x > 0", [], one_side)


def test_a_name_in_a_step_cannot_be_captured_by_an_index():
    # Read with i for the index, the first sum would be noted as one of squares.
    noted = step("terms", sum="Sum(w[i]*w[i_], (i_, 1, k))", relation=None, steps=[])
    inner = "Sum(w[i]*w[j], (j, 1, k))"
    gap = total(f"{inner} - Sum(w[j]**2, (j, 1, k))")
    assert not accepted(f"{gap} == 0", [], noted)


TERMS = ["a[i]", "b[i]", "a[i]*b[i]", "a[i]**2", "1", "a[m]", "a[i + 1]", "-b[i]", "exp(a[i])"]
SPANS = ["1, k", "1, k + 1", "1, m", "m, k", "0, k - 1"]
SUMS = st.builds("Sum({}, (i, {}))".format, st.sampled_from(TERMS), st.sampled_from(SPANS))
NUMBERS = st.lists(st.integers(0, 3), min_size=12, max_size=12)


@settings(max_examples=15)
@given(SUMS, SUMS, NUMBERS)
def test_what_is_proved_holds_at_a_larger_size(left, right, numbers):
    assumptions = ["1 <= m <= k", "All(0 <= a[i] <= b[i], (i, 0, k + 1))"]
    if prove(f"{left} <= {right}", assumptions):
        a = [x / 2 for x in numbers]
        b = [x + y for x, y in zip(a, reversed(numbers), strict=True)]
        python = r"sum(\1 for i in range(\2, \3 + 1))"
        texts = (re.sub(r"Sum\((.*), \(i, (.*), (.*)\)\)", python, x) for x in (left, right))
        small, large = (eval(x, {"a": a, "b": b, "k": 9, "m": 4, "exp": math.exp}) for x in texts)
        assert small <= large + 1e-9
