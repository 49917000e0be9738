"""The methods of a derivation that need no mechanism, and the walk that checks its parts."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.enclose import holds
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.proofs.counting import FiniteSet
from dpverify.proofs.derivation import layout
from dpverify.proofs.derivation import mechanism_steps as of
from dpverify.proofs.derivation.layout import Figure, Labels, Remark, Section
from dpverify.proofs.derivation.rewriting import Rewrite
from dpverify.proofs.derivation.steps import (
    Assumption,
    Citation,
    Claim,
    Context,
    Definition,
    Derived,
    Disproof,
    Prose,
    Quantity,
    Result,
    Sketch,
    Step,
)
from dpverify.proofs.verdict import Verdict

Part = (
    Prose | Remark | Definition | Assumption | Citation | Section | Labels | Figure | Sketch | Step
)


class Notes:
    """Prose and steps about formulas. `Derivation` adds mechanisms and output."""

    def __init__(
        self,
        title: str,
        *,
        given: Any = (),
        integers: Any = (),
        symbols: Mapping[str, str] | None = None,
    ) -> None:
        self.title, self.symbols = str(title), dict(symbols or {})
        self.parts: list[Part] = []
        if inputs.as_items(given) or inputs.as_items(integers):
            self.assume(*inputs.as_items(given), integers=integers)

    def say(self, text: str) -> None:
        """Prose, with any LaTeX between dollar signs. It is not checked."""
        self.parts.append(Prose(str(text)))

    def section(self, title: str, *, given: Any = ()) -> None:
        """A heading. With `given` it is a case: that, and what it defines, end with it."""
        self.parts.append(Section(str(title), tuple(inputs.as_conditions(given))))

    def table(self, heading: str, labels: Iterable[Any]) -> None:
        """Label the components of the tuple-valued steps that come next."""
        self.parts.append(of.labelled(str(heading), labels))

    def figure(
        self, caption: str, x: Iterable[Any], series: Mapping[str, Iterable[Any]], **options: Any
    ) -> None:
        """A plot of each series against `x`: lines over numbers, or bars over strings.

        The options are `x_label`, `y_label`, `log_x`, `log_y` and `name`. It is not checked.
        """
        self.parts.append(layout.figure(caption, x, series, **options))

    def assume(self, *conditions: Any, integers: Any = ()) -> None:
        """Conditions for all later steps."""
        whole = tuple(inputs.as_names(integers))
        self.parts.append(Assumption(tuple(inputs.as_conditions(conditions)), whole))

    def let(self, name: str, formula: Any) -> None:
        """Define `name` for all later steps."""
        self.parts.append(Definition(_name(name), inputs.as_formula(formula)))

    def cite(self, name: str, source: str, *statement: Any) -> Citation:
        """A theorem from outside, as relations. Pass the result to a step as `using=`."""
        citation = Citation(name, source, tuple(inputs.as_conditions(statement)))
        self.parts.append(citation)
        return citation

    def step(self, claim: Any, why: str = "", *, given: Any = (), using: Any = ()) -> Claim:
        """A relation or a chain of them. Every link is checked.

        `using` takes what `cite`, `step` and `prove` returned earlier.
        """
        self.add(step := Claim(why, *_claim(claim, given), _sources(using)))
        return step

    def prove(self, claim: Any, title: str = "", *, given: Any = (), using: Any = ()) -> Claim:
        """As `step`, printed as a proposition with the argument that proves it."""
        self.add(step := Claim(title, *_claim(claim, given), _sources(using), argued=True))
        return step

    def disprove(self, claim: Any, title: str = "", *, given: Any = ()) -> None:
        """The claim fails somewhere. It is printed with its counterexample worked out."""
        self.add(Disproof(title, *_claim(claim, given)))

    def rewrite(self, start: Any) -> Rewrite:
        """A chain from `start`, as in `rewrite("w/Z").substitute().multiply_through("x")`."""
        definitions = self.context_so_far(expanded=False).definitions
        context = self.context_so_far()
        given = [context.expand(condition) for condition in context.given]
        return Rewrite(inputs.as_expression(start, "The start"), definitions, given, self.add)

    def value(self, title: str, derived: Any, stated: Any, *, name: str | None = None) -> None:
        """A value that your own code computed: a number, SymPy, or a tuple of them."""
        found = Derived(inputs.as_formula(derived), "", tuple(inputs.assumed_by(derived)[0]))
        self._quantity(title, stated, lambda context: found, name)

    def count(
        self,
        title: str,
        things: FiniteSet,
        stated: Any,
        *,
        listed: Mapping[str, Iterable[int]],
        tally: Callable[..., int] | None = None,
        name: str | None = None,
    ) -> None:
        """The size of a set, by the counting rules.

        At all the values in `listed` it is cross-checked: by listing the distinct members, or
        by `tally`, which gets the values by keyword.
        """
        grid = {variable: list(values) for variable, values in listed.items()}

        def derive(context: Context) -> Derived:
            for row in itertools.product(*grid.values()):
                at = dict(zip(grid, row, strict=True))
                found = tally(**at) if tally else len(set(things.members(**at)))
                point = {variable: f.number(value) for variable, value in at.items()}
                if not holds(f.relate(things.size, "==", f.number(found)), point):
                    raise Undecided(f"the rules give {things.size}, but at {at} there are {found}")
            ranges = ", ".join(f"{x} in {shown(values)}" for x, values in grid.items())
            return Derived(things.size, f"counting one by one agrees for {ranges or 'the set'}")

        self._quantity(title, stated, derive, name)

    def add(self, step: Step) -> None:
        """A step of any kind."""
        self.parts.append(step)

    def verify(self, *, timeout: float | None = None) -> list[Result]:
        """One result for each step. `timeout` is for each."""
        return [part for part in self.checked(Context(timeout)) if isinstance(part, Result)]

    def context_so_far(self, timeout: float | None = None, *, expanded: bool = True) -> Context:
        """For proposing steps: it takes each named value on trust, in its latest stated form."""
        context = Context(timeout)
        for part in self.parts:
            named = _as_definition(part, context.definitions)
            if named and not expanded:
                context.definitions[named.name] = named.formula
            else:
                context.take_in(named or part)
        return context

    def checked(self, context: Context) -> Iterator[Part | Result]:
        """The parts in order, with each step replaced by its result as that becomes known."""
        for position, part in enumerate(self.parts, 1):
            context.take_in(part)
            if isinstance(part, Sketch) and context.figures:
                with suppress(Undecided):  # The steps about the mechanism say why.
                    yield from part.draw(context)
                continue
            if not isinstance(part, Step):
                yield part
                continue
            try:
                result = part.check(context)
            except Undecided as problem:
                result = Result(part, Verdict("unknown", str(part.stated), str(problem)))
            except InputError as error:
                step = part.title or part.stated
                raise InputError(f"{self.title}, part {position} ({step}): {error}") from None
            yield result

    def _quantity(
        self, title: str, stated: Any, derive: Callable[[Context], Derived], name: str | None = None
    ) -> None:
        self.add(Quantity(title, inputs.as_formula(stated), derive, name and _name(name)))


def _as_definition(part: Part, known: Mapping[str, Formula]) -> Definition | None:
    """What `part` says that a name equals, if it defines one or gives a known one a new form."""
    if isinstance(part, Quantity) and part.name:
        return Definition(part.name, part.stated)
    if isinstance(part, Claim) and set(part.stated.text.split()) == {"=="} and not part.given:
        name, last = part.stated.args[0], part.stated.args[-1]
        if name.kind == "name" and name.text in known and name.text not in last.names:
            return Definition(name.text, last)
    return part if isinstance(part, Definition) else None


def _claim(claim: Any, given: Any) -> tuple[Formula, tuple[Formula, ...]]:
    inputs.as_relations(claim)
    conditions = (*inputs.as_conditions(given), *inputs.assumed_by(claim, given)[0])
    return inputs.as_formula(claim), conditions


def _sources(using: Any) -> tuple[Citation | Claim, ...]:
    sources = tuple(inputs.as_items(using))
    for source in sources:
        if not isinstance(source, Citation | Claim):
            raise InputError(f"using={source!r} must be what cite, step or prove returned.")
    return sources


def _name(text: str) -> str:
    formula: Formula = inputs.as_formula(text)
    if formula.kind != "name":
        raise InputError(f"{text!r} cannot be defined: it is not a variable's name.")
    return formula.text
