"""Holds the symbolic engine's closed forms against the numeric engine."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from flint import arb, ctx

from dpverify.core.algebra.polynomial import Monomial, Poly
from dpverify.core.algebra.value import ZERO, Value, of_term
from dpverify.core.enclose import PRECISIONS, Number, Point, numbers_at
from dpverify.core.errors import InputError, Undecided
from dpverify.core.neighbours import shown
from dpverify.core.running.guards import FloatError
from dpverify.core.running.interrupts import MachineFloat
from dpverify.core.running.mechanism import Raised
from dpverify.core.running.shapes import Observer
from dpverify.numeric.balls import HeldPath, ball_masses
from dpverify.numeric.floats import FloatPath
from dpverify.numeric.sampling import is_implausible, sample
from dpverify.numeric.search import generic_points
from dpverify.proofs.mechanisms.evaluating import AtPoint
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.sieve import Sieve
from dpverify.proofs.mechanisms.sweeping import chunks, swept
from dpverify.proofs.verdict import point_text
from dpverify.symbolic.tracer import Law

if TYPE_CHECKING:
    from dpverify.proofs.mechanisms.tracing import Case, Progress

#: Each input is run at one point at least. Small spaces get all of them, up to this many runs.
POINTS, SPARE_RUNS = 6, 48
SAMPLES, SAMPLED_INPUTS = 600, 4
_RELATIVE, _ABSOLUTE = 1e-8, 1e-11


def compare(setting: Setting, case: Case, inputs: Sequence[Any], report: Progress) -> str:
    """What was confirmed; nothing, if no point of the case is found. Raises on disagreement."""
    points = _points(setting, case, 1 if case.integrals else POINTS)
    stride = 1 if len(inputs) * len(points) <= SPARE_RUNS else len(points)
    readings = [_Reading(point, case) for point in points]
    plan = [
        (turn, chunk)
        for turn in range(len(points))
        for chunk in chunks(range(turn % stride, len(inputs), stride))
    ]
    tasks = [(t, [(inputs[i], readings[t].testable(i)[1]) for i in chunk]) for t, chunk in plan]
    start = partial(_on_floats, [reading.floats for reading in readings])
    results = swept(setting, start, tasks, here=case.has_densities or case.observe is not None)
    sound: list[tuple[_Reading, int]] = []
    for (turn, chunk), found in zip(plan, results, strict=True):
        report("cross-checking", len(sound), len(inputs) * len(points) // stride)
        reading, point = readings[turn], points[turn]
        for i, masses in zip(chunk, found, strict=True):
            if isinstance(masses, dict):
                reading.check(reading.testable(i)[0], masses, inputs[i])
            elif isinstance(masses, FloatError) or isinstance(masses.__cause__, ArithmeticError):
                _require_balls(setting, case, inputs, i, point)
                continue
            elif case.in_place:
                reading.check_held(setting, i, inputs[i])
            else:
                raise Undecided(f"at {point_text(point)}, on floats: {masses}")
            sound.append((reading, i))
    chosen = sound[:: math.ceil(len(sound) / SAMPLED_INPUTS) or 1]
    for seed, (reading, i) in enumerate(chosen):
        reading.check_samples(setting, i, inputs[i], SAMPLES // len(chosen), seed)
    if not points:
        return ""
    samples = f" and {SAMPLES // len(chosen) * len(chosen)} samples" if chosen else ""
    return f"NumPy agrees at {len(points)} point{'s' * (len(points) > 1)}{samples}"


def _on_floats(
    points: list[dict[str, float]], setting: Setting
) -> Callable[[tuple[int, list[tuple[Any, Observer | None]]]], list[dict[Any, float] | Exception]]:
    """Gives the masses of some inputs at one of the points, or why floats cannot give them."""
    paths: dict[int, FloatPath] = {}

    def masses_of(task: tuple[int, list[tuple[Any, Observer | None]]]) -> list[Any]:
        (turn, runs), found = task, list[Any]()
        with setting.guards.watching():
            if turn not in paths:
                paths[turn] = FloatPath(setting.guards, setting.arguments(points[turn]))
            for data, observe in runs:
                try:
                    found.append(paths[turn].masses(data, observe))
                except (FloatError, MachineFloat, Raised) as problem:
                    found.append(problem)
        return found

    return masses_of


def _require_balls(setting: Setting, case: Case, inputs: Sequence[Any], i: int, at: Point) -> None:
    if case.laws[i].densities or not any(agreeing_balls(setting, case, inputs, [i], at)):
        raise Undecided(
            f"at {point_text(at)} on data={shown(inputs[i])}, floats overflow or underflow, and "
            "ball arithmetic does not confirm the closed forms"
        )


def agreeing_balls(
    setting: Setting, case: Case, inputs: Sequence[Any], which: Sequence[int], point: Point
) -> Iterator[list[dict[Any, Number]]]:
    """Runs on balls at rising precision, where they are tight and meet the closed forms.

    The precision stays in force while the caller looks at each.
    """
    for effort, bits in enumerate(PRECISIONS[1:]):
        with ctx.workprec(bits):
            values, at = numbers_at(point), AtPoint(point, case.integrals, effort)
            try:
                found = ball_masses(
                    setting.guards,
                    setting.arguments(values),
                    [inputs[i] for i in which],
                    case.in_place,
                    case.observe,
                )
            except (Undecided, Raised):
                continue
            differences = (
                arb(masses.get(y, 0) - at.ball(case.laws[i].masses.get(y, ZERO)))
                for i, masses in zip(which, found, strict=True)
                for y in {**masses, **case.laws[i].masses}
            )
            if all(gap.contains(0) and gap.rad() < _ABSOLUTE for gap in differences):
                yield found


def blame(setting: Setting, case: Case, data: Any, raised: Raised) -> Exception:
    """Bad input if the mechanism fails on floats too; otherwise a limit of the symbols."""
    for point in _points(setting, case, 1):
        values = setting.arguments(_Reading(point, case).floats)
        try:
            sample(setting.guards, values, data, SAMPLES, 0)
            if not isinstance(raised.__cause__, TypeError | AttributeError):
                with setting.guards.watching():
                    FloatPath(setting.guards, values).masses(data, lambda _: None)
        except Raised as real:
            at = f" (at {point_text(point)})" * bool(point)
            fix = " If that range is not meant, exclude it with given." * bool(case.conditions)
            return InputError(f"{real}{at}.{fix}")
    return Undecided(f"{raised.place}: this cannot be run on exact values ({raised.error})")


def _points(setting: Setting, case: Case, count: int) -> list[Point]:
    found = generic_points([*setting.conditions, *case.conditions], setting.free, count)
    return [setting.completed(point) for point in found]


class _Reading:
    """Closed forms as floats at one point."""

    def __init__(self, point: Point, case: Case) -> None:
        self._point, self._case = point, case
        self._at = AtPoint(point, case.integrals)
        self.floats = {name: float(arb(value)) for name, value in self._at.numbers.items()}
        self._known: dict[Monomial | Poly, float] = {}
        self._sieved: dict[int, tuple[Law, Observer]] = {}

    def testable(self, i: int) -> tuple[Law, Observer | None]:
        """A law with finitely many outputs for input i, and what makes them from the real ones."""
        law = self._case.laws[i]
        if not law.densities:
            return law, self._case.observe
        if i not in self._sieved:
            sieve = Sieve(law, self._at)
            self._sieved[i] = sieve.law(), sieve
        return self._sieved[i]

    def check_held(self, setting: Setting, i: int, data: Any) -> None:
        """For a mechanism that puts noise into its float arrays, which floats cannot hold."""
        law, observe = self.testable(i)
        with ctx.workprec(PRECISIONS[1]):
            values = setting.arguments(numbers_at(self._point))
            try:
                (masses,) = ball_masses(setting.guards, values, [data], True, observe, HeldPath)
            except Raised as problem:
                raise Undecided(f"at {point_text(self._point)}, on balls: {problem}") from None
        self.check(law, {y: float(arb(mass)) for y, mass in masses.items()}, data)

    def check(self, law: Law, masses: dict[Any, float], data: Any) -> None:
        for output in {**law.masses, **masses}:
            exact, found = law.masses.get(output, ZERO), masses.get(output, 0.0)
            if not (_close(self.quick(exact), found) or _close(self.careful(exact), found)):
                raise self._disagreement(exact, output, data, f"NumPy gives {found:.12g}")

    def check_samples(self, setting: Setting, i: int, data: Any, count: int, seed: int) -> None:
        (law, observe), values = self.testable(i), setting.arguments(self.floats)
        try:
            counts = sample(setting.guards, values, data, count, seed, observe)
        except Raised as problem:
            raise InputError(f"{problem}, with a real Generator.") from None
        for output in {**law.masses, **counts}:
            exact, hits = law.masses.get(output, ZERO), counts[output]
            if all(is_implausible(hits, count, read(exact)) for read in (self.quick, self.careful)):
                seen = f"a real Generator gave it {hits} times in {count}"
                raise self._disagreement(exact, output, data, seen)

    def quick(self, value: Value) -> float:
        """In float arithmetic, which may cancel. Zero where it overflows."""
        try:
            result = self._sum(value.top) / self._sum(value.bottom)
        except ArithmeticError:
            return 0.0
        return result if math.isfinite(result) else 0.0

    def careful(self, value: Value) -> float:
        for bits in PRECISIONS[1:]:
            with ctx.workprec(bits):
                ball = arb(AtPoint(self._point, self._case.integrals).ball(value))
            if ball.rad() < _ABSOLUTE / 10:
                break
        return float(ball)

    def _sum(self, p: Poly) -> float:
        known = self._known
        if p not in known:
            for m, _ in p:
                if m not in known:
                    known[m] = self._at.estimate(of_term(m))
            known[p] = sum([c * known[m] for m, c in p])
        return known[p]

    def _disagreement(self, exact: Value, output: Any, data: Any, other: str) -> Undecided:
        at = f" at {point_text(self._point)}" * bool(self._point)
        return Undecided(
            f"the two engines disagree on data={shown(data)}{at}: the closed form gives output "
            f"{output!r} probability {self.careful(exact):.12g}, but {other}"
        )


def _close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=_RELATIVE, abs_tol=_ABSOLUTE)
