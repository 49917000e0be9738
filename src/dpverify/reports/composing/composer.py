"""Walks the checked parts of a derivation, and chooses how each is shown."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.formula import Formula
from dpverify.core.typeset import Printer, Symbols
from dpverify.proofs.derivation import Context, Result, layout, steps
from dpverify.proofs.derivation.mechanism_steps import Private
from dpverify.proofs.derivation.notes import Part
from dpverify.reports import blocks as b
from dpverify.reports.composing import arguments, counterexamples, guarantees, tables
from dpverify.reports.composing.directives import directives
from dpverify.reports.composing.sheet import (
    Equation,
    Item,
    Sheet,
    capitalised,
    listed,
    mentioning,
    slug,
)


def compose(
    title: str,
    parts: Iterable[Part | Result],
    room: float,
    symbols: Mapping[str, str] | None = None,
    labels: set[str] | None = None,
) -> b.Page:
    """The page, `room` ems wide. `labels` holds those that the document has used so far."""
    prefix = slug(title).lower() or "derivation"
    sheet = Sheet(Printer(Symbols(symbols)), room, prefix, set() if labels is None else labels)
    parts = list(parts)
    _Composer(sheet, parts).run()
    results = [part for part in parts if isinstance(part, Result)]
    if cited := list(dict.fromkeys(x for result in results for x in result.verdict.rests_on)):
        sheet.say(
            b.Styled("Taken on trust.", bold=True),
            " The steps above rest on ",
            "; ".join(cited),
            ".",
        )
    failed, count = sum(not result for result in results), len(results)
    checked = f"dpverify proved all {count} steps" if count > 1 else "dpverify proved the step"
    if failed:
        checked = f"Draft: dpverify proved only {count - failed} of the {count} steps"
    checked = checked if count > 1 or not failed else "Draft: dpverify did not prove the step"
    return b.Page(
        title, sheet.blocks, results, f"{checked} above. It does not check prose or figures."
    )


class _Composer:
    def __init__(self, sheet: Sheet, parts: Sequence[Part | Result]) -> None:
        self.sheet, self.pending = sheet, list(reversed(parts))
        self.context = Context()
        self.labels: layout.Labels | None = None
        #: The neighbour space that was described last.
        self.space: object = None

    def run(self) -> None:
        while self.pending:
            part = self.pending.pop()
            self.context.take_in(part)
            if isinstance(part, Result):
                self._step(part)
            else:
                self._unchecked(part)

    def _prose_first(self) -> None:
        """An opening assumption reads better after the words that name its variables."""
        match self.pending[-1:]:
            case [steps.Prose(text)] if text.rstrip().endswith("."):
                self.sheet.prose(text)
                self.pending.pop()

    def _unchecked(self, part: Part) -> None:
        sheet = self.sheet
        match part:
            case steps.Prose(text):
                sheet.prose(text)
            case layout.Remark(items):
                sheet.go_on(*items)
            case layout.Section(title, conditions):
                sheet.blocks.append(b.Heading(title))
                if conditions:
                    self._prose_first()
                    sheet.suppose("In this section, assume that ", *_conditions(conditions), ".")
            case steps.Assumption(conditions, integers):
                if not sheet.blocks:
                    self._prose_first()
                whole = listed(map(f.name, integers))
                kind = " is an integer" if len(integers) == 1 else " are integers"
                groups: list[Item | list[Item]] = [
                    *_joined(conditions),
                    *[[*whole, kind]] * bool(whole),
                ]
                if groups:
                    sheet.suppose("Assume that ", *listed(groups), ".")
            case steps.Definition(name, formula):
                sheet.suppose("Let ", f.relate(f.name(name), "==", formula), ".")
            case steps.Citation(name, source, statement):
                says: list[Item] = [" We take as known that ", *_conditions(statement), "."]
                sheet.say(
                    b.Styled(str(*capitalised([name])), bold=True),
                    f" ({source}).",
                    *says * bool(statement),
                )
            case layout.Labels():
                self.labels = part
            case layout.Figure():
                sheet.blocks.append(tables.plot(sheet, part))

    def _step(self, first: Result) -> None:
        """Shows `first`, with the steps after it that belong in the same table or display."""
        step, sheet, group = first.step, self.sheet, [first]
        local = _local(first)
        if labels := self._labels_of(first):
            group += self._more(
                first, lambda x: self._labels_of(x) == labels and _local(x) == local
            )
            sheet.go_on(*["For ", *_conditions(local), ":"] * bool(local))
            self._define(group)
            self.labels = None
            tables.components(sheet, labels, group)
        elif _equation(first):
            group = self._equations(first)
        elif isinstance(step, guarantees.Guarantee):
            if isinstance(step, Private):
                group += self._more(first, lambda x: isinstance(x.step, Private))
            if table := guarantees.table(sheet, group):
                sheet.blocks.append(table)
                self.space = None
            for result in [] if table else group:
                if isinstance(result.step, guarantees.Guarantee):
                    bound = self.context.expand(result.step.stated)
                    guarantees.sentence(sheet, result, result.step, bound, self.space)
                    self.space = result.step.space
        elif isinstance(step, steps.Claim | steps.Disproof):
            self._proposition(first, step)
        else:
            self._statement(first)
        for result in group:
            self._failure(result)
        sheet.close()

    def _more(self, first: Result, belongs: Callable[[Result], object]) -> list[Result]:
        """Takes the next steps that belong with `first`. One that is not proved stands alone."""
        found = []
        while (
            first
            and self.pending
            and isinstance(x := self.pending[-1], Result)
            and x
            and belongs(x)
        ):
            found.append(x)
            self.pending.pop()
        return found

    def _labels_of(self, result: Result) -> layout.Labels | None:
        stated = result.step.stated
        if stated.kind != "tuple" or getattr(result.step, "name", None):
            return None
        options = (
            x for x in (self.labels, result.labels) if x and len(x.labels) == len(stated.args)
        )
        return next(options, None)

    def _equations(self, first: Result) -> list[Result]:
        local, names = _local(first), set(f.names_in(first.step.stated))

        def belongs(result: Result) -> bool:
            name = getattr(result.step, "name", None)
            fresh = name not in self.context.definitions and name not in names
            names.update(result.step.stated.names, [name] if name else [])
            return bool(_equation(result)) and _local(result) == local and fresh

        group = [first, *self._more(first, belongs)]
        self._define(group)
        if local:
            self.sheet.go_on("For ", *_conditions(local), ",")
        equations = [found for result in group if (found := _equation(result))]
        self.sheet.equations(equations, self._tell)
        return group

    def _proposition(self, result: Result, step: steps.Claim | steps.Disproof) -> None:
        sheet, argued, verdict = self.sheet, isinstance(step, steps.Claim), result.verdict
        kind = "Claim" if not result else "Proposition" if argued else "Counterexample"
        head = b.Styled(kind + f" ({step.title})" * bool(step.title) + ".", bold=True)
        where: list[Item] = ["for ", *_conditions(step.given), ", "] if step.given else []
        words = capitalised([*where, "we have" if argued else "it is not always true that"])
        sheet.say(head, " ", *words)
        sheet.equations([Equation(step.stated, (), result)], self._tell)
        if result and verdict.counterexample:
            counterexamples.of_claim(sheet, verdict.counterexample)
        elif result and verdict.certificate:
            outside, sheet.blocks = sheet.blocks, []
            if used := [x for x in step.stated.names if x in self.context.definitions]:
                sheet.say("Put in the value of ", *listed(map(f.name, used)), ".")
            for words in arguments.of_certificate(verdict.certificate):
                sheet.say(*words)
            sheet.blocks = [*outside, b.Proof(sheet.blocks)]

    def _statement(self, result: Result) -> None:
        """Any other step: from its title, its stated formula and its verdict."""
        step, words = result.step, list[Item]()
        if not isinstance(step, steps.Quantity):
            claim = mentioning(result.verdict.claim, step.stated)
            words = [*guarantees.run_in(step.title), *capitalised(claim), "."]
        elif step.title.lower().startswith("the "):
            plural = step.stated.kind == "tuple" and len(step.stated.args) > 1
            words = capitalised([f"{step.title} {'are' if plural else 'is'} ", step.stated, "."])
        else:
            words = capitalised([f"{step.title or 'value'}: ", step.stated, "."])
        if local := _local(result):
            words[-1:] = [" for ", *_conditions(local), "."]
        (self.sheet.go_on if isinstance(step, steps.Quantity) else self.sheet.say)(
            *words, result=result
        )

    def _failure(self, result: Result) -> None:
        verdict, step, found = result.verdict, result.step, result.verdict.counterexample
        if verdict:
            return
        mark = b.Styled("Refuted." if verdict.status == "refuted" else "Not proved.", bold=True)
        pure = isinstance(step, Private) and step.delta == f.number(0)
        if found and found.pair and pure and len(found.outputs or ()) == 1:
            bound = self.context.expand(step.stated)
            self.sheet.say(mark, " ", *counterexamples.of_privacy(self.sheet, found, bound))
        elif found and isinstance(step, steps.Claim):
            counterexamples.of_claim(self.sheet, found, mark, " ")
        else:
            self.sheet.say(mark, " ", *capitalised([verdict.reason.replace("\n", "; ") + "."]))

    def _define(self, results: Iterable[Result]) -> None:
        for result in results:
            if (name := getattr(result.step, "name", None)) and result.value is not None:
                self.context.define(name, result.value)

    def _tell(self, equations: Sequence[Equation]) -> list[str]:
        results = [equation.result for equation in equations if equation.result is not None]
        if not all(isinstance(x.step, steps.Claim | steps.Quantity) for x in results):
            return ["skip"]
        chains = Formula("tuple", tuple(equation.chain for equation in equations))
        given = [condition for x in results for condition in (*_local(x), *x.given)]
        return directives(chains, given, self.context, self.sheet.printer.symbols)


def _equation(result: Result) -> Equation | None:
    step = result.step
    if isinstance(step, steps.Disproof) or isinstance(step, steps.Claim) and step.argued:
        return None
    reason = mentioning(step.title, *getattr(step, "mentions", ())) if step.title else []
    cited = [x.name for x in getattr(step, "using", ()) if isinstance(x, steps.Citation)]
    if unnamed := [name for name in cited if name.lower() not in step.title.lower()]:
        reason += [", " * bool(reason) + "by " + ", ".join(unnamed)]
    if isinstance(step, steps.Quantity) and step.name:
        return Equation(f.relate(f.name(step.name), "==", step.stated), reason, result)
    return Equation(step.stated, reason, result) if step.stated.kind == "chain" else None


def _local(result: Result) -> tuple[Formula, ...]:
    """The step's own conditions: for a value, any parameters in it that `at=` has fixed."""
    if isinstance(result.step, steps.Claim):
        return result.step.given
    names = result.step.stated.names
    fixed = (x for x in result.given if x.text == "==")
    return tuple(x for x in fixed if inputs.spelling(x.args[0].text, names) in names)


def _conditions(conditions: Iterable[Formula]) -> list[Item]:
    return listed(_joined(conditions))


def _joined(conditions: Iterable[Formula]) -> list[Formula]:
    """With `0 < x` and `x < 1` as one chain again."""
    chains: list[Formula] = []
    for link in conditions:
        if (
            chains
            and chains[-1].args[-1] == link.args[0]
            and link.args[0].names
            and chains[-1].text[0] == link.text[0]
        ):
            last = chains.pop()
            link = Formula("chain", (*last.args, *link.args[1:]), f"{last.text} {link.text}")
        chains.append(link)
    return chains
