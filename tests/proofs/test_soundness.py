"""Random claims. The prover gets no help from the search here, so most of what it is asked is false."""

from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest

import simdsl as sd
from simdsl.proofs.binary.problem import comparison
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.common import exact, replay
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.count_strategy import problem_of
from simdsl.proofs.properties import built_in
from simdsl.proofs.signs.inequality import is_never_negative
from simdsl.proofs.stating import claims_of
from simdsl.proofs.verdict import Verdict
from tests import oracle
from tests.proofs.asking import prove
from tests.random_formulas import ALL_FAMILIES, FAMILIES, binary_formula

SMALL = [table for table in product(range(4), repeat=4) if any(table)]
LARGE = (10 ** np.random.default_rng(0).uniform(-1, 4, (60, 4))).astype(int).clip([0, 0, 0, 1]).tolist()
WRITTEN = Setting(defined_only=True)


def formula(seed, family, depth=2):
    return sd.measure(binary_formula(seed, family, depth))


def scores(measure, tables):
    """By the engine that users get, which shares no arithmetic with the prover."""
    counts = dict(zip("abcd", np.transpose(tables), strict=True))
    return sd.measure(measure, undefined=float("nan")).from_counts(**counts)


def exceeds(high, low):
    with np.errstate(invalid="ignore"):
        return (high > low) & ~np.isclose(high, low, rtol=1e-9, atol=1e-9)


def table_of(example, pair=(0, 1)):
    entries = example.entries(pair)
    return [entries[kind] for kind in ((1, 1), (1, 0), (0, 1), (0, 0))]


@pytest.mark.parametrize("family", ALL_FAMILIES)
def test_comparisons(family):
    outcomes = []
    for seed in range(25):
        low, high = formula(seed, family), formula(1000 + seed, family, 1)
        high = low + high if seed % 3 == 0 else high
        outcome = problem_of(comparison(sd.measure(f"({low}) <= ({high})").tree), WRITTEN).prove()
        outcomes.append(type(outcome))
        if isinstance(outcome, Verdict):
            assert not exceeds(scores(low, SMALL + LARGE), scores(high, SMALL + LARGE)).any(), (low, high)
        elif outcome:
            table = table_of(outcome.example)
            assert oracle.on_counts(low.tree, *table) >= oracle.on_counts(high.tree, *table), (low, high)
    assert outcomes.count(Verdict) >= 3 and outcomes.count(Counterexample) >= 3


@pytest.mark.parametrize("family", FAMILIES)
def test_monotony(family):
    tables, outcomes = np.array(SMALL + LARGE), []
    for measure in (formula(seed, family) for seed in range(100, 112)):
        for count, claim in enumerate(claims_of(built_in("monotone"), measure.tree, Setting())[0]):
            outcomes.append(type(outcome := problem_of(claim, WRITTEN).prove()))
            if isinstance(outcome, Verdict):
                before, after = scores(measure, tables), scores(measure, tables + np.eye(4, dtype=int)[count])
                assert not (exceeds(after, before) if count else exceeds(before, after)).any(), measure
    assert outcomes.count(Verdict) >= 3 and outcomes.count(Counterexample) >= 3


def test_equivalences():
    tables, outcomes = [table for table in product(range(8), repeat=4) if sum(table) == 7], []
    for seed in range(16):
        first = formula(200 + seed, "algebraic")
        second = sd.measure(
            Random(seed).choice(["({})^2", "abs({} - 1)", "atan({})", "min({}, 3)"]).format(first)
        )
        outcomes.append(
            type(outcome := problem_of(SameOrder.of(first.tree, second.tree, None), WRITTEN).prove())
        )
        if isinstance(outcome, Verdict):
            one, other = (np.subtract.outer(*[scores(m, tables)] * 2) for m in (first, second))
            assert not ((np.abs(one) > 1e-6) & (np.sign(one) * other <= 0)).any(), (first, second)
    assert outcomes.count(Verdict) >= 3 and outcomes.count(Counterexample) >= 3


@pytest.mark.parametrize("family", FAMILIES)
def test_resolved_forms_are_part_of_every_proof(family):
    proofs = 0
    for measure in (formula(seed, family) for seed in range(300, 310)):
        for bound in (0, 1):
            claim = comparison(sd.measure(f"({measure}) >= {bound}").tree)
            if isinstance(problem_of(claim, Setting()).prove(), Verdict):
                proofs += 1
                values = [oracle.on_counts(measure.tree, *table) for table in SMALL if max(table) == 1]
                assert not any(value < bound - 1e-9 for value in values), measure
    assert proofs >= 3


@pytest.mark.parametrize("family", FAMILIES)
def test_replay_agrees_with_the_oracle(family):
    for seed, table in zip(range(400, 420), Random(0).sample(SMALL, 20), strict=True):
        tree = formula(seed, family).tree
        example = Example(tuple(zip(((1, 1), (1, 0), (0, 1), (0, 0)), table, strict=True)))
        value = exact.as_float(replay.value(tree, Setting(), example))
        assert value == pytest.approx(oracle.on_counts(tree, *table), rel=1e-9, abs=1e-12, nan_ok=True), tree


@pytest.mark.parametrize(
    ("constant", "sign"),
    [
        ("sqrt(2)*sqrt(3) - sqrt(6)", 0),
        ("sqrt(3 + 2*sqrt(2)) - sqrt(2) - 1", 0),
        ("log(8) - 3*log(2)", 0),
        ("4*atan(1) - pi", 0),
        ("sqrt(1 + 1e-200) - 1", 1),
        ("exp(pi*sqrt(163)) - 262537412640768744", -1),
    ],
)
def test_constants_are_signed_exactly(constant, sign):
    assert replay.evaluate(sd.measure(f"sign({constant})").tree, {}) == Fraction(sign)


def test_a_power_is_not_taken_to_rise_below_zero():
    for text in ("a^20 - (a - b)^20", "-(a - b)^20 + a^20"):
        assert not is_never_negative(sd.measure(text).tree, Setting().facts)
    assert is_never_negative(sd.measure("-a^20 + (a + b)^20").tree, Setting().facts)


def test_conditions_agree_with_the_verdicts_at_single_values():
    statuses = []
    for seed in range(500, 512):
        first, second, third = (binary_formula(seed + 100 * k, "rational", 1) for k in range(3))
        claim = sd.measure(
            f"t*{first} + {second} >= {third}" if seed % 2 else f"t*{first} <= {second} + {third}"
        )
        verdict = prove(claim, defined_only=True)
        statuses.append(verdict.status)
        for value in ("1/3", "1", "5/2") * verdict.is_decided:
            holds = verdict.status == "proved"
            if verdict.status == "conditional":
                holds = bool(verdict.condition.subs("t", Fraction(value)))
            assert bool(prove(claim.bind(t=value), defined_only=True)) == holds, (claim, value)
    assert {"conditional", "refuted"} <= set(statuses)
