"""What to try on this data: one measure of each proved class, at each point of its parameters' grid."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from simdsl.analysis import atlas
from simdsl.analysis.assumptions import needed_domain
from simdsl.analysis.kinds import require_kind, require_kind_on
from simdsl.analysis.rank_classes.partition import Partition
from simdsl.analysis.worker import TimeBudget
from simdsl.choose.data_traits import DataTraits
from simdsl.entries.library import builtin, load_library
from simdsl.entries.property_rows import ROOT
from simdsl.errors import DataError, FormulaError, did_you_mean
from simdsl.ir.constants import approximate
from simdsl.ir.tree import parameter, substitute, walk
from simdsl.language.entry import Domain
from simdsl.language.expansion import expand
from simdsl.language.words import canonical, spelt
from simdsl.measures.composition import called
from simdsl.measures.definition import Definition, LibrarySource, value_tree
from simdsl.proofs.common.setting import DOMAINS
from simdsl.proofs.properties import statement_of
from simdsl.runtime.composed.viewing import check_needs
from simdsl.runtime.evaluation import needs_fit, task_of

Grid = Mapping[str, Iterable[Any]]

# The default grid, by the number of parameters that need it. Of values that score alike, the first wins.
_DEFAULT_GRIDS = {1: (1, 2, 0.5, 1.5, 0.75, 3, 0.25, 4, 0.1, 10), 2: (1, 2, 0.5, 4, 0.25), 3: (1, 2, 0.5)}
_MOST_SETTINGS = 1000
_FEWEST_NAMES = 20


@dataclass(frozen=True, eq=False)
class Trial:
    """A candidate at one point of the grid."""

    parameters: Mapping[str, Any]
    measure: Definition
    """With those values, and under the views that the data needs."""


@dataclass(frozen=True)
class Candidate:
    name: str
    trials: Sequence[Trial]
    equivalent: tuple[str, ...] = ()


@dataclass
class Lineup:
    """The candidates, and why each other measure is left out."""

    candidates: list[Candidate] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)


def line_up(
    traits: DataTraits,
    given: Mapping[str, Definition] | None,
    library: LibrarySource,
    require: Sequence[str],
    grid: Grid,
    timeout: float,
) -> Lineup:
    """Of the given measures, or else of the library's entries."""
    library = load_library(library)
    rows = {name: library.properties[name.removeprefix(ROOT)] for name in require}
    of_matrices = [name for name, row in rows.items() if statement_of(row, library).topic.of_matrices]
    if traits.has_missing and of_matrices:
        raise DataError(
            f"With missing cells, each pair is compared on other columns, so no measure keeps "
            f"{of_matrices[0]!r}. Fill the cells in (--fill), leave their rows or columns out, or do not "
            "require it."
        )
    known, found = atlas.shipped(timeout), Lineup()
    values = {canonical(name): _values(name, listed) for name, listed in grid.items()}
    measures = _catalogue(traits, library) if given is None else _given(given, values)
    free = {name for measure in measures.values() for name in measure.formula.free}
    if unused := [name for name in values if name not in free]:
        name = unused[0]
        raise FormulaError(f"No candidate has a free parameter '{name}' to tune.{did_you_mean(name, free)}")
    for name, measure in measures.items():
        answers = {
            wanted: known.answer(measure, wanted, _domain(measure, traits), library) for wanted in require
        }
        choices = [
            choice for choice in _choices(measure, values) if all(_holds(a, choice) for a in answers.values())
        ]
        if not choices:
            found.excluded[name] = "; ".join(f"{p}: {a}" for p, a in answers.items() if a.status != "yes")
            continue
        try:
            found.candidates.append(Candidate(name, _trials(measure, choices, traits)))
        except (FormulaError, DataError) as error:
            found.skipped[name] = error.cause if isinstance(error, FormulaError) else str(error)
    if traits.is_plain:
        named = {candidate.name: candidate for candidate in found.candidates}
        if given is None:
            filed = known.classes([measures[name] for name in named], traits.domain, fixed_x=True)
            classes = [[entry.text for entry in members] for members in filed]
        else:
            classes = _classes({name: measures[name] for name in named}, traits, timeout)
        found.candidates = []
        for names in classes:
            first = min(names, key=lambda name: bool(measures[name].formula.free))
            found.candidates.append(replace(named[first], equivalent=tuple(n for n in names if n != first)))
    return found


def _domain(measure: Definition, traits: DataTraits) -> Domain:
    """The domain of the data, or the measure's if that is narrower."""
    taken = (need.enclosing for need in measure.needs if not need.views)
    return min(traits.domain, *taken, "real", key=DOMAINS.index)


def _catalogue(traits: DataTraits, library: LibrarySource) -> dict[str, Definition]:
    def applies(entry: Definition) -> bool:
        parameters = entry.library[entry.text].parameters
        if any(row.range is None and row.name in entry.formula.free for row in parameters):
            return False  # It needs an array, such as the weights of weighted_euclidean.
        if traits.domain == "binary":
            # With missing cells no classes hold, and numeric formulas would mostly repeat binary ones.
            return needed_domain(entry) == "binary" if traits.has_missing else not entry.is_composed
        try:
            return bool(traits.adapted(entry))
        except FormulaError:
            return False

    for j, texts in traits.data.categories.items():
        if len(texts) >= max(_FEWEST_NAMES, 0.9 * len(traits.data)):
            raise DataError(
                f"Column {traits.data.column_name(j)!r} holds names, which say nothing of a row's "
                "neighbours. Leave it out (--drop), or make it the labels (--labels, or a DataFrame's index)."
            )
    return {
        entry.text: entry for entry in atlas.entries(load_library(library), traits.domain) if applies(entry)
    }


def _given(given: Mapping[str, Definition], grid: Grid) -> dict[str, Definition]:
    measures = dict(given)
    for name, measure in measures.items():
        for letter in (key for key in grid if spelt(key) != key and key not in measure.parameters):
            with suppress(FormulaError):  # N is a parameter once it has values, if the formula has an N.
                measure = measure.bind(**{letter: parameter(letter)})
        measure.formula.require_letters(measure.library, grid)
        if not measure.formula.free:
            require_kind(measure)
        # A fit that came with it may have seen the rows that are to be held out.
        measures[name] = measure.changed(text=measure.text.strip(), fits=())
    if not measures:
        raise FormulaError("There are no candidates. Leave them out to try the catalogue.")
    return measures


def _values(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable) or not (listed := list(values)):
        raise FormulaError(f"The grid takes a list of values for '{name}', not {values!r}.")
    for value in listed:
        value_tree(name, value, builtin())
    return listed


def _choices(measure: Definition, grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    free = list(measure.formula.free)
    unlisted = [name for name in free if name not in grid]
    if len(unlisted) > max(_DEFAULT_GRIDS):
        raise FormulaError(
            f"{measure} has {len(unlisted)} free parameters. List their values in grid= (--grid)."
        )
    values = [grid.get(name) or _DEFAULT_GRIDS[len(unlisted)] for name in free]
    if (count := int(np.prod(list(map(len, values)), dtype=object))) > _MOST_SETTINGS:
        raise FormulaError(f"The grid gives {measure} {count:,} settings. The limit is {_MOST_SETTINGS:,}.")
    return [dict(zip(free, choice, strict=True)) for choice in product(*values)]


def _holds(answer: atlas.Answer, choice: Mapping[str, Any]) -> bool:
    if answer.status != "conditional":
        return answer.status == "yes"
    condition = expand(answer.condition, builtin(), is_printed=True)
    values = {parameter(name): value_tree(name, choice[name], builtin()) for name in condition.free}
    return approximate(substitute(condition.tree, values)) == 1


def _trials(measure: Definition, choices: Sequence[Mapping[str, Any]], traits: DataTraits) -> list[Trial]:
    """Those that are in range, have a direction and take this data. With none, it raises the first fault."""
    is_entry = measure.text in measure.library and not measure.values
    trials, faults = [], []
    for choice in choices:
        try:
            bound = measure if not choice else called(measure, choice) if is_entry else measure.bind(**choice)
            require_kind_on(bound, traits.data)
            bound = traits.adapted(bound)
            if traits.is_counted(bound) and traits.data.width_known:
                check_needs(bound.needs, traits.data)
            elif not needs_fit(bound):
                task_of(bound, traits.data, None, engine="numpy", n_pairs=1)  # It checks the data.
            trials.append(Trial(choice, bound))
        except (FormulaError, DataError) as error:
            faults.append(error)
    if not trials:
        raise faults[0]
    return trials


def _classes(measures: Mapping[str, Definition], traits: DataTraits, timeout: float) -> list[list[str]]:
    """The proved classes of the user's measures. Those that are tuned or fitted stand alone.

    The shortest formula of a class comes first, as a longer one, like exp(-dist), may round rows into ties.
    """
    fixed = {name: m for name, m in measures.items() if not (m.formula.free or needs_fit(m))}
    found = Partition(fixed, traits.domain, traits.data, TimeBudget(timeout), "x")
    classes = {name: [name] for name in measures if name not in fixed}
    classes |= {members.first: list(members) for members in found.classes}
    lengths = {name: len(list(walk(measure.tree))) for name, measure in measures.items()}
    return [sorted(classes[name], key=lengths.__getitem__) for name in measures if name in classes]
