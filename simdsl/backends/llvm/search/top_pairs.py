"""The part of a search kernel that keeps the best pairs.

A pair's *cost* is its score, negated for a similarity, so lower is always better. Each query has a max-heap
of (cost, row) with the worst at the root. It starts full of (threshold, infinity), which anything at the
threshold beats. So the root is always the *bar* that a pair must pass.
"""

from collections.abc import Callable
from functools import reduce
from math import inf
from operator import or_

from simdsl.backends.llvm.code import ARRAY, FLOAT, INT, VOID, Code, Value
from simdsl.backends.llvm.control import as_word, set_bits, when, while_
from simdsl.backends.llvm.target import Target

OVERREAD = 32
"""The values past the end of a row that `TopPairs.sift` may ask for, and then ignores."""

Entry = tuple[Value, Value]


STATE_FIELDS = ("n_listed", "capacity", "lists_hits", "lists_nans", "k", "n_queries")
"""The integers that start the one array that holds the best pairs.

Then come k + 1 entries for each query. The last stands for a missing child: its cost is NaN, and its row is
the one that the query leaves out. Then comes the list, with room for capacity + 1 of (query, row, cost).
It takes what passes the bar if `lists_hits`, which leaves the heaps as they are, and NaNs if `lists_nans`.
"""


class TopPairs:
    def __init__(self, state: Value) -> None:
        self._state, self.code = state, state.code
        self.k = self._field("k")

    def heap(self, query: Value) -> Value:
        return self._state.at(query * (self.k + 1) * 2 + len(STATE_FIELDS))

    def bar(self, query: Value) -> Entry:
        return _load(self.heap(query), 0)

    def offer(self, query: Value, row: Value, cost: Value) -> None:
        entry = cost, row.to_float()
        with when(~is_worse(entry, self.bar(query))):
            left_out, is_nan = _load(self.heap(query), self.k)[1], cost.ne(cost)
            with when(entry[1].ne(left_out) & (~is_nan | self._field("lists_nans").ne(0))):
                listing = is_nan | self._field("lists_hits").ne(0)
                with self.code.builder.if_else(listing.ir) as (listed, kept):
                    with listed:
                        self._list(query, entry)
                    with kept:
                        self.replace_root(self.heap(query), self.k, entry)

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
            with when(reduce(or_, near).any(), likely=False):
                late = ((first_row + first).to_float() > bar_row).splat(lanes)
                passed = code.integer(0)
                for place, value in enumerate(values):
                    room.at(place * lanes).store(value)
                    mask = near[place] & ~(value.eq(bar.splat(lanes)) & late)
                    passed |= as_word(mask) << place * lanes
                within = (code.integer(1) << (count - first).at_most(lanes * vectors)) - 1
                with set_bits(passed & within) as lane:
                    self.offer(query, first_row + first + lane, room.at(lane).load())

    def replace_root(self, heap: Value, size: Value, entry: Entry) -> None:
        hole, child = [self.code.integer(0)], []

        def child_is_worse() -> Value:
            left, right = (
                (place < size).select(place, self.k) for place in (hole[0] * 2 + 1, hole[0] * 2 + 2)
            )
            child.append(is_worse(_load(heap, right), _load(heap, left)).select(right, left))
            return is_worse(_load(heap, child[0]), entry)

        with while_(self.code, hole, child_is_worse):
            _store(heap, hole[0], _load(heap, child[0]))
            hole[0] = child[0]
        _store(heap, hole[0], entry)

    def _field(self, name: str) -> Value:
        return self._state.at(STATE_FIELDS.index(name)).load(INT)

    def _list(self, query: Value, entry: Entry) -> None:
        count = self._field("n_listed")
        slot = self.heap(self._field("n_queries")).at(count.at_most(self._field("capacity")) * 3)
        for place, value in enumerate((query.to_float(), entry[1], entry[0])):
            slot.at(place).store(value)
        self._state.store(count + 1)


def is_worse(entry: Entry, other: Entry) -> Value:
    """False for a NaN, so that no undefined pair is passed over."""
    return (entry[0] > other[0]) | (entry[0].eq(other[0]) & (entry[1] > other[1]))


def drain_kernel(target: Target) -> Code:
    """kernel(state, n_queries, sign, queries, rows, scores) -> count: sort each heap, and give its pairs."""
    code = Code(INT, ARRAY, INT, FLOAT, ARRAY, ARRAY, ARRAY)
    state, n_queries, sign, queries, rows, scores = code.arguments
    top, count = TopPairs(state), [code.integer(0)]
    with code.loop(n_queries, carry=count) as query:
        heap = top.heap(query)
        with code.loop(top.k) as done:
            last = top.k - 1 - done
            root, entry = _load(heap, 0), _load(heap, last)
            top.replace_root(heap, last, entry)
            _store(heap, last, root)
        with code.loop(top.k, carry=count) as place:
            cost, row = _load(heap, place)
            with when(row < inf):
                queries.at(count[0]).store(query)
                rows.at(count[0]).store(row.cast("fptosi", INT))
                scores.at(count[0]).store(cost * sign)
            count[0] += (row < inf).cast("zext", INT)
    return code.finish(count[0])


def sift_kernel(target: Target) -> Code:
    """kernel(state, scores, queries, first_row, rows, sign): offer a C-contiguous block of scores."""
    code, lanes = Code(VOID, ARRAY, ARRAY, INT, INT, INT, FLOAT), target.lanes
    state, scores, queries, first_row, rows, sign = code.arguments
    top, signs = TopPairs(state), sign.splat(lanes)
    with code.loop(queries) as query:
        start = scores.at(query * rows)
        top.sift(query, first_row, rows, lanes, 4, lambda j: start.at(j).load(FLOAT, lanes) * signs)
    return code.finish()


def _load(heap: Value, place: Value | int) -> Entry:
    return heap.at(place * 2).load(), heap.at(place * 2 + 1).load()


def _store(heap: Value, place: Value, entry: Entry) -> None:
    heap.at(place * 2).store(entry[0])
    heap.at(place * 2 + 1).store(entry[1])
