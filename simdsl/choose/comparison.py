"""What `compare` finds."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simdsl.analysis.rank_classes.partition import EquivalenceClass, Relation
from simdsl.language.entry import Domain
from simdsl.measures.definition import Definition
from simdsl.proofs.verdict import Verdict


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


@dataclass(frozen=True, eq=False)
class Comparison:
    measures: Mapping[str, Definition]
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
        return [(pair.first, pair.second) for pair in self.relations if pair.kind == "unknown"]
