"""Shows that a sum of exponentials is non-negative by matching its terms.

If m >= 0 and d >= 0, then m*exp(d) - m >= 0. Any positive multiple of such a difference can be
taken off the sum, and what is left must evidently be non-negative.
"""

from functools import lru_cache
from typing import Any

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.functions import log
from dpverify.core.algebra.polynomial import CACHE_SIZE, ONE, Monomial
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value, constant, of_atom, of_term, total
from dpverify.core.rules.step import Rejected, require
from dpverify.proofs.checker.cells import Cell
from dpverify.proofs.checker.ledger import Ledger


@lru_cache(maxsize=CACHE_SIZE)
def exponent_between(small: Monomial, large: Monomial, base: Scope) -> Value | None:
    """The d for which `large` is `small` * exp(d), if they differ in positive factors alone."""
    parts = []
    for atom in {atom for atom, _ in small.powers.items() ^ large.powers.items()}:
        if atom.kind == "exp":
            unit = atom.args[0]
        elif atom.kind == "var" and evident(of_atom(atom), ">", base):
            unit = log(of_atom(atom), base)
        else:
            return None
        parts.append(unit * constant(large.powers.get(atom, 0) - small.powers.get(atom, 0)))
    return total(parts)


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
        gap = exponent_between(small, large, cell.base)
        if gap is None or type(amount) is not int or amount <= 0:
            raise Rejected("a match is malformed")
        if multipliers is None:
            need(gap, ">=")
        else:
            shown = cell.is_nonnegative(gap, multipliers)
            require(shown, "a term is matched with one that may be smaller")
        need(
            of_term(poly.monomial({x: e for x, e in small.powers.items() if x.kind != "exp"})), ">="
        )
        left += [(small, amount), (large, -amount)]
    if matches:
        need(Value(value.bottom, ONE), ">")
    need(Value(poly.collect(left), ONE) if matches else value, ">=")
