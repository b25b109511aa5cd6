"""What an analysis answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

from simdsl.checker.example import Exact, Example, Vector
from simdsl.errors import SimdslError
from simdsl.ir.sympy_text import format_plain
from simdsl.proofs.clock import OUT_OF_TIME

Status = Literal["proved", "refuted", "conditional", "unknown"]


@dataclass(frozen=True, repr=False)
class Verdict:
    """The answer to a claim. `steps` is its argument, or what was tried."""

    status: Status
    steps: tuple[str, ...] = ()
    example: Example | None = None
    """Where the claim fails. It was replayed exactly."""
    condition: Any = None
    """A SymPy condition on the parameters. A conditional claim is true exactly when it holds."""
    link: Any = None
    """The second measure as a SymPy function of the first, `s`, if one is proved."""
    reversed: bool = False
    """Whether two measures are proved to rank in opposite orders."""
    only_at_resolved_forms: bool = False
    """Whether the claim is proved to hold wherever its formulas are defined as written."""
    claim: str = ""
    scope: str = ""
    calls: tuple[str, ...] = ()
    """Python that shows the failure."""
    timed_out: bool = False
    """Whether the clock cut the work short. More time may then decide it, or add a link or a remark."""

    @property
    def witness(self) -> tuple[Vector, ...] | None:
        return self.example.vectors if self.example else None

    @property
    def is_decided(self) -> bool:
        return self.status != "unknown"

    def __bool__(self) -> bool:
        if self.status == "conditional":
            raise SimdslError(f"This is true exactly when {self._condition}. Test .status, or use assume=.")
        if self.status == "unknown":
            raise SimdslError("This verdict is unknown, so it is neither true nor false. Test .status.")
        return self.status == "proved"

    @property
    def headline(self) -> str:
        detail = ""
        if self.status == "conditional":
            detail = f", exactly when {self._condition}"
        elif self.timed_out and not self.is_decided:
            detail = f" (it {OUT_OF_TIME})"
        elif self.reversed:
            detail = " (the orders are exactly opposite)"
        elif self.only_at_resolved_forms:
            detail = " (it fails only at resolved forms)"
        return f"{self.status.capitalize()}: {self.claim}{detail}".removesuffix(": ")

    @property
    def _condition(self) -> str:
        return format_plain(self.condition)

    def _details(self) -> list[str]:
        link = f"Link: where the first is s, the second is {format_plain(self.link)}."
        return [f"Scope: {self.scope}."] * bool(self.scope) + [link] * (self.link is not None)

    def _code(self) -> list[str]:
        return list(self.calls or self.example.assignments()) if self.example else []

    def __repr__(self) -> str:
        steps = [f"{place}. {step}" for place, step in enumerate(self.steps, 1)]
        code = [f"  {line}" for line in self._code()]
        return "\n  ".join([self.headline, *self._details(), *steps, *["Witness:"] * bool(code), *code])

    def _repr_html_(self) -> str:
        details = "".join(f"<br>{escape(line)}" for line in self._details())
        steps = "".join(f"<li>{escape(step)}</li>" for step in self.steps)
        code = escape("\n".join(self._code()))
        witness = f"<pre>{code}</pre>" if code else ""
        return f"<div><p><b>{escape(self.headline)}</b>{details}</p><ol>{steps}</ol>{witness}</div>"

    def to_dict(self) -> dict[str, Any]:
        """The verdict as JSON holds it. Fractions and formulas are text."""
        witness: dict[str, Any] | None = None
        if self.example:
            runs = [{"entries": list(map(_json, entries)), "times": n} for entries, n in self.example.runs]
            parameters = {name: _json(value) for name, value in self.example.parameters.items()}
            witness = {"runs": runs, "parameters": parameters, "code": "\n".join(self._code())}
            witness["shows_in_floats"] = self.example.shows_in_floats
        return {
            "status": self.status,
            "claim": self.claim,
            "scope": self.scope,
            "condition": None if self.condition is None else self._condition,
            "link": None if self.link is None else format_plain(self.link),
            "timed_out": self.timed_out,
            "reversed": self.reversed,
            "only_at_resolved_forms": self.only_at_resolved_forms,
            "steps": list(self.steps),
            "witness": witness,
        }


@dataclass(frozen=True, repr=False)
class Range:
    """Proved bounds on a measure, as SymPy numbers. It unpacks as `low, high`."""

    low: Any
    high: Any
    tight: tuple[bool, bool] = (False, False)
    """For each end, whether values are proved to come as near to it as one likes."""
    attained: tuple[bool | None, bool | None] = (False, False)
    """For each tight end, whether some pair has that very value; None if that is not known."""
    steps: tuple[str, ...] = ()
    scope: str = ""
    timed_out: bool = False
    """Whether the clock cut the search for better bounds short."""

    def __iter__(self) -> Iterator[Any]:
        return iter((self.low, self.high))

    def __repr__(self) -> str:
        low, high = format_plain(self.low), format_plain(self.high)
        is_open = [tight and met is False for met, tight in zip(self.attained, self.tight, strict=True)]
        interval = f"{'(' if is_open[0] else '['}{low}, {high}{')' if is_open[1] else ']'}"
        if all(self.tight):
            return interval
        return f"within {interval} (it {OUT_OF_TIME})" if self.timed_out else f"within {interval}"

    def to_dict(self) -> dict[str, Any]:
        ends = {"low": format_plain(self.low), "high": format_plain(self.high)}
        flags = {"tight": list(self.tight), "attained": list(self.attained), "timed_out": self.timed_out}
        return {**ends, **flags, "scope": self.scope, "steps": list(self.steps)}


def unknown(*steps: str) -> Verdict:
    return Verdict("unknown", steps)


def _json(value: Exact | None) -> int | str | None:
    return None if value is None else value.numerator if value.denominator == 1 else str(value)


Offer = Callable[[Any], None]


def ignore(result: object) -> None:
    """In place of `offer`, for an analysis that is only a step of the task."""
