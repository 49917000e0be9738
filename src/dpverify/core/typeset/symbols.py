"""The symbol for each variable: `eps` is ε, `card_C` is |𝒞| and `x_hat_1` is x̂₁."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from dpverify.core.errors import InputError
from dpverify.core.latex import read_latex
from dpverify.core.latex.vocabulary import GREEK

_LETTERS = {name[1:]: name for name in GREEK} | {"lamda": r"\lambda"}
_LETTERS |= dict.fromkeys(("eps", "epsilon"), r"\varepsilon")
_DRESS = {"hat": r"\hat", "tilde": r"\tilde", "bar": r"\bar", "vec": r"\vec"}
_DRESS |= {"cal": r"\mathcal", "bb": r"\mathbb", "bold": r"\mathbf"}
_MARKS = {"prime": "'", "star": "^{*}"}


class Symbols:
    """One document's notation, in which two variables never get the same symbol."""

    def __init__(self, chosen: Mapping[str, str] | None = None) -> None:
        self._symbols: dict[str, str] = {}
        self._owners: dict[str, str] = {}
        for name, symbol in (chosen or {}).items():
            if not isinstance(symbol, str) or not is_self_contained(symbol):
                raise InputError(
                    f"The symbol for {name}, {symbol!r}, must be LaTeX with balanced braces and "
                    "without $, %, & or #."
                )
            if not self._take(_variable(name), symbol):
                other = self._owners[reading(symbol) or symbol]
                raise InputError(f"{other} and {name} cannot both be written {symbol}.")

    def __getitem__(self, name: str) -> str:
        name = _variable(name)
        if name not in self._symbols and not self._take(name, _usual(name)):
            symbol = _word(name)
            while not self._take(name, symbol):
                symbol += "'"
        return self._symbols[name]

    def _take(self, name: str, symbol: str) -> bool:
        if self._owners.setdefault(reading(symbol) or symbol, name) != name:
            return False
        self._symbols[name] = symbol
        return True


@lru_cache(maxsize=4096)
def reading(symbol: str) -> str | None:
    """The variable that `read_latex` takes `symbol` for, if it is one."""
    try:
        formula = read_latex(symbol)
    except InputError:
        return None
    return formula.text if formula.kind == "name" else None


def as_text(name: str) -> str:
    """A variable for a label that is plain text: `eps` is ε, and `rate` stays as it is."""
    word = _variable(name)
    if word not in _LETTERS or word == "ell" or word.startswith("var"):
        return name
    return unicodedata.lookup(f"GREEK {'CAPITAL' if word.istitle() else 'SMALL'} LETTER {word}")


def is_self_contained(tex: str) -> bool:
    """Whether this LaTeX maths ends where it seems to, and leaves its surroundings alone."""
    depth = 0
    for sign in re.sub(r"\\[^\\]", "x", tex):
        depth += (sign == "{") - (sign == "}")
        if depth < 0 or sign in "$%&#\\\n":
            return False
    return depth == 0 and bool(tex.strip())


def _variable(name: str) -> str:
    return "epsilon" if name == "eps" else name


def _usual(name: str) -> str:
    if size := re.fullmatch(r"card_([A-Z])", name):
        return rf"\lvert\mathcal{{{size[1]}}}\rvert"
    parts = re.sub(r"^([A-Za-z]+)([0-9]+)", r"\1_\2", name).split("_")
    if not all(re.fullmatch(r"[A-Za-z0-9]+", part) for part in parts):
        return _word(name)
    stem, *rest = parts
    if len(stem) > 1 and stem not in _LETTERS and not all(map(str.isdigit, rest)):
        return _word(name)
    symbol, marks = _part(stem, r"\mathit"), ""
    while rest and rest[0] in _DRESS:
        symbol = f"{_DRESS[rest.pop(0)]}{{{symbol}}}"
    while rest and rest[-1] in _MARKS and (not marks or rest[-1] == "prime"):
        marks = _MARKS[rest.pop()] + marks
    below = ",".join(_part(part, r"\mathrm") for part in rest)
    symbol += f"_{{{below}}}" * bool(below) + marks
    return symbol if reading(symbol) else _word(name)


def _part(text: str, font: str) -> str:
    return _LETTERS.get(text) or (text if len(text) == 1 or text.isdigit() else f"{font}{{{text}}}")


def _word(name: str) -> str:
    plain = "".join(c if c.isascii() else f"u{ord(c):04X}" for c in name)
    return r"\mathit{" + plain.replace("_", r"\_") + "}"
