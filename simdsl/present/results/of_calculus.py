"""What `limit`, `singularities` and `discrimination` return."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from simdsl.analysis.calculus import discrimination, point_behaviour
from simdsl.analysis.calculus.shortening import with_n
from simdsl.errors import listed
from simdsl.ir.sympy_text import format_expr
from simdsl.present.document import Block, Inline, Listing, Phrase, Section, Table, folded
from simdsl.present.render.json_values import json_object
from simdsl.present.render.plain_text import format_text
from simdsl.present.results.dressing import Dressed
from simdsl.proofs.clock import OUT_OF_TIME


class Limit(Dressed, point_behaviour.Limit):
    """A formula's value at a point, and nearby. Whatever `where` does not name is held, and is not 0."""

    @property
    def headline(self) -> str:
        return f"At {self.place}: {format_expr(self.value)}"

    @property
    def nearby(self) -> str:
        """What happens near the point, in a few words."""
        if self.exists:
            assert self.bounds is not None
            limit = self.bounds[0]
            return "the true limit" if limit == self.value else f"the limit is {format_expr(limit)}"
        if self.exists_when is not None:
            return f"a limit exists exactly when {format_expr(self.exists_when)}"
        span = f"paths give {self._interval}" if self.bounds else ""
        if self.exists is False:
            ends = listed([format_expr(value) for _, value in self.paths[:2]])
            return f"no limit; {span or f'two paths give {ends}'}"
        return span or self._not_known

    @property
    def steps(self) -> list[str]:
        return format_text(Section("", list(self._argument()))).splitlines()

    @property
    def _interval(self) -> str:
        return f"[{', '.join(map(format_expr, self.bounds or ()))}]"

    @property
    def _not_known(self) -> str:
        return "not known whether a limit exists" + (f": it {OUT_OF_TIME}" if self.timed_out else "")

    def _argument(self) -> Iterator[Block]:
        yield self.reason
        if self.assumes:
            yield f"This assumes that {listed(self.assumes)}."
        if self.exists and self.bounds:
            yield f"The limit exists: every path tends to {format_expr(self.bounds[0])}."
        elif self.exists_when is not None:
            yield f"The limit exists exactly when {format_expr(self.exists_when)}."
        else:
            yield (
                "No limit exists, as paths disagree." if self.exists is False else f"It is {self._not_known}."
            )
            yield _values(self.paths)
            if self.bounds:
                yield f"Every path ends in {self._interval}."
        if self.exceptions:
            yield f"With other counts at 0, the value stays so exactly when {format_expr(self.condition)}."
            yield _values(self.exceptions)

    def document(self) -> Section:
        return Section(Phrase("headline", self.headline), list(self._argument()))

    def folded(self) -> Section:
        return folded("limit", self.headline, list(self._argument()))

    def to_dict(self) -> dict[str, Any]:
        return json_object(
            self,
            "where meaning value reason assumes timed_out "
            "exists exists_when bounds paths condition exceptions",
            value=format_expr(self.value),
            condition=format_expr(self.condition),
            paths=[{"path": words, "limit": format_expr(value)} for words, value in self.paths],
            exceptions=[{"where": where, "value": format_expr(value)} for where, value in self.exceptions],
        )


def _values(cases: Sequence[tuple[str, Any]]) -> Listing:
    return Listing([f"{case}: {format_expr(value)}" for case, value in cases])


class Singularities(Dressed, point_behaviour.Singularities):
    """The places where a formula, as written, divides by 0 or meets a pole, such as log(0)."""

    def document(self) -> Table | str:
        rows = [(limit.place, limit.value, Limit.of(limit).nearby) for limit in self]
        table = Table(rows, ("where", "value", "nearby"))
        return table if rows else "It never divides by 0 or takes the logarithm of 0."


class Discrimination(Dressed, discrimination.Discrimination):
    """SymPy forms over plain symbols. They are printed with n for a + b + c + d."""

    def document(self) -> Table:
        slopes: list[tuple[Inline, Inline]] = [(f"slope in {name}", u) for name, u in self._slopes.items()]
        if self.interval is None:
            return Table(slopes)
        start, end = map(format_expr, self.interval)
        rows: list[tuple[Inline, Inline]] = [(self.variable, f"{self.meaning}, from {start} to {end}")]
        if self.section:  # Only the slopes tell of the other tables.
            rows = [*slopes, *rows, ("section", self.section)]
        if self.second_angle is not None:
            rows.append((self.second_angle, "atan(c/b), which is pi/4 for the peaks"))
        rows += [("profile", self.profile), ("derivative", self.derivative)]
        first = "steepest on a grid at" if self.peaks_are_guessed else "steepest at"
        return Table(rows + [("and at" if place else first, peak) for place, peak in enumerate(self._peaks)])

    @property
    def _slopes(self) -> dict[str, Any]:
        return {name: with_n(slope) for name, slope in self.gradient.items()}

    @property
    def _peaks(self) -> list[Inline]:
        if self.peaks is None:
            if self.timed_out:
                return [f"unknown: it {OUT_OF_TIME}"]
            names = sorted(map(str, self.derivative.free_symbols - {self.variable, self.second_angle}))
            return [f"unknown: a grid needs a value for {listed(names)}" if names else "unknown"]
        return list(map(_legible, self.peaks)) or ["no point, as it is flat"]

    def to_dict(self) -> dict[str, Any]:
        forms = "variable profile derivative second_angle"
        keys = f"{forms} meaning section interval peaks peaks_are_guessed timed_out gradient"
        return json_object(self, keys, gradient=self._slopes, peaks=self.peaks and self._peaks)


def _legible(peak: Any) -> Any:
    """The root of a polynomial of high degree has no name in the language."""
    return peak.evalf(15) if peak.has(sympy.CRootOf) else peak
