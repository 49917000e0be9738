"""Decides formula text at a point with Python's parser and mpmath, and no code of dpverify's."""

import ast
import operator
from functools import lru_cache

import mpmath

mp = mpmath.mp.clone()
mp.dps = 200
#: Numbers this close are equal. That is safe while no number is further from one than `_LARGE`.
_TIE, _LARGE = mp.mpf(10) ** -150, mp.mpf(10) ** 25
_RELATIONS = {
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt},
    **{ast.GtE: operator.ge, ast.Eq: operator.eq, ast.NotEq: operator.ne},
}


class Undefined(Exception):
    pass


class Unsure(Exception):
    pass


def truth(relation, point):
    """True, False, "undefined", or None where the precision may not do."""
    node = _tree(relation)
    try:
        sides = [_value(side, point) for side in (node.left, *node.comparators)]
    except Undefined:
        return "undefined"
    except Unsure:
        return None
    links = zip(node.ops, sides, sides[1:], strict=False)
    return all(_RELATIONS[type(op)](_plus(a, -b), 0) for op, a, b in links)


def value(expression, point):
    """The number, or None if it is undefined or in doubt."""
    try:
        return _value(_tree(expression), point)
    except (Undefined, Unsure):
        return None


def names(*texts):
    nodes = [node for text in texts for node in ast.walk(_tree(text))]
    bound = {node.elts[0].id for node in nodes if isinstance(node, ast.Tuple)}
    called = {node.func.id for node in nodes if isinstance(node, ast.Call)}
    found = {node.id for node in nodes if isinstance(node, ast.Name)}
    return sorted(found - bound - called - {"E", "pi", "oo"})


@lru_cache(maxsize=4096)
def _tree(text):
    return ast.parse(text, mode="eval").body


def _need(condition, otherwise=Undefined):
    if not condition:
        raise otherwise


def _plus(a, b):
    return mp.zero if abs(a + b) < _TIE * abs(a) else a + b


def _value(node, point):
    x = _rough(node, point)
    _need(abs(x) < _LARGE and (not x or abs(x) * _LARGE > 1 or "in a series" in point), Unsure)
    whole = mp.nint(x)
    return whole if whole and abs(x - whole) < _TIE else x


def _rough(node, point):
    match node:
        case ast.Constant(number):
            return mp.mpf(str(number))
        case ast.Name(name):
            return point[name] if name in point else +{"E": mp.e, "pi": mp.pi}[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand, point)
        case ast.Call(ast.Name("Sum"), [term, ast.Tuple([index, first, last])]):
            return _sum(term, index.id, first, last, point)
        case ast.Call(ast.Name(function), args):
            return _call(function, *(_value(arg, point) for arg in args))
    a, b = _value(node.left, point), _value(node.right, point)
    match node.op:
        case ast.Add() | ast.Sub():
            return _plus(a, b if isinstance(node.op, ast.Add) else -b)
        case ast.Mult():
            return a * b
        case ast.Div():
            _need(b)
            return a / b
    _need(a > 0 or (mp.isint(b) if a else b >= 0))
    _need(abs(b) < 5000, Unsure)
    return a**b


@lru_cache(maxsize=4096)
def _call(function, x, *more):
    match function:
        case "Min" | "Max":
            return (min if function == "Min" else max)([x, *more])
        case "binomial":
            (k,) = more
            _need(mp.isint(k))
            _need(k < 200, Unsure)
            return mp.fprod(_plus(x, -i) / (i + 1) for i in range(int(k))) * (k >= 0)
        case "log":
            _need(x > 0)
        case "sqrt" | "factorial":
            _need(x >= 0)
    reach = {"erf": 7, "erfc": 7, "tanh": 25, "factorial": 25, "exp": 2000, "sinh": 60, "cosh": 60}
    _need(abs(x) < reach.get(function, mp.inf), Unsure)
    return getattr(mp, {"Abs": "fabs", "ceiling": "ceil"}.get(function, function))(x)


def _sum(term, index, first, last, point):
    endless = ast.unparse(last) == "oo"
    low = _value(first, point)
    high = low + 600 if endless else _value(last, point)
    _need(mp.isint(low) and mp.isint(high))
    _need(endless or high - low < 30, Unsure)
    inside = {**point, "in a series": True} if endless else point
    total, terms = mp.zero, []
    for i in range(int(low), int(high) + 1):
        terms.append(_value(term, {**inside, index: mp.mpf(i)}))
        total = _plus(total, terms[-1])
        if endless and len(terms) > 20 and max(map(abs, terms[-5:])) < _TIE / _LARGE:
            return total
        if endless and len(terms) == 40:
            early, late = abs(terms[19]), abs(terms[39])
            _need(not early or early != late < 1000 * early)  # Level, or faster than a power.
            _need(late < 1e-16, Unsure)
    _need(not endless, Unsure)
    return total
