"""One measure against another."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes

from simdsl.data.inputs import as_dataset
from simdsl.errors import DataError, UndefinedValueError
from simdsl.measures.definition import Definition, MeasureLike, as_definition
from simdsl.present.plots.canvas import new_axes, set_label, set_title
from simdsl.present.plots.sampling import LARGEST, on_counts, on_vectors
from simdsl.runtime.array_types import Floats
from simdsl.runtime.evaluation import paired_values

_MOST_PAIRS, _LONGEST, _MOST_AS_SHAPES = 20_000, 64, 1000
_PAIRS_AT_ONCE = 1000


def against(
    first: MeasureLike,
    second: MeasureLike,
    data: object = None,
    *,
    n: int = 10,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """A point for each pair of different rows. Measures that rank alike give a curve, and others a cloud.

    Without data, the rows are all 0/1 vectors of length n. Of over 20,000 pairs of rows, a sample is drawn.
    """
    subjects = as_definition(first), as_definition(second)
    points, title = _on_tables(subjects, n) if data is None else _on_rows(subjects, data, seed)
    return scatter(points, subjects, title, ax=ax)


def scatter(points: Floats, names: tuple[object, object], title: str, *, ax: Axes | None) -> Axes:
    """`points` has a row for each of the two measures."""
    is_finite = (np.abs(points) <= LARGEST).all(axis=0)
    if not is_finite.any():
        raise UndefinedValueError(f"{names[0]} and {names[1]} are not both finite on any pair.")
    x, y = np.unique(points[:, is_finite], axis=1)
    ax = ax or new_axes()
    is_dense = len(x) > _MOST_AS_SHAPES
    ax.scatter(x, y, s=5 if is_dense else 14, alpha=0.4 if is_dense else 0.8, lw=0, rasterized=is_dense)
    set_label(ax.xaxis, names[0])
    set_label(ax.yaxis, names[1])
    set_title(ax, title if is_finite.all() else f"{title}, where finite")
    ax.grid(alpha=0.25)
    return ax


def _on_tables(subjects: tuple[Definition, Definition], n: int) -> tuple[Floats, str]:
    if not (isinstance(n, int | np.integer) and 1 <= n <= _LONGEST):
        raise DataError(f"n must be a whole number from 1 to {_LONGEST}, not {n!r}.")
    tables = np.array([abc for abc in product(range(n + 1), repeat=3) if abc[0] < sum(abc) <= n])
    a, b, c = tables.T[:, :, None]
    place = np.arange(n)
    x, y = 1.0 * (place < a + b), 1.0 * ((b <= place) & (place < a + b + c))
    counts = *tables.T, n - tables.sum(axis=1)
    values = [on_vectors(m, x, y) if m.is_composed else on_counts(m, *counts) for m in subjects]
    return np.array(values), f"Pairs of 0/1 vectors of length {n}"


def _on_rows(subjects: tuple[Definition, Definition], data: object, seed: int) -> tuple[Floats, str]:
    rows = as_dataset(data).numbered()
    if not (total := len(rows) * (len(rows) - 1)):
        raise DataError("A picture of pairs needs at least two rows.")
    chosen = np.random.default_rng(seed).choice(total, min(total, _MOST_PAIRS), replace=False)
    i, j = np.divmod(chosen, len(rows) - 1)
    j += j >= i
    parts = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(i), _PAIRS_AT_ONCE))
    values = [[paired_values(m, rows[i[part]], rows[j[part]]) for m in subjects] for part in parts]
    title = f"{'All' if len(chosen) == total else f'{len(chosen):,} random'} pairs of {len(rows):,} rows"
    return np.concatenate(values, axis=1), title
