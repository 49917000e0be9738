"""Reads formula text: Python's expression syntax, parsed and never evaluated."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple, NoReturn

from dpverify.core import formula as f
from dpverify.core.errors import InputError
from dpverify.core.formula import FUNCTIONS, Formula

MAX_LENGTH = 1_000_000
MAX_DEPTH = 100
MAX_DIGITS = 4000
SAME_VARIABLE = {"eps": "epsilon", "epsilon": "eps"}
_LONGEST_REMEMBERED = 200

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>(?:(?:np|numpy|math|sp|sympy)\.)?[^\W\d²³¹⁰-⁹][^\W²³¹⁰-⁹]*)
      | (?P<sign>\*\*|<=|>=|==|!=|\S)""",
    re.VERBOSE,
)
_SIGNS = {"^": "**", "=": "==", "≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "×": "*", "·": "*"}
_SPELLINGS = {
    **{"ln": "log", "abs": "Abs", "fabs": "Abs", "ceil": "ceiling", "sum": "Sum"},
    **{"min": "Min", "minimum": "Min", "max": "Max", "maximum": "Max", "comb": "binomial"},
}
_CONSTANTS = {"e": "e", "E": "e", "pi": "pi", "oo": "oo"}
#: Functions that are read as the formula that defines them.
_SHORTHANDS = {
    ("log", 2): "log(a)/log(b)",
    ("log2", 1): "log(a)/log(2)",
    ("log10", 1): "log(a)/log(10)",
    ("log1p", 1): "log(1 + a)",
    ("expm1", 1): "exp(a) - 1",
    ("pow", 2): "a**b",
    ("Rational", 2): "a/b",
}


_HINTS = {
    **dict.fromkeys(("and", "or", *"&,;"), "State one condition at a time, or chain: 0 < x < 1."),
    **dict.fromkeys(("in", "∈"), "Write a range as 0 <= x <= 1."),
    **dict.fromkeys(("\\", "{"), "Put LaTeX between dollar signs."),
    **dict.fromkeys("²³", "Write a power as x**2."),
    **dict.fromkeys("<>", "The relations are < <= == != >= >."),
    "|": "Write |x| as Abs(x).",
    "!": "Write n! as factorial(n).",
}


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse(text: str) -> Formula:
    """The formula that `text` spells. Errors point at the place with a caret."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    return _remembered(text) if len(text) <= _LONGEST_REMEMBERED else _Parser(text).whole()


@lru_cache(maxsize=4096)
def _remembered(text: str) -> Formula:
    return _Parser(text).whole()


def pointing_at(text: str, position: int, problem: str) -> InputError:
    """An error that shows `text` around `position`, with a caret under the place."""
    start = max(0, position - 60)
    excerpt = "".join(c if c.isprintable() else " " for c in text[start : position + 30])
    return InputError(f"{problem}\n  {excerpt}\n  {' ' * (position - start)}^")


def spelled(word: str) -> str:
    """A variable's name with Greek letters written out: `ε` is `epsilon`, `λ` is `lamda`."""
    if not word.isascii():
        word = "".join(map(_written_out, unicodedata.normalize("NFKC", word)))
    return "lamda" if word == "lambda" else word


def _written_out(letter: str) -> str:
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
    if not greek:
        return letter
    return greek[2].lower() if greek[1] == "SMALL" else greek[2].title()


def _is_span(node: Formula) -> bool:
    return node.kind == "tuple" and len(node.args) == 3 and node.args[0].kind == "name"


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [
            _Token(found.lastgroup or "", _SIGNS.get(found[0], found[0]), found.start())
            for found in _TOKEN.finditer(text)
        ]
        self.tokens.append(_Token("end", "", len(text.rstrip())))
        self.tokens.reverse()
        self.depth = 0

    def fail(self, problem: str, token: _Token | None = None) -> NoReturn:
        raise pointing_at(self.text, (token or self.tokens[-1]).start, problem)

    def take(self, *signs: str) -> str:
        return self.tokens.pop().text if self.tokens[-1].text in signs else ""

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"The formula is nested more than {MAX_DEPTH} deep.")

    def whole(self) -> Formula:
        result = self.chain()
        if self.tokens[-1].kind != "end":
            self.unexpected("an operator")
        return result

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.tokens[-1]
        found = repr(token.text) if token.text else "the end of the formula"
        product = "Write a product with *." * (
            token.kind in ("name", "number") or token.text == "("
        )
        hint = _HINTS.get(token.text, product)
        self.fail(f"Expected {wanted}, but found {found}. {hint}".rstrip())

    def chain(self) -> Formula:
        sides, relations = [self.sum()], []
        while relation := self.take(*f.OPPOSITE):
            relations.append(relation)
            sides.append(self.sum())
        return Formula("chain", tuple(sides), " ".join(relations)) if relations else sides[0]

    def sum(self) -> Formula:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            term = self.product()
            terms.append(term if sign == "+" else f.neg(term))
        return f.add(*terms)

    def product(self) -> Formula:
        outer, factors = self.depth, [self.factor()]
        while sign := self.take("*", "/"):
            if sign == "*":
                factors.append(self.factor())
            else:
                self.descend()
                factors = [f.div(f.mul(*factors), self.factor())]
        self.depth = outer
        return f.mul(*factors)

    def factor(self) -> Formula:
        self.descend()
        if sign := self.take("+", "-"):
            result = f.neg(self.factor()) if sign == "-" else self.factor()
        else:
            result = self.atom()
            if self.take("**"):
                result = f.power(result, self.factor())
        self.depth -= 1
        return result

    def atom(self) -> Formula:
        token = self.tokens[-1]
        if self.take("("):
            items, comma = self.items()
            return Formula("tuple", items) if comma else items[0]
        if token.kind not in ("number", "name"):
            self.unexpected("a number, a name or '('")
        self.tokens.pop()
        if token.kind == "number":
            digits, _, exponent = token.text.lower().partition("e")
            if len(token.text) > MAX_DIGITS or len(digits) + abs(int(exponent or 0)) > MAX_DIGITS:
                self.fail(f"A number may have at most {MAX_DIGITS:,} digits.", token)
            return Formula("number", text=token.text.replace("_", ""))
        word = spelled(token.text.rpartition(".")[2])
        if self.take("("):
            return self.call(_SPELLINGS.get(word, word), self.items()[0], token)
        if word in FUNCTIONS or word == "ln":
            self.fail(f"{word} is a function: write {word}(...).", token)
        if word in _CONSTANTS:
            return Formula("constant", text=_CONSTANTS[word])
        subscripts: tuple[Formula, ...] = ()
        while self.take("["):
            subscripts += self.items("]")[0]
        return Formula("index", (f.name(word), *subscripts)) if subscripts else f.name(word)

    def items(self, closing: str = ")") -> tuple[tuple[Formula, ...], bool]:
        """What stands before the closing bracket, and whether a comma is among it."""
        items, comma = [self.chain()], False
        while self.take(","):
            comma = True
            if self.tokens[-1].text != closing:
                items.append(self.chain())
        if not self.take(closing):
            self.unexpected(repr(closing))
        return tuple(items), comma

    def call(self, function: str, args: tuple[Formula, ...], token: _Token) -> Formula:
        if shorthand := _SHORTHANDS.get((function, len(args))):
            return parse(shorthand).substitute(dict(zip("ab", args, strict=False)))
        if function == "All":
            claim, *spans = args
            if claim.kind != "chain" or not 0 < len(spans) < 10 or not all(map(_is_span, spans)):
                self.fail("Write this as All(relation, (index, first, last), ...).", token)
            return f.for_all(claim, *(span.args for span in spans))
        if function not in FUNCTIONS.keys() - {"Each"}:
            known = " ".join(sorted(FUNCTIONS.keys() - {"near", "Each"} | {"All"}))
            self.fail(
                f"Unknown function {function!r}. The functions are: {known}. "
                "For a product, write * before the bracket.",
                token,
            )
        if function == "Sum":
            if len(args) != 2 or not _is_span(args[1]):
                self.fail("Write a sum as Sum(term, (index, first, last)).", token)
            index = args[1].args[0]
            if index.text in SAME_VARIABLE:
                args = args[0].substitute({SAME_VARIABLE[index.text]: index}), args[1]
        if FUNCTIONS[function] not in (None, len(args)):
            self.fail(f"{function} takes {FUNCTIONS[function]} argument(s).", token)
        if function == "near" and args[0].kind != "number":
            self.fail("near takes one unsigned number.", token)
        return f.call(function, *args)
