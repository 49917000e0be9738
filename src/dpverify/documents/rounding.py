"""Judges written decimals to the digits shown, whether rounded or truncated."""

from fractions import Fraction

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.latex.reader import PER_CENT


def rounded_numbers(link: Formula, approximate: bool, rounded_left: bool) -> list[Formula]:
    """The numbers in an equation that may stand for more digits than they show."""
    found: list[Formula] = []
    for position, (side, other) in enumerate((link.args, link.args[::-1])):
        whole = mantissa(side)
        if (
            whole
            and ("." in whole.text or approximate or side.args[-1:] == (PER_CENT,))
            and not (found and mantissa(other))
        ):
            found.append(whole)
        elif position or rounded_left:
            shared = set(other.walk())
            decimals = (x for x in side.walk() if x.kind == "number" and "." in x.text)
            found += (x for x in decimals if x not in shared and _digits(x) > (not approximate) + 1)
    both = [mantissa(side) for side in link.args]
    if both[0] and both[1]:  # Of two numbers, the shorter is the rounded one.
        return [min(both[0], both[1], key=_digits)] if found else []
    return found


def mantissa(side: Formula) -> Formula | None:
    """The digits of a side that is just a number: -2.5, 3.1*10**(-5), or 12.5 per cent."""
    if side.kind == "neg":
        return mantissa(side.args[0])
    if side.kind == "mul" and len(side.args) == 2:
        scale = side.args[1]
        if (
            scale == PER_CENT
            or scale.kind == "pow"
            and scale.args[0].text == "10"
            and not scale.names
        ):
            return mantissa(side.args[0])
    return side if side.kind == "number" else None


def within_digits(link: Formula, number: Formula) -> list[Formula]:
    """Relations that say: the equation holds for some value that `number` may stand for."""
    position = int(any(node is number for node in link.args[1].walk()))
    side, other = link.args[position], link.args[1 - position]
    low, high = (_replaced(side, number, f.number(end)) for end in _interval(number))
    if mantissa(side) is number:
        low, high = (high, low) if str(side).startswith("-") else (low, high)
        return [f.relate(other, ">=", low), f.relate(other, "<", high)]
    return [f.relate(f.mul(f.sub(other, low), f.sub(other, high)), "<=", f.number(0))]


def corners(link: Formula, numbers: list[Formula]) -> list[Formula]:
    """`left < right`, with each of `numbers` at either end of what it may stand for."""
    found = [f.relate(link.args[0], "<", link.args[1])]
    for number in numbers:
        found = [_replaced(x, number, f.number(end)) for x in found for end in _interval(number)]
    return found


def _interval(number: Formula) -> tuple[Fraction, Fraction]:
    digits, _, exponent = number.text.lower().partition("e")
    whole, point, decimals = digits.partition(".")
    zeros = 0 if point or not whole.strip("0") else len(whole) - len(whole.rstrip("0"))
    unit = Fraction(10) ** (int(exponent or 0) - len(decimals) + zeros)
    return Fraction(number.text) - unit / 2, Fraction(number.text) + unit


def _digits(number: Formula) -> int:
    return len(number.text.lower().partition("e")[0].replace(".", "").lstrip("0"))


def _replaced(node: Formula, old: Formula, new: Formula) -> Formula:
    if node is old or not node.args:
        return new if node is old else node
    return Formula(node.kind, tuple(_replaced(arg, old, new) for arg in node.args), node.text)
