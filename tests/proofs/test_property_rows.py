"""A property is one row, and whatever it claims goes through the one driver and the one judge."""

from dataclasses import replace
from fractions import Fraction

import pytest

import simdsl as sd
from simdsl.ir.logic import eq, le
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node
from simdsl.proofs import questions
from simdsl.proofs.claims import symmetric
from simdsl.proofs.common.claim import XX, XZ, YY, YZ, Claim, Use
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.replay import refutation
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.deciding import decide
from simdsl.proofs.properties import PROVERS, Prover, Statement, Topic
from simdsl.proofs.verdict import ignore
from tests import oracle


def level_diagonal(tree):
    uses = xx, yy = Use(tree, XX), Use(tree, YY)
    return [Claim(uses, eq(xx.symbol, yy.symbol), "It is {0} at (x, x), but {1} at (y, y).")]


def ultrametric(tree):
    uses = xz, xy, yz = Use(tree, XZ), Use(tree), Use(tree, YZ)
    return [Claim(uses, le(xz.symbol, Node(Op.MAX, xy.symbol, yz.symbol)), "{0} exceeds {1} and {2}.")]


@pytest.mark.parametrize(
    ("claims", "formula", "domain", "status"),
    [
        (level_diagonal, "(a + d)/n", "binary", "proved"),
        (level_diagonal, "a/n", "binary", "refuted"),
        (level_diagonal, "exp(-dist)", "real", "proved"),
        (level_diagonal, "sum(x*y)", "real", "refuted"),
        (ultrametric, "b + c > 0", "binary", "unknown"),  # The checker has no goal of this kind.
        (ultrametric, "b + c", "binary", "refuted"),
        (ultrametric, "dist", "real", "refuted"),
        (ultrametric, "dist > 0", "real", "unknown"),
    ],
)
def test_a_new_kind_of_claim_is_refuted_or_proved_with_nothing_else(
    monkeypatch, claims, formula, domain, status
):
    monkeypatch.setitem(PROVERS, "new", Prover(claims, Topic()))
    tree = sd.measure(formula).tree
    verdict = questions.check(tree, Statement(prover="new"), Setting(domain))
    assert verdict.status == status
    if verdict.example:
        [claim] = claims(tree)
        first, *others = (oracle.on_vectors(tree, *(verdict.witness[i] for i in u.pair)) for u in claim.uses)
        assert first > max(others) if claims is ultrametric else first != others[0]


def test_the_judge_accepts_only_failures_within_the_setting():
    claim = symmetric(sd.measure("sum(x)/sum(y)").tree)
    found = refutation(claim, Example.of([2], [-1]), Setting("real"))
    assert list(found.values.values()) == [-2, Fraction(-1, 2)]
    assert refutation(claim, Example.of([2], [-2]), Setting("real")) is None
    assert refutation(claim, Example.of([2], [-1]), Setting("nonnegative")) is None
    assert refutation(claim, Example.of([2], [0]), Setting("real", defined_only=True)) is None
    ordered = (sd.measure("sum(x) > sum(y)").tree,)
    assert refutation(claim, Example.of([2], [1]), Setting("real", pair_conditions=ordered)) is None


def test_assumptions_take_their_limits_in_proofs_as_in_replay():
    """dist/dist tends to 1 at x = y, so those pairs are admitted even with `defined_only`."""
    distance, assumption = (sd.measure(text).tree for text in ("dist", "dist/dist > 0"))
    setting = Setting("real", defined_only=True, pair_conditions=(assumption,))
    assert questions.prove(sd.measure("dist > 0").tree, setting).status == "refuted"
    assert questions.bounds(distance, setting).interval == "[0, inf)"
    # No search finds this pair, so only the prover can go wrong.
    gap = "sum(abs(x^2 - 2) + abs(y^2 - 3))"
    rare = replace(setting, pair_conditions=(sd.measure(f"{gap}/{gap} > 0").tree,))
    assert questions.prove(sd.measure(f"{gap} > 0").tree, rare).status != "proved"


def test_a_claim_about_no_pair_at_all_is_not_proved():
    claim = sd.measure("itself(dist/dist) > itself(2*dist/dist)").tree
    assert questions.prove(claim, Setting("real", defined_only=True)).status != "proved"


def test_a_use_outside_the_assumptions_must_have_a_value_everywhere():
    """b >= c is assumed of (x, y), and says nothing of (z, x)."""
    backward = Use(sd.measure("sqrt(b - c)").tree, (2, 0))
    setting = Setting(pair_conditions=(sd.measure("b >= c").tree,))
    assert decide([Claim((backward,), le(0, backward.symbol))], setting, ignore).status == "unknown"
