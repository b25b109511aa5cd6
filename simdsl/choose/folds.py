"""Rows with their classes, dealt into folds."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from simdsl.data.checks import refuse_masked
from simdsl.data.dataset import Dataset
from simdsl.errors import DataError, whole_number
from simdsl.runtime.array_types import Indices

DEFAULT_K = 5
# Tuning needs a fold to test on, one to tune on and one of neighbours, and takes a pass for each.
_LEAST_FOLDS, _MOST_FOLDS = 3, 20


@dataclass(frozen=True)
class Folds:
    """The rows that take part, sorted by fold and then by class.

    Nested cross-validation holds out two folds at a time. A *shift* names the second: the fold that many
    after the query's own. Shift 0 holds out the query's fold alone, and is the outer loop.
    """

    data: Dataset
    positions: Indices
    """Where each row is in the user's data."""
    n_given: int
    """The number of rows there, with those that take no part."""
    fold: Indices
    label: Indices
    names: tuple[Hashable, ...]
    queries: Indices
    """The rows whose class is predicted."""
    k: int
    rare: tuple[Hashable, ...]
    """The classes that were left out, as they lie in one fold."""
    unlabelled: int

    @cached_property
    def sizes(self) -> Indices:
        """The rows of each fold and class."""
        return np.asarray(pd.crosstab(self.fold, self.label))

    @property
    def count(self) -> int:
        return len(self.sizes)

    def scattered(self, values: Any, rows: Indices | slice, fill: Any) -> Any:
        """The values of these rows at their places in the user's data, and `fill` elsewhere."""
        whole = np.full(self.n_given, fill, values.dtype)
        whole[self.positions[rows]] = values
        return whole

    def training(self, fold: int, shift: int) -> Indices:
        return np.flatnonzero((self.fold != fold) & (self.fold != (fold + shift) % self.count))

    def training_sizes(self, fold: Any, shift: Any) -> Indices:
        """By class, along a last axis. The folds and shifts broadcast."""
        second = self.sizes[(fold + shift) % self.count] * (np.asarray(shift) > 0)[..., None]
        return np.asarray(self.sizes.sum(axis=0) - self.sizes[fold] - second)


def split_off(data: Dataset, labels: Any) -> tuple[Dataset, Any]:
    """The features, and a class for each row: from a column, matched by the rows' labels, or as they come."""
    if isinstance(labels, str | int):
        return data.drop([labels]), data.select([labels]).to_frame().iloc[:, 0]
    classes = _for_rows(data, labels, "classes")
    copies = _copies(data, classes, labels)
    return data.drop(copies) if copies else data, classes


def _copies(data: Dataset, classes: Any, labels: Any) -> list[Any]:
    """The columns that the classes were taken from, as in select(frame, frame["type"]).

    They would leak the target. A numeric column must also have its name, as a true feature may equal it.
    """
    given = labels.columns[0] if isinstance(labels, pd.DataFrame) else getattr(labels, "name", None)
    names = {data.column_name(j) for j in data.categories} | {given}.intersection(data.columns or ())
    known = pd.notna(classes := np.asarray(classes, object))

    def is_copy(name: Any) -> bool:
        cells = data.select([name]).to_frame().iloc[:, 0].to_numpy(object)[known]
        return bool(pd.notna(cells).all() and (cells == classes[known]).all())

    return list(filter(is_copy, names))


def _for_rows(data: Dataset, values: Any, what: str) -> Any:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, Mapping):
        return _matched(data, pd.Series(dict(values)), what)
    if isinstance(values, pd.Series) and data.labels is not None and tuple(values.index) != data.labels:
        is_unnamed = (
            values.index.equals(pd.RangeIndex(len(data))) and not values.index.isin(data.labels).all()
        )
        if not is_unnamed:
            return _matched(data, values, what)
    refuse_masked(f"The list of {what}", values)
    column = np.asarray(values, object)
    column = column[:, 0] if column.shape[1:] == (1,) else column
    if column.shape != (len(data),):
        found = f"{len(column):,}" if column.ndim == 1 else f"{type(values).__name__} of shape {column.shape}"
        raise DataError(f"The {len(data):,} rows need as many {what}, not {found}.")
    return column


def _matched(data: Dataset, values: pd.Series[Any], what: str) -> Any:
    values = values[~pd.MultiIndex.from_arrays([values.index.to_flat_index(), values]).duplicated()]
    if values.index.has_duplicates:
        name = values.index[values.index.duplicated()][0]
        raise DataError(f"The label {name!r} is given two different {what}.")
    rows = range(len(data)) if data.labels is None else data.labels
    matched = values.reindex(pd.Index(rows, tupleize_cols=False))
    if len(data) and matched.isna().all():
        others = f", which have labels such as {values.index[:1].tolist()[0]!r}" if len(values) else ""
        raise DataError(f"No label of the rows, such as {rows[0]!r}, is among those of the {what}{others}.")
    return matched


def deal(data: Dataset, labels: Any, folds: Any, k: int | None, per_class: int | None, seed: int) -> Folds:
    k = None if k is None else whole_number("k", k, 1)
    per_class = None if per_class is None else whole_number("per_class", per_class, 2)
    label, names = _codes(labels)
    shuffled = np.random.default_rng(whole_number("seed", seed, 0)).permutation(len(data))
    shuffled = shuffled[label[shuffled] >= 0]
    by_class = shuffled[np.argsort(label[shuffled], kind="stable")]
    fold = _folds(data, folds, by_class)

    spread = np.bincount(np.unique([label[by_class], fold[by_class]], axis=1)[0], minlength=len(names))
    rare = tuple(name for name, count in zip(names, spread, strict=True) if count < 2)
    kept = by_class[spread[label[by_class]] > 1]
    if len(names) - len(rare) < 2 or 2 * len(kept) < len(by_class):
        raise DataError(
            "Selection needs two classes or more that span two folds, and most rows in such classes. "
            f"Here that holds for {len(names) - len(rare):,} of {len(names):,} classes, and {len(kept):,} of "
            f"{len(by_class):,} rows. If the target is a measurement, cut it into ranges first."
        )
    if isinstance(folds, Integral):
        fold = _folds(data, folds, kept)
    rows = kept[np.lexsort((kept, label[kept], fold[kept]))]
    (used, label_of), (_, fold_of) = (np.unique(v[rows], return_inverse=True) for v in (label, fold))
    _check_count(fold_of.max() + 1)
    within_class = np.arange(len(kept)) - np.searchsorted(label[kept], label[kept])
    queries = np.flatnonzero(np.isin(rows, kept[within_class < (per_class or len(kept))]))
    return Folds(
        data.numbered()[rows],
        rows,
        len(data),
        fold_of,
        label_of,
        tuple(names[code] for code in used),
        queries,
        _neighbours(k, fold_of, label_of),
        rare,
        len(data) - len(by_class),
    )


def _codes(values: Any) -> tuple[Indices, list[Hashable]]:
    """-1 where a value is missing. Codes follow the values' texts, so the rows' order does not matter."""
    try:
        codes, found = pd.factorize(np.asarray(values, object))
    except TypeError as error:
        raise DataError(f"Classes and folds are named by texts or numbers: {error}.") from None
    names = [name.item() if isinstance(name, np.generic) else name for name in found]
    names = [int(name) if isinstance(name, float) and name.is_integer() else name for name in names]
    order = np.argsort([str(name) for name in names], kind="stable")
    return np.append(np.argsort(order), -1)[codes], [names[place] for place in order]


def _folds(data: Dataset, folds: Any, by_class: Indices) -> Indices:
    if np.ndim(folds) or isinstance(folds, Mapping):
        fold, _ = _codes(_for_rows(data, folds, "folds"))
        if len(lacking := by_class[fold[by_class] < 0]):
            raise DataError(f"No fold is given for {data.place(lacking.min())}.")
        return fold
    _check_count(folds)
    fold = np.full(len(data), -1)
    fold[by_class] = np.arange(len(by_class)) % folds
    return fold


def _check_count(count: Any) -> None:
    if not (isinstance(count, Integral) and _LEAST_FOLDS <= int(count) <= _MOST_FOLDS):
        raise DataError(f"There must be from {_LEAST_FOLDS} to {_MOST_FOLDS} folds, not {count}.")


def _neighbours(k: int | None, fold: Indices, label: Indices) -> int:
    fewest = len(fold) - int(np.bincount(fold).max())
    if k is None:
        # More neighbours than a typical class can offer would all but force a wrong vote.
        return int(np.clip(np.median(np.bincount(label)) * fewest // len(fold), 1, DEFAULT_K))
    if k >= fewest:
        raise DataError(f"k must be less than the {fewest:,} rows that a fold leaves as neighbours, not {k}.")
    return int(k)
