"""What `select` returns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simdsl.analysis.kinds import kind_of
from simdsl.choose import selection
from simdsl.choose.scores import CONFIDENCE
from simdsl.errors import listed
from simdsl.measures.definition import Definition
from simdsl.present.document import Items, Phrase, Section, Table
from simdsl.present.render.json_values import json_object
from simdsl.present.render.plain_text import format_text
from simdsl.present.results.dressing import Dressed

_TOP, _MOST_EQUIVALENT = 10, 2


class Selection(Dressed, selection.Selection):
    """The measures that `select` ranked, from the best."""

    _WIDTH = 100

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(map(_record, self)).set_index("name")

    def to_dict(self) -> dict[str, Any]:
        """As JSON holds it, without what is known of each row."""
        return json_object(
            self,
            "formula kind data k folds chance beats_chance classes rare unlabelled results skipped excluded",
            kind=kind_of(self.best),
            folds=self.folds.max() + 1,
            classes={str(name): size for name, size in self.classes.items()},
            rare=list(map(str, self.rare)),
            results=list(map(_record, self)),
        )

    def to_text(self, top: int | None = _TOP) -> str:
        """With `top=None`, every result, every member of its class, and every cause."""
        return format_text(self.document(top), self._WIDTH)

    def document(self, top: int | None = _TOP) -> Section:
        causes = [f"{name}: {cause}" for name, cause in self.skipped.items()]
        why = Section("Why they were skipped", [Items(causes)], "folded") if causes else ""
        table, notes = Section("", [self._table(top)]), Section("", list(self._notes(top)))
        return Section("", [Phrase("headline", f"Best: {self.formula}"), *self._advice(), table, notes, why])

    def _advice(self) -> Iterator[str]:
        best, others = self.best, len(self.ties) - 1
        if kind_of(Definition(best.text, best.values, library=best.library)) != kind_of(best):
            yield f'Use it with kind="{kind_of(best)}" (--kind {kind_of(best)}).'
        if best.undefined is not None:
            yield f"Use it with undefined={best.undefined!r} (--undefined {best.undefined})."
        if not self.beats_chance:
            yield "Its score is within noise of chance, so this data gives no ground for a choice."
        elif others:
            yield f"Within noise of it: {others} of the {len(self) - 1} others. Any of them may be the best."
        elif len(self) > 1:
            yield "It is ahead of every other by more than noise."

    def _table(self, top: int | None) -> Table:
        heading = ["Measure", "Score", f"{CONFIDENCE:.0%} interval", "Behind the best", "", "Same neighbours"]
        rows = [
            (
                result.label,
                f"{result.score:.3f}",
                "{:.3f} to {:.3f}".format(*result.interval),
                "" if place == 0 else "{:+.3f} to {:+.3f}".format(*result.behind),
                "best" if place == 0 else "tie" if result.tied else "worse",
                _format_names(result.equivalent, top and _MOST_EQUIVALENT),
            )
            for place, result in enumerate(self.results[:top])
        ]
        return Table(rows, heading, wraps=False)

    def _notes(self, top: int | None) -> Iterator[str]:
        rows, asked = sum(self.classes.values()), int(np.isfinite(self.results[0].credits).sum())
        if top is not None and len(self) > top:
            yield f"{len(self) - top} more are ranked: see to_frame() (--all)."
        sample = f"{asked:,} of {rows:,}" if asked < rows else f"{rows:,}"
        yield (
            f"The score is the balanced accuracy of a vote among the {self.k} nearest, over "
            f"{self.folds.max() + 1} folds of {sample} rows of {self.data} in {len(self.classes):,} classes. "
            f"Chance is {self.chance:.3f}."
        )
        if self.rare:
            names = _format_names(list(map(repr, self.rare)), top)
            yield f"Classes left out, as no other fold holds them: {names}."
        if self.unlabelled:
            yield f"Rows left out, as they have no class: {self.unlabelled:,}."
        if self.excluded:
            yield f"Not proved to have what is required: {_format_names(list(self.excluded), top)}."
        if top is None:
            yield from (f"Skipped {name}: {cause}" for name, cause in self.skipped.items())
        elif self.skipped:
            [(cause, _)] = Counter(self.skipped.values()).most_common(1)
            example = next(name for name in self.skipped if self.skipped[name] == cause)
            yield f"Skipped, with the causes in skipped (--all): {listed(list(self.skipped), _TOP)}."
            yield f"For {example}: {cause}"


def _format_names(names: Sequence[str], most: int | None) -> str:
    return listed(names, most or len(names))


def _record(result: selection.Result) -> dict[str, Any]:
    low, high, behind_low, behind_high = map(float, (*result.interval, *result.behind))
    ends = {"low": low, "high": high, "behind_low": behind_low, "behind_high": behind_high}
    keys = "name formula kind score low high behind_low behind_high tied equivalent"
    return json_object(result, keys, kind=kind_of(result.measure), **ends)
