"""Reads the closed forms of every input, and checks that each is a probability distribution."""

from typing import Any

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import ONE, Monomial, Poly
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.value import UNITY, Value, quotient, total
from dpverify.proofs.checker.forms import Comparison, Forms, entry, integer
from dpverify.proofs.checker.ledger import Ledger, Rejected


class Table(Forms):
    """`masses[laws[i][y]]` is the probability of output y on input i, as (top, bottom).

    Every top is non-negative and every bottom positive. Mass 0 is zero, and stands for any
    output that a law leaves out.
    """

    def __init__(self, case: dict[str, Any], scope: Scope, inputs: int, ledger: Ledger) -> None:
        super().__init__(case, scope, ledger)
        monomials = [self._monomial(text) for text in case["monomials"]]
        sums = [
            poly.collect((entry(monomials, m), integer(c)) for c, m in terms)
            for terms in case["sums"]
        ]
        stated = [(entry(sums, top), entry(sums, bottom)) for top, bottom in case["masses"]]
        self.masses: list[tuple[Poly, Poly]] = [(poly.ZERO, ONE), *stated]
        for side, relation in enumerate((">=", ">")):
            for p in dict.fromkeys(mass[side] for mass in stated):
                self.need(Value(p, ONE), relation)
        self.laws = self.spread((self._law(row, stated) for row in case["laws"]), inputs)

    def key(self, comparison: Comparison) -> tuple[int, int]:
        a, b, output = comparison
        return entry(self.laws, a).get(output, 0), entry(self.laws, b).get(output, 0)

    def sides(self, comparison: Comparison) -> tuple[Value, Value]:
        p, q = (self.masses[mass] for mass in self.key(comparison))
        return Value(p[0], ONE) * Value(q[1], ONE), Value(q[0], ONE) * Value(p[1], ONE)

    def probability(self, mass: int) -> Value:
        return quotient(*self.masses[mass])

    def _monomial(self, text: str) -> Monomial:
        top, bottom = self.value(text)
        if len(top) != 1 or bottom != ONE or poly.terms(top)[0][1] != 1:
            raise Rejected(f"{text} is not a monomial")
        return poly.terms(top)[0][0]

    def _law(self, row: list[list[int]], stated: list[tuple[Poly, Poly]]) -> dict[int, int]:
        masses = [entry(stated, mass) for _, mass in row]
        law = {integer(output): mass + 1 for output, mass in row}
        if len(law) != len(row) or not all(bottom for _, bottom in masses):
            raise Rejected(f"the law {row} repeats an output or divides by zero")
        whole = total(Value(*mass) for mass in masses)
        if whole != UNITY:
            self.need(whole - UNITY, "==")
        return law
