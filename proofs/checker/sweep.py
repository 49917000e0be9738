"""Finds, among all adjacent pairs, the comparisons that the cheapest rule does not settle."""

import math
from collections.abc import Callable, Iterator, Sequence

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import Poly
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value
from dpverify.core.neighbours import Neighbours
from dpverify.proofs.checker.forms import Comparison
from dpverify.proofs.checker.table import Table

_MAX_PACKED_BITS = 200_000

#: Takes a mass p and masses q; returns those q for which p <= bound * q is not yet shown.
_Filter = Callable[[int, Sequence[int]], Sequence[int]]


class Masses(Table):
    def comparisons(self, space: Neighbours, bounds: Sequence[Value]) -> Iterator[Comparison]:
        return _comparisons(self, space, bounds)


def _comparisons(table: Table, space: Neighbours, bounds: Sequence[Value]) -> Iterator[Comparison]:
    """One comparison for each pair of masses that is not shown to be within one of `bounds`."""
    filters = [found for bound in bounds if (found := _packed(table, bound))]
    laws, reported = table.laws, set()
    seen: set[tuple[tuple[int, ...], tuple[int, ...]]] = set()
    for left, right in space.blocks():
        for output in sorted(set().union(*(laws[i] for i in (*left, *right)))):
            first = _masses(laws, left, output)
            second = first if left is right else _masses(laws, right, output)
            key = tuple(first), tuple(second)
            if key in seen:
                continue
            seen.add(key)
            for ps, qs in ((first, second), (second, first))[: 1 if left is right else 2]:
                everything = list(qs)
                for p in filter(None, ps):
                    open_: Sequence[int] = everything
                    for keep in filters:
                        open_ = keep(p, open_)
                    for q in open_:
                        # Equal masses may belong to one input alone, which is not a pair.
                        pairs = ((a, b) for a in ps[p] for b in qs[q] if a != b)
                        if (p, q) in reported:
                            continue
                        if pair := next(pairs, None):
                            reported.add((p, q))
                            yield Comparison(*pair, output)
                        else:
                            seen.discard(key)


def _masses(laws: list[dict[int, int]], inputs: Sequence[int], output: int) -> dict[int, list[int]]:
    """Each mass that `output` has among `inputs`, with the inputs that give it."""
    found: dict[int, list[int]] = {}
    for i in inputs:
        found.setdefault(laws[i].get(output, 0), []).append(i)
    return found


def _packed(table: Table, bound: Value) -> _Filter | None:
    """The partial-sums rule of `core.algebra.signs`, on polynomials packed into integers.

    It applies when everything is a polynomial in one x >= 1. A polynomial becomes the integer
    whose digits in base 2**width are its coefficients, highest power first. Multiplying by
    11...1 turns digits into partial sums. Adding half the base to each digit makes it
    non-negative, with its top bit set just when the partial sum is non-negative.
    """
    polys = list({p for mass in table.masses for p in mass})
    atoms = poly.atoms(*polys, *bound)
    if len(atoms) > 1 or not evident(Value(bound.bottom, poly.ONE), ">", table.scope):
        return None
    if atoms and not (atoms[0].kind == "exp" and evident(atoms[0].args[0], ">=", table.scope)):
        return None
    exponent = {m: sum(m.powers.values()) for p in (*polys, *bound) for m, _ in p}
    scale = math.lcm(*(e.denominator for e in exponent.values()))
    highest = max(exponent.values())
    place = {m: int((highest - e) * scale) for m, e in exponent.items()}
    norm = max(sum(abs(c) for _, c in p) for p in (*polys, *bound))
    width, length = (2 * norm**3).bit_length() + 1, 3 * max(place.values()) + 1
    if width * length > _MAX_PACKED_BITS:
        return None
    mask = (1 << width * length) - 1
    ones = mask // ((1 << width) - 1)
    half = ones << (width - 1)

    def pack(p: Poly) -> int:
        return sum(c << (width * place[m]) for m, c in p)

    packed = {p: pack(p) for p in polys}
    above, below = pack(bound.top) * ones, pack(bound.bottom) * ones
    large = [(packed[top] * above) & mask for top, _ in table.masses]
    small = [(packed[top] * below) & mask for top, _ in table.masses]
    bottoms = [packed[bottom] for _, bottom in table.masses]

    def keep(p: int, qs: Sequence[int]) -> list[int]:
        mine, under = small[p], bottoms[p]
        return [q for q in qs if (large[q] * under - mine * bottoms[q] + half) & half != half]

    return keep
