"""Counterexamples, worked out."""

from dpverify.core import formula as f
from dpverify.core.enclose import Point, holds
from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.core.parse import parse
from dpverify.core.typeset.measure import width
from dpverify.proofs.verdict import Counterexample, distinct_digits
from dpverify.reports.blocks import Display, Math, Row
from dpverify.reports.composing.sheet import Item, Sheet, listed, shown


def point(values: Point) -> list[Item]:
    members = _members(values)
    return listed(f.relate(members.get(x, f.name(x)), "==", value) for x, value in values.items())


def of_claim(sheet: Sheet, found: Counterexample, *lead: Item) -> None:
    """Both sides with the values put in, and what they come to."""
    rows: list[Row] = []
    for side, digits in zip(found.sides, found.values, strict=True):
        written = side.substitute(_members(found.point)), side.substitute(found.point)
        forms = dict.fromkeys(map(sheet.printer.display, written))
        first, *rest = forms
        value = _value(sheet, side, found.point, digits)
        end = [value] * (value.removeprefix("= ") not in forms)
        right = " ".join([*(f"= {form}" for form in rest), *end])
        if not right or width(first) + width(right) > sheet.room * 0.9:
            first, right = rf"\text{{{'right' if rows else 'left'} side}}", value
        rows.append(Row(first, right + ","))
    if max(width(x.left) for x in rows) + max(width(x.right) for x in rows) > sheet.room - 1:
        displays = [[row] for row in rows]
    else:
        displays = [rows]
    sheet.say(*lead, *["Take ", *point(found.point), ". Then"] if found.point else ["We have"])
    sheet.blocks += [Display(shown_rows) for shown_rows in displays]
    words = {">": "the left side is the larger", "<": "the left side is the smaller"}
    true = (
        x
        for sign, x in words.items()
        if holds(f.relate(found.sides[0], sign, found.sides[1]), found.point)
    )
    sheet.say(f"so {next(true, 'the two sides are equal')}.")


def of_privacy(sheet: Sheet, found: Counterexample, epsilon: Formula) -> list[Item]:
    """For a pure bound and one output: its two probabilities, and the loss."""
    (a, b), (p, q) = found.pair or ((), ()), found.sides
    output = ", ".join(map(shown, found.outputs or ()))
    first, second = (
        _about(sheet, x, found.point, v) for x, v in zip((p, q), found.values, strict=True)
    )
    start: list[Item] = ["At ", *point(found.point), ", output"] if found.point else ["Output"]
    start += [f" {output} has probability ", *first, f" on {shown(a)} and ", *second]
    if q == f.number(0):
        return [*start, f" on {shown(b)}, so no finite bound holds."]
    loss = f.call("log", f.div(p, q))
    values = distinct_digits(loss, epsilon, found.point)
    lost, bound = (
        _about(sheet, x, found.point, v) for x, v in zip((loss, epsilon), values, strict=True)
    )
    return [
        *start,
        f" on {shown(b)}. The log of their ratio is ",
        *lost,
        ", and the bound is only ",
        *bound,
        ".",
    ]


def _members(values: Point) -> dict[str, Formula]:
    """A counterexample names a member of a family by its text, such as `w[1]`."""
    return {name: parse(name) for name in values if name.endswith("]")}


def _value(sheet: Sheet, side: Formula, at: Point, digits: str) -> str:
    try:
        number = parse(digits)
    except InputError:  # Its exponent is past what a formula may hold.
        mantissa, _, exponent = digits.partition("e")
        return rf"\approx {mantissa}" + rf" \cdot 10^{{{exponent.lstrip('+')}}}" * bool(exponent)
    sign = "=" if holds(f.relate(side, "==", number), at, (256,)) else r"\approx"
    return f"{sign} {sheet.printer.inline(number)}"


def _about(sheet: Sheet, side: Formula, at: Point, digits: str) -> list[Item]:
    sign, _, tex = _value(sheet, side, at, digits).partition(" ")
    return ["about " * (sign != "="), Math(tex)]
