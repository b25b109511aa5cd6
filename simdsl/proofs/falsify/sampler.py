"""Trees on many pairs at once, in floats. This guides searches, and never decides."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from simdsl.ir.closures import opened
from simdsl.ir.float_arrays import FloatArrays, mean_ranks, running_sums
from simdsl.ir.functions import Function
from simdsl.ir.logic import every, is_true
from simdsl.ir.ops import COMPARISONS, REDUCTIONS, SCANS, Op
from simdsl.ir.symbols import N, X, Y
from simdsl.ir.tree import Node, parameters_of, walk
from simdsl.proofs.common.example import CELLS, Pair
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.short_means import short_mean

Array = NDArray[Any]
Known = Mapping[Node, Any]
"""For some nodes, one value, or one for each row."""

_STEEP, _SATURATED = 6, 1e-5
_ANY_PARAMETER = (-2, -0.5, 0, 0.05, 0.1, 0.25, 0.4, 0.5, 0.6, 0.9, 1, 2, 3, 10)


class Tolerance(NamedTuple):
    """Which differences are put down to rounding."""

    relative: float
    absolute: float
    cancellation: float
    """A sum that cancels to this share of its terms is 0, and an argument this near to 1 or -1 is that."""


COARSE = Tolerance(1e-9, 0, 1e-13)
FINE = Tolerance(1e-12, 1e-14, 0)
"""For tables of counts. Their sums are exact, and two large ones may differ by very little."""


def close(u: Any, v: Any, tolerance: Tolerance = COARSE) -> Any:
    with np.errstate(all="ignore"):
        size = np.minimum(np.abs(u), np.abs(v))
        return (u == v) | (np.abs(u - v) < tolerance.absolute + tolerance.relative * size)


def floats_within(narrower: Collection[str], entries: Any, times: Any) -> Any:
    """`Example.within` for rows of floats: scaled to proportions, or rounded up to counts."""
    if "proportions" not in narrower:
        return np.ceil(entries) if "counts" in narrower else entries
    totals = np.where(times > 0, entries * times, 0).sum(axis=1, keepdims=True)
    return np.where(totals > 0, entries, 1) / np.where(totals > 0, totals, times.sum(axis=1, keepdims=True))


class Sample(FloatArrays):
    """A row for each pair. `times` says how often each position occurs, and is 0 past the pair's length.

    A tree's value is one column, or one for each position if the tree is a term.
    """

    def __init__(self, x: Array, y: Array, times: Array, known: Known, tolerance: Tolerance = COARSE) -> None:
        given = {node: np.reshape(np.asarray(u, float), (-1, 1)) for node, u in known.items()}
        super().__init__({X: x, Y: y, N: times.sum(axis=1, keepdims=True), **given})
        self.times, self._known, self._tolerance = times, known, tolerance

    @classmethod
    def at(cls, known: Known, tolerance: Tolerance = COARSE) -> "Sample":
        """Numbers alone, without vectors. There are as many rows as the known values have."""
        ones = np.ones((*np.broadcast_shapes((1,), *map(np.shape, known.values())), 1))
        return cls(ones, ones, ones, known, tolerance)

    def within(self, narrower: Collection[str]) -> "Sample":
        x, y = (floats_within(narrower, self.values[v], self.times) for v in (X, Y))
        return Sample(x, y, self.times, self._known, self._tolerance)

    def column(self, tree: Node) -> Array:
        values = self(tree)[:, 0]
        return values if len(values) != 1 else np.broadcast_to(values, len(self.times))

    def where(self, claim: Node) -> Array:
        """The rows in which it is true, at every position."""
        if self(claim).shape[1] == 1:
            return np.asarray(self.column(claim) != 0)
        return np.asarray(np.all((self(claim) != 0) | (self.times == 0), axis=1))

    def admitted(self, setting: Setting) -> Array:
        """The rows that meet what is assumed of the data."""
        with_limits = Setting(setting.domain, positive=setting.positive)
        return self.where(every(*(is_true(with_limits.resolved_in_part(u)) for u in setting.pair_conditions)))

    def is_reliable(self, tree: Node) -> Array:
        """The rows in which no function is so near saturation that different values round to one."""
        reliable = np.ones(len(self.times), bool)
        with np.errstate(all="ignore"):
            for node in (u for u in walk(tree) if u.reads or parameters_of(u)):  # A constant stays put.
                if node.op is Op.POW and node.args[1].op is not Op.NUMBER:
                    size = np.abs(np.log(self(node)))
                    reliable &= ~np.any((size > _STEEP) & (size < np.inf), axis=1)
                for tail in node.op.tails if isinstance(node.op, Function) else ():
                    if tail and tail.pace == "exponential":
                        size, gap = np.abs(self(node.args[0])), np.abs(self(node) - tail.limit)
                        reliable &= ~np.any(((size > _STEEP) | (gap < _SATURATED)) & (size < np.inf), axis=1)
        return reliable

    def operands(self, node: Node) -> tuple[Node, ...]:
        if node.op is Op.AT:
            return (opened(node),)
        return node.args[1:] if node.op is Op.MEAN else node.args

    def apply(self, node: Node, args: list[Any]) -> Any:
        op, cancellation = node.op, self._tolerance.cancellation
        if not args:
            return self._leaf(node)
        if op is Op.MEAN:
            return short_mean(node, args, lambda tree, known: Sample.at(known, self._tolerance).column(tree))
        if op in COMPARISONS:
            args = [np.where(close(args[0], args[1], self._tolerance), args[1], args[0]), args[1]]
        elif op in REDUCTIONS:
            return self._reduced(node, args[0])
        elif op in SCANS:
            return self._scanned(op, np.where(self.times > 0, args[0], 0.0))
        elif op is Op.ADD and cancellation:
            return self._snapped_to_zero(sum(args), sum(map(np.abs, args)))
        elif op is Op.NEG:
            return 0.0 - args[0]  # Exact numbers have no -0 to divide by.
        elif op in (Op.DEFINED, Op.AT):
            return args[0]
        elif cancellation and isinstance(op, Function):
            # Functions such as acos and log are ill-conditioned next to 1 or -1.
            unit = np.sign(args[0])
            args = [np.where(np.abs(args[0] - unit) < cancellation, unit, args[0])]
        return super().apply(node, args)

    def _reduced(self, node: Node, terms: Array) -> Any:
        if node.op is not Op.SUM:
            return super().apply(node, [np.where(self.times > 0, terms, terms[:, :1])])
        shares = np.where(self.times > 0, terms * self.times, 0)
        return self._snapped_to_zero(shares.sum(axis=1), np.abs(shares).sum(axis=1))[:, None]

    def _scanned(self, op: object, terms: Array) -> Any:
        if op is Op.RANK:
            return mean_ranks(terms, self.times)
        # A position that occurs twice has two running sums, so such rows are left out.
        return np.where((self.times > 1).any(axis=1, keepdims=True), np.nan, running_sums(terms))

    def _snapped_to_zero(self, total: Any, size: Any) -> Any:
        return np.where(np.abs(total) < self._tolerance.cancellation * size, 0.0, total)

    def _leaf(self, node: Node) -> Any:
        if node in CELLS:
            x, y = CELLS[node]
            return np.vecdot(self.times, (self.values[X] == x) & (self.values[Y] == y))[:, None]
        if node.op is Op.PARAMETER:
            random = np.random.default_rng(crc32(str(node.value).encode()))
            return random.choice(_ANY_PARAMETER, (len(self.times), 1))
        return np.full((1, 1), super().apply(node, []))


class Trials(NamedTuple):
    """Rows of a few vectors, to try a claim on."""

    entries: Array
    """By row, vector and position, with nan where a vector lacks the position."""
    times: Array
    keeps_unreliable: bool = False
    """Whether to keep the rows in which floats may mislead."""

    def measured(self, tree: Node, known: Known, setting: Setting, pair: Pair = (0, 1)) -> Array:
        """A formula on two of the vectors, and nan in the rows that are to be left out."""
        x, y = (self.entries[:, place] for place in pair)
        sample, value = Sample(x, y, self.times * ~np.isnan(x), known), setting.resolved_in_part(tree)
        if setting.narrower and setting.domain != "binary":
            sample = sample.within(setting.narrower)
        kept = sample.admitted(setting) & (self.keeps_unreliable or sample.is_reliable(value))
        return np.where(kept, sample.column(value), np.nan)
