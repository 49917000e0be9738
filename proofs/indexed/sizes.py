"""A claim about families at small sizes, where it is a claim about plain numbers."""

import itertools
from collections.abc import Iterator, Sequence

from dpverify.core import formula as f
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.scope import Scope
from dpverify.core.algebra.signs import evident
from dpverify.core.enclose import holds
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.numeric.search import find_point
from dpverify.proofs.checker.families import at_size
from dpverify.proofs.refuting import refute
from dpverify.proofs.verdict import Counterexample, Verdict, point_text

Sizes = dict[str, Formula]
_MAX_TRIED = 3000


def small_sizes(given: Sequence[Formula], integers: Sequence[str]) -> Iterator[Sizes]:
    """Values of the integers that the assumptions on them alone allow, from the simplest up."""
    own = [x for x in given if not x.is_indexed and set(x.names) <= set(integers)]
    start = find_point([x for x in given if not x.is_indexed], integers, integers)
    if start is None:
        return
    raised = (
        chosen
        for count in range(2 * len(integers) + 3)
        for chosen in itertools.combinations_with_replacement(integers, count)
    )
    down = ({name: -step} for step in (1, 2) for name in integers)
    up = ({name: chosen.count(name) for name in chosen} for chosen in raised)
    for offsets in itertools.islice(itertools.chain([next(up)], down, up), _MAX_TRIED):
        sizes = {x: f.number(int(str(start[x])) + offsets.get(x, 0)) for x in integers}
        if all(holds(condition, sizes) for condition in own):
            yield sizes


def witness(given: Sequence[Formula], choices: Sequence[Sizes]) -> dict[str, Formula]:
    """Values that meet the assumptions, and not merely because every range is empty."""
    ranged = [x for x in given if x.quantified()[1]]
    for quick, sizes in itertools.product((True, False), choices):
        if not ranged or _at(ranged, sizes):
            defined, rest = _solved(plain := _at(given, sizes))
            free = [name for name in f.names_in(*plain) if name not in defined]
            if (point := find_point(rest, free, quick=quick)) is not None:
                return {**sizes, **point, **{x: y.substitute(point) for x, y in defined.items()}}
    raise Undecided(
        "no values were found that meet all the assumptions on a range that is not empty; "
        "check that they can hold together"
    )


def refutation(
    text: str, links: list[Formula], given: list[Formula], choices: Sequence[Sizes], *, quick: bool
) -> Verdict | None:
    for sizes in choices:
        try:
            defined, rest = _solved(_at(given, sizes))
            claims = [link.substitute(defined) for link in _at(links, sizes)]
        except Undecided:
            continue
        # These make the search give every defined member a value.
        exist = [f.relate(f.mul(f.number(0), x), "==", f.number(0)) for x in defined.values()]
        found = refute(claims, [*exist, *rest], quick=quick)
        if found is not None:
            point = found.counterexample.point
            point = {**sizes, **point, **{x: y.substitute(point) for x, y in defined.items()}}
            # What is said after the semicolon holds for this size alone.
            reason = f"with {point_text(sizes)}: " * bool(sizes) + found.reason.partition("; ")[0]
            whole = Counterexample(point, found.counterexample.sides)
            return Verdict("refuted", text, reason, counterexample=whole)
    return None


def _at(relations: Sequence[Formula], sizes: Sizes) -> list[Formula]:
    return [plain for link in relations for plain in at_size(link, sizes)]


def _solved(conditions: list[Formula]) -> tuple[dict[str, Formula], list[Formula]]:
    """The members that an equation defines, and the other conditions with those put in."""
    defined: dict[str, Formula] = {}
    rest = []
    for condition in conditions:
        left, right = condition.substitute(defined).args
        if condition.text == "==" and left.text.endswith("]") and left.text not in right.names:
            defined = {x: y.substitute({left.text: right}) for x, y in defined.items()}
            defined[left.text] = right
        else:
            rest.append(condition)
    return defined, [x for x in (c.substitute(defined) for c in rest) if not _is_identity(x)]


def _is_identity(condition: Formula) -> bool:
    normaliser = Normaliser(Scope())
    try:
        sign = normaliser.sign(condition)
    except Undecided:
        return False
    return not normaliser.conditions and evident(*sign, Scope())
