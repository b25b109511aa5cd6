"""Programs built by hand, and a plain interpreter that says what they are worth."""

from fractions import Fraction
from functools import reduce

import numpy as np

from simdsl.data.bits import Bits
from simdsl.ir.functions import ATAN, EXP, FUNCTIONS, LOG, SIN, SQRT
from simdsl.ir.ops import Op
from simdsl.ir.symbols import DOT, IDENTICAL, INF, NAN, ONE, ZERO, A, B, C, D, N, X, Y
from simdsl.ir.tree import Node, fold, number

UFUNCS = {
    **{row: row.on_arrays for row in FUNCTIONS.values()},
    "add": np.add,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "neg": np.negative,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "sign": np.sign,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
}
# Unlike `reduce`, `accumulate` adds from first to last.
_RUNNING = {"sum": np.add.accumulate, "maximum": np.maximum.accumulate, "minimum": np.minimum.accumulate}


def interpret(program, x, y):
    """The program's value over the last axis, with the counts taken from x and y as 0/1."""
    x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    leaves = {"x": x, "y": y, "n": x.shape[-1], "pi": np.pi, "inf": np.inf, "nan": np.nan}

    def step(node, args):
        if node.op == Op.VARIABLE and node.value in "abcd":
            u, v = (x if node.value in "ab" else 1 - x), (y if node.value in "ac" else 1 - y)
            return (u * v).sum(axis=-1, keepdims=True)
        if not args:
            return np.float64(node.value if node.op == Op.NUMBER else leaves[node.value or node.op])
        if node.op in _RUNNING:
            return _RUNNING[node.op](np.broadcast_to(args[0], x.shape), axis=-1)[..., -1:]
        if node.op in (Op.IF, Op.RARE):
            return np.where(args[0] != 0, *args[1:])
        if node.op == Op.POW and node.args[1].value == 2:
            return args[0] * args[0]  # NumPy 2.0's power does not round a square correctly.
        ufunc = UFUNCS[node.op]
        return (ufunc(args[0]) if len(args) == 1 else reduce(ufunc, args)).astype(float)

    with np.errstate(all="ignore"):
        return np.broadcast_to(fold(program, step), (*x.shape[:-1], 1))[..., 0]


def interpret_matrix(program, x, y):
    return interpret(program, x[:, None], y[None])


def bits(dense):
    return Bits(np.packbits(dense, axis=1, bitorder="little"), dense.shape[1])


def total(term):
    return Node(Op.SUM, term)


def size(value):
    return Node(Op.ABS, value)


def root(value):
    return Node(SQRT, value)


def is_zero(value):
    return Node(Op.EQ, value, ZERO)


def ratio(top, bottom, otherwise=ZERO):
    return Node(Op.RARE, is_zero(bottom), otherwise, top / bottom)


_SQUARES, _LARGEST = total((X - Y) ** 2), Node(Op.MAXIMUM, size(X - Y))
_UNSAFE = Node(Op.OR, Node(Op.LT, _SQUARES, number(Fraction(1, 10**290))), Node(Op.EQ, _SQUARES, INF))
_RESCALED = Node(Op.IF, is_zero(_LARGEST), ZERO, _LARGEST * root(total(((X - Y) / _LARGEST) ** 2)))
DISTANCE = Node(Op.RARE, _UNSAFE, _RESCALED, root(_SQUARES))

_U, _V = (ratio(side, Node(Op.MAXIMUM, size(side))) for side in (X, Y))
_COSINE = ratio(total(_U * _V), root(total(_U**2) * total(_V**2)))
COSINE = Node(Op.RARE, IDENTICAL, ONE, Node(Op.MAX, -ONE, Node(Op.MIN, ONE, _COSINE)))


def _entropy(side):
    return Node(Op.RARE, is_zero(side), ZERO, side * Node(LOG, side * 2 / (X + Y)))


VECTOR_PROGRAMS = {
    "distance": DISTANCE,
    "cosine": COSINE,
    "gaussian": Node(EXP, -(DISTANCE**2) / 2),
    "dot": DOT,
    "manhattan": total(size(X - Y)),
    "chebyshev": _LARGEST,
    "bray_curtis": ratio(total(size(X - Y)), total(X + Y)),
    "canberra": total(ratio(size(X - Y), size(X) + size(Y))),
    "minkowski": total(size(X - Y) ** 3) ** number(Fraction(1, 3)),
    "jensen_shannon": total(_entropy(X) + _entropy(Y)) / 2,
    "nested": total((X - Y - total(X - Y) / N) ** 2),
    "asymmetric": Node(Op.MINIMUM, X * 2 - root(Y)) + total(Node(Op.MUL, number(3), X, Y)) / (total(Y) + 1),
    "sum_of_sides": total((X + root(Y)) ** 2),
    "one_side": total(X) + total(N) + total(ONE),
    "logic": total(Node(Op.AND, X, Node(Op.NOT, Y)) + Node(Op.SIGN, X - Y) * Node(Op.GE, X, Y)),
    "library": total(Node(SIN, X * Y)),
    "rare_term": total(Node(Op.RARE, is_zero(X), Node(EXP, Y / (DOT + 1)), X)),
    "identical_and": Node(
        Op.RARE, Node(Op.AND, IDENTICAL, Node(Op.GT, DOT, ONE)), -ONE, total(Node(Op.MAX, X, Y))
    ),
    "undefined": Node(Op.RARE, is_zero(total(X)), NAN, root(total(X - Y))),
}

JACCARD = ratio(A, Node(Op.ADD, A, B, C), ONE)
COUNT_PROGRAMS = {
    "jaccard": JACCARD,
    "phi": (A * D - B * C) / root(Node(Op.MUL, A + B, A + C, B + D, C + D)),
    "each_count": A + B * 2**12 + C * 2**24 + D * 2**36 - N,
    "constant": number(Fraction(1, 3)),
    "branch": Node(Op.RARE, is_zero(A), Node(LOG, B + 1) / Node(ATAN, C + 1), Node(EXP, -A / N)),
}


def numeric_rows(seed, n_rows, width):
    """Rows with zeros, among them an empty one and one that every table of this width shares."""
    rng = np.random.default_rng(seed)
    rows = rng.random((n_rows, width)) * (rng.random((n_rows, width)) < 0.8)
    rows[rng.integers(n_rows)] = 0
    rows[rng.integers(n_rows)] = np.random.default_rng(width).random(width)
    return rows


def binary_rows(seed, n_rows, width):
    """Rows from empty to full."""
    rng = np.random.default_rng(seed)
    return rng.random((n_rows, width)) < rng.permutation(np.linspace(0, 1, n_rows))[:, None]
