"""The findings and what follows from them, as text, HTML, LaTeX and JSON."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from json import dumps
from typing import Any, NamedTuple

import sympy

from simdsl.language.words import canonical
from simdsl.proofs.calculus.discrimination import Discrimination
from simdsl.proofs.explaining.conclusions import conclusions, warnings
from simdsl.proofs.explaining.findings import Findings
from simdsl.proofs.verdict import Range, Verdict
from simdsl.proofs.wording import Cell, html_table, listed, said, text_table, written

_LONGEST_SHOWN, _LONGEST_FORMULA = 12, 90
_VIEWED = "All below is of the formula alone, and need not hold through the view."
_ANSWERS = {"proved": "yes", "refuted": "no", "conditional": "depends", "unknown": "unknown"}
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
_TEX = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": "$<$",
    ">": "$>$",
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
        kind = self.kind or "measure"
        what = (
            "A transfer function" if is_bare else f"A {kind} on {self.scope.replace(' of every length', '')}"
        )
        span = (
            f", with values {'in ' * all(self.range.tight)}{self.range}"
            if self.range and _says_much(self.range)
            else ""
        )
        origin = f" From {self.entry.origin}." if self.entry and self.entry.origin else ""
        aliases = self.entry.aliases if self.entry else ()
        inside = ""
        if self.viewed:
            whole, *views = self.viewed
            inside = f"{whole} is this formula, seen through {listed(views)}. {_VIEWED} "
        return f"{inside}{what}{span}.{origin}" + f" Also called {listed(aliases)}." * bool(aliases)

    def sections(self, *, steps: bool = False) -> list[Section]:
        """With `steps`, the argument for each verdict follows."""
        known, places, shape = self.identification, self.singularities, self.discrimination
        matches = (
            [row for row in known.rows if not (self.entry and row[0].split("(")[0] == self.entry.name)]
            if known
            else []
        )
        sections = [
            Section("What follows", self.conclusions),
            Section("Warnings", self.warnings),
            Section("Note", [self.entry.note] if self.entry and self.entry.note else []),
            Section("Properties", rows=list(self._property_rows())),
            Section(
                "Catalogue",
                known.remarks if known and known.undecided else [],
                matches if matches[1:] else [],
                True,
            ),
            Section("Indeterminate forms", rows=places.rows if places else [], has_heading=True),
            Section("Discrimination", rows=shape.rows if shape and self._has_shape(shape) else []),
            Section("Not found", [f"No answer for: {listed(self.unfinished)}."] * bool(self.unfinished)),
            *(self._arguments() if steps else ()),
        ]
        return [section for section in sections if section.sentences or section.rows]

    def _has_shape(self, shape: Discrimination) -> bool:
        """A distance says nothing as a function of itself, nor do slopes in reductions that move together."""
        return self.domain == "binary" or bool(shape.profile != shape.variable)

    def _label(self, name: str) -> str:
        return _LABELS.get(name, name).format(self.distance).removeprefix("S is a ")

    def _property_rows(self) -> Iterator[tuple[str, str, str]]:
        for name, verdict in self.properties.items():
            yield self._label(name), _ANSWERS[verdict.status], _detail(verdict)

    def _arguments(self) -> Iterator[Section]:
        matches = self.identification.matches if self.identification else ()
        for verdict in (*self.properties.values(), *(match.verdict for match in matches)):
            witness = verdict.example.assignments() if verdict.example else []
            yield Section(verdict.headline, [*verdict.steps, *["; ".join(witness)] * bool(witness)])
        if self.range:
            yield Section(f"Range: {self.range}", self.range.steps)
        for place in (*(self.singularities or ()), *filter(None, [self.far])):
            yield Section(f"At {place.place}: {said(place.value)}", [line.strip() for line in place.steps])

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
            lines += [f"  {line}" for line in text_table(section.rows, width - 2)]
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
                lines += [rf"\begin{{tabular}}{{{columns}}}", *table, r"\end{tabular}"]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return {"conclusions": self.conclusions, "warnings": self.warnings, **super().to_dict()}

    def to_json(self) -> str:
        return dumps(self.to_dict(), indent=2, ensure_ascii=False)


def _says_much(span: Range) -> bool:
    return any(span.tight) or any(end.is_finite for end in span)


def _detail(verdict: Verdict) -> str:
    if verdict.status == "conditional":
        return f"exactly when {said(verdict.condition)}"
    if not (example := verdict.example):
        return ""
    where = "fails only at 0/0:" if verdict.only_at_resolved_forms else "fails for"
    if len(example.names) > 4 or example.length > _LONGEST_SHOWN:
        return f"{where} {len(example.names)} vectors of length {example.length:,}"
    is_binary = example.length > 1 and "0/1" in verdict.scope
    vectors = (
        "".join(map(str, own)) if is_binary else f"({','.join(map(str, own))})" for own in example.vectors
    )
    values = [*zip(example.names, vectors, strict=True), *example.parameters.items()]
    return f"{where} {' '.join(f'{name}={value}' for name, value in values)}"


def _wrapped(text: str, first: str, rest: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def _tex(cell: Cell) -> str:
    if isinstance(cell, sympy.Basic):
        return f"${sympy.latex(cell)}$"
    text = re.sub(r"[\\^~<>{}$&#_%]", lambda found: _TEX.get(found[0], f"\\{found[0]}"), written(cell))
    return re.sub("[α-ωΑ-Ω]", lambda found: f"${sympy.latex(sympy.Symbol(canonical(found[0])))}$", text)
