"""What the field takes for granted about a variable, by its name."""

import re
from collections.abc import Iterable, Sequence

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.core.parse import parse

#: Ranges that are used in proofs, and shown, where the text gives no bound on that side.
RANGES = {
    **dict.fromkeys(("epsilon", "eta", "sigma", "rho", "Delta"), "x > 0"),
    **dict.fromkeys(("n", "m", "k", "d", "N", "T", "card"), "x >= 1"),
    **{"delta": "0 < x < 1", "Pr": "0 <= x <= 1"},
}
#: Ranges that a counterexample keeps to, if the text allows. Other variables are positive.
_USUAL = {**dict.fromkeys(("p", "q", "beta"), "0 < x < 1"), "card": "x >= 2"}
_COUNTS = {"n", "m", "k", "d", "N", "T", "K", "i", "j", "card"}


def is_count(name: str) -> bool:
    return _stem(name) in _COUNTS


def conventions(names: Iterable[str], given: Sequence[Formula]) -> list[Formula]:
    """The conventional bounds on `names`, other than those on a side that `given` bound."""
    bounded = {side for condition in given if (side := _side(condition))}
    links = (link for name in names for link in _bounds(name, RANGES.get(_stem(name))))
    return [link for link in links if _side(link) not in bounded]


def usual(names: Iterable[str]) -> list[Formula]:
    return [link for name in names for link in _bounds(name, _USUAL.get(_stem(name), "x > 0"))]


def whole_in(*formulas: Formula) -> list[str]:
    """The variables that only make sense as integers: in limits, binomials and factorials."""
    places: list[Formula] = []
    for node in (node for formula in formulas for node in formula.walk()):
        if node.is_call("Sum"):
            places += node.args[1].args[1:]
        elif node.is_call("binomial") or node.is_call("factorial"):
            places += node.args
    free = f.names_in(*formulas)
    plain = (place for place in places if all(n.kind not in ("call", "div") for n in place.walk()))
    return [name for name in f.names_in(*plain) if name in free]


def _stem(name: str) -> str:
    """`epsilon_0` is an epsilon, but `d_out` is no dimension and `k(x)` no count."""
    stem, _, rest = name.partition("_")
    counted = stem in _COUNTS - {"card", "n"} and not re.fullmatch(r"\d*|prime", rest)
    return "" if counted or rest.startswith("of_") else stem


def _bounds(name: str, text: str | None) -> list[Formula]:
    return parse(text).substitute({"x": f.name(name)}).links() if text else []


def _side(condition: Formula) -> tuple[str, bool] | None:
    """The variable that is compared with a number, and whether it is bounded from below."""
    for position, (one, other) in enumerate((condition.args, condition.args[::-1])):
        if one.kind == "name" and not other.names and condition.text[0] in "<>":
            return one.text, condition.text[0] == "><"[position]
    return None


def nonempty_sums(formula: Formula) -> list[Formula]:
    """That each sum has a term: authors rarely mean a formula to cover an empty one."""
    spans = (node.args[1].args for node in formula.walk() if node.is_call("Sum"))
    links = (f.relate(first, "<=", last) for _, first, last in spans if last.text != "oo")
    return [link for link in links if link.names and set(link.names) <= set(formula.names)]
