"""Kernels for a block of a matrix, packed and register-blocked as a matrix product is.

Both sides come in *panels* of as many rows as a vector has lanes. A panel holds one vector for each scalar
feature and then, feature by feature, one for each entry. A tile broadcasts the rows of one panel of x
against a few panels of y, and keeps its totals in registers. When a strip of tiles has left its totals
in `sums`, the finish runs along each of the strip's rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from simdsl.backends.llvm.code import BIT, BYTE, FLOAT, INT, POINTER, Code, Value
from simdsl.backends.llvm.emit import Bindings, Emitter, start_of
from simdsl.backends.llvm.target import Target
from simdsl.ir.ops import Op
from simdsl.ir.symbols import N
from simdsl.ir.tree import Node, walk
from simdsl.lower.plan import Features, Plan

PANEL_MULTIPLE = 6
"""The panels of y are padded to a multiple of this, which every tile's breadth divides."""


class Panel:
    def __init__(self, start: Value, features: Features, width: Value, lanes: int) -> None:
        self.start, self.features, self.width, self.lanes = start, features, width, lanes

    def scalars(self, row: Value | int | None = None) -> Bindings:
        """The scalar features of every row, or of one row in every lane."""
        return {node: self._read(place, row) for place, node in enumerate(self.features.scalars)}

    def entries(self, index: Value, row: int | None = None) -> Bindings:
        first = index + len(self.features.scalars)
        vectors = enumerate(self.features.vectors)
        return {node: self._read(self.width * place + first, row) for place, node in vectors}

    def _read(self, place: Value | int, row: Value | int | None) -> Value:
        address = self.start.at(place * self.lanes)
        return address.load(FLOAT, self.lanes) if row is None else address.at(row).load().splat(self.lanes)


class Strips:
    """The frame of kernel(x, rows, y, columns, width, n, sums, out, out_stride, flags, 1.0).

    It sets the byte in `flags` of each row that has a NaN in `out`, and returns whether any has.
    `sums` is room for a panel's rows by the padded columns, for each of the plan's reductions.
    """

    def __init__(self, plan: Plan, target: Target) -> None:
        self.plan, self.lanes = plan, target.lanes
        self.code = Code(INT, POINTER, INT, POINTER, INT, INT, FLOAT, POINTER, POINTER, INT, POINTER, FLOAT)
        self._x, self._rows, self._y, self._columns, self.width, n = self.code.arguments[:6]
        self._sums, self._out, self._out_stride, self._flags, self.one = self.code.arguments[6:]
        self.n = n.splat(self.lanes)

    @contextmanager
    def each(self) -> Iterator[Panel]:
        """The whole kernel: for each panel of x the body fills `sums`, and the finish follows."""
        found = [self.code.constant(0, BIT)]
        with self.code.loop(self._rows, self.lanes, found) as first:
            x = self._panel(self._x, first, self.plan.x)
            self._first, self._height = first, (self._rows - first).at_most(self.lanes)
            yield x
            with self.code.loop(self._height, carry=found) as row:
                has_nan = self._finish_row(x, row, self._out_row(row))
                self._flags.at(first + row, BYTE).store(has_nan.cast("zext", BYTE))
                found[0] |= has_nan
        self.code.finish(found[0].cast("zext", INT))

    @contextmanager
    def tiles(self, breadth: int) -> Iterator[list[tuple[Value, Panel]]]:
        """Loop along the strip, giving the first column and the contents of `breadth` panels at a time."""
        with self.code.loop(self._columns, breadth * self.lanes) as first:
            # The finish will write here, and would otherwise wait for memory.
            for row in range(self.lanes):
                for offset in range(0, breadth * self.lanes, 8):
                    self._out_row(row).at(first + offset).prefetch(to_write=True)
            columns = [first + place * self.lanes for place in range(breadth)]
            yield [(column, self._panel(self._y, column, self.plan.y)) for column in columns]

    def share_before(self, column: Value) -> Value:
        return column.to_float() / self._columns.to_float()

    def total(self, reduction: Node, row: Value | int, column: Value) -> Value:
        """The address of a reduction's totals, for one row and the panel that starts at the column."""
        count, place = len(self.plan.reductions), self.plan.reductions.index(reduction)
        return self._sums.at((column * count + place * self.lanes + row) * self.lanes)

    def emitter(self, x: Panel, row: Value | int, y: Panel, column: Value) -> Emitter:
        """One that knows the scalars of a row against a panel. LLVM drops the loads that go unused."""
        totals = {
            node: self.total(node, row, column).load(FLOAT, self.lanes) for node in self.plan.reductions
        }
        known = {N: self.n, **x.scalars(row), **y.scalars(), **totals}
        return Emitter(self.code, self.lanes, known, fused=self.plan.products)

    def copy_from_out(self, reduction: Node) -> None:
        with self.code.loop(self._height) as row, self.code.loop(self._columns, self.lanes) as column:
            given = self._out_row(row).at(column).load_first(self.lanes, self._columns - column)
            self.total(reduction, row, column).store(given)

    def _out_row(self, row: Value | int) -> Value:
        return self._out.at((self._first + row) * self._out_stride)

    def _panel(self, panels: Value, first_row: Value, features: Features) -> Panel:
        length = self.width * len(features.vectors) + len(features.scalars)
        return Panel(panels.at(first_row * length), features, self.width, self.lanes)

    def _finish_row(self, x: Panel, row: Value, out: Value) -> Value:
        nans = [self.code.constant(0, INT, self.lanes)]
        with self.code.loop(self._columns, self.lanes, nans) as column:
            value = self.emitter(x, row, self._panel(self._y, column, self.plan.y), column).finish(self.plan)
            nans[0] |= value.nan_mask()
            out.at(column).store_first(value, self._columns - column)
        return (nans[0] < 0).any()


def tile_kernel(plan: Plan, target: Target) -> Code:
    """The kernel that `Strips` describes, for a vector program. Suspect pairs come out as NaN."""
    strips = Strips(plan, target)
    with strips.each() as x:
        for reduction in plan.reductions:
            _fill(strips, x, reduction, target)
    return strips.code


def finish_kernel(plan: Plan, target: Target) -> Code:
    """The same for a plan with one reduction, whose totals something else has already put in `out`."""
    strips = Strips(plan, target)
    with strips.each():
        strips.copy_from_out(*plan.reductions)
    return strips.code


def _fill(strips: Strips, x: Panel, reduction: Node, target: Target) -> None:
    code, plan, term = strips.code, strips.plan, reduction.args[0]
    vectors = {*plan.x.vectors, *plan.y.vectors}
    # A product needs no register but its totals. A long term keeps the processor busy by itself.
    breadth = 3 if reduction in plan.products else 2 if plan.term_steps(reduction) <= 6 else 1
    # Some processors add and multiply in separate units. Where a term leaves the multipliers idle, they take
    # over the running sum as t*1 + total, which rounds the same. The 1 is an argument, or LLVM would fold it.
    # A bare addition would leave them more to do than the adders, so there they take three sums in four.
    ops = {node.op for node in walk(term, stop=vectors.__contains__) if node not in vectors}
    multiplies = (
        target.has_fma and reduction.op is Op.SUM and Op.ADD in ops and ops.isdisjoint((Op.MUL, Op.POW))
    )
    one = strips.one.splat(strips.lanes)
    with strips.tiles(breadth) as tile:
        cells = [(row, column, y) for row in range(strips.lanes) for column, y in tile]
        emitters = [strips.emitter(x, row, y, column) for row, column, y in cells]
        for emitter in emitters:
            emitter.hoist(term, vectors)
        totals = [one.like(start_of(reduction))] * len(cells)
        with code.loop(strips.width, carry=totals) as index:
            y_entries = {y: y.entries(index) for _, y in tile}
            x_entries = [x.entries(index, row) for row in range(strips.lanes)]
            for place, (row, _, y) in enumerate(cells):
                emitter = emitters[place].within({**x_entries[row], **y_entries[y]})
                if multiplies and (place % 4 or len(ops) > 1):
                    totals[place] = emitter.number(term).times_plus(one, totals[place])
                else:
                    totals[place] = emitter.accumulate(reduction, totals[place])
        for (row, column, _), total in zip(cells, totals, strict=True):
            strips.total(reduction, row, column).store(total)
