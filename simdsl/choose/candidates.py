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
from simdsl.analysis.rank_classes.partition import partition
from simdsl.analysis.verdicts import ROOT
from simdsl.analysis.worker import Budget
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
from simdsl.runtime.evaluation import task_of
from simdsl.runtime.fitting import needs_fit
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
    written: Definition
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
    values = {canonical(name): _values(name, own) for name, own in grid.items()}
    measures = _catalogue(table, library) if given is None else _own(given, values)
    free = {name for own in measures.values() for name in own.formula.free}
    for name in values.keys() - free:
        raise FormulaError(f"No candidate has a free parameter '{name}' to tune.{did_you_mean(name, free)}")
    for name, own in measures.items():
        answers = {quality: known.answer(own, quality, _domain(own, table)) for quality in require}
        choices = [
            choice for choice in _choices(own, values) if all(_holds(a, choice) for a in answers.values())
        ]
        if not choices:
            found.excluded[name] = "; ".join(f"{q}: {a}" for q, a in answers.items() if a.status != "yes")
            continue
        try:
            found.candidates.append(Candidate(name, own, _settings(own, choices, table)))
        except FormulaError as error:
            found.skipped[name] = error.cause
        except DataError as error:
            found.skipped[name] = str(error)
    if table.is_plain:
        classes = _stored if given is None else _proved
        found.candidates = [_joined(members) for members in classes(found.candidates, table, known)]
    return found


def _domain(own: Definition, table: DataTraits) -> Domain:
    """That of the data, as far as the measure takes it."""
    taken = (need.enclosing for need in own.needs if not need.views)
    return min(table.domain, *taken, "real", key=DOMAINS.index)


def _catalogue(table: DataTraits, library: LibrarySource) -> dict[str, Definition]:
    def applies(own: Definition) -> bool:
        parameters = own.library[own.text].parameters
        if any(row.range is None and row.name in own.formula.free for row in parameters):
            return False  # It is no number, as the weights of weighted_euclidean are.
        if table.domain == "binary":
            # With holes there are no classes, and the numeric formulas would mostly repeat the others.
            return needed_domain(own) == "binary" if table.has_holes else not own.is_composed
        try:
            return bool(table.adapted(own))
        except FormulaError:
            return False

    for j, texts in table.data.categories.items():
        if len(texts) >= max(_FEWEST_NAMES, 0.9 * len(table.data)):
            raise DataError(
                f"Column {table.data.column_name(j)!r} holds names, which say nothing of a row's neighbours. "
                "Leave it out (--drop), or make it the labels (--labels, or a DataFrame's index)."
            )
    return {own.text: own for own in atlas.entries(load_library(library), table.domain) if applies(own)}


def _own(given: Mapping[str, Definition], grid: Grid) -> dict[str, Definition]:
    measures = dict(given)
    for name, own in measures.items():
        own.formula.require_letters(own.library, grid)
        if not own.formula.free:
            require_kind(own)
        # A fit that came with it may have seen the rows that are to be held out.
        measures[name] = own.changed(text=own.text.strip(), fits=())
    if not measures:
        raise FormulaError("There are no candidates. Leave them out to try the catalogue.")
    return measures


def _values(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable) or not (listed := list(values)):
        raise FormulaError(f"The grid takes a list of values for '{name}', not {values!r}.")
    for value in listed:
        value_tree(name, value, builtin())
    return listed


def _choices(own: Definition, grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    free = list(own.formula.free)
    unlisted = [name for name in free if name not in grid]
    if len(unlisted) > max(_LADDERS):
        raise FormulaError(f"{own} has {len(unlisted)} free parameters. List their values in grid= (--grid).")
    values = [grid.get(name) or _LADDERS[len(unlisted)] for name in free]
    if (count := int(np.prod(list(map(len, values)), dtype=object))) > _MOST_SETTINGS:
        raise FormulaError(f"The grid gives {own} {count:,} settings. The limit is {_MOST_SETTINGS:,}.")
    return [dict(zip(free, choice, strict=True)) for choice in product(*values)]


def _holds(answer: atlas.Answer, choice: Mapping[str, Any]) -> bool:
    if answer.status != "conditional":
        return answer.status == "yes"
    condition = expand(answer.condition, builtin(), is_printed=True)
    values = {parameter(name): value_tree(name, choice[name], builtin()) for name in condition.free}
    return approximate(substitute(condition.tree, values)) == 1


def _settings(own: Definition, choices: Sequence[Mapping[str, Any]], table: DataTraits) -> list[Tuning]:
    """Those that are in range, have a direction and take this data. With none, it raises the first fault."""
    settings, faults = [], []
    for choice in choices:
        try:
            setting = _bound(own, choice)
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


def _bound(own: Definition, choice: Mapping[str, Any]) -> Definition:
    if not choice or own.values or own.text not in own.library:
        return own.with_values(choice) if choice else own
    return called(own, choice)


def _stored(candidates: list[Candidate], table: DataTraits, known: atlas.Atlas) -> list[list[Candidate]]:
    named = {own.name: own for own in candidates}
    classes = known.classes([own.written for own in candidates], table.domain, fixed_x=True)
    return [[named[member.text] for member in members] for members in classes]


def _proved(candidates: list[Candidate], table: DataTraits, known: atlas.Atlas) -> list[list[Candidate]]:
    """Measures that are tuned or fitted stand alone.

    The shortest formula of a class comes first, as a longer one, like exp(-dist), may round rows into ties.
    """
    named = {own.name: own for own in candidates}
    fixed = {
        own.name: own.written
        for own in candidates
        if not (own.written.formula.free or needs_fit(own.written))
    }
    grouping = partition(fixed, table.domain, table.data, Budget(known.timeout), "x")
    classes = {
        members.first: sorted((named[name] for name in members), key=_length) for members in grouping.classes
    }
    return [classes.get(name, [own]) for name, own in named.items() if name in classes or name not in fixed]


def _length(own: Candidate) -> int:
    return sum(1 for _ in walk(own.written.tree))


def _joined(members: list[Candidate]) -> Candidate:
    first = min(members, key=lambda own: bool(own.written.formula.free))
    return replace(first, equivalent=tuple(own.name for own in members if own is not first))
