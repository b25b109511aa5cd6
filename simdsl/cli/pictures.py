"""`-o` with a picture or a report."""

from collections.abc import Callable
from pathlib import PurePath
from typing import TYPE_CHECKING

from simdsl.errors import DataError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simdsl.choose.comparison import Comparison
    from simdsl.proofs.explaining.explanation import Explanation

_PICTURES, _REPORTS = ("png", "svg", "pdf"), ("html", "htm")


def _kind(path: str) -> str:
    return PurePath(path).suffix[1:].lower()


def is_picture(path: str) -> bool:
    return _kind(path) in _PICTURES


def check_output(path: str | None) -> None:
    """Refuse, before any work, a name that `save` would refuse."""
    if path is not None and _kind(path) not in _PICTURES + _REPORTS:
        raise DataError(
            f"The extension of {path} names no format. Use .html for a report, or .png, .svg or .pdf."
        )


def save(result: "Explanation | Comparison", path: str) -> None:
    """A report or a picture, as the extension says."""
    check_output(path)
    if is_picture(path):
        from simdsl.plots.gallery import sheet

        save_figure(lambda: sheet(result), path)
    else:
        result.to_html(path)


def save_figure(draw: Callable[[], "Figure"], path: str) -> None:
    """The file is opened first, so that a wrong folder is found before a long computation."""
    from simdsl.data.atomic import atomic_write
    from simdsl.plots.files import write_figure

    with atomic_write(path) as stream:
        write_figure(draw(), stream, _kind(path))
