"""Reads Markdown and plain text: formulas, but not code, comments or prices."""

import html
import re
from collections.abc import Iterator

from dpverify.core.latex.tokens import Token, tokenize
from dpverify.documents.reading.macros import Expander
from dpverify.documents.reading.pieces import (
    MATH_ENVIRONMENT,
    Break,
    Gap,
    Math,
    Piece,
    blanked,
    directive,
)

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=\w+:).*?\n(---|\.\.\.)[ \t]*$", re.DOTALL | re.M)
_START = re.compile(
    rf"""(?P<comment><!--)
      | (?P<remark>^[ \t]*%[ \t]*dpverify:.*)
      | (?P<code><(?P<tag>pre|code|script|style|del|strike)\b
               |\{{%-?\s*(?P<liquid>highlight|comment)\b)
      | (?P<ticks>`+|~~(?=[^\s~]))
      | (?P<environment>\\begin\{{(?P<name>{MATH_ENVIRONMENT})\}})
      | (?P<fence>\\\\\\?[(\[]|\\[(\[]|\$\$|\$`|\$)
      | (?P<blank>\n[ \t]*(?=\n))
      | (?P<link>\]\([^()\n$]*\)|</?[a-zA-Z][^<>\n$]{{0,200}}>|\[\^\w+\])
      | \\.""",
    re.VERBOSE | re.MULTILINE,
)
#: What closes each opening. An inline formula stays within its paragraph.
_CLOSINGS = {
    **{"$$": r"\$\$", "$`": r"`\$", "$": r"\$", r"\(": r"\\\)", r"\[": r"\\\]"},
    **dict.fromkeys((r"\\(", r"\\\("), r"\\\\\\?\)"),
    **dict.fromkeys((r"\\[", r"\\\["), r"\\\\\\?\]"),
}
#: A stray `$$` must not swallow the pages up to the next one.
_LONGEST_DISPLAY = 20_000
_ESCAPE = re.compile(r"\\([\\`*_{}\[\]()#+\-.!|<>:\"'$~=])|&#?\w{1,20};|.", re.DOTALL)
_WORDS = re.compile(r"(?<![\\\w])[^\W\d_]{2,}[,.;:?]?\s+[^\W\d_]{2,}\b")


def read_markdown(
    text: str, base: int, macros: Expander, *, plain: bool = False
) -> Iterator[Piece]:
    """The pieces of `text`, which starts at offset `base`. Plain text has no indented code."""
    text, marks = _blocks(_FRONT_MATTER.sub(lambda found: blanked(found[0]), text), plain)
    kramdown = r"\\(" in text or r"\\)" in text
    closer = _Closer(text)
    position = done = 0
    while True:
        found = _START.search(text, position)
        start = found.start() if found else len(text)
        while marks and marks[-1][0] <= start:
            offset, mark = marks.pop()
            if offset >= done:
                yield _prose(text[done:offset])
                yield mark
                done = offset
        if not found:
            yield _prose(text[done:])
            return
        position = found.end()
        pieces: list[Piece] = []
        if found["blank"]:
            pieces = [Break("paragraph")]
        elif found["remark"]:
            pieces = directive(found[0].lstrip("% \t"), base + start, base + position)
        elif found["comment"] or found["code"]:
            closing = f"</{found['tag']}" if found["tag"] else f"end{found['liquid']}"
            closing = "-->" if found["comment"] else closing
            end = text.find(closing, position)
            end = len(text) if end < 0 else end
            pieces = directive(text[position:end], base + start, base + end)
            position = end + len(closing)
        elif found["ticks"]:
            if span := closer.find(position, f"(?<!`){found[0]}(?!`)", escapes=False):
                pieces, position = [" code "], span[1]
        elif found["environment"] or found["fence"]:
            if not (span := _formula(closer, found, kramdown)):
                unclosed = found[0] == "$$" and not closer.find(position, _CLOSINGS["$$"])
                if unclosed or found["environment"] or found[0].startswith("\\\\"):
                    yield Gap("This formula is never closed.", base + start, base + position)
                continue
            body = text[position : span[0]]
            if (found["name"] or "").startswith("alignat"):
                body = re.sub(r"^\{\d+\}", lambda count: blanked(count[0]), body)
            scan = _unescaped if found[0].startswith("\\\\") else tokenize
            pieces = [*_math(macros.expanded(scan(body, base + position)), found[0])]
            position = span[1]
        elif not found["link"]:
            continue
        yield _prose(text[done:start])
        yield from pieces
        done = position


def _math(tokens: list[Token], opening: str) -> Iterator[Piece]:
    for token in tokens:
        if token.text[0] == "%":
            yield from directive(token.text.lstrip("%"), token.start, token.end)
    yield Math(tokens, display=opening[-1] not in "(`" and opening != "$")


def _prose(text: str) -> str:
    return html.unescape(re.sub(r"[*_\\]", "", text)).replace("|", ";")


def _blocks(text: str, plain: bool) -> tuple[str, list[tuple[int, Break]]]:
    """`text` without code blocks and quotation marks, and its headings and lists, last first."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable(["inline", "reference", *(["code"] * plain)])
    lines = text.split("\n")
    starts = [0, *(found.end() for found in re.finditer("\n", text)), len(text)]
    marks: list[tuple[int, Break]] = []
    for block in parser.parse(text):
        first, after = block.map or (0, 0)
        if block.type == "fence" and block.info.strip() in ("math", "{math}"):
            for row in {first, after - 1}:
                lines[row] = re.sub("[`~].*", lambda m: "$$".ljust(len(m[0])), lines[row])
        elif block.type in ("fence", "code_block") and not re.match(r"\{(?!code)", block.info):
            if block.type == "fence" or not re.match(r"\s*(\$\$|\\begin\{)", block.content):
                lines[first:after] = map(blanked, lines[first:after])
        elif block.type == "fence":  # A MyST directive holds prose.
            lines[first], lines[after - 1] = blanked(lines[first]), blanked(lines[after - 1])
        elif block.type == "blockquote_open" and "$$" not in lines[first - 1 if first else 0][:2]:
            for row in range(first, after):
                lines[row] = re.sub(r"^\s*>", lambda mark: blanked(mark[0]), lines[row])
        elif block.type == "heading_open":
            if block.markup[0] == "#" or "$" not in "".join(lines[first:after]):
                section = Break("section", level=int(block.tag[1]), title=lines[first][:200])
                marks.append((starts[first], section))
                marks.append((starts[after], Break("paragraph")))
        elif block.type == "list_item_open":
            marks.append((starts[first], Break("item")))
        elif block.type.endswith("list_open") and "$" * 2 not in lines[first - 1 if first else 0]:
            name = "enumerate" if block.type[0] == "o" else "itemize"
            marks += [(starts[first], Break("open", name)), (starts[after], Break("close"))]
    return "\n".join(lines), sorted(marks, key=lambda mark: mark[0])[::-1]


class _Closer:
    """Finds closing delimiters, and passes over no stretch twice in vain."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._absent_until: dict[str, int] = {}

    def find(self, start: int, closing: str, *, escapes: bool = True) -> tuple[int, int] | None:
        """The span of the next `closing`. Only a display may hold an empty line."""
        if start < self._absent_until.get(closing, 0):
            return None
        display = closing.startswith((r"\$\$", r"\\end"))
        passed = r"|\\text\w*\{[^{}\n]*\}|\\[^\n]" if escapes else ""
        pattern = re.compile(rf"(?P<end>{closing})|(?P<blank>\n[ \t]*\n){passed}")
        stop = len(self.text)
        for found in pattern.finditer(self.text, start):
            if found["end"] and (not display or found.start() - start <= _LONGEST_DISPLAY):
                return found.span()
            if found["end"] or found["blank"] and not display:
                stop = found.start() - _LONGEST_DISPLAY * bool(found["end"])
                break
        self._absent_until[closing] = stop
        return None


def _formula(closer: _Closer, opening: re.Match[str], kramdown: bool) -> tuple[int, int] | None:
    """The span of what closes the formula, unless `opening` is a price or an escaped bracket."""
    text, fence, start = closer.text, opening[0], opening.end()
    closing = re.escape(f"\\end{{{opening['name']}}}") if opening["name"] else _CLOSINGS[fence]
    if kramdown and fence in (r"\(", r"\[") or not (span := closer.find(start, closing)):
        return None
    body = text[start : span[0]]
    wordy = bool(_WORDS.search(re.sub(r"\\[a-z]+\{[^{}]*\}|%.*", "", body)))
    if fence == "$":
        spaced = re.search(r"[\s(\[]$", body) and not re.search(r"\\[a-zA-Z]+ $", body)
        before, after = text[opening.start() - 1 : opening.start()], text[span[1] : span[1] + 1]
        price = body[:1].isdigit() and (spaced or after.isdigit()) or before.isdigit()
        if price and "\\" not in body or wordy and (price or not re.search(r"[\\^_=<>]", body)):
            return None
    elif wordy and fence in (r"\(", r"\[", "$$") and not re.search(r"[\\^_=<>]", body):
        return None
    return span


def _unescaped(body: str, offset: int) -> list[Token]:
    """The tokens that kramdown passes on, once it has undone its own escapes."""
    letters: list[str] = []
    starts: list[int] = []
    for found in _ESCAPE.finditer(body):
        for letter in found[1] or html.unescape(found[0]):
            letters.append(letter)
            starts.append(offset + found.start())
    starts.append(offset + len(body))
    return [Token(t.text, starts[t.start], starts[t.end]) for t in tokenize("".join(letters))]
