"""Sparse polynomials with integer coefficients, in atoms with rational exponents."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from flint import fmpq_mpoly_ctx, fmpz_mpoly_ctx

from dpverify.core.errors import Undecided

if TYPE_CHECKING:
    from dpverify.core.algebra.value import Value

MAX_PRODUCT_TERMS = 4_000_000
#: Above this degree a polynomial is left unfactored, which is always sound.
MAX_DENSE_DEGREE = 20_000
MAX_FACTOR_DEGREE = 300
MAX_FACTOR_TERMS = 2000
CACHE_SIZE = 1 << 16


class Atom:
    """Something that the algebra does not look inside. Equal atoms are one object.

    | kind | stands for | exponents |
    |---|---|---|
    | var | the variable, or `pi`, called `name` | integers |
    | exp | `exp(args[0])`, where `args[0]` has one term and coefficient one | rationals |
    | root | `args[0]`, a non-negative polynomial | strictly between 0 and 1 |
    | call | the function `name` at `args` | integers |

    A `Sum` has the arguments term, index, first and last. The call `pow` is a power whose base
    is not known to be positive, and `zeta` is the sum of 1/n**s for a whole s >= 2.

    `key` orders atoms the same way in every process, and deep ones without looking inside.
    `names` are the free variables.
    """

    __slots__ = ("kind", "name", "args", "key", "names", "depth")

    def __init__(self, kind: str, name: str, args: tuple[Value, ...]) -> None:
        self.kind, self.name, self.args = kind, name, args
        rank = ("var", "root", "call", "exp").index(kind)
        self.depth: int = max((x.depth + 1 for arg in args for x in arg.atoms), default=0)
        self.key: tuple[Any, ...] = (rank, name, max(self.depth, 3), tuple(arg.key for arg in args))
        own = {name} - {"pi"} if kind == "var" else ()
        self.names: frozenset[str] = frozenset(own).union(*(arg.names for arg in args))
        if kind == "call" and name == "Sum":
            self.names -= args[1].names - args[2].names - args[3].names

    def is_call(self, *functions: str) -> bool:
        return self.kind == "call" and self.name in functions


Exponent: TypeAlias = int | Fraction


class Monomial:
    """A product of powers of atoms. Equal monomials are one object."""

    __slots__ = ("powers", "key", "has_whole_root")

    def __init__(self, powers: tuple[tuple[Atom, Exponent], ...]) -> None:
        self.powers = dict(powers)
        self.key = tuple((atom.key, exponent) for atom, exponent in powers)
        self.has_whole_root = any(a.kind == "root" and not 0 < e < 1 for a, e in powers)


#: Terms as (monomial, non-zero coefficient). Iterate with `terms` wherever order matters.
Poly: TypeAlias = frozenset[tuple[Monomial, int]]

atom = cache(Atom)
_intern = cache(Monomial)


def monomial(powers: Mapping[Atom, Exponent]) -> Monomial:
    kept = [(a, e.numerator if e.denominator == 1 else e) for a, e in powers.items() if e]
    return _intern(tuple(sorted(kept, key=lambda power: power[0].key)))


UNIT = monomial({})
ZERO: Poly = frozenset()
ONE: Poly = frozenset({(UNIT, 1)})


@lru_cache(maxsize=CACHE_SIZE)
def times(a: Monomial, b: Monomial) -> Monomial:
    return monomial({**a.powers, **{x: e + a.powers.get(x, 0) for x, e in b.powers.items()}})


@lru_cache(maxsize=CACHE_SIZE)
def raised(a: Monomial, exponent: Exponent) -> Monomial:
    return monomial({x: e * exponent for x, e in a.powers.items()})


@lru_cache(maxsize=CACHE_SIZE)
def _meet(a: Monomial, b: Monomial) -> Monomial:
    return monomial({x: min(a.powers.get(x, 0), b.powers.get(x, 0)) for x in a.powers | b.powers})


def terms(p: Poly) -> list[tuple[Monomial, int]]:
    return sorted(p, key=lambda term: term[0].key)


def atoms(*polys: Poly) -> list[Atom]:
    return sorted({x for p in polys for m, _ in p for x in m.powers}, key=lambda x: x.key)


@lru_cache(maxsize=CACHE_SIZE)
def names(p: Poly) -> frozenset[str]:
    return frozenset().union(*{x.names for m, _ in p for x in m.powers})


def collect(items: Iterable[tuple[Monomial, int]]) -> Poly:
    total: dict[Monomial, int] = {}
    for m, c in items:
        total[m] = total.get(m, 0) + c
    return frozenset([term for term in total.items() if term[1]])


def plus(p: Poly, q: Poly) -> Poly:
    return collect([*p, *q])


def scaled(p: Poly, factor: int, by: Monomial = UNIT) -> Poly:
    """`p` times one non-zero term."""
    if by is UNIT:
        return p if factor == 1 else frozenset([(m, c * factor) for m, c in p])
    return frozenset([(times(m, by), c * factor) for m, c in p])


def divided(p: Poly, divisor: int) -> Poly:
    """`p` over an integer that divides every coefficient."""
    return p if divisor == 1 else frozenset([(m, c // divisor) for m, c in p])


def product(p: Poly, q: Poly) -> Poly:
    if len(p) > len(q):
        p, q = q, p
    if len(p) == 1:
        ((m, c),) = p
        return scaled(q, c, m)
    if len(p) * len(q) > MAX_PRODUCT_TERMS:
        raise Undecided(f"a closed form grew past {MAX_PRODUCT_TERMS:,} terms")
    return collect((times(m, n), c * d) for m, c in p for n, d in q)


def content(p: Poly) -> int:
    return math.gcd(*[c for _, c in p])


@lru_cache(maxsize=CACHE_SIZE)
def split(p: Poly) -> tuple[int, Monomial, Poly]:
    """Write a non-zero `p` as `c * m * rest`, where `rest` is the same for every `c` and `m`."""
    items = iter(p)
    common = next(items)[0]
    for m, _ in items:
        common = _meet(common, m)
    rest = scaled(p, 1, raised(common, -1))
    c = content(rest)
    if any(d < 0 for _, d in rest) and terms(rest)[-1][1] < 0:
        c = -c
    return c, common, divided(rest, c)


def cleared(top: Poly, bottom: Poly) -> tuple[Poly, Poly]:
    """The same quotient without negative exponents, of which `bottom` has none."""
    lowest = split(top)[1] if top else UNIT
    by = monomial({x: -e for x, e in lowest.powers.items() if e < 0})
    return scaled(top, 1, by), scaled(bottom, 1, by)


class Ring:
    """FLINT's polynomials in the atoms of `polys`, none of which has a negative exponent.

    Atom `x` to the power `steps[x]` is one generator.
    """

    def __init__(self, *polys: Poly) -> None:
        self.atoms = atoms(*polys)
        self.steps: dict[Atom, Exponent] = {}
        self.degree = 0
        for x in self.atoms:
            used = {m.powers.get(x, 0) for p in polys for m, _ in p}
            scale = math.lcm(*(e.denominator for e in used))
            step = math.gcd(*(int(e * scale) for e in used)) if x.kind == "exp" else 1
            self.steps[x] = Fraction(step, scale) if scale > 1 else step
            self.degree = max(self.degree, max(used) // self.steps[x])
        self.context = fmpz_mpoly_ctx.get(("x", len(self.atoms)), "lex")

    def exponents(self, m: Monomial) -> tuple[int, ...]:
        return tuple(m.powers.get(x, 0) // step for x, step in self.steps.items())

    def pack(self, p: Poly) -> Any:
        return self.context.from_dict({self.exponents(m): c for m, c in p})

    def unpack(self, packed: Any) -> Poly:
        return frozenset((self._monomial(powers), int(c)) for powers, c in packed.terms())

    def _monomial(self, powers: Sequence[Any]) -> Monomial:
        pairs = zip(self.steps.items(), powers, strict=True)
        return monomial({x: int(e) * step for (x, step), e in pairs})


@lru_cache(maxsize=CACHE_SIZE)
def cancel(p: Poly, q: Poly) -> tuple[Poly, Poly]:
    """`p` and `q` without their common factor. Each is a `rest` from `split`."""
    if p == q:
        return ONE, ONE
    ring = Ring(p, q)
    if ring.degree > MAX_DENSE_DEGREE:
        return p, q
    a, b = ring.pack(p), ring.pack(q)
    common = a.gcd(b)
    return (p, q) if common.is_one() else (ring.unpack(a / common), ring.unpack(b / common))


@lru_cache(maxsize=CACHE_SIZE)
def factors(p: Poly) -> tuple[int, Monomial, tuple[tuple[Poly, int], ...]]:
    """A non-zero `p` as `c * m * product(factor**power)`, with factors of several terms."""
    c, m, rest = split(p)
    if rest == ONE:
        return c, m, ()
    ring = Ring(rest)
    if ring.degree > MAX_FACTOR_DEGREE or len(rest) > MAX_FACTOR_TERMS:
        return c, m, ((rest, 1),)
    # python-flint 0.9 overflows when it sorts integer factors with large coefficients.
    rationals = fmpq_mpoly_ctx.get(("x", len(ring.atoms)), "lex")
    unit, parts = rationals.from_dict(ring.pack(rest).to_dict()).factor()
    if unit.q != 1 or any(d.q != 1 for part, _ in parts for d in part.coeffs()):
        return c, m, ((rest, 1),)
    c, found = c * int(unit), []
    for part, power in parts:
        sign, _, factor = split(ring.unpack(part))
        c *= sign ** int(power)
        found.append((factor, int(power)))
    found.sort(key=lambda item: [(n.key, d) for n, d in terms(item[0])])
    return c, m, tuple(found)
