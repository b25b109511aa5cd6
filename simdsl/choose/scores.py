"""From the queries' credits to scores, tuned parameters and intervals."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np

from simdsl.choose.candidates import Trial
from simdsl.choose.folds import Folds
from simdsl.choose.votes import Credits
from simdsl.runtime.array_types import Floats, Indices

CONFIDENCE = 0.95
# Rows that are each other's neighbours tend to be right or wrong together. Under shuffled labels, that
# raises a score's variance by up to about this factor.
_DEPENDENCE = 1.7


def balanced(credits: Any, label: Indices) -> float:
    """Balanced accuracy: the mean of the classes' mean credits. It is rounded, so that equal scores tie."""
    if not len(label):
        return 0
    sizes = np.bincount(label)
    return round(float(np.mean(np.bincount(label, credits)[sizes > 0] / sizes[sizes > 0])), 12)


def tune(trials: Mapping[Trial, Credits], folds: Folds) -> tuple[Trial, list[Trial], Credits]:
    """Nested cross-validation: the best trial, the best without each fold, and what these earn on it."""
    fold, label = folds.fold[folds.queries], folds.label[folds.queries]

    def best(shifts: Indices | int, rows: Indices | slice) -> Trial:
        if len(trials) == 1:  # It may have no credits but for shift 0.
            return next(iter(trials))
        return max(trials, key=lambda trial: balanced(trials[trial][shifts, rows], label[rows]))

    chosen, credits = [], np.empty(len(fold), np.float32)
    for held_out in range(folds.count):
        others = np.flatnonzero(fold != held_out)
        chosen.append(best((held_out - fold[others]) % folds.count, others))
        credits[fold == held_out] = trials[chosen[-1]][0, fold == held_out]
    return best(0, slice(None)), chosen, credits


def score_interval(credits: Credits, label: Indices, scores: int = 1) -> tuple[float, float]:
    """With Bonferroni's correction for that many scores."""
    return _interval(credits.astype(np.float64), label, (0, 1), 2, scores)


def gap_interval(best: Credits, credits: Credits, label: Indices, rivals: int) -> tuple[float, float]:
    """Of the paired difference from the best, with Bonferroni's correction for the rivals."""
    return _interval(best.astype(np.float64) - credits, label, (-1, 1), 1, rivals)


def _interval(
    values: Floats, label: Indices, ends: tuple[int, int], pseudo: int, comparisons: int
) -> tuple[float, float]:
    """A normal interval of the balanced mean.

    As in Agresti and Coull's, a few pseudo-observations at each end, shared among the classes, keep a small
    class whose queries all happen to agree from looking certain.
    """
    sizes = np.bincount(label)
    extra = pseudo / len(sizes)
    weights = sizes + 2 * extra
    means, squares = (
        (np.bincount(label, values**power) + extra * sum(end**power for end in ends)) / weights
        for power in (1, 2)
    )
    error = np.sqrt(_DEPENDENCE * np.sum((squares - means**2) / weights)) / len(sizes)
    reach = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / comparisons) * error
    centre, seen = means.mean(), balanced(values, label)
    return float(max(ends[0], min(centre - reach, seen))), float(min(ends[1], max(centre + reach, seen)))
