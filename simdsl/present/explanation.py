"""The findings and what follows from them, as text, HTML, LaTeX and JSON."""

import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any, NamedTuple

import sympy

from simdsl.analysis.calculus.discrimination import Discrimination
from simdsl.analysis.explain.findings import Findings
from simdsl.errors import listed
from simdsl.ir.sympy_text import format_expr
from simdsl.present.conclusions import conclusions, shown, warnings
from simdsl.present.latex import latex_formula, latex_text
from simdsl.present.wording import Cell, html_table, text_table, written
from simdsl.proofs.clock import OUT_OF_TIME
from simdsl.proofs.verdict import Range, Verdict

_LONGEST_FORMULA = 90
_ANSWERS = {"proved": "yes", "refuted": "no", "conditional": "depends", "unknown": "unknown"}
_RELATIONS = {"equal": "equals", "equivalent": "ranks like", "reversed": "ranks in the opposite order to"}
_LABELS = {
    "positive": "never negative",
    "normalized": "within [0, 1]",
    "ignores_d": "ignores d",
    "psd": "valid kernel",
    "metric": "{} is a metric",
    "triangle": "  triangle inequality",
    "root_metric": "sqrt({}) is a metric",
    "root_triangle": "  triangle inequality",
}


class Section(NamedTuple):
    title: str
    sentences: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    has_heading: bool = False


@dataclass(frozen=True, repr=False)
class Explanation(Findings):
    """A record of findings. It prints as a summary, and each verdict in it prints its own argument."""

    @property
    def conclusions(self) -> list[str]:
        return conclusions(self)

    @property
    def warnings(self) -> list[str]:
        return warnings(self)

    @property
    def summary(self) -> str:
        is_bare = self.discrimination is not None and self.discrimination.meaning == "its argument"
        data, _, conditions = self.scope.replace(" of every length", "").partition(", ")
        what = "A transfer function" if is_bare else f"A {self.kind or 'measure'} on {data}"
        if not (self.reads or self.discrimination):
            what = "A transfer function"
        if self.range and _says_much(self.range):
            what += f", with values {'in ' * all(self.range.tight)}{self.range}"
        sentences = [what, conditions and f"All below assumes {conditions}"]
        if self.entry:
            aliases = listed(self.entry.aliases)
            sentences += [
                self.entry.origin and f"From {self.entry.origin}",
                aliases and f"Also called {aliases}",
            ]
        return " ".join(f"{sentence}." for sentence in sentences if sentence)

    def sections(self, *, steps: bool = False) -> list[Section]:
        """With `steps`, the argument for each verdict follows."""
        known, places, shape = self.identification, self.singularities, self.discrimination
        if known:
            known = replace(known, matches=tuple(own for own in known.matches if not self.is_itself(own)))
        sections = [
            Section("What follows", self.conclusions),
            Section("Warnings", self.warnings),
            Section("Note", [self.entry.note] if self.entry and self.entry.note else []),
            Section("Properties", rows=list(self._property_rows())),
            Section(
                "Catalogue",
                known.remarks if known is not None and known.undecided else [],
                known.rows if known else [],
                True,
            ),
            Section("Indeterminate forms", rows=places.rows if places else [], has_heading=True),
            Section("Discrimination", rows=shape.rows if shape and self._has_shape(shape) else []),
            Section("Not found", list(self._omissions())),
            *(self._arguments() if steps else ()),
        ]
        return [section for section in sections if section.sentences or section.rows]

    def _omissions(self) -> Iterator[str]:
        if unanswered := [name for name in self.unfinished if name not in self.timed_out]:
            yield f"No answer for: {listed(unanswered)}."
        if self.timed_out:
            yield f"It {OUT_OF_TIME} for: {listed(self.timed_out)}. A longer timeout may settle more."

    def _has_shape(self, shape: Discrimination) -> bool:
        """A distance says nothing as a function of itself, nor do slopes that are the same everywhere."""
        if shape.interval is None and all(slope.is_number for slope in shape.gradient.values()):
            return False
        forms = (*shape.gradient.values(), *[shape.profile] * bool(shape.interval))
        if any(form.has(sympy.I, sympy.nan, sympy.zoo) for form in forms):
            return False
        return self.domain == "binary" or bool(shape.profile != shape.variable)

    def _label(self, name: str) -> str:
        if name == "maximal" and self.kind == "distance":
            return "least at x = y"
        return _LABELS.get(name, name).format(self.distance).removeprefix("S is a ")

    def _property_rows(self) -> Iterator[tuple[str, str, str]]:
        for name, verdict in self.properties.items():
            yield (
                self._label(name),
                _ANSWERS[verdict.status],
                "where defined" if name in self.where_defined else _detail(verdict),
            )

    def _arguments(self) -> Iterator[Section]:
        matches = self.identification.matches if self.identification else ()
        headed = [(verdict.headline, verdict) for verdict in self.properties.values()]
        for match in (own for own in matches if not self.is_itself(own)):
            claim = f"Proved: it {_RELATIONS[match.relation]} {match.name}"
            headed.append((claim + f" ({match.caveat})" * bool(match.caveat), match.verdict))
        for headline, verdict in headed:
            witness = verdict.example.assignments() if verdict.example else []
            yield Section(headline, [*verdict.steps, *["; ".join(witness)] * bool(witness)])
        if self.range:
            yield Section(f"Range: {self.range}", self.range.steps)
        for place in (*(self.singularities or ()), *filter(None, [self.far])):
            yield Section(
                f"At {place.place}: {format_expr(place.value)}", [line.strip() for line in place.steps]
            )

    @property
    def title(self) -> str:
        is_same = re.sub(r"[ *]", "", self.text) == re.sub(r"[ *]", "", self.formula)
        return (
            self.text if is_same or len(self.formula) > _LONGEST_FORMULA else f"{self.text} = {self.formula}"
        )

    def to_text(self, *, width: int = 100, steps: bool = False) -> str:
        """Lines that are not indented are headings."""
        lines = [*_wrapped(self.title, "", "    ", width), *_wrapped(self.summary, "  ", "  ", width)]
        for section in self.sections(steps=steps):
            lines += ["", *_wrapped(section.title, "", "    ", width)]
            rows = section.rows if steps else [list(map(_abridged, row)) for row in section.rows]
            lines += [f"  {line}" for line in text_table(rows, width - 2)]
            lines += [line for own in section.sentences for line in _wrapped(own, "  - ", "    ", width)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        parts = [f"<h3><code>{escape(self.title)}</code></h3><p>{escape(self.summary)}</p>"]
        shown = len(self.sections())
        for place, (title, sentences, rows, has_heading) in enumerate(self.sections(steps=True)):
            parts.append("<details><summary>The arguments</summary>" * (place == shown))
            parts.append(f"<h4>{escape(title)}</h4>{html_table(rows, has_heading) if rows else ''}")
            parts.append(
                f"<ul>{''.join(f'<li>{escape(own)}</li>' for own in sentences)}</ul>" * bool(sentences)
            )
        return f"<div>{''.join(parts)}{'</details>' * (len(self.sections(steps=True)) > shown)}</div>"

    def to_latex(self, *, steps: bool = False) -> str:
        """A fragment for a document that loads amsmath."""
        lines = [rf"\subsection*{{{_tex(self.text)}}}", *([rf"\[ S = {self.latex} \]"] if self.latex else [])]
        lines.append(_tex(self.summary))
        for title, sentences, rows, has_heading in self.sections(steps=steps):
            lines += ["", rf"\subsubsection*{{{_tex(title)}}}"]
            if sentences:
                lines += [
                    r"\begin{itemize}",
                    *(rf"  \item{{}} {_tex(own)}" for own in sentences),
                    r"\end{itemize}",
                ]
            if rows:
                table = ["  " + " & ".join(map(_tex, row)) + r" \tabularnewline" for row in rows]
                table[1:1] = [r"  \hline"] * has_heading
                columns = "l" * (len(rows[0]) - 1) + f"p{{{1.3 / len(rows[0]):.2f}\\linewidth}}"
                lines += [rf"{{\renewcommand{{\arraystretch}}{{1.3}}\noindent\begin{{tabular}}{{{columns}}}"]
                lines += [*table, r"\end{tabular}}"]
        return "\n".join(lines)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """A report in one page, which is also written to `path`."""
        from simdsl.present.report import to_html

        return to_html(self, path)

    def plot(self, ax: Any = None) -> Any:
        """Its profile; or, if it has none, its unit circle or its neighbourhood. It returns the axes."""
        from simdsl.present.plots.gallery import pictures

        return next(pictures(self)).draw(ax=ax)

    def to_dict(self) -> dict[str, Any]:
        return {"conclusions": self.conclusions, "warnings": self.warnings, **super().to_dict()}


def _says_much(span: Range) -> bool:
    return all(span.tight) or any(end.is_finite for end in span)


def _detail(verdict: Verdict) -> str:
    if verdict.status == "conditional":
        return f"exactly when {format_expr(verdict.condition)}"
    late = OUT_OF_TIME if verdict.timed_out and not verdict.is_decided else ""
    if not (example := verdict.example):
        return late
    if verdict.status == "unknown":
        return f"{late or 'in general'}, but fails for {shown(example)}"
    where = "fails only at limits, as for" if verdict.only_at_resolved_forms else "fails for"
    return f"{where} {shown(example)}"


def _abridged(cell: Cell) -> Cell:
    is_long = not isinstance(cell, str) and len(format_expr(cell)) > _LONGEST_FORMULA
    return "(a long formula: see --steps)" if is_long else cell


def _wrapped(text: str, first: str, rest: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def _tex(cell: Cell) -> str:
    return f"${latex_formula(cell)}$" if isinstance(cell, sympy.Basic) else latex_text(written(cell))
