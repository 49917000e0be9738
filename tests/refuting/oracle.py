"""Decides a relation at a point with SymPy, which shares no code with the search."""

import sympy

from dpverify.core.enclose import COMPARE


def true_at(relation, point):
    left, right = (sympy.sympify(side.substitute(point)).doit() for side in relation.args)
    left, right = left.evalf(200), right.evalf(200)
    assert left.is_real and right.is_real
    equal = abs(left - right) <= abs(left) / 10**150
    return COMPARE[relation.text](0 if equal else sympy.sign(left - right), 0)
