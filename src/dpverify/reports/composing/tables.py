"""Tables, turned or split so that they fit the page."""

import math
from collections.abc import Sequence

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.parse import parse
from dpverify.core.typeset.measure import is_tall
from dpverify.proofs.derivation import Result
from dpverify.proofs.derivation.layout import Figure, Labels
from dpverify.reports.blocks import Cell, Math, Plot, Table
from dpverify.reports.composing.sheet import Item, Sheet, capitalised, prose_items, with_minus_signs

_MAX_ROWS, _MAX_POINTS = 14, 8


def cell(sheet: Sheet, value: Formula) -> Cell:
    plain = not value.names and all(node.kind != "call" for node in value.walk())
    tex = sheet.printer.inline(value) if plain else sheet.printer.display(value)
    return Cell([Math(rf"\displaystyle {tex}" if is_tall(tex) else tex)])


def fitted(sheet: Sheet, rows: Sequence[Sequence[Cell]]) -> list[Table] | None:
    """The rows under their header, in parts that fit; None if one column alone does not."""
    header, *body = rows
    if Table(rows).width <= sheet.room:
        starts = range(0, len(body), _MAX_ROWS)
        return [Table([header, *body[start : start + _MAX_ROWS]]) for start in starts]
    if len(header) <= 2:
        return None
    middle = 1 + len(header) // 2
    first = fitted(sheet, [row[:middle] for row in rows])
    second = fitted(sheet, [[row[0], *row[middle:]] for row in rows])
    return first and second and first + second


def components(sheet: Sheet, labels: Labels, results: Sequence[Result]) -> None:
    """A row for each tuple-valued step or, if that is too wide, a column."""
    header = [Cell([labels.heading]), *(Cell([x.step.title], x) for x in results)]
    values = zip(
        map(with_minus_signs, labels.labels), *(x.step.stated.args for x in results), strict=True
    )
    rows = [header, *([Cell([label]), *(cell(sheet, x) for x in xs)] for label, *xs in values)]
    turned = [list(column) for column in zip(*rows, strict=True)]
    if len(turned) > len(rows):
        turned[0] = [Cell([]), *(Cell([f"{labels.heading} {x}".strip()]) for x in labels.labels)]
    options = [tables for x in (turned, rows) if (tables := fitted(sheet, x))]
    if options:
        whole = len(options[0]) == 1
        sheet.blocks += options[0] if whole else min(options, key=_height)
        return
    for result in results:
        for position, (label, value) in enumerate(
            zip(labels.labels, result.step.stated.args, strict=True)
        ):
            lead: list[Item] = capitalised([f"{result.step.title}, {labels.heading} {label}: "])
            sheet.say(*lead, value, ".", result=None if position else result)


def plot(sheet: Sheet, figure: Figure) -> Plot:
    count = len(figure.x)
    step = 1 if figure.is_bars else math.ceil(count / _MAX_POINTS)
    header = [Cell([figure.x_label]), *(Cell([label]) for label, _ in figure.series)]
    rows = [
        [_number(sheet, figure.x[i], 6), *(_number(sheet, ys[i], 4) for _, ys in figure.series)]
        for i in range((count - 1) % step, count, step)
    ]
    caption = [item for item, _ in prose_items(figure.caption)]
    name = sheet.unique(figure.name or figure.y_label, "figure")
    return Plot(figure, name, caption, fitted(sheet, [header, *rows]) or [])


def _height(tables: Sequence[Table]) -> int:
    return sum(len(table.rows) + 2 for table in tables)


def _number(sheet: Sheet, value: float | str, digits: int) -> Cell:
    if isinstance(value, str) or math.isnan(value):
        return Cell([value] if isinstance(value, str) else [])
    size = parse("oo" if math.isinf(value) else f"{abs(value):.{digits}g}")
    return cell(sheet, f.neg(size) if value < 0 else size)
