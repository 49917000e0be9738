import json
import os
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpverify.core.errors import InputError
from dpverify.documents import check_step, read_document, read_documents


def claims(results):
    return [(result.step.line, result.step.claim) for result in results]


@pytest.mark.parametrize(
    ("definition", "use", "read"),
    [
        (r"\newcommand{\f}[2]{#1-#2}", r"\f{5}2", "5 - 2"),
        (r"\newcommand*\f[2][7]{#1-#2}", r"\f{1}+\f[2]{3}", "7 - 1 + 2 - 3"),
        (r"\def\f(#1,#2){\frac{#1}{#2}}", r"\f(1+1,3)", "(1 + 1)/3"),
        (r"\def\f{2}\providecommand\f{3}\let\g\f\def\f{4}", r"\g+\f", "2 + 4"),
        (r"\let\old\ln\renewcommand\ln{2\old}", r"\ln 3", "2*log(3)"),
        (r"\DeclarePairedDelimiter\f{|}{|}", r"\f*{-1}+\f[\big]{2}", "Abs(-1) + Abs(2)"),
        (r"\NewDocumentCommand\f{O{2} m}{#2^#1}", r"\f{3}", "3**2"),
        (r"\newif\iflong\longtrue\iflong\def\f{1}\else\def\f{2}\fi", r"\f", "1"),
        (r"\newcommand\f{\ensuremath{2+2}}", r"\f", "2 + 2"),
    ],
)
def test_macros(check, definition, use, read):
    assert claims(check(f"{definition}\n${use} > 0$")) == [(2, f"{read} > 0")]


def test_included_files_and_packages_keep_their_own_lines(check):
    files = {"mine.sty": r"\def\two{2}", "parts/one.tex": "Let $a=\\two$.\n\n$a+1=4$"}
    results = check("\\usepackage{amsmath,mine}\n\\include{parts/one}\n$a=a$ \\input gone", **files)
    found = [(os.path.basename(r.step.file), r.step.line, r.status) for r in results]
    assert sorted(found) == [
        ("notes.tex", 3, "proved"),
        ("notes.tex", 3, "skipped"),
        ("one.tex", 1, "assumed"),
        ("one.tex", 3, "refuted"),
    ]


def test_tex_that_is_not_typeset_as_maths_is_not_read(check):
    text = r"""% $1=2$
\verb|$1=2$| \url{a%b} 50\% of \$5, $1=1$
\begin{verbatim} $1=2$ \end{verbatim} \iffalse $1=2$ \fi
% \begin{verbatim}
\[ 2 = % 3
 2 \]
\end{document} $1=2$"""
    assert claims(check(text)) == [(2, "1 == 1"), (6, "2 == 2")]


def test_markdown_code_comments_and_prices_are_not_read(check):
    text = r"""---
title: $1=2$
---
It is $5 = five, or $10 (US$3; 4$), \$1=2\$, `$1=2$`, $1=1$ <!-- $1=2$ -->

    $1=2$

<pre>$1=2$</pre> and $ 2 = 2 $

```
$$1=2$$
```
> $$
> 3 = 3
> $$

```math
4 = 4
```
"""
    assert claims(check(text, "a.md")) == [
        (4, "1 == 1"),
        (8, "2 == 2"),
        (14, "3 == 3"),
        (18, "4 == 4"),
    ]


def test_kramdown_escapes_are_undone(check):
    text = r"""Text \(1=2\) and \\(x\_1 &lt; x\_1+1\\).
\\\[\\left\|-2\\right\| = \\max\\{1,\(2\)\\}\\\]"""
    assert claims(check(text, "a.md")) == [(1, "x_1 < x_1 + 1"), (2, "Abs(-2) == Max(1, 2)")]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("as_list", [False, True])
def test_a_notebook_step_is_on_its_line_of_the_saved_file(check, indent, as_list):
    source = ['Say "hi": \u00e9\n', "$1+1\n", "=3$"]
    cells = [
        {"cell_type": "code", "source": ["'$1=2$'"]},
        {"source": source if as_list else "".join(source), "cell_type": "markdown"},
    ]
    text = json.dumps({"cells": cells}, indent=indent)
    (result,) = check(text, "a.ipynb")
    assert "=3$" in text.split("\n")[result.step.line - 1]
    assert (result.step.cell, result.status) == (2, "refuted")
    assert "cell 2" in str(result)


def test_a_chapter_is_read_once_as_part_of_its_book(tmp_path):
    (tmp_path / "a.tex").write_text(r"$\two=2$")
    (tmp_path / "book.tex").write_text(r"\def\two{2}\input{a}")
    (tmp_path / ".hidden").mkdir()
    (tmp_path / ".hidden" / "b.md").write_text("$1=2$")
    (document,), problems = read_documents([tmp_path, tmp_path / "book.tex"])
    assert ([step.claim for step in document.steps], problems) == (["2 == 2"], [])


def test_formulas_by_label(tmp_path):
    (tmp_path / "a.tex").write_text(
        r"""\def\ep{\varepsilon}
\begin{equation}\label{scale} \frac{2}{\ep}. \end{equation}
\begin{align} a &= 1 \label{first} \\ b &\le 2 \\ &< 3 \label{second} \end{align}
\begin{equation} \Pr[A] \label{opaque} \end{equation}"""
    )
    document = read_document(tmp_path / "a.tex")
    found = [str(document.formula(label)) for label in ("scale", "first", "second")]
    assert found == ["2/epsilon", "a == 1", "b <= 2 < 3"]
    with pytest.raises(InputError, match=r"a.tex:4: This is a probability"):
        document.formula("opaque")
    with pytest.raises(InputError, match="scale, first"):
        document.formula("third")


def test_a_step_can_be_checked_in_another_process(tmp_path):
    (tmp_path / "a.md").write_text("Let $b = 1/3$. Then $b \\approx 0.33$.")
    step = pickle.loads(pickle.dumps(read_document(tmp_path / "a.md").steps[-1]))
    assert pickle.loads(pickle.dumps(check_step(step))).status == "proved"


def test_an_endless_macro_spoils_only_its_own_formula(outcome):
    assert outcome(r"\def\a{\a\a} $\a=1$ and \a, but $1=1$") == "ssP"


BOMB = r"\def\xa{xxxxxxxxxx}" + "".join(
    rf"\def\x{b}{{" + rf"\x{a}" * 10 + "}" for a, b in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tex", "\n\\input{a}", "a.tex:2: a.tex includes itself"),
        ("a.tex", BOMB + r"$\xj$", "a.tex:1: Macros expand"),
        ("a.tex", "\n% dpverify: skpi", "a.tex:2: 'skpi' is not a dpverify comment"),
        ("a.md", "<!-- dpverify: given x + -->", "a.md:1: Expected a number"),
        ("a.md", "<!-- dpverify: let x > 1 -->", "a.md:1: Write a definition"),
        ("a.ipynb", '{\n"cells": [}', "a.ipynb:2: not a notebook"),
        ("a.ipynb", '{"cells": [3]}', "not a notebook"),
        ("a.pdf", "", "must end in .tex"),
        ("a.txt", "x" * 5_000_001, "more than 5,000,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(check, name, text, message):
    with pytest.raises(InputError, match=message):
        check(text, name)


PIECES = r"""$ $ $ $$
\[ \] \\( \\) { } ( ) [ ] = = < \in \approx := x x f 1 0.5 , . + ^ _ | & \\ # #1
\def \a \newcommand \let \input \begin \end {align} {proof} {theorem} \item \section \label \text
\iffalse \fi \sum \Pr \quad \dots \left \mathbb Let for if where and be % dpverify: skip given ` >
<!-- --> - ¶ \n"""


@pytest.mark.parametrize("name", ["a.tex", "a.md"])
@settings(max_examples=300)
@given(pieces=st.lists(st.sampled_from(PIECES.split()), max_size=25))
def test_any_text_is_read_or_refused(tmp_path_factory, name, pieces):
    path = tmp_path_factory.getbasetemp() / name
    text = " ".join(pieces).replace("¶", "\n\n").replace("\\n ", "\n")
    path.write_text(text)
    try:
        steps = read_document(path).steps
    except InputError:
        return
    assert all(1 <= step.line <= text.count("\n") + 1 for step in steps)


@pytest.mark.parametrize("chapter", ["one", "parts/one"])
def test_a_chapter_alone_has_its_books_macros_and_only_its_own_steps(check, tmp_path, chapter):
    (tmp_path / "parts").mkdir()
    book = rf"\documentclass{{book}} \def\e{{\epsilon}} Let $p=2$. $1+1=3$ \input{{{chapter}}}"
    others = {"book.tex": book, "another.tex": r"\documentclass{book} \def\e{0} No one."}
    (result,) = check(r"$p\e = 3\e$", f"{chapter}.tex", **others)
    assert (result.status, result.step.claim) == ("refuted", "p*epsilon == 3*epsilon")


@pytest.mark.parametrize("fence", ["$", "$$"])
def test_an_overlong_markdown_formula_is_not_passed_over_in_silence(outcome, fence):
    found = outcome(f"{fence}{'x+' * 11_000}1=2{fence}\n\n$1+1=2$", "notes.md")
    assert set(found[:-1]) == {"s"}
    assert found[-1] == "P"
