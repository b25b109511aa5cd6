"""Which measures find neighbours of the right class."""

from collections.abc import Sequence

import numpy as np

from simdsl.choose import scores
from simdsl.choose.candidates import Candidate, Lineup, Wanted, gather
from simdsl.choose.count_votes import by_cells
from simdsl.choose.data_traits import DataTraits, by_reason
from simdsl.choose.folds import Folds
from simdsl.choose.selection import Result, Selection
from simdsl.choose.votes import Credits, Outcome, by_blocks
from simdsl.data.memory import require_memory
from simdsl.errors import DataError
from simdsl.runtime.evaluation import needs_fit
from simdsl.runtime.matrix import Progress
from simdsl.runtime.task import AS_WRITTEN


def select(
    dealt: Folds, n_rows: int, wanted: Wanted, threads: int, progress: Progress, timeout: float
) -> Selection:
    """`n_rows` also counts the rows that are in no fold."""
    table = DataTraits(dealt.data)
    field = gather(table, wanted, timeout)
    outcomes = _run(field.candidates, table, dealt, threads, progress)
    results = _ranked(field, outcomes, dealt, n_rows)
    if not results:
        raise DataError(
            f"No measure is left: {len(field.skipped)} cannot run on this data, and {len(field.excluded)} "
            f"lack a required property.{by_reason(field.skipped | field.excluded)}"
        )
    row_folds = np.full(n_rows, -1)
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
    candidates: Sequence[Candidate], table: DataTraits, folds: Folds, threads: int, progress: Progress
) -> list[list[Outcome]]:
    """For each setting of each candidate."""
    settings = [setting.measure for candidate in candidates for setting in candidate.settings]
    shifts = [
        folds.count if len(candidate.settings) > 1 else 1
        for candidate in candidates
        for _ in candidate.settings
    ]
    n_queries, done = len(folds.queries), 0
    what = f"The votes of {n_queries:,} rows under {len(settings):,} measures"
    require_memory(4 * n_queries * sum(shifts), what, "Predict fewer rows with per_class= (--per-class).")

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, n_queries * len(settings))

    counted = [i for i, measure in enumerate(settings) if table.is_counted(measure)]
    outcomes: dict[int, Outcome] = {}
    if counted:
        found = by_cells(
            [settings[i] for i in counted], [shifts[i] for i in counted], folds, threads, advance
        )
        outcomes.update(zip(counted, found, strict=True))
    for i, measure in enumerate(settings):
        if i not in outcomes:
            # Other engines add in other orders, and so might break ties otherwise than a search does.
            engine = "auto" if table.domain == "binary" and not needs_fit(measure) else AS_WRITTEN
            outcomes[i] = by_blocks(measure, shifts[i], folds, engine, threads, advance)
            advance(n_queries * len(outcomes) - done)
    in_turn = (outcomes[i] for i in range(len(settings)))
    return [[next(in_turn) for _ in candidate.settings] for candidate in candidates]


def _ranked(field: Lineup, outcomes: list[list[Outcome]], folds: Folds, n_rows: int) -> tuple[Result, ...]:
    """The candidates that failed go to `field.skipped`."""
    label, scored = folds.label[folds.queries], []
    for candidate, found in zip(field.candidates, outcomes, strict=True):
        ran = [
            (m, credits)
            for m, credits in zip(candidate.settings, found, strict=True)
            if isinstance(credits, np.ndarray)
        ]
        if not ran:
            field.skipped |= dict.fromkeys((candidate.name, *candidate.equivalent), str(found[0]))
            continue
        final, chosen, credits = scores.tune([credits for _, credits in ran], folds)
        scored.append((candidate, ran[final][0], tuple(ran[place][0].measure for place in chosen), credits))
    # Of equal scores, one that needed no tuning comes first.
    scored.sort(key=lambda row: (-scores.balanced(row[-1], label), len(row[0].settings) > 1))

    def by_row(credits: Credits) -> Credits:
        spread = np.full(n_rows, np.nan, np.float32)
        spread[folds.positions[folds.queries]] = credits
        return spread

    best, rivals = scored[0][-1] if scored else None, len(scored) - 1
    return tuple(
        Result(
            candidate.name,
            final.measure,
            final.choice,
            scores.balanced(credits, label),
            scores.score_interval(credits, label),
            scores.gap_interval(scored[0][-1], credits, label, rivals) if credits is not best else (0, 0),
            candidate.equivalent,
            by_fold,
            by_row(credits),
        )
        for candidate, final, by_fold, credits in scored
    )
