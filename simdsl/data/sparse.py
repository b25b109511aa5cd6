"""SciPy's sparse arrays and collections of sets, to one canonical CSR form."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from simdsl.data.columns import from_columns, require_real
from simdsl.data.dataset import Dataset, Sparse, csr_rows
from simdsl.errors import DataError


def canonical(matrix: Any) -> Sparse:
    """Sorted, with no duplicates and no stored zeros. The input is copied only if it is not so already."""
    from scipy.sparse import csr_array

    require_real(matrix.dtype, "The sparse array")
    if hasattr(matrix, "check_format"):
        # Native code trusts the indices. The check may recast them, so it runs on a second wrapper.
        try:
            matrix = type(matrix)(matrix)
            matrix.check_format(full_check=True)
        except ValueError as error:
            raise DataError(f"The sparse array is damaged: {error}.") from None
    is_narrow = matrix.dtype.kind in "iu" and matrix.dtype.itemsize < 8
    if is_narrow and not getattr(matrix, "has_canonical_format", True):
        # Duplicates are summed, which would wrap. SciPy's astype sums them too, but only after converting.
        matrix = matrix.astype(np.float64)
    rows: Sparse = csr_array(matrix)
    if not rows.has_canonical_format or not rows.data.all():
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    return rows


def from_sets(rows: Sequence[Collection[Hashable]], labels: Sequence[Hashable] | None = None) -> Dataset:
    """Rows of distinct items, or mappings from items to amounts, with one column for each item."""
    items = sorted_items(set(chain.from_iterable(rows)))
    if any(item is None or item != item for item in items):
        raise DataError("A set holds None or NaN, which is no item. Remove the missing items.")
    place = {item: j for j, item in enumerate(items)}
    starts = np.cumsum([0, *map(len, rows)])
    indices = np.fromiter(map(place.__getitem__, chain.from_iterable(rows)), np.int64, starts[-1])
    amounts = _amounts(rows) if any(isinstance(row, Mapping) for row in rows) else np.ones(len(indices))
    # Sets that are all empty still get a column, so that no engine meets a width of 0.
    values = canonical(csr_rows(amounts, indices, starts, max(1, len(items))))
    return Dataset(values, None if labels is None else tuple(labels), items, sets=True)


def _amounts(rows: Sequence[Collection[Hashable]]) -> Any:
    cells = chain.from_iterable(row.values() if isinstance(row, Mapping) else [1] * len(row) for row in rows)
    column = from_columns([np.fromiter(cells, object)], ("amounts",))
    if column.categories:
        raise DataError(
            "A mapping gives each item an amount, not text. For records, use pandas.DataFrame(rows)."
        )
    return column.to_dense()[:, 0]


def sorted_items(items: Iterable[Any]) -> tuple[Hashable, ...]:
    """An order that does not depend on hashing, so that sums round the same way in every run."""
    whole = int | np.integer
    return tuple(sorted(items, key=lambda x: (0, x) if isinstance(x, whole) else (1, str(x), repr(x))))
