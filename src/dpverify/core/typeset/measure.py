"""Estimates how wide LaTeX maths is set, in ems of Computer Modern, erring on the wide side."""

import re
from collections.abc import Iterator
from functools import lru_cache

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
#: The width of a sign, and of the space around it outside scripts.
_SIGNS = {
    **dict.fromkeys(("+", "-", r"\times"), (0.78, 0.45)),
    **dict.fromkeys(("=", "<", ">", r"\le", r"\ge", r"\ne", r"\approx"), (0.78, 0.56)),
    **dict.fromkeys((r"\ln", r"\exp", r"\min", r"\max"), (1.75, 0.34)),
    **dict.fromkeys((r"\sinh", r"\cosh", r"\tanh"), (2.0, 0.34)),
    **{r"\ln": (0.84, 0.34), r"\cdot": (0.28, 0.45), ",": (0.28, 0.17), r"\sum": (1.45, 0.17)},
}
_WIDTHS = {
    **dict.fromkeys("0123456789/", 0.5),
    **dict.fromkeys("()[]ijlt.!'|", 0.39),
    **dict.fromkeys((r"\lvert", r"\rvert"), 0.28),
    **dict.fromkeys((r"\left", r"\right", r"\biggl", r"\biggr"), 0.5),
    **dict.fromkeys((r"\bigl", r"\bigr", r"\big", r"\,"), 0.17),
    **dict.fromkeys((r"\mathrm", r"\mathit", r"\mathcal", r"\hat", r"\bar", r"\displaystyle"), 0.0),
    **{"m": 0.88, "w": 0.75, "M": 1.09, "W": 1.09, "e": 0.47, r"\varepsilon": 0.47},
    **{r"\sqrt": 1.0, r"\infty": 1.0, r"\quad": 1.0, r"\qquad": 2.0},
}
#: The scale of the text, script and second script sizes. Small type is cut wider.
_SCALES = (1.0, 0.84, 0.72)


@lru_cache(maxsize=4096)
def width(tex: str) -> float:
    return _group(iter(_TOKEN.findall(tex)), 0)


def is_tall(tex: str) -> bool:
    return bool(re.search(r"\\(frac|binom|sum)", tex))


def _group(tokens: Iterator[str], level: int) -> float:
    total = 0.0
    for token in tokens:
        if token == "}":
            break
        total += _item(token, tokens, level)
    return total


def _item(token: str, tokens: Iterator[str], level: int) -> float:
    if token == "{":
        return _group(tokens, level)
    if token in ("^", "_"):
        return _item(next(tokens, ""), tokens, min(level + 1, 2)) + 0.05
    if token in (r"\frac", r"\binom"):
        parts = [_item(next(tokens, ""), tokens, level) for _ in range(2)]
        return max(parts) + (0.3 if token == r"\frac" else 1.6)
    usual = 0.88 if token.lstrip("\\")[:1].isupper() else 0.6
    size, space = _SIGNS.get(token) or (_WIDTHS.get(token, usual), 0.0)
    return size * _SCALES[level] + space * (level == 0)
