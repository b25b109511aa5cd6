"""The checker's comparison of resolved forms with a formula, and its rule for identical vectors."""

import math

import pytest

import simdsl as sd
from simdsl.checker.goals import Goal, Hole
from simdsl.checker.resolving import resolve
from simdsl.checker.values import VECTORS, Run, on_runs, own
from simdsl.errors import CertificateError
from simdsl.ir.logic import defined, eq, le, lt
from simdsl.ir.ops import Op
from simdsl.ir.symbols import IDENTICAL, INF, NAN, ONE, TWO, ZERO, X, Y
from simdsl.ir.tree import Node, number, parameter, substitute
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.signs.computing import truth_of


def left_by(text, domain, change=lambda forms: forms, runs=VECTORS):
    formula = sd.measure(text).tree
    goal = Goal("holds", (defined(own(formula, runs)),), (), domain)
    return list(resolve(goal, formula, change(Setting(domain).resolved(formula))))


def holes(*args):
    return [u for u in left_by(*args) if isinstance(u, Hole)]


FORMULAS = [
    ("cosine", "real"),
    ("correlation", "nonnegative"),
    ("sum(min(x, y))/sum(max(x, y))", "nonnegative"),
    ("sum(abs(x - y)/(abs(x) + abs(y)))", "real"),
    ("sum(x*log(x/y))", "nonnegative"),
    ("sum(abs(x/sum(x) - y/sum(y)))", "nonnegative"),
    ("max(abs(x - y))/dist", "binary"),
    ("a/sqrt((a + b)*(a + c))", "binary"),
]


@pytest.mark.parametrize(("text", "domain"), FORMULAS)
def test_true_forms_leave_no_hole_and_wrong_ones_do(text, domain):
    assert not holes(text, domain)
    assert holes(text, domain, lambda forms: forms * 2)
    assert holes(text, domain, lambda forms: Node(Op.IF, IDENTICAL, number(7), forms))


def test_a_wrong_limit_of_a_term_is_a_hole():
    assert holes("sum(x*log(x/y))", "nonnegative", lambda forms: substitute(forms, {INF: ZERO}))


def test_forms_of_a_narrower_domain_are_a_hole_in_a_wider_one():
    narrow = Setting("nonnegative").resolved(sd.measure("manhattan/sum(abs(x))").tree)
    assert holes("manhattan/sum(abs(x))", "real", lambda _: narrow)


def test_a_hole_is_about_the_pairs_in_doubt_alone():
    def changed(forms):
        guard, limits, plain = forms.args
        return forms.with_args(guard, Node(Op.IF, IDENTICAL, TWO, limits), plain)

    [hole] = holes("cosine", "real", changed)
    assert IDENTICAL in hole.goal.given and len(hole.goal.given) == 2
    [hole] = holes("cosine", "real", lambda forms: forms.with_args(*forms.args[:2], NAN))
    assert not hole.goal.given


def test_other_runs_must_be_a_pair_of_the_domain():
    k, text = parameter("k"), "manhattan/sum(abs(x))"
    assert len(left_by(text, "nonnegative", runs=(Run(Y, X),))) == 1
    assert left_by(text, "nonnegative", runs=(Run(k * X, Y),))[1].term is le(0, k * X)
    assert (
        lt(0, on_runs(sd.measure("n").tree, [Run(X, Y, k)]))
        in left_by(text, "real", runs=(Run(X, Y, k),))[1].term.args
    )
    with pytest.raises(CertificateError):
        left_by(text, "binary", runs=(Run(TWO, ONE),))


def value_is(text, x, value):
    own_value = own(sd.measure(text).tree, tuple(Run(number(u), number(u)) for u in x))
    return truth_of(Goal("holds", (eq(own_value, INF if math.isinf(value) else number(value)),)))


@pytest.mark.parametrize(
    ("text", "x", "value"),
    [
        ("cosine", [0, 0], 1),
        ("correlation", [3, 3], 1),
        ("manhattan/sum(abs(x + y))", [0], 0),
        ("dot/sum(x + y)", [0, 0], 0),
        ("sum(x + y)/dot", [0, 0], math.inf),
        ("sum(x - 3*y)/sum(x)", [1, -1], -2),
        ("manhattan/dist", [1, 2], 0),
        ("sum(x*y > 0)/sum(x + y > 0)", [0, 0], 1),
    ],
)
def test_limits_at_identical_vectors(text, x, value):
    assert value_is(text, x, value) and sd.measure(text).pairwise([x], [x], engine="numpy")[0, 0] == value


@pytest.mark.parametrize(
    "text", ["dot/(sum(x)*sum(y))", "min(max(x), sum(y))/max(x)", "sum(x == 0)/manhattan"]
)
def test_a_limit_that_may_depend_on_the_direction_has_no_value_for_the_checker(text):
    assert value_is(text, [0, 0], 1) is None
