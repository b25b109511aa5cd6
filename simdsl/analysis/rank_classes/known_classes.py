"""Measures placed among the catalogue's classes, with one proof for each member instead of each pair."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache, partial
from hashlib import sha256
from typing import Any

from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.gaps import is_typically_defined
from simdsl.analysis.rank_classes.forest import Conversion, Edge, Forest, S
from simdsl.analysis.rank_classes.likeness import alike
from simdsl.analysis.verdicts import equivalent
from simdsl.ir.ops import Op
from simdsl.language.entry import Domain
from simdsl.measures.composition import U, combined
from simdsl.measures.definition import Definition
from simdsl.proofs.verdict import Verdict, unknown

Record = Mapping[str, Mapping[str, Any]]
"""As the atlas keeps it: by digest, the fields of a measure's edge, or what is undecided about a head."""


class KnownClasses:
    """A forest that grows on demand. The first member of a class heads it.

    A class that agrees with an earlier one only where both are defined hangs from that one's head by a
    `defined_only` edge.
    """

    left_out: Collection[tuple[str, str]] = ()
    """Pairs of texts that are never compared, as the provers do not end on them."""

    def __init__(
        self, record: Record, known: Sequence[Definition], domain: Domain, fixed_x: bool, timeout: float
    ) -> None:
        self._domain, self._fixed_x, self._timeout = domain, fixed_x, timeout
        self._measures = {digest(measure): measure for measure in reversed(known)}
        self._forest = Forest({key: Edge(**fields) for key, fields in record.items() if "parent" in fields})
        self._placed: dict[str, list[str]] = {key: row.get("undecided", []) for key, row in record.items()}
        """For each measure, the earlier heads that pass the screen with no proof either way."""
        self._late: list[tuple[str, str]] = []
        """The comparisons that ran out of time."""
        self._forget(self._placed.keys() - self._measures.keys())

    def record(self) -> Record:
        def fields(key: str) -> dict[str, Any]:
            edge = self._forest.get(key)
            return edge._asdict() if edge else {"undecided": self._placed[key]}

        return {key: {name: value for name, value in fields(key).items() if value} for key in self._placed}

    def head(self, measure: Definition, defined_only: bool) -> tuple[Definition, bool]:
        """The head of its class, and whether their orders are opposite."""
        key, opposite = self._forest.head(self._key(measure), defined_only)
        return self._measures[key], opposite

    def conversion(self, first: Definition, second: Definition) -> Conversion | None:
        found = self._forest.conversion(self._key(first), self._key(second))
        return Conversion(False, False, S) if found and first.tree is second.tree else found

    def undecided(self, measure: Definition) -> list[Definition]:
        """Heads of other classes that pass the screen against its own, with no proof either way."""
        head, _ = self._forest.head(self._key(measure))
        later = (key for key, earlier in self._placed.items() if head in earlier)
        return [self._measures[key] for key in (*self._placed[head], *later)]

    def ran_out_of_time(self, measure: Definition) -> bool:
        return self._forest.head(self._key(measure))[0] in dict(self._late)

    def forget_late(self) -> list[tuple[str, str]]:
        """Remove what the clock cut short, and name the pairs."""
        late, self._late = list(dict.fromkeys(self._late)), []
        self._forget({key for key, _ in late})
        return [(self._measures[key].text, self._measures[head].text) for key, head in late]

    def _forget(self, keys: Collection[str]) -> None:
        """A formula that is edited or forgotten takes with it all that was proved through it."""
        for key in keys:
            del self._placed[key]
            self._forest.pop(key, None)
        needs = {
            key: [self._forest[key].parent] if key in self._forest else heads
            for key, heads in self._placed.items()
        }
        if stale := [key for key, needed in needs.items() if not self._placed.keys() >= set(needed)]:
            self._forget(stale)

    def _key(self, measure: Definition) -> str:
        key = digest(measure)
        self._measures.setdefault(key, measure)
        if key not in self._placed:
            self._placed[key] = self._place(key)
        return key

    def _place(self, key: str) -> list[str]:
        """Join it to the first head that it is proved to rank like. Failing that, give the undecided ones."""
        measure, undecided = self._measures[key], {}
        if measure.is_composed or not measure.reads_objects:
            return []
        heads = {self._measures[head].tree: head for head in self._placed if self._can_head(head)}
        setting = setting_of([measure], domain=self._domain)
        screened = [heads[tree] for tree in alike(measure.tree, list(heads), setting, fixed_x=self._fixed_x)]
        roots = [head for head in screened if head not in self._forest]
        for head, defined_only in [(head, False) for head in screened] + [(head, True) for head in roots]:
            other, ask = self._measures[head], partial(self._compare, (key, head), defined_only)
            if defined_only and not all(is_typically_defined(m.tree, setting) for m in (measure, other)):
                continue
            up = ask(measure, other)
            if up.status == "proved" or up.reversed:
                # With x fixed, a link would depend on x.
                links = () if self._fixed_x else (up.link, ask(other, measure).link)
                self._forest[key] = Edge(head, up.reversed, defined_only, *links)
                return []
            # One inversion refutes "alike", and leaves "opposite" open. So the negation is asked about too.
            is_open = not up.is_decided
            undecided[head] = is_open or (defined_only and not ask(combined(-U, measure), other).is_decided)
        return [head for head, is_open in undecided.items() if is_open]

    def _can_head(self, key: str) -> bool:
        measure = self._measures[key]
        return self._forest.head(key, False)[0] == key and not (measure.formula.free or measure.is_composed)

    def _compare(
        self, pair: tuple[str, str], defined_only: bool, first: Definition, second: Definition
    ) -> Verdict:
        if tuple(self._measures[key].text for key in pair) in self.left_out:
            return unknown()
        setting = setting_of([first, second], None, self._domain, defined_only)
        verdict = equivalent(first, second, "x" if self._fixed_x else None, setting, self._timeout)
        if verdict.timed_out:
            self._late.append(pair)
        return verdict


def digest(measure: Definition, *context: object) -> str:
    """It changes with the expanded formula and the ranges of its parameters."""
    # Arrays and fits are not in a formula's text, so a measure that has any shares its digest with no other.
    if any(measure.fits) or any(value.op is Op.ARRAY for value in measure.values.values()):
        context = *context, id(measure.tree)
    return _digest(measure.tree, *measure.formula.ranges, *context)


@lru_cache(maxsize=4096)
def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:16]
