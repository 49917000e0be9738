"""Takes the term of a sum apart, into parts whose sums have closed forms."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from dpverify.core.algebra import discrete, functions
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import Atom, Monomial
from dpverify.core.algebra.value import (
    UNITY,
    ZERO,
    Value,
    by_dependence,
    constant,
    grouped,
    linear,
    named,
    of_atom,
    of_term,
    quotient,
    total,
    variable,
)
from dpverify.core.errors import Undecided

_MAX_POLES = 16


class Geometric(NamedTuple):
    """`polynomial * power`, where `power` grows by the factor `ratio` with each step."""

    polynomial: Value
    power: Value
    ratio: Value


def geometric_parts(term: Value, name: str) -> list[Geometric]:
    """`term` as a sum of such parts, in the index `name`."""
    groups = grouped(term.top, lambda x: name in x.names and x.kind != "var")
    if name in poly.names(term.bottom) or any(
        m.powers.get(named(name), 0) < 0 for m, _ in term.top
    ):
        raise _beyond()
    below = quotient(term.bottom)
    return [Geometric(c / below, of_term(m), _ratio(m, name)) for m, c in groups.items()]


def _ratio(m: Monomial, name: str) -> Value:
    ratio = UNITY
    for atom, e in m.powers.items():
        line = linear(atom.args[-1], name)
        if line and atom.kind == "exp":
            ratio *= functions.exp(line[0] * constant(e))
            continue
        step = line[0].rational if line and atom.is_call("pow") else None
        if step is None or step < 0 or step.denominator > 1 or name in atom.args[0].names:
            raise _beyond()
        ratio *= atom.args[0] ** int(step * e)
    return ratio


def _beyond() -> Undecided:
    return Undecided(
        "the only endless sums with a closed form are geometric or exponential, "
        "or like those of 1/n**2 and 1/(n*(n + 1)) from a small, fixed start"
    )


def zeta(s: int) -> Atom:
    """The sum of 1/n**s over n >= 1, for s >= 2."""
    return poly.atom("call", "zeta", (constant(s),))


def poles(term: Value, name: str) -> int:
    """The degree of the denominator, if `term` is a rational function of the index. Else 0."""
    if any(name in x.names and x.kind != "var" for x in term.atoms):
        return 0
    return leading_term(quotient(poly.cleared(*term)[1]), name)[0]


def rational_series(
    term: Value, name: str, start: Value, at: Callable[[Value, Value], Value]
) -> Value:
    """The sum from a fixed `start` of partial fractions c/(i + a)**s, with start + a = 1, 2, ...

    Each gives c*zeta(s), less its first terms. For s = 1 the weights c must add up to zero, and
    then their harmonic series cancel. `at` puts a value in place of the index.
    """
    if start.rational is None or poles(term, name) > _MAX_POLES:
        raise _beyond()
    parts, harmonic = [], ZERO
    for base in range(1, discrete.MAX_WRITTEN_OUT):
        line = variable(name) - start + constant(base)
        for s in range(poles(term, name), 0, -1):
            if poles(term * line**s, name) == poles(term, name) - s:
                c = at(term * line**s, start - constant(base))
                term, harmonic = term - c / line**s, harmonic + (c if s == 1 else ZERO)
                head = constant(sum(Fraction(1, n**s) for n in range(1, base)))
                parts.append(c * ((of_atom(zeta(s)) if s > 1 else ZERO) - head))
    if term or harmonic:
        raise _why_not(term, harmonic, name, start)
    return total(parts)


def _why_not(rest: Value, harmonic: Value, name: str, start: Value) -> Undecided:
    """`rest` is what partial fractions leave of a term, and `harmonic` their weight of 1/i."""
    lines = (variable(name) - start - constant(j) for j in range(discrete.MAX_WRITTEN_OUT))
    if any(poles(rest * line, name) < poles(rest, name) for line in lines):
        return Undecided("a term of a series divides by zero; check the limits of the sum")
    numeric = harmonic.rational is not None and set(rest.atoms) <= {named(name)}
    if numeric and not poles(rest, name):
        return Undecided("a series does not converge")
    return _beyond()


def antidifference(part: Geometric, name: str) -> Value:
    """G with G(i + 1) - G(i) = part. Unless the ratio is the constant 1, it must differ from 1."""
    rest, found, i = part.polynomial, ZERO, variable(name)
    while rest:
        degree, c = leading_term(rest, name)
        k = degree + (part.ratio == UNITY)
        step = part.ratio * (i + UNITY) ** k - i**k
        weight = c / leading_term(step, name)[1]
        found, rest = found + weight * i**k, rest - weight * step
    return found * part.power


def falling_weights(polynomial: Value, name: str) -> list[Value]:
    """The coefficients of 1, i, i*(i - 1), ... in a polynomial in i."""
    weights = [ZERO] * (leading_term(polynomial, name)[0] + 1)
    while polynomial:
        j, weights[j] = leading_term(polynomial, name)
        polynomial -= weights[j] * discrete.falling(variable(name), j)
    return weights


def leading_term(value: Value, name: str) -> tuple[int, Value]:
    """The degree of a polynomial in the index, and the coefficient of that power."""
    groups = by_dependence(value.top, name).items()
    powers = {int(m.powers.get(named(name), 0)): c for m, c in groups}
    return max(powers), powers[max(powers)] / quotient(value.bottom)
