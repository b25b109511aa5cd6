"""Standard inequalities between sums, one for each method, and false ones that are close to them."""

import pytest

import simdsl as sd
from simdsl.checker import inequalities
from simdsl.checker.goals import Goal
from simdsl.errors import CertificateError
from simdsl.ir.logic import eq, gt, le
from simdsl.ir.ops import Op
from simdsl.ir.symbols import DOT, ONE, X, Y
from simdsl.ir.tree import Node, number, parameter
from simdsl.proofs import prover, tactics  # noqa: F401
from tests.proofs.asking import prove

SIZES = {"domain": "nonnegative"}
SIMPLEX = SIZES | {"assume": ["sum(x) == 1", "sum(y) == 1"]}


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("squared_chord <= kullback_leibler <= pearson_chi_squared", {}),
        ("jensen_shannon <= log(2)*total_variation", {}),
        ("manhattan <= sqrt(pearson_chi_squared)", SIMPLEX),
        ("kullback_leibler >= 2*total_variation^2", {}),
        ("sum(p_i log(p_i/q_i)) - manhattan^2/2 >= 0", SIMPLEX),
        ("sum(x*log(x/y)) >= sum(x)*log(sum(x)/sum(y))", SIZES | {"defined_only": True}),
        ("exp(mean(log(x))) <= mean(x)", SIZES),
        ("-sum(x*log2(x)) <= log2(n)", SIZES | {"assume": "sum(x) == 1"}),
        ("dot <= sum(x^3)^(1/3)*sum(y^(3/2))^(2/3)", SIZES),
        ("dot <= sum(x^p)^(1/p)*sum(y^q)^(1/q)", SIZES | {"assume": ["p > 1", "1/p + 1/q == 1"]}),
    ],
)
def test_a_standard_inequality_is_proved(claim, options):
    verdict = prove(claim, **options)
    assert verdict.status == sd.verify(verdict.certificate).status == "proved"


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("kullback_leibler >= 2.01*total_variation^2", {}),
        ("1.001*manhattan^2 <= pearson_chi_squared", SIMPLEX),
        ("sum(x*log(x/y)) >= 0", SIZES | {"assume": "sum(x) == 1"}),
        ("dot <= sum(x^3)^(1/3)*sum(y^1.51)^(1/1.51)", SIZES),
    ],
)
def test_a_near_miss_is_not_proved(claim, options):
    assert prove(claim, **options).status in ("refuted", "unknown")


def test_the_range_of_a_divergence_is_that_on_proportions():
    assert str(sd.measure("k_divergence").range(timeout=300)) == "[0, log(2)]"


def total(term):
    return Node(Op.SUM, term)


def is_allowed(rule, domain, *given, **args):
    """Whether the rule's hypotheses are proved."""
    premise, _ = rule(Goal("holds", (ONE,), given, domain), **args)
    return bool(prover.carry_out(prover.Plan("parts", {}, ()), premise))


def hoelder(p, q, domain="nonnegative", **changes):
    p, q = (u if isinstance(u, Node) else number(u) for u in (p, q))
    args = {"mixed": DOT, "first": total(X**p), "second": total(Y**q), "weight": ONE, "u": X, "v": Y}
    return is_allowed(inequalities.hoelder, domain, p=p, q=q, **args | changes)


def test_hoelder_needs_conjugate_exponents_above_1_and_the_right_terms():
    assert hoelder(3, number(3) / 2)
    assert not hoelder(3, 2)
    assert not hoelder(ONE / 2, -1)
    assert not hoelder(2, 2, "real")
    assert not hoelder(2, 2, mixed=2 * DOT)
    assert not hoelder(2, 2, first=total(X))
    with pytest.raises(CertificateError, match="same at all positions"):
        hoelder(X + 2, (X + 2) / (X + 1))


def test_minkowski_needs_an_exponent_of_at_least_1_and_a_triangle_at_each_position():
    def allows(bound, whole=X + Y):
        totals = {name: total(u**p) for name, u in {"mixed": whole, "first": X, "second": Y}.items()}
        given = gt(p, 0), bound
        return is_allowed(inequalities.norm_of_sum, "nonnegative", *given, **totals, p=p, sizes=[whole, X, Y])

    p = parameter("p")
    assert allows(eq(p, 3))
    assert not allows(le(p, 1))
    assert not allows(eq(p, 3), 2 * X + Y)
