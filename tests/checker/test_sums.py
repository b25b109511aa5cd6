"""The theorems on sums, against floats on all short vectors, and the proofs that are made of them."""

from itertools import product
from random import Random

import numpy as np
import pytest

import simdsl as sd
from simdsl.checker import sums
from simdsl.checker.goals import Goal, Step
from simdsl.errors import CertificateError
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import defined, eq, every, finite, implies, le, lt, ne, no, some, unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.symbols import IDENTICAL, INF, ONE, TWO, ZERO, N, X, Y
from simdsl.ir.tree import Node, number, parameter
from simdsl.proofs import tactics  # noqa: F401
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.numeric.by_lemmas import by_lemmas
from simdsl.proofs.prover import carry_out
from simdsl.proofs.smt.closing import ask, by_solver

ENTRIES = np.array(list(product((-1.0, 0, 1, 2), repeat=4)))
SAMPLE = Sample(ENTRIES[:, :2], ENTRIES[:, 2:], np.ones((len(ENTRIES), 2)), {})
TERMS = (
    X,
    Y,
    -X,
    X * X,
    Y * Y,
    X * Y,
    abs(X),
    abs(X - Y),
    ne(X, Y),
    1 / X,
    1 / abs(Y),
    X / Y,
    X * 0,
    Node(SQRT, X),
)
GOAL = Goal("holds", (ZERO,))
U, V = unknown_number("u"), unknown_number("v")


def total(term):
    return Node(Op.SUM, term)


def most(term):
    return Node(Op.MAXIMUM, term)


def reduction(random):
    return Node(random.choice([Op.SUM, Op.SUM, Op.MAXIMUM, Op.MINIMUM]), random.choice(TERMS))


def weighted(random):
    u, weight = reduction(random), random.choice([TWO, ZERO, INF, total(Y), 1 / total(X)])
    return random.choice([u, u, u, weight * u, u / weight, u - reduction(random), N, weight])


def inheritance(random):
    u = reduction(random)
    claims = [finite(u), le(0, u), lt(u, 0), no(lt(u, 0)), defined(u), le(u, 1), some(eq(u, 0), le(1, u))]
    return {"claim": random.choice([*claims, ne(u, 0), implies(eq(reduction(random), 0), eq(u, 0))])}


def bound(random):
    u = reduction(random)
    return {"claim": le(*(u.args[0], u)[:: random.choice([1, -1])])}


def orders(random):
    p, q = (number(random.choice([-1, 1, 2, 3])) for _ in "pq")
    u, v = (random.choice([X, X, X, Y, 1 / X]) for _ in "uv")
    return {"term": u, "p": p, "q": q, "first": total(abs(u) ** p), "second": total(abs(v) ** q)}


ARGUMENTS = {
    sums.inherited: inheritance,
    sums.summed: lambda random: {"claim": random.choice([le, lt, eq])(weighted(random), weighted(random))},
    sums.vanishing: lambda random: {
        "low": random.choice([ZERO, weighted(random)]),
        "high": weighted(random),
        "zero": reduction(random),
    },
    sums.one_term: bound,
    sums.has_terms: lambda random: {"total": reduction(random)},
    sums.cauchy_schwarz: lambda random: {name: weighted(random) for name in ("mixed", "first", "second")},
    sums.norms: orders,
}


@pytest.mark.parametrize("rule", ARGUMENTS, ids=lambda rule: rule.__name__)
def test_a_conclusion_holds_wherever_its_premise_does(rule):
    """Terms and weights may be infinite or undefined."""
    random, met = Random(rule.__name__), 0
    for _ in range(400):
        args = ARGUMENTS[rule](random)
        try:
            *premises, rest = rule(GOAL, **args)
        except CertificateError:
            continue
        rows = SAMPLE.where(every(*(premise.term for premise in premises)))
        assert SAMPLE.where(every(*rest.given))[rows].all(), args
        met += rows.any()
    assert met > 50


RANKS = Node(Op.RANK, X)
REFUSED = {
    "a sum keeps no upper bound": (sums.inherited, {"claim": le(total(X), 1)}),
    "terms with values can be inf and -inf": (sums.inherited, {"claim": defined(total(1 / X))}),
    "the excuse is of one position": (sums.inherited, {"claim": some(eq(X, 0), le(0, total(Y)))}),
    "unequal terms can have equal sums": (sums.summed, {"claim": ne(total(X), total(Y))}),
    "a weight varies": (sums.summed, {"claim": le(X * total(Y), N)}),
    "a position is no weight": (sums.summed, {"claim": le(Node(Op.CUMSUM, ONE), total(X))}),
    "a minimum is no upper bound": (sums.one_term, {"claim": le(X, Node(Op.MINIMUM, X))}),
    "another term": (sums.one_term, {"claim": le(Y, most(X))}),
    "a sum is not attained": (sums.attained, {"extreme": total(X), "x": U, "y": V, "known": ONE}),
    "one letter for both": (sums.attained, {"extreme": most(X), "x": U, "y": U, "known": ONE}),
    "a letter in use": (sums.attained, {"extreme": most(U * X), "x": U, "y": V, "known": ONE}),
    "a rank at a position": (sums.attained, {"extreme": most(RANKS), "x": U, "y": V, "known": ONE}),
    "a branch that is not known": (sums.branch, {"known": eq(total(X), 0)}),
    "vectors that may differ": (sums.identical, {}),
}


@pytest.mark.parametrize(("rule", "args"), REFUSED.values(), ids=REFUSED)
def test_near_misses_are_refused(rule, args):
    with pytest.raises(CertificateError):
        list(rule(GOAL, **args))


def test_a_hypothesis_at_one_position_chooses_no_branch_and_proves_no_premise():
    here = GOAL.assuming(lt(0, X))
    with pytest.raises(CertificateError):
        sums.branch(here, lt(0, X))
    premise, _ = sums.inherited(here, lt(0, total(X)))
    assert not premise.given


def test_branches_and_identical_vectors():
    goal = Goal("holds", (le(Node(Op.IF, IDENTICAL, total(X * Y), INF), 1),), (IDENTICAL,))
    [taken] = sums.branch(goal, IDENTICAL)
    [same] = sums.identical(taken)
    assert same.term is le(total(X * X), 1)


def steps_of(step):
    return [step, *(u for below in step.below if isinstance(below, Step) for u in steps_of(below))]


def proof_of(text, domain="real"):
    goal = Goal("holds", (sd.measure(text).tree,), (), domain)
    return next((carry_out(way, goal) for way in by_lemmas(goal)), None)


@pytest.mark.parametrize(
    ("true", "false", "theorems"),
    [
        ("sum(x*y^2)^2 <= sum(x^2)*sum(y^4)", "sum(x*y^2)^2 <= sum(x^2)*sum(y^2)", {"cauchy_schwarz"}),
        ("2*dot <= sum(x^2) + sum(y^2) + max(x^4)", "2*dot <= sum(x^2) + sum(y^2) + max(x)", {"summed"}),
        ("max(x + y) <= max(x) + max(y)", "max(x*y) <= max(x)*max(y)", {"attained", "one_term"}),
        ("sum(x^2) > 0 or sum(x^3*y) == 0", "sum(x^2) > 0 or sum(y) == 0", {"vanishing"}),
    ],
)
def test_a_proof_uses_just_the_theorems_that_it_needs(true, false, theorems):
    named = {rule.__name__ for rule in (*ARGUMENTS, sums.attained)} - {"inherited"}
    assert {step.rule for step in steps_of(proof_of(true))} & named == theorems
    assert proof_of(false) is None


def test_z3_knows_of_a_sum_only_what_is_assumed():
    squares = total(X * X)
    for claim, known in ((le(0, squares + 1), le(0, squares)), (eq(squares * 0, 0), finite(squares))):
        goal = Goal("holds", (claim,))
        assert ask(goal).model and ask(goal.assuming(known)).problem


def test_the_solver_knows_which_variables_are_whole():
    for text in ("a*a >= a", "2*a != 2*b + 3"):
        assert by_solver(Goal("holds", (sd.measure(text).tree,), (), "binary"))
    assert not by_solver(Goal("holds", (le(parameter("p"), parameter("p") ** 2),)))
    assert [bool(by_solver(Goal("holds", (le(X, X * X),), (), u))) for u in ("counts", "nonnegative")] == [
        1,
        0,
    ]
