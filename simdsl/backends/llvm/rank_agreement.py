"""Counts how two rankings of m rows agree, in O(m log m), with a Fenwick tree."""

from simdsl.backends.llvm.code import ARRAY, INT, VOID, Code, Value
from simdsl.backends.llvm.control import while_
from simdsl.backends.llvm.target import Target


def agreement_kernel(_: Target) -> Code:
    """kernel(orders, firsts, seconds, n_levels, room, balances, n_queries, m).

    A query's balance is its concordant pairs, less the discordant, plus those that both rankings tie.
    """
    code = Code(VOID, ARRAY, ARRAY, ARRAY, ARRAY, ARRAY, ARRAY, INT, INT)
    orders, firsts, seconds, n_levels, room, balances, n_queries, m = code.arguments
    # Histograms of the second ranking's levels over the rows so far: one of prefix sums, and a plain one.
    tree, equal = room, room.at(m + 1)

    def tied_run(start: Value, balance: Value) -> tuple[Value, Value]:
        """Query the tree for each row of a tie in the first ranking, and only then insert those rows."""
        tied, run = _get(first, _get(order, start)), [start, balance]

        def is_tied() -> Value:
            is_inside = run[0] < m
            return is_inside & _get(first, _get(order, is_inside.select(run[0], start))).eq(tied)

        with while_(code, run, is_tied):
            level = _get(second, _get(order, run[0]))
            below = [level, code.integer(0)]
            with while_(code, below, lambda: below[0] > 0):
                below[:] = below[0] & (below[0] - 1), below[1] + _get(tree, below[0])
            # below - above = 2 below + equal - start. `equal` includes this run, which adds the joint ties.
            run[:] = run[0] + 1, run[1] + 2 * below[1] + _get(equal, level) - start
            _count(equal, level)
        with code.loop(run[0] - start) as offset:
            node = [_get(second, _get(order, start + offset)) + 1]
            with while_(code, node, lambda: node[0] < levels):
                _count(tree, node[0])
                node[0] = (node[0] | (node[0] - 1)) + 1
        return run[0], run[1]

    with code.loop(n_queries) as query:
        order, first, second = (lines.at(query * m) for lines in (orders, firsts, seconds))
        levels = _get(n_levels, query)
        with code.loop(levels + 1) as level:
            tree.at(level).store(code.integer(0))
            equal.at(level).store(code.integer(0))
        state = [code.integer(0), code.integer(0)]
        with while_(code, state, lambda: state[0] < m):
            state[:] = tied_run(*state)
        balances.at(query).store(state[1])
    return code.finish()


def _get(array: Value, place: Value) -> Value:
    return array.at(place).load(INT)


def _count(array: Value, place: Value) -> None:
    array.at(place).store(_get(array, place) + 1)
