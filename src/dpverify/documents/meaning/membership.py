"""Turns `x \\in (0, 1]`, `n \\in \\mathbb{N}` and the like into conditions."""

from collections.abc import Callable, Sequence

from dpverify.core import formula as f
from dpverify.core.latex.tokens import CLOSERS, OPENERS, Token
from dpverify.documents.meaning.expressions import Expression, plain

#: Relations between the member and something else. `integer` ignores the other.
Bounds = list[tuple[str, Expression]]


def bounds(
    tokens: Sequence[Token], read: Callable[[Sequence[Token]], Expression | None]
) -> Bounds | None:
    """What membership in the set says of a number; None if that is not known."""
    if not tokens:
        return None
    first, last = tokens[0].text, tokens[-1].text
    zero, one = plain(f.number(0)), plain(f.number(1))
    if first in ("R_bb", "Q_bb", "Z_bb", "N_bb"):
        script = "".join(t.text for t in tokens[1:] if t.text not in ("_", "^", "{", "}"))
        signs = {"+": (">", zero), ">0": (">", zero), ">=0": (">=", zero), "0": (">=", zero)}
        signs |= {">=1": (">=", one), "++": (">", zero)}
        if script and script not in signs:
            return None
        found = [signs[script]] if script else [(">=", one)] * (first == "N_bb")
        return found + [("integer", zero)] * (first in ("Z_bb", "N_bb"))
    items = _items(tokens[1:-1])
    if first not in ("(", "[", r"\{") or last not in (")", "]", r"\}") or not items:
        return None
    low, high = read(items[0]), read(items[-1])
    if first == "[" and len(items) == 1 and high:
        return [(">=", one), ("<=", high), ("integer", zero)]
    if first != r"\{" and len(items) == 2 and low and high:
        ends = [(">" if first == "(" else ">=", low), ("<" if last == ")" else "<=", high)]
        return [end for end in ends if all(node.text != "oo" for node in end[1].formula.walk())]
    texts = ["".join(token.text for token in item) for item in items]
    counted = texts[: texts.index(r"\dots")] if r"\dots" in texts else texts
    if first == r"\{" and low and all(text.isdigit() and len(text) < 9 for text in counted):
        steps = {int(b) - int(a) for a, b in zip(counted, counted[1:], strict=False)}
        if steps <= {1}:
            return [(">=", low), *([("<=", high)] if high else []), ("integer", zero)]
    return None


def _items(tokens: Sequence[Token]) -> list[list[Token]]:
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
        if depth < 0:
            return []
        if token.text == "," and not depth:
            items.append([])
        else:
            items[-1].append(token)
    return items
