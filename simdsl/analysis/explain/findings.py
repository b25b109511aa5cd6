"""All that is known of one measure, as a plain record."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from simdsl.analysis.calculus.discrimination import Discrimination
from simdsl.analysis.calculus.point_behaviour import Limit, Singularities
from simdsl.analysis.explain.saturation import Saturation
from simdsl.analysis.rank_classes.identity import Identification, Match
from simdsl.checker.example import Example
from simdsl.checker.setting import Setting
from simdsl.language.entry import Domain, Entry, Kind
from simdsl.proofs.verdict import Range, Verdict


@dataclass(frozen=True)
class Findings:
    """A part is None or empty where it does not apply, or was not found in time."""

    text: str
    """The measure as it was written."""
    formula: str
    """The same with its names written out."""
    kind: Kind | None
    setting: Setting
    entry: Entry | None = None
    latex: str | None = None
    identification: Identification | None = None
    range: Range | None = None
    properties: Mapping[str, Verdict] = field(default_factory=dict)
    """By the names that `check` takes. "metric" and "triangle" are of `distance`."""
    where_defined: tuple[str, ...] = ()
    """The properties that are proved only where the formula is defined as written."""
    distance: str = "S"
    """The distance that goes with the measure S, such as "1 - S". Names with "root_" are of its root."""
    singularities: Singularities | None = None
    far: Limit | None = None
    """The limit as d, or the distance, grows."""
    discrimination: Discrimination | None = None
    severity: Any = None
    """At the level 1/2."""
    saturation: tuple[Saturation, ...] = ()
    gap: Example | None = None
    """A pair on which it has no value."""
    reads: frozenset[str] = frozenset()
    """The variables that occur in it."""
    viewed: tuple[str, ...] = ()
    """The views through which all its data passes."""
    inside: Findings | None = None
    """What the formula inside those views is. This need not hold through them."""
    unfinished: tuple[str, ...] = ()
    """The parts that gave no answer."""
    timed_out: tuple[str, ...] = ()
    """The parts that the clock cut short, with or without an answer."""
    kind_is_guessed: bool = False

    @property
    def domain(self) -> Domain:
        return self.setting.domain

    @property
    def scope(self) -> str:
        return str(self.setting)

    def status(self, name: str) -> str | None:
        return self.properties[name].status if name in self.properties else None

    def is_itself(self, match: Match) -> bool:
        return match.relation == "equal" and match.entry.name in (self.text, self.entry and self.entry.name)
