"""Formulas at the edge of what a rewriting rule or a limit may assume, against the oracle."""

import numpy as np
import pytest

import simdsl as sd
from tests.laws.laws import ENGINES, WITH_SIGNS, WITH_ZEROS, Laws, every_table

KL = "sum(x*log(x/y))"
ENTROPIES = """
    hx = -(a+b)*log((a+b)/n) - (c+d)*log((c+d)/n),
    hy = -(a+c)*log((a+c)/n) - (b+d)*log((b+d)/n),
    info = a*log(a*n/((a+b)(a+c))) + b*log(bn/((a+b)(b+d))) + c*log(cn/((a+c)(c+d))) + d*log(dn/((b+d)(c+d)))
"""


@pytest.mark.parametrize(
    "text",
    [
        f"sqrt(1 - {KL})",
        f"acos(1 - {KL})",
        f"asin(min({KL}, 2))",
        f"sqrt(tanh({KL}) - 2)",
        "sqrt(min(x/y) - 1)",
        "acos(min(exp(10*dist), 2))",
    ],
)
def test_a_huge_part_is_no_licence_to_clamp(text):
    Laws(sd.measure(text)).agree(WITH_ZEROS[1:], WITH_ZEROS[1:])


@pytest.mark.parametrize(
    "text",
    [
        "sqrt(dot*dot)/(norm(x)*norm(y))",
        "dot/sqrt(sum(x^2)*sum(y^2)*sum(x)*sum(x))",
        "dot*sqrt(sum(x))*sqrt(sum(x))/(norm(x)*norm(y))",
    ],
)
def test_a_root_beside_a_cosine_keeps_its_sign_and_domain(text):
    Laws(sd.measure(text)).agree(WITH_SIGNS[1:], WITH_SIGNS[1:])


@pytest.mark.parametrize(
    "text",
    [
        "(max(log(a+b), log(a+c)) - log(a))/(log(n) - min(log(a+b), log(a+c)))",
        "log(max(precision, recall))",
        "a/min(sqrt(a+b), sqrt(a+c))/a",
        "max(exp(a-b), exp(a-c))/a",
    ],
)
def test_arms_that_tie_along_the_whole_approach(text):
    for X, Y in every_table(3):
        Laws(sd.measure(text)).agree(X, Y)


@pytest.mark.parametrize("size", ["((hx + hy)/2)", "sqrt(hx*hy)", "max(hx, hy)"])
def test_normalized_mutual_information(size):
    m = sd.measure(f"info/{size} where {ENTROPIES}")
    tables = np.array([[2, 0, 0, 3], [0, 2, 2, 0], [1, 1, 1, 1], [2, 3, 0, 0]])
    assert m.from_counts(*tables.T) == pytest.approx([1, 1, 0, 0], abs=1e-15)


@pytest.mark.parametrize(
    "text", ["abs(sum((x - y)/abs(x - y)))", "(min(x)*sum(x) + min(y)*sum(y))/(min(x) + min(y))"]
)
def test_a_formula_whose_limits_take_sides_is_not_mirrored(text):
    m = sd.measure(text)
    for X in (WITH_ZEROS, (WITH_ZEROS > 0) * 1.0):
        Laws(m).hold_on_one_table(X)
    x, y = [0, 0, 3, 1], [0, 2, 5, 4]
    assert sd.measure(f"swap({text})")(x, y) == m(y, x) != m(x, y)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_zero_vector_over_its_size_stays_zero_inside_a_product(engine):
    m, X = sd.measure("sum(x/sum(x)*y/sum(y))"), [[1, 3], [0, 0]]
    assert m.pairwise(X, X, engine=engine).tolist() == [[10 / 16, 0], [0, 0]]
