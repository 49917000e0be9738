import json

import pytest

from dpverify.core import workers

CHAIN = r"""Let $0 < x < 1$.
\begin{align}
  (1+x)^2 - 1 &= 2x + x^2 \\
    &= x(2 - x) \\
    &= x^2 + 2x
\end{align}
"""
PROOF = r"""\begin{theorem} For $s > 0$,
\[ \Pr[X > s] = e^{-s/%s}. \] \end{theorem}
\begin{proof} \begin{align}
\Pr[X > s] &= \int_s^\infty p(x)\,dx \\
  &= 1/\sqrt{e^{%s s}} \\
  &= e^{-%s s/2}
\end{align} \end{proof}"""


@pytest.fixture
def document(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="notes.tex"):
        (tmp_path / name).write_text(text)
        return name

    return write


def test_a_refutation_reads_like_a_compilers_error(cli, document):
    run = cli("check", document(CHAIN))
    first = run.out.split("\n\n")[0].splitlines()
    assert first[0].startswith("notes.tex:4:8: refuted: at x = 1/2 the left side is 5/4 and the")
    assert first[1:4] == [
        r"    4 | &= x(2 - x) \\",
        r"      |    ^^^^^^^^",
        r"      = read as: 2*x + x**2 == x*(2 - x)",
    ]
    assert run.out.count("the expression on line 4 is wrong") == 2
    assert run.out.endswith("1 proved, 2 refuted, 0 unknown, 2 assumed, 0 skipped in 1 file\n")
    assert run.status == 1


def test_two_slips_in_a_row_are_not_blamed_on_one_line(cli, document):
    assert "one slip" not in cli("check", document(CHAIN.replace("x^2 + 2x", "x^2 + 3x"))).out


@pytest.mark.parametrize(
    ("numbers", "refuted"),
    [((2, 1, 1), []), ((3, 1, 1), [2]), ((2, 1, 3), [6]), ((2, 3, 1), [5, 6])],
)
def test_a_theorem_is_compared_with_its_proof(check, numbers, refuted):
    assert [r.step.line for r in check(PROOF % numbers) if r.status == "refuted"] == refuted


def test_json_has_every_step(cli, document):
    results = json.loads(cli("check", "--json", document(CHAIN)).out)["results"]
    assert [(r["file"], r["line"], r["status"][0]) for r in results] == [
        ("notes.tex", line, status) for line, status in zip((1, 1, 3, 4, 5), "aaprr", strict=True)
    ]
    assert results[3]["claim"] == "2*x + x**2 == x*(2 - x)"
    assert results[3]["counterexample"]["at"] == {"x": "1/2"}


def test_an_open_range_is_unknown_and_fails_only_when_strict(cli, document):
    name = document(r"We use $e^\eta \le 1 + 2\eta$.")
    run = cli("check", name)
    assert "holds for 0 < eta <= 1.256" in run.out
    assert (run.status, cli("check", "--strict", name).status) == (0, 3)


def test_all_shows_conventions_side_conditions_and_opaque_terms(cli, document):
    name = document(r"$\epsilon\Pr[A \cup B]/x = \Pr[A \cup B]/(x/\epsilon)$")
    assert "read as" not in cli("check", name).out
    out = cli("check", "--all", name).out
    assert r"read as: epsilon*\Pr[A \cup B]/x ==" in out
    assert "by convention: epsilon > 0" in out
    assert "where defined: x != 0" in out


def test_a_file_that_cannot_be_read_does_not_stop_the_others(cli, document):
    document("{", "broken.ipynb")
    document("$1 + 1 = 3$", "wrong.md")
    run = cli("check", ".")
    assert "broken.ipynb:1: not a notebook" in run.err
    assert "wrong.md:1:10: refuted" in run.out
    assert run.status == cli("check", "absent.tex").status == 2


def test_results_do_not_depend_on_the_number_of_jobs(cli, document, monkeypatch):
    monkeypatch.setattr(workers, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(workers, "WORTHWHILE_SECONDS", 0)
    arguments = ("check", "--json", "--timeout", "600", document(CHAIN))
    assert cli(*arguments, "--jobs", "2") == cli(*arguments)


@pytest.mark.parametrize(
    ("text", "hint"),
    [("x^2 = x*x + 1", "between dollar signs"), (r"$\mine x = 1$", "could not be read (1)")],
)
def test_a_run_that_read_nothing_says_so(cli, document, text, hint):
    assert hint in cli("check", document(text)).err
    assert not cli("check", document("$1+1=2$")).err
