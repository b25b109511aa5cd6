"""Agreement with R's vegan 2.6-4, proxy 0.4-27 and cluster 2.1.4. fixtures/make_expected.R ran them."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simdsl as sd

DATA = Path(__file__).parents[2] / "examples" / "data"
RATIO, ANGLE = "vegan((A+B-2*J)/(A+B-J))", "vegan(1-J/sqrt(A*B))"
FORMULAS = {
    "vegdist gower": "ranged(mean_absolute)",
    "vegdist binary gower": "ranged(presence(mean_absolute))",
    "vegdist jaccard": "1 - fuzzy(jaccard)",
    "vegdist binary jaccard": "1 - presence(jaccard)",
    "vegdist bray": "fuzzy(1 - dice)",
    "vegdist binary bray": "presence(bray_curtis)",
    "vegdist mahalanobis": "mahalanobis",
    "betadiver sim": "presence(betadiver_sim)",
    "betadiver w": "presence(betadiver_w)",
    "betadiver -2": "presence(betadiver_minus_2)",
    "betadiver z": "presence(betadiver_z)",
    "designdist ratio binary": f"presence({RATIO})",
    "designdist ratio minimum": f"fuzzy({RATIO})",
    "designdist ratio quadratic": f"quadratic({RATIO})",
    "designdist angle binary": f"presence({ANGLE})",
    "designdist angle minimum": f"fuzzy({ANGLE})",
    "designdist angle quadratic": f"quadratic({ANGLE})",
    "simil Jaccard": "skip_missing(jaccard)",
    "simil simple matching": "skip_missing(simple_matching)",
    "simil Phi": "skip_missing(phi)",
    "dist Euclidean": "sqrt(n)*skip_missing(dist/sqrt(n))",
    "dist Manhattan": "n*skip_missing(mean_absolute)",
    "daisy": "gower",
    "daisy weights": "weighted(gower, w)",
    "daisy asymmetric": """(flags_differ + rest_differs)/(flags_count + rest_counts) where
        flags_differ = defined(on(skip_missing(b + c), 0, 1), 0),
        flags_count = defined(on(skip_missing(a + b + c), 0, 1), 0),
        rest_differs = defined(on(skip_missing(mixed(manhattan)), 2, 3), 0),
        rest_counts = defined(on(skip_missing(n), 2, 3), 0)""",
}
with (Path(__file__).parent / "fixtures" / "expected.csv").open() as lines:
    EXPECTED = {(table, call): np.array(values, float) for table, call, *values in csv.reader(lines)}


@pytest.fixture(scope="module")
def tables():
    zoo = pd.read_csv(DATA / "zoo.csv", index_col=0)
    votes = pd.read_csv(DATA / "house_votes_84.csv", index_col=0)[:9]
    classes = zoo.groupby("type").sum()
    holed = zoo[::12].astype(object)
    for row, column in zip((0, 1, 1, 3, 6), (12, 16, 0, 2, 12), strict=True):
        holed.iloc[row, column] = None
    three = classes[["eggs", "tail", "legs"]]
    return {
        "classes": classes,
        "three traits": three,
        "votes": votes,
        "flags": votes.iloc[:, 1:],
        "holed": holed,
    }


@pytest.mark.parametrize(("table", "call"), EXPECTED)
def test_agrees_with_r(tables, table, call):
    data = tables[table].iloc[:, [0, 2, 12, 16]] if "asymmetric" in call else tables[table]
    measure = sd.measure(FORMULAS[call], **({"w": np.arange(1, 18)} if "weights" in call else {}))
    np.testing.assert_allclose(
        measure.fit(data).pdist(data, kind=measure.kind), EXPECTED[table, call], rtol=1e-11, atol=1e-13
    )
