"""Means by chance in the checker: their exact values, and near misses that its rules must refuse."""

from fractions import Fraction
from itertools import permutations

import pytest

import simdsl as sd
from simdsl.checker import chance
from simdsl.checker.goals import Goal
from simdsl.checker.values import TABLE, Run, own
from simdsl.ir.logic import eq, gt, le, lt
from simdsl.ir.means import ONE_TABLE
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ZERO, A, B, C, D, N
from simdsl.ir.tree import Node, number, parameter
from simdsl.proofs import tactics  # noqa: F401
from simdsl.proofs.prover import by, carry_out
from simdsl.proofs.signs.computing import truth_of, without_holes

MIXED = tuple(gt(test.args[0], 0) for test in ONE_TABLE.args)


def table(*counts):
    return tuple(Run(x, y, count) for (x, y, _), count in zip(TABLE, counts, strict=True))


def mean(text, runs=TABLE):
    return own(Node(Op.EXPECTED, sd.measure(text).tree), runs)


def holds(claim, *given):
    return Goal("holds", (claim,), given, "binary")


@pytest.mark.parametrize("text", ["a", "a^2", "a^3/n", "a*d - b"])
def test_a_mean_is_that_over_all_shuffles(text):
    x, y, formula = (1, 1, 0, 0, 0), (1, 0, 1, 1, 0), sd.measure(text)
    shuffles = list(permutations(y))
    total = sum(Fraction(formula(x, other)).limit_denominator(5) for other in shuffles)
    assert truth_of(holds(eq(mean(text, table(*map(number, (1, 1, 2, 1)))), total / len(shuffles))))


def test_counts_that_are_not_whole_have_no_known_mean():
    half = mean("jaccard", table(ZERO, ZERO, number(Fraction(1, 2)), number(1)))
    assert truth_of(holds(eq(half, 0))) is None


def is_averaged(claim, *given):
    return bool(carry_out(by(chance.averaged, without_holes, claim=claim, extreme=0), holds(claim, *given)))


def test_averaging_is_linear_with_weights_that_read_only_the_totals():
    assert is_averaged(le(mean("jaccard"), mean("dice")))
    assert not is_averaged(le(mean("dice"), mean("jaccard")))
    assert is_averaged(eq(mean("n*jaccard"), N * mean("jaccard")))
    assert not is_averaged(eq(mean("a*jaccard"), A * mean("jaccard")))
    assert not is_averaged(eq(mean("jaccard^2"), mean("jaccard") * mean("jaccard")))
    assert not is_averaged(eq(mean("1/(1 + a)"), 1 / mean("1 + a")))


def test_only_hypotheses_on_the_totals_hold_on_the_other_tables():
    assert is_averaged(le(mean("a"), 3), le(A + B, 3))
    assert not is_averaged(le(mean("a"), 3), le(A, 3))


def test_only_a_symmetry_keeps_the_probabilities():
    assert is_averaged(eq(mean("b", table(A, C, B, D)), mean("c")))
    assert not is_averaged(eq(mean("a", table(B, A, C, D)), mean("b")))


def test_a_bound_is_strict_only_if_some_table_shows_it():
    def is_strict(extreme, *given):
        then = by(chance.averaged, without_holes, without_holes, claim=le(0, average), extreme=extreme)
        plan = by(chance.named, without_holes, then, average=average, letter=parameter("E"))
        return bool(carry_out(plan, holds(lt(0, average), *given)))

    average = mean("jaccard")
    assert is_strict(1, *MIXED)
    assert not is_strict(-1, *MIXED)
    assert not is_strict(1)


def test_a_mean_that_may_be_infinite_gets_no_name():
    def is_named(text):
        goal = holds(eq(mean(text), mean(text)), *MIXED)
        return bool(
            carry_out(
                by(chance.named, without_holes, without_holes, average=mean(text), letter=parameter("E")),
                goal,
            )
        )

    assert is_named("jaccard")
    assert not is_named("odds_ratio")


def test_a_mean_is_listed_only_at_its_own_totals():
    def is_listed(*given):
        plan = by(
            chance.listed,
            without_holes,
            without_holes,
            average=mean("jaccard"),
            table=[*map(number, (1, 0, 0, 1))],
        )
        return bool(carry_out(plan, holds(eq(mean("jaccard"), Fraction(1, 2)), *given)))

    assert is_listed(eq(A + B, 1), eq(A + C, 1), eq(N, 2))
    assert not is_listed(eq(A + B, 1), eq(A + C, 1))
