"""The part of a search kernel that keeps the best pairs.

A pair's *cost* is its score, negated for a similarity, so lower is always better. Each query has a heap
of (cost, row) with the worst at the root. It starts full of (threshold, infinity), which anything at the
threshold beats. So the root is always the *bar* that a pair must pass.
"""

from collections.abc import Callable
from typing import NamedTuple

from llvmlite import ir

from simdsl.native.code import FLOAT, INT, POINTER, VOID, Code, Value
from simdsl.native.control import set_bits, when, while_
from simdsl.native.target import Target

OVERREAD = 32
"""The values past the end of a row that `Selection.sift` may ask for, and then ignores."""

Entry = tuple[Value, Value]


class State(NamedTuple):
    """The words that a kernel is given the address of."""

    n_listed: int
    """How many pairs were listed. Those beyond the capacity are lost."""
    capacity: int
    listed: int
    """The address of capacity + 1 rows of query, row and cost, as floats."""
    lists_hits: int
    """Whether what passes the bar is listed, and leaves the heap as it is."""
    lists_nans: int
    heaps: int
    """The address of k + 1 entries for each query. The last one beats all, and stands for a missing child."""
    k: int
    own_rows: int
    """The address of the row that each query leaves out, as a float."""


class Selection:
    def __init__(self, state: Value) -> None:
        self._state, self.code = state, state.code
        self._heaps, self._k = self._field("heaps", POINTER), self._field("k")

    def bar(self, query: Value) -> Entry:
        return _load(self._heap(query), 0)

    def offer(self, query: Value, row: Value, cost: Value) -> None:
        entry = cost, row.cast("sitofp", FLOAT)
        with when(~is_worse(entry, self.bar(query))):
            own, is_nan = self._field("own_rows", POINTER).at(query).load(), cost.ne(cost)
            with when(entry[1].ne(own) & (~is_nan | self._field("lists_nans").ne(0))):
                listing = is_nan | self._field("lists_hits").ne(0)
                with self.code.builder.if_else(listing.ir) as (listed, kept):
                    with listed:
                        self._list(query, entry)
                    with kept:
                        self._replace_root(self._heap(query), entry)

    def sift(
        self,
        query: Value,
        first_row: Value,
        count: Value,
        lanes: int,
        vectors: int,
        costs: Callable[[Value], Value],
    ) -> None:
        """Offer consecutive rows. `costs(place)` gives a vector of them, and `vectors` are tested at once."""
        code = self.code
        room = code.stack(lanes * vectors)
        with code.loop(count, lanes * vectors) as first:
            values = [costs(first + place * lanes) for place in range(vectors)]
            bar, bar_row = self.bar(query)
            near = [~(value > bar.splat(lanes)) for value in values]
            with when(_union(near).any(), likely=False):
                late = ((first_row + first).cast("sitofp", FLOAT) > bar_row).splat(lanes)
                passed = code.integer(0)
                for place, value in enumerate(values):
                    room.at(place * lanes).store(value)
                    mask = near[place] & ~(value.eq(bar.splat(lanes)) & late)
                    passed |= as_word(mask) << place * lanes
                within = (code.integer(1) << (count - first).intrinsic("smin", lanes * vectors)) - 1
                with set_bits(passed & within) as lane:
                    self.offer(query, first_row + first + lane, room.at(lane).load())

    def _field(self, name: str, kind: object = INT) -> Value:
        return self._state.at(State._fields.index(name)).load(kind)

    def _heap(self, query: Value) -> Value:
        return self._heaps.at(query * (self._k + 1) * 2)

    def _list(self, query: Value, entry: Entry) -> None:
        count = self._field("n_listed")
        slot = self._field("listed", POINTER).at(count.intrinsic("smin", self._field("capacity")) * 3)
        for place, value in enumerate((query.cast("sitofp", FLOAT), entry[1], entry[0])):
            slot.at(place).store(value)
        self._state.store(count + 1)

    def _replace_root(self, heap: Value, entry: Entry) -> None:
        hole, child = [self.code.integer(0)], []

        def child_is_worse() -> Value:
            left, right = ((hole[0] * 2 + step).intrinsic("smin", self._k) for step in (1, 2))
            child.append(is_worse(_load(heap, right), _load(heap, left)).select(right, left))
            return is_worse(_load(heap, child[0]), entry)

        with while_(self.code, hole, child_is_worse):
            _store(heap, hole[0], _load(heap, child[0]))
            hole[0] = child[0]
        _store(heap, hole[0], entry)


def is_worse(entry: Entry, other: Entry) -> Value:
    """False for a NaN, so that no undefined pair is passed over."""
    return (entry[0] > other[0]) | (entry[0].eq(other[0]) & (entry[1] > other[1]))


def as_word(mask: Value) -> Value:
    """A bit for each lane."""
    return mask.cast("bitcast", ir.IntType(mask.lanes), 1).cast("zext", INT)


def sift_kernel(target: Target) -> Code:
    """kernel(state, scores, queries, first_row, rows, sign): offer a C-contiguous block of scores."""
    code, lanes = Code(VOID, POINTER, POINTER, INT, INT, INT, FLOAT), target.lanes
    state, scores, queries, first_row, rows, sign = code.arguments
    selection, signs = Selection(state), sign.splat(lanes)
    with code.loop(queries) as query:
        start = scores.at(query * rows)
        selection.sift(query, first_row, rows, lanes, 4, lambda j: start.at(j).load(FLOAT, lanes) * signs)
    return code.finish()


def _union(masks: list[Value]) -> Value:
    return masks[0] if len(masks) == 1 else masks[0] | _union(masks[1:])


def _load(heap: Value, place: Value | int) -> Entry:
    return heap.at(place * 2).load(), heap.at(place * 2 + 1).load()


def _store(heap: Value, place: Value, entry: Entry) -> None:
    heap.at(place * 2).store(entry[0])
    heap.at(place * 2 + 1).store(entry[1])
