"""Short vectors to try."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np

from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, walk
from simdsl.language.entry import Domain
from simdsl.proofs.falsify.sampler import Array, Sample, Trials
from simdsl.proofs.falsify.trial_parameters import assignments, columns

WIDTH = 4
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


def rounds(domain: Domain, count: int, thorough: bool, trees: Sequence[Node] = ()) -> Iterator[Trials]:
    """Plain vectors. If thorough, then vectors on wild scales, and vectors of the trees' constants."""
    yield Trials(*vectors(domain, count, 900, False))
    if thorough:
        yield Trials(*vectors(domain, count, 4000, True), is_wild=True)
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
    times = np.repeat(np.tri(WIDTH)[:3], 300, axis=0)
    entries = np.random.default_rng(count).choice(palette, (len(times), count, WIDTH))
    yield Trials(entries * times[:, None], times)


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
        drawn, other = entries[:, place], entries[:, random.integers(0, place) if place else 0]
        opposite = -other if domain == "real" else other
        # Some vectors are constant, zero, or related to an earlier one, where formulas meet their edge cases.
        relatives = [drawn[:, :1], 0 * drawn, other, 2 * other, other[:, ::-1], opposite]
        choice = random.integers(0, 20, (rows, 1))
        entries[:, place] = np.select([choice == k for k in range(len(relatives))], relatives, drawn)
    times[random.random(rows) < 0.03, 0] = 30
    times[random.random(rows) < 0.01 * wild, 0] = 1000
    entries = entries * (times[:, None] > 0) + 0.0
    oddness = np.abs(np.log(np.abs(entries) + (entries == 0))) + (entries < 0) + (entries != 0) / 4
    order = np.argsort(oddness.sum(axis=(1, 2)) + 2 * times.sum(axis=1), kind="stable")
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
    x, y = random.uniform(least, 3, (2, 40, WIDTH)) * 10.0 ** random.integers(-2, 3, (40, 1))
    times = np.ones_like(x)
    if setting.domain == "binary":
        x, y = np.transpose(list(CELLS.values()))[:, None].astype(float)
        times = np.floor(np.exp(random.uniform(1, 12, times.shape)))
    return Sample(x, y, times, {node: np.resize(u, 40) for node, u in columns(assignments(setting)).items()})
