"""A position in the tokens of a formula, and what has been met so far."""

import re
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NoReturn

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.latex import vocabulary as v
from dpverify.core.latex.tokens import CLOSERS, SPACED, Token, Unreadable, partners

_WORDS = {"+": "plus", "-": "minus", "'": "prime", "*": "star", "=": "eq", "<": "lt", ">": "gt"}
_WORDS |= {"<=": "le", ">=": "ge", "!=": "ne", "/": "over", "|": "given", "^": "to", ".": "dot"}
_LONGEST_NAME = 40


@dataclass(frozen=True, slots=True)
class Term:
    """Something without a closed form, such as a probability. A variable stands for it."""

    kind: str
    start: int
    end: int
    #: For a function at arguments that could be read, its name and those arguments.
    head: str = ""
    args: tuple[Formula, ...] = ()


class Cursor:
    def __init__(
        self, tokens: Sequence[Token], end: int, functions: Collection[str], otherwise: str
    ) -> None:
        self.tokens = [*_one_line(tokens), Token("", end, end)]
        self.partner = partners(self.tokens)
        self.index = 0
        self.functions, self.otherwise = functions, otherwise
        self.terms: dict[str, Term] = {}
        #: The letters that each subscripted name or opaque term depends on.
        self.mentions: dict[str, frozenset[str]] = {}
        self.guesses: set[str] = set()

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.index + ahead, len(self.tokens) - 1)]

    def next(self) -> Token:
        token = self.peek()
        self.index += bool(token.text)
        return token

    def take(self, *texts: str) -> str:
        return self.next().text if self.peek().text in texts else ""

    def fail(self, problem: str, token: Token | None = None) -> NoReturn:
        raise Unreadable(problem, (token or self.peek()).start)

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.peek()
        if token.text == r"\dots":
            self.fail("Dots leave terms out, so the formula has no value.")
        if token.text.startswith(r"\begin"):
            self.fail(f"{token.text} is not part of the formula language.")
        if re.fullmatch(r"\\[a-zA-Z]+", token.text) and token.text not in CLOSERS:
            self.fail(f"{token.text} is not part of the formula language.")
        found = repr(token.text.strip()) if token.text else "the end of the formula"
        self.fail(f"Expected {wanted}, but found {found}.")

    def guess(self, kind: str) -> bool:
        """Note that people read this in two ways; true if the usual one is to be taken."""
        self.guesses.add(kind)
        return kind != self.otherwise

    def skip(self) -> None:
        """Pass one token, or one bracket with all that it holds."""
        self.index = self.partner.get(self.index, self.index)
        self.next()

    def skip_scripts(self) -> None:
        while sign := self.take("_", "^", "'"):
            if sign != "'":
                self.skip()

    def script(self) -> list[Token]:
        """Pass the next token or group, and return what it holds."""
        start = self.index
        if not self.peek().text or self.peek().text in CLOSERS:
            self.unexpected("a subscript")
        self.skip()
        return [token for token in self.tokens[start : self.index] if token.text not in ("{", "}")]

    def outermost(self, opening: int) -> list[Token]:
        """What the bracket at `opening` holds, with inner brackets reduced to their opening."""
        found, index = [], opening + 1
        while index < self.partner[opening]:
            found.append(self.tokens[index])
            index = self.partner.get(index, index) + 1
        return found

    def opaque(
        self, first: int, kind: str, head: str = "", args: tuple[Formula, ...] = ()
    ) -> Formula:
        """A variable for the tokens from `first` to here. The same tokens give the same one."""
        tokens = self.tokens[first : self.index]
        texts = [{"[": "(", "]": ")"}.get(token.text, token.text) for token in tokens]
        key = " ".join([head, *map(str, args)] if args else [head, *texts[bool(head) :]])
        readable = "_".join(filter(None, [head or "of", slug(tokens[bool(head) :])]))
        name = f"{readable[:_LONGEST_NAME].strip('_')}_{zlib.crc32(key.encode()):08x}"
        if args:
            plain = len(args) == 1 and args[0].kind == "name"
            name = f"{head}_of_{args[0].text if plain else name[-8:]}"
        start, end = min(t.start for t in tokens), max(t.end for t in tokens)
        inner = [t.text for t in tokens if t.kind] + list(f.names_in(*args))
        self.mentions[name] = frozenset(inner)
        closed = self.terms.keys().isdisjoint(f.names_in(*args))
        self.terms.setdefault(name, Term(kind, start, end, head, args if closed else ()))
        return f.name(name)


def slug(tokens: Sequence[Token]) -> str:
    """Tokens as part of a name: `i+1` is `i_plus_1`."""
    parts = []
    for token in tokens:
        if token.text in _WORDS:
            parts.append(f"_{_WORDS[token.text]}_")
        else:
            parts.append(re.sub(r"[^A-Za-z0-9]+", "_", token.text))
    return re.sub("_+", "_", "".join(parts)).strip("_")


def _one_line(tokens: Sequence[Token]) -> list[Token]:
    """Without alignment marks, or the line breaks that stand beside a sign."""
    kept: list[Token] = []
    signs = {"+", "-", "*", *v.RELATIONS}
    for position, token in enumerate(tokens):
        if token.text in ("&", r"\quad"):
            continue
        if kept and kept[-1].text == "\\\\" and token.text in signs:
            kept.pop()
        if token.text != "\\\\" or not kept or kept[-1].text not in signs:
            spaced = position and tokens[position - 1].text == r"\quad"
            kept.append(token._replace(gap=SPACED) if spaced else token)
    return kept
