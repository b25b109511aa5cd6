"""What `select` finds."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from simdsl.choose.votes import Credits
from simdsl.errors import FormulaError, did_you_mean
from simdsl.measures.definition import Definition
from simdsl.runtime.array_types import Indices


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
