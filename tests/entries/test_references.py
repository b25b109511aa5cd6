"""Entries and scales against other libraries, where docs/migrating.md has no row that the tests run."""

import numpy as np
import pandas as pd
import pytest
from mpmath import mp
from scipy import sparse
from sklearn.gaussian_process.kernels import Matern
from sklearn.preprocessing import MaxAbsScaler

import simdsl as sd
from tests.laws.laws import ENGINES

SITES = np.array(
    [[12, 1, 0, 3, 2, 0, 1], [4, 2, 1, 0, 1, 0, 7], [0, 0, 5, 1, 1, 1, 2], [1, 9, 2, 0, 0, 0, 1]]
)
# What vegan 2.7-5 gives for these made-up sites.
VEGAN = {
    "chao": [0.108771929824561, 0.646743020758769, 0, 0.37, 0, 0.782394366197183],
    "chisq": [
        *(1.33186633575942, 1.96534042215356, 1.91311139777777),
        *(1.66060551169696, 1.58412973463073, 2.02081570870085),
    ],
    "wisconsin_bray_curtis": [
        *(0.552493091433378, 0.688921988456526, 0.870706709995358),
        *(0.659421652314519, 0.673715641656269, 0.666178623718887),
    ],
    "dist(clr(x + 1), clr(y + 1))": [
        *(2.35712740049440, 3.35445474940934, 3.16880849760371),
        *(2.59230432669692, 2.14038820380259, 2.80424970326076),
    ],
}
ROWS = np.random.default_rng(0).normal(size=(7, 4))


@pytest.mark.parametrize("text", VEGAN)
def test_vegan(text, tmp_path):
    sd.measure(text).fit(SITES).save(tmp_path / "m.json")
    measure, module = sd.load(tmp_path / "m.json"), {}
    for rows in (SITES, sparse.csr_array(SITES), pd.DataFrame(SITES, columns=list("pqrstuv"))):
        for engine in ENGINES:
            np.testing.assert_allclose(measure.pdist(rows, engine=engine), VEGAN[text], atol=1e-14)
    exec(measure.source(), module)
    np.testing.assert_allclose(module["measure"](SITES[0], SITES[1:]), VEGAN[text][:3], atol=1e-14)


def test_an_absent_species_changes_no_scale():
    wider = np.c_[SITES, np.zeros(4)]
    for text in ("chisq", "wisconsin_bray_curtis"):
        np.testing.assert_allclose(sd.measure(text).fit(wider).pdist(wider), VEGAN[text])


def test_chao_of_empty_and_disjoint_sites():
    assert sd.measure("chao").pairwise([[0, 0], [3, 0]], [[0, 0], [0, 1]]).tolist() == [[0, 1], [1, 1]]


def test_baselga():
    names = "turnover", "nestedness", "jaccard_turnover", "jaccard_nestedness"
    found = [sd.measure(name).from_counts(2, 4, 1) for name in names]
    assert found == [1 / 3, 2 / 9, 1 / 2, 3 / 14]  # nestedbetasor and nestedbetajac
    assert sd.prove("turnover + nestedness == 1 - dice").status == "proved"
    assert sd.prove("jaccard_turnover + jaccard_nestedness == 1 - jaccard").status == "proved"


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
def test_matern(nu):
    ours = sd.measure("matern", nu=nu, length_scale=1.7).pairwise(ROWS)
    np.testing.assert_allclose(ours, Matern(length_scale=1.7, nu=nu)(ROWS))


def test_matern_refuses_an_order_without_its_closed_form():
    with pytest.raises(sd.FormulaError, match="nu == 1/2 or"):
        sd.measure("matern(2)")


@mp.workdps(60)
def test_poincare_against_the_published_form():
    poincare, x = sd.measure("poincare"), ROWS[0] / 3
    for y in (ROWS[1] / 3, x + 1e-12, 0.9999 * ROWS[2] / np.linalg.norm(ROWS[2])):
        u, v = mp.matrix(x), mp.matrix(y)
        expected = mp.acosh(1 + 2 * mp.norm(u - v) ** 2 / (1 - mp.norm(u) ** 2) / (1 - mp.norm(v) ** 2))
        assert poincare(x, y) == pytest.approx(float(expected), rel=1e-11, abs=0)
    with pytest.raises(sd.UndefinedValueError):
        poincare([2, 0], [0, 3])


def test_max_scaled():
    scaled = MaxAbsScaler().fit(ROWS[:4]).transform(ROWS)
    np.testing.assert_allclose(sd.measure("max_scaled(dot)").fit(ROWS[:4]).pairwise(ROWS), scaled @ scaled.T)


def test_moments_divide_by_n():
    x, y = ROWS[:2] + 1e6
    found = [sd.measure(text)(x, y) for text in ("var(x)", "std(x - y)", "cov(x, y)")]
    np.testing.assert_allclose(found, [x.var(), (x - y).std(), np.cov(x, y, bias=True)[0, 1]], rtol=1e-9)


@pytest.mark.parametrize("text", ["weighted(chisq, w)", "skip_missing(chisq)", "chisq_scaled(jaccard)"])
def test_nestings_without_a_meaning(text):
    with pytest.raises(sd.FormulaError, match="no meaning"):
        sd.measure(text)
