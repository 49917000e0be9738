"""Breaks a formula that is too wide into lines: outermost first, and before a sign."""

from collections.abc import Iterator, Sequence

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.typeset import printer as p
from dpverify.core.typeset.measure import is_tall, width
from dpverify.core.typeset.printer import Printer, Style

#: In ems: what a piece leaves free for the signs and brackets that cling to it.
_MARGIN = 5.0
_DIGITS = 30
#: In ems. A script cannot be broken, so a wider power is written pow(base, exponent).
_WIDEST_EXPONENT = 16.0


def lines(printer: Printer, node: Formula, room: float) -> list[str]:
    """The formula in lines of at most `room` ems. Each line is balanced LaTeX by itself."""
    whole = printer.display(node)
    if width(whole) <= room:
        return [whole]
    found, used = [""], 0.0
    for piece in _Breaker(printer, room - _MARGIN).pieces(node):
        if found[-1] and used + width(piece) > room:
            found.append("")
            used = 0.0
        found[-1] += " " * (bool(found[-1]) and not piece[0].isdigit()) + piece
        used += width(piece)
    return found


class _Breaker:
    def __init__(self, printer: Printer, room: float) -> None:
        self.printer, self.room = printer, room

    def pieces(self, node: Formula, wrap: bool = False) -> list[str]:
        """Parts that each fit, between any two of which a line may end."""
        node = p.prepared(node)
        whole = self.printer.part(node, Style.DISPLAY, wrap)
        if width(whole) <= self.room or node.kind in ("name", "constant", "index"):
            return [whole]
        found = list(self._split(node))
        return _fenced(found) if wrap else found

    def _split(self, node: Formula) -> Iterator[str]:
        args = node.args
        match node.kind:
            case "number":
                yield from (node.text[i : i + _DIGITS] for i in range(0, len(node.text), _DIGITS))
            case "add" | "neg":
                for sign, term, wrap in p.terms(node):
                    yield from _around(sign, self.pieces(term, wrap))
            case "mul":
                for position, (factor, wrap) in enumerate(p.factors(node)):
                    wrap = wrap or factor.kind == "div" and len(self.pieces(factor)) > 1
                    yield from _around(r"\times" * bool(position), self.pieces(factor, wrap))
            case "div":
                yield from self.pieces(args[0], bool(p.prepared(args[0]).args))
                yield from _around(r"\big/", self.pieces(args[1], bool(p.prepared(args[1]).args)))
            case "pow":
                above = self.printer.inline(args[1])
                if width(above) > max(self.room / 2, _WIDEST_EXPONENT):
                    yield from self._call(f.call("pow", *args))
                else:
                    yield from _around("", self.pieces(args[0], True), f"^{{{above}}}")
            case "chain" if node.quantified()[1]:
                yield from (*self.pieces(node.quantified()[0]), self.printer.ranges(node))
            case "chain":
                for sign, side in zip(["", *node.text.split()], args, strict=True):
                    yield from _around(p.RELATIONS.get(sign, ""), self.pieces(side))
            case "tuple":
                yield from _fenced(self._listed(args))
            case "call":
                yield from self._call(node)

    def _call(self, node: Formula) -> list[str]:
        function, first = node.text, node.args[0]
        if function == "Sum":
            return _around(self.printer.sum_sign(node), self.pieces(first, True))
        if function in ("sqrt", "factorial"):
            return _around("", self.pieces(first, True), "^{1/2}" if function == "sqrt" else "!")
        if function == "binomial":
            return [self.printer.display(node)]
        opening, closing = p.FENCES.get(function, ("(", ")"))
        name = "" if function in p.FENCES else p.operator(function)
        return _around(name, _fenced(self._listed(node.args), opening, closing))

    def _listed(self, items: Sequence[Formula]) -> list[str]:
        found = [piece for item in items[:-1] for piece in _around("", self.pieces(item), ",")]
        return [*found, *self.pieces(items[-1])]


def _fenced(pieces: list[str], opening: str = "(", closing: str = ")") -> list[str]:
    """In brackets of a fixed size, which unlike `\\left` may close on a later line."""
    size = r"\bigg" if any(map(is_tall, pieces)) else r"\big"
    return _around(f"{size}l{opening}", pieces, f"{size}r{closing}")


def _around(before: str, pieces: list[str], after: str = "") -> list[str]:
    found = [f"{before} {pieces[0]}".lstrip(), *pieces[1:]]
    return [*found[:-1], found[-1] + after]
