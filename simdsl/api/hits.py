"""What a search returns."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simdsl.data.dataset import Sparse
from simdsl.runtime.array_types import Floats, Indices
from simdsl.runtime.search.found import Found
from simdsl.runtime.search.indexed_rows import Search

if TYPE_CHECKING:
    import pandas as pd

Labels = Sequence[Hashable] | None

_SHOWN = 10


@dataclass(frozen=True, eq=False)
class QueryHits:
    """The hits of one query, from the best. True ties are in the order of the rows."""

    indices: Indices
    """Positions in the indexed data."""
    scores: Floats
    labels: list[Hashable]
    """Those of the rows, or their positions if they have none."""

    def __len__(self) -> int:
        return len(self.indices)


class Hits:
    """The hits of each query: `hits[i].indices`, `.scores` and `.labels`."""

    def __init__(self, search: Search) -> None:
        self._found, self._query_labels, self._row_labels = (
            search.hits(),
            search.asking.labels,
            search.rows.labels,
        )
        self.shape = len(search.asking), len(search.rows)
        """The numbers of queries and of indexed rows."""
        self._starts = self._found.queries.searchsorted(np.arange(len(self) + 1))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, query: int) -> QueryHits:
        query = operator.index(query)
        if not -len(self) <= query < len(self):
            raise IndexError(f"There is no query {query}: the search had {len(self):,}.")
        part = slice(*self._starts[query % len(self) :][:2])
        rows = self._found.rows[part]
        return QueryHits(rows, self._found.scores[part], _names(self._row_labels, rows))

    def __iter__(self) -> Iterator[QueryHits]:
        return map(self.__getitem__, range(len(self)))

    def to_frame(self) -> pd.DataFrame:
        """A row for each hit, with query, target and score. Rows go by label where they have one."""
        return self._frame(self._found)

    def to_sparse(self) -> Sparse:
        """A CSR array of queries by rows. Each row is from the best hit, and a score of 0 is stored."""
        from scipy.sparse import csr_array

        return csr_array((self._found.scores, self._found.rows, self._starts), shape=self.shape, copy=True)

    def _frame(self, found: Found) -> pd.DataFrame:
        import pandas as pd

        def column(labels: Labels, positions: Indices) -> Any:
            return positions if labels is None else _names(labels, positions)

        query, target = column(self._query_labels, found.queries), column(self._row_labels, found.rows)
        return pd.DataFrame({"query": query, "target": target, "score": found.scores})

    def __repr__(self) -> str:
        count = len(self._found.rows)
        title = f"<Hits: {count:,} for {len(self):,} {'query' if len(self) == 1 else 'queries'}>"
        if not count:
            return title
        first = self._frame(self._found.take(slice(_SHOWN))).to_string(index=False)
        return f"{title}\n{first}" + ("\n..." if count > _SHOWN else "")


def _names(labels: Labels, positions: Indices) -> list[Hashable]:
    return [position if labels is None else labels[position] for position in positions.tolist()]
