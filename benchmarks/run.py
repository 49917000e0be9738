"""Prints every measured figure as a Markdown table.

    python benchmarks/run.py [NAME]...

Each `bench_NAME.py` has a docstring that titles its table, and a function `rows()` that yields
`measure.Row`s. Each runs in a process of its own.
"""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

from measure import Row


def rounded(x: float) -> str:
    return f"{x:,.0f}" if x >= 100 else f"{x:.3g}"


def line(row: Row) -> str:
    seconds, megabytes, result = row.measured
    beside = ""
    if row.baseline is not None:
        ratio = row.baseline.seconds / seconds
        speed = f"{rounded(ratio)}x faster" if ratio >= 1 else f"{rounded(1 / ratio)}x as long"
        beside = f"{row.baseline_name}, {rounded(row.baseline.seconds)} s: {speed}"
    result = "" if result is None else result
    return f"| {row.what} | {result} | {rounded(seconds)} | {megabytes:.0f} | {beside} |"


def table(name: str) -> None:
    module = import_module(f"bench_{name}")
    print(f"### {(module.__doc__ or name).splitlines()[0].rstrip('.')}\n")
    print("| work | result | seconds | peak MB | baseline |\n|---|---|---|---|---|")
    for row in module.rows():
        print(line(row), flush=True)
    print(flush=True)


if __name__ == "__main__":
    found = sorted(path.stem[len("bench_") :] for path in Path(__file__).parent.glob("bench_*.py"))
    names = sys.argv[1:] or found
    if len(names) == 1:
        table(names[0])
    else:
        for name in names:
            subprocess.run([sys.executable, __file__, name], check=True)
