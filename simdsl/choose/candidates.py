"""What to try on this data: one measure of each proved class, with the settings of its free parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from simdsl.analysis import atlas
from simdsl.analysis.assumptions import needed_domain
from simdsl.analysis.kinds import require_kind, require_kind_on
from simdsl.analysis.rank_classes.partition import Partition
from simdsl.analysis.verdicts import ROOT
from simdsl.analysis.worker import TimeBudget
from simdsl.checker.setting import DOMAINS
from simdsl.choose.data_traits import DataTraits
from simdsl.entries.library import builtin, load_library
from simdsl.errors import DataError, FormulaError, did_you_mean
from simdsl.ir.constants import approximate
from simdsl.ir.tree import parameter, substitute, walk
from simdsl.language.entry import Domain
from simdsl.language.expansion import expand
from simdsl.language.words import canonical
from simdsl.measures.composition import called
from simdsl.measures.definition import Definition, LibrarySource, value_tree
from simdsl.proofs.properties import PROPERTIES
from simdsl.runtime.evaluation import needs_fit, task_of
from simdsl.views.entry_domains import check_needs

Grid = Mapping[str, Iterable[Any]]

# The values to try, by how many parameters need some. Of settings that score alike, the first wins.
_LADDERS = {1: (1, 2, 0.5, 1.5, 0.75, 3, 0.25, 4, 0.1, 10), 2: (1, 2, 0.5, 4, 0.25), 3: (1, 2, 0.5)}
_MOST_SETTINGS = 1000
_FEWEST_NAMES = 20


class Wanted(NamedTuple):
    """What the user asks to have tried."""

    measures: Mapping[str, Definition] | None
    """None for the library's entries."""
    library: LibrarySource
    properties: Sequence[str]
    grid: Grid


class Tuning(NamedTuple):
    choice: Mapping[str, Any]
    """A value for each free parameter."""
    measure: Definition
    """As it runs on this data."""


@dataclass(frozen=True)
class Candidate:
    name: str
    measure: Definition
    """As the user or the catalogue has it."""
    settings: Sequence[Tuning]
    equivalent: tuple[str, ...] = ()


@dataclass
class Lineup:
    """The candidates, and the names of the measures that are none, with the reasons."""

    candidates: list[Candidate] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)


def gather(table: DataTraits, wanted: Wanted, timeout: float) -> Lineup:
    given, library, require, grid = wanted
    of_matrices = [name for name in require if PROPERTIES[name.removeprefix(ROOT)].of_matrices]
    if table.has_holes and of_matrices:
        quality = of_matrices[0]
        raise DataError(
            f"With missing cells, each pair is compared on other columns, so no measure keeps {quality!r}. "
            "Fill the cells in (--fill), leave their rows or columns out, or do not require it."
        )
    known, found = atlas.shipped(timeout), Lineup()
    values = {canonical(name): _values(name, listed) for name, listed in grid.items()}
    measures = _catalogue(table, library) if given is None else _given(given, values)
    free = {name for measure in measures.values() for name in measure.formula.free}
    if unused := [name for name in values if name not in free]:
        name = unused[0]
        raise FormulaError(f"No candidate has a free parameter '{name}' to tune.{did_you_mean(name, free)}")
    for name, measure in measures.items():
        answers = {quality: known.answer(measure, quality, _domain(measure, table)) for quality in require}
        choices = [
            choice for choice in _choices(measure, values) if all(_holds(a, choice) for a in answers.values())
        ]
        if not choices:
            found.excluded[name] = "; ".join(f"{q}: {a}" for q, a in answers.items() if a.status != "yes")
            continue
        try:
            found.candidates.append(Candidate(name, measure, _settings(measure, choices, table)))
        except FormulaError as error:
            found.skipped[name] = error.cause
        except DataError as error:
            found.skipped[name] = str(error)
    if table.is_plain:
        classes = _stored if given is None else _proved
        named = {candidate.name: candidate for candidate in found.candidates}
        found.candidates = [_joined(members) for members in classes(named, table, known)]
    return found


def _domain(measure: Definition, table: DataTraits) -> Domain:
    """The domain of the data, or the measure's if that is narrower."""
    taken = (need.enclosing for need in measure.needs if not need.views)
    return min(table.domain, *taken, "real", key=DOMAINS.index)


def _catalogue(table: DataTraits, library: LibrarySource) -> dict[str, Definition]:
    def applies(entry: Definition) -> bool:
        parameters = entry.library[entry.text].parameters
        if any(row.range is None and row.name in entry.formula.free for row in parameters):
            return False  # It is no number, as the weights of weighted_euclidean are.
        if table.domain == "binary":
            # With holes there are no classes, and the numeric formulas would mostly repeat the others.
            return needed_domain(entry) == "binary" if table.has_holes else not entry.is_composed
        try:
            return bool(table.adapted(entry))
        except FormulaError:
            return False

    for j, texts in table.data.categories.items():
        if len(texts) >= max(_FEWEST_NAMES, 0.9 * len(table.data)):
            raise DataError(
                f"Column {table.data.column_name(j)!r} holds names, which say nothing of a row's neighbours. "
                "Leave it out (--drop), or make it the labels (--labels, or a DataFrame's index)."
            )
    return {
        entry.text: entry for entry in atlas.entries(load_library(library), table.domain) if applies(entry)
    }


def _given(given: Mapping[str, Definition], grid: Grid) -> dict[str, Definition]:
    measures = dict(given)
    for name, measure in measures.items():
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
    if len(unlisted) > max(_LADDERS):
        raise FormulaError(
            f"{measure} has {len(unlisted)} free parameters. List their values in grid= (--grid)."
        )
    values = [grid.get(name) or _LADDERS[len(unlisted)] for name in free]
    if (count := int(np.prod(list(map(len, values)), dtype=object))) > _MOST_SETTINGS:
        raise FormulaError(f"The grid gives {measure} {count:,} settings. The limit is {_MOST_SETTINGS:,}.")
    return [dict(zip(free, choice, strict=True)) for choice in product(*values)]


def _holds(answer: atlas.Answer, choice: Mapping[str, Any]) -> bool:
    if answer.status != "conditional":
        return answer.status == "yes"
    condition = expand(answer.condition, builtin(), is_printed=True)
    values = {parameter(name): value_tree(name, choice[name], builtin()) for name in condition.free}
    return approximate(substitute(condition.tree, values)) == 1


def _settings(measure: Definition, choices: Sequence[Mapping[str, Any]], table: DataTraits) -> list[Tuning]:
    """Those that are in range, have a direction and take this data. With none, it raises the first fault."""
    settings, faults = [], []
    for choice in choices:
        try:
            setting = _bound(measure, choice)
            require_kind_on(setting, table.data)
            setting = table.adapted(setting)
            if not (needs_fit(setting) or (table.is_counted(setting) and table.data.width_known)):
                task_of(setting, table.data, None, engine="numpy", n_pairs=1)
            elif not needs_fit(setting):
                check_needs(setting.needs, table.data)
            settings.append(Tuning(choice, setting))
        except (FormulaError, DataError) as error:
            faults.append(error)
    if not settings:
        raise faults[0]
    return settings


def _bound(measure: Definition, choice: Mapping[str, Any]) -> Definition:
    if not choice or measure.values or measure.text not in measure.library:
        return measure.with_values(choice) if choice else measure
    return called(measure, choice)


def _stored(named: Mapping[str, Candidate], table: DataTraits, known: atlas.Atlas) -> list[list[Candidate]]:
    """The classes of the library's entries, from the atlas."""
    classes = known.classes([candidate.measure for candidate in named.values()], table.domain, fixed_x=True)
    return [[named[member.text] for member in members] for members in classes]


def _proved(named: Mapping[str, Candidate], table: DataTraits, known: atlas.Atlas) -> list[list[Candidate]]:
    """The classes of the user's measures. Those that are tuned or fitted stand alone.

    The shortest formula of a class comes first, as a longer one, like exp(-dist), may round rows into ties.
    """
    measures = {name: candidate.measure for name, candidate in named.items()}
    fixed = {name: m for name, m in measures.items() if not (m.formula.free or needs_fit(m))}
    found = Partition(fixed, table.domain, table.data, TimeBudget(known.timeout), "x")
    classes = {name: [name] for name in named if name not in fixed}
    classes |= {members.first: list(members) for members in found.classes}
    return [sorted(map(named.__getitem__, classes[name]), key=_length) for name in named if name in classes]


def _length(candidate: Candidate) -> int:
    return sum(1 for _ in walk(candidate.measure.tree))


def _joined(members: list[Candidate]) -> Candidate:
    first = min(members, key=lambda candidate: bool(candidate.measure.formula.free))
    return replace(first, equivalent=tuple(candidate.name for candidate in members if candidate is not first))
