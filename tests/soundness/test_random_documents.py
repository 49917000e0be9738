"""Random documents, half with a planted slip, judged against an evaluation with mpmath.

DPVERIFY_FUZZ sets the number of documents.
"""

import json
import os
import random
from collections import Counter
from fractions import Fraction

import mpmath

from dpverify.documents import check_steps, read_document

CASES = int(os.environ.get("DPVERIFY_FUZZ", "100"))
MP = mpmath.mp.clone()
MP.dps = 50
TOLERANCE = MP.mpf(10) ** -35

# An expression is an integer, a name, or a tuple of an operation and its operands.
OPERATIONS = {
    "+": (lambda a, b: a + b, ["@0 + @1"]),
    "-": (lambda a, b: a - b, ["@0 - #1"]),
    "*": (lambda a, b: a * b, [r"#0 \cdot #1", r"#0\times #1"]),
    "/": (lambda a, b: a / b, [r"\frac{@0}{@1}", r"{@0 \over @1}", r"#0\mathrm{/}#1"]),
    "^": (lambda a, b: a**b, ["#0^{@1}"]),
    "exp": (MP.exp, ["e^{@0}", r"\exp\left(@0\right)", r"\mathrm{e}^{@0}"]),
    "ln": (MP.log, [r"\ln(@0)", r"\ln\bigl[@0\bigr]"]),
    "sqrt": (MP.sqrt, [r"\sqrt{@0}"]),
    "max": (max, [r"\max\{@0, @1\}", r"\max(@0, @1)"]),
    "min": (min, [r"\min\left\{@0, @1\right\}"]),
    "abs": (abs, [r"\lvert @0\rvert", r"\left|@0\right|"]),
}
NAMES = ["x", "y", r"\epsilon", r"\eta", r"\alpha", r"\gamma"]
ENVIRONMENTS = [
    (r"\begin{align*}", "&{}", r" \\", r"\end{align*}"),
    (r"\begin{eqnarray}", "&{}&", r" \nonumber\\", r"\end{eqnarray}"),
    (r"\begin{equation}\begin{split}", "&{}", r" \\", r"\end{split}\end{equation}"),
    (r"\begin{multline*}", "{}", r" \\", r"\end{multline*}"),
    (r"$$\begin{aligned}", "&{}", r" \\[2pt]", r"\end{aligned}$$"),
    ("$$", "{}", "", "$$"),
]


def value(node, point):
    if isinstance(node, tuple):
        return OPERATIONS[node[0]][0](*(value(part, point) for part in node[1:]))
    return point[node] if isinstance(node, str) else MP.mpf(node)


def latex(rng, node):
    if not isinstance(node, tuple):
        return str(node)
    text = rng.choice(OPERATIONS[node[0]][1])
    for index, part in enumerate(node[1:]):
        inner = latex(rng, part)
        bracketed = rf"\left({inner}\right)" if isinstance(part, tuple) else inner
        text = text.replace(f"@{index}", inner).replace(f"#{index}", bracketed)
    return text


def positive(rng, names):
    name, number = rng.choice(names), rng.randint(2, 5)
    return rng.choice([name, name, ("+", name, number), ("*", number, name), ("exp", name)])


def chain(rng, a, b):
    """Three sides, and two relations that hold when a and b are positive."""
    total, product, squares = ("+", a, b), ("*", a, b), ("+", ("^", a, 2), ("^", b, 2))
    gap, larger = ("abs", ("-", a, b)), ("max", a, b)
    return rng.choice(
        [
            (("^", total, 2), "=", ("+", squares, ("*", 2, product)), "<", ("*", 2, squares)),
            (("+", ("/", 1, a), ("/", 1, b)), "=", ("/", total, product), ">", ("/", 1, a)),
            (("/", a, total), "=", ("-", 1, ("/", b, total)), "<", 1),
            (("ln", product), "=", ("+", ("ln", a), ("ln", b)), "<", ("-", total, 2)),
            (larger, "=", ("/", ("+", total, gap), 2), "<", total),
            (("max", a, ("+", a, 2)), "=", ("+", a, 2), ">", ("min", b, 2)),
            (("sqrt", ("*", 4, ("^", a, 2))), "=", ("*", 2, a), "<", ("+", 1, ("^", a, 2))),
        ]
    )


def slipped(rng, node):
    if not isinstance(node, tuple):
        return node + 1 if isinstance(node, int) else ("*", 2, node)
    swaps = {"+": "-", "-": "+", "max": "min", "min": "max", "*": "+"}
    if node[0] in swaps and rng.random() < 0.3:
        return (swaps[node[0]], *node[1:])
    index = rng.randrange(1, len(node))
    return (*node[:index], slipped(rng, node[index]), *node[index + 1 :])


def fails(left, relation, right, point):
    """Whether the relation fails at the point; None where a side has no real value."""
    try:
        a, b = value(left, point), value(right, point)
    except ZeroDivisionError:
        return None
    if not all(isinstance(side, MP.mpf) and MP.isfinite(side) for side in (a, b)):
        return None
    return {"=": abs(a - b), "<": a - b, ">": b - a}[relation] > TOLERANCE * (1 + abs(a))


class Case:
    def __init__(self, seed):
        rng = self.rng = random.Random(seed)
        self.ranges = {
            name: (rng.randint(0, 1), rng.randint(2, 4)) for name in rng.sample(NAMES, 2)
        }
        self.names = list(self.ranges)[: rng.randint(1, 2)]
        self.definition = positive(rng, self.names)
        parts = list(chain(rng, rng.choice(["Z", positive(rng, self.names)]), self.names[-1]))
        self.has_slip = bool(seed % 2)
        if self.has_slip:
            index = rng.choice([0, 2, 4])
            parts[index] = slipped(rng, parts[index])
        self.links = [parts[0:3], parts[2:5]]

    def rows(self):
        """The lines of the document. That of each link's right side ends with a tag."""
        rng = self.rng
        opening, aligned, ending, closing = rng.choice(ENVIRONMENTS)
        ranges = [
            rng.choice([rf"${low} < {name} \le {high}$", rf"${name} \in ({low}, {high}]$"])
            for name, (low, high) in self.ranges.items()
        ]
        rows = ["Some prose, naïve as it is."] * rng.randint(0, 3)
        rows.append(f"{rng.choice(['Assume', 'Let', 'Suppose that'])} {' and '.join(ranges)}.")
        rows.append(f"{rng.choice(['Let', 'Define', 'Put'])} $Z = {latex(rng, self.definition)}$.")
        rows += [""] * rng.randint(0, 1)
        rows += [rng.choice(["Then", "We have", "It follows that"]), opening]
        rows.append(latex(rng, self.links[0][0]))
        for index, (_, relation, right) in enumerate(self.links):
            sign = aligned.format({"=": "=", "<": r"\le", ">": r"\geq"}[relation])
            rows.append(f"{sign} {latex(rng, right)}{'.' if index else ending} TAG")
        return [*rows, closing, ""]

    def write(self, folder):
        """The file, and the line of each link."""
        suffix = self.rng.choice(["tex", "md", "txt", "ipynb"])
        text = "\n".join(self.rows())
        if suffix == "ipynb":
            cell = {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(True)}
            text = json.dumps({"cells": [cell], "nbformat": 4}, indent=1)
        lines = [number for number, row in enumerate(text.split("\n"), 1) if " TAG" in row]
        path = folder / f"notes.{suffix}"
        newline = self.rng.choice(["\n", "\r\n"])
        path.write_text(text.replace(" TAG", ""), "utf-8", newline=newline)
        return path, lines

    def point(self, values):
        return {**values, "Z": value(self.definition, values)}

    def samples(self):
        shares = [MP.mpf(10) ** -9, MP.mpf(1), *(MP.mpf(self.rng.random()) for _ in range(10))]
        for _ in range(30):
            spans = self.ranges.items()
            yield self.point({x: a + (b - a) * self.rng.choice(shares) for x, (a, b) in spans})

    def counterexample(self, result):
        values = {}
        for name, (low, high) in self.ranges.items():
            found = result.counterexample.point.get(name.lstrip("\\"), high)
            exact = Fraction(str(found))
            assert low < exact <= high
            values[name] = MP.mpf(exact.numerator) / exact.denominator
        return self.point(values)


def test_no_false_step_is_proved_and_no_true_step_is_refuted(tmp_path):
    counts = Counter()
    for seed in range(CASES):
        case = Case(seed)
        path, lines = case.write(tmp_path)
        results = check_steps(read_document(path).steps, timeout=60)
        shown = f"seed {seed}\n{path.read_text('utf-8')}"
        claims = [result for result in results if result.step.line >= lines[0]]
        assert [result.step.line for result in claims] == lines, shown
        assert all(r.status == "assumed" for r in results if r.step.line < lines[0]), shown
        for link, result in zip(case.links, claims, strict=True):
            is_false = any(fails(*link, point) for point in case.samples())
            assert case.has_slip or not is_false, shown
            if result.status == "proved":
                assert not is_false, f"{shown}\n{result}"
            if result.status == "refuted":
                assert fails(*link, case.counterexample(result)), f"{shown}\n{result}"
            counts[is_false, result.status] += 1
    print(sorted(counts.items()))
    false = sum(count for (is_false, _), count in counts.items() if is_false)
    assert counts[True, "refuted"] > 0.6 * false
    assert counts[False, "proved"] > 0.7 * (counts.total() - false)
