"""The pytest plug-in: its cost to other projects, pins, and the floating-point audit."""

import math
import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest  # noqa: F401
from measure import Row, measure, measure_command

from dpverify.testing import assert_matches

MANY = """
import pytest
@pytest.mark.parametrize("k", range({count}))
def test_it({fixture}k):
    {body}
"""
PIN = 'formulas.pin("p", f"{form}", given=["eps > 0", "s > 0"])'


def pytest_run(folder, source, *options, runs=5):
    Path(folder, "test_it.py").write_text(source)
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", folder]
    return measure_command([*command, *options], runs=runs)


def pins(count, form="{k}*s*exp(eps)/(1 + exp(eps))"):
    return MANY.format(count=count, fixture="formulas, ", body=PIN.format(form=form))


def audit(code, formula, given):
    try:
        assert_matches(code, formula, given=given)
    except AssertionError:
        return "fault found"
    return "passed"


def load_afresh():
    for name in [name for name in sys.modules if name.startswith("dpverify")]:
        del sys.modules[name]
    import_module("dpverify.testing.plugin")
    return f"{sum(name.startswith('dpverify') for name in sys.modules)} modules"


def rows():
    yield Row("loading the plug-in", measure(load_afresh, runs=5))
    with tempfile.TemporaryDirectory() as folder:
        source = MANY.format(count=500, fixture="", body="pass")
        without = pytest_run(folder, source, "-p", "no:dpverify", runs=9)
        unrelated = pytest_run(folder, source, runs=9)
        yield Row("an unrelated pytest run of 500 tests", unrelated, without, "no plug-in")
        runs = {
            "recording 500 pins": partial(
                pytest_run, folder, pins(500), "--dpverify-update", runs=1
            ),
            "500 unchanged pins": partial(pytest_run, folder, pins(500)),
            "500 rewritten pins": partial(pytest_run, folder, pins(500, "{k}*s/(1 + exp(-eps))")),
        }
        for what, run in runs.items():
            yield Row(what, run(), without, "500 empty tests")
    audits = {
        "one variable": (math.expm1, "exp(x) - 1", []),
        "a fault in one variable": (lambda x: math.exp(x) - 1, "exp(x) - 1", []),
        "three variables": (
            lambda s, eps, delta: math.sqrt(2 * math.log(1.25 / delta)) * s / eps,
            "sqrt(2*log(1.25/delta))*s/eps",
            ["s > 0", "eps > 0", "0 < delta < 1"],
        ),
    }
    for what, arguments in audits.items():
        yield Row(f"assert_matches, {what}", measure(partial(audit, *arguments), runs=3))
