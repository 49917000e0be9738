"""Markdown as GitHub renders it.

GitHub reads `$...$` only after it has applied Markdown's own escapes and emphasis, so displays go
in `math` fences, and inline maths that Markdown would change goes in its form with backticks.
"""

import re
from collections.abc import Sequence

from dpverify.reports import blocks as b

_SKIP = "<!-- dpverify: skip -->"


def document(pages: Sequence[b.Page], fragment: bool) -> str:
    parts = []
    for page in pages:
        body = _blocks(page.blocks)
        parts += [body] if fragment else [f"# {escaped(page.title)}", body, f"*{page.colophon}*"]
    return "\n\n".join(parts) + "\n"


def escaped(text: str) -> str:
    """Markdown that shows `text` as it is. GitHub starts maths even at an escaped dollar."""
    text = re.sub(r"[\\`*_\[\]#|~!]", r"\\\g<0>", re.sub(r"\s+", " ", text))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("$", "<span>\\$</span>")


def _blocks(blocks: Sequence[b.Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: b.Block) -> str:
    match block:
        case b.Heading(text):
            return f"## {escaped(text)}"
        case b.Paragraph(text, _, skip):
            line = re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", _text(text).strip())  # Not a list.
            return line + f" {_SKIP}" * skip
        case b.Display(rows, directives):
            comment = "".join(f"<!-- dpverify: {text} -->\n" for text in directives)
            lines = " \\\\\n".join(map(_row, rows))
            return f"{comment}```math\n\\begin{{aligned}}\n{lines}\n\\end{{aligned}}\n```"
        case b.Table(rows):
            cells = [[_text(cell.text) for cell in row] for row in rows]
            cells.insert(1, [":--", *[":-:"] * (len(rows[0]) - 1)])
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case b.Plot(_, _, caption, tables):
            return _blocks([*tables, b.Paragraph(caption, skip=True)])
        case b.Proof(blocks):
            return f"*Proof.*\n\n{_blocks(blocks)}\n\n∎"


def _row(row: b.Row) -> str:
    reason = "".join(x.tex if isinstance(x, b.Math) else rf"\text{{{x}}}" for x in row.reason)
    reason = (
        reason.replace(r"}\text{", "") if all(isinstance(x, str) for x in row.reason) else reason
    )
    gap = " && " if row.right else r"\qquad "
    return _maths(f"  {row.left} &{row.right}" + f"{gap}{reason}" * bool(reason))


def _maths(tex: str) -> str:
    """Without the signs that could start a tag or end the code span."""
    return tex.replace("<", r"\lt ").replace(">", r"\gt ").replace("`", "'").replace("t  ", "t ")


def _text(text: b.Text) -> str:
    parts = []
    for before, item, after in zip([" ", *text], text, [*text[1:], " "], strict=False):
        match item:
            case b.Math(tex):
                apart = str(before)[-1:] in " (" and not str(after)[:1].isalnum()
                safe = apart and not re.search(r"[_*|\[]|\\[^A-Za-z]", tex)
                parts.append(f"${_maths(tex).strip()}$" if safe else f"$`{_maths(tex)}`$")
            case b.Code(name):
                parts.append(f"`{name}`" if name.isidentifier() else escaped(name))
            case b.Styled(words, bold):
                mark = "**" if bold else "*"
                parts.append(f"{mark}{escaped(words).strip()}{mark}")
            case _:
                parts.append(escaped(item))
    return "".join(parts)
