"""The domains of a measure's entries as tests inside its program, for the kernel that scores one pair."""

from collections.abc import Sequence

from simdsl.ir.logic import some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import NAN, ZERO, X, Y
from simdsl.ir.tree import Node
from simdsl.language.requirements import Need
from simdsl.limits.inadmissible import outside


def with_domain_tests(program: Node, needs: Sequence[Need], *, counts: bool) -> Node:
    """For a measure without views: NaN wherever `check_needs` might object."""
    fails = some(*(outside(need.domain, X, Y, counts=counts) for need in needs))
    return program if fails is ZERO else Node(Op.IF, fails, NAN, program)
