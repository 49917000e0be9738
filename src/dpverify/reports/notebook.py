"""How derivations, verdicts and distributions look in Jupyter."""

from contextlib import suppress
from typing import Any

from dpverify.core import inputs
from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.core.typeset import Printer, Symbols
from dpverify.proofs.derivation import Derivation, Result
from dpverify.proofs.derivation.steps import Claim
from dpverify.proofs.mechanisms.distribution import Distribution
from dpverify.proofs.verdict import Verdict
from dpverify.reports.blocks import Cell, Math, Page, Table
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
    for heading, forms in (("probability", law), ("density", law.densities)):
        rows = [[Cell(["output"]), Cell([heading])]]
        for output in list(forms)[:_MAX_ROWS]:
            form = _form(sheet, forms[output])
            shown_form = Cell([form]) if isinstance(form, Math) else cell(sheet, form)
            rows.append([Cell([shown(output)]), shown_form])
        sheet.blocks += [Table(rows)] * bool(forms)
        if len(forms) > _MAX_ROWS:
            sheet.say(f"These are the first {_MAX_ROWS} of {len(forms):,} outputs.")


def _verdict(sheet: Sheet, verdict: Verdict, ratio: Any) -> None:
    claim: list[Item] = [verdict.claim]
    with suppress(InputError):  # A claim about a mechanism is in words.
        claim = listed(map(inputs.as_formula, verdict.claim.split(" and ")))
    if verdict and ratio is not None:
        claim = [verdict.claim.partition(" is ")[0], " is ", _form(sheet, ratio)]
    sheet.say(*claim, result=Result(Claim("", inputs.as_formula(0)), verdict))
    if (found := verdict.counterexample) and found.pair is None and claim != [verdict.claim]:
        counterexamples.of_claim(sheet, found)
    sheet.say(*capitalised([verdict.reason]))


def _form(sheet: Sheet, value: Any) -> Formula | Math:
    """SymPy prints what is outside the formula language, such as a `Piecewise`."""
    try:
        return inputs.as_formula(value)
    except InputError:
        import sympy

        names = {x: sheet.printer.symbols[x.name] for x in sorted(value.free_symbols, key=str)}
        return Math(r"\displaystyle " + sympy.latex(value, symbol_names=names))
