"""Brings a formula, a tuple of them or a distribution into one shape, with its assumptions."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.errors import InputError
from dpverify.core.formula import Formula
from dpverify.core.pieces import Pieces, as_pieces

Kind = Literal["formula", "components", "outputs"]


@dataclass(frozen=True)
class Meaning:
    kind: Kind
    #: By position or by printed output. A single formula has the key "".
    parts: Mapping[str, Pieces]
    given: tuple[Formula, ...]
    integers: tuple[str, ...]

    @property
    def formulas(self) -> list[Formula]:
        """Those of the parts, with the conditions of their cases."""
        pieces = (piece for part in self.parts.values() for piece in part)
        return [x for where, formula in pieces for x in (formula, *where)]

    @property
    def names(self) -> tuple[str, ...]:
        return inputs.variables(*self.formulas, *self.given)

    def respelled(self, names: Collection[str]) -> "Meaning":
        integers = {inputs.spelling(x, names) for x in self.integers}
        changed = self.mapped(lambda formula: inputs.respell(formula, names))
        return replace(changed, integers=tuple(sorted(integers)))

    def mapped(self, change: Callable[[Formula], Formula]) -> "Meaning":
        parts = {
            key: tuple((tuple(map(change, where)), change(formula)) for where, formula in part)
            for key, part in self.parts.items()
        }
        given = sorted(set(map(change, self.given)), key=str)
        return Meaning(self.kind, parts, tuple(given), self.integers)


def meaning_of(value: Any, given: Any = (), integers: Any = ()) -> Meaning:
    """What a user passed. SymPy symbols and a distribution bring their own assumptions."""
    kind, values = _split(value)
    given = inputs.as_items(given)
    assumed, whole = inputs.assumed_by(list(values.values()), given)
    conditions = [*inputs.as_conditions(given), *assumed]
    if setting := getattr(value, "setting", None):
        fixed = (f.relate(f.name(name), "==", x) for name, x in setting.at.items())
        conditions += [*(x for x in setting.conditions if x.names), *fixed]
    whole += inputs.as_names(integers)
    parts = {key: as_pieces(part) for key, part in values.items()}
    found = Meaning(kind, parts, tuple(conditions), tuple(whole))
    if indexed := [x for x in (*found.formulas, *conditions) if x.is_indexed]:
        raise InputError(
            f"{indexed[0]} holds a family or All, which only assert_proved takes. "
            "Write it out at one size, as in w1 + w2."
        )
    return found.respelled(found.names)


def pieces_text(pieces: Pieces) -> str:
    return "; else ".join(
        str(formula) + f" if {' and '.join(map(str, where))}" * bool(where)
        for where, formula in pieces
    )


def _split(value: Any) -> tuple[Kind, dict[str, Any]]:
    if isinstance(value, Mapping):
        densities = getattr(value, "densities", {})
        parts = {f"{_printed(shape)} (density)": form for shape, form in densities.items()}
        return "outputs", parts | {_printed(output): mass for output, mass in value.items()}
    if isinstance(value, str):
        value = inputs.as_formula(value)
    if isinstance(value, Formula) and value.kind == "tuple":
        value = value.args
    if isinstance(value, tuple | list) and value or type(value).__name__ == "Tuple":
        return "components", {str(position): part for position, part in enumerate(value)}
    return "formula", {"": value}


def _printed(output: Any) -> str:
    """`repr`, but the same in every process, and for NumPy's scalars as for Python's."""
    if isinstance(output, frozenset):
        return "{" + ", ".join(sorted(map(_printed, output))) + "}"
    if type(output) is tuple:
        return "(" + ", ".join(map(_printed, output)) + "," * (len(output) == 1) + ")"
    text = repr(output.item() if type(output).__module__ == "numpy" else output)
    if not isinstance(output, str) and re.search(r" at 0x[0-9a-fA-F]+>", text):
        raise InputError(
            f"Outputs are told apart by how they print, and a {type(output).__name__} prints "
            "its address, which differs in every run. Give it a __repr__."
        )
    return text
