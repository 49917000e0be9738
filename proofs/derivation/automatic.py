"""Writes the steps that work a mechanism out. Each is then checked like any other."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.value import UNITY, ZERO, Value
from dpverify.core.algebra.writing import written
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import pairs, shown
from dpverify.core.parse import parse
from dpverify.proofs.derivation import curves, densities
from dpverify.proofs.derivation.layout import Code, Remark
from dpverify.proofs.derivation.mechanism_steps import OfRatios, Subject
from dpverify.proofs.derivation.rewriting import constants_first, factored, neat, product, size
from dpverify.proofs.derivation.steps import Claim, Context, Quantity
from dpverify.proofs.mechanisms.privacy import privacy_of
from dpverify.proofs.mechanisms.survey import DEFAULT_TIMEOUT, Survey, in_order
from dpverify.proofs.mechanisms.tracing import Case, require_complete
from dpverify.proofs.mechanisms.worst import largest_ratio
from dpverify.symbolic.tracer import Law, WeightedDraw

if TYPE_CHECKING:
    from dpverify.proofs.derivation.derivation import Derivation

#: The most terms that are added up in print, and the most divisions that are worked.
_MAX_TERMS, _MAX_WORKED = 8, 4
#: A normalizer with more nodes than this goes by its name.
_MAX_REPEATED = 22


class Writer:
    """Adds to `derivation` the steps for one mechanism, in the context that it has so far."""

    def __init__(self, derivation: Derivation, subject: Subject, context: Context) -> None:
        self.d, self.subject, self.context = derivation, subject, context
        self.mechanism, self.at = subject.mechanism, subject.at
        self.setting = subject.setting(context)
        self.timeout = context.timeout or DEFAULT_TIMEOUT
        known = [inputs.respell(x, self.setting.free) for x in context.given]
        signs = [f.relate(f.name(x), ">", f.number(0)) for x in self.setting.free]
        if missing := [x for x in signs if x not in known and _turned(x) not in known]:
            derivation.assume(*missing)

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
            self._law(case.laws[0], data, "Z", "p")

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
            ps = self._law(case.laws[0], a, "Z", "p", first)
            qs = self._law(case.laws[1], b, "Z_prime", "q", second)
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

    def _law(
        self, law: Law, data: Any, z: str, p: str, on: Formula | None = None
    ) -> dict[Any, Formula]:
        """The steps up to the table of probabilities, which is returned."""
        masses = {y: neat(law.masses[y]) for y in in_order(law.masses)}
        where: tuple[Any, ...] = ("On ", on, ", the") if on else ("The",)
        draw = law.draws[0] if len(law.draws) == 1 else None
        if draw and draw.normalizer != UNITY:
            direct = [w / draw.normalizer for w in draw.weights] == list(law.masses.values())
            makes = "makes one draw," if direct else "draws"
            self._say(*where, f" code {makes} with these weights:")
            if direct:  # The tables keep the order of the weights.
                self.d.table("output", law.masses)
                masses = {y: masses[y] for y in law.masses}
            masses |= self._draw(law, draw, data, self._fresh(z), p, direct)
        else:
            self._say(*where, " probability of an output is the sum over the runs that give it:")
        self.d.probabilities(self.mechanism, data, masses, title="probability", at=self.at)
        groups = Counter(masses.values())
        if on is None and len(masses) > 1 and len(groups) <= _MAX_TERMS:
            terms = (x if k == 1 else f.mul(f.number(k), x) for x, k in groups.items())
            self._say("As a check, add them up:")
            self.d.step(f.relate(f.add(*terms), "==", f.number(1)), "total probability")
        return masses

    def _draw(
        self, law: Law, draw: WeightedDraw, data: Any, z: str, p: str, direct: bool
    ) -> dict[Any, Formula]:
        """Weights, normalizer and divisions. Returns the probabilities left in terms of `z`."""
        stated = [*map(_plain, draw.weights)]
        self.d.weights(self.mechanism, data, stated, title="weight", at=self.at)
        whole = self._normalizer(data, z, draw.weights, draw.normalizer)
        if not direct:
            self._say("Each choice has its weight over ", f.name(z), " as its chance.")
            self._say("Adding up the runs that give each output, the distribution is:")
            return {}
        if size(whole) > _MAX_REPEATED:
            self._say("Dividing each weight by ", f.name(z), " gives the distribution:")
            return {y: f.div(w, f.name(z)) for y, w in zip(law.masses, stated, strict=True)}
        self._divisions(law, data, dict(zip(law.masses, draw.weights, strict=True)), z, whole, p)
        ties = len(set(stated)) < len(stated)
        self._say(
            "Outputs of equal weight are equally likely, so" if ties else "So",
            " the distribution is:",
        )
        return {}

    def _quotient(self, p: Formula, q: Formula, value: Value, case: Case) -> Formula:
        """`value` is p/q. Where both are in terms of their normalizers, so is the quotient."""
        if not set(f.names_in(p, q)) - set(self.setting.free) or not p.kind == q.kind == "div":
            return neat(value)
        weights = Normaliser(case.region.scope).value(f.div(p.args[0], q.args[0]))
        return f.div(product(*[neat(weights)] * (weights != UNITY), q.args[1]), p.args[1])

    def _normalizer(self, data: Any, z: str, weights: Sequence[Value], total: Value) -> Formula:
        listed = f.add(*map(_plain, weights)) if len(weights) <= _MAX_TERMS else _plain(total)
        self._say("It divides them by their sum, the normalizer:")
        self.d.normalizer(self.mechanism, data, listed, name=z, title="add the weights", at=self.at)
        forms = [listed]
        if size(_plain(total)) < size(listed):
            self._continue(z, forms, _plain(total), "collect like terms")
        if (form := factored(total)).kind in ("mul", "pow"):
            self._continue(z, forms, form, "factor")
        return forms[-1]

    def _divisions(
        self, law: Law, data: Any, weights: dict[Any, Value], z: str, whole: Formula, p: str
    ) -> None:
        """Works out weight over normalizer for the first output of each distinct weight."""
        firsts = {weight: y for y, weight in reversed(weights.items())}
        chosen = [y for y, weight in weights.items() if firsts[weight] is y][:_MAX_WORKED]
        numbered = all(type(y) is int and y >= 0 for y in weights)
        self._say("Dividing a weight by ", f.name(z), " gives its probability:")
        value = Normaliser(scope_of(self.d.context_so_far().about([whole]))).value
        for position, y in enumerate(chosen, 1):
            name, weight = self._fresh(f"{p}_{y if numbered else position}"), _plain(weights[y])
            self.d.probability(
                *(self.mechanism, data, [y], f.div(weight, whole)),
                name=name,
                title=f"output {shown(y)}",
                at=self.at,
            )
            result = neat(law.masses[y])
            by = value(result.args[0]) / weights[y] if result.kind == "div" else ZERO
            forms = [f.div(weight, whole)]
            if by.atoms and len(by.top) == len(by.bottom) == 1:
                self._continue(name, forms, result, f"multiply through by {_plain(by)}", _plain(by))
            elif size(result) < size(forms[0]):
                self._continue(name, forms, result, "simplify")

    def _continue(
        self, name: str, forms: list[Formula], form: Formula, why: str, *mentions: Formula
    ) -> None:
        if form not in forms:
            forms.append(form)
            self.d.add(Claim(why, f.relate(f.name(name), "==", form), mentions=mentions))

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

    def _fresh(self, name: str) -> str:
        """A name that is no parameter, and that no assumption speaks of."""
        taken = {*self.setting.parameters, *f.names_in(*self.context.given)}
        return name if name not in taken else self._fresh(f"{name}_hat")

    def _say(self, *items: Any) -> None:
        self.d.parts.append(Remark(items))


def _input(data: Any, name: Formula) -> tuple[Formula | str, ...]:
    """`name = data`: as maths if the data is only numbers."""
    with suppress(InputError):
        formula = parse(shown(data))
        if all(node.kind in ("number", "neg", "tuple") for node in formula.walk()):
            return (f.relate(name, "==", formula),)
    return name, f" = {shown(data)}"


def _plain(value: Value) -> Formula:
    return constants_first(written(value))


def _turned(condition: Formula) -> Formula:
    return f.relate(condition.args[1], "<", condition.args[0])
