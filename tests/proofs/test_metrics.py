"""Metrics and radial kernels that the catalogue does not hold, each beside a near miss."""

import pytest

from tests.proofs.asking import check, is_proved


@pytest.mark.parametrize(
    ("kernel", "near_miss"),
    [
        ("(1 + sqrt(3)*dist)*exp(-sqrt(3)*dist)", "(1 + 1.001*dist)*exp(-dist)"),
        (
            "(1 + r + 0.4*r^2 + (r^3)/15)*exp(-r) where r = sqrt(7)*dist/k",
            "(1 + r + 0.4*r^2 + 0.067*r^3)*exp(-r) where r = dist",
        ),
        ("(1 + sqrt(b + c))*exp(-sqrt(b + c))", "(1 + b + c)*exp(-(b + c))"),
        ("exp(-acos(hamann))", "exp(-acos(hamann)^2)"),
    ],
)
def test_completely_monotone_functions_of_cnd_kernels(kernel, near_miss):
    domain = "real" if "dist" in kernel else "binary"
    assert is_proved("psd", kernel, domain)
    assert not is_proved("psd", near_miss, domain)


@pytest.mark.parametrize("formula", ["1 - austin_colwell", "sqrt(1 - jaccard_3w)", "log(1 + (b + c)/n)"])
def test_metrics_in_the_counts_need_no_solver(formula):
    verdict = check(formula, "metric")
    assert (verdict.status, verdict.holes) == ("proved", ())


def test_a_mean_over_the_support():
    assert is_proved("three sides", "sum(abs(x - y)/max(x, y))/sum(x + y > 0)", "nonnegative")
    assert not is_proved("three sides", "sum(abs(x - y))/sum(x + y > 0)", "nonnegative")


def test_a_distance_in_several_sums_separates_vectors():
    assert check("sqrt(sum(x^2) + sum(y^2) - 2*dot)", "metric").status == "proved"
    assert check("sqrt(sum(x^2) + sum(y^2) - 2*sum(abs(x)*abs(y)))", "metric").status == "refuted"
