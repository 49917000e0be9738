"""Members of families and sums over them, as variables that the algebra does not look inside.

Two of them get one variable only if they are written alike, up to the order of terms and factors
and the names of bound indices. Whatever holds for all values of the variables holds for them.
"""

import hashlib
from collections.abc import Mapping
from functools import lru_cache

from flint import fmpq

from dpverify.core import formula as f
from dpverify.core.algebra.value import Value, variable
from dpverify.core.algebra.writing import written
from dpverify.core.enclose import enclose, integer
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.core.rules.step import require

#: How the names that are made here end. No name in a claim may.
SUFFIX = "__"
MAX_WRITTEN_OUT = 200


@lru_cache(maxsize=8192)
def canonical(node: Formula) -> Formula:
    if node.is_call("Sum"):
        index, *limits = node.span
        name = f"i{sum(x.is_call('Sum') for x in node.walk())}{SUFFIX}"
        while name in node.names:
            name += "_"
        term = node.args[0].substitute({index.text: f.name(name)})
        return f.summed(canonical(term), (f.name(name), *map(canonical, limits)))
    args = [canonical(arg) for arg in node.args]
    unordered = node.kind in ("add", "mul")
    return Formula(node.kind, tuple(sorted(args, key=str) if unordered else args), node.text)


class StandIns:
    """What each variable stands for. Its name depends on that alone."""

    def __init__(self) -> None:
        self.meaning: dict[str, Formula] = {}

    def variable(self, formula: Formula) -> Value:
        formula = canonical(formula)
        name = f"v{hashlib.sha256(str(formula).encode()).hexdigest()[:10]}{SUFFIX}"
        require(self.meaning.setdefault(name, formula) == formula, "two terms share a name")
        return variable(name)

    def formula(self, value: Value) -> Formula:
        return written(value).substitute(self.meaning)

    def depend(self, names: frozenset[str], index: str) -> bool:
        return any(index in self.meaning.get(name, f.name(name)).names for name in names)


def term_at(node: Formula, index: Formula) -> Formula:
    """The term of a sum at one value of its index."""
    return node.args[0].substitute({node.span[0].text: index})


def instance(link: Formula, index: Formula) -> Formula:
    """What an `All` asserts at one value of its outermost index."""
    inner = Formula("chain", tuple(side.args[0] for side in link.args), link.text)
    return inner.substitute({link.args[0].span[0].text: index})


def at_size(link: Formula, whole: Mapping[str, Formula]) -> list[Formula]:
    """The plain relations that `link` comes to when the integers have these values.

    Each member of a family becomes a variable, with a name such as `w[1]`.
    """
    link = link.substitute(whole)
    if not link.quantified()[1]:
        return [_written_out(link)]
    return [x for i in _indices(link.args[0]) for x in at_size(instance(link, i), {})]


def _written_out(node: Formula) -> Formula:
    if node.kind == "index":
        subscripts = ", ".join(str(_whole(x)) for x in node.args[1:])
        return f.name(f"{node.args[0]}[{subscripts}]")
    if node.is_call("Sum"):
        return f.add(*(_written_out(term_at(node, i)) for i in _indices(node)))
    if node.span:
        raise Undecided(f"{node} is not a number")
    return Formula(node.kind, tuple(map(_written_out, node.args)), node.text)


def _indices(node: Formula) -> list[Formula]:
    first, last = map(_whole, node.span[1:])
    if last - first >= MAX_WRITTEN_OUT:
        raise Undecided(f"a range of over {MAX_WRITTEN_OUT} indices is too long to write out")
    return [f.number(i) for i in range(first, last + 1)]


def _whole(node: Formula) -> int:
    value = None if node.names else enclose(node, {})
    if not isinstance(value, fmpq) or (whole := integer(value)) is None:
        raise Undecided(f"the subscript or limit {node} is not an integer")
    return whole
