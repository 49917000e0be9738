"""The three textbook examples: the right values, and no step that cannot fail."""

import json
from dataclasses import replace

import pytest
import sympy

import dpverify as dv
from dpverify.cli.loading import load_derivations
from dpverify.core import formula as f
from dpverify.proofs.derivation import Context, Result, Step
from dpverify.proofs.derivation.mechanism_steps import NotPrivate, Private
from dpverify.proofs.examples import TEXTBOOK

VALUES = """
(1/2, 1/2); (1/(1 + exp(eta)), exp(eta)/(1 + exp(eta))); (1 + exp(eta))/2; 576; 17496
(1 + exp(2*eta))/2; exp(eta)*(1 + exp(2*eta))/2; (2/3, 1/3, 2/3, 1/3); 3240
2*exp(-eps) + 2*exp(-eps/2); (3*exp(3*eps/2) + 1)/(3*exp(eps/2) + 1); 2**d; 2**(2**d); m*2**(2**d)
"""


def test_the_main_job(cli, tmp_path):
    status, out, _ = cli("examples", "--json", "--certificate", tmp_path / "all.json")
    results = json.loads(out)["results"]
    assert status == 0 and {result["status"] for result in results} == {"proved"}
    assert all(result["cross_check"] for result in results)

    def meaning(text):
        return tuple(part.expand() for part in sympy.flatten([sympy.sympify(text)]))

    derived = {meaning(result["value"]) for result in results if result["value"]}
    assert {meaning(text) for text in VALUES.strip().replace("\n", ";").split(";")} <= derived
    status, out, _ = cli("replay", tmp_path / "all.json", "--json")
    assert status == 0 and len(json.loads(out)["results"]) == len(results)


def slips(formula):
    """The formula with each stated value in turn made wrong."""
    if formula.kind in ("tuple", "chain"):
        for i, part in list(enumerate(formula.args))[formula.kind == "chain" :]:
            upper = formula.kind == "chain" and "<" in formula.text.split()[i - 1]
            for wrong in [f.sub(part, f.number(1))] if upper else slips(part):
                yield replace(formula, args=(*formula.args[:i], wrong, *formula.args[i + 1 :]))
    else:
        yield f.add(formula, f.number(3))


@pytest.mark.parametrize("name", TEXTBOOK)
def test_a_slip_in_any_stated_value_is_refuted(name):
    (example,) = load_derivations(name)
    context, tried = Context(), 0
    for result in example.checked(context):
        if not isinstance(result, Result):
            continue
        step = result.step
        if isinstance(step, Private):
            wrong = [f.neg(step.stated)]
        elif isinstance(step, NotPrivate):
            wrong = [f.mul(f.number(4), step.stated)]
        else:
            wrong = list(slips(step.stated))
        for stated in wrong:
            scratch = replace(context, definitions=dict(context.definitions))
            assert replace(step, stated=stated).check(scratch).verdict.status == "refuted", stated
            tried += 1
    assert tried >= sum(isinstance(part, Step) for part in example.parts)


def test_a_count_that_listing_contradicts_is_not_proved():
    from dpverify.proofs.counting import finite, tuples

    notes = dv.Derivation("Counting", given="d >= 1", integers="d")
    notes.count(
        "bits", tuples(finite([0, 1]), "d"), "2**d", listed={"d": [3]}, tally=lambda d: 2 * d
    )
    assert [result.verdict.status for result in notes.verify()] == ["unknown"]
