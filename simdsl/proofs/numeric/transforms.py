"""A formula as f(core), for one inner quantity, and bounds on that quantity."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy

from simdsl.ir.functions import SQRT
from simdsl.ir.logic import (
    defined,
    eq,
    implies,
    le,
    lt,
    reductions_in,
    unknown_number,
)
from simdsl.ir.ops import CHOICES, REDUCTIONS, Op
from simdsl.ir.symbols import INF, ONE, PI, TWO, ZERO, N, uses_vectors
from simdsl.ir.sympy_form import Expr, from_sympy, to_sympy
from simdsl.ir.tree import Node, fold, number, parameter, substitute, variable, walk, without_defined
from simdsl.limits.resolution import T, limit
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trials import typical
from simdsl.proofs.numeric.lemma_prover import LemmaProver

S = variable("u")
"""The argument of an outer function."""
DATA = frozenset("abcdxy")

_POINT = unknown_number("s")
ROUND_ENDS = (ZERO, number(Fraction(1, 2)), ONE, Node(SQRT, TWO), PI / 2, TWO, PI, number(4))


def generic(tree: Node, setting: Setting) -> Node:
    """The tree without the branches that only special pairs take. It is a guess, to be checked."""

    def step(node: Node, args: list[Node]) -> Node:
        if node.op in CHOICES and node.args[0].reads and not node.is_vector:
            taken = typical(setting).where(node.args[0])
            if taken.all() or not taken.any():
                return args[1 if taken.all() else 2]
        return args[0] if node.op is Op.DEFINED else node.with_args(*args or node.args)

    return fold(tree, step, stop=lambda node: node.op in REDUCTIONS)


def cores(tree: Node, moving: frozenset[str] = DATA) -> list[Node]:
    """The tree, and each part through which alone it reads the moving variables, from the outside in.

    A term that also holds a reduction is no function of one entry, so it has no core that is a vector.
    """
    found, node = [tree], tree
    while node.op not in (*REDUCTIONS, Op.AT) and (
        inner := next((u for u in node.args if u.reads & moving), None)
    ):
        node = inner
        rest = substitute(tree, {node: ZERO})
        if not rest.reads & moving and not (node.is_vector and reductions_in(rest)):
            found.append(node)
    return found


def outer(tree: Node, core: Node, setting: Setting) -> Node:
    """The function of S that gives the tree from its core."""
    function = substitute(tree, {core: S})
    parts = walk(function, lambda node: S.value not in node.reads)
    held = {u: setting.resolved(u) for u in parts if uses_vectors(u) and S.value not in u.reads}
    return without_defined(substitute(function, held))


def applied(function: Node, value: Node) -> Node:
    return substitute(function, {S: value})


class Interval(NamedTuple):
    low: Node = -INF
    high: Node = INF
    has_low: bool = True
    has_high: bool = True


def enclosure(pairs: LemmaProver, value: Node) -> Interval:
    """Proved bounds on a resolved tree, wherever it is defined. Only simple numbers are tried."""
    (low, has_low), (high, has_high) = (_end(pairs, value, side) for side in (-1, 1))
    return Interval(low, high, has_low, has_high)


def _end(pairs: LemmaProver, value: Node, side: int) -> tuple[Node, bool]:
    def holds(end: Node, strict: bool) -> bool:
        bound = (lt if strict else le)(*(value, end)[::side])
        return pairs.holds(implies(defined(value), bound))

    signed = [*(-end for end in ROUND_ENDS[:0:-1]), *ROUND_ENDS][::side]
    likely = [end for end in signed if pairs.seems(implies(defined(value), le(*(value, end)[::side])))]
    for end in dict.fromkeys([*likely[:1], *(end for end in likely if end in (ZERO, ONE, -ONE))]):
        if holds(end, strict=False):
            return end, not holds(end, strict=True)
    end = INF if side > 0 else -INF
    return end, not holds(end, strict=True)


def extended(function: Node, setting: Setting) -> Node:
    """With its limit at infinity where arithmetic gives nan and that is finite, as for s/(1 + s)."""
    for side, end in ((1, INF), (-1, -INF)):
        if np.isnan(Sample.at({S: np.array([side * np.inf])}).column(function)).all():
            value = limit(function, {S: side / T}, setting.facts)
            if setting.facts(value).is_finite:
                function = Node(Op.IF, eq(S, end), value, function)
    return function


def closed(function: Node, setting: Setting) -> Node:
    """With its limit from within [-1, 1] at an end where arithmetic gives nan, as for 1/(1 + 1/(1 - s))."""
    for end in (ONE, -ONE):
        at_end, inside = (Sample.at({}).column(applied(function, u)) for u in (end, end / 2))
        if np.isnan(at_end).all() and np.isfinite(inside).all():
            value = limit(function, {S: end - end * T}, setting.facts)
            if setting.facts(value).is_finite:
                function = Node(Op.IF, eq(S, end), value, function)
    return function


def as_sympy(function: Node, s: Expr, setting: Setting) -> Expr:
    def symbol(name: str) -> Expr:
        is_positive = name == "n" or name in setting.positive
        return s if name == _POINT.value else sympy.Symbol(name, real=True, positive=is_positive or None)

    return to_sympy(applied(function, _POINT), symbol)


def as_function(expr: Expr, s: Expr) -> Node:
    return from_sympy(
        expr, {u: S if u == s else N if u.name == "n" else parameter(u.name) for u in expr.free_symbols}
    )
