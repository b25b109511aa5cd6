"""What `prove`, `equivalent`, `check` and `range` return."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from simdsl.checker.certificate import verify
from simdsl.ir.sympy_text import format_plain
from simdsl.present.document import Block, Inline, Items, Listing, Phrase, Section, folded
from simdsl.present.render.html import format_html
from simdsl.present.render.json_values import json_object
from simdsl.present.render.latex import format_latex
from simdsl.present.render.plain_text import format_text
from simdsl.present.results.dressing import Dressed
from simdsl.present.results.of_certificates import hole_blocks, proof_blocks
from simdsl.proofs import verdict
from simdsl.proofs.clock import OUT_OF_TIME


class _Proved:
    """With `steps`, the complete proof stands in for its short form."""

    def document(self, *, steps: bool = False) -> Block:
        raise NotImplementedError

    def to_text(self, *, width: int | None = None, steps: bool = False) -> str:
        return format_text(self.document(steps=steps), width)

    def to_latex(self, *, steps: bool = True) -> str:
        """A fragment for a document that loads amsmath."""
        return format_latex(self.document(steps=steps))

    def to_html(self, *, steps: bool = True) -> str:
        """A fragment, with MathML."""
        return format_html(self.document(steps=steps), is_page=True)


def _argument(
    answer: verdict.Verdict | verdict.Range, steps: bool, left_out: Sequence[str] = ()
) -> list[Block]:
    if not (steps and answer.certificate):
        return [Items(answer.steps, is_numbered=True), *hole_blocks(answer.holes)]
    return [*proof_blocks(verify(answer.certificate), left_out), *hole_blocks(answer.holes, steps=True)]


class Verdict(_Proved, Dressed, verdict.Verdict):
    """The answer to a claim. It prints with `steps`: its argument, or what was tried."""

    @property
    def headline(self) -> str:
        status = self.status.capitalize()
        return f"{status}: {self._statement}" if self._statement else status

    @property
    def _statement(self) -> str:
        if self.status == "conditional":
            return f"{self.claim}, exactly when {format_plain(self.condition)}"
        if self.timed_out and not self.is_decided:
            return f"{self.claim} (it {OUT_OF_TIME})"
        if self.reversed:
            return f"{self.claim} (the orders are exactly opposite)"
        if self.only_at_resolved_forms:
            return f"{self.claim} (it fails only at resolved forms)"
        return self.claim

    @property
    def _code(self) -> list[str]:
        return list(self.calls or self.example.assignments()) if self.example else []

    def _details(self, link: Inline, *, steps: bool = False) -> list[Block]:
        return [
            Phrase("aside", f"Scope: {self.scope}.") if self.scope else "",
            "" if self.link is None else ("Link: where the first is s, the second is ", link, "."),
            *(self.notes if steps and self.certificate else ()),
            *self.argument(steps=steps),
            "Witness:" if self.example else "",
            Listing(self._code),
        ]

    def argument(self, *, steps: bool) -> list[Block]:
        """A match with opposite orders is shown as proved, and then needs no refutation."""
        return _argument(self, steps, ["fails"] if self.status == "proved" else [])

    def document(self, *, steps: bool = False) -> Section:
        return Section(Phrase("headline", self.headline), self._details(format_plain(self.link), steps=steps))

    def folded(self, *, steps: bool = False) -> Section:
        """It stands among verdicts on other formulas, so a complete proof goes without the story's S."""
        shown = replace(self, notes=()) if steps and self.certificate else self
        return folded(self.status, self._statement, shown._details(self.link, steps=steps))

    def to_dict(self) -> dict[str, Any]:
        """The verdict as JSON holds it. Fractions and formulas are text."""
        witness = self.example and json_object(
            self.example,
            "runs parameters code shows_in_floats",
            runs=[{"entries": entries, "times": times} for entries, times in self.example.runs],
            code="\n".join(self._code),
        )
        return json_object(
            self,
            "status claim scope condition link timed_out reversed only_at_resolved_forms steps witness holes",
            condition=None if self.condition is None else format_plain(self.condition),
            link=None if self.link is None else format_plain(self.link),
            witness=witness,
        )


class Range(_Proved, Dressed, verdict.Range):
    """Proved bounds on a measure, as SymPy numbers. It unpacks as `low, high`."""

    def argument(self, *, steps: bool) -> list[Block]:
        return _argument(self, steps)

    def document(self, *, steps: bool = False) -> Block:
        return (
            Section(Phrase("headline", f"Range: {self}"), self.argument(steps=True)) if steps else str(self)
        )

    def folded(self, *, steps: bool = False) -> Section:
        return folded("range", str(self), self.argument(steps=steps))

    def to_dict(self) -> dict[str, Any]:
        keys = "low high tight attained timed_out scope steps holes"
        return json_object(self, keys, low=format_plain(self.low), high=format_plain(self.high))
