"""Traces a mechanism on symbolic records, and cross-checks the closed forms on real ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from traceback import walk_tb
from typing import Any, NamedTuple

from dpverify.core import formula as f
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.polynomial import ONE
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value, constant, of_term, variable
from dpverify.core.algebra.writing import written
from dpverify.core.boxes import PREFIX, RealSpace
from dpverify.core.errors import Undecided
from dpverify.core.running.interrupts import MachineFloat, place
from dpverify.core.running.mechanism import Raised
from dpverify.numeric.records import dataset, scattered
from dpverify.proofs.checker.cells import Cell, affine, records_in
from dpverify.proofs.checker.records import substitution
from dpverify.proofs.mechanisms import crosscheck
from dpverify.proofs.mechanisms.real_records.matching import emptiness, follows_in_general
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.tracing import Case
from dpverify.proofs.settling import is_proved
from dpverify.symbolic.symbols import Region, Split, Symbol
from dpverify.symbolic.tracer import Law, tracing

MAX_SPLITS = 1024
#: How many datasets of each size the numeric engine runs: these, and one more for each split.
_DATASETS, _MAX_DATASETS = 3, 48
_NOT_FINITE = (
    "on real-valued records it must have finitely many outputs, each with a closed form; "
    "use a grid of values"
)

#: Each output's probability, as a numerator and a positive denominator.
Masses = dict[Any, tuple[Value, Value]]


class Branch(NamedTuple):
    fact: Sign
    then: Branch | Masses
    otherwise: Branch | Masses


class Stuck(Undecided):
    """There are no closed forms for the datasets of `size` records in `cell`."""

    def __init__(self, problem: object, size: int, cell: Cell) -> None:
        super().__init__(str(problem))
        self.size, self.cell = size, cell


class _CellRegion(Region):
    """Settles a linear comparison of records by linear programming, which is much the quickest."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell.scope, lambda goal: _follows(goal.sign, cell))
        self._cell = cell

    def truth(self, difference: Value, relation: str) -> bool | None:
        sign = Sign.of(difference, relation)
        if sign not in self._known:
            curved = any(x.kind == "exp" for m, _ in difference.top for x in m.powers)
            if curved or not _is_linear(_plain(sign, self._cell).value):
                return super().truth(difference, relation)
            sides = ((True, sign), (False, sign.negated()))
            self._known[sign] = next((x for x, side in sides if _follows(side, self._cell)), None)
        return self._known[sign]


class Traced:
    """The cross-checked closed forms, as a tree for each size. Raises `Undecided` without them."""

    def __init__(self, setting: Setting, space: RealSpace) -> None:
        self._setting, self._space = setting, space
        self._base = scope_of(setting.conditions)
        self._splits, self._in_place = 0, False
        #: Where the mechanism first compared a record.
        self.first_split = ""
        self.trees = [self._grow(n, Cell(self._base, space.ranges(n))) for n in space.sizes]
        self.cross_check = self._cross_check()

    def encoded(self) -> tuple[list[Any], list[dict[str, Any]]]:
        """The outputs, and the trees as a certificate holds them."""
        outputs: dict[Any, int] = {}

        def encode(node: Branch | Masses) -> dict[str, Any]:
            if isinstance(node, Branch):
                condition = f.relate(written(node.fact.value), node.fact.relation, f.number(0))
                branches = {"then": encode(node.then), "else": encode(node.otherwise)}
                return {"split": str(condition), "proofs": {}, **branches}
            sums: dict[Value, int] = {}
            masses = [
                [outputs.setdefault(y, len(outputs)), *(sums.setdefault(x, len(sums)) for x in p)]
                for y, p in node.items()
            ]
            return {"sums": [str(written(x)) for x in sums], "masses": masses, "proofs": {}}

        trees = [encode(tree) for tree in self.trees]
        return list(outputs), trees

    def _grow(self, size: int, cell: Cell) -> Branch | Masses:
        region = _CellRegion(cell)
        try:
            law = self._law(size, region)
        except Split as split:
            line = place(reversed(list(walk_tb(split.__traceback__))))
            fact = _plain(split.sign, cell)
        except Undecided as problem:
            raise Stuck(problem, size, cell) from None
        else:
            if not law.masses or law.densities or law.integrals:
                raise Stuck(_NOT_FINITE, size, cell)
            return {y: _compact(mass, region) for y, mass in law.masses.items()}
        self._splits += 1
        self.first_split = self.first_split or (line if records_in(fact.value) else "")
        if self._splits > MAX_SPLITS or len(cell.facts) > 100:
            raise Undecided(
                f"{line}: its comparisons cut the range of the records into too many parts; "
                "use fewer records, or a grid of values"
            )
        then, otherwise = (self._grow(size, cell.knowing(x)) for x in (fact, fact.negated()))
        return then if then == otherwise else Branch(fact, then, otherwise)

    def _law(self, size: int, region: Region) -> Law:
        setting, normaliser = self._setting, Normaliser(self._base)
        values = {x: normaliser.value(setting.at.get(x, f.name(x))) for x in setting.parameters}
        data = self._space.data(Symbol(variable(name)) for name in self._space.ranges(size))
        try:
            with tracing(setting.guards, region, setting.arguments(values), self._in_place) as run:
                return run.law(data)
        except (MachineFloat, Raised) as problem:
            if self._in_place:
                raise _explained(problem) from None
            self._in_place = True
            try:
                return self._law(size, region)
            except Undecided as again:
                raise problem if isinstance(problem, MachineFloat) else again from None

    def _cross_check(self) -> str:
        """Put real records into the closed forms, and compare those as for any finite space."""
        parts: dict[tuple[Sign, ...], dict[Any, Law]] = {}
        count = min(_DATASETS + self._splits, _MAX_DATASETS)
        for size, tree in zip(self._space.sizes, self.trees, strict=True):
            for numbers in scattered(self._space, size, count):
                data = dataset(self._space, list(numbers.values()))
                put = substitution({x: constant(q) for x, q in numbers.items()}, self._base)
                for facts, masses in self._reached(tree, put, ()):
                    law = {
                        y: _unreduced(put(top), put(under)) for y, (top, under) in masses.items()
                    }
                    parts.setdefault(facts, {})[data] = Law(law, ())
        notes = []
        for facts, laws in parts.items():
            region = Region(self._base.assuming(*facts), is_proved)
            case = Case([x.formula for x in facts], region, list(laws.values()), self._in_place)
            notes.append(crosscheck.compare(self._setting, case, list(laws), lambda *_: None))
        if not any(notes):
            raise Undecided("no parameter values were found at which to cross-check it")
        datasets = len({data for laws in parts.values() for data in laws})
        return f"{next(filter(None, notes))}, on {datasets} real datasets"

    def _reached(
        self, node: Branch | Masses, put: Any, facts: tuple[Sign, ...]
    ) -> Iterator[tuple[tuple[Sign, ...], Masses]]:
        """The leaves that one dataset may reach, each with what it takes of the parameters."""
        if not isinstance(node, Branch):
            yield facts, node
            return
        fact = Sign(put(node.fact.value), node.fact.relation)
        for side, below in ((fact, node.then), (fact.negated(), node.otherwise)):
            if not evident(*side.negated(), self._base):
                more = () if evident(*side, self._base) else (side,)
                yield from self._reached(below, put, (*facts, *more))


def _explained(problem: Exception) -> Undecided:
    if isinstance(problem, Raised):
        return Undecided(f"{problem.place}: this fails on real-valued records ({problem.error})")
    return Undecided(str(problem))


def _unreduced(top: Value, bottom: Value) -> Value:
    """A quotient that is only ever evaluated. Cancelling it would be slow."""
    return Value(poly.product(top.top, bottom.bottom), poly.product(top.bottom, bottom.top))


def _plain(sign: Sign, cell: Cell) -> Sign:
    """The same condition without its evidently positive factors."""
    value, relation = sign
    if not value:
        return sign
    if evident(Value(value.bottom, ONE), ">", cell.base):
        value = Value(value.top, ONE)
    c, m, _ = poly.split(value.top)
    positive = {x: e for x, e in m.powers.items() if evident(_power(x, e), ">", cell.base)}
    return Sign(value / of_term(poly.monomial(positive), abs(c)), relation)


def _power(atom: poly.Atom, exponent: poly.Exponent) -> Value:
    return of_term(poly.monomial({atom: exponent}))


def _is_linear(value: Value) -> bool:
    """Whether `value` is affine in some records, with rational coefficients."""
    plain = all(atom.kind == "var" and atom.name.startswith(PREFIX) for atom in value.atoms)
    return plain and bool(value.names) and affine(value) is not None


def _follows(sign: Sign, cell: Cell) -> bool:
    value, relation = sign = _plain(sign, cell)
    if sign in cell.facts:
        return True
    if not records_in(value):
        return is_proved(Goal(cell.base, sign))
    if not _is_linear(value):
        return follows_in_general(sign, cell)
    denials = [Sign(value, ">"), Sign(-value, ">")] if relation == "==" else [sign.negated()]
    return all(emptiness(cell.knowing(denial)) for denial in denials)


def _compact(mass: Value, region: Region) -> tuple[Value, Value]:
    """Top and bottom, scaled so that most terms of the bottom lack each exponential."""
    top, bottom = mass
    counts = Counter(x for m, _ in bottom for x in m.powers.items() if x[0].kind == "exp")
    shift = poly.monomial({x: -e for (x, e), n in counts.items() if 2 * n > len(bottom)})
    sign = -1 if any(c < 0 for _, c in bottom) and region.truth(Value(bottom, ONE), "<") else 1
    return Value(poly.scaled(top, sign, shift), ONE), Value(poly.scaled(bottom, sign, shift), ONE)
