"""Converts formulas to and from SymPy. SymPy shows closed forms; it never decides a claim."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sympy

from dpverify.core import formula as f
from dpverify.core.errors import InputError
from dpverify.core.floats import float_formula
from dpverify.core.formula import FUNCTIONS, Formula
from dpverify.core.parse import parse, spelled

_CONSTANTS = {"e": sympy.E, "pi": sympy.pi, "oo": sympy.oo}
_MAX_POWER_BITS = 100_000
#: What a symbol's assumptions say about it, as a relation with zero; strongest first.
_SIGNS = {
    **{"zero": "==", "positive": ">", "negative": "<"},
    **{"nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="},
}


def to_sympy(formula: Formula, positive: Collection[str] = ()) -> Any:
    """The SymPy expression, in which the variables named in `positive` are positive symbols."""
    if formula.is_indexed:
        raise InputError(f"{formula} holds a family or All, which has no SymPy form here.")
    return _convert(formula, {name: sympy.Symbol(name, positive=True) for name in positive})


def _convert(node: Formula, symbols: Mapping[str, Any]) -> Any:
    args = [_convert(arg, symbols) for arg in node.args]
    match node.kind:
        case "number":
            return sympy.Rational(Fraction(node.text))
        case "name":
            return symbols[node.text] if node.text in symbols else sympy.Symbol(node.text)
        case "constant":
            return _CONSTANTS[node.text]
        case "add":
            return sympy.Add(*args)
        case "neg":
            return -args[0]
        case "mul":
            return sympy.Mul(*args)
        case "div":
            # Invert factor by factor, or SymPy would multiply 2*(a + b) out.
            bottom = node.args[1]
            parts = (
                [_convert(x, symbols) for x in bottom.args] if bottom.kind == "mul" else args[1:]
            )
            return sympy.Mul(args[0], *(1 / part for part in parts))
        case "pow":
            base, exponent = args
            huge = exponent.is_Rational and abs(exponent) > _MAX_POWER_BITS
            return sympy.Pow(base, exponent, evaluate=not huge)
        case "tuple":
            return sympy.Tuple(*args)
        case "chain":
            links = zip(args, args[1:], node.text.split(), strict=False)
            return sympy.And(*(sympy.Rel(*link, evaluate=False) for link in links))
        case "call" if node.text == "near":
            return sympy.Float(float(node.args[0].text))
        case "call":
            return getattr(sympy, node.text)(*args)


def from_sympy(expr: Any) -> Formula:
    """The formula for a SymPy expression, in the order in which SymPy prints it."""
    if expr.is_Rational:
        return f.number(Fraction(int(expr.p), int(expr.q)))
    if expr.is_Float:
        return float_formula(float(expr))
    if expr.is_Symbol:
        return _variable(expr.name)
    for text, constant in _CONSTANTS.items():
        if expr is constant:
            return Formula("constant", text=text)
    if expr.is_Add:
        content, rest = expr.primitive()
        if content.q > 1 and all(term.as_coeff_Mul()[0].is_Rational for term in expr.args):
            shared = {term.as_coeff_Mul()[0].q for term in expr.args}
            if len(shared) == 1:  # SymPy multiplies (a + b)/2 out; a person does not.
                return f.div(from_sympy(rest * content.p), f.number(int(content.q)))
        return f.add(*map(from_sympy, expr.as_ordered_terms()))
    if expr.is_Mul or expr.is_Pow and expr.exp.is_Rational and expr.exp < 0:
        return _product(expr)
    if expr.is_Pow:
        if expr.exp is sympy.S.Half:
            return f.call("sqrt", from_sympy(expr.base))
        return f.power(from_sympy(expr.base), from_sympy(expr.exp))
    if expr.is_Relational:
        return f.relate(from_sympy(expr.lhs), expr.rel_op, from_sympy(expr.rhs))
    if isinstance(expr, sympy.Tuple):
        return Formula("tuple", tuple(map(from_sympy, expr)))
    if isinstance(expr, sympy.Sum):
        total = from_sympy(expr.function)
        for span in expr.limits:
            total = f.call("Sum", total, from_sympy(span))
        return total
    function: str = expr.func.__name__
    if function in FUNCTIONS and expr.func is getattr(sympy, function, None):
        return f.call(function, *map(from_sympy, expr.args))
    raise InputError(f"SymPy's {function} in {expr} is not part of the formula language.")


def _variable(symbol: str) -> Formula:
    """A variable whose name reads back as itself: `Symbol("e")` must not become the constant."""
    word = spelled(re.sub(r"[\\{}]", "", symbol))
    for candidate in (word, f"{word}_"):
        with suppress(InputError):
            if parse(candidate) == f.name(candidate):
                return f.name(candidate)
    raise InputError(f"The SymPy symbol {symbol!r} needs a name of letters, digits and _.")


def _product(expr: Any) -> Formula:
    coefficient, rest = expr.as_coeff_Mul(rational=True)
    top = [f.number(abs(int(coefficient.p)))] if abs(coefficient.p) != 1 else []
    bottom = [f.number(int(coefficient.q))] if coefficient.q != 1 else []
    for factor in rest.as_ordered_factors():
        if factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
            base = factor.base
            flipped = base if factor.exp == -1 else sympy.Pow(base, -factor.exp, evaluate=False)
            bottom.append(from_sympy(flipped))
        else:
            top.append(from_sympy(factor))
    result = f.div(f.mul(*top), f.mul(*bottom)) if bottom else f.mul(*top)
    return f.neg(result) if coefficient < 0 else result


def assumptions(expr: Any) -> tuple[list[Formula], list[str]]:
    """What the symbols of `expr` assume: conditions on their signs, and which are integers."""
    conditions, integers = [], []
    symbols = sorted(expr.free_symbols, key=str)
    if len({from_sympy(symbol) for symbol in symbols}) < len(symbols):
        raise InputError(f"{expr} holds two different SymPy symbols with one name.")
    for symbol in symbols:
        variable = from_sympy(symbol)
        relation = next((op for key, op in _SIGNS.items() if getattr(symbol, f"is_{key}")), None)
        if relation:
            conditions.append(f.relate(variable, relation, f.number(0)))
        if symbol.is_integer:
            integers.append(variable.text)
        for key in ("even", "odd", "prime", "composite", "irrational", "imaginary"):
            if getattr(symbol, f"is_{key}") and not symbol.is_zero:
                raise InputError(f"The assumption {key}=True on {symbol} is not supported.")
    return conditions, integers
