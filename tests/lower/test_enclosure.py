"""Interval arithmetic, against the values that the kernels compute at points of the interval."""

from random import Random

import numpy as np

from simdsl.ir.functions import FUNCTIONS, SIN
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, NAN, ZERO, A, B, C, D
from simdsl.ir.tree import Node, number
from simdsl.lower.enclosure import enclose
from simdsl.runtime.dense.tile_scorer import score_counts

UNARY = ("neg", "abs", "sign", "not", *(name for name, row in FUNCTIONS.items() if row.slope))
BINARY = ("add", "mul", "div", "pow", "min", "max", "lt", "le", "gt", "ge", "eq", "ne", "and", "or")
LEAVES = (A, A, A, A, A, D, D, ZERO, number(2), number(3), -number(1), number(0.5), INF, NAN)


def tree(random, op, depth):
    count = 1 if op in UNARY else 2 if op in BINARY else 3
    ops = (*UNARY, *BINARY, "if", "if", "add", "mul")
    parts = (
        tree(random, random.choice(ops), depth - 1)
        if depth and random.random() < 0.5
        else random.choice(LEAVES)
        for _ in range(count)
    )
    return Node(FUNCTIONS.get(op) or Op(op), *parts)


def test_a_value_lies_in_its_enclosure():
    random, numbers = Random(0), np.random.default_rng(0)
    points = np.r_[0, 0, 1, -1, 2, 1e-200, 1e200, -1e200, 800, numbers.normal(size=12)]
    low, value, high = np.sort(numbers.choice(points, (3, 3000)), axis=0)
    tables = np.column_stack((value, low, high, numbers.choice(points, 3000)))
    trees = [tree(random, op, depth) for op in (*UNARY, *BINARY, "if") for depth in (0, 1, 1, 2, 2)]
    certain = 0
    # Many trees share one kernel, as compiling is what takes time.
    for start in range(0, len(trees), 15):
        verdict = ZERO
        for place, root in enumerate(trees[start : start + 15]):
            least, most, doubt = enclose(root, A, B, C)
            holds = Node(
                Op.AND,
                Node(Op.LE, least, root),
                Node(Op.LE, root, most),
                Node(Op.LT, Node(Op.ABS, root), INF),
            )
            verdict += Node(Op.IF, doubt, ZERO, Node(Op.IF, holds, number(1), number(100 * (place + 1))))
        verdicts = score_counts(verdict, tables)
        assert verdicts.max() < 100, trees[start + int(verdicts.max()) // 100 - 1]
        certain += verdicts.sum()
    assert certain > 0.4 * len(trees) * len(tables)


def test_a_function_that_turns_has_no_enclosure():
    assert enclose(Node(SIN, A) + D, A, B, C) is None
    assert enclose(Node(SIN, D) + A, A, B, C) is not None
