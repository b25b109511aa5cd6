"""What to try a claim on: values of the parameters, short vectors, and tables of counts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations_with_replacement, compress, count, product
from math import comb

import numpy as np
from numpy.typing import NDArray

from simdsl.ir.logic import every
from simdsl.ir.ops import Op
from simdsl.ir.symbols import N
from simdsl.ir.tree import Node, parameter, walk
from simdsl.language.entry import Domain
from simdsl.proofs.common.claim import Fixed
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.setting import Setting, free_parameters
from simdsl.proofs.falsify.sampler import FINE, Array, Known, Sample, Trials

Assignment = Mapping[str, Fraction | int]

_PARAMETER_VALUES = tuple(map(Fraction, ("1", "2", "1/2", "3", "1/4", "3/2", "3/4", "1/3", "4")))
_OTHER_SIGNS = tuple(map(Fraction, ("0", "-1", "-1/2", "-3")))
_MOST_ASSIGNMENTS = 90
_WIDTH = 4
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
Rows = NDArray[np.int64]
"""One row of counts for each point."""

_SMALL_POINTS = 1400
_LARGE_POINTS = 2500
_MOST_MARKS = 3
_LARGEST = 10**15
_SIZES = (0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 6, 10, 30, 100, 1000, 10**5)
_FEW = 5
_LONGEST_SMALL = 8
_LENGTHS = (12, 19, 30, 60, 200, 1000, 10**4, 10**6)
_TABLES_OF_A_LENGTH = 600


@lru_cache(maxsize=256)
def assignments(setting: Setting, *trees: Node) -> list[Assignment]:
    """Values for the parameters that the setting seems to admit, the plainest first."""
    names = free_parameters([*trees, *setting.all_conditions, *setting.pair_conditions])
    ends = [node.value for part in setting.conditions for node in walk(part) if node.op is Op.NUMBER]
    near = [value * factor for value in ends for factor in (1, 2, Fraction(1, 2))]
    values = list(dict.fromkeys([*_PARAMETER_VALUES, *near, *_OTHER_SIGNS]))
    places = np.random.default_rng(0).integers(0, len(values), (4000, len(names)))
    rows = product(range(len(values)), repeat=len(names)) if len(names) < 4 else map(tuple, places)
    ordered = sorted(rows, key=sum)
    found = admitted(setting, [dict(zip(names, (values[i] for i in row), strict=True)) for row in ordered])
    return found[:: 1 + len(found) // _MOST_ASSIGNMENTS]


def admitted(setting: Setting, candidates: list[Assignment]) -> list[Assignment]:
    """Those that seem to meet its conditions."""
    if not (candidates and setting.all_conditions):
        return candidates
    return list(compress(candidates, Sample.at(columns(candidates)).where(every(*setting.all_conditions))))


def columns(rows: Sequence[Assignment]) -> dict[Node, Array]:
    names = rows[0] if rows else ()
    return {parameter(name): np.array([float(row[name]) for row in rows]) for name in names}


def rounds(domain: Domain, count: int, thorough: bool, trees: Sequence[Node] = ()) -> Iterator[Trials]:
    """Plain vectors. If thorough, then vectors on extreme scales, and vectors of the trees' constants."""
    yield Trials(*vectors(domain, count, 900, False))
    if thorough:
        yield Trials(*vectors(domain, count, 4000, True), keeps_unreliable=True)
        yield from _at_constants(trees, domain, count)


def _at_constants(trees: Sequence[Node], domain: Domain, count: int) -> Iterator[Trials]:
    """Short vectors of the numbers in the formulas' terms, where their zeros and jumps are likely to lie."""
    terms = (node for tree in trees for node in walk(tree) if node.is_vector and node.op is not Op.POW)
    constants = (arg.value for term in terms for arg in term.args if arg.op is Op.NUMBER)
    sizes = sorted({float(abs(value)) for value in constants} - {0})
    if not sizes or domain == "binary":
        return
    signed = [-size for size in sizes] if domain == "real" else []
    palette = [0, *sizes, *sizes, *signed, *(size + 1 for size in sizes)]
    times = np.repeat(np.tri(_WIDTH)[:3], 300, axis=0)
    entries = np.random.default_rng(count).choice(palette, (len(times), count, _WIDTH))
    yield Trials(entries * times[:, None], times)


@cache
def vectors(domain: Domain, count: int, rows: int, extreme: bool) -> tuple[Array, Array]:
    """Rows of `count` vectors, the plainest first, and how often each of their positions occurs."""
    random = np.random.default_rng(count)
    shape = (rows, count, _WIDTH)
    lengths = random.integers(1, _WIDTH + 1, rows)
    times = (np.arange(_WIDTH) < lengths[:, None]).astype(float)
    if domain == "binary":
        return random.integers(0, 2, shape).astype(float), times * random.choice([1, 1, 2, 3, 9], times.shape)
    palettes = random.integers(0, len(_PALETTES) - 2 * (not extreme), rows)
    entries = np.array([np.resize(palette, 60) for palette in _PALETTES])
    entries = entries[palettes[:, None, None], random.integers(0, 60, shape)]
    entries *= random.random(shape) > random.choice([0, 0.2, 0.5], (rows, 1, 1))
    if domain == "real":
        entries *= np.where(random.random(shape) < random.choice([0, 0.3, 0.5], (rows, 1, 1)), -1, 1)
    for place in range(count):
        drawn, other = entries[:, place], entries[:, random.integers(0, place) if place else 0]
        opposite = -other if domain == "real" else other
        # Some vectors are constant, zero, or related to an earlier one, where formulas meet their edge cases.
        relatives = [drawn[:, :1], 0 * drawn, other, 2 * other, other[:, ::-1], opposite]
        choice = random.integers(0, 20, (rows, 1))
        entries[:, place] = np.select([choice == k for k in range(len(relatives))], relatives, drawn)
    times[random.random(rows) < 0.03, 0] = 30
    times[random.random(rows) < 0.01 * extreme, 0] = 1000
    entries = entries * (times[:, None] > 0) + 0.0
    complexity = np.abs(np.log(np.abs(entries) + (entries == 0))) + (entries < 0) + (entries != 0) / 4
    order = np.argsort(complexity.sum(axis=(1, 2)) + 2 * times.sum(axis=1), kind="stable")
    return entries[order], times[order]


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
    least = -3 if setting.domain == "real" else 0.01
    x, y = random.uniform(least, 3, (2, 40, _WIDTH)) * 10.0 ** random.integers(-2, 3, (40, 1))
    times = np.ones_like(x)
    if setting.domain == "binary":
        x, y = np.transpose(list(CELLS.values()))[:, None].astype(float)
        times = np.floor(np.exp(random.uniform(1, 12, times.shape)))
    return Sample(x, y, times, {node: np.resize(u, 40) for node, u in columns(assignments(setting)).items()})


def table_sample(rows: Rows, known: Known) -> Sample:
    return Sample.at({**dict(zip(CELLS, rows.T, strict=True)), N: rows.sum(axis=1), **known}, FINE)


def on_tables(tree: Node, rows: Rows, setting: Setting, assignment: Assignment) -> Array:
    """In floats, and nan where the setting leaves a table out."""
    sample = table_sample(rows, columns([assignment]))
    return np.where(sample.admitted(setting), sample.column(setting.resolved_in_part(tree)), np.nan)


@cache
def with_total(cells: int, total: int) -> Rows:
    choices = combinations_with_replacement(range(cells), total)
    return np.array([[choice.count(cell) for cell in range(cells)] for choice in choices])


@cache
def small_points(cells: int) -> Rows:
    """All points up to the largest total that keeps them few."""
    longest = next(total for total in count(1) if comb(total + 1 + cells, cells) > _SMALL_POINTS)
    return np.concatenate([with_total(cells, total) for total in range(1, longest + 1)])


@cache
def large_points(cells: int) -> Rows:
    """Sparse, lopsided and nearly even ones."""
    random, shape = np.random.default_rng(0), (_LARGE_POINTS, cells)
    scales = 10 ** random.uniform(1, 7, (_LARGE_POINTS, 1))
    spread = scales ** random.random(shape) * (random.random(shape) < 0.8)
    even = scales * random.integers(0, 3, shape) + random.integers(0, 3, shape)
    return np.concatenate([random.choice(_SIZES, shape), spread, even[: _LARGE_POINTS // 4]]).astype(np.int64)


def _marks(*trees: Node) -> list[int]:
    sizes = {abs(node.value) for tree in trees for node in walk(tree) if node.op is Op.NUMBER and node.value}
    return sorted(round(mark) for size in sizes for mark in (size, 1 / size) if 4 < mark < _LARGEST / 100)


def points_near_constants(tree: Node, cells: int) -> Rows:
    """A formula that mentions 1000 may behave differently where a count passes 1000."""
    marks = _marks(tree)
    choices = [max(mark + step, 0) for mark in marks for step in (-1, 0, 1, mark)]
    choices += [0, 0, 1, 2] * len(marks)
    return np.random.default_rng(0).choice(choices or [0], (500 if marks else 0, cells))


def tables_to_rank(fixed: Fixed, setting: Setting | None = None, *, large: bool) -> Rows:
    """An assumption such as n == 166 or a + b == 20 is met only by tables that are made for it."""
    marks = _marks(*setting.pair_conditions)[-_MOST_MARKS:] if setting and large else []
    return _grouped_tables(fixed, large, tuple(marks))


@lru_cache(maxsize=32)
def _grouped_tables(fixed: Fixed, large: bool, marks: tuple[int, ...]) -> Rows:
    """Tables in comparable groups: many of each length, and of each size of the fixed object."""
    if not large:
        return np.concatenate([with_total(4, n) for n in range(1, _LONGEST_SMALL + 1)])
    rows = np.concatenate([_random_tables(n, fixed is not None) for n in (*_LENGTHS, *marks)])
    sized = [_random_tables(n, False, size) for size in marks for n in (*marks, 3 * size) if n > size]
    parts = [rows[:, [0, 2, 1, 3]] if fixed == "y" else rows, *sized, *(u[:, [0, 2, 1, 3]] for u in sized)]
    return np.unique(np.concatenate(parts), axis=0)


def standard_tables(setting: Setting | None = None) -> Rows:
    return np.concatenate([tables_to_rank(None, setting, large=large) for large in (False, True)])


def _random_tables(length: int, with_few_sizes: bool, in_x: int = 0) -> Rows:
    random, count = np.random.default_rng(length), _TABLES_OF_A_LENGTH

    def share(of: Rows) -> Rows:
        """A random part of each total, often nearly none or all of it."""
        near_an_end = ((of + 1) ** random.random(count)).astype(np.int64) - 1
        part = np.where(random.random(count) < 0.5, random.integers(0, of + 1), near_an_end)
        return np.where(random.random(count) < 0.5, part, of - part)

    size = np.full(count, in_x) if in_x else share(np.full(count, length))
    size = size[np.arange(count) % 6] if with_few_sizes else size
    both, only_y = share(size), share(length - size)
    return np.stack([both, size - both, only_y, length - size - only_y], axis=1)


def likeliest(failures: Rows) -> Rows:
    """The first few, and a few of the rest, in case rounding made those."""
    return np.concatenate([failures[:_FEW], failures[_FEW :: max(len(failures) // _FEW, 1)]])


def shrunk(counts: Rows, fails: Callable[[Rows], Array]) -> Rows:
    """Greedy shrinking: a smaller point that seems to fail too."""
    masks = np.concatenate([np.eye(len(counts), dtype=np.int64), np.ones((1, len(counts)), np.int64)])
    if len(counts) <= 8:
        masks = np.concatenate([masks, with_total(len(counts), 2).clip(max=1)])
    for _ in range(200):
        cuts = [counts, counts - 1, np.ones_like(counts), *(counts >> k for k in (1, 2, 4, 7, 11, 16))]
        nearby = np.concatenate([(counts - masks * np.maximum(cut, 0)).clip(0) for cut in cuts])
        nearby = nearby[(nearby.sum(axis=1) < counts.sum()) & nearby.any(axis=1)]
        if not len(nearby := nearby[fails(nearby)]):
            break
        counts = nearby[np.argmin(nearby.sum(axis=1))]
    return counts
