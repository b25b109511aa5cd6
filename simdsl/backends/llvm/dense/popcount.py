"""The tile kernel for count programs. It counts only a; the rest follow from the rows' totals."""

import numpy as np
from numpy.typing import NDArray

from simdsl.backends.llvm.code import BYTE, FLOAT, INT, TWO_52_BITS, Code, Value
from simdsl.backends.llvm.dense.tiles import Strips
from simdsl.backends.llvm.hypergeometric import prefetch_rows
from simdsl.backends.llvm.target import Target
from simdsl.ir.ops import Op
from simdsl.ir.symbols import DOT, X, Y
from simdsl.ir.tree import walk
from simdsl.lower.plan import Plan

_LOW_NIBBLES = 0x0F0F0F0F0F0F0F0F
_BREADTH = 2


def packed_width(n_bits: int, target: Target) -> int:
    """The 64-bit words that a row takes in a panel."""
    return -(-n_bits // 64) * (2 if target.popcount == "nibbles" else 1)


def pack_bits(rows: NDArray[np.uint8], panels: NDArray[np.float64], target: Target) -> None:
    """Fill panels with each row's total and its words. Lanes past the last row repeat it.

    Where bits are counted by looking up nibbles, the words are split here, once a row instead of once a pair.
    """
    n_panels, _, lanes = panels.shape
    padded = np.zeros((n_panels * lanes, -(-rows.shape[1] // 8) * 8), np.uint8)
    padded[: len(rows), : rows.shape[1]] = rows
    padded[len(rows) :] = padded[len(rows) - 1]
    words = padded.view(np.uint64)
    panels[:, 0] = np.bitwise_count(words).sum(axis=1, dtype=np.uint32).reshape(n_panels, lanes)
    words = words.reshape(n_panels, lanes, -1).transpose(0, 2, 1)
    if target.popcount == "nibbles":
        words = np.ascontiguousarray(words)
        words = np.concatenate((words, words >> 4), axis=1)
        words &= np.uint64(_LOW_NIBBLES)
    panels.view(np.uint64)[:, 1:] = words


def popcount_kernel(plan: Plan, target: Target) -> Code:
    """The kernel that `Strips` describes, for a plan from `count_plan` and panels from `pack_bits`."""
    strips = Strips(plan, target)
    code, lanes = strips.code, target.lanes
    # Counts are added as bytes for as long as a byte cannot overflow.
    run = {"words": 2**32, "nibbles": 255 // 4, "bytes": 255 // 8}[target.popcount]
    unit, units = (INT, lanes) if target.popcount == "words" else (BYTE, 8 * lanes)
    with strips.each() as x, strips.tiles(_BREADTH) as tile:
        cells = [(row, column, y) for row in range(lanes) for column, y in tile]
        # Rows of many different totals have more means than the cache holds.
        for table in (node.value for node in walk(plan.finish) if node.op is Op.LOOKUP):
            x_totals = [x.start.at(row).load() for row in range(lanes)]
            prefetch_rows(table.header.ctypes.data, x_totals, strips.share_before(tile[0][0]))
        # AVX2 has no conversion from 64-bit integers to floats.
        totals = [code.constant(TWO_52_BITS, INT, lanes)] * len(cells)
        with code.loop(strips.width, run, totals) as first:
            counts = [code.constant(0, unit, units)] * len(cells)
            with code.loop((strips.width - first).at_most(run), carry=counts) as offset:
                y_words = {y: y.entries(first + offset)[Y].cast("bitcast", INT) for _, y in tile}
                x_words = [x.entries(first + offset, row)[X].cast("bitcast", INT) for row in range(lanes)]
                for place, (row, _, y) in enumerate(cells):
                    both = (x_words[row] & y_words[y]).cast("bitcast", unit, units)
                    counts[place] += _popcount(both, target)
            for place, count in enumerate(counts):
                totals[place] += _widen(count, target)
        for (row, column, _), total in zip(cells, totals, strict=True):
            strips.total(DOT, row, column).store(total.cast("bitcast", FLOAT) - 2.0**52)
    return strips.code


def _popcount(bits: Value, target: Target) -> Value:
    if target.popcount != "nibbles":
        return bits.intrinsic("ctpop")
    table = bits.code.constants([(index % 16).bit_count() for index in range(bits.lanes)], BYTE)
    name = "llvm.x86.avx2.pshuf.b" if target.lanes == 4 else "llvm.x86.avx512.pshuf.b.512"
    return bits.code.call(name, bits.type, table, bits)


def _widen(counts: Value, target: Target) -> Value:
    """Add up the bytes of each 64-bit lane."""
    if target.popcount == "words":
        return counts
    words = counts.cast("bitcast", INT, target.lanes)
    if target.popcount == "nibbles":
        name = "llvm.x86.avx2.psad.bw" if target.lanes == 4 else "llvm.x86.avx512.psad.bw.512"
        return counts.code.call(name, words.type, counts, counts.like(0))
    words = (words & 0x00FF00FF00FF00FF) + ((words >> 8) & 0x00FF00FF00FF00FF)
    words += words >> 16
    return (words + (words >> 32)) & 0xFFFF
