"""Typesetting: what it adds to checking, and how it grows with a derivation's size."""

import sys
import tempfile
from functools import partial

import numpy as np
import sympy
from measure import Row, measure, measure_command

import dpverify as dv
from dpverify.core.parse import parse
from dpverify.core.typeset import latex
from dpverify.proofs.examples import TEXTBOOK

COMMAND = [sys.executable, "-m", "dpverify"]


def chain(steps):
    notes = dv.Derivation("A chain", given="x > 0")
    for k in range(steps):
        notes.step(f"(x + {k})**2 == x**2 + {2 * k}*x + {k * k}", f"square {k}")
    return notes


def worked(outputs):
    def select(rng, data, eps):
        weights = np.exp(-eps * np.array([abs(r - data[0]) for r in range(outputs)]) / 2)
        return int(rng.choice(outputs, p=weights / weights.sum()))

    notes = dv.Derivation("Selection")
    notes.compare(select, (1,), (2,), "eps")
    return notes


def characters(build, size):
    return f"{len(build(size).to_latex()):,} characters"


def proved(build, size):
    return f"{sum(map(bool, build(size).verify()))} proved"


def rows():
    with tempfile.TemporaryDirectory() as folder:
        for name in TEXTBOOK:
            checking = measure_command([*COMMAND, "examples", name])
            for kind in ("tex", "html"):
                command = [*COMMAND, "derive", name, "-o", f"{folder}/out.{kind}"]
                derive = measure_command(command)
                yield Row(f"derive {name} as .{kind}", derive, checking, "checking alone")
    for build, what, sizes in ((chain, "steps", (100, 400)), (worked, "outputs", (10, 40))):
        for size in sizes:
            typeset, checked = (measure(partial(x, build, size)) for x in (characters, proved))
            yield Row(f"LaTeX for {size} {what}", typeset, checked, "checking alone")
    formula = parse(" + ".join(f"{k}*exp({k}*eps/7)/(1 + x**{k})" for k in range(1, 501)))
    expression = sympy.sympify(formula)
    ours = measure(lambda: f"{len(latex(formula)):,} characters")
    theirs = measure(lambda: len(sympy.latex(expression)))
    yield Row("printing a sum of 500 terms", ours, theirs, "sympy.latex")
