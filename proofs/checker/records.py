"""Checks (epsilon, delta)-privacy on real-valued records.

The certificate holds, for each size, a tree of splits with closed forms in the records at its
leaves. The neighbour's closed forms are the same ones with its own numbers put in. Every move,
pair of leaves and output is then compared by cross-multiplying. Only shifts of noise make use of
delta: see `shifts`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra.functions import exp
from dpverify.core.algebra.normal import scope_of
from dpverify.core.algebra.scope import Goal, Scope, Sign
from dpverify.core.algebra.value import UNITY, ZERO, Value, total, variable
from dpverify.core.boxes import PREFIX, Move, RealSpace
from dpverify.core.parse import parse
from dpverify.core.rules.step import require
from dpverify.proofs.checker.cells import Cell, substitution, within
from dpverify.proofs.checker.corners import corners
from dpverify.proofs.checker.densities import OUTPUT
from dpverify.proofs.checker.ledger import Checked, Ledger, check_witness, constants, relations
from dpverify.proofs.checker.matching import check_matching
from dpverify.proofs.checker.mechanisms import claim_text
from dpverify.proofs.checker.mechanisms import scope_text as finite_scope_text
from dpverify.proofs.checker.shifts import KINDS, Reference, Shifted, check_reference, losses

#: A value that must not be negative, and the name under which its proof is kept.
Slack = tuple[str, Value]
#: A prover reads the closed forms just before the checker does.
_parsed = lru_cache(maxsize=4096)(parse)


class Mass(NamedTuple):
    """An output has probability top/bottom, with bottom > 0, and holds these noisy values."""

    output: int
    top: Value
    bottom: Value
    noisy: tuple[Shifted, ...] = ()


class Leaf(NamedTuple):
    """The law where `facts` hold."""

    facts: frozenset[Sign]
    masses: frozenset[Mass]


class Pairing(NamedTuple):
    """Unless `cell` is empty, the bound holds on it if every slack is non-negative."""

    key: str
    move: Move
    cell: Cell
    first: Leaf
    second: Leaf
    #: What the reference pair leaves of epsilon.
    epsilon: Value
    reference: Reference

    def compared(self) -> Iterator[tuple[Mass, Mass]]:
        others = {mass.output: mass for mass in self.second.masses}
        for ours in sorted(self.first.masses, key=lambda mass: mass.output):
            yield ours, others.get(ours.output, ours._replace(top=ZERO, bottom=UNITY))

    def slacks(self, ours: Mass, theirs: Mass, reach: Mapping[int, Value]) -> Iterator[Slack]:
        needed, bounds = losses(ours.noisy, theirs.noisy, reach, self.reference)
        yield from ((f"{ours.output} shift {i}", value) for i, value in enumerate(needed))
        for i, loss in enumerate(bounds):
            name, room = f"{ours.output}{f' {i}' * bool(i)}", self.epsilon - loss
            if (ours.top, ours.bottom) != (theirs.top, theirs.bottom):
                yield name, exp(room) * theirs.top * ours.bottom - ours.top * theirs.bottom
            else:
                yield name, room if ours.noisy else exp(room) - UNITY


def check_records(certificate: dict[str, Any], ledger: Ledger) -> Checked:
    for pairing in pairings(certificate, ledger):
        proof, cell = certificate["pairs"].get(pairing.key, {}), pairing.cell
        if "empty" in proof:
            require(cell.is_empty(proof["empty"]), "a case is left out that may occur")
            continue
        proofs = proof.get("proofs", {})
        for ours, theirs in pairing.compared():
            stated = proof.get(f"{ours.output} reach", [])
            reach = {i: ledger.value(parse(text), cell.base, proofs) for i, text in stated}
            for name, slack in pairing.slacks(ours, theirs, reach):
                if isinstance(step := proof.get(name, []), list):
                    check_matching(slack, cell, step, proofs, ledger)
                elif step == "corners":
                    for value in corners(slack, cell):
                        ledger.need(Goal(cell.base, Sign(value, ">=")), proofs)
                else:
                    shown = cell.is_nonnegative(slack, step["multipliers"])
                    require(shown, "a shift may be larger than is allowed")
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
    stated = certificate.get("reference")
    more = map(parse, [stated["epsilon"], *stated["sizes"]] if stated else [])
    for name in f.names_in(*given, epsilon, delta, *more):
        require(not name.startswith((PREFIX, OUTPUT.format(""))), f"the name {name} is reserved")
    check_witness(given, [], constants(certificate["witness"]))
    base, proofs = scope_of(given), certificate["proofs"]
    pure, room = (ledger.value(x, base, proofs) for x in (epsilon, delta))
    ledger.need(Goal(base, Sign(room, ">=")), proofs)
    reference = check_reference(stated, room, base, ledger) if stated else Reference()
    bound = pure - reference.epsilon, reference
    trees = zip(space.sizes, certificate["cases"], strict=True)
    leaves = {n: tuple(_leaves(tree, Cell(base, space.ranges(n)), ledger)) for n, tree in trees}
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
                    yield Pairing(f"{number} {i} {j}", move, cell, first, second, *bound)
                    if move.size != move.other_size:
                        yield Pairing(f"{number} {i} {j} back", move, cell, second, first, *bound)


def _leaves(node: dict[str, Any], cell: Cell, ledger: Ledger) -> Iterator[Leaf]:
    """The leaves cover the cell, as each split is defined on it. Each is a distribution."""
    proofs = node["proofs"]

    @cache
    def read(text: str) -> Value:
        formula = _parsed(text)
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
    masses = []
    for y, top, bottom, *rest in node["masses"]:
        noisy = tuple(Shifted(kind, read(sums[i]), read(sums[j])) for kind, i, j in rest)
        masses.append(Mass(int(y), read(sums[top]), read(sums[bottom]), noisy))
    require(len({mass.output for mass in masses}) == len(masses), "a law repeats an output")
    shares: dict[Value, Value] = {}
    for _, top, bottom, noisy in masses:
        for kind, _, spread in noisy:
            require(kind in KINDS, f"no rule compares shifts of {kind} noise")
            ledger.need(Goal(cell.scope, Sign(spread, ">")), proofs)
        ledger.need(Goal(cell.scope, Sign(top, ">=")), proofs)
        ledger.need(Goal(cell.scope, Sign(bottom, ">")), proofs)
        shares[bottom] = shares.get(bottom, ZERO) + top
    whole = total(UNITY if top == bottom else top / bottom for bottom, top in shares.items())
    ledger.need(Goal(cell.scope, Sign(whole - UNITY, "==")), proofs)
    yield Leaf(frozenset(cell.facts), frozenset(masses))


@lru_cache(maxsize=4096)
def _is_symmetric(leaves: tuple[Leaf, ...], space: RealSpace, position: int, base: Scope) -> bool:
    before, here = space.record(position - 1), space.record(position)
    swapped = dict(zip(before + here, map(variable, here + before), strict=True))
    return set(_moved(leaves, swapped, base)) == set(leaves)


def _moved(leaves: Sequence[Leaf], values: Mapping[str, Value], base: Scope) -> list[Leaf]:
    put = substitution(values, base)

    def moved(mass: Mass) -> Mass:
        noisy = tuple(value.mapped(put) for value in mass.noisy)
        return Mass(mass.output, put(mass.top), put(mass.bottom), noisy)

    return [
        Leaf(
            frozenset(Sign(put(value), relation) for value, relation in leaf.facts),
            frozenset(map(moved, leaf.masses)),
        )
        for leaf in leaves
    ]
