"""Uses of rules whose premises are true, or look so, and whose goals are false."""

from fractions import Fraction

import pytest

from simdsl.checker import homogeneity, logic, signs, views
from simdsl.checker.goals import Goal
from simdsl.checker.values import TABLE, VECTORS, Run, on_runs, own
from simdsl.entries.library import builtin
from simdsl.errors import CertificateError
from simdsl.ir.logic import defined, eq, gt, no, some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import IDENTICAL, INF, ONE, TWO, ZERO, A, B, C, D, N, X, Y
from simdsl.ir.tree import Node, number, parameter, substitute
from simdsl.language.expansion import expand
from simdsl.proofs import tactics  # noqa: F401
from simdsl.proofs.prover import by, carry_out
from simdsl.proofs.signs.computing import truth_of

K, HALF = parameter("k"), number(Fraction(1, 2))
COMPUTED = by(signs.signs, cuts={})


def tree(text):
    return expand(text, builtin()).tree


def is_accepted(plan, claim, *given, domain="real"):
    return carry_out(plan, Goal("holds", (claim,), given, domain)) is not None


def test_off_bits_the_counts_do_not_add_up_to_n():
    length = own(N, (Run(K, ONE, A), *TABLE[1:]))
    by_counts = by(
        logic.lemma,
        COMPUTED,
        by(logic.substituted, COMPUTED, letter=K, value=ONE),
        claim=eq(length, A + B + C + D),
    )
    assert is_accepted(by_counts, eq(N, A + B + C + D), eq(K, 1), domain="binary")
    assert not is_accepted(by_counts, eq(N, A + B + C + D), eq(K, 1))


def test_a_constant_has_one_value_on_what_is_no_pair():
    value = own(TWO**K, (Run(INF, ONE),))
    claims = defined(value), no(defined(value))
    plans = COMPUTED, by(logic.substituted, COMPUTED, letter=K, value=TWO)
    assert sum(any(is_accepted(plan, claim, eq(K, 2)) for plan in plans) for claim in claims) == 1


def test_a_row_that_is_made_constant_keeps_its_length():
    value = own(tree("itself(sum(x/(1 + y)))"), (Run(ONE, Y),))
    plan = by(views.join, COMPUTED)
    assert not is_accepted(plan, eq(value, HALF), domain="binary")
    assert is_accepted(plan, eq(value, N / 2), domain="binary")


def test_parts_are_not_joined_on_a_pair_without_positions():
    value = own(tree("swap(b/n)"), [run._replace(times=ZERO) for run in TABLE])
    assert is_accepted(COMPUTED, defined(value))
    assert not is_accepted(by(views.join, COMPUTED, COMPUTED), no(defined(value)))


def test_what_an_entry_needs_is_asked_of_the_pair_that_it_meets():
    value = own(tree("at(soergel, x=2*x, y=2*y)"), (Run(-ONE, -TWO),))
    assert is_accepted(COMPUTED, no(defined(value)), domain="nonnegative")
    assert not is_accepted(by(views.join, COMPUTED, COMPUTED), defined(value), domain="nonnegative")


def test_a_running_sum_tells_a_pair_from_its_table():
    formula = tree("each(sum(x), cumsum(x))")
    assert not is_accepted(by(views.images), eq(own(formula, TABLE), own(formula, VECTORS)), domain="binary")


@pytest.mark.parametrize(("offset", "keeps_apart"), [("n", True), ("1/(n - 1)", False)])
def test_an_infinite_offset_merges_rows(offset, keeps_apart):
    value = own(tree(f"each(manhattan, atan(x + {offset}))"), VECTORS)
    plan = by(
        views.images, lambda goal: by(logic.solver, problem=""), lambda goal: by(logic.solver, problem="")
    )
    assert is_accepted(plan, some(IDENTICAL, gt(value, 0)), defined(value)) == keeps_apart


def test_forms_that_are_right_at_whole_lengths_say_nothing_of_others():
    formula = tree("(n >= 1)*(1 + 0*sum(1/(1 + x^2)))")
    half = own(formula, (Run(X, Y, HALF),))
    hole, _ = homogeneity.homogeneous(Goal("holds", (eq(half, own(formula, VECTORS)),)), half, [ONE])
    letters = {u.args[0]: HALF for u in hole.goal.given}
    assert truth_of(Goal("holds", (on_runs(substitute(hole.goal.term, letters), [Run(ONE, ONE)]),))) is False


@pytest.mark.parametrize(
    ("formula", "lengths"),
    [
        (Node(Op.SUM, ONE), (2 * A, B, C, D)),
        (tree("(at(n*log(a), d=2*d) - n*log(a))/n"), (2 * A, 2 * B, 2 * C, 2 * D)),
    ],
)
def test_each_length_grows_with_its_own_counts(formula, lengths):
    value = own(formula, [run._replace(times=u) for run, u in zip(TABLE, lengths, strict=True)])
    claim = logic.same(value, own(formula, TABLE))
    assert truth_of(Goal("holds", (on_runs(claim, [Run(x, y, TWO) for x, y, _ in TABLE]),))) is False
    with pytest.raises(CertificateError, match="not homogeneous"):
        homogeneity.homogeneous(Goal("holds", (claim,), (), "binary"), value, [])
