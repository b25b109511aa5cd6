"""The domains of a measure's entries as tests inside its program, for the kernel that scores one pair."""

from collections.abc import Sequence
from fractions import Fraction

from simdsl.data.checks import ALWAYS_ALLOWED, ROUNDING
from simdsl.ir.logic import gt, lt, ne
from simdsl.ir.ops import Op
from simdsl.ir.symbols import NAN, ONE, ZERO, A, B, C, X, Y
from simdsl.ir.tree import Node, number
from simdsl.language.requirements import Need

# Adding and then subtracting this rounds a smaller number to a whole one.
_ROUNDER = number(2**52)


def with_domain_tests(program: Node, needs: Sequence[Need], *, counts: bool) -> Node:
    """For a measure without views: NaN wherever `check_needs` might object."""
    if counts:
        is_narrow = any(need.domain == "proportions" for need in needs)
        faults = [ne(A + other, ONE) for other in (B, C)] if is_narrow else []
    else:
        faults = [fault for need in needs for fault in _faults(need)]
    return Node(Op.IF, Node(Op.OR, ZERO, *faults), NAN, program) if faults else program


def _faults(need: Need) -> list[Node]:
    cells = [lt(v, ZERO) for v in (X, Y)]
    if need.domain == "binary":
        cells += [ne(v * v, v) for v in (X, Y)]
    if need.domain == "counts":
        cells += [ne(v + _ROUNDER - _ROUNDER, v) for v in (X, Y)]
    faults = [Node(Op.SUM, Node(Op.OR, *cells))]
    for v in (X, Y) if need.domain == "proportions" else ():
        rounded = Node(Op.MIN, Node(Op.SUM, ne(v, ZERO)), number(ALWAYS_ALLOWED))
        faults.append(gt(abs(Node(Op.SUM, v) - 1), rounded * number(Fraction(ROUNDING))))
    return faults
