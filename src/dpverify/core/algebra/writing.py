"""Writes a `Value` as a formula: literally, or in the shape that a person would choose."""

from collections.abc import Container
from fractions import Fraction
from functools import lru_cache
from itertools import count

from dpverify.core import formula as f
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import CACHE_SIZE, ONE, Atom, Exponent, Monomial, Poly
from dpverify.core.algebra.value import Value, constant, of_term, total
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula

#: Just within what the formula reader, and Python's `str`, accept.
_MAX_BITS = 13_280


@lru_cache(maxsize=CACHE_SIZE)
def written(value: Value) -> Formula:
    """The normal form, term by term."""
    if len(value.top) == len(value.bottom) == 1:
        ((m, a),), ((_, b),) = value
        return _term(Fraction(a, b), m)
    top = _sum(value.top)
    return top if value.bottom == ONE else f.div(top, _sum(value.bottom))


def tidy(value: Value) -> Formula:
    """The shortest of the factored and the multiplied-out forms."""
    if not value:
        return f.number(0)
    candidates = [
        _term(Fraction(a, b), poly.times(m, poly.raised(n, -1)), above, below)
        for a, m, above in _shapes(value.top)
        for b, n, below in _shapes(value.bottom)
    ]
    return min(candidates, key=_clutter)


def fresh(stem: str, taken: Container[str]) -> str:
    """A variable's name that is not `taken`."""
    return next(name for k in count() if (name := f"{stem}{k or ''}") not in taken)


def _clutter(shape: Formula) -> tuple[int, bool]:
    return sum(node.kind != "neg" for node in shape.walk()), shape.kind == "neg"


def _shapes(p: Poly) -> list[tuple[int, Monomial, tuple[Formula, ...]]]:
    c, m, rest = poly.split(p)
    if rest == ONE:
        return [(c, m, ())]
    unit, _, parts = poly.factors(p)
    powers = tuple(_sum(part) if k == 1 else f.power(_sum(part), f.number(k)) for part, k in parts)
    shapes = [(c, m, (_sum(rest),)), (unit, m, powers)]
    if any(d < 0 for _, d in rest):
        shapes.append((-c, m, (_sum(poly.scaled(rest, -1)),)))
    return [*shapes, (abs(c), poly.UNIT, (_sum(poly.divided(p, abs(c))),))]


def _sum(p: Poly) -> Formula:
    ordered = sorted(poly.terms(p), key=lambda term: term[1] < 0)
    return f.add(*(_term(Fraction(c), m) for m, c in ordered))


def _term(
    c: Fraction, m: Monomial, above: tuple[Formula, ...] = (), below: tuple[Formula, ...] = ()
) -> Formula:
    if max(abs(c.numerator), c.denominator).bit_length() > _MAX_BITS:
        raise Undecided("a number grew past 4,000 digits")
    top = [f.number(abs(c.numerator))] if abs(c.numerator) != 1 else []
    bottom = [f.number(c.denominator)] if c.denominator != 1 else []
    for atom, exponent in m.powers.items():
        if atom.kind != "exp":
            (top if exponent > 0 else bottom).append(_power(atom, max(exponent, -exponent)))
    top += _exponentials(m)
    top, bottom = [*top, *above], [*bottom, *below]
    result = f.div(f.mul(*top), f.mul(*bottom)) if bottom else f.mul(*top)
    return f.neg(result) if c < 0 else result


def _power(atom: Atom, exponent: Exponent) -> Formula:
    if atom.kind == "var":
        base = Formula("constant", text="pi") if atom.name == "pi" else f.name(atom.name)
    elif atom.kind == "root":
        base = written(atom.args[0])
        if exponent == Fraction(1, 2):
            return f.call("sqrt", base)
    elif atom.name == "near":
        base = f.call("near", Formula("number", text=repr(float(atom.args[0].rational or 0))))
    elif atom.name == "zeta":
        span = Formula("tuple", (f.name("i"), f.number(1), f.INFINITY))
        base = f.call("Sum", f.div(f.number(1), f.power(f.name("i"), written(*atom.args))), span)
    elif atom.name == "pow":
        base = f.power(*map(written, atom.args))
    elif atom.name == "Sum":
        term, index, first, last = map(written, atom.args)
        taken = {node.text for part in (term, first, last) for node in part.walk()}
        letter = f.name(fresh("i", taken))
        span = Formula("tuple", (letter, first, last))
        base = f.call("Sum", term.substitute({index.text: letter}), span)
    else:
        base = f.call(atom.name, *map(written, atom.args))
    return base if exponent == 1 else f.power(base, f.number(exponent))


def _exponentials(m: Monomial) -> list[Formula]:
    """The exponentials of `m` merged into one, with exp(y*log(x)) written x**y."""
    groups: dict[Atom | None, list[Value]] = {}
    for atom, exponent in m.powers.items():
        if atom.kind == "exp":
            ((inner, _),) = atom.args[0].top
            logs = [x for x, e in inner.powers.items() if x.is_call("log") and e == 1]
            log = logs[0] if len(logs) == 1 else None
            part = atom.args[0] * constant(exponent)
            groups.setdefault(log, []).append(
                part if log is None else part / of_term(poly.monomial({log: 1}))
            )
    return [
        f.call("exp", written(total(parts)))
        if log is None
        else f.power(written(log.args[0]), written(total(parts)))
        for log, parts in groups.items()
    ]
