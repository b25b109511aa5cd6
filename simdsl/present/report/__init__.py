"""An explanation or a comparison as one HTML page, which needs no network and no script."""

from simdsl.present.report.page import to_html

__all__ = ["to_html"]
