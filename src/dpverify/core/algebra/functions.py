"""Exponentials, logarithms and powers of values, in normal form.

Each function presumes that it is defined where it is used. Its caller shows that.
"""

from fractions import Fraction
from functools import lru_cache

from flint import fmpz

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import CACHE_SIZE, Atom
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, ZERO, Value, constant, of_atom, of_term, total


@lru_cache(maxsize=CACHE_SIZE)
def exp(value: Value) -> Value:
    """exp(a + b) = exp(a)*exp(b), and exp(c*log(x)) = x**c for a rational c."""
    scale, _, bottom = poly.split(value.bottom)
    result = UNITY
    for m, c in poly.terms(value.top):
        unit = of_term(m) / Value(bottom, poly.ONE)
        inner = next(iter(m.powers), None)
        if inner and inner.kind == "call" and inner.name == "log" and unit == of_atom(inner):
            result *= _root(inner.args[0], Fraction(c, scale))
        else:
            result *= of_atom(poly.atom("exp", "", (unit,)), Fraction(c, scale))
    return result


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
    if c.denominator == 1:
        return base**c.numerator
    result = UNITY if base else ZERO
    for part, k in _positive_factors(base, scope) if base else ():
        result *= of_atom(part, k * c) if isinstance(part, Atom) else _root(part, k * c)
    return result


def opaque(function: str, *args: Value) -> Value:
    return of_atom(poly.atom("call", function, args))


def near(x: float) -> Value:
    """The unknown constant that the float `x` approximates."""
    return opaque("near", constant(Fraction(x))) if x > 0 else -near(-x)


def _root(base: Value, exponent: Fraction) -> Value:
    return of_atom(poly.atom("root", "", (base,)), exponent)


def _positive_factors(value: Value, scope: Scope) -> list[tuple[Atom | Value, Fraction]]:
    """Parts and powers whose product is `value`.

    Each part is an exp atom or an evidently positive value, but for a last one. That gathers
    the other factors, and so has the sign of `value`.
    """
    found: list[tuple[Atom | Value, Fraction]] = []
    rest = UNITY
    for p, side in ((value.top, 1), (value.bottom, -1)):
        c, m, parts = poly.factors(p)
        rest *= constant(1 if c > 0 else -1)
        primes = fmpz(abs(c)).factor_smooth(16)
        found += [(constant(int(prime)), Fraction(side * int(k))) for prime, k in primes]
        pieces = [(Value(part, poly.ONE), side * k) for part, k in parts]
        for atom, exponent in m.powers.items():
            if atom.kind == "exp":
                found.append((atom, Fraction(side * exponent)))
            elif atom.kind != "root":
                pieces.append((of_atom(atom), int(side * exponent)))
            elif evident(atom.args[0], ">", scope):
                found.append((atom.args[0], Fraction(side * exponent)))
            else:
                rest *= of_atom(atom, side * exponent)
        for piece, k in pieces:
            if evident(piece, ">", scope):
                found.append((piece, Fraction(k)))
            elif evident(-piece, ">", scope):
                found.append((-piece, Fraction(k)))
                rest *= constant(-1) ** k
            else:
                rest *= piece**k
    return found if rest == UNITY else [*found, (rest, Fraction(1))]
