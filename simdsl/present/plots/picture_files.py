"""Figures as PNG, SVG or PDF."""

import warnings
from typing import BinaryIO

from matplotlib import rc_context
from matplotlib.figure import Figure

_DPI = 150
_UNDATED = {"svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]), "pdf": {"CreationDate": None}}


def write_figure(figure: Figure, stream: BinaryIO, kind: str) -> None:
    """The same figure gives the same bytes. In SVG, text stays text, in whatever script it is."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "simdsl"}), warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(stream, format=kind, dpi=_DPI, metadata=_UNDATED.get(kind), bbox_inches="tight")
