"""Entries refuse data outside their domains in every interface, and keep their ranges inside them."""

import pickle
from fractions import Fraction

import dask.array as da
import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import jensenshannon

import simdsl as sd
from simdsl.entries.library import builtin
from simdsl.sklearn import KernelTransformer, NeighborsTransformer
from tests.views.reference import ENGINES, from_source

SHARES = np.array([[0.25, 0.75, 0], [0.5, 0.25, 0.25], [0, 0, 1]])
PATIENCE = 60


def with_last(row):
    return np.vstack([[0, 1, 0], [1, 0, 0], row])


FAULTS = [
    ("soergel", with_last([2, -1, 0]), "no negative"),
    ("1 - chi2_kernel", with_last([2, -1, 0]), "no negative"),
    ("jensen_shannon_distance", with_last([3.0, 0, 0]), "sums to 3"),
    ("bhattacharyya", with_last([1.0, 1, 0]), "sums to 2"),
    ("non_intersection", with_last([2, -1, 0]), "only proportions"),
    ("requires(manhattan, 'counts')", with_last([2, 0.5, 0]), "whole counts"),
    ("requires(manhattan, 'binary')", with_last([2.0, 0, 0]), "only 0 and 1"),
    ("on(soergel, 1, 2) + on(dist, 0)", with_last([2, -1, 0]), "no negative"),
]
WAYS = {
    "call": lambda m, X: m(X[0], X[2]),
    "call, swapped": lambda m, X: m(X[2], X[0]),
    "lists": lambda m, X: m(X[0].tolist(), X[2].tolist()),
    "pairwise": lambda m, X: m.pairwise(X[:1], X),
    "pdist": lambda m, X: m.pdist(X),
    "paired": lambda m, X: m.paired(X, X[::-1]),
    "bands": lambda m, X: m.bands(X),
    "sparse": lambda m, X: m.pairwise(csr_array(X)),
    "dask": lambda m, X: m.pairwise(da.from_array(X, 2)).compute(scheduler="sync"),
    "search": lambda m, X: sd.Index(X[:2]).search(X[2], m),
    "graph": lambda m, X: sd.Index(X).graph(m),
    "to_numpy": lambda m, X: m.to_numpy()(X[:, None], X),
    "source": lambda m, X: from_source(m)(X[:, None], X),
    "algebra": lambda m, X: (2 * m + 1).pairwise(X),
    "pickle": lambda m, X: pickle.loads(pickle.dumps(m)).pairwise(X),
    "as a value": lambda m, X: (sd.measure("z", z=m.text) + sd.measure("z", z=1)).pairwise(X),
    "rescale": lambda m, X: sd.measure(f"rescale(min(1e3, {m}))").fit(np.vstack([X, X])),
    "neighbours": lambda m, X: NeighborsTransformer(m).fit(X),
    "kernel": lambda m, X: KernelTransformer(sd.measure(f"exp(-({m}))", kind="similarity")).fit(X),
    "to_distance": lambda m, X: sd.measure(f"exp(-({m}))", kind="similarity").to_distance().pairwise(X),
}


@pytest.mark.parametrize(("text", "rows", "cause"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_every_interface_refuses(text, rows, cause):
    for name, way in WAYS.items():
        with pytest.raises(ValueError, match=cause):
            way(sd.measure(text), rows)
            pytest.fail(name)


def test_messages_name_the_place_and_the_remedy():
    table = pd.DataFrame([[1, 3], [2, -1]], index=["moor", "fen"], columns=["oak", "ash"])
    with pytest.raises(sd.DataError, match="Found -1 at row 'fen', column 'ash'"):
        sd.measure("soergel").pairwise(table)
    with pytest.raises(sd.DataError, match=r"row 0 of y, column 3\. chi2_kernel takes no"):
        sd.measure("on(on(chi2_kernel, 1), 2, 3)")([0, 0, 0, 0], [-1, -1, -1, -1])
    with pytest.raises(sd.DataError, match=r"row 'moor' sums to 4. proportions\(bhattacharyya\)"):
        sd.measure("bhattacharyya").pairwise(abs(table))
    with pytest.raises(
        sd.DataError, match=r"Found 0.5 at row 'moor', column 'oak'. morisita takes only whole"
    ):
        sd.measure("morisita").pairwise(abs(table) / 2)
    with pytest.raises(sd.DataError, match="sums to 2"):
        sd.measure("topsoe").pairwise([{"tea"}, {"tea", "jam"}])
    with pytest.raises(sd.DataError, match=r"a \+ c = 3"):
        sd.measure("topsoe").from_counts(0, 1, [1, 3])
    with pytest.raises(sd.DataError, match="missing value"):
        sd.measure("skip_missing(topsoe)")([0.5, 0.5, np.nan], [0.5, 0.25, 0.25])


def test_an_entry_checks_only_what_it_sees():
    x, y = [1.0, 3, -2], [2.0, 1, 2]
    assert sd.measure("on(soergel, 0, 1) + on(dist, 2)")(x, y) == pytest.approx(3 / 5 + 4)
    assert sd.measure("weighted(soergel, w)", w=[1, 1, 0])(x, y) == pytest.approx(3 / 5)
    assert sd.measure("presence(soergel)")(x, y) == pytest.approx(1 / 3)
    assert sd.measure("sum(abs(x - y))/sum(max(x, y))")(x, y) == 1
    ranged = sd.measure("ranged(soergel)").fit([x, y])
    assert ranged(x, y) == 1
    with pytest.raises(sd.DataError, match=r"after ranged\(...\), column 0"):
        ranged(x, [0, 1, 2])
    for view in ("standardized({})", "whitened(1 - on({}, 0))", "standardized(proportions({}))"):
        with pytest.raises(sd.FormulaError, match="takes no negative"):
            sd.measure(view.format("soergel"))


def test_an_index_is_checked_once_but_a_writable_table_every_time():
    measure, table = sd.measure("soergel"), sd.Dataset(SHARES.copy())
    measure.pairwise(table)
    table.values[0, 0] = -1
    with pytest.raises(sd.DataError):
        measure.pairwise(table)
    index = sd.Index(2 * SHARES)
    assert index.search(SHARES[0], measure, k=1)[0].indices == [0]
    for _ in range(2):
        with pytest.raises(sd.DataError):
            index.search(SHARES[0], "topsoe")


def test_own_entries_keep_their_domain_without_their_library(tmp_path):
    (tmp_path / "mine.toml").write_text('[shared]\nformula = "sum(min(x, y))"\ndomain = "proportions"')
    measure = sd.measure("1 - shared", library=tmp_path / "mine.toml")
    measure.save(tmp_path / "m.json")
    for copy in (measure, sd.load(tmp_path / "m.json")):
        assert copy == measure != sd.measure("1 - sum(min(x, y))")
        assert copy(*SHARES[:2]) == 0.5
        with pytest.raises(sd.DataError, match="sums to 2"):
            copy(*(2 * SHARES[:2]))


@pytest.mark.parametrize("width", [2, 3, 40, 3000, 15000])
def test_four_decimals_pass_at_any_width(width):
    measure = sd.measure("non_intersection")
    rows = np.vstack([np.random.default_rng(width).dirichlet(np.ones(width), 5), np.full(width, 1 / width)])
    printed = rows[: 5 + (width < 10000)].round(4)
    for function in (measure.paired, from_source(measure), lambda X, Y: measure(X[-1], Y[-1])):
        assert not np.any(function(printed, printed))
        assert not np.any(function(*[printed.astype(np.float32)] * 2))
        for wrong in (rows * 1.02, rows * 0.98, rows * 0, printed * 2):
            with pytest.raises(ValueError, match="sums to"):
                function(wrong, printed[:1].repeat(len(wrong), 0))


def test_compare_and_select_give_the_reason():
    rows = np.random.default_rng(0).gamma(2, 2, (12, 3))
    assert "sums to" in sd.compare(["dist", "manhattan", "topsoe"], rows, timeout=1).skipped["topsoe"]
    assert not sd.compare(["topsoe", "dist"], queries=8, timeout=1).skipped
    for data in (rows, rows > 2, rows - 4):
        found = sd.select(data, [0, 1] * 6, ["manhattan", "hellinger_cha"], folds=3, require="symmetric")
        assert "hellinger_cha takes" in found.skipped["hellinger_cha"]


NUMERIC_DISTANCES = [
    f"{name}({value})" if value else name
    for name, entry in builtin().items()
    for value in {"renyi": (0.3, 2.5), "minkowski": (1.5,)}.get(name, [None] * (not entry.parameters))
    if entry.kind == "distance" and entry.domain
]


@pytest.mark.parametrize("text", NUMERIC_DISTANCES)
def test_a_distance_is_never_negative_and_0_on_identical_rows(text):
    measure, random = sd.measure(text), np.random.default_rng(0)
    domain, base = measure.formula.entry.domain, random.gamma(0.7, 3, (6, 5)) + 0.01
    rows = np.vstack([base * (1 + s * random.normal(size=base.shape)) for s in (0, 2e-16, 1e-12, 1e-8, 1e-5)])
    if text == "poincare":
        rows /= 1.01 * np.linalg.norm(rows, axis=1).max()
    if domain == "counts":
        rows = np.ceil(rows * 1e9)
    if domain == "proportions":
        rows /= rows.sum(axis=1, keepdims=True)
        rows = np.vstack([rows, rows[:6].round(4), rows[:6] * 1.0001, rows[:6] * 0.9999])
    for engine in ENGINES:
        matrix = measure.fit(rows).pairwise(rows, rows.copy(), engine=engine)
        assert matrix.min() >= 0
        assert text == "motyka" or not matrix.diagonal().any()


TERMS = {
    "jensen_shannon": lambda x, y, log: (x * log(2 * x / (x + y)) + y * log(2 * y / (x + y))) / 2,
    "generalized_kl": lambda x, y, log: x * log(x / y) + y - x,
    "jeffreys": lambda x, y, log: (x - y) * log(x / y),
    "taneja": lambda x, y, log: (x + y) / 2 * log((x + y) / (2 * mpmath.sqrt(x * y))),
    "binomial_deviance": lambda x, y, log: (x * log(2 * x / (x + y)) + y * log(2 * y / (x + y))) / (x + y),
}


@pytest.mark.parametrize("name", TERMS)
def test_divergences_keep_their_digits_on_near_rows(name):
    gaps, x = 10.0 ** -np.arange(1, 16), np.array([0.3, 0.7, 1e-12])
    Y = x + np.outer(gaps, [1, -1, 0]) + np.outer(gaps < 1e-9, [0, 0, 1e-13])
    with mpmath.workdps(80):
        exact = [
            sum(TERMS[name](*map(mpmath.mpf, uv), mpmath.log) for uv in zip(x, y, strict=True)) for y in Y
        ]
    measure = sd.measure(name)
    ways = [measure.pairwise([x], Y, engine=engine)[0] for engine in ENGINES]
    for values in (*ways, from_source(measure)(x, Y), [measure(x, y) for y in Y]):
        np.testing.assert_allclose(values, np.array(exact, float), rtol=1e-9)


def test_the_rewritten_formulas_have_their_published_values():
    x, y = np.random.default_rng(1).dirichlet(np.ones(6), 2)
    published = {
        "kullback_leibler": sum(x * np.log(x / y)),
        "k_divergence": sum(x * np.log(2 * x / (x + y))),
        "renyi(3)": np.log(sum(x**3 / y**2)) / 2,
        "renyi(0.25)": np.log(sum(x**0.25 * y**0.75)) / -0.75,
        "renyi_2": np.log(sum(x**2 / y)),
        "non_intersection": 1 - sum(np.minimum(x, y)),
        "bhattacharyya": -np.log(sum(np.sqrt(x * y))),
        "jensen_shannon_distance": jensenshannon(x, y),
    }
    assert {name: sd.measure(name)(x, y) for name in published} == pytest.approx(published, rel=1e-12)
    assert sd.measure("bhattacharyya")(*[[0.33, 0.56, 0.11]] * 2) == 0
    for name in ("bhattacharyya", "renyi(0.5)", "renyi(3)", "renyi_2"):
        assert sd.measure(name)([0.3, 0.7, 0], [0, 0, 1]) == np.inf


@pytest.mark.parametrize("text", ["jensen_shannon", "k_divergence", "morisita", "proportions(topsoe)"])
def test_a_witness_is_data_that_the_measure_takes(text):
    measure = sd.measure(text)
    x, y, z = measure.check("triangle", timeout=PATIENCE).witness
    assert measure(x, z) > measure(x, y) + measure(y, z)


def test_verdicts_range_over_the_domain():
    verdict = sd.prove("non_intersection == 1 - sum(min(x, y))", timeout=PATIENCE)
    assert verdict.status == "proved" and "sum to 1" in verdict.scope
    # The totals are those of the whole rows, and not of one column.
    assert sd.prove("0*topsoe + on(sum(x), 0) >= 1", timeout=PATIENCE).status != "proved"
    x, y = sd.prove("kullback_leibler <= manhattan", timeout=PATIENCE).witness
    assert sum(map(Fraction, x)) == sum(map(Fraction, y)) == 1
    assert sd.prove("topsoe <= 2", domain="binary", timeout=PATIENCE).status == "proved"
    assert str(sd.measure("jensen_shannon").range(timeout=PATIENCE)) == "[0, log(2)]"
    with pytest.raises(sd.FormulaError, match="cannot be real"):
        sd.measure("soergel").check("positive", domain="real")
