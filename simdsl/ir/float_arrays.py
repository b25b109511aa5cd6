"""The arithmetic of NumPy's float64 arrays."""

from functools import reduce
from typing import Any

import numpy as np

from simdsl.ir.constants import to_float
from simdsl.ir.functions import Function
from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.ops import MANY, REDUCTIONS, TRUTHS, Op
from simdsl.ir.tree import Node


class FloatArrays(Arithmetic[Any]):
    """Each operation as the tables name it, with the entries of a vector along the last axis.

    Give it the arrays of the variables and parameters.
    """

    def __call__(self, root: Node) -> Any:
        with np.errstate(all="ignore"):
            return super().__call__(root)

    def apply(self, node: Node, args: list[Any]) -> Any:
        op = node.op
        if isinstance(op, Function):
            return op.on_arrays(*args)
        if not args:
            return np.float64(to_float(node.value) if op is Op.NUMBER else by_meaning(op, []))
        function = getattr(np, op.numpy)
        if op in REDUCTIONS:
            return function(*args, axis=-1, keepdims=True)
        result = reduce(function, args) if op.arity == MANY else function(*args)
        return 1.0 * (result != 0) if op in TRUTHS else result
