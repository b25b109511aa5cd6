"""Every engine gives each row of the tables the same value at zeros, infinities and NaN."""

import numpy as np
from numpy.testing import assert_allclose

from simdsl.backends.array_code.lambdified import to_function
from simdsl.ir.facts import ANY, Facts
from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.ops import MANY, Op
from simdsl.ir.symbols import NAN, ONE, ZERO, A, B, C, D
from simdsl.ir.tree import Node, number
from simdsl.lower.rounding import pass_nan_on
from simdsl.runtime.dense.tile_scorer import score_counts
from simdsl.runtime.recomputing import recompute
from tests.backends.programs import UFUNCS

EDGES = [0, 1, -1, 2, -0.5, np.inf, -np.inf, np.nan]


def test_engines_agree_with_ieee_754():
    operands = A / C, B / C, ONE  # With c = 1. Unlike a count, a quotient may be undefined.
    ops = [*(op for op in Op if op.meaning and op.arity), *FUNCTIONS.values()]
    arities = [1 if op in FUNCTIONS.values() else 2 if op.arity == MANY else op.arity for op in ops]
    trees = [Node(op, *operands[:arity]) for op, arity in zip(ops, arities, strict=True)]
    # d chooses the operation, so that they all share one kernel.
    program = NAN
    for k, tree in enumerate(trees):
        program = Node(Op.IF, Node(Op.EQ, D, number(k)), tree, program)
    program = pass_nan_on(program, Facts(dict.fromkeys((A, B, C), ANY))) + ZERO
    d, a, b, c = np.meshgrid(np.arange(len(ops), dtype=float), EDGES, EDGES, [1.0], indexing="ij")
    expected = np.empty(a.shape)
    with np.errstate(all="ignore"):
        for k, (op, arity) in enumerate(zip(ops, arities, strict=True)):
            expected[k] = (UFUNCS.get(op) or np.where)(*(a[k], b[k], 1)[:arity])
    expected[ops.index(Op.POW)][np.isnan(a[0]) | np.isnan(b[0])] = np.nan
    tables = np.stack([a, b, c, d], axis=-1).reshape(-1, 4)
    columns = dict(zip("abcd", tables.T[:, :, None], strict=True))
    assert_allclose(to_function(program, True)(*tables.T), expected.ravel(), rtol=1e-15)
    assert_allclose(score_counts(program, tables), expected.ravel(), rtol=1e-15)
    assert_allclose(recompute(program, columns).floats()[:, 0], expected.ravel(), rtol=1e-15)
