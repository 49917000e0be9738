"""Exact values at one point, with any integrals in them that have no closed form."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq

from dpverify.core.algebra.value import Value, total
from dpverify.core.algebra.writing import tidy, written
from dpverify.core.enclose import COMPARE, Number, Point, enclose, numbers_at
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.integrals.densities import Normal
from dpverify.core.integrals.taylor import EFFORTS, enclosure
from dpverify.core.integrals.trees import Tree

BITS = 512


class AtPoint:
    """`numbers` encloses the parameters, and each integral once something has needed it."""

    def __init__(
        self, point: Point, integrals: Mapping[str, Tree] | None = None, effort: int = 0
    ) -> None:
        self.point, self._integrals, self._effort = point, integrals or {}, effort
        self._bits = max(BITS, ctx.prec)
        with ctx.workprec(self._bits):
            self.numbers = numbers_at(point)

    def ball(self, value: Value | Formula) -> Number:
        formula = written(value) if isinstance(value, Value) else value
        with ctx.workprec(self._bits):
            for name in formula.names if self._integrals else ():
                if name not in self.numbers:
                    tree, effort = self._integrals[name], EFFORTS[self._effort]
                    self.numbers[name] = enclosure(tree, self.ball, effort)
            return enclose(formula, self.numbers)

    def estimate(self, value: Value | Formula) -> float:
        return float(arb(self.ball(value)))

    def fraction(self, value: Value) -> Fraction:
        """The value if it is rational, and otherwise a decimal near it."""
        x = self.ball(value)
        return Fraction(int(x.p), int(x.q)) if isinstance(x, fmpq) else short(float(x))

    def holds(self, value: Value, relation: str) -> bool:
        """A ball around zero counts as zero, so this is for searches, and not for proofs."""
        x = self.ball(value)
        return bool(COMPARE[relation](int(x > 0) - int(x < 0), 0))


def short(x: float, digits: int = 7) -> Fraction:
    return Fraction(f"{x:.{digits}g}")


def closed_form(value: Value, integrals: Mapping[str, Tree]) -> Formula | None:
    """`value` without its integrals, if each is only an interval of one normal value."""
    form, forms = tidy(value), {}
    for name in filter(integrals.__contains__, form.names):
        tree = integrals[name]
        if tree.above or tree.below or tree.kinds != {"normal"}:
            return None
        normal = Normal(tree.offset, total(part.scale**2 for part in tree.parts))
        forms[name] = normal.mass(lambda x, _: (x.rational or 0) > 0, tree.low, tree.high)
    return form.substitute(forms)


def form_at(value: Value, integrals: Mapping[str, Tree], point: Point) -> Formula:
    """The closed form, or where there is none, the value at `point` to 13 digits."""
    if (form := closed_form(value, integrals)) is not None:
        return form
    for effort in range(len(EFFORTS)):
        ball: Any = arb(AtPoint(point, integrals, effort).ball(value))
        if ball.rel_accuracy_bits() > 44:
            return Formula("number", text=ball.str(13, radius=False))
    raise Undecided("a probability is too small to enclose")
