"""Branch-and-bound search in blocks of bit columns, whose rows are sorted by their totals.

Rows of one total are a *group*, and blocks that hold the same groups are of one *kind*. Against one query, a
group's cost depends only on the *misses*: how many of the query's columns a row lacks. So each total that a
query has gets a table, with a line of total + 2 floats for each group and then for each kind:

- a group's line holds its cost for 0, 1, ... misses, from the second float on;
- a kind's line holds the *floors*: the least cost of its groups with that many misses or more. The first
  float, for -1 misses, is NaN, as is a floor over a pair that is undefined. A NaN passes any bar.

Floors never fall as misses grow, whatever the formula. So a bar allows some number of misses and no more.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf, nan

from simdsl.backends.llvm.code import ARRAY, FLOAT, INT, INT32, VOID, Code, Value
from simdsl.backends.llvm.control import any_bit, as_word, greater, lesser, set_bits, step_while, when
from simdsl.backends.llvm.dense.column_counts import (
    BLOCK_ROWS,
    COLUMN_WORDS,
    ROUND,
    count_down,
    listed_column,
)
from simdsl.backends.llvm.emit import at_totals
from simdsl.backends.llvm.search.top_pairs import Entry, TopPairs, is_worse
from simdsl.backends.llvm.target import Target
from simdsl.ir.tree import Node

QUERY_FIELDS = ("allowed", "number", "total", "list", "table")
"""The words of a query. `allowed` starts at 0, and carries the allowed misses from block to block."""
BLOCK_FIELDS = ("kind", "group", "least_row")
"""The words of a block: its kind, its first group, and the least position of its rows in the data."""


def table_kernel(program: Node, target: Target) -> Code:
    """kernel(x_totals, count, y_totals, groups, kinds, n_kinds, n, sign, nan_floor, tables).

    `kinds` holds the first and the last group of each. The tables follow one another, with a vector to spare.
    """
    code, lanes = Code(VOID, ARRAY, INT, ARRAY, INT, ARRAY, INT, FLOAT, FLOAT, FLOAT, ARRAY), target.lanes
    x_totals, count, y_totals, groups, kinds, n_kinds, n, sign, nan_floor, tables = code.arguments
    line, n = [tables], n.splat(lanes)
    with code.loop(count, carry=line) as place:
        total, table = x_totals.at(place).load(INT), line[0]
        x_total, length = total.to_float().splat(lanes), total + 2
        with code.loop(groups, carry=line) as group:
            y_total = y_totals.at(group).load(INT).to_float().splat(lanes)
            most, least = lesser(x_total, y_total), greater(x_total + y_total - n, n.like(0))
            a = [x_total - code.constants(range(lanes), INT).to_float()]
            score_at = at_totals(program, x_total, y_total, n)
            with code.loop(total + 1, lanes, a) as misses:
                # A count that cannot occur takes the value of the nearest that can.
                score = score_at(greater(lesser(a[0], most), least))
                line[0].at(misses + 1).store(score * sign.splat(lanes))
                a[0] -= lanes
            line[0] = line[0].at(length)
        with code.loop(n_kinds, carry=line) as kind:
            first, last = (kinds.at(kind * 2 + end).load(INT) for end in (0, 1))
            _floors(
                table.at(first * length + 1), last - first + 1, length, nan_floor.splat(lanes), line[0].at(1)
            )
            line[0].store(code.constant(nan))
            line[0] = line[0].at(length)
    return code.finish()


def _floors(costs: Value, groups: Value, length: Value, nan_floor: Value, floors: Value) -> None:
    code, lanes = costs.code, nan_floor.lanes
    with code.loop(length - 1, lanes) as misses:
        least = [nan_floor.like(inf)]
        with code.loop(groups, carry=least) as group:
            cost = costs.at(group * length + misses).load(FLOAT, lanes)
            least[0] = _lesser_or_nan(cost.ne(cost).select(nan_floor, cost), least[0])
        floors.at(misses).store(least[0])
    least = [code.constant(inf)]
    with code.loop(length - 1, carry=least) as back:
        floor = floors.at(length - 2 - back)
        least[0] = _lesser_or_nan(floor.load(), least[0])
        floor.store(least[0])


def _lesser_or_nan(u: Value, v: Value) -> Value:
    return u.ne(u).select(u, lesser(u, v))


def column_search_kernel(n_planes: int, are_few: bool, target: Target) -> Code:
    """kernel(state, visits, n_visits, queries, n_queries, lists, tables, *index): offer what may pass.

    The index is (columns, blocks, group_ends, order, n_bits, groups), and `visits` are numbers of blocks.
    While one is searched the next is fetched: all of it, or what the queries may need if they `are_few`.
    """
    code = Code(VOID, ARRAY, ARRAY, INT, ARRAY, INT, ARRAY, ARRAY, *[ARRAY] * 4, INT, INT)
    state, visits, n_visits, queries, n_queries, lists, tables = code.arguments[:7]
    columns, blocks, group_ends, order, n_bits, groups = code.arguments[7:]
    top = TopPairs(state)
    share = Value(code, code.builder.udiv((n_bits + n_queries).ir, n_queries.ir)) * COLUMN_WORDS
    with code.loop(n_visits) as visit:
        number = visits.at(visit).load(INT)
        following = visits.at((visit + 1).at_most(n_visits - 1)).load(INT)
        block, next_block = (columns.at(n * (n_bits + 1) * COLUMN_WORDS) for n in (number, following))
        kind, first_group, least_row = _fields(blocks, number, BLOCK_FIELDS)
        least_row = least_row.to_float()
        with code.loop(n_queries) as place:
            before, query, total, listed, table = _fields(queries, place, QUERY_FIELDS)
            costs, listed = tables.at(table + 1), lists.at(listed, INT32)
            floors = costs.at((groups + kind) * (total + 2))
            allowed = _allowed_misses(floors, total, before, least_row, top.bar(query))
            queries.at(place * len(QUERY_FIELDS)).store(allowed)
            if are_few:
                _fetch_listed(next_block, listed, (allowed + 2 * ROUND).at_most(total), allowed >= 0)
            else:
                with code.loop(share, COLUMN_WORDS) as word:
                    next_block.at(place * share + word).prefetch(to_write=False)
            with when(allowed >= 0):
                exists = block.at(n_bits * COLUMN_WORDS).load(INT, COLUMN_WORDS)
                planes, alive = count_down(block, listed, total, allowed, n_planes, exists)
                with _words_alive(planes, alive) as (word, survivors, counters):
                    # The bar may have fallen since the last word, as it does fast in the first block.
                    still = _allowed_misses(floors, total, allowed, least_row, top.bar(query))
                    with set_bits(survivors & _at_least(counters, allowed - still)) as bit:
                        misses = allowed - _counter(counters, bit)
                        row = number * BLOCK_ROWS + word * 64 + bit
                        group = step_while(first_group, 1, lambda g: group_ends.at(g).load(INT) <= row)
                        cost = costs.at(group * (total + 2) + misses).load()
                        top.offer(query, order.at(row).load(INT), cost)
    return code.finish()


def _allowed_misses(floors: Value, total: Value, guess: Value, least_row: Value, bar: Entry) -> Value:
    def fails(misses: Value) -> Value:
        return is_worse((floors.at(misses).load(), least_row), bar)

    return step_while(step_while(guess, 1, lambda misses: (misses < total) & ~fails(misses + 1)), -1, fails)


@contextmanager
def _words_alive(planes: list[Value], alive: Value) -> Iterator[tuple[Value, Value, list[Value]]]:
    """Repeat the body for each word that has a row alive, with its place, those rows, and its planes."""
    lanes = alive.lanes
    room = alive.code.stack((len(planes) + 1) * lanes)
    with when(any_bit(alive), likely=False):
        for place, bits in enumerate([alive, *planes]):
            room.at(place * lanes).store(bits)
        with set_bits(as_word(alive.ne(0))) as word:
            words = [room.at(place * lanes + word).load(INT) for place in range(len(planes) + 1)]
            yield word, words[0], words[1:]


def _at_least(planes: list[Value], least: Value) -> Value:
    """Bit-sliced comparison: a mask of the counters that are at least `least`, modulo 2^planes."""
    result = least.like(-1)
    for place, bits in enumerate(planes):
        result = ((least >> place) & 1).ne(0).select(result & bits, result | bits)
    return result


def _counter(planes: list[Value], bit: Value) -> Value:
    return sum((((bits >> bit) & 1) << place for place, bits in enumerate(planes)), bit.like(0))


def _fetch_listed(block: Value, listed: Value, count: Value, is_needed: Value) -> None:
    with when(is_needed & (count > 0)), block.code.loop(count, ROUND) as done:
        for step in range(ROUND):
            listed_column(block, listed, done + step).prefetch(to_write=False)


def _fields(records: Value, place: Value, names: tuple[str, ...]) -> list[Value]:
    return [records.at(place * len(names) + field).load(INT) for field in range(len(names))]
