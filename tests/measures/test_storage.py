"""Saved measures, and the commands that fit."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import simdsl as sd
from tests.cli.conftest import simdsl  # noqa: F401

FIXTURE = Path(__file__).parent / "fixtures" / "version_1.json"
ROWS = pd.DataFrame(
    {"h": [1.0, 2, 4, 7, 3], "w": [0, 3, 1, 5, 9], "coat": ["fur", "down", "fur", "skin", "down"]}
)
# The measure in the fixture, which must never be made anew: later releases have to read it as it is.
TEXT = (
    "gower + t*on(rescale(mahalanobis) + weighted(standardized(dist), w) + ranged(bilinear(dist, W)), "
    '"h", "w") + (nominal(simple_matching) if on(presence(a), "w") else on(fuzzy(dice), "h"))'
)


def everything():
    return sd.measure(TEXT, t="1/3", w={"w": 2, "h": 1}, W=[[2, 1], [1, 3]], kind="distance").fit(ROWS)


def rewritten(path, **fields):
    path.write_text(json.dumps(json.loads(FIXTURE.read_text()) | fields))
    return path


def test_a_saved_measure_comes_back_equal(tmp_path):
    weighted = sd.measure("weighted_euclidean", w=[1, 2])
    measures = [everything(), weighted / weighted.bind(w=[3, 0]), sd.measure("tversky", alpha=0.1)]
    measures += [sd.measure("gaussian", z="mahalanobis", undefined=np.nan).fit(ROWS[["h", "w"]])]
    for measure in [*measures, sd.measure("swap(f1)", f1=2, undefined=np.inf)]:
        measure.save(tmp_path / "m.json")
        loaded = sd.load(tmp_path / "m.json")
        assert (loaded, loaded.text, loaded.parameters.keys()) == (
            measure,
            measure.text,
            measure.parameters.keys(),
        )


@pytest.mark.parametrize("name", ["proportions", "requires", "erf", "log1p"])
def test_version_1_may_hold_a_parameter_that_is_now_also_a_function(tmp_path, name):
    fields = {"text": f"{name}*dist", "formula": f"{name}*dist", "parameters": {name: "2"}, "views": []}
    assert sd.load(rewritten(tmp_path / "m.json", **fields, undefined=None))([0, 0], [3, 4]) == 10
    free = sd.load(rewritten(tmp_path / "m.json", **fields | {"parameters": {}}, undefined=None))
    assert free.bind(**{name: 3})([0, 0], [3, 4]) == 15


def test_version_1_opens_with_its_values():
    numbers = ROWS[["h", "w"]].to_numpy()
    h, w = numbers.T
    same = (ROWS.coat.to_numpy()[:, None] == ROWS.coat.to_numpy()).astype(float)
    scaled = numbers / np.ptp(numbers, axis=0)
    whitened = cdist(numbers, numbers, "mahalanobis", VI=np.linalg.inv(np.cov(numbers.T)))
    ends = whitened[whitened > 0].min(), whitened.max()
    inner = ((whitened - ends[0]) / np.ptp(ends)).clip(0, 1)
    inner += cdist(numbers, numbers, w=[1, 2] / numbers.var(axis=0, ddof=1))
    inner += cdist(scaled, scaled, "mahalanobis", VI=[[2, 1], [1, 3]])
    matching = 1 - (4 * (1 - np.eye(5)) + 2 * (1 - same)) / 13
    last = np.where(np.outer(w, w) > 0, matching, 2 * np.minimum.outer(h, h) / np.add.outer(h, h))
    expected = (cdist(scaled, scaled, "cityblock") + 1 - same) / 3 + inner / 3 + last
    np.testing.assert_allclose(sd.load(FIXTURE).pairwise(ROWS), expected)


@pytest.mark.parametrize("text", [TEXT.replace("dice", "jaccard"), TEXT.replace("gower", "renamed")])
def test_a_changed_catalogue_does_not_change_a_saved_measure(tmp_path, text):
    loaded = sd.load(rewritten(tmp_path / "m.json", text=text))
    np.testing.assert_array_equal(loaded.pairwise(ROWS), sd.load(FIXTURE).pairwise(ROWS))


def test_a_saved_measure_needs_no_library_and_keeps_free_names(tmp_path):
    (tmp_path / "mine.toml").write_text('[near]\nformula = "1 - ranged(manhattan)"\nkind = "similarity"')
    sd.measure("near", library=tmp_path / "mine.toml").fit([[0], [4]]).save(tmp_path / "m.json")
    (tmp_path / "mine.toml").unlink()
    loaded = sd.load(tmp_path / "m.json")
    assert (loaded([0], [1]), loaded.kind) == (0.75, "similarity")
    path = rewritten(tmp_path / "m.json", text="a*dice", formula="a*dice", parameters={}, views=[])
    assert sd.load(path).bind(dice=3).from_counts(2, 0, 0) == 6


def test_a_file_that_is_not_a_measure_is_refused(tmp_path):
    views = json.loads(FIXTURE.read_text())["views"]
    short = [view | {"spread": [1.0]} if "spread" in view else view for view in views]
    for fields, cause in [
        ({"version": 2}, "version 2.*Upgrade"),
        ({"format": "other"}, "not a saved measure"),
        ({"views": views[1:]}, "damaged.*not those of its formula"),
        ({"views": short}, "damaged.*do not belong together"),
        ({"parameters": None}, "damaged"),
        ({"formula": "a +"}, "damaged"),
    ]:
        with pytest.raises(sd.DataError, match=cause):
            sd.load(rewritten(tmp_path / "m.json", **fields))
    (tmp_path / "m.json").write_text(FIXTURE.read_text()[:200])
    with pytest.raises(sd.DataError, match="not JSON"):
        sd.load(tmp_path / "m.json")


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "m.json").write_text("earlier")
    dated = pd.DataFrame([[0], [1]], columns=[pd.Timestamp("2020-01-01")])
    with pytest.raises(sd.DataError, match="cannot hold the column name"):
        sd.measure("gower").fit(dated).save(path)
    assert path.read_text() == "earlier"


def test_commands_fit_on_their_main_data_and_read_arrays(simdsl, tmp_path):  # noqa: F811
    main, other, weights, saved = (tmp_path / name for name in ("a.csv", "b.csv", "w.csv", "m.json"))
    main.write_text("name,h,w\np,0,0\nq,4,2\n")
    other.write_text("name,w,h\nr,20,40\n")
    weights.write_text("column,weight\nw,3\nh,1\n")
    formula = "weighted(ranged(manhattan), w)"
    assert simdsl("matrix", formula, main, other, "-p", f"w={weights}").stdout == ",r\np,40.0\nq,36.0\n"
    sd.measure("ranged(manhattan)").fit([[0, 0], [1, 1]]).save(saved)
    assert simdsl("matrix", saved, main).stdout == ",p,q\np,0.0,6.0\nq,6.0,0.0\n"
    module = {}
    exec(simdsl("source", "ranged(manhattan)", "--fit", main).stdout, module)
    assert (module["COLUMNS"], module["measure"]([0, 0], [2, 2])) == (["h", "w"], 1.5)


def test_a_file_gives_weights_to_numbered_items(simdsl, tmp_path):  # noqa: F811
    (baskets := tmp_path / "a.basket").write_text("1,2\n2,3\n")
    (weights := tmp_path / "w.csv").write_text("item,weight\n1,1\n2,2\n3,5\n")
    printed = simdsl("matrix", "weighted(jaccard, w)", baskets, "-p", f"w={weights}").stdout
    assert printed == ",0,1\n0,1.0,0.25\n1,0.25,1.0\n"
