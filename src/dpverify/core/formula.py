"""A formula as it was written: an immutable tree that nothing simplifies or reorders."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from importlib import import_module
from typing import Any, Literal

Kind = Literal[
    "number", "name", "constant", "add", "neg", "mul", "div", "pow", "call", "tuple", "chain",
    "index",
]  # fmt: skip

#: Each function's number of arguments; None means one or more.
#: `Sum(term, (index, first, last))` binds its index. `near(x)` is an unknown constant within
#: 4 ulps of the float x. `Each(side, index, first, last)` binds its index too, and lists the
#: values of a side: `All(a <= b, (i, 1, k))` is read as `Each(a, i, 1, k) <= Each(b, i, 1, k)`.
FUNCTIONS: dict[str, int | None] = {
    **dict.fromkeys(("exp", "log", "sqrt", "sinh", "cosh", "tanh", "erf", "erfc"), 1),
    **dict.fromkeys(("Abs", "floor", "ceiling", "factorial", "near"), 1),
    **{"Min": None, "Max": None, "binomial": 2, "Sum": 2, "Each": 4},
}
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


@dataclass(frozen=True, slots=True, repr=False)
class Formula:
    """One node.

    | kind | text | args |
    |---|---|---|
    | number | an unsigned decimal, as typed | |
    | name | the variable | |
    | constant | `e`, `pi` or `oo` | |
    | add, mul, tuple | | any number; `a - b` is `add(a, neg(b))` |
    | neg, div, pow | | one, two, two |
    | call | a key of `FUNCTIONS` | its arguments |
    | chain | the relations, separated by spaces | the sides |
    | index | | the name of a family, then its subscripts: `w[t, i]` |
    """

    kind: Kind
    args: tuple[Formula, ...] = ()
    text: str = ""

    def __str__(self) -> str:
        return _text(self)

    __repr__ = __str__

    def _sympy_(self) -> Any:
        from dpverify.core.sympy_bridge import to_sympy

        return to_sympy(self)

    def _repr_latex_(self) -> str:
        """For Jupyter. The printer imports this module, so it is bound late."""
        return f"${import_module('dpverify.core.typeset').latex(self)}$"

    def walk(self) -> Iterator[Formula]:
        """This node and all below it, in reading order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.args))

    @property
    def names(self) -> tuple[str, ...]:
        """The free variables, in reading order."""
        return names_in(self)

    @property
    def span(self) -> tuple[Formula, ...]:
        """The index, first and last of a `Sum` or an `Each`. Other nodes have none."""
        if self.kind != "call":
            return ()
        return self.args[1].args if self.text == "Sum" else self.args[1:] * (self.text == "Each")

    @property
    def is_indexed(self) -> bool:
        """Whether it holds a member of a family, or speaks of every index."""
        return any(node.kind == "index" or node.is_call("Each") for node in self.walk())

    def quantified(self) -> tuple[Formula, list[tuple[Formula, ...]]]:
        """What a chain asserts for all indices, and the span of each, outermost first."""
        span = self.args[0].span
        if not all(side.is_call("Each") and side.span == span for side in self.args):
            return self, []
        inner, spans = Formula("chain", tuple(x.args[0] for x in self.args), self.text).quantified()
        return inner, [span, *spans]

    def is_call(self, function: str) -> bool:
        return self.kind == "call" and self.text == function

    def links(self) -> list[Formula]:
        """The two-sided relations that a chain asserts."""
        return [
            relate(left, relation, right)
            for left, relation, right in zip(
                self.args, self.text.split(), self.args[1:], strict=False
            )
        ]

    def negated(self) -> Formula:
        """The opposite of a two-sided relation."""
        return Formula("chain", self.args, OPPOSITE[self.text])

    def substitute(self, values: Mapping[str, Formula]) -> Formula:
        """Replace free variables, all at once."""
        if self.kind == "name":
            return values.get(self.text, self)
        if not self.args or not values:
            return self
        if self.kind == "chain" and (spans := self.quantified()[1]):
            # The sides are taken together, so that they keep one name for their index.
            sides = Formula("chain", tuple(side.args[0] for side in self.args), self.text)
            new = call("Each", sides, *spans[0]).substitute(values)
            return for_all(new.args[0], new.span)
        if self.span:
            term, (index, *limits) = self.args[0], self.span
            inner = {key: values[key] for key in term.names if key in values and key != index.text}
            fresh = index.text
            if fresh in names_in(*inner.values()):
                while fresh in names_in(term, *inner.values()):
                    fresh += "_prime"
            term = term.substitute({**inner, index.text: name(fresh)})
            span = (name(fresh), *(limit.substitute(values) for limit in limits))
            return call("Each", term, *span) if self.text == "Each" else summed(term, span)
        return Formula(self.kind, tuple(arg.substitute(values) for arg in self.args), self.text)


INFINITY = Formula("constant", text="oo")


def names_in(*formulas: Formula) -> tuple[str, ...]:
    found, stack = list[str](), list(reversed(formulas))
    while stack:
        node = stack.pop()
        if node.kind == "name":
            found.append(node.text)
        elif node.kind == "call" and node.span:
            index, *limits = node.span
            found += (x for x in node.args[0].names if x != index.text)
            stack += reversed(limits)
        else:
            stack += node.args[::-1]
    return tuple(dict.fromkeys(found))


def name(text: str) -> Formula:
    return Formula("name", text=text)


def number(value: int | Fraction) -> Formula:
    if value.denominator != 1:
        return div(number(value.numerator), number(value.denominator))
    return neg(number(-value)) if value < 0 else Formula("number", text=str(value))


def add(*terms: Formula) -> Formula:
    return Formula("add", terms) if len(terms) > 1 else terms[0] if terms else number(0)


def mul(*factors: Formula) -> Formula:
    return Formula("mul", factors) if len(factors) > 1 else factors[0] if factors else number(1)


def neg(operand: Formula) -> Formula:
    return Formula("neg", (operand,))


def sub(left: Formula, right: Formula) -> Formula:
    return add(left, neg(right))


def div(top: Formula, bottom: Formula) -> Formula:
    return Formula("div", (top, bottom))


def power(base: Formula, exponent: Formula) -> Formula:
    return Formula("pow", (base, exponent))


def call(function: str, *args: Formula) -> Formula:
    return Formula("call", args, function)


def relate(left: Formula, relation: str, right: Formula) -> Formula:
    return Formula("chain", (left, right), relation)


def summed(term: Formula, span: tuple[Formula, ...]) -> Formula:
    return call("Sum", term, Formula("tuple", span))


def for_all(chain: Formula, *spans: tuple[Formula, ...]) -> Formula:
    """`chain` for every index of the `spans`, outermost first."""
    for span in reversed(spans):
        chain = Formula("chain", tuple(call("Each", x, *span) for x in chain.args), chain.text)
    return chain


_TIGHTNESS = {"chain": 0, "add": 1, "neg": 2, "mul": 2, "div": 2, "pow": 3}


def _text(node: Formula, tightness: int = 0) -> str:
    """Formula text, in parentheses if it binds more loosely than `tightness`."""
    args = node.args
    match node.kind:
        case "number" | "name":
            return node.text
        case "constant":
            return "E" if node.text == "e" else node.text
        case "call" | "tuple":
            comma = "," if node.kind == "tuple" and len(args) == 1 else ""
            return f"{node.text}({', '.join(map(_text, args))}{comma})"
        case "index":
            return f"{_text(args[0], 4)}[{', '.join(map(_text, args[1:]))}]"
        case "chain" if node.quantified()[1]:
            inner, spans = node.quantified()
            return f"All({inner}, {', '.join(str(Formula('tuple', span)) for span in spans)})"
        case "chain":
            rest = zip(node.text.split(), args[1:], strict=True)
            text = _text(args[0], 1) + "".join(f" {op} {_text(side, 1)}" for op, side in rest)
        case "add":
            text = _text(args[0], 2) + "".join(
                f" - {_text(term.args[0], 2)}" if term.kind == "neg" else f" + {_text(term, 2)}"
                for term in args[1:]
            )
        case "neg":
            text = "-" + _text(args[0], 3 if args[0].kind == "neg" else 2)
        case "mul":
            text = "*".join([_text(args[0], 2), *(_text(factor, 3) for factor in args[1:])])
        case "div":
            text = f"{_text(args[0], 3 if args[0].kind == 'div' else 2)}/{_text(args[1], 3)}"
        case "pow":
            text = f"{_text(args[0], 4)}**{_text(args[1], 4)}"
    return f"({text})" if _TIGHTNESS[node.kind] < tightness else text
