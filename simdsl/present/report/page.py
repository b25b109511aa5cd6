"""Fills the templates."""

from __future__ import annotations

import os
from base64 import b64encode
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from simdsl.data.atomic import atomic_write
from simdsl.ir.sympy_text import format_expr
from simdsl.present.explanation import Explanation
from simdsl.present.plots.gallery import drawn
from simdsl.present.plots.picture_files import write_figure
from simdsl.present.report.mathml import mathml

if TYPE_CHECKING:
    from simdsl.choose.comparison import Comparison

_WIDEST_IN_A_COLUMN = 7


def to_html(result: Explanation | Comparison, path: str | os.PathLike[str] | None = None) -> str:
    """The page's text, which is also written to `path`."""
    template = "explanation.html" if isinstance(result, Explanation) else "comparison.html"
    figures = [
        (picture.caption, _address(figure), picture.size[0] > _WIDEST_IN_A_COLUMN)
        for picture, figure in drawn(result)
    ]
    text = _environment().get_template(template).render(result=result, figures=figures)
    if path is not None:
        with atomic_write(path) as stream:
            stream.write(text.encode(errors="replace"))
    return text


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("simdsl.present.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(mathml=mathml, format_expr=format_expr)
    return environment


def _address(figure: Figure) -> str:
    """As an image rather than inline, an SVG can run nothing, and its names and styles stay its own."""
    stream = BytesIO()
    write_figure(figure, stream, "svg")
    return f"data:image/svg+xml;base64,{b64encode(stream.getvalue()).decode()}"
