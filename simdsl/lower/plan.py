"""Splits a vector program into what is done once a row, for each entry of a pair, and once a pair."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

from simdsl.ir.dialects import Dialect
from simdsl.ir.function_trees import is_logarithm
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.logic import every, ge, gt, lt, ne, no, some
from simdsl.ir.ops import CHOICES, REDUCTIONS, TRUTHS, Op
from simdsl.ir.rewriter import Rules, U, V, match, wildcard
from simdsl.ir.symbols import DOT, IDENTICAL, INF, ONE, TWO, ZERO, A, B, C, D, N, W, X, Y
from simdsl.ir.tree import Node, fold, number, substitute, walk
from simdsl.lower.shapes import factors, is_paired, scalars_in, square_base, steps, without_abs

X_WEIGHT, Y_WEIGHT = Node(Op.WEIGHTS, X), Node(Op.WEIGHTS, Y)
"""The weight w, taken as part of one row or the other."""
SALT = Node(Op.SALT, X)
"""An arbitrary factor for each position, in the checksum of a row. Kernels bind it to `salt`."""
_SAME_CHECKSUM = no(gt(abs(Node(Op.SUM, X * SALT) - substitute(Node(Op.SUM, X * SALT), {X: Y})), ZERO))
"""True for identical rows, and for few others."""

# Doing these for each pair costs less than keeping a second copy of the rows.
_TRIVIAL = TRUTHS | {Op.NEG, Op.ABS}
# An expanded sum of squared differences errs by at most n/2^52 of the sums of squares. So one that is more
# than this share of them is right to 1e-9. One below the floor may have lost digits to underflow.
_CANCELLED, _FLOOR = (N + 512) * number(Fraction(1, 2**22)), number(Fraction(1, 2**960))


class Features(NamedTuple):
    """The parts that read only one side, and so are computed once for each of its rows."""

    scalars: tuple[Node, ...]
    vectors: tuple[Node, ...]


class Plan(NamedTuple):
    x: Features
    y: Features
    reductions: tuple[Node, ...]
    """Those that read both rows, in topological order."""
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

    def step(node: Node, args: list[Node]) -> Node:
        weight = Y_WEIGHT if "y" in node.reads else X_WEIGHT
        return node.with_args(*args) if args else substitute(node, {W: weight})

    return fold(program, step, stop=lambda node: not is_paired(node))


@lru_cache
def count_plan(program: Node) -> Plan:
    """For a count program. Only a is counted for each pair, and the rest follow from the rows' totals."""
    in_x, in_y = Node(Op.SUM, X), Node(Op.SUM, Y)
    finish = substitute(program, {A: DOT, B: in_x - DOT, C: in_y - DOT, D: N - in_x - (in_y - DOT)})
    return Plan(Features((in_x,), (X,)), Features((in_y,), (Y,)), (DOT,), frozenset(), finish, ZERO)


@lru_cache
def make_plan(program: Node, rearranged: bool) -> Plan:
    """Unless `rearranged`, every pair that is not suspect is rounded just as the program is written."""
    finish, suspect = _common_path(program)
    if rearranged:
        suspects: list[Node] = []
        both = _REARRANGING.rewrite(finish + suspect, suspects=suspects)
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
    """The fast path, without the rare arms that take further passes over a pair, and the test for those."""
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
            # Left-associated, so that the 2x of 2xy is a node that can be computed once a row.
            return reduce(lambda left, right: Node(node.op, left, right), args), _flat_or(*suspects)
        return node.with_args(*args), _flat_or(*suspects)

    return fold(program, step)


def _flat_or(*conditions: Node) -> Node:
    return some(*(case for node in conditions for case in (node.args if node.op is Op.OR else [node])))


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


def _expand_square(node: Node, suspects: list[Node]) -> Node | None:
    """sum((u - v)^2) is sum(u^2) + sum(v^2) - 2 sum(uv), unless that cancels."""
    base = without_abs(square_base(node) or node)
    is_difference = base.op is Op.ADD and all(u.is_vector and not is_paired(u) for u in base.args)
    if not (is_difference and is_paired(base)):
        return None
    u, v = (arg.args[0] if arg.op is Op.NEG else arg for arg in base.args)
    opposed = (base.args[0].op is Op.NEG) != (base.args[1].op is Op.NEG)
    squares = Node(Op.SUM, u**TWO) + Node(Op.SUM, v**TWO)
    total = squares + Node(Op.SUM, u * v) * (-2 if opposed else 2)
    suspects.append(no(gt(total, squares * _CANCELLED + _FLOOR)))
    return total


def _expand_complements(node: Node, suspects: list[Node]) -> Node | None:
    """sum(u(1 - v)) is sum(u) - sum(uv), unless that cancels. So four soft counts share one product."""
    pair = factors(node.args[0])
    if not (pair and is_paired(node) and all(w.is_vector and not is_paired(w) for w in pair)):
        return None
    pair = pair if "x" in pair[0].reads else pair[::-1]
    u, v = (found[U] if (found := match(1 - U, w)) else w for w in pair)
    if (u, v) == pair:
        return None
    both, in_u, in_v = (Node(Op.SUM, term) for term in (u * v, u, v))
    if u is not pair[0] and v is not pair[1]:
        total, size = N - (in_u + in_v) + both, N * ((1 + _largest(u)) * (1 + _largest(v)))
    else:
        kept, other = (u, v) if u is pair[0] else (v, u)
        total, size = Node(Op.SUM, kept) - both, Node(Op.SUM, abs(kept)) * (1 + _largest(other))
    suspects.append(no(every(ge(abs(total), size * _CANCELLED), lt(size, INF))))
    return total


def _largest(vector: Node) -> Node:
    return Node(Op.MAXIMUM, abs(vector))


def _split_root(node: Node, top: Node, u: Node, v: Node) -> Node | None:
    """A division by sqrt(sum(u^2) sum(v^2)) is a product with two reciprocal norms."""
    if not is_paired(node) or any(is_paired(squares) or not square_base(squares) for squares in (u, v)):
        return None
    return top * ((ONE / Node(SQRT, u)) * (ONE / Node(SQRT, v)))


def _split_logarithms(node: Node, suspects: list[Node]) -> Node | None:
    """In a sum, log(p/q) is log(p) - log(q), where one of the two is then taken only once a row.

    That is NaN if either is negative, so it is done only where a NaN would reach the sum and be seen.
    """

    def split(part: Node, args: list[Node]) -> Node:
        if not part.is_vector:
            return part
        if isinstance(part.op, Function) and is_logarithm(part.op):
            ratio = _without_clamp(part.args[0])
            if ratio.op is Op.DIV and is_paired(ratio) and not all(map(is_paired, ratio.args)):
                return part.with_args(ratio.args[0]) - part.with_args(ratio.args[1])
        if part.op in CHOICES:
            return part.with_args(part.args[0], *args[1:])
        return part.with_args(*args) if part.op in (Op.ADD, Op.MUL, Op.NEG) else part

    if not is_paired(node) or (total := Node(Op.SUM, fold(node.args[0], split))) is node:
        return None
    suspects.append(ne(total, total))
    return total


def _without_clamp(node: Node) -> Node:
    return node.args[2] if node.op in CHOICES and node.args[0] is lt(node.args[2], ZERO) else node


# These move work from the pairs to the rows, and change the rounding. A rule adds to `suspects` a condition
# that is true for the pairs that must be computed as they were written.
_REARRANGING = Rules(
    (Op.SUM, _expand_square),
    (Op.SUM, _expand_complements),
    (Op.SUM, _split_logarithms),
    (wildcard("top") / Node(SQRT, U * V), _split_root),
)
