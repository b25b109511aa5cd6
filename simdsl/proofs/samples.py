"""Trees on many pairs at once, in floats. This guides searches, and never decides."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import product
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from simdsl.checker.narrowing import Narrower, floats_within
from simdsl.checker.replay import CELLS
from simdsl.checker.setting import Setting, free_parameters
from simdsl.ir.functions import EXP, TANH, Function
from simdsl.ir.ops import COMPARISONS, REDUCTIONS, Op
from simdsl.ir.tree import COUNTS, N, Node, X, Y, parameter, walk
from simdsl.language.entry import Domain

Array = NDArray[Any]
Assignment = Mapping[str, Fraction | int]

WIDTH = 4
_TOLERANCE = 1e-9
_DUST = 1e-13
# Entries come from one of these at a time, the plainest first. Any of them may also be 0.
_PALETTES = (
    (1,),
    (1, 2),
    (1, 2, 3, 4),
    (0.5, 1, 2),
    (0.1, 0.2, 0.3, 0.5),
    (1, 2, 3, 5, 7, 10),
    (10, 11, 12, 20),
    (0.01, 0.02, 0.03),
    (0.01, 0.1, 1, 10, 100),
    (1e-4, 2e-4, 1, 1000, 2000, 1e6),
)
_PARAMETER_VALUES = tuple(map(Fraction, ("1", "2", "1/2", "3", "1/4", "3/2", "3/4", "1/3", "4")))
_OTHER_SIGNS = tuple(map(Fraction, ("0", "-1", "-1/2", "-3")))
_MOST_ASSIGNMENTS = 90
_ELEMENTWISE: dict[str, Any] = {
    Op.MUL: np.multiply,
    Op.DIV: np.divide,
    Op.POW: np.power,
    Op.MIN: np.minimum,
    Op.MAX: np.maximum,
}


class Sample:
    """A row for each pair. `times` says how often each position occurs, and is 0 past the pair's length."""

    def __init__(self, x: Array, y: Array, times: Array, known: Mapping[Node, Any]) -> None:
        self.times, self._known = times, known
        self._values: dict[Node, Array] = {X: x, Y: y, N: times.sum(axis=1, keepdims=True)}
        self._values |= {node: np.reshape(np.asarray(u, float), (-1, 1)) for node, u in known.items()}

    @classmethod
    def at(cls, known: Mapping[Node, Any]) -> "Sample":
        """Numbers alone, without vectors."""
        return cls(np.ones((1, 1)), np.ones((1, 1)), np.ones((1, 1)), known)

    def within(self, narrower: Narrower) -> "Sample":
        x, y = (floats_within(narrower, self._values[v], self.times) for v in (X, Y))
        return Sample(x, y, self.times, self._known)

    def __call__(self, tree: Node) -> Array:
        """One column, or one for each position if the tree is a term."""
        with np.errstate(all="ignore"):
            for node in walk(tree, stop=self._values.__contains__):
                if node not in self._values:
                    self._values[node] = self._step(node, [self._values[arg] for arg in node.args])
        return self._values[tree]

    def column(self, tree: Node) -> Array:
        values = self(tree)[:, 0]
        return np.broadcast_to(values, max(len(values), len(self.times)))

    def where(self, claim: Node) -> Array:
        """The rows in which it is true, at every position."""
        return np.asarray(np.all((self(claim) != 0) | (self.times == 0), axis=1))

    def is_reliable(self, tree: Node) -> Array:
        """The rows in which no function is so near saturation that different values round to one."""
        reliable = np.ones(len(self.times), bool)
        for node in walk(tree):
            if node.op in (EXP, TANH) or (node.op is Op.POW and node.args[1].op is not Op.NUMBER):
                with np.errstate(all="ignore"):
                    size = np.abs(np.log(self(node)) if node.op is Op.POW else self(node.args[0]))
                reliable &= ~np.any((size > 6) & (size < np.inf), axis=1)
        return reliable

    def _step(self, node: Node, args: list[Array]) -> Any:
        op = node.op
        if not args:
            return self._leaf(node)
        if op in _ELEMENTWISE:
            return reduce(_ELEMENTWISE[op], args)
        if isinstance(op, Function):
            # Next to 1 or -1, several functions blow rounding up into a value of its own.
            unit = np.sign(args[0])
            return op.on_arrays(np.where(np.abs(args[0] - unit) < _DUST, unit, args[0]))
        if op in COMPARISONS:
            return getattr(operator, op)(np.where(close(*args), args[1], args[0]), args[1]).astype(float)
        match op:
            case Op.ADD:
                return _without_dust(sum(args), sum(map(np.abs, args)))
            case Op.SUM:
                shares = np.where(self.times > 0, args[0] * self.times, 0)
                return _without_dust(shares.sum(axis=1), np.abs(shares).sum(axis=1))[:, None]
            case Op.MAXIMUM | Op.MINIMUM:
                terms = np.where(self.times > 0, args[0], args[0][:, :1])
                return getattr(terms, REDUCTIONS[op])(axis=1, keepdims=True)
            case Op.IF | Op.RARE:
                return np.where(args[0] != 0, *args[1:])
            case Op.AND | Op.OR:
                return reduce(getattr(np, f"logical_{op}"), args).astype(float)
            case Op.NOT:
                return (args[0] == 0).astype(float)
            case Op.NEG:
                return 0.0 - args[0]
            case Op.DEFINED:
                return args[0]
        return getattr(np, op)(args[0])

    def _leaf(self, node: Node) -> Array:
        if node.value in COUNTS and node.op is Op.VARIABLE:
            x, y = CELLS[node]
            is_cell = (self._values[X] == x) & (self._values[Y] == y)
            return np.asarray((self.times * is_cell).sum(axis=1, keepdims=True))
        if node.op is Op.PARAMETER:
            random = np.random.default_rng(crc32(str(node.value).encode()))
            return random.choice(
                [-2, -0.5, 0, 0.05, 0.1, 0.25, 0.4, 0.5, 0.6, 0.9, 1, 2, 3, 10], (len(self.times), 1)
            )
        return np.full((1, 1), float(node.value) if node.op is Op.NUMBER else getattr(np, str(node.op)))


def close(u: Any, v: Any) -> Any:
    with np.errstate(all="ignore"):
        return (u == v) | (np.abs(u - v) < _TOLERANCE * np.minimum(np.abs(u), np.abs(v)))


def _without_dust(total: Any, size: Any) -> Any:
    return np.where(np.abs(total) < _DUST * size, 0.0, total)


def searches(domain: Domain, count: int, thorough: bool) -> Iterator[tuple[Array, Array, bool]]:
    """Vectors to try, and whether their scales are so wild that floats may mislead."""
    for rows, wild in ((900, False), (4000, True))[: 1 + thorough]:
        yield *vectors(domain, count, rows, wild), wild


def at_constants(trees: Sequence[Node], domain: Domain, count: int) -> tuple[Array, Array] | None:
    """Short vectors of the numbers in the formulas' terms, where their zeros and jumps are likely to lie."""
    terms = (node for tree in trees for node in walk(tree) if node.is_vector and node.op is not Op.POW)
    sizes = sorted(
        {float(abs(arg.value)) for term in terms for arg in term.args if arg.op is Op.NUMBER} - {0}
    )
    if not sizes or domain == "binary":
        return None
    signed = [-size for size in sizes] if domain == "real" else []
    palette = [0, *sizes, *sizes, *signed, *(size + 1 for size in sizes)]
    times = np.repeat(np.tri(WIDTH)[:3], 300, axis=0)
    return np.random.default_rng(count).choice(palette, (len(times), count, WIDTH)) * times[:, None], times


@cache
def vectors(domain: Domain, count: int, rows: int, wild: bool) -> tuple[Array, Array]:
    """Rows of `count` vectors, the plainest first, and how often each of their positions occurs."""
    random = np.random.default_rng(count)
    shape = (rows, count, WIDTH)
    lengths = random.integers(1, WIDTH + 1, rows)
    times = (np.arange(WIDTH) < lengths[:, None]).astype(float)
    if domain == "binary":
        return random.integers(0, 2, shape).astype(float), times * random.choice([1, 1, 2, 3, 9], times.shape)
    palettes = random.integers(0, len(_PALETTES) - 2 * (not wild), rows)
    entries = np.array([np.resize(palette, 60) for palette in _PALETTES])
    entries = entries[palettes[:, None, None], random.integers(0, 60, shape)]
    entries *= random.random(shape) > random.choice([0, 0.2, 0.5], (rows, 1, 1))
    if domain == "real":
        entries *= np.where(random.random(shape) < random.choice([0, 0.3, 0.5], (rows, 1, 1)), -1, 1)
    for place in range(count):
        own, other = entries[:, place], entries[:, random.integers(0, place) if place else 0]
        relatives = [
            own[:, :1],
            0 * own,
            other,
            2 * other,
            other[:, ::-1],
            -other if domain == "real" else other,
        ]
        choice = random.integers(0, 20, (rows, 1))
        entries[:, place] = np.select([choice == k for k in range(len(relatives))], relatives, own)
    times[random.random(rows) < 0.03, 0] = 30
    times[random.random(rows) < 0.01 * wild, 0] = 1000
    entries = entries * (times[:, None] > 0) + 0.0
    oddness = (np.abs(np.log(np.abs(entries) + (entries == 0))) + (entries < 0) + (entries != 0) / 4).sum(
        (1, 2)
    )
    order = np.argsort(oddness + 2 * times.sum(axis=1), kind="stable")
    return entries[order], times[order]


@lru_cache(maxsize=256)
def assignments(setting: Setting, *trees: Node) -> list[Assignment]:
    """Values for the parameters that the setting seems to admit, the plainest first."""
    names = sorted(
        {*setting.positive, *free_parameters([*trees, *setting.conditions, *setting.pair_conditions])}
    )
    stated = [node.value for part in setting.conditions for node in walk(part) if node.op is Op.NUMBER]
    near = [value * factor for value in stated for factor in (1, 2, Fraction(1, 2))]
    values = list(dict.fromkeys([*_PARAMETER_VALUES, *near, *_OTHER_SIGNS]))
    places = np.random.default_rng(0).integers(0, len(values), (4000, len(names)))
    rows = product(range(len(values)), repeat=len(names)) if len(names) < 4 else map(tuple, places)
    found: list[Assignment] = [
        dict(zip(names, (values[i] for i in row), strict=True)) for row in sorted(rows, key=sum)
    ]
    found = admitted(setting, found)
    return found[:: 1 + len(found) // _MOST_ASSIGNMENTS]


def admitted(setting: Setting, candidates: list[Assignment]) -> list[Assignment]:
    sample = Sample.at(columns(candidates))
    keep = np.ones(len(candidates), bool)
    for condition in setting.all_conditions if candidates else ():
        keep &= sample.where(condition)
    return [candidate for candidate, kept in zip(candidates, keep, strict=True) if kept]


def columns(rows: list[Assignment]) -> dict[Node, Array]:
    names = rows[0] if rows else ()
    return {parameter(name): np.array([float(row[name]) for row in rows]) for name in names}


@lru_cache(maxsize=8)
def survey(setting: Setting) -> Sample:
    """Pairs of many kinds, under many values of the parameters."""
    entries, times = vectors(setting.domain, 2, 900, False)
    rows = assignments(setting)
    known = {node: np.resize(values, len(times)) for node, values in columns(rows).items()}
    return Sample(entries[:, 0], entries[:, 1], times, known)


@lru_cache(maxsize=8)
def typical(setting: Setting) -> Sample:
    """Pairs in general position: no zeros, no ties."""
    random = np.random.default_rng(0)
    x, y = random.uniform(
        -3 if setting.domain == "real" else 0.01, 3, (2, 40, WIDTH)
    ) * 10.0 ** random.integers(-2, 3, (40, 1))
    times = np.ones_like(x)
    if setting.domain == "binary":
        x, y = np.transpose(list(CELLS.values()))[:, None].astype(float)
        times = np.floor(np.exp(random.uniform(1, 12, times.shape)))
    return Sample(x, y, times, {node: np.resize(u, 40) for node, u in columns(assignments(setting)).items()})
