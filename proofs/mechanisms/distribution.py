"""`distribution` and `ratio`: a mechanism's closed forms, as SymPy."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.value import ZERO, Value, total
from dpverify.core.algebra.writing import tidy, written
from dpverify.core.deadline import within
from dpverify.core.errors import InputError, NoClosedForm, Undecided
from dpverify.core.formula import INFINITY, Formula
from dpverify.core.neighbours import shown
from dpverify.proofs.display import Displayed
from dpverify.proofs.mechanisms.density_forms import density_form
from dpverify.proofs.mechanisms.evaluating import closed_form, form_at
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.survey import DEFAULT_TIMEOUT, in_order
from dpverify.proofs.mechanisms.tracing import Case, require_complete, trace
from dpverify.symbolic.tracer import WeightedDraw


class Distribution(Displayed, Mapping[Any, Any]):
    """Maps each possible output to its probability, a SymPy expression."""

    def __init__(self, setting: Setting, data: Any, cases: list[Case]) -> None:
        self.setting, self.data, self.cases = setting, data, cases
        self._outputs = dict.fromkeys(in_order({y: 0 for c in cases for y in c.laws[0].masses}))

    def __getitem__(self, output: Any) -> Any:
        if output not in self._outputs:
            raise KeyError(output)
        return self._form(lambda case: self._written(case, case.laws[0].masses.get(output, ZERO)))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._outputs)

    def __len__(self) -> int:
        return len(self._outputs)

    def __repr__(self) -> str:
        lines = [f"{output!r}: {mass}" for output, mass in self.items()]
        lines += [f"{shape!r}: density {form}" for shape, form in self.densities.items()]
        return "{" + ",\n ".join(lines) + "}"

    @property
    def densities(self) -> dict[Any, Any]:
        """For outputs that hold noisy values: each shape, and its density in y1, y2 and so on."""
        shapes = dict.fromkeys(y for case in self.cases for y in case.laws[0].densities)
        free = self.setting.free
        return {
            y: _joined(
                self.setting, self.cases, [density_form(y, x.laws[0], free) for x in self.cases]
            )
            for y in shapes
        }

    @property
    def cross_check(self) -> str:
        """What the numeric engine confirmed."""
        return next(case.cross_check for case in self.cases if case.cross_check)

    def probability(self, event: Any) -> Any:
        """The probability of a predicate on outputs, a set or list of outputs, or one output."""
        if callable(event):
            return self.expectation(lambda output: int(bool(event(output))))
        several = isinstance(event, Collection) and not isinstance(event, tuple | str | bytes)
        return self.expectation(lambda output: int(output in (event if several else [event])))

    def expectation(self, function: Callable[[Any], Any] = lambda output: output) -> Any:
        """The mean of `function(output)`, which is a number or a formula in the parameters."""
        if any(case.has_densities for case in self.cases):
            name = self.setting.mechanism.name
            raise NoClosedForm(f"{name} returns a noisy value; integrate its .densities instead.")
        scores = {output: self._score(function(output)) for output in self}

        def mean(case: Case) -> Formula:
            value = Normaliser(case.region.scope).value
            masses = case.laws[0].masses.items()
            return self._written(case, total(value(scores[y]) * mass for y, mass in masses))

        return self._form(mean)

    @property
    def weights(self) -> tuple[Any, ...]:
        """What the code divided by the normalizer, in the order of its one weighted draw."""
        count = len(self._draw(self.cases[0]).weights)
        return tuple(
            self._form(lambda case, i=i: written(self._draw(case).weights[i]))  # type: ignore[misc]
            for i in range(count)
        )

    @property
    def normalizer(self) -> Any:
        """What the code divided the weights by."""
        return self._form(lambda case: written(self._draw(case).normalizer))

    def _written(self, case: Case, value: Value) -> Formula:
        return _written(self.setting, case, value)

    def _draw(self, case: Case) -> WeightedDraw:
        draws = case.laws[0].draws
        if len(draws) != 1:
            raise InputError(
                f"Weights belong to one weighted draw, rng.choice(..., p=...), but "
                f"{self.setting.mechanism.name} makes {len(draws)} different ones."
            )
        return draws[0]

    def _score(self, value: Any) -> Formula:
        value = value.item() if hasattr(value, "item") else value
        number = int(value) if isinstance(value, bool) else value
        return self.setting.expression(number, "A value to average").substitute(self.setting.at)

    def _form(self, of_case: Callable[[Case], Formula]) -> Any:
        return by_cases(self.setting, self.cases, [of_case(case) for case in self.cases])


def distribution(
    mechanism: Callable[..., Any],
    data: Any,
    *,
    given: Any = (),
    at: Mapping[str, Any] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Distribution:
    """The exact output distribution on `data`. Each parameter is a positive SymPy symbol."""
    setting = Setting(mechanism, given, at)
    cases = _cases(setting, [data], timeout)
    for case in cases:
        for mass in case.laws[0].masses.values() if case.integrals else ():
            _written(setting, case, mass)
    return Distribution(setting, data, cases)


def ratio(
    mechanism: Callable[..., Any],
    a: Any,
    b: Any,
    output: Any,
    *,
    given: Any = (),
    at: Mapping[str, Any] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Any:
    """The probability of `output` on `a` over that on `b`; `oo` if only `a` can give it."""
    setting = Setting(mechanism, given, at)
    cases = _cases(setting, [a, b], timeout)
    output = tuple(output) if isinstance(output, list) else output

    def of_case(case: Case) -> Formula:
        p, q = (law.masses.get(output, ZERO) for law in case.laws)
        if case.has_densities and not (p and q):
            raise NoClosedForm(
                f"{setting.mechanism.name} returns a noisy value; divide the .densities of its "
                "distributions, or ask for worst_case."
            )
        if not (p or q):
            raise InputError(
                f"The output {output!r} is impossible on both {shown(a)} and {shown(b)}"
                + "".join(f", where {condition}" for condition in case.conditions)
                + ", so it has no ratio."
            )
        return _written(setting, case, p / q) if q else ratio_form(p, q)

    return by_cases(setting, cases, [of_case(case) for case in cases])


def by_cases(setting: Setting, cases: Sequence[Case], forms: Sequence[Formula]) -> Any:
    """One SymPy expression that is each form on its case: a `Piecewise` if they differ."""
    from dpverify.core.sympy_bridge import to_sympy

    inexact = any(case.integrals for case in cases)
    pieces = [to_sympy(form, setting.free) for form in forms]
    pieces = [x.n(13) if inexact and x.is_Rational and x.q > 10**6 else x for x in pieces]
    return _joined(setting, cases, pieces)


def _joined(setting: Setting, cases: Sequence[Case], pieces: Sequence[Any]) -> Any:
    import sympy

    from dpverify.core.sympy_bridge import to_sympy

    if len(set(pieces)) == 1:
        return pieces[0]
    where = [sympy.And(*(to_sympy(x, setting.free) for x in case.conditions)) for case in cases]
    return sympy.Piecewise(*zip(pieces, [*where[:-1], True], strict=True))


def ratio_form(p: Value, q: Value) -> Formula:
    return tidy(p / q) if q else INFINITY


def _written(setting: Setting, case: Case, value: Value) -> Formula:
    """The closed form, or with fixed parameters, a decimal where there is none."""
    if setting.free and closed_form(value, case.integrals) is None:
        raise NoClosedForm(
            f"The noise in {setting.mechanism.name} gives no closed form. Fix its parameters with "
            "at= to get numbers."
        )
    try:
        return form_at(value, case.integrals, setting.at)
    except Undecided as problem:
        raise NoClosedForm(f"No closed form for {setting.mechanism.name}: {problem}.") from None


def _cases(setting: Setting, inputs: list[Any], timeout: float | None) -> list[Case]:
    try:
        return within(timeout, lambda: require_complete(trace(setting, inputs)))
    except Undecided as problem:
        raise NoClosedForm(f"No closed form for {setting.mechanism.name}: {problem}.") from None
