"""The stand-in for `numpy.random.Generator`: each draw is a branch of the path."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from dpverify.core.running.interrupts import refuse
from dpverify.core.running.noise import Noisy
from dpverify.core.running.real import is_real

if TYPE_CHECKING:
    from dpverify.core.running.paths import Path

MAX_OPTIONS = 100_000
_CHOICE_TOLERANCE = 1.49e-8  # NumPy accepts a sum this close to one, and rescales.
_MULTINOMIAL_TOLERANCE = 1e-12


class Draws:
    """The methods of `Generator` that are modelled, with NumPy's own signatures and errors."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def random(self, size: Any = None) -> Any:
        path = self._path
        return _draw(
            lambda: Noisy(
                path.known, {path.known.add("uniform"): path.one}, path.zero, False, False
            ),
            size,
        )

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return _draw(lambda a, b: self._noise("uniform", a, b - a, None), size, low, high)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._noise("laplace", loc, scale, size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._noise("normal", loc, scale, size)

    def standard_normal(self, size: Any = None) -> Any:
        return self._noise("normal", 0, 1, size)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._noise("gumbel", loc, scale, size)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return self._noise("exponential", 0, scale, size)

    def standard_exponential(self, size: Any = None) -> Any:
        return self._noise("exponential", 0, 1, size)

    def geometric(self, p: Any, size: Any = None) -> Any:
        path = self._path

        def one(p: Any) -> Any:
            chance = self._probability(p, "p")
            if not chance > 0:
                raise ValueError("p <= 0")
            if not chance < 1:
                return 1
            terms = {path.known.add("geometric", chance): path.one}
            return Noisy(path.known, terms, path.zero, False, True)

        return _draw(one, size, p)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        def one(start: Any, stop: Any) -> int:
            if int(stop) + bool(endpoint) <= int(start):
                raise ValueError("low >= high")
            return int(start) + self._uniform(int(stop) + bool(endpoint) - int(start))

        result = _draw(one, size, *((0, low) if high is None else (low, high)))
        if isinstance(result, np.ndarray):
            return result.astype(dtype)
        return dtype(result) if dtype in (int, bool) else np.dtype(dtype).type(result)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        items = None if type(a) is int else np.asarray(a)
        if items is not None and items.ndim == 0:
            a, items = operator.index(items.item()), None
        count = a if items is None else items.shape[axis]
        if count <= 0 and (size is None or np.prod(size)):
            raise ValueError("a must be a positive integer or a non-empty array")
        if not (replace or shuffle):
            refuse("rng.choice with replace=False and shuffle=False has no stated order")
        left = list(range(count)) if not replace and count <= MAX_OPTIONS else None

        def one() -> int:
            if not replace and not left:
                raise ValueError(
                    "Cannot take a larger sample than population when replace is False"
                )
            if p is None:
                return left.pop(self._uniform(len(left))) if left else self._uniform(count)
            index: int = self._path.pick(lambda: self._weighted(p, count, left))
            if left:
                left.remove(index)
            return index

        if not replace and count > MAX_OPTIONS:
            _too_many(count)
        index = _draw(one, size)
        return index if items is None else items.take(index, axis=axis)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return _draw(self._binomial, size, n, p)

    def hypergeometric(self, ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
        def options(good: int, bad: int, n: int) -> list[tuple[int, Any]]:
            if n > good + bad:
                raise ValueError("ngood + nbad < nsample")
            if n > MAX_OPTIONS:
                _too_many(n)
            counts = range(max(0, n - bad), min(good, n) + 1)
            each = self._path.one / math.comb(good + bad, n)
            return [(k, each * math.comb(good, k) * math.comb(bad, n - k)) for k in counts]

        def one(*numbers: Any) -> Any:
            return self._path.pick(lambda: options(*map(_trials, numbers)))

        return _draw(one, size, ngood, nbad, nsample)

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        if np.ndim(n) or np.ndim(pvals) != 1:
            refuse("rng.multinomial is supported for one n and one vector of probabilities")
        chances = [self._probability(p, "pvals") for p in pvals]
        if reduce(operator.add, chances[:-1], self._path.number(-1)) > _MULTINOMIAL_TOLERANCE:
            raise ValueError("sum(pvals[:-1]) > 1.0")

        def one() -> list[int]:
            counts, left, rest = [], _trials(n), self._path.one
            for p in chances[:-1]:  # The last cell takes what is left, whatever its own entry.
                counts.append(left if p >= rest else self._binomial(left, p / rest) if left else 0)
                left, rest = left - counts[-1], rest - p
            return [*counts, left]

        shape = () if size is None else tuple(np.atleast_1d(size))
        rows = [one() for _ in range(math.prod(shape))]
        return np.array(rows, dtype=np.int64).reshape((*shape, len(chances)))

    def permutation(self, x: Any, axis: int = 0) -> Any:
        if isinstance(x, int | np.integer):
            return self._order(int(x))
        items = np.asarray(x)
        return items.take(self._order(items.shape[axis]), axis=axis)

    def permuted(self, x: Any, axis: int | None = None) -> Any:
        items = np.asarray(x)
        if axis is None:
            return self.permutation(items.ravel()).reshape(items.shape)
        return np.apply_along_axis(self.permutation, axis, items)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if isinstance(x, np.ndarray):
            x[...] = self.permutation(x, axis)
        elif axis != 0:
            raise NotImplementedError("Axis argument is only supported on ndarray objects")
        else:
            for position, item in enumerate([x[i] for i in self._order(len(x))]):
                x[position] = item

    def _noise(self, kind: str, loc: Any, scale: Any, size: Any) -> Any:
        """`loc + scale * draw`, for a standard draw of this kind."""
        path = self._path

        def one(loc: Any, scale: Any) -> Noisy:
            if is_real(scale) and scale.rank:
                scale.unsupported("use as the scale of noise")
            if (scale := path.lift(scale)) is not path.one and scale < 0:
                raise ValueError("high - low < 0" if kind == "uniform" else "scale < 0")
            terms = {path.known.add(kind): scale}
            if is_real(loc) and loc.rank:
                return (Noisy(path.known, terms, path.zero, False, False) + loc).item()  # type: ignore[no-any-return]
            return Noisy(path.known, terms, path.lift(loc), False, False)

        return _draw(one, size, loc, scale)

    def _order(self, count: int) -> Any:
        if count > MAX_OPTIONS:
            _too_many(count)
        left = list(range(count))
        return np.array([left.pop(self._uniform(len(left))) for _ in range(count)], dtype=np.int64)

    def _uniform(self, count: int) -> int:
        if count > MAX_OPTIONS:
            _too_many(count)
        index: int = self._path.pick(lambda: list(enumerate([self._path.one / count] * count)))
        return index

    def _weighted(self, p: Any, count: int, left: Sequence[int] | None) -> list[tuple[int, Any]]:
        if np.ndim(p) != 1 or len(p) != count:
            raise ValueError(f"p must be a list of {count} probabilities, one for each item of a")
        chances, total = self._path.weighted(p)
        if total is not self._path.one and abs(total - 1) > _CHOICE_TOLERANCE:
            raise ValueError("the probabilities p do not sum to 1")
        options = [(i, chances[i]) for i in left or range(count) if _is_possible(chances[i])]
        if left is not None:
            if not options:
                raise ValueError("Fewer non-zero entries in p than size")
            total = reduce(operator.add, (chance for _, chance in options))
        return options if total is self._path.one else [(i, c / total) for i, c in options]

    def _binomial(self, n: Any, p: Any) -> int:
        def options() -> list[tuple[int, Any]]:
            trials, chance = _trials(n), self._probability(p, "p")
            if trials > MAX_OPTIONS:
                _too_many(trials)
            if chance == 0 or chance == 1:
                return [(trials if chance == 1 else 0, self._path.one)]
            return [
                (k, math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k))
                for k in range(trials + 1)
            ]

        successes: int = self._path.pick(options)
        return successes

    def _probability(self, p: Any, role: str) -> Any:
        chance = self._path.number(p)
        if not 0 <= chance <= 1:
            raise ValueError(f"{role} must lie between 0 and 1")
        return chance


def _is_possible(chance: Any) -> bool:
    if chance > 0:
        return True
    if chance == 0:
        return False
    raise ValueError("the probabilities p must not be negative")


def _trials(n: Any) -> int:
    if int(n) < 0:
        raise ValueError("n < 0")
    return int(n)


def _too_many(count: int) -> None:
    refuse(f"a draw from {count:,} values is past the limit of {MAX_OPTIONS:,}")


def _draw(one: Callable[..., Any], size: Any, *arguments: Any) -> Any:
    """Call `one` once, or for each cell of `size` and of the broadcast `arguments`."""
    if size is None and all(
        type(x) in (int, float) or is_real(x) or not np.ndim(x) for x in arguments
    ):
        return one(*arguments)
    arrays = [np.array(x, dtype=object) for x in arguments]
    shape = np.broadcast_shapes(*(x.shape for x in arrays)) if size is None else size
    if (count := math.prod(np.atleast_1d(shape).tolist())) > MAX_OPTIONS:
        refuse(f"{count:,} draws at once are past the limit of {MAX_OPTIONS:,}")
    cells = np.empty(shape, dtype=object)
    spread = [np.broadcast_to(x, cells.shape) for x in arrays]
    for index in np.ndindex(cells.shape):
        cell = one(*(x[index] for x in spread))
        cells[index] = cell.item(numpy=True) if is_real(cell) else cell
    return cells if any(map(is_real, cells.flat)) else cells.astype(np.int64)


class StandIn(np.random.Generator):
    """A `Generator` for one run. Anything that `Draws` does not model is refused."""

    def __init__(self, path: Path) -> None:
        super().__init__(UNUSED_BITS)
        self._draws = Draws(path)


def _method(name: str) -> Callable[..., Any]:
    modelled = vars(Draws).get(name)
    accepted = modelled.__code__.co_varnames[1 : modelled.__code__.co_argcount] if modelled else ()

    def method(self: StandIn, *args: Any, **keywords: Any) -> Any:
        if modelled is None:
            refuse(f"rng.{name} is not supported")
        if len(args) > len(accepted) or keywords and not keywords.keys() <= set(accepted):
            refuse(f"rng.{name} is supported with the arguments {', '.join(accepted)} only")
        return modelled(self._draws, *args, **keywords)

    return method


#: Behind every stand-in. The guards check that nothing ever draws from it.
UNUSED_BITS = np.random.PCG64(0)

for _name in dir(np.random.Generator):
    if not _name.startswith("_") or _name in ("__reduce__", "__getstate__"):
        setattr(StandIn, _name, _method(_name))
StandIn.bit_generator = property(_method("bit_generator"))  # type: ignore[assignment, method-assign]
