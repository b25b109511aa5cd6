"""The kernel for one pair. It reads the two arrays itself, as checks in Python would take longer."""

import ctypes
from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from simdsl.backends.llvm.code import BIT, BYTE, FLOAT, INT, INT32, POINTER, Code, Value
from simdsl.backends.llvm.control import when
from simdsl.backends.llvm.emit import Emitter, score_from_totals
from simdsl.backends.llvm.target import load
from simdsl.ir.symbols import N, X, Y
from simdsl.ir.tree import Node
from simdsl.lower.range_guards import SizeSpan

# Offsets in bytes within PyObject and PyArrayObject, which are fixed by NumPy's binary interface.
_HEAD = object.__basicsize__
_TYPE, _DATA, _NDIM, _SHAPE, _STRIDES, _DTYPE = (_HEAD + 8 * field for field in (-1, 0, 1, 2, 3, 5))
_BIT_TYPES = ((np.bool_, BYTE), (np.uint8, BYTE), (np.int64, INT), (np.float64, FLOAT))


class _Array:
    """A Python object. The kernel returns NaN unless it is an ndarray with one dimension and some entries."""

    def __init__(self, address: Value) -> None:
        self._address = address
        _require(self._field(_TYPE, INT).eq(id(np.ndarray)))
        _require(self._field(_NDIM, INT32).eq(1))
        self.length = self._field(_SHAPE, POINTER).load(INT)
        _require(self.length > 0)
        self.dtype = self._field(_DTYPE, INT)
        self._data, self._stride = self._field(_DATA, POINTER), self._field(_STRIDES, POINTER).load(INT)

    def entry(self, index: Value, element: Any = FLOAT) -> Value:
        return self._data.at(index * self._stride, BYTE).load(element)

    def _field(self, offset: int, kind: Any) -> Value:
        return self._address.at(offset, BYTE).load(kind)


def compile_single(program: Node, on_counts: bool, span: SizeSpan) -> Callable[[Any, Any], float]:
    code = Code(FLOAT, POINTER, POINTER)
    x, y = map(_Array, code.arguments)
    _require(x.length.eq(y.length) & x.dtype.eq(y.dtype))
    n = x.length.to_float()
    if on_counts:
        code.finish(score_from_totals(program, *_totals(x, y), n))
    else:
        _require(x.dtype.eq(id(np.dtype(np.float64))))
        within = [code.constant(1, BIT)]
        with code.loop(x.length, carry=within) as k:
            for size in (abs(x.entry(k)), abs(y.entry(k))):
                within[0] &= (size <= 2.0 ** min(span.high, 1023)) & ((size >= 2.0**span.low) | size.eq(0))
        _require(within[0])
        emitter = Emitter(code, 1, {N: n}, (x.length, lambda k: {X: x.entry(k), Y: y.entry(k)}))
        code.finish(emitter.number(program))
    # This prototype holds the GIL, so the arrays cannot change shape meanwhile.
    prototype = ctypes.PYFUNCTYPE(ctypes.c_double, ctypes.py_object, ctypes.py_object)
    return load(str(code.module), prototype)  # type: ignore[no-any-return]


def _totals(x: _Array, y: _Array) -> tuple[Value, Value, Value]:
    """The 1s in both, in x and in y."""
    code = x.length.code
    # The first stays negative unless one of the types fits.
    totals = code.stack(3)
    totals.store(code.integer(-1))
    for dtype, element in _BIT_TYPES:
        with when(x.dtype.eq(id(np.dtype(dtype)))):
            counts = [code.integer(0)] * 3 + [code.constant(1, BIT)]
            with code.loop(x.length, carry=counts) as k:
                u, v = x.entry(k, element), y.entry(k, element)
                for place, present in enumerate((u.eq(1) & v.eq(1), u.eq(1), v.eq(1))):
                    counts[place] += present.cast("zext", INT)
                counts[3] &= (u.eq(0) | u.eq(1)) & (v.eq(0) | v.eq(1))
            _require(counts[3])
            for place in range(3):
                totals.at(place).store(counts[place])
    _require(totals.load(INT) >= 0)
    a, in_x, in_y = (totals.at(place).load(INT).to_float() for place in range(3))
    return a, in_x, in_y


def _require(condition: Value) -> None:
    with when(~condition):
        condition.code.finish(condition.code.constant(nan))
