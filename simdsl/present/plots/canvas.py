"""Figures and axes, and users' text on them."""

import warnings
from io import BytesIO
from math import pi
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import MaxNLocator

from simdsl.analysis.kinds import kind_of
from simdsl.measures.definition import Definition
from simdsl.present.plots.sampling import bulk
from simdsl.runtime.array_types import Floats

SIZE = (5.6, 4.2)

_DPI = 150
_UNDATED = {"svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]), "pdf": {"CreationDate": None}}
# Matplotlib's own font lacks Chinese, Japanese and Korean.
_EASTERN_FONTS = (
    "Noto Sans CJK JP",
    "WenQuanYi Micro Hei",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
)


def literal_style() -> dict[str, Any]:
    """Text with these properties is drawn as it is: $ and _ start no mathematics."""
    installed = set(fontManager.get_font_names())
    fonts = [*rcParams["font.family"], *(name for name in _EASTERN_FONTS if name in installed)]
    return {"parse_math": False, "usetex": False, "family": fonts}


def new_axes(size: tuple[float, float] = SIZE, projection: str | None = None) -> Axes:
    """On a figure that `pyplot.show` and notebooks display."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained").add_subplot(projection=projection)


def private_axes(size: tuple[float, float] = SIZE) -> tuple[Figure, Axes]:
    """On a figure that pyplot never learns of, so it needs no back end and no closing."""
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.add_subplot()


def figure_bytes(figure: Figure, kind: str) -> bytes:
    """As PNG, SVG or PDF. The same figure gives the same bytes. In SVG, text stays text, in any script."""
    stream = BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "simdsl"}), warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(stream, format=kind, dpi=_DPI, metadata=_UNDATED.get(kind), bbox_inches="tight")
    return stream.getvalue()


def format_label(label: object, longest: int = 48) -> str:
    """One printable line. A long one loses its middle, as names often differ only at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(label))
    tail = longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def set_title(ax: Axes, text: object) -> None:
    ax.set_title(format_label(text, 56), fontsize="medium", **literal_style())


def set_label(axis: Axis, *lines: object, longest: int = 48) -> None:
    axis.set_label_text("\n".join(format_label(line, longest) for line in lines), **literal_style())


def colours_for(subject: Definition) -> str:
    """A colour map that is brighter where two objects are more alike."""
    return "viridis_r" if kind_of(subject) == "distance" else "viridis"


def add_legend(ax: Axes, **style: Any) -> None:
    for text in ax.legend(fontsize="small", frameon=False, **style).get_texts():
        text.set(**literal_style())


def format_legend_label(name: object) -> str:
    # Matplotlib leaves a label that starts with _ out of the legend.
    return f" {format_label(name)}" if str(name).startswith("_") else format_label(name)


def mark_angles(axis: Axis, step: int = 1) -> None:
    axis.set_ticks(np.linspace(0, pi / 2, 5)[::step], ["0", "π/8", "π/4", "3π/8", "π/2"][::step])


def filled_contours(ax: Axes, x: Floats, y: Floats, values: Floats, colours: str = "viridis") -> None:
    low, high = bulk(values)
    ends = {(False, False): "neither", (True, False): "min", (False, True): "max", (True, True): "both"}
    beyond = ends[bool(np.nanmin(values) < low), bool(np.nanmax(values) > high)]
    levels = MaxNLocator(14, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
    filled = ax.contourf(x, y, values, levels, cmap=colours, extend=beyond)
    filled.set(edgecolor="face", linewidth=0.3)  # Else SVG and PDF show seams between the bands.
    ax.figure.colorbar(filled, ax=ax, label="value")
