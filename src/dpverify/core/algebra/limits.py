"""Limits, by the leading term of each part. Where leading terms cancel, there may be no answer."""

from fractions import Fraction
from typing import NamedTuple

from dpverify.core.algebra import functions
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import Atom, Exponent, Poly
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.signs import evident, signs
from dpverify.core.algebra.value import UNITY, ZERO, Value, constant, of_atom, variable
from dpverify.core.errors import Undecided

#: The logarithm of a scale, as a coefficient for each rank: a positive rank k stands for t**k,
#: rank 0 for log(t), and rank -1 for log(log(t)).
Order = dict[Exponent, Value]


class Leading(NamedTuple):
    """(coefficient + o(1)) * scale, as t grows without bound. The coefficient may be zero."""

    coefficient: Value
    order: Order


def limit(value: Value, name: str, scope: Scope) -> Value | None:
    """The limit as the variable grows, or None if that is plus infinity.

    `value` is defined for all large values of the variable, which `scope` does not mention.
    """
    growth = _Growth(name, scope)
    c, order = growth.of(value)
    trend = growth.compare(order, {})
    if trend > 0 and not evident(c, ">", scope):
        raise _unknown()
    return None if trend > 0 else ZERO if trend < 0 else c


def _unknown() -> Undecided:
    return Undecided("a limit is not known")


def _combined(a: Order, b: Order, weight: Exponent = 1) -> Order:
    found = {k: a.get(k, ZERO) + b.get(k, ZERO) * constant(weight) for k in a | b}
    return {k: c for k, c in found.items() if c}


class _Growth:
    def __init__(self, name: str, scope: Scope) -> None:
        self.name, self.scope = name, scope

    def compare(self, a: Order, b: Order) -> int:
        difference = _combined(a, b, -1)
        return self._sign(difference[max(difference)]) if difference else 0

    def _sign(self, value: Value) -> int:
        possible = signs(value, self.scope)
        if possible not in ({1}, {-1}):
            raise _unknown()
        return max(possible)

    def of(self, value: Value) -> Leading:
        if self.name not in value.names:
            return Leading(value, {})
        return self._times(self._poly(value.top), self._power(self._poly(value.bottom), -1))

    def _poly(self, p: Poly) -> Leading:
        terms = []
        for m, c in poly.terms(p):
            term = Leading(constant(c), {})
            for atom, exponent in m.powers.items():
                term = self._times(term, self._atom(atom, exponent))
            terms.append(term)
        best = terms[0]
        for term in terms[1:]:
            trend = self.compare(term.order, best.order)
            if trend >= 0:
                best = term if trend else Leading(best.coefficient + term.coefficient, best.order)
        return best

    def _times(self, a: Leading, b: Leading) -> Leading:
        return Leading(a.coefficient * b.coefficient, _combined(a.order, b.order))

    def _power(self, a: Leading, exponent: Exponent) -> Leading:
        if exponent < 0:
            self._sign(a.coefficient)
        power = functions.power(a.coefficient, constant(exponent), self.scope)
        return Leading(power, _combined({}, a.order, exponent))

    def _atom(self, atom: Atom, exponent: Exponent) -> Leading:
        if self.name not in atom.names:
            return Leading(of_atom(atom, exponent), {})
        if atom.kind == "var":
            return Leading(UNITY, {0: constant(exponent)})
        if atom.kind == "exp":
            return self._exp(atom.args[0] * constant(exponent))
        if atom.kind == "root":
            return self._power(self.of(atom.args[0]), exponent)
        if atom.is_call("log", "erfc"):
            return self._power(
                (self._log if atom.name == "log" else self._erfc)(atom.args[0]), exponent
            )
        raise _unknown()

    def _exp(self, u: Value) -> Leading:
        """Take exact powers of t, or a multiple of log(t), off the exponent until it converges."""
        t, found = variable(self.name), {}
        for _ in range(8):
            c, order = self.of(u)
            trend = self.compare(order, {})
            if trend <= 0:
                return Leading(UNITY if trend else functions.exp(c), found)
            k = order[0].rational if order.keys() == {0} else None
            if k is not None and c:
                found, u = (
                    _combined(found, {k: c}),
                    u - c * functions.power(t, constant(k), self.scope),
                )
            elif order == {-1: UNITY} and c:
                found, u = _combined(found, {0: c}), u - c * functions.opaque("log", t)
            else:
                break
        raise _unknown()

    def _log(self, u: Value) -> Leading:
        c, order = self.of(u)
        if self._sign(c) < 0 or max(order, default=0) < 0:
            raise _unknown()
        if not order:
            return self.of(u - UNITY) if c == UNITY else Leading(functions.log(c, self.scope), {})
        rank = max(order)
        return Leading(order[rank], {0: constant(rank)} if rank else {-1: UNITY})

    def _erfc(self, u: Value) -> Leading:
        """erfc(u) is asymptotic to exp(-u**2)/(u*sqrt(pi)) as u grows."""
        c, order = self.of(u)
        trend = self.compare(order, {})
        if trend <= 0:
            return Leading(UNITY if trend else functions.erfc(c, self.scope), {})
        if self._sign(c) < 0:
            return Leading(constant(2), {})
        root_pi = functions.power(variable("pi"), constant(Fraction(1, 2)), self.scope)
        return self._times(self._exp(-u * u), self._power(Leading(c * root_pi, order), -1))
