"""Texts and figures as files, which appear whole or not at all."""

import os
import warnings
from io import BytesIO
from typing import TYPE_CHECKING

from simdsl.data.atomic import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DPI = 150
_UNDATED = {"svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]), "pdf": {"CreationDate": None}}


def save_text(text: str, path: str | os.PathLike[str]) -> None:
    with atomic_write(path) as stream:
        stream.write(text.encode(errors="replace"))


def save_figure(figure: "Figure", path: str, kind: str) -> None:
    with atomic_write(path) as stream:
        stream.write(figure_bytes(figure, kind))


def figure_bytes(figure: "Figure", kind: str) -> bytes:
    """As PNG, SVG or PDF. The same figure gives the same bytes. In SVG, text stays text, in any script."""
    from matplotlib import rc_context

    stream = BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "simdsl"}), warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(stream, format=kind, dpi=_DPI, metadata=_UNDATED.get(kind), bbox_inches="tight")
    return stream.getvalue()
