"""All cases of an iterated limit in one tree of linear size, wherever no leading terms cancel.

An atom that is 0 stands for t^weight, with weights so far apart that each falls before the next. Every part
is then c*t^order and higher terms, and c and the order follow from those of its operands.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from math import ceil
from typing import NamedTuple

from simdsl.ir.facts import whole_exponent
from simdsl.ir.functions import SQRT
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.logic import eq, every, gt, le, lt, ne, no, some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, ONE, ZERO
from simdsl.ir.tree import Node, Operation, number, walk
from simdsl.limits.approach import is_atom

_EXACT_ORDERS = 2**52


class _Term(NamedTuple):
    coefficient: Node
    order: Node
    """Infinite for what is exactly 0."""
    moves: Node
    """True if an atom in it is 0."""
    undecided: Node
    """True where the leading terms do not decide the limit."""


def by_leading_terms(written: Node, falling: Sequence[Node], otherwise: Node) -> Node:
    """The limit as the atoms that are 0 fall in this order, or `otherwise` where that is undecided."""
    nodes = list(walk(written, stop=is_atom))
    weights, weight = {}, 1
    for atom in reversed(falling):
        weights[atom] = number(weight)
        weight *= _orders_taken(atom, nodes)
    if weight > _EXACT_ORDERS:
        return otherwise
    term = _LeadingTerms({atom: _leaf(atom, weight) for atom, weight in weights.items()})(written)
    return _if(term.undecided, otherwise, _limit(term))


class _LeadingTerms(Arithmetic[_Term]):
    def operands(self, node: Node) -> tuple[Node, ...]:
        return () if is_atom(node) else node.args

    def apply(self, node: Node, args: list[_Term]) -> _Term:
        return _step(node, args) if args else _leaf(node, None)


def _orders_taken(atom: Node, nodes: Sequence[Node]) -> int:
    """A bound on how many different powers of the atom a part can have. It spaces the weights."""
    degrees, roots = {atom: 1}, {atom: 0}
    for node in nodes:
        if not is_atom(node) and (args := [arg for arg in node.args if arg in degrees]):
            combine = sum if node.op in (Op.MUL, Op.DIV) else max
            degrees[node] = combine([degrees[arg] for arg in args]) * ceil(abs(float(_exponent(node) or 1)))
            roots[node] = max(roots[arg] for arg in args) + (node.op is SQRT)
    return (2 * max(degrees.values()) << max(roots.values())) + 1


def _exponent(node: Node) -> Fraction | int | None:
    return Fraction(1, 2) if node.op is SQRT else whole_exponent(node)


def _leaf(node: Node, weight: Node | None) -> _Term:
    is_zero, undecided = eq(node, 0), no(_is_finite(node))
    if weight is None:
        return _Term(node, _if(is_zero, INF, ZERO), ZERO, undecided)
    return _Term(_if(is_zero, ONE, node), _if(is_zero, weight, ZERO), is_zero, undecided)


def _step(node: Node, args: list[_Term]) -> _Term:
    if node.op is Op.IF:
        return _chosen(node.args[0], *args[1:])
    if node.op in (Op.MIN, Op.MAX):
        return reduce(lambda u, v: _extreme(node.op, u, v), args)
    coefficients, orders, moving, inherited = zip(*args, strict=True)
    coefficient, moves, undecided = node.with_args(*coefficients), some(ZERO, *moving), ZERO
    if node.op is Op.ADD:
        least = Node(Op.MIN, *orders)
        coefficient = Node(Op.ADD, *(_if(eq(u.order, least), u.coefficient, ZERO) for u in args))
        cancels = eq(coefficient, 0)
        order, undecided = _if(cancels, INF, least), every(cancels, moves, lt(least, INF))
    elif node.op in (Op.NEG, Op.ABS, Op.MUL, Op.DIV):
        order = orders[0] - orders[1] if node.op is Op.DIV else reduce(Node.__add__, orders)
    elif exponent := _exponent(node):
        coefficient, order = node.with_args(coefficients[0], *node.args[1:]), orders[0] * number(exponent)
    else:
        limits = list(map(_limit, args))
        coefficient, order = node.with_args(*limits), ZERO
        # A power is continuous only at a positive base: 0^0 is 1 in floats, whichever falls first.
        is_continuous = lt(0, limits[0]) if node.op is Op.POW else ONE
        undecided = no(every(ne(coefficient, 0), is_continuous, *map(_is_finite, limits)))
    undecided = some(undecided, no(_is_finite(coefficient)), *inherited)
    return _Term(coefficient, order, moves, undecided)


def _extreme(op: Operation, u: _Term, v: _Term) -> _Term:
    """Where leading terms tie, either will do."""
    first, second = (_if(le(p.order, q.order), p.coefficient, ZERO) for p, q in ((u, v), (v, u)))
    chosen = _chosen((lt if op is Op.MIN else gt)(first, second), u, v)
    return chosen._replace(moves=some(u.moves, v.moves), undecided=some(u.undecided, v.undecided))


def _chosen(condition: Node, then: _Term, otherwise: _Term) -> _Term:
    return _Term(*(_if(condition, u, v) for u, v in zip(then, otherwise, strict=True)))


def _limit(term: _Term) -> Node:
    pole = _if(gt(term.coefficient, 0), INF, -INF)
    return _if(gt(term.order, 0), ZERO, _if(lt(term.order, 0), pole, term.coefficient))


def _is_finite(node: Node) -> Node:
    return lt(abs(node), INF)


def _if(condition: Node, then: Node, otherwise: Node) -> Node:
    return Node(Op.IF, condition, then, otherwise)
