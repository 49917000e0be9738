"""Writes the steps that work a mechanism out. Each is then checked like any other."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.value import UNITY, Value
from dpverify.core.algebra.writing import written
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import pairs, shown
from dpverify.core.parse import parse
from dpverify.proofs.derivation import curves, densities
from dpverify.proofs.derivation.laws import LawWriter
from dpverify.proofs.derivation.layout import Code
from dpverify.proofs.derivation.mechanism_steps import OfRatios
from dpverify.proofs.derivation.rewriting import constants_first, neat, product
from dpverify.proofs.derivation.steps import Quantity
from dpverify.proofs.mechanisms.privacy import privacy_of
from dpverify.proofs.mechanisms.survey import Survey, in_order
from dpverify.proofs.mechanisms.tracing import Case, require_complete
from dpverify.proofs.mechanisms.worst import largest_ratio
from dpverify.symbolic.tracer import Law


class Writer(LawWriter):
    """Works out one mechanism, on one input or on an adjacent pair."""

    def one_input(self, data: Any) -> None:
        cases = self.subject.law(self.context, data).cases
        noisy = any(case.has_densities for case in cases)
        if any(case.integrals for case in cases) or noisy and len(cases) > 1:
            raise Undecided(
                "its noise gives no single closed form to work out. "
                "Compare two inputs to check a bound"
            )
        self._say(
            "We run ",
            *self._name(),
            " on ",
            *_input(data, f.name(self._fresh("D"))),
            ".",
        )
        if noisy:
            self._densities(data, cases[0].laws[0])
            return
        for case in self._each(cases):
            self._law(case, case.laws[0], data, "Z", "p")

    def _densities(self, data: Any, law: Law) -> None:
        """The outputs that have a probability of their own, and the density of the others."""
        if law.masses:
            self._say("These outputs have a probability of their own:")
            masses = {y: neat(law.masses[y]) for y in in_order(law.masses)}
            self.d.probabilities(self.mechanism, data, masses, title="probability", at=self.at)
        found = self.subject.law(self.context, data)
        self.d.parts += densities.parts(self.subject, data, found, self._fresh)

    def pair(self, a: Any, b: Any, epsilon: Any, delta: Any) -> None:
        """Both distributions and their ratios, then the bound and the figures."""
        space = pairs([(a, b)])
        survey = self.subject.survey(self.context, space)
        bound = None if epsilon is None else self.setting.expression(epsilon, "epsilon")
        worst = self.subject.worst(self.context, space)
        if bound is None and worst.verdict:
            bound = self._linear_bound(survey, worst.ratio)
        pure = inputs.as_expression(delta, "delta") == f.number(0)
        if survey.is_finite:
            self.ratios(survey, bound if pure else None)
        else:
            self._say("We run ", *self._name(), f" on the inputs {shown(a)} and {shown(b)}.")
        if bound is not None:
            self.d.private(self.mechanism, space, bound, delta, at=self.at)
        elif not worst.verdict:
            raise Undecided(worst.verdict.reason)
        elif len(survey.cases) == 1:
            ratio = constants_first(inputs.as_formula(worst.ratio))
            self.d.worst_ratio(self.mechanism, space, ratio, at=self.at)
        self.d.plot_pair(self.mechanism, a, b, at=self.at)
        self.d.plot_loss(self.mechanism, space, bound, at=self.at)

    def ratios(self, survey: Survey, bound: Formula | None) -> None:
        """The distributions on a surveyed pair, each output's ratio, and the largest of them."""
        a, b = survey.inputs
        first, second = (f.name(self._fresh(x)) for x in ("D", "D_prime"))
        self._say(
            *("We run ", *self._name(), " on the inputs ", *_input(a, first)),
            *(" and ", *_input(b, second), "."),
        )
        for case in self._each(require_complete(survey.tree)):
            ps = self._law(case, case.laws[0], a, "Z", "p", first)
            qs = self._law(case, case.laws[1], b, "Z_prime", "q", second)
            both = [y for y in ps if y in qs]
            if both:
                self._say("Dividing each probability on ", first, " by that on ", second, " gives:")
                values = {y: case.laws[0].masses[y] / case.laws[1].masses[y] for y in both}
                found = (self._quotient(ps[y], qs[y], values[y], case) for y in both)
                stated = Formula("tuple", tuple(found))
                self.d.add(Quantity("ratio", stated, OfRatios(self.subject, a, b, tuple(both))))
            comparison = largest_ratio(survey, case)
            above, below = (survey.inputs[i] for i in comparison[:2])
            output, (p, q) = survey.outputs[comparison[2]], survey.masses(case, comparison)
            top, bottom = (first, second) if comparison[0] == 0 else (second, first)
            if not q:
                self._say(
                    f"Output {shown(output)} is possible on ", top, " but not on ", bottom, "."
                )
                continue
            self._say(f"Consider output {shown(output)}, on ", top, " against ", bottom, ":")
            sides = (ps[output], qs[output])[:: -1 if comparison[0] else 1]
            name, quotient = self._fresh("R"), f.div(*sides)
            self.d.ratio(
                *(self.mechanism, above, below, output, quotient),
                name=name,
                title="divide the probabilities",
                at=self.at,
            )
            self._continue(
                name, [quotient], self._quotient(sides[0], sides[1], p / q, case), "simplify"
            )
            if bound is not None:
                self._bound(f.name(name), f.call("exp", bound.substitute(self.setting.at)))

    def _quotient(self, p: Formula, q: Formula, value: Value, case: Case) -> Formula:
        """`value` is p/q. Where both are in terms of their normalizers, so is the quotient."""
        if not set(f.names_in(p, q)) - set(self.setting.free) or not p.kind == q.kind == "div":
            return neat(value)
        weights = Normaliser(case.region.scope).value(f.div(p.args[0], q.args[0]))
        return f.div(product(*[neat(weights)] * (weights != UNITY), q.args[1]), p.args[1])

    def _bound(self, ratio: Formula, bound: Formula) -> None:
        """The comparison with the bound, whichever way round can be proved for the whole range."""
        context = self.d.context_so_far(self.context.timeout)
        for sign, why in (("<=", "within the bound"), (">", "above the bound")):
            if context.prove(claim := f.relate(ratio, sign, bound))[0]:
                self.d.step(claim, why)
                return

    def _linear_bound(self, survey: Survey, ratio: Any) -> Formula | None:
        """The least simple multiple of the one parameter that is proved to bound the loss."""
        if len(self.setting.free) != 1:
            return None
        (name,), grid = self.setting.free, [Fraction(2) ** k for k in range(-12, 11)]
        losses = curves.losses(self.setting, ratio, name, grid)
        slope = max((y / x for x, y in zip(grid, losses, strict=True) if y == y), default=math.inf)
        if not 0 < slope < 100:
            return None
        for c in sorted({Fraction(math.ceil(slope * q - 1e-9), q) for q in (1, 2, 3, 4, 8)}):
            scope = Normaliser(survey.cases[0].region.scope)
            bound = written(scope.value(f.mul(f.number(c), f.name(name))))
            if privacy_of(survey, bound, 0, self.timeout):
                return bound
        return None

    def _each(self, cases: Sequence[Case]) -> Iterator[Case]:
        """A section for each part of the range. They keep the conditions of one that they end."""
        outside = self.context.outside
        kept = self.context.given[len(outside[0]) :] if outside else []
        for position, case in enumerate(cases, 1):
            if len(cases) > 1:
                self.d.section(f"Case {position}", given=[*kept, *case.conditions])
            yield case
        if len(cases) > 1:
            self.d.section("In every case", given=kept)

    def _name(self) -> tuple[Any, ...]:
        at = curves.at_text(self.setting.at)
        return Code(self.setting.mechanism.name), f"{at and ','}{at}{at and ','}"


def _input(data: Any, name: Formula) -> tuple[Formula | str, ...]:
    """`name = data`: as maths if the data is only numbers."""
    with suppress(InputError):
        formula = parse(shown(data))
        if all(node.kind in ("number", "neg", "tuple") for node in formula.walk()):
            return (f.relate(name, "==", formula),)
    return name, f" = {shown(data)}"
