"""The search by law: evaluate a claim's relation on many rows of vectors, and keep those that break it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from simdsl.checker.claim import Claim
from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting
from simdsl.proofs.claims import OneMore
from simdsl.proofs.falsify.sampler import Array, Known, Sample, Trials
from simdsl.proofs.falsify.trials import rounds

_MOST_OFFERED = 6


class Suspect(NamedTuple):
    """Vectors on which a claim seems to fail."""

    claim: Claim
    entries: Array
    """A row for each vector, with nan where it lacks the position."""
    times: Array

    @property
    def runs(self) -> tuple[tuple[tuple[Any, ...], int], ...]:
        """As an `Example` holds them, in short decimals."""
        exact = (tuple(Fraction(f"{u:.12g}") if u == u else None for u in at) for at in self.entries.T)
        each = ((column, int(times)) for column, times in zip(exact, self.times, strict=True) if times)
        return tuple((column, sum(n for _, n in run)) for column, run in groupby(each, itemgetter(0)))


def breaks(claim: Claim, trials: Trials, known: Known, setting: Setting) -> Array:
    """The rows in which the claim seems to fail."""
    pairs = {*claim.pairs, *(use.pair for use in claim.uses)}
    samples = {pair: trials.sample(pair, known, setting) for pair in pairs}
    values, kept = dict(known), np.ones(len(trials.times), bool)
    for use in claim.uses:
        sample, tree = samples[use.pair], setting.resolved_in_part(use.tree)
        values[use.symbol] = sample.column(tree)
        kept &= trials.is_wild or sample.is_reliable(tree)
    for pair in claim.pairs if setting.pair_conditions else ():
        kept &= samples[pair].admitted(setting)
    return np.asarray(kept & Sample.at(values, trials.tolerance).where(claim.failure))


def suspects(claims: Sequence[Claim], known: Known, setting: Setting, *, thorough: bool) -> Iterator[Suspect]:
    """Among short vectors, the plainest first."""
    for batches in zip_longest(*(_batches(claim, setting, thorough) for claim in claims)):
        for claim, trials in zip(claims, batches, strict=True):
            broken = np.flatnonzero(breaks(claim, trials, known, setting) if trials else [])
            for row in broken[:_MOST_OFFERED]:
                yield Suspect(claim, trials.entries[row], trials.times[row])


def _batches(claim: Claim, setting: Setting, thorough: bool) -> Iterator[Trials]:
    count = 2 if isinstance(claim, OneMore) else claim.vector_count
    for trials in rounds(setting.domain, count, thorough, claim.trees):
        yield _lengthened(trials, claim) if isinstance(claim, OneMore) else trials


def _lengthened(pairs: Trials, claim: OneMore) -> Trials:
    added = np.reshape([np.nan, np.nan, *CELLS[claim.count]], (4, 1))
    parts = np.tile(pairs.entries, (1, 2, 1)), np.broadcast_to(added, (len(pairs.times), 4, 1))
    times = np.pad(pairs.times, ((0, 0), (0, 1)), constant_values=1)
    return pairs._replace(entries=np.concatenate(parts, axis=2), times=times)
