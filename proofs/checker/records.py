"""Checks (epsilon, delta)-privacy on real-valued records, by showing it with delta = 0.

The certificate holds, for each size, a tree of splits with closed forms in the records at its
leaves. The neighbour's closed forms are the same ones with its own numbers put in. Every move,
pair of leaves and output is then compared by cross-multiplying.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import Normaliser, named, scope_of
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.value import UNITY, ZERO, Value, of_term, total, variable
from dpverify.core.boxes import PREFIX, Move, RealSpace
from dpverify.core.parse import parse
from dpverify.core.rules.step import require
from dpverify.proofs.checker.cells import Cell, within
from dpverify.proofs.checker.ledger import Checked, Ledger, check_witness, constants, relations
from dpverify.proofs.checker.matching import check_matching
from dpverify.proofs.checker.mechanisms import claim_text
from dpverify.proofs.checker.mechanisms import scope_text as finite_scope_text


class Leaf(NamedTuple):
    """Where `facts` hold, each output's probability is top/bottom, with bottom > 0."""

    facts: frozenset[Sign]
    masses: frozenset[tuple[int, Value, Value]]


class Pairing(NamedTuple):
    """Unless `cell` is empty, the bound holds on it if every slack is non-negative."""

    key: str
    move: Move
    cell: Cell
    first: Leaf
    second: Leaf
    bound: Value

    def slacks(self) -> Iterator[tuple[str, Value]]:
        others = {y: (top, bottom) for y, top, bottom in self.second.masses}
        for y, top, bottom in sorted(self.first.masses, key=lambda mass: mass[0]):
            above, below = others.get(y, (ZERO, UNITY))
            same = (above, below) == (top, bottom)
            yield str(y), self.bound - UNITY if same else self.bound * above * bottom - top * below


def check_records(certificate: dict[str, Any], ledger: Ledger) -> Checked:
    for pairing in pairings(certificate, ledger):
        proof = certificate["pairs"].get(pairing.key, {})
        if "empty" in proof:
            require(pairing.cell.is_empty(proof["empty"]), "a case is left out that may occur")
            continue
        for output, slack in pairing.slacks():
            matches, proofs = proof.get(output, []), proof.get("proofs", {})
            check_matching(slack, pairing.cell, matches, proofs, ledger)
    return Checked(claim_text(certificate), scope_text(certificate))


def scope_text(certificate: dict[str, Any]) -> str:
    space = RealSpace.from_json(certificate["neighbours"])
    _, semicolon, parameters = finite_scope_text(certificate, space).partition("; ")
    return f"all adjacent pairs ({space}){semicolon}{parameters}"


def pairings(certificate: dict[str, Any], ledger: Ledger) -> Iterator[Pairing]:
    """All that has to be compared.

    If swapping two records leaves the closed forms as they are, changing either is the same
    claim, and only the first is listed. Only a removal needs both orders, since the other moves
    can be undone by one of their own kind.
    """
    space, at = RealSpace.from_json(certificate["neighbours"]), constants(certificate["at"])
    positive = [f.relate(f.name(x), ">", f.number(0)) for x in certificate["parameters"]]
    given = [x.substitute(at) for x in (*positive, *relations(certificate["given"]))]
    epsilon, delta = (parse(certificate[key]).substitute(at) for key in ("epsilon", "delta"))
    clash = any(name.startswith(PREFIX) for name in f.names_in(*given, epsilon, delta))
    require(not clash, f"the name of a parameter starts with {PREFIX}")
    check_witness(given, [], constants(certificate["witness"]))
    base, proofs = scope_of(given), certificate["proofs"]
    bound = ledger.value(f.call("exp", epsilon), base, proofs)
    ledger.need(Goal(base, Sign(ledger.value(delta, base, proofs), ">=")), proofs)
    trees = zip(space.sizes, certificate["cases"], strict=True)
    leaves = {n: list(_leaves(tree, Cell(base, space.ranges(n)), ledger)) for n, tree in trees}
    for number, move in enumerate(space.moves()):
        if move.position and _is_symmetric(leaves[move.size], space, move.position, base):
            continue
        numbers = [total(map(variable, names)) for names in move.other]
        renamed = dict(zip(space.ranges(move.other_size), numbers, strict=True))
        others = _moved(leaves[move.other_size], renamed, base)
        shifted = (x for x, names in zip(numbers, move.other, strict=True) if len(names) > 1)
        inside = [fact for x in shifted for fact in within(x, (space.box.low, space.box.high))]
        for i, first in enumerate(leaves[move.size]):
            denied = {fact.negated() for fact in first.facts}
            for j, second in enumerate(others):
                if denied.isdisjoint(second.facts):
                    facts = sorted(first.facts | second.facts, key=lambda x: (x[0].key, x[1]))
                    cell = Cell(base, move.ranges).knowing(*facts, *inside)
                    yield Pairing(f"{number} {i} {j}", move, cell, first, second, bound)
                    if move.size != move.other_size:
                        yield Pairing(f"{number} {i} {j} back", move, cell, second, first, bound)


def _leaves(node: dict[str, Any], cell: Cell, ledger: Ledger) -> Iterator[Leaf]:
    """The leaves cover the cell, as each split is defined on it. Each is a distribution."""
    proofs = node["proofs"]

    @cache
    def read(text: str) -> Value:
        formula = parse(text)
        strays = {x for x in formula.names if x.startswith(PREFIX)} - cell.ranges.keys()
        require(not strays, f"{text} speaks of a record that is not in the dataset")
        return ledger.value(formula, cell.scope, proofs)

    if "split" in node:
        (condition,) = relations([node["split"]])
        fact = Sign.of(read(str(f.sub(*condition.args))), condition.text)
        yield from _leaves(node["then"], cell.knowing(fact), ledger)
        yield from _leaves(node["else"], cell.knowing(fact.negated()), ledger)
        return
    sums = node["sums"]
    masses = [(int(y), read(sums[top]), read(sums[bottom])) for y, top, bottom in node["masses"]]
    require(len({y for y, _, _ in masses}) == len(masses), "a law repeats an output")
    shares: dict[Value, Value] = {}
    for _, top, bottom in masses:
        ledger.need(Goal(cell.scope, Sign(top, ">=")), proofs)
        ledger.need(Goal(cell.scope, Sign(bottom, ">")), proofs)
        shares[bottom] = shares.get(bottom, ZERO) + top
    whole = total(UNITY if top == bottom else top / bottom for bottom, top in shares.items())
    ledger.need(Goal(cell.scope, Sign(whole - UNITY, "==")), proofs)
    yield Leaf(frozenset(cell.facts), frozenset(masses))


def _is_symmetric(leaves: list[Leaf], space: RealSpace, position: int, base: Scope) -> bool:
    before, here = space.record(position - 1), space.record(position)
    swapped = dict(zip(before + here, map(variable, here + before), strict=True))
    return set(_moved(leaves, swapped, base)) == set(leaves)


def _moved(leaves: list[Leaf], values: Mapping[str, Value], base: Scope) -> list[Leaf]:
    put = substitution(values, base)
    return [
        Leaf(
            frozenset(Sign(put(value), relation) for value, relation in leaf.facts),
            frozenset((y, put(top), put(bottom)) for y, top, bottom in leaf.masses),
        )
        for leaf in leaves
    ]


def substitution(values: Mapping[str, Value], base: Scope) -> Callable[[Value], Value]:
    """Puts `values` for variables, all at once. It rebuilds only the atoms that hold one."""
    changed = {name: value for name, value in values.items() if value != variable(name)}
    normaliser = Normaliser(base, {named(name): value for name, value in changed.items()})
    names = frozenset(changed)

    @cache
    def term(m: poly.Monomial) -> Value:
        touched = {x: e for x, e in m.powers.items() if not names.isdisjoint(x.names)}
        if not touched:
            return of_term(m)
        kept = poly.monomial({x: e for x, e in m.powers.items() if x not in touched})
        return of_term(kept) * normaliser.again(of_term(poly.monomial(touched)))

    @cache
    def put(value: Value) -> Value:
        if names.isdisjoint(value.names):
            return value
        top, bottom = (total(term(m) * of_term(poly.UNIT, c) for m, c in p) for p in value)
        return top if bottom == UNITY else top / bottom

    return put
