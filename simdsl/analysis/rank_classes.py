"""Measures sorted into classes that rank alike, with one proof for each member instead of each pair."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

import sympy

from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.explain.gaps import is_typically_defined
from simdsl.analysis.explain.identity import shortened_link
from simdsl.analysis.explain.screening import alike
from simdsl.analysis.verdicts import equivalent
from simdsl.ir.ops import Op
from simdsl.language.entry import Domain
from simdsl.measures.composition import U, combined
from simdsl.measures.definition import Definition
from simdsl.proofs.verdict import Verdict, unknown

_S = sympy.Symbol("s")


class Relation(NamedTuple):
    reversed: bool
    defined_only: bool
    """Whether it is proved only where both, and the formulas that head their classes, are defined."""
    link: Any
    """The second measure as a SymPy function of the first, `s`, if it was found."""


class _Place(NamedTuple):
    parent: str | None = None
    reversed: bool = False
    defined_only: bool = False
    up: Any = None
    down: Any = None
    """The links to the parent and from it: SymPy forms, or their text if they come from the atlas's file."""
    undecided: Sequence[str] = ()
    """Earlier heads that rank a sample alike, with no proof either way."""
    late: Sequence[str] = ()
    """Those with which a comparison ran out of time. The atlas's file never has any."""


class Orders:
    """The first member of a class heads it, and has no parent. A class that agrees with an earlier one only
    where both are defined keeps its own head, whose parent is the head of that one.

    `places` holds what is known, by digest, and receives what is found. The pairs of texts in `left_out`
    are not compared.
    """

    def __init__(
        self,
        places: dict[str, Any],
        known: Sequence[Definition],
        domain: Domain,
        fixed_x: bool,
        timeout: float,
        left_out: Collection[tuple[str, str]] = (),
    ) -> None:
        self._places, self._domain, self._fixed_x, self._timeout = places, domain, fixed_x, timeout
        self._left_out = left_out
        self._measures = {digest(measure): measure for measure in reversed(known)}
        self._forget_stale()

    def _forget_stale(self) -> None:
        """A formula that is edited or forgotten takes with it all that was proved through it."""
        while stale := [key for key in self._places if not self._is_current(key)]:
            for key in stale:
                del self._places[key]

    def forget_late(self) -> list[tuple[str, str]]:
        """Remove what the clock cut short, and name the pairs."""
        late = [(key, other) for key in self._places for other in self._place(key).late]
        for key, _ in late:
            self._places.pop(key, None)
        self._forget_stale()
        return [(self._measures[key].text, self._measures[other].text) for key, other in late]

    def ran_out_of_time(self, measure: Definition) -> bool:
        return bool(self._place(digest(self.head(measure, True)[0])).late)

    def _is_current(self, key: str) -> bool:
        place = self._place(key)
        return key in self._measures and self._places.keys() >= {place.parent or key, *place.undecided}

    def _place(self, key: str) -> _Place:
        return _Place(**self._places[key])

    def undecided(self, measure: Definition) -> list[Definition]:
        own = digest(self.head(measure, True)[0])
        later = [key for key in self._places if own in self._place(key).undecided]
        return [self._measures[key] for key in (*self._place(own).undecided, *later)]

    def head(self, measure: Definition, defined_only: bool) -> tuple[Definition, bool]:
        """The head of its class, and whether their orders are opposite."""
        head, opposite = digest(measure), False
        for place in self._path(measure):
            if place.defined_only and not defined_only:
                break
            head, opposite = place.parent or head, opposite ^ place.reversed
        return self._measures[head], opposite

    def relation(self, first: Definition, second: Definition) -> Relation | None:
        if self.head(first, True)[0] is not self.head(second, True)[0]:
            return None
        if first.tree is second.tree:
            return Relation(False, False, _S)
        up, down = self._path(first), self._path(second)
        is_exact = self.head(first, False)[0] is self.head(second, False)[0]
        if is_exact:
            up, down = ([place for place in path if not place.defined_only] for path in (up, down))
        links = [place.up for place in up] + [place.down for place in reversed(down)]
        return Relation(sum(place.reversed for place in up + down) % 2 == 1, not is_exact, _composed(links))

    def _path(self, measure: Definition) -> list[_Place]:
        key, path = digest(measure), []
        self._measures.setdefault(key, measure)
        if key not in self._places:
            self._places[key] = {name: own for name, own in self._placed(measure)._asdict().items() if own}
        while (place := self._place(key)).parent:
            path.append(place)
            key = place.parent
        return path

    def _placed(self, measure: Definition) -> _Place:
        if measure.is_composed or not measure.tree.reads - {"n"}:
            return _Place()
        heads = {self._measures[key].tree: key for key in self._places if self._can_head(key)}
        setting = setting_of([measure], domain=self._domain)
        keys = [heads[tree] for tree in alike(measure.tree, list(heads), setting, fixed_x=self._fixed_x)]
        trials = [(key, False) for key in keys] + [(key, True) for key in keys if not self._place(key).parent]
        undecided: dict[str, bool] = {}
        late: dict[str, None] = {}

        def compare(key: str, first: Definition, second: Definition, defined_only: bool) -> Verdict:
            if (measure.text, self._measures[key].text) in self._left_out:
                return unknown()
            if (verdict := self._compare(first, second, defined_only)).timed_out:
                late[key] = None
            return verdict

        for key, defined_only in trials:
            head = self._measures[key]
            if defined_only and not all(is_typically_defined(own.tree, setting) for own in (measure, head)):
                continue
            up = compare(key, measure, head, defined_only)
            if up.status == "proved" or up.reversed:
                if self._fixed_x:
                    return _Place(key, up.reversed, defined_only, late=list(late))
                down = compare(key, head, measure, defined_only)
                return _Place(key, up.reversed, defined_only, up.link, down.link, late=list(late))
            # Orders that a sample shows as opposite are refuted at once, whether or not they are opposite.
            undecided[key] = not up.is_decided or (
                defined_only and not compare(key, combined(-U, measure), head, True).is_decided
            )
        return _Place(undecided=[key for key, is_open in undecided.items() if is_open], late=list(late))

    def _can_head(self, key: str) -> bool:
        place, measure = self._place(key), self._measures[key]
        return (place.defined_only or not place.parent) and not (measure.formula.free or measure.is_composed)

    def _compare(self, first: Definition, second: Definition, defined_only: bool) -> Verdict:
        setting = setting_of([first, second], None, self._domain, defined_only)
        return equivalent(first, second, "x" if self._fixed_x else None, setting, self._timeout)


def digest(measure: Definition, *context: object) -> str:
    """It changes with the expanded formula and the ranges of its parameters."""
    # Arrays and fits are not in a formula's text, so a measure that has any shares its digest with no other.
    has_data = any(measure.fits) or any(value.op is Op.ARRAY for value in measure.values.values())
    return _digest(measure.tree, *measure.formula.ranges, *context, *[id(measure.tree)] * has_data)


@lru_cache(maxsize=4096)
def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:16]


def _composed(links: Sequence[Any]) -> Any:
    if None in links:
        return None
    whole = _S
    for link in links:
        form = _read(link) if isinstance(link, str) else link
        plain = {own: whole if own.name == "s" else sympy.Symbol(own.name) for own in form.free_symbols}
        whole = shortened_link(form.xreplace(plain))
    return whole


@cache
def _read(link: str) -> Any:
    """The text is SymPy's own print of a link between built-in entries, never a user's."""
    names = set(re.findall(r"\b[^\W\d]\w*\b(?!\()", link)) - {"pi", "E", "oo", "True", "False"}
    return sympy.parse_expr(link, {name: sympy.Symbol(name) for name in names})
