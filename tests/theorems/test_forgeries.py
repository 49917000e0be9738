"""Certificates written by hand. Each false one lacks just one thing that the checker asks for."""

import random
from contextlib import suppress
from fractions import Fraction

import pytest

import dpverify as dv
from dpverify.core import formula as f
from dpverify.core.algebra.normal import Normaliser, domain, scope_of
from dpverify.core.algebra.signs import evident
from dpverify.core.errors import Undecided
from dpverify.core.parse import parse
from dpverify.proofs.checker import check
from dpverify.proofs.checker.cells import Cell
from dpverify.proofs.checker.corners import corners
from dpverify.proofs.checker.families import StandIns, at_size, canonical
from dpverify.proofs.checker.indexed import after, first_frame
from dpverify.proofs.checker.ledger import Checked, Ledger, Rejected
from dpverify.proofs.checker.matching import check_matching, exponent_between
from dpverify.proofs.checker.records import pairings

X, Y = "record_0_0", "record_1_0"


def accepted(certificate):
    return bool(dv.replay({"format": 1, **certificate}))


def law(*masses):
    """A leaf. Each mass is an output, a top and a bottom."""
    sums = [text for _, *pair in masses for text in pair]
    rows = [[y, sums.index(top), sums.index(bottom)] for y, top, bottom in masses]
    return {"sums": sums, "masses": rows, "proofs": {}}


def coin(heads, tails):
    return law((0, heads, f"{heads} + {tails}"), (1, tails, f"{heads} + {tails}"))


def split(condition, then, otherwise):
    return {"split": condition, "then": then, "else": otherwise, "proofs": {}}


def records(*cases, sizes=(1, 1), distance=None, **changes):
    space = {"low": "0", "high": "1", "size": None, "sizes": list(sizes), "distance": distance}
    return {
        **{"kind": "real_privacy", "mechanism": "f", "epsilon": "log(2)", "delta": "0"},
        **{"parameters": [], "given": [], "at": {}, "witness": {}, "proofs": {}, "pairs": {}},
        **{"neighbours": space, "cases": list(cases), **changes},
    }


FAIR, SURE = coin("1", "1"), law((0, "1", "1"))
AT_CORNERS = {"0 0 0": {"0": "corners", "1": "corners"}}
A = {"parameters": ["a"], "witness": {"a": "1"}}


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (records(FAIR, epsilon="0"), records(FAIR, epsilon="-1")),
        (records(FAIR), records(FAIR, delta="-1")),
        (records(FAIR, **A), records(FAIR, given=["a < 0"], **A)),
        (records(FAIR, **A), records(FAIR, parameters=[X], witness={X: "1"})),
        (records(FAIR, epsilon="a/a", **A), records(FAIR, epsilon="(a - 1)/(a - 1)", **A)),
        (records(FAIR), records(coin("exp(record_new_0)", "0"))),
        (records(FAIR), records(law((0, "1", "2"), (0, "2", "4")))),
        (records(FAIR), records(law((0, "1", "2")))),
        (records(FAIR), records(law((0, "2", "1"), (1, "-1", "1")))),
        (records(FAIR), records(law((0, X, X)))),
        (records(FAIR), records(law((0, f"{X}/{X}", "1")))),
        (records(split(f"{X} > 0", FAIR, FAIR)), records(split(f"1/{X} > 0", FAIR, FAIR))),
        (records(split(f"{X} == 1/2", FAIR, FAIR)), records(split(f"{X} == 1/2", SURE, FAIR))),
        (records(split(f"{X} < 1", FAIR, FAIR)), records(split(f"{X} < 1", FAIR, SURE))),
        (records(FAIR, sizes=(2, 2)), records(split(f"{Y} > 0", FAIR, SURE), sizes=(2, 2))),
        (records(FAIR, FAIR, sizes=(0, 1)), records(FAIR, SURE, sizes=(0, 1))),
        (records(FAIR, FAIR, sizes=(0, 1)), records(SURE, FAIR, sizes=(0, 1))),
        (records(FAIR, distance="1"), records(split(f"{X} > 0", FAIR, SURE), distance="1")),
        (
            records(coin(f"1 + {X}", f"2 - {X}"), pairs=AT_CORNERS),
            records(coin(f"1 + {X}", f"2 - {X}"), pairs=AT_CORNERS, epsilon="log(1.99)"),
        ),
        (records(FAIR), records(FAIR, pairs={"0 0 0": {"empty": []}})),
    ],
)
def test_records(true, false):
    assert accepted(true)
    assert not accepted(false)


def noisy(*values):
    """A leaf with one output. Each value in it is a kind, a centre and a spread."""
    sums = ["1", *(text for _, *pair in values for text in pair)]
    rows = [[kind, sums.index(centre), sums.index(spread)] for kind, centre, spread in values]
    return {"sums": sums, "masses": [[0, 0, 0, *rows]], "proofs": {}}


def laplace(centre=X, scale="1"):
    return "laplace", centre, scale


def normal(centre=X, variance="4"):
    return "normal", centre, variance


def shifts(*values, epsilon="1", reach=(), against=None, leaf=None, **changes):
    """Every slack is offered to the rule for affine values."""
    names = ["0", *(f"0 {i}" for i in range(1, 4)), *(f"0 shift {i}" for i in range(8))]
    proof = {**dict.fromkeys(names, {"multipliers": []}), "0 reach": list(enumerate(reach))}
    if against:
        kind, sizes, share, changes["delta"] = against
        stated = {"kind": kind, "sizes": sizes, "epsilon": share, "by_tail": False, "proofs": {}}
        changes["reference"] = stated
    pairs = {f"0 {i} {j}": proof for i in (0, 1) for j in (0, 1)}
    return records(leaf or noisy(*values), epsilon=epsilon, pairs=pairs, **changes)


def gaussians(*values, sizes=("1/4",), share="1", delta="0.00683", **changes):
    changes.setdefault("reach", ["1"] * len(values))
    return shifts(*values, against=("normal", list(sizes), share, delta), **changes)


def laplaces(*values, kind="laplace", delta="0.2212"):
    reach = ["1"] * len(values)
    return shifts(*values, epsilon="1/2", reach=reach, against=(kind, ["1"], "1/2", delta))


def either(first, second):
    return shifts(leaf=split(f"{X} > 1/2", noisy(*first), noisy(*second)))


STILL = laplace("0")


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (shifts(laplace()), shifts(laplace(), epsilon="0.99")),
        (shifts(laplace()), shifts(laplace(scale="-1/2"), reach=["1"])),
        (shifts(STILL), shifts(laplace("0", f"1 + {X}"))),
        (shifts(STILL), shifts(("uniform", X, "1"))),
        (shifts(laplace(), reach=["1"]), shifts(laplace(f"2*{X}"), reach=["1"])),
        (shifts(laplace(), STILL), shifts(laplace(), laplace(f"-{X}"))),
        (either([STILL], [STILL]), either([STILL], [normal("0", "1")])),
        (either([STILL], [STILL]), either([STILL], [laplace("0", "2")])),
        (either([STILL], [STILL]), either([STILL], [STILL, STILL])),
        (shifts(normal("0")), shifts(normal(), reach=["1"])),
        (gaussians(normal()), gaussians(normal(), delta="0.00682")),
        (gaussians(normal()), gaussians(normal(variance="3"))),
        (gaussians(normal()), gaussians(normal(variance="-1"))),
        (gaussians(normal()), gaussians(normal(), epsilon="0.99")),
        (gaussians(normal()), gaussians(normal(f"2*{X}"))),
        (gaussians(normal()), gaussians(normal(variance="1"), sizes=["1/4", "1"])),
        (gaussians(*[normal(variance="8")] * 2), gaussians(normal(), normal())),
        (gaussians(normal(), laplace(), epsilon="2"), gaussians(normal(), laplace())),
        (gaussians(normal()), gaussians(normal(), sizes=[f"1/4 + 0*{X}"])),
        (laplaces(laplace()), laplaces(laplace(), delta="0.2211")),
        (laplaces(laplace()), laplaces(laplace(scale="0.99"))),
        (laplaces(STILL, laplace()), laplaces(laplace(), laplace())),
        (laplaces(laplace(), normal("0")), laplaces(laplace(), normal())),
        (laplaces(laplace()), laplaces(STILL, kind="gumbel")),
    ],
)
def test_shifts(true, false):
    assert accepted(true)
    assert not accepted(false)


@pytest.mark.parametrize(
    ("centre", "positions"),
    [
        ("x + y + z", [0]),
        ("x + y + 2*z", [0, 2]),
        ("x**2*y + y**2*z + z**2*x", [0, 1, 2]),
        ("x*y*z + w", [0, 3]),
        ("y + z + w", [0, 1]),
    ],
)
def test_a_position_is_left_out_only_if_it_can_be_swapped(centre, positions):
    names = "xyzw"[: 3 + ("w" in centre)]
    text = parse(centre).substitute({x: f.name(f"record_{i}_0") for i, x in enumerate(names)})
    certificate = records(noisy(laplace(str(text))), sizes=(len(names),) * 2)
    assert [x.move.position for x in pairings(certificate, Ledger())] == positions


@pytest.mark.parametrize(
    ("centre", "reach"), [(X, []), (f"-{X}", []), (X, ["0"]), (f"-{X}", ["0"])]
)
def test_a_shift_counts_in_either_direction(centre, reach):
    proof = {**shifts()["pairs"]["0 0 0"], "0 reach": list(enumerate(reach))}
    cases, pairs = (noisy(STILL), noisy(laplace(centre))), {"0 0 0": proof, "0 0 0 back": proof}
    claims = (records(*cases, sizes=(0, 1), pairs=pairs, epsilon=x) for x in ("1", "0.99"))
    assert list(map(accepted, claims)) == [not reach, False]


def cell_and_reader(*facts, high=1):
    read = Normaliser(base := scope_of([parse("a > 0")]))
    cell = Cell(base, {X: (0, high), Y: (0, 1)})
    return cell.knowing(*(read.sign(parse(x)) for x in facts)), lambda x: read.value(parse(x))


@pytest.mark.parametrize(
    "text", [f"1/({X} + 1)", f"{X}*{Y}", f"{X}**2", f"1/{X}", f"exp({X})", f"Abs({X} - {Y})"]
)
def test_only_affine_values_are_bounded_at_a_corner(text):
    cell, value = cell_and_reader()
    assert cell.lowest(value(text), []) is None


def test_a_corner_needs_a_finite_end_and_a_slope_of_known_sign():
    cell, value = cell_and_reader(high=None)
    assert cell.is_nonnegative(value(f"a*{X}"), [])
    for text in (f"9 - {X}", f"b*{Y}", f"{X} - 1"):
        assert not cell.is_nonnegative(value(text), [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"exp(a) - exp(a*{X})", True),
        (f"exp(a*{X}) - 1", True),
        (f"exp(-a*{X}) - exp(-a)", True),
        (f"1 + {X}*{Y} - {X} - {Y}", True),
        (f"(exp(a) - exp(a*{X}))*exp(-a*{Y})/(1 + a)", True),
        (f"exp(a) - exp(2*a*{X})", False),
        (f"exp(a*{X}) - exp(a)", False),
        (f"exp(b*{X}) - 1", False),
        (f"{X}*{Y} - {X}", False),
        (f"(2*{X} - 1)*(2*{Y} - 1)", False),
        (f"{X}**2 - {X}", False),
        (f"(exp({X}) - 1)*(exp({X}) - E)", False),
        (f"exp({X}**2) - exp({X})", False),
        (f"{X}*exp(-{X}) - {X}*exp(-1) + 2*{X}**2 - 2*{X}", False),
        (f"Abs(2*{X} - 1) - 1", False),
        (f"(exp(a) - exp(a*{X}))/(a - 1)", False),
        (f"{X}/(2*{X} - 1)", False),
    ],
)
def test_corners(text, expected):
    cell, value = cell_and_reader()
    try:
        passes = all(evident(x, ">=", cell.base) for x in corners(value(text), cell))
    except Rejected:
        passes = False
    assert passes == expected


@pytest.mark.parametrize("seed", range(40))
def test_the_corners_have_the_sign_of_the_least_value_on_a_grid(seed):
    pick, (cell, value) = random.Random(seed), cell_and_reader()
    forms = [pick.choice([f"{x}**{{}}", f"exp({{}}*{x})", f"exp(-{{}}*{x})"]) for x in (X, Y)]
    terms = (
        [str(pick.randint(-2, 5)), *(form.format(pick.choice((0, 0, 1, 1, 2))) for form in forms)]
        for _ in range(3)
    )
    formula = parse(" + ".join(map("*".join, terms)))
    grid = [f.number(Fraction(k, 4)) for k in range(5)]
    points = (value(str(formula.substitute({X: x, Y: y}))) for x in grid for y in grid)
    with suppress(Rejected):
        found = list(corners(value(str(formula)), cell))
        on_corners, on_grid = (
            all(evident(x, ">=", cell.base) for x in values) for values in (found, points)
        )
        assert on_corners == on_grid


def test_a_corner_is_at_a_finite_end():
    cell, value = cell_and_reader(high=None)
    assert list(corners(value(f"exp({X}) - 1"), cell)) == [value("0")]
    for text in (f"9 - exp({X})", f"1 + b*{X}"):
        with pytest.raises(Rejected):
            list(corners(value(text), cell))


def test_a_multiplier_is_defined_and_only_an_equation_takes_any_sign():
    cell, value = cell_and_reader(f"{X} == {Y}")
    assert cell.is_nonnegative(value(f"{Y} - {X}"), [(0, "-1")])
    with pytest.raises(Rejected):
        cell.lowest(value(X), [(0, "1/b")])
    assert not cell_and_reader(f"{X} > {Y}")[0].is_empty([(0, f"exp({X})")])


@pytest.mark.parametrize(
    ("text", "amount", "multipliers", "expected"),
    [
        (f"exp(a) - exp(a*{X})", 1, None, True),
        (f"exp(a) - exp(2*a*{X})", 1, None, False),
        (f"exp(a) - exp(2*a*{X})", 1, [], False),
        (f"exp(a) - exp(a*{X})", 1.0, [], False),
        (f"exp(a*{X}) - exp(a)", -1, [], False),
        (f"exp(a) - 2*exp(a*{X})", 1, [], False),
        (f"b*exp(a) - b*exp(a*{X})", 1, [], False),
        (f"(exp(a) - exp(a*{X}))/(a - 1)", 1, [], False),
        ("b**2 - 1", 1, [], False),
        ("Abs(b) - 1", 1, [], False),
    ],
)
def test_matchings(text, amount, multipliers, expected):
    cell, value = cell_and_reader()

    def passes(i, j):
        try:
            check_matching(value(text), cell, [[i, j, amount, multipliers]], {}, x := Ledger())
            return bool(x.close(Checked("", "")))
        except Rejected:
            return False

    assert (passes(0, 1) or passes(1, 0)) == expected


@pytest.mark.parametrize("factor", ["b", f"{X}", "log(a + 2)"])
def test_terms_are_matched_only_across_exponentials_and_positive_parameters(factor):
    cell, value = cell_and_reader()
    ((one, _),), ((a, _),), ((other, _),) = (value(x).top for x in ("1", "a", factor))
    assert exponent_between(one, a, cell.base) == value("log(a)")
    assert exponent_between(one, other, cell.base) is None


def step(rule, **fields):
    return {"rule": rule, "proofs": {}, **fields}


def block(*steps):
    return {"steps": list(steps), "proofs": {}}


def indexed(claim, given=(), *steps, **changes):
    witness = dict.fromkeys(("k", "m", "x", "w[1]", "w[2]"), "1")
    return {
        **{"kind": "indexed", "claim": [claim], "given": list(given), "integers": ["k", "m"]},
        **{"witness": witness, "links": [block(*steps)], **changes},
    }


def terms(total, relation, *steps):
    return step("terms", sum=total, relation=relation, steps=list(steps), range={})


def cases(on, fact):
    return step("cases", on=on, fact=fact, then=block(), **{"else": block()})


W, EVERY = "Sum(w[i], (i, 1, k))", "All(w[i] > 0, (i, 1, k))"
FIRST = step("assumption", of=0, at=[])
SQUARES = "Sum(w[i]**2, (i, 1, k))"


def defined(last):
    return indexed(f"0*Sum(w[i], (i, 1, {last})) == 0", ["k >= 0"])


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (indexed("w[1] == w[1]"), indexed("w[1] == w[2]")),
        (indexed("w[1] == w[1]"), {**indexed("w[1] == w[1]", links=[]), "claim": []}),
        (indexed("w[1] > 0", ["w[1] > 0"], FIRST), indexed("w[1] < 0", ["w[1] < 0"], FIRST)),
        (indexed("w[1] == w[1]"), indexed("w[1] == w[1]", integers=["k"], witness={"k": "1/2"})),
        (indexed("w[1] + v == v + w[1]"), indexed("w[1] + v__ == v__ + w[1]")),
        (
            indexed("w[1] == w[1]"),
            indexed("w[1] == w[1]", ["w > 0"], witness={"w": "1"}, integers=[]),
        ),
        (indexed("w[1] == w[1]"), indexed("k[1] == k[1]")),
        (indexed("w[x] == w[x]"), indexed("w[1/x] == w[1/x]")),
        (defined("2**k"), defined("2**(k - 1)")),
        (defined("k*m"), defined("k/2")),
        (defined("2**k + m"), defined("2**k + x")),
        (indexed("Sum(w[i], (i, 1, 0)) == 0"), indexed("Sum(w[i], (i, 1, 1)) == 0")),
        (indexed("All(j_ >= 1, (j_, 1, k))"), indexed("All(pi_ >= 3, (pi_, 1, k))")),
        (
            indexed("All(k >= 1, (k, 1, m))"),
            indexed("All(k >= 2, (k, 1, m))", ["k >= 2"], witness={"k": "2", "m": "1"}),
        ),
        (
            indexed("Sum(w[1], (i, 1, k)) == k*w[1]", ["k >= 0"]),
            indexed("Sum(w[1], (i, 1, k)) == k*w[1]"),
        ),
        (
            indexed(f"Sum(x*w[i], (i, 1, k)) == x*{W}"),
            indexed("Sum(w[i]/(w[i]**2 + 1), (i, 1, k)) == 0"),
        ),
        (
            indexed(f"{SQUARES} >= 0", [], terms(SQUARES, ">=")),
            indexed(f"{W} >= 0", [], terms(W, ">=")),
        ),
        (
            indexed("w[1] == w[1]", [], terms(W, None)),
            indexed("w[1] == w[1]", [], terms("Sum(w[i]*y, (i, 1, k))", None)),
        ),
        (
            indexed("w[1] == w[1]", [], terms(W, None)),
            indexed("w[1] == w[1]", [], terms("Sum(w[i]*w, (i, 1, k))", None)),
        ),
        (
            indexed("w[1] == w[1]", [], terms(W, None)),
            indexed("w[x] == w[x]", [], terms("Sum(x[i], (i, 1, k))", None)),
        ),
        (
            indexed("w[1] == w[1]", [], step("shift", sum=W, by="m")),
            indexed("w[1] == w[1]", [], step("shift", sum="Sum(w[m], (m, 1, k))", by="m")),
        ),
        (
            indexed("w[1] == w[1]", [], step("shift", sum=W, by="m")),
            indexed("w[x] == w[x]", [], step("shift", sum=W, by="x")),
        ),
        (
            indexed("w[1]**2 >= 0", [], step("have", fact="w[1]**2 >= 0", proof=block())),
            indexed("w[1] >= 0", [], step("have", fact="w[1] >= 0", proof=block())),
        ),
        (
            indexed("w[1]**2 >= 0", [], cases("w[1] > 0", "w[1]**2 >= 0")),
            indexed("w[1] > 0", [], cases("w[1] > 0", "w[1] > 0")),
        ),
        (
            indexed("w[1]**2 >= 0", [], cases("w[1] > 0", "w[1]**2 >= 0")),
            indexed("w[1] <= 0", [], cases("w[1] > 0", "w[1] <= 0")),
        ),
        (
            indexed("w[1] <= 1", ["Abs(w[1]) <= 1"], FIRST),
            indexed("w[1] >= 1", ["Abs(w[1]) >= 1"], FIRST),
        ),
        (
            indexed("w[1] <= 1", ["1 >= Abs(w[1])"], FIRST),
            indexed("w[1] == 1", ["1 == Abs(w[1])"], FIRST),
        ),
        (
            indexed("w[1] <= 3", ["Abs(w[1]) <= 3"], FIRST),
            indexed("w[1] >= -3", ["exp(w[1]) <= 3"], FIRST),
        ),
    ],
)
def test_families(true, false):
    assert accepted(true)
    assert not accepted(false)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (step("induction"), "no rule"),
        (FIRST, "no value"),
        (terms("w[1]", ">="), "not a sum"),
        (step("shift", sum="Sum(w[i], (i, 1, k))", by="1/2"), "^1/2 is not known to be an integer"),
        (terms("Sum(w[w], (w, 1, 2))", None), "no family"),
        (terms(W, "!="), "does not inherit"),
        (step("have", fact="w[1] - w[1]", proof=block()), "malformed"),
        (step("have", fact="0 <= 0 <= 1", proof=block()), "malformed"),
        (step("have", fact="Sum(y, (i, 1, 0)) == 0", proof=block()), "not known here"),
        (terms("Sum(w[i]*w[j], (j, 1, k))", None), "not known here"),
        (terms("Sum(w[i]*i, (i, 1, i))", None), "not known here"),
    ],
)
def test_malformed_steps(bad, reason):
    with pytest.raises(Rejected, match=reason):
        check(indexed("w[1] == w[1]", [EVERY], bad))


@pytest.mark.parametrize(
    "text",
    ["w[1/2] > 0", "w[pi] > 0", "w[x] > 0", "All(w[i] > 0, (i, 1, 201))"],
)
def test_what_cannot_be_written_out(text):
    with pytest.raises(Undecided):
        at_size(parse(text), {})


@pytest.mark.parametrize("index", ["pi_", "E_", "e_", "oo_"])
def test_an_index_is_never_taken_for_a_constant(index):
    assert not dv.prove(f"All({index} != 40, ({index}, 1, k))")
    assert not dv.prove(f"Sum(w[{index}], ({index}, 1, k)) == k*w[pi]", given="k >= 1")
    assert dv.prove(f"Sum(w[{index}], ({index}, 1, k)) == {W}")


def frame_for(text, *given):
    return first_frame([parse(f"{text} >= 0")], [*map(parse, given)], ["k"], Ledger())


def test_a_factor_that_an_empty_sum_leaves_undefined_stays_inside():
    total, given = "Sum(w[i]/x, (i, 1, k))", "All(x > 0, (i, 1, k))"
    steps = [terms(total, None, step("assumption", of=0, at=["i"]))]
    frame = after(frame_for(total, given), steps)
    assert not domain(frame.value(parse(total), {}), frame.scope)
    filled = after(frame_for(total, given, "k >= 1"), steps)
    assert "x" in filled.value(parse(total), {}).names


@pytest.mark.parametrize(
    "term", ["(w[i] + x)/(w[i]**2 + 1)", "sqrt(2*i)/(sqrt(i) + sqrt(2))", "1/(i + i**2)"]
)
def test_the_index_stays_inside_its_sum(term):
    frame = frame_for(total := f"Sum({term}, (i, 1, k))", "k >= 1")
    assert not frame.stand_ins.depend(frame.value(parse(total), {}).names, "i")


def test_a_reserved_index_in_a_step_is_not_taken_for_pi():
    assert accepted(indexed("w[1] == w[1]", [], terms("Sum(pi__ - 1, (pi__, 1, k))", ">=")))
    assert not accepted(indexed("w[1] == w[1]", [], terms("Sum(pi__ - 3, (pi__, 1, k))", ">=")))


def test_a_long_sum_is_not_written_out():
    assert len(frame_for(W).value(parse("Sum(w[i], (i, 1, 100))"), {}).names) == 1


def test_an_assumption_with_a_range_waits_for_a_step():
    assert accepted(indexed("x + 0*w[1] == x", ["All(x > 0, (i, 1, k))"]))
    assert not accepted(indexed("x + 0*w[1] > 0", ["All(x > 0, (i, 1, k))"]))


def test_renaming_an_index_captures_no_free_name():
    assert "i1__" in canonical(parse("Sum(w[i]*i1__, (i, 1, k))")).names


def test_terms_that_only_print_alike_share_no_variable():
    stand_ins = StandIns()
    stand_ins.variable(parse("w[E]"))
    with pytest.raises(Rejected):
        stand_ins.variable(f.Formula("index", (f.name("w"), f.name("E"))))


def test_a_side_of_all_is_no_number():
    with pytest.raises(Undecided):
        at_size(f.relate(parse("All(x > 0, (i, 1, 2))").args[0], ">", f.number(0)), {})


def test_a_scope_names_the_assumptions():
    certificate = indexed("w[1] > 0", ["w[1] > 0"], FIRST, integers=["k"])
    assert check(certificate).scope == "w[1] > 0, k an integer"
    assert check(indexed("w[1] == w[1]", integers=[])).scope == "all real values"


def test_a_free_name_in_a_step_is_not_taken_for_the_new_index():
    # As k is in use, the index becomes k_prime, and the sum would be noted as one of squares.
    noted = terms("Sum(w[k]*w[k_prime], (k, 1, m))", None)
    with pytest.raises(Rejected, match="not known here"):
        check(indexed("w[1] == w[1]", [], noted))
