"""Refutes a claim: an exact point that meets the assumptions, at which the claim fails."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import arb, fmpq

from dpverify.core import formula as f
from dpverify.core.enclose import holds, numbers_at
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.numeric.search import find_point
from dpverify.numeric.search.ranges import Range as Range
from dpverify.numeric.search.ranges import holding_range as holding_range
from dpverify.proofs.checker.ledger import Rejected, check_witness
from dpverify.proofs.series import summed
from dpverify.proofs.verdict import Counterexample, point_text


class Refutation(NamedTuple):
    counterexample: Counterexample
    reason: str


def refute(
    links: Sequence[Formula],
    given: Sequence[Formula],
    integers: Collection[str] = (),
    *,
    quick: bool = False,
) -> Refutation | None:
    """A point where `given` hold and one of `links` is defined and false, if one is found.

    With `quick`, the search gives up within milliseconds.
    """
    names = f.names_in(*links)
    for stated in links:
        link, converges, forms = closed = summed(stated, given, integers)
        fails = [*given, *converges, link.negated()]
        point = find_point(fails, names, integers, quick=quick, equal=_equal)
        if point is not None and closed.is_right_at(point, _equal):
            found = Counterexample(point, (link.args[0], link.args[1]))
            sums = "".join(f"; {series} is {form}" for series, form in forms.items())
            rest = sums or _remainder(found, links, given, integers)
            return Refutation(found, _failure(found, link, len(links) > 1) + rest)
    return None


def find_witness(
    given: Sequence[Formula], integers: Collection[str] = ()
) -> dict[str, Formula] | None:
    """Simple values that meet all of `given`, if any are found."""
    return find_point(given, (), integers, equal=_equal)


def _equal(left: Formula, right: Formula) -> bool:
    """Whether the checker finds that two constants are equal."""
    try:
        check_witness([f.relate(left, "==", right)], (), {})
    except (Rejected, Undecided):
        return False
    return True


def _failure(found: Counterexample, link: Formula, named: bool) -> str:
    left, right = found.values
    where = f"at {point_text(found.point)} " if found.point else ""
    if named:
        where = f"{link} fails: {where}"
    if not holds(f.relate(link.args[0], "!=", link.args[1]), found.point, (128, 4096)):
        return f"{where}both sides are {left}"
    sides = f"{where}the left side is {left} and the right is {right}"
    if not arb(left).overlaps(arb(right)):
        return sides
    difference, _ = Counterexample(found.point, (f.sub(*link.args), f.number(0))).values
    return f"{sides}; left minus right is {difference}"


def _remainder(
    found: Counterexample,
    links: Sequence[Formula],
    given: Sequence[Formula],
    integers: Collection[str],
) -> str:
    """What is left of a claim in one variable."""
    values = numbers_at(found.point)
    exact = (values[name] for name in f.names_in(*links) if isinstance(values[name], fmpq))
    also = [Fraction(int(x.p), int(x.q)) for x in exact]
    rest = holding_range(links, given, integers, also) if also else None
    if rest is None:
        return ""
    if not rest.pieces:
        return "; it fails at every value that was tried"
    return f"; numerically, it holds for {rest}"
