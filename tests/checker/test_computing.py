"""The checker's own arithmetic and its rule for 0/0, against the oracle and mpmath."""

from fractions import Fraction
from itertools import product
from random import Random

import mpmath
import pytest

from simdsl.checker.cases import Unclear
from simdsl.checker.goals import Goal
from simdsl.checker.intervals import sign_of
from simdsl.checker.polynomials import Poly, Ratio
from simdsl.checker.signs import region_of, signs
from simdsl.checker.values import TABLE, Run, own
from simdsl.entries.library import builtin
from simdsl.errors import CertificateError
from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.logic import defined, eq, gt, le, some
from simdsl.ir.symbols import A, B, C, D, uses_counts
from simdsl.ir.tree import Node, number, parameter, substitute
from simdsl.language.expansion import expand
from simdsl.language.views import has_views
from simdsl.proofs.signs.computing import without_holes
from simdsl.proofs.signs.search import Search
from tests import oracle
from tests.random_formulas import ALL_FAMILIES, binary_formula, numeric_formula

TABLES = [table for table in product((0, 1, 3), repeat=4) if any(table)]


def tree_of(text):
    return expand(text, builtin()).tree


def as_float(value, leaf, point=()):
    if isinstance(value, float):
        return value
    names = leaf.terms.numbers.names
    return oracle.on_counts(
        substitute(value.tree(names), dict(zip(names, map(number, point), strict=False))), 1, 1, 1, 1
    )


def computed(tree, runs):
    """None if the checker declines."""
    value = own(tree, tuple(Run(*map(number, run)) for run in runs))
    try:
        leaves = [
            leaf for part in Search(Goal("holds", (some(defined(value), value),))).regions() for leaf in part
        ]
    except Unclear:
        return None
    return as_float(leaves[0].terms(value), leaves[0]) if len(leaves) == 1 else None


def agrees(found, expected, *args):
    try:
        wanted = expected(*args)
    except oracle.Undecided:
        return False
    assert found is None or found == pytest.approx(wanted, rel=1e-9, abs=1e-12, nan_ok=True), args
    return found is not None


def on_table(tree, table):
    runs = [(*cell, times) for cell, times in zip(oracle.CELLS.values(), table, strict=True)]
    return agrees(computed(tree, runs), oracle.on_counts, tree, *table)


def on_vectors(tree, x, y):
    return agrees(
        computed(tree, [(u, v, 1) for u, v in zip(x, y, strict=True)]), oracle.on_vectors, tree, x, y
    )


def test_the_catalogue_has_the_oracles_values():
    random, outcomes = Random(0), []
    for formula in (expand(name, builtin()) for name in builtin()):
        if formula.free or has_views(formula.tree) or not formula.tree.reads:
            continue
        if uses_counts(formula.tree):
            outcomes += [on_table(formula.tree, table) for table in random.sample(TABLES, 2)]
        else:
            outcomes.append(
                on_vectors(formula.tree, *([random.choice((0, 0, 1, 2)) for _ in "123"] for _ in "xy"))
            )
    assert sum(outcomes) > 0.95 * len(outcomes)


@pytest.mark.parametrize("family", ALL_FAMILIES)
def test_random_formulas_have_the_oracles_values(family):
    random, outcomes = Random(1), []
    for seed in range(25):
        outcomes.append(on_table(tree_of(binary_formula(seed, family)), random.choice(TABLES)))
        x, y = ([random.choice((0, 0, 1, 2)) for _ in "12"] for _ in "xy")
        outcomes.append(on_vectors(tree_of(numeric_formula(seed, family)), x, y))
    assert sum(outcomes) > 0.8 * len(outcomes)


@pytest.mark.parametrize("row", FUNCTIONS.values(), ids=str)
def test_intervals_hold_each_function(row):
    for u in (Fraction(k, 7) for k in (-20, -3, 2, 6, 9, 40) if row.domain[0] < k / 7 < row.domain[1]):
        with mpmath.workdps(70):
            near = Fraction(str(row.apply(mpmath, mpmath.mpf(u.numerator) / u.denominator)))
        for side in (1, -1):
            assert sign_of(Node(row, number(u)) - number(near - side * Fraction(1, 10**50))) == side


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("jaccard <= dice <= ochiai", "dice <= jaccard"),
        ("a^2 >= a", "a^2 > a"),
        ("a^3 + b^3 + c^3 >= 3*a*b*c", "a^3 + b^3 + c^3 >= 4*a*b*c"),
        ("sqrt(a + b) <= sqrt(a) + sqrt(b)", "sqrt(a + b) < sqrt(a) + sqrt(b)"),
        ("log(1 + a + b) <= log(1 + a) + log(1 + b)", "log(1 + a + b) >= log(1 + a) + log(1 + b)"),
        ("acos(jaccard) >= acos(dice)", "acos(jaccard) <= acos(dice)"),
        ("2^a*2^b == 2^(a + b)", "2^a + 2^b == 2^(a + b)"),
        ("a + b + c > 0 or jaccard == 1", "a + b + c > 0 or jaccard == 0"),
        ("a > 0 or a*log(a) == 0", "a > 0 or a^a == 0"),
        ("sqrt(3 + 2*sqrt(2)) == sqrt(2) + 1", "exp(pi*sqrt(163)) == 262537412640768744"),
    ],
)
def test_a_claim_is_proved_and_its_proof_does_not_carry_to_a_false_one(true, false):
    right, wrong = (
        Goal("holds", (gt(own(tree_of(text), TABLE), 0),), (), "binary") for text in (true, false)
    )
    proof = without_holes(right)
    assert proof and not list(signs(right, **proof.args))
    assert without_holes(wrong) is None
    try:
        left_open = list(signs(wrong, **proof.args))
    except CertificateError:
        return
    assert left_open


def test_the_parts_of_each_cut_cover_the_region():
    p = parameter("p")
    region = region_of(Goal("holds", (le(A, p),), (gt(p, 0),), "binary"))

    def reached(cut, unknowns):
        found = set()
        for part, point in product(region.cut(*cut), product(range(4), repeat=5)):
            if all(any(point[index] for index in group) for group in part.groups):
                values = [part.values[u] for u in unknowns]
                for index in {i for value in values for factor in value.factors for i in factor.variables}:
                    values = [value.replaced(index, Ratio(point[index])) for value in values]
                found.add(tuple(value.constant for value in values))
        return found

    for cut in (["zeros", 0, 1], ["unit", 1], ["order", 0, 1]):
        assert reached(cut, (A, B)) >= set(product(range(4), repeat=2))
    assert reached(["threshold", 4, {"": 2}, {"": 1}], [p]) >= {(1,), (2,), (3,)}
    for wrong in (
        ["unit", 4],
        ["order", 0, 0],
        ["sign", 0],
        ["threshold", 4, {"0^1": 1}, {"": 1}],
        ["zeros", 9],
    ):
        with pytest.raises(CertificateError):
            region.cut(*wrong)


def test_a_sign_that_is_noted_is_checked():
    goal = Goal("holds", (eq(abs(A * D - B * C), A * D - B * C),), (), "binary")
    with pytest.raises(CertificateError, match="does not have the sign"):
        list(signs(goal, {"signs": [[{"0^1 3^1": 1, "1^1 2^1": -1}, [1, 0], {}]]}))


def test_too_high_a_power_is_refused():
    with pytest.raises(CertificateError, match="too high a power"):
        Poly.monomial({0: 20_000}) ** 2


def test_the_search_does_not_cut_through_the_base_of_a_power_in_a_written_formula():
    first, second = (own(tree_of(f"exp(-({u}/p)^q)"), TABLE) for u in ("(b + c)", "(c + b)"))
    goal = Goal("holds", (eq(first, second),), tuple(gt(parameter(u), 0) for u in "pq"), "binary")
    assert without_holes(goal)
