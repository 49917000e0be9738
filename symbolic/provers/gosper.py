"""Gosper's method: antidifferences of terms whose successive ratios are rational in the index.

Applied to the step of an induction, it is the method of Wilf and Zeilberger.
"""

import math

from dpverify.core.algebra import functions
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import Normaliser, substituted
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.series import leading_term
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, ZERO, Value, variable
from dpverify.symbolic.provers.algebraic import factors_of

_MAX_DEGREE = 4


def _is_rational(value: Value, name: str) -> bool:
    return all(x.kind == "var" for x in value.atoms if name in x.names)


def antidifference(term: Value, name: str, scope: Scope) -> Value | None:
    """F with F(i + 1) - F(i) = term, if one is found.

    Write the term as c(i)*h(i), with c a polynomial and h(i + 1)/h(i) = a(i)/b(i). Then F is
    b(i - 1)*x(i)*h(i), for a polynomial x with a(i)*x(i + 1) - b(i - 1)*x(i) = c(i).
    """
    i = variable(name)
    above = (x**k for x, k in factors_of(term) if k > 0 and _is_rational(x, name))
    c = math.prod((x for x in above if name in x.names), start=UNITY)
    h = term / c
    ratio = substituted(h, name, i + UNITY, scope)[0] / h
    if not _is_rational(ratio, name):
        return None
    a, b = (Value(p, poly.ONE) for p in poly.cleared(*ratio))
    b = substituted(b, name, i - UNITY, scope)[0]
    rows: dict[int, tuple[Value, Value]] = {}

    def reduced(image: Value, x: Value) -> tuple[Value, Value]:
        while image and (lead := leading_term(image, name))[0] in rows:
            other, y = rows[lead[0]]
            weight = lead[1] / leading_term(other, name)[1]
            image, x = image - weight * other, x - weight * y
        return image, x

    for m in range(min(leading_term(c, name)[0] + 1, _MAX_DEGREE) + 1):
        image, x = reduced(a * (i + UNITY) ** m - b * i**m, i**m)
        if image:
            rows[leading_term(image, name)[0]] = image, x
        left, x = reduced(-c, ZERO)
        if not left:
            return b * x * h
    return None


def extended(partial: Value, scope: Scope) -> Value:
    """The same function, written so as to be defined in a `scope` that is one step wider."""
    at = {
        atom: functions.opaque("factorial", atom.args[0] + UNITY) / (atom.args[0] + UNITY)
        for atom in partial.atoms
        if atom.is_call("factorial") and not evident(atom.args[0], ">=", scope)
    }
    return Normaliser(scope, at).again(partial)
