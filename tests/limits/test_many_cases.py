"""Formulas with too many cases of 0/0 to work out ahead. Their times are in benchmarks/stalls.py."""

from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

import simdsl as sd
from simdsl.backends.array_code.lambdified import to_code, to_function
from simdsl.ir.ops import Op
from simdsl.ir.symbols import A, B
from simdsl.ir.tree import Node
from simdsl.proofs import questions
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from tests import oracle
from tests.laws.laws import ENGINES
from tests.long_formulas import CHAO, EIGHT_ENTRIES, continued_fraction, sum_of_ratios

SITES = np.array([[1, 2, 0, 0, 5], [0, 0, 3, 1, 0], [1, 1, 2, 0, 9], [0, 0, 0, 1, 0], [4, 0, 0, 0, 0]], float)
WITH_EMPTY = np.vstack([SITES, np.zeros(5)])
BAGS = [Counter({k: amount for k, amount in enumerate(row) if amount}) for row in SITES]


def from_source(m):
    module = {}
    exec(m.source(), module)
    return module["measure"]


def chao(x, y):
    """Rows that share nothing are 1 apart."""

    def seen(x, y):
        singles, doubles = (int(((y == k) & (x > 0)).sum()) for k in (1, 2))
        unseen = (y.sum() - 1) / y.sum() * singles / (2 * max(1, doubles)) * x[y == 1].sum()
        return min(1, (x[y > 0].sum() + unseen) / x.sum())

    if not (x * y).any():
        return 1
    u, v = seen(x, y), seen(y, x)
    return 1 - u * v / (u + v - u * v)


def test_chaos_index():
    m, expected = sd.measure(CHAO), [[chao(x, y) for y in SITES] for x in WITH_EMPTY]
    for engine in ENGINES:
        np.testing.assert_allclose(m.pairwise(WITH_EMPTY, SITES, engine=engine), expected, atol=1e-14)
    np.testing.assert_allclose(m.pairwise(SITES), expected[:-1], atol=1e-14)
    np.testing.assert_allclose(m.pairwise(csr_array(WITH_EMPTY), SITES), expected, atol=1e-14)
    np.testing.assert_allclose(m.pairwise(BAGS), expected[:-1], atol=1e-14)
    np.testing.assert_allclose(from_source(m)(WITH_EMPTY[:, None], SITES), expected, atol=1e-14)


def test_parts_that_have_values_have_a_sum():
    m = sd.measure("(bray_curtis + soergel + kulczynski_vegan + chord)/4")
    assert m([0, 0, 0, 0], [1, 2, 0, 3]) == pytest.approx((3 + 2**0.5) / 4, rel=1e-15)
    m = sd.measure(" + ".join(EIGHT_ENTRIES))
    expected = sum(sd.measure(name).pairwise(WITH_EMPTY) for name in EIGHT_ENTRIES)
    np.testing.assert_allclose(m.pairwise(WITH_EMPTY), expected, atol=1e-14)
    np.testing.assert_allclose(m.pairwise(BAGS), expected[:-1, :-1], atol=1e-14)
    np.testing.assert_allclose(from_source(m)(WITH_EMPTY[:, None], WITH_EMPTY), expected, atol=1e-14)


def test_fifty_ratios():
    x, y = WITH_EMPTY[:, None], SITES
    expected = sum(
        np.minimum(x, i * y).sum(axis=-1) / np.maximum(x, i * y).sum(axis=-1) for i in range(1, 51)
    )
    np.testing.assert_allclose(sd.measure(sum_of_ratios(50)).pairwise(WITH_EMPTY, SITES), expected)


def test_infinities_that_meet_in_a_long_sum_still_take_their_limit():
    m = sd.measure(f"{sum_of_ratios(3)} + log(2*dot) - log(dot)")
    assert m([1, 0], [0, 1]) == pytest.approx(np.log(2))


def test_a_deep_fraction():
    m, tiny = sd.measure(continued_fraction(90)), Fraction(1, 10**40)
    for table in product((0, 2), (0, 3), (0, 5)):
        falling = [name for name in ("bca" if table[1:] == (0, 0) else "abc") if not table["abc".index(name)]]
        sizes = {name: tiny ** (4 ** (len(falling) - 1 - place)) for place, name in enumerate(falling)}
        a, b, value = (sizes.get(name, count) for name, count in zip("abc", table, strict=True))
        for _ in range(90):
            value = Fraction(a) / (b + value)
        assert m.from_counts(*table) == pytest.approx(float(value), abs=1e-12), table


def test_a_long_ratio_is_right_on_each_pattern_of_zeros():
    sums = [f"sum(x*y*(x == {k}))" for k in range(1, 6)]
    top, bottom = " + ".join([f"log(1 + {sums[0]})", *sums[1:]]), " + ".join(sums)
    m = sd.measure(f"({top} + 2*min(x))/({bottom} + 3*min(x) + max(y)*min(y))")
    x, y = np.array([[1, 0], [2, 1], [0, 3], [4, 0]]), np.array([[1, 2], [3, 1]])
    expected = [[oracle.on_vectors(m.tree, u, v) for v in y] for u in x]
    np.testing.assert_allclose(m.pairwise(x, y), expected)
    # All sums are 0 here. Those that read both rows fall first, then min(x), and min(y) last.
    assert m([1, 0], [0, 1]) == 0
    assert sd.measure(str(m).replace("+ 2*min(x))", "+ 2*min(y))"))([1, 0], [0, 4]) == 0.5


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("sum(abs(x - 1))^3/sum((y - 1)^2)^2", [1, 1], np.inf),
        ("sum(abs(x - 1))/(sum(abs(x - 1)) + sum((y - 1)^2))", [1, 1], 1),
        ("sum(x == 4)/(sum(x == 4) + sum((y - 1)^2))", [1, 1], 0),
        ("sum(x > 4)/(sum(x > 4) + sum(y > 4))", [1, 1], 1 / 2),
    ],
)
def test_on_identical_vectors_a_sum_falls_at_its_own_speed(text, x, expected):
    assert sd.measure(text)(x, x) == expected


def test_a_limit_that_hangs_on_an_unknown_speed_is_refused():
    with pytest.raises(sd.UndefinedValueError):
        sd.measure("sum(x)/sum(x^3)")([1, -1], [1, -1])


def test_provers_refute_what_they_cannot_go_through():
    verdict = sd.prove(f"({CHAO}) <= 1/2", domain="nonnegative", timeout=120)
    assert verdict.status == "refuted"
    assert sd.measure(CHAO)(*verdict.witness) > 1 / 2


def test_a_long_sum_is_proved_term_by_term():
    total = " + ".join(EIGHT_ENTRIES)
    assert sd.measure(total).check("symmetric", timeout=120).status == "proved"
    assert sd.prove(f"{total} >= 0", timeout=120).status == "proved"
    assert sd.prove(f"{total} - sum(x > 500) >= 0", timeout=120).status == "refuted"


def test_a_counterexample_does_not_wait_for_a_proof_about_all_cases(monkeypatch):
    monkeypatch.setattr(LemmaProver, "holds", lambda pairs, claim: False)
    m = sd.measure("cosine + correlation + sum(min(x, y))/sum(x) + dist/norm(x)")
    claim = sd.measure(f"{m} < inf")  # It fails only where it takes a limit.
    verdict = questions.prove(claim.tree, Setting("real"))
    assert verdict.status == "refuted"
    assert m(*verdict.witness) == np.inf


def test_the_code_of_a_deep_nest_is_not_quadratic():
    def nest(depth):
        value = A
        for _ in range(depth):
            value = Node(Op.RARE, Node(Op.GT, value, B), value - B, value + 1)
        return value

    assert len(to_code(nest(120), True)) < 2 * len(to_code(nest(60), True))
    assert to_function(nest(120), True)(0, 6, 0, 0) == 1  # It counts from 1 to 7, over and over.


def test_a_deep_nest_of_roots():
    m, value = sd.measure("sqrt(a/(b + " * 24 + "c" + "))" * 24), 5
    for _ in range(24):
        value = (2 / (3 + value)) ** 0.5
    assert m.from_counts([2, 0, 2], [3, 3, 0], 5) == pytest.approx([value, 0, 2 ** (1 / 3)])


@pytest.mark.parametrize("view", ["{}", "weighted({}, w)", "skip_missing({})", "swap(swap({}))"])
def test_a_nest_whose_limits_all_wait_for_the_data(view):
    text = "sum(x/(y + x/(y + x/(y + x/(y + x)))))/(dot + min(x)/(max(y) + dot/(sum(x) + dot/sum(y))))"
    m = sd.measure(view.format(text), **({"w": [2, 1]} if "w)" in view else {}))
    for x, y in (([1, 2], [0, 3]), ([1, 2], [0, 0]), ([2, 2], [1, 3])):
        repeated = ([row[0], *row] if "w)" in view else row for row in (x, y))
        padded = ([*row, np.nan] if "skip" in view else row for row in (x, y))
        assert m.to_numpy()(*padded) == pytest.approx(oracle.on_vectors(sd.measure(text).tree, *repeated))


@pytest.mark.parametrize("length", [2, 8])
def test_zero_to_the_zero_is_zero_if_the_base_falls_first(length):
    """The long sum has too many cases to work out ahead, so its leading terms are tried first."""
    total = " + ".join(f"sum(x*y^{k})" for k in range(1, length + 1))
    assert sd.measure(f"({total})^sum(x^2*y)")([1, 0], [0, 3]) == 0
