"""Shows that a sum of exponentials is non-negative by matching its terms.

If m >= 0 and d >= 0, then m*exp(d) - m >= 0. Any positive multiple of such a difference can be
taken off the sum, and what is left must evidently be non-negative.
"""

from typing import Any

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import ONE, Monomial
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value, constant, of_term, total
from dpverify.core.rules.step import require
from dpverify.proofs.checker.cells import Cell
from dpverify.proofs.checker.ledger import Ledger


def exponent_between(small: Monomial, large: Monomial) -> Value | None:
    """The d for which `large` is `small` * exp(d), if they differ in exponentials alone."""
    changed = {atom for atom, _ in small.powers.items() ^ large.powers.items()}
    if any(atom.kind != "exp" for atom in changed):
        return None
    steps = ((x.args[0], large.powers.get(x, 0) - small.powers.get(x, 0)) for x in changed)
    return total(unit * constant(step) for unit, step in steps)


def check_matching(
    value: Value, cell: Cell, matches: list[Any], proofs: dict[str, Any], ledger: Ledger
) -> None:
    """Require `value` >= 0 on `cell`.

    A match is the positions of the small and the large term, the multiple, and the multipliers
    that show d >= 0. With None for those, d >= 0 is a goal like any other, as is what is left.
    """

    def need(part: Value, relation: str) -> None:
        if not evident(part, relation, cell.base):
            ledger.need(Goal(cell.about(part.names), Sign(part, relation)), proofs)

    terms = poly.terms(value.top)
    left = list(terms)
    for i, j, amount, multipliers in matches:
        small, large = terms[i][0], terms[j][0]
        gap = exponent_between(small, large)
        require(gap is not None and type(amount) is int and amount > 0, "a match is malformed")
        if multipliers is None:
            need(gap, ">=")  # type: ignore[arg-type]
        else:
            shown = cell.is_nonnegative(gap, multipliers)  # type: ignore[arg-type]
            require(shown, "a term is matched with one that may be smaller")
        need(
            of_term(poly.monomial({x: e for x, e in small.powers.items() if x.kind != "exp"})), ">="
        )
        left += [(small, amount), (large, -amount)]
    if matches:
        need(Value(value.bottom, ONE), ">")
    need(Value(poly.collect(left), ONE) if matches else value, ">=")
