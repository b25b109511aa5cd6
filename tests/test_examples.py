"""The examples run, and their results are those of an independent calculation."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rdkit.DataStructs import BulkTanimotoSimilarity
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs an example from another folder, and gives its variables."""
    monkeypatch.chdir(tmp_path)
    tracer = sys.gettrace()
    yield lambda name: runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    sys.settrace(tracer)


def test_top_ten(run):
    found = run("top_ten.py")
    scores = BulkTanimotoSimilarity(found["queries"]["aspirin"], list(found["library"].values()))
    expected = sorted(zip(found["library"], scores, strict=True), key=lambda hit: -hit[1])[:10]
    assert list(zip(found["table"]["target"], found["table"]["score"], strict=True)) == expected


def test_dendrogram(run):
    tree = run("dendrogram.py")["tree"]
    sites = pd.read_csv(EXAMPLES / "data" / "made_up_sites.csv", index_col="site")
    np.testing.assert_allclose(tree, linkage(sites, "average", "braycurtis"))
    assert len({*zip(fcluster(tree, 3, "maxclust"), sites.index.str[:3], strict=True)}) == 3
    assert Path("dendrogram.png").read_bytes().startswith(b"\x89PNG")


def test_tuned_knn(run):
    found = run("tuned_knn.py")
    rows, scores = found["X_train"].to_numpy(), found["search"].cv_results_["mean_test_score"]
    kinds = found["y_train"].to_numpy()
    a, b, c = rows @ rows.T, rows @ (1 - rows).T, (1 - rows) @ rows.T
    model = KNeighborsClassifier(3, metric="precomputed", weights="distance")
    for t, score in zip([0, 0.25, 0.5, 0.75, 1], scores, strict=True):
        distances, folds = (t * b + (1 - t) * c) / (a + t * b + (1 - t) * c), []
        for train, test in StratifiedKFold(3).split(rows, kinds):
            to_train = distances[:, train]
            # Only the three nearest stay near, with ties by position.
            np.put_along_axis(to_train, to_train.argsort(kind="stable")[:, 3:], 9, axis=1)
            folds.append(model.fit(to_train[train], kinds[train]).score(to_train[test], kinds[test]))
        assert score == pytest.approx(np.mean(folds))
    assert len(set(scores)) > 1 and found["accuracy"] > 0.9


def test_bought_together(run):
    table = run("bought_together.py")["table"].set_index("query")
    baskets = [
        set(line.split(",")) for line in (EXAMPLES / "data" / "made_up_shop.basket").read_text().split()
    ]

    def share(*items):
        return np.mean([basket.issuperset(items) for basket in baskets])

    for item, (other, lift) in table.iterrows():
        assert lift == pytest.approx(share(item, other) / share(item) / share(other))
    pairs = {"pasta": "tomatoes", "coffee": "filters", "bread": "butter", "crisps": "lemonade"}
    assert table["target"].to_dict() == pairs | {other: item for item, other in pairs.items()}


def test_suspicious_lines(run, capsys):
    ranking = run("suspicious_lines.py")["ranking"]
    assert "The bug" in capsys.readouterr().out.splitlines()[0]
    # Both failing tests run every line. Each line is run by this many of the seven tests.
    np.testing.assert_allclose(ranking, np.sqrt(2 / np.array([2, 4, 4, 5, 7, 7, 7, 7])))


def test_composing(run, capsys):
    traits = run("composing.py")["traits"]
    others = traits.drop(index="dolphin")
    distances = cdist(traits.loc[["dolphin"]], others, "mahalanobis", VI=np.linalg.inv(traits.cov()))[0]
    lines = capsys.readouterr().out.splitlines()
    assert all(f"{distance:.3f}" in lines[1] for distance in np.sort(distances)[:3])
    assert all(f": {others.index[distances.argmin()]} " in line for line in lines[1:4])
