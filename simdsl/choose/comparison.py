"""What `sd.compare` answers."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, is_dataclass
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import sympy

from simdsl.api.measure import Measure
from simdsl.choose.classes import EquivalenceClass, Relation
from simdsl.ir.sympy_text import format_expr
from simdsl.language.entry import Domain
from simdsl.proofs.verdict import Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from simdsl.present.comparison_text import Section

_NOT_PLAIN = ("measures", "classes", "scores")


@dataclass(frozen=True)
class Severity:
    """How high a measure scores. A distance D counts as 1 - D."""

    name: str
    mean: float
    """Its mean over the queries against all other rows."""
    needed: Any
    """`Measure.severity()`: the share that two sets of one size need in common to score 1/2, if constant."""
    never_above: str | None
    """A milder measure that it is proved never to exceed."""
    verdict: Verdict | None
    """That proof."""


@dataclass(frozen=True)
class Disagreement:
    """A row that one measure puts near a query, and another far from it."""

    near: str
    far: str
    query: Hashable
    row: Hashable
    """Both are labels, or positions where the rows have none."""
    near_rank: float
    far_rank: float
    """1 is the nearest of the other rows. Tied rows have the mean of their ranks."""
    near_score: float
    far_score: float


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    measures: Mapping[str, Measure]
    """Those that were compared, by name, in the order of the tables."""
    skipped: Mapping[str, str]
    """Those that have no values on the data, and why."""
    domain: Domain
    classes: tuple[EquivalenceClass, ...]
    relations: tuple[Relation, ...]
    """The pairs of classes that do not simply differ. Those without a proof either way are here."""
    agreement: pd.DataFrame
    """The degree of equivalence: 1 for the same order, 0 for the opposite, about 1/2 for unrelated ones."""
    agreement_interval: tuple[pd.DataFrame, pd.DataFrame]
    """The ends of the 95% interval. They are equal if every row was a query."""
    k: int
    overlap: pd.DataFrame
    """The share of a query's k nearest other rows that two measures have in common."""
    overlap_interval: tuple[pd.DataFrame, pd.DataFrame]
    severity: tuple[Severity, ...]
    """The measures whose scores lie in [0, 1], the most severe first."""
    disagreements: tuple[Disagreement, ...]
    """The largest few for each two classes, in both directions; the largest first."""
    scores: pd.DataFrame
    """A few thousand random pairs of different rows, with a column for each measure. They may hold inf."""
    blurred: Mapping[str, float]
    """Measures whose rounded values lose the order of their class, and how well they still agree with it."""
    fitted: tuple[str, ...]
    """The measures that were fitted on the data."""
    source: str
    """The rows, in words."""
    has_data: bool
    n_rows: int
    n_queries: int
    seed: int

    @property
    def is_exact(self) -> bool:
        """Whether every row was a query."""
        return self.n_queries == self.n_rows

    @property
    def unknown(self) -> list[tuple[str, str]]:
        """The pairs of classes, by their first measures, that may be equivalent but have no proof."""
        return [(own.first, own.second) for own in self.relations if own.kind == "unknown"]

    @property
    def conclusions(self) -> list[str]:
        """What follows for the user, in plain sentences."""
        from simdsl.present.comparison_text import conclusions

        return conclusions(self)

    @property
    def sections(self) -> list[Section]:
        """All that it prints: each has a `title`, `rows` of cells under a heading row, and `remarks`."""
        from simdsl.present.comparison_text import sections

        return sections(self)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The agreement as a heat map."""
        from simdsl import plots

        return plots.agreement(self, ax=ax)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """A report in one page, which is also written to `path`."""
        from simdsl.present import report

        return report.to_html(self, path)

    def to_text(self, *, width: int = 100) -> str:
        """Lines that are not indented are headings."""
        from simdsl.present.comparison_text import as_text

        return as_text(self, width)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from simdsl.present.comparison_text import as_html

        return as_html(self)

    def to_dict(self) -> dict[str, Any]:
        """As JSON holds it, without `scores`. Formulas and infinite values are text."""
        return {
            "measures": {name: {"formula": str(m), "kind": m.kind} for name, m in self.measures.items()},
            "conclusions": self.conclusions,
            "classes": [[{"name": name, **_plain(own[name])} for name in own] for own in self.classes],
            **{name: _plain(value) for name, value in vars(self).items() if name not in _NOT_PLAIN},
            "is_exact": self.is_exact,
        }


def _plain(value: Any) -> Any:
    if isinstance(value, Verdict | pd.DataFrame):
        return value.to_dict()
    if is_dataclass(value) or isinstance(value, Mapping):
        return {name: _plain(part) for name, part in (vars(value) if is_dataclass(value) else value).items()}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if isinstance(value, sympy.Basic):
        return format_expr(value)
    if isinstance(value, np.number):
        return _plain(value.item())
    is_json = value is None or isinstance(value, str | int) or (isinstance(value, float) and isfinite(value))
    return value if is_json else str(value)
