"""Variables with their accents, subscripts and primes, and names that are applied as functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dpverify.core import formula as f
from dpverify.core.formula import FUNCTIONS, Formula
from dpverify.core.latex import operators
from dpverify.core.latex import vocabulary as v
from dpverify.core.latex.cursor import slug
from dpverify.core.latex.tokens import CLOSERS, SPACED, Unreadable

if TYPE_CHECKING:
    from dpverify.core.latex.reader import Reader

#: Names that mean something else in formula text.
_RESERVED = {"E", "oo", "ln", "lambda", *FUNCTIONS}
_MARKS = {"'": "prime", "*": "star", r"\star": "star", r"\dagger": "dagger", "+": "plus"}
_MARKS |= {"-": "minus", r"\circ": "circ", "max": "max", "min": "min"}
_KINDS = {"P": "a probability", "P_bb": "a probability", "P_bold": "a probability"}
_KINDS |= dict.fromkeys(("E", "E_bb", "E_bold"), "an expectation")
_KINDS |= dict.fromkeys(("I_bb", "one_bb", "one_bold"), "an indicator")
#: The sensitivity of f is written Δf.
_QUERIES = ("f", "g", "h", "q", "u")


def variable(name: str) -> Formula:
    if name in ("e", "pi"):
        return Formula("constant", text=name)
    return f.name(f"{name}_" if name in _RESERVED else name)


def accented(reader: Reader) -> Formula:
    return variable(_accented(reader))


def named(reader: Reader) -> Formula:
    """A variable, or an unknown function with its arguments."""
    first, token = reader.index, reader.peek()
    stem = name = _accented(reader)
    if name in _KINDS and (term := _random(reader, first, name)):
        return term
    exponent = None
    while reader.peek().text in ("_", "'", "^"):
        if reader.take("'"):
            name += "_prime"
        elif reader.take("_"):
            single = reader.peek().kind == "name"
            name += "_" + (slug(reader.script()) or "sub")
            while single and token.kind == "word" and reader.peek().kind and not reader.peek().gap:
                name += reader.next().text  # As in `size_limit`.
        elif mark := _mark(reader):
            name += "_" + mark
        elif exponent is None and (stem != "e" or name != stem):
            reader.next()
            exponent = reader.argument()
        else:
            break
    if stem == "Delta" and exponent is None:
        name += _query(reader)
    scripts = reader.tokens[first + 1 : reader.index]
    letters = frozenset(t.text for t in scripts if t.kind == "name")
    if name != stem:
        reader.mentions[name] = letters - (set(exponent.names) if exponent else set()) | (
            letters & set(name.split("_")[1:])
        )
    if name not in ("e", "pi") and _is_applied(reader, stem, name, token.kind == "word"):
        if stem.removesuffix("_tilde") in v.ASYMPTOTIC:
            reader.skip()
            return reader.opaque(first, "asymptotic notation")
        return _applied(reader, first, name if exponent is None else "")
    if stem in v.PREFIXES and reader.starts_factor():
        operators.skip_operand(reader, wide=False)
        return reader.opaque(first, f"a value of {stem}", stem)
    return variable(name) if exponent is None else f.power(variable(name), exponent)


def _accented(reader: Reader) -> str:
    token = reader.next()
    if token.text not in v.ACCENTS:
        return token.text
    inside = reader.script()
    if not inside or not inside[0].kind or any(t.text in ("+", "-", "^") for t in inside):
        reader.fail("An accent must stand on one symbol.", token)
    rest = slug(inside[1:])
    return f"{inside[0].text}_{v.ACCENTS[token.text]}" + (rest and f"_{rest}")


def _mark(reader: Reader) -> str:
    """Pass a superscript that is part of the name, as in `x^*` and `w^{(t)}`."""
    start = reader.index
    reader.next()
    inside = reader.script()
    texts = [token.text for token in inside]
    after = reader.peek()
    if reader.tokens[start + 1].text in ("+", "-") and (after.kind or after.text.isdigit()):
        reader.fail("Only the sign is raised. Put the whole exponent in braces.", inside[0])
    if texts and all(text in _MARKS for text in texts):
        return "_".join(_MARKS[text] for text in texts)
    if len(inside) == 1 and inside[0].kind == "word":
        return texts[0]
    if reader.tokens[start + 1].text == "{" and reader.tokens[start - 1].text != "e":
        step = len(texts) == 5 and texts[2] in "+-" and texts[3] == "1" and texts[1] in "tij"
        if texts[:1] == ["("] and texts[-1] == ")" and (len(texts) == 3 or step):
            return "at_" + slug(inside)
    reader.index = start
    return ""


def _query(reader: Reader) -> str:
    """The `_f` of Δf or Δ(f)."""
    texts = [reader.peek(ahead).text for ahead in range(3)]
    if texts[0] in _QUERIES and texts[1] != "_" and reader.peek().gap != SPACED:
        return "_" + reader.next().text
    if texts[0] == "(" and texts[1] in _QUERIES and texts[2] == ")":
        reader.skip()
        return "_" + texts[1]
    return ""


def _random(reader: Reader, first: int, name: str) -> Formula | None:
    """A probability, an expectation or an indicator, if one starts here."""
    start = reader.index
    reader.skip_scripts()
    head = "Pr" if name[0] == "P" else name.partition("_")[0]
    product = [reader.peek(ahead).text for ahead in range(3)] == ["(", "1", "-"] and name == "P"
    if reader.peek().text in ("(", "[", r"\{") and not product:
        reader.skip()
    elif "_bb" in name:
        operators.skip_operand(reader, wide=False)
    else:
        reader.index = start
        return None
    return reader.opaque(first, _KINDS[name], head)


def _is_applied(reader: Reader, stem: str, name: str, is_word: bool) -> bool:
    """Whether the bracket after a name holds arguments: `f(x)` does, `p(1-p)` does not."""
    bracket = reader.peek()
    if bracket.text not in ("(", "[") or bracket.gap == SPACED:
        return False
    outer = reader.outermost(reader.index)
    signs = {",", ";", r"\|", *v.RELATIONS, *v.OTHER_RELATIONS}
    texts = [token.text for token in outer]
    if signs.intersection(texts) or texts.count("|") % 2 or any(t.kind == "prose" for t in outer):
        return True
    if stem.removesuffix("_tilde") in v.ASYMPTOTIC and stem != "omega" or stem.endswith("_cal"):
        return True
    inside = reader.tokens[reader.index + 1 : reader.partner[reader.index]]
    if name == stem and not is_word and any(token.text == stem for token in inside):
        return len(inside) > 1 and inside[1].text == "("
    if name in reader.functions or stem in v.FUNCTION_LETTERS:
        return True
    arithmetic = {"+", "-", "/", "*", r"\frac", "^", "sqrt"}
    if is_word:
        return texts[:2] != ["1", "-"] and texts[:2] != ["1", "+"]
    operator = any(token.text in v.OPERATORS for token in outer)
    return (
        not operator
        and not arithmetic.intersection(texts[texts[:1] == ["-"] :])
        and (
            sum(token.kind == "name" for token in outer) + any(t.isdigit() for t in texts) <= 1
            or "_" in texts
            or "(" in texts
        )
    )


def _applied(reader: Reader, first: int, head: str) -> Formula:
    opening, state = reader.index, (reader.depth, reader.in_bars)
    args: tuple[Formula, ...] = ()
    if head:
        try:
            args = reader.items()
        except Unreadable:
            reader.depth, reader.in_bars = state
    reader.index = opening
    reader.skip()
    if reader.peek().text == "_" and reader.peek(1).text not in ("", *CLOSERS):
        reader.skip_scripts()
        args = ()
    return reader.opaque(first, "an unknown function", head if args else "", args)
