"""What `identify` and `explain` return."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import sympy

from simdsl.analysis.explanation import Findings
from simdsl.analysis.rank_classes import identity
from simdsl.entries.property_rows import ROOT
from simdsl.errors import listed
from simdsl.ir.sympy_text import format_expr
from simdsl.present.document import Equation, Items, Phrase, Section, Table, abridged, legible_formula
from simdsl.present.render.html import format_html, format_page
from simdsl.present.render.json_values import json_object
from simdsl.present.render.latex import format_latex
from simdsl.present.render.plain_text import format_text
from simdsl.present.results.conclusions import RELATIONS, conclusions, warnings
from simdsl.present.results.dressing import Dressed
from simdsl.present.results.meanings import format_example
from simdsl.present.results.of_calculus import Discrimination, Limit, Singularities
from simdsl.present.results.of_proofs import Range, Verdict
from simdsl.proofs.clock import OUT_OF_TIME

_LONGEST_FORMULA, _LONGEST_LINK = 90, 50
_ORDERS = {"equal": "equal", "equivalent": "same order", "reversed": "opposite order"}
_ANSWERS = {"proved": "yes", "refuted": "no", "conditional": "depends", "unknown": "unknown"}
_JSON_KEYS = """conclusions warnings text formula kind domain scope entry latex identification range
    properties where_defined distance singularities far discrimination severity saturation gap reads viewed
    inside unfinished timed_out kind_is_guessed"""


class Identification(Dressed, identity.Identification):
    """The proved matches, by name."""

    def table(self) -> Table:
        """Without the columns that are empty."""
        rows = [
            (m.name, words, "" if m.link is None else abridged(m.link, _LONGEST_LINK), m.caveat)
            for relation, words in _ORDERS.items()
            for m in self.matches
            if m.relation == relation
        ]
        used = [any(cell != "" for cell in column) for column in zip(*rows, strict=True)]
        heading = ("entry", "relation", "its value, where this is s", "holds")
        return Table([list(compress(row, used)) for row in rows], list(compress(heading, used)))

    @property
    def remarks(self) -> list[str]:
        remarks = [] if self.matches else ["No entry is proved to equal it or to rank as it does."]
        if self.undecided:
            outcome = f"the proofs {OUT_OF_TIME}" if self.timed_out else "not proved"
            remarks.append(f"Alike on a sample, but {outcome}: {listed(self.undecided)}.")
        return remarks

    def document(self) -> Section:
        return Section("", [self.table(), *self.remarks])

    def to_dict(self) -> dict[str, Any]:
        keys = "name relation verdict domain defined_only is_narrowed kind narrower"
        matches = [json_object(match, keys) for match in self.matches]
        return json_object(self, "matches undecided timed_out", matches=matches)


class Explanation(Dressed, Findings):
    """All that is known of a measure. It prints as a summary, and each verdict in it prints its argument."""

    _WIDTH = 100

    identification: Identification | None
    range: Range | None
    properties: Mapping[str, Verdict]
    singularities: Singularities | None
    far: Limit | None
    discrimination: Discrimination | None

    @property
    def conclusions(self) -> list[str]:
        return conclusions(self)

    @property
    def warnings(self) -> list[str]:
        return warnings(self)

    @property
    def title(self) -> str:
        is_same = re.sub(r"[ *]", "", self.text) == re.sub(r"[ *]", "", self.formula)
        is_long = len(self.formula) > _LONGEST_FORMULA
        return self.text if is_same or is_long else f"{self.text} = {self.formula}"

    @property
    def summary(self) -> str:
        what = f"A {self.kind or 'measure'} on {self.setting.vectors}"
        if self.discrimination.is_bare if self.discrimination else not self.reads:
            what = "A transfer function"
        if self.range and all(self.range.tight):
            what += f", with values in {self.range}"
        elif self.range and any(end.is_finite for end in self.range):
            what += f", with values {self.range}"
        sentences = [what]
        if self.setting.restrictions:
            sentences.append(f"All below assumes {', '.join(self.setting.restrictions)}")
        if self.entry and self.entry.origin:
            sentences.append(f"From {self.entry.origin}")
        if self.entry and self.entry.aliases:
            sentences.append(f"Also called {listed(self.entry.aliases)}")
        return " ".join(f"{sentence}." for sentence in sentences)

    def to_text(self, *, width: int = _WIDTH, steps: bool = False) -> str:
        """Lines that are not indented are headings. With `steps`, the argument for each verdict follows."""
        return format_text(self.document(steps=steps), width)

    def _repr_html_(self) -> str:
        sections = [*self.sections(), self._folded_arguments()]
        return format_html(Section(Phrase("code", self.title), [self.summary, *sections]))

    def to_latex(self, *, steps: bool = False) -> str:
        """A fragment for a document that loads amsmath."""
        return format_latex(self._typeset(self.sections(steps=steps)))

    def to_html(self, path: str | os.PathLike[str] | None = None, *, steps: bool = False) -> str:
        """A report in one page, which is also written to `path`. With `steps`, its proofs are complete."""
        from simdsl.present.plots.gallery import illustrations

        sections = self.sections()
        after_warnings = sum(section.role in ("lead", "warning") for section in sections)
        sections.insert(after_warnings, illustrations(self))
        return format_page(self._typeset([*sections, self._folded_arguments(steps=steps)]), self.text, path)

    def plot(self, ax: Any = None) -> Any:
        """Its profile; or, if it has none, its unit circle or its neighbourhood. It returns the axes."""
        from simdsl.present.plots.gallery import pictures

        return pictures(self, 1)[0].on(ax)

    def to_dict(self) -> dict[str, Any]:
        saturation = [{**flat._asdict(), "value": repr(flat.value)} for flat in self.saturation]
        return json_object(self, _JSON_KEYS, saturation=saturation, gap=self.gap and self.gap.assignments())

    def sections(self, *, steps: bool = False) -> list[Section]:
        known, places, shape = self._others(), self.singularities, self.discrimination
        note = self.entry and self.entry.note
        sections = [
            Section("What follows", [Items(self.conclusions)], "lead"),
            Section("Warnings", [Items(self.warnings)], "warning"),
            Section("Note", [Items([Phrase("prose", note)])] if note else []),
            Section("Properties", [Table(list(map(self._property_row, self.properties)))]),
            Section("Catalogue", [known.table(), Items(known.remarks if known.undecided else [])]),
            Section("Indeterminate forms", [places.document()] if places else []),
            Section("Discrimination", [shape.document()] if shape and self._is_telling(shape) else []),
            Section("Not found", [Items(list(self._omissions()))]),
            *(self._arguments() if steps else ()),
        ]
        return [section for section in sections if section.blocks]

    def document(self, *, steps: bool = False) -> Section:
        sections, hint = self.sections(steps=steps), "(a long formula: see --steps)"
        for table in (block for section in sections for block in section.blocks):
            if isinstance(table, Table) and not steps:
                table.rows = [[abridged(cell, _LONGEST_FORMULA, hint) for cell in row] for row in table.rows]
        return Section(self.title, [self.summary, *sections])

    def _typeset(self, sections: list[Section]) -> Section:
        equation = Equation(legible_formula(self.text, self.formula, self.entry), self.latex)
        return Section(Phrase("code", self.text), [equation, self.summary, *sections])

    def _others(self) -> Identification:
        known = Identification() if self.identification is None else self.identification
        return replace(known, matches=tuple(match for match in known.matches if not self.is_itself(match)))

    def _limits(self) -> list[Limit]:
        return [Limit.of(limit) for limit in (*(self.singularities or ()), self.far) if limit]

    def _omissions(self) -> Iterator[str]:
        if unanswered := [name for name in self.unfinished if name not in self.timed_out]:
            yield f"No answer for: {listed(unanswered)}."
        if self.timed_out:
            yield f"It {OUT_OF_TIME} for: {listed(self.timed_out)}. A longer timeout may settle more."

    def _is_telling(self, shape: Discrimination) -> bool:
        """A distance says nothing as a function of itself, nor do slopes that are the same everywhere."""
        if shape.interval is None and all(slope.is_number for slope in shape.gradient.values()):
            return False
        forms = [*shape.gradient.values(), shape.profile] if shape.interval else shape.gradient.values()
        if any(form.has(sympy.I, sympy.nan, sympy.zoo) for form in forms):
            return False
        return self.domain == "binary" or bool(shape.profile != shape.variable)

    def _property_row(self, name: str) -> tuple[str, str, str]:
        verdict, row = self.properties[name], self.rows[name.removeprefix(ROOT)]
        subject = self.distance if row.name == name else f"sqrt({self.distance})"
        label = row.label.replace("{}", subject)
        if subject == "S" and "{} is" in row.label:
            label = row.label.removeprefix("{} is ").removeprefix("a ")
        elif name == "maximal" and self.kind == "distance":
            label = "least at x = y"
        elif row.name == "triangle":  # It is asked only as a part of the metric above it.
            label = f"  {label}"
        detail = "where defined" if name in self.where_defined else _format_detail(verdict)
        return label, _ANSWERS[verdict.status], detail

    def _verdicts(self) -> Iterator[Verdict]:
        """A match is worded as what is proved of it: for opposite orders, its own verdict is a refutation."""
        yield from self.properties.values()
        for match in self._others().matches:
            claim = f"it {RELATIONS[match.relation]} {match.name}"
            claim += f" ({match.caveat})" if match.caveat else ""
            verdict = Verdict.of(match.verdict)
            yield replace(verdict, status="proved", claim=claim, reversed=False, only_at_resolved_forms=False)

    def _arguments(self) -> Iterator[Section]:
        """For media that cannot fold them."""
        for verdict in self._verdicts():
            witness = ["; ".join(verdict.example.assignments())] if verdict.example else []
            yield Section(verdict.headline, [*verdict.argument(steps=True), Items(witness)])
        if self.range:
            yield Section(f"Range: {self.range}", self.range.argument(steps=True))
        for limit in self._limits():
            yield Section(limit.headline, [Items([step.strip() for step in limit.steps])])

    def _folded_arguments(self, *, steps: bool = False) -> Section:
        answers: list[Verdict | Range] = [*self._verdicts(), *filter(None, [self.range])]
        proofs = [answer.folded(steps=steps) for answer in answers]
        return Section("Verdicts and their arguments", [*proofs, *(u.folded() for u in self._limits())])


def _format_detail(verdict: Verdict) -> str:
    if verdict.status == "conditional":
        return f"exactly when {format_expr(verdict.condition)}"
    late = OUT_OF_TIME if verdict.timed_out and not verdict.is_decided else ""
    if not (example := verdict.example):
        return late
    if verdict.status == "unknown":
        return f"{late or 'in general'}, but fails for {format_example(example)}"
    where = "fails only at limits, as for" if verdict.only_at_resolved_forms else "fails for"
    return f"{where} {format_example(example)}"
