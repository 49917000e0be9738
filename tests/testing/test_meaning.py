"""Pins and assertions judge by meaning."""

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dv
from dpverify.testing import Formulas, assert_equivalent, assert_private, assert_proved, pinfile

eps = sympy.Symbol("eps", positive=True)


def response(rng, data, eps):
    keep = rng.random() < np.exp(eps) / (1 + np.exp(eps))
    return ("yes", 1) if keep == bool(data[0]) else ("no", 0)


def rewritten(rng, data, epsilon):
    flip = rng.random() < 1 / (1 + np.exp(epsilon))
    return ("no", 0) if flip == bool(data[0]) else ("yes", 1)


def renamed(rng, data, eps):
    return response(rng, data, eps)[0]


def capped_at(cap):
    return lambda rng, data, eps: response(rng, data, min(eps, cap + 0 * eps))


def capped_otherwise(rng, data, eps):
    return rewritten(rng, data, eps if eps < 1 else eps / eps)


@pytest.fixture
def repin(tmp_path):
    """Pins `old`, saves it, and checks `new` against the file."""

    def run(old, new, old_options=None, **options):
        path = tmp_path / "pins.toml"
        path.unlink(missing_ok=True)
        first = Formulas(path, "test", pinfile.read, update=True)
        first.pin("p", old, **(options if old_options is None else old_options))
        pinfile.change(path, {("test", "p"): first.changes["p"]}, ())
        Formulas(path, "test", pinfile.read, update=False).pin("p", new, **options)

    return run


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["x > 0", "x < 1"], ["1 > x", "x > 0"]),
        (["0 < x < 1"], ["2*x < 2", "x > 0", "x > -1"]),
        (["x > 0"], [sympy.Symbol("x") > 0]),
    ],
)
def test_equivalent_assumptions_pass(repin, old, new):
    repin("x", "x", {"given": old}, given=new)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"given": "x >= 0"}, "x = 0 meets the new assumptions, but not x > 0"),
        ({"given": "x > 1"}, "meets the old assumptions, but not x > 1"),
        ({}, "new: none"),
        ({"given": "x > 0", "integers": "x"}, "x an integer"),
    ],
)
def test_wider_or_narrower_assumptions_fail(repin, new, message):
    with pytest.raises(AssertionError, match=message):
        repin("x", "x", {"given": "x > 0"}, **new)


def test_rewrite_must_be_undefined_at_the_same_points(repin):
    repin("s/eps + 1", "(s + eps)*eps**-1")
    for old, new in [("x/x", "1"), ("1", "x/x"), ("1/x", "(x - 1)/(x*(x - 1))")]:
        with pytest.raises(AssertionError):
            repin(old, new)


def test_symbols_bring_their_assumptions(repin):
    repin("2*epsilon", eps + eps, {"given": "epsilon > 0"})
    with pytest.raises(AssertionError, match="assumptions differ"):
        repin(2 * eps, 2 * sympy.Symbol("eps"))


def test_unknown_fails_with_its_reason(repin, monkeypatch):
    unknown = dv.Verdict("unknown", "", "the provers gave up")
    monkeypatch.setattr("dpverify.testing.comparing.prove", lambda *a, **k: unknown)
    repin("2*x", "2 * (x)")
    with pytest.raises(AssertionError, match="(?s)may have changed.*the provers gave up"):
        repin("2*x", "x + x")


def test_tuples_go_by_component(repin):
    repin("(x, 2*x)", ["x", "x + x"])
    with pytest.raises(AssertionError, match="component 1 differ"):
        repin("(x, 2*x)", "(x, 3*x)")
    with pytest.raises(AssertionError, match="shapes differ"):
        repin("(x, 0)", "(x,)")


def test_distribution_is_pinned_by_outputs_and_masses(repin):
    old = dv.distribution(response, (1,))
    repin(old, dv.distribution(rewritten, (1,)))
    with pytest.raises(AssertionError, match=r"output \('no', 0\) differ"):
        repin(old, dv.distribution(response, (0,)))
    with pytest.raises(AssertionError, match="no such output"):
        repin(old, dv.distribution(renamed, (1,)))
    with pytest.raises(AssertionError, match="assumptions differ"):
        repin(old, dv.distribution(response, (1,), given="eps < 1"))


def test_distribution_at_a_point_keeps_the_point(repin):
    old = dv.distribution(capped_at(1), (1,), at={"eps": 2})
    repin(old, dv.distribution(capped_otherwise, (1,), at={"eps": 2}))
    with pytest.raises(AssertionError, match="assumptions differ"):
        repin(old, dv.distribution(capped_at(1), (1,), at={"eps": 3}))


def test_distribution_by_cases(repin):
    old = dv.distribution(capped_at(1), (1,))
    repin(old, dv.distribution(capped_otherwise, (1,)))
    with pytest.raises(AssertionError, match="probabilities of output"):
        repin(old, dv.distribution(capped_at(2), (1,)))


def test_cases_that_differ_at_one_point_differ(repin):
    with pytest.raises(AssertionError, match="at eps = 1,"):
        repin(sympy.Piecewise((1, eps < 1), (2, True)), sympy.Piecewise((1, eps <= 1), (2, True)))


@pytest.mark.parametrize("formula", [sympy.Symbol("a b"), sympy.Symbol("x-1"), "x <= 1", "x +"])
def test_what_cannot_be_stored_is_refused(repin, formula):
    with pytest.raises(dv.InputError):
        repin(formula, formula)


@settings(max_examples=50)
@given(st.dictionaries(st.tuples(st.text(), st.text()), st.sets(st.text(), max_size=3), max_size=4))
def test_any_names_survive_the_file(tmp_path_factory, names):
    pins = {key: {"outputs": dict.fromkeys(outputs, "x")} for key, outputs in names.items()}
    path = tmp_path_factory.mktemp("pins") / "pins.toml"
    pinfile.change(path, pins, ())
    assert pinfile.read(path) == pins
    assert pinfile.text_of(dict(reversed(pins.items()))) == pinfile.text_of(pins)


def test_assert_equivalent_compares_a_table_with_a_mechanism():
    law = dv.distribution(renamed, (1,))
    assert_equivalent({"yes": "1/(1 + exp(-epsilon))", "no": "1/(1 + exp(epsilon))"}, law)
    with pytest.raises(AssertionError, match="output 'no' differ"):
        assert_equivalent({"yes": "1/(1 + exp(-eps))", "no": "exp(-eps)"}, law)


def test_assert_proved_shows_claim_point_and_sides():
    assert assert_proved("exp(x) >= 1", given="x >= 0").status == "proved"
    with pytest.raises(AssertionError, match=r"(?s)refuted: exp\(x\) <= 2.*x = 1.*2\.718.*x >= 0"):
        assert_proved("exp(x) <= 2", given="x >= 0")
    with pytest.raises(AssertionError, match="unknown"):
        assert_proved("x == x", given=["x > 1", "x < 0"])


def test_assert_private_shows_the_pair():
    neighbours = dv.replace_one([0, 1], size=1)
    assert assert_private(response, neighbours, "eps").pairs == 2
    with pytest.raises(AssertionError, match=r"(?s)refuted.*\(0,\)") as caught:
        assert_private(response, neighbours, "eps/2")
    assert [entry.path.name for entry in caught.traceback.filter(caught)] == ["test_meaning.py"]


@pytest.mark.parametrize("noise", ["laplace", "normal"])
def test_density_of_a_noisy_output_is_pinned(repin, noise):
    def noisy(scale):
        return dv.distribution(lambda rng, x, eps: x + getattr(rng, noise)(0, scale / eps), 1)

    repin(noisy(1), noisy(1))
    with pytest.raises(AssertionError, match=r"\(density\) differ"):
        repin(noisy(1), noisy(2))


@pytest.mark.parametrize(
    ("value", "words"), [("Sum(w[i], (i, 1, n))", "family"), ({object(): "1"}, "__repr__")]
)
def test_what_cannot_be_compared_is_refused(value, words):
    with pytest.raises(dv.InputError, match=words):
        assert_equivalent(value, value)
