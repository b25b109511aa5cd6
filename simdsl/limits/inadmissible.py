"""Tests, as trees, for data that a measure does not take."""

from collections.abc import Mapping
from fractions import Fraction

from simdsl.data.checks import ALWAYS_ALLOWED, ROUNDING
from simdsl.ir.closures import changed, taken_apart
from simdsl.ir.facts import Facts
from simdsl.ir.logic import eq, gt, lt, ne, some
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.symbols import INF, ONE, ZERO, A, B, C, X, Y, uses_counts, uses_vectors
from simdsl.ir.tree import Node, number
from simdsl.language.entry import EntryDomain
from simdsl.language.requirements import Need

# Adding and then subtracting this rounds a smaller number to a whole one.
_ROUNDER = number(2**52)


def outside(domain: EntryDomain, *rows: Node, counts: bool) -> Node:
    """Whether any of the rows x and y may lie outside an entry's domain. One pass tests all their cells."""
    if counts:
        return some(*(ne(A + (B if v is X else C), ONE) for v in rows if domain == "proportions"))
    cells = [ne(v * v, v) if domain == "binary" else lt(v, ZERO) for v in rows]
    cells += [ne(v + _ROUNDER - _ROUNDER, v) for v in rows if domain == "counts"]
    faults = [Node(Op.SUM, some(*cells))]
    for v in rows if domain == "proportions" else ():
        rounded = Node(Op.MIN, Node(Op.SUM, ne(v, ZERO)), number(ALWAYS_ALLOWED))
        faults.append(gt(abs(Node(Op.SUM, v) - 1), rounded * number(Fraction(ROUNDING))))
    return some(*faults)


def need_tests(node: Node, news: Mapping[Node, Node], facts: Facts) -> list[tuple[Need, Node, Node]]:
    """For `at`, given the resolved new values: each need, a row, and the test that this fails it."""
    tree, changes = taken_apart(node)
    needs: tuple[Need, ...] = node.args[0].value.needs
    if X in changes and uses_counts(tree):
        needs = (Need("binary", "A formula in the counts"), *needs)

    def is_evident(need: Need, row: Node) -> bool:
        if row not in changes or need.domain == "proportions":
            return False
        return changes[row].op in TRUTHS or (
            need.domain == "nonnegative" and -1 not in facts(news[row]).signs
        )

    return [
        (need, row, changed(outside(need.domain, row, counts=X not in changes), news))
        for need in needs
        for row in (X, Y)
        if not is_evident(need, row)
    ]


def inadmissible(node: Node, news: Mapping[Node, Node], facts: Facts) -> Node:
    """Whether `at` has no value because a new value is not finite, or is outside the domain of its S."""
    exact, faults = Facts(facts.known, overflow=False), [test for *_, test in need_tests(node, news, facts)]
    if X not in news and uses_vectors(node.args[0].value.tree):  # Its sums run over that many positions.
        faults += [lt(new, ZERO) for new in news.values()]
    for new in news.values():
        size = Node(Op.SUM, abs(new)) if new.is_vector else abs(new)
        if exact(new).may_be_undefined:
            faults.append(ne(size, size))
        if exact(new).may_be_infinite:
            faults.append(eq(size, INF))
    return Node(Op.OR, ZERO, *faults)
