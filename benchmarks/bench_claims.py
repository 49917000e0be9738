"""Identities and inequalities, beside SymPy's own methods."""

import json
import statistics
import time
from functools import partial
from pathlib import Path

import sympy
from measure import Row, measure

from dpverify.core.deadline import within
from dpverify.core.errors import Undecided
from dpverify.core.inputs import as_conditions, as_relations
from dpverify.proofs.claims import prove

DATA = Path(__file__).parents[1] / "tests" / "data" / "proving"
SYMPY_SECONDS = 2


def cases(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text().splitlines()]


def ours(case):
    return prove(case["claim"], given=case["given"], integers=case["integers"], timeout=None).status


def by_sympy(case):
    """`simplify`, `ask`, `equals` and, in one variable, `solveset`, with signs on the symbols."""
    (link,) = as_relations(case["claim"])
    left, right = map(sympy.sympify, link.args)
    given = [sympy.sympify(condition) for condition in as_conditions(case["given"])]
    marked = {}
    for x in sorted((left - right).free_symbols, key=str):
        lows = [c for c in given if c.lhs == x and c.rhs.is_nonnegative and ">" in c.rel_op]
        positive = any(c.rel_op == ">" or c.rhs.is_positive for c in lows)
        known = {"positive": positive, "nonnegative": lows, "integer": x.name in case["integers"]}
        marked[x] = sympy.Symbol(x.name, real=True, **{key: True for key in known if known[key]})
    given = [condition.subs(marked) for condition in given]
    claim = sympy.Rel(sympy.simplify((left - right).subs(marked).doit()), 0, link.text)
    answer = claim if claim in (True, False) else sympy.ask(claim, sympy.And(*given))
    if answer is None and link.text == "==":
        answer = claim.lhs.equals(0) or None
    if answer is None and len(marked) == 1:
        (x,) = marked.values()
        inside = sympy.And(*given).as_set() & sympy.Reals
        answer = sympy.solveset(~claim, x, inside) == sympy.EmptySet or None
    return "unknown" if answer is None else "proved" if answer else "refuted"


def theirs(case):
    try:
        return within(SYMPY_SECONDS, partial(by_sympy, case))
    except (Undecided, ArithmeticError, NotImplementedError, TypeError, ValueError):
        return "unknown"


def score(judge, claims):
    right, wrong, times = 0, 0, []
    for case in claims:
        start = time.process_time()
        status = judge(case)
        times.append(1000 * (time.process_time() - start))
        expected = "proved" if case.get("truth", True) else "refuted"
        right, wrong = right + (status == expected), wrong + (status not in (expected, "unknown"))
    spread = f"median {statistics.median(times):.0f} ms, slowest {max(times):,.0f} ms"
    return f"{right} of {len(claims)}, {wrong} wrong; {spread}"


def rows():
    literature, errata = cases("claims"), cases("errata")
    for what, claims in (
        ("true steps from the literature, proved", [c for c in literature if c["truth"]]),
        ("false near misses, refuted", [c for c in literature if not c["truth"]]),
        ("published mistakes, refuted", [c["wrong"] for c in errata]),
        ("their corrections, proved", [c["right"] for c in errata]),
    ):
        baseline = measure(partial(score, theirs, claims))
        name = f"SymPy, {SYMPY_SECONDS} s a claim ({baseline.result})"
        yield Row(what, measure(partial(score, ours, claims)), baseline, name)
    yield Row("other standard steps, proved", measure(partial(score, ours, cases("recalled"))))
    for truth, what in ((True, "held-back true claims, proved"), (False, "their near misses")):
        claims = [case for case in cases("unseen") if case["truth"] is truth]
        yield Row(what, measure(partial(score, ours, claims)))
