"""Verdicts on random finite mechanisms agree with a brute force, and forgeries are rejected.

DPVERIFY_FUZZ sets the number of mechanisms. Each depends on its seed alone.
"""

import copy
import itertools
import os
import random
from collections import Counter

import sympy
from soundness.programs import CUTS, ONE, Program, mp, number

import dpverify as dv

FIRST = int(os.environ.get("DPVERIFY_FUZZ_SEED", 0))
COUNT = int(os.environ.get("DPVERIFY_FUZZ", "100"))
#: Far above the brute force's rounding, and far below any true gap at the points tried.
TIE = mp.mpf(10) ** -70
POINTS = [number(x) for x in ("1/1000000", "1/8", "7/10", "3/2", "6", "20", "41", *CUTS)]


def within_one(a, b):
    return a != b and all(abs(x - y) <= 1 for x, y in zip(a, b, strict=True))


def one_replaced(a, b):
    return sum(x != y for x, y in zip(a, b, strict=True)) == 1


def adjacent(inputs, rule):
    return [(a, b) for a, b in itertools.product(inputs, repeat=2) if rule(a, b)]


BITS, TRITS = list(itertools.product((0, 1), repeat=2)), [(0,), (1,), (2,)]
GROWN = [((a,), pair) for a in (0, 1) for pair in BITS if a in pair]
#: Each space with its ordered pairs, listed without dpverify.
SPACES = [
    *[(dv.pairs([((0,), (1,))]), adjacent(TRITS[:2], one_replaced))] * 3,
    (dv.replace_one([0, 1], 2), adjacent(BITS, one_replaced)),
    (dv.each_within([0, 1], 2), adjacent(BITS, within_one)),
    *[(dv.each_within([0, 1, 2], 1), adjacent(TRITS, within_one))] * 2,
    (dv.add_remove([0, 1], 2, min_size=1), [*GROWN, *((b, a) for a, b in GROWN)]),
]


def random_bound(r):
    a = r.choice(["0", "1/2", "999/1000", "1", "1", "3/2", "2", "2", "3", "4", "6"])
    b = r.choice([1, 1, 2, 3, 4, 9])
    return f"{a}*eps + log({b})", lambda eps: mp.exp(number(a) * eps) * b


def random_range(r):
    """The options of a call, and which values of eps they admit."""
    cut = r.choice(CUTS)
    return r.choice(
        [
            *[({}, lambda eps: eps > 0)] * 3,
            ({"given": [f"eps <= {cut}"]}, lambda eps: 0 < eps <= cut),
            ({"given": [f"eps > {cut}"]}, lambda eps: eps > cut),
            ({"at": {"eps": cut}}, lambda eps: eps == cut),
        ]
    )


def evaluated(expr, eps):
    expr = sympy.sympify(expr)
    if expr == sympy.oo:
        return mp.inf
    point = dict.fromkeys(expr.free_symbols, sympy.Float(str(eps), mp.dps))
    value = expr.xreplace(point)
    return mp.inf if value == sympy.oo else mp.mpf(str(sympy.N(value, mp.dps)))


def is_close(a, b):
    return a == b or abs(a - b) < TIE * min(a, b)


class Trial:
    def __init__(self, seed):
        self.r = r = random.Random(seed)
        self.program = Program(r)
        self.space, self.pairs = r.choice(SPACES)
        self.epsilon, self.bound = random_bound(r)
        self.options, self.admits = random_range(r)
        self.points = list(filter(self.admits, POINTS))
        self.label = f"seed {seed}: {self.epsilon}, {self.options}\n{self.program.source}"

    def worst(self, eps, pairs=None):
        laws = [
            (self.program.law(a, eps), self.program.law(b, eps)) for a, b in pairs or self.pairs
        ]
        return max(p[y] / q[y] if y in q else mp.inf for p, q in laws for y in p)

    def fails(self, bound, pairs=None, points=None):
        """Whether the brute force finds the bound broken."""
        return any(self.worst(x, pairs) > bound(x) * (1 + TIE) for x in points or self.points)

    def check_privacy(self, tally):
        function = self.program.function
        verdict = dv.check_privacy(function, self.space, self.epsilon, timeout=20, **self.options)
        tally[verdict.status] += 1
        assert "disagree" not in verdict.reason, verdict.reason
        assert verdict.pairs == len(self.pairs)
        if verdict.status == "refuted":
            self.check_counterexample(verdict.counterexample)
        if verdict:
            assert not self.fails(self.bound)
            assert dv.replay(verdict.certificate)
            for changes in self.forgeries(verdict.certificate):
                tally["forged"] += 1
                assert not dv.replay({**verdict.certificate, **changes}), changes

    def check_counterexample(self, found):
        exact = sympy.sympify(found.at["eps"])
        # Cancellation costs the brute force more digits, the further eps is from 1.
        size = abs(float(sympy.log(exact, 10))) + float(exact)
        with mp.workdps(mp.dps + int(10 * size)):
            eps = evaluated(exact, ONE)
            p, q = (self.program.law(x, eps).get(found.outputs[0], 0) for x in found.pair)
            assert self.admits(eps) and found.pair in self.pairs
            assert p > self.bound(eps) * q * (1 + mp.mpf(10) ** -100)

    def forgeries(self, certificate):
        """Changes that each make the certificate's claim false of its own closed forms."""
        epsilon, bound = random_bound(self.r)
        if self.fails(bound):
            yield {"epsilon": epsilon}
        if self.fails(lambda eps: self.bound(eps) / (1 + ONE / 10**12)):
            yield {"epsilon": f"{self.epsilon} - log(1 + 1/10**12)"}
        if self.space.inputs == TRITS and self.fails(self.bound, adjacent(TRITS, one_replaced)):
            yield {"neighbours": {**certificate["neighbours"], "distance": "2"}}
        # Without a comparison, the closed forms hold outside the stated range too.
        compares = any(x in self.program.source for x in ("if eps", "min(eps", ", 0.5]"))
        if "given" in self.options and not compares and self.fails(self.bound, points=POINTS):
            yield {"given": []}
        cases = copy.deepcopy(certificate["cases"])
        leaf = cases
        while "split" in leaf:
            leaf = leaf[self.r.choice(["then", "else"])]
        if leaf is cases:
            yield from self.misfiled(cases)
            violated = [*(self.space.inputs.index(x) for x in self.r.choice(self.pairs)), 0]
            yield {"kind": "violation", "cases": {**cases, "violated": violated}}
            yield {"cases": {**cases, "laws": [law[1:] for law in cases["laws"]]}}
        leaf["inputs"].pop()
        yield {"cases": cases}

    def misfiled(self, case):
        """The same laws, given to other inputs."""
        inputs = self.space.inputs
        order = self.r.sample(range(len(inputs)), len(inputs))
        moved = {data: inputs[i] for data, i in zip(inputs, order, strict=True)}
        if self.fails(self.bound, [(moved[a], moved[b]) for a, b in self.pairs]):
            yield {"cases": {**case, "inputs": [case["inputs"][i] for i in order]}}

    def check_worst_case(self, tally):
        found = dv.worst_case(self.program.function, self.space, timeout=20, **self.options)
        if found.verdict:
            tally["worst"] += 1
            for eps in self.r.sample(self.points, min(2, len(self.points))):
                assert is_close(evaluated(found.ratio, eps), self.worst(eps))
            certificate = copy.deepcopy(found.verdict.certificate)
            assert dv.replay(certificate)
            stated = certificate["cases"].get("attained", [])
            if stated and stated[0]["ratio"] != "oo":
                factor = self.r.choice(["(1 + 1/10**12)", "(1 - 1/10**12)"])
                stated[0]["ratio"] = f"({stated[0]['ratio']})*{factor}"
                assert not dv.replay(certificate)

    def check_distribution(self, tally):
        data, eps = self.r.choice(self.pairs)[0], self.r.choice(self.points)
        found = dv.distribution(self.program.function, data, **self.options)
        law = self.program.law(data, eps)
        for output in {*found, *law}:
            assert abs(evaluated(found.get(output, 0), eps) - law.get(output, 0)) < TIE
        tally["distribution"] += 1


def test_random_mechanisms_get_the_verdict_of_a_brute_force():
    tally = Counter()
    for seed in range(FIRST, FIRST + COUNT):
        trial = Trial(seed)
        try:
            trial.check_privacy(tally)
            if seed % 10 == 0:
                trial.check_worst_case(tally)
            if seed % 10 == 5:
                trial.check_distribution(tally)
        except Exception as error:
            error.add_note(trial.label)
            raise
    print(dict(tally))
    assert min(tally["proved"], tally["refuted"], tally["forged"]) >= COUNT // 5, tally
    assert tally["unknown"] <= COUNT // 20 + 1 and tally["worst"] >= COUNT // 15, tally
