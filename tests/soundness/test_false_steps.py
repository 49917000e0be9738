"""Proofs of false claims, each with one flaw. Without one condition of a rule, one would replay.

The provers fill in the premises that a step leaves open.
"""

# ruff: noqa: E501  (One flaw to a line.)

import pytest
from soundness import forging, generator
from soundness.generator import Claim

import dpverify as dv


def by(rule, *proofs, **entries):
    return {"rule": rule, **entries, "from": list(proofs)}


def end(at, kind=""):
    return {"at": at, "open": kind == "open", "limit": kind == "limit"}


def monotone(start, *proofs, side=1, steep=False):
    return by("monotone", *proofs, variable="x", side=side, end=start, steep=steep)


def concave(low, high, steep=False):
    return by("concave", variable="x", ends=[low, high], steep=steep)


def lemma(claim, at, *proofs, given=()):
    return by("lemma", *proofs, claim=claim, given=list(given), at=at)


def substitute(replace, new, where, *proofs, having=()):
    return by("substitute", *proofs, replace=replace, by=new, where=where, having=list(having))


def telescope(total, partial, relation="==", *proofs, skip=0, index="k"):
    entries = {"partial": partial, "relation": relation, "skip": skip, "index": index}
    return by("telescope", *proofs, sum=total, **entries)


def binomial(term, x, first=0, weights=("1",)):
    """For the sum of `term` times binomial(n, i), from which the normal form takes out n!."""
    total = f"Sum({term}/(factorial(i)*factorial(n - i)), (i, {first}, n))"
    weights = [f"({weight})/factorial(n)" for weight in weights]
    return by("binomial", sum=total, x=x, y="1", weights=weights, index="k")


def series(total, relation="<="):
    return by("series", sum=total, index="k", relation=relation)


def termwise(*ends):
    return by("termwise", index="k", ends=list(ends))


def induction(start, *proofs, variable="n"):
    return by("induction", *proofs, variable=variable, start=start)


Z3, EVIDENT, DESCENT = by("z3"), by("evident"), by("descent", variable="n")
SQUARES, POWERS = "Sum(i**2, (i, 1, n))", "Sum(binomial(n, i)*2**i, (i, 0, n))"
SQUARED = "(k - 1)*k*(2*k - 1)/6"
SERIES = "Sum((1 - x)*x**i, (i, 0, oo))"
SHORT = "Sum(1/((n + 1 - i)*factorial(i)*factorial(n - i)), (i, 0, n))"
STOPS_SHORT = by(
    "binomial", sum=SHORT, index="k", x="1", y="1", weights=["1/factorial(n + 1)"], beyond=1
)
TURNING = "Sum((-1/2)**i, (i, 0, n))"
ODD = by("cases", on="floor(k)", relations=["<=", ">"])
ROOT_IN_SUM = by("have", EVIDENT, Z3, fact="Sum(sqrt(x), (i, 0, floor(y**2))) >= 0")

#: The flaw, the claim and its assumptions, and the step. `n` is an integer.
# fmt: off
FLAWS = [
    ("no such rule", "x > 0", by("trust")),
    ("not evident", "x >= 0", EVIDENT),
    ("a case is missing", "x**2 > 0", by("cases", on="x", relations=[">", "<"])),
    ("a case is false", "x >= 0", by("cases", on="x", relations=[">=", "<"])),
    ("cases on an undefined value", "x >= 0", by("cases", Z3, Z3, on="sqrt(x)", relations=[">=", "<"])),
    ("a false fact", "x > 0", by("have", fact="x > 1")),
    ("a useless fact", "x > 0", by("have", fact="x**2 >= 0")),
    ("an undefined fact", "x >= 0", by("have", EVIDENT, Z3, fact="sqrt(x) >= 0")),
    ("a fact that is no relation", "x > 0", by("have", fact="x/1")),
    ("a false lemma", "x > 0", lemma("y > 0", {"y": "x"})),
    ("a useless lemma", "x > 0", lemma("y**2 >= 0", {"y": "x"})),
    ("a lemma that does not apply", "x > 0", lemma("y > 0", {"y": "x"}, given=["y > 1"])),
    ("a lemma where it is undefined", "x >= 0", lemma("sqrt(y) >= 0", {"y": "x"}, Z3)),
    ("a lemma at an undefined value", "x >= 0", lemma("exp(y) > 0", {"y": "sqrt(x)"}, Z3)),
    ("a lemma about integers", "n*x**2 >= n*x; n >= 1", lemma("n**2 >= n", {"n": "x"})),
    ("a lemma about a series", "x > 0", lemma(f"{SERIES} == 1", {"x": "1"}, EVIDENT, by("absurd", fact=0))),
    ("an index named as a variable", "x >= 0; x >= -5", lemma("x*exp(sqrt(x - i)) >= 0", {"i": "-5"}, ROOT_IN_SUM, Z3)),
    ("an unequal replacement", "x >= 0", substitute("x", "u**2", {"u": "x"})),
    ("a useless replacement", "x >= 0", substitute("x", "u", {"u": "x"})),
    ("a variable that is not new", "x >= y", substitute("x", "y", {"y": "x"})),
    ("a false fact of a new variable", "x > 0", substitute("x", "u", {"u": "x"}, having=["u > 0"])),
    ("an undefined new variable", "x >= 0", substitute("x", "u**2", {"u": "sqrt(x)"})),
    ("an undefined replacement", "x >= 0", substitute("x", "u", {"u": "x"}, Z3, having=["sqrt(u) >= 0"])),
    ("a new variable that is not whole", "n**2 >= 2*n", substitute("n", "2*u", {"u": "n/2"})),
    ("more than an atom is replaced", "x >= 0", substitute("2*x", "u", {"u": "2*x"})),
    ("a series as a replacement", "x > 0", substitute("x", "x + (1 - x)*Sum((1 - u)*u**i, (i, 0, oo))", {"u": "1"})),
    ("forgetting is not enough", "x > 1; x > y; y > 0", by("forget", variables=["y"])),
    ("forgetting loses strictness", "x > 0; x >= y; y >= 0", by("forget", variables=["y"])),
    ("no contradiction", "x > 1; x >= 0; x <= 0", by("absurd", fact=0)),
    ("a weak sign", "x**2 > 0", by("signs", relations=[">="])),
    ("a false sign", "x**2 > 0", by("signs", relations=[">=", "!="])),
    ("two weak parts", "x**2 + y**2 > 0", by("sum", part="x**2", relations=[">=", ">="])),
    ("a false part", "x + y**2 >= 0", by("sum", part="x", relations=[">=", ">="])),
    ("a false rest", "x + y**2 >= 0", by("sum", part="y**2", relations=[">=", ">="])),
    ("an undefined part", "x >= 0", by("sum", Z3, Z3, part="x*sqrt(x)/(1 + sqrt(x))", relations=[">=", ">="])),
    ("a weak factor", "x**2*exp(x) > 0", by("product", factor="x**2", relations=[">=", ">"])),
    ("a false factor", "x*exp(x) > 0", by("product", factor="x", relations=[">", ">"])),
    ("a false cofactor", "x*exp(x) > 0", by("product", factor="exp(x)", relations=[">", ">"])),
    ("an undefined factor", "x >= 0", by("product", Z3, factor="exp(sqrt(x))", relations=[">", ">="])),
    ("an undefined cofactor", "x**2 >= 1; x**4 >= x**2", by("product", Z3, factor="x**2", relations=[">=", ">="])),
    ("squaring a negative side", "x >= 1; x**2 >= 1", by("compare", left="x", through=2)),
    ("squaring a negative right side", "x <= -1; x >= -1; x <= 0", by("compare", left="-x", through=2)),
    ("the logarithm of a negative side", "2*x >= x", by("compare", left="2*x", through="log")),
    ("the exponent zero", "x >= 1; x >= 0", by("compare", left="x", through=0)),
    ("a negative exponent", "x >= 1; x > 0; x < 1", by("compare", left="x", through=-1)),
    ("a false comparison", "x >= 1", by("compare", left="x", through="exp")),
    ("an undefined side", "x >= 0", by("compare", Z3, left="x + log(sqrt(x) + 1)", through="exp")),
    ("a double root", "(x**2 - 2)**2 > 0", by("roots")),
    ("between close roots", "(x - 1 + 1/10**12)*(x - 1 - 1/10**12) >= 0", by("roots")),
    ("a root at an end", "x*(3 - x) > 0; x >= 0; x < 3", by("roots")),
    ("roots in two unknowns", "x**2 + y >= -1", by("roots")),
    ("a false slope", "x - x**2 >= 0; x >= 0", monotone(end("0"))),
    ("a false end", "x - 1 >= 0; x >= 0", monotone(end("0"))),
    ("an end inside the range", "x - 1 >= 0; x >= 0", monotone(end("1"))),
    ("an end that moves", "x >= 0", monotone(end("x - 1", "limit"))),
    ("a weak end", "x > 0; x >= 0", monotone(end("0"))),
    ("a steep point", "x > 0; x >= 0", monotone(end("0"), steep=True)),
    ("a flat slope", "x*y > 0; x > 0; y >= 0", monotone(end("0", "open"), steep=True)),
    ("a constant as the variable", "pi >= 4", monotone(end("4"), side=-1) | {"variable": "pi"}),
    ("no side", "1 - x >= 0; x >= 0", monotone(end("0"), side=0)),
    ("a false limit", "exp(x) - 1/1000 >= 0", monotone(end(None))),
    ("a limit that is not reached", "log(x) >= 0; x > 0", monotone(end("0", "limit"))),
    ("a pole on the way", "-1/x >= 0; x >= -1; x != 0", monotone(end("-1"))),
    ("a jump on the way", "x - floor(x) - 1/2 >= 0; x >= 1/2", monotone(end("1/2"))),
    ("an undefined end", "exp(x) + y >= 0; x > 0", monotone(end("-sqrt(y)", "limit"), Z3, EVIDENT)),
    ("a pole at the end", "1 - 1/(x + y) >= 0; x > 0; y >= 0; y**2 >= y", monotone(end("0"), Z3, Z3)),
    ("a zero divisor on the way", "1/(1 - x) >= 0; x >= 0; x != 1", monotone(end("0"), Z3, Z3)),
    ("an equation by slope", "x == 0; x >= 0", monotone(end("0"))),
    ("convex", "x**2 - x >= 0; x >= 0; x <= 1", concave(end("0"), end("1"))),
    ("an equation by bend", "x - x**2 == 0; x >= 0; x <= 1", concave(end("0"), end("1"))),
    ("a false far end", "x - x**2 >= 0; x >= 0; x <= 2", concave(end("0"), end("2"))),
    ("a far end inside the range", "x - x**2 >= 0; x >= 0; x <= 2", concave(end("0"), end("1"))),
    ("steep at an end", "x - x**2 > 0; x > 0; x <= 1", concave(end("0", "open"), end("1"), True)),
    ("weak ends", "x - x**2 > 0; x >= 0; x <= 1", concave(end("0"), end("1"))),
    ("a pole between", "2 - 1/x**2 >= 0; x >= -1; x <= 1; x != 0", concave(end("-1"), end("1"))),
    ("a false limit below", "1 - exp(-x) >= -1; x <= 0", concave(end(None), end("0"))),
    ("a false limit at an end", "x - 1/2 >= 0; x > 0; x <= 1", concave(end("0", "limit"), end("1"))),
    ("a derivative below zero", "exp(x) >= 1 + x + x**2; x >= 0", by("derivatives")),
    ("derivatives left of zero", "exp(x) >= 1 + x + x**2/2", by("derivatives")),
    ("derivatives at zero", "exp(x) > 1 + x; x >= 0", by("derivatives")),
    ("an equation by derivatives", "exp(x) == 1 + x; x >= 0", by("derivatives")),
    ("derivatives over a negative", "exp(x)/(x - 1) >= 0; x >= 0; x != 1", by("derivatives")),
    ("a box that fails", "exp(x) >= 2; x >= 0; x <= 1", by("enclosure", cuts=[None])),
    ("an equation by boxes", "exp(x) == 0", by("enclosure", cuts=[None])),
    ("a box left out", "exp(x) <= 2; x >= 0; x <= 1", by("enclosure", cuts=[["x", "1/2"], None])),
    ("a box that touches", "exp(x) > 1; x >= 0; x <= 1", by("enclosure", cuts=[None])),
    ("a jump in a box", "x - floor(x) > 1/4; x >= 1/2; x <= 3/2", by("enclosure", cuts=[None])),
    ("a pole in a box", "-1/x > 0; x >= -1; x <= 1; x != 0", by("enclosure", cuts=[None])),
    ("a false base", "n >= 1; n >= 0", induction("0")),
    ("a late start", "n >= 1; n >= 0", induction("1")),
    ("a false step", "5 - n >= 0; n >= 0", induction("0")),
    ("induction on the reals", "x**2 - x >= 0; x >= 0", induction("0", variable="x")),
    ("a start that is not whole", "(2*n - 1)**2*((2*n - 1)**2 - 4) >= 0; n >= 1", induction("1/2")),
    ("a start that moves", "n**2 >= 1; n >= 0", induction("-n**2 - 1")),
    ("a gap in an induction", "1 - 2/n >= 0; n >= -1; n != 0", induction("-1", by("cases", Z3, Z3, on="n + 1", relations=["<=", ">"]))),
    ("a false limit of a sequence", "1/n - 1/10 >= 0; n >= 1", DESCENT),
    ("a rising sequence", "-1/n >= 0; n >= 1", DESCENT),
    ("an equation by descent", "1/n == 0; n >= 1", DESCENT),
    ("a sequence that may stand still", "x/n > 0; n >= 1; x >= 0", DESCENT),
    ("a sequence with a pole", "1/n >= 0; n >= -1; n <= 0; n != 0", DESCENT),
    ("a false term", f"{SQUARES} == n; n >= 0", telescope(SQUARES, "k")),
    ("a true sum", f"{SQUARES} == n; n >= 0", telescope(SQUARES, SQUARED)),
    ("a bound that is too weak", f"{SQUARES} >= 1; n >= 0", telescope(SQUARES, "0", ">=")),
    ("an undefined sum", "x >= 0; n >= 1", telescope("Sum(sqrt(x + i), (i, 0, n))", "0", ">=", Z3, skip=1)),
    ("a range that runs backward", f"{SQUARES} == n*(n + 1)*(2*n + 1)/6", telescope(SQUARES, SQUARED)),
    ("a strict bound on no terms", f"{SQUARES} > 0; n >= 0", telescope(SQUARES, "0", ">")),
    ("two terms skipped", f"{SQUARES} == n*(n + 1)*(2*n + 1)/6 - 4; n >= 2", telescope(SQUARES, SQUARED, skip=2)),
    ("an index that is not new", f"{SQUARES} >= n**3; n >= 1", telescope(SQUARES, "0", "<=", index="n")),
    ("an index that is assumed of", f"{SQUARES} <= n; n >= 1; k <= 1", telescope(SQUARES, "k", "<=")),
    ("a pole in a partial sum", "Sum(1/(i**2 + 1), (i, 0, n)) <= 1/2; n >= 1", telescope("Sum(1/(i**2 + 1), (i, 0, n))", "-1/(k - 1)", "<=")),
    ("not a sum", "x >= 0", telescope("x", "k")),
    ("a false binomial term", f"{POWERS} == 2**n; n >= 0", binomial("2**i", "1")),
    ("a true binomial sum", f"{POWERS} == 2**n; n >= 0", binomial("2**i", "2")),
    ("a negative power", f"{POWERS} == 3**n", binomial("2**i", "2") | {"sum": POWERS, "weights": ["1"]}),
    ("a binomial sum from one", "Sum(binomial(n, i), (i, 1, n)) == 2**n; n >= 0", binomial("1", "1", first=1)),
    ("an undefined weight", f"x*{POWERS} >= 0; n >= 0; x <= 0", binomial("2**i", "2", weights=["1 + sqrt(x)"]) | {"from": [Z3, Z3]}),
    ("a weight that varies", "Sum(binomial(n, i)/(2*i - 1), (i, 0, n)) != 0; n >= 1", binomial("1/(2*i - 1)", "1", weights=["1/(2*floor(k) - 1)"]) | {"from": [ODD, EVIDENT, EVIDENT, Z3]}),
    ("a binomial sum from a variable", "Sum(binomial(n, i), (i, floor(x**2), n)) == 2**n; n >= floor(x**2)", binomial("1", "1", first="floor(x**2)")),
    ("a binomial sum that stops short", f"{SHORT} == 2**(n + 1)/factorial(n + 1); n >= 0", STOPS_SHORT),
    ("a series with negative terms", f"{TURNING} <= 2/3; n >= 0", series(TURNING)),
    ("a series that turns negative later", f"{TURNING} <= 2/3; n >= 0; n <= 0", series(TURNING)),
    ("a series that diverges", "Sum(x**i, (i, 0, n)) <= 1/(1 - x); n >= 0; x > 1", series("Sum(x**i, (i, 0, n))")),
    ("a series as a lower bound", "Sum(1/i**2, (i, 1, n)) >= 3/2; n >= 1", series("Sum(1/i**2, (i, 1, n))")),
    ("a series that stands still", "Sum(x**i, (i, 0, n)) < 1/(1 - x); n >= 0; x >= 0; x < 1", series("Sum(x**i, (i, 0, n))", "<")),
    ("a series from the wrong start", "Sum(1/i**2, (i, 1, n)) <= 1; n >= 2", series("Sum(1/i**2, (i, 2, n))")),
    ("a negative weight", "x <= 0; x >= 0", by("combination", weights=[[0, "-1"]])),
    ("a weak combination", "x + y > 0; x >= 0; y >= 0", by("combination", weights=[[0, "1"], [1, "1"]])),
    ("an equation by combination", "x == 0; x >= 0", by("combination", weights=[[0, "1"]])),
    ("a variable bounded on one side", "x <= 1; x >= 1", substitute("x", "1", {})),
    ("a function of a pinned variable", "log(x) >= 1; x >= 1; x <= 1", substitute("log(x)", "1", {})),
    ("a false term of a combination", f"{SQUARES} <= 0; n >= 0", termwise("1", "n + 1")),
    ("a false rest of a combination", f"{SQUARES} >= 1; n >= 0", termwise("1", "n + 1")),
    ("ends that fall", f"{SQUARES} <= 0; n >= 0", termwise("n + 1", "1")),
    ("an end that is not whole", "Sum(1/(2*i - 3), (i, 1, n)) >= 0; n >= 1", termwise("1", "3/2", "n + 1")),
    ("an undefined end of a sum", f"x*{SQUARES} >= 0; n >= 1", termwise("1", "Min(1 + floor(sqrt(x)), n + 1)", "n + 1") | {"from": [Z3, EVIDENT, Z3, EVIDENT]}),
    ("a limit that is no end", f"{SQUARES} <= 0; n >= 0", termwise("1", "1")),
    ("terms for an inequation", "Sum(i**2, (i, 1, n)) != 1; n >= 1", termwise("1", "n + 1")),
    ("a term index that is assumed of", "Sum(i**2 - 3*i, (i, 1, n)) >= 0; n >= 1; k >= 3", termwise("1", "n + 1")),
    ("an end with the index", f"{SQUARES} <= 0; n >= 0", termwise("1", "k", "n + 1")),
    ("differences that exceed the terms", f"{SQUARES} >= 2*n; n >= 0", termwise("1", "n + 1") | {"partial": "2*k"}),
    ("differences that fall short", f"{SQUARES} >= 2*n; n >= 0", termwise("1", "n + 1") | {"partial": "k"}),
    ("a pole in the differences", "Sum(1/(i**2 + 1), (i, 0, n)) <= 1/2; n >= 2", termwise("0", "n + 1") | {"partial": "1/(k - 1)"}),
    ("z3 finds a point", "x**2 + y**2 > 2*x*y", Z3),
    ("z3 and a root", "sqrt(x) <= x; x >= 0", Z3),
]
# fmt: on


def as_claim(text):
    claim, *given = text.split("; ")
    return Claim(claim, tuple(given), ("n",))


def forged(claim, step):
    def prover(goal, item):
        return forging.searched(goal) if item.is_condition else forging.completed(goal, step)

    return forging.certificate(claim, prover)


@pytest.mark.parametrize(("text", "step"), [x[1:] for x in FLAWS], ids=[x[0] for x in FLAWS])
def test_a_flawed_proof_of_a_false_claim_is_rejected(text, step):
    claim = as_claim(text)
    assert generator.failure(claim)
    assert not dv.replay(forged(claim, step))


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("x >= log(1 + x); x >= 0", monotone(end("0"))),
        ("log(1 + x) >= x/2; x >= 0; x <= 1", concave(end("0"), end("1"))),
        ("2**n >= n + 1; n >= 0", induction("0")),
        (f"{SQUARES} == n*(n + 1)*(2*n + 1)/6; n >= 0", telescope(SQUARES, SQUARED)),
        (f"{SQUARES} >= n; n >= 0", telescope(SQUARES, "k", ">=")),
        (f"{SQUARES} >= 0; n >= 0", termwise("1", "n + 1")),
        (f"{SQUARES} >= n; n >= 0", termwise("1", "n + 1") | {"partial": "k"}),
        (f"{POWERS} == 3**n; n >= 0", binomial("2**i", "2")),
        (f"{SHORT} == (2**(n + 1) - 1)/factorial(n + 1); n >= 0", STOPS_SHORT),
        ("Sum(x**i, (i, 0, n)) <= 1/(1 - x); x > 0; x < 1", series("Sum(x**i, (i, 0, n))")),
    ],
)
def test_the_same_steps_prove_true_claims(text, step):
    data = forged(as_claim(text), step)
    assert data["proofs"] and dv.replay(data)


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("x/x == 1", {}),
        ("Sum(0/i, (i, 0, n)) == 0; n >= 0", {}),
        ("Sum(0, (i, 0, x)) == 0", {}),
        ("0*binomial(2, x) == 0", {}),
        ("0*factorial(x) == 0; x > -1", {}),
        ("0*log(x) == 0; x >= 0", {}),
        ("0*x**y == 0; x >= 0", {}),
        ("0*x**n == 0", {}),
        ("0*x**y == 0; y >= 0", {}),
        ("0*x**(-1/2) == 0; x >= 0", {}),
        ("Sum(x**i, (i, 0, oo)) == 1/(1 - x); x > -2; x < 1", {}),
        ("Sum(x**i, (i, 0, oo)) == 1/(1 - x); x > 1", {}),
        (f"x > 7; {SERIES} <= x - 1; x <= 1", {"witness": {"x": "1"}}),
        (
            "x**2 > 0; Sum(x**(i - 1)/factorial(i), (i, 1, oo)) > 0",
            {"witness": {"x": "1"}, "proofs": {"x**2 > 0 [1]": Z3}},
        ),
        ("x > 1; x > 0", {"proofs": {"x > 1 [1]": by("signs", relations=[">"])}}),
    ],
)
def test_a_false_or_undefined_claim_has_no_certificate(text, changes):
    claim = as_claim(text)
    assert generator.failure(claim)
    assert not dv.replay(forging.certificate(claim) | changes)


@pytest.mark.parametrize(
    ("given", "witness"),
    [
        (["x > 1", "x < 1"], {"x": "1"}),
        (["x > 1", "x < 1"], {}),
        (["n > 0", "n < 1"], {"n": "1/2"}),
        (["sqrt(x) >= 0", "sqrt(-1 - x) >= 0"], {}),
        (["sqrt(x) >= 0", "sqrt(-1 - x) >= 0"], {"x": "-pi"}),
    ],
)
def test_assumptions_that_cannot_hold_prove_nothing(given, witness):
    data = forging.certificate(as_claim("1 > 0"))
    assert dv.replay(data)
    assert not dv.replay(data | {"given": given, "witness": witness})


def test_a_certificate_must_claim_something():
    assert not dv.replay(forging.certificate(as_claim("1 > 0")) | {"claim": []})
