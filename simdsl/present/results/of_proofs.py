"""What `prove`, `equivalent`, `check` and `range` return."""

from typing import Any

from simdsl.ir.sympy_text import format_plain
from simdsl.present.document import Block, Inline, Items, Listing, Phrase, Section, folded
from simdsl.present.render.json_values import json_object
from simdsl.present.results.dressing import Dressed
from simdsl.proofs import verdict
from simdsl.proofs.clock import OUT_OF_TIME


class Verdict(Dressed, verdict.Verdict):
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

    def _details(self, link: Inline) -> list[Block]:
        return [
            Phrase("aside", f"Scope: {self.scope}.") if self.scope else "",
            "" if self.link is None else ("Link: where the first is s, the second is ", link, "."),
            Items(self.steps, is_numbered=True),
            "Witness:" if self.example else "",
            Listing(self._code),
        ]

    def document(self) -> Section:
        return Section(Phrase("headline", self.headline), self._details(format_plain(self.link)))

    def folded(self) -> Section:
        return folded(self.status, self._statement, self._details(self.link))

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
            "status claim scope condition link timed_out reversed only_at_resolved_forms steps witness",
            condition=None if self.condition is None else format_plain(self.condition),
            link=None if self.link is None else format_plain(self.link),
            witness=witness,
        )


class Range(Dressed, verdict.Range):
    """Proved bounds on a measure, as SymPy numbers. It unpacks as `low, high`."""

    def document(self) -> str:
        return str(self)

    def folded(self) -> Section:
        return folded("range", str(self), [Items(self.steps, is_numbered=True)])

    def to_dict(self) -> dict[str, Any]:
        keys = "low high tight attained timed_out scope steps"
        return json_object(self, keys, low=format_plain(self.low), high=format_plain(self.high))
