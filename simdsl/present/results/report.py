"""What the one-page reports of an explanation and a comparison share."""

import os
from typing import TYPE_CHECKING

from simdsl.language.entry import Entry
from simdsl.present.document import Illustration, Section
from simdsl.present.render.html import format_page
from simdsl.present.saving import figure_bytes, save_text

if TYPE_CHECKING:
    from simdsl.analysis.explain.findings import Findings
    from simdsl.choose.comparison import Comparison

_WIDEST_IN_A_COLUMN, _LONGEST_EXPANDED = 7, 120


def write_report(document: Section, title: str, path: str | os.PathLike[str] | None) -> str:
    """The page's text, which is also written to `path`."""
    text = format_page(document, title)
    if path is not None:
        save_text(text, path)
    return text


def gallery(record: "Findings | Comparison") -> Section:
    from simdsl.present.plots.gallery import drawn

    figures = [
        Illustration(picture.caption, figure_bytes(figure, "svg"), picture.size[0] > _WIDEST_IN_A_COLUMN)
        for picture, figure in drawn(record)
    ]
    return Section("Pictures", [Section("", figures, "figures")])


def legible_formula(text: str, expanded: str, entry: Entry | None) -> str:
    """Written out; but a long formula reads better with its parts named."""
    if len(expanded) <= _LONGEST_EXPANDED:
        return expanded
    return entry.formula if entry else text
