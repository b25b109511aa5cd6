"""Verdicts on `each`, `rank` and `cumsum`. Every witness is run through the measure itself."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

import simdsl as sd
from simdsl.ir.scans import has_scans
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.images import written_out

SPEARMAN = "each(correlation, rank(x))"
WASSERSTEIN = "sum(abs(cumsum(x/sum(x)) - cumsum(y/sum(y))))"
PATIENT = {"timeout": 120}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("each(dist, sqrt(x))", "metric"),
        ("sum(abs(cumsum(x - y)))", "metric"),
        ("each(dist, x^2)", "triangle"),
        ("each(jaccard, x > mean(x))", "normalized"),
        ("wasserstein", "triangle"),
        ("sqrt(wasserstein)", "euclidean"),
        (SPEARMAN, "symmetric"),
        (SPEARMAN, "psd"),
        (SPEARMAN, "scale_invariant"),
        (SPEARMAN, "replication_invariant"),
        ("sum((rank(x) - rank(y))^2)", "class_symmetric"),
        ("sum(abs(x - y)*rank(abs(x - y)))", "symmetric"),
    ],
)
def test_proved(text, name):
    assert sd.measure(text).check(name, **PATIENT).status == "proved"


@pytest.mark.parametrize(
    ("text", "name", "fails"),
    [
        ("each(dist, x^2)", "metric", lambda m, x, y: x != y and m(x, y) == 0),
        ("each(manhattan, x - mean(x))", "metric", lambda m, x, y: x != y and m(x, y) == 0),
        ("each(manhattan, rank(x))", "metric", lambda m, x, y: x != y and m(x, y) == 0),
        (SPEARMAN, "positive", lambda m, x, y: m(x, y) < 0),
        (WASSERSTEIN, "ignores_d", lambda m, x, y, z, t: m(x, y) != m(z, t)),
        ("each(cosine, rank(x))", "replication_invariant", lambda m, x, y, z, t: m(x, y) != m(z, t)),
        ("sum(x*cumsum(y))", "symmetric", lambda m, x, y: m(x, y) != m(y, x)),
        ("each(2 - soergel, x - 1)", "normalized", lambda m, x, y: m(x, y) > 1),
        ("each(2*jaccard, x - 1)", "normalized", lambda m, x, y: m(x, y) > 1),
    ],
)
def test_refuted_on_rows_that_the_measure_takes(text, name, fails):
    verdict = (m := sd.measure(text)).check(name, **PATIENT)
    assert verdict.status == "refuted"
    assert fails(m, *([float(u) for u in row] for row in verdict.witness))


def test_a_filled_in_value_can_make_rows_equal():
    verdict = sd.measure("each(manhattan, defined(sqrt(x), 0))").check("metric", defined_only=True, **PATIENT)
    assert verdict.status == "refuted"


def test_rows_of_bits_keep_their_order():
    verdict = (m := sd.measure("sum(x*cumsum(y))")).check("symmetric", domain="binary", **PATIENT)
    x, y = verdict.witness
    assert m(x, y) != m(y, x)


def test_the_scope_names_the_rows_that_have_an_image():
    m = sd.measure("each(dist, sqrt(x))")
    assert "sqrt(x) is finite" in m.check("symmetric", **PATIENT).scope
    assert (
        "defined(cumsum(x/sum(x))) is finite" in sd.measure("wasserstein").check("positive", **PATIENT).scope
    )
    assert "finite" not in m.check("symmetric", domain="nonnegative", **PATIENT).scope


@pytest.mark.parametrize(
    ("text", "interval"),
    [("spearman", "[-1, 1]"), ("presence(jaccard) + cosine", "[-1, 2]"), ("cao", "[0, inf)")],
)
def test_ends_are_tight(text, interval):
    assert str(sd.measure(text).range(**PATIENT)) == interval


def test_an_end_that_no_pair_has_is_not_tight():
    found = sd.measure("presence(jaccard) + presence(1 - jaccard) + 0*each(dist, abs(x))").range(**PATIENT)
    assert not any(tight and end != 1 for end, tight in zip(found, found.tight, strict=True))


def test_bounds_hold_on_a_grid():
    grid = np.array(list(product(range(-1, 2), repeat=3)))
    for text, ends in ((SPEARMAN, (-1, 1)), ("sum(x*rank(x - y))", (-np.inf, np.inf))):
        found, values = sd.measure(text).range(**PATIENT), sd.measure(text).pairwise(grid)
        assert (float(found.low), float(found.high)) == ends
        assert ends[0] <= values.min() <= values.max() <= ends[1]


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("each(dist, 2*x) == 2*dist", "proved"),
        ("sum((rank(x) - rank(y))^2) == each(sum((x - y)^2), rank(x))", "proved"),
        ("each(dist, x^2) <= dist", "refuted"),
        ("each(dot, rank(x)) <= dot", "refuted"),
        ("sum(x*rank(y)) == swap(sum(x*rank(y)))", "refuted"),
    ],
)
def test_comparisons(claim, status):
    assert sd.prove(claim, **PATIENT).status == status


@pytest.mark.parametrize(
    "text", ["each(var(x - y)/var(x), rank(x))", "each(sum(x*y^2), rank(1 - x) + rank(x*0))"]
)
def test_ranks_of_bits_are_written_in_the_counts(text):
    m, rows = sd.measure(text), np.array(list(product((0, 1), repeat=3)))
    [plain] = written_out([m.tree], Setting("binary"))
    assert not has_scans(plain)
    found, expected = (u.pairwise(rows, engine="numpy") for u in (sd.measure(str(plain)), m))
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_failed_baseline_is_shown_on_the_transformed_rows():
    verdict = sd.measure("each(a, x < 1)").check("constant_baseline", **PATIENT)
    assert verdict.status == "refuted"
    assert "x < 1" in str(verdict).split("Witness")[1]


def test_ranks_of_repeated_positions():
    x, y = [3, 1, 1, 2], [0, 5, 2, 2]
    expected = stats.rankdata(x * 3) @ stats.rankdata(y * 3)
    assert sd.measure("repeated(sum(rank(x)*rank(y)), 3)")(x, y) == expected


@pytest.mark.parametrize("name", ["class_symmetric", "replication_invariant", "constant_baseline"])
def test_tables_of_counts_do_not_tell_a_running_sum(name):
    with pytest.raises(sd.FormulaError, match="cumsum reads their order"):
        sd.measure(WASSERSTEIN).check(name)
