"""The least delta at a given epsilon, and the curve that joins them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from dpverify.core import formula as f
from dpverify.core.algebra.functions import exp
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value
from dpverify.core.boxes import RealSpace
from dpverify.core.deadline import within
from dpverify.core.errors import InputError, NoClosedForm, Undecided
from dpverify.core.floats import float_formula
from dpverify.core.formula import Formula
from dpverify.core.neighbours import Neighbours
from dpverify.proofs.checker.densities import Densities
from dpverify.proofs.checker.forms import law_pairs
from dpverify.proofs.checker.losses import Losses
from dpverify.proofs.mechanisms.evaluating import AtPoint, short
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.survey import DEFAULT_TIMEOUT, Survey
from dpverify.proofs.mechanisms.tracing import Case, require_complete

_CURVE_POINTS = 41
#: The default curve ends where delta is this small, or has stopped falling.
_NEGLIGIBLE = 1e-9
_MAX_DOUBLINGS = 7


class SmallestDelta(NamedTuple):
    """The least delta lies between these floats, which are rounded outward."""

    lower: float
    upper: float


class CurvePoint(NamedTuple):
    epsilon: float
    lower: float
    upper: float


def smallest_delta(
    mechanism: Callable[..., Any],
    neighbours: Neighbours,
    epsilon: Any,
    *,
    at: Mapping[str, Any] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> SmallestDelta:
    """Enclose the least delta for which `mechanism` is (epsilon, delta)-private at `at`."""
    survey = Survey(setting := Setting(mechanism, (), at), neighbours)
    if setting.free:
        name = setting.free[0]
        raise InputError(f'smallest_delta needs a value for {name}, as in at={{"{name}": 1}}.')
    bound = setting.expression(epsilon, "epsilon").substitute(setting.at)
    return _limited(survey, timeout, lambda: least_delta(survey)(bound))  # type: ignore[no-any-return]


def delta_curve(
    survey: Survey, epsilons: Sequence[float] | None = None, timeout: float | None = DEFAULT_TIMEOUT
) -> list[CurvePoint]:
    """The least delta at each epsilon. Parameters that are not fixed take the witness's values."""

    def work() -> list[CurvePoint]:
        setting = survey.setting
        there = survey.at(setting.completed(setting.witness)) if setting.free else survey
        least = least_delta(there)
        at = lambda x: CurvePoint(float(x), *least(float_formula(float(short(x, 12)))))  # noqa: E731
        return [*map(at, _span(at) if epsilons is None else epsilons)]

    return _limited(survey, timeout, work)  # type: ignore[no-any-return]


def _span(at: Callable[[float], CurvePoint]) -> list[float]:
    """From zero to a round number a little past the point at which the curve levels off."""
    floor = at(2.0**_MAX_DOUBLINGS).upper + _NEGLIGIBLE
    ends = (m * 10.0**k for k in range(-4, 3) for m in (1, 1.5, 2, 3, 4, 6, 8))
    end = next((x for x in ends if at(0.95 * x).upper <= floor), 2.0**_MAX_DOUBLINGS)
    return [float(short(end * i / (_CURVE_POINTS - 1))) for i in range(_CURVE_POINTS)]


def _limited(survey: Survey, timeout: float | None, work: Callable[[], Any]) -> Any:
    try:
        return within(timeout, work)
    except Undecided as problem:
        name = survey.setting.mechanism.name
        raise NoClosedForm(f"The least delta of {name} is not known: {problem}.") from None


def least_delta(survey: Survey) -> Callable[[Formula], SmallestDelta]:
    """With fixed parameters there is one case, unless an inexact float leaves several open."""
    if isinstance(survey.space, RealSpace):
        from dpverify.proofs.mechanisms.real_records import extremes

        return extremes.least_delta(survey)
    cases = require_complete(survey.tree)
    survey.require_disjoint()
    parts = [(_of_densities if x.has_densities else _of_masses)(survey, x) for x in cases]

    def least(epsilon: Formula) -> SmallestDelta:
        lowers, uppers = zip(*(part(epsilon) for part in parts), strict=True)
        return SmallestDelta(max(0.0, min(lowers)), min(1.0, max(uppers)))

    return least


def _of_masses(survey: Survey, case: Case) -> Callable[[Formula], tuple[float, float]]:
    at, position = AtPoint(survey.setting.at, case.integrals), survey.positions
    known: dict[Value, tuple[float, float]] = {}
    kinds: dict[frozenset[Any], int] = {}
    inputs = [kinds.setdefault(frozenset(law.masses.items()), len(kinds)) for law in case.laws]
    table = np.zeros((len(kinds), len(position), 2))
    for law, i in kinds.items():
        for output, mass in law:
            if mass not in known:
                known[mass] = _outward(at.ball(mass))
            table[i, position[output]] = known[mass]
    low, high = np.maximum(table[..., 0], 0), table[..., 1]
    pairs = np.array([(inputs[a], inputs[b]) for a, b in law_pairs(inputs, survey.space)])
    chunks = np.array_split(pairs, 1 + pairs.size * len(position) // 2_000_000)

    def excess(p: Any, q: Any, bound: float, way: int) -> float:
        """Each product, difference and sum is off by at most one part in 2**53; push it `way`."""
        nudge = way * 2.0**-51
        with np.errstate(all="ignore"):
            taken = np.where(q > 0, bound * q, 0) * (1 - nudge)
        sums = (np.maximum(p[x[:, 0]] - taken[x[:, 1]], 0).sum(axis=1).max() for x in chunks)
        return float(max(sums)) * (1 + nudge * (len(position) + 1))

    def least(epsilon: Formula) -> tuple[float, float]:
        small, large = _outward(at.ball(f.call("exp", epsilon)))
        return excess(low, high, large, -1), excess(high, low, small, 1)

    return least


def _of_densities(survey: Survey, case: Case) -> Callable[[Formula], tuple[float, float]]:
    forms: Densities = survey.forms(case)  # type: ignore[assignment]
    losses, at = Losses(forms), AtPoint({})
    distinct = {
        tuple(forms.contrast(a, b, y) for y in forms.laws[a]): (a, b)
        for a, b in law_pairs(forms.kinds, survey.space)
    }

    def excess(a: int, b: int, epsilon: Value) -> Any:
        found, bound = arb(0), exp(epsilon)
        corners = forms.corners(a, b)
        over = (y for y, x in corners if not evident(bound * x.q - x.p, ">=", forms.scope))
        for shape in dict.fromkeys(over):
            options = losses.options(a, b, shape, epsilon)
            first, *rest = (arb(at.ball(option.amount)) for option in options)
            for other in rest:  # Options with facts are left only where a float is inexact.
                first = first.union(other) if options[0].facts else first.max(other)
            found += first
        return found

    def least(epsilon: Formula) -> tuple[float, float]:
        value = forms.value(str(epsilon))
        lowers, uppers = zip(*(_outward(excess(*x, value)) for x in distinct.values()), strict=True)
        return max(lowers), max(uppers)

    return least


def _outward(number: Any) -> tuple[float, float]:
    ball = arb(number)
    if not ball.is_finite():
        raise Undecided("a probability or the bound is undefined")
    low, high = float(ball.lower()), float(ball.upper())
    return (
        low if low <= ball else math.nextafter(low, -math.inf),
        high if high >= ball else math.nextafter(high, math.inf),
    )
