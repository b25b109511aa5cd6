"""The array that a result goes into: a new one that fits in memory, or the caller's own."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from simdsl.data.dataset import Dataset
from simdsl.data.memory import memory_limit
from simdsl.errors import DataError
from simdsl.views.part_domains import stored_values


def result_array(shape: tuple[int, ...], out: Any, dtype: DTypeLike | None) -> NDArray[Any]:
    if out is None:
        return _allocate(shape, _float_type(np.float64 if dtype is None else dtype, "dtype"))
    if not isinstance(out, np.ndarray):
        raise DataError(f"out must be a NumPy array or memory map, not {type(out).__name__}.")
    _float_type(out.dtype, "out")
    if dtype is not None and _float_type(dtype, "dtype") != out.dtype:
        raise DataError(f"out is {out.dtype} but dtype is {np.dtype(dtype)}. Give only one of them.")
    if out.shape != shape:
        raise DataError(f"out has shape {out.shape}, but the result has shape {shape}.")
    if not out.flags.writeable:
        raise DataError("out is read-only.")
    return out


def require_apart(out: Any, *tables: Dataset | None) -> None:
    if isinstance(out, np.ndarray):
        held = (stored_values(table) for table in tables if table is not None)
        if any(np.shares_memory(out, values) for values in held):
            raise DataError("out shares memory with the data, which it would overwrite.")


def _float_type(dtype: DTypeLike, name: str) -> np.dtype[Any]:
    try:
        found = np.dtype(dtype)
    except TypeError:
        raise DataError(f"{name} must be float64 or float32, not {dtype!r}.") from None
    if found not in (np.float64, np.float32):
        raise DataError(f"{name} must be float64 or float32, not {found}.")
    return found


def _allocate(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    size = prod(shape) * dtype.itemsize
    # The system may grant more than it has, and end the process only when the array is being filled.
    if size <= memory_limit():
        try:
            return np.empty(shape, dtype)
        except MemoryError:
            pass
    raise DataError(
        f"The result of {' x '.join(f'{length:,}' for length in shape)} values needs {size / 1e9:,.1f} GB, "
        "which does not fit in memory. Give a memory map as out=, or search for the best matches only."
    )
