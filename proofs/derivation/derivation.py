"""`Derivation`: what an author writes, line by line."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.errors import Undecided
from dpverify.core.neighbours import Neighbours, pairs, shown
from dpverify.proofs.derivation import curves
from dpverify.proofs.derivation import mechanism_steps as of
from dpverify.proofs.derivation.automatic import Writer
from dpverify.proofs.derivation.layout import Figure
from dpverify.proofs.derivation.mechanism_steps import Subject
from dpverify.proofs.derivation.notes import Notes
from dpverify.proofs.derivation.steps import (
    Context,
    Sketch,
    Unfinished,
)
from dpverify.proofs.display import Displayed, reports

Mechanism = Callable[..., Any]
Values = Mapping[str, Any] | None


class Derivation(Notes, Displayed):
    """Prose and checked steps. Nothing is checked until it is verified or typeset.

    Each method adds a part. `stated` is the value that the text asserts: it is compared with
    the one derived. `name` lets later formulas use the derived value. `symbols` maps
    variables to the LaTeX that they print as.
    """

    def work_out(
        self, mechanism: Mechanism, data: Any, *, at: Values = None, timeout: float | None = None
    ) -> None:
        """Run the mechanism now, and write the steps from its weights to its probabilities."""
        self._write(Subject(mechanism, at), timeout, lambda writer: writer.one_input(data))

    def compare(
        self,
        mechanism: Mechanism,
        a: Any,
        b: Any,
        epsilon: Any = None,
        delta: Any = 0,
        *,
        at: Values = None,
        timeout: float | None = None,
    ) -> None:
        """As `work_out` on both inputs, and then the ratios and the bound, found if not given."""
        self._write(
            Subject(mechanism, at), timeout, lambda writer: writer.pair(a, b, epsilon, delta)
        )

    def weights(
        self, mechanism: Mechanism, data: Any, stated: Any, *, title: str = "", at: Values = None
    ) -> None:
        """The weights of the mechanism's one weighted draw."""
        derive = of.OfLaw(
            Subject(mechanism, at),
            data,
            lambda law: law.weights,
            lambda law: of.labelled("choice", range(len(law.weights))),
        )
        self._quantity(title or f"the weights on {shown(data)}", stated, derive)

    def normalizer(
        self,
        mechanism: Mechanism,
        data: Any,
        stated: Any,
        *,
        name: str | None = "Z",
        title: str = "",
        at: Values = None,
    ) -> None:
        """What the mechanism divides its weights by."""
        derive = of.OfLaw(Subject(mechanism, at), data, lambda law: law.normalizer)
        self._quantity(title or f"the normalizer on {shown(data)}", stated, derive, name)

    def probabilities(
        self, mechanism: Mechanism, data: Any, stated: Any, *, title: str = "", at: Values = None
    ) -> None:
        """A mapping from outputs to probabilities, or a tuple for all outputs in sorted order."""
        outputs = list(stated) if isinstance(stated, Mapping) else None
        derive = of.OfLaw(
            Subject(mechanism, at),
            data,
            lambda law: of.masses(law, outputs or law),
            lambda law: of.labelled("output", outputs or law),
        )
        values = list(stated.values()) if outputs else stated
        self._quantity(title or f"the probabilities on {shown(data)}", values, derive)

    def probability(
        self,
        mechanism: Mechanism,
        data: Any,
        event: Any,
        stated: Any,
        *,
        name: str | None = None,
        title: str = "",
        at: Values = None,
    ) -> None:
        """The probability of one output, a set of outputs or a predicate on them."""
        derive = of.OfLaw(Subject(mechanism, at), data, lambda law: law.probability(event))
        what = "the event" if callable(event) else shown(event)
        self._quantity(title or f"the probability of {what} on {shown(data)}", stated, derive, name)

    def ratio(
        self,
        mechanism: Mechanism,
        a: Any,
        b: Any,
        output: Any,
        stated: Any,
        *,
        name: str | None = None,
        title: str = "",
        at: Values = None,
    ) -> None:
        """The probability of `output` on `a` over that on `b`."""
        title = title or f"the ratio for output {shown(output)} on {shown(a)} against {shown(b)}"
        self._quantity(title, stated, of.OfPair(Subject(mechanism, at), a, b, output), name)

    def pair_count(self, neighbours: Neighbours, stated: Any, *, title: str = "") -> None:
        """The number of ordered adjacent pairs."""
        self._quantity(
            title or "ordered adjacent pairs", stated, lambda _: of.pair_count(neighbours)
        )

    def private(
        self,
        mechanism: Mechanism,
        neighbours: Neighbours,
        epsilon: Any,
        delta: Any = 0,
        *,
        title: str = "",
        at: Values = None,
    ) -> None:
        """As `check_privacy`."""
        bound, slack = (
            inputs.as_expression(epsilon, "epsilon"),
            inputs.as_expression(delta, "delta"),
        )
        self.add(of.Private(title, bound, Subject(mechanism, at), neighbours, slack))

    def not_private(
        self,
        mechanism: Mechanism,
        neighbours: Neighbours,
        epsilon: Any,
        *,
        always: bool = False,
        title: str = "",
        at: Values = None,
    ) -> None:
        """The bound fails for some parameter value, or with `always` for every one."""
        bound = inputs.as_expression(epsilon, "epsilon")
        self.add(of.NotPrivate(title, bound, Subject(mechanism, at), neighbours, always))

    def worst_ratio(
        self,
        mechanism: Mechanism,
        neighbours: Neighbours,
        stated: Any,
        *,
        title: str = "",
        at: Values = None,
    ) -> None:
        """As `worst_case`."""
        ratio = inputs.as_expression(stated, "The worst ratio")
        self.add(of.WorstRatio(title, ratio, Subject(mechanism, at), neighbours))

    def plot_pair(self, mechanism: Mechanism, a: Any, b: Any, *, at: Values = None) -> None:
        """A figure of the two inputs' distributions, side by side."""
        subject, space = Subject(mechanism, at), pairs([(a, b)])

        def draw(context: Context) -> list[Figure]:
            survey = subject.survey(context, space)
            return curves.distributions(survey, survey.setting.witness)

        self.parts.append(Sketch(draw))

    def plot_loss(
        self,
        mechanism: Mechanism,
        neighbours: Neighbours,
        epsilon: Any = None,
        *,
        at: Values = None,
    ) -> None:
        """A figure of the worst privacy loss against the parameter, beside the bound."""
        subject = Subject(mechanism, at)
        stated = None if epsilon is None else inputs.as_expression(epsilon, "epsilon")

        def draw(context: Context) -> list[Figure]:
            setting, worst = subject.setting(context), subject.worst(context, neighbours)
            bound = stated and setting.expression(context.expand(stated), "epsilon")
            return curves.loss_against_bound(setting, worst, bound, setting.witness)

        self.parts.append(Sketch(draw))

    def to_latex(self, **options: Any) -> str:
        """A standalone document, or with `fragment=True` one for `\\input`. Options as `save`."""
        return str(reports().typeset(self, "tex", **options))

    def to_markdown(self, **options: Any) -> str:
        return str(reports().typeset(self, "md", **options))

    def to_html(self, **options: Any) -> str:
        return str(reports().typeset(self, "html", **options))

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Check every step, and write `.tex`, `.md` or `.html`.

        A step that is not proved raises `reports.NotProved`, unless `draft=True`. The other
        options are `fragment` and `timeout`.
        """
        reports().save(self, path, **options)

    def _write(
        self, subject: Subject, timeout: float | None, work: Callable[[Writer], None]
    ) -> None:
        try:
            work(Writer(self, subject, self.context_so_far(timeout)))
        except Undecided as problem:
            name = getattr(subject.mechanism, "__name__", "the mechanism")
            self.add(Unfinished(name, f.number(0), str(problem)))
