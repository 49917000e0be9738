"""Brings a formula to normal form, and lists what must hold for it to be defined."""

import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction

from dpverify.core import formula as f
from dpverify.core.algebra import discrete, functions, series
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import Atom, Exponent, Poly
from dpverify.core.algebra.scope import Goal, Scope, Sign, shared
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import (
    UNITY,
    ZERO,
    Value,
    constant,
    grouped,
    linear,
    nested,
    of_atom,
    quotient,
    total,
    variable,
)
from dpverify.core.algebra.value import named as named
from dpverify.core.algebra.writing import fresh, written
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula

#: A sum of known length is written out up to these sizes.
_MAX_TERMS, _MAX_NUMERIC_TERMS = 200, 2000
_MAX_CUTS = 16
_TWO = constant(2)
#: The term of a sum in a scope and at a value of the index, and what makes it defined.
Term = Callable[[Scope, Value], tuple[Value, list[Goal]]]


class Undefined(Undecided):
    """A formula is defined nowhere."""


class Normaliser:
    """Each result equals its formula at every point of `scope` where the formula is defined.

    It is defined throughout `scope` if all `conditions` hold. Those that are `necessary` hold
    wherever it is defined. Free variables and other atoms are replaced as `at` says.

    A series is the exception: it equals its closed form only where the conditions hold. A caller
    that will not prove them says `presume`, and then a series must evidently converge.
    """

    def __init__(
        self, scope: Scope, at: Mapping[Atom, Value] | None = None, *, presume: bool = False
    ) -> None:
        self._presume = presume
        self.scope = scope
        self.conditions: list[Goal] = []
        self.necessary: list[Sign] = []
        self._at = at or {}
        self._cuts = _MAX_CUTS
        self._rebuilt: dict[tuple[Atom, Exponent], Value] = {}
        self._sums: dict[Formula, Value] = {}

    def sign(self, relation: Formula) -> Sign:
        left, right = relation.args
        return Sign.of(functions.merged(self.value(left) - self.value(right)), relation.text)

    def value(self, node: Formula) -> Value:
        match node.kind:
            case "number":
                return constant(Fraction(node.text))
            case "name":
                return self._at.get(named(node.text), variable(node.text))
            case "constant" if node.text != "oo":
                return functions.exp(UNITY) if node.text == "e" else variable("pi")
            case "add":
                return total(map(self.value, node.args))
            case "mul":
                return math.prod(map(self.value, node.args), start=UNITY)
            case "neg":
                return -self.value(node.args[0])
            case "div":
                return self.value(node.args[0]) / self._needs(self.value(node.args[1]), "!=")
            case "pow":
                return self.call("pow", *map(self.value, node.args))
            case "call" if node.text == "near":
                return functions.near(float(node.args[0].text))
            case "call" if node.text == "Sum":
                if node not in self._sums:
                    self._sums[node] = self._written_sum(node)
                return self._sums[node]
            case "call":
                return self.call(node.text, *map(self.value, node.args))
        raise Undecided(f"{node} is not a real number")

    def again(self, value: Value) -> Value:
        """`value` normalised anew, with what this scope knows and what `at` replaces."""
        top, bottom = self._poly(value.top), self._needs(self._poly(value.bottom), "!=")
        return functions.merged(top / bottom)

    def call(self, function: str, *args: Value) -> Value:
        x, scope = args[0], self.scope
        match function:
            case "exp":
                return functions.exp(x)
            case "log":
                return functions.log(self._needs(x, ">"), scope)
            case "sqrt":
                return self._power(x, constant(Fraction(1, 2)))
            case "pow":
                return self._power(*args)
            case "sinh" | "cosh" | "tanh":
                up = functions.exp(x)
                odd, even = up - UNITY / up, up + UNITY / up
                return (
                    odd / even
                    if function == "tanh"
                    else (odd if function == "sinh" else even) / _TWO
                )
            case "erf":
                return UNITY - functions.erfc(x, scope)
            case "erfc":
                return functions.erfc(x, scope)
            case "Abs":
                return functions.absolute(x, scope)
            case "Min" | "Max":
                return discrete.extreme(function, args, scope)
            case "floor" | "ceiling":
                return discrete.rounded(function, x, scope)
            case "factorial":
                return discrete.factorial(self._needs(x, ">="), scope)
            case "binomial":
                return discrete.binomial(x, self._whole(args[1]), scope)
        raise Undecided(f"no rule handles {function}")

    def _needs(self, value: Value, relation: str, *, necessary: bool = True) -> Value:
        if not evident(value, relation, self.scope):
            if value.rational is not None and necessary:
                cause = f"needs {written(value)} {relation} 0"
                cause = {"!=": "divides by zero", "==": "needs an integer"}.get(relation, cause)
                raise Undefined(f"the formula is undefined, as it {cause}")
            self.conditions.append(Goal(self.scope, Sign(value, relation)))
            self.necessary += [Sign(value, relation)] * necessary
        return value

    def _whole(self, value: Value) -> Value:
        self._needs(value - discrete.rounded("floor", value, self.scope), "==")
        return value

    def _power(self, base: Value, exponent: Value) -> Value:
        c = exponent.rational
        if c is not None:
            if c < 0 or c.denominator > 1:
                self._needs(base, "!=" if c.denominator == 1 else ">=" if c > 0 else ">")
            return functions.power(base, exponent, self.scope)
        upward, whole = evident(exponent, ">=", self.scope), self.scope.is_integer(exponent)
        if not (upward and whole):
            self._needs(base, "!=" if whole else ">=" if upward else ">", necessary=False)
        return functions.any_power(base, exponent, self.scope)

    def _poly(self, p: Poly) -> Value:
        return total(
            math.prod((self._atom(*power) for power in m.powers.items()), start=constant(c))
            for m, c in poly.terms(p)
        )

    def _atom(self, atom: Atom, exponent: Exponent) -> Value:
        if (atom, exponent) not in self._rebuilt:
            self._rebuilt[atom, exponent] = self._rebuild(atom, exponent)
        return self._rebuilt[atom, exponent]

    def _rebuild(self, atom: Atom, exponent: Exponent) -> Value:
        if atom in self._at:
            base = self._at[atom]
        elif atom.kind == "exp":
            return functions.exp(self.again(atom.args[0]) * constant(exponent))
        elif atom.kind == "root":
            base = self.again(atom.args[0])
        elif atom.kind == "var" or atom.is_call("near", "zeta"):
            base = of_atom(atom)
        elif exponent != 1:
            base = self._atom(atom, 1)
        elif atom.is_call("Sum"):
            term = self._term(atom.args[1].atoms[0], lambda inner: inner.again(atom.args[0]))
            name = self._new_index("i", atom.names)
            base = self._sum(term, name, *map(self.again, atom.args[2:]))
        else:
            return self.call(atom.name, *map(self.again, atom.args))
        return base if exponent == 1 else self._power(base, constant(exponent))

    def _written_sum(self, node: Formula) -> Value:
        index, first, last = node.args[1].args
        term = self._term(named(index.text), lambda inner: inner.value(node.args[0]))
        name = self._new_index(index.text, node.names)
        low = None if first == f.neg(f.INFINITY) else self.value(first)
        return self._sum(term, name, low, None if last == f.INFINITY else self.value(last))

    def _new_index(self, stem: str, free: Iterable[str]) -> str:
        values = (*self._at.values(), *map(of_atom, self._at), *(x.value for x in self.scope.facts))
        return fresh(stem, self.scope.integers.union(free, *(value.names for value in values)))

    def _term(self, index: Atom, read: Callable[["Normaliser"], Value]) -> Term:
        def term(scope: Scope, at: Value) -> tuple[Value, list[Goal]]:
            outer = {x: value for x, value in self._at.items() if index.name not in x.names}
            inner = Normaliser(scope, {**outer, index: at}, presume=self._presume)
            return read(inner), inner.conditions

        return term

    def _sum(self, term: Term, name: str, first: Value | None, last: Value | None) -> Value:
        """A sum is cut where an Abs in it turns. One of known length is written out; from another
        the constant part of `last` comes off. None is an infinite limit."""
        scope = self.scope

        def at(index: Value, within: Scope = scope) -> Value:
            value, conditions = term(within, index)
            self.conditions += conditions
            return value

        for end in (first, last):
            self._whole(end or ZERO)
        if first is not None and last is not None:
            count = last - first + UNITY
            if evident(-count, ">=", scope):
                return ZERO
            length = count.rational or math.inf
            if length <= _MAX_TERMS or (length <= _MAX_NUMERIC_TERMS and not at(first).names):
                return total(at(first + constant(i)) for i in range(int(length)))
        inside = over_range(scope, name, first, last)
        for cut in _turns(term(inside, variable(name))[0], name, inside) if self._cuts else ():
            gaps = [cut - first] if first is not None else []
            gaps += [last + UNITY - cut] if last is not None else []
            if all(evident(gap, ">=", scope) for gap in gaps):
                self._cuts -= 1
                return self._sum(term, name, first, cut - UNITY) + self._sum(term, name, cut, last)
        if first is None and last is None:
            return self._sum(term, name, None, -UNITY) + self._sum(term, name, ZERO, None)
        if first is None or last is None:
            side = constant(1 if last is None else -1)
            start = side * (first or last or ZERO)
            onward = over_range(scope, name, start, None)
            return self._series(at(side * variable(name), onward), name, start)
        shift, ends = int(last.offset) * bool(last.names), ZERO
        if 0 < shift <= discrete.MAX_WRITTEN_OUT and evident(count - constant(shift), ">=", scope):
            ends = total(at(last - constant(i)) for i in range(shift))
            last -= constant(shift)
            inside = over_range(scope, name, first, last)
        return ends + _by_linearity(at(variable(name), inside), name, first, last, scope)

    def _series(self, term: Value, name: str, start: Value) -> Value:
        """A polynomial times r**i sums to minus its antidifference at the start, if |r| < 1.

        From zero, i*(i - 1)*...*(i - j + 1)*r**i/i! sums to r**j*exp(r).
        """

        def at(value: Value, index: Value) -> Value:
            there, conditions = substituted(value, name, index, self.scope)
            if conditions and self._presume:
                raise Undecided("a series in an assumption has no closed form that always holds")
            self.conditions += conditions
            return there

        if series.poles(term, name):
            return series.rational_series(term, name, start, at)
        parts, below = [], functions.opaque("factorial", variable(name))
        if below.atom in term.atoms and start.rational in range(discrete.MAX_WRITTEN_OUT):
            for polynomial, power, r in series.geometric_parts(term * below, name):
                weights = enumerate(series.falling_weights(polynomial, name))
                parts += [w * r**j * functions.exp(r) * at(power, ZERO) for j, w in weights]
            return total([*parts, *(-at(term, constant(i)) for i in range(int(start.offset)))])
        for part in series.geometric_parts(term, name):
            if not -1 < (part.ratio.rational or 0) < 1:
                raise Undefined("a series does not converge")
            for gap in (UNITY - part.ratio, UNITY + part.ratio):
                if self._presume and not evident(gap, ">", self.scope):
                    raise Undecided("a series in an assumption is not known to converge")
                self._needs(gap, ">", necessary=False)
            parts.append(-at(series.antidifference(part, name), start))
        return total(parts)


def _turns(term: Value, name: str, scope: Scope) -> list[Value]:
    """The integers at which the argument of an Abs, linear in the index, is zero."""
    lines = (linear(atom.args[0], name) for atom in nested(term) if atom.is_call("Abs"))
    zeros = (-line[1] / line[0] for line in lines if line and line[0].rational)
    return [zero for zero in zeros if scope.is_integer(zero)]


def over_range(scope: Scope, index: str, first: Value | None, last: Value | None) -> Scope:
    """`scope` with a new integer variable that runs from `first` to `last`."""
    ends = [(end, constant(side)) for end, side in ((first, 1), (last, -1)) if end is not None]
    facts = (Sign((variable(index) - end) * side, ">=") for end, side in ends)
    return shared(scope.facts, scope.integers | {index}).assuming(*facts)


def _by_linearity(term: Value, name: str, first: Value, last: Value, scope: Scope) -> Value:
    """One atom for each way in which `term` depends on the index, under a standard index name.

    Factors come out only if the range is not empty or they are defined anyway.
    """
    count = discrete.extreme("Max", (last - first + UNITY, ZERO), scope)
    varying = name in poly.names(term.bottom)
    parts = []
    for m, c in poly.terms(term.top):
        whole = quotient(frozenset({(m, c)}), term.bottom)
        moving = poly.monomial({x: e for x, e in m.powers.items() if name in x.names})
        inner = quotient(
            frozenset({(moving, 1)}), poly.split(term.bottom)[2] if varying else poly.ONE
        )
        outer = whole / inner
        if name in outer.names or (not evident(count, ">", scope) and domain(outer, scope)):
            inner, outer = whole, UNITY
        if inner == UNITY:
            parts.append(outer * count)
            continue
        index = variable(fresh("#", {x.name for x in _everywhere(inner)}))
        renamed = Normaliser(Scope(integers=scope.integers | index.names), {named(name): index})
        parts.append(outer * functions.opaque("Sum", renamed.again(inner), index, first, last))
    return total(parts)


def _everywhere(value: Value) -> list[Atom]:
    inner = [y for x in nested(value) if x.is_call("Sum") for y in _everywhere(x.args[0])]
    return [*nested(value), *inner]


def substituted(value: Value, name: str, by: Value, scope: Scope) -> tuple[Value, list[Goal]]:
    """`value` with a variable replaced, and what makes the result defined."""
    normaliser = Normaliser(scope, {named(name): by})
    return normaliser.again(value), normaliser.conditions


def domain(value: Value, scope: Scope) -> list[Goal]:
    """What makes `value` defined throughout `scope`, from the inside out."""
    normaliser = Normaliser(scope)
    normaliser.again(value)
    return list(dict.fromkeys(normaliser.conditions))


def scope_of(given: Iterable[Formula], integers: Iterable[str] = ()) -> Scope:
    """The points at which every relation in `given` is defined and true.

    Each relation is read in the light of the plain bounds among the others, wherever they stand.
    """
    scope = shared((), frozenset(integers))
    for relation in sorted(given, key=_is_involved):
        normaliser = Normaliser(scope, presume=True)
        fact = normaliser.sign(relation)
        scope = scope.assuming(*normaliser.necessary)
        scope = scope.assuming(*_unfolded(fact, scope))
    return scope


def _unfolded(fact: Sign, scope: Scope) -> list[Sign]:
    """x >= Max(a, b) says that x >= a and x >= b, and likewise for Min and Abs."""
    value, relation = fact
    for atom in value.atoms if relation in (">", ">=") and len(value.top) < _MAX_CUTS else ():
        if atom.is_call("Min", "Max", "Abs") and atom not in poly.atoms(value.bottom):
            groups = grouped(value.top, {atom}.__contains__)
            rest = groups.pop(poly.UNIT, ZERO) / quotient(value.bottom)
            slope = (value - rest) / of_atom(atom)
            helps = slope if atom.name == "Min" else -slope
            if atom not in slope.atoms and evident(helps, ">=", scope):
                args = (*atom.args, -atom.args[0]) if atom.name == "Abs" else atom.args
                parts = (Sign(slope * arg + rest, relation) for arg in args)
                return [x for part in parts for x in _unfolded(part, scope)]
    return [fact]


def _is_involved(relation: Formula) -> bool:
    inner = (node for node in relation.walk() if node.kind in ("call", "pow", "div"))
    return any((node.args[1] if node.kind == "div" else node).names for node in inner)
