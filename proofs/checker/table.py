"""Reads the closed forms of every input, and checks that each is a probability distribution."""

from collections.abc import Sequence
from typing import Any, TypeVar

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import ONE, Monomial, Poly
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.value import UNITY, Value, total
from dpverify.core.parse import parse
from dpverify.proofs.checker.ledger import Ledger, Rejected

T = TypeVar("T")


def entry(items: Sequence[T], index: Any) -> T:
    if type(index) is not int or not 0 <= index < len(items):
        raise Rejected(f"it refers to entry {index!r} of a list of {len(items)}")
    return items[index]


class Table:
    """`masses[laws[i][y]]` is the probability of output y on input i, as (top, bottom).

    Every top is non-negative and every bottom positive. Mass 0 is zero, and stands for any
    output that a law leaves out.
    """

    def __init__(self, case: dict[str, Any], scope: Scope, inputs: int, ledger: Ledger) -> None:
        self.scope, self.proofs, self._ledger = scope, case["proofs"], ledger
        monomials = [self._monomial(text) for text in case["monomials"]]
        sums = [
            poly.collect((entry(monomials, m), _integer(c)) for c, m in terms)
            for terms in case["sums"]
        ]
        stated = [(entry(sums, top), entry(sums, bottom)) for top, bottom in case["masses"]]
        self.masses: list[tuple[Poly, Poly]] = [(poly.ZERO, ONE), *stated]
        for side, relation in enumerate((">=", ">")):
            for p in dict.fromkeys(mass[side] for mass in stated):
                self.need(Value(p, ONE), relation)
        laws = [self._law(row, stated) for row in case["laws"]]
        self.laws = [entry(laws, index) for index in case["inputs"]]
        if len(self.laws) != inputs:
            raise Rejected(f"it has closed forms for {len(self.laws)} of {inputs} inputs")

    def need(self, value: Value, relation: str, origin: Any = None) -> None:
        self._ledger.need(Goal(self.scope, Sign(value, relation)), self.proofs, origin)

    def value(self, text: str) -> Value:
        return self._ledger.value(parse(text), self.scope, self.proofs)

    def mass(self, data: int, output: int) -> tuple[Poly, Poly]:
        return self.masses[entry(self.laws, data).get(output, 0)]

    def _monomial(self, text: str) -> Monomial:
        top, bottom = self.value(text)
        if len(top) != 1 or bottom != ONE or poly.terms(top)[0][1] != 1:
            raise Rejected(f"{text} is not a monomial")
        return poly.terms(top)[0][0]

    def _law(self, row: list[list[int]], stated: list[tuple[Poly, Poly]]) -> dict[int, int]:
        masses = [entry(stated, mass) for _, mass in row]
        law = {_integer(output): mass + 1 for output, mass in row}
        if len(law) != len(row) or not all(bottom for _, bottom in masses):
            raise Rejected(f"the law {row} repeats an output or divides by zero")
        whole = total(Value(*mass) for mass in masses)
        if whole != UNITY:
            self.need(whole - UNITY, "==")
        return law


def _integer(value: Any) -> int:
    if type(value) is not int:
        raise Rejected(f"{value!r} is not an integer")
    return value
