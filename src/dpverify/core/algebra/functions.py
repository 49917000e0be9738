"""Exponentials, logarithms and powers of values, in normal form.

Each function presumes that it is defined where it is used. Its caller shows that.
"""

import math
from fractions import Fraction
from functools import lru_cache

from flint import fmpz

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import CACHE_SIZE, Atom, Exponent, Monomial
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.signs import evident, signs
from dpverify.core.algebra.value import (
    UNITY,
    ZERO,
    Value,
    constant,
    of_atom,
    of_term,
    quotient,
    total,
)
from dpverify.core.errors import Undecided

_MAX_EXACT_BITS = 12_000
_MAX_FACTORED_BITS = 2000


@lru_cache(maxsize=CACHE_SIZE)
def exp(value: Value) -> Value:
    """exp(a + b) = exp(a)*exp(b), and exp(c*log(x)) = x**c for a rational c."""
    scale, _, bottom = poly.split(value.bottom)
    result, powers = UNITY, dict[Atom, Exponent]()
    for m, c in poly.terms(value.top):
        unit = of_term(m) / Value(bottom, poly.ONE)
        inner = unit.atom
        if inner and inner.is_call("log") and not _is_vast(inner.args[0], Fraction(c, scale)):
            result *= _root(inner.args[0], Fraction(c, scale))
        else:
            powers[poly.atom("exp", "", (unit,))] = Fraction(c, scale)
    return result * of_term(poly.monomial(powers))


def merged(value: Value) -> Value:
    """The same value, with one form for equal exponentials.

    Multiplying does not keep that when exponents have a sum below: exp(a/(a + b))*exp(b/(a + b)).
    """
    if not any(map(has_compound_exponent, value.atoms)):
        return value
    top, bottom = (total(_merged_term(m, c) for m, c in poly.terms(p)) for p in value)
    return top / bottom if bottom else value


def has_compound_exponent(atom: Atom) -> bool:
    return atom.kind == "exp" and len(atom.args[0].bottom) > 1


def _merged_term(m: Monomial, c: int) -> Value:
    others = poly.monomial({x: e for x, e in m.powers.items() if x.kind != "exp"})
    return of_term(others, c) * exp(exponent_of(m))


def exponent_of(m: Monomial) -> Value:
    """The logarithm of the exponentials in `m`."""
    return total(x.args[0] * constant(e) for x, e in m.powers.items() if x.kind == "exp")


def log(value: Value, scope: Scope) -> Value:
    """The logarithm of a positive value: the sum over its evidently positive factors."""
    return total(
        constant(k) * (part.args[0] if isinstance(part, Atom) else opaque("log", part))
        for part, k in _positive_factors(value, scope)
    )


def power(base: Value, exponent: Value, scope: Scope) -> Value:
    """`base` is positive, or not negative under a positive rational exponent, or any under an
    integer one."""
    c = exponent.rational
    if c is None:
        return exp(exponent * log(base, scope))
    if _is_vast(base, c):
        known = evident(base, ">", scope)
        return exp(exponent * log(base, scope)) if known else opaque("pow", base, exponent)
    if c.denominator == 1:
        return base**c.numerator
    result = UNITY if base else ZERO
    for part, k in _positive_factors(base, scope) if base else ():
        result *= of_atom(part, k * c) if isinstance(part, Atom) else _root(part, k * c)
    return result


def any_power(base: Value, exponent: Value, scope: Scope) -> Value:
    """A power with a varying exponent and a base of any sign, where 0**0 = 1."""
    if evident(base, ">", scope):
        return power(base, exponent, scope)
    if not base and evident(exponent, ">", scope):
        return ZERO
    if base == -UNITY and scope.is_integer(exponent):
        odd = quotient(frozenset((m, 1) for m, c in exponent.top if c % 2))
        sign = constant(-1) ** int(odd.offset)
        return (
            sign * opaque("pow", base, odd - constant(odd.offset))
            if odd != constant(odd.offset)
            else sign
        )
    whole = constant(max(0, math.floor(exponent.offset)))
    if whole and evident(exponent - whole, ">=", scope):
        return opaque("pow", base, exponent - whole) * power(base, whole, scope)
    return opaque("pow", base, exponent)


def absolute(value: Value, scope: Scope) -> Value:
    """The product of the absolute values of the factors."""
    possible = signs(value, scope)
    if not {-1, 1} <= possible:
        return -value if -1 in possible else value
    result = UNITY
    for p, side in ((value.top, 1), (value.bottom, -1)):
        c, m, parts = poly.factors(p)
        result *= constant(abs(c)) ** side
        pieces = [(Value(part, poly.ONE), k) for part, k in parts]
        for atom, e in m.powers.items():
            pieces.append((of_atom(atom), int(e)) if e.denominator == 1 else (of_atom(atom, e), 1))
        for piece, k in pieces:
            odd = UNITY
            if k % 2:
                plain = [x for x in (piece, -piece) if evident(x, ">=", scope)]
                odd = plain[0] if plain else opaque("Abs", piece)
            result *= (piece ** (k - k % 2) * odd if k > 0 or not k % 2 else odd**k) ** side
    return result


def erfc(value: Value, scope: Scope) -> Value:
    """erfc(-x) = 2 - erfc(x)."""
    if not value:
        return UNITY
    flip = not evident(value, ">=", scope) and (evident(-value, ">=", scope) or leads_down(value))
    return constant(2) - opaque("erfc", -value) if flip else opaque("erfc", value)


def leads_down(value: Value) -> bool:
    """True of just one of `value` and `-value`."""
    return poly.split(value.top)[0] < 0


def opaque(function: str, *args: Value) -> Value:
    return of_atom(poly.atom("call", function, args))


def near(x: float) -> Value:
    """The unknown constant that the float `x` approximates."""
    if not x or math.isinf(x):
        raise Undecided("near takes a number within the range of floats, other than zero")
    return opaque("near", constant(Fraction(x))) if x > 0 else -near(-x)


def _is_vast(base: Value, exponent: Fraction) -> bool:
    """Whether a power is better left as it is than multiplied out."""
    if abs(exponent) <= poly.MAX_FACTOR_DEGREE:
        return False
    bits = max(abs(c).bit_length() - 1 for p in base for _, c in p)
    return max(map(len, base)) > 1 or bits * abs(exponent) > _MAX_EXACT_BITS


def _root(base: Value, exponent: Fraction) -> Value:
    if exponent.denominator == 1:
        return base**exponent.numerator
    return of_atom(poly.atom("root", "", (base,)), exponent)


def _positive_factors(value: Value, scope: Scope) -> list[tuple[Atom | Value, Fraction]]:
    """Parts and powers whose product is `value`, which is not negative.

    Each part is an exp atom or evidently not negative, but for a last one that gathers the
    other factors. That one has the sign of `value`, because it is split only from factors that
    are not zero. If `value` is positive, so is every part.
    """
    found: list[tuple[Atom | Value, Fraction]] = []
    weak: list[tuple[Value, Fraction]] = []
    rest = UNITY
    for p, side in ((value.top, 1), (value.bottom, -1)):
        c, m, parts = poly.factors(p)
        rest *= constant(1 if c > 0 else -1)
        small = c.bit_length() < _MAX_FACTORED_BITS
        primes = fmpz(abs(c)).factor_smooth(16) if small else [(abs(c), 1)]
        found += [(constant(int(prime)), Fraction(side * int(k))) for prime, k in primes]
        pieces = [(Value(part, poly.ONE), Fraction(side * k)) for part, k in parts]
        for atom, exponent in m.powers.items():
            if atom.kind == "exp":
                found.append((atom, Fraction(side * exponent)))
            else:
                piece = atom.args[0] if atom.kind == "root" else of_atom(atom)
                pieces.append((piece, Fraction(side * exponent)))
        for piece, k in pieces:
            possible = signs(piece, scope) - ({-1} if k.denominator > 1 else set())
            if k.denominator == 1 and 1 not in possible:
                piece, rest = -piece, rest * constant(-1) ** int(k)
            elif -1 in possible and k % 2:
                rest *= piece ** int(k)
                continue
            elif -1 in possible:
                piece = absolute(piece, scope)
            (weak if 0 in possible and k > 0 else found).append((piece, k))
    if rest == UNITY:
        return [*found, *weak]
    return [*found, (math.prod((_root(*item) for item in weak), start=rest), Fraction(1))]
