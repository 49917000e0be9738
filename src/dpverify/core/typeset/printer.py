"""Prints one formula on one line. `read_latex` of the result means the same formula."""

import re
from enum import Enum

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.typeset.measure import is_tall, width
from dpverify.core.typeset.symbols import Symbols

RELATIONS = {"==": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
FENCES = {
    "Abs": (r"\lvert", r"\rvert"),
    "floor": (r"\lfloor", r"\rfloor"),
    "ceiling": (r"\lceil", r"\rceil"),
}
_CONSTANTS = {"e": "e", "pi": r"\pi", "oo": r"\infty"}
_OPERATORS = {"log": r"\ln", "Min": r"\min", "Max": r"\max"}
_OPERATORS |= {name: "\\" + name for name in ("exp", "sinh", "cosh", "tanh")}
#: In ems: the widest exponent of e, and the widest fraction that is slashed inside another.
_EXPONENT, _SLASHED = 7.0, 8.0


class Style(Enum):
    """How fractions are set: built up, slashed where short, or always slashed."""

    DISPLAY, INNER, FLAT = range(3)


class Printer:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols

    def display(self, node: Formula) -> str:
        return self.tex(node, Style.DISPLAY)

    def inline(self, node: Formula) -> str:
        return self.tex(node, Style.FLAT)

    def tex(self, node: Formula, style: Style) -> str:
        node = prepared(node)
        args = node.args
        match node.kind:
            case "number":
                return f"{int(node.text):,}".replace(",", "{,}") if _is_long(node) else node.text
            case "name":
                return self.symbols[node.text]
            case "constant":
                return _CONSTANTS[node.text]
            case "tuple":
                return fenced(", ".join(self.tex(arg, style) for arg in args))
            case "index":
                family, below = self.tex(args[0], style), ",".join(map(self.inline, args[1:]))
                return f"{fenced(family) if re.search('[_^]', family) else family}_{{{below}}}"
            case "chain" if node.quantified()[1]:
                return f"{self.tex(node.quantified()[0], style)} {self.ranges(node)}"
            case "chain":
                rest = zip(node.text.split(), args[1:], strict=True)
                links = (f" {RELATIONS[sign]} {self.tex(side, style)}" for sign, side in rest)
                return self.tex(args[0], style) + "".join(links)
            case "add" | "neg":
                parts = ((sign, self.part(x, style, wrap)) for sign, x, wrap in terms(node))
                text = " ".join(f"{sign} {tex}" for sign, tex in parts).strip()
                return re.sub(r"^- ", "-", text)
            case "mul":
                return self._product(node, style)
            case "div":
                return self._quotient(node, style)
            case "pow":
                return self._power(node, style)
            case "call":
                return self._call(node, style)

    def part(self, node: Formula, style: Style, wrap: bool) -> str:
        tex = self.tex(node, style)
        return fenced(tex) if wrap else tex

    def ranges(self, chain: Formula) -> str:
        """The indices for which a chain is asserted, to stand after it."""
        spans = (Formula("chain", (a, i, b), "<= <=") for i, a, b in chain.quantified()[1])
        inside = ", ".join(map(self.inline, spans))
        return rf"\quad ({inside})" * bool(inside)

    def sum_sign(self, node: Formula) -> str:
        index, first, last = map(self.inline, node.args[1].args)
        return rf"\sum_{{{index} = {first}}}^{{{last}}}"

    def _product(self, node: Formula, style: Style) -> str:
        text, before = "", None
        for factor, wrap in factors(node):
            tex = self.tex(factor, style)
            tex = fenced(tex) if wrap or _has_slash(tex) else tex
            text += tex if before is None else _between(before, factor, text, tex) + tex
            before = factor
        return text

    def _quotient(self, node: Formula, style: Style) -> str:
        top, bottom = map(prepared, node.args)
        if style is not Style.DISPLAY:
            above, below = self.inline(top), self.inline(bottom)
            if top.kind in ("add", "div") or _is_open(top):
                above = fenced(above)
            if bottom.kind in ("add", "neg", "mul", "div") or bottom.is_call("Sum"):
                below = fenced(below)
            if style is Style.FLAT or width(above + below) < _SLASHED:
                return f"{above}/{below}"
        elif top.kind == bottom.kind == "div" and not (is_loose(top) or is_loose(bottom)):
            above, below = self.display(top), self.display(bottom)
            stacked = any(self.tex(x, Style.INNER).startswith(r"\frac") for x in (top, bottom))
            if stacked and not (_has_slash(above) or _has_slash(below)):  # It would be tiny.
                return rf"{above} \bigg/ {below}"
        sign = "-" * (top.kind == "neg")
        above, below = (self.tex(x, Style.INNER) for x in (top.args[0] if sign else top, bottom))
        return rf"{sign}\frac{{{above}}}{{{below}}}"

    def _power(self, node: Formula, style: Style) -> str:
        base, exponent = map(prepared, node.args)
        below, above = self.tex(base, style), self.inline(exponent)
        if not _is_atom(base) or re.search(r"[\^']", below) and base.kind == "name":
            below = fenced(below)
        elif base.kind in ("name", "constant") and _is_word(above):
            below = f"{{{below}}}"  # Or the word would read as part of the name.
        return f"{below}^{{{above}}}"

    def _call(self, node: Formula, style: Style) -> str:
        function, first = node.text, prepared(node.args[0])
        if function == "Sum":
            return f"{self.sum_sign(node)} {self.part(first, style, is_loose(first))}"
        if function == "exp":
            above = self.inline(first)
            if width(above) < _EXPONENT and above.count("/") < 2 and not _is_word(above):
                return f"e^{{{above}}}"
        inner = (
            Style.INNER
            if style is Style.DISPLAY and function in ("exp", "log", "binomial")
            else style
        )
        texts = [self.tex(arg, inner) for arg in node.args]
        inside = ", ".join(texts)
        if function == "sqrt":
            return rf"\sqrt{{{inside}}}"
        if function == "binomial":
            return rf"\binom{{{texts[0]}}}{{{texts[1]}}}"
        if function == "factorial":
            return (inside if first.kind in ("name", "number") else fenced(inside)) + "!"
        if function == "Abs" and first.kind == "name" and re.search("[A-Z]|cal", inside):
            return rf"\mathrm{{abs}}({inside})"  # Bars around a capital are a set's size.
        if function in FENCES:
            return fenced(inside, *FENCES[function])
        if function in ("Min", "Max"):
            return operator(function) + fenced(inside, r"\{", r"\}")
        if _is_open(node):
            return operator(function) + (r"\," if inside.startswith(r"\lvert") else " ") + inside
        return operator(function) + fenced(inside)


def operator(function: str) -> str:
    if re.fullmatch(r"[A-Za-z](_\{\d+\})?'*", function):  # One that a printed proof has named.
        return function
    return _OPERATORS.get(function) or rf"\mathrm{{{function}}}"


def fenced(tex: str, opening: str = "(", closing: str = ")") -> str:
    left, right = (r"\left", r"\right") if is_tall(tex) else ("", "")
    if not left and "(" in tex:
        left, right = r"\bigl", r"\bigr"
    return f"{left}{opening}{' ' * opening[-1].isalpha()}{tex}{right}{closing}"


def prepared(node: Formula) -> Formula:
    """The node with what has no notation of its own spelled out: 1e-5 is 10**-5."""
    if node.kind == "number":
        digits, _, exponent = node.text.lower().partition("e")
        digits = "0" * digits.startswith(".") + digits.removesuffix(".")
        plain = Formula("number", text=digits)
        if not exponent:
            return plain
        scale = f.power(f.number(10), f.number(int(exponent)))
        return scale if digits == "1" else f.mul(plain, scale)
    if node.kind == "call" and node.text in ("Min", "Max") and len(node.args) == 1:
        return prepared(node.args[0])
    return node


def terms(node: Formula) -> list[tuple[str, Formula, bool]]:
    """The sign of each term, the term, and whether it needs brackets."""
    found = []
    summands = node.args if node.kind == "add" else (node,)
    for position, term in enumerate(map(prepared, summands)):
        sign = "-" if term.kind == "neg" else "+" if position else ""
        body = prepared(term.args[0]) if term.kind == "neg" else term
        indices = {x.args[1].args[0].text for x in body.walk() if x.is_call("Sum")}
        reaches = bool(indices and indices.intersection(f.names_in(*summands[position + 1 :])))
        found.append((sign, body, reaches or (is_loose(body) if sign else body.kind == "add")))
    return found


def factors(node: Formula) -> list[tuple[Formula, bool]]:
    """Each factor, and whether it needs brackets."""
    found = []
    for position, factor in enumerate(map(prepared, node.args)):
        swallows = position < len(node.args) - 1 and _last(factor).is_call("Sum")
        loose = is_loose(factor) or factor.kind == "mul" if position else factor.kind == "add"
        found.append((factor, swallows or loose))
    return found


def is_loose(node: Formula) -> bool:
    """Whether it is a sum, or starts with a minus sign."""
    node = prepared(node)
    while node.kind in ("mul", "div") and prepared(node.args[0]).kind != "add":
        node = prepared(node.args[0])
    return node.kind in ("add", "neg")


def _last(node: Formula) -> Formula:
    while node.kind in ("mul", "neg", "div"):
        node = prepared(node.args[-1])
    return node


def _is_open(node: Formula) -> bool:
    """Whether it ends in an operator without brackets, which would take in what follows."""
    node = _last(node)
    bare = node.is_call("log") and prepared(node.args[0]).kind in ("name", "number", "index")
    return bare or node.is_call("Sum")


def _is_atom(node: Formula) -> bool:
    fenced_call = node.kind == "call" and node.text in (*FENCES, "binomial")
    return fenced_call or node.kind in ("number", "name", "constant", "index")


def _is_long(number: Formula) -> bool:
    return number.text.isdigit() and len(number.text) > 3


def _is_word(tex: str) -> bool:
    return bool(re.fullmatch(r"\\math(it|rm)\{[^{}]*\}", tex))


def _has_slash(tex: str) -> bool:
    """Whether a slash stands outside all brackets."""
    depth = 0
    for sign in re.findall(r"[(){}/]|\\[lr](?:vert|floor|ceil)", tex):
        if sign == "/" and not depth:
            return True
        depth += 0 if sign == "/" else 1 if sign in "({" or sign[1:2] == "l" else -1
    return False


def _between(before: Formula, factor: Formula, left: str, right: str) -> str:
    """Nothing, a thin space or a dot: the least that keeps two factors apart."""
    last, bracket = _last(before), re.match(r"(\\left|\\bigl)?\(", right)
    named = last.kind in ("name", "index") or last.kind == "pow" and last.args[0].kind == "name"
    applied = re.search(r"(?<![a-z\\])[fghFGPE](_\{[^{}]*\})?'*(\^\{.*\})?$", left)
    if (
        re.match(r"\d|\\frac|\\infty", right)
        or _is_open(before)
        or (bracket and named and applied)
        or (last.text == "d" and right[0].isalpha())
        or re.search(r"Delta(_\{[^{}]*\})?$", left)
        and right[0] in "fghqu("
        or (named and r"\mathit" in left[-40:] or right.startswith(r"\mathit"))
    ):
        return r" \cdot "
    if bracket:
        # `a(x)` would read as a function, but `a(1 + x)` does not.
        ordinary = re.fullmatch("[a-np-z]|eps|epsilon|eta|delta|alpha|beta", last.text)
        sure = (
            ordinary and factor.kind == "add" and factor.args[0].kind in ("number", "name", "div")
        )
        return r"\," if named and not sure else ""
    return r"\," if left.endswith("!") or right.startswith(r"\mathrm") else " "
