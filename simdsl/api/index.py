"""The best matches in one table, by any formula."""

from __future__ import annotations

import operator
import os
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from simdsl.analysis.kinds import cost_sign, require_kind_on
from simdsl.data.dataset import Dataset, Sparse, format_size
from simdsl.data.inputs import as_dataset, as_rows
from simdsl.errors import DataError, whole_number
from simdsl.measures.definition import Definition, MeasureLike, as_definition
from simdsl.runtime.array_types import Floats, Indices
from simdsl.runtime.evaluation import fitted, needs_fit
from simdsl.runtime.matrix import Progress
from simdsl.runtime.search import saved
from simdsl.runtime.search.column_index import ColumnCache
from simdsl.runtime.search.found import Found, Request
from simdsl.runtime.search.indexed_rows import Search, kept

if TYPE_CHECKING:
    import pandas as pd

Labels = Sequence[Hashable] | None

DEFAULT_K = 10
_MOST_PRINTED = 10

_from_text = lru_cache(as_definition)

_UNNAMED = "the index"


class Index:
    """Rows to search. One index serves every formula, and every search is exact.

    A measure that needs fitting is fitted on these rows, and never on queries.

    >>> import simdsl as sd
    >>> index = sd.Index([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1]])
    >>> hits = index.search([1, 1, 1, 1], "jaccard", k=2)
    >>> hits[0].indices.tolist(), hits[0].scores.tolist()
    ([1, 0], [0.75, 0.5])
    """

    data: Dataset
    _last_fit: tuple[Definition, Definition] | None = None
    """The last measure that needed fitting, and the same when fitted."""

    def __init__(self, data: object, *, universe: int | None = None) -> None:
        """It copies the data, unless that cannot change. `universe` counts the possible items of sets."""
        self.data, self._columns = kept(as_dataset(data, source=_UNNAMED, universe=universe))

    def search(
        self,
        queries: object,
        measure: MeasureLike,
        *,
        k: int | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        progress: Progress = None,
        client: Any = None,
    ) -> Hits:
        """For each query, as x, the `k` best rows that reach the `threshold`. With neither, the 10 best.

        With a Dask `client`, its workers share the rows, and find the same hits.
        """
        table = as_rows(queries, source="the queries")
        return Hits(self._search(table, measure, k, threshold, threads, progress, client))

    def graph(
        self,
        measure: MeasureLike,
        *,
        k: int | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        progress: Progress = None,
        client: Any = None,
    ) -> Hits:
        """Search for every row among the others. A row leaves out itself, but not its duplicates."""
        return Hits(self._search(None, measure, k, threshold, threads, progress, client))

    def stream(
        self,
        queries: object | None,
        measure: MeasureLike,
        *,
        k: int | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        progress: Progress = None,
        client: Any = None,
    ) -> Iterator[Found]:
        """The hits of `search`, or of `graph` if `queries` is None, in batches that are never all in memory.

        Each batch is three arrays: the positions of queries, the positions of rows, and the scores.
        """
        table = None if queries is None else as_rows(queries, source="the queries")
        return self._search(table, measure, k, threshold, threads, progress, client).batches()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the index to one file. An earlier file of that name stays whole until this one is."""
        saved.save(path, self.data, self._columns.own)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Check a saved index, and read it. Only one that would take over half the memory is mapped."""
        index = cls.__new__(cls)
        index.data, columns = saved.load(path)
        index._columns = ColumnCache(columns)
        return index

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        return (
            f"<Index: {format_size(self.data, None if self.data.source == _UNNAMED else self.data.source)}>"
        )

    def _search(
        self,
        queries: Dataset | None,
        given: MeasureLike,
        k: int | None,
        threshold: float | None,
        threads: int | None,
        progress: Progress,
        client: Any,
    ) -> Search:
        k = None if k is None else whole_number("k", k, 1)
        if threshold is not None and (not isinstance(threshold, Real) or threshold != threshold):
            raise DataError(f"threshold must be a number, not {threshold!r}.")
        measure = _from_text(given) if isinstance(given, str) else as_definition(given)
        measure.require_values()
        sign = cost_sign(measure)
        if needs_fit(measure):
            last = self._last_fit
            if last is None or last[0] != measure:
                last = self._last_fit = measure, fitted(measure, self.data, refit=False, threads=threads)
            measure = last[1]
        require_kind_on(measure, self.data, self.data if queries is None else queries)
        k, threshold = (k or DEFAULT_K, None) if threshold is None else (k, float(threshold))
        request = Request(k, threshold, sign)
        return Search(self.data, self._columns, queries, measure, request, threads, progress, client)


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
        self._found = search.hits()
        self._query_labels, self._row_labels = search.asking.labels, search.rows.labels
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

        query = found.queries if self._query_labels is None else _names(self._query_labels, found.queries)
        target = found.rows if self._row_labels is None else _names(self._row_labels, found.rows)
        return pd.DataFrame({"query": query, "target": target, "score": found.scores})

    def __repr__(self) -> str:
        count = len(self._found.rows)
        title = f"<Hits: {count:,} for {len(self):,} {'query' if len(self) == 1 else 'queries'}>"
        if not count:
            return title
        first = self._frame(self._found.take(slice(_MOST_PRINTED))).to_string(index=False)
        return f"{title}\n{first}" + ("\n..." if count > _MOST_PRINTED else "")


def _names(labels: Labels, positions: Indices) -> list[Hashable]:
    return [position if labels is None else labels[position] for position in positions.tolist()]
