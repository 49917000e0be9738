"""The parts of a derivation that arrange it on the page. Nothing in them is checked."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from dpverify.core.errors import InputError
from dpverify.core.formula import Formula


@dataclass(frozen=True)
class Section:
    """A heading. With conditions it is a case: they, and what it defines, end with it."""

    title: str
    conditions: tuple[Formula, ...] = ()


@dataclass(frozen=True)
class Code:
    """A name from a program, within a sentence."""

    text: str


@dataclass(frozen=True)
class Remark:
    """A sentence that dpverify wrote. Its strings are plain text, whatever they hold."""

    items: tuple[str | Formula | Code, ...]


@dataclass(frozen=True)
class Labels:
    """Says what the components stand for in the run of tuple-valued steps that follows."""

    heading: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Figure:
    """Series of numbers against `x`: lines over numbers, or bars over names.

    `caption` is prose. A value that is not finite leaves a gap.
    """

    caption: str
    x: tuple[float, ...] | tuple[str, ...]
    series: tuple[tuple[str, tuple[float, ...]], ...]
    x_label: str = ""
    y_label: str = ""
    log_x: bool = False
    log_y: bool = False
    #: Gives the figure its LaTeX label and the name of its file.
    name: str = ""

    @property
    def is_bars(self) -> bool:
        return isinstance(self.x[0], str)


def figure(
    caption: str, x: Iterable[Any], series: Mapping[str, Iterable[Any]], **options: Any
) -> Figure:
    """A `Figure` from a user's values, which are checked."""
    points = tuple(x)
    named = any(isinstance(point, str) for point in points)
    places: Any = tuple(map(str, points)) if named else _numbers(points, "x")
    lines = tuple((str(label), _numbers(values, label)) for label, values in series.items())
    if not (places and lines):
        raise InputError("A figure needs at least one x value and one series.")
    for label, values in lines:
        if len(values) != len(places):
            raise InputError(f"{label!r} has {len(values)} values, but x has {len(places)}.")
    kinds = {"x_label": str, "y_label": str, "name": str, "log_x": bool, "log_y": bool}
    for name in sorted(options.keys() - kinds.keys()):
        raise InputError(f"A figure has no option {name}. Its options are {', '.join(kinds)}.")
    return Figure(str(caption), places, lines, **{k: kinds[k](v) for k, v in options.items()})


def _numbers(values: Iterable[Any], role: str) -> tuple[float, ...]:
    try:
        return tuple(math.nan if value is None else float(value) for value in values)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The figure's values for {role!r} must be numbers: {error}.") from None
