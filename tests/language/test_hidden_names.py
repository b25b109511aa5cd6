"""A name with a value hides what papers mean by it, and paper notation works wherever a formula is read."""

import json
import pickle

import pytest

import simdsl as sd

X, Y = [1, 1, 1, 1, 0, 0, 0], [1, 1, 0, 0, 1, 0, 0]
A, B, C, D, LENGTH = 2, 2, 1, 2, 7

WITH_VALUES = [
    *((f"a/(a + {name})", {name: 3}, A / (A + 3)) for name in "N e n11 x_i p_i A TPR xi max_d".split()),  # noqa: SIM905
    ("a*xᵢ + wᵢ", {"xi": 3, "wᵢ": 1}, 3 * A + 1),
    ("dot^T + c + x_1", {"T": 2, "x_1": 1}, A**2 + C + 1),
    ("a*Σ", {"Sigma": 3}, 3 * A),
    ("e^a", {"e": 3}, 3**A),
    ("dist^2/(dist^2 + c)", {"c": 2}, 3 / 5),
    ("tp/(tp + a*fp)", {"a": 3}, A / (A + 3 * B)),
    ("ad - bc", {"a": 5}, 5 * D - B * C),
    ("K(x, y) = (x^T y + c)^d", {"c": 1, "d": 3}, (A + 1) ** 3),
    (r"{\displaystyle J(A,B)={\frac {|A\cap B|}{|A\cup B|+k}}.}", {"k": 2}, A / (A + B + C + 2)),
    (r"\frac{1}{m}\sum_{i=1}^m |p_i - q_i|^r", {"r": 2}, (B + C) / LENGTH),
    ("‖x − y‖_p", {"p": float("inf")}, 1),
    ("(TP + TN)/N", {}, (A + D) / LENGTH),
    ("sum(x[t]*y)", {"t": 3}, 3 * A),
]


@pytest.mark.parametrize(("text", "values", "value"), WITH_VALUES)
def test_the_meaning_survives_printing_saving_and_arithmetic(tmp_path, text, values, value):
    m = sd.measure(text, **values)
    m.save(tmp_path / "m.json")
    for twin in (m, sd.measure(str(m)), pickle.loads(pickle.dumps(m)), sd.load(tmp_path / "m.json")):
        assert twin(X, Y) == pytest.approx(value)
    other = sd.measure("f(u, v) = (n11 + FN)/N + e^0")
    assert (1 - m)(X, Y) == pytest.approx(1 - value)
    assert (m + other)(X, Y) == pytest.approx(value + (A + C) / LENGTH + 1)
    assert (sd.measure("a + c + d") * m)(X, Y) == pytest.approx((A + C + D) * value)


def test_a_count_takes_a_value_later_and_again():
    m = sd.measure("dist^2/(dist^2 + c)").bind(c=2)
    assert (m.parameters, m.bind(c=3)(X, Y), (1 - m).bind(c=3)(X, Y)) == ({"c": 2}, 0.5, 0.5)


def test_a_value_for_a_count_beside_a_name_that_reads_it():
    with pytest.raises(sd.FormulaError, match="two readings"):
        sd.measure("jaccard + c", c=2)
    with pytest.raises(sd.FormulaError, match="no parameter 'c'"):
        sd.measure("jaccard", c=2)


@pytest.mark.parametrize(
    ("text", "free"),
    [
        ("dist/max_d^c + xi", ["max_d", "xi"]),
        ("exp(-dist^2/var) + std", ["var", "std"]),
        ("`rank` N", ["rank"]),
        ("max_d dist", ["max_d"]),
        ("(p_o - p_e)/(1 - p_e)", ["p_o", "p_e"]),
        ("sum(w_i*x)*x_m", ["w_i", "x_m"]),
        ("|`A`| a", ["A"]),
        ("k^T a", ["k", "T"]),
        ("vegan(J/N)", ["N"]),
        (r"a*\text{`e`} + `TPR` + `jaccard`", ["e", "TPR", "jaccard"]),
        (r"\phi{}_{0} a + \alpha_{1}", ["phi0", "alpha_1"]),
    ],
)
def test_names_that_stay_free(text, free):
    m = sd.measure(text)
    assert list(m.parameters) == list((1 - m).parameters) == free


def test_a_dot_in_a_reduction_multiplies_entries():
    assert sd.measure("sum(u) + u where u = x·y").tree is sd.measure("dot + dot").tree


@pytest.mark.parametrize("name", ["N", "e", "n11", "x_i", "TPR"])
@pytest.mark.parametrize("is_bound", [True, False])
def test_a_saved_parameter_keeps_its_meaning(tmp_path, name, is_bound):
    text = f"a/(a + {name}^2)"
    record = {"format": "simdsl measure", "version": 1, "text": text, "formula": text, "views": []}
    record |= {"kind": None, "undefined": None, "parameters": {name: "3"} if is_bound else {}}
    (tmp_path / "m.json").write_text(json.dumps(record))
    m = sd.load(tmp_path / "m.json")
    assert m.parameters == {name: 3 if is_bound else None}
    assert m.bind(**{name: 3})(X, Y) == pytest.approx(A / (A + 9))


def test_an_entry_has_its_own_parameters_and_notation(tmp_path):
    (tmp_path / "mine.toml").write_text(
        "[damped]\nformula = 'a/(a + N + e^2)'\nparameters = ['N', { name = 'e', default = 2 }]\n"
        "[wide]\nformula = 'a/var + rank'\nparameters = ['var', 'rank']\n"
        "[npv]\nformula = 'a + 1'\n"
        "[pasted]\nformula = '$d(u, v) = \\frac1m \\sum_{i=1}^m |u_i - v_i|$.'\n"
    )
    m = sd.measure("damped + pasted", library=tmp_path / "mine.toml")
    assert sd.measure("NPV", library=tmp_path / "mine.toml")(X, Y) == A + 1
    assert sd.measure("wide(2, rank=1)", library=tmp_path / "mine.toml")(X, Y) == A / 2 + 1
    assert m.parameters == {"e": 2, "N": None}
    assert m.bind(N=3)(X, Y) == pytest.approx(A / (A + 3 + 4) + (B + C) / LENGTH)


def test_claims_and_assumptions():
    assert sd.prove("|b-c| <= |A ∪ B|").status == "proved"
    assert sd.prove(r"S = \frac{a}{a+b+c} \le \frac12").status == "refuted"
    assert sd.prove("a/(a + `N` b) ≥ PPV", assume=r"N \le \frac12").status == "proved"
    with pytest.raises(sd.FormulaError, match="Compare with '=='"):
        sd.prove("a/(a + αb) <= 1", assume="alpha = 1")
