"""From suspects to a counterexample. The best also fails in the float64 values that users get."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from math import isfinite, isnan

import numpy as np

from simdsl.backends.array_code.lambdified import in_floats
from simdsl.checker.cases import Hints
from simdsl.checker.goals import Goal
from simdsl.checker.signs import cases_in, region_of
from simdsl.checker.values import Run, own
from simdsl.errors import CertificateError
from simdsl.ir.constants import approximate
from simdsl.ir.logic import defined
from simdsl.ir.scans import has_scans
from simdsl.ir.tree import number, parameter, substitute
from simdsl.proofs.claims import MATRIX_FORMS, Embedding, QuadraticForm, SameOrder, Triangle
from simdsl.proofs.common import exact
from simdsl.proofs.common.claim import Claim, Use
from simdsl.proofs.common.example import CELLS, Example
from simdsl.proofs.common.replay import Counterexample, refutation
from simdsl.proofs.common.setting import Setting, as_written
from simdsl.proofs.falsify.matrices import by_distance_matrix, by_eigenvalues, by_scaling
from simdsl.proofs.falsify.searches import Suspect, by_sorting, by_trial
from simdsl.proofs.falsify.trials import Assignment, columns

_MOST_REPLAYS = 24


def suspects(
    claims: Sequence[Claim], assignment: Assignment, setting: Setting, *, thorough: bool = False
) -> Iterator[Suspect]:
    """The simplest first. A thorough search includes extreme scales, where floats may mislead."""
    known = columns([assignment])
    tested = [claim for claim in claims if not isinstance(claim, SameOrder | MATRIX_FORMS)]
    yield from map(_as_pair, by_trial(tested, known, setting, thorough=thorough))
    for claim in claims:
        if isinstance(claim, SameOrder):
            yield from by_sorting(claim, known, setting, thorough=thorough)
        elif isinstance(claim, QuadraticForm):
            yield from by_eigenvalues(claim.trees[0], known, setting, thorough=thorough)
        elif isinstance(claim, Embedding):
            yield from map(_as_pair, by_scaling(claim, known, setting, thorough=thorough))
        elif isinstance(claim, Triangle) and thorough:
            yield from by_distance_matrix(claim, known, setting)


def _as_pair(suspect: Suspect) -> Suspect:
    """A failure at (x, x) is reported as a pair of equal vectors."""
    return suspect if len(suspect.entries) > 1 else suspect._replace(entries=np.tile(suspect.entries, (2, 1)))


def counterexample(
    claims: Sequence[Claim], assignment: Assignment, setting: Setting, *, thorough: bool = False
) -> Counterexample | None:
    def judged(suspect: Suspect) -> Counterexample | None:
        example = Example(suspect.runs, assignment)
        example = example if setting.domain == "binary" else example.within(setting.narrower)
        return refutation(suspect.claim, example, setting)

    def tried() -> Iterator[Counterexample | None]:
        """If none of those that fail will do, then the pairs that take no limit."""
        for among in dict.fromkeys([setting, replace(setting, defined_only=True)]):
            fails = False
            for suspect in islice(suspects(claims, assignment, among, thorough=thorough), _MOST_REPLAYS):
                yield (found := judged(suspect))
                fails |= bool(found)
            if not fails:
                return

    return best(tried(), setting)


def best(counterexamples: Iterable[Counterexample | None], setting: Setting) -> Counterexample | None:
    """The first that shows in floats and that the checker can compute, or else the first."""
    fallback = None
    for found in filter(None, counterexamples):
        found, takes_limits = _tried_in_floats(found, setting)
        if found.example.shows_in_floats and (not takes_limits or _is_checkable(found, setting)):
            return found
        fallback = fallback or found
    return fallback


def _is_checkable(found: Counterexample, setting: Setting) -> bool:
    """The checker declines some limits of numeric formulas, and takes others in every order of their sums."""
    claim, example, _ = found
    given = {parameter(name): number(value) for name, value in example.parameters.items()}
    for tree, pair, _ in () if setting.domain == "binary" else claim.uses:
        runs = tuple(Run(*map(number, (*entries, n))) for entries, n in example.entries(pair).items())
        goal = Goal("holds", (defined(own(substitute(tree, given), runs)),))
        try:
            if next(cases_in(goal, region_of(goal), Hints())).terms.numbers.others:
                return False
        except CertificateError:
            return False
    return True


def _tried_in_floats(found: Counterexample, setting: Setting) -> tuple[Counterexample, bool]:
    """And whether a formula may take a limit on it."""
    claim, example, values = found
    leaves = {parameter(name): number(value) for name, value in example.parameters.items()}
    takes_limits = False
    for use in claim.uses:
        value = _evaluated(use._replace(tree=substitute(use.tree, leaves)), example, setting)
        takes_limits |= isnan(value)
        # Where evaluation takes a limit, or overflows on the way, it gives the exact value rounded.
        value = exact.as_float(values[use.symbol]) if isnan(value) else value
        leaves[use.symbol] = exact.as_tree(Fraction(value) if isfinite(value) else value)
    pairs = tuple(dict.fromkeys(use.pair for use in claim.uses))
    shows = not approximate(substitute(claim.relation, leaves))
    weights = claim.weights if isinstance(claim, Embedding) else ()
    example = replace(example, pairs=pairs, shows_in_floats=shows, weights=weights)
    return found._replace(example=example), takes_limits


def _evaluated(use: Use, example: Example, setting: Setting) -> float:
    if counts := setting.domain == "binary" and not has_scans(use.tree):
        entries = example.entries(use.pair)
        arguments = np.array([[float(entries[cell])] for cell in CELLS.values()])
    else:
        runs = [(column, times) for column, times in example.runs if column[use.pair[0]] is not None]
        columns = np.array([[float(column[place]) for column, _ in runs] for place in use.pair])
        arguments = np.repeat(columns, [times for _, times in runs], axis=1)[:, None]
    return float(in_floats(as_written(use.tree), counts=counts)(*arguments).item())
