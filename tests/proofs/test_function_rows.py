"""Claims and near misses about functions that no prover knows by name."""

import numpy as np
import pytest
import sympy

import simdsl as sd
from tests import oracle
from tests.proofs.asking import PATIENCE, check, equivalent

RISING = ["sinh({})", "cosh({})", "asinh({})", "acosh(1 + {})", "atanh({}/2)", "log1p({})", "expm1({})"]


@pytest.mark.parametrize("shape", RISING)
@pytest.mark.parametrize("inner", ["jaccard", "exp(-dist)"])
def test_a_link_undoes_the_function(shape, inner):
    link = equivalent(shape.format(inner), inner).link
    pair = [1, 1, 0], [1, 0, 1]
    first, second = (oracle.on_vectors(sd.measure(text).tree, *pair) for text in (shape.format(inner), inner))
    assert float(link.subs("s", first)) == pytest.approx(second)


def test_a_function_without_an_inverse_gives_no_link():
    verdict = equivalent("erf(jaccard)", "jaccard")
    assert (verdict.status, verdict.link) == ("proved", None)


@pytest.mark.parametrize("inner", ["2*jaccard - 1", "cosine"])
def test_a_function_without_a_slope_does_not_keep_the_order(inner):
    assert equivalent(f"cosh({inner})", inner).status == "refuted"


@pytest.mark.parametrize(
    ("formula", "name", "status"),
    [
        ("erf(jaccard)", "monotone", "proved"),
        ("cosh(2*jaccard - 1)", "monotone", "refuted"),
        ("sinh(dot)", "psd", "proved"),
        ("expm1(dot)", "psd", "proved"),
        ("expm1(dot) - 1/100", "psd", "refuted"),
        ("asinh(dot)", "psd", "refuted"),
        ("atanh(exp(-dist^2)/2)", "psd", "proved"),
        ("asinh(dist)", "metric", "proved"),
        ("erf(dist)", "metric", "proved"),
        ("sinh(dist)", "triangle", "refuted"),
        ("log1p(dist^2)", "triangle", "refuted"),
    ],
)
def test_properties(formula, name, status):
    assert check(formula, name).status == status
    if (name, status) == ("psd", "proved"):
        matrix = sd.measure(formula).pairwise(np.random.default_rng(0).normal(size=(12, 2)))
        assert np.linalg.eigvalsh(matrix).min() > -1e-9


def test_ranges():
    assert tuple(sd.measure("cosh(2*jaccard - 1)").range(timeout=PATIENCE)) == (1, sympy.cosh(1))
    assert tuple(sd.measure("erf(dist)").range(timeout=PATIENCE)) == (0, 1)
