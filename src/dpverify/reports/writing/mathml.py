"""LaTeX maths as MathML that holds nothing but maths."""

import re
from functools import lru_cache
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from dpverify.core.latex.vocabulary import words

#: Anything else is dropped, so that `\href` and `\style` cannot reach the page.
_ATTRIBUTES = words(
    "accent accentunder columnalign displaystyle fence form linethickness lspace mathvariant "
    "maxsize minsize movablelimits rspace scriptlevel stretchy width"
)
_OPERATORS = words("ln log exp sinh cosh tanh sin cos tan min max Pr")
_THIN = '<mspace width="0.17em"></mspace>'


@lru_cache(maxsize=4096)
def mathml(tex: str, *, display: bool = False) -> str:
    """One `math` element. LaTeX that cannot be converted is shown as it was typed."""
    try:
        inside = _element(convert_to_element(tex)[0], False)
    except Exception:  # The converter has no common base class for its errors.
        return f"<code>{escape(tex)}</code>"
    return f"<math{' displaystyle=true' * display}>{inside}</math>"


def _element(element: Element, tight: bool) -> str:
    """`tight` is for a script or a first place, where a sign gets no space around it."""
    tag, text = element.tag, unescape(element.text or "")
    keep = {k: v for k, v in element.attrib.items() if k in _ATTRIBUTES}
    if keep.get("mathvariant") == "italic":
        del keep["mathvariant"]
    if tag == "mi" and len(text) == 1 and "Α" <= text <= "Ω":
        keep["mathvariant"] = "normal"
    if tag == "msup" and set(unescape("".join(element[1].itertext()))) <= set("′″‴"):
        tag, tight = "mrow", True  # The glyph of a prime is already raised.
    if text in _OPERATORS:
        tag, keep = "mi", {}
    if tag == "mo" and (tight or text in "/|!.′" or "fence" in keep):
        keep |= {"lspace": "0", "rspace": "0"}
    if tag == "mo" and text in "|{}⌊⌋⌈⌉":
        keep.setdefault("stretchy", "false")
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in keep.items())
    inside = escape(text) + _children(element, tight)
    return f"<{tag}{attributes}>{inside}</{tag}>" if re.fullmatch("m[a-z]+", tag) else inside


def _children(element: Element, tight: bool) -> str:
    children, parts = list(element), []
    tight = tight or [child.text for child in children] == ["&#x0002C;"]  # As in 1{,}000.
    scripted = element.tag in ("msup", "msub", "msubsup", "munderover")
    for position, child in enumerate(children):
        before = children[position - 1] if position else None
        after = children[position + 1] if position + 1 < len(children) else None
        unary = child.text == "&#x02212;" and before is not None and _wants_operand(before)
        part = _element(child, tight or unary or scripted and position > 0)
        if child.text in _OPERATORS and not scripted:
            part = _THIN * (before is not None and not _wants_operand(before)) + part
            part += _THIN * (after is not None and not _opens(after))
        parts.append(part)
    return "".join(parts)


def _wants_operand(element: Element) -> bool:
    return element.tag == "mo" and unescape(element.text or "") not in ")]}|!⌋⌉"


def _opens(element: Element) -> bool:
    return unescape(next(element.itertext(), "x")) in "([{"
