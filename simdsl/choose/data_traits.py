"""What kind of data a table holds, what a measure needs to run on it, and why some cannot."""

from collections.abc import Mapping

import numpy as np

from simdsl.analysis.kinds import kind_of
from simdsl.data.checks import is_binary
from simdsl.data.dataset import Dataset
from simdsl.errors import listed
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF
from simdsl.ir.tree import Node
from simdsl.language.entry import Domain
from simdsl.language.views import View, view_names
from simdsl.measures.composition import U, wrapped
from simdsl.measures.definition import Definition
from simdsl.runtime.search.found import Request
from simdsl.runtime.search.indexed_rows import Search, kept
from simdsl.views.row_steps import has_missing, stored_values

_MOST_REASONS, _MOST_NAMED = 3, 4


def data_domain(data: Dataset) -> Domain:
    """The narrowest that holds the cells that are not missing."""
    if is_binary(data):
        return "binary"
    cells = stored_values(data)
    if has_missing(data) and not data.categories and ((cells == 0) | (cells == 1) | np.isnan(cells)).all():
        return "binary"
    return "real" if np.fmin.reduce(cells, axis=None) < 0 else "nonnegative"


class DataTraits:
    def __init__(self, data: Dataset) -> None:
        self.data, self.has_text, self.has_missing = data, bool(data.categories), has_missing(data)
        self.has_disjoint_rows = False
        """Whether some two rows have no column in which both have a value."""
        if self.has_missing:
            # A search, as the matrix of all the patterns of missing cells may not fit in memory.
            cells = data.to_dense()
            patterns, columns = kept(Dataset(np.unique(cells == cells, axis=0)))
            fewest_shared = Search(patterns, columns, patterns, Definition("a", {}), Request(1, None, 1.0))
            self.has_disjoint_rows = not fewest_shared.hits().scores.all()
        self.domain: Domain = "real" if self.has_text else data_domain(data)

    @property
    def is_plain(self) -> bool:
        """Proofs are about complete vectors of numbers, so only on these do classes hold."""
        return not (self.has_text or self.has_missing)

    def is_counted(self, measure: Definition) -> bool:
        """Whether the measure sees these rows only through a, b, c and d."""
        return self.domain == "binary" and self.is_plain and not measure.is_composed

    def adapted(self, measure: Definition) -> Definition:
        """Under the views that this data calls for. Rows with no value in common are the farthest apart."""
        if self.is_plain:
            return measure
        template, kind = U, kind_of(measure)
        if self.has_text and not measure.is_composed:
            template = View("mixed").around(template)
        if self.has_missing and "skip_missing" not in view_names(measure.tree):
            template = View("skip_missing").around(template)
        if self.has_disjoint_rows and measure.undefined is None:
            template = Node(Op.DEFINED, template, INF if kind == "distance" else -INF)
        return wrapped(template, measure, kind)

    def __str__(self) -> str:
        numbers = {"binary": "0/1", "nonnegative": "non-negative", "real": "real"}[self.domain]
        text = "mixed data" if self.has_text else f"{numbers} data"
        return f"{text} with missing cells" if self.has_missing else text


def by_reason(reasons: Mapping[str, str]) -> str:
    """Lines to append to an error: the first few reasons, each with the measures that it holds for."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    lines = [f"{listed(measures, _MOST_NAMED)}: {reason}" for reason, measures in names.items()]
    if len(lines) > _MOST_REASONS:
        lines[_MOST_REASONS:] = [f"and {len(lines) - _MOST_REASONS} more"]
    return "".join(f"\n  {line}" for line in lines)
