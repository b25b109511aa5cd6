"""The slow and sure way through a program: with unlimited range, and with deferred limits worked out."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simdsl.ir.constants import NAMED
from simdsl.ir.ops import CHOICES, REDUCTIONS, Op
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.tree import COUNTS, Node, X, Y, walk
from simdsl.limits.deferral import force
from simdsl.runtime import wide_float
from simdsl.runtime.wide_float import Wide, wide

Pairs = Mapping[Any, Any]
"""Arrays or `Wide` numbers with a row for each pair: the variables by name, or a join's parts by number."""
Mask = NDArray[np.bool_]

_ENTRIES_IN_ALL, _ENTRIES_IN_ONE = 2**21, 2**16
_ALL = np.ones((1, 1), np.bool_)


def recompute(program: Node, pairs: Pairs) -> Wide:
    """A row for each pair, with NaN where it is undefined. No pair's value depends on the others."""
    leaves = {
        Node(Op.VARIABLE if isinstance(key, str) else Op.PART, value=key): u
        if isinstance(u, Wide)
        else wide(u)
        for key, u in pairs.items()
    }
    make_room_for(program.depth)
    with np.errstate(all="ignore"):
        value = _Interpreter(leaves).value(program, _ALL)
    zeros = np.zeros((max(len(leaf.mantissa) for leaf in leaves.values()), 1), np.int64)
    return Wide(value.mantissa + zeros, None if value.exponent is None else value.exponent + zeros)


def count_pairs(*counts: ArrayLike) -> Pairs:
    columns = {name: np.reshape(count, (-1, 1)) for name, count in zip(COUNTS, counts, strict=True)}
    with np.errstate(all="ignore"):
        return {**columns, "n": wide_float.apply(Op.ADD, *map(wide, columns.values()))}


@lru_cache(maxsize=512)
def pairs_at_once(program: Node, width: int) -> int:
    """It keeps an array for each node, and Ctrl-C waits for one operation on one."""
    entries = sum(width if node.is_vector else 1 for node in walk(program))
    return max(1, min(_ENTRIES_IN_ALL // entries, _ENTRIES_IN_ONE // max(1, width)))


class _Interpreter:
    """An arm is computed if any pair takes it. A deferred case is worked out only for those that do."""

    def __init__(self, leaves: Mapping[Node, Wide]) -> None:
        self._width = max((leaves[v].mantissa.shape[1] for v in (X, Y) if v in leaves), default=1)
        self._values = dict(leaves)
        self._partly: dict[Node, Mask] = {}
        """Where the values hold that do not hold everywhere."""

    def value(self, node: Node, needed: Mask) -> Wide:
        if not node.is_vector and needed.shape[1] > 1:
            needed = np.asarray(needed.any(axis=1, keepdims=True))
        if node in self._partly and (needed & ~self._partly[node]).any():
            needed = needed | self._partly.pop(node)
            del self._values[node]
        if node not in self._values:
            self._values[node], is_whole = self._compute(node, needed)
            if not is_whole or not self._partly.keys().isdisjoint(node.args):
                self._partly[node] = needed
        return self._values[node]

    def _compute(self, node: Node, needed: Mask) -> tuple[Wide, bool]:
        """The value, and whether that holds beyond `needed` if the arguments' values do."""
        if node.op is Op.DEFERRED:
            return self.value(force(node), needed), False
        if node.op in CHOICES:
            holds = self.value(node.args[0], needed).mantissa != 0
            arms = [(arm, needed & taken) for arm, taken in zip(node.args[1:], (holds, ~holds), strict=True)]
            values = [self.value(arm, takers) for arm, takers in arms if takers.any()]
            return (values[0], False) if len(values) == 1 else (wide_float.select(holds, *values), True)
        if node.op is Op.NUMBER:
            return wide_float.constant(node.value), True
        if not node.args:
            return wide(NAMED[node.op]), True
        args = [self.value(arg, needed) for arg in node.args]
        if node.op in REDUCTIONS:
            terms = wide_float.select(np.ones((1, self._width), np.bool_), args[0], args[0])
            return wide_float.reduced(node.op, terms), True
        return wide_float.apply(node.op, *args), True
