"""Functions and large operators, and how far each one reaches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.latex import vocabulary as v
from dpverify.core.latex.tokens import CLOSERS, SPACED, Token, Unreadable
from dpverify.core.parse import parse

if TYPE_CHECKING:
    from dpverify.core.latex.reader import Reader

_BRACKETS = ("(", "[", r"\{")
_UNCLEAR = "It is not clear whether this is part of the function's argument. Add brackets."


def operator(reader: Reader) -> Formula:
    first, word = reader.index, reader.next().text
    if word in ("sqrt", "√"):
        return _root(reader, word)
    if word in v.FUNCTIONS:
        return _function(reader, word)
    extreme = word in ("min", "max") and reader.peek().text in _BRACKETS
    if extreme and any(token.text == "," for token in reader.outermost(reader.index)):
        return f.call(word.title(), *reader.items())
    if word == "sum" and (total := _sum(reader)):
        return total
    reader.index = first + 1
    reader.skip_scripts()
    closed = word == "Pr" or word in v.UNKNOWN_FUNCTIONS
    if closed and reader.peek().text in (*_BRACKETS, "{"):
        reader.skip()
    else:
        skip_operand(reader, wide=word in v.WIDE_OPERATORS)
    kinds = {"Pr": "a probability", "sum": "a sum without a closed term", "prod": "a product"}
    kind = kinds.get(word, "an integral" if word.endswith("int") else f"a value of \\{word}")
    return reader.opaque(first, kind, word)


def skip_operand(reader: Reader, *, wide: bool) -> None:
    """Pass the rest of the term or, if `wide`, of the side."""
    ends = {"", ",", *CLOSERS, *v.RELATIONS, *v.OTHER_RELATIONS}
    bars = 0
    reader.take("-")
    while (text := reader.peek().text) not in ends:
        if text == "|" and reader.in_bars or text in ("+", "-") and not wide and bars % 2 == 0:
            break
        bars += text == "|"
        reader.take("^", "_")
        reader.skip()


def refuse_loose_index(reader: Reader, terms: Sequence[Formula], token: Token) -> None:
    """In `\\sum_{i=1}^n 1 + i`, the author meant the sum to reach further than it does."""
    bound: set[str] = set()
    for term in terms:
        if bound and bound.intersection(term.names):
            reader.fail("It is not clear how far the sum reaches. Add brackets.", token)
        factors = term.args if term.kind in ("mul", "neg") else (term,)
        bound.update(x.args[1].args[0].text for x in factors if x.is_call("Sum"))


def _root(reader: Reader, word: str) -> Formula:
    degree = reader.bracketed() if word == "sqrt" and reader.peek().text == "[" else None
    if reader.peek().text == "(":
        radicand = reader.bracketed()
    elif word == "√":
        reader.descend()
        radicand = reader.atom()
        reader.depth -= 1
    else:
        radicand = reader.argument()
    if degree is None:
        return f.call("sqrt", radicand)
    return f.power(radicand, f.div(f.number(1), degree))


def _function(reader: Reader, word: str) -> Formula:
    base = exponent = None
    is_log = word in ("log", "ln", "lg")
    for _ in range(2):
        if word == "log" and base is None and reader.take("_"):
            base = reader.argument()
        elif exponent is None and reader.take("^"):
            token, iterated = reader.peek(), reader.peek(1).text == "("
            exponent = reader.argument()
            if str(exponent) == "-1" or iterated and token.text == "{" and not exponent.args:
                reader.fail("This may be a power, an inverse or an iterate.", token)
    if word == "log" and base is None:
        usual = reader.guess("log base"), reader.guess("log ten")
        base = None if all(usual) else f.number(10 if usual[0] else 2)
    if reader.peek().text in _BRACKETS:
        operand = reader.bracketed()
        after = reader.peek().text
        if after == "!" or is_log and after == "^" and not reader.guess("log power"):
            operand = reader.suffixed(operand)
    elif reader.peek().text == "{":
        token, inside = reader.peek(), [t.text for t in reader.outermost(reader.index)]
        if word != "exp" and {"+", "-"} & set(inside[1:]) and r"\over" not in inside:
            reader.fail("Braces do not show when typeset. Put this sum in brackets.", token)
        operand = reader.group()
        if inside[0] not in _BRACKETS:
            operand = reader.suffixed(operand)
    else:
        operand = _bare_operand(reader, is_log)
    result = parse(v.FUNCTIONS[word]).substitute({"x": operand})
    if base is not None and str(base) != "E":
        result = f.div(result, f.call("log", base))
    return result if exponent is None else f.power(result, exponent)


def _bare_operand(reader: Reader, is_log: bool) -> Formula:
    """`\\log 2n` is log(2n), `\\ln k/T` is log(k)/T, and `\\log 1/\\delta` is log(1/δ)."""
    opening = reader.peek()
    factors = [reader.factor()]
    number = factors[0].kind == "number"
    simple = opening.kind == "name" or opening.text.isdigit() or opening.text in v.ACCENTS
    while simple and reader.starts_factor():
        token = reader.peek()
        letter = token.kind == "name" or token.text in v.ACCENTS
        if token.gap == SPACED or token.text in v.OPERATORS - {"sqrt"}:
            break
        if not (letter or number and token.text in ("|", r"\lvert")):
            if token.text in (r"\frac", "sqrt") and not number:
                break
            reader.fail(_UNCLEAR)
        if not reader.guess("log product"):
            break
        factors.append(reader.factor())
        if factors[-1].is_call("exp") or factors[-1].kind == "pow" and not number:
            reader.fail(_UNCLEAR, token)
    operand = f.mul(*factors)
    if reader.peek().text != "/" or reader.peek(1).text in v.OPERATORS - {"sqrt"}:
        return operand
    below = reader.peek(1).text
    confidence = below in ("delta", "beta")
    if is_log and (operand.text == "1" or operand.kind == "number" and confidence):
        inside = True
    elif (
        not is_log
        or confidence
        or operand.kind == "number"
        and below.isdigit()
        and reader.peek(2).text != "."
    ):
        reader.fail(_UNCLEAR, reader.peek(1))
    else:
        inside = not reader.guess("log quotient")
    if not inside:
        return operand
    reader.next()
    divisors = [reader.factor()]
    while reader.peek().kind == "name" and reader.peek().gap != SPACED:
        divisors.append(reader.factor())
    return f.div(operand, f.mul(*divisors))


def _sum(reader: Reader) -> Formula | None:
    """A sum over a range of integers whose term is a formula in the index, if it is one."""
    state = reader.depth, reader.in_bars
    try:
        span = _span(reader)
    except Unreadable:
        span = None
    reader.depth, reader.in_bars = state
    if span is None:
        return None
    term = reader.signed()
    if any(span[0].text in reader.mentions.get(name, ()) for name in term.names):
        return None
    return f.call("Sum", term, Formula("tuple", span))


def _span(reader: Reader) -> tuple[Formula, Formula, Formula] | None:
    below = last = None
    for _ in range(2):
        if reader.take("^"):
            last = reader.argument()
        elif reader.take("_") and reader.take("{"):
            reader.in_bars = False
            below = reader.chain()
            reader.close("}")
    if below is None or below.kind != "chain":
        return None
    sides = below.args
    if any(side.kind == "tuple" for side in sides):
        return None
    if below.text in ("<= <=", "<= <") and last is None and sides[1].kind == "name":
        return (
            sides[1],
            sides[0],
            sides[2] if below.text[-1] == "=" else f.sub(sides[2], f.number(1)),
        )
    if below.text == ">=" and last is None and sides[0].kind == "name" and sides[1].text.isdigit():
        return sides[0], sides[1], f.INFINITY
    if below.text == "==" and last is not None and sides[0].kind == "name":
        return sides[0], sides[1], last
    return None
