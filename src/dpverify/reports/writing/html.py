"""One page that works offline: MathML, plots inside it, and no script."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from dpverify.proofs.derivation import Result
from dpverify.reports import blocks as b
from dpverify.reports.plots import drawn
from dpverify.reports.writing.mathml import mathml

_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>body {{ margin: 2em auto; padding: 0 1em; max-width: 816px; }}</style>
</head>
<body>
"""


def document(pages: Sequence[b.Page], fragment: bool) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    body = f"<style>\n{style}</style>\n" + "".join(map(_page, pages))
    if fragment:
        return body
    return _HEAD.format(title=escape(pages[0].title)) + body + "</body>\n</html>\n"


def _page(page: b.Page) -> str:
    title = f"<h1>{escape(page.title)}</h1>\n" * bool(page.title)
    items = "".join(
        f"<li>{_verdict(x)} <code>{escape(x.verdict.claim)}</code>\n{escape(_details(x))}</li>\n"
        for x in page.results
    )
    foot = f"<details><summary>{escape(page.colophon)}</summary><ol>\n{items}</ol></details>\n"
    # The last two classes keep a notebook's MathJax from reading dollar signs in users' text.
    untitled = " untitled" * (not title and not items)
    opening = f'<article class="dpverify{untitled} tex2jax_ignore mathjax_ignore">'
    return f"{opening}\n{title}{_blocks(page.blocks)}{foot * bool(items)}</article>\n"


def _blocks(blocks: Sequence[b.Block]) -> str:
    return "".join(f"{_block(block)}\n" for block in blocks)


def _block(block: b.Block) -> str:
    match block:
        case b.Heading(text):
            return f"<h2>{escape(text)}</h2>"
        case b.Paragraph(text, result):
            return f"<p>{_verdict(result)}{_text(text)}</p>"
        case b.Display(rows):
            return _table("display", [_row(row) for row in rows])
        case b.Table(rows):
            return _table("values", [_cells(x, "td" if i else "th") for i, x in enumerate(rows)])
        case b.Plot(figure, name, caption):
            image = b64encode(drawn(figure, "svg")).decode()
            described = escape(", ".join(label for label, _ in figure.series))
            return (
                f'<figure id="fig:{name}"><img alt="Plot of {described}" '
                f'src="data:image/svg+xml;base64,{image}">\n'
                f"<figcaption>{_text(caption)}</figcaption></figure>"
            )
        case b.Proof(blocks):
            return f'<div class="proof">{_blocks(blocks)}</div>'


def _table(kind: str, rows: Sequence[str]) -> str:
    return f'<div class="wide"><table class="{kind}">\n' + "\n".join(rows) + "\n</table></div>"


def _row(row: b.Row) -> str:
    left, right = (tex and mathml(tex, display=True) for tex in (row.left, row.right))
    if not right:
        return f'<tr><td></td><td class="reason" colspan="2">{_text(row.reason)}</td><td></td></tr>'
    anchor = f' id="{row.label}"' * bool(row.label)
    reason = f'<td class="reason">{_text(row.reason)}</td>'
    return (
        f"<tr{anchor}><td>{left}</td><td>{right}</td>{reason}<td>{_verdict(row.result)}</td></tr>"
    )


def _cells(cells: Sequence[b.Cell], tag: str) -> str:
    return (
        f"<tr>{''.join(f'<{tag}>{_text(x.text)}{_verdict(x.result)}</{tag}>' for x in cells)}</tr>"
    )


def _verdict(result: Result | None) -> str:
    if result is None:
        return ""
    status = result.verdict.status
    return f'<span class="verdict {status}" title="{escape(_details(result))}">{status}</span>'


def _details(result: Result) -> str:
    return result.verdict.reason + f"\ncross-check: {result.cross_check}" * bool(result.cross_check)


def _text(text: b.Text) -> str:
    return "".join(map(_inline, text))


def _inline(item: b.Inline) -> str:
    match item:
        case b.Math(tex):
            return mathml(tex)
        case b.Code(text):
            return f"<code>{escape(text)}</code>"
        case b.Styled(text, bold):
            tag = "strong" if bold else "em"
            return f"<{tag}>{escape(text)}</{tag}>"
    return escape(item)
