"""The oracle itself, against values that are published or worked out by hand."""

from math import inf, isnan, log, nan, pi, sqrt

import pytest

from simdsl.entries.library import builtin
from simdsl.language.expansion import expand
from tests import oracle


def tree_of(text):
    return expand(text, builtin()).tree


def same(value, expected):
    return isnan(value) if isnan(expected) else value == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("text", "table", "expected"),
    [
        # The conventions of Lesot, Rifqi and Benhadda 2009.
        *(
            (name, (0, 0, 0, 4), 1)
            for name in ("jaccard", "ochiai", "kulczynski_2", "fermi_dirac", "yule_y_unit")
        ),
        *((name, (0, 0, 2, 2), 0) for name in ("ochiai", "kulczynski_2", "yule_q_unit", "yule_y_unit")),
        ("yule_q_unit", (2, 2, 0, 0), 1),
        ("yule_q_unit", (0, 4, 0, 0), 0),
        ("russell_rao", (0, 0, 0, 4), 0),
        ("a/(b + c)", (1, 0, 0, 1), inf),
        ("b/c", (1, 0, 0, 1), 0),
        ("c/b", (1, 0, 0, 1), inf),
        ("a*log(a)", (0, 1, 1, 1), 0),
        ("log(a)", (0, 1, 1, 1), -inf),
        ("d*log(a)", (0, 1, 1, 0), -inf),
        ("a*log(d)", (0, 1, 1, 0), 0),
        ("log(1 + a)/a", (0, 1, 0, 0), 1),
        ("(n - a)/(b + c + d)", (3, 0, 0, 0), 1),
        ("jaccard == 1", (0, 0, 0, 4), 1),
        ("(a > 0)/a", (0, 1, 1, 1), 0),
        ("a/(b - c)", (1, 1, 1, 0), nan),
        ("sqrt(a - b)", (0, 1, 0, 0), nan),
        ("defined(jaccard, 7)", (0, 0, 0, 4), 7),
        ("fossum", (0, 0, 2, 2), nan),
    ],
)
def test_tables(text, table, expected):
    assert same(oracle.on_counts(tree_of(text), *table), expected)


@pytest.mark.parametrize(
    ("text", "x", "y", "expected"),
    [
        ("canberra", [0, 1], [0, 3], 1 / 2),
        ("kullback_leibler", [0, 1], [0.5, 0.5], log(2)),
        ("kullback_leibler", [0.5, 0.5], [0, 1], inf),
        ("cosine", [0, 0], [0, 0], 1),
        ("cosine", [0, 0], [1, 2], 0),
        ("correlation", [0.1, 0.1, 0.1], [1, 2, 4], 0),
        ("bray_curtis", [0, 0], [0, 0], 0),
        ("whittaker", [0, 0], [1, 3], 1 / 2),
        ("chord", [0, 0], [1, 3], sqrt(2)),
        ("geodesic", [1, 2], [-2, -4], pi),
        ("defined(canberra)", [0, 1], [0, 3], nan),
        ("sum(sqrt(x - y))", [1, 1], [2, 0], nan),
    ],
)
def test_vectors(text, x, y, expected):
    assert same(oracle.on_vectors(tree_of(text), x, y), expected)


def test_it_admits_what_it_cannot_tell():
    with pytest.raises(oracle.Undecided):
        oracle.on_counts(tree_of("1/log(a)"), 0, 1, 1, 1)
    with pytest.raises(oracle.Undecided):
        oracle.on_counts(tree_of("1/(c*log(b))"), 1, 0, 0, 1)
    with pytest.raises(oracle.Undecided):
        oracle.on_vectors(tree_of("max(x)/sum(y)"), [0, 0], [0, 0])
