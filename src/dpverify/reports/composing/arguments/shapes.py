"""Chooses, among equal formulas, the one that a person would write in a proof."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from dpverify.core import formula as f
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.calculus import derivative
from dpverify.core.algebra.normal import scope_of
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value, of_term, total
from dpverify.core.algebra.writing import written
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.proofs.derivation.rewriting import constants_first, neat, product, size
from dpverify.proofs.outline import Argument
from dpverify.reports.composing.arguments.steps import value_in

ZERO, ONE = f.number(0), f.number(1)
#: Nodes that a form may have to spare, if it shows the signs of its factors.
_SLACK = 4


def shortest(step: Argument, value: Value, *others: Formula) -> Formula:
    """`value` as one quotient, or term by term, or as one of `others`, which equal it."""
    options = [*others, quotient(step, value)]
    if len(value.bottom) == 1:
        below = Value(value.bottom, poly.ONE)
        options.insert(0, _sum(neat(of_term(m, c) / below) for m, c in poly.terms(value.top)))
    return min(options, key=_clutter)


def quotient(step: Argument, value: Value) -> Formula:
    """In factors, each turned so that it is not negative, where that is plain and not longer."""
    if not value or len(value.top) == len(value.bottom) == 1:
        return neat(value)
    scope, front, sides = scope_of(step.assumptions), value, list[list[Formula]]()
    for side, way in zip(value, (1, -1), strict=True):
        sides.append([])
        for factor, count in poly.factors(side)[2]:
            part = Value(factor, poly.ONE)
            part = -part if evident(-part, ">=", scope) else part
            front /= part ** (way * count)
            form = constants_first(written(part))
            sides[-1].append(form if count == 1 else f.power(form, f.number(count)))
    lead = neat(front)
    above, below = _unsigned(lead).args if _unsigned(lead).kind == "div" else (_unsigned(lead), ONE)
    top, bottom = ([x] * (x != ONE) + rest for x, rest in zip((above, below), sides, strict=True))
    whole = f.div(product(*top), product(*bottom)) if bottom else product(*top)
    if lead.kind == "neg" and (whole.kind == "add" or not evident(-value, ">=", scope)):
        return neat(value)
    whole = f.neg(whole) if lead.kind == "neg" else whole
    return whole if size(whole) <= size(neat(value)) + _SLACK else neat(value)


def difference(step: Argument) -> Formula:
    """The larger side minus the smaller, in the sides' own form."""
    small, large = step.goal.args[:: 1 if "<" in step.goal.text else -1]
    return f.add(*_terms(large), *map(_negated, _terms(small)))


def differentiated(step: Argument, formula: Formula, variable: Formula) -> Formula:
    """The derivative of each term on its own, which keeps the shape of a sum."""
    slopes = (derivative(value_in(step, term), variable.text) for term in _terms(formula))
    terms = [x for slope in slopes for x in _terms(shortest(step, slope))]
    number = total(value_in(step, x) for x in terms if not x.names)
    return _sum([*_terms(neat(number)), *(x for x in terms if x.names)])


def sums_as_written(step: Argument) -> dict[Value, Formula]:
    """The author's sums, with their own index and form, by their value."""
    found = {}
    for node in step.goal.walk():
        if node.is_call("Sum"):
            with suppress(Undecided):
                found[value_in(step, node)] = node
    return found


def readable(step: Argument, formula: Formula, sums: Mapping[Value, Formula]) -> Formula:
    """A normal form with the author's `sums` put back, and `1/sqrt(x)` for `sqrt(x)/x`."""

    def restored(node: Formula) -> Formula:
        if node.is_call("Sum"):
            with suppress(Undecided):
                return sums.get(value_in(step, node), node)
        node = Formula(node.kind, tuple(map(restored, node.args)), node.text)
        return _with_roots_below(node) if node.kind == "div" else node

    return restored(constants_first(formula))


def _with_roots_below(fraction: Formula) -> Formula:
    above, below = (list(x.args) if x.kind == "mul" else [x] for x in fraction.args)
    for root in [x for x in above if x.is_call("sqrt") and x.args[0] in below]:
        above.remove(root)
        below[below.index(root.args[0])] = root
    return f.div(f.mul(*above), f.mul(*below))


def _terms(formula: Formula) -> list[Formula]:
    return [x for x in (formula.args if formula.kind == "add" else (formula,)) if x != ZERO]


def _sum(terms: Iterable[Formula]) -> Formula:
    return f.add(*sorted(terms, key=lambda term: term.kind == "neg"))


def _unsigned(formula: Formula) -> Formula:
    return formula.args[0] if formula.kind == "neg" else formula


def _negated(formula: Formula) -> Formula:
    first = formula.args[0] if formula.kind in ("mul", "div") else formula
    if first is not formula and first.kind == "neg":
        return Formula(formula.kind, (first.args[0], *formula.args[1:]))
    return formula.args[0] if formula.kind == "neg" else f.neg(formula)


def _clutter(formula: Formula) -> int:
    """A long numerator over a number reads worse than its size suggests."""
    over_number = formula.kind == "div" and formula.args[1].kind == "number"
    return size(formula) + 4 * (over_number and formula.args[0].kind == "add")
