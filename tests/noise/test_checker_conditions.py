"""Certificates written by hand. Each false one would pass but for one condition of the checker."""

import copy

import pytest

import dpverify as dv
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.value import ZERO
from dpverify.core.errors import Undecided
from dpverify.proofs.checker import FORMAT, check
from dpverify.proofs.checker.ledger import Ledger, Rejected
from dpverify.proofs.checker.sweep import Masses
from dpverify.proofs.settling import settle

BIT = dv.replace_one([0, 1], 1).to_json()
BITS = dv.replace_one([0, 1], 2).to_json()
THREE = dv.replace_one([0, 1, 2], 1).to_json()
PAIR = dv.pairs([(0, 1)]).to_json()


def claim(case, epsilon="0", delta="0", **more):
    """Over one bit, unless `more` says otherwise. `x` is any number that meets `given`."""
    header = {"format": FORMAT, "kind": "privacy", "mechanism": "m", "neighbours": BIT}
    scope = {"parameters": [], "given": [], "at": {}, "witness": {"x": "1"}}
    return {**header, **scope, "epsilon": epsilon, "delta": delta, "cases": case, **more}


def worst(case, by, ratio, **more):
    stated = {"between": ratio} if isinstance(ratio, list) else {"ratio": ratio}
    return claim({**case, "attained": [{"by": by, **stated}]}, kind="worst", **more)


def violation(case, by, epsilon, delta="0", **more):
    return claim({**case, "violated": by}, epsilon, delta, kind="violation", **more)


def laws(rows, **more):
    return {"laws": rows, "inputs": list(range(len(rows))), "proofs": {}, **more}


def counts(*rows, **more):
    """Masses in proportion to these integers."""
    stated = [(n, sum(row)) for row in rows for n in row]
    sums = sorted({n for pair in stated for n in pair})
    table = {
        "monomials": ["1"],
        "sums": [[[n, 0]] for n in sums],
        "masses": [[sums.index(n) for n in pair] for pair in dict.fromkeys(stated)],
    }
    masses = list(dict.fromkeys(stated))
    found = [[[y, masses.index((n, sum(row)))] for y, n in enumerate(row) if n] for row in rows]
    return {**laws(found, **table), **more}


def response(monomial):
    """Randomized response with odds `monomial`."""
    table = {"monomials": ["1", monomial], "sums": [[[1, 0]], [[1, 1]], [[1, 0], [1, 1]]]}
    return laws([[[0, 0], [1, 1]], [[0, 1], [1, 0]]], masses=[[0, 2], [1, 2]], **table)


def pieces(cuts, *terms, whole=False):
    return {"whole": whole, "cuts": [*map(str, cuts)], "pieces": list(terms)}


def flat(low, high, height=None, whole=False):
    return pieces([low, high], [], [[0, "0", height or f"1/({high} - {low})"]], [], whole=whole)


def laplace(mean, rate="1"):
    sides = (f"({rate})", f"-({rate})")
    return pieces([mean], *([[0, r, f"({rate})*exp(-({r})*({mean}))/2"]] for r in sides))


def normal(mean, variance="1"):
    return {"mean": str(mean), "variance": variance}


def densities(factors, *rows, **more):
    """Each row lists (shape, weight, factors). With no rows, each input has one factor."""
    rows = rows or [[[0, "1", [i]]] for i in range(len(factors))]
    return {**laws(list(rows), form="densities", factors=factors), **more}


def exceeding(case, corners=(0,), **more):
    return {**case, "exceeding": [[a, 1 - a, i] for a in (0, 1) for i in corners], **more}


def enclosed(masses, rows, parts=(["normal", 1, None],), low=0, high=None, **more):
    """`p` is the chance that the parts add up to a value between two of the `numbers`."""
    case = {"form": "enclosures", "effort": 0, "numbers": ["0", "1", "-1"], "masses": masses}
    tree = [list(parts), 0, low, high, [], []]
    return {**laws(rows, integrals={"p": tree}, **case), **more}


SWAPPED = [[[0, 0], [1, 1]], [[0, 1], [1, 0]]]
ODDS = enclosed(["p/2", "1 - p/2"], SWAPPED)
ONE_SIDED = enclosed(["p", "1"], [[[0, 0], [1, 0]], [[0, 1]]])
SHIFTED = densities([laplace(0), laplace(1)])
NORMALS = densities([normal(0), normal(1)])
RAMPS = densities(
    [pieces([0, 1], [], [[0, "0", c], [1, "0", d]], []) for c, d in (("1/2", "1"), ("3/2", "-1"))]
)
NEVER = densities(
    [flat(0, 1, "0")],
    [[0, "1", []], [1, "100", [0]]],
    [[0, "1", []], [1, "1", [0]]],
)
#: Heights of 100 and 1 on a piece that has no width.
SLIVERS = [pieces([0, 0, 1], [], [[0, "0", c]], [[0, "0", "1"]], []) for c in ("100", "1")]
#: The masses 1/4 and 3/4 on the integers 0 and 1, and then 1/2 each.
STEPS = [
    pieces([0, 2], [], [[0, "0", "-1/4"], [0, "log(2)", "1/2"]], [], whole=True),
    flat(0, 2, whole=True),
]
MIXTURE = pieces([0], [], [[0, "-1", "1/2"], [0, "-2", "1"]])
DECAY = pieces([0], [], [[0, "-1", "1"]])
DIP = [[0, "1", "1/(exp(2) - 7)"], [1, "0", "-3/(exp(2) - 7)"]]
POSITIVE = {"parameters": ["x"]}


def alone(factor):
    return claim(densities([factor], inputs=[0, 0]))


TRUE = {
    "a pair": violation(counts((1, 3), (3, 1)), [0, 1, 1], "1", neighbours=PAIR),
    "a pair, reversed": violation(counts((1, 3), (3, 1)), [1, 0, 0], "1", neighbours=PAIR),
    "a shape on one side": claim(
        exceeding(
            densities([flat(0, "1/2")], [[0, "1/2", []], [1, "1/2", [0]]], [[0, "1", []]]),
            (0,),
            exceeding=[[0, 1, 1], [1, 0, 0]],
        ),
        "0",
        "1/2",
    ),
    "three exponentials": alone(pieces([0], [], [[0, f"-{r}", f"{r}/3"] for r in (1, 2, 3)])),
    "integers": claim(densities(STEPS), "log(2)"),
    "integers, worst": worst(densities(STEPS), [1, 0, 0], "2"),
    "integers, the last": claim(
        densities(
            [STEPS[0], pieces([0, 2], [], [[0, "0", "1/8"], [0, "log(2)", "1/4"]], [], whole=True)]
        ),
        "log(3/2)",
    ),
    "integers, delta": claim(exceeding(densities(STEPS)), "0", "1/4"),
    "mixture, delta": claim(exceeding(densities([MIXTURE, DECAY])), "0", "1/8"),
    "enclosed, a tie": claim(enclosed(["p", "1 - p"], [SWAPPED[0]] * 2, low=1)),
    "masses": claim(counts((1, 3), (3, 1)), "log(3)"),
    "masses, delta": claim(exceeding(counts((1, 3), (3, 1)), (0, 1)), "0", "1/2"),
    "masses, worst": worst(counts((1, 3), (3, 1)), [0, 1, 1], "3"),
    "masses, infinite": worst(counts((1, 1), (1, 0)), [0, 1, 1], "oo"),
    "response": claim(response("exp(x)"), "x", **POSITIVE),
    "laplace": claim(SHIFTED, "1"),
    "laplace, delta": claim(exceeding(SHIFTED), "0", "0.4"),
    "laplace, worst": worst(SHIFTED, [0, 1, 0], "exp(1)"),
    "normal, delta": claim(exceeding(NORMALS), "0", "0.39"),
    "normal, tail": claim(exceeding(NORMALS, by_tail=True), "5/2", "0.07"),
    "uniform, delta": claim(exceeding(densities([flat(0, 2), flat(1, 3)])), "0", "1/2"),
    "never": claim(densities([flat(0, 1), flat(0, 1)])),
    "enclosed": claim(ODDS, "log(3.01)"),
    "enclosed, worst": worst(ODDS, [0, 1, 1], ["2.9", "3.1"]),
    "enclosed, infinite": worst(ONE_SIDED, [0, 1, 1], ["oo", "oo"]),
}
FALSE = {
    # Claims and cases.
    "assumptions that cannot hold": claim(counts((1, 3), (3, 1)), "x", given=["x > 2", "x < 1"]),
    "a split that is undefined": claim(
        {
            "split": "log(x - 1) > 0",
            "proofs": {},
            "then": counts((1,), (1,)),
            "else": counts((1,), (1,)),
        },
        **POSITIVE,
    ),
    "a missing case": claim(None),
    "a reserved name": claim(counts((1,), (1,)), "noisy_output_0**2"),
    "a violation at the bound": violation(counts((1, 3), (3, 1)), [0, 1, 1], "log(3)"),
    "a violation with delta": violation(counts((1, 3), (3, 1)), [0, 1, 1], "0", "1"),
    "a violation by one input": violation(counts((1, 3), (3, 1)), [0, 0, 1], "-1"),
    "a violation by distant inputs": violation(
        counts((1, 3), (2, 2), (2, 2), (3, 1)), [0, 3, 1], "log(2.5)", neighbours=BITS
    ),
    "a violation by an input and a stranger": violation(
        counts((1, 3), (2, 2), (2, 2), (3, 1)), [3, 0, 0], "log(2.5)", neighbours=BITS
    ),
    "a violation that no output reaches": violation(RAMPS, [0, 1, 0], "1.1"),
    "a violation on outputs that never occur": violation(NEVER, [0, 1, 1], "1"),
    "infinite on outputs that never occur": worst(counts((1,), (1,)), [0, 1, 5], "oo"),
    "a finite ratio as infinite": worst(counts((1, 3), (3, 1)), [0, 1, 1], "oo"),
    "any ratio as 0/0": worst(counts((1,), (1,)), [0, 1, 5], "7"),
    "a ratio that is not attained": worst(counts((1, 3), (3, 1)), [0, 1, 1], "4"),
    "a ratio that is exceeded": worst(counts((1, 3), (3, 1)), [0, 1, 0], "1/3"),
    "no ratio": claim({**counts((1, 3), (3, 1)), "attained": []}, kind="worst"),
    # Masses.
    "a negative position": claim(counts((1, 3), (3, 1), inputs=[1, -1])),
    "a position that is a truth value": claim(counts((1, 3), (3, 1), inputs=[1, True])),
    "an output that is no integer": claim(counts((1,), (1,), laws=[[["y", 0]]] * 2)),
    "too many inputs": claim(counts((1,), (1,), (1,))),
    "an output twice": claim(counts((1, 1), (1, 1), laws=[[[0, 0], [0, 0]]] * 2)),
    "half of a law": claim(counts((1, 1), (1, 1), laws=[[[0, 0]]] * 2)),
    "a negative mass": claim(counts((2, -1), (2, -1))),
    "negative denominators": claim(counts((-1, -9), (-9, -1)), "3"),
    "a sum as a monomial": claim(counts((1,), (1,), monomials=["1 + x"]), **POSITIVE),
    "a multiple as a monomial": claim(counts((1,), (1,), monomials=["2"])),
    "a fraction as a monomial": claim(counts((1,), (1,), monomials=["1/2"])),
    "odds below one": claim(response("exp(x)"), "x"),
    "odds in no exponential": claim(response("x"), "log(x)", **POSITIVE),
    "odds in another exponential": claim(
        response("exp(x)"), "y", parameters=["x", "y"], witness={"x": "1", "y": "1"}
    ),
    "one way round": claim(counts((1, 1), (1, 0)), "log(2)", neighbours=PAIR),
    "the other way round": claim(counts((1, 0), (1, 1)), "log(2)", neighbours=PAIR),
    "a negative epsilon": claim(counts((1,), (1,)), "-1"),
    "a zero denominator": claim(counts((1, 1), (1, -1))),
    "a bound with a negative denominator": claim(
        counts((1,), (1,)), "log((exp(x) - 3)/(exp(x) - 5))", given=["exp(x) < 3"], **POSITIVE
    ),
    # Delta.
    "a negative delta": claim(counts((1,), (1,)), "0", "-1"),
    "an excess that is not listed": claim(counts((1, 3), (3, 1)), "0", "0.4"),
    "an excess above delta": claim(exceeding(counts((1, 3), (3, 1)), (0, 1)), "0", "0.49"),
    "outputs that add up": claim(
        exceeding(counts((1, 1, 3, 3), (3, 3, 1, 1)), range(4)), "0", "0.49"
    ),
    "a deficit that offsets an excess": claim(
        exceeding(counts((1, 3), (3, 1)), (0, 1)), "0", "0.01"
    ),
    "the last of three inputs": claim(
        counts(
            (1, 1), (1, 1), (1, 0), inputs=[0, 0, 2], exceeding=[[0, 2, 0], [2, 0, 0], [0, 2, 1]]
        ),
        "log(2)",
        "0.4",
        neighbours=THREE,
    ),
    "equal laws": claim(exceeding(counts((1,), (1,), inputs=[0, 0])), "-1", "0.5"),
    "laplace, delta": claim(exceeding(SHIFTED), "0", "0.39"),
    "uniform, delta": claim(exceeding(densities([flat(0, 2), flat(1, 3)])), "0", "0.49"),
    "normal, delta": claim(exceeding(NORMALS), "0", "0.38"),
    "normal, tail": claim(exceeding(NORMALS, by_tail=True), "5/2", "0.06"),
    "the near side of a tail": claim(exceeding(NORMALS, (0, 1), by_tail=True), "-2", "0.03"),
    "the tail of one of two shapes": claim(
        exceeding(
            densities(
                [normal(0), normal(1)],
                [[0, "1/2", [0]], [1, "1/2", []]],
                [[0, "1/2", [1]], [2, "1/2", []]],
            ),
            (0, 1),
            by_tail=True,
        ),
        "5/2",
        "0.07",
    ),
    "two variances": claim(exceeding(densities([normal(0), normal(1, "100")])), "0", "0.39"),
    "normal beside laplace": claim(
        exceeding(
            densities(
                [normal(0), normal(1), laplace(0), laplace(9)],
                [[0, "1", [0, 2]]],
                [[0, "1", [1, 3]]],
            )
        ),
        "0",
        "0.39",
    ),
    "ramps, delta": claim(exceeding(RAMPS), "0", "0.2"),
    # Densities.
    "laplace": claim(SHIFTED, "0.99"),
    "two rates": claim(densities([laplace(0), laplace(0, "2")]), "9"),
    "normal": claim(NORMALS, "9"),
    "normal variances": claim(densities([normal(0), normal(0, "2")]), "9"),
    "normal against laplace": claim(densities([normal(0), laplace(0)]), "9"),
    "a negative variance": claim(densities([normal(0, "-1")] * 2)),
    "supports": claim(densities([flat(0, 2), flat(0, 3)]), "9"),
    "ramps": claim(RAMPS, "1"),
    "a negative density": claim(
        densities([pieces([0, 1, 2], [], [[0, "0", "2"]], [[0, "0", "-1"]], [])] * 2)
    ),
    "a negative ramp": claim(
        densities([pieces([0, 1], [], [[0, "0", "-1"], [1, "0", "4"]], [])], inputs=[0, 0])
    ),
    "cuts out of order": claim(
        densities([pieces([0, 2, 1], [], [[0, "0", "1"]], [[0, "0", "1"]], [])], inputs=[0, 0])
    ),
    "integers between halves": claim(densities([flat("1/2", "3/2", whole=True)] * 2)),
    "integers from a parameter": claim(
        densities([flat("x", "(x + 1)", whole=True)], inputs=[0, 0])
    ),
    "integers against reals": claim(densities([flat(0, 1), flat(0, 1, whole=True)])),
    "a negative weight": claim(densities([], [[0, "2", []], [1, "-1", []]], inputs=[0, 0])),
    "half of a density": claim(densities([flat(0, 1, "1/2")] * 2)),
    "an order that is not known": claim(densities([laplace(0), laplace("x")]), "x"),
    "a line through zero": alone(pieces([-1, 2], [], [[1, "0", "2/3"]], [])),
    "a dip between the ends": alone(pieces([0, 2], [], DIP, [])),
    "a dip, terms reversed": alone(pieces([0, 2], [], DIP[::-1], [])),
    "one formula on two ranges": claim(
        densities(
            [pieces([0, "1/2", 1], [], *[[[0, "0", "3/2"], [1, "0", "-1"]]] * 2, []), flat(0, 1)]
        ),
        "log(1.6)",
    ),
    "a violation on a sliver": violation(densities(SLIVERS), [0, 1, 0], "1"),
    "a violation on a sliver, first of two": violation(
        densities([*SLIVERS, flat(0, 1), flat(0, 1)], [[0, "1", [0, 2]]], [[0, "1", [1, 3]]]),
        [0, 1, 0],
        "1",
    ),
    "a violation by equal rates": violation(
        densities([DECAY, pieces([0], [], [[0, "-x", "x"]])]),
        [0, 1, 1],
        "1",
        given=["x >= 1", "x <= 1"],
        **POSITIVE,
    ),
    "powers, delta": claim(
        exceeding(
            densities(
                [pieces([0, "4/3"], [], [t], []) for t in ([1, "0", "9/8"], [5, "0", "6*(3/4)**6"])]
            )
        ),
        "0",
        "1/4",
    ),
    "integers, delta": claim(exceeding(densities(STEPS)), "0", "0.24"),
    "mixture, delta": claim(exceeding(densities([MIXTURE, DECAY])), "0", "0.12"),
    "a mixture, first of two": claim(
        exceeding(
            densities(
                [MIXTURE, DECAY, laplace(0), laplace(9)], [[0, "1", [0, 2]]], [[0, "1", [1, 3]]]
            )
        ),
        "0",
        "1/8",
    ),
    "three exponentials, delta": claim(
        exceeding(densities([MIXTURE, pieces([0], [], [[0, "-3", "3"]])])), "0", "0.1"
    ),
    "normal against laplace, delta": claim(
        exceeding(densities([normal(0), laplace(0)])), "0", "0.01"
    ),
    "laplace against normal, delta": claim(
        exceeding(densities([laplace(0), normal(0)])), "0", "0.01"
    ),
    "geometric rates, delta": claim(
        exceeding(
            densities(
                [pieces([0], [], [[0, f"-log({n})", f"1 - 1/{n}"]], whole=True) for n in (2, 3)]
            ),
            (0,),
            exceeding=[[0, 1, 0], [0, 1, 1], [1, 0, 0]],
        ),
        "0",
        "0.1",
    ),
    "geometric rates below zero, delta": claim(
        densities(
            [pieces([1], [[0, f"log({n})", f"1 - 1/{n}"]], [], whole=True) for n in (2, 3)],
            exceeding=[[0, 1, 0], [0, 1, 1], [1, 0, 0]],
        ),
        "0",
        "0.1",
    ),
    "a density stated as zero, delta": claim(
        densities(
            [
                pieces([0, 1, 2], [], [[0, "0", a]], [[0, "0", b]], [])
                for a, b in ("01", ("1/2", "1/2"))
            ],
            exceeding=[[0, 1, 0], [1, 0, 0], [1, 0, 1]],
        ),
        "0",
        "0.4",
    ),
    # Enclosures.
    "enclosed, a free bound": claim(ODDS, "x", **POSITIVE),
    "enclosed, a free scale": claim({**ODDS, "numbers": ["0", "x"]}, "9", **POSITIVE),
    "enclosed, a free mass": claim(enclosed(["x", "1 - x"], SWAPPED), "9", **POSITIVE),
    "enclosed, no draws": claim(enclosed(["1"], [[[0, 0]]] * 2, [])),
    "enclosed": claim(ODDS, "log(2.99)"),
    "enclosed, too close to tell": claim(
        enclosed(["p", "1 - p"], SWAPPED, [["laplace", 1, None]]), "-1e-40"
    ),
    "enclosed, a negative delta": claim(enclosed(["1"], [[[0, 0]]] * 2), "1", "-1"),
    "enclosed, half of a law": claim(enclosed(["p"], [[[0, 0]]] * 2), "1"),
    "enclosed, a negative mass": claim(enclosed(["-p", "1 + p"], [SWAPPED[0]] * 2), "0"),
    "enclosed, an undefined mass": claim(enclosed(["1/(p - p)"], [[[0, 0]]] * 2), "0", "1"),
    "enclosed, too many inputs": claim(enclosed(["1"], [[[0, 0]]] * 3), "1"),
    "enclosed, an empty range": claim(enclosed(["-p", "1 + p"], SWAPPED, low=1, high=0), "1"),
    "enclosed, geometric noise": claim(enclosed(["1"], [[[0, 0]]] * 2, [["geometric", 1, None]])),
    "enclosed, two uniform draws": claim(
        enclosed(["1"], [[[0, 0]]] * 2, [["uniform", 1, None]] * 2)
    ),
    "enclosed, too low": worst(ODDS, [0, 1, 1], ["2.9", "2.99"]),
    "enclosed, too high": worst(ODDS, [0, 1, 1], ["3.01", "3.1"]),
    "enclosed, finite as infinite": worst(ODDS, [0, 1, 1], ["oo", "oo"]),
    "enclosed, 0/0 as infinite": worst(ODDS, [0, 1, 5], ["oo", "oo"]),
    "enclosed, no violation": violation(ODDS, [0, 1, 1], "log(3.01)"),
    "enclosed, a violation with delta": violation(ODDS, [0, 1, 1], "0", "1"),
}


def checked(certificate):
    """With every proof that the provers can supply."""
    return check(copy.deepcopy(certificate), lambda goal, _: settle(goal).proof)


@pytest.mark.parametrize("name", TRUE)
def test_true(name):
    assert "not known" not in checked(TRUE[name]).claim


@pytest.mark.parametrize("name", FALSE)
def test_false(name):
    with pytest.raises((Rejected, Undecided)):
        checked(FALSE[name])


def test_a_mass_meets_itself_in_whichever_block_has_it_twice():
    case = counts((1, 3), (4, 1), inputs=[0, 1, 0, *[1] * 6])
    table = Masses(case, Scope(), 9, Ledger())
    assert (1, 1) in map(table.key, table.comparisons(dv.replace_one([0, 1, 2], 2), [ZERO]))
