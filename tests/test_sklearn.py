"""The transformers, against scikit-learn's own checks and its own metrics."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import DBSCAN, SpectralClustering
from sklearn.datasets import make_blobs
from sklearn.decomposition import KernelPCA
from sklearn.manifold import TSNE, Isomap
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer, RadiusNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import simdsl as sd
from simdsl.sklearn import KernelTransformer, NeighborsTransformer

X, y = make_blobs(150, n_features=5, centers=3, cluster_std=5, random_state=0)
TRAIN, TEST = slice(100), slice(100, None)
DATA = Path(__file__).parents[1] / "examples" / "data"


def knn(measure, k=5, **options):
    return make_pipeline(
        NeighborsTransformer(measure, n_neighbors=k), KNeighborsClassifier(k, metric="precomputed", **options)
    )


@parametrize_with_checks([NeighborsTransformer(), NeighborsTransformer(radius=2.0), KernelTransformer()])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check skips.
    check(estimator)


@pytest.mark.parametrize("ours, theirs", [("dist", "euclidean"), ("manhattan",) * 2, ("cosine",) * 2])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_nearest_neighbours_predict_as_with_their_metric(ours, theirs, form):
    models = knn(ours, weights="distance"), KNeighborsClassifier(metric=theirs, weights="distance")
    found, expected = (model.fit(form(X[TRAIN]), y[TRAIN]).predict_proba(form(X[TEST])) for model in models)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_the_graph_is_that_of_their_transformer():
    ours = NeighborsTransformer("manhattan", n_neighbors=4).fit_transform(X)
    theirs = KNeighborsTransformer(metric="manhattan", n_neighbors=4).fit_transform(X)
    assert np.array_equal(ours.indices, theirs.indices) and np.array_equal(ours.indptr, theirs.indptr)
    np.testing.assert_allclose(ours.data, theirs.data)


def test_dbscan_clusters_as_with_their_metric():
    fingerprints = np.asarray(sd.read(DATA / "nci_200.fps"), bool)
    for measure, metric, rows, eps in [
        ("dist", "euclidean", X, 6),
        ("jaccard", "jaccard", fingerprints, 0.61),
    ]:
        ours = make_pipeline(NeighborsTransformer(measure, radius=eps), DBSCAN(eps, metric="precomputed"))
        expected = DBSCAN(eps, metric=metric).fit_predict(rows)
        assert len(set(expected)) > 2 and np.array_equal(ours.fit_predict(rows), expected)


def test_tsne_embeds_as_with_their_metric():
    options = {"perplexity": 5, "init": "random", "random_state": 0, "max_iter": 250, "n_jobs": 1}
    ours = make_pipeline(
        NeighborsTransformer("manhattan", n_neighbors=16), TSNE(metric="precomputed", **options)
    )
    rows = np.round(X[:40] * 2**20) / 2**20  # The sums are exact, as the descent amplifies any rounding.
    np.testing.assert_allclose(
        ours.fit_transform(rows), TSNE(metric="manhattan", **options).fit_transform(rows)
    )


def test_other_estimators_take_the_graph():
    def after(model, **options):
        return make_pipeline(NeighborsTransformer("dist", **options), model)

    ours = after(RadiusNeighborsRegressor(15, metric="precomputed"), radius=15).fit(X, y / 2)
    np.testing.assert_allclose(ours.predict(X), RadiusNeighborsRegressor(15).fit(X, y / 2).predict(X))
    ours = after(Isomap(n_neighbors=20, metric="precomputed"), n_neighbors=20)
    np.testing.assert_allclose(ours.fit_transform(X), Isomap(n_neighbors=20).fit_transform(X), atol=1e-6)
    spectral = SpectralClustering(3, affinity="precomputed_nearest_neighbors", random_state=0)
    expected = SpectralClustering(3, affinity="nearest_neighbors", random_state=0).fit_predict(X)
    assert np.array_equal(after(spectral, n_neighbors=10).fit_predict(X), expected)


@pytest.mark.parametrize("ours, theirs", [("exp(-0.01*dist^2)", "rbf"), ("dot", "linear")])
def test_kernel_methods_decide_as_with_their_kernel(ours, theirs):
    models = (
        make_pipeline(KernelTransformer(ours), SVC(kernel="precomputed", tol=1e-9)),
        SVC(kernel=theirs, gamma=0.01, tol=1e-9),
    )
    found, expected = (model.fit(X[TRAIN], y[TRAIN]).decision_function(X[TEST]) for model in models)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    pca = make_pipeline(KernelTransformer(ours), KernelPCA(2, kernel="precomputed", copy_X=False))
    expected = KernelPCA(2, kernel=theirs, gamma=0.01).fit_transform(X)
    np.testing.assert_allclose(pca.fit_transform(pd.DataFrame(X)), expected, atol=1e-8)


def test_the_measure_learns_from_the_training_rows_only():
    rows = X * np.where(np.arange(150) < 100, 1, [[1], [50], [1], [1], [1]]).T
    leaky = sd.measure("standardized(dist)").fit(rows)
    transformer = NeighborsTransformer(leaky, n_neighbors=99).fit(rows[TRAIN])
    scaled = (rows - rows[TRAIN].mean(axis=0)) / rows[TRAIN].std(axis=0, ddof=1)
    expected = np.linalg.norm(scaled[TEST, None] - scaled[TRAIN], axis=2)
    np.testing.assert_allclose(transformer.transform(rows[TEST]).toarray(), expected)
    kernel = KernelTransformer("exp(-standardized(dist))").fit(rows[TRAIN])
    np.testing.assert_allclose(kernel.transform(rows[TEST]), np.exp(-expected))
    theirs = make_pipeline(StandardScaler(), KNeighborsClassifier())
    assert np.array_equal(cross_val_score(knn(leaky), rows, y), cross_val_score(theirs, rows, y))


def test_grid_search_tunes_a_parameter_of_the_formula():
    values = [1e-4, 0.01, 1.0]
    pipeline = make_pipeline(KernelTransformer("exp(-gamma*dist^2)"), SVC(kernel="precomputed"))
    ours = GridSearchCV(pipeline, {"kerneltransformer__measure__gamma": values}, cv=3).fit(X, y)
    theirs = GridSearchCV(SVC(), {"gamma": values}, cv=3).fit(X, y)
    scores = ours.cv_results_["mean_test_score"]
    assert len(set(scores)) > 1 and np.array_equal(scores, theirs.cv_results_["mean_test_score"])
    assert ours.best_estimator_[0].measure_.parameters == theirs.best_params_

    ours = GridSearchCV(knn("minkowski"), {"neighborstransformer__measure__p": [1, 4]}, cv=3).fit(X, y)
    theirs = GridSearchCV(KNeighborsClassifier(), {"p": [1, 4]}, cv=3).fit(X, y)
    assert np.array_equal(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_parameters_survive_cloning_and_a_misspelt_one_is_refused():
    transformer = NeighborsTransformer("tversky").set_params(measure__alpha=0.9, measure__beta=0.1)
    assert clone(transformer).get_params()["measure__alpha"] == 0.9
    with pytest.raises(sd.FormulaError, match="Did you mean 'alpha'"):
        transformer.set_params(measure__alpah=1)


def test_sets_fingerprints_and_mixed_tables_go_through_a_pipeline():
    zoo = sd.read(DATA / "zoo.csv", drop=["legs", "type"])
    kinds = pd.read_csv(DATA / "zoo.csv")["type"].isin(["mammal", "bird"])
    table = np.asarray(zoo)
    sets = [set(np.flatnonzero(row).tolist()) for row in table]
    bits = sd.Bits(np.packbits(table > 0, axis=1), 15, bitorder="big")
    scores = [cross_val_score(knn("jaccard", 1), rows, kinds, cv=3) for rows in (table, zoo, sets, bits)]
    assert min(scores[0]) > 0.9 and all(np.array_equal(score, scores[0]) for score in scores)

    votes = pd.read_csv(DATA / "house_votes_84.csv", index_col="member").dropna(thresh=10)
    party, votes = votes["party"], votes.drop(columns="party").replace({0: "no", 1: "yes"})
    model = pickle.loads(pickle.dumps(knn("gower").fit(votes[:300], party[:300])))
    assert model.score(votes[300:].iloc[:, ::-1], party[300:]) > 0.85


def test_an_infinite_distance_comes_last_and_is_finite():
    graph = NeighborsTransformer("(b + c)/a").fit_transform([[1, 1, 0], [1, 0, 0], [0, 0, 1]])
    assert graph[[0]].indices.tolist() == [0, 1, 2] and graph.data[:2].tolist() == [0, 1]
    assert 1e18 < graph.data[2] < np.inf


@pytest.mark.parametrize(
    "transformer, rows, words",
    [
        (KernelTransformer("dist"), X, "is a distance"),
        (KernelTransformer("tversky(0.9, 0.1)"), X > 0, "symmetric"),
        (NeighborsTransformer(sd.measure("-dot", kind="distance")), X, "no negative distance"),
        (NeighborsTransformer("b - c"), X > 0, "kind="),
        (NeighborsTransformer("tversky"), X > 0, "has no value"),
        (NeighborsTransformer("jaccard"), X, "presence"),
        (NeighborsTransformer(n_neighbors=0), X, "n_neighbors"),
        (NeighborsTransformer(radius=-1), X, "radius"),
    ],
)
def test_what_would_mislead_is_refused(transformer, rows, words):
    with pytest.raises(sd.SimdslError, match=words):
        transformer.fit_transform(rows)
