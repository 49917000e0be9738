"""Derivations written by hand: rewrites, cases, lemmas, citations and the notebook."""

import re
from dataclasses import dataclass

import pytest

import dpverify as dv
from dpverify.core.parse import parse
from dpverify.proofs.derivation import Result, Step
from dpverify.proofs.examples.threshold_erm import DATA, RECORDS, threshold_erm
from dpverify.reports import NotProved


def statuses(notes):
    return [result.verdict.status for result in notes.verify()]


def test_rewrites_make_a_checked_chain():
    notes = dv.Derivation("Rewrites", given="eps > 0")
    notes.let("Z", "2*exp(-eps) + 2*exp(-eps/2)")
    assert str(notes.rewrite("Z").factor().formula) == "2*exp(-eps/2)*(1 + exp(-eps/2))"
    chain = notes.rewrite("exp(-eps)/Z").substitute().multiply_through("exp(eps)")
    assert str(chain.formula) == "1/(2*(1 + exp(eps/2)))"
    chain.then("<=", "1/4").then("<=", "1/5")
    assert str(notes.rewrite("a**2 - b**2").factor().expand().formula) == "a**2 - b**2"
    assert statuses(notes) == ["proved"] * 4 + ["refuted"] + ["proved"] * 2


def test_multiplying_through_by_what_may_be_zero_is_not_proved():
    notes = dv.Derivation("Zero", given="b > 0")
    notes.rewrite("a/b").multiply_through("c")
    assert statuses(notes) != ["proved"]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda notes: notes.rewrite("a + b").multiply_through("2"),
        lambda notes: notes.rewrite("a/b").multiply_through("0"),
        lambda notes: notes.rewrite("a + b").substitute("a"),
        lambda notes: notes.rewrite("a").then("~", "b"),
        lambda notes: notes.step("a == a", using="a lemma"),
        lambda notes: notes.figure("", [1, 2], {"y": [1]}),
        lambda notes: notes.figure("", [1], {"y": ["tall"]}),
        lambda notes: notes.figure("", [1], {"y": [1]}, colour="red"),
    ],
)
def test_misuse_is_an_input_error(misuse):
    with pytest.raises(dv.InputError):
        misuse(dv.Derivation("Notes"))


def test_a_case_ends_with_its_section():
    notes = dv.Derivation("Cases")
    notes.section("Large", given="x > 1")
    notes.let("y", "x**2")
    lemma = notes.step("x**2 > x")
    notes.section("Any")
    notes.step("x**2 > x")
    notes.step("y >= 0")
    notes.step("x**2 + 1 > x + 1", using=lemma)
    assert statuses(notes) == ["proved", "refuted", "refuted", "unknown"]


def test_a_step_cannot_use_one_that_failed_or_assumed_more():
    notes = dv.Derivation("Lemmas")
    notes.step("x > 1", using=notes.step("x > 2"))
    notes.step("x > 1", using=notes.step("x > 2", given="x > 3"))
    assert statuses(notes) == ["refuted", "unknown", "proved", "unknown"]


def test_a_citation_is_listed_wherever_it_is_relied_on():
    notes = dv.Derivation("Cited")
    first = notes.step("p <= 2*q + 1", using=notes.cite("Doubling", "Some book", "p <= 2*q"))
    notes.step("p <= 2*q + 2", using=first)
    assert [result.verdict.rests_on for result in notes.verify()] == [("Doubling (Some book)",)] * 2
    for text in (notes.to_latex(fragment=True), notes.to_markdown(), notes.to_html()):
        assert "rest on Doubling (Some book)" in text


def test_a_disproof_needs_a_false_claim():
    notes = dv.Derivation("Slips", given="x > 0")
    notes.disprove("exp(x) <= 1 + x + x**2")
    assert r"\approx 7.389" in notes.to_latex()
    notes.disprove("exp(x) >= 1 + x")
    assert statuses(notes) == ["proved", "refuted"]


def test_saving_refuses_a_false_step(tmp_path):
    notes = dv.Derivation("Notes")
    notes.step("1 < 0")
    with pytest.raises(NotProved, match="1 < 0"):
        notes.save(tmp_path / "notes.md")
    assert not list(tmp_path.iterdir())


def test_a_repeated_side_is_left_out_only_where_the_chain_stays_true():
    notes = dv.Derivation("Chains")
    notes.let("y", "2")
    for claim in ("y == 1 + 1", "y < 5", "y < 3"):
        notes.step(claim)
    assert re.findall(r"^  (.*?) ?&", notes.to_latex(), re.MULTILINE) == ["y", "", "y"]


@pytest.mark.parametrize("name", ["Z", None])
def test_a_value_that_holds_at_one_point_says_so(name):
    notes = dv.Derivation("Fixed")
    notes.normalizer(threshold_erm, DATA, "2*eps/e + 2/sqrt(e)", name=name, at={"eps": 1})
    assert r"or $\varepsilon = 1$" in notes.to_latex()


def test_labels_do_not_move_when_a_step_is_inserted():
    def labels(*claims):
        notes = dv.Derivation("Stable")
        for why, claim in claims:
            notes.step(claim, why)
        return re.findall(r"\\label\{(.*?)\}", notes.to_latex())

    kept = ("squares", "x**2 >= 0"), ("growth", "exp(x) > 0")
    assert labels(*kept) == ["eq:stable:squares", "eq:stable:growth"]
    assert labels(("new", "1 < 2"), *kept)[1:] == labels(*kept)


def test_a_step_of_a_new_kind_prints_from_its_verdict():
    @dataclass(frozen=True)
    class Mean(Step):
        def check(self, context):
            return Result(self, dv.Verdict("proved", f"the mean is {self.stated}", "by summing"))

    notes = dv.Derivation("Own")
    notes.add(Mean("a fair coin", parse("eps/2")))
    assert r"\emph{A fair coin.} The mean is $\varepsilon/2$." in notes.to_latex()


def test_long_machine_arithmetic_is_summed_up():
    notes = dv.Derivation("Stirling", integers="n")
    notes.prove("factorial(n) < sqrt(2*pi*n)*(n/e)**n*exp(1/(12*n))", given="n >= 1")
    proof = notes.to_latex().partition(r"\begin{proof}")[2]
    assert "of exact arithmetic" in proof and len(proof) < 2500


def test_results_are_typeset_in_a_notebook():
    notes = dv.Derivation("Notes")
    notes.step("x > x**2")
    space = dv.replace_one(RECORDS, size=1)
    shown = {
        "refuted": [
            notes,
            dv.prove("exp(x) <= 1 + x"),
            dv.check_privacy(threshold_erm, space, "eps/9"),
        ],
        "proved": [dv.prove("exp(x) > 0"), dv.worst_case(threshold_erm, space)],
    }
    for status, things in shown.items():
        for thing in things:
            assert f'class="verdict {status}"' in thing._repr_html_()
    assert dv.distribution(threshold_erm, DATA)._repr_html_().count("<mfrac>") == 4
    noisy = dv.distribution(lambda rng, data, eps: data + rng.laplace(0, 1 / eps), 0)._repr_html_()
    assert "density" in noisy and "<math" in noisy and "<code>" not in noisy
