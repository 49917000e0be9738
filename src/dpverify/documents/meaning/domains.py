"""Notices formulas that are not about real numbers, whose rules would misjudge them."""

import re
from itertools import pairwise

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.documents.meaning.context import Context
from dpverify.documents.meaning.statements import Statement

_ARRAY = r"(?P<kind>matri(?:x|ces)|vectors?)"
_BEFORE = re.compile(rf"\b{_ARRAY}(?: +X *(?:,|and|, and))* *$", re.IGNORECASE)
_AFTER = re.compile(rf"(?: *(?:,|and|, and) +X)* *(?:be|is|are) +(?:[\w-]+ +){{0,4}}{_ARRAY}\b")
_MODULAR = re.compile(r"\bF_bb\b|\bZ_bb (?:_ (?:\{ )?[\dpqnmN]|/)|\bG ?F \(")
_IMAGINARY = (f.power(f.name("i"), f.number(2)), f.neg(f.number(1)))


def array_kind(statement: Statement, lead: str, rest: str) -> str:
    """`matrix` or `vector`, if the statement or the prose around it declares one."""
    if [sign.text for sign in statement.relations] == [r"\in"]:
        texts = [token.text for token in statement.sides[1]]
        if texts[:2] == ["R_bb", "^"] and "+" not in texts:
            return "matrix" if "*" in texts else "vector"
    found = _BEFORE.search(lead[-200:]) or _AFTER.match(rest)
    if not found or statement.relations:
        return ""
    return "matrix" if found["kind"].lower().startswith("m") else "vector"


def is_modular(statement: Statement) -> bool:
    """Whether it names a finite field or the integers modulo a number."""
    return bool(_MODULAR.search(" ".join(token.text for token in statement.tokens)))


def is_linear_algebra(context: Context, link: Formula) -> bool:
    """Whether it transposes something, or has matrices, whose products do not commute."""
    kinds = {
        name: c.relation
        for c in context.conditions
        if c.active and c.relation in ("matrix", "vector")
        for name in c.left.names
    }
    kinds |= {x: "matrix" if x[0].isupper() else "vector" for x in link.names if "_bold" in x}
    for node in filter(_has_exponent_t, link.walk()):
        base = node.args[0]
        capitals = base.kind == "mul" and all(x.text.isupper() for x in base.args)
        if capitals or kinds.keys() & set(base.names):
            return True
    return any(kinds.get(name) == "matrix" for name in link.names)


def doubt(context: Context, link: Formula) -> str:
    """Why a counterexample in real numbers may be beside the point."""
    nodes = list(link.walk())
    for first, second in (pair for x in nodes if x.kind == "mul" for pair in pairwise(x.args)):
        if _has_exponent_t(first) and second.names:
            parts = first.args[0].walk()
            if all(x.kind != "number" and len(x.text.partition("_")[0]) < 2 for x in parts):
                return "T may mean a transpose"
    if "i" in link.names:
        said = [link.args, *((c.left.formula, c.right.formula) for c in context.conditions)]
        angles = (x for x in nodes if x.is_call("exp") and "i" in x.names)
        if _IMAGINARY in said or any(y.text == "pi" for x in angles for y in x.walk()):
            return "i may be the imaginary unit"
    return ""


def _has_exponent_t(node: Formula) -> bool:
    return node.kind == "pow" and node.args[1] == f.name("T")
