"""`sd.select`: which measures find neighbours of the right class."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simdsl.analysis.atlas import checked_properties
from simdsl.analysis.worker import DEFAULT_TIMEOUT, checked_timeout
from simdsl.api.definition import LibrarySource
from simdsl.api.naming import Measures
from simdsl.choose import scores
from simdsl.choose.candidates import Candidate, Field, Grid, Table, gather
from simdsl.choose.count_votes import by_cells
from simdsl.choose.folds import Folds, deal, split_off
from simdsl.choose.reasons import by_reason
from simdsl.choose.selection import Result
from simdsl.choose.votes import Credits, Outcome, by_blocks
from simdsl.data.checks import is_binary, require_bits
from simdsl.data.inputs import as_dataset
from simdsl.data.memory import require_memory
from simdsl.errors import DataError
from simdsl.present.results.of_select import Selection
from simdsl.runtime.matrix import Progress
from simdsl.runtime.schedule import thread_count
from simdsl.runtime.scorer import AS_WRITTEN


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
    require: properties that must be proved, such as "metric".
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
    threads, timeout, require = thread_count(threads), checked_timeout(timeout), checked_properties(require)
    features, classes = split_off(as_dataset(data, universe=universe), labels)
    if isinstance(features.values, np.ndarray) and is_binary(features):
        features = replace(features, values=require_bits(features))
    dealt = deal(features, classes, folds, k, per_class, seed)
    table = Table(dealt.data)
    field = gather(table, candidates, require, {} if grid is None else grid, library, timeout)
    outcomes = _run(field.candidates, table, dealt, threads, progress)
    results = _ranked(field, outcomes, dealt, len(features))
    if not results:
        raise DataError(
            f"No measure is left: {len(field.skipped)} cannot run on this data, and {len(field.excluded)} "
            f"lack a required property.{by_reason(field.skipped | field.excluded)}"
        )
    row_folds = np.full(len(features), -1)
    row_folds[dealt.positions] = dealt.fold
    sizes = dict(zip(dealt.names, dealt.sizes.sum(axis=0).tolist(), strict=True))
    credits = results[0].credits[dealt.positions[dealt.queries]]
    # Being the best of many, it has had many chances to look better than it is.
    floor, _ = scores.score_interval(credits, dealt.label[dealt.queries], len(results))
    return Selection(
        results,
        beats_chance=floor > 1 / len(sizes),
        skipped=field.skipped,
        excluded=field.excluded,
        data=str(table),
        classes=sizes,
        rare=dealt.rare,
        unlabelled=dealt.unlabelled,
        k=dealt.k,
        folds=row_folds,
    )


def _run(
    candidates: Sequence[Candidate], table: Table, folds: Folds, threads: int, progress: Progress
) -> list[list[Outcome]]:
    """For each setting of each candidate."""
    settings = [setting.measure for own in candidates for setting in own.settings]
    shifts = [folds.count if len(own.settings) > 1 else 1 for own in candidates for _ in own.settings]
    n_queries, done = len(folds.queries), 0
    what = f"The votes of {n_queries:,} rows under {len(settings):,} measures"
    require_memory(4 * n_queries * sum(shifts), what, "Predict fewer rows with per_class= (--per-class).")

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, n_queries * len(settings))

    counted = [i for i, own in enumerate(settings) if table.is_counted(own)]
    outcomes: dict[int, Outcome] = {}
    if counted:
        found = by_cells(
            [settings[i] for i in counted], [shifts[i] for i in counted], folds, threads, advance
        )
        outcomes.update(zip(counted, found, strict=True))
    for i, own in enumerate(settings):
        if i not in outcomes:
            # Other engines add in other orders, and so might break ties otherwise than a search does.
            engine = "auto" if table.domain == "binary" and not own.needs_fit else AS_WRITTEN
            outcomes[i] = by_blocks(own, shifts[i], folds, engine, threads, advance)
            advance(n_queries * len(outcomes) - done)
    in_turn = (outcomes[i] for i in range(len(settings)))
    return [[next(in_turn) for _ in own.settings] for own in candidates]


def _ranked(field: Field, outcomes: list[list[Outcome]], folds: Folds, n_rows: int) -> tuple[Result, ...]:
    """The candidates that failed go to `field.skipped`."""
    label, scored = folds.label[folds.queries], []
    for own, found in zip(field.candidates, outcomes, strict=True):
        ran = [
            (m, credits)
            for m, credits in zip(own.settings, found, strict=True)
            if isinstance(credits, np.ndarray)
        ]
        if not ran:
            field.skipped |= dict.fromkeys((own.name, *own.equivalent), str(found[0]))
            continue
        final, chosen, credits = scores.tune([credits for _, credits in ran], folds)
        scored.append((own, ran[final][0], tuple(ran[place][0].measure for place in chosen), credits))
    # Of equal scores, one that needed no tuning comes first.
    scored.sort(key=lambda row: (-scores.balanced(row[-1], label), len(row[0].settings) > 1))

    def by_row(credits: Credits) -> Credits:
        spread = np.full(n_rows, np.nan, np.float32)
        spread[folds.positions[folds.queries]] = credits
        return spread

    best, rivals = scored[0][-1] if scored else None, len(scored) - 1
    return tuple(
        Result(
            own.name,
            final.measure,
            final.choice,
            scores.balanced(credits, label),
            scores.score_interval(credits, label),
            scores.gap_interval(scored[0][-1], credits, label, rivals) if credits is not best else (0, 0),
            own.equivalent,
            by_fold,
            by_row(credits),
        )
        for own, final, by_fold, credits in scored
    )
