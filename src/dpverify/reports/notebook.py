"""How derivations, verdicts and distributions look in Jupyter."""

from typing import Any

from dpverify.core import inputs
from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.core.typeset import Printer, Symbols
from dpverify.proofs.derivation import Derivation, Result
from dpverify.proofs.derivation.steps import Claim
from dpverify.proofs.distribution import Distribution
from dpverify.proofs.verdict import Verdict
from dpverify.reports.blocks import Cell, Code, Page, Table
from dpverify.reports.composing import counterexamples
from dpverify.reports.composing.sheet import Item, Sheet, capitalised, listed
from dpverify.reports.composing.tables import cell
from dpverify.reports.publishing import typeset, written

_ROOM, _MAX_ROWS = 42.0, 64


def notebook_html(thing: Any) -> str:
    """`thing` is a derivation, a distribution, a verdict, or has one as `.verdict`."""
    if isinstance(thing, Derivation):
        return typeset(thing, "html", fragment=True, draft=True)
    sheet = Sheet(Printer(Symbols()), _ROOM, "", set())
    if isinstance(thing, Distribution):
        _distribution(sheet, thing)
    else:
        _verdict(sheet, getattr(thing, "verdict", thing), getattr(thing, "ratio", None))
    return written([Page("", sheet.blocks)], "html", fragment=True)


def _distribution(sheet: Sheet, law: Distribution) -> None:
    rows = [[Cell(["output"]), Cell(["probability"])]]
    for output in list(law)[:_MAX_ROWS]:
        form = _form(law[output])
        rows.append(
            [Cell([shown(output)]), Cell([form]) if isinstance(form, Code) else cell(sheet, form)]
        )
    sheet.blocks.append(Table(rows))
    if len(law) > _MAX_ROWS:
        sheet.say(f"These are the first {_MAX_ROWS} of {len(law):,} outputs.")


def _verdict(sheet: Sheet, verdict: Verdict, ratio: Any) -> None:
    links = [_form(text) for text in verdict.claim.split(" and ")]
    claim: list[Item] = (
        [verdict.claim] if any(isinstance(x, Code) for x in links) else listed(links)
    )
    if verdict and ratio is not None:
        claim = [verdict.claim.partition(" is ")[0], " is ", _form(ratio)]
    sheet.say(*claim, result=Result(Claim("", inputs.as_formula(0)), verdict))
    if (found := verdict.counterexample) and found.pair is None and claim != [verdict.claim]:
        counterexamples.of_claim(sheet, found)
    sheet.say(
        *capitalised([" ".join(verdict.reason.replace("\n  ", " ").replace("\n", "; ").split())]),
        ".",
    )


def _form(value: Any) -> Formula | Code:
    """As maths, unless it is outside the formula language, as SymPy's `Piecewise` is."""
    try:
        return inputs.as_formula(value)
    except InputError:
        return Code(str(value))
