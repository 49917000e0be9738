"""Traces a mechanism on symbolic records, and cross-checks the closed forms on real ones."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from traceback import walk_tb
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from dpverify.core import formula as f
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.polynomial import ONE
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value, constant, of_term, variable
from dpverify.core.algebra.writing import written
from dpverify.core.boxes import PREFIX, RealSpace
from dpverify.core.errors import InputError, Undecided
from dpverify.core.integrals.densities import Density
from dpverify.core.running.interrupts import MachineFloat, place
from dpverify.core.running.mechanism import Raised
from dpverify.numeric.records import scattered
from dpverify.proofs.checker.cells import Cell, affine, records_in, substitution
from dpverify.proofs.checker.shifts import Shifted
from dpverify.proofs.mechanisms import crosscheck
from dpverify.proofs.mechanisms.real_records.densities import as_factor, as_shifted
from dpverify.proofs.mechanisms.real_records.matching import (
    emptiness,
    follows_in_general,
    linear_row,
)
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.survey import Survey
from dpverify.proofs.mechanisms.tracing import Case
from dpverify.proofs.settling import is_proved
from dpverify.symbolic.symbols import Region, Split, Symbol
from dpverify.symbolic.tracer import Law, tracing

MAX_SPLITS = 1024
#: How many datasets of each size the numeric engine runs: these, and one more for each split.
_DATASETS, _MAX_DATASETS = 3, 48
_TRACED: WeakKeyDictionary[Survey, Traced] = WeakKeyDictionary()
_NO_FORM = "on real-valued records, comparisons of this noise have no closed form"
_NO_SHIFT = (
    "on real-valued records, each noisy value that it returns must be a function of them plus one "
    "draw of Laplace or normal noise; verify it before any clamping, rounding or mixing"
)


class Form(NamedTuple):
    """An output has probability top/bottom, with bottom > 0, and holds these noisy values."""

    top: Value
    bottom: Value
    noisy: tuple[Shifted, ...] = ()


Masses = dict[Any, Form]


class Branch(NamedTuple):
    fact: Sign
    then: Branch | Masses
    otherwise: Branch | Masses


class Stuck(Undecided):
    """There are no closed forms for the datasets of `size` records in `cell`."""

    def __init__(self, problem: object, size: int, cell: Cell) -> None:
        text = str(problem).replace("on a parameter", "on a parameter or a real-valued record")
        super().__init__(text.replace("with given=", "with given= or a narrower box"))
        self.size, self.cell = size, cell


def space_of(survey: Survey) -> RealSpace:
    if not isinstance(survey.space, RealSpace):
        raise TypeError(f"{survey.space} has no real-valued records")
    return survey.space


def traced_of(survey: Survey) -> Traced:
    """Tracing happens once, however many claims are then judged."""
    if survey not in _TRACED:
        for name in survey.setting.parameters:
            if name.startswith(PREFIX):
                raise InputError(f"Names that start with {PREFIX} stand for data; rename {name}.")
        survey.setting.witness  # noqa: B018  An empty range has no closed forms.
        _TRACED[survey] = Traced(survey.setting, space_of(survey))
    return _TRACED[survey]


def cross_check(survey: Survey) -> str:
    return _TRACED[survey].cross_check if survey in _TRACED else ""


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
        self.base = scope_of(setting.conditions)
        self._splits, self._in_place = 0, False
        #: Where the mechanism first compared a record.
        self.first_split = ""
        #: What it compared, and the noisy values that it returned.
        self.facts: set[Sign] = set()
        self._noisy: set[Shifted] = set()
        self.trees = [self._grow(n, Cell(self.base, space.ranges(n))) for n in space.sizes]
        self.cross_check = self._cross_check()

    @property
    def is_noisy(self) -> bool:
        return bool(self._noisy)

    @property
    def has_choice(self) -> bool:
        """Whether the records may sway which output is returned, apart from its noisy values."""
        leaves = [leaf for tree in self.trees for leaf in _leaves(tree)]
        return len({frozenset((y, *leaf[y][:2]) for y in leaf) for leaf in leaves}) > 1 or any(
            records_in(x) for leaf in leaves for form in leaf.values() for x in form[:2]
        )

    @property
    def is_linear(self) -> bool:
        """Whether what it compares, and what it adds noise to, is affine in the records."""
        return all(map(affine, (*(x.value for x in self.facts), *(x.centre for x in self._noisy))))

    def put(self, data: Any, masses: Masses) -> Masses:
        """The closed forms on one dataset."""
        return _put(self._substitution(self._space.numbers(data)), masses)

    def encoded(self) -> tuple[list[Any], list[dict[str, Any]]]:
        """The outputs, and the trees as a certificate holds them."""
        outputs: dict[Any, int] = {}

        def encode(node: Branch | Masses) -> dict[str, Any]:
            if isinstance(node, Branch):
                condition = f.relate(written(node.fact.value), node.fact.relation, f.number(0))
                branches = {"then": encode(node.then), "else": encode(node.otherwise)}
                return {"split": str(condition), "proofs": {}, **branches}
            sums: dict[Value, int] = {}

            def listed(*values: Value) -> list[int]:
                return [sums.setdefault(x, len(sums)) for x in values]

            masses = [
                [outputs.setdefault(y, len(outputs)), *listed(top, bottom)]
                + [[kind, *listed(centre, spread)] for kind, centre, spread in noisy]
                for y, (top, bottom, noisy) in node.items()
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
            if law.integrals or not (law.masses or law.densities):
                raise Stuck(f"{_NO_FORM}; use a grid of values", size, cell)
            forms = {y: Form(*_compact(mass, region)) for y, mass in law.masses.items()}
            for shape, (weight, factors) in law.densities.items():
                found = list(filter(None, map(as_shifted, factors)))
                if len(found) < len(factors):
                    raise Stuck(f"{_NO_SHIFT}, or use a grid of values", size, cell)
                mass = math.prod((share for share, _ in found), start=weight)
                forms[shape] = Form(*_compact(mass, region), tuple(x for _, x in found))
                self._noisy.update(forms[shape].noisy)
            return forms
        self._splits += 1
        self.facts.add(fact)
        self.first_split = self.first_split or (line if records_in(fact.value) else "")
        if self._splits > MAX_SPLITS or len(cell.facts) > 100:
            raise Undecided(
                f"{line}: its comparisons cut the range of the records into too many parts; "
                "use fewer records, or a grid of values"
            )
        then, otherwise = (self._grow(size, cell.knowing(x)) for x in (fact, fact.negated()))
        return then if then == otherwise else Branch(fact, then, otherwise)

    def _law(self, size: int, region: Region) -> Law:
        setting, normaliser = self._setting, Normaliser(self.base)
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
        # A record that is compared with a parameter cuts its range anew on each dataset.
        mixed = any(x.value.names > records_in(x.value) > set() for x in self.facts)
        for size, tree in zip(self._space.sizes, self.trees, strict=True):
            for turn, numbers in enumerate(scattered(self._space, size, count)):
                put, data = self._substitution(numbers), self._space.dataset(numbers.values())
                reached = list(self._reached(tree, put, ()))
                for facts, masses in [reached[turn % len(reached)]] if mixed else reached:
                    parts.setdefault(facts, {})[data] = _as_law(_put(put, masses))
        notes = []
        for facts, laws in parts.items():
            region = Region(self.base.assuming(*facts), is_proved)
            case = Case([x.formula for x in facts], region, list(laws.values()), self._in_place)
            notes.append(crosscheck.compare(self._setting, case, list(laws), lambda *_: None))
        if not any(notes):
            raise Undecided("no parameter values were found at which to cross-check it")
        datasets = len({data for laws in parts.values() for data in laws})
        return f"{next(filter(None, notes))}, on {datasets} real datasets"

    def _substitution(self, numbers: dict[str, Fraction]) -> Callable[[Value], Value]:
        return substitution({name: constant(x) for name, x in numbers.items()}, self.base)

    def _reached(
        self, node: Branch | Masses, put: Any, facts: tuple[Sign, ...]
    ) -> Iterator[tuple[tuple[Sign, ...], Masses]]:
        """The leaves that one dataset may reach, each with what it takes of the parameters."""
        if not isinstance(node, Branch):
            yield facts, node
            return
        fact = Sign(put(node.fact.value), node.fact.relation)
        scope = self.base.assuming(*facts)
        for side, below in ((fact, node.then), (fact.negated(), node.otherwise)):
            if not evident(*side.negated(), scope):
                more = () if evident(*side, scope) else (side,)
                yield from self._reached(below, put, (*facts, *more))


def _explained(problem: Exception) -> Undecided:
    if isinstance(problem, Raised):
        return Undecided(f"{problem.place}: this fails on real-valued records ({problem.error})")
    return Undecided(str(problem))


def _leaves(node: Branch | Masses) -> list[Masses]:
    return [*_leaves(node.then), *_leaves(node.otherwise)] if isinstance(node, Branch) else [node]


def _put(put: Callable[[Value], Value], masses: Masses) -> Masses:
    return {
        y: Form(put(top), put(bottom), tuple(x.mapped(put) for x in noisy))
        for y, (top, bottom, noisy) in masses.items()
    }


def _as_law(masses: Masses) -> Law:
    chances = {y: _unreduced(top, bottom) for y, (top, bottom, _) in masses.items()}
    densities = {
        y: Density(chances.pop(y), tuple(map(as_factor, form.noisy)))
        for y, form in masses.items()
        if form.noisy
    }
    return Law(chances, (), densities)


def _unreduced(top: Value, bottom: Value) -> Value:
    """A quotient that is only ever evaluated. Cancelling it would be slow."""
    if len(bottom.top) == 1:  # One term below has to be a number.
        return top / bottom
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
    """Whether `value` is affine in some records, with rational slopes."""
    return bool(records_in(value) and linear_row(value))


def _follows(sign: Sign, cell: Cell) -> bool:
    value, relation = sign = _plain(sign, cell)
    if sign in cell.facts:
        return True
    if not records_in(value):
        return is_proved(Goal(cell.base, sign))
    if not _is_linear(value):
        return follows_in_general(sign, cell)
    denials = [Sign(value, ">"), Sign(-value, ">")] if relation == "==" else [sign.negated()]
    if all(emptiness(cell.knowing(denial)) for denial in denials):
        return True
    # The programme knows each term in the parameters only by its own range.
    terms = {m for x in (sign, *cell.facts) for m, _ in x.value.top if m is not poly.UNIT}
    plain = all((atom := of_term(m).atom) and atom.kind == "var" for m in terms)
    related = any(len(fact.value.names) > 1 for fact in cell.base.facts)
    has_parameter = value.names != records_in(value)
    return has_parameter and (related or not plain) and follows_in_general(sign, cell)


@lru_cache(maxsize=64)
def _common(bottom: poly.Poly) -> poly.Monomial:
    counts = Counter(x for m, _ in bottom for x in m.powers.items() if x[0].kind == "exp")
    return poly.monomial({x: -e for (x, e), n in counts.items() if 2 * n > len(bottom)})


def _compact(mass: Value, region: Region) -> tuple[Value, Value]:
    """Top and bottom, scaled so that most terms of the bottom lack each exponential."""
    top, bottom = mass
    shift = _common(bottom)
    sign = -1 if any(c < 0 for _, c in bottom) and region.truth(Value(bottom, ONE), "<") else 1
    return Value(poly.scaled(top, sign, shift), ONE), Value(poly.scaled(bottom, sign, shift), ONE)
