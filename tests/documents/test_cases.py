import json
from pathlib import Path

import pytest

from dpverify.documents import check_steps, read_document

FOLDER = Path(__file__).parents[1] / "data" / "documents"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def lines(results, status):
    return {result.step.line for result in results if result.status == status}


@pytest.mark.parametrize("name", EXPECTED)
def test_false_lines_are_refuted_and_true_ones_proved(name):
    results = check_steps(read_document(FOLDER / name).steps, timeout=None)
    assert lines(results, "refuted") == set(EXPECTED[name]["false_lines"])
    assert lines(results, "proved") >= set(EXPECTED[name]["true_lines"])


@pytest.mark.parametrize("name", ["gaussian_zcdp.tex", "subsampling.md", "laplace_lab.ipynb"])
def test_how_a_file_was_saved_changes_no_result(check, name):
    text = (FOLDER / name).read_text()
    resaved = "\ufeff" + text.replace("\n", "\r\n").replace(" noise ", " bruit modéré 噪声 шум ")
    before, after = (
        [r.to_json() | {"source": ""} for r in check(x, name)] for x in (text, resaved)
    )
    assert after == before


@pytest.fixture
def textbook(shared):
    return (shared / "textbook" / "examples.txt").read_text(encoding="utf-8")


def test_the_textbook_is_proved(outcome, textbook):
    found = outcome(textbook, "examples.txt")
    assert found.count("P") == 11
    assert set(found) == {"P", "a"}


@pytest.mark.parametrize(
    ("line", "right", "wrong"),
    [
        (5, r"=(1\mathrm{/}(1+e^{\eta })", r"=(1\mathrm{/}(1+e^{-\eta })"),
        (5, r",e^{\eta }\mathrm{/}(1+", r",e^{\eta }\mathrm{/}(2+"),
        (7, r"})\mathrm{/}2$", r"})\mathrm{/}3$"),
        (7, r"=(1+e^{\eta })", r"=(1+e^{2\eta })"),
        (11, r"=e^{-\epsilon }$", r"=e^{\epsilon }$"),
        (11, r"=e^{-\epsilon \mathrm{/}2}$", r"=e^{-\epsilon \mathrm{/}3}$"),
        (13, r"2}(1+e^", r"2}(1-e^"),
        (13, r"Z=2e", r"Z=e"),
        (17, r"2^d\ln 2", r"d\ln 2"),
        (17, r"2^d\ln 2", r"\ln 2"),
        (17, r"2^d\ln 2", r"2d\ln 2"),
        (19, r"\ge 2", r"\ge 5"),
        (19, r"\ge 2", r"\le 2"),
        (19, r"2^d\ln 2", r"2^d\ln 3"),
        (21, r"=2^{2^d}", r"=2^{2d}"),
        (21, r"=m{2}^{2^d}", r"=m{2}^{d}"),
        (21, r"=m{2}^{2^d}", r"={2}^{2^d}"),
    ],
)
def test_a_slip_in_the_textbook_is_refuted_on_its_line(check, textbook, line, right, wrong):
    rows = textbook.split("\n")
    rows[line - 1] = rows[line - 1].replace(right, wrong, 1)
    assert lines(check("\n".join(rows), "examples.txt"), "refuted") == {line}
