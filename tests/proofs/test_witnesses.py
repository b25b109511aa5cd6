"""Every witness, pasted as printed, shows the failure in the float64 values that users get."""

import re
from random import Random

import numpy as np
import pytest

import simdsl as sd
from tests.proofs.asking import PATIENCE, check, equivalent, prove
from tests.random_formulas import binary_formula, numeric_formula


def pasted(verdict):
    """The names that the printed code sets, and the value of its last line."""
    *lines, last = verdict.to_dict()["witness"]["code"].splitlines()
    names = {"sd": sd}
    exec("\n".join(lines), names)
    return names, eval(last, names)


def is_no_kernel(verdict, values):
    if weights := re.search(r"weights w = (\[.*?\])", " ".join(verdict.steps)):
        return (w := np.array(eval(weights[1]))) @ values @ w < 0
    return values[0] != values[1] if len(values) == 2 else values[0] < 0 or np.isinf(values[0])


def is_no_metric(names, values, pairs):
    if len(values) > 1:
        return values[0] != values[1] if len(values) == 2 else values[0] > values[1] + values[2]
    is_same = pairs == ((0, 0),) or names["x"] == names["y"]
    return values[0] != 0 if is_same else values[0] <= 0


def shows_failure(name, verdict):
    names, values = pasted(verdict)
    match name:
        case "<":
            return values[0] >= values[1]
        case "equivalent":
            return [(u > v) - (u < v) for u, v in (values[:2], values[2:])] not in ([1, 1], [0, 0], [-1, -1])
        case "symmetric" | "ignores_d" | "==":
            return values[0] != values[1]
        case "positive" | "normalized":
            return values < 0 or (name == "normalized" and values > 1)
        case "maximal":
            return values[0] < values[1]
        case "monotone":
            is_shared = verdict.example.runs[-1][0][2:] == (1, 1)
            return values[1] < values[0] if is_shared else values[1] > values[0]
        case "triangle":
            return values[0] > values[1] + values[2]
        case "metric":
            return is_no_metric(names, np.atleast_1d(values), verdict.example.pairs)
    return is_no_kernel(verdict, np.atleast_1d(values))


QUESTIONS = (
    *("claim", "equivalent", "symmetric", "positive", "normalized", "maximal", "monotone", "ignores_d"),
    *("triangle", "metric", "psd"),
)


def drawn(random, is_numeric):
    seed, family = random.random(), random.choice(["rational", "algebraic"])
    formula = numeric_formula(seed, "rational", 0) if is_numeric else binary_formula(seed, family, 1)
    shape = random.choice(["{} - 1", "{}", "2*tanh({})", "t*{} - 1"])
    return shape.format(formula) + (" + sum(x*x*y)" if is_numeric else " + b/n")


@pytest.mark.parametrize("is_numeric", [False, True])
def test_random_witnesses_refute_their_claims(is_numeric):
    random, witnesses = Random(0), 0
    for name in QUESTIONS * (2 - is_numeric):
        first, second, relation = (
            drawn(random, is_numeric),
            drawn(random, is_numeric),
            random.choice(["<", "=="]),
        )
        if name == "claim":
            verdict = prove(f"{first} {relation} {second}")
        else:
            verdict = equivalent(first, second) if name == "equivalent" else check(first, name)
        if verdict.example:
            witnesses += 1
            assert shows_failure(relation if name == "claim" else name, verdict), verdict
    assert witnesses >= 8


@pytest.mark.parametrize(
    ("formula", "options", "name"),
    [
        ("min(a, 10^9)/10^8", {}, "normalized"),
        ("a*(d < 10^9)", {}, "ignores_d"),
        ("(b + c)*(1 + 9*(b + c > 10^8))", {}, "triangle"),
        ("precision", {"undefined": float("nan")}, "symmetric"),
        ("precision", {"undefined": float("inf")}, "normalized"),
        ("a/(a + lambda*b + α'*c)", {"α'": "1/3"}, "symmetric"),
        ("sqrt(b + 2*c - 1)", {}, "metric"),  # It has no value on identical objects.
    ],
)
def test_the_code_runs_as_printed(formula, options, name):
    verdict = sd.measure(formula, **options).check(name, timeout=PATIENCE)
    assert shows_failure(name, verdict)


def test_entries_of_ones_own_are_written_out(tmp_path):
    (path := tmp_path / "own.toml").write_text('[mine]\nformula = "a/(a + b + c/2)"\n')
    assert shows_failure("symmetric", sd.measure("mine", library=path).check("symmetric", timeout=PATIENCE))


def test_a_witness_that_floats_show_is_preferred():
    """x = [1/5] and y = [1/10] come first, and 0.2 + 0.1 is not 0.3."""
    verdict = prove("sum(x) + sum(y) < 0.3 or sum(x) + sum(y) > 0.3 or dot == 0")
    assert pasted(verdict)[1] == 0


def test_a_failure_that_no_float_shows_says_so():
    verdict = check("tanh(20 + b)", "monotone")
    assert (verdict.status, verdict.example.shows_in_floats) == ("refuted", False)
    assert "# Float64 rounds this failure away" in str(verdict)


def test_a_pair_on_which_the_claim_has_no_value_is_no_witness():
    """Its two parts have values there, which are both infinite."""
    claim = "S - swap(S) <= inf where S = sum(x^2/y^2)"
    with pytest.raises(sd.UndefinedValueError):
        sd.measure(claim)([1, 0], [0, 1])
    assert prove(claim).status == "unknown"


@pytest.mark.parametrize("formula", ["1 + dist", "dist + t - 1"])
def test_a_failure_on_the_diagonal_has_a_pair_of_equal_vectors(formula):
    x, y = check(formula, "metric").witness
    assert x == y
