"""`at` round a measure with views, against that measure on rows that NumPy has changed."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import simdsl as sd
from tests.views.reference import assert_every_way, every_way, from_source

ROWS = np.array([[0, 2, 1, 3], [1, 1, 0, 2], [4, 0, 2, 1], [2, 3, 5, 0], [1, 2, 2, 2.5]])
WEIGHTS = [1, 2, 0, 3]
CHANGES = {
    "x=2*x": lambda x, y: (2 * x, y),
    "x=x + 1, y=sqrt(y)": lambda x, y: (x + 1, np.sqrt(y)),
    "x=y, y=x^2": lambda x, y: (y, x**2),
    "x=(x + y)/2": lambda x, y: ((x + y) / 2, y),
    "y=max(x)": lambda x, y: (x, np.full_like(x, x.max())),
    "y=x": lambda x, y: (x, x),
}


def by_pairs(score, rows=ROWS):
    return np.array([[score(x, y) for y in rows] for x in rows])


@pytest.mark.parametrize("changes", CHANGES)
def test_the_measure_is_fitted_on_the_data_and_scores_the_new_rows(changes):
    inner = "standardized(dist) + presence(b)"
    own = sd.measure(inner).fit(ROWS)
    measure = sd.measure(f"at({inner}, {changes})").fit(ROWS)
    expected = by_pairs(lambda x, y: own(*CHANGES[changes](x, y)))
    assert_every_way(measure, ROWS, expected)
    np.testing.assert_allclose(measure.pairwise(ROWS), expected, atol=1e-12)
    np.testing.assert_allclose(measure.pairwise(csr_array(ROWS)), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("formula", "same"),
    [
        ("at(presence(jaccard), x=x - 1)", "at(jaccard, x=x > 1, y=y > 0)"),
        ("swap(at(presence(b), x=x - 1))", "sum((y > 1)*(x <= 0))"),
        ("itself(at(presence(c), x=x - 1))", "sum((x > 0)*(x <= 1))"),
        ("at(at(presence(a), x=x - 1), y=y - x)", "sum((x > 1)*(y > x))"),
        ("at(presence(jaccard), a=d, d=a)", "presence(d/(d + b + c))"),
        ("at(swap(presence(b/n)), b=b + 1)", "presence(c/(n + 1))"),
        ("presence(at(jaccard, a=a + 1))", "presence((a + 1)/(a + 1 + b + c))"),
        ("weighted(at(presence(a), x=x - mean(x)), w)", "weighted(sum((x > mean(x))*(y > 0)), w)"),
        ("weighted(at(presence(a), x=x - mean(y)), w)", "weighted(sum((x > mean(y))*(y > 0)), w)"),
        ("weighted(at(cosine, x=x + 1), w)", "weighted(dot(x + 1, y)/(norm(x + 1)*norm(y)), w)"),
        ("at(proportions(requires(dot, 'proportions')), x=3*x)", "proportions(dot)"),
        ("at(swap(cosine), x=x + 1)", "at(cosine, x=x + 1)"),
    ],
)
def test_it_nests_with_the_other_views(formula, same):
    first, second = (sd.measure(f, **({"w": WEIGHTS} if ", w)" in f else {})) for f in (formula, same))
    exported = from_source(first)(ROWS[:, None], ROWS[None])
    for values in (first.pairwise(ROWS), first.pairwise(csr_array(ROWS)), exported):
        np.testing.assert_allclose(values, second.pairwise(ROWS), atol=1e-12)


def test_under_skip_missing_a_mean_is_over_the_shared_positions():
    rows = ROWS.copy()
    rows[0, 3] = rows[2, 0] = np.nan
    expected = sd.measure("skip_missing(sum((x > mean(x))*(y > 0)))").pairwise(rows)
    assert_every_way(sd.measure("skip_missing(at(presence(a), x=x - mean(x)))"), rows, expected)
    own = by_pairs(lambda x, y: np.nansum(abs(x - np.nanmean(x) - y)), rows)
    assert_every_way(sd.measure("at(skip_missing(manhattan), x=x - mean(x))"), rows, own)


@pytest.mark.parametrize("new", ["log(x)", "log(x) + 0*y"])
def test_a_row_without_a_finite_image_has_no_value(new):
    formula = f"at(presence(a), x={new})"
    with pytest.raises(sd.UndefinedValueError, match="no finite value"):
        sd.measure(formula).pairwise(ROWS)
    expected = by_pairs(lambda x, y: ((x > 1) & (y > 0)).sum() if x.all() else -1)
    assert_every_way(sd.measure(formula, undefined=-1), ROWS, expected)


def test_an_entry_checks_its_domain_on_the_new_rows():
    measure = sd.measure("at(on(soergel, 0, 1), x=x - 1)")
    assert measure([2, 3, -5], [0, 2, -5]) == pytest.approx(1 / 3)
    with pytest.raises(sd.UndefinedValueError, match="soergel takes no negative values"):
        measure([0, 3, 0], [0, 2, 0])
    with pytest.raises(ArithmeticError):
        from_source(measure)([0, 3, 0], [0, 2, 0])


@pytest.mark.parametrize("changes", ["x=k*x", "x=k*x + y"])
def test_it_is_saved_and_searched(tmp_path, changes):
    measure = sd.measure(f"at(ranged(soergel), {changes})", k=2, kind="distance").fit(ROWS)
    measure.save(tmp_path / "m.json")
    assert sd.load(tmp_path / "m.json") == measure
    matrix = every_way(sd.load(tmp_path / "m.json"), ROWS)["call"]
    hits = sd.Index(ROWS).search(ROWS, measure, k=2)
    np.testing.assert_allclose([hit.scores for hit in hits], np.sort(matrix)[:, :2])


def test_a_direction_is_kept_only_by_rising_changes():
    assert sd.measure("at(standardized(dist), x=2*x)").kind == "distance"
    assert sd.measure("at(presence(jaccard), x=1 - x)").kind is None
    assert sd.measure("at(presence(jaccard), a=b, b=a)").kind != "similarity"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("at(presence(jaccard), a=dot)", "two readings"),
        ("at(presence(jaccard), x=a*x)", "cannot read counts"),
        ("at(dist, x=x*presence(a))", "cannot stand in the new x"),
        ("bilinear(at(manhattan, x=2*x), W)", "dist, dot and norm"),
    ],
)
def test_a_nesting_without_a_meaning_is_refused(formula, cause):
    with pytest.raises(sd.FormulaError, match=cause):
        sd.measure(formula)
