"""Finds the formula that each `\\label` names."""

from collections.abc import Iterable, Sequence

from dpverify.core.formula import Formula
from dpverify.core.latex.reader import read_closed
from dpverify.core.latex.tidy import tidy
from dpverify.core.latex.tokens import Token, Unreadable, argument
from dpverify.documents.meaning.statements import Statement, split
from dpverify.documents.reading.pieces import Math, Piece
from dpverify.documents.reading.sources import Sources


def labelled(pieces: Iterable[Piece], sources: Sources) -> dict[str, Formula | str]:
    """A label names the whole chain that its row belongs to."""
    found: dict[str, Formula | str] = {}
    for tokens in (piece.tokens for piece in pieces if isinstance(piece, Math)):
        places = [index for index, token in enumerate(tokens) if token.text == r"\label"]
        for index in places[:100]:
            label = ""
            try:
                label = "".join(token.text for token in argument(tokens, index + 1)[0]).strip()
                if label in found:
                    raise Unreadable(f"The label {label!r} is used twice.", tokens[index].start)
                found[label] = _formula(tokens, index)
            except Unreadable as problem:
                found[label] = sources.located(problem)
    return found


def _formula(tokens: Sequence[Token], label: int) -> Formula:
    row = max((t.start for t in tokens[:label] if t.text == "\\\\"), default=-1)
    statements = [item for item in split(tidy(tokens), True) if isinstance(item, Statement)]
    reaching = [s for s in statements if max(token.end for token in s.tokens) > row]
    candidates = [s for s in reaching if s.relations] or reaching or statements[-1:]
    if not candidates:
        raise Unreadable("The label stands on no formula.", tokens[label].start)
    chain = list(candidates[0].sides[0])
    for sign, side in zip(candidates[0].relations, candidates[0].sides[1:], strict=True):
        chain += [sign, *side]
    return read_closed(chain, chain[-1].end)
