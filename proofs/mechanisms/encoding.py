"""Writes the laws of one case as the JSON data that the checker reads."""

import json
from collections.abc import Mapping
from typing import Any

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import ONE, Poly
from dpverify.core.algebra.value import Value, of_term
from dpverify.core.algebra.writing import written
from dpverify.core.integrals.densities import Density, Factor, Normal
from dpverify.proofs.mechanisms.tracing import Case


def encoded(case: Case, position: Mapping[Any, int]) -> dict[str, Any]:
    """Each distinct law, and each distinct part of one, is written once."""
    if case.has_densities:
        return _densities(case, position)
    masses: dict[Value, int] = {}
    rows = [
        sorted((position[y], masses.setdefault(p, len(masses))) for y, p in law.masses.items())
        for law in case.laws
    ]
    return {**(_enclosures if case.integrals else _quotients)(case, list(masses)), **_laws(rows)}


def _laws(rows: list[list[Any]]) -> dict[str, Any]:
    laws: dict[tuple[Any, ...], int] = {}
    inputs = [laws.setdefault(tuple(row), len(laws)) for row in rows]
    listed = [[[*entry] for entry in row] for row in laws]
    return {"laws": listed, "inputs": inputs, "proofs": {}}


def _quotients(case: Case, masses: list[Value]) -> dict[str, Any]:
    sums: dict[Poly, int] = {}
    quotients = []
    for top, bottom in masses:
        if any(c < 0 for _, c in bottom) and case.region.truth(Value(bottom, ONE), "<"):
            top, bottom = poly.scaled(top, -1), poly.scaled(bottom, -1)
        quotients.append([sums.setdefault(p, len(sums)) for p in (top, bottom)])
    ordered = sorted({m for p in sums for m, _ in p}, key=lambda m: m.key)
    monomials = {m: i for i, m in enumerate(ordered)}
    return {
        "form": "masses",
        "monomials": [_text(of_term(m)) for m in monomials],
        "sums": [[[c, m] for m, c in sorted((monomials[m], c) for m, c in p)] for p in sums],
        "masses": quotients,
    }


def _enclosures(case: Case, masses: list[Value]) -> dict[str, Any]:
    numbers: dict[Value, int] = {}
    integrals = {
        name: tree.mapped(lambda x: numbers.setdefault(x, len(numbers)))
        for name, tree in case.integrals.items()
    }
    return {
        "form": "enclosures",
        "numbers": [*map(_text, numbers)],
        "integrals": json.loads(json.dumps(integrals)),
        "masses": [*map(_text, masses)],
    }


def _densities(case: Case, position: Mapping[Any, int]) -> dict[str, Any]:
    factors: dict[str, int] = {}

    def entry(shape: Any, density: Density) -> tuple[int, str, tuple[int, ...]]:
        texts = (json.dumps(_factor(factor)) for factor in density.factors)
        indices = tuple(factors.setdefault(text, len(factors)) for text in texts)
        return position[shape], _text(density.weight), indices

    rows = []
    for law in case.laws:
        both = {**{y: Density(mass) for y, mass in law.masses.items()}, **law.densities}
        rows.append(sorted(entry(*item) for item in both.items()))
    laws = json.loads(json.dumps(_laws(rows)))
    return {"form": "densities", "factors": [*map(json.loads, factors)], **laws}


def _factor(factor: Factor) -> dict[str, Any]:
    function = factor.function
    if isinstance(function, Normal):
        return {"mean": _text(function.mean), "variance": _text(function.variance)}
    pieces = [sorted((k, _text(r), _text(c)) for (k, r), c in p.items()) for p in function.pieces]
    return {"whole": factor.whole, "cuts": [*map(_text, function.cuts)], "pieces": pieces}


def _text(value: Value) -> str:
    return str(written(value))
