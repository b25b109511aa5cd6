"""The rules that refute a claim: uses of each, and near misses that they must refuse."""

from fractions import Fraction
from functools import partial

import pytest

import simdsl as sd
from simdsl.checker import logic, witnesses
from simdsl.checker.goals import Goal
from simdsl.checker.values import TABLE, VECTORS, own
from simdsl.ir.logic import eq, gt, le, lt, no
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, ONE, ZERO, A, B, X
from simdsl.ir.tree import Node, number, parameter, variable
from simdsl.proofs.prover import by, carry_out
from simdsl.proofs.signs.computing import without_holes
from tests.proofs.asking import check, equivalent

P, T = map(parameter, "pt")
K, L = map(variable, "kl")


def term(value):
    return value if isinstance(value, Node) else number(Fraction(value))


def failing(kind, *texts, domain="binary", given=(), assumed=()):
    values = [own(sd.measure(text).tree, TABLE if domain == "binary" else VECTORS) for text in texts]
    return Goal("fails", (), given, domain, (Goal(kind, tuple(values), (*given, *assumed), domain),))


def is_broken(goal, *vectors, lengths=None, weights=(), rule=witnesses.witness, **more):
    args = {
        "entries": [term(entry) for vector in vectors for entry in vector],
        "lengths": list(map(term, lengths or [1] * len(vectors[0]))),
        "weights": list(map(term, weights)),
    }
    return bool(carry_out(by(rule, without_holes, without_holes, part=0, **args, **more), goal))


def test_a_witness_must_break_the_claim_and_meet_its_hypotheses():
    assert is_broken(failing("holds", "dice <= jaccard"), [1, 1], [1, 0])
    assert not is_broken(failing("holds", "dice <= jaccard"), [1, 0], [1, 0])
    assert not is_broken(failing("holds", "dice <= jaccard", assumed=(eq(B, 0),)), [1, 1], [1, 0])


@pytest.mark.parametrize(
    ("domain", "claim", "entry", "length"),
    [
        ("binary", "a < 1 or a >= 2 or a == 1", 1, "3/2"),
        ("binary", "a >= 1 or a == 0", 1, P),
        ("binary", "n >= 1", 1, 0),
        ("binary", "n >= 1", 1, K),
        ("binary", "a >= 0", 1, -1),
        ("binary", "a <= 1", 1, A),
        ("nonnegative", "sum(x) >= 0", -1, 1),
        ("nonnegative", "sum(x) >= 0", P, 1),
        ("counts", "sum(x) == 0 or sum(x) >= 1", "1/2", 1),
        ("real", "sum(x) < inf", INF, 1),
        ("real", "sum(x) < 0", X * X, 1),
        ("real", "sum(x) < 0", Node(Op.SUM, ONE), 1),
    ],
)
def test_what_is_no_pair_of_the_domain_refutes_nothing(domain, claim, entry, length):
    assert not is_broken(failing("holds", claim, domain=domain), [entry], [entry], lengths=[length])


def test_a_witness_must_fail_for_all_parameters_that_are_given():
    claim = partial(failing, "holds", "sum(x*y) <= 1", domain="real")
    assert is_broken(claim(given=(gt(P, 1),)), [P], [1])
    assert not is_broken(claim(given=(gt(P, 0),)), [P], [1])


def test_matrices():
    line, square = ([0], [1], [2]), ([0, 0], [0, 1], [1, 0], [1, 1])
    assert is_broken(failing("three sides", "dist^2", domain="real"), *line)
    assert not is_broken(failing("three sides", "dist", domain="real"), *line)
    assert is_broken(failing("psd", "dist", domain="real"), [0], [1], weights=[1, -1])
    assert not is_broken(failing("psd", "dot", domain="real"), [0], [1], weights=[1, -1])
    assert is_broken(failing("psd", "sum(x)", domain="real"), [0], [1])
    assert not is_broken(failing("psd", "dot", domain="real"), [0], [1])
    assert is_broken(failing("euclidean", "manhattan", domain="real"), *square, weights=[1, -1, -1, 1])
    assert not is_broken(failing("euclidean", "dist", domain="real"), *square, weights=[1, -1, -1, 1])
    assert not is_broken(failing("euclidean", "dist", domain="real"), *square, weights=[1, 1, 1, 1])


def test_two_pairs_must_share_the_object_that_is_fixed():
    vectors = [1, 0], [1, 0], [1, 1], [1, 0]
    assert is_broken(failing("ranks", "a", "precision"), *vectors)
    assert is_broken(failing("ranks for y", "a", "precision"), *vectors)
    assert not is_broken(failing("ranks for x", "a", "precision"), *vectors)


def test_a_family_has_whole_lengths_and_a_letter_of_its_own():
    goal, family = failing("holds", "a <= p", given=(gt(P, 0),)), {"rule": witnesses.family}
    assert is_broken(goal, [1], [1], lengths=[ONE / T], small=T, **family)
    assert not is_broken(goal, [1], [1], lengths=[ONE / P], small=P, **family)
    assert not is_broken(goal, [1], [1], lengths=[P / T], small=T, **family)
    assert not is_broken(goal, [0], [1], lengths=[ONE / T], small=T, **family)


@pytest.mark.parametrize(
    ("top", "low", "high", "is_accepted"),
    [
        (K, P, P + 1, True),
        (K, P, P, False),
        (K, -P - 1, -P, False),
        (L, P, P + 1, False),
        (A, P, P + 1, False),
    ],
)
def test_a_ratio_needs_room(top, low, high, is_accepted):
    goal = failing("holds", "a <= p*b", given=(gt(P, 0),))
    then = by(
        witnesses.witness, without_holes, part=0, entries=[ONE, ONE, ONE, ZERO], lengths=[top, L], weights=[]
    )
    plan = by(witnesses.ratio, without_holes, then, top=top, bottom=L, low=low, high=high)
    assert bool(carry_out(plan, goal)) == is_accepted


def eventually(low, high):
    return Goal("eventually", (no(le(high, low)), T), (gt(P, 0),))


def test_a_slope_decides_only_from_a_tie():
    def is_shown(low, high, function):
        plan = by(witnesses.first_order, without_holes, without_holes, low=low, high=high, function=function)
        return bool(carry_out(plan, eventually(low, high)))

    assert is_shown(T * T, P * T, P * T - T * T)
    assert not is_shown(P * T, T * T, T * T - P * T)
    assert not is_shown(ONE, T, T - 1)
    assert not is_shown(ONE, T, T)


def test_a_limit_leaves_a_hole_and_must_be_positive():
    def margin(limit):
        plan = by(witnesses.margin, without_holes, low=T, high=2 * T, unit=T, limit=limit)
        return carry_out(plan, eventually(T, 2 * T))

    assert [hole.goal.terms for hole in margin(ONE).holes] == [((2 * T - T) / abs(T), T, ONE)]
    assert not margin(ZERO)
    assert not margin(T)


def test_a_bound_on_the_small_number_is_positive():
    def is_shown(low, high, bound):
        return bool(carry_out(by(witnesses.below, without_holes, bound=bound), eventually(low, high)))

    assert is_shown(T, ONE, ONE)
    assert not is_shown(ONE, T, ZERO)


def test_only_an_assumed_value_is_put_in():
    goal = Goal("holds", (lt(1, P),), (eq(P, 2),))
    assert carry_out(by(logic.substituted, without_holes, letter=P, value=number(2)), goal)
    assert not carry_out(by(logic.substituted, without_holes, letter=P, value=number(3)), goal)


@pytest.mark.parametrize("family", ["tversky({}, 1)", "jaccard^{}*simple_matching"])
def test_conditions_that_no_table_shows_alone_have_no_holes(family):
    verdict = equivalent(family.format("p"), family.format("q"))
    assert (str(verdict.condition), verdict.holes) == ("Eq(p, q)", ())


@pytest.mark.parametrize(
    ("formula", "name"), [("1 - gaussian_kernel", "triangle"), ("normalized_rmsd", "psd")]
)
def test_refutations_have_no_holes(formula, name):
    verdict = check(formula, name)
    assert (verdict.status, verdict.holes) == ("refuted", ())
