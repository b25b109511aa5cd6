"""Kernels that rule pairs out by a float32 matrix product. lower/screening.py bounds its error."""

from functools import reduce
from math import inf

from llvmlite import ir

from simdsl.backends.llvm.code import ARRAY, FLOAT, INT, VOID, Code, Value
from simdsl.backends.llvm.control import greater, lesser, when
from simdsl.backends.llvm.dense.tiles import PANEL_MULTIPLE, Panel
from simdsl.backends.llvm.emit import Emitter
from simdsl.backends.llvm.search.top_pairs import TopPairs
from simdsl.backends.llvm.target import Target
from simdsl.ir.symbols import N
from simdsl.lower.screening import LEAST, MOST, RELATIVE_ERROR, X_LENGTH, Y_LENGTH, Screen

_FLOAT32 = ir.FloatType()


def float32_kernel(target: Target) -> Code:
    """kernel(vectors, n_panels, panel_length, width, centre, floats, sizes): one side of the product.

    `vectors` is where the vector feature starts in the first panel. `floats` gets it less the centre, with a
    row for each entry. `sizes` gets the sums of its squares, and then its lengths.
    """
    code, lanes = Code(VOID, ARRAY, INT, INT, INT, ARRAY, ARRAY, ARRAY), target.lanes
    vectors, n_panels, panel_length, width, centre, floats, sizes = code.arguments
    rows = n_panels * lanes
    with code.loop(rows, lanes) as row:
        squares = [code.constant(0, FLOAT, lanes)]
        with code.loop(width, carry=squares) as k:
            entry = vectors.at(row * panel_length + k * lanes).load(FLOAT, lanes)
            entry -= centre.at(k).load().splat(lanes)
            floats.at(k * rows + row, _FLOAT32).store(entry.cast("fptrunc", _FLOAT32))
            squares[0] += entry * entry
        length = squares[0].intrinsic("sqrt") + 2.0**-50
        sizes.at(row).store(squares[0])
        sizes.at(rows + row).store((length < 2.0**60).select(length, inf))
    return code.finish()


def screen_kernel(screen: Screen, target: Target) -> Code:
    """kernel(state, products, width, first_row, *x, *y): offer the least cost of each pair.

    Each side is (panels, sizes, rows, padded rows). `products` has a row for each padded row of x.
    """
    code, lanes = Code(VOID, ARRAY, ARRAY, INT, INT, *[ARRAY, ARRAY, INT, INT] * 2), target.lanes
    state, products, width, first_row = code.arguments[:4]
    (x, x_sizes, x_rows, x_padded), (y, y_sizes, y_rows, y_padded) = code.arguments[4:8], code.arguments[8:]
    top, plan, stretch = TopPairs(state), screen.plan, PANEL_MULTIPLE * lanes
    with code.loop(x_rows) as query:
        panel = Panel(x.at((query & -lanes) * (width + len(plan.x.scalars))), plan.x, width, lanes)
        x_squares, x_length = (x_sizes.at(place).load().splat(lanes) for place in (query, x_padded + query))
        known = {N: width.to_float().splat(lanes), X_LENGTH: x_length}
        of_query = Emitter(code, lanes, {**known, **panel.scalars(query & (lanes - 1))})
        of_query.number(RELATIVE_ERROR / 2)

        def estimate(row: Value) -> Value:
            product = products.at(query * y_padded + row, _FLOAT32).load(_FLOAT32, lanes).cast("fpext", FLOAT)
            if not screen.subtracts:
                return product
            return product.times_plus(-2, x_squares + y_sizes.at(row).load(FLOAT, lanes))

        def least_cost(*rows: Value) -> Value:
            """Of all these vectors of rows. A NaN estimate may be lost, but not its infinite length."""
            estimates = list(map(estimate, rows))
            lengths = [y_sizes.at(y_padded + row).load(FLOAT, lanes) for row in rows]
            known = {LEAST: reduce(lesser, estimates), MOST: reduce(greater, estimates)}
            known |= Panel(y.at(rows[0] * (width + len(plan.y.scalars))), plan.y, width, lanes).scalars()
            return of_query.within({**known, Y_LENGTH: reduce(greater, lengths)}).number(screen.least_cost)

        if plan.y.scalars:
            top.sift(query, first_row, y_rows, lanes, 2, least_cost)
        else:
            # The formula knows a row only by the estimate, so one bound serves several rows.
            with code.loop(y_rows, stretch) as first:
                together = least_cost(*(first + place for place in range(0, stretch, lanes)))
                with when((together <= top.bar(query)[0].splat(lanes)).any(), likely=False):
                    count = (y_rows - first).at_most(stretch)
                    top.sift(query, first_row + first, count, lanes, 2, lambda row: least_cost(first + row))
    return code.finish()
