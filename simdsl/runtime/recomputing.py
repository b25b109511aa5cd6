"""The fallback for pairs that come out as NaN: wide floats, with deferred limits worked out."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simdsl.ir.means import totals_of
from simdsl.ir.ops import CHOICES, Op
from simdsl.ir.scans import ends_entry
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import COUNTS, A, B, C, D
from simdsl.ir.tree import Node
from simdsl.limits.cases import force, has_deferred
from simdsl.runtime.wide_float import Wide, WideFloats, wide
from simdsl.runtime.wide_means import wide_mean

Pairs = Mapping[Any, Any]
"""Arrays or `Wide` numbers with a row for each pair: the variables by name, or a join's parts by number."""
Mask = NDArray[np.bool_]

_ALL = np.ones((1, 1), np.bool_)
_has_deferred = lru_cache(maxsize=512)(has_deferred)


def recompute(program: Node, pairs: Pairs) -> Wide:
    """A row for each pair, with NaN where it is undefined. No pair's value depends on the others."""
    leaves = {_leaf(key): u if isinstance(u, Wide) else wide(u) for key, u in pairs.items()}
    floats = _WithMeans(leaves)
    with np.errstate(all="ignore"):
        if _has_deferred(program):
            make_room_for(program.depth)
            program = _Specialiser(floats).specialise(program, _ALL)
        value = floats(program)
    zeros = np.zeros((max(len(leaf.mantissa) for leaf in leaves.values()), 1), np.int64)
    return Wide(value.mantissa + zeros, None if value.exponent is None else value.exponent + zeros)


def count_pairs(*counts: ArrayLike) -> Pairs:
    columns = {name: np.reshape(count, (-1, 1)) for name, count in zip(COUNTS, counts, strict=True)}
    return {**columns, "n": recompute(Node(Op.ADD, A, B, C, D), columns)}


def _leaf(key: str | int) -> Node:
    return Node(Op.VARIABLE if isinstance(key, str) else Op.PART, value=key)


class _WithMeans(WideFloats):
    def operands(self, node: Node) -> tuple[Node, ...]:
        return totals_of(node) if node.op is Op.MEAN else node.args

    def apply(self, node: Node, args: list[Wide]) -> Wide:
        if node.op is not Op.MEAN:
            return super().apply(node, args)
        return wide_mean(node, args, lambda program, *table: recompute(program, count_pairs(*table)))


class _Specialiser:
    """Partial evaluation: it drops the arms that no pair takes, and works out the limits that one reaches."""

    def __init__(self, floats: WideFloats) -> None:
        self._floats = floats
        self._done: dict[Node, tuple[Node, Mask]] = {}

    def specialise(self, node: Node, needed: Mask) -> Node:
        """A tree without deferred limits, which has the node's value at the needed pairs and entries."""
        if ends_entry(node) and needed.shape[1] > 1:
            needed = np.asarray(needed.any(axis=1, keepdims=True))
        if node in self._done:
            tree, served = self._done[node]
            if tree is node or not (needed & ~served).any():
                return tree
            needed = needed | served
        self._done[node] = self._step(node, needed), needed
        return self._done[node][0]

    def _step(self, node: Node, needed: Mask) -> Node:
        if node.op is Op.DEFERRED:
            return self.specialise(force(node), needed)
        if node.op not in CHOICES:
            args = tuple([self.specialise(arg, needed) for arg in node.args])
            return node if args == node.args else node.with_args(*args)
        condition = self.specialise(node.args[0], needed)
        holds = self._floats(condition).mantissa != 0
        takers = zip(node.args[1:], (needed & holds, needed & ~holds), strict=True)
        arms = [self.specialise(arm, taken) for arm, taken in takers if taken.any()]
        return node.with_args(condition, *arms) if len(arms) > 1 else arms[0]
