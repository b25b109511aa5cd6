"""All that is known of one measure, gathered from every analysis within one timeout."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from threading import Thread
from typing import Any

import sympy

from simdsl.analysis.assumptions import require_objects
from simdsl.analysis.calculus.discrimination import Discrimination
from simdsl.analysis.calculus.point_behaviour import Limit, Singularities
from simdsl.analysis.descriptions import discrimination_of, identify, limit_of, severity_of, singularities_of
from simdsl.analysis.gaps import gap, is_typically_defined
from simdsl.analysis.kinds import inferred
from simdsl.analysis.rank_classes.identity import Identification, Match
from simdsl.analysis.saturation import Saturation, saturation
from simdsl.analysis.verdicts import check_directed, value_range
from simdsl.analysis.worker import LEAST_SECONDS, OutOfTime, checked_timeout, run
from simdsl.entries.library import builtin
from simdsl.entries.property_rows import ROOT, Property
from simdsl.errors import FormulaError, SimdslError
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ZERO
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.entry import Domain, Entry, Kind
from simdsl.measures.definition import Definition
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.setting import Setting, foreign_part
from simdsl.proofs.properties import Statement, statement_of
from simdsl.proofs.scoping import setting_for
from simdsl.proofs.verdict import Range, Verdict, ignore

Typeset = Callable[[Node], str]
Chain = tuple[str, ...]
"""Properties, of which each is asked only if the one before it is refuted."""

DIRECTION = "its direction"
"""The part that infers the kind, as `Findings.unfinished` names it."""

_METRICS = ("metric", "triangle", "root_metric", "root_triangle")
_PROPERTY_SHARE = 0.3
_CATALOGUE_SHARE = 0.2
_LAST_SHARE = 0.9


@dataclass(frozen=True)
class Findings:
    """A part is None or empty where it does not apply, or was not found in time."""

    text: str
    """The measure as it was written."""
    formula: str
    """The same with its names written out."""
    kind: Kind | None
    setting: Setting
    entry: Entry | None = None
    latex: str | None = None
    identification: Identification | None = None
    range: Range | None = None
    properties: Mapping[str, Verdict] = field(default_factory=dict)
    """By the names that `check` takes. Those meant for distances are of `distance`."""
    rows: Mapping[str, Property] = field(default_factory=dict)
    """Every property of the measure's library."""
    where_defined: tuple[str, ...] = ()
    """The properties that are proved only where the formula is defined as written."""
    distance: str = "S"
    """The distance that goes with the measure S, such as "1 - S". Names with "root_" are of its root."""
    singularities: Singularities | None = None
    far: Limit | None = None
    """The limit as d, or the distance, grows."""
    discrimination: Discrimination | None = None
    severity: Any = None
    """At the level 1/2."""
    saturation: tuple[Saturation, ...] = ()
    gap: Example | None = None
    """A pair on which it has no value."""
    reads: frozenset[str] = frozenset()
    """The variables that occur in it."""
    viewed: tuple[str, ...] = ()
    """The views through which all its data passes."""
    inside: Findings | None = None
    """What the formula inside those views is. This need not hold through them."""
    unfinished: tuple[str, ...] = ()
    """The parts that gave no answer."""
    timed_out: tuple[str, ...] = ()
    """The parts that the clock cut short, with or without an answer."""
    kind_is_guessed: bool = False

    @property
    def domain(self) -> Domain:
        return self.setting.domain

    @property
    def scope(self) -> str:
        return str(self.setting)

    def status(self, name: str) -> str | None:
        return self.properties[name].status if name in self.properties else None

    def is_itself(self, match: Match) -> bool:
        return match.relation == "equal" and match.entry.name in (self.text, self.entry and self.entry.name)


def explain(
    measure: Definition, setting: Setting, any_domain: bool, timeout: float, typeset: Typeset
) -> Findings:
    """`typeset` gives the LaTeX of a tree. It is called in the worker, as SymPy can hang on it."""
    inquiry = _Inquiry(measure, setting, checked_timeout(timeout))
    require_objects(measure, or_transfer=True)
    if foreign_part([measure.tree]):
        inquiry.ask_through_views(typeset)
    else:
        inquiry.ask_all(any_domain, typeset)
    return inquiry.found


def _without_views(tree: Node) -> tuple[Node, list[str]]:
    """The formula without those views through which all its data passes, and their names."""
    names = []
    while views := [node for node in walk(tree, lambda node: node.op is Op.VIEW) if node.op is Op.VIEW]:
        if substitute(tree, {views[0]: ZERO}).reads:
            break
        names.append(views[0].value.name)
        tree = substitute(tree, {views[0]: views[0].args[0]})
    return tree, names


class _Inquiry:
    def __init__(self, measure: Definition, setting: Setting, timeout: float) -> None:
        self._measure, self._setting, self._timeout = measure, setting, timeout
        self._deadline, self._patience = time.monotonic() + timeout, timeout * _CATALOGUE_SHARE
        self.found = Findings(str(measure), str(measure.formula.tree), measure.stated_kind, setting)
        self._note(entry=measure.formula.entry, reads=measure.tree.reads, rows=measure.library.properties)

    def ask_all(self, any_domain: bool, typeset: Typeset) -> None:
        measure, setting = self._measure, self._setting
        # The catalogue takes as long as all the rest, so a second worker goes through it meanwhile.
        search = partial(identify, measure, any_domain, self._patience, setting, self._timeout * _LAST_SHARE)
        known = _in_background(search) if measure.reads_objects else None
        self._note(**self._timed(DIRECTION, run, _outline, measure, setting, typeset) or {})
        # The quick questions come first, so that a busy machine still answers them.
        if known:
            self._note(gap=self._timed("undefined values", run, gap, measure.tree, setting))
            self._check_pairs()
        shape = None if setting.pair_conditions else self._ask("discrimination", discrimination_of)
        self._note(discrimination=shape)
        self._note(saturation=tuple(self._timed("saturation", run, saturation, measure.tree) or ()))
        in_angle = shape and shape.variable and setting.domain == "binary"
        is_scale_free = in_angle and shape and not shape.section
        if shape and shape.profile != shape.variable and not in_angle and shape.interval[1] is sympy.oo:
            self._note(far=self._ask("the far limit", limit_of, {shape.variable.name: "inf"}))
        if known is None:
            return
        self._find_range()
        others = self._others()
        helped = _in_background(partial(copy(self)._check_each, others, after=known))
        self._check_matrices()
        if self.found.status("ignores_d") == "refuted":
            self._note(far=self._ask("the limit in d", limit_of, {"d": "inf"}))
        elif (
            is_scale_free and self.found.kind == "similarity" and self.found.status("normalized") == "proved"
        ):
            with suppress(FormulaError):  # A guessed kind is not enough for it.
                self._note(severity=self._ask("severity", severity_of, 0.5))
        self._note(singularities=self._ask("indeterminate forms", singularities_of, share=_LAST_SHARE))
        self._check_others(others, helped)
        self._note(identification=self._answer("the catalogue", known.result))

    def ask_through_views(self, typeset: Typeset) -> None:
        """Only verdicts and ranges pass through views. The formula inside them is looked up on its own."""
        measure = self._measure
        self._note(**self._timed(DIRECTION, run, _outline, measure, self._setting, typeset) or {})
        self._check_pairs()
        self._find_range()
        others = self._others()
        helped = _in_background(partial(copy(self)._check_each, others))
        self._check_matrices()
        self._check_others(others, helped)
        inner, views = _without_views(measure.formula.tree)
        if not (views and inner.reads - {"n"}) or foreign_part([inner]):
            return
        inside = Definition(str(inner), {}, measure.stated_kind, measure.undefined, measure.library)
        setting, known = setting_for([inside.formula]), None
        if not inside.formula.free:
            known = self._timed("the catalogue", identify, inside, True, self._patience, setting, share=1)
        found = Findings(str(inside), str(inside), self.found.kind, setting, identification=known)
        self._note(viewed=tuple(views), inside=replace(found, reads=inside.tree.reads))

    def _note(self, **parts: Any) -> None:
        self.found = replace(self.found, **parts)

    @cached_property
    def _has_values(self) -> bool:
        question = run, is_typically_defined, self._measure.tree, self._setting
        return all(self._timed("undefined values", *question, pair) for pair in ((0, 0), (0, 1)))

    def _check_pairs(self) -> None:
        """The quick ones. Those about one more position mean little on numbers."""
        for name, statement in self._statements.items():
            is_meant = self.found.domain == "binary" or not statement.topic.of_counts
            if name in builtin().properties and not (statement.prover or statement.far_moves) and is_meant:
                self._check(name)

    def _others(self) -> Iterator[Chain]:
        """These come last, as one of them may be a user's, and take any time."""
        statements = self._statements.items()
        further = [name for name, u in statements if (u.far_moves or u.prover) and not u.topic.of_matrices]
        own = [name for name in self._statements if name not in builtin().properties]
        chains: list[Chain] = [(name,) for name in dict.fromkeys(further + own)]
        if self._has_distance and self.found.status("symmetric") != "refuted":
            chains.insert(0, ("euclidean", "root_euclidean"))
        return iter(chains)

    def _check_each(self, chains: Iterator[Chain], after: Future[Any] | None = None) -> Findings:
        wait([after] if after else [])
        for chain in chains:
            with suppress(FormulaError):  # What the property assumes may contradict what the user does.
                self._check_in_turn(*chain)
        return self.found

    def _check_others(self, chains: Iterator[Chain], helped: Future[Findings]) -> None:
        """A second inquiry is drawing on the same chains."""
        mine, theirs = self._check_each(chains), helped.result()
        for part in ("where_defined", "unfinished", "timed_out"):
            self._note(**{part: tuple(dict.fromkeys((*getattr(mine, part), *getattr(theirs, part))))})
        order, found = list(self._statements), {**mine.properties, **theirs.properties}
        # Those of a distance stay as they were asked, since each follows from the one before.
        places = {
            name: order.index("metric" if name in _METRICS else name.removeprefix(ROOT)) for name in found
        }
        self._note(properties={name: found[name] for name in sorted(found, key=places.__getitem__)})

    @cached_property
    def _statements(self) -> dict[str, Statement]:
        """Those that apply."""
        library, formula = self._measure.library, self._measure.formula
        every = {name: statement_of(row, library) for name, row in library.properties.items()}
        return {name: one for name, one in every.items() if not one.misfit(formula, self._setting)}

    def _find_range(self) -> None:
        """It says whether 1 - S is the distance to ask about."""
        self._note(range=self._ask("the range", value_range, share=_PROPERTY_SHARE))
        if self._has_distance:
            self._note(distance="S" if self.found.kind == "distance" else "1 - S")

    @property
    def _has_distance(self) -> bool:
        return self.found.kind == "distance" or bool(self.found.range and self.found.range.high == 1)

    def _check_matrices(self) -> None:
        if self.found.kind != "distance":
            self._check("psd")
        if self._has_distance:
            self._check_in_turn(*_METRICS[: 1 if self.found.status("symmetric") == "refuted" else None])

    def _check_in_turn(self, *names: str) -> None:
        for name in names:
            if self._check(name) != "refuted":
                break

    def _check(self, name: str) -> str | None:
        label, kind = name.replace("_", " "), self.found.kind or "similarity"
        question = partial(check_directed, self._measure, name, self._measure.library, kind)
        check = partial(self._timed, label, question, share=_PROPERTY_SHARE)
        verdict = check(self._setting)
        is_open = verdict is not None and not (verdict.is_decided or verdict.timed_out)
        # One that has no value on some pair may still have the property on the others.
        if self.found.gap and is_open and self._has_values:
            narrower = check(replace(self._setting, defined_only=True))
            if narrower is not None and narrower.status == "proved":
                verdict = narrower
                self._note(where_defined=(*self.found.where_defined, name))
        if verdict is not None:
            self._note(properties={**self.found.properties, name: verdict})
        return self.found.status(name)

    def _ask(self, name: str, analysis: Callable[..., Any], *args: Any, share: float = 0.5) -> Any:
        return self._timed(name, analysis, self._measure, *args, self._setting, share=share)

    def _timed(self, name: str, analysis: Callable[..., Any], *args: Any, share: float = 0.5) -> Any:
        """A part takes only a share of the time that is left, so that a hard one spares the rest."""
        with suppress(OutOfTime):  # Starting a worker, as after a part that timed out, is not in its share.
            run(ignore, None, timeout=max(self._left, LEAST_SECONDS))
        if (left := self._left) > LEAST_SECONDS:
            return self._answer(name, partial(analysis, *args, timeout=left * share))
        self._note(unfinished=(*self.found.unfinished, name), timed_out=(*self.found.timed_out, name))
        return None

    @property
    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def _answer(self, name: str, analysis: Callable[[], Any]) -> Any:
        answer = None
        try:
            answer = analysis()
            items = answer if isinstance(answer, tuple) else (answer,)
            is_late = any(getattr(item, "timed_out", False) for item in items)
        except FormulaError:
            raise
        except SimdslError as error:
            is_late = isinstance(error, OutOfTime)
            self._note(unfinished=(*self.found.unfinished, name))
        if is_late and name not in self.found.timed_out:
            self._note(timed_out=(*self.found.timed_out, name))
        return answer


def _in_background(task: Callable[[], Any]) -> Future[Any]:
    """On a daemon thread, because an executor's would hold up Ctrl-C."""
    future: Future[Any] = Future()

    def perform() -> None:
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)

    Thread(target=perform, daemon=True).start()
    return future


def _outline(measure: Definition, setting: Setting, typeset: Typeset) -> dict[str, Any]:
    """The typeset formula and the inferred kind."""
    found: dict[str, Any] = {"latex": typeset(measure.tree)}
    if measure.tree.reads and not measure.stated_kind:
        direction = inferred(measure, setting)
        found |= {"kind": direction.kind, "kind_is_guessed": direction.is_guessed}
    return found
