"""Splits a vector program into what is done once a row, for each entry of a pair, and once a pair."""

from __future__ import annotations

from functools import lru_cache, reduce
from typing import NamedTuple

from simdsl.ir.dialects import Dialect
from simdsl.ir.logic import gt, no
from simdsl.ir.ops import CHOICES, REDUCTIONS, TRUTHS, Op
from simdsl.ir.tree import IDENTICAL, ZERO, Node, W, X, Y, any_of, fold, substitute, walk
from simdsl.lower.costs import steps
from simdsl.lower.rearrange import rearrange
from simdsl.lower.shapes import is_paired, scalars_in

X_WEIGHT, Y_WEIGHT = Node(Op.WEIGHTS, X), Node(Op.WEIGHTS, Y)
"""The weight w, taken as part of one row or the other."""
SALT = Node(Op.SALT, X)
"""An arbitrary factor for each position, in the checksum of a row. Kernels bind it to `salt`."""
_SAME_CHECKSUM = no(gt(abs(Node(Op.SUM, X * SALT) - substitute(Node(Op.SUM, X * SALT), {X: Y})), ZERO))
"""True for identical rows, and for few others."""

# Doing these for each pair costs less than keeping a second copy of the rows.
_TRIVIAL = TRUTHS | {Op.NEG, Op.ABS}


class Features(NamedTuple):
    """The parts that read only one side, and so are computed once for each of its rows."""

    scalars: tuple[Node, ...]
    vectors: tuple[Node, ...]


class Plan(NamedTuple):
    x: Features
    y: Features
    reductions: tuple[Node, ...]
    """Those that read both rows, each after any that its term uses."""
    products: frozenset[Node]
    """Those of them that are a matrix product of one vector from each side."""
    finish: Node
    suspect: Node
    """True for the pairs that `finish` may get wrong, which are left to the pair kernel."""

    @property
    def is_plain_product(self) -> bool:
        """Whether all that is done for each entry of a pair is the product of the rows as they are."""
        plain = (self.x.vectors, self.y.vectors) == ((X,), (Y,))
        return plain and len(self.reductions) == len(self.products) == 1

    def without_vectors(self) -> Plan:
        return self._replace(x=Features(self.x.scalars, ()), y=Features(self.y.scalars, ()))

    def features(self, side: str) -> Features:
        """Those of one side in terms of x, so that two sides that are alike share a kernel."""
        if side == "x":
            return self.x
        return Features(*(tuple(substitute(node, {Y: X}) for node in nodes) for nodes in self.y))

    def term_steps(self, reduction: Node) -> int:
        term = reduction.args[0]
        return steps(term, {*self.x.vectors, *self.y.vectors, *scalars_in(term)})

    def entry_steps(self) -> int:
        """Roughly the instructions for one entry of a pair."""
        return sum(1 + self.term_steps(reduction) for reduction in self.reductions)


@lru_cache
def with_row_weights(program: Node) -> Node:
    """w as part of a row, so that what reads only one row is still done once a row."""
    done: dict[Node, Node] = {}
    for node in walk(program, stop=lambda node: not is_paired(node)):
        if is_paired(node):
            done[node] = node.with_args(*(done[arg] for arg in node.args))
        else:
            done[node] = substitute(node, {W: Y_WEIGHT if "y" in node.reads else X_WEIGHT})
    return done[program]


@lru_cache
def make_plan(program: Node, rearranged: bool) -> Plan:
    """Unless `rearranged`, every pair that is not suspect is rounded just as the program is written."""
    finish, suspect = _common_path(program)
    if rearranged:
        both, suspects = rearrange(Node(Op.ADD, finish, suspect))
        finish, suspect = both.args[0], _flat_or(both.args[1], *suspects)
    Dialect.PLAN.verified(Node(Op.ADD, finish, suspect))
    nodes = list(dict.fromkeys([*walk(finish, stop=_is_feature), *walk(suspect, stop=_is_feature)]))
    reductions = tuple(node for node in nodes if node.op in REDUCTIONS and is_paired(node))
    features = [node for node in nodes if _is_feature(node)]
    x = _sorted_features([node for node in features if "y" not in node.reads])
    y = _sorted_features([node for node in features if "y" in node.reads])
    products = frozenset(node for node in reductions if rearranged and _is_product(node, x, y))
    return Plan(x, y, reductions, products, finish, suspect)


def _common_path(program: Node) -> tuple[Node, Node]:
    """The program without the rare arms that take further passes over a pair, and when they are needed."""
    reducing: set[Node] = set()

    def step(node: Node, parts: list[tuple[Node, Node]]) -> tuple[Node, Node]:
        if node.op in REDUCTIONS or not reducing.isdisjoint(node.args):
            reducing.add(node)
        if node is IDENTICAL or (node.op is Op.AND and IDENTICAL in node.args):
            return ZERO, _SAME_CHECKSUM
        args, suspects = [part[0] for part in parts], [part[1] for part in parts]
        if node.op is Op.RARE and is_paired(node) and node.args[1] in reducing and not args[0].is_vector:
            return args[2], _flat_or(suspects[0], args[0], suspects[2])
        if node.op in CHOICES and args[0] is ZERO:
            return args[2], _flat_or(suspects[0], suspects[2])
        if node.op in (Op.ADD, Op.MUL):
            # In twos, so that the 2x of 2xy is a part of its own.
            return reduce(lambda left, right: Node(node.op, left, right), args), _flat_or(*suspects)
        return node.with_args(*args), _flat_or(*suspects)

    return fold(program, step)


def _flat_or(*conditions: Node) -> Node:
    return any_of(case for node in conditions for case in (node.args if node.op is Op.OR else [node]))


def _is_feature(node: Node) -> bool:
    if is_paired(node) or node.op in (_TRIVIAL if node.is_vector else (Op.NEG,)):
        return False
    return node.op in REDUCTIONS or "x" in node.reads or "y" in node.reads


def _sorted_features(nodes: list[Node]) -> Features:
    nodes.sort(key=lambda node: (node.size, str(node.op)))
    return Features(*(tuple(node for node in nodes if node.is_vector == kind) for kind in (False, True)))


def _is_product(reduction: Node, x: Features, y: Features) -> bool:
    term = reduction.args[0]
    return reduction.op is Op.SUM and term.op is Op.MUL and set(term.args) <= {*x.vectors, *y.vectors}
