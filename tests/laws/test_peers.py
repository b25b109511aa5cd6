"""Values against SciPy, scikit-learn and RDKit. The cases are the rows of docs/migrating.md."""

import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from rdkit import DataStructs
from scipy import stats
from scipy.cluster.hierarchy import linkage
from scipy.spatial import distance
from sklearn import metrics

import simdsl as sd
from tests.laws.laws import ENGINES

PAGE = (Path(__file__).parents[2] / "docs" / "migrating.md").read_text(encoding="utf-8")
PEERS = {
    "SciPy": vars(distance) | {"stats": stats},
    "scikit-learn": vars(metrics) | vars(metrics.pairwise),
    "RDKit": vars(DataStructs),
}
ARRAYS = {"w": np.arange(1.0, 12), "W": np.eye(11) + 0.5}


class Row(NamedTuple):
    peer: str
    call: str
    formula: str
    data: str
    both_empty: str = ""
    one_empty: str = ""

    def theirs(self, X, Y):
        def run(**arguments):
            with warnings.catch_warnings(action="ignore"):
                return eval(self.call, PEERS[self.peer] | ARRAYS | arguments)

        if "X, Y" in self.call:
            return run(X=X, Y=Y)
        if self.peer == "RDKit":
            X, Y = (
                [DataStructs.CreateFromBitString("".join(f"{v:.0f}" for v in row)) for row in Z]
                for Z in (X, Y)
            )
        return np.array([[run(x=x, y=y) for y in Y] for x in X])


def table(section, first_column):
    text = PAGE.split(f"\n## {section}\n")[1].split(f"\n| {first_column} |")[1].split("\n\n")[0]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in text.splitlines()[2:]]


def sample(data, height, seed):
    random = np.random.default_rng(seed)
    if data == "0/1":
        return 1.0 * (random.random((height, 77)) < random.uniform(0.2, 0.8, (height, 1)))
    if data == "latitude, longitude":
        return random.uniform(-1, 1, (height, 2)) * [np.pi / 2, np.pi]
    values = random.normal(size=(height, 11)) * (random.random((height, 11)) < 0.7)
    return {"real": values, "non-negative": abs(values), "with gaps": np.where(values > 1, np.nan, values)}[
        data
    ]


ROWS = [Row(peer, *cells) for peer in PEERS for cells in table(peer, "Call")]
VIEW_ROWS = [
    Row(peer, *cells) for peer in ("SciPy", "scikit-learn") for cells in table(peer, "Call that needs a view")
]


@pytest.mark.parametrize("row", ROWS + VIEW_ROWS, ids=lambda row: row.call)
def test_values_agree(row):
    X, Y = sample(row.data, 7, seed=1), sample(row.data, 9, seed=2)
    arrays = {name: array for name, array in ARRAYS.items() if f", {name})" in row.formula}
    measure = sd.measure(row.formula, **arrays).fit(np.vstack([X, Y]))
    expected = row.theirs(X, Y)
    for engine in ENGINES:
        ours = measure.pairwise(X, Y, engine=engine)
        np.testing.assert_allclose(ours, expected, rtol=1e-9, atol=1e-12, equal_nan=False)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.call)
def test_empty_rows_differ_as_stated(row):
    X, Y = np.zeros((1, 4)), np.array([[0.0, 0, 0, 0], [1, 0, 1, 0]])
    found = zip(row.theirs(X, Y)[0], sd.measure(row.formula).pairwise(X, Y)[0], strict=True)
    stated = ["" if np.isclose(u, v) else f"{u + 0:.3g} → {v + 0:.3g}" for u, v in found]
    assert [row.both_empty, row.one_empty] == stated


def test_no_metric_is_left_out():
    calls = " ".join(row.call for row in ROWS + VIEW_ROWS)
    assert set(re.findall(r'cdist\(X, Y, "(\w+)"', calls)) == set(distance._METRICS_NAMES)
    kernels = {kernel.__name__ for kernel in metrics.pairwise.kernel_metrics().values()}
    bulk = {
        name.removeprefix("Bulk") for name in dir(DataStructs) if re.fullmatch(r"Bulk\w+Similarity", name)
    }
    assert kernels | bulk <= set(re.findall(r"\w+", calls))


def test_linkage_takes_pdist_as_it_is():
    X = sample("non-negative", 9, seed=3)
    ours, theirs = sd.measure("bray_curtis").pdist(X), distance.pdist(X, "braycurtis")
    np.testing.assert_allclose(linkage(ours, "average"), linkage(theirs, "average"))


@pytest.mark.parametrize("formula", [formula for _, formula, _ in table("vegan", "`method`")])
def test_vegan_methods_are_distances(formula):
    assert sd.measure(formula).kind == "distance"
