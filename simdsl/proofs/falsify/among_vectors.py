"""Counterexamples among short vectors, by the search that suits each claim."""

from collections.abc import Iterator, Sequence
from itertools import islice

from simdsl.checker.claim import Claim
from simdsl.checker.example import Example
from simdsl.checker.narrowing import example_within
from simdsl.checker.refutation import Counterexample, refutation
from simdsl.checker.setting import Setting
from simdsl.proofs.claims import QuadraticForm, SameOrder, Triangle
from simdsl.proofs.falsify import by_law, by_matrix, by_sorting
from simdsl.proofs.falsify.by_law import Suspect
from simdsl.proofs.falsify.trial_parameters import Assignment, columns
from simdsl.proofs.falsify.witness import best

_MOST_REPLAYS = 24


def suspects(
    claims: Sequence[Claim], assignment: Assignment, setting: Setting, *, thorough: bool = False
) -> Iterator[Suspect]:
    """The plainest first. If thorough, also where floats may mislead."""
    known = columns([assignment])
    laws = [claim for claim in claims if not isinstance(claim, SameOrder | QuadraticForm)]
    yield from by_law.suspects(laws, known, setting, thorough=thorough)
    for claim in claims:
        if isinstance(claim, SameOrder):
            yield from by_sorting.suspects(claim, known, setting, thorough=thorough)
        elif isinstance(claim, QuadraticForm):
            yield from by_matrix.negative_forms(claim.trees[0], known, setting, thorough=thorough)
        elif isinstance(claim, Triangle) and thorough:
            yield from by_matrix.detours(claim, known, setting)


def counterexample(
    claims: Sequence[Claim], assignment: Assignment, setting: Setting, *, thorough: bool = False
) -> Counterexample | None:
    def judged(suspect: Suspect) -> Counterexample | None:
        example = Example(suspect.runs, assignment)
        example = example if setting.domain == "binary" else example_within(setting.narrower, example)
        return refutation(suspect.claim, example, setting)

    found = suspects(claims, assignment, setting, thorough=thorough)
    return best(map(judged, islice(found, _MOST_REPLAYS)), setting)
