"""Every kernel against the plain interpreter."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from simdsl.ir.functions import LOG
from simdsl.ir.ops import Op
from simdsl.ir.symbols import DOT, IDENTICAL, ONE, A, B, X, Y
from simdsl.ir.tree import Node, number
from simdsl.lower.plan import make_plan
from simdsl.runtime.dense.dense_task import single_pair
from simdsl.runtime.dense.tile_scorer import VectorScorer
from tests.backends.drivers import native, paired, pairwise
from tests.backends.programs import (
    COSINE,
    COUNT_PROGRAMS,
    DISTANCE,
    JACCARD,
    VECTOR_PROGRAMS,
    binary_rows,
    bits,
    interpret,
    interpret_matrix,
    numeric_rows,
    total,
)


def matrix(program, x, y):
    x, y = np.array(x, float), np.array(y, float)
    return pairwise(native(program), x, y)


@pytest.mark.parametrize("name", VECTOR_PROGRAMS)
def test_vector_programs_on_ragged_sizes(name):
    program = VECTOR_PROGRAMS[name]
    for n_x, n_y, width in [(1, 1, 1), (5, 27, 3), (9, 500, 7), (7, 13, 33), (5, 53, 1030)]:
        x, y = numeric_rows(1, n_x, width), numeric_rows(2, n_y, width)
        assert_allclose(matrix(program, x, y), interpret_matrix(program, x, y), rtol=1e-11, atol=1e-14)


@pytest.mark.parametrize("name", VECTOR_PROGRAMS)
def test_matrix_as_written_listed_pairs_and_single_pair_round_alike(name):
    program, x, y = VECTOR_PROGRAMS[name], numeric_rows(1, 11, 45), numeric_rows(2, 11, 45)
    expected = pairwise(lambda x, y: VectorScorer(program, x, y, as_written=True), x, y)
    assert_array_equal(paired(native(program), x, y), expected.diagonal())
    assert_array_equal([[single_pair(program)(u, v) for v in y] for u in x], expected)


@pytest.mark.parametrize("name", COUNT_PROGRAMS)
def test_count_programs_on_ragged_sizes(name):
    program = COUNT_PROGRAMS[name]
    # Full rows of 4,100 bits would overflow the byte counters if they ran too long.
    for n_x, n_y, width in [(1, 1, 1), (5, 27, 7), (9, 500, 64), (13, 13, 166), (6, 9, 4100)]:
        x, y = binary_rows(1, n_x, width), binary_rows(2, n_y, width)
        scorer = native(program)
        found = pairwise(scorer, bits(x), bits(y))
        assert_allclose(found, interpret_matrix(program, x, y), rtol=1e-15)
        assert_array_equal(paired(scorer, bits(x), bits(y[:n_x])), found.diagonal())
        assert_array_equal([single_pair(program)(x[-1], row) for row in y], found[-1])


def random_tree(rng, depth, in_term):
    if depth == 0:
        leaves = [X, Y, X, Y] if in_term else [DOT, total(X), total(Y), IDENTICAL]
        return rng.choice([*leaves, number(Fraction(int(rng.integers(-2, 5)), 2))])
    arities = {"add": 3, "mul": 2, "min": 2, "max": 3, "lt": 2, "eq": 2, "and": 2, "or": 2, "not": 1}
    arities |= {"neg": 1, "abs": 1, "sign": 1, "if": 3, "rare": 3, "sum": 1, "maximum": 1, "minimum": 1}
    op = Op(rng.choice([*arities, "rare", "sum", "sum"]))
    in_term = in_term or op in (Op.SUM, Op.MAXIMUM, Op.MINIMUM)
    return Node(op, *(random_tree(rng, depth - 1, in_term) for _ in range(arities[op])))


@pytest.mark.parametrize("seed", range(30))
def test_random_programs_are_exact_on_small_integers(seed):
    rng = np.random.default_rng(seed)
    program = random_tree(rng, 4, False) + total(random_tree(rng, 2, True) ** 2)
    rows = rng.integers(-1, 3, (9, 40 if seed % 2 else 3)).astype(float)
    assert_array_equal(matrix(program, rows, rows), interpret_matrix(program, rows, rows))


@pytest.mark.parametrize("width", [1, 64, 1024])
def test_distances_neither_cancel_nor_overflow(width):
    def distance(u, v):
        return matrix(DISTANCE, [[u] * width], [[v] * width]).item() / width**0.5

    assert distance(1700000000, 1700000003) == 3
    assert distance(3e200, -1e200) == pytest.approx(4e200, rel=1e-15)
    assert distance(3e-200, 1e-200) == pytest.approx(2e-200, rel=1e-15, abs=0)
    assert distance(0.1, 0.1) == 0


@pytest.mark.parametrize("offset", [1, 10, 20, 30, 100, 1e4, 1e8])
def test_expanded_squares_keep_nine_digits_at_any_offset(offset):
    x = np.random.default_rng(0).random((20, 300)) + offset
    program = total((X - Y) ** 2)
    assert_allclose(matrix(program, x, x), interpret_matrix(program, x, x), rtol=1e-10)


def test_identical_rows_are_found_without_a_pass_over_each_pair():
    assert len(make_plan(COSINE, True).reductions) == 1
    # A negative zero is equal; a difference that the checksum absorbs is not; nor may overflow hide equality.
    rows = [[0.0, 1e30, 1], [-0.0, 1e30, 1], [0, 1e30, 2], [1.7e308] * 3]
    expected = [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    assert_array_equal(matrix(IDENTICAL, np.tile(rows, 30), np.tile(rows, 30)), expected)


def test_logarithms_of_ratios_are_split_only_where_that_is_safe():
    x, y = 0.1 + numeric_rows(1, 6, 40), 0.1 + numeric_rows(2, 6, 40)
    x[:2, 0], y[:2, 0], x[2, 1], y[2, 1] = -1, -2, 0, 0
    logarithm = Node(LOG, X / Y)
    assert make_plan(total(logarithm), True).x.vectors == (Node(LOG, X),)
    for term in (logarithm, Node(Op.GT, logarithm, ONE), Node(Op.IF, Node(Op.LT, logarithm, ONE), X, Y)):
        assert_allclose(matrix(total(term), x, y), interpret_matrix(total(term), x, y), rtol=1e-12)


def test_products_that_cancel_are_not_contracted():
    x = np.random.default_rng(0).random((6, 64))
    assert not matrix(total(X * Y - Y * X), x, x[::-1]).any()


def test_deep_programs_need_no_recursion():
    program = A
    for level in range(1500):
        program = Node(Op.RARE, Node(Op.EQ, B, number(level)), ONE, program + 1)
    x, y = binary_rows(1, 3, 9), binary_rows(2, 4, 9)
    assert_array_equal(pairwise(native(program), bits(x), bits(y)), interpret_matrix(program, x, y))


def test_rows_too_long_for_panels():
    x = numeric_rows(1, 3, 2**17 + 5)
    program = VECTOR_PROGRAMS["manhattan"]
    assert_array_equal(matrix(program, x, x), interpret_matrix(program, x, x))
    x = np.array([[False], [True]]).repeat(2**23 + 70, axis=1)
    x[0, :1000] = True
    share = 1000 / x.shape[1]
    assert_array_equal(pairwise(native(JACCARD), bits(x)), [[1, share], [share, 1]])


def test_a_block_writes_only_its_own_place():
    x, y, scorer = numeric_rows(1, 20, 5), numeric_rows(2, 600, 5), native(DISTANCE)
    out, expected = np.full((2, 20, 600), -1.0)
    scorer(x, y).block(slice(3, 10), slice(7, 498), out[3:10, 7:498])
    expected[3:10, 7:498] = interpret_matrix(DISTANCE, x[3:10], y[7:498])
    assert_array_equal(out, expected)


def test_positions_beyond_the_rows_never_reach_a_kernel():
    scorer = native(DISTANCE)(np.ones((3, 2)), np.ones((3, 2)))
    with pytest.raises(IndexError):
        scorer.pairs(np.array([3]), np.array([0]))
    with pytest.raises(ValueError, match="block"):
        scorer.block(slice(3, 5), slice(0, 3), np.empty((2, 3)))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, float])
def test_single_pair_of_bits(dtype):
    x, y = np.array([[1, 1, 0, 0, 1], [1, 0, 1, 0, 1]], dtype)
    assert single_pair(JACCARD)(x, y) == 0.5


def test_single_pair_follows_strides():
    x, y = np.asfortranarray(numeric_rows(1, 5, 9))[[0, 3]].T.copy().T
    assert single_pair(DISTANCE)(x[::-2], y[::2]) == interpret(DISTANCE, x[::-2], y[::2])


@pytest.mark.parametrize("program", [JACCARD, VECTOR_PROGRAMS["logic"]], ids=["counts", "vectors"])
def test_single_pair_declines_all_that_it_cannot_vouch_for(program):
    good = np.array([1.0, 0, 1])
    others = [None, 1.0, "101", [1, 0, 1], good[:2], good[None], np.array(1.0), np.ma.array(good), good[:0]]
    others += [good.astype(kind) for kind in ("f4", ">f8", "O", "c16")]
    others += [np.array([1, 0, bad]) for bad in (np.nan, np.inf, -np.inf)]
    if program is JACCARD:
        others += [np.array([1, 0, 2], kind) for kind in ("u1", "i8", "f8")] + [np.array([1, 0, 0.5])]
    run = single_pair(program)
    assert not np.isnan(run(good, good))
    for other in others:
        assert np.isnan([run(good, other), run(other, good)]).all()
        assert np.isnan(run(other, other)) or other.shape == (2,)
