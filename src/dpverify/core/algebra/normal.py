"""Brings a formula to normal form, and lists what must hold for it to be defined."""

import math
from collections.abc import Iterable
from fractions import Fraction

from dpverify.core.algebra import functions
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, Value, constant, total, variable
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula


class Normaliser:
    """Each result equals its formula on `scope`, provided that all `conditions` hold."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.conditions: list[Goal] = []

    def sign(self, relation: Formula) -> Sign:
        left, right = relation.args
        return Sign.of(self.value(left) - self.value(right), relation.text)

    def value(self, node: Formula) -> Value:
        match node.kind:
            case "number":
                return constant(Fraction(node.text))
            case "name":
                return variable(node.text)
            case "constant" if node.text != "oo":
                return functions.exp(UNITY) if node.text == "e" else variable("pi")
            case "add":
                return total(map(self.value, node.args))
            case "mul":
                return math.prod(map(self.value, node.args), start=UNITY)
            case "neg":
                return -self.value(node.args[0])
            case "div":
                return self.value(node.args[0]) / self._needs(node.args[1], "!=")
            case "pow":
                return self._power(node.args[0], self.value(node.args[1]))
            case "call":
                return self._call(node)
        raise Undecided(f"{node} is not a real number")

    def _needs(self, node: Formula, relation: str) -> Value:
        value = self.value(node)
        if not evident(value, relation, self.scope):
            if value.rational is not None:
                raise Undecided(f"the formula is undefined, as it needs {node} {relation} 0")
            self.conditions.append(Goal(self.scope, Sign(value, relation)))
        return value

    def _power(self, base: Formula, exponent: Value) -> Value:
        c = exponent.rational
        if c is not None and c.denominator == 1:
            value = self.value(base) if c >= 0 else self._needs(base, "!=")
        else:
            value = self._needs(base, ">=" if c is not None and c > 0 else ">")
        return functions.power(value, exponent, self.scope)

    def _call(self, node: Formula) -> Value:
        first = node.args[0]
        match node.text:
            case "near":
                return functions.near(float(first.text))
            case "exp":
                return functions.exp(self.value(first))
            case "log":
                return functions.log(self._needs(first, ">"), self.scope)
            case "sqrt":
                return self._power(first, constant(Fraction(1, 2)))
            case "sinh" | "cosh" | "tanh":
                up = functions.exp(self.value(first))
                odd, even = up - UNITY / up, up + UNITY / up
                two = constant(2)
                return {"sinh": odd / two, "cosh": even / two, "tanh": odd / even}[node.text]
        raise Undecided(f"no rule handles {node.text}")


def scope_of(given: Iterable[Formula], integers: Iterable[str] = ()) -> Scope:
    """The points at which every relation in `given` is defined and true."""
    scope = Scope(integers=frozenset(integers))
    for relation in given:
        normaliser = Normaliser(scope)
        fact = normaliser.sign(relation)
        scope = scope.assuming(*(goal.sign for goal in normaliser.conditions), fact)
    return scope
