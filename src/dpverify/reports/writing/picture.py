"""Draws a figure in LaTeX's own `picture` environment, which needs no package."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dpverify.proofs.derivation.layout import Figure
from dpverify.reports.blocks import text_width
from dpverify.reports.plots import shortened

#: In points: the plotting area, the margin for the tick labels, and one line of the legend.
_WIDTH, _HEIGHT, _LEFT, _LINE = 250, 120, 42, 12
_MAX_POINTS = 120
#: For each series, the lengths in points of its dashes and of the gaps between them.
_DASHES = ((1.0, 0.0), (5.0, 3.0), (0.8, 2.2), (10.0, 3.0), (2.5, 2.5), (0.8, 6.0))


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    length: int
    log: bool
    #: Each tick's value, or on a log axis its exponent.
    ticks: Sequence[float]

    @classmethod
    def over(cls, values: Sequence[float], length: int, log: bool) -> "_Axis":
        shown = [x for x in (_scaled(value, log) for value in values) if math.isfinite(x)] or [0.0]
        low, high = min(shown), max(shown)
        low = 0.0 if not log and 0 < low <= high / 2 else low
        rough = (high / 5 - low / 5) if high - low > 1e-300 else max(abs(high) / 5, 0.2)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = max(next(k * unit for k in (1, 2, 5, 10) if k * unit >= rough * 0.999), log)
        first = math.floor(low / step + 1e-9)
        ticks = [k * step for k in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]
        return cls(ticks[0], ticks[-1], length, log, ticks)

    def place(self, value: float) -> float:
        return (_scaled(value, self.log) - self.low) / (self.high - self.low) * self.length

    def marks(self) -> Iterator[tuple[float, str]]:
        for position, tick in enumerate(self.ticks):
            digits, _, exponent = f"{tick:.6g}".partition("e")
            text = digits + (rf"{{\cdot}}10^{{{int(exponent)}}}" if exponent else "")
            yield (
                position * self.length / (len(self.ticks) - 1),
                f"$10^{{{text}}}$" if self.log else f"${text}$",
            )


def picture(figure: Figure, escaped: Callable[[str], str]) -> str:
    """`escaped` turns the figure's labels into LaTeX."""

    def label(x: float, y: float, side: str, text: str) -> str:
        return _put(x, y, rf"\makebox(0,0)[{side}]{{\footnotesize {text}}}")

    values = [y for _, ys in figure.series for y in ys]
    up = _Axis.over(values + [0.0] * figure.is_bars, _HEIGHT, figure.log_y)
    parts = [_rule(0, 0, _WIDTH, 0.4), _rule(0, 0, 0.4, _HEIGHT)]
    for y, text in up.marks():
        parts += [_rule(-3, y, 3, 0.4), label(-5, y, "r", text)]
    if figure.is_bars:
        slot = _WIDTH / len(figure.x)
        names = [shortened(str(x), 24) for x in figure.x]
        stride = math.ceil(max(text_width([x]) * 9 + 3 for x in names) / slot)
        levels = min(stride, 3)  # Names that would touch are staggered, and then thinned out.
        marks = [((i + 0.5) * slot, escaped(x)) for i, x in enumerate(names)]
        marks = marks[:: math.ceil(stride / levels)]
        parts += _bars(figure, up, slot)
    else:
        xs = [float(x) for x in figure.x]
        across = _Axis.over(xs, _WIDTH, figure.log_x)
        marks, levels = list(across.marks()), 1
        for i, (_, ys) in enumerate(figure.series):
            points = [(across.place(x), up.place(y)) for x, y in zip(xs, ys, strict=True)]
            parts += _curve([*points[:-1][:: 1 + len(xs) // _MAX_POINTS], points[-1]], i)
    for i, (x, text) in enumerate(marks):
        drop = 3 + _LINE * (i % levels)
        parts += [_rule(x, -drop, 0.4, 3), label(x, -drop - 3, "t", text)]
    foot = 6 + _LINE * levels
    parts.append(label(_WIDTH / 2, -foot, "t", escaped(shortened(figure.x_label))))
    parts.append(label(-_LEFT / 2, _HEIGHT + 12, "l", escaped(shortened(figure.y_label))))
    for i, (name, _) in enumerate(figure.series):
        y = -foot - 20 - _LINE * i
        parts += _bar(0, y - 3, 20, 6, i) if figure.is_bars else _curve([(0, y), (20, y)], i)
        parts.append(label(26, y, "l", escaped(shortened(name))))
    below = foot + 16 + _LINE * len(figure.series)
    frame = f"({_WIDTH + _LEFT + 20},{_HEIGHT + 20 + below})({-_LEFT},{-below})"
    opening = rf"\setlength{{\unitlength}}{{1pt}}\begin{{picture}}{frame}\linethickness{{0.8pt}}"
    return "\n".join([opening, *parts, r"\end{picture}"])


def _scaled(value: float, log: bool) -> float:
    if not abs(value) < 1e300:
        return math.nan
    return value if not log else math.log10(value) if value > 0 else math.nan


def _bars(figure: Figure, up: _Axis, slot: float) -> Iterator[str]:
    wide, base = 0.7 * slot / len(figure.series), 0.0 if up.log else up.place(0)
    for i, (_, ys) in enumerate(figure.series):
        for position, top in enumerate(map(up.place, ys)):
            if math.isfinite(top):
                x = (position + 0.15) * slot + i * wide
                yield from _bar(x, min(base, top), wide, abs(top - base), i)


def _bar(x: float, y: float, wide: float, high: float, series: int) -> list[str]:
    """Solid for the first series, hollow for the second, and then with more and more stripes."""
    if not series:
        return [_rule(x, y, wide, high)]
    sides = [_rule(x + wide * k / series, y, 0.4, high) for k in range(series + 1)]
    return [*sides, _rule(x, y, wide, 0.4), _rule(x, y + high, wide + 0.4, 0.4)]


def _curve(points: Sequence[tuple[float, float]], series: int) -> list[str]:
    """Straight strokes, each a Bézier curve whose control point is its middle."""
    dash, gap = _DASHES[series % len(_DASHES)]
    strokes, travelled = [], 0.0
    for a, b in pairwise(points):
        length = math.dist(a, b)
        if not 0 < length < math.inf:
            continue
        starts = range(int(travelled / (dash + gap)), int((travelled + length) / (dash + gap)) + 1)
        spans = [
            (k * (dash + gap) - travelled, k * (dash + gap) + dash - travelled) for k in starts
        ]
        for start, end in spans if gap else [(0.0, length)]:
            start, end = max(start, 0), min(end, length)
            if start < end:
                shares = (t / length for t in (start, (start + end) / 2, end))
                on = (
                    f"({a[0] + (b[0] - a[0]) * t:.1f},{a[1] + (b[1] - a[1]) * t:.1f})"
                    for t in shares
                )
                strokes.append(rf"\qbezier[{2 + int(2.5 * (end - start))}]{''.join(on)}")
        travelled += length
    lone = [_rule(x - 1, y - 1, 2, 2) for x, y in points if math.isfinite(x + y)] * (not strokes)
    return ["".join(strokes[i : i + 2]) for i in range(0, len(strokes), 2)] + lone


def _rule(x: float, y: float, wide: float, high: float) -> str:
    return _put(x, y, rf"\rule{{{wide:.1f}pt}}{{{high:.1f}pt}}")


def _put(x: float, y: float, content: str) -> str:
    return rf"\put({x:.1f},{y:.1f}){{{content}}}"
