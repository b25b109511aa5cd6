"""Claims with `at` and `soft`. Each witness is run through the measures."""

import pytest

import simdsl as sd


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("at(phi, a=d, d=a, b=c, c=b) == phi", {}),
        ("at(jaccard, a=a + 1) >= jaccard", {}),
        ("at(jaccard, a=k*a) >= jaccard", {"assume": "k >= 1"}),
        ("at(jaccard, a=a + 1, b=b - 1) >= jaccard", {"assume": "b >= 1"}),
        ("at(bray_curtis, x=k*x, y=k*y) == bray_curtis", {"assume": "k > 0"}),
        ("at(manhattan, x=k*x, y=k*y) == k*manhattan", {"assume": "k > 0"}),
        ("at(sum(min(x, y)), x=k*x, y=k*y) == k*sum(min(x, y))", {"assume": "k > 0"}),
        ("at(a/(a + b), a=b, b=a) == b/(a + b)", {"defined_only": True}),
        ("at(soergel, x=x - 1) <= 1", {"defined_only": True}),
        ("at(presence(jaccard), x=x - 1) <= at(presence(dice), x=x - 1)", {}),
        ("soft(jaccard) <= soft(dice)", {}),
        ("soft(a/(a + b + 1)) < 1", {}),
    ],
)
def test_proved(claim, options):
    assert sd.prove(claim, timeout=60, **options).status == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        "at(jaccard, a=d, d=a) == jaccard",
        "at(a/(a + b), a=b, b=a) == b/(a + b)",
        "at(jaccard, a=a - 1) >= 0",
        "at(manhattan, x=-2*x, y=-2*y) == -2*manhattan",
        "at(sum(min(x, y)), x=-x, y=-y) == -sum(min(x, y))",
        "at(soergel, x=x - 1) <= soergel",
        "soft(a^2) >= soft(a)",
        "at(soft(jaccard), a=a^2) >= soft(jaccard)",
    ],
)
def test_refuted_by_a_pair_that_the_measures_take(claim):
    verdict = sd.prove(claim, timeout=60)
    assert verdict.status == "refuted"
    assert sd.measure(claim)(*([float(u) for u in vector] for vector in verdict.witness)) == 0


def test_a_pair_outside_an_entrys_domain_keeps_a_claim_open():
    assert sd.prove("at(soergel, x=x - 1) <= 1", timeout=60).status == "unknown"


def test_the_same_change_of_both_rows_keeps_the_triangle_inequality_and_no_other_does():
    assert sd.measure("1 - at(jaccard, x=x > 1, y=y > 1)").check("triangle", timeout=60).status == "proved"
    assert sd.measure("at(standardized(dist), x=2*x)").check("symmetric", timeout=60).status == "unknown"
    assert sd.measure("at(standardized(dist), x=2*x)").check("positive", timeout=60).status == "proved"


def test_a_distance_stays_euclidean_on_shifted_rows():
    assert sd.measure("at(hellinger, x=x + 1, y=y + 1)").check("euclidean", timeout=300).status == "proved"


def test_ranges_and_ranks():
    assert tuple(sd.measure("soft(jaccard)").range(timeout=60)) == (0, 1)
    assert tuple(sd.measure("at(a/(a + b), a=b, b=a)").range(timeout=60)) == (0, 1)
    assert sd.equivalent("at(jaccard, a=a + 1)", "at(dice, a=a + 1)", timeout=60).status == "proved"


def test_soft_counts_are_not_maximal():
    measure = sd.measure("soft(jaccard)")
    x, y = ([float(u) for u in vector] for vector in measure.check("maximal", timeout=60).witness)
    assert measure(x, x) < measure(x, y)
    assert (1 - measure).check("metric", timeout=60).status == "refuted"
    assert (1 - measure).check("metric", domain="binary", timeout=60).status == "proved"
