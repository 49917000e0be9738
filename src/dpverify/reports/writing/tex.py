"""LaTeX that needs only amsmath, amssymb, amsthm and booktabs."""

import re
import unicodedata
from collections.abc import Sequence

from dpverify.core.errors import InputError
from dpverify.core.latex import read_latex
from dpverify.core.latex.vocabulary import SPELLINGS
from dpverify.core.typeset import latex
from dpverify.reports import blocks as b
from dpverify.reports.writing.picture import picture

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage{amsmath,amssymb,amsthm,booktabs}
\setlength{\textwidth}{6in}
\setlength{\oddsidemargin}{0.25in}
\setlength{\textheight}{9in}
\setlength{\topmargin}{-0.5in}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6\baselineskip plus 2pt}
\allowdisplaybreaks
\begin{document}
"""
_ESCAPES = {c: "\\" + c for c in "#$%&_{}"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": "{}`"}
_ESCAPES |= {'"': r"\texttt{\symbol{34}}", "[": "{[}", "]": "{]}", "*": "{*}", "\xa0": "~"}
_ESCAPES |= {"–": "--{}", "—": "---{}", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}"}
_LETTERS = {"ß": "ss", "ø": "o", "Ø": "O", "æ": "ae", "Æ": "AE", "œ": "oe", "ł": "l", "Ł": "L"}
_ESCAPES |= {c: f"\\{name}{{}}" for c, name in _LETTERS.items()} | {"§": r"\S{}"}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "*": r"\times", "-": "-"}
_LONGEST_WORD = 20


def document(pages: Sequence[b.Page], fragment: bool) -> str:
    if fragment:
        needs = "% Needs amsmath, amssymb, amsthm and booktabs.\n"
        return needs + "".join(f"% {page.colophon}\n{_body(page)}" for page in pages)
    sections = (
        f"\\section*{{\\raggedright {escaped(page.title)}}}\n{_body(page)}\n"
        f"{{\\footnotesize\\itshape {escaped(page.colophon)}\\par}}\n"
        for page in pages
    )
    return _PREAMBLE + "\n".join(sections) + "\\end{document}\n"


def escaped(text: str) -> str:
    """LaTeX that prints `text` as it is, and may break a word that would not fit a line."""

    def word(found: re.Match[str]) -> str:
        letters = [_letter(c) for c in found[0]]
        long = b.text_width([found[0]]) > _LONGEST_WORD / 2
        return re.sub(
            r"(?<=-)(?=-[^-{])|(?<=-)(?=-$)", "{}", (r"\allowbreak{}" * long).join(letters)
        )

    return re.sub(r"[^ ]+", word, re.sub(r"[^\S\xa0]+", " ", unicodedata.normalize("NFC", text)))


def _letter(c: str) -> str:
    if c in _ESCAPES or c.isascii() and c.isprintable():
        return _ESCAPES.get(c, c)
    base, *marks = list(unicodedata.normalize("NFD", c))
    if marks and base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    if unicodedata.category(c).startswith("C"):
        return ""
    if sign := _sign(c):
        return rf"\ensuremath{{{sign}}}"
    # pdfLaTeX has no glyph for it, so it gets the code point; XeLaTeX and LuaLaTeX get the letter.
    return rf"\ifdefined\Umathchar {c}\else{{[}}U+{ord(c):04X}{{]}}\fi{{}}"


def _sign(c: str) -> str:
    spelling = SPELLINGS.get(c, "")
    if spelling:
        return _SIGNS.get(spelling) or spelling * spelling.startswith("\\")
    try:
        symbol = latex(read_latex(c))
    except InputError:
        return ""
    return "" if "mathit" in symbol else symbol


def _body(page: b.Page) -> str:
    """In a group of its own, where a loose line is preferred to one that sticks out."""
    return f"\\begingroup\\sloppy\n{_blocks(page.blocks)}\n\\par\\endgroup\n"


def _blocks(blocks: Sequence[b.Block]) -> str:
    text, before = "", None
    for block in blocks:
        goes_on = isinstance(block, b.Display) and isinstance(before, b.Paragraph | b.Display)
        if isinstance(before, b.Display) and isinstance(block, b.Paragraph):
            goes_on = not "".join(row.right for row in before.rows).endswith(".")
        text += "\n" * (before is not None and not goes_on) + _block(block) + "\n"
        before = block
    return text.rstrip("\n")


def _block(block: b.Block) -> str:
    match block:
        case b.Heading(text):
            return f"\\subsection*{{\\raggedright {escaped(text)}}}"
        case b.Paragraph(text, _, skip):
            return _text(text).strip() + " % dpverify: skip" * skip
        case b.Display(rows, directives):
            return "".join(f"% dpverify: {text}\n" for text in directives) + _display(rows)
        case b.Table():
            return _centred(_table(block))
        case b.Plot(figure, _, caption, _):
            drawing = picture(figure, escaped) + r"\par\nopagebreak\smallskip"
            return "\\medskip\n" + _centred(f"\\small\n{drawing}\n{_text(caption)}", keep=False)
        case b.Proof(blocks):
            return f"\\begin{{proof}}\n{_blocks(blocks)}\n\\end{{proof}}"


def _centred(body: str, *, keep: bool = True) -> str:
    """`keep` holds it on the page with the sentence that leads up to it."""
    return r"\nopagebreak" * keep + f"\\smallskip{{\\centering\n{body}\\par}}\\smallskip"


def _display(rows: Sequence[b.Row]) -> str:
    numbered = any(row.label for row in rows)
    lines = []
    for row in rows:
        line = f"  {row.left} &{row.right}" if row.left else f"  &{row.right}"
        gap = " && " if row.right else r"\qquad"
        line += f"{gap}\\text{{\\small {_text(row.reason)}}}" * bool(row.reason)
        lines.append(line + (f" \\label{{{row.label}}}" if row.label else " \\notag" * numbered))
    # A page does not end inside a short display, nor between a step and its reason.
    ends = [r" \\" + "*" * (len(rows) < 4 or not row.right) for row in rows[1:]]
    body = "\n".join(line + end for line, end in zip(lines, [*ends, ""], strict=True))
    name = "align" if numbered else "align*"
    return f"\\begin{{{name}}}\n{body}\n\\end{{{name}}}"


def _table(table: b.Table) -> str:
    lines = []
    for row in table.rows:
        line = " & ".join(_text(cell.text) for cell in row)
        lines.append(f"  {line} \\\\" + r" \addlinespace" * (r"\displaystyle" in line))
    header, body = lines[0], "\n".join(lines[1:]).removesuffix(r" \addlinespace")
    columns = "l" + "c" * (len(table.rows[0]) - 1)
    return (
        f"\\begin{{tabular}}{{{columns}}}\n  \\toprule\n{header}\n  \\midrule\n{body}\n"
        "  \\bottomrule\n\\end{tabular}"
    )


def _text(text: b.Text) -> str:
    return "".join(map(_inline, text))


def _inline(item: b.Inline) -> str:
    match item:
        case b.Math(tex):
            return f"${tex}$"
        case b.Code(text):
            return "\\texttt{" + escaped(text).replace(r"\_", r"\symbol{95}") + "}"
        case b.Styled(text, bold):
            return f"\\{'textbf' if bold else 'emph'}{{{escaped(text)}}}"
    return escaped(item)
