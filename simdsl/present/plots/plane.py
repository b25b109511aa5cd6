"""A numeric measure around one point of the plane."""

from collections.abc import Sequence
from math import pi
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from simdsl.analysis.assumptions import setting_of
from simdsl.errors import DataError, FormulaError
from simdsl.language.entry import Domain
from simdsl.language.views import view_names
from simdsl.measures.definition import Definition, MeasureLike, Measures, as_definition
from simdsl.present.plots import canvas
from simdsl.present.plots.sampling import LARGEST, finite, on_vectors, to_draw
from simdsl.runtime.array_types import Floats

_GRID = 301
# In two dimensions a correlation is only ever 1 or -1, so such measures get a third.
_CENTRES = (3, 2), (3, 2, 4)
_FEWEST_VALUES = 20
_TAG = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": "none", "alpha": 0.8}


def unit_circle(
    measures: Measures,
    *,
    level: float = 1,
    centre: Sequence[float] = (0, 0),
    domain: Domain | None = None,
    ax: Axes | None = None,
) -> Axes:
    """For each measure, the points y at which S(centre, y) is `level`.

    With domain="nonnegative" only that quadrant is drawn. If the centre has more than two entries, y
    differs from it only in the first two.
    """
    named, x = to_draw(measures), _checked_centre(centre)
    if not (isinstance(level, Real) and np.isfinite(level)):
        raise DataError(f"level must be a finite number, not {level!r}.")
    planes = [_Plane(subject, x, _least(subject, domain)) for subject in named.values()]
    grids = [plane.around(plane.reach(level)) for plane in planes]
    ax = ax or canvas.new_axes()
    for name, grid in zip(named, grids, strict=True):
        (line,) = ax.plot([], [], label=canvas.format_legend_label(name), lw=2)
        ax.contour(*grid, [level], colors=[line.get_color()], linewidths=2, linestyles="solid")
    box = np.array([[(np.min(side), np.max(side)) for side in grid[:2]] for grid in grids])
    ax.update_datalim([box[:, :, 0].min(axis=0), box[:, :, 1].max(axis=0)])
    ax.autoscale()
    _label_plane(ax, x, "black")
    ax.grid(alpha=0.25)
    canvas.set_title(ax, f"Where the value is {level:g}, from x = {_format_point(x)}")
    canvas.add_legend(ax, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def neighbourhood(
    subject: MeasureLike,
    *,
    centre: Sequence[float] | None = None,
    reach: float | None = None,
    domain: Domain | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Contours of S(centre, y), brighter where y is more alike. The centre is (3, 2) by default.

    If it has more than two entries, y differs from it only in the first two. `reach` is how far y goes in
    each of them: by default, to the nearer axis.
    """
    subject = as_definition(subject)
    if reach is not None and not (isinstance(reach, Real) and 0 < reach < LARGEST):
        raise DataError(f"reach must be a positive number, not {reach!r}.")
    for x in map(_checked_centre, _CENTRES if centre is None else [centre]):
        if centre is None and view_names(subject.tree) & {"fuzzy", "soft"}:
            x = x / (2 * x.max())  # Degrees end at 1.
        plane = _Plane(subject, x, _least(subject, domain))
        u, v, values = plane.around(reach or min(filter(None, np.abs(x[:2])), default=2))
        if subject.is_composed or len(np.unique(np.frexp(values)[0].round(6))) > _FEWEST_VALUES:
            break
    values = finite(values, subject)
    ax = ax or canvas.new_axes()
    canvas.filled_contours(ax, u, v, values, canvas.colours_for(subject))
    _label_plane(ax, x, "white")
    ax.annotate(f"x = {_format_point(x)}", (x[0], x[1]), (7, 7), textcoords="offset points", bbox=_TAG)
    canvas.set_title(ax, subject)
    return ax


def _checked_centre(centre: Any) -> Floats:
    try:
        x = np.array(centre, np.float64)
    except (TypeError, ValueError):
        x = np.empty(0)
    if x.ndim != 1 or len(x) < 2 or not np.isfinite(x).all():
        raise DataError(f"centre must be two or more finite numbers, not {centre!r:.60}.")
    return x


def _format_point(x: Floats) -> str:
    entries = ", ".join(f"{entry:.3g}" for entry in x[:3])
    return f"({entries}, …)" if len(x) > 3 else f"({entries})"


def _least(subject: Definition, domain: Domain | None) -> float:
    return -np.inf if setting_of([subject], domain=domain).domain == "real" else 0


class _Plane(NamedTuple):
    """The points y that differ from x in their first two entries, u and v, which are at least `least`."""

    subject: Definition
    x: Floats
    least: float

    def values(self, u: Floats, v: Floats) -> Floats:
        """A few rows of the grid at a time, as x may be long."""
        rows = max(1, (1 << 20) // (len(self.x) * u.shape[1]))
        values = []
        for part in (slice(start, start + rows) for start in range(0, len(u), rows)):
            y = np.tile(self.x, (*u[part].shape, 1))
            y[..., 0], y[..., 1] = np.maximum(u[part], self.least), np.maximum(v[part], self.least)
            values.append(on_vectors(self.subject, self.x, y))
        return np.where(np.minimum(u, v) < self.least, np.nan, np.concatenate(values))

    def around(self, reach: float) -> tuple[Floats, Floats, Floats]:
        sides = (np.linspace(max(self.least, entry - reach), entry + reach, _GRID) for entry in self.x[:2])
        u, v = np.meshgrid(*sides)
        return u, v, self.values(u, v)

    def reach(self, level: float) -> float:
        """How far from x, along either axis, the level is first crossed on rays that start there."""
        angles, radii = np.linspace(0, 2 * pi, 72, endpoint=False), np.geomspace(1e-9, 1e9, 600)
        du, dv = np.outer(np.cos(angles).round(15), radii), np.outer(np.sin(angles).round(15), radii)
        values, slack = self.values(self.x[0] + du, self.x[1] + dv), 1e-9 * (abs(level) or 1)
        was_above = np.logical_or.accumulate(values > level + slack, axis=1)
        crossed = was_above & np.logical_or.accumulate(values < level - slack, axis=1)
        if not (rays := np.flatnonzero(crossed[:, -1])).size:
            raise FormulaError(
                f"{self.subject} does not pass through {level:g} on any line from {_format_point(self.x)}, "
                "so it has no such circle. Choose another level= or centre=, or draw its neighbourhood."
            )
        sizes = np.maximum(np.abs(du), np.abs(dv))[rays, crossed[rays].argmax(axis=1)]
        # A circle that is not closed is cut off.
        return 1.1 * float(min(sizes.max(), 20 * np.median(sizes)))


def _label_plane(ax: Axes, x: Floats, colour: str) -> None:
    ax.plot(x[0], x[1], "o", color=colour, mec="black", ms=5)
    ax.set(xlabel="y₁", ylabel="y₂", aspect="equal")
