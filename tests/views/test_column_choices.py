"""`on` with ranges and lists, against pandas' own indexing."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import simdsl as sd

FRAME = pd.DataFrame(np.random.default_rng(0).random((5, 6)), columns=["p", "q", "r r", "s", "t", "u"])
CHOICES = [
    ("1:4", {}, FRAME.iloc[:, 1:4]),
    (":2, 4:", {}, FRAME.iloc[:, [0, 1, 4, 5]]),
    ("0:k, 5", {"k": 2}, FRAME.iloc[:, [0, 1, 5]]),
    ('"q":"s"', {}, FRAME.loc[:, "q":"s"]),
    ('"p", "t":', {}, FRAME[["p", "t", "u"]]),
    ("cols", {"cols": ["u", "r r"]}, FRAME[["u", "r r"]]),
    ("cols, 0", {"cols": FRAME.columns[3:]}, FRAME[["s", "t", "u", "p"]]),
    ("cols", {"cols": [1, 0]}, FRAME.iloc[:, :2]),
    ("cols", {"cols": range(2, 5)}, FRAME.iloc[:, 2:5]),
    ("cols", {"cols": [False, True, False, False, True, False]}, FRAME[["q", "t"]]),
    ("cols", {"cols": FRAME.mean() > 0.55}, FRAME.loc[:, FRAME.mean() > 0.55]),
]


@pytest.mark.parametrize(("columns", "values", "chosen"), CHOICES)
def test_the_chosen_columns_in_every_interface(columns, values, chosen, tmp_path):
    m, expected = sd.measure(f"on(bray_curtis, {columns})", **values), cdist(chosen, chosen, "braycurtis")
    m.save(tmp_path / "m.json")
    for same in (m, sd.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(m)), 1 * m):
        np.testing.assert_allclose(same.pairwise(FRAME), expected)
    fitted, module = m.fit(FRAME), {}
    np.testing.assert_allclose(fitted.pairwise(FRAME[FRAME.columns[::-1]]), expected)
    np.testing.assert_allclose(fitted.pairwise(sparse.csr_array(FRAME.to_numpy())), expected)
    exec(fitted.source(), module)
    np.testing.assert_allclose(module["measure"](FRAME.to_numpy()[0], FRAME.to_numpy()), expected[0])


def test_a_range_of_positions_needs_no_fit_and_a_list_can_be_bound_anew():
    module = {}
    exec(sd.measure("on(manhattan, :2, 3:5)").source(), module)
    assert module["measure"]([1, 2, 4, 8, 16], [0] * 5) == 27
    assert sd.measure("on(manhattan, cols)", cols=[0]).bind(cols=[1, 2])([1, 2, 4], [0, 0, 0]) == 6


@pytest.mark.parametrize(
    ("text", "values", "cause"),
    [
        ("on(dist, 3:3)", {}, "holds no column"),
        ("on(dist, 2:7)", {}, "2:7 goes past the last"),
        ("on(dist, 6:)", {}, "goes past the last"),
        ('on(dist, "t":"q")', {}, "runs backwards"),
        ('on(dist, 0:3, "q")', {}, "named twice"),
        ("on(dist, 0.5:2)", {}, "A column is a name"),
        ("on(dist, cols)", {}, "list of columns at once"),
        ("on(dist, cols)", {"cols": [0.5]}, "must list columns"),
        ("on(dist, cols)", {"cols": ["p", 1]}, "mixes text"),
        ("weighted(dist, w)", {"w": ["p", "q"]}, "vector of weights"),
        ("dist*cols", {"cols": ["p"]}, r"goes in on\(S, cols\)"),
        ("max(1:2)", {}, "only makes a range"),
    ],
)
def test_bad_choices_name_their_cause(text, values, cause):
    with pytest.raises(sd.SimdslError, match=cause):
        sd.measure(text, **values).pairwise(FRAME)


def test_sets_have_no_ranges():
    with pytest.raises(sd.DataError, match="no order"):
        sd.measure("on(jaccard, 0:2)")({1, 2, 3}, {2, 3})


def test_a_mask_goes_by_position_and_must_fit_the_table():
    m = sd.measure("on(manhattan, mask)", mask=[True, False, False])
    assert m.pairwise(pd.DataFrame([[1, 2, 4], [0, 0, 0]], columns=[2, 1, 0])).iloc[0, 1] == 1
    for row in ([1, 2], [1, 2, 3, 4]):
        with pytest.raises(sd.DataError, match=r"mask of on.* has 3 entries"):
            m(row, row)
    module = {}
    exec(m.source(), module)
    with pytest.raises(ValueError, match="Expected 3 columns"):
        module["measure"]([1, 2], [1, 2])


@pytest.mark.parametrize("text", ['on(dist, "q":"s")', "on(dist, 0, 1)", "weighted(dist, w)"])
def test_in_a_search_the_order_of_columns_is_that_of_the_index(text):
    m, index = sd.measure(text, **({"w": range(6)} if "w" in text else {})), sd.Index(FRAME)
    hits = index.search(FRAME[FRAME.columns[::-1]], m, k=5)
    np.testing.assert_allclose([row.scores for row in hits], np.sort(m.pairwise(FRAME), axis=1))
