"""The signs that polynomials in one unknown take together, by exact isolation of real roots."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from flint import fmpq, fmpq_poly, fmpz_poly

_STEEP = 100


def sign_patterns(polys: Sequence[Any], low: Any, high: Any) -> Iterator[list[int]]:
    """Every list of signs that the `fmpz_poly`s have at a point of [low, high].

    The ends are `fmpq`s, or None for no end.
    """
    simple = [p // p.gcd(p.derivative()) if p.degree() > 0 else p for p in polys]
    product = fmpz_poly([1])
    for p in simple:
        product *= p // p.gcd(product) if p else 1
    if low is None:  # Cauchy's bound.
        low = fmpq(-2 - max(map(abs, product.coeffs())))
        low = low if high is None else min(low, high)
    if high is not None and low > high:
        return
    for end in (low, high):
        if end is not None:
            yield [_sign(p(end)) for p in polys]
            if product(end) == 0:
                product //= fmpz_poly([-end.p, end.q])
    if low == high:
        return
    cells = list(_isolated(product, low, high))
    if not cells:
        yield [_sign(p(_inside(product, low, high))) for p in polys]
    for a, b in cells:
        left = [_sign(p(a)) for p in polys]
        yield left
        yield [s if _sign(p(a)) == _sign(p(b)) else 0 for s, p in zip(left, simple, strict=True)]
        yield [_sign(p(b)) for p in polys]


def _sign(x: Any) -> int:
    return int(x > 0) - int(x < 0)


def _isolated(p: Any, low: Any, high: Any) -> Iterator[tuple[Any, Any]]:
    """Intervals strictly inside the range, one around each root there. All roots are simple."""
    stack = [(low, high, _variations(p, low, high))]
    while stack:
        a, b, count = stack.pop()
        if count == 1 and a != low and b != high:
            yield a, b
        elif count:
            m = _inside(p, a, b)
            if count == 1:
                stack.append((m, b, 1) if _sign(p(a)) == _sign(p(m)) else (a, m, 1))
            else:
                below = _variations(p, a, m)  # The two counts add up to no more than `count`.
                above = _variations(p, m, b) if count - below > 1 else count - below
                stack += [(m, b, above), (a, m, below)]


def _inside(p: Any, a: Any, b: Any) -> Any:
    """A point between `a` and `b` that is not a root."""
    m = a + max(1, abs(a)) if b is None else (a + b) / 2
    if p.degree() > _STEEP and 1 in (a, b) and abs(m - 1) * p.degree() > 16:
        m = 1 + (m - 1) / 16  # High powers change over a short distance from one.
    while p(m) == 0:
        m = (a + m) / 2
    return m


def _variations(p: Any, a: Any, b: Any) -> int:
    """Descartes' rule of signs: the number of roots in (a, b), plus an even number."""
    mapped = fmpq_poly(p)(fmpq_poly([a, 1 if b is None else b - a])).numer()
    if b is not None:
        mapped = fmpz_poly(mapped.coeffs()[::-1])(fmpz_poly([1, 1]))
    return sum(x != y for x, y in pairwise(c > 0 for c in mapped.coeffs() if c))
