"""Measures ranked by the cross-validated accuracy of a k-nearest-neighbour vote."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simdsl.choose import scores
from simdsl.choose.candidates import Candidate, Lineup, Trial
from simdsl.choose.count_votes import by_cells
from simdsl.choose.data_traits import DataTraits, by_reason
from simdsl.choose.folds import Folds
from simdsl.choose.votes import Credits, Outcome, by_blocks
from simdsl.data.memory import require_memory
from simdsl.errors import DataError, FormulaError, did_you_mean
from simdsl.measures.definition import Definition
from simdsl.runtime.array_types import Indices
from simdsl.runtime.evaluation import needs_fit
from simdsl.runtime.matrix import Progress
from simdsl.runtime.task import AS_WRITTEN


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    measure: Definition
    """With the parameters that do best on all rows, and not fitted."""
    parameters: Mapping[str, Any]
    """Those that were tuned."""
    score: float
    interval: tuple[float, float]
    behind: tuple[float, float]
    """The interval of the best score minus this one."""
    equivalent: tuple[str, ...]
    """The measures that were not run, as they are proved to give every query the same neighbours."""
    by_fold: tuple[Definition, ...] = field(repr=False)
    """The measure that each fold was scored by, with parameters tuned on the other folds."""
    credits: Credits = field(repr=False)
    """For each row, 1 if its class won the vote, a share in a tied vote, else 0. NaN if it was not asked."""

    @property
    def formula(self) -> str:
        return str(self.measure)

    @property
    def label(self) -> str:
        """Its name, and its tuned parameters."""
        tuned = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        return f"{self.name} at {tuned}" if tuned else self.name

    @property
    def tied(self) -> bool:
        """Whether it is within noise of the best."""
        return self.behind[0] <= 0


@dataclass(frozen=True, eq=False)
class Selection:
    results: tuple[Result, ...]
    """From the best score."""
    beats_chance: bool
    """Whether the best score is above chance by more than noise."""
    skipped: Mapping[str, str]
    """The measures that have no value on this data, with the cause."""
    excluded: Mapping[str, str]
    """The measures that are not proved to have a required property, with the prover's answer."""
    data: str
    """Its kind, in words."""
    classes: Mapping[Hashable, int]
    """The size of each class that took part."""
    rare: tuple[Hashable, ...]
    """The classes that were left out, as they have one row or lie in one fold."""
    unlabelled: int
    k: int
    folds: Indices
    """Each row's fold, or -1 if it was left out."""

    @property
    def best(self) -> Definition:
        return self.results[0].measure

    @property
    def formula(self) -> str:
        return self.results[0].formula

    @property
    def ties(self) -> tuple[Result, ...]:
        """The best, and those within noise of it."""
        return tuple(result for result in self.results if result.tied)

    @property
    def chance(self) -> float:
        return 1 / len(self.classes)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, key: int | str) -> Result:
        """By place, or by the name of any member of a class."""
        if not isinstance(key, str):
            return self.results[key]
        by_name = {name: result for result in self for name in (result.name, *result.equivalent)}
        name = self.best.library[key].name if key not in by_name and key in self.best.library else key
        if name not in by_name:
            why = self.skipped.get(name) or self.excluded.get(name) or did_you_mean(name, by_name).strip()
            raise FormulaError(f"'{key}' was not ranked. {why}".strip())
        return by_name[name]


def select(lineup: Lineup, traits: DataTraits, folds: Folds, threads: int, progress: Progress) -> Selection:
    results = _ranked(lineup, _vote(lineup.candidates, traits, folds, threads, progress), folds)
    if not results:
        raise DataError(
            f"No measure is left: {len(lineup.skipped)} cannot run on this data, and {len(lineup.excluded)} "
            f"lack a required property.{by_reason(lineup.skipped | lineup.excluded)}"
        )
    credits = results[0].credits[folds.positions[folds.queries]]
    # The best of many looks better than it is, so its interval is corrected for all of them.
    floor, _ = scores.score_interval(credits, folds.label[folds.queries], len(results))
    return Selection(
        results,
        beats_chance=floor > 1 / len(folds.names),
        skipped=lineup.skipped,
        excluded=lineup.excluded,
        data=str(traits),
        classes=dict(zip(folds.names, folds.sizes.sum(axis=0).tolist(), strict=True)),
        rare=folds.rare,
        unlabelled=folds.unlabelled,
        k=folds.k,
        folds=folds.scattered(folds.fold, slice(None), -1),
    )


def _vote(
    candidates: Sequence[Candidate], traits: DataTraits, folds: Folds, threads: int, progress: Progress
) -> dict[Trial, Outcome]:
    # Only a candidate that is tuned needs the inner loop of the cross-validation.
    shifts = {trial: folds.count if one.trials[1:] else 1 for one in candidates for trial in one.trials}
    n_queries, done = len(folds.queries), 0
    what = f"The votes of {n_queries:,} rows under {len(shifts):,} measures"
    advice = "Predict fewer rows with per_class= (--per-class)."
    require_memory(4 * n_queries * sum(shifts.values()), what, advice)

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, n_queries * len(shifts))

    counted = {trial: count for trial, count in shifts.items() if traits.is_counted(trial.measure)}
    outcomes = by_cells(counted, folds, threads, advance) if counted else {}
    for trial in (trial for trial in shifts if trial not in counted):
        # Other engines add in other orders, and so might break ties otherwise than a search does.
        engine = "auto" if traits.domain == "binary" and not needs_fit(trial.measure) else AS_WRITTEN
        outcomes[trial] = by_blocks(trial.measure, shifts[trial], folds, engine, threads, advance)
        advance(n_queries * len(outcomes) - done)
    return outcomes


def _ranked(lineup: Lineup, outcomes: Mapping[Trial, Outcome], folds: Folds) -> tuple[Result, ...]:
    """The candidates that failed go to `lineup.skipped`."""
    label, scored = folds.label[folds.queries], []
    for candidate in lineup.candidates:
        ran = {trial: found for trial in candidate.trials if isinstance(found := outcomes[trial], np.ndarray)}
        if ran:
            scored.append((candidate, *scores.tune(ran, folds)))
        else:
            cause = str(outcomes[candidate.trials[0]])
            lineup.skipped |= dict.fromkeys((candidate.name, *candidate.equivalent), cause)
    # Of equal scores, one that needed no tuning comes first.
    scored.sort(key=lambda row: (-scores.balanced(row[-1], label), len(row[0].trials) > 1))
    return tuple(
        Result(
            candidate.name,
            final.measure,
            final.parameters,
            scores.balanced(credits, label),
            scores.score_interval(credits, label),
            scores.gap_interval(scored[0][-1], credits, label, len(scored) - 1) if place else (0, 0),
            candidate.equivalent,
            tuple(trial.measure for trial in by_fold),
            folds.scattered(credits, folds.queries, np.nan),
        )
        for place, (candidate, final, by_fold, credits) in enumerate(scored)
    )
