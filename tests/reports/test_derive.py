"""`dpverify derive` and the report of `dpverify privacy`, as a user runs them."""

import json
import os
import subprocess
import sys
from collections import Counter

import pytest

from dpverify.proofs import examples

ERM = ["mechanisms.py:threshold_erm", "--input", "((0, 0), (1, 1), (2, 0))"]
PAIRS = {
    "threshold_erm": ("((0, 0), (1, 1), (2, 0))", "((0, 0), (1, 1), (2, 1))"),
    "median": ("(1, 4, 6)", "(1, 4, 8)"),
    "noisy_max": ("(0, 1, 2)", "(1, 0, 1)"),
    "capped": ("(0,)", "(1,)"),
}
TARGETS = {name: [name] for name in examples.names()} | {
    name: [f"mechanisms.py:{name}", "--input", a, "--against", b] for name, (a, b) in PAIRS.items()
}
SLIP = """
import dpverify as dv
notes = dv.Derivation("Notes", given="x > 0")
notes.step("exp(x) > 1 + x", "true")
notes.step("exp(x) <= 1 + x + x**2", "a slip")
"""


def statuses(cli, path):
    _, out, _ = cli("check", path, "--json", "--timeout", 300)
    return Counter(result["status"] for result in json.loads(out)["results"])


@pytest.mark.parametrize("name", TARGETS)
def test_it_compiles_without_an_overfull_line(name, cli, folder, pdflatex):
    assert cli("derive", *TARGETS[name], "-o", "out.tex", "--timeout", 300).status == 0
    pdflatex(folder / "out.tex")
    assert statuses(cli, "out.tex")["refuted"] == 0


@pytest.mark.parametrize("name", [*examples.TEXTBOOK, *PAIRS])
@pytest.mark.parametrize("out", ["out.tex", "out.md"])
def test_check_proves_the_printed_steps(name, out, cli, folder):
    assert cli("derive", *TARGETS[name], "-o", out).status == 0
    found = statuses(cli, out)
    assert found["proved"] >= 3 and found["refuted"] == found["unknown"] == 0


@pytest.mark.parametrize("out", ["out.tex", "out.md"])
def test_check_refutes_a_slip_made_in_the_output(out, cli, folder):
    cli("derive", *ERM, "-o", out)
    text = (folder / out).read_text()
    (folder / out).write_text(text.replace(r"= 2 e^{-\varepsilon} +", r"= 3 e^{-\varepsilon} +"))
    assert statuses(cli, out)["refuted"] >= 1


def test_fragments_fit_the_article_class_side_by_side(cli, folder, pdflatex):
    names = [*examples.TEXTBOOK, "median"]
    for name in names:
        cli("derive", *TARGETS[name], "--fragment", "-o", f"{name}.tex")
    (folder / "book.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb,amsthm,booktabs}\begin{document}"
        + "\n\n".join(rf"\input{{{name}}}" for name in names)
        + r"\end{document}"
    )
    pdflatex(folder / "book.tex")


def test_threshold_erm_is_worked_as_in_the_textbook(cli, folder):
    status, out, _ = cli("derive", *ERM)
    steps = [
        r"&= 2 e^{-\varepsilon} + 2 e^{-\varepsilon/2} ",
        r"&= 2 e^{-\varepsilon/2}(1 + e^{-\varepsilon/2})",
        r"p_{0} &= \frac{e^{-\varepsilon}}{2 e^{-\varepsilon/2}(1 + e^{-\varepsilon/2})}",
        r"&= \frac{1}{2(1 + e^{\varepsilon/2})}",
        r"&= \frac{e^{\varepsilon/2}}{2(1 + e^{\varepsilon/2})}",
        "&= 1.",
    ]
    places = [out.index(step) for step in steps]
    assert status == 0 and places == sorted(places) and out.endswith("\\end{document}\n")


@pytest.mark.parametrize(
    ("arguments", "expected_status", "words"),
    [
        (TARGETS["threshold_erm"], 0, r"is $(\varepsilon, 0)$-private on this pair"),
        ([*TARGETS["threshold_erm"], "--epsilon", "eps/2"], 1, r"\textbf{Refuted.} At"),
        ([*TARGETS["threshold_erm"], "--at", "eps=1"], 0, "largest ratio"),
        (TARGETS["capped"], 0, "Case 2"),
        (["mechanisms.py:leaky", "--input", "(0,)", "--against", "(1,)"], 0, r"is $\infty$"),
        (["mechanisms.py:laplace", "--input", "(0,)", "--against", "(1,)"], 0, "-private"),
        (["mechanisms.py:laplace", "--input", "(0,)"], 0, "the density of the output"),
        (["log(x) <= x"], 3, "Not proved."),
        (["log(1 + x) <= x", "--given", "x >= 0"], 0, "Both sides agree at $x = 0$"),
        (["exp(x) <= 1 + x + x**2", "--given", "x > 0"], 1, "the left side is the larger"),
        ([*ERM, "--symbol", r"eps=\lambda", "--title", "A & B"], 0, r"e^{-\lambda/2}"),
    ],
)
def test_what_is_derived(arguments, expected_status, words, cli, folder):
    status, out, _ = cli("derive", *arguments, "--draft")
    assert status == expected_status and words in out


@pytest.mark.parametrize("out", ["out.tex", "out.md", "out.html"])
def test_a_false_step_leaves_the_file_alone_unless_a_draft_is_asked_for(out, cli, folder):
    (folder / "notes.py").write_text(SLIP)
    (folder / out).write_text("earlier")
    status, said, _ = cli("derive", "notes.py", "-o", out)
    assert status == 1 and "a slip" in said and (folder / out).read_text() == "earlier"
    assert cli("derive", "notes.py", "-o", out, "--draft").status == 1
    text = (folder / out).read_text()
    assert text.count("Refuted.") == 1 and "Draft" in text


def test_an_unknown_step_writes_nothing(cli, folder):
    assert cli("derive", "log(x) <= x", "-o", "x.md").status == 3
    assert not (folder / "x.md").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["hedge", "-o", "out.pdf"], "must end in .tex"),
        (["hedge", "--input", "1"], "--input does not go with"),
        (["hedgehog"], "built-in example"),
        (["mechanisms.py:median"], "Give the mechanism an input"),
        ([*ERM, "--epsilon", "eps"], "--against"),
        ([*ERM, "--symbol", "eps"], "NAME=VALUE"),
        ([*ERM, "--symbol", "eps=x}"], "balanced braces"),
        ([*ERM, "-o", "missing/out.tex"], "Cannot write"),
        (["x <= "], "Expected a number"),
    ],
)
def test_bad_input_is_named(arguments, words, cli, folder):
    status, _, err = cli("derive", *arguments)
    assert status == 2 and words in err


def test_the_same_input_gives_the_same_bytes(folder):
    def run(seed):
        arguments = ["derive", *TARGETS["threshold_erm"], "-o", f"{seed}.html", "--plots", seed]
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-m", "dpverify", *arguments], env=environment, check=True)
        return [
            x.read_bytes() for x in (folder / f"{seed}.html", *sorted(folder.glob(f"{seed}/*")))
        ]

    first = run("1")
    assert len(first) == 3 and first == run("2")


@pytest.mark.parametrize(("epsilon", "verdict"), [("eps", "proved"), ("eps/2", "refuted")])
def test_privacy_writes_its_page_and_plots(epsilon, verdict, cli, folder):
    space = ["--replace-one", "[(0, 0), (1, 1), (2, 0), (2, 1)]", "--size", "2"]
    options = ["--epsilon", epsilon, "--report", "page.html", "--plots", "plots"]
    status, _, _ = cli("privacy", ERM[0], *space, *options)
    page = (folder / "page.html").read_text()
    assert status == (verdict == "refuted") and page.count("<figure") == 3
    assert page.split('class="verdict ')[1].startswith(verdict)
    assert [x.read_bytes()[:4] for x in (folder / "plots").iterdir()] == [b"%PDF"] * 3


@pytest.mark.parametrize(("name", "values"), [("laplace", "[0, 1]"), ("softmax", "box(0, 1)")])
def test_a_report_on_noise_or_real_records_has_its_verdict(name, values, cli, folder):
    options = ["--replace-one", values, "--size", "2", "--epsilon", "eps", "--report", "page.md"]
    assert cli("privacy", f"mechanisms.py:{name}", *options).status == 0
    assert "-private on all" in (folder / "page.md").read_text()
