"""`sd.compare` and `sd.select`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

from simdsl.analysis.atlas import checked_properties
from simdsl.analysis.kinds import require_kind
from simdsl.analysis.worker import DEFAULT_TIMEOUT, checked_timeout
from simdsl.api.measure import Measure, as_measure
from simdsl.choose import comparison, selection
from simdsl.choose.candidates import Grid, line_up
from simdsl.choose.data_traits import DataTraits
from simdsl.choose.folds import deal, split_off
from simdsl.data.inputs import as_dataset
from simdsl.entries.library import load_library
from simdsl.errors import FormulaError, whole_number
from simdsl.language.entry import Domain
from simdsl.measures.definition import LibrarySource, Measures, by_name
from simdsl.present.results.of_compare import Comparison
from simdsl.present.results.of_select import Selection
from simdsl.runtime.matrix import Progress
from simdsl.runtime.schedule import thread_count
from simdsl.runtime.search.indexed_rows import packed


def compare(
    measures: Measures,
    data: object = None,
    *,
    k: int | None = None,
    queries: int | Literal["all"] | None = None,
    seed: int = 0,
    domain: Domain | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    threads: int | None = None,
    progress: Progress = None,
    universe: int | None = None,
    library: LibrarySource = None,
) -> Comparison:
    """Which measures are proved to rank alike, and how far the others agree on the data.

    `k` is the number of neighbours whose overlap is counted: 10, or half the other rows if that is less.
    Every row is a query up to 3,000 rows; beyond, `queries` of them are drawn with `seed`. Without data, the
    rows are all of {0,1}^10, or random points if the measures are for numbers. The timeout is for all the
    proofs together.

    >>> compare(["jaccard", "ochiai", "1 - dice"], timeout=60).classes
    ({jaccard, 1 - dice}, {ochiai})
    """
    given, timeout, threads = _to_compare(measures, library), checked_timeout(timeout), thread_count(threads)
    seed, k = whole_number("seed", seed, 0), None if k is None else whole_number("k", k, 1)
    rows = None if data is None else as_dataset(data, universe=universe)
    found = comparison.compare(given, rows, k, queries, seed, domain, timeout, threads, progress)
    return Comparison.of(found)


def select(
    data: object,
    labels: object,
    candidates: Measures | None = None,
    *,
    require: str | Iterable[str] = (),
    grid: Grid | None = None,
    k: int | None = None,
    folds: Any = 5,
    per_class: int | None = None,
    seed: int = 0,
    library: LibrarySource = None,
    universe: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Selection:
    """Rank measures by the cross-validated balanced accuracy of a vote among the k nearest rows.

    labels: each row's class; or a dict or Series of them by the rows' labels; or the name of a column.
    candidates: formulas, or a dict of them by name. By default, the catalogue's measures that apply.
    require: properties that must be proved, such as "metric" or one of `library`.
    grid: the values to try for free parameters, by name. They are tuned inside the folds.
    k: by default 5, or fewer where classes are small.
    folds: their number; or each row's fold, to keep related rows together.
    per_class: predict at most this many rows of each class. All rows still serve as neighbours.
    timeout: for proofs about formulas that are not in the catalogue.

    >>> import simdsl as sd
    >>> rows = [[1, 1], [2, 2], [4, 4], [8, 8], [2, 1], [4, 2], [8, 4], [16, 8]]
    >>> sd.select(rows, list("AAAABBBB"), ["dist", "cosine"], k=1).formula
    'cosine'
    """
    threads, timeout, library = thread_count(threads), checked_timeout(timeout), load_library(library)
    require = checked_properties(require, library)
    if not (grid is None or isinstance(grid, Mapping)):
        raise FormulaError(
            f"The grid is a dict of values by parameter, such as {{'p': [1, 2]}}, not {grid!r}."
        )
    features, classes = split_off(as_dataset(data, universe=universe), labels)
    dealt = deal(packed(features), classes, folds, k, per_class, seed)
    traits, given = DataTraits(dealt.data), None if candidates is None else by_name(candidates, library)
    lineup = line_up(traits, given, library, require, grid or {}, timeout)
    found = selection.select(lineup, traits, dealt, threads, progress)
    results = (
        replace(result, measure=as_measure(result.measure), by_fold=tuple(map(as_measure, result.by_fold)))
        for result in found.results
    )
    return Selection.of(replace(found, results=tuple(results)))


def _to_compare(measures: Measures, library: LibrarySource) -> dict[str, Measure]:
    if isinstance(measures, str) or not isinstance(measures, Iterable):
        raise FormulaError(
            'compare takes a list of measures, such as ["jaccard", "dice"], or a dict of them.'
        )
    listed = measures if isinstance(measures, Mapping) else list(measures)
    named = {name: as_measure(given) for name, given in by_name(listed, library).items()}
    for measure in named.values():
        measure.require_values()
        require_kind(measure)
    if len(listed) < 2:
        raise FormulaError(f"A comparison needs at least 2 measures, not {len(listed)}.")
    return named
