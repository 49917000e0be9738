"""Writes the steps that state the density of a mechanism's noisy outputs."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

from dpverify.core import formula as f
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.core.integrals.densities import Free
from dpverify.core.neighbours import shown
from dpverify.core.parse import parse
from dpverify.core.pieces import Pieces, as_pieces
from dpverify.core.running.shapes import items
from dpverify.proofs.derivation.layout import Remark
from dpverify.proofs.derivation.mechanism_steps import OfLaw, Subject
from dpverify.proofs.derivation.rewriting import constants_first
from dpverify.proofs.derivation.steps import Quantity
from dpverify.proofs.mechanisms.distribution import Distribution

#: The pieces of a joint density multiply, and more than this many are no use to a reader.
_MAX_PIECES = 16


def parts(
    subject: Subject, data: Any, law: Distribution, fresh: Callable[[str], str]
) -> list[Remark | Quantity]:
    """A named formula for each piece of each density."""
    found: list[Remark | Quantity] = []
    names = (fresh(f"f_{k}") for k in count(1))
    for shape, form in law.densities.items():
        values = [x for x in items(shape) if type(x) is Free]
        if clash := sorted(set(map(repr, values)) & set(law.setting.parameters)):
            raise Undecided(f"its parameter {clash[0]} has the name of a noisy output; rename it")
        pieces = _pieces(form)
        found.append(Remark(tuple(_opening(shape, values))))
        for position, (where, piece) in enumerate(pieces):
            conditions = [x for condition in where for x in (" and ", condition)][1:]
            if where:
                lead = "Otherwise, where " if position else "Where "
                found.append(Remark((lead, *conditions, ", it is")))
            else:
                found.append(Remark(("Elsewhere it is" if position else "It is",)))
            derive = OfLaw(subject, data, partial(_piece, shape, position))
            found.append(Quantity("", constants_first(piece), derive, next(names)))
    return found


def _pieces(form: Any) -> Pieces:
    factors = (x for x in form.as_ordered_factors() if x.is_Piecewise)
    if (total := math.prod(len(x.args) for x in factors)) > _MAX_PIECES:
        raise Undecided(f"its density has {total} pieces, too many to print. Try a shorter input")
    return as_pieces(form)


def _piece(shape: Any, position: int, law: Distribution) -> Formula:
    return _pieces(law.densities[shape])[position][1]


def _opening(shape: Any, values: list[Free]) -> Iterator[Formula | str]:
    output: Formula | str = shown(shape)
    if len(values) == len(items(shape)):
        with suppress(InputError):
            output = parse(shown(shape))
    whole = [x for x in values if x.whole]
    kind = "probability" if whole == values else "density"
    yield from (f"Consider the {kind} of the output ", output)
    for position, x in enumerate(whole):
        yield from (" and " if position else ", where ", f.name(repr(x)), " is ")
        if x.shift % x.step:
            yield from (f.number(x.shift), " plus ")
        yield from ("an integer",) if x.step == 1 else ("a multiple of ", f.number(x.step))
    yield "."
