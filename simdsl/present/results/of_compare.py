"""What `compare` returns."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from simdsl.analysis.kinds import kind_of
from simdsl.choose import comparison
from simdsl.choose.agreement import Disagreement
from simdsl.errors import listed
from simdsl.present.document import Inline, Items, Phrase, Section, Table, abridged, legible_formula
from simdsl.present.render.html import format_page
from simdsl.present.render.json_values import json_object
from simdsl.present.render.plain_text import format_text
from simdsl.present.results.comparison_conclusions import conclusions, relation_words
from simdsl.present.results.dressing import Dressed
from simdsl.present.results.of_proofs import Verdict
from simdsl.proofs.common.setting import Setting

_MOST_DISAGREEMENTS, _MOST_CLASSES_WITH_MARGINS, _LONGEST_LINK = 12, 6, 60
_JSON_KEYS = """measures conclusions classes skipped domain relations agreement agreement_interval k overlap
    overlap_interval severity disagreements blurred fitted source has_data n_rows n_queries seed is_exact"""


class Comparison(Dressed, comparison.Comparison):
    """Which measures are proved to rank alike, and how far the others agree on the data."""

    _WIDTH = 100

    @property
    def conclusions(self) -> list[str]:
        """What follows for the user, in plain sentences."""
        return conclusions(self)

    def to_text(self, *, width: int = _WIDTH) -> str:
        """Lines that are not indented are headings."""
        return format_text(self.document(), width)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """A report in one page, which is also written to `path`."""
        from simdsl.present.plots.gallery import illustrations

        formulas = []
        for name, measure in self.measures.items():
            formula = legible_formula(str(measure), str(measure.formula.tree), measure.formula.entry)
            formulas.append((Phrase("code", name), Phrase("formula", formula)))
        members = [member for group in self.classes for member in group.values()]
        proved: list[Any] = [*members, *self.relations, *self.severity]
        verdicts = [Verdict.of(part.verdict).folded() for part in proved if part.verdict is not None]
        lead, *tables = self._sections()
        sections = [lead, Section("Formulas", [Table(formulas)]), illustrations(self), *tables]
        sections.append(Section("Verdicts and their arguments", verdicts))
        title = f"{_format_count(len(self.measures), 'measure', 'measures')} compared"
        return format_page(Section(title, [f"On {self.source}.", *sections]), ", ".join(self.measures), path)

    def plot(self, ax: Any = None) -> Any:
        """The agreement as a heat map. It returns the axes."""
        from simdsl.present.plots.heat import agreement

        return agreement(self, ax=ax)

    def to_dict(self) -> dict[str, Any]:
        """As JSON holds it, without `scores`. Formulas and infinite values are text."""
        measures = {name: {"formula": str(m), "kind": kind_of(m)} for name, m in self.measures.items()}
        classes = [
            [json_object(member, "name link reversed verdict", name=name) for name, member in group.items()]
            for group in self.classes
        ]
        return json_object(self, _JSON_KEYS, measures=measures, classes=classes)

    def document(self) -> Section:
        measures = _format_count(len(self.measures), "measure", "measures")
        classes = _format_count(len(self.classes), "class", "classes")
        return Section(Phrase("headline", f"{measures} in {classes}, on {self.source}"), self._sections())

    def _sections(self) -> list[Section]:
        relations = [(pair.first, pair.second, relation_words(pair)[0]) for pair in self.relations]
        return [
            Section("What follows", [Items(self.conclusions)], "lead"),
            self._classes(),
            _tabled("Relations between classes", ("first", "second", "relation"), relations),
            *(self._on_data() if len(self.classes) > 1 else ()),
            self._severity(),
            Section("Left out", [Items([f"{name}: {reason}" for name, reason in self.skipped.items()])]),
        ]

    def _classes(self) -> Section:
        rows = []
        for place, group in enumerate(self.classes, 1):
            for name, member in group.items():
                link = "(not found)" if member.link is None else abridged(member.link, _LONGEST_LINK)
                number, kind = str(place) if name == group.first else "", str(kind_of(self.measures[name]))
                rows.append((number, name, kind, link if len(group) > 1 else ""))
        heading, remarks = ["class", "measure", "kind"], []
        if len(self.classes) < len(self.measures):
            heading.append("value, where the first is s")
            remarks.append(f"The classes are proved for {Setting(self.domain)}.")
        if self.fitted:
            remarks.append(f"Fitted on these rows: {listed(self.fitted)}.")
        return _tabled("Classes", heading, rows, *remarks)

    def _on_data(self) -> Iterator[Section]:
        sampled = f"From {self.n_queries:,} random queries (seed {self.seed}), with 95% intervals."
        yield self._triangle(
            "Agreement between classes",
            (self.agreement, *self.agreement_interval),
            "1 is the same order, 0 the opposite, and about 0.5 unrelated. "
            "A pair tied by just one costs half.",
            "Exact: every row is a query." if self.is_exact else sampled,
        )
        yield self._triangle(
            f"Overlap of the nearest neighbours, k = {self.k}",
            (self.overlap, *self.overlap_interval),
            "A query is not its own neighbour. Rows that tie for the last places share them equally.",
        )
        yield _tabled(
            "Largest disagreements",
            ("query", "row", "near for", "rank", "value", "far for", "rank", "value"),
            list(map(_disagreement_row, islice(_varied(self.disagreements), _MOST_DISAGREEMENTS))),
            f"Ranks run from 1 to {self.n_rows - 1:,}. Tied rows have the mean of their ranks.",
        )

    def _triangle(self, title: str, tables: Sequence[pd.DataFrame], *remarks: str) -> Section:
        """Columns go by the number of their class, as formulas are too long to head them."""
        firsts = [group.first for group in self.classes]
        mean, low, high = (table.loc[firsts, firsts].to_numpy() for table in tables)
        margins = np.maximum(mean - low, high - mean)
        has_margins = not self.is_exact and len(firsts) <= _MOST_CLASSES_WITH_MARGINS
        if not (self.is_exact or has_margins):
            remarks = (*remarks, f"The widest interval is ±{margins.max():.4f}.")
        cell = "{:.4f}±{:.4f}" if has_margins else "{:.4f}"
        rows = [[str(i + 1), name] for i, name in enumerate(firsts)]
        for i, j in np.ndindex(mean.shape):
            rows[i].append(cell.format(mean[i, j], margins[i, j]) if j < i else "")
        return _tabled(title, ("class", "measure", *map(str, range(1, len(firsts)))), rows, *remarks)

    def _severity(self) -> Section:
        rows = []
        for level in self.severity:
            is_distance = kind_of(self.measures[level.name]) == "distance"
            name = f"{level.name} (as 1 - D)" if is_distance else level.name
            needed = "" if level.needed is None else level.needed
            rows.append((name, f"{level.mean:.4f}", level.never_above or "", needed))
        heading = ["measure", "mean", "proved never above"]
        remarks = ["Measures whose values here lie in [0, 1], by their mean over pairs of different rows."]
        if any(level.needed is not None for level in self.severity):
            heading.append("needs for 1/2")
            remarks.append(
                "The last column is the share that two sets of one size need in common to score 1/2."
            )
        return _tabled("Severity, the most severe first", heading, rows, *remarks)


def _tabled(title: str, heading: Sequence[str], rows: Sequence[Sequence[Inline]], *remarks: str) -> Section:
    """Only the columns that have a heading are kept. Without rows, the remarks go too."""
    table = Table([row[: len(heading)] for row in rows], heading)
    return Section(title, [table, *(Phrase("aside", remark) for remark in remarks)] if rows else [])


def _varied(disagreements: Sequence[Disagreement]) -> Iterator[Disagreement]:
    """Each pair of rows once and, unless there are few measures, each order of two measures once."""
    seen: set[object] = set()
    for case in disagreements:
        marks: set[object] = {frozenset((case.query, case.row))}
        if len(disagreements) > _MOST_DISAGREEMENTS:
            marks.add((case.near, case.far))
        if seen.isdisjoint(marks):
            seen |= marks
            yield case


def _disagreement_row(case: Disagreement) -> tuple[str, ...]:
    near = case.near, f"{case.near_rank:,.1f}".removesuffix(".0"), f"{case.near_score:.4g}"
    far = case.far, f"{case.far_rank:,.1f}".removesuffix(".0"), f"{case.far_score:.4g}"
    return str(case.query), str(case.row), *near, *far


def _format_count(count: int, one: str, many: str) -> str:
    return f"{count} {many if count > 1 else one}"
