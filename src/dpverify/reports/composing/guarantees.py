"""Steps about a mechanism's privacy, as sentences or as a table of cases."""

from collections.abc import Sequence

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.neighbours import Listed
from dpverify.proofs.derivation import Result
from dpverify.proofs.derivation.mechanism_steps import NotPrivate, Private, WorstRatio
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.reports.blocks import Cell, Code, Styled, Table
from dpverify.reports.composing import counterexamples
from dpverify.reports.composing.sheet import Item, Sheet, capitalised, listed, with_minus_signs
from dpverify.reports.composing.tables import cell

Guarantee = Private | NotPrivate | WorstRatio


def run_in(title: str) -> list[Item]:
    """A title at the start of a paragraph."""
    text = str(capitalised([title])[0])
    return [Styled(text + "." * (text[-1] not in ".?!:")), " "] if title.strip() else []


def sentence(
    sheet: Sheet, result: Result, step: Guarantee, epsilon: Formula, described: object
) -> None:
    """`epsilon` is the stated bound with its definitions put in; `described` a space just named."""
    setting = Setting(step.subject.mechanism, (), step.subject.at)
    name, pairs = Code(setting.mechanism.name), result.verdict.pairs
    fixed: list[Item] = [" at ", *counterexamples.point(setting.at)] if setting.at else []
    scope = f"all {pairs:,} ordered adjacent pairs" if pairs else "all adjacent pairs"
    space = "" if step.space is described else with_minus_signs(f" ({step.space})")
    if isinstance(step.space, Listed):
        space = ""
        scope = (
            f"the {pairs:,} ordered pairs listed"
            if pairs and pairs > 2
            else "this pair of inputs, in both orders"
        )
    scope += space
    words: list[Item]
    if isinstance(step, WorstRatio):
        words = [f"On {scope}, the largest ratio of probabilities for ", name, *fixed, " is "]
        words += [step.stated, "."]
    elif isinstance(step, Private):
        words = ["The mechanism ", name, *fixed, " is ", _budget(step), f"-private on {scope}."]
    else:
        free = listed(map(f.name, setting.free)) if step.always and setting.free else []
        never: list[Item] = [" for any ", *free] if free else []
        words = [
            "The mechanism ",
            name,
            *fixed,
            " is not ",
            _budget(step),
            "-private",
            *never,
            f"{space}.",
        ]
    found = result.verdict.counterexample
    if result and found and found.pair:
        words += [" ", *counterexamples.of_privacy(sheet, found, epsilon)]
    claimed: list[Item] = [] if result else [Styled("Claim.", bold=True), " "]
    sheet.say(*claimed, *run_in(step.title), *words, result=result)


def table(sheet: Sheet, results: Sequence[Result]) -> Table | None:
    """Several titled bounds as one table, if it fits and leaves nothing out."""
    rows = [[Cell([x]) for x in ("case", "mechanism", "privacy", "ordered pairs")]]
    for result in results:
        step, pairs = result.step, result.verdict.pairs
        if not (isinstance(step, Private) and step.title and not step.subject.at):
            return None
        name = Code(Setting(step.subject.mechanism, (), None).mechanism.name)
        numbers = (
            cell(sheet, _budget(step)),
            cell(sheet, f.number(pairs)) if pairs else Cell(["all"]),
        )
        rows.append([Cell([step.title], result), Cell([name]), *numbers])
    return Table(rows) if 3 < len(rows) <= 20 and Table(rows).width <= sheet.room else None


def _budget(step: Private | NotPrivate) -> Formula:
    return Formula("tuple", (step.stated, step.delta if isinstance(step, Private) else f.number(0)))
