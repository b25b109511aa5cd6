"""Views as text: what is refused, how they print, and their direction."""

import numpy as np
import pandas as pd
import pytest

import simdsl as sd


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fuzzy(dist)", "none are left"),
        ("fuzzy(quadratic(jaccard))", "none are left"),
        ("fuzzy(sum(a*x))", "inside a sum"),
        ("quadratic(simple_matching)", "not d"),
        ("standardized(jaccard)", "counts need 0/1"),
        ("whitened(fuzzy(jaccard))", "counts need 0/1"),
        ("skip_missing(mahalanobis)", "mix the columns"),
        ("bilinear(skip_missing(dist), W)", "mix the columns"),
        ("weighted(bilinear(dist, W), w)", "no columns to weight"),
        ("bilinear(manhattan, W)", "dist, dot and norm alone"),
        ("bilinear(correlation, W)", "dist, dot and norm alone"),
        ("bilinear(sum(x*abs(y)), W)", "dist, dot and norm alone"),
        ("bilinear(on(dist, 0), W)", "dist, dot and norm alone"),
        ("mixed(cosine)", "only x - y"),
        ("rescale(3)", "constant"),
        ("sum(presence(x))", "not round x or y"),
        ("sum(x*presence(a))", "one value for a pair"),
        ("on(dist)", 'Write on\\(S, "column"'),
        ("on(dist, hair)", "name in quotes"),
        ("on(dist, -1)", "position from 0"),
        ('on(dist, "p", "p")', "named twice"),
        ("weighted(dist, 2)", "vector of weights"),
        ("1 - presence", "is a function"),
    ],
)
def test_a_nesting_without_meaning_says_why_and_where(text, cause):
    with pytest.raises(sd.FormulaError, match=cause) as error:
        sd.measure(text)
    assert error.value.span


@pytest.mark.parametrize("text", ["cosine", "minkowski(2)", "dot(x - y, 2*x)/n", "quadratic(dice)"])
def test_bilinear_takes_whatever_ignores_rotation(text):
    x, y = np.array([1.0, 2]), np.array([-3.0, 1])
    root = np.array([[2, 1], [1, 3]])
    value = sd.measure(f"bilinear({text}, W)", W=root @ root)(x, y)
    assert value == pytest.approx(sd.measure(text)(root @ x, root @ y))


@pytest.mark.parametrize(
    ("text", "value", "cause"),
    [
        ("weighted(dist, w)", [1, -1], "not be negative"),
        ("weighted(dist, w)", [0, 0], "nor all 0"),
        ("weighted(dist, w)", [1, np.nan], "finite numbers"),
        ("weighted(dist, w)", ["1", "2"], "finite numbers"),
        ("weighted(dist, w)", [[1, 2], [3]], "finite numbers"),
        ("weighted(dist, w)", np.eye(2), "vector of weights"),
        ("weighted(dist, w)", [1, 2, 3], "w has 3 entries"),
        ("weighted(dist, w)", {"p": 1, "z": 2}, "needs a weight.*'q'"),
        ("sum(w*(x - y)^2)", [1, 2], r"goes in weighted\(S, w\)"),
        ("w", [1, 2], r"goes in weighted\(S, w\)"),
        ("bilinear(dist, w)", [[1, 2], [0, 1]], "symmetric"),
        ("bilinear(dist, w)", [[1, 2], [2, 1]], "positive definite"),
    ],
)
def test_a_bad_array_names_its_fault(text, value, cause):
    with pytest.raises(sd.SimdslError, match=cause):
        sd.measure(text, w=value).pairwise(pd.DataFrame({"p": [0, 2], "q": [1, 5]}))


@pytest.mark.parametrize(
    ("text", "row", "cause"),
    [
        ("fuzzy(jaccard)", [1, -1], "column 1.*no negative"),
        ("fuzzy(simple_matching)", [0.5, 3], "Found 3 .*column 1.*from 0 to 1"),
        ("presence(jaccard)", [1, np.nan], "skip_missing"),
        ("skip_missing(jaccard)", [np.nan, 2], "presence"),
        ("skip_missing(dist)", [np.nan, np.inf], "finite"),
        ("nominal(jaccard)", [1, np.nan], "skip_missing"),
        ("on(dist, 2)", [1, 2], "no column 2"),
        ("weighted_euclidean", [1, 2], "'w' has no value"),
    ],
)
def test_data_outside_a_views_domain_is_refused(text, row, cause):
    with pytest.raises(sd.SimdslError, match=cause):
        sd.measure(text)(row, [1, 1])


def test_a_tree_prints_as_text_that_reads_back():
    text = """on(swap(presence(a/(a + b))), "m²", 'say "x"', 3) + weighted(dist, w)"""
    assert str(sd.measure(text).tree) == text
    assert str(sd.measure("weighted(a/n, w)", w=[1, 2]).to_sympy()) == "weighted(a/n, w)"
    assert repr(sd.measure("weighted_euclidean", w=[1, 2])) == "measure('weighted_euclidean', w=<2 numbers>)"
    assert r"\operatorname{presence}" in sd.measure("presence(jaccard)").latex()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("1 - gower", "similarity"),
        ("1 - skip_missing(fuzzy(jaccard))", "distance"),
        ("cauchy(rescale(mahalanobis), 0.5, 2)", "similarity"),
        ("presence(jaccard) - ranged(dist)", "similarity"),
        ("2*on(dist, 0) - on(dist, 1)", None),
    ],
)
def test_direction_is_inferred_through_views(text, kind):
    assert sd.measure(text).kind == kind


def test_counts_alone_do_not_suffice_for_a_view():
    with pytest.raises(sd.FormulaError, match="need the rows"):
        sd.measure("on(jaccard, 0)").from_counts(1, 2, 3)


@pytest.mark.parametrize(("view", "one"), [("weighted", np.ones(2)), ("bilinear", np.eye(2))])
def test_two_free_arrays_do_not_cancel(view, one):
    distance = sd.measure(f"{view}(dot, w) - {view}(dot, v)", kind="similarity").to_distance()
    assert distance.bind(w=3 * one, v=one)([1, 2], [3, 4]) >= 0
