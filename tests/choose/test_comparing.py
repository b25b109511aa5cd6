import json
import pickle
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sympy

import simdsl as sd
from simdsl.choose import agreement
from simdsl.runtime.rank_degrees import degrees

PATIENT, NO_PROOFS = 300, 1e-9
BITS = np.random.default_rng(0).random((40, 9)) < 0.4
AMOUNTS = np.random.default_rng(1).integers(0, 4, (30, 5)) * 1.0


def brute_degree(u, v):
    i, j = np.triu_indices(len(u), 1)
    first, second = (np.where(w[i] == w[j], 0, np.where(w[i] < w[j], 1, -1)) for w in (u, v))
    return 1 - np.mean(abs(first - second) / 2)


def costs(text, data):
    m = sd.measure(text).fit(data)
    return np.round(np.asarray(m.pairwise(data)), 10) * (-1 if m.kind == "similarity" else 1)


def places(line, query):
    """For each other row, how many are nearer, and how many tie with it, itself included."""
    others = np.delete(line, query)
    return (others < others[:, None]).sum(axis=1), (others == others[:, None]).sum(axis=1)


def brute_overlap(u, v, query, k):
    shares = [np.clip((k - nearer) / tied, 0, 1) for nearer, tied in (places(u, query), places(v, query))]
    return np.minimum(*shares).sum() / k


def names(result):
    return [list(own) for own in result.classes]


def test_the_recomputed_table_of_degrees():
    measures = ["jaccard", "kulczynski_2", "ochiai", "simple_matching", "russell_rao", "yule_q_unit"]
    table = [0.9733, 0.9906, 0.8728, 0.8930, 0.8629, 0.9827, 0.8824, 0.8758, 0.8844, 0.8767, 0.8891, 0.8695]
    table += [0.7658, 0.8956, 0.7676]
    result = sd.compare(measures, timeout=NO_PROOFS)
    assert [round(result.agreement.at[pair], 4) for pair in combinations(measures, 2)] == table
    assert result.is_exact and result.n_queries == 1024


def test_one_query_of_each_size_stands_for_the_whole_cube():
    measures = ["tversky(0.9, 0.1)", "yule_y_unit", "euclidean"]
    short = sd.compare(measures, timeout=NO_PROOFS)
    whole = sd.compare(measures, list(product((0, 1), repeat=10)), timeout=NO_PROOFS)
    assert np.allclose(short.agreement, whole.agreement) and np.allclose(short.overlap, whole.overlap)
    assert np.allclose([own.mean for own in short.severity], [own.mean for own in whole.severity])


@pytest.mark.parametrize(("m", "levels"), [(2, 1), (2, 2), (7, 3), (64, 64), (65, 9), (300, 1000)])
def test_the_kernel_counts_as_brute_force_does(m, levels):
    drawn = np.random.default_rng(m).integers(levels, size=(2, 20, m))
    first, second = (np.array([np.unique(line, return_inverse=True)[1] for line in own]) for own in drawn)
    assert np.allclose(degrees(first.argsort(axis=1), first, second), list(map(brute_degree, first, second)))


@pytest.mark.parametrize(
    ("measures", "data"),
    [
        (["jaccard", "russell_rao", "hamming", "tversky(1, 0.2)"], BITS),
        (["a/(b + c)", "log(a/n)", "yule_y_unit"], np.vstack([BITS, BITS[:5]])),
        (["manhattan", "cosine", "generalized_kl", "presence(jaccard)", "standardized(dist)"], AMOUNTS),
        (["manhattan", "chebyshev"], AMOUNTS / 10 + 0.7),
        (["bray_curtis", "cosine"], scipy.sparse.csr_array(AMOUNTS)),
        (["jaccard", "simpson"], [set(np.flatnonzero(row).tolist()) for row in BITS]),
    ],
    ids=["bits", "infinite", "composed", "rounded ties", "sparse", "sets"],
)
def test_figures_match_brute_force(measures, data, monkeypatch):
    monkeypatch.setattr(agreement, "_RANKED_BY_ONE", 130)
    monkeypatch.setattr(agreement, "_ENOUGH_QUERIES", 7)
    result, k = sd.compare(measures, data, k=4, timeout=NO_PROOFS), 4
    tables = {name: costs(name, data) for name in measures}
    for pair in combinations(measures, 2):
        lines = list(zip(*(tables[name] for name in pair), strict=True))
        assert result.agreement.at[pair] == pytest.approx(np.mean([brute_degree(*own) for own in lines]))
        overlaps = [brute_overlap(*own, query, k) for query, own in enumerate(lines)]
        assert result.overlap.at[pair[::-1]] == pytest.approx(np.mean(overlaps))

    def ranks(name):
        found = (places(line, query) for query, line in enumerate(tables[name]))
        return np.array([nearer + (tied + 1) / 2 for nearer, tied in found])

    worst = result.disagreements[0]
    spreads = [((ranks(far) + k) / (ranks(near) + k)).max() for near, far in product(measures, repeat=2)]
    assert (worst.far_rank + k) / (worst.near_rank + k) == pytest.approx(max(spreads))
    assert ranks(worst.far)[worst.query, worst.row - (worst.row > worst.query)] == worst.far_rank
    assert abs(worst.near_score) == pytest.approx(abs(tables[worst.near][worst.query, worst.row]))
    json.dumps(result.to_dict(), allow_nan=False)


def test_figures_depend_on_neither_the_order_of_rows_nor_threads():
    one, other = (
        sd.compare(["jaccard", "russell_rao"], rows, threads=threads, timeout=NO_PROOFS)
        for rows, threads in ((BITS, 1), (BITS[::-1], 3))
    )
    assert np.allclose(one.overlap, other.overlap) and np.allclose(one.agreement, other.agreement)


def test_classes_join_distances_to_similarities_with_their_links():
    given = {"J": "jaccard", "O": "ochiai", "far": "1 - dice", "T": "tanimoto", "odds": "a/(b + c)"}
    result = sd.compare(given, BITS, timeout=PATIENT)
    assert names(result) == [["J", "far", "T", "odds"], ["O"]] and not result.relations
    far, s = result.classes[0]["far"], sympy.Symbol("s")
    assert far.reversed and far.verdict.status == "proved" and sympy.cancel(far.link - (1 - s) / (1 + s)) == 0
    assert result.agreement.at["J", "far"] == 1 > result.agreement.at["O", "far"]
    assert "J, far, T and odds are proved to give the same neighbours" in result.conclusions[0]


@pytest.mark.parametrize(
    ("measures", "kind", "degree"),
    [
        (["jaccard", sd.measure("dice", kind="distance")], "opposite", pytest.approx(0.1, abs=0.1)),
        (["a", "a - 2*(a + b)"], "neighbours", 1),
        (["russell_rao", "precision"], "defined neighbours", 1),
        (["jaccard", sd.measure("dice", undefined=0)], "defined", 1),
    ],
)
def test_relations_between_classes(measures, kind, degree):
    measures = [sd.measure(own, kind="similarity") if isinstance(own, str) else own for own in measures]
    result = sd.compare(measures, BITS[BITS.any(axis=1)], timeout=PATIENT)
    assert len(result.classes) == 2 and [own.kind for own in result.relations] == [kind]
    assert result.agreement.iloc[0, 1] == degree and not result.unknown


def test_agreeing_only_where_one_is_hardly_ever_defined_is_no_relation():
    result = sd.compare(
        ["jaccard", sd.measure("sum((x - y)*(log(x) - log(y)))", kind="distance")], BITS, timeout=PATIENT
    )
    assert len(result.classes) == 2 and not result.relations


def test_without_a_proof_measures_stay_apart():
    result = sd.compare(["jaccard", "dice", "simple_matching"], BITS, timeout=NO_PROOFS)
    assert len(result.classes) == 3 and result.unknown == [("jaccard", "dice")]
    assert "unknown whether jaccard and dice" in result.conclusions[0]


def test_a_difference_that_no_sample_shows_is_not_merged():
    result = sd.compare(["a", sd.measure("min(a, 1000)", kind="similarity")], BITS, timeout=PATIENT)
    assert len(result.classes) == 2 and result.agreement.iloc[0, 1] == 1


def test_the_domain_is_that_of_the_data():
    measures = ["manhattan", "euclidean"]
    found = [sd.compare(measures, data, timeout=PATIENT) for data in (BITS, AMOUNTS, AMOUNTS - 1, None)]
    assert [own.domain for own in found] == ["binary", "nonnegative", "real", "real"]
    assert [len(own.classes) for own in found] == [1, 2, 2, 2]
    assert 0.8 < found[-1].agreement.iloc[0, 1] < 0.99 and "normal points" in found[-1].conclusions[-1]
    assert len(sd.compare(measures, BITS, domain="real", timeout=PATIENT).classes) == 2


def test_a_member_that_underflows_neither_speaks_for_its_class_nor_goes_unmentioned():
    result = sd.compare(["gaussian_kernel(0.03)", "euclidean", "manhattan"], AMOUNTS, timeout=PATIENT)
    plain = sd.compare(["euclidean", "manhattan"], AMOUNTS, timeout=NO_PROOFS)
    assert result.agreement.iloc[0, 2] == pytest.approx(plain.agreement.iloc[0, 1]) and not result.blurred
    # With a second way to the data, it has no inner quantity to be ranked by.
    hidden = sd.measure("gaussian_kernel(0.03) + 0*sum(x)", kind="similarity")
    result = sd.compare({"hidden": hidden, "euclidean": "dist", "l1": "manhattan"}, AMOUNTS, timeout=PATIENT)
    assert result.agreement.iloc[0, 2] == pytest.approx(plain.agreement.iloc[0, 1])
    assert list(result.blurred) == ["hidden"] and result.blurred["hidden"] < 0.7


def test_severity():
    result = sd.compare(["dice", "dot", "1 - sokal_sneath_2", "jaccard"], BITS, timeout=PATIENT)
    assert [(own.name, own.never_above, str(own.needed)) for own in result.severity] == [
        ("1 - sokal_sneath_2", "jaccard", "4/5"),
        ("jaccard", "dice", "2/3"),
        ("dice", None, "1/2"),
    ]
    others = ~np.eye(len(BITS), dtype=bool)
    assert result.severity[2].mean == pytest.approx(sd.measure("dice").pairwise(BITS)[others].mean())
    assert np.allclose(result.scores["dice"], sd.measure("dice").pairwise(BITS)[others])


def test_measures_without_values_are_listed():
    rows = pd.DataFrame(np.vstack([AMOUNTS + 1, np.zeros(5)]), [f"site {i}" for i in range(31)])
    nan = sd.measure("cosine", undefined=float("nan"))
    result = sd.compare({"D": "dist", "J": "jaccard", "N": nan, "M": "manhattan"}, rows, timeout=NO_PROOFS)
    assert list(result.agreement) == ["D", "M"] and list(result.skipped) == ["J", "N"]
    assert "presence(" in result.skipped["J"] and "site 30" in result.skipped["N"]
    assert result.disagreements[0].query.startswith("site ") and "Left out" in str(result)


def test_a_measure_that_fails_at_a_late_query_drops_out():
    rows = np.random.default_rng(2).random((400, 3)) + 1
    rows[-1] = 0
    late = sd.measure("dist/sum(x)", kind="distance", undefined="raise")
    result = sd.compare({"late": late, "M": "manhattan", "C": "chebyshev"}, rows, timeout=NO_PROOFS)
    assert list(result.skipped) == ["late"] and "row 399" in result.skipped["late"]
    assert names(result) == [["M"], ["C"]]
    assert {own.near for own in result.disagreements} == {"M", "C"}


def test_duplicates_count_once_and_namesakes_are_numbered():
    fitted = [sd.measure("standardized(dist)").fit(rows) for rows in (AMOUNTS, AMOUNTS[:6])]
    result = sd.compare(["dist", "dist", *fitted, fitted[1]], AMOUNTS, timeout=NO_PROOFS)
    assert list(result.measures) == ["dist", "standardized(dist)", "standardized(dist) (2)"]
    assert not result.fitted and result.agreement.iloc[1, 2] < 1
    assert "1 measure in 1 class" in str(sd.compare(["dist", "dist"], AMOUNTS[:2]))


def test_sampling_is_seeded_and_its_intervals_cover():
    rows = np.random.default_rng(3).random((120, 20)) < np.linspace(0.1, 0.6, 120)[:, None]

    def run(**options):
        return sd.compare(["jaccard", "simple_matching"], rows, timeout=NO_PROOFS, threads=1, **options)

    exact, samples = run(), [run(queries=30, seed=seed) for seed in range(60)]
    assert run(queries=30, seed=0).agreement.equals(samples[0].agreement) and "±" in str(samples[0])
    for name in ("agreement", "overlap"):
        ends = np.array([[end.iloc[0, 1] for end in getattr(own, f"{name}_interval")] for own in samples])
        truth, errors = getattr(exact, name).iloc[0, 1], np.std(ends.mean(axis=1))
        assert np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) >= 0.85
        assert np.mean(ends[:, 1] - ends[:, 0]) == pytest.approx(2 * 1.96 * errors, rel=0.3)


def test_large_data_is_sampled():
    rows = np.random.default_rng(4).random((6000, 16)) < 0.3
    result = sd.compare(["jaccard", "hamming"], rows, timeout=NO_PROOFS)
    assert not result.is_exact and result.n_queries == 1500 and len(result.scores) == 4000


def test_it_prints_and_travels():
    result = sd.compare({"<b>J</b> {0}": "jaccard", "D": "dice", "H": "hamming"}, BITS, timeout=NO_PROOFS)
    assert "<b>J" not in result._repr_html_() and "&lt;b&gt;J" in result._repr_html_()
    assert f"{result.agreement.at['D', 'H']:.4f}" in repr(result)
    assert max(map(len, result.to_text(width=90).splitlines())) <= 90
    assert result.to_dict()["agreement"]["D"]["H"] == result.agreement.at["D", "H"]
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


@pytest.mark.parametrize(
    ("measures", "options", "words"),
    [
        ("jaccard", {}, "a list of measures"),
        (["jaccard"], {}, "at least 2 measures"),
        (["jacard", "dice"], {}, "Did you mean 'jaccard'"),
        (["tversky", "dice"], {}, "has no value"),
        (["b - c", "dice"], {}, "high or low"),
        (["jaccard", "dice"], {"data": AMOUNTS}, "None of the measures"),
        (["jaccard", "dice"], {"data": BITS[:1]}, "at least 2 rows"),
        (["jaccard", "dice"], {"data": BITS, "domain": "real"}, "reads counts"),
        (["dist", "dot"], {"data": AMOUNTS, "domain": "binary"}, "domain must be"),
        (["jaccard", "dice"], {"k": 0}, "k must be"),
        (["jaccard", "dice"], {"queries": "some"}, "queries"),
        (["jaccard", "dice"], {"seed": -1}, "seed must be"),
        (["jaccard", "dice"], {"timeout": 0}, "timeout must be"),
    ],
)
def test_bad_input(measures, options, words):
    with pytest.raises(sd.SimdslError, match=words):
        sd.compare(measures, **options)


def test_missing_cells_leave_the_domain_as_it_is_and_merge_no_classes():
    rows = np.where(np.random.default_rng(2).random(BITS.shape) < 0.2, np.nan, BITS)
    # On complete rows, one is n times the other.
    result = sd.compare(["skip_missing(a + d)", "skip_missing(simple_matching)"], rows, timeout=PATIENT)
    assert result.domain == "binary" and len(result.classes) == 2 and result.agreement.iloc[0, 1] < 1
