"""What an analysis answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from simdsl.checker.certificate import verify
from simdsl.errors import SimdslError
from simdsl.ir.sympy_text import format_plain
from simdsl.proofs.clock import OUT_OF_TIME
from simdsl.proofs.common.example import Example, Vector
from simdsl.proofs.common.witness import Witness
from simdsl.proofs.telling.holes import Hole
from simdsl.proofs.telling.summary import summary

Status = Literal["proved", "refuted", "conditional", "unknown"]

FOR_ALL = "It fails likewise for all values of the parameters."


@dataclass(frozen=True)
class Verdict:
    """The answer to a claim."""

    status: Status
    notes: tuple[str, ...] = ()
    """What the search tried, or what its counterexample shows."""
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
    certificate: dict[str, Any] | None = field(default=None, repr=False, compare=False)
    """Plain JSON data that `verify` accepted. None if the verdict is unknown."""
    holes: tuple[Hole, ...] = ()
    """What the checker had to take on trust."""
    witnesses: tuple[Witness, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    """For its certificate: where the claim fails, case by case of the parameters."""

    @cached_property
    def steps(self) -> tuple[str, ...]:
        """Its argument in short, or what was tried."""
        return _steps(self)

    @property
    def witness(self) -> tuple[Vector, ...] | None:
        return self.example.vectors if self.example else None

    @property
    def is_decided(self) -> bool:
        return self.status != "unknown"

    def __bool__(self) -> bool:
        if self.status == "conditional":
            condition = format_plain(self.condition)
            raise SimdslError(f"This is true exactly when {condition}. Test .status, or use assume=.")
        if self.status == "unknown":
            raise SimdslError("This verdict is unknown, so it is neither true nor false. Test .status.")
        return self.status == "proved"


@dataclass(frozen=True)
class Range:
    """Proved bounds on a measure, as SymPy numbers. It unpacks as `low, high`."""

    low: Any
    high: Any
    tight: tuple[bool, bool] = (False, False)
    """For each end, whether values are proved to come as near to it as one likes."""
    attained: tuple[bool | None, bool | None] = (False, False)
    """For each tight end, whether some pair has that very value; None if that is not known."""
    notes: tuple[str, ...] = ()
    """Why nothing is proved, if so."""
    scope: str = ""
    timed_out: bool = False
    """Whether the clock cut the search for better bounds short."""
    certificate: dict[str, Any] | None = field(default=None, repr=False, compare=False)
    holes: tuple[Hole, ...] = ()
    witnesses: tuple[Witness | None, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    """For its certificate: for each end the pair, or family of pairs, that makes it tight."""

    @cached_property
    def steps(self) -> tuple[str, ...]:
        return _steps(self)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.low, self.high))

    @property
    def interval(self) -> str:
        """With a round bracket at an end that is proved to be approached and never met."""
        is_open = [tight and met is False for met, tight in zip(self.attained, self.tight, strict=True)]
        low, high = format_plain(self.low), format_plain(self.high)
        return f"{'(' if is_open[0] else '['}{low}, {high}{')' if is_open[1] else ']'}"

    def __str__(self) -> str:
        if all(self.tight):
            return self.interval
        return f"within {self.interval} (it {OUT_OF_TIME})" if self.timed_out else f"within {self.interval}"


def _steps(answer: Verdict | Range) -> tuple[str, ...]:
    """Words cost as much as the check does, and most answers are never read."""
    return (*answer.notes, *summary(verify(answer.certificate))) if answer.certificate else answer.notes


def unknown(*notes: str) -> Verdict:
    return Verdict("unknown", notes)


Offer = Callable[[Any], None]


def ignore(result: object) -> None:
    """In place of `offer`, for an analysis that is only a step of the task."""
