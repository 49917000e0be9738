"""Turns what a user passes as a formula (text, a number, SymPy) into a `Formula`."""

import math
import numbers
import sys
from collections.abc import Collection, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from dpverify.core import formula as f
from dpverify.core.errors import InputError
from dpverify.core.floats import float_formula
from dpverify.core.formula import Formula
from dpverify.core.parse import SAME_VARIABLE, parse, spelled


def as_formula(value: object) -> Formula:
    if isinstance(value, Formula):
        return value
    if isinstance(value, str):
        if not value.lstrip().startswith("$"):
            return parse(value)
        from dpverify.core.latex import read_latex

        return read_latex(value)
    if isinstance(value, bool) or _is_sympy(value) and str(value) in ("True", "False"):
        raise InputError(
            f"Got {value} instead of a formula: it was evaluated before dpverify saw it. "
            "Pass the formula as text, or use sympy.Eq(a, b, evaluate=False)."
        )
    if _is_sympy(value):
        from dpverify.core.sympy_bridge import from_sympy

        return from_sympy(value)
    if isinstance(value, numbers.Rational):
        return f.number(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, numbers.Real | Decimal) and math.isfinite(value):
        return parse(str(value)) if isinstance(value, Decimal) else float_formula(float(value))
    if getattr(value, "ndim", 0) and hasattr(value, "tolist"):
        return as_formula(value.tolist())
    if isinstance(value, tuple | list) and value:
        return Formula("tuple", tuple(map(as_formula, value)))
    raise InputError(f"Expected formula text, a finite number or SymPy, but got {value!r}.")


def as_expression(value: object, role: str) -> Formula:
    """A formula that stands for one number. `role` names the argument in errors."""
    formula = as_formula(value)
    if not _is_expression(formula):
        raise InputError(f"{role} must be a single expression, but is {formula}.")
    return formula


def as_relations(value: object) -> list[Formula]:
    """The two-sided relations between numbers that a claim or condition asserts."""
    if _is_sympy(value) and type(value).__name__ == "And":
        parts: Any = value
        return [link for part in parts.args for link in as_relations(part)]
    formula = as_formula(value)
    if formula.kind != "chain":
        raise InputError(f"{formula} asserts nothing: it needs one of == != < <= > >=.")
    return [part for link in formula.links() for part in _by_component(link)]


def as_conditions(given: object) -> list[Formula]:
    """The relations in `given`, which is one condition or several."""
    links = (link for condition in as_items(given) for link in as_relations(condition))
    return [link for link in links if not _is_about_infinity(link)]


def as_items(value: object) -> list[Any]:
    """The items of a collection. Text, a formula or any other single thing is one item."""
    if value is None:
        return []
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def as_names(value: object) -> list[str]:
    """The variables in `value`: names or symbols, or text that lists several."""
    words = [word for item in as_items(value) for word in str(item).replace(",", " ").split()]
    for word in words:
        if not word.isidentifier():
            raise InputError(f"Expected the name of a variable, but got {word!r}.")
    return [spelled(word) for word in words]


def assumed_by(*values: object) -> tuple[list[Formula], list[str]]:
    """The sign conditions and the integer variables that SymPy symbols in `values` carry."""
    conditions: list[Formula] = []
    integers: list[str] = []
    for value in values:
        if isinstance(value, tuple | list):
            more = assumed_by(*value)
        elif _is_sympy(value):
            from dpverify.core.sympy_bridge import assumptions

            more = assumptions(value)
        else:
            continue
        conditions += more[0]
        integers += more[1]
    return list(dict.fromkeys(conditions)), list(dict.fromkeys(integers))


def spelling(word: str, names: Collection[str]) -> str:
    """`word` as it is spelled among `names`: `eps` and `epsilon` are one variable."""
    other = SAME_VARIABLE.get(word)
    return other if word not in names and other is not None and other in names else word


def respell(formula: Formula, names: Collection[str]) -> Formula:
    """`formula` with its variables spelled as among `names`."""
    changes = {word: spelling(word, names) for word in SAME_VARIABLE}
    return formula.substitute({old: f.name(new) for old, new in changes.items() if old != new})


def variables(*formulas: Formula) -> tuple[str, ...]:
    """The distinct variables of formulas that meet, each in the spelling that comes first."""
    found: dict[str, None] = {}
    for word in f.names_in(*formulas):
        found[spelling(word, found)] = None
    return tuple(found)


def _is_about_infinity(link: Formula) -> bool:
    """Whether `link` only says that a variable is finite, as the end of `0 < x < oo` does."""
    small, large = link.args if link.text[0] == "<" else reversed(link.args)
    finite = (small.kind, str(large)) == ("name", "oo") or (str(small), large.kind) == (
        "-oo",
        "name",
    )
    return finite and link.text[0] in "<>"


def _is_sympy(value: object) -> bool:
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Basic)


def _is_expression(formula: Formula) -> bool:
    if formula.is_call("Sum"):
        return all(map(_is_expression, (formula.args[0], *formula.args[1].args)))
    return formula.kind not in ("chain", "tuple") and all(map(_is_expression, formula.args))


def _by_component(link: Formula) -> list[Formula]:
    left, right = link.args
    if left.kind == right.kind == "tuple" and link.text != "!=":
        if len(left.args) != len(right.args):
            raise InputError(f"{link} compares {len(left.args)} values with {len(right.args)}.")
        parts = (f.relate(a, link.text, b) for a, b in zip(left.args, right.args, strict=True))
        return [inner for part in parts for inner in _by_component(part)]
    for side in link.args:
        as_expression(side, f"Each side of {link}")
    return [link]
