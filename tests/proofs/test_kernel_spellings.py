"""Families of kernels in several spellings, and near misses. The tactics are asked directly, so that no
counterexample hides a wrong proof."""

import pytest

import simdsl as sd
from simdsl.proofs import tactics  # noqa: F401
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.goals import goal_in, value_in
from simdsl.proofs.prover import prove


def proof(kind, formula, domain="real"):
    setting = Setting(domain)
    return prove(goal_in(setting, kind, value_in(setting, sd.measure(formula).tree)))


@pytest.mark.parametrize(
    "formula",
    [
        "sum(cos(k*(x - y)))",
        "mean(cos(x - y)*cos(pi*abs(y - x)))",
        "sum(cos(x)*cos(y) + sin(x)*sin(y))",
        "exp(-2*sum(sin(x - y)^2))",
        "1 - acos(cosine)/pi",
        "norm(x) + norm(y) - dist",
        "sqrt(laplacian_kernel)",
        "exp(-dist^2)^0.3",
    ],
)
def test_psd_on_real_vectors(formula):
    assert proof("psd", formula)


@pytest.mark.parametrize(
    "formula",
    ["sum(sin(x - y))", "sum(cos(x + y))", "cos(dist)", "sum(sin(x - y)^2)", "sum(abs(cos(x - y)))"],
)
def test_near_misses(formula):
    assert not proof("psd", formula)


@pytest.mark.parametrize(
    "formula",
    [
        "sum(x*log(x) + y*log(y))/2 - sum((x + y)/2*log((x + y)/2))",
        "sum(x*log(2*x/(x + y))) + sum(y*log(2*y/(x + y)))",
        "sum(log(1 + (x - y)^2/(x + y)))",
    ],
)
def test_cnd_with_limits_at_zero_entries(formula):
    assert proof("cnd", formula, "nonnegative")


def test_a_term_that_jumps_at_zero_is_not_its_limit():
    assert proof("psd", "sum(x*y/(x + y))", "nonnegative")
    assert not proof("psd", "sum(1 if (x == 0) != (y == 0) else x*y/(x + y))", "nonnegative")


@pytest.mark.parametrize("formula", ["1 - kumar_hassebrook", "jaccard_cha"])
def test_twins(formula):
    assert proof("cnd", formula)


@pytest.mark.parametrize(
    "formula", ["jaccard", "phi", "cohen_kappa", "austin_colwell", "hawkins_dotson", "consonni_todeschini_2"]
)
def test_kernels_in_the_counts_have_no_hole(formula):
    assert proof("psd", formula, "binary").holes == ()


def test_the_arc_cosine_kernel():
    assert proof("psd", "sqrt(1 - ochiai^2) + (pi - acos(ochiai))*ochiai", "binary")
    assert not proof("psd", "sqrt(1 - ochiai^2)", "binary")
