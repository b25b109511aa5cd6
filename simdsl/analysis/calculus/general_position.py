"""The leaves of a tree as SymPy symbols in general position, and conditions on them."""

from collections.abc import Iterable, Mapping

import sympy
from sympy import nan

from simdsl.analysis.calculus.solver_cases import cases
from simdsl.checker.setting import Setting
from simdsl.ir.facts import NONNEGATIVE
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import Expr, Leaves
from simdsl.ir.tree import Node
from simdsl.limits.following import Follower


def symbols(setting: Setting, values: Mapping[Node, Expr] | None = None) -> Leaves:
    """Leaves in general position: no count, entry or reduction is 0, unless `values` says so."""
    facts, given = setting.facts, values or {}

    def leaf(node: Node) -> Expr:
        if node in given:
            return given[node]
        if node.op is Op.VARIABLE and node.value == "n" and setting.domain == "binary":
            return sympy.Add(*(leaf(Node(Op.VARIABLE, value=name)) for name in "abcd"))
        if facts(node).signs <= NONNEGATIVE:
            return sympy.Symbol(node.value or str(node), positive=True)
        return sympy.Symbol(node.value or str(node), real=True, **({"nonzero": True} if node.reads else {}))

    return leaf


def as_claims(conditions: Iterable[Node], leaves: Leaves) -> list[Expr]:
    """Conditions of the language as SymPy's."""

    def claim(condition: Node) -> Expr:
        outcomes = cases(lambda case: Follower(leaves, case)(condition))
        return sympy.Or(*(sympy.And(*own) for own, truth in outcomes if truth not in (0, nan)))

    return [found for found in map(claim, conditions) if found is not sympy.true]
