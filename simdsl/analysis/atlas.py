"""The prover's answers about the catalogue, kept so that nobody waits for them twice.

An answer is filed under a digest of the expanded formula, never under a name, and a formula that is not on
file goes to the prover. `python docs/make_atlas.py` writes the file, with a fingerprint of the provers that
made it. The provers never read the atlas, so an old answer cannot prove a new one.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar

from simdsl.analysis.assumptions import needed_domain, require_objects, setting_of, takes_domain
from simdsl.analysis.gaps import is_typically_defined
from simdsl.analysis.kinds import kind_of
from simdsl.analysis.rank_classes.forest import Conversion
from simdsl.analysis.rank_classes.known_classes import KnownClasses, digest
from simdsl.analysis.verdicts import check_directed, require_property
from simdsl.analysis.worker import DEFAULT_TIMEOUT
from simdsl.entries.library import FOLDER, Library, builtin
from simdsl.entries.property_rows import ROOT
from simdsl.errors import FormulaError
from simdsl.ir.sympy_text import format_plain
from simdsl.language.entry import Domain
from simdsl.measures.definition import Definition
from simdsl.proofs.common.setting import DOMAINS
from simdsl.proofs.properties import statement_of
from simdsl.proofs.verdict import Verdict

M = TypeVar("M", bound=Definition)

FILE = FOLDER / "atlas.json"
_ROOTED = ("metric", "euclidean")


def columns_of(library: Library) -> list[str]:
    """Every property; and, as many distances are squares of better ones, some of the square root too."""
    return [root + name for name in library.properties for root in ("", ROOT) if not root or name in _ROOTED]


COLUMNS = tuple(columns_of(builtin()))


class Answer(NamedTuple):
    status: Literal["yes", "no", "where defined", "conditional", "unknown", "out of time", "does not apply"]
    condition: str = ""
    """On the parameters. A conditional property holds exactly then."""

    def __str__(self) -> str:
        return f"if {self.condition}" if self.condition else self.status

    @classmethod
    def read(cls, text: Any) -> Answer:
        return cls("conditional", text[3:]) if text.startswith("if ") else cls(text)


class Atlas:
    def __init__(self, record: dict[str, Any] | None = None, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.record: dict[str, Any] = {"rows": {}, **(record or {})}
        self.timeout = timeout
        self.scopes: dict[str, KnownClasses] = {}
        """The classes that were asked for so far, by their key in the record."""

    def answer(
        self, measure: Definition, name: str, domain: Domain | None = None, library: Library | None = None
    ) -> Answer:
        """Whether the measure has a property, read in its direction: see `check_directed`.

        A formula that is on file is judged on its own domain, unless `domain` is wider. The property is one
        of `library`, or else of the measure's own.
        """
        library = measure.library if library is None else library
        require_property(name, columns_of(library))
        row = self.record["rows"].get(row_key(measure), {})
        filed = needed_domain(measure)
        if (
            name in COLUMNS
            and name in row
            and (filed == "binary" or DOMAINS.index(domain or filed) <= DOMAINS.index(filed))
        ):
            return Answer.read(row[name])
        return derive(measure, name, domain, self.timeout, library)

    def classes(
        self, measures: Sequence[M], domain: Domain, *, fixed_x: bool = False, defined_only: bool = False
    ) -> list[list[M]]:
        """The measures in groups that are proved to give the same nearest neighbours, in the order given.

        With `fixed_x` they need only agree for each query x; this joins more groups on 0/1 data alone.
        With `defined_only` they may differ on pairs where a formula of the class meets 0/0.
        """
        groups: dict[object, list[M]] = {}
        for measure in measures:
            head, opposite = self.known(domain).head(measure, defined_only)
            if fixed_x and domain == "binary":
                head, turned = self.known(domain, fixed_x=True).head(head, defined_only)
                opposite ^= turned
            groups.setdefault((head.tree, opposite ^ (kind_of(measure) == "distance")), []).append(measure)
        return list(groups.values())

    def like(self, measure: Definition) -> dict[str, Conversion]:
        """The entries of its library that rank as it does on its domain, or oppositely."""
        if measure.is_composed:
            raise FormulaError(
                f"{measure} has a view, rank or cumsum. Ask about the measure inside the view."
            )
        domain = setting_of([measure]).domain
        require_objects(measure)
        conversion = self.known(domain).conversion
        found = {entry.text: conversion(measure, entry) for entry in entries(measure.library, domain)}
        return {name: path for name, path in found.items() if path}

    def known(self, domain: Domain, *, fixed_x: bool = False) -> KnownClasses:
        scope = f"{domain} classes, x fixed" if fixed_x else f"{domain} classes"
        if scope not in self.scopes:
            record, measures = self.record.get(scope, {}), entries(builtin(), domain)
            self.scopes[scope] = KnownClasses(record, measures, domain, fixed_x, self.timeout)
        return self.scopes[scope]


def shipped(timeout: float = DEFAULT_TIMEOUT) -> Atlas:
    """The atlas that comes with the package. The timeout is for each question that it must pass on."""
    return Atlas(json.loads(FILE.read_text(encoding="utf-8")), timeout)


def entries(library: Library, domain: Domain | None = None) -> list[Definition]:
    """The entries that are measures, and that take data of this domain if one is given."""
    return [entry for entry in _measures(library) if domain is None or takes_domain(entry.formula, domain)]


@cache
def _measures(library: Library) -> list[Definition]:
    measures = (Definition(name, {}, library=library) for name in library)
    return [measure for measure in measures if measure.reads_objects]


def checked_properties(require: str | Iterable[str], library: Library) -> list[str]:
    names = [require] if isinstance(require, str) else list(require)
    for name in names:
        require_property(name, columns_of(library))
    return names


def row_key(measure: Definition) -> str:
    return digest(measure, needed_domain(measure), kind_of(measure), *sorted(measure.formula.narrower))


def derive(
    measure: Definition, name: str, domain: Domain | None, timeout: float, library: Library | None = None
) -> Answer:
    """Ask the prover. A property of the counts, such as monotone, is judged on 0/1 data."""
    rows = measure.library if library is None else library
    statement = statement_of(rows.properties[name.removeprefix(ROOT)], rows)
    topic, needed = statement.topic, needed_domain(measure)
    domain = "binary" if topic.of_counts or needed == "binary" else domain
    if domain == "binary" and topic.moves_entries:
        domain = needed  # Rows of 0/1 that are scaled are numbers like any others.
    if statement.misfit(measure.formula, setting_of([measure], domain=domain)):
        return Answer("does not apply")

    def ask(defined_only: bool) -> Verdict:
        return check_directed(
            measure, name, rows, kind_of(measure), setting_of([measure], None, domain, defined_only), timeout
        )

    verdict = ask(False)
    if verdict.status == "conditional":
        return Answer("conditional", format_plain(verdict.condition))
    if verdict.status == "proved":
        return Answer("yes")
    if verdict.timed_out and not verdict.is_decided:
        return Answer("out of time")
    # A formula that has no value on some pair may still have the property on the others.
    narrower = verdict if verdict.is_decided else ask(True)
    if verdict.only_at_resolved_forms or narrower.status == "proved":
        setting, pair = setting_of([measure], domain=domain), (0, 0 if topic.reads_diagonal else 1)
        if measure.is_composed or is_typically_defined(measure.tree, setting, pair):
            return Answer("where defined")
    elif narrower.timed_out:
        return Answer("out of time")
    return Answer("no" if verdict.status == "refuted" else "unknown")
