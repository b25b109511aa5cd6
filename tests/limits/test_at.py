"""`at` round a plain formula: S's own value at the new table or the new vectors."""

import math
import pickle
import re
from contextlib import suppress
from itertools import product
from random import Random

import numpy as np
import pytest
from scipy.sparse import csr_array

import simdsl as sd
from simdsl.data.inputs import as_dataset
from simdsl.entries.library import builtin
from simdsl.language.expansion import expand
from simdsl.runtime.dense.tile_scorer import CountScorer
from simdsl.runtime.evaluation import task_of
from tests import oracle
from tests.random_formulas import binary_formula
from tests.views.reference import assert_every_way, from_source

TABLES = np.array([table for table in product((0, 1, 3), repeat=4) if any(table)])
ROWS = np.array([[0, 0, 0], [1, 1, 1], [0, 2, 1], [2, 0, 0], [1, 2, 3], [0.5, 1, 1.5]])
NEW_TABLES = {
    "a=d, d=a": lambda a, b, c, d: (d, b, c, a),
    "tp=fp, fp=fn, fn=tp": lambda a, b, c, d: (b, c, a, d),
    "n10=2*n10 + 1, n00=0": lambda a, b, c, d: (a, 2 * b + 1, c, 0 * d),
    "x=1 - x": lambda a, b, c, d: (c, d, a, b),
    "x=x*y": lambda a, b, c, d: (a, 0 * b, c, b + d),
}
NEW_VECTORS = {
    "x=2*x": lambda x, y: (2 * x, y),
    "x=y, y=sqrt(x)": lambda x, y: (y, np.sqrt(x)),
    "x=(x + y)/2": lambda x, y: ((x + y) / 2, y),
    "y=max(x)": lambda x, y: (x, np.full_like(x, x.max())),
}


@pytest.mark.parametrize(
    ("inner", "changes"),
    [
        *product(["a/(a + b) + c/n"], NEW_TABLES),
        *product(["phi"], ["tp=fp, fp=fn, fn=tp", "x=x*y"]),
        *product(["cosine"], ["a=d, d=a", "n10=2*n10 + 1, n00=0", "x=1 - x"]),
    ],
)
def test_it_is_the_measure_at_the_new_table_limits_included(inner, changes):
    new = np.array(NEW_TABLES[changes](*TABLES.T))
    tables, new = TABLES[new.any(axis=0)].T, new[:, new.any(axis=0)]
    expected, measure = sd.measure(inner).from_counts(*new), sd.measure(f"at({inner}, {changes})")
    np.testing.assert_allclose(measure.from_counts(*tables), expected, atol=1e-15)


@pytest.mark.parametrize(
    ("inner", "changes"), [*zip(["cosine", "canberra", "soergel", "bray_curtis"], NEW_VECTORS, strict=True)]
)
def test_it_is_the_measure_at_the_new_vectors_limits_included(inner, changes):
    own, measure = sd.measure(inner), sd.measure(f"at({inner}, {changes})")
    expected = [[own(*NEW_VECTORS[changes](x, y)) for y in ROWS] for x in ROWS]
    assert_every_way(measure, ROWS, expected)
    np.testing.assert_allclose(measure.pairwise(csr_array(ROWS)), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_random_formulas_agree_with_the_oracle(seed):
    random = Random(seed)
    changes = random.choice([*NEW_TABLES, "a=a - 1", "b=b/2, c=a", "a=a/(b + c)"])
    inner = f"at({binary_formula(seed, 'rational', 2)}, {changes})"
    text = random.choice(["{}", "1/{}", "{}/(a + b)", "{} + jaccard", "at({}, b=c, c=a)"]).format(inner)
    tree, measure, checked = expand(text, builtin()).tree, sd.measure(text), 0
    for table in random.sample(TABLES.tolist(), 12):
        with suppress(oracle.Undecided):
            expected, found = oracle.on_counts(tree, *table), math.nan
            with suppress(sd.UndefinedValueError):
                found = measure.from_counts(*table)
            assert found == pytest.approx(expected, abs=1e-9, nan_ok=True), (text, table)
            checked += 1
    assert checked >= 6


def test_the_plain_substitution_stands_in_only_where_it_has_the_same_limits():
    assert sd.measure("at(jaccard, a=d, d=a)") == sd.measure("d/(d + b + c)")
    assert sd.measure("at(a/(a + b), a=b, b=a)").from_counts(0, 0, 1) == 0
    assert sd.measure("b/(b + a)").from_counts(0, 0, 1) == 1


def test_a_limit_round_it_enters_where_the_measure_has_a_value_as_written():
    assert sd.measure("1/at(ochiai, a=d)").from_counts(1, 1, 1, 0) == math.inf
    assert sd.measure("at(a/(a + c), a=b)/b").from_counts(1, 0, 4) == 0.25


def test_counts_may_be_sums_of_any_sign():
    sums = "a=dot, b=sum(x^2) - dot, c=sum(y^2) - dot"
    expected = sd.measure("quadratic(jaccard)").pairwise(ROWS - 1)
    assert_every_way(sd.measure(f"at(jaccard, {sums})"), ROWS - 1, expected)
    assert sd.measure("at(a/(a + b), a=dot, b=sum(x))")([0.5, 1], [2, 0]) == 0.4
    assert sd.measure("at(jaccard, a=a - 1)").from_counts(0, 2, 1) == -0.5


def test_counts_are_taken_of_new_vectors_of_0_and_1():
    measure = sd.measure("at(phi, x=x > 1, y=y > 0)")
    assert_every_way(measure, ROWS, sd.measure("phi").pairwise(ROWS > 1, ROWS > 0))


def test_new_rows_of_0_and_1_are_counted_as_bits():
    measure = sd.measure("at(a/(a + b), x=x > 1, y=y > 1)/n")
    task = task_of(measure, as_dataset(ROWS), None, engine="native", n_pairs=1)
    assert isinstance(task.scorer, CountScorer)
    np.testing.assert_allclose(measure.pairwise(ROWS), sd.measure("precision").pairwise(ROWS > 1) / 3)


def test_parameters_reach_inside_and_outside():
    free = sd.measure("at(tversky, a=k*a)")
    assert set(free.parameters) == {"alpha", "beta", "k"}
    assert free.bind(alpha=1, beta=0, k=3).from_counts(1, 1, 9) == 0.75


@pytest.mark.parametrize(
    ("formula", "pair", "cause"),
    [
        ("at(soergel, x=x - 1)", ([0, 2], [1, 1]), "soergel takes no negative values.* x = x - 1"),
        ("at(jensen_shannon, x=2*x)", ([0.5, 0.5], [1, 0]), "jensen_shannon takes only proportions"),
        ("at(jaccard, x=2*x)", ([1, 0], [1, 1]), "takes only 0 and 1"),
        ("at(dist, x=log(x))", ([0, 2], [1, 1]), r"x = log\(x\) is infinite"),
        ("at(cosine, x=sqrt(x))", ([-1, 2], [1, 1]), r"sqrt\(-1\) at entry 0"),
        ("at(jaccard, a=a/b)", ([1, 0], [1, 1]), "a = a/b is infinite"),
        ("at(cosine, a=a - 1)", ([1, 0], [0, 1]), "no value at a = -1"),
    ],
)
def test_outside_the_domain_it_has_no_value(formula, pair, cause):
    with pytest.raises(sd.UndefinedValueError, match=cause):
        sd.measure(formula)(*pair)
    assert sd.measure(formula, undefined=7)(*pair) == 7


def test_a_domain_does_not_make_sets_ask_for_a_universe():
    assert sd.measure("at(soergel, x=2*x)")({"tea": 1}, {"tea": 2, "jam": 2}) == 0.5


def test_an_entry_checks_only_what_it_sees():
    assert sd.measure("at(soergel, x=abs(x))")([-1, 2], [1, 2]) == 0
    assert sd.measure('at(requires(dot, "proportions"), x=x/sum(x))')([3, 1], [0, 1]) == 0.25


@pytest.mark.parametrize("formula", ["at(at(ochiai, a=k*b, b=a), c=c - 1)", "at(soergel, x=k*x + 1, y=x)"])
def test_it_is_saved_pickled_and_exported(tmp_path, formula):
    measure = sd.measure(formula, k=2)
    measure.save(tmp_path / "m.json")
    assert sd.load(tmp_path / "m.json") == pickle.loads(pickle.dumps(measure)) == measure
    assert sd.measure(str(measure.tree)).tree.op is measure.tree.op
    x, y = [1, 1, 0, 0], [1, 0, 1, 1]
    arguments = (1, 1, 2, 0) if "ochiai" in formula else (x, y)
    assert from_source(measure)(*arguments) == measure.to_numpy()(*arguments) == measure(x, y)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("at(jaccard, a=a, x=y)", "either the counts or the vectors"),
        ("at(jaccard, a=x)", "A count is one number"),
        ("at(jaccard, n=3)", "Only the counts"),
        ("at(jaccard, a=1, tp=2)", "given twice"),
        ("at(x, x=y)", "whole measure"),
        ("at(sum(rank(x)*y), a=1)", "rank and cumsum"),
        ("at(" * 20 + "a*a*a" + ", a=a*a*a)" * 20, "too large"),
    ],
)
def test_what_has_no_meaning_is_refused(formula, cause):
    with pytest.raises(sd.FormulaError, match=cause):
        sd.measure(formula)


@pytest.mark.parametrize(
    ("formula", "same"),
    [
        ("jaccard where a = d, d = a", "d/(d + b + c)"),
        ("1 - dice where tp = k*tp, k = 3", "1 - 6*a/(6*a + b + c)"),
        ("dist + sum(x) where x = 2*y", "norm(y) + 2*sum(y)"),
    ],
)
def test_a_where_with_two_readings_offers_an_at_that_runs(formula, same):
    with pytest.raises(sd.FormulaError, match="fresh name") as refusal:
        sd.measure(formula)
    offered = re.search(r"write (at\(.*), or write", refusal.value.cause)[1]
    pair = [1, 1, 0, 0, 0], [1, 0, 1, 0, 0]
    assert sd.measure(offered)(*pair) == pytest.approx(sd.measure(same)(*pair))


def test_a_where_that_defines_a_variable_by_itself_offers_at():
    with pytest.raises(sd.FormulaError, match=r"in terms of itself.* at\(sum\(x\*y\), x=2\*x\)"):
        sd.measure("sum(x*y) where x = 2*x")


def test_at_is_not_offered_where_it_would_not_run():
    with pytest.raises(sd.FormulaError, match="two readings") as refusal:
        sd.measure("simple_matching where n = 5")
    assert "at(" not in refusal.value.cause
