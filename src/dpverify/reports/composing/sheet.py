"""The page being written: it puts sentences and formulas down so that every line fits."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dpverify.core import neighbours
from dpverify.core.formula import Formula
from dpverify.core.typeset import Printer
from dpverify.core.typeset.lines import lines
from dpverify.core.typeset.measure import width
from dpverify.core.typeset.printer import RELATIONS
from dpverify.proofs.derivation import Result
from dpverify.reports import blocks as b
from dpverify.reports.blocks import Inline, Math, Row

#: In ems: an equation's number, the gap before a reason, and the widest formula within a line.
_NUMBER, _GAP, _INLINE = 3.2, 2.2, 17.0
#: The width of a reason's small type, against that of the text.
_SMALL = 0.93
#: A reason stands inside the display only if every format takes these characters as they are.
_PLAIN = re.compile(r"(?!.*--)[A-Za-z0-9 ,.;:()/'+=\[\]-]*")
_MATHS = re.compile(
    r"(?<!\\)(?:\$\$(.+?)(?<!\\)\$\$|\$(?=\S)([^$]+?)(?<![\\\s])\$(?!\d))", re.DOTALL
)

Item = Inline | Formula


@dataclass(frozen=True)
class Equation:
    """A chain to display, with the reason for it."""

    chain: Formula
    reason: Sequence[Item] = ()
    result: Result | None = None


class Sheet:
    def __init__(self, printer: Printer, room: float, prefix: str, labels: set[str]) -> None:
        self.printer, self.room, self.blocks = printer, room, list[b.Block]()
        self._prefix, self._labels = prefix, labels
        self._setup: b.Block | None = None
        self._closed: b.Block | None = None

    def inline(self, items: Iterable[Item]) -> list[Inline]:
        return [
            Math(self.printer.inline(x)) if isinstance(x, Formula) else x for x in items if x != ""
        ]

    def say(self, *items: Item, result: Result | None = None) -> None:
        """A paragraph. A formula that is too wide for it is displayed, with its punctuation."""
        text: list[Item] = []
        above: list[Row] = []
        rest = [item for item in items if item != ""]
        while rest:
            item = rest.pop(0)
            if not isinstance(item, Formula) or self.is_short(item):
                text.append(item)
                continue
            mark = ""
            if rest and isinstance(rest[0], str):
                mark = rest[0][0] if rest[0][0] in ".,;:" else ""
                rest[0] = rest[0].removeprefix(mark).lstrip()
                rest = rest if rest[0] else rest[1:]
            rows = _ended(self._rows(item, self.room - 1), mark.replace(":", "."))
            if above and text in ([], ["and "]) and self._fit([*above, *rows]):
                self.blocks.pop()  # The formulas of a list share one display.
                rows = [*(_ended(above, ",") if text else above), *rows]
            else:
                self._paragraph(text, result, True)
            self.blocks.append(b.Display(above := rows))
            text, result = [], None
        self._paragraph(text, result, True)

    def go_on(self, *items: Item, result: Result | None = None) -> None:
        """As `say`, but in the paragraph before, if that is finished and states no step."""
        start = len(self.blocks)
        self.say(*items, result=result)
        match self.blocks[max(start - 1, 0) : start + 1]:
            case b.Paragraph(first, None, skip) as before, b.Paragraph(second, stated, also) if (
                before is not self._closed
            ):
                if isinstance(first[-1], str) and first[-1].rstrip().endswith("."):
                    self.blocks[start - 1] = b.Paragraph(
                        [*first, " ", *second], stated, skip or also
                    )
                    del self.blocks[start]

    def close(self) -> None:
        """Nothing more is to be run into the last paragraph."""
        self._closed = self.blocks[-1]

    def suppose(self, *items: Item) -> None:
        """An assumption or a definition. A display straight after it starts with "Then"."""
        self.go_on(*items)
        self._setup = self.blocks[-1]

    def is_short(self, formula: Formula) -> bool:
        tex = self.printer.inline(formula)
        return width(tex) <= _INLINE and tex.count("/") <= 1 + len(formula.args)

    def prose(self, text: str) -> None:
        """An author's paragraphs, with LaTeX between dollar signs."""
        for paragraph in re.split(r"\n\s*\n", text):
            items: list[Item] = []
            for item, displayed in prose_items(paragraph):
                if displayed and isinstance(item, Math):
                    self._paragraph(items, None, False)
                    self.blocks.append(b.Display([Row("", item.tex)], ()))
                    items = []
                else:
                    items.append(item)
            self._paragraph(items, None, False)

    def equations(
        self, equations: Iterable[Equation], tell: Callable[[list[Equation]], list[str]]
    ) -> None:
        """Displays with as many chains as fit together. A repeated side is printed once.

        `tell` gives the comments for `dpverify check` that go with one display.
        """
        held: list[Row] = []
        members: list[Equation] = []
        head = last = None

        def flush() -> None:
            if held:
                if self.blocks and self.blocks[-1] is self._setup:
                    self.go_on("Then")
                self.blocks.append(b.Display(_ended(held, "."), tell(members)))
            held.clear()
            members.clear()

        for equation in equations:
            chain, reason = equation.chain, self.inline(equation.reason)
            label = self._label(equation)
            follows = bool(held) and chain.args[0] in (head, last)
            beside = all(_PLAIN.fullmatch(x) for x in reason if isinstance(x, str))
            rows = self._placed(held, chain, reason, follows) if beside else None
            if rows is None:
                flush()
                follows, rows = False, self._placed([], chain, reason, False) if beside else None
            if rows is None:
                self.go_on(*[*capitalised(reason), ":"] * bool(reason))
                rows = self._rows(chain, self.room - _NUMBER)
            if held and not follows:
                held[:] = _ended(held, ",")
            held += _changed(rows, result=equation.result, label=label)
            members.append(equation)
            equal = set(chain.text.split()) == {"=="}
            head, last = (head if follows else chain.args[0]) if equal else None, chain.args[-1]
        flush()

    def unique(self, text: str, default: str) -> str:
        """A label that depends on `text`, and on its place only if the text is repeated."""
        label = stem = f"{self._prefix}:{slug(text) or default}"
        count = 1
        while label in self._labels:
            count += 1
            label = f"{stem}-{count}"
        self._labels.add(label)
        return label

    def _label(self, equation: Equation) -> str:
        if equation.result is None:
            return ""
        step = equation.result.step
        return "eq:" + self.unique(
            getattr(step, "name", "") or step.title or str(step.stated), "step"
        )

    def _placed(
        self, held: Sequence[Row], chain: Formula, reason: b.Text, follows: bool
    ) -> list[Row] | None:
        """Rows that fit under those `held`, with the reason beside them or else beneath."""
        room = self.room - _NUMBER
        spare = room - _GAP - _SMALL * b.text_width(reason)
        tight, loose = (self._rows(chain, x, follows=follows) for x in (spare, room))
        options = [_changed(x, reason=reason) for x in (tight, loose) if not _is_broken(x)]
        options.append([*loose, *[Row("", "", ["(", *reason, ")"])] * bool(reason)])
        if held and not follows:  # A display of its own may have room for the reason.
            options = options[:-1] or options
        return next((rows for rows in options if self._fit([*held, *rows])), None)

    def _fit(self, rows: Sequence[Row]) -> bool:
        notes = [(row, _GAP + _SMALL * b.text_width(row.reason)) for row in rows if row.reason]
        right = max(
            [*(width(row.right) for row in rows), *(x for row, x in notes if not row.right)]
        )
        beside = max((x for row, x in notes if row.right), default=0)
        return max(width(row.left) for row in rows) + right + beside <= self.room - _NUMBER + 0.01

    def _rows(self, formula: Formula, room: float, *, follows: bool = False) -> list[Row]:
        room = max(room, 12.0) - 0.5
        if formula.kind != "chain":
            first, *rest = lines(self.printer, formula, room - 1)
            return [Row("", first), *(Row("", rf"\quad {line}") for line in rest)]
        if ranges := self.printer.ranges(formula):
            rows = self._rows(formula.quantified()[0], room + 0.5, follows=follows)
            if max(width(x.left) for x in rows) + width(rows[-1].right + ranges) > room:
                return [*rows, Row("", ranges)]
            return _ended(rows, f" {ranges}")
        start, *sides = formula.args
        signs = [RELATIONS[sign] for sign in formula.text.split()]
        left = "" if follows else self.printer.display(start)
        links = [f"{sign} {self.printer.display(x)}" for sign, x in zip(signs, sides, strict=True)]
        if width(left) + width(" ".join(links)) <= room:
            return [Row(left, " ".join(links))]
        rows, indent = [], ""
        if width(left) > 6 and width(left) + max(map(width, links)) > room:
            rows, left, indent = self._rows(start, room + 0.5), "", r"\quad "
        free = room - width(left) - 3.5
        for sign, side, link in zip(signs, sides, links, strict=True):
            fits = width(left + indent + link) <= room
            first, *rest = [self.printer.display(side)] if fits else lines(self.printer, side, free)
            rows += [Row(left, f"{indent}{sign} {first}"), *(Row("", rf"\qquad {x}") for x in rest)]
            room, left = room - width(left), ""
        return rows

    def _paragraph(self, items: Sequence[Item], result: Result | None, skip: bool) -> None:
        if any(not isinstance(item, str) or item.strip() for item in items):
            text = self.inline(items)
            related = any(
                isinstance(x, Math) and re.search(r"[=<>]|\\[lgn]e\b", x.tex) for x in text
            )
            self.blocks.append(b.Paragraph(text, result, skip and related))


def prose_items(text: str) -> list[tuple[Inline, bool]]:
    """The text and the maths in prose, each with whether it is displayed."""
    items: list[tuple[Inline, bool]] = []
    for position, part in enumerate(_MATHS.split(text)):
        if part and position % 3:
            items.append((Math(" ".join(part.split())), position % 3 == 1))
        elif part:
            items.append((part.replace("\\$", "$"), False))
    return items


def mentioning(text: str, *formulas: Formula) -> list[Item]:
    """`text`, with the first place that spells each of `formulas` typeset."""
    for position, formula in enumerate(formulas):
        found = re.search(rf"(?<![\w.*/]){re.escape(str(formula))}(?![\w*/]|\.\d)", text)
        if found:
            after = mentioning(text[found.end() :], *formulas[position + 1 :])
            return [text[: found.start()], formula, *after]
    return [text]


def listed(groups: Iterable[Item | list[Item]]) -> list[Item]:
    """As in "a, b and c"."""
    parts = [group if isinstance(group, list) else [group] for group in groups]
    joints = ["", *[", "] * (len(parts) - 2), " and "]
    return [item for joint, part in zip(joints, parts, strict=False) for item in (joint, *part)]


def capitalised(items: Sequence[Item]) -> list[Item]:
    """With a capital, if the text starts with an ordinary word rather than a name or symbol."""
    first = items[0] if items else None
    if isinstance(first, str) and re.match(r"([a-z][a-z-]+(?![\w(])|a )", first):
        return [first[0].upper() + first[1:], *items[1:]]
    return list(items)


def shown(data: object) -> str:
    return with_minus_signs(neighbours.shown(data))


def with_minus_signs(text: str) -> str:
    return re.sub(r"(?<![^ ({\[])-(?=\d)", "−", text)


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[A-Za-z0-9]+", plain))[:48].strip("-")


def _is_broken(rows: Sequence[Row]) -> bool:
    return any(row.right.startswith((r"\quad", r"\qquad")) for row in rows)


def _changed(rows: Sequence[Row], **changes: Any) -> list[Row]:
    """With `changes` made to the last row that holds a formula."""
    last = max(i for i, row in enumerate(rows) if row.right)
    return [replace(row, **changes) if i == last else row for i, row in enumerate(rows)]


def _ended(rows: Sequence[Row], mark: str) -> list[Row]:
    return _changed(rows, right=next(row.right for row in reversed(rows) if row.right) + mark)
