"""Writes the steps that lead from a mechanism's draws to its distribution on one input."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.value import UNITY, ZERO, Value
from dpverify.core.algebra.writing import written
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.proofs.derivation.layout import Remark
from dpverify.proofs.derivation.mechanism_steps import Subject
from dpverify.proofs.derivation.rewriting import constants_first, factored, neat, size
from dpverify.proofs.derivation.runs import sums_of_runs
from dpverify.proofs.derivation.steps import Claim, Context
from dpverify.proofs.mechanisms.survey import DEFAULT_TIMEOUT, in_order
from dpverify.proofs.mechanisms.tracing import Case, runs
from dpverify.symbolic.tracer import Law, WeightedDraw

if TYPE_CHECKING:
    from dpverify.proofs.derivation.derivation import Derivation

#: The most terms that are added up in print, and the most divisions that are worked.
_MAX_TERMS, _MAX_WORKED = 8, 4
#: A normalizer with more nodes than this goes by its name.
_MAX_REPEATED = 22
#: The runs of an input are listed up to this number.
_MAX_RUNS = 200


class LawWriter:
    """Adds steps to `derivation`, in the context that it has so far."""

    def __init__(self, derivation: Derivation, subject: Subject, context: Context) -> None:
        self.d, self.subject, self.context = derivation, subject, context
        self.mechanism, self.at = subject.mechanism, subject.at
        self.setting = subject.setting(context)
        self.timeout = context.timeout or DEFAULT_TIMEOUT
        known = [inputs.respell(x, self.setting.free) for x in context.given]
        signs = [f.relate(f.name(x), ">", f.number(0)) for x in self.setting.free]
        if missing := [x for x in signs if x not in known and _turned(x) not in known]:
            derivation.assume(*missing)

    def _law(
        self, case: Case, law: Law, data: Any, z: str, p: str, on: Formula | None = None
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
            if not direct:
                self._runs(case, masses, data, p, ("The",))
        else:
            self._runs(case, masses, data, p, where)
        self.d.probabilities(self.mechanism, data, masses, title="probability", at=self.at)
        groups = Counter(masses.values())
        if on is None and len(masses) > 1 and len(groups) <= _MAX_TERMS:
            terms = (x if k == 1 else f.mul(f.number(k), x) for x, k in groups.items())
            self._say("As a check, add them up:")
            self.d.step(f.relate(f.add(*terms), "==", f.number(1)), "total probability")
        return masses

    def _runs(
        self, case: Case, masses: dict[Any, Formula], data: Any, p: str, where: tuple[Any, ...]
    ) -> None:
        """Adds up the runs for the first output of each distinct probability, if they are few."""
        lead = (*where, " probability of an output is the sum over the runs that give it")
        sums = sums_of_runs(runs(self.setting, case, data, _MAX_RUNS))
        firsts = {mass: y for y, mass in reversed(masses.items())}
        chosen = [y for y, x in masses.items() if firsts[x] is y and sums.get(y, x) != x]
        if not chosen:
            self._say(*lead, ":")
            return
        self._say(*lead, ". That of a run is the product of the chances of its draws:")
        for name, y in self._named(p, masses, chosen):
            title = f"output {shown(y)}"
            self.d.probability(
                self.mechanism, data, [y], sums[y], name=name, title=title, at=self.at
            )
            self._continue(name, [sums[y]], masses[y], "simplify")
        is_whole = len(chosen[:_MAX_WORKED]) == len(masses)
        self._say("So" if is_whole else "With the others found alike,", " the distribution is:")

    def _named(self, p: str, outputs: Iterable[Any], chosen: list[Any]) -> list[tuple[str, Any]]:
        """A name for the probability of each of the first few `chosen`."""
        numbered = all(type(y) is int and y >= 0 for y in outputs)
        first = enumerate(chosen[:_MAX_WORKED], 1)
        return [(self._fresh(f"{p}_{y if numbered else position}"), y) for position, y in first]

    def _draw(
        self, law: Law, draw: WeightedDraw, data: Any, z: str, p: str, direct: bool
    ) -> dict[Any, Formula]:
        """Weights, normalizer and divisions. Returns the probabilities left in terms of `z`."""
        stated = [*map(_plain, draw.weights)]
        self.d.weights(self.mechanism, data, stated, title="weight", at=self.at)
        whole = self._normalizer(data, z, draw.weights, draw.normalizer)
        if not direct:
            self._say("Each choice has its weight over ", f.name(z), " as its chance.")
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
        chosen = [y for y, weight in weights.items() if firsts[weight] is y]
        self._say("Dividing a weight by ", f.name(z), " gives its probability:")
        value = Normaliser(scope_of(self.d.context_so_far().about([whole]))).value
        for name, y in self._named(p, weights, chosen):
            weight = _plain(weights[y])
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

    def _fresh(self, name: str) -> str:
        """A name that is no parameter, and that no assumption speaks of."""
        taken = {*self.setting.parameters, *f.names_in(*self.context.given)}
        return name if name not in taken else self._fresh(f"{name}_hat")

    def _say(self, *items: Any) -> None:
        self.d.parts.append(Remark(items))


def _plain(value: Value) -> Formula:
    return constants_first(written(value))


def _turned(condition: Formula) -> Formula:
    return f.relate(condition.args[1], "<", condition.args[0])
