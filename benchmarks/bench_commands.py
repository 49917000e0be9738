"""Whole commands from a cold start, by the wall clock."""

import sys
import tempfile
from pathlib import Path

from measure import Row, measure_command

DPVERIFY = [sys.executable, "-m", "dpverify"]
ERM = """
import numpy as np

def learn(rng, data, eps):
    mistakes = np.array([sum((x >= r) != y for x, y in data) for r in range(4)])
    weights = np.exp(-eps * mistakes / 2)
    return rng.choice(4, p=weights / weights.sum())
"""
RECORDS = str([(x, y) for x in range(3) for y in range(2)])


def rows():
    importing = measure_command([sys.executable, "-c", "import sympy"], runs=5)
    for arguments in (["--help"], ["prove", "exp(x) >= 1 + x"], ["examples"]):
        measured = measure_command([*DPVERIFY, *arguments], runs=5)
        yield Row(f"`dpverify {' '.join(arguments)}`", measured, importing, "`import sympy`")
    yield Row(
        "`dpverify examples --all`", measure_command([*DPVERIFY, "examples", "--all"], runs=1)
    )
    with tempfile.TemporaryDirectory() as folder:
        source, proof = Path(folder, "erm.py"), f"{folder}/proof.json"
        source.write_text(ERM)

        def privacy(size, *options, runs=3):
            rule = ["--replace-one", RECORDS, "--size", str(size), "--epsilon", "eps"]
            command = [*DPVERIFY, "privacy", f"{source}:learn", *rule, *options]
            return measure_command(command, runs=runs)

        yield Row("`dpverify privacy`, ERM on 3 records, with the worst ratio", privacy(3))
        alone = privacy(6, "--no-worst", "--certificate", proof)
        yield Row("the bound alone on 6 records (46,656 inputs)", alone)
        yield Row(
            "the same with `--jobs 2`", privacy(6, "--no-worst", "--jobs=2"), alone, "one job"
        )
        yield Row("`dpverify replay` of that proof", measure_command([*DPVERIFY, "replay", proof]))
