"""Users' titles and names stay text in every format, and long things still fit."""

import math
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import dpverify as dv

AWKWARD = [
    "a_b % c & #1 <script>alert(1)</script>",
    r"\input{missing} $x$ {{ ~^ \\ } \par \end{document}",
    '*bold* `code` [link](x) | "q" --> <!-- &amp; ``` \n\n# two',
    "[1] Erdős–Rényi ε ≤ 1, 中文, 🙂",
    "- " + "W" * 90,
]


def notes_with(text):
    def mechanism(rng, data, eps):
        return [text, "other"][int(rng.random() < 1 / (2 + eps + data[0]))]

    mechanism.__name__ = text
    notes = dv.Derivation(text, given="eps > 0")
    notes.section(text)
    notes.step("p <= 2", text, using=notes.cite(text, text, "p <= 1"))
    notes.prove("eps + 1 > 0", text)
    notes.table(text, [text, "b"])
    notes.value(text, (1, 2), "(1, 2)")
    notes.compare(mechanism, (0,), (1,))
    notes.private(mechanism, dv.pairs([((0,), (1,))]), "1", title=text)
    notes.figure("Caption", [text, "b"], {text: [1, 2]}, x_label=text, y_label=text, name=text)
    return notes


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("text", AWKWARD)
def test_in_latex(text, tmp_path, pdflatex):
    notes_with(text).save(tmp_path / "out.tex")
    pdflatex(tmp_path / "out.tex")


@pytest.mark.parametrize("text", AWKWARD)
def test_in_markdown(text):
    page = Page(MarkdownIt("commonmark").enable("table").render(notes_with(text).to_markdown()))
    assert page.text.startswith(" ".join(text.split()))
    assert not page.tags & {"script", "a", "ul", "ol", "blockquote"}


@pytest.mark.parametrize("text", AWKWARD[:3])
def test_in_html(text):
    page = Page(notes_with(text).to_html())
    assert page.text.count(text) > 8 and not page.tags & {"script", "a", "link"}
    assert all(value.startswith("data:") for key, value in page.attributes if key == "src")


def test_maths_in_prose_cannot_add_markup():
    notes = dv.Derivation("Prose")
    notes.say(
        r"$\text{<script>a</script>}$, $\href{javascript:a}{x}$, $\style{color:red}{y}$, $\frac{$"
    )
    notes.say("It costs $5 or $6, and $x^2$ is maths.")
    page = Page(notes.to_html(fragment=True))
    assert "script" not in page.tags and not {"href", "style"} & dict(page.attributes).keys()
    assert "It costs $5 or $6, and" in page.text and "msup" in page.tags


def test_wide_formulas_and_odd_figures_fit(tmp_path, pdflatex):
    total = " + ".join(f"{k}*exp({k}*eps/7)" for k in range(1, 30))
    notes = dv.Derivation("Wide", given="eps > 0")
    notes.let("Z", total)
    notes.step(f"({total})/(1 + {total}) < 1 < sqrt({total})", "a reason " * 20)
    notes.step(f"Max({total}, 1) >= 1", "a reason of middling length that fits beneath")
    notes.value("a long number", 7**200, 7**200)
    notes.table("i", range(40))
    notes.value("squares", [k * k for k in range(40)], [k * k for k in range(40)])
    for ys in ([1, 1, 1], [0, 0, 0], [None, math.inf, 2], [-1e-9, 0, 1e250], [None] * 3):
        for log in (False, True):
            notes.figure("Odd", [1, 10, 1000], {"y": ys}, log_x=log, log_y=log)
    notes.save(tmp_path / "out.tex")
    pdflatex(tmp_path / "out.tex")


def test_the_page_loads_in_a_browser(tmp_path, chromium):
    """A probe added to a copy of the page reports what the browser made of it."""
    probe = """<script>onload = () => {
        const all = name => [...document.querySelectorAll(name)];
        const stacked = x => x.children[0].getBoundingClientRect().bottom
            <= x.children[1].getBoundingClientRect().top;
        document.title = ["found", all("script").length - 1,
            all("img").filter(x => x.naturalWidth > 100).length,
            all("mfrac").length > 0 && all("mfrac").every(stacked)].join(" ");
    }</script></body>"""
    page, policies = re.subn(r"<meta http-equiv[^>]*>", "", notes_with(AWKWARD[0]).to_html())
    (tmp_path / "page.html").write_text(page.replace("</body>", probe), encoding="utf-8")
    assert policies == 1 and "<title>found 0 3 true</title>" in chromium(tmp_path / "page.html")


def test_a_reason_stays_beside_its_formula_under_a_notebooks_own_style(tmp_path, chromium):
    notes = dv.Derivation("Notes")
    notes.step("(x + 1)**2 == x**2 + 2*x + 1", "multiply out")
    probe = """<style>.host table { table-layout: fixed; }</style><script>onload = () => {
        const [formula, reason] = ["td:nth-child(2) math", ".reason"].map(
            name => document.querySelector(name).getBoundingClientRect());
        document.title = "apart " + (formula.right <= reason.left + 1);
    }</script>"""
    page = f'{probe}<div class="host">{notes._repr_html_()}</div>'
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    assert "<title>apart true</title>" in chromium(tmp_path / "page.html")
