"""Kernels that search blocks of bit columns whose rows are sorted by their totals.

Rows of one total are a *group*, and blocks that hold the same groups are of one *kind*. Against one query, a
group's cost depends only on the *misses*: how many of the query's columns a row lacks. So each total that a
query has gets a table, with a line of total + 2 floats for each group and then for each kind:

- a group's line holds its cost for 0, 1, ... misses, from the second float on;
- a kind's line holds the *floors*: the least cost of its groups with that many misses or more. The first
  float, for -1 misses, is NaN, as is a floor over a pair that is undefined. A NaN passes any bar.

Floors never fall as misses grow, whatever the formula. So a bar allows some number of misses and no more.
"""

from math import inf, nan

from simdsl.language.tree import Node
from simdsl.native.bit_columns import BLOCK_ROWS, COLUMN_WORDS, any_bit, count_down, score_of
from simdsl.native.code import FLOAT, INT, INT32, POINTER, VOID, Code, Value
from simdsl.native.control import set_bits, step_while, when
from simdsl.native.selection import Selection, as_word, is_worse
from simdsl.native.target import Target

QUERY_FIELDS = ("number", "total", "list", "table", "allowed")
"""The words of a query. `allowed` starts at 0, and carries the allowed misses from block to block."""
BLOCK_FIELDS = ("kind", "group", "least_row")


def table_kernel(program: Node, target: Target) -> Code:
    """kernel(x_totals, count, y_totals, groups, kinds, n_kinds, n, sign, nan_floor, tables).

    `kinds` holds the first and the last group of each. The tables follow one another, with a vector to spare.
    """
    code, lanes = (
        Code(VOID, POINTER, INT, POINTER, INT, POINTER, INT, FLOAT, FLOAT, FLOAT, POINTER),
        target.lanes,
    )
    x_totals, count, y_totals, groups, kinds, n_kinds, n, sign, nan_floor, tables = code.arguments
    line, n = [tables], n.splat(lanes)
    with code.loop(count, carry=line) as place:
        total, table = x_totals.at(place).load(INT), line[0]
        x_total, length = total.cast("sitofp", FLOAT).splat(lanes), total + 2
        with code.loop(groups, carry=line) as group:
            y_total = y_totals.at(group).load(INT).cast("sitofp", FLOAT).splat(lanes)
            most, least = _lesser(x_total, y_total), _greater(x_total + y_total - n, n.like(0))
            a = [x_total - code.constants(range(lanes), INT).cast("sitofp", FLOAT)]
            with code.loop(total + 1, lanes, a) as misses:
                # A count that cannot occur takes the value of the nearest that can.
                score = score_of(program, _greater(_lesser(a[0], most), least), x_total, y_total, n)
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


def _lesser(u: Value, v: Value) -> Value:
    return (u < v).select(u, v)


def _greater(u: Value, v: Value) -> Value:
    return (u > v).select(u, v)


def _lesser_or_nan(u: Value, v: Value) -> Value:
    return u.ne(u).select(u, _lesser(u, v))


def column_search_kernel(n_planes: int, target: Target) -> Code:
    """kernel(state, visits, n_visits, queries, n_queries, lists, tables, *index): offer what may pass.

    The index is (columns, n_bits, blocks, groups, group_ends, order), and `visits` are numbers of blocks.
    """
    code = Code(
        VOID,
        POINTER,
        POINTER,
        INT,
        POINTER,
        INT,
        POINTER,
        POINTER,
        POINTER,
        INT,
        POINTER,
        INT,
        *[POINTER] * 2,
    )
    state, visits, n_visits, queries, n_queries, lists, tables = code.arguments[:7]
    columns, n_bits, blocks, groups, group_ends, order = code.arguments[7:]

    selection, lanes = Selection(state), COLUMN_WORDS
    room = code.stack((n_planes + 1) * lanes)
    with code.loop(n_visits) as visit:
        number = visits.at(visit).load(INT)
        block = columns.at(number * (n_bits + 1) * COLUMN_WORDS)
        kind, first_group, least_row = _fields(blocks, number, BLOCK_FIELDS)
        least_row = least_row.cast("sitofp", FLOAT)
        with code.loop(n_queries) as place:
            query, total, listed, table, before = _fields(queries, place, QUERY_FIELDS)
            costs, bar = tables.at(table + 1), selection.bar(query)
            floors = costs.at((groups + kind) * (total + 2))

            def fails(misses: Value) -> Value:
                return is_worse((floors.at(misses).load(), least_row), bar)

            allowed = step_while(before, 1, lambda misses: (misses < total) & ~fails(misses + 1))
            allowed = step_while(allowed, -1, fails)
            queries.at((place + 1) * len(QUERY_FIELDS) - 1).store(allowed)
            with when(allowed >= 0), code.loop(COLUMN_WORDS, lanes) as first:
                exists = block.at(n_bits * COLUMN_WORDS + first).load(INT, lanes)
                planes, alive = count_down(
                    block.at(first), lists.at(listed, INT32), total, allowed, n_planes, exists
                )
                with when(any_bit(alive), likely=False):
                    for plane, bits in enumerate([*planes, alive]):
                        room.at(plane * lanes).store(bits)
                    with (
                        set_bits(as_word(alive.ne(0))) as word,
                        set_bits(room.at(n_planes * lanes + word).load(INT)) as bit,
                    ):
                        misses = allowed
                        for plane in range(n_planes):
                            misses -= ((room.at(plane * lanes + word).load(INT) >> bit) & 1) << plane
                        row = number * BLOCK_ROWS + (first + word) * 64 + bit
                        group = step_while(
                            first_group, 1, lambda group: group_ends.at(group).load(INT) <= row
                        )
                        selection.offer(
                            query, order.at(row).load(INT), costs.at(group * (total + 2) + misses).load()
                        )
    return code.finish()


def _fields(records: Value, place: Value, names: tuple[str, ...]) -> list[Value]:
    return [records.at(place * len(names) + field).load(INT) for field in range(len(names))]
