"""The figures of a privacy analysis. Their numbers are estimates, for the eye only."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from flint import arb, ctx

from dpverify.core import formula as f
from dpverify.core.algebra.value import ZERO
from dpverify.core.algebra.writing import written
from dpverify.core.enclose import Point, enclose, holds, numbers_at
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.core.typeset.symbols import as_text
from dpverify.proofs.derivation.layout import Figure
from dpverify.proofs.mechanisms.delta import delta_curve
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.mechanisms.worst import WorstCase

_POINTS, _MAX_BARS = 40, 32


def estimate(formula: Formula, point: Point) -> float:
    with ctx.workprec(256):
        return float(arb(enclose(formula, numbers_at(point))))


def at_text(point: Point) -> str:
    values = ", ".join(f"{as_text(name)} = {value}" for name, value in point.items())
    return f" at {values}" * bool(point)


def distributions(survey: Survey, point: Point) -> list[Figure]:
    """The two inputs of a surveyed pair side by side, unless they have too many outputs."""
    inside = [
        c for c in survey.cases if not c.failure and all(holds(x, point) for x in c.conditions)
    ]
    if not (inside and survey.is_finite) or len(survey.outputs) > _MAX_BARS:
        return []
    series = tuple(
        (
            f"on {shown(data)}",
            tuple(estimate(written(law.masses.get(y, ZERO)), point) for y in survey.outputs),
        )
        for data, law in zip(survey.inputs, inside[0].laws, strict=True)
    )
    caption = f"The two output distributions{at_text(survey.setting.completed(point))}."
    outputs = tuple(map(shown, survey.outputs))
    return [Figure(caption, outputs, series, "output", "probability", name="distributions")]


def losses(setting: Setting, ratio: Any, name: str, values: Sequence[Fraction]) -> list[float]:
    """The log of the SymPy `ratio` as `name` varies; NaN outside the setting's range."""
    import sympy

    found = []
    for value in values:
        point = {**setting.witness, name: f.number(value)}
        there = {x: sympy.sympify(point[x.name]) for x in ratio.free_symbols}
        inside = all(holds(condition, point) for condition in setting.conditions)
        found.append(float(sympy.log(ratio.xreplace(there).evalf(30))) if inside else math.nan)
    return found


def loss_against_bound(
    setting: Setting, worst: WorstCase, bound: Formula | None, point: Point
) -> list[Figure]:
    """The log of the worst ratio against a parameter, on a range that takes in `point`."""
    if not worst.verdict:
        return []
    ratio, over = worst.ratio, "on this pair" if worst.verdict.pairs == 2 else "over all pairs"
    used = {symbol.name for symbol in ratio.free_symbols}
    name = next((x for x in setting.free if x in used), None)
    if name is None:
        return []
    reach = max(estimate(at[name], {}) for at in (point, setting.witness))
    ends = [Fraction(f"{k * reach:.1g}") for k in (4, 2, 1.5, 1)]

    def inside(value: Fraction) -> bool:
        there = {**setting.witness, name: f.number(value)}
        return all(holds(condition, there) for condition in setting.conditions)

    end = next((x for x in ends if inside(x * Fraction(99, 100))), ends[-2])
    grid = [end * k / _POINTS for k in range(1, _POINTS + 1) if inside(end * k / _POINTS)]
    if len(grid) < 2:
        return []
    series = [("worst privacy loss", tuple(losses(setting, ratio, name, grid)))]
    if bound is not None:
        points = (setting.completed({**setting.witness, name: f.number(x)}) for x in grid)
        series.append(("claimed bound", tuple(estimate(bound, there) for there in points)))
    others = {x: v for x, v in setting.completed(setting.witness).items() if x != name}
    caption = f"The worst privacy loss {over}{at_text(others)}: the log of the worst ratio."
    xs = tuple(map(float, grid))
    return [Figure(caption, xs, tuple(series), as_text(name), "privacy loss", name="loss")]


def least_delta(survey: Survey, timeout: float | None) -> list[Figure]:
    """The (epsilon, delta) curve, if there is one."""
    try:
        curve = delta_curve(survey, timeout=timeout)
    except Undecided:
        return []
    if not curve:
        return []
    at = at_text(survey.setting.completed(survey.setting.witness))
    caption = f"The least δ that goes with each privacy level{at and ', for the mechanism'}{at}."
    xs, series = tuple(x.epsilon for x in curve), (("least δ", tuple(x.upper for x in curve)),)
    return [Figure(caption, xs, series, "privacy level", "δ", name="delta")]
