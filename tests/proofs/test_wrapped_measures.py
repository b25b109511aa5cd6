"""What is proved of a measure stays proved inside a view, a function or a sum."""

import pytest
import sympy

import simdsl as sd
from tests.proofs.asking import PATIENCE, check, equivalent

s, n, p = sympy.symbols("s n p")


@pytest.mark.parametrize(
    ("first", "second", "link"),
    [
        ("swap(recall)", "precision", s),
        ("swap(recall)", "swap(recall)^2", s**2),
        ("at(jaccard, a=a + 1)", "at(jaccard, a=a + 1)/n", s / n),
        ("swap(jeffreys)", "tanh(swap(jeffreys))", sympy.tanh(s)),
        ("dist", "(p - 2)*dist", (p - 2) * s),
    ],
)
def test_links(first, second, link):
    assert sympy.expand(sympy.S(str(equivalent(first, second).link)) - link) == 0


def test_a_steep_constant_hides_no_bound():
    assert equivalent("fermi_dirac", "fermi_dirac^2", defined_only=True).status == "proved"


def test_a_concave_function_of_a_guarded_metric():
    assert check("log(1 + chord)", "triangle", defined_only=True, assume="dot > 0").status == "proved"


@pytest.mark.parametrize(
    ("text", "interval"),
    [
        ("cosine - gower", "[-2, 1]"),
        ("wisconsin_bray_curtis + p*laplacian_kernel", "[0, p + 1]"),
        ("exp(simple_matching)^(1/3)", "[1, exp(1/3)]"),
    ],
)
def test_bounds(text, interval):
    assert sd.measure(text).range(timeout=PATIENCE).interval == interval


def test_a_closed_form_of_a_mean_at_other_tables_is_shown_as_a_hole():
    verdict = check("adjusted(dice)", "replication_invariant")
    assert (verdict.status, {hole.kind for hole in verdict.holes}) == ("proved", {"limit"})


def test_a_later_example_may_fail_for_all_parameters():
    assert check("renyi", "normalized").status == "refuted"


def test_a_baseline_fails_for_all_parameters_under_an_assumption():
    assert check("tversky", "constant_baseline", assume="b > 0").status == "refuted"
