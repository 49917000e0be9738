"""Reads LaTeX as a person in the field does, or refuses it at the place."""

import re

from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.core.latex import vocabulary as v
from dpverify.core.latex.reader import read_closed
from dpverify.core.latex.tidy import tidy
from dpverify.core.latex.tokens import CLOSERS, Unreadable, tokenize
from dpverify.core.parse import MAX_LENGTH, pointing_at

__all__ = ["read_latex"]

_FENCES = {"$$": "$$", "$": "$", r"\(": r"\)", r"\[": r"\]"}
_ESCAPES = dict(zip("\a\b\f\v\t\r\n", "abfvtrn", strict=True))
_COMMANDS = {*v.GREEK, *v.SPELLINGS, *v.ACCENTS, *v.FONTS, *v.RIGHT_SIZES, *CLOSERS, r"\tanh"}


def read_latex(text: str) -> Formula:
    """The formula that `text` typesets. Dollar signs around it are optional."""
    if not isinstance(text, str):
        raise InputError(f"Expected LaTeX as text, but got {text!r}.")
    if len(text) > MAX_LENGTH:
        raise InputError(f"A formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    for opening, closing in _FENCES.items():
        if text.startswith(opening, start) and text.endswith(closing, start + len(opening), end):
            start, end = start + len(opening), end - len(closing)
            break
        if text.startswith(opening, start):
            raise pointing_at(text, start, f"This {opening} needs a {closing} at the very end.")
    try:
        _refuse_escapes(text)
        if percent := re.search(r"(?<=\d) ?%", text):
            raise Unreadable("In LaTeX, % starts a comment: write \\%.", percent.end() - 1)
        tokens = tidy(tokenize(text[start:end], start))
        while tokens and tokens[-1].text in (".", ",", ";", r"\quad"):
            tokens.pop()
        return read_closed(tokens, end)
    except Unreadable as problem:
        raise pointing_at(text, problem.position, problem.problem) from None


def _refuse_escapes(text: str) -> None:
    """Outside a raw string, Python turns `\\rho` into a carriage return and `ho`."""
    for found in re.finditer(r"([\a\x08\f\v\t\r\n])(?!e\^)([a-z]+)", text):
        command = f"\\{_ESCAPES[found[1]]}{found[2]}"
        if not found[1].isspace() or found[1] in "\f\v" or command in _COMMANDS:
            problem = f'Python took the start of {command} for an escape. Write r"...".'
            raise Unreadable(problem, found.start())
