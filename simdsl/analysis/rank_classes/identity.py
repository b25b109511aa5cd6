"""The catalogue entries that equal a formula, or rank as it does."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.gaps import is_typically_defined
from simdsl.analysis.rank_classes.forest import chained
from simdsl.analysis.rank_classes.lookalikes import Lookalike, lookalikes
from simdsl.entries.library import Library
from simdsl.ir.logic import eq, lt
from simdsl.ir.symbols import INF
from simdsl.ir.tree import Node
from simdsl.measures.composition import U, V, combined
from simdsl.measures.definition import Definition
from simdsl.proofs import questions
from simdsl.proofs.certifying import certified
from simdsl.proofs.clock import cut_short
from simdsl.proofs.common.setting import Setting, free_parameters
from simdsl.proofs.headers import header_of
from simdsl.proofs.signs.unknowns import is_rational
from simdsl.proofs.verdict import Offer, Verdict

_DATA = {"binary": "on 0/1 data", "nonnegative": "on non-negative data", "real": "on real data"}


@dataclass(frozen=True)
class Match(Lookalike):
    verdict: Verdict
    """The proof. For opposite orders it is refuted, with `reversed` true."""
    defined_only: bool
    """Whether it is proved only where both formulas are defined as written."""

    @property
    def caveat(self) -> str:
        parts = [f"on {name}" for name in sorted(self.narrower)]
        if self.is_narrowed and not parts:
            parts.append(_DATA[self.domain])
        if self.conditions:
            parts.append(f"if {' and '.join(map(str, self.conditions))}")
        if self.defined_only:
            parts.append("where both are defined")
        return ", ".join(parts)

    @property
    def kind(self) -> str | None:
        return self.entry.kind

    @property
    def link(self) -> Any:
        """The entry's value where the formula's is `s`, if it was found."""
        return self.verdict.link


@dataclass(frozen=True, eq=False)
class Identification(Mapping[str, Match]):
    """The proved matches, by name."""

    matches: tuple[Match, ...] = ()
    undecided: tuple[str, ...] = ()
    """Entries that agree on a sample of pairs, without a proof either way."""
    timed_out: bool = False
    """Whether the clock cut the proofs short."""

    def __getitem__(self, name: str) -> Match:
        return {match.name: match for match in self.matches}[name]

    def __iter__(self) -> Iterator[str]:
        return (match.name for match in self.matches)

    def __len__(self) -> int:
        return len(self.matches)

    @property
    def equal(self) -> list[str]:
        return [match.name for match in self.matches if match.relation == "equal"]

    @property
    def equivalent(self) -> list[str]:
        """Those that rank alike without being equal."""
        return [match.name for match in self.matches if match.relation == "equivalent"]

    @property
    def reversed(self) -> list[str]:
        return [match.name for match in self.matches if match.relation == "reversed"]


class _Subject(NamedTuple):
    """The search takes the tree, and a certificate the text."""

    tree: Node
    measure: Definition

    def beside(self, candidate: Lookalike) -> "_Subject":
        return _Subject(candidate.tree, Definition(candidate.name, {}, library=self.measure.library))


def identify(
    tree: Node, measure: Definition, library: Library, any_domain: bool, patience: float, setting: Setting
) -> Iterator[Identification]:
    """An anytime search: each answer extends the last. It stops after about `patience` processor seconds.

    The tree is the measure as one formula.
    """
    subject = _Subject(tree, measure)
    waiting = lookalikes(tree, setting, library, any_domain=any_domain)
    found = Identification((), tuple(candidate.name for candidate in waiting))
    yield found
    # Equivalence is transitive, so the plainest match so far can stand in for a long formula.
    stand_in: tuple[_Subject, Match] | None = None
    started = last = time.process_time()
    place = {candidate.name: i for i, candidate in enumerate(waiting)}
    for candidate in sorted(waiting, key=_difficulty):
        # The next proof may take as long as the last; but those through a stand-in are quick.
        took, last = (now := time.process_time()) - last, now
        if now - started > (2 * patience if stand_in else patience - took):
            yield cut_short(found)
            return
        scope = replace(setting, domain=candidate.domain, narrower=setting.narrower | candidate.narrower)
        scope = scope.assuming(*candidate.conditions)
        match, is_decided = None, True
        if stand_in and candidate.relation != "equal":
            match = _through(*stand_in, candidate, scope)
        if not match:
            match, is_decided = _match(subject, candidate, scope)
        if not match and is_decided and candidate.relation == "equal":  # Only the sample was equal.
            match, is_decided = _match(subject, replace(candidate, relation="equivalent"), scope)
        is_plainer = 2 * candidate.tree.size < (stand_in[0] if stand_in else subject).tree.size
        is_usable = match and is_plainer and match.relation == "equivalent" and not match.caveat
        if match and is_usable and _is_finite(subject.beside(candidate).measure, scope):
            stand_in = subject.beside(candidate), match
        undecided = tuple(name for name in found.undecided if name != candidate.name or not is_decided)
        matches = sorted([*found.matches, *filter(None, [match])], key=lambda match: place[match.name])
        found = Identification(tuple(matches), undecided)
        yield found


def _is_finite(measure: Definition, setting: Setting) -> bool:
    """A link says nothing of an infinite score, so two can be chained only through a finite measure."""
    claim = combined(lt(abs(U), INF), measure)
    setting = setting_of([claim], domain=setting.domain)
    header = header_of("prove", [claim], setting)
    return certified(header, partial(questions.prove, claim.tree, setting)).status == "proved"


def _difficulty(candidate: Lookalike) -> tuple[bool, int]:
    """Quick proofs go first, so that a slow one does not cut them off."""
    return candidate.relation != "equal", 0 if is_rational(candidate.tree) else candidate.tree.size


def _match(subject: _Subject, candidate: Lookalike, setting: Setting) -> tuple[Match | None, bool]:
    """Proved on all pairs, or else where both are defined; and whether the question is decided."""
    other = subject.beside(candidate)
    is_same = other.tree is subject.tree  # Then they also lack values on the same pairs.
    for scope in (setting, replace(setting, defined_only=True)):
        is_narrower = scope.defined_only and not is_same
        if is_narrower and not all(is_typically_defined(u.tree, scope) for u in (subject, other)):
            return None, True
        if candidate.relation == "equal":
            header = header_of("prove", [combined(eq(U, V), subject.measure, other.measure)], scope)
        else:
            header = header_of("equivalent", [subject.measure, other.measure], scope)
        verdict = certified(header, partial(_search, subject.tree, candidate, scope))
        if verdict.reversed if candidate.relation == "reversed" else verdict.status == "proved":
            claim = f"it {'equals' if candidate.relation == 'equal' else 'ranks like'} {candidate.name}"
            proof = replace(verdict, claim=claim, scope=str(scope), link=chained([verdict.link]))
            return Match(**vars(candidate), verdict=proof, defined_only=is_narrower), True
    return None, verdict.is_decided


def _search(tree: Node, candidate: Lookalike, setting: Setting, offer: Offer) -> Verdict:
    if candidate.relation != "equal":
        return questions.equivalent(tree, candidate.tree, None, setting)
    return Verdict("proved") if candidate.tree is tree else questions.prove(eq(tree, candidate.tree), setting)


def _through(stand_in: _Subject, first: Match, candidate: Lookalike, setting: Setting) -> Match | None:
    """By transitivity, from the formula's `first` match, which is `stand_in`."""
    if not free_parameters([stand_in.tree, candidate.tree, *setting.pair_conditions]):
        setting = replace(setting, positive=(), conditions=(), texts=tuple(map(str, setting.pair_conditions)))
    second, _ = _match(stand_in, candidate, setting)
    if second is None or second.defined_only:
        return None
    link = chained([first.link, second.link])
    notes = (f"It ranks like {first.name}, which stands in for it here.", *second.verdict.notes)
    return replace(second, verdict=replace(second.verdict, link=link, notes=notes))
