"""Properties that are stated as claims: against brute force, a published table, and their twins."""

import math
from itertools import product

import numpy as np
import pytest
import sympy

import simdsl as sd
from simdsl.checker.claims import Claims
from simdsl.entries.library import Library
from simdsl.entries.property_rows import Property
from simdsl.proofs import questions
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.homogeneity import by_degrees
from simdsl.proofs.properties import built_in, stated_by
from simdsl.proofs.quantifying import for_all
from simdsl.proofs.verdict import Verdict, ignore
from tests import oracle
from tests.proofs.asking import PATIENCE

TABLES = [table for table in product(range(3), repeat=4) if any(table)]
PAIRS = [
    *(((u, v), (p, q)) for u, v, p, q in product((0, 1), repeat=4)),
    ((1, 2, 0), (3, 2, 0)),
    ((2, 2, 2), (1, 5, 3)),
    ((0.5, 4, 1), (0.5, 4, 1)),
    ((0, 0, 0), (1, 3, 0)),
]


def own(formula, *claims, assume=(), whole=(), **options):
    """A verdict on a row of a user's."""
    row = Property("own", "has it", "own", "Own", claims, assume=assume, whole=whole)
    library = Library(sd.catalog.values(), {}, [row])
    return sd.measure(formula, library=library).check("own", timeout=PATIENCE, **options)


def shown(verdict):
    """What the last line of the witness's code gives."""
    namespace = {"sd": sd}
    exec("\n".join(verdict.calls[:-1]), namespace)
    return eval(verdict.calls[-1], namespace)


def same(u, v):
    return u == v or math.isclose(u, v, rel_tol=1e-9, abs_tol=1e-12)


def holds_on_tables(name, tree):
    def at(*table):
        return oracle.on_counts(tree, *table)

    def is_inner(a, b, c, d):
        return all((a + b, a + c, b + d, c + d))

    if name == "class_symmetric":
        return all(same(at(*table), at(*table[::-1])) for table in TABLES)
    if name == "replication_invariant":
        return all(same(at(*table), at(*(3 * count for count in table))) for table in TABLES)
    unit = np.eye(4, dtype=int)
    turned = [
        (table, (table + unit[match] - unit[miss]).tolist())
        for table, miss, match in product(TABLES, (1, 2), (0, 3))
        if table[miss]
    ]
    return all(at(*after) > at(*before) for before, after in turned if is_inner(*before) and is_inner(*after))


@pytest.mark.parametrize("name", ["class_symmetric", "strictly_monotone", "replication_invariant"])
@pytest.mark.parametrize(
    "formula",
    [
        "jaccard",
        "simple_matching",
        "cohen_kappa",
        "yule_q",
        "a + d",
        "(a + d)/(n + 1)",
        "log(a + d + 1) - log(n + 1)",
    ],
)
def test_verdicts_on_counts_agree_with_brute_force(name, formula):
    measure = sd.measure(formula)
    verdict = measure.check(name, timeout=PATIENCE)
    assert bool(verdict) == holds_on_tables(name, measure.tree)
    if not verdict:
        first, second = shown(verdict)
        assert first <= second if name == "strictly_monotone" else not same(first, second)


@pytest.mark.parametrize(
    ("formula", "of_scale", "of_repeats"),
    [
        ("cosine", True, True),
        ("canberra", True, False),
        ("chebyshev", False, True),
        ("whittaker", True, True),
        ("mean(abs(x - y)^3)^(1/3)/(1 + max(abs(x - y)))", False, True),
        ("sum(abs(x - y))/(1 + sum(abs(x + y)))", False, False),
        ("mean(x > y + 1)", False, True),
        ("sum(x*y)/n^2 if dist > 0 else 0", False, False),
    ],
)
def test_invariances_of_vectors_agree_with_the_oracle(formula, of_scale, of_repeats):
    measure = sd.measure(formula)
    changes = {
        "scale_invariant": (of_scale, lambda row: [4 * u for u in row]),
        "replication_invariant": (of_repeats, lambda row: row * 3),
    }
    for name, (expected, change) in changes.items():
        values = [[oracle.on_vectors(measure.tree, *u) for u in (pair, map(change, pair))] for pair in PAIRS]
        verdict = measure.check(name, timeout=PATIENCE)
        assert bool(verdict) == all(same(*two) for two in values) == expected
        assert verdict or not same(*shown(verdict))


@pytest.mark.parametrize(
    ("formula", "name", "is_found"),
    [
        ("sum(abs(x - y)^p)^(1/p)/max(abs(x))", "scale_invariant", True),
        ("sum(abs(x - y)^p)/max(abs(x))", "scale_invariant", False),
        ("defined(norm(u - mean(u)) where u = log(x))", "scale_invariant", True),
        ("defined(norm(u - sum(u)) where u = log(x))", "scale_invariant", False),
        ("defined(sum(log(x) > 0))", "scale_invariant", False),
        ("sum(abs(x))/(1 if max(abs(y)) == 0 else sum(abs(y)))", "scale_invariant", False),
        ("fuzzy(jaccard)", "scale_invariant", True),
        ("fuzzy(simple_matching)", "scale_invariant", False),
        ("soft(dice)", "scale_invariant", False),
        ("presence(a) + proportions(dist)", "scale_invariant", True),
        ("standardized(cosine)", "scale_invariant", False),
        ("each(cosine, x^3)", "scale_invariant", True),
        ("each(cosine, x + 1)", "scale_invariant", False),
        ("each(dist, rank(x))", "scale_invariant", True),
        ("each(dist, rank(x))", "replication_invariant", False),
        ("proportions(manhattan)", "replication_invariant", True),
        ("proportions(chebyshev)", "replication_invariant", False),
        ("presence(a)/n", "replication_invariant", True),
        ("defined(on(sum(log(x)) - sum(log(y)), 0))", "scale_invariant", True),
        ("defined(on(sum(log(x)), 0) - sum(log(x)))", "scale_invariant", False),
        ("defined(weighted(sum(log(x)), w) - sum(log(x)))", "scale_invariant", False),
    ],
)
def test_homogeneity_and_its_near_misses(formula, name, is_found):
    claims = Claims(Setting("real", positive=("k", "p")), sd.measure(formula).tree)
    assert any(by_degrees(claims.comparison(*built_in(name).parts))) == is_found


# Gosgens, Tikhonov & Prokhorenkova 2021, on tables with no empty or full row.
INNER = ("a + b > 0", "a + c > 0", "b + d > 0", "c + d > 0")
PUBLISHED = {
    "simple_matching": (True, True, False),
    "cohen_kappa": (False, False, True),
    "jaccard": (False, False, False),
    "precision": (False, False, False),
    "dice": (False, False, False),
    "phi": (True, True, True),
    "sokal_sneath_4": (True, True, True),
}


@pytest.mark.parametrize("formula", PUBLISHED)
def test_the_published_table_of_pair_counting_indices(formula):
    worst = sd.measure(formula).from_counts(0, 1, 1, 0)
    least = own(formula, f"(S == {worst}) == (a + d == 0)", assume=INNER)
    rises = own(formula, "at(S, a=a + 1) > S", "at(S, d=d + 1) > S", assume=(*INNER, "b + c > 0"))
    strongly = rises and own(
        formula, "at(S, b=b + 1) < S", "at(S, c=c + 1) < S", assume=(*INNER, "a + d > 0")
    )
    baseline = own(
        formula, f"S == {sd.measure(formula).from_counts(1, 1, 1, 1)}", assume=(*INNER, "a*d == b*c")
    )
    assert tuple(map(bool, (least, strongly, baseline))) == PUBLISHED[formula]


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        ("tversky", "symmetric"),
        ("mahalanobis", "symmetric"),
        ("presence(jaccard) + dist", "positive"),
        ("dot", "maximal"),
        ("ochiai", "monotone"),
        ("a/(b + c)", "monotone"),
        ("russell_rao", "ignores_d"),
        ("yule_q", "class_symmetric"),
        ("bray_curtis", "scale_invariant"),
        ("dice", "replication_invariant"),
    ],
)
def test_twins_get_one_verdict(formula, name):
    row = sd.catalog.properties[name]
    typed = " and ".join(row.claim).replace("S", f"({formula})")
    verdicts = (
        sd.measure(formula).check(name, timeout=PATIENCE),
        own(formula, *row.claim, whole=row.whole),
        sd.prove(typed, timeout=PATIENCE),
    )
    assert verdicts[0].is_decided
    assert len({(one.status, str(one.condition), one.only_at_resolved_forms) for one in verdicts}) == 1


@pytest.mark.parametrize(
    ("formula", "claim"),
    [
        ("standardized(manhattan)", "S <= manhattan"),
        ("presence(sum(x))", "S >= sum(x)"),
        ("each(manhattan, x^2)", "at(S, x=x + 1, y=y + 1) == S"),
        ("proportions(manhattan)", "at(S, x=x + 1, y=y + 1) == S"),
        ("presence(manhattan)", "at(S, x=x + 1, y=y + 1) == S"),
        ("proportions(chebyshev)", "repeated(S, 2) == S"),
        ("fuzzy(a)", "S >= 1 or S <= 0"),
        ("weighted(sum(x != y), w)", "S >= 1 or S == 0"),
        ("presence(jaccard) + fuzzy(jaccard)", "S <= 1"),
        ("presence(jaccard) + fuzzy(jaccard)", "S < 2"),
        ("log(1 + b)", "at(S, a=a + 1) > S"),
        ("sum(rank(x)*y)", "at(S, a=2*a) == S"),
        ("dist/k", "each(S, k*x) == dist"),
        ("on(sum(x), 0) - sum(y)", "at(S, x=x + h, y=y + h) == S"),
    ],
)
def test_false_rows_are_not_proved(formula, claim):
    assert own(formula, claim).status != "proved"


@pytest.mark.parametrize(
    "formula", ["correlation", "on(dist, 1)", "max(x) - min(y)", "sum(x) - mean(y)", "exp(mean(x) + mean(y))"]
)
def test_shifts_cancel_or_not_as_the_values_do(formula):
    measure, x, y = sd.measure(formula), np.array([1, 4, -2]), np.array([0, 7, 5])
    assert bool(own(formula, "at(S, x=x + h, y=y + h) == S")) == same(measure(x, y), measure(x + 3, y + 3))


def test_a_constant_table_is_compared_on_0_1_vectors():
    assert sd.measure("fuzzy(a + b + c)")([0.5], [0.5]) == 0.5
    assert own("fuzzy(a + b + c)", "S >= at(S, a=1, b=0, c=0, d=0) or S == 0").scope.startswith("0/1")


def test_no_claim_is_proved_of_rows_that_the_measure_refuses():
    with pytest.raises(sd.FormulaError, match=r"does not apply.*negative"):
        own("whittaker", "at(S, x=-x, y=-y) == S")
    tree = sd.measure("at(whittaker, x=(1 - 3)*x, y=(1 - 3)*y) == whittaker").tree
    assert stated_by(tree, Setting("nonnegative").facts) is None


def test_a_letter_may_have_values_at_which_no_pair_meets_the_assumptions():
    assert own("dice", "S >= t", assume=("jaccard >= t",))
    assert not own("jaccard", "S >= t", assume=("dice >= t",))


@pytest.mark.parametrize(
    ("formula", "name", "assume"),
    [("jaccard", "class_symmetric", "a > d"), ("dist", "replication_invariant", "n == 10")],
)
def test_assumptions_that_no_two_pairs_meet_prove_nothing(formula, name, assume):
    with pytest.raises(sd.FormulaError, match="cannot both meet"):
        sd.measure(formula).check(name, assume=assume, timeout=PATIENCE)


def test_a_condition_found_at_one_value_of_a_letter_needs_a_proof_for_all():
    def question(statement, setting, offer):
        if statement.letters:
            return Verdict("proved" if setting.defined_only else "unknown", ("A step.",))
        example = Example.of([1], [0])
        return Verdict("conditional", (), example, sympy.Symbol("p") > 1, only_at_resolved_forms=True)

    assert for_all(question, built_in("scale_invariant"), Setting(), ignore).status == "unknown"


def test_one_value_of_a_letter_refutes_a_row_and_no_typed_claim():
    assert own("a", "at(S, a=k*a) == S").status == "refuted"
    assert str(sd.prove("at(a, a=k*a) == a", timeout=PATIENCE).condition) == "Eq(k, 1)"
    late = own("a/n", "S <= 5/k")
    assert late.status == "refuted" and late.example.letters["k"] > 5
    assert own("a/n", "S <= 5/k", assume=("k <= 5",))
    assert str(sd.measure("a^k/n").check("replication_invariant", timeout=PATIENCE).condition) == "Eq(k, 1)"


def test_assumptions_hold_for_each_pair_that_a_row_compares():
    assert own("a", "at(S, a=a + 2) <= 3", assume=("a <= 3",))
    assert not sd.prove("at(a, a=a + 2) <= 3", assume="a <= 3", timeout=PATIENCE)
    assert not sd.prove("at(abs(a - 3), a=a + 1) <= abs(a - 3)", assume="a <= 3", timeout=PATIENCE)
    assert own("-dist", "itself(S) > S", assume=("dist > 0",))


@pytest.mark.parametrize("claim", ["at(S, a=a/2) >= S", "S - swap(S) >= b - c"])
def test_a_failure_at_no_pair_of_the_data_prints_the_sides(claim):
    verdict = own("a/(a + b + 1)", claim)
    first, second = shown(verdict)
    assert verdict.status == "refuted" and first < second


@pytest.mark.parametrize(
    ("formula", "name", "cause"),
    [
        ("jaccard", "scale_invariant", "ask for replication_invariant"),
        ("jensen_shannon", "replication_invariant", "sum to 1"),
        ("mahalanobis", "replication_invariant", "whitened"),
    ],
)
def test_what_does_not_apply_says_why(formula, name, cause):
    with pytest.raises(sd.FormulaError, match=f"does not apply.*{cause}"):
        sd.measure(formula).check(name)


def test_a_formula_that_may_lack_a_value_is_invariant_where_it_has_one():
    tree = sd.measure("sqrt((b - c)/n)").tree
    assert questions.check(tree, "replication_invariant", Setting()).status == "unknown"
    assert questions.check(tree, "replication_invariant", Setting(defined_only=True)).status == "proved"


@pytest.mark.parametrize("formula", ["dist/n + chebyshev", "correlation", "canberra", "a/(n + 1)", "var(x)"])
def test_repeated_is_the_measure_on_repeated_vectors(formula):
    plain, repeated = sd.measure(formula), sd.measure(f"repeated({formula}, 3)")
    for x, y in PAIRS[:16] if "a/" in formula else PAIRS:
        assert same(repeated(x, y), oracle.on_vectors(plain.tree, x * 3, y * 3))
    assert sd.measure(str(repeated.formula.guarded)).tree is repeated.tree


@pytest.mark.parametrize(
    "text", ["repeated(dist, 0)", "repeated(dist, n)", "repeated(x, 2)", "repeated(fuzzy(a), 2)"]
)
def test_repeated_refuses(text):
    with pytest.raises(sd.FormulaError, match="repeated"):
        sd.measure(text)
