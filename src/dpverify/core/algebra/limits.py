"""Limits, by the leading term of each part, and by Taylor's theorem where those cancel."""

import math
from fractions import Fraction
from typing import NamedTuple

from dpverify.core.algebra import functions
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.polynomial import Atom, Exponent, Monomial, Poly
from dpverify.core.algebra.scope import Scope, Sign
from dpverify.core.algebra.signs import evident, signs
from dpverify.core.algebra.value import (
    UNITY,
    ZERO,
    Value,
    constant,
    nested,
    of_atom,
    total,
    variable,
)
from dpverify.core.errors import Undecided

#: The logarithm of a scale, as a coefficient for each rank: a positive rank k stands for t**k,
#: rank 0 for log(t), and rank -1 for log(log(t)).
Order = dict[Exponent, Value]
_HALF = constant(Fraction(1, 2))
_DEGREES = (0, 1, 2, 4)
_MAX_TERMS = 40


class Leading(NamedTuple):
    """(coefficient + o(1)) * scale, as t grows without bound. The coefficient may be zero."""

    coefficient: Value
    order: Order


def limit(value: Value, name: str, scope: Scope) -> Value | None:
    """The limit as the variable grows, or None if that is plus infinity.

    `value` is defined for all large values of the variable, which `scope` does not mention.
    """
    growth = _Growth(name, scope)
    c, order = growth.sharp(growth.by_stirling(value), enough=True)
    trend = growth.compare(order, {})
    if trend > 0 and not evident(c, ">", scope):
        raise _unknown()
    return None if trend > 0 else ZERO if trend < 0 else c


def _unknown() -> Undecided:
    return Undecided("a limit is not known")


def _short(value: Value) -> Value:
    if len(value.top) + len(value.bottom) > 3 * _MAX_TERMS:
        raise _unknown()
    return value


def _combined(a: Order, b: Order, weight: Exponent = 1) -> Order:
    found = {k: a.get(k, ZERO) + b.get(k, ZERO) * constant(weight) for k in a | b}
    return {k: c for k, c in found.items() if c}


def _times(a: Leading, b: Leading) -> Leading:
    return Leading(a.coefficient * b.coefficient, _combined(a.order, b.order))


class _Growth:
    def __init__(self, name: str, scope: Scope) -> None:
        self.name, self.t = name, variable(name)
        self.scope = scope.assuming(Sign(self.t - UNITY, ">"))
        #: The variable, and names for functions of it that tend to zero.
        self.moving = {name}
        self._expansions: dict[tuple[Exponent | str, Value, int], Value] = {}

    def compare(self, a: Order, b: Order) -> int:
        difference = _combined(a, b, -1)
        return self._sign(difference[max(difference)]) if difference else 0

    def _sign(self, value: Value) -> int:
        possible = signs(value, self.scope)
        if possible not in ({1}, {-1}):
            raise _unknown()
        return max(possible)

    def _small(self) -> Value:
        self.moving.add(name := f"#o{len(self.moving)}")
        return variable(name)

    def by_stirling(self, value: Value) -> Value:
        """Stirling's formula: u! = sqrt(2*pi*u)*(u/e)**u*exp(o(1)) as u grows."""
        at = {}
        for atom in nested(value):
            if atom.is_call("factorial") and self.name in atom.names:
                (u,) = atom.args
                if limit(u, self.name, self.scope) is not None:
                    raise _unknown()
                root = functions.power(constant(2) * variable("pi") * u, _HALF, self.scope)
                at[atom] = root * functions.exp(
                    u * functions.log(u, self.scope) - u + self._small()
                )
        return Normaliser(self.scope, at).again(value) if at else value

    def sharp(self, value: Value, *, enough: bool = False) -> Leading:
        """A coefficient that is not zero if that can be had; with `enough`, or a finite limit."""
        if self.moving.isdisjoint(value.names):
            return Leading(value, {})
        below = self._power(self._leading(value.bottom, None), -1)
        return _times(
            self._leading(value.top, _combined({}, below.order, -1) if enough else None), below
        )

    def _leading(self, p: Poly, enough: Order | None) -> Leading:
        best = self._largest(p)
        for degree in _DEGREES if len(p) <= _MAX_TERMS else ():
            if best.coefficient or (enough is not None and self.compare(best.order, enough) <= 0):
                break
            value = ZERO
            for m, c in poly.terms(p):
                value = _short(value + constant(c) * _short(self._expanded(m, degree)))
            if not value:
                raise _unknown()
            best = _times(self._largest(value.top), self._power(self._largest(value.bottom), -1))
        return best

    def _largest(self, p: Poly) -> Leading:
        best = None
        for m, c in poly.terms(p):
            term = _times(Leading(constant(c), {}), self._exp(functions.exponent_of(m)))
            for atom, exponent in m.powers.items():
                term = term if atom.kind == "exp" else _times(term, self._atom(atom, exponent))
            if best is None or (trend := self.compare(term.order, best.order)) > 0:
                best = term
            elif trend == 0:
                best = Leading(best.coefficient + term.coefficient, best.order)
        return best or Leading(ZERO, {})

    def _power(self, a: Leading, exponent: Exponent) -> Leading:
        if exponent < 0:
            self._sign(a.coefficient)
        power = functions.power(a.coefficient, constant(exponent), self.scope)
        return Leading(power, _combined({}, a.order, exponent))

    def _atom(self, atom: Atom, exponent: Exponent) -> Leading:
        if self.moving.isdisjoint(atom.names):
            return Leading(of_atom(atom, exponent), {})
        if atom.kind == "var":
            own = Leading(UNITY, {0: UNITY}) if atom.name == self.name else Leading(ZERO, {})
            return self._power(own, exponent)
        if atom.kind == "root":
            return self._power(self.sharp(atom.args[0]), exponent)
        if not atom.is_call("log", "erfc"):
            raise _unknown()
        return self._power((self._log if atom.name == "log" else self._erfc)(*atom.args), exponent)

    def _exp(self, u: Value) -> Leading:
        """Take exact powers of t, or a multiple of log(t), off the exponent until it converges."""
        found: Order = {}
        for _ in range(8):
            c, order = self.sharp(u, enough=True)
            trend = self.compare(order, {})
            if trend <= 0:
                return Leading(UNITY if trend else functions.exp(c), found)
            rank = order[0].rational if order.keys() == {0} else 0 if order == {-1: UNITY} else None
            if rank is None or not c:
                break
            found, u = _combined(found, {rank: c}), u - self._log_scale({rank: c})
        raise _unknown()

    def _log_scale(self, order: Order) -> Value:
        if min(order, default=0) < 0:
            raise _unknown()
        log = functions.opaque("log", self.t)
        return total(
            c * (functions.power(self.t, constant(rank), self.scope) if rank else log)
            for rank, c in order.items()
        )

    def _log(self, u: Value) -> Leading:
        c, order = self.sharp(u)
        if self._sign(c) < 0 or max(order, default=0) < 0:
            raise _unknown()
        if not order:
            return (
                self.sharp(u - UNITY) if c == UNITY else Leading(functions.log(c, self.scope), {})
            )
        rank = max(order)
        return Leading(order[rank], {0: constant(rank)} if rank else {-1: UNITY})

    def _erfc(self, u: Value) -> Leading:
        """erfc(u) is asymptotic to exp(-u**2)/(u*sqrt(pi)) as u grows."""
        c, order = self.sharp(u)
        trend = self.compare(order, {})
        if trend <= 0:
            return Leading(UNITY if trend else functions.erfc(c, self.scope), {})
        if self._sign(c) < 0:
            return Leading(constant(2), {})
        root_pi = functions.power(variable("pi"), _HALF, self.scope)
        return _times(self._exp(-u * u), self._power(Leading(c * root_pi, order), -1))

    def _series(self, function: Exponent | str, w: Value, degree: int) -> Value:
        """A function of `w`, which tends to zero. Its remainder keeps its name, to cancel."""
        key = function, w, degree
        if key not in self._expansions:
            if any(atom.args and self.name in atom.names for atom in w.atoms):
                c, order = self.sharp(w)  # Written out, `w` would hide how small it is.
                w = (
                    (c + self._small()) * functions.exp(self._log_scale(order))
                    if min(order, default=0) >= 0
                    else w
                )
            terms = (constant(_taylor(function, k)) * _short(w**k) for k in range(degree + 1))
            self._expansions[key] = total([*terms, self._small() * w**degree])
        return self._expansions[key]

    def _expanded(self, m: Monomial, degree: int) -> Value:
        """`m` exactly, with each function as its Taylor polynomial and a remainder."""

        u = functions.exponent_of(m)
        c, order = self._exp(u)
        main = self._log_scale(order) + functions.log(c, self.scope)
        result = functions.exp(main) * self._series("exp", u - main, degree)
        for atom, e in m.powers.items():
            if atom.kind == "exp":
                continue
            result = _short(result)
            if self.moving.isdisjoint(atom.names) or not (
                atom.kind == "root" or atom.is_call("log")
            ):
                result *= of_atom(atom, e)
                continue
            c, order = self.sharp(atom.args[0])
            if self._sign(c) < 0:
                raise _unknown()
            main = self._log_scale(order) + functions.log(c, self.scope)
            w = atom.args[0] / functions.exp(main) - UNITY
            if atom.kind == "root":
                result *= functions.exp(main * constant(e)) * self._series(e, w, degree)
            else:
                result *= (main + self._series("log", w, degree)) ** int(e)
        return result


def _taylor(function: Exponent | str, k: int) -> Fraction:
    """The coefficient of w**k in exp(w), in log(1 + w), or in 1 + w to the power `function`."""
    if function == "log":
        return Fraction(-((-1) ** k), k) if k else Fraction(0)
    factors = () if isinstance(function, str) else (function - i for i in range(k))
    return Fraction(math.prod(factors), math.factorial(k))
