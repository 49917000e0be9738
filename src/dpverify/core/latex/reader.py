"""The grammar of formulas: relations, sums, products, powers and brackets."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.latex import names, operators
from dpverify.core.latex import vocabulary as v
from dpverify.core.latex.cursor import Cursor, Term
from dpverify.core.latex.tokens import (
    CLOSERS,
    MAX_DEPTH,
    OPENERS,
    SPACED,
    TOUCHING,
    Token,
    Unreadable,
)
from dpverify.core.parse import MAX_DIGITS

PER_CENT = Formula("number", text="0.01")
_STARTERS = {r"\frac", r"\binom", r"\infty", "√", r"\|", *OPENERS, *v.ACCENTS}
_BRACKETS = {"(": ")", "[": "]", r"\{": r"\}", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil"}
_ROUNDING = {r"\lfloor": "floor", r"\lceil": "ceiling"}
_BETWEEN_TERMS = {"", "+", ",", *v.RELATIONS}
_AFTER_SIDES = {"", ",", ")", *v.RELATIONS}
_BEFORE_SIGNS = {"-", "*", "/", "|", *_BETWEEN_TERMS, *OPENERS}


@dataclass(frozen=True, slots=True)
class Reading:
    formula: Formula
    #: The opaque terms, by the name of the variable that stands for each.
    terms: Mapping[str, Term]
    #: The letters that each subscripted name or opaque term depends on.
    mentions: Mapping[str, frozenset[str]]
    #: The keys of `GUESSES` that the reading rests on.
    guesses: frozenset[str]


def read_tokens(
    tokens: Sequence[Token], *, end: int, functions: Collection[str] = (), otherwise: str = ""
) -> Reading:
    """Read tidy tokens that stop at offset `end`.

    `functions` are names known to be functions. `otherwise` is a key of `GUESSES`, for which the
    less usual reading is taken.
    """
    reader = Reader(tokens, end, functions, otherwise)
    formula = reader.chain()
    if reader.peek().text:
        reader.unexpected("an operator")
    terms = {name: reader.terms[name] for name in formula.names if name in reader.terms}
    return Reading(formula, terms, reader.mentions, frozenset(reader.guesses))


def read_closed(tokens: Sequence[Token], end: int) -> Formula:
    """Read tidy tokens, and refuse any term that has no closed form."""
    reading = read_tokens(tokens, end=end)
    for term in reading.terms.values():
        hint = " Write a product with \\cdot." * (term.kind == "an unknown function")
        raise Unreadable(f"This is {term.kind}, which has no value here.{hint}", term.start)
    return reading.formula


class Reader(Cursor):
    depth = 0
    #: Whether a plain | closes an absolute value here.
    in_bars = False

    def chain(self) -> Formula:
        sides, relations = [self.side()], []
        while relation := self.take(*v.RELATIONS, ":="):
            relations.append(v.RELATIONS.get(relation, "=="))
            sides.append(self.side())
        return Formula("chain", tuple(sides), " ".join(relations)) if relations else sides[0]

    def side(self) -> Formula:
        """An expression or a tuple, which may be scaled: `(1, 2)/3` and `\\frac13(1, 2)`."""
        start = self.index
        if scaled := self.take(r"\frac"):
            for _ in range(2):
                if self.peek().text not in ("", *CLOSERS):
                    self.skip()
        after = self.after_tuple()
        self.index = start
        if after not in _AFTER_SIDES and (scaled or after != "/"):
            return self.sum()
        scale = self.factor() if scaled else None
        items = self.items(tuples=True)
        if self.take("/"):
            scale = f.div(f.number(1), self.denominator(items))
        if scale is not None and any(item.kind == "tuple" for item in items):
            self.fail("A list stands where a number is needed.", self.tokens[start])
        return Formula("tuple", items if scale is None else tuple(f.mul(scale, x) for x in items))

    def after_tuple(self) -> str | None:
        """What follows the tuple that starts here, if one does."""
        if self.peek().text == "(" and any(t.text == "," for t in self.outermost(self.index)):
            return self.tokens[self.partner[self.index] + 1].text
        return None

    def sum(self) -> Formula:
        start = self.index
        terms = [self.signed()]
        while self.peek().text in ("+", "-"):
            terms.append(self.signed())
        result = f.add(*terms)
        if len(terms) > 1:
            operators.refuse_loose_index(self, terms, self.tokens[start])
        return result

    def signed(self) -> Formula:
        signs = [self.take("+", "-"), self.take("+", "-")]
        result = self.product()
        for _ in range(signs.count("-")):
            result = f.neg(result)
        return result

    def product(self) -> Formula:
        outer, factors = self.depth, self.run()
        while sign := self.take("*", "/"):
            if self.take("-"):
                self.descend()
                right = [f.neg(self.factor())]
                factors = [*factors, *right] if sign == "*" else [f.div(f.mul(*factors), *right)]
            elif sign == "*":
                right = self.run()
                factors += right
            else:
                self.descend()
                factors = [f.div(f.mul(*factors), self.denominator(factors))]
            if self.starts_factor():
                factors += self.run()
        self.depth = outer
        return f.mul(*factors)

    def run(self) -> list[Formula]:
        """Factors that stand side by side."""
        factors = [self.factor()]
        while self.starts_factor():
            token = self.peek()
            if _is_digit(token) and _is_digit(self.tokens[self.index - 1]):
                scripted = self.tokens[self.index - 2].text in ("^", "_")
                if token.gap == TOUCHING or not scripted and factors[-1].kind == "number":
                    self.fail("Two numbers stand side by side. Use braces or \\cdot.")
            differential = token.text == "d" and token.gap == SPACED and self.peek(1).kind == "name"
            if differential and not self.peek(1).gap and self.peek(2).text in ("", *v.RELATIONS):
                self.fail("A differential is not part of the formula language.")
            factors.append(self.factor())
            before, last = factors[-2:]
            fraction = last.kind == "div" and all(arg.text.isdigit() for arg in last.args)
            if before.text.isdigit() and token.text == r"\frac" and fraction:
                self.fail("This may be a mixed number or a product. Write + or \\cdot.", token)
            if before.kind == last.kind == "number":
                self.fail("Two numbers stand side by side. Use braces or \\cdot.", token)
        return factors

    def denominator(self, top: Sequence[Formula]) -> Formula:
        """What follows a slash: `k/2\\rho` divides by 2ρ."""
        factors = [self.factor()]
        fraction = len(top) == 1 and top[0].kind == factors[0].kind == "number"
        while self.starts_factor():
            token = self.peek()
            operator = token.kind == "word" and token.text in v.OPERATORS - {"sqrt"}
            if token.text in ("sum", "prod", "int") or fraction and operator:
                break
            apart = token.gap != TOUCHING or token.text in ("(", "[")
            exponential = token.text == "e" and self.peek(1).text == "^"
            if (
                (token.gap == SPACED or operator or token.text == r"\frac" or _is_digit(token))
                or fraction
                and len(factors) == 1
                and (apart or exponential)
            ):
                self.fail("It is not clear whether the / divides by this too. Add brackets.")
            if not self.guess("slash"):
                break
            factors.append(self.factor())
        return f.mul(*factors)

    def starts_factor(self) -> bool:
        token = self.peek()
        if token.text == "|":
            return not self.in_bars
        if token.text == ".":
            return False
        return token.kind in ("name", "word") or token.text in _STARTERS or _is_digit(token)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"The formula is nested more than {MAX_DEPTH} deep.")

    def factor(self) -> Formula:
        self.descend()
        result = self.suffixed(self.atom())
        self.depth -= 1
        return result

    def suffixed(self, base: Formula) -> Formula:
        for _ in range(2):
            if self.take("!"):
                if self.peek().text == "!":
                    self.fail("The double factorial is not part of the formula language.")
                base = f.call("factorial", base)
            if self.take("^"):
                base = raised(base, self.argument())
                if self.peek().text == "^":
                    self.fail("A double superscript needs braces.")
        return f.mul(base, PER_CENT) if self.take(r"\%") else base

    def argument(self) -> Formula:
        """What TeX takes as an argument: a group or a single token."""
        token = self.peek()
        if token.text == "{":
            return self.group()
        if _is_digit(token):
            return Formula("number", text=self.next().text)
        if token.kind == "name":
            return names.variable(self.next().text)
        if token.text not in (r"\frac", r"\infty", "sqrt", r"\binom", *v.ACCENTS):
            self.unexpected("one symbol or a group in braces")
        self.descend()
        result = names.accented(self) if token.text in v.ACCENTS else self.atom()
        self.depth -= 1
        return result

    def group(self) -> Formula:
        outer, self.in_bars = self.in_bars, False
        self.next()
        result = self.sum()
        if sign := self.take(r"\over", r"\choose"):
            below = self.sum()
            result = f.div(result, below) if sign == r"\over" else f.call("binomial", result, below)
        self.close("}")
        self.in_bars = outer
        return result

    def close(self, bracket: str) -> None:
        if not self.take(bracket):
            self.unexpected(repr(bracket))

    def items(self, *, tuples: bool = False) -> tuple[Formula, ...]:
        """The expressions in the bracket that starts here."""
        outer, self.in_bars = self.in_bars, False
        closing = _BRACKETS[self.next().text]
        items = [self.side() if tuples else self.sum()]
        while self.take(","):
            items.append(self.side() if tuples else self.sum())
        self.close(closing)
        self.in_bars = outer
        return tuple(items)

    def bracketed(self) -> Formula:
        token = self.peek()
        first, *others = self.items()
        if others:
            self.fail("A list stands where a number is needed.", token)
        return first

    def atom(self) -> Formula:
        token, first = self.peek(), self.index
        if _is_digit(token) or token.text == "." and _is_digit(self.peek(1)):
            return self.number()
        if token.kind == "word" and token.text in v.OPERATORS or token.text == "√":
            return operators.operator(self)
        if token.kind in ("name", "word") or token.text in v.ACCENTS:
            return names.named(self)
        if token.text == "{":
            return self.invisible_group()
        if token.text in _BRACKETS:
            result = self.bracketed()
            if token.text in _ROUNDING:
                return f.call(_ROUNDING[token.text], result)
            if token.text == r"\{" and not result.args:
                self.fail("A set stands where a number is needed.", token)
            if self.take("_"):
                if [t.text for t in self.script()] != ["+"]:
                    self.fail("A subscript on a bracket has no value.", token)
                return f.call("Max", result, f.number(0))
            return result
        if token.text in ("|", r"\lvert"):
            return self.bars()
        if token.text in (r"\|", r"\lVert", r"\langle"):
            self.skip()
            while token.text == r"\|" and not self.take(r"\|"):
                if self.peek().text in ("", *CLOSERS):
                    self.fail("This norm is never closed.", token)
                self.skip()
            if self.take("_"):
                self.script()
            return self.opaque(first, "a norm or an inner product")
        if self.take(r"\infty"):
            return f.INFINITY
        if not self.take(r"\frac", r"\binom"):
            self.unexpected("a number, a name or a bracket")
        ahead = " ".join(t.text for t in self.tokens[self.index : self.index + 16])
        if re.match(r"(\{ (d|\\partial) [^{}]*\}|d) \{ (d|\\partial) [a-zA-Z]", ahead):
            self.fail("A derivative is not part of the formula language.", token)
        top, bottom = self.argument(), self.argument()
        return f.div(top, bottom) if token.text == r"\frac" else f.call("binomial", top, bottom)

    def invisible_group(self) -> Formula:
        """Braces do not show, so `{a+b}c` looks like a + bc."""
        token, before = self.peek(), self.tokens[self.index - 1].text
        inside = [t.text for t in self.outermost(self.index)]
        loose = {"+", "-"} & set(inside[1:]) and not {r"\over", r"\choose"} & set(inside)
        result = self.group()
        after = self.peek().text
        alone = before in _BETWEEN_TERMS | OPENERS and after in {"-", *_BETWEEN_TERMS, *CLOSERS}
        if loose and not alone or inside[0] in ("+", "-") and before not in _BEFORE_SIGNS:
            self.fail("Braces do not show when typeset. Put this sum in brackets.", token)
        return result

    def bars(self) -> Formula:
        outer, self.in_bars = self.in_bars, self.next().text == "|"
        first = self.index
        inside = self.sum()
        later = sum(token.text == "|" for token in self.tokens[self.index : self.index + 50])
        between = _is_digit(self.tokens[self.index - 1]) and self.peek(1).kind == "name"
        if self.in_bars and between and later > 2 and self.tokens[self.index - 2].text != "^":
            self.fail("This bar may open or close an absolute value. Use \\lvert and \\rvert.")
        self.close("|" if self.in_bars else r"\rvert")
        self.in_bars = outer
        if inside.is_call("Abs") and self.take("_"):
            self.script()
            return self.opaque(first - 1, "a norm or an inner product")
        if inside.kind == "name" and inside.text not in self.terms:
            letter, _, rest = inside.text.replace("_cal", "").partition("_")
            capital = len(letter) == 1 and letter.isupper() and letter not in "XYZW"
            if "_cal" in inside.text or capital or letter == "Omega":
                name = "_".join(filter(None, ["card", letter, rest]))
                self.mentions[name] = frozenset(t.text for t in self.tokens[first : self.index])
                return f.name(name)
        return f.call("Abs", inside)

    def number(self) -> Formula:
        first = self.index
        text = self.digits()
        if self.peek().text == "." and _is_digit(self.peek(1)):
            text += self.next().text + self.digits()
            self.take(r"\dots")
        ahead = "".join(t.text if t.gap == TOUCHING else " " for t in map(self.peek, range(8)))
        found = re.match(r"[eE](\{)?([-+]?)([0-9]{1,3})(?(1)\})(?![\w.^{\\])", ahead)
        if found and (text == "1" or int(found[3]) > 2):  # 1e-5, but not 2e-1.
            self.index += found.end()
            text += f"e{found[2]}{found[3]}"
        if len(text) > MAX_DIGITS // 2:
            self.fail(f"A number may have at most {MAX_DIGITS // 2:,} digits.", self.tokens[first])
        if text == "1" and self.peek().text in ("[", r"\{"):
            self.skip()
            return self.opaque(first, "an indicator")
        return Formula("number", text=text)

    def digits(self) -> str:
        first = self.index
        while _is_digit(self.peek()) and (self.index == first or self.peek().gap == TOUCHING):
            self.next()
        return "".join(token.text for token in self.tokens[first : self.index])


def raised(base: Formula, exponent: Formula) -> Formula:
    is_e = base.kind == "constant" and base.text == "e"
    return f.call("exp", exponent) if is_e else f.power(base, exponent)


def _is_digit(token: Token) -> bool:
    return token.text.isascii() and token.text.isdigit()
