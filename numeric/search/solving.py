"""Solves a relation for one variable, by undoing the operations around it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from dpverify.core import formula as f
from dpverify.core.enclose import enclose, integer
from dpverify.core.formula import Formula
from dpverify.core.parse import parse

_ZERO, _ONE = f.number(0), f.number(1)
#: Undoing a power, an Abs, a sinh or a tanh may double the number of roots, or their length.
_MAX_DOUBLINGS = 4
_QUADRATIC = parse("(sign*sqrt(b**2 - 4*a*c) - b)/(2*a)")
#: For each increasing function, its inverse at y.
_INVERSES = {
    "exp": "log(y)",
    "log": "exp(y)",
    "sqrt": "y**2",
    "sinh": "log(y + sqrt(y**2 + 1))",
    "tanh": "log((1 + y)/(1 - y))/2",
}


class Root(NamedTuple):
    """Where the two sides are equal, provided that `value` is defined and `needs` hold.

    The left side passes the right upwards there if the product of `slopes` is positive. That
    is a guide for sampling only. Each of `needs` reads `y >= 0`.
    """

    value: Formula
    slopes: tuple[Formula, ...] = ()
    needs: tuple[Formula, ...] = ()


def roots(relation: Formula, name: str) -> list[Root]:
    """The values of `name` at which the sides are equal, or none if it cannot be isolated."""
    left, right = relation.args
    if name not in right.names:
        return list(_isolate(left, name, Root(right)))
    if name not in left.names:
        return list(_isolate(right, name, Root(left, (f.number(-1),))))
    return list(_isolate(f.sub(left, right), name, Root(_ZERO)))


def _isolate(node: Formula, name: str, root: Root, doublings: int = 0) -> Iterator[Root]:
    if node.kind == "name":
        yield root
        return
    doublings += node.kind == "pow" or node.text in ("Abs", "sinh", "tanh")
    if doublings > _MAX_DOUBLINGS:
        return
    inside = [i for i, arg in enumerate(node.args) if name in arg.names]
    if len(inside) == 1:
        for value, slopes, needs in _undo(node, inside[0], root.value):
            inner = Root(value, root.slopes + slopes, root.needs + needs)
            yield from _isolate(node.args[inside[0]], name, inner, doublings)
    elif (degree := _degree(node, name)) <= 2:
        before, start, after = (node.substitute({name: f.number(x)}) for x in (-1, 0, 1))
        c = f.sub(start, root.value)
        if degree == 1:
            slope = f.sub(after, start)
            yield Root(f.div(f.neg(c), slope), (*root.slopes, slope), root.needs)
            return
        b = f.div(f.sub(after, before), f.number(2))
        a = f.add(after, f.neg(start), f.neg(b))
        for sign in (_ONE, f.neg(_ONE)):
            value = _QUADRATIC.substitute({"a": a, "b": b, "c": c, "sign": sign})
            yield Root(value, (*root.slopes, sign), root.needs)


def _undo(node: Formula, position: int, y: Formula) -> Iterator[Root]:
    """The values of one argument of `node` that make it equal `y`."""
    rest = [arg for i, arg in enumerate(node.args) if i != position]
    not_negative = (f.relate(y, ">=", _ZERO),)
    match node.kind:
        case "neg":
            yield Root(_negative(y), (f.number(-1),))
        case "add":
            yield Root(f.add(*[y] * (y != _ZERO), *map(_negative, rest)))
        case "mul":
            yield Root(f.div(y, f.mul(*rest)), tuple(rest))
        case "div" if position == 0:
            yield Root(f.mul(y, *rest), tuple(rest))
        case "div":
            yield Root(f.div(rest[0], y), (f.neg(rest[0]),))
        case "pow" if position == 1:
            rate = f.call("log", rest[0])
            yield Root(f.div(f.call("log", y), rate), (rate,))
        case "pow":
            exponent = rest[0]
            k = None if exponent.names else integer(enclose(exponent, {}))
            value = f.call("sqrt", y) if k == 2 else f.power(y, f.div(_ONE, exponent))
            yield Root(value, (exponent,), not_negative)
            if k is not None and k % 2 == 0:
                yield Root(f.neg(value), (f.neg(exponent),), not_negative)
        case "call" if node.text == "Abs":
            yield Root(y, (), not_negative)
            yield Root(_negative(y), (f.number(-1),), not_negative)
        case "call" if node.text in _INVERSES:
            value = parse(_INVERSES[node.text]).substitute({"y": y})
            yield Root(value, (), not_negative if node.text == "sqrt" else ())


def _negative(node: Formula) -> Formula:
    return node.args[0] if node.kind == "neg" else f.neg(node)


def _degree(node: Formula, name: str) -> float:
    """At least the degree in `name`; infinite unless `node` is written as a polynomial in it."""
    if node.kind == "name":
        return node.text == name
    degrees = [_degree(arg, name) for arg in node.args]
    if not any(degrees):
        return 0
    if node.kind in ("add", "neg") or (node.kind == "div" and not degrees[1]):
        return max(degrees)
    if node.kind == "mul":
        return sum(degrees)
    return 2 * degrees[0] if node.kind == "pow" and node.args[1] == f.number(2) else math.inf
