"""Documents as tests, formulas by label, and the example project."""

import runpy
from pathlib import Path

import pytest

import dpverify as dv
from dpverify.testing import assert_equivalent, formula_in

DRIFT = runpy.run_path(str(Path(__file__).parents[2] / "examples/randomized_response/drift.py"))
NOTES = r"""\newcommand{\half}{\frac{1}{2}}
For real $x$,
\begin{align}
  (x + 1)^2 &= x^2 + 2x + 1 \\
            &= x(x + %s) + 1.
\end{align}
The mean is
\begin{equation}\label{eq:mean} \half (a + b) = \frac{a}{2} + \frac{b}{2} \end{equation}
"""


def run(pytester, *arguments):
    return pytester.runpytest_subprocess("-v", "-rs", *arguments)


def test_documents_are_collected_only_on_request(pytester):
    pytester.makefile(".tex", notes=NOTES % 3)
    assert run(pytester).ret == pytest.ExitCode.NO_TESTS_COLLECTED


def test_each_step_is_a_test_named_by_its_line(pytester):
    pytester.makefile(".tex", notes=NOTES % 3)
    pytester.makefile(".md", prose="No mathematics here.", two="So $1 + 1 = 2 = 4/2$.")
    result = run(pytester, "--dpverify-docs")
    result.assert_outcomes(passed=4, failed=1)
    result.stdout.fnmatch_lines(
        ["notes.tex::line4 PASSED*", "notes.tex::line5 FAILED*", "two.md::line1.2 PASSED*"]
    )
    assert "dpverify/" not in result.stdout.str()


def test_included_file_is_checked_once_with_its_macros(pytester):
    main = r"\newcommand{\two}{2} \input{chapter}"
    pytester.makefile(".tex", main=main, chapter=r"So $1 + 1 = \two$ and $2 + 2 = 4$.")
    result = run(pytester, "--dpverify-docs", "-n", "2")
    result.assert_outcomes(passed=2)
    assert "main.tex::chapter.tex:line1.2" in result.stdout.str()


def test_unknown_step_is_skipped_unless_strict(pytester):
    pytester.makefile(".md", notes="We use\n\n$$ e^x \\le 1 + 2x $$\n")
    result = run(pytester, "--dpverify-docs")
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*notes.md:3: unknown*"])
    run(pytester, "--dpverify-docs", "--dpverify-strict").assert_outcomes(failed=1)


def test_unreadable_document_is_an_error_that_names_it(pytester):
    pytester.makefile(".ipynb", broken="{")
    result = run(pytester, "--dpverify-docs")
    result.assert_outcomes(errors=1)
    assert "broken.ipynb" in result.stdout.str() and "dpverify/" not in result.stdout.str()


def test_formula_by_label(tmp_path):
    (path := tmp_path / "notes.tex").write_text(NOTES % 2)
    assert str(formula_in(path, "eq:mean")) == "a/2 + b/2"
    assert_equivalent(formula_in(str(path), "eq:mean", side=0), "(a + b)/2")
    assert dv.prove(formula_in(path, "eq:mean", side=None))
    with pytest.raises(dv.InputError, match="eq:mean"):
        formula_in(path, "eq:typo")
    with pytest.raises(dv.InputError, match="has 2 sides"):
        formula_in(path, "eq:mean", side=2)


CAUGHT_BY = {
    "a harmless rewrite": [],
    "a slip in the derivation": ["line13"],
    "a mechanism that leaks": [
        "test_mechanism_is_private",
        "test_notes_describe_the_mechanism",
        "test_pins",
    ],
    "a mechanism that adds needless noise": ["test_notes_describe_the_mechanism", "test_pins"],
    "code that overflows": ["test_keep_probability_matches_the_notes"],
    "code that cancels": ["test_signal_matches_the_notes"],
    "a narrower assumption": ["test_pins"],
}


@pytest.mark.parametrize("edit", DRIFT["EDITS"])
def test_example_project_catches_each_drift(edit):
    output = DRIFT["run_with"](edit)
    assert DRIFT["failed_in"](output) == CAUGHT_BY[edit], output
    assert " passed" in output.splitlines()[-1]
