"""Tells `dpverify check`, in comments, what each printed step assumed."""

from collections.abc import Sequence

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.typeset import Symbols
from dpverify.core.typeset.symbols import reading
from dpverify.proofs.derivation import Context
from dpverify.reports.blocks import Directive


class Directives:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._told: list[str] | None = None

    def forget(self) -> None:
        """A heading ends what was told."""
        self._told = None

    def update(self, context: Context, extra: Sequence[Formula] = ()) -> list[Directive]:
        """The comments that bring the reader to `context`, with `extra` assumed as well."""
        facts = [f"integer {self._read(f.name(x))}" for x in context.integers]
        given = map(context.expand, (*context.given, *extra))
        facts += [f"given {self._read(x)}" for x in given if not x.is_indexed]
        facts += [
            f"let {self._read(f.name(name))} = {self._read(value)}"
            for name, value in context.definitions.items()
            if value.kind != "tuple" and not value.is_indexed
        ]
        facts, told = list(dict.fromkeys(facts)), self._told
        self._told = facts
        if told is None or not set(told) <= set(facts):
            return [Directive(text) for text in ("forget", *facts)]
        return [Directive(text) for text in facts if text not in told]

    def _read(self, formula: Formula) -> Formula:
        """With each variable under the name that its symbol is read as."""
        names = {x: f.name(reading(self._symbols[x]) or x) for x in formula.names}
        return formula.substitute(names)
