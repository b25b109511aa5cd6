"""The interpreter, the rewriter and the dialects."""

from fractions import Fraction

import pytest

import simdsl as sd
from simdsl.ir.dialects import Dialect
from simdsl.ir.functions import SQRT
from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules, U, V, match, wildcard
from simdsl.ir.symbols import ZERO, A, B, C
from simdsl.ir.tree import Node, parameter


def tree(text):
    return sd.measure(text).tree


class Fractions(Arithmetic):
    def __init__(self, **counts):
        super().__init__({tree(name): Fraction(count) for name, count in counts.items()})
        self.applied = []

    def apply(self, node, args):
        self.applied.append(node)
        return node.value if node.op is Op.NUMBER else Fraction(by_meaning(node.op, args))

    def truth(self, value):
        return value != 0


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a/(a + b + c)", Fraction(3, 5)),
        ("max(a, b, 7/2) - min(-a, b)^2 + sign(c - b)*abs(c - a)", Fraction(-17, 2)),
        ("(a > b > c) + 2*(a and b) + 4*(not a) + 8*(c or c != 0)", 3),
        ("a/c if c else b", 2),
        ("c and a/c", 0),
        ("c == 0 or a/c > 1", 1),
    ],
)
def test_an_arithmetic_needs_only_its_numbers(text, value):
    assert Fractions(a=3, b=2, c=0)(tree(text)) == value


def test_a_shared_part_is_evaluated_once_at_any_depth():
    doubled = A
    for _ in range(5000):
        doubled = doubled + doubled
    fractions = Fractions(a=1)
    assert (fractions(doubled), len(fractions.applied)) == (2**5000, 5000)


def test_a_wildcard_stands_for_one_tree():
    assert match(U / (U + V), A / (A + B)) == {U: A, V: B}
    assert match(U / (U + V), A / (B + A)) is None
    assert match(U + V, Node(Op.ADD, A, B, C)) is None
    assert [bool(match(A ** wildcard("k", Op.NUMBER), power)) for power in (A**2, A**B)] == [True, False]


def test_rows_run_in_order_from_the_leaves_up():
    rules = Rules(
        (Node(SQRT, U**2), lambda u, positive: u if u in positive else None),
        (Node(SQRT, U**2), abs(U)),
        (U - U, ZERO),
    )
    assert rules.rewrite(tree("(sqrt(a^2) - a)/sqrt(b^2)"), positive={A}) is 0 / abs(B)


@pytest.mark.parametrize(
    ("dialect", "stranger"),
    [
        (Dialect.WRITTEN, Node(Op.RARE, A, B, C)),
        (Dialect.RESOLVED, tree("defined(a/b, 1)")),
        (Dialect.PROGRAM, parameter("p")),
        (Dialect.PLAN, tree("presence(a)")),
        (Dialect.WRITTEN, Node(Op.DIV, A, B, C)),
        (Dialect.WRITTEN, Node(SQRT, A, B)),
    ],
)
def test_a_dialect_refuses_what_does_not_belong(dialect, stranger):
    assert dialect.verified(A / (A + B)) is A / (A + B)
    with pytest.raises(AssertionError, match=dialect.name):
        dialect.verified(1 + stranger)
