"""Each rule proves a true goal, and is no help with a false one beside it."""

import pytest

from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.scope import Goal
from dpverify.core.errors import Undecided
from dpverify.core.inputs import as_conditions
from dpverify.core.parse import parse
from dpverify.core.rules import RULES, premises
from dpverify.proofs.checker.rules import Rejected, check_goal
from dpverify.proofs.settling import is_proved, settle
from dpverify.symbolic.provers import find_proof


def goal(text):
    """`claim; assumption; ...`, in which n is an integer."""
    claim, *given = text.split(";")
    scope = scope_of(as_conditions(given), ["n"])
    return Goal(scope, Normaliser(scope).sign(parse(claim)))


def follows(text, step):
    try:
        return all(is_proved(premise.goal) for premise in premises(goal(text), step))
    except (Rejected, Undecided):
        return False


def end(at, *, open=False, limit=False):
    return {"at": at, "open": open, "limit": limit}


def monotone(start, side=1, steep=False):
    return {"rule": "monotone", "variable": "x", "side": side, "end": start, "steep": steep}


def concave(low, high, steep=False):
    return {"rule": "concave", "variable": "x", "ends": [low, high], "steep": steep}


def telescope(term, partial, relation, skip=0):
    step = {"rule": "telescope", "sum": f"Sum({term}, (i, 1, n))", "index": "j"}
    return {**step, "partial": partial, "relation": relation, "skip": skip}


def substitute(old, by, where, having=()):
    return {"rule": "substitute", "replace": old, "by": by, "where": where, "having": list(having)}


LEMMA = {"rule": "lemma", "claim": "u**2 <= u", "given": ["u >= 0", "u <= 1"], "at": {"u": "x"}}
BINOMIAL = "Sum(2**i/(factorial(i)*factorial(n - i)), (i, 0, n))"
SHORT = "Sum(1/((i + 1)*(n + 1 - i)*factorial(i)*factorial(n - i)), (i, 0, n))"
SHIFTED = {"rule": "binomial", "sum": SHORT, "index": "j", "x": "1", "y": "1"}
SHIFTED |= {"weights": ["1/factorial(n + 2)"]}
POISSON = "Sum(x**i/factorial(i), (i, 0, n))"
STEPS = [
    ({"rule": "evident"}, "x**2 >= 0", "x**2 > 0"),
    ({"rule": "evident"}, "x + y > 0; x > y; y >= 0", "x + y > 0; x >= y; y >= 0"),
    ({"rule": "cases", "on": "x", "relations": [">", "<="]}, "Abs(x) >= x", "Abs(x) > x"),
    ({"rule": "have", "fact": "x > 0"}, "x**3 > 0; x**3 > 1", "x**3 > 0; x**3 > -1"),
    (LEMMA, "x**2 <= x; 0 <= x <= 1", "x**2 <= x; 0 <= x <= 2"),
    (substitute("x", "u**2", {"u": "sqrt(x)"}), "x >= 0; x >= 1", "x >= 0; x >= -1"),
    (substitute("x", "u", {"u": "x"}, ["u > 0"]), "x > 0; x > 1", "x > 0; x >= 0"),
    (substitute("x", "1", {}), "x == 1; 1 <= x <= 1", "x == 1; 1 <= x <= 2"),
    ({"rule": "forget", "variables": ["y"]}, "x > z; x > y; y >= z", "x > z; x >= y; y >= z"),
    ({"rule": "absurd", "fact": 1}, "y > 0; x > 1; x <= 1", "y > 0; x >= 1; x <= 1"),
    ({"rule": "signs", "relations": [">="]}, "x**2 >= 0", "x**2 != 0"),
    ({"rule": "sum", "part": "x**2", "relations": [">=", ">="]}, "x**2 >= -y**2", "x**2 > -y**2"),
    ({"rule": "combination", "weights": [[0, "2"]]}, "2*x > 2*y; x > y", "2*x > 2*y; x >= y"),
    ({"rule": "combination", "weights": [[0, "-1"]]}, "y >= x; x == y", "y >= x; x >= y"),
    (
        {"rule": "product", "factor": "x**2", "relations": [">=", ">="]},
        "x**2*(y**2 + 1) >= 0",
        "x**2 - 1 >= 0; x**2*(x**2 - 1) >= 0",
    ),
    ({"rule": "compare", "left": "x", "through": 2}, "x >= 1; x >= 2", "x >= 1; x <= -2"),
    (
        {"rule": "compare", "left": "exp(x)", "through": "log"},
        "exp(x) > 2; x > 1",
        "exp(x) > 3; x > 1",
    ),
    ({"rule": "roots"}, "(x**2 - 2)**2 >= 0", "(x**2 - 2)**2 > 0"),
    ({"rule": "roots"}, "x**3 > 2; x > 0; x**2 >= 2", "x**3 > 2; x**2 >= 2"),
    ({"rule": "roots"}, "x**900 + 1 > x**7 + x/10**9; x <= 0", "x**900 + 1/2 > x**7; x > 0"),
    ({"rule": "derivatives"}, "exp(x) > 1 + x; x > 0", "exp(x) > 1 + x; x >= 0"),
    ({"rule": "derivatives"}, "exp(x/2) >= 1 + x/2; x > 0", "exp(x/2) >= 1 + x; x > 0"),
    (monotone(end("0")), "x >= log(1 + x); x >= 0", "x >= log(1 + x) + 1/10**9; x >= 0"),
    (monotone(end("0")), "x**3 >= 0; x >= 0", "x**3 >= 0; x >= -1"),
    (monotone(end("0"), steep=False), "exp(x) > 0; x >= 0", "exp(x) > 1; x >= 0"),
    (monotone(end("0", open=True), steep=True), "exp(x) > 1; x > 0", "exp(x) > 1; x >= 0"),
    # The slope is positive wherever it is defined, but the way from -1 leads across a pole.
    (monotone(end("-1")), "1/(2 - x) >= 0; 0 < x < 2", "-1/x >= 0; x > 0"),
    (monotone(end("0", limit=True)), "1 + x > 0; x > 0", "log(x) >= 0; x > 0"),
    (
        monotone(end(None), -1),
        "(1 + 1/x)**(x + 1) >= e; x > 0",
        "(1 + 1/x)**(x + 1) >= 2.72; x > 0",
    ),
    (
        concave(end("0"), end("1")),
        "1 + 2*x >= exp(x); 0 <= x <= 1",
        "exp(x) >= 1 + 3*x/2; 0 <= x <= 1",
    ),
    (concave(end("0"), end("1")), "x >= x**2; 0 <= x <= 1", "x > x**2; 0 <= x <= 1"),
    (
        {"rule": "enclosure", "cuts": [None]},
        "exp(x) > 2*x; 0 <= x <= 1/4",
        "exp(x) > 3*x; 0 <= x <= 1",
    ),
    # The mean value theorem does not hold across a jump.
    (
        {"rule": "enclosure", "cuts": [None]},
        "floor(x) > -1; 0 <= x <= 2",
        "x - floor(x) > 0; 1/2 <= x <= 3/2",
    ),
    (
        {"rule": "induction", "variable": "n", "start": "4"},
        "2**n >= n**2; n >= 4",
        "2**n >= n**2; n >= 3",
    ),
    (
        {"rule": "induction", "variable": "n", "start": "0"},
        "factorial(n) >= 1; n >= 0",
        "factorial(n) >= 2; n >= 0",
    ),
    ({"rule": "descent", "variable": "n"}, "1/n > 0; n >= 1", "1/n > 1/1000; n >= 1"),
    (
        telescope("1/i", "log(j - 1)", "<=", 1),
        "Sum(1/i, (i, 1, n)) <= 1 + log(n); n >= 1",
        "Sum(1/i, (i, 1, n)) <= 0.99 + log(n); n >= 1",
    ),
    (
        telescope("i", "j*(j - 1)/2", "=="),
        "Sum(i, (i, 1, n)) == n*(n + 1)/2; n >= 0",
        "Sum(i, (i, 1, n)) == n*(n + 1)/2; n >= -2",
    ),
    (
        {"rule": "termwise", "index": "j", "ends": ["1", "n + 1"]},
        "Sum(1/i, (i, 1, n)) >= Sum(1/i**2, (i, 1, n)); n >= 1",
        "Sum(1/i, (i, 1, n)) > Sum(1/i**2, (i, 1, n)); n >= 1",
    ),
    (
        {
            "rule": "binomial",
            "sum": BINOMIAL,
            "index": "j",
            "x": "2",
            "y": "1",
            "weights": ["1/factorial(n)"],
        },
        f"{BINOMIAL} == 3**n/factorial(n); n >= 0",
        f"{BINOMIAL} == 2**n/factorial(n); n >= 0",
    ),
    (
        {**SHIFTED, "before": 1, "beyond": 1},
        f"{SHORT} == (2**(n + 2) - 2)/factorial(n + 2); n >= 0",
        f"{SHORT} == (2**(n + 2) - 1)/factorial(n + 2); n >= 0",
    ),
    (
        {"rule": "series", "sum": POISSON, "index": "j", "relation": "<="},
        f"{POISSON} <= exp(x); x > 0; n >= 0",
        f"{POISSON} <= exp(x); x < 0; n >= 0",
    ),
    (
        {"rule": "euler", "power": 4},
        "Sum(1/i**4, (i, 1, oo)) == pi**4/90",
        "Sum(1/i**4, (i, 2, oo)) == pi**4/90",
    ),
    ({"rule": "z3"}, "x*y <= 1; x**2 + y**2 <= 2", "x*y < 1; x**2 + y**2 <= 2"),
    ({"rule": "z3"}, "sqrt(x) <= 2; 0 <= x <= 4", "sqrt(x) <= 2; 0 <= x <= 5"),
]


@pytest.mark.parametrize(("step", "true", "false"), STEPS, ids=[step["rule"] for step, *_ in STEPS])
def test_a_rule_tells_a_true_goal_from_a_near_miss(step, true, false):
    assert follows(true, step)
    assert not follows(false, step)


def test_every_rule_has_a_near_miss():
    assert {step["rule"] for step, *_ in STEPS} == set(RULES)


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("x**2 > 0", {"rule": "cases", "on": "x", "relations": [">", "<"]}),
        ("x > 0; -1 <= x <= 2", {"rule": "enclosure", "cuts": [["x", "1"]]}),
        ("x > 0; -1 <= x <= 2", {"rule": "enclosure", "cuts": []}),
        ("x >= y; x >= 1", substitute("x", "y", {"y": "x"})),
        ("exp(x) > 1; x >= 0", monotone(end("0"), steep=True)),
        ("x - 1 >= 0; x >= 0", monotone(end("x + 1"))),
        ("x**2 >= x; x >= 0", {"rule": "induction", "variable": "x", "start": "0"}),
        ("x > 0", {"rule": "trust me"}),
        (f"{POISSON} > 0", {"rule": "series", "sum": POISSON, "index": "j", "relation": "=="}),
        *(("x > 0", {"rule": "euler", "power": s}) for s in (-2, 0, 3, 2.0, 10**9)),
        *((f"{SHORT} > 0; n >= 0", {**SHIFTED, "before": k}) for k in (-1, 0.5, 10**9)),
        *((f"{SHORT} > 0; n >= 0", {**SHIFTED, "beyond": k}) for k in (-1, 0.5, 10**9)),
    ],
)
def test_a_malformed_step_is_rejected(text, step):
    with pytest.raises(Rejected):
        premises(goal(text), step)


def test_a_premise_cannot_be_left_out():
    with pytest.raises(Rejected, match="needs 2 proofs"):
        check_goal(goal("x >= 1; x >= 0"), {**monotone(end("0")), "from": []})


@pytest.mark.parametrize(
    "text",
    [
        "exp(3*x/2) + 2 >= 3*exp(x/2); x > 0",
        "exp(x) >= 3; x > 0; exp(2*x) >= 2*exp(x) + 3",
        "32*exp(x/4) >= 22 + 3*x + 10*exp(x/8); x > 0",
        "p**5 + 1/100 > p**3*(1 - p)/9; 0 < p < 1",
    ],
)
def test_one_unknown_is_decided_without_a_search(text):
    assert check_goal(goal(text), find_proof(goal(text), quick=True)) == frozenset()


def test_a_sparse_polynomial_of_high_degree():
    text = "p**3001 - 2*p**1500 + p**2/2 + {} > 0; 0 < p < 1"
    assert is_proved(goal(text.format("3/5")))
    assert settle(goal(text.format("49/100"))).proof is None
