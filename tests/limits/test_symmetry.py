"""Formulas that are symmetric as written, but not at their limits."""

import dask.array as da
import numpy as np
import pytest

import simdsl as sd
from simdsl.ir.float_arrays import FloatArrays
from simdsl.ir.ops import Op
from simdsl.ir.tree import parameters_of, variable
from simdsl.limits.symmetry import is_symmetric
from simdsl.lower.view_symmetry import is_symmetric_at_limits
from tests.laws.laws import ENGINES

SEVEN_NINE = "p/(p+q) where p = sum(abs(x-7))*sum(abs(y-7)), q = sum(abs(x-9))*sum(abs(y-9))"
MANY_ATOMS = " + ".join(f"sum(min(x, {k}*y)) + sum(min({k}*x, y))" for k in range(2, 21))
RATIOS = "p/(p+r) + q/(q+s) where "
STEPS = RATIOS + "p=sum(x>4), q=sum(y>4), r=sum(y<4), s=sum(x<4)"
SIZES = RATIOS + "p=sum(abs(1-x)), q=sum(abs(1-y)), r=sum(abs(y)), s=sum(abs(x))"


@pytest.mark.parametrize("view", ["{}", "on({}, 0, 1)", "weighted({}, w)", "skip_missing({})"])
@pytest.mark.parametrize(
    ("text", "X", "there", "back"),
    [
        (SEVEN_NINE, [[7, 7], [9, 9]], 0, 1),
        (STEPS, [[1, 2], [4, 5]], 1 / 3, 4 / 3),
        (SIZES, [[1, 1], [0, 0]], 0.5, 1.5),
    ],
)
def test_each_cell_is_its_own_pairs_value(view, text, X, there, back):
    m = sd.measure(view.format(f"({text})"), **({"w": [1, 1]} if "w)" in view else {}))
    assert (m(*X), m(*X[::-1])) == pytest.approx((there, back))
    assert sd.measure(f"swap({m})", **m.parameters)(*X) == pytest.approx(back)
    for rows in (np.array(X, float), np.array([*X, [0.5, 3]])):
        lazy = m.pairwise(da.from_array(rows, chunks=(1, 2))).compute() if view == "{}" else None
        for matrix in (*(m.pairwise(rows, engine=engine) for engine in ENGINES), lazy):
            assert matrix is None or (matrix[0, 1], matrix[1, 0]) == pytest.approx((there, back))


def test_a_join_whose_limit_takes_sides_is_not_mirrored():
    parts = "p = on(min(x), 0), q = on(min(y), 0), r = on(sum(x), 1), s = on(sum(y), 1), t = on(dot, 1)"
    m = sd.measure(f"(p*r + q*s)/(p*t + q*t) where {parts}")
    assert m.pairwise([[0, 1], [0, 4], [1, 1]])[:2, :2].tolist() == [[1, 1], [1 / 4, 1 / 4]]


def test_the_pairs_that_take_no_limit_stay_exactly_symmetric():
    X = np.vstack([np.random.default_rng(0).random((30, 2)) * 9, [[7, 7], [9, 9]]])
    matrix = sd.measure(f"0.1*sum(x) + 0.3*dot + 0.1*sum(y) + {SEVEN_NINE}").pairwise(X)
    assert np.argwhere(matrix != matrix.T).tolist() == [[30, 31], [31, 30]]


def test_where_a_part_is_defined_counts_for_that_part():
    m = sd.measure("defined(0*log(b), 1) + 0*log(c)")
    assert (m.from_counts(1, 1, 0, 0), m.from_counts(1, 0, 1, 0), m([1, 1], [1, 0])) == (0, 1, 0)


def test_the_symmetric_entries_keep_the_shortcut():
    entries = (entry for entry in sd.catalog.names.values() if entry.kind != "transfer")
    trees = {sd.measure(entry).tree: entry.name for entry in entries}
    plain = [tree for tree in trees if not parameters_of(tree) and "x" in tree.reads and tree.op != Op.VIEW]
    assert [trees[tree] for tree in plain if is_symmetric(tree) and not is_symmetric_at_limits(tree)] == []


def test_provers_see_that_a_limit_takes_sides():
    m = sd.measure(SEVEN_NINE)
    for verdict in (sd.prove(f"swap(S) == S where S = ({SEVEN_NINE})"), m.check("symmetric")):
        assert verdict.status == "refuted"
        assert {m(*verdict.witness), m(*verdict.witness[::-1])} == {0, 1}
    assert sd.equivalent(f"swap({SEVEN_NINE})", m).status != "proved"
    assert sd.prove("swap(S) == 1 - S where S = sum(x)/sum(x + y)", domain="nonnegative").status == "proved"


@pytest.mark.parametrize(
    ("symmetric", "near_miss"),
    [
        ("sum(cosh(x - y))", "sum(sinh(x - y))"),
        ("sum((x - y)*log2(x/y))", "sum((x - y)*log1p(x/y))"),
        (MANY_ATOMS, f"{MANY_ATOMS} + sum(min(x, 20*y))"),
    ],
    ids=["parity", "logarithm", "more atoms than the first ring has"],
)
def test_normal_forms_agree_with_the_values(symmetric, near_miss):
    x, y = np.random.default_rng(0).random((2, 5)) * [[1], [50]]
    for text, expected in ((symmetric, True), (near_miss, False)):
        tree = sd.measure(text).tree
        there, back = (FloatArrays({variable("x"): u, variable("y"): v})(tree) for u, v in ((x, y), (y, x)))
        assert is_symmetric(tree) == np.allclose(there, back) == expected
