"""Kernels that find a query's nearest rows under many count formulas from one count of `a`.

Against one query, a count formula sees a row only through its *cell*: its total, and `a`. Rows of one fold
and class are a *run*. A query's rows are tallied once, into a linked list for each cell, with an *entry* for
each run that has rows there. A formula is then just an order of the cells, which is walked from its start.
"""

from simdsl.backends.llvm.code import ARRAY, FLOAT, INT, INT32, VOID, Code, Value
from simdsl.backends.llvm.control import when, while_
from simdsl.backends.llvm.target import Target

ENTRY_FIELDS = ("count", "next", "run")
"""The 32-bit words of an entry. Entries are numbered from 1, and 0 ends a list."""


def tally_kernel(target: Target) -> Code:
    """kernel(a, queries, rows, first_cells, ends, runs, heads, cells, entries, free) -> the next free entry.

    A row's cell is its first cell plus a. Each query has a line of `a`, and a line of `heads` that is all 0.
    """
    code = Code(INT, ARRAY, INT, INT, ARRAY, ARRAY, INT, ARRAY, INT, ARRAY, INT)
    a, queries, rows, first_cells, ends, runs, heads, cells, entries, free = code.arguments
    state = [free]
    with code.loop(queries, carry=state) as query:
        line, own_heads = a.at(query * rows), heads.at(query * cells, INT32)
        place = [code.integer(0), state[0]]
        with code.loop(runs, carry=place) as run:
            first_of_run, end = place[1], ends.at(run).load(INT)
            with while_(code, place, lambda: place[0] < end):
                row, free = place
                cell = _read(first_cells, row) + line.at(row).load(FLOAT).cast("fptosi", INT)
                head = _read(own_heads, cell)
                is_new = head < first_of_run
                with when(is_new, likely=False):
                    for field, value in enumerate((code.integer(0), head, run)):
                        _write(entries, free * len(ENTRY_FIELDS) + field, value)
                    _write(own_heads, cell, free)
                count = is_new.select(free, head) * len(ENTRY_FIELDS)
                _write(entries, count, _read(entries, count) + 1)
                place[:] = row + 1, free + is_new.cast("zext", INT)
        state[0] = place[1]
    return code.finish(state[0])


def walk_kernel(target: Target) -> Code:
    """kernel(heads, queries, cells, entries, own_folds, run_folds, run_classes, orders, length, walks,
    n_walks, folds, k, classes, tallies).

    An order is `length` pairs of a cell and its rank. A walk is a pair too: an order, and the fold that it
    leaves out besides the query's, counted from that. For each query and walk, `tallies` gets the rows of
    each class that are nearer than the k-th, and then those that are no farther. It must be all 0.
    """
    code = Code(VOID, ARRAY, INT, INT, *[ARRAY] * 5, INT, ARRAY, INT, INT, INT, INT, ARRAY)
    heads, queries, cells, entries, own_folds, run_folds, run_classes = code.arguments[:7]
    orders, length, walks, n_walks, folds, k, classes, tallies = code.arguments[7:]
    with code.loop(queries) as query, code.loop(n_walks) as walk:
        own_heads, own_fold = heads.at(query * cells, INT32), _read(own_folds, query)
        order = orders.at(_read(walks, walk * 2) * length * 2, INT32)
        other = own_fold + _read(walks, walk * 2 + 1)
        other = (other < folds).select(other, other - folds)
        nearer = tallies.at((query * n_walks + walk) * classes * 2, INT32)
        within = nearer.at(classes, INT32)
        state = [code.integer(0), code.integer(0)]
        with while_(code, state, lambda: (state[0] < length) & (state[1] < k)):
            # Most of the best cells are empty. One of the rest has rows, or the last is taken.
            with while_(code, state, lambda: _is_empty(own_heads, order, state[0]) & (state[0] < length - 1)):
                state[0] += 1
            rank = _read(order, state[0] * 2 + 1)
            with code.loop(classes) as label:
                _write(nearer, label, _read(within, label))
            with while_(code, state, lambda: (state[0] < length) & _read(order, state[0] * 2 + 1).eq(rank)):
                listed = [_read(own_heads, _read(order, state[0] * 2)), state[1]]
                with while_(code, listed, lambda: listed[0].ne(0)):
                    count, following, run = (
                        _read(entries, listed[0] * len(ENTRY_FIELDS) + field)
                        for field in range(len(ENTRY_FIELDS))
                    )
                    fold, label = _read(run_folds, run), _read(run_classes, run)
                    count = (fold.ne(own_fold) & fold.ne(other)).select(count, 0)
                    _write(within, label, _read(within, label) + count)
                    listed[:] = following, listed[1] + count
                state[:] = state[0] + 1, listed[1]
    return code.finish()


def _is_empty(heads: Value, order: Value, place: Value) -> Value:
    return _read(heads, _read(order, place * 2)).eq(0)


def _read(array: Value, place: Value) -> Value:
    return array.at(place, INT32).load(INT32).cast("zext", INT)


def _write(array: Value, place: Value, value: Value) -> None:
    array.at(place, INT32).store(value.cast("trunc", INT32))
