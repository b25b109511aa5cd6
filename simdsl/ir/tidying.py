"""A tree as its author would write it once the parameters have values: a + b for a + 1*b + 0*c.

Nothing cancels or changes places that the rule for 0/0 could notice.
"""

from fractions import Fraction
from math import prod

from simdsl.ir.logic import joined
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.symbols import ONE, ZERO, A, B, C, D, N
from simdsl.ir.tree import Node, meets_infinity, number, walk


def tidied(tree: Node) -> Node:
    # What stands in one bracket under the same views is one formula, with one limit.
    return _RULES.rewrite(tree, regroups=all(node.op is not Op.VIEW for node in walk(tree)))


def _operands(node: Node, regroups: bool) -> list[Node]:
    """Within a term, a bracket that is the same for every entry has its own value, and so it stays."""
    regroups = regroups and any(arg.op is node.op for arg in node.args) and not meets_infinity(node)
    return [
        part
        for arg in node.args
        for part in (
            arg.args if regroups and arg.op is node.op and arg.is_vector == node.is_vector else [arg]
        )
    ]


def _times(coefficient: Fraction, factors: list[Node]) -> Node:
    if coefficient == -1 and factors:
        return -joined(Op.MUL, factors, ONE)
    return joined(Op.MUL, factors if coefficient == 1 else [number(coefficient), *factors], ONE)


def _product(node: Node, regroups: bool) -> Node | None:
    factors = _operands(node, regroups)
    coefficient = prod((u.value for u in factors if u.op is Op.NUMBER), start=Fraction(1))
    if coefficient and not 1e-308 < abs(coefficient) < 1e308:
        return None
    return _times(coefficient, [u for u in factors if u.op is not Op.NUMBER])


def _multiple_of_count(term: Node) -> tuple[Fraction, Node] | None:
    sign, term = (-1, term.args[0]) if term.op is Op.NEG else (1, term)
    factor, count = term.args if term.op is Op.MUL and len(term.args) == 2 else (ONE, term)
    return (sign * factor.value, count) if factor.op is Op.NUMBER and count in (A, B, C, D, N) else None


def _sum(node: Node, regroups: bool) -> Node:
    """The multiples of a count are collected where the first stands."""
    terms = [term for term in _operands(node, regroups) if term is not ZERO]
    totals: dict[Node, Fraction] = {}
    for factor, count in filter(None, map(_multiple_of_count, terms)):
        totals[count] = totals.get(count, Fraction()) + factor
    if not any(totals.values()) or not all(abs(total) < 1e308 for total in totals.values()):
        return joined(Op.ADD, terms, ZERO)
    collected = []
    for term in terms:
        if not (multiple := _multiple_of_count(term)):
            collected.append(term)
        elif total := totals.pop(multiple[1], None):
            collected.append(_times(total, [multiple[1]]))
    return joined(Op.ADD, collected, ZERO)


_RULES = Rules(
    (Op.MUL, _product),
    (Op.ADD, _sum),
    (abs(abs(U)), abs(U)),
    (U / 1, U),
    (U**1, U),
    (Node(Op.NEG, -U), U),
    (-U / V, -(U / V)),
)
