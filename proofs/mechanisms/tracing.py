"""Traces a mechanism on every input, over every part of the parameter range."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.value import Value
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.integrals.trees import Tree
from dpverify.core.running.interrupts import MachineFloat
from dpverify.core.running.mechanism import Raised
from dpverify.core.running.shapes import Observer
from dpverify.proofs.mechanisms import crosscheck
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.sweeping import chunks, swept
from dpverify.proofs.settling import is_proved
from dpverify.symbolic.symbols import Region, Split
from dpverify.symbolic.tracer import Law, aligned, tracing

MAX_SPLITS = 100

#: Told the stage, how many inputs it has done, and how many there are.
Progress = Callable[[str, int, int], None]


@dataclass
class Case:
    """A part of the parameter range on which each input has one closed form."""

    #: The conditions that single out this part, beyond those of the setting.
    conditions: list[Formula]
    region: Region
    laws: list[Law] = field(default_factory=list)
    #: Whether the mechanism's float arrays had to hold exact numbers.
    in_place: bool = False
    #: What the numeric engine confirmed.
    cross_check: str = ""
    #: Why there are no closed forms, if there are none.
    failure: Undecided | None = None
    #: What was applied to each output, if the laws are not of the outputs themselves.
    observe: Observer | None = None

    @property
    def has_densities(self) -> bool:
        """Whether some output holds a noisy value."""
        return any(law.densities for law in self.laws)

    @property
    def integrals(self) -> Mapping[str, Tree]:
        """The probabilities that have no closed form, which all the laws share."""
        return self.laws[0].integrals if self.laws else {}


@dataclass
class Fork:
    condition: Formula
    then: Fork | Case
    otherwise: Fork | Case


def leaves(tree: Fork | Case) -> Iterator[Case]:
    if isinstance(tree, Case):
        yield tree
    else:
        yield from leaves(tree.then)
        yield from leaves(tree.otherwise)


def trace(
    setting: Setting,
    inputs: Sequence[Any],
    progress: Progress | None = None,
    observe: Observer | None = None,
) -> Fork | Case:
    """The cross-checked closed forms. Raises `Undecided` if the two engines disagree."""
    setting.witness  # noqa: B018  An empty range has no closed forms.
    report = progress or (lambda stage, done, count: None)
    splits = 0

    def grow(conditions: list[Formula]) -> Fork | Case:
        nonlocal splits
        case = Case(conditions, _region(setting, conditions), observe=observe)
        try:
            _fill(case, setting, inputs, report)
        except Split as split:
            if (splits := splits + 1) > MAX_SPLITS:
                raise Undecided(
                    f"its comparisons cut the parameter range into over {MAX_SPLITS} parts; "
                    "narrow it with given= or at="
                ) from None
            condition = split.sign.formula
            return Fork(
                condition, grow([*conditions, condition]), grow([*conditions, condition.negated()])
            )
        except Undecided as failure:
            where = f"where {' and '.join(map(str, conditions))}, " * bool(conditions)
            case.failure = Undecided(f"{where}{failure}")
        return case

    tree = grow([])
    for case in leaves(tree):
        if case.failure is None:
            case.cross_check = crosscheck.compare(setting, case, inputs, report)
    if not any(case.cross_check for case in leaves(tree)):
        require_complete(tree)
        raise Undecided("no parameter values were found at which to cross-check the closed forms")
    return tree


def require_complete(tree: Fork | Case) -> list[Case]:
    cases = list(leaves(tree))
    for case in cases:
        if case.failure is not None:
            raise case.failure
    return cases


def runs(setting: Setting, case: Case, data: Any, most: int) -> list[tuple[Any, list[Value]]]:
    """Each run on `data`, with the chances of its draws; none if there are more than `most`."""
    with tracing(setting.guards, case.region, _symbols(setting, case.region), case.in_place) as run:
        found = list(islice(run.runs(data), most + 1))
    return [(y, [x.value for x in chances]) for y, chances in found if len(found) <= most]


def _fill(case: Case, setting: Setting, inputs: Sequence[Any], report: Progress) -> None:
    case.laws = []
    start = partial(_tracer, case.conditions, case.in_place, case.observe)
    report("tracing", 0, len(inputs))
    try:
        for laws, stop in swept(setting, start, chunks(inputs), here=case.observe is not None):
            case.laws += laws
            if stop is not None:
                raise stop
            report("tracing", len(case.laws), len(inputs))
        case.laws = aligned(case.laws, case.region)
    except (MachineFloat, Raised) as problem:
        if case.in_place:
            raise
        case.in_place, data = True, inputs[len(case.laws)]
        try:
            _fill(case, setting, inputs, report)
        except Raised as again:
            first = problem if isinstance(problem, MachineFloat) else None
            raise first or crosscheck.blame(setting, case, data, again) from None


def _region(setting: Setting, conditions: list[Formula]) -> Region:
    return Region(scope_of([*setting.conditions, *conditions]), is_proved)


def _symbols(setting: Setting, region: Region) -> dict[str, Value]:
    value = Normaliser(region.scope).value
    return setting.arguments({x: value(setting.at.get(x, f.name(x))) for x in setting.parameters})


def _tracer(
    conditions: list[Formula], in_place: bool, observe: Observer | None, setting: Setting
) -> Callable[[Sequence[Any]], tuple[list[Law], BaseException | None]]:
    """Gives the laws of a chunk of inputs, up to anything that calls for a fresh start."""
    region, run = _region(setting, conditions), None
    values = _symbols(setting, region)

    def laws_of(chunk: Sequence[Any]) -> tuple[list[Law], BaseException | None]:
        nonlocal run
        laws: list[Law] = []
        try:
            with tracing(setting.guards, region, values, in_place, run) as run:
                for data in chunk:
                    laws.append(run.law(data, observe))
        except (Split, MachineFloat, Raised) as stop:
            return laws, stop
        return laws, None

    return laws_of
