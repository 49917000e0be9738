"""What a page says around its checked formulas is true too."""

import numpy as np
import pytest

import dpverify as dv
from dpverify.reports import NotProved


def worked(mechanism, data=(1,)):
    notes = dv.Derivation("Worked")
    notes.work_out(mechanism, data)
    return notes


def statuses(notes):
    return [result.verdict.status for result in notes.verify()]


def test_an_assumption_does_not_pass_to_a_new_value_of_its_name():
    notes = dv.Derivation("Again")
    notes.let("a", "y")
    notes.assume("a > 1")
    notes.let("a", "z")
    notes.step("z > 1")
    notes.step("y > 1")
    assert statuses(notes) == ["refuted", "proved"]


def test_a_name_may_be_defined_after_its_use_but_not_by_itself():
    notes = dv.Derivation("Later")
    notes.let("b", "a + c")
    notes.let("a", "5")
    notes.step("b == 5 + c")
    assert statuses(notes) == ["proved"]
    notes.let("c", "2*b")
    with pytest.raises(dv.InputError, match="in terms of itself"):
        notes.verify()


def test_automatic_names_avoid_the_authors():
    def weighted(rng, data, D):  # noqa: N803
        weights = np.array([D, 1])
        return rng.choice(2, p=weights / weights.sum())

    notes = dv.Derivation("Names", given="Z > 5")
    notes.work_out(weighted, (0,))
    notes.step("D > 4")
    assert statuses(notes)[-1] == "refuted"
    assert r"\hat{D} = (0)" in notes.to_latex(draft=True)


def test_claims_about_families_are_typeset():
    notes = dv.Derivation("Families", given="n >= 1")
    notes.prove("Sum(w[i]**2, (i, 1, n)) >= 0")
    notes.disprove("Sum(w[i], (i, 1, n)) >= 0")
    text = notes.to_latex()
    assert "for every size" in text and "w_{1} = -1" in text and "w[1]" not in text
    assert r"\text{right side} &= 0" in text


def test_a_proof_names_the_factor_that_it_takes_out():
    notes = dv.Derivation("Factor", given=["x >= 0", "x <= 1"])
    notes.prove("(1 + x)*log(1 + x) - x >= x**2/3")
    assert "the positive factor $1 + x$" in notes.to_markdown()


def test_outputs_keep_distinct_labels():
    assert "| 1 | '1' |" in worked(lambda rng, data: [1, "1"][rng.integers(2)]).to_markdown()


def test_a_probability_is_worked_out_from_the_runs_that_give_it():
    def three_coins(rng, data, p):
        return sum(rng.random() < p / (1 + p) for _ in range(3)) == 1

    notes = worked(three_coins)
    stated = [str(result.step.stated) for result in notes.verify()]
    assert all(notes.verify()) and "3*(p/(1 + p))*(1/(1 + p))**2" in stated


def test_a_second_draw_is_not_denied():
    def flipped(rng, data, eps):
        weights = np.array([1, np.exp(eps)])
        return int(rng.choice(2, p=weights / weights.sum())) ^ int(rng.random() < 0.25)

    assert "one draw" not in worked(flipped).to_markdown()


def test_a_noisy_output_has_its_density_and_its_atom():
    notes = worked(lambda rng, data, eps: max(0, data[0] + 2 * rng.laplace(0, 1 / eps)))
    atom, below, rising, falling = (str(result.value) for result in notes.verify())
    for found, expected in [
        (atom, "(exp(-eps/2)/2,)"),
        (below, "0"),
        (rising, "eps/4*exp(eps*(y1 - 1)/2)"),
        (falling, "eps/4*exp(eps*(1 - y1)/2)"),
    ]:
        assert dv.prove(f"{found} == {expected}", given="eps > 0")
    assert "the density of the output" in notes.to_markdown()


def test_discrete_noise_says_where_it_lives():
    notes = worked(lambda rng, data, eps: data[0] + 2 * rng.geometric(1 - np.exp(-eps)))
    text = notes.to_markdown()
    assert "probability of the output" in text and "$1$ plus a multiple of $2$" in text


def test_a_density_of_many_pieces_is_unknown():
    notes = worked(lambda rng, data, b: tuple(x + rng.laplace(0, b) for x in data), (0,) * 12)
    with pytest.raises(NotProved, match="4096 pieces"):
        notes.to_latex()


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ("exp(x) > 1 + x", "So $f$ is increasing"),
        ("log(1 + x) < x", "which is positive inside the range"),
        ("log(1 + x) <= x", "which is not negative here"),
        ("2*x/(2 + x) <= log(1 + x)", "So $f$ is non-decreasing"),
    ],
)
def test_an_argument_is_as_strict_as_its_claim(claim, words):
    notes = dv.Derivation("Strict", given="x >= 0" if "=" in claim else "x > 0")
    notes.prove(claim)
    assert words in notes.to_markdown()
