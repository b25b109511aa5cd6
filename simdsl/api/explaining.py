"""Runs the analyses that make up an explanation, within one timeout."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property, partial
from threading import Thread
from typing import Any

import sympy

from simdsl.api.analysis import Analysis, check_directed, identify
from simdsl.api.verdicts import Assumptions, setting_of
from simdsl.errors import FormulaError, SimdslError
from simdsl.language.entry import Domain
from simdsl.language.tree import ZERO, Node, substitute, walk
from simdsl.proofs.explaining.explanation import Explanation
from simdsl.proofs.explaining.gaps import gap, is_typically_defined
from simdsl.proofs.explaining.saturation import saturation
from simdsl.proofs.setting import foreign_part, setting_for
from simdsl.proofs.worker import OutOfTime, checked_timeout, run
from simdsl.symbolic.latex import latex_formula
from simdsl.symbolic.sympy_form import to_sympy

_LEAST_SECONDS = 0.02
_PROPERTY_SHARE = 0.3
_CATALOGUE_SHARE = 0.2


def explain(measure: Analysis, assume: Assumptions, domain: Domain | None, timeout: float) -> Explanation:
    inquiry = _Inquiry(measure, assume, domain, timeout)
    if not foreign_part([measure.tree]):
        return inquiry.ask_all()
    inner, views = _without_views(measure.formula.tree)
    inquiry.ask_through_views()
    if views and inner.reads and not foreign_part([inner]):
        inside = type(measure)(str(inner), {}, measure.stated_kind, measure.undefined, measure.library)
        inquiry.note(viewed=tuple(views), inside=inquiry.name(inside))
    return inquiry.found


def _without_views(tree: Node) -> tuple[Node, list[str]]:
    """The formula without those views through which all its data passes, and their names."""
    names = []
    while views := [node for node in walk(tree, lambda node: node.op == "view") if node.op == "view"]:
        if substitute(tree, {views[0]: ZERO}).reads:
            break
        names.append(views[0].value.name)
        tree = substitute(tree, {views[0]: views[0].args[0]})
    return tree, names


class _Inquiry:
    def __init__(self, measure: Analysis, assume: Assumptions, domain: Domain | None, timeout: float) -> None:
        self._deadline = time.monotonic() + checked_timeout(timeout)
        self._timeout = checked_timeout(timeout)
        self._patience = self._timeout * _CATALOGUE_SHARE
        self._measure, self._assume, self._domain = measure, assume, domain
        setting, formula = setting_of([measure], assume, domain), measure.formula
        self._setting = setting
        self.found = Explanation(
            str(measure), str(formula.tree), measure.stated_kind, setting.domain, str(setting), formula.entry
        )
        self.note(reads=measure.tree.reads)

    @cached_property
    def _has_values(self) -> bool:
        asked = (
            partial(run, is_typically_defined, self._measure.tree, self._setting, (0, y)) for y in (0, 1)
        )
        return all(self._timed("undefined values", question) for question in asked)

    def note(self, **parts: Any) -> None:
        self.found = replace(self.found, **parts)

    def ask_all(self) -> Explanation:
        measure = self._measure
        # The catalogue takes as long as all the rest, so a second worker goes through it meanwhile.
        search = partial(identify, measure, self._patience, assume=self._assume, domain=self._domain)
        known = _in_background(partial(search, timeout=0.9 * self._timeout)) if measure.tree.reads else None
        self._outline()
        if not (measure.tree.reads or measure.formula.free):
            return self.found
        shape = None if self._setting.pair_conditions else self._ask("discrimination", measure.discrimination)
        self.note(discrimination=shape)
        self.note(saturation=tuple(self._timed("saturation", partial(run, saturation, measure.tree)) or ()))
        in_angle = shape and shape.variable and self.found.domain == "binary"
        if shape and shape.profile != shape.variable and not in_angle and shape.interval[1] is sympy.oo:
            far: dict[str, Any] = {shape.variable.name: "inf"}
            self.note(far=self._ask("the far limit", partial(measure.limit, **far)))
        if known is None:
            return self.found
        self.note(singularities=self._ask("indeterminate forms", measure.singularities))
        self.note(gap=self._timed("undefined values", partial(run, gap, measure.tree, self._setting)))
        self.note(range=self._ask("the range", measure.range))
        self._check_all()
        if self.found.status("ignores_d") == "refuted":
            self.note(far=self._ask("the limit in d", partial(measure.limit, d="inf")))
        elif in_angle and self.found.kind == "similarity" and self.found.status("normalized") == "proved":
            self.note(severity=self._timed("severity", partial(measure.severity, assume=self._assume)))
        self.note(identification=self._answer("the catalogue", known.result))
        return self.found

    def ask_through_views(self) -> None:
        """Only verdicts and ranges are carried through views."""
        self._outline()
        self.note(range=self._ask("the range", self._measure.range))
        self._check_all()

    def name(self, inside: Analysis) -> Explanation:
        """Which known measure the formula inside the views is."""
        setting, text = setting_for([inside.formula]), str(inside)
        found = Explanation(
            text, text, self.found.kind, setting.domain, str(setting), reads=inside.tree.reads
        )
        search = partial(identify, inside, self._patience, assume=None, domain=None)
        is_bound = not inside.formula.free
        return replace(found, identification=self._timed("the catalogue", search, 1) if is_bound else None)

    def _outline(self) -> None:
        self.note(**self._timed("its direction", partial(run, _outline, self._measure)) or {})

    def _check_all(self) -> None:
        is_distance = self.found.kind == "distance"
        of_counts = ("monotone", "ignores_d") if self.found.domain == "binary" else ()
        for name in ("symmetric", "positive", "normalized", "maximal", *of_counts):
            self._check(name)
        if is_distance or (self.found.range and self.found.range.high == 1):
            self.note(distance="S" if is_distance else "1 - S")
            names = ("metric", "triangle", "root_metric", "root_triangle")
            for name in names[:1] if self.found.status("symmetric") == "refuted" else names:
                if self._check(name) != "refuted":
                    break
        if not is_distance:
            self._check("psd")

    def _check(self, name: str) -> str | None:
        label = name.replace("_", " ")
        check = partial(check_directed, self._measure, name, self.found.kind or "similarity")
        verdict = self._ask(label, check, _PROPERTY_SHARE)
        # A formula that can raise is proved only where it is defined.
        if self.found.gap and verdict is not None and not verdict.is_decided and self._has_values:
            narrower = self._ask(label, partial(check, defined_only=True), _PROPERTY_SHARE)
            if narrower is not None and narrower.status == "proved":
                verdict = narrower
                self.note(where_defined=(*self.found.where_defined, name))
        if verdict is not None:
            self.note(properties={**self.found.properties, name: verdict})
        return self.found.status(name)

    def _ask(self, name: str, analysis: Callable[..., Any], share: float = 0.5) -> Any:
        return self._timed(name, partial(analysis, assume=self._assume, domain=self._domain), share)

    def _timed(self, name: str, analysis: Callable[..., Any], share: float = 0.5) -> Any:
        """A part takes only a share of the time that is left, so that a hard one spares the rest."""
        left = self._deadline - time.monotonic()
        if left > _LEAST_SECONDS:
            return self._answer(name, partial(analysis, timeout=left * share))
        self.note(unfinished=(*self.found.unfinished, name))
        return None

    def _answer(self, name: str, analysis: Callable[[], Any]) -> Any:
        try:
            return analysis()
        except FormulaError:
            raise
        except (SimdslError, OutOfTime):
            pass
        self.note(unfinished=(*self.found.unfinished, name))
        return None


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


def _outline(measure: Analysis) -> dict[str, Any]:
    """Runs in the worker, as SymPy can hang on either."""
    return {
        "latex": latex_formula(to_sympy(measure.tree)),
        "kind": measure.kind if measure.tree.reads else None,
    }
