"""Groups prose and statements into sentences, and gives each statement its cue."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from dpverify.core.latex.tidy import tidy
from dpverify.core.latex.tokens import Token, Unreadable, tokenize
from dpverify.core.latex.vocabulary import RELATIONS, SPELLINGS
from dpverify.documents.meaning import cues, domains
from dpverify.documents.meaning.statements import Statement, split
from dpverify.documents.reading.macros import RUNAWAY
from dpverify.documents.reading.pieces import Break, Directive, Gap, Math, Piece

_LONGEST_FORMULA = 20_000
_STRAIGHT = str.maketrans("‘’“”‐", "''\"\"-", "\u00ad\u200b")
_COMPARISONS = {
    **{"at least": ">=", "no less than": ">=", "at most": "<=", "no more than": "<="},
    **{"greater than": ">", "larger than": ">", "less than": "<", "smaller than": "<"},
    **dict.fromkeys(
        ("restricted to", "confined to", "in", "in the interval", "in the range"), r"\in"
    ),
}
_GOING_ON = {"+", r"\approx", *RELATIONS}
_COPULA = r"\s*(?:(?:must |to )?be|is|are|lies?)\s+"
_COMPARED = re.compile(
    rf"{_COPULA}(?:strictly )?({'|'.join(_COMPARISONS)})\s*(?:(\w+)\b(?![.,]\d)|$)"
)
_NUMBERS = {"zero": "0", "one": "1", "two": "2", "three": "3"}
_QUALITY = r"(?:an? |any )?(positive|non-?negative)?\s*(integers?|whole numbers?|natural numbers?)?"
_QUALITY_BEFORE = re.compile(rf"\b{_QUALITY}\s*(?:reals?|numbers?|real numbers?|constants?)?\s*$")
_QUALITY_AFTER = re.compile(rf"{_COPULA}{_QUALITY}")


@dataclass(frozen=True, slots=True)
class Phrase:
    """A statement within its sentence."""

    statement: Statement
    cue: cues.Cue
    before: str
    after: str
    #: The prose of the clause up to the statement, and all of it.
    lead: str
    clause: str
    #: Whether it follows the claim that it qualifies.
    trailing: bool = False
    #: The kind of the cue, `for` or `if`, with which a condition follows it.
    qualified: cues.Kind = ""
    #: Whether words say it, and so it is no step of its own.
    implied: bool = False


@dataclass(frozen=True, slots=True)
class Sentence:
    """The phrases, with each trailing condition moved ahead of its claim."""

    phrases: list[Phrase]
    prose: str


Item = Sentence | Break | Directive | Gap


def sentences(pieces: Iterable[Piece]) -> Iterator[Item]:
    parts: list[str | Statement] = [""]
    held: list[Item] = []
    for piece in _split(_joined(pieces)):
        if isinstance(piece, Statement):
            held = [item for item in held if not isinstance(item, Break)]
            parts += [piece, ""]
        elif isinstance(piece, str):
            if piece.strip() and held:
                if not piece.lstrip()[0].islower():
                    yield from _finish(parts)
                    yield from held
                held = []
            start = 0
            for end in cues.sentence_ends(piece):
                parts[-1] = f"{parts[-1]}{piece[start:end]}"
                yield from _finish(parts)
                start = end
            parts[-1] = f"{parts[-1]}{piece[start:]}"[-2000:]
        elif isinstance(piece, Break) and piece.kind == "paragraph" and _unfinished(parts):
            held = [piece]  # A display may stand in a paragraph of its own within a sentence.
        elif isinstance(piece, Break):
            yield from _finish(parts)
            held = []
            yield piece
        elif isinstance(piece, Directive) and len(parts) > 1:
            lead = parts[-1]
            yield from _finish(parts)
            parts[-1] = lead
            yield piece
        else:
            yield piece
    yield from _finish(parts)


def _joined(pieces: Iterable[Piece]) -> list[Piece]:
    """A display that starts with a relation or a plus goes on with the one just before it."""
    kept: list[Piece] = []
    last = -1
    for piece in pieces:
        if isinstance(piece, Math) and piece.display:
            texts = (token.text for token in piece.tokens)
            first = next((x for x in texts if not re.match(r"[\s~&]|\\(q?quad|[,; ])$", x)), "")
            above = kept[last] if last >= 0 else None
            if isinstance(above, Math) and SPELLINGS.get(first, first) in _GOING_ON:
                above.tokens.extend([piece.tokens[0]._replace(text="\\\\"), *piece.tokens])
                del kept[last + 1 :]
                continue
            last = len(kept)
        elif piece != Break("paragraph") and not (isinstance(piece, str) and not piece.strip()):
            last = -1
        kept.append(piece)
    return kept


def _split(pieces: Iterable[Piece]) -> Iterator[str | Statement | Break | Directive | Gap]:
    prose: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            prose.append(piece)
            continue
        yield _as_typed(prose)
        prose = []
        if not isinstance(piece, Math):
            yield piece
            continue
        try:
            if runaway := next((t for t in piece.tokens if t.kind == RUNAWAY), None):
                raise Unreadable(f"The macro {runaway.text} expands without end.", runaway.start)
            if len(piece.tokens) > _LONGEST_FORMULA:
                problem = f"A formula may have at most {_LONGEST_FORMULA:,} characters."
                raise Unreadable(problem, piece.tokens[0].start)
            yield from split(tidy(piece.tokens), piece.display)
        except Unreadable as problem:
            yield Gap(problem.problem, problem.position, problem.position + 1)
    yield _as_typed(prose)


def _as_typed(prose: list[str]) -> str:
    """With single spaces, and without the quotes and ligatures that editors put in."""
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", "".join(prose)).translate(_STRAIGHT))


def _unfinished(parts: list[str | Statement]) -> bool:
    return len(parts) > 1 or bool(str(parts[0]).strip())


def _finish(parts: list[str | Statement]) -> Iterator[Sentence]:
    """The sentence in `parts`, which alternate between prose and statements; empties them."""
    prose = [part for part in parts if isinstance(part, str)]
    statements = [part for part in parts if isinstance(part, Statement)]
    parts[:] = [""]
    if statements or prose[0].strip():
        yield Sentence(_phrases(prose, statements), " X ".join(prose))


def _phrases(prose: list[str], statements: list[Statement]) -> list[Phrase]:
    phrases: list[Phrase] = []
    previous: cues.Cue | None = None
    before = ""
    #: Where trailing conditions go, and where the latest claim is.
    slot = claim = -1
    modular = " modulo" * any(map(domains.is_modular, statements))
    for index, statement in enumerate(statements):
        before, after = before[-300:] + prose[index], prose[index + 1]
        lead = " X ".join(prose[max(0, index - 12) : index + 1]).rpartition(";")[2]
        clause = lead + " X " + " X ".join(prose[index + 1 : index + 5]).partition(";")[0]
        clause += modular
        cue = cues.cue(before, previous)
        if cue.inherited and cue.kind in ("if", "for", "with"):
            qualified = cues.TRAILING.match(after) and index + 1 < len(statements)
            if qualified if slot >= 0 else cue.carried and _is_main(prose, statements, index):
                cue = cues.Cue()
        worked = [sign.text for sign in statement.relations[:-1]][:1] == ["="]
        if cue.word == "where" and worked and not statement.is_about_name:
            cue = cues.Cue()  # "... at x = 1, where a = b <= c" says what holds there.
        if re.match(r"\s*implies\b", after) and not cue.conditions and len(statement.sides) == 2:
            lead += " if and only if"
        phrase = Phrase(statement, cue, before, after, lead, clause)
        following = statements[index + 1] if index + 1 < len(statements) else None
        said = [replace(phrase, statement=s, implied=True) for s in _said(phrase, following)]
        listed = slot >= 0 and previous is not None and cue[:2] == previous[:2] and cue.conditions
        signs = {sign.text for sign in statement.relations}
        identity = (
            signs == {"="} and not statement.is_about_name and cue.kind not in ("if", "assume")
        )
        if identity or claim >= 0 and _is_about(statement, phrases[claim].statement):
            slot = -1
        elif claim >= 0 and cues.TRAILING.match(before) and not _leads(cue, after):
            slot = claim
        elif not listed:
            slot = -1
        if slot >= 0:
            moved = [replace(p, trailing=True) for p in (phrase, *said)]
            if cue.kind in ("if", "for"):
                phrases[claim] = replace(phrases[claim], qualified=cue.kind)
            phrases[slot:slot] = moved
            slot, claim = slot + len(moved), claim + len(moved)
        else:
            if statement.relations:
                claim = len(phrases) if not cue.conditions or cue.kind == "define" else -1
            phrases += [phrase, *said]
        if statement.relations or said or cue.conditions and re.match(r"\s*(,|and\b)", after):
            previous, before = cues.Cue() if identity else cue, ""
        else:
            before += " x "
    return phrases


def _is_about(remark: Statement, equation: Statement) -> bool:
    """Whether `remark` uses the name that `equation` gives a value, and so must come after it."""
    if not equation.is_about_name or equation.relations[0].text not in ("=", ":="):
        return False
    first = equation.sides[0][:1]
    return any(token.kind and token.text == x.text for x in first for token in remark.tokens)


def _is_main(prose: list[str], statements: list[Statement], index: int) -> bool:
    """Whether a statement after a bare comma starts the main clause: "For x > 0, A and B."."""
    end = index + 1
    while end < min(len(statements), index + 20) and re.fullmatch(r"[\s,]*(and)?\s*", prose[end]):
        end += 1
    if cues.GOING_ON.match(prose[end]):
        return False
    is_last = all(between.strip() != "," for between in prose[index + 1 : end])
    return is_last or not statements[index].is_about_name


def _leads(cue: cues.Cue, after: str) -> bool:
    """Whether a condition after a claim starts a new clause, as in "..., if x > 1 then ..."."""
    return cue.kind in ("if", "for") and bool(re.match(r"[\s,]*(then|we)\b", after))


def _said(phrase: Phrase, following: Statement | None) -> Iterator[Statement]:
    """What the words say of a variable: "a positive integer n", "t must be at least two"."""
    sides = phrase.statement.sides
    subjects = [side for side in sides if side and side[0].kind == "name" and len(side) < 8]
    if not subjects or len(sides) > 1 and phrase.statement.relations[0].text == "=":
        return
    end = sides[-1][-1].end if sides[-1] else subjects[0][0].end

    def made(subject: list[Token], sign: str, source: str) -> Statement:
        other = [token._replace(start=end - 1, end=end) for token in tidy(tokenize(source))]
        return Statement([subject, other], [Token(sign, end - 1, end)])

    for found in (_QUALITY_BEFORE.search(phrase.before[-60:]), _QUALITY_AFTER.match(phrase.after)):
        for subject in subjects if found else ():
            if found and found[1]:
                yield made(subject, ">" if found[1] == "positive" else ">=", "0")
            if found and found[2]:
                yield made(
                    subject, r"\in", r"\mathbb{N}" if "natural" in found[2] else r"\mathbb{Z}"
                )
    if len(sides) == 1 and (found := _COMPARED.match(phrase.after)):
        sign, number = _COMPARISONS[found[1]], _NUMBERS.get(found[2], found[2])
        if number and number.isdigit() and sign != r"\in":
            yield made(sides[0], sign, number)
        elif not number and following and not following.relations:
            yield Statement([sides[0], following.sides[0]], [Token(sign, end - 1, end)])
