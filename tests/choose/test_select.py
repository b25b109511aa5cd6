import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import simdsl as sd
from simdsl.analysis.atlas import shipped
from simdsl.choose import count_votes as cells
from simdsl.choose import scores

DATA = Path(__file__).parents[2] / "examples" / "data"
ZOO = pd.read_csv(DATA / "zoo.csv", index_col="animal")
TRAITS = ZOO.drop(columns=["type", "legs"])


def blobs(sizes=(60, 25, 15), seed=0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(labels), 4)) + labels[:, None] * [
        1,
        0.5,
        0,
        0,
    ], labels


def bits(sizes=(50, 25, 15), width=24, seed=0):
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    rows = random.random((len(labels), width)) < random.uniform(0.1, 0.6, (len(sizes), width))[labels]
    rows[0], rows[1], rows[3] = False, True, rows[2]
    return rows, labels


def exact_credit(costs, classes, truth, k):
    """The vote as documented, in fractions."""
    bar = np.sort(costs)[k - 1]
    share = Fraction(k - int((costs < bar).sum()), int((costs == bar).sum()))
    votes = {
        name: (int((own < bar).sum()) + share * int((own == bar).sum())) / len(own)
        for name in set(classes)
        for own in [costs[classes == name]]
    }
    winners = [name for name in votes if votes[name] == max(votes.values())]
    return (truth in winners) / len(winners)


def searched_credits(measures, data, labels, folds, k):
    """From an index of the other folds, which fits the measure on them."""
    data, labels, credits = sd.Index(data).data, np.asarray(labels), np.full(len(labels), np.nan)
    for fold, measure in enumerate(measures):
        queries, others = np.flatnonzero(folds == fold), np.flatnonzero((folds != fold) & (folds >= 0))
        hits = sd.Index(data[others]).search(data[queries], measure, k=len(others))
        sign = -1 if measure.kind == "similarity" else 1
        for query, hit in zip(queries, hits, strict=True):
            credits[query] = exact_credit(sign * hit.scores, labels[others][hit.indices], labels[query], k)
    return credits


class Balanced(KNeighborsClassifier):
    def fit(self, X, y):
        self.sizes_ = np.bincount(y)
        return super().fit(X, y)

    def predict(self, X):
        return np.argmax(self.predict_proba(X) / self.sizes_, axis=1)


def predicted(model, rows, labels, folds, precomputed=False):
    found = np.empty_like(labels)
    for train, test in PredefinedSplit(folds).split():
        known = rows[:, train] if precomputed else rows
        found[test] = model.fit(known[train], labels[train]).predict(known[test])
    return found


@pytest.mark.parametrize("k", [1, 7])
def test_scores_are_scikit_learns(k):
    rows, labels = blobs((115, 65, 35))
    metrics = {"euclidean": "euclidean", "manhattan": "cityblock", "cosine": "cosine"}
    selection = sd.select(rows, labels, list(metrics), k=k)
    for name, metric in metrics.items():
        model = Balanced(k, metric="precomputed")
        found = predicted(model, cdist(rows, rows, metric), labels, selection.folds, precomputed=True)
        np.testing.assert_array_equal(selection[name].credits, found == labels)
        assert selection[name].score == pytest.approx(balanced_accuracy_score(labels, found))
    assert [result.score for result in selection] == sorted((r.score for r in selection), reverse=True)


def test_tuning_is_scikit_learns_nested_search():
    (rows, labels), powers = blobs((115, 65, 35), seed=3), [1, 2, 8]
    selection = sd.select(rows, labels, "minkowski", grid={"p": powers}, k=3)
    folds, found, chosen = selection.folds, np.empty_like(labels), []
    for train, test in PredefinedSplit(folds).split():
        inner = PredefinedSplit(folds[train])
        search = GridSearchCV(Balanced(3), {"p": powers}, scoring="balanced_accuracy", cv=inner)
        found[test] = search.fit(rows[train], labels[train]).predict(rows[test])
        chosen.append(f"minkowski(p={search.best_params_['p']})")
    assert len(set(chosen)) > 1
    assert list(map(str, selection[0].by_fold)) == chosen
    assert selection[0].score == pytest.approx(balanced_accuracy_score(labels, found))


def test_a_measure_is_fitted_on_the_training_folds_alone():
    rows, labels = blobs((115, 65, 35))
    rows[0, 2] = 1000  # A fit on all rows would silence this column in every fold.
    selection = sd.select(rows, labels, sd.measure("standardized(dist)").fit(rows))
    honest = predicted(make_pipeline(StandardScaler(), Balanced(5)), rows, labels, selection.folds)
    leaky = predicted(Balanced(5), StandardScaler().fit_transform(rows), labels, selection.folds)
    assert (honest != leaky).any()
    np.testing.assert_array_equal(selection[0].credits, honest == labels)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_shared_counts_are_exact_for_any_formula(form, monkeypatch):
    for limit in ("_PAIRS_IN_BATCH", "_PAIRS_IN_CACHE", "_TALLIES_AT_ONCE", "_ORDERED_AT_ONCE"):
        monkeypatch.setattr(cells, limit, 200 if limit == "_PAIRS_IN_CACHE" else 400)
    rows, labels = bits()
    formulas = ["jaccard", "phi_squared", "abs(a - 3) - b/4", "b + c", "a/(b + c)", "0 if c > 0 else 1"]
    candidates = [sd.measure(own, kind="distance" if own == "b + c" else "similarity") for own in formulas]
    selection = sd.select(form(rows), labels, candidates, k=4, threads=2, timeout=0.001)
    assert len(selection) == len(formulas)
    for result in selection:
        expected = searched_credits(result.by_fold, rows, labels, selection.folds, 4)
        np.testing.assert_allclose(result.credits, expected, atol=1e-7)


def test_counts_and_blocks_tune_alike():
    rows, labels = bits()
    selection = sd.select(
        rows, labels, ["tversky(1, beta)", "presence(tversky(1, beta))"], grid={"beta": [0, 0.3, 9]}
    )
    first, second = ([m.parameters["beta"] for m in result.by_fold] for result in selection)
    assert first == second
    np.testing.assert_array_equal(selection[0].credits, selection[1].credits)


@pytest.mark.parametrize("formula", ["jaccard", "presence(jaccard)"])
def test_the_order_of_rows_does_not_matter(formula):
    rows, labels = bits(width=4)
    folds, order = np.arange(len(rows)) % 4, np.random.default_rng(1).permutation(len(rows))
    by_class = sd.select(rows, labels, formula, folds=folds)[0]
    shuffled = sd.select(rows[order], labels[order], formula, folds=folds[order])[0]
    np.testing.assert_array_equal(by_class.credits[order], shuffled.credits)


@pytest.mark.parametrize("value", [1, 2.5])
def test_rows_that_all_tie_score_at_chance(value):
    selection = sd.select(np.full((70, 3), value), np.repeat([0, 1, 2], [53, 11, 6]), "dist")
    assert selection[0].score == pytest.approx(1 / 3)
    assert not selection.beats_chance


def test_shuffled_labels_score_at_chance_and_tie():
    (rows, labels), random = bits((90, 30)), np.random.default_rng(0)
    candidates = [sd.measure(name) for name in ("jaccard", "hamming", "simpson", "tversky(1, beta)")]
    runs = [
        sd.select(rows, random.permutation(labels), candidates, grid={"beta": [0.1, 9]}, timeout=0.001)
        for _ in range(40)
    ]
    results = [result for run in runs for result in run]
    assert np.mean([result.score for result in results]) == pytest.approx(0.5, abs=0.025)
    assert np.mean([low <= 0.5 <= high for low, high in (r.interval for r in results)]) >= 0.9
    assert sum(len(run.ties) < len(run) for run in runs) <= 3
    assert sum(run.beats_chance for run in runs) <= 3


def test_a_real_difference_is_no_tie():
    rows, labels = blobs((150, 150))
    rows[:, 0] += 3 * labels
    selection = sd.select(rows, labels, ["on(dist, 3)", "dist", "manhattan"], timeout=0.001)
    assert selection.beats_chance
    assert {result.name for result in selection.ties} == {"dist", "manhattan"}
    assert selection["on(dist, 3)"].behind[0] > 0.3


def test_intervals_are_paired_and_never_certain():
    label, best = np.arange(2000) % 2, (np.arange(2000) < 1000).astype(np.float32)
    other = np.where(np.arange(2000) < 30, 0, best)
    assert scores.score_interval(other, label)[1] > scores.balanced(best, label)
    assert scores.gap_interval(best, other, label, 1)[0] > 0
    assert scores.score_interval(np.ones(6, np.float32), label[:6])[0] < 0.7


def test_folds_are_stratified_and_seeded():
    rows, labels = bits((43, 9, 2))
    first, again, other = (sd.select(rows, labels, "jaccard", seed=seed).folds for seed in (1, 1, 2))
    sizes = pd.crosstab(first, labels)
    assert (sizes.max() - sizes.min()).max() == 1
    assert (first == again).all() and (first != other).any()


def test_rare_and_missing_classes_are_left_out_and_named():
    rows, labels = bits((30, 20, 2, 1))
    selection = sd.select(rows, [None, *labels[1:]], "jaccard")
    assert (selection.classes, selection.rare, selection.unlabelled) == ({0: 29, 1: 20, 2: 2}, (3,), 1)
    assert np.flatnonzero(selection.folds < 0).tolist() == [0, 52]
    assert "no other fold holds them: 3." in str(selection)
    assert sd.select([[0], [1], [8], [9]], list("AABB"), "minkowski", grid={"p": [1, 2]})[0].score == 1


def test_per_class_asks_fewer_rows_among_the_same_neighbours():
    rows, labels = bits()
    full, part = (sd.select(rows, labels, "jaccard", per_class=most)[0].credits for most in (None, 20))
    asked = np.isfinite(part)
    assert np.bincount(labels[asked]).tolist() == [20, 20, 15]
    np.testing.assert_array_equal(part[asked], full[asked])


def test_classes_are_matched_by_label():
    by_position = sd.select(TRAITS, ZOO["type"].tolist(), "jaccard")[0].credits
    for data, labels in [
        (TRAITS, ZOO["type"][::-1]),
        (TRAITS, dict(ZOO["type"])),
        (ZOO.drop(columns="legs"), "type"),
    ]:
        np.testing.assert_array_equal(sd.select(data, labels, "jaccard")[0].credits, by_position)


def test_one_member_of_a_class_runs():
    candidates = ["jaccard", "1 - 2a/(2a + b + c)", "precision", "a", "ochiai"]
    selection = sd.select(*bits(), candidates, timeout=120)
    assert {result.name: result.equivalent for result in selection}.items() >= {
        "jaccard": ("1 - 2a/(2a + b + c)",),
        "ochiai": (),
    }.items()
    assert selection["tanimoto"] is selection["1 - 2a/(2a + b + c)"]


def test_a_formula_that_underflows_does_not_speak_for_its_class():
    rows, labels = blobs()
    selection = sd.select(1000 * rows, labels, ["exp(-dist^2)", "dist"], timeout=120)
    assert (selection.formula, selection[0].equivalent) == ("dist", ("exp(-dist^2)",))
    assert selection[0].score == sd.select(rows, labels, "dist")[0].score


def test_undefined_measures_are_skipped_with_the_cause():
    root = sd.measure("sqrt(a - 1)", kind="similarity")
    selection = sd.select(
        TRAITS, ZOO["type"], {"root": root, "j": "jaccard", "log": "aitchison"}, timeout=0.001
    )
    assert [result.name for result in selection] == ["j"]
    assert set(selection.skipped) == {"root", "log"}
    assert "a = 0" in selection.skipped["root"] and "row '" in selection.skipped["root"]
    assert "only 0/1" in sd.select(ZOO, "type", ["jaccard", "dist"]).skipped["jaccard"]


def test_a_row_is_not_compared_with_itself():
    rows = (np.arange(1, 16)[:, None] >> np.arange(4)) & 1
    for formula in ("sqrt(b + c - 1)", "presence(sqrt(b + c - 1))"):
        assert not sd.select(rows, rows[:, 0], sd.measure(formula, kind="distance")).skipped


def test_sets_without_a_universe_skip_only_what_needs_it():
    rows, labels = bits()
    sets, candidates = [set(np.flatnonzero(row).tolist()) for row in rows], ["simple_matching", "mismatches"]
    selection = sd.select(sets, labels, candidates)
    assert "universe" in selection.skipped["simple_matching"]
    np.testing.assert_array_equal(selection[0].credits, sd.select(rows, labels, "mismatches")[0].credits)


@pytest.fixture(scope="module")
def catalogue():
    return sd.select(TRAITS, ZOO["type"])


def test_every_measure_of_the_catalogue_is_accounted_for(catalogue):
    names = [name for result in catalogue for name in (result.name, *result.equivalent)] + list(
        catalogue.skipped
    )
    assert len(names) == len(set(names)) > 200
    assert {"dice", "jaccard_distance"} <= set(catalogue["jaccard"].equivalent)
    assert "pearson_3" in catalogue.skipped
    assert set(catalogue["tversky"].parameters) == {"alpha", "beta"}


def test_pasted_formulas_give_the_reported_neighbours(catalogue):
    assert sd.measure(catalogue.formula) == catalogue.best
    for result, pasted in [
        *((r, [sd.measure(str(m)) for m in r.by_fold]) for r in (catalogue[0], catalogue["tversky"])),
        (catalogue["simple_matching"], [sd.measure("euclidean")] * 5),
    ]:
        expected = searched_credits(pasted, TRAITS, ZOO["type"], catalogue.folds, catalogue.k)
        np.testing.assert_allclose(result.credits, expected, atol=1e-7)


def test_required_properties_are_those_of_the_atlas():
    selection, atlas = sd.select(TRAITS, ZOO["type"], require="metric"), shipped()
    assert {"dice", "cosine"} <= selection.excluded.keys()
    assert "dice" not in selection["jaccard"].equivalent
    assert all(
        atlas.answer(sd.measure(r.name), "metric").status == "yes" for r in selection if not r.parameters
    )


def test_a_requirement_narrows_the_grid():
    rows, labels = blobs()
    only = sd.select(rows, labels, "minkowski", require="metric", grid={"p": [0.5, 3]}, timeout=120)
    assert set(map(str, only[0].by_fold)) == {"minkowski(p=3)"}


@pytest.mark.parametrize(
    ("table", "target", "formula", "expected"),
    [
        (
            pd.read_csv(DATA / "house_votes_84.csv", index_col=0)[170:260],
            "party",
            "jaccard",
            "defined(skip_missing(jaccard), -inf)",
        ),
        (ZOO.assign(legs=ZOO["legs"].astype(str) + " legs"), "type", "manhattan", "mixed(manhattan)"),
        (ZOO.assign(legs=ZOO["legs"].map({0: 0, 4: 1})), "type", "m2", "skip_missing(m2_sbfl)"),
        (ZOO.assign(legs=ZOO["legs"].replace(5, np.nan)), "type", "canberra", "skip_missing(canberra)"),
    ],
)
def test_measures_get_the_views_that_the_data_needs(table, target, formula, expected):
    selection = sd.select(table, target, formula)
    assert selection.formula == expected
    pasted = [sd.measure(selection.formula)] * 5
    credits = searched_credits(
        pasted, table.drop(columns=target), table[target], selection.folds, selection.k
    )
    np.testing.assert_allclose(selection[0].credits, credits, atol=1e-7)


def test_output():
    calls, candidates = [], {"<b>mine</b>": "ample", "bad": "pearson_3"}
    selection = sd.select(
        TRAITS, ZOO["type"], candidates, timeout=0.001, progress=lambda *at: calls.append(at)
    )
    assert calls == sorted(calls) and calls[-1][0] == calls[-1][1]
    assert str(selection).startswith("Best: ample\n")
    assert "<b>mine" not in selection._repr_html_() and "&lt;b&gt;mine" in selection._repr_html_()
    assert selection.to_frame().loc["<b>mine</b>", "score"] == selection[0].score
    assert json.loads(json.dumps(selection.to_dict(), allow_nan=False))["skipped"] == selection.skipped
    odd = sd.select(TRAITS, ZOO["type"], sd.measure("abs(a - 3)", kind="distance"))
    assert 'kind="distance"' in str(odd)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [0, 1]}, "as many classes, not 2"),
        ({"labels": [0] * 90}, "two classes or more"),
        ({"labels": np.linspace(0, 1, 90)}, "measurement"),
        ({"labels": {"x": 1}}, "No label of the rows"),
        ({"labels": pd.Series([0, 1], ["x", "x"]).to_frame()}, "as many classes"),
        ({"k": 0}, "k must be"),
        ({"k": 72}, "less than the 72 rows"),
        ({"folds": 2}, "from 3 to 20 folds"),
        ({"folds": np.arange(90)}, "from 3 to 20 folds"),
        ({"candidates": []}, "no candidates"),
        ({"candidates": "jacard"}, "Did you mean 'jaccard'"),
        ({"candidates": "abs(a - 3)"}, "kind="),
        ({"candidates": "aitchison"}, "No measure is left"),
        ({"candidates": "minkowski", "grid": {"p": [-1]}}, "needs 0 < p"),
        ({"candidates": "minkowski", "grid": {"p": 2}}, "list of values"),
        ({"candidates": "minkowski", "grid": {"p": range(1, 2000)}}, "limit is 1,000"),
        ({"grid": {"q": [1]}}, "free parameter 'q'"),
        ({"require": "metrik"}, "Did you mean 'metric'"),
    ],
)
def test_bad_input(options, message):
    rows, labels = bits()
    with pytest.raises(sd.SimdslError, match=message):
        sd.select(rows, **{"labels": labels, "candidates": "jaccard", **options})


@pytest.mark.parametrize("labels", [ZOO["type"], ZOO[["type"]], ZOO["type"].to_numpy(), ZOO["milk"]])
def test_the_column_that_the_classes_came_from_is_no_feature(labels):
    name = getattr(labels, "name", "type")
    left_in, left_out = (sd.select(rows, labels, "dist", k=1) for rows in (ZOO, ZOO.drop(columns=name)))
    assert left_in.formula == left_out.formula
    assert np.array_equal(left_in[0].credits, left_out[0].credits)


def test_a_trait_that_equals_the_classes_stays():
    rows = pd.DataFrame({"feathers": [0, 1] * 10, "noise": np.linspace(0, 0.1, 20)})
    assert sd.select(rows, pd.Series([0, 1] * 10, name="bird"), "dist", k=1)[0].score == 1


def test_a_column_of_names_does_not_turn_a_table_into_mixed_data():
    with pytest.raises(sd.DataError, match="'animal' holds names"):
        sd.select(ZOO.reset_index(), "type")


def test_the_winner_keeps_its_direction_when_pasted():
    votes = sd.read(DATA / "house_votes_84.csv", labels="member")
    for result in sd.select(votes, "party", ["chi_squared", "betadiver_gl"]):
        assert "skip_missing" in result.formula and sd.measure(result.formula) == result.measure


@pytest.mark.parametrize("options", [{"candidates": 3}, {"grid": [1, 2]}, {"seed": None}])
def test_arguments_of_another_type(options):
    with pytest.raises(sd.SimdslError):
        sd.select(TRAITS, ZOO["type"], **{"candidates": sd.catalog["jaccard"], **options})


def test_no_metric_is_promised_where_cells_are_missing():
    x, y, z = [0, 0], [0, np.nan], [0, 1]
    seen = sd.measure("skip_missing(manhattan)")
    assert seen(x, z) > seen(x, y) + seen(y, z)
    with pytest.raises(sd.DataError, match="no measure keeps 'metric'"):
        sd.select([x, y, z] * 4, list("AB") * 6, "manhattan", require="metric")
