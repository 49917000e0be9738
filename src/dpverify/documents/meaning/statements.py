"""Splits one formula or display into chains of relations, and the words between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dpverify.core.latex import vocabulary as v
from dpverify.core.latex.tokens import CLOSERS, OPENERS, Token

_SIGNS = {*v.RELATIONS, *v.OTHER_RELATIONS, r"\questeq"}
_OPERATORS = {"+", "-", "*", "/"}
_WORDS = {
    **{r"\implies": " implies ", r"\iff": " iff ", r"\forall": " for all ", ";": " ; "},
    **{r"\exists": " for some ", r"\wedge": " and ", r"\land": " and ", r"\lor": " or "},
}
_ROW = "\\\\"


@dataclass(slots=True)
class Statement:
    """Sides joined by relations. With one side it only mentions something."""

    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    relations: list[Token] = field(default_factory=list)
    display: bool = False

    @property
    def tokens(self) -> list[Token]:
        return [token for side in self.sides for token in side] + self.relations

    @property
    def is_about_name(self) -> bool:
        """Whether one side is just a name, as in a definition or a range."""
        return any(_is_name(side) for side in self.sides)


def _is_name(side: list[Token]) -> bool:
    """Roughly: `x`, `\\hat x_1'`, `\\sigma^2`, `\\Delta f`, `|C|` or `f(x)`."""
    units = [unit[0] for unit in _units(side) if unit[0].text not in ("|", "_", "^", "'", "(")]
    if len(units) == 2 and units[0].text in ("Delta", *v.ACCENTS):
        return True
    return len(units) == 1 and (bool(units[0].kind) or units[0].text == r"\lvert")


def split(tokens: Sequence[Token], display: bool) -> list[Statement | str]:
    """A chain that runs over several rows comes whole, before the remarks on its rows."""
    items: list[Statement | str] = []
    main: Statement | None = None
    for row in _rows(_units(tokens)):
        parts = list(_parts(row))
        first = parts[0] if parts else None
        if isinstance(first, Statement) and main is not None and _continues(main, first, row):
            main.sides[-1] += first.sides[0]
            main.sides += first.sides[1:]
            main.relations += first.relations
            parts = parts[1:]
        elif found := [part for part in parts if isinstance(part, Statement)]:
            items += [" , "] * (main is not None)
            main = found[0]
        items += parts
    for item in items:
        if isinstance(item, Statement):
            item.display = display
    return [
        part for item in items for part in (_each(item) if isinstance(item, Statement) else [item])
    ]


def _units(tokens: Sequence[Token]) -> list[list[Token]]:
    """Single tokens, and brackets with all that they hold."""
    units: list[list[Token]] = []
    depth = 0
    for token in tokens:
        if depth or units and units[-1][-1].text in ("^", "_"):
            units[-1].append(token)
        else:
            units.append([token])
        depth = max(0, depth + (token.text in OPENERS) - (token.text in CLOSERS))
    if len(units) == 1 and tokens[0].text == "{" and tokens[-1].text == "}":
        return _units(tokens[1:-1])
    return units


def _rows(units: list[list[Token]]) -> list[list[list[Token]]]:
    rows: list[list[list[Token]]] = [[]]
    for unit in units:
        if unit[0].text == _ROW:
            rows.append([])
        else:
            rows[-1].append(unit)
    return rows


def _continues(main: Statement, first: Statement, row: list[list[Token]]) -> bool:
    """Whether a row that starts with `first` goes on with the chain above it."""
    if not first.sides[0] or not main.sides[-1] or main.sides[-1][-1].text in _OPERATORS:
        return True
    sign, indented = first.sides[0][0].text, row[0][0].text in ("&", r"\quad")
    if sign == "-" and first.relations and main.relations:
        return indented and any(unit[0].text == r"\quad" for unit in row[:3])
    return sign in _OPERATORS or indented and not first.relations and bool(main.relations)


def _parts(row: list[list[Token]]) -> Iterator[Statement | str]:
    current = Statement()
    texts = [unit[0].text for unit in row]
    solid = [text for text in texts if text not in ("&", r"\quad")]
    seen = 0
    for index, unit in enumerate(row):
        token, side = unit[0], current.sides[-1]
        layout = token.text in ("&", r"\quad")
        seen += not layout
        ahead = solid[seen] if seen < len(solid) else ""
        waiting = not side or side[-1].text in _OPERATORS
        words = ""
        if token.text in _SIGNS:
            current.relations.append(token)
            current.sides.append([])
        elif layout:
            joined = waiting or ahead in _SIGNS or ahead in _OPERATORS
            words = "" if joined or token.text == "&" and not current.relations else " , "
        elif token.kind == "prose":
            connective = v.CONNECTIVES.intersection(token.text.lower().split()[:1])
            operand = waiting and current.relations or ahead in _SIGNS and not side
            if operand and not connective:
                side.append(token)
            else:
                words = token.text
        elif token.text in _WORDS and (
            token.text not in (r"\wedge", r"\land") or _asserts(texts, index)
        ):
            words = _WORDS[token.text]
        elif token.text == "." and not (ahead.isdigit() and texts[index + 1] == ahead):
            words = ". "
        elif token.text == "," and (not ahead or _ends_statement(current, texts, index)):
            words = " , "
        elif token.text == "(" and not side and not current.relations and _is_remark(unit, ahead):
            yield " where "
            yield from _parts(_units(unit[1:-1]))
        else:
            side += unit
        if words:
            if current.relations or side:
                yield current
            current = Statement()
            yield words
    if current.relations or current.sides[0]:
        yield current


def _asserts(texts: list[str], index: int) -> bool:
    return bool(
        _SIGNS.intersection(texts[:index]) and _SIGNS.intersection(texts[index : index + 50])
    )


def _is_remark(unit: list[Token], ahead: str) -> bool:
    inside = [inner[0] for inner in _units(unit[1:-1])]
    return ahead in ("", ".", ",") and any(token.text in _SIGNS for token in inside)


def _ends_statement(current: Statement, texts: list[str], index: int) -> bool:
    """The comma in `a = 1, b = 2` does; those in `x, y > 0` and `i = 1, ..., n` do not."""
    if texts[index + 1] in ("&", r"\quad") or texts[index + 1][0] == " ":
        return True
    if not current.relations or r"\dots" in texts[max(index - 1, 0) : index + 2]:
        return False
    following = texts[index + 1 : index + 200]
    sign = next((text for text in following if text in _SIGNS), "")
    if not sign or following[0].isdigit() and "," in following[: following.index(sign)]:
        return False
    bounded = len(current.relations) == 1 and not any(t.kind for t in current.sides[0])
    rising = {current.relations[0].text, sign} <= {"<", "<="}
    return not (bounded and rising and not following[0].isdigit())


def _each(statement: Statement) -> Iterator[Statement | str]:
    """`0 < x, y < 1` says the same of x and of y."""
    for position, side in enumerate(statement.sides[:2]):
        members: list[list[Token]] = [[]]
        for unit in _units(side):
            if unit[0].text == ",":
                members.append([])
            else:
                members[-1] += unit
        members = [member for member in members if member and member[0].text != r"\dots"]
        listed = 1 < len(members) < 20 and all(m[0].kind or m[0].text in v.ACCENTS for m in members)
        if listed and position < len(statement.relations) + (
            not position and not statement.relations
        ):
            for member in members:
                sides = [*statement.sides[:position], member, *statement.sides[position + 1 :]]
                yield from [" and "] * (member is not members[0])
                yield Statement(sides, statement.relations, statement.display)
            return
    yield statement
