"""Min, Max, floors, factorials and binomial coefficients, in normal form.

Each function presumes that it is defined where it is used. Its caller shows that.
"""

import math
from collections.abc import Sequence

from dpverify.core.algebra import intervals
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.functions import leads_down, opaque
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, ZERO, Value, constant, of_atom, quotient, total

#: Longer products and sums stay as they are.
MAX_WRITTEN_OUT = 64
_MAX_FACTORIAL = 5000


def extreme(function: str, args: Sequence[Value], scope: Scope) -> Value:
    """`Min` or `Max`, without the arguments that evidently never win."""
    side = constant(1 if function == "Max" else -1)
    flat = {
        inner
        for arg in args
        for inner in (arg.atom.args if arg.atom and arg.atom.is_call(function) else (arg,))
    }
    kept: list[Value] = []
    for arg in sorted(flat, key=lambda value: value.key):
        if not any(evident(side * (other - arg), ">=", scope) for other in kept):
            kept = [x for x in kept if not evident(side * (arg - x), ">=", scope)] + [arg]
    return kept[0] if len(kept) == 1 else opaque(function, *kept)


def rounded(function: str, value: Value, scope: Scope) -> Value:
    """`floor` or `ceiling`: whole terms come out, and floor(-x) = -ceiling(x)."""
    terms = (quotient(frozenset({term}), value.bottom) for term in poly.terms(value.top))
    whole = total(term for term in terms if _is_whole(term, scope))
    rest = value - whole
    exact = math.floor if function == "floor" else math.ceil
    if rest.rational is not None:
        return whole + constant(exact(rest.rational))
    for end in intervals.outward(intervals.in_scope(rest, scope)):
        for k in sorted({math.floor(end), math.ceil(end)}) if end is not None else ():
            gap = rest - constant(k) if function == "floor" else constant(k) - rest
            if evident(gap, ">=", scope) and evident(UNITY - gap, ">", scope):
                return whole + constant(k)
    if not evident(rest, ">=", scope) and (evident(-rest, ">=", scope) or leads_down(rest)):
        return whole - opaque("ceiling" if function == "floor" else "floor", -rest)
    return whole + opaque(function, rest)


def _is_whole(term: Value, scope: Scope) -> bool:
    """As `Scope.is_integer`, and also for powers such as 2**k with k a natural number."""
    for m, _ in term.top:
        for atom, e in m.powers.items():
            for log in atom.args[0].atoms if atom.kind == "exp" else ():
                count = atom.args[0] * constant(e) / of_atom(log)
                natural = scope.is_integer(count) and evident(count, ">=", scope)
                if natural and log.is_call("log") and scope.is_integer(log.args[0]):
                    term /= of_atom(atom, e)
    return scope.is_integer(term)


def factorial(value: Value, scope: Scope) -> Value:
    """(x + 1)! = (x + 1)*x!, used to bring the constant term of the argument to zero."""
    c, shift = value.rational, math.floor(value.offset)
    if c is not None and c.denominator == 1 and 0 <= c <= _MAX_FACTORIAL:
        return constant(math.factorial(c.numerator))
    if c is not None or abs(shift) > MAX_WRITTEN_OUT:
        return opaque("factorial", value)
    while shift > 0 and not evident(value - constant(shift), ">=", scope):
        shift -= 1
    base = value - constant(shift)
    return opaque("factorial", base) * falling(value, shift) / falling(base, -shift)


def binomial(top: Value, k: Value, scope: Scope) -> Value:
    """top*(top - 1)*...*(top - k + 1)/k! for an integer k, and 0 for a negative one."""
    whole = scope.is_integer(top) and evident(top, ">=", scope)
    if evident(-k, ">", scope) or (whole and evident(k - top, ">", scope)):
        return ZERO
    for count in (k, top - k) if whole else (k,):
        if count.rational is not None and 0 <= count.rational <= MAX_WRITTEN_OUT:
            return falling(top, int(count.rational)) / factorial(count, scope)
    if evident(k, ">=", scope) and evident(top - k, ">=", scope):
        return factorial(top, scope) / (factorial(k, scope) * factorial(top - k, scope))
    return opaque("binomial", top, k)


def falling(value: Value, count: int) -> Value:
    return math.prod((value - constant(i) for i in range(count)), start=UNITY)
