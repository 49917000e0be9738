"""Equations between amounts in different units, such as `1/4 = 25` per cent, and ratios."""

import re

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.parse import parse
from dpverify.documents.meaning.statements import Statement
from dpverify.documents.rounding import mantissa

#: The words for units, and the factors by which such amounts are converted.
_FACTORS = {
    r"(?:milli)?seconds?|minutes?|hours?|days?|weeks?|months?|years?|ms|secs?|mins?": (
        "7 12 24 30 52 60 168 365 1000 1440 3600 86400"
    ),
    r"bits?|nats?|(?:kilo|mega|giga)?bytes?|[kKMGT]i?B": (
        "8 log(2) 10^3 10^6 10^9 10^12 2^10 2^20 2^30 2^40"
    ),
    r"%|per ?cent(?:age)?|cents?": "100",
    "thousand": "10^3",
    "million": "10^6",
    "billion": "10^9",
}


def doubt(statement: Statement, index: int) -> str:
    """Why the equals sign at `index` may join more than the two sides next to it."""
    signs = [sign.text for sign in statement.relations]
    if signs[index + 1 :] == [":"] and statement.sides[-1]:
        return "it may compare two ratios"
    tokens = (token for side in statement.sides[index : index + 2] for token in side)
    if signs[:index] in ([], [":"]) and all(token.text in "0123456789." for token in tokens):
        return "the two numbers may be in different units"  # No slip in arithmetic gives 1 = 60.
    return ""


def readings(equation: Formula, after: str) -> list[tuple[str, Formula]]:
    """The equation with its left side converted, if the words `after` it start with a unit."""
    left, right = equation.args
    for words, factors in _FACTORS.items() if mantissa(right) else ():
        if re.match(rf"\s*(?:{words})(?!\w)", after):
            return [
                ("the left side is in another unit", f.relate(scale(left, factor), "==", right))
                for factor in map(parse, factors.split())
                for scale in (f.mul, f.div)
            ]
    return []
