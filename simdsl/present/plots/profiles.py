"""How a measure falls as two objects part, and where it falls fastest."""

from math import pi
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.calculus.section import USUAL_LENGTH, check_length
from simdsl.errors import DataError
from simdsl.language.entry import Domain
from simdsl.measures.definition import MeasureLike, Measures, as_definition
from simdsl.present.plots import canvas
from simdsl.present.plots.curves import Ends, at_angles, in_angle, in_core
from simdsl.present.plots.sampling import bulk, finite, to_draw
from simdsl.runtime.array_types import Floats

_MOST_PEAKS = 4
_SLOPES = "derivatives"


def profile(
    measures: Measures,
    *,
    derivative: bool = True,
    span: Ends | None = None,
    domain: Domain | None = None,
    n: int = USUAL_LENGTH,
    ax: Axes | None = None,
) -> Axes:
    """Each measure as a curve, with a dot where it is steepest, and its derivative dashed on a second axis.

    A binary formula is drawn over the angle atan((b + c)/a), and so is any other with domain="binary".
    A numeric one is drawn over the distance or dot product that it transforms, and a bare function over z.
    `span` is the part of that variable to show. `n` is the vectors' length, for formulas that depend on it.
    """
    named = to_draw(measures)
    check_length(n)
    subjects, span = list(named.values()), _checked_span(span)
    domain = setting_of(subjects, domain=domain).domain
    is_binary = domain == "binary" and any(subject.tree.reads for subject in subjects)
    x, curves, label = in_angle(subjects, span, n) if is_binary else in_core(subjects, span, n, domain)
    values = [finite(curve, name) for name, curve in zip(named, curves, strict=True)]
    with np.errstate(all="ignore"):
        slopes = [np.gradient(curve, x) for curve in values]
    ax = ax or canvas.new_axes()
    twin = _twin(ax) if derivative else None
    for name, curve, slope in zip(named, values, slopes, strict=True):
        (line,) = ax.plot(x, curve, label=canvas.format_legend_label(name), lw=2)
        peaks = _peaks(slope)
        ax.plot(x[peaks], curve[peaks], "o", color=line.get_color(), mec="white", zorder=3)
        if twin:
            twin.plot(x, slope, "--", color=line.get_color(), lw=1.1, alpha=0.8)
    for axes in filter(None, (ax, twin)):
        _leave_out_poles(axes)
    if is_binary:
        canvas.mark_angles(ax.xaxis)
    margin = (x[-1] - x[0]) / 40
    ax.set_xlim(x[0] - margin, x[-1] + margin)
    canvas.set_label(ax.xaxis, *label, longest=64)
    ax.set_ylabel("value (dot: steepest)")
    ax.grid(alpha=0.25)
    if len(ax.get_legend_handles_labels()[0]) == 1:
        canvas.set_title(ax, *named)
    else:
        ax.set_title("")
        # Between values and derivatives there is seldom room for it.
        above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2}
        canvas.add_legend(ax, **(above if twin else {}))
    return ax


def surface(subject: MeasureLike, *, n: int = USUAL_LENGTH, ax: Axes | None = None) -> Axes:
    """The value on 0/1 data over two angles: how much the objects differ, and how that splits into b and c.

    On flat axes it is drawn as contours. `n` is the vectors' length, for formulas that depend on it.
    """
    subject = as_definition(subject)
    check_length(n)
    phi, psi = np.meshgrid(np.linspace(0, pi / 2, 121), np.linspace(0, pi / 2, 41))
    values, section = at_angles(subject, phi, psi, n)
    has_pole, values = np.isinf(values).any(), finite(values, subject)
    low, high = bulk(values) if has_pole else (-np.inf, np.inf)
    drawn: Any = ax or canvas.new_axes(projection="3d")
    if drawn.name == "3d":
        heights = np.where((low <= values) & (values <= high), values, np.nan)
        drawn.plot_surface(phi, psi, heights, cmap="viridis", rstride=2, cstride=1, lw=0, antialiased=False)
        drawn.view_init(elev=24, azim=-62)
        drawn.set_box_aspect(None, zoom=0.95)
    else:
        canvas.filled_contours(drawn, phi, psi, values)
    for axis in (drawn.xaxis, drawn.yaxis):
        canvas.mark_angles(axis, step=2 if drawn.name == "3d" else 1)
    drawn.set(xlabel=section.format_label(), ylabel="atan(c/b)")
    canvas.set_title(drawn, subject)
    return drawn  # type: ignore[no-any-return]


def _checked_span(span: Any) -> Ends | None:
    if span is None:
        return None
    try:
        low, high = map(float, span)
    except (TypeError, ValueError):
        low = high = np.nan
    if not -np.inf < low < high < np.inf:
        raise DataError(f"span must be two finite numbers, the lesser first, not {span!r}.")
    return low, high


def _twin(ax: Axes) -> Axes:
    """A second call on the same axes draws its derivatives to the same scale."""
    for other in ax.get_shared_x_axes().get_siblings(ax):
        if other.get_label() == _SLOPES and other.get_subplotspec() == ax.get_subplotspec():
            return other  # type: ignore[no-any-return]
    twin = ax.twinx()
    twin.set_label(_SLOPES)
    twin.set_ylabel("derivative (dashed)")
    return twin


def _peaks(slope: Floats) -> list[int]:
    """Where the slope is steepest. A straight stretch has no one such place."""
    steepness = np.where(np.isfinite(slope), np.abs(slope), 0)
    (top,) = np.nonzero(steepness >= steepness.max() * (1 - 1e-7))
    runs = np.split(top, 1 + np.flatnonzero(np.diff(top) > 1))
    is_spread = len(runs) > _MOST_PEAKS or len(top) > len(slope) / 50
    return [] if is_spread else [int(run[len(run) // 2]) for run in runs]


def _leave_out_poles(ax: Axes) -> None:
    curves = [np.asarray(line.get_ydata(), float) for line in ax.lines if line.get_linestyle() != "None"]
    ends = [_visible_range(curve) for curve in curves if np.isfinite(curve).any()]
    if ends and (low := min(low for low, _ in ends)) < (high := max(high for _, high in ends)):
        ax.set_ylim(low - (high - low) / 20, high + (high - low) / 20)


def _visible_range(values: Floats) -> Ends:
    """A sharp peak is kept whole. A pole differs from one in that it towers over its next neighbours."""
    values = values[np.isfinite(values)]
    sizes = np.sort(np.abs(values))
    is_pole = len(sizes) > 8 and sizes[-1] > 1.5 * sizes[-8]
    return bulk(values) if is_pole else (float(values.min()), float(values.max()))
