from pathlib import Path

from response import keep_probability, report, signal

import dpverify as dv
from dpverify.testing import assert_equivalent, assert_matches, assert_private, formula_in

NOTES = Path(__file__).parents[1] / "notes.tex"
RANGE = "eps > 0"


def test_mechanism_is_private():
    assert_private(report, dv.replace_one([0, 1], size=1), "eps")


def test_notes_describe_the_mechanism():
    assert_equivalent(formula_in(NOTES, "eq:keep"), dv.distribution(report, (1,))[1])


def test_keep_probability_matches_the_notes():
    assert_matches(keep_probability, formula_in(NOTES, "eq:keep"), given=RANGE)


def test_signal_matches_the_notes():
    assert_matches(signal, formula_in(NOTES, "eq:signal"), given=RANGE)


def test_pins(formulas):
    formulas.pin("signal", formula_in(NOTES, "eq:signal"), given=RANGE)
    formulas.pin("report on 0", dv.distribution(report, (0,)))
