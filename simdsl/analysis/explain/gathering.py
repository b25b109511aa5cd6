"""Runs the analyses that make up an explanation, within one timeout."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from threading import Thread
from typing import Any

import sympy

from simdsl.analysis.assumptions import require_objects
from simdsl.analysis.descriptions import discrimination_of, identify, limit_of, severity_of, singularities_of
from simdsl.analysis.explain.findings import Findings
from simdsl.analysis.explain.saturation import saturation
from simdsl.analysis.gaps import gap, is_typically_defined
from simdsl.analysis.kinds import inferred
from simdsl.analysis.verdicts import check_directed, value_range
from simdsl.analysis.worker import LEAST_SECONDS, OutOfTime, checked_timeout, run
from simdsl.checker.setting import Setting, foreign_part
from simdsl.errors import FormulaError, SimdslError
from simdsl.ir.ops import Op
from simdsl.ir.tree import ZERO, Node, substitute, walk
from simdsl.measures.definition import Definition
from simdsl.proofs.clock import NoAnswerInTime
from simdsl.proofs.properties import PROPERTIES
from simdsl.proofs.scoping import setting_for
from simdsl.proofs.verdict import Verdict, ignore

_PROPERTY_SHARE = 0.3
_CATALOGUE_SHARE = 0.2
_LAST_SHARE = 0.9


def explain(
    measure: Definition, setting: Setting, any_domain: bool, timeout: float, typeset: Callable[[Node], str]
) -> Findings:
    inquiry = _Inquiry(measure, setting, any_domain, timeout, typeset)
    if not foreign_part([measure.tree]):
        return inquiry.ask_all()
    inner, views = _without_views(measure.formula.tree)
    inquiry.ask_through_views()
    if views and inner.reads - {"n"} and not foreign_part([inner]):
        inside = Definition(str(inner), {}, measure.stated_kind, measure.undefined, measure.library)
        inquiry.note(viewed=tuple(views), inside=inquiry.name(inside))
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
    def __init__(
        self,
        measure: Definition,
        setting: Setting,
        any_domain: bool,
        timeout: float,
        typeset: Callable[[Node], str],
    ) -> None:
        self._deadline = time.monotonic() + checked_timeout(timeout)
        self._timeout = checked_timeout(timeout)
        self._patience = self._timeout * _CATALOGUE_SHARE
        self._measure, self._any_domain, formula = measure, any_domain, measure.formula
        require_objects(measure, or_transfer=True)
        self._setting, self._typeset = setting, typeset
        self.found = Findings(str(measure), str(formula.tree), measure.stated_kind, setting, formula.entry)
        self.note(reads=measure.tree.reads)

    @cached_property
    def _has_values(self) -> bool:
        asked = (
            partial(run, is_typically_defined, self._measure.tree, self._setting, (0, y)) for y in (0, 1)
        )
        return all(self._timed("undefined values", question) for question in asked)

    def note(self, **parts: Any) -> None:
        self.found = replace(self.found, **parts)

    def ask_all(self) -> Findings:
        measure = self._measure
        # The catalogue takes as long as all the rest, so a second worker goes through it meanwhile.
        search = partial(identify, measure, self._any_domain, self._patience, self._setting)
        known = (
            _in_background(partial(search, timeout=0.9 * self._timeout)) if measure.reads_objects else None
        )
        self._outline()
        # The quick questions come first, so that a busy machine still answers them.
        if known:
            self.note(gap=self._timed("undefined values", partial(run, gap, measure.tree, self._setting)))
            self._check_pairs()
        shape = (
            None
            if self._setting.pair_conditions
            else self._ask("discrimination", partial(discrimination_of, measure))
        )
        self.note(discrimination=shape)
        self.note(saturation=tuple(self._timed("saturation", partial(run, saturation, measure.tree)) or ()))
        in_angle = shape and shape.variable and self.found.domain == "binary"
        if shape and shape.profile != shape.variable and not in_angle and shape.interval[1] is sympy.oo:
            far: dict[str, Any] = {shape.variable.name: "inf"}
            self.note(far=self._ask("the far limit", partial(limit_of, measure, far)))
        if known is None:
            return self.found
        self._check_matrices()
        if self.found.status("ignores_d") == "refuted":
            self.note(far=self._ask("the limit in d", partial(limit_of, measure, {"d": "inf"})))
        elif in_angle and self.found.kind == "similarity" and self.found.status("normalized") == "proved":
            with suppress(FormulaError):  # A guessed kind is not enough for it.
                self.note(severity=self._ask("severity", partial(severity_of, measure, 0.5)))
        self.note(
            singularities=self._ask("indeterminate forms", partial(singularities_of, measure), _LAST_SHARE)
        )
        self.note(identification=self._answer("the catalogue", known.result))
        return self.found

    def ask_through_views(self) -> None:
        """Only verdicts and ranges are carried through views."""
        self._outline()
        self._check_pairs()
        self._check_matrices()

    def name(self, inside: Definition) -> Findings:
        """Which known measure the formula inside the views is."""
        setting, text = setting_for([inside.formula]), str(inside)
        found = Findings(text, text, self.found.kind, setting, reads=inside.tree.reads)
        search = partial(identify, inside, True, self._patience, setting)
        is_bound = not inside.formula.free
        return replace(found, identification=self._timed("the catalogue", search, 1) if is_bound else None)

    def _outline(self) -> None:
        self.note(
            **self._timed(
                "its direction", partial(run, _outline, self._measure, self._setting, self._typeset)
            )
            or {}
        )

    def _check_pairs(self) -> None:
        for row in PROPERTIES.values():
            if not row.of_matrices and (self.found.domain == "binary" or not row.of_counts):
                self._check(row.name)

    def _check_matrices(self) -> None:
        """The range comes between, as it says whether 1 - S is the distance to ask about."""
        is_distance = self.found.kind == "distance"
        if not is_distance:
            self._check("psd")
        self.note(range=self._ask("the range", partial(value_range, self._measure), _PROPERTY_SHARE))
        if is_distance or (self.found.range and self.found.range.high == 1):
            self.note(distance="S" if is_distance else "1 - S")
            names = ("metric", "triangle", "root_metric", "root_triangle")
            for name in names[:1] if self.found.status("symmetric") == "refuted" else names:
                if self._check(name) != "refuted":
                    break
        self.note(properties=dict(sorted(self.found.properties.items(), key=lambda row: row[0] == "psd")))

    def _check(self, name: str) -> str | None:
        label = name.replace("_", " ")
        check = partial(check_directed, self._measure, name, self.found.kind or "similarity")
        verdict = self._ask(label, check, _PROPERTY_SHARE)
        # A formula that can raise is proved only where it is defined.
        if self.found.gap and verdict is not None and _is_open(verdict) and self._has_values:
            narrower = self._timed(
                label, partial(check, replace(self._setting, defined_only=True)), _PROPERTY_SHARE
            )
            if narrower is not None and narrower.status == "proved":
                verdict = narrower
                self.note(where_defined=(*self.found.where_defined, name))
        if verdict is not None:
            self.note(properties={**self.found.properties, name: verdict})
        return self.found.status(name)

    def _ask(self, name: str, analysis: Callable[..., Any], share: float = 0.5) -> Any:
        return self._timed(name, partial(analysis, self._setting), share)

    def _timed(self, name: str, analysis: Callable[..., Any], share: float = 0.5) -> Any:
        """A part takes only a share of the time that is left, so that a hard one spares the rest."""
        with suppress(OutOfTime):  # Starting a worker, as after a part that timed out, is not in its share.
            run(ignore, None, timeout=max(self._left, LEAST_SECONDS))
        if (left := self._left) > LEAST_SECONDS:
            return self._answer(name, partial(analysis, timeout=left * share))
        self.note(unfinished=(*self.found.unfinished, name), timed_out=(*self.found.timed_out, name))
        return None

    @property
    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def _answer(self, name: str, analysis: Callable[[], Any]) -> Any:
        answer = None
        try:
            answer = analysis()
            is_late = any(getattr(item, "timed_out", False) for item in _items(answer))
        except FormulaError:
            raise
        except (SimdslError, OutOfTime) as error:
            is_late = isinstance(error, OutOfTime | NoAnswerInTime)
            self.note(unfinished=(*self.found.unfinished, name))
        if is_late and name not in self.found.timed_out:
            self.note(timed_out=(*self.found.timed_out, name))
        return answer


def _is_open(verdict: Verdict) -> bool:
    return not (verdict.is_decided or verdict.timed_out)


def _items(answer: object) -> tuple[object, ...]:
    return answer if isinstance(answer, tuple) else (answer,)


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


def _outline(measure: Definition, setting: Setting, typeset: Callable[[Node], str]) -> dict[str, Any]:
    """Runs in the worker, as SymPy can hang on either."""
    found: dict[str, Any] = {"latex": typeset(measure.tree)}
    if measure.tree.reads and not measure.stated_kind:
        direction = inferred(measure, setting)
        found |= {"kind": direction.kind, "kind_is_guessed": direction.is_guessed}
    return found
