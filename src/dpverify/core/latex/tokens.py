"""TeX's tokens, each with the place that it came from."""

import re
from collections.abc import Sequence
from itertools import accumulate, repeat
from typing import NamedTuple

from dpverify.core.errors import InputError

#: How far a token stands from the one before it.
TOUCHING, BLANK, SPACED = range(3)
MAX_DEPTH = 50

OPENERS = {"(", "[", "{", r"\{", r"\lvert", r"\lVert", r"\lfloor", r"\lceil", r"\langle"}
CLOSERS = {")", "]", "}", r"\}", r"\rvert", r"\rVert", r"\rfloor", r"\rceil", r"\rangle"}

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|%[^\n]*|\s+|.", re.DOTALL)


class Token(NamedTuple):
    """`kind` and `gap` are set by `tidy`: the kinds are `name`, `word`, `prose` and none."""

    text: str
    start: int
    end: int
    kind: str = ""
    gap: int = TOUCHING


class Unreadable(InputError):
    """What is wrong, and the offset at which it is."""

    def __init__(self, problem: str, position: int) -> None:
        super().__init__(problem, position)
        self.problem, self.position = problem, position

    def __str__(self) -> str:
        return self.problem


def tokenize(text: str, offset: int = 0) -> list[Token]:
    """Commands, comments, runs of white space, and single characters."""
    texts = _TOKEN.findall(text)
    ends = list(accumulate(map(len, texts), initial=offset))
    fields = zip(texts, ends, ends[1:], repeat(""), repeat(TOUCHING), strict=False)
    return list(map(Token._make, fields))


def argument(tokens: Sequence[Token], index: int) -> tuple[Sequence[Token], int]:
    """The next token or the inside of the next {group}, and the index after it."""
    while index < len(tokens) and tokens[index].text.isspace():
        index += 1
    if index >= len(tokens) or tokens[index].text != "{":
        return tokens[index : index + 1], index + 1
    depth = 0
    for last in range(index, len(tokens)):
        depth += (tokens[last].text == "{") - (tokens[last].text == "}")
        if depth == 0:
            return tokens[index + 1 : last], last + 1
    raise Unreadable("This { is never closed.", tokens[index].start)


def partners(tokens: Sequence[Token]) -> dict[int, int]:
    """For the index of each opening bracket, that of its closing one. `(0, 1]` is a pair."""
    found: dict[int, int] = {}
    waiting: list[int] = []
    for index, token in enumerate(tokens):
        if token.text in OPENERS:
            waiting.append(index)
            if len(waiting) > MAX_DEPTH:
                raise Unreadable(f"The formula is nested more than {MAX_DEPTH} deep.", token.start)
        elif token.text in CLOSERS:
            if not waiting or (tokens[waiting[-1]].text == "{") != (token.text == "}"):
                raise Unreadable(f"This {token.text} matches no opening bracket.", token.start)
            found[waiting.pop()] = index
    if waiting:
        token = tokens[waiting[-1]]
        raise Unreadable(f"This {token.text} is never closed.", token.start)
    return found
