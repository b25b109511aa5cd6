"""Matrices as heat maps."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from simdsl.data.foreign import is_a
from simdsl.data.inputs import as_dataset
from simdsl.data.memory import row_blocks
from simdsl.errors import DataError
from simdsl.measures.definition import MeasureLike, as_definition
from simdsl.present.plots.canvas import colours_for, format_label, literal_style, new_axes, set_title
from simdsl.present.plots.sampling import LARGEST
from simdsl.runtime.array_types import Floats
from simdsl.runtime.evaluation import matrix_of
from simdsl.runtime.matrix import Progress

if TYPE_CHECKING:  # It imports pandas.
    from simdsl.choose.comparison import Comparison

Labels = Sequence[Hashable] | None

_ODD_COLOURS = {"inf": "#d7301f", "-inf": "#f4a6d7", "undefined": "#c8c8c8"}
_LEAST_TYPE, _USUAL_TYPE = 5.0, 9.0
"""Font sizes, in points."""
_LONGEST_LABEL, _MOST_LABELLED, _MOST_WITH_NUMBERS, _MOST_CELLS = 28, 130, 16, 600


def matrix(
    subject: MeasureLike,
    X: object,
    Y: object = None,
    *,
    threads: int | None = None,
    engine: str = "auto",
    progress: Progress = None,
    ax: Axes | None = None,
) -> Axes:
    """Every row of X against every row of Y, or of X, brighter where they are more alike.

    The matrix is never held whole: past 600 rows or columns, a cell is the mean of a block of pairs.
    """
    subject = as_definition(subject)
    rows = as_dataset(X)
    second = None if Y is None else as_dataset(Y, source="Y")
    columns = rows if second is None else second
    bands = matrix_of(subject, rows, second, engine, threads, progress).bands(None)
    ax = _draw(bands, (len(rows), len(columns)), rows.labels, columns.labels, ax, colours_for(subject))
    set_title(ax, subject)
    return ax


def heat_map(values: Any, *, ax: Axes | None = None) -> Axes:
    """A matrix that is already computed: an array, a memory map, or a DataFrame with its labels."""
    return _draw(*_from_table(values), ax)


def agreement(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """The degree of equivalence of each two measures of `sd.compare`. It is 1 where they rank alike."""
    if not hasattr(comparison, "agreement"):
        raise DataError(f"agreement draws the result of sd.compare, not a {type(comparison).__name__}.")
    ax = _draw(*_from_table(comparison.agreement), ax, is_agreement=True)
    set_title(ax, "Degree of equivalence")
    return ax


def size_for(shape: tuple[int, ...]) -> tuple[float, float]:
    """A figure with room for every label, if there are not too many."""
    rows, columns = (3.2 + min(3.5, 0.22 * n) + 0.05 * n if n <= _MOST_LABELLED else 7.5 for n in shape)
    return columns + 1, rows


def _from_table(values: Any) -> tuple[Iterable[Floats], tuple[int, ...], Labels, Labels]:
    is_frame = is_a(values, "pandas", "DataFrame")
    try:
        table = np.asarray(values)
    except ValueError:
        table = np.empty(0)
    if table.ndim != 2 or table.dtype.kind not in "biuf":
        raise DataError("A heat map needs a dense 2-D table of real numbers.")
    bands = (table[rows].astype(np.float64) for rows in row_blocks(table.shape))
    names, columns = (list(values.index), list(values.columns)) if is_frame else (None, None)
    return bands, table.shape, names, columns


def block_means(bands: Iterable[Floats], shape: tuple[int, ...]) -> tuple[Floats, int, int]:
    """A matrix of any size, shrunk to that of a picture as its rows arrive; and a block's rows and columns.

    A cell is the mean of a block's finite values. A block without any is infinite or NaN, as its values are.
    """
    height, width = shape
    if not height * width:
        raise DataError("There is nothing to draw: the matrix is empty.")
    down, across = ceil(height / _MOST_CELLS), ceil(width / _MOST_CELLS)
    starts = np.arange(0, width, across)
    sums, counts, others = np.zeros((3, ceil(height / down), len(starts)))
    row = 0
    with np.errstate(all="ignore"):
        for band in bands:
            for part in np.split(band, range(down - row % down, len(band), down)):
                totals = part.sum(axis=0)
                kept, rest = np.full(width, len(part)), np.zeros(width)
                # Only the few columns whose sum is not finite need a second look.
                odd = np.flatnonzero(~np.isfinite(totals))
                is_finite = np.isfinite(part[:, odd])
                rest[odd] = totals[odd]
                totals[odd], kept[odd] = part[:, odd].sum(axis=0, where=is_finite), is_finite.sum(axis=0)
                for table, line in ((sums, totals), (counts, kept), (others, rest)):
                    table[row // down] += np.add.reduceat(line, starts)
                row += len(part)
        return np.where(counts > 0, sums / counts, others), down, across


def _draw(
    bands: Iterable[Floats],
    shape: tuple[int, ...],
    rows: Labels,
    columns: Labels,
    ax: Axes | None,
    colours: str = "viridis",
    is_agreement: bool = False,
) -> Axes:
    (means, down, across), (height, width) = block_means(bands, shape), shape
    known, digits = means[np.isfinite(means)], "{:.3f}" if is_agreement else "{:.3g}"
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    if is_agreement:
        low, high = known.min(initial=0.9), 1
    if max(-low, high) > LARGEST:
        raise DataError(f"Values beyond {LARGEST:g} cannot be coloured. Draw the logarithm of the measure.")
    low, high = (low, high) if low < high else (low - max(1, abs(low)) / 2, high + max(1, abs(high)) / 2)
    odd = {"inf": means == np.inf, "-inf": means == -np.inf, "undefined": np.isnan(means)}
    scale = colormaps[colours].with_extremes(
        over=_ODD_COLOURS["inf"], under=_ODD_COLOURS["-inf"], bad=_ODD_COLOURS["undefined"]
    )
    # Matplotlib takes an infinite value for a missing one.
    cells = np.select([odd["inf"], odd["-inf"]], [2 * high - low, 2 * low - high], means)
    ax = ax or new_axes(size_for(shape))
    extent = -0.5, means.shape[1] * across - 0.5, means.shape[0] * down - 0.5, -0.5
    image = ax.imshow(
        cells, scale, vmin=low, vmax=high, extent=extent, aspect="auto", interpolation="nearest"
    )
    ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.04, aspect=30, pad=0.02)
    if down * across > 1:
        bar.set_label(f"mean of the finite values in blocks of {down:,} × {across:,} pairs")
    if keys := [Patch(color=_ODD_COLOURS[name], label=name) for name in odd if odd[name].any()]:
        bar.ax.legend(
            handles=keys, loc="lower left", bbox_to_anchor=(-0.4, 1), frameon=False, fontsize="small"
        )
    points = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    room = np.maximum(points - 40, points / 2)  # The labels will take some.
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    _set_ticks(ax.xaxis, columns, width, room[0], **(slant if room[0] / width > 18 else {"rotation": 90}))
    _set_ticks(ax.yaxis, rows, height, room[1])
    size = min(room[0] / width / 3.2, room[1] / height)
    if max(shape) <= _MOST_WITH_NUMBERS and size >= _LEAST_TYPE:
        for (i, j), value in np.ndenumerate(means):
            is_light = np.dot(image.to_rgba(cells[i, j])[:3], (0.3, 0.6, 0.1)) > 0.55
            style = {"color": "black" if is_light else "white", "size": min(size, _USUAL_TYPE)}
            ax.text(j, i, "" if np.isnan(value) else digits.format(value), style, ha="center", va="center")
    return ax


def _set_ticks(axis: Axis, labels: Labels, count: int, room: float, **style: Any) -> None:
    """Every label if they fit into this many points, and else some at even steps."""
    if labels is None:
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        return
    step = 1 if room / count >= _LEAST_TYPE else ceil(count * 1.6 * _USUAL_TYPE / room)
    places = range(0, count, step)
    texts = [format_label(labels[i], _LONGEST_LABEL) for i in places]
    axis.set_ticks(places, texts, size=min(_USUAL_TYPE, room / len(places)), **style, **literal_style())
    axis.set_tick_params(length=2)
    if step > 1:
        axis.set_label_text(f"{count:,} in all; one in {step:,} is named", size="small")
