"""What `sd.select` finds, and how it is shown."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from simdsl.api.measure import Measure
from simdsl.choose.scores import CONFIDENCE
from simdsl.choose.votes import Credits
from simdsl.errors import FormulaError, did_you_mean, listed
from simdsl.present.wording import html_table
from simdsl.runtime.array_types import Indices

TOP = 10

_WIDTH, _MOST_EQUIVALENT = 100, 2


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    measure: Measure
    """With the parameters that do best on all rows, and not fitted."""
    parameters: Mapping[str, Any]
    """Those that were tuned."""
    score: float
    interval: tuple[float, float]
    behind: tuple[float, float]
    """The interval of the best score minus this one."""
    equivalent: tuple[str, ...]
    """The measures that were not run, as they are proved to give every query the same neighbours."""
    by_fold: tuple[Measure, ...] = field(repr=False)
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


@dataclass(frozen=True, eq=False, repr=False)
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
    def best(self) -> Measure:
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

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(map(_record, self)).set_index("name")

    def to_dict(self) -> dict[str, Any]:
        """As JSON holds it, without what is said of each row."""
        return {
            "formula": self.formula,
            "kind": self.best.kind,
            "data": self.data,
            "k": self.k,
            "folds": int(self.folds.max()) + 1,
            "chance": self.chance,
            "beats_chance": self.beats_chance,
            "classes": {str(name): size for name, size in self.classes.items()},
            "rare": list(map(str, self.rare)),
            "unlabelled": self.unlabelled,
            "results": list(map(_record, self)),
            "skipped": dict(self.skipped),
            "excluded": dict(self.excluded),
        }

    def to_text(self, top: int | None = TOP) -> str:
        """With `top=None`, every result, every member of its class, and every cause."""
        rows = self._rows(top)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        headline, *verdict = self._verdict()
        verdict, notes = (
            [textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines]
            for lines in (verdict, self._notes(top))
        )
        return "\n".join([headline, *verdict, "", *table, "", *notes])

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Sequence[str]) -> str:
            return "".join(f'<{tag} style="text-align: left">{escape(text)}</{tag}>' for text in texts)

        headline, *verdict = self._verdict()
        causes = tagged("li", [f"{name}: {cause}" for name, cause in self.skipped.items()])
        details = f"<details><summary>Why they were skipped</summary><ul>{causes}</ul></details>"
        return (
            f"<div><p><b>{escape(headline)}</b></p>{tagged('p', verdict)}"
            f"{html_table(self._rows(TOP))}{tagged('p', self._notes(TOP))}"
            f"{causes and details}</div>"
        )

    def _verdict(self) -> list[str]:
        others = len(self.ties) - 1
        lines = [f"Best: {self.formula}"]
        if Measure(self.best.text, self.best.values, library=self.best.library).kind != self.best.kind:
            lines.append(f'Use it with kind="{self.best.kind}" (--kind {self.best.kind}).')
        if self.best.undefined is not None:
            lines.append(
                f"Use it with undefined={self.best.undefined!r} (--undefined {self.best.undefined})."
            )
        if not self.beats_chance:
            lines.append("Its score is within noise of chance, so this data gives no ground for a choice.")
        elif others:
            lines.append(
                f"Within noise of it: {others} of the {len(self) - 1} others. Any of them may be the best."
            )
        elif len(self) > 1:
            lines.append("It is ahead of every other by more than noise.")
        return lines

    def _rows(self, top: int | None) -> list[list[str]]:
        rows = [["Measure", "Score", f"{CONFIDENCE:.0%} interval", "Behind the best", "", "Same neighbours"]]
        for result in self.results[:top]:
            is_best = result is self.results[0]
            rows.append(
                [
                    result.label,
                    f"{result.score:.3f}",
                    "{:.3f} to {:.3f}".format(*result.interval),
                    "" if is_best else "{:+.3f} to {:+.3f}".format(*result.behind),
                    "best" if is_best else "tie" if result.tied else "worse",
                    _listed(result.equivalent, top and _MOST_EQUIVALENT),
                ]
            )
        return rows

    def _notes(self, top: int | None) -> list[str]:
        rows, asked = sum(self.classes.values()), int(np.isfinite(self.results[0].credits).sum())
        notes = []
        if top is not None and len(self) > top:
            notes.append(f"{len(self) - top} more are ranked: see to_frame() (--all).")
        sample = f"{asked:,} of {rows:,}" if asked < rows else f"{rows:,}"
        notes.append(
            f"The score is the balanced accuracy of a vote among the {self.k} nearest, over "
            f"{self.folds.max() + 1} folds of {sample} rows of {self.data} in {len(self.classes):,} classes. "
            f"Chance is {self.chance:.3f}."
        )
        if self.rare:
            names = _listed([repr(name) for name in self.rare], top)
            notes.append(f"Classes left out, as no other fold holds them: {names}.")
        if self.unlabelled:
            notes.append(f"Rows left out, as they have no class: {self.unlabelled:,}.")
        if self.excluded:
            notes.append(f"Not proved to have what is required: {_listed(list(self.excluded), top)}.")
        if self.skipped and top is None:
            notes += [f"Skipped {name}: {cause}" for name, cause in self.skipped.items()]
        elif self.skipped:
            [(cause, _)] = Counter(self.skipped.values()).most_common(1)
            example = next(name for name in self.skipped if self.skipped[name] == cause)
            notes.append(f"Skipped, with the causes in skipped (--all): {_listed(list(self.skipped), TOP)}.")
            notes.append(f"For {example}: {cause}")
        return notes


def _listed(names: Sequence[str], most: int | None) -> str:
    return listed(names, most or len(names))


def _record(result: Result) -> dict[str, Any]:
    numbers = result.score, *result.interval, *result.behind
    return {
        "name": result.name,
        "formula": result.formula,
        "kind": result.measure.kind,
        **dict(zip(("score", "low", "high", "behind_low", "behind_high"), map(float, numbers), strict=True)),
        "tied": result.tied,
        "equivalent": list(result.equivalent),
    }
