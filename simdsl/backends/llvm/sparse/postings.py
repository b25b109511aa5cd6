"""The kernel for a block of sparse rows, whose plan reduces only over the positions that both rows hold.

The rows of y form an inverted index, hashed by column so that no array is as long as the width. Each
entry of x visits one bucket, and adds to the totals of the rows that it meets there. The entries of x come
in order of column, so the totals round as in every other kernel.
"""

from math import nan
from typing import Any, NamedTuple

from numpy.typing import NDArray

from simdsl.backends.llvm.code import ARRAY, BIT, FLOAT, INT, Code, Value
from simdsl.backends.llvm.control import lane_places, when, while_
from simdsl.backends.llvm.emit import Bindings, Emitter, start_of
from simdsl.backends.llvm.target import Target
from simdsl.ir.symbols import N
from simdsl.lower.plan import Plan
from simdsl.lower.sparse_programs import IN_BOTH

SCATTER = 0x61C8864680B583EB
"""A column's bucket is the top bits of its product with this, which spreads any evenly spaced numbers."""
_AHEAD = 128


class Operands(NamedTuple):
    """Lines of scalars, kinds and room are padded, as the kernel takes whole vectors."""

    x_rows: int
    x_order: NDArray[Any]
    """The rows of x in the order to take them, with equal totals together."""
    x_starts: NDArray[Any]
    x_columns: NDArray[Any]
    x_vectors: NDArray[Any]
    x_scalars: NDArray[Any]
    x_stride: int
    y_rows: int
    y_scalars: NDArray[Any]
    y_stride: int
    shift: int
    buckets: NDArray[Any]
    """Where each bucket starts in `postings`."""
    postings: NDArray[Any]
    """For each entry of y, its column, its row and its vector features."""
    n_kinds: int
    kinds: NDArray[Any]
    """The distinct totals of the rows of y."""
    kind_of: NDArray[Any]
    room: NDArray[Any]
    """A line as long as y for each reduction, and three more."""
    out: NDArray[Any]
    out_stride: int


def postings_kernel(plan: Plan, by_kind: bool, target: Target) -> Code:
    """kernel(*operands, n), which returns whether `out` may hold a NaN. Suspect pairs come out as NaN.

    With `by_kind`, for a count plan, rows that share nothing take their value from a table by their totals.
    """
    block = _Block(plan, by_kind, target.lanes)
    code, given = block.code, block.given
    with code.loop(given["y_rows"], block.lanes) as column:
        block.clear(column)
    tabulated = code.stack(1)
    tabulated.store(code.constant(nan))
    with code.loop(given["x_rows"]) as turn:
        row = given["x_order"].at(turn).load(INT)
        x = {
            node: given["x_scalars"].at(given["x_stride"] * place + row).load()
            for place, node in enumerate(plan.x.scalars)
        }
        block.accumulate(row, x)
        known = {node: value.splat(block.lanes) for node, value in {N: block.n, **x}.items()}
        out = given["out"].at(row * given["out_stride"])
        if by_kind:
            with when((total := x[plan.x.scalars[0]]).ne(tabulated.load())):
                tabulated.store(total)
                block.tabulate(known)
        with code.loop(given["y_rows"], block.lanes) as column:
            value = (
                block.apart.at(column).load(FLOAT, block.lanes) if by_kind else block.finish(column, known)
            )
            out.at(column + _AHEAD).prefetch(to_write=True)
            out.at(column).store_first(value, given["y_rows"] - column)
        if by_kind:
            block.finish_met(out, known)
    return code.finish((block.nans.load(INT, block.lanes) < 0).any().cast("zext", INT))


class _Block:
    def __init__(self, plan: Plan, by_kind: bool, lanes: int) -> None:
        kinds = (INT if kind is int else ARRAY for kind in Operands.__annotations__.values())
        self.plan, self.by_kind, self.lanes, self.code = plan, by_kind, lanes, Code(INT, *kinds, FLOAT)
        *operands, self.n = self.code.arguments
        self.given = dict(zip(Operands._fields, operands, strict=True))
        self._breadth = (self.given["y_rows"] + lanes - 1) & -lanes
        self._table, self.apart, self._met = (self._total(len(plan.reductions) + k, 0) for k in range(3))
        self._n_met, self.nans = self.code.stack(1), self.code.stack(lanes)
        self.nans.store(self.code.constant(0, INT, lanes))

    def clear(self, column: Value) -> None:
        for place, node in enumerate(self.plan.reductions):
            self._total(place, column).store(self.code.constant(start_of(node), FLOAT, self.lanes))

    def accumulate(self, row: Value, x_scalars: Bindings) -> None:
        code, plan, given = self.code, self.plan, self.given
        entry, last = [given["x_starts"].at(row).load(INT)], given["x_starts"].at(row + 1).load(INT)
        self._n_met.store(code.integer(0))
        with while_(code, entry, lambda: entry[0] < last):
            column, x = given["x_columns"].at(entry[0]).load(INT), entry[0] * len(plan.x.vectors)
            known = {N: self.n, IN_BOTH: code.constant(1, BIT), **x_scalars}
            known |= {node: given["x_vectors"].at(x + k).load() for k, node in enumerate(plan.x.vectors)}
            bucket = given["buckets"].at((column * SCATTER) >> given["shift"])
            place, end = [bucket.load(INT)], bucket.at(1).load(INT)
            with while_(code, place, lambda: place[0] < end):
                posting = given["postings"].at(place[0] * (2 + len(plan.y.vectors)))
                with when(posting.load(INT).eq(column), likely=True):
                    other = posting.at(1).load(INT)
                    y = {node: posting.at(2 + k).load() for k, node in enumerate(plan.y.vectors)}
                    emitter = Emitter(code, 1, {**known, **y, **self._y_scalars(other, 1)})
                    if self.by_kind:
                        count, is_new = self._n_met.load(INT), self._total(0, other).load().eq(0)
                        self._met.at(count).store(other)
                        self._n_met.store(count + is_new.cast("zext", INT))
                    for k, reduction in enumerate(plan.reductions):
                        total = self._total(k, other)
                        total.store(emitter.accumulate(reduction, total.load()))
                place[0] += 1
            entry[0] += 1

    def finish(self, column: Value, known: Bindings) -> Value:
        """The values of a vector of pairs, whose totals are then cleared for the next row."""
        plan = self.plan
        totals = {
            node: self._total(k, column).load(FLOAT, self.lanes) for k, node in enumerate(plan.reductions)
        }
        self.clear(column)
        emitter = Emitter(self.code, self.lanes, {**known, **totals, **self._y_scalars(column, self.lanes)})
        return self._noted(emitter.finish(plan))

    def tabulate(self, known: Bindings) -> None:
        """The value of each row of y against a row of x that shares nothing with it."""
        with self.code.loop(self.given["n_kinds"], self.lanes) as kind:
            totals = self.given["kinds"].at(kind).load(FLOAT, self.lanes)
            self._table.at(kind).store(self._on_counts(totals.like(0), totals, known))
        with self.code.loop(self._breadth) as column:
            self.apart.at(column).store(self._table.at(self.given["kind_of"].at(column).load(INT)).load())

    def finish_met(self, out: Value, known: Bindings) -> None:
        """The values against the rows of y that share something, a vector of them at a time."""
        code, count = self.code, self._n_met.load(INT)
        with when(count > 0), code.loop(count, self.lanes) as first:
            rows = [self._met.at(place).load(INT) for place in lane_places(first, count, self.lanes)]
            a, totals = (
                code.gather([line.at(row).load() for row in rows])
                for line in (self._total(0, 0), self.given["y_scalars"])
            )
            values = self._on_counts(a, totals, known)
            for lane, row in enumerate(rows):
                out.at(row).store(values.lane(lane))
                self._total(0, row).store(code.constant(0))

    def _on_counts(self, a: Value, y_totals: Value, known: Bindings) -> Value:
        counts = {self.plan.reductions[0]: a, self.plan.y.scalars[0]: y_totals}
        return self._noted(Emitter(self.code, self.lanes, {**known, **counts}).number(self.plan.finish))

    def _noted(self, value: Value) -> Value:
        self.nans.store(self.nans.load(INT, self.lanes) | value.nan_mask())
        return value

    def _total(self, reduction: int, column: Value | int) -> Value:
        return self.given["room"].at(self._breadth * reduction + column)

    def _y_scalars(self, row: Value, lanes: int) -> Bindings:
        lines, stride = self.given["y_scalars"], self.given["y_stride"]
        return {
            node: lines.at(stride * k + row).load(FLOAT, lanes) for k, node in enumerate(self.plan.y.scalars)
        }
