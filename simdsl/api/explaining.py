"""Runs the analyses that make up an explanation, within one timeout."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import sympy

from simdsl.api.analysis import Analysis, identify
from simdsl.api.verdicts import Assumptions, setting_of
from simdsl.errors import FormulaError, SimdslError
from simdsl.language.entry import Domain
from simdsl.language.tree import ZERO, Node, substitute, walk
from simdsl.proofs.explaining.explanation import Explanation
from simdsl.proofs.explaining.saturation import saturation
from simdsl.proofs.setting import foreign_part
from simdsl.proofs.worker import OutOfTime, checked_timeout, run
from simdsl.symbolic.sympy_form import to_sympy

_LEAST_SECONDS = 0.02
_CATALOGUE_SHARE = 0.12


def explain(measure: Analysis, assume: Assumptions, domain: Domain | None, timeout: float) -> Explanation:
    inquiry = _Inquiry(measure, assume, domain, timeout)
    if not foreign_part([measure.tree]):
        return inquiry.ask_all()
    inner, views = _without_views(measure.formula.tree)
    if foreign_part([inner]):
        return replace(inquiry.found, unfinished=("anything, as its parts see different views of the data",))
    inside = type(measure)(str(inner), {}, measure.stated_kind, measure.undefined, measure.library)
    return replace(explain(inside, assume, domain, timeout), viewed=(str(measure), *views))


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
        self._patience = checked_timeout(timeout) * _CATALOGUE_SHARE
        self._measure, self._assume, self._domain = measure, assume, domain
        setting, formula = setting_of([measure], assume, domain), measure.formula
        self._assumes_of_data = bool(setting.pair_conditions)
        self.found = Explanation(
            str(measure), str(formula.tree), measure.stated_kind, setting.domain, str(setting), formula.entry
        )

    def note(self, **parts: Any) -> None:
        self.found = replace(self.found, **parts)

    def ask_all(self) -> Explanation:
        measure = self._measure
        self.note(**self._timed("its direction", partial(run, _outline, measure)) or {})
        shape = None if self._assumes_of_data else self._ask("discrimination", measure.discrimination)
        self.note(discrimination=shape)
        self.note(saturation=tuple(self._timed("saturation", partial(run, saturation, measure.tree)) or ()))
        in_angle = shape and shape.variable and self.found.domain == "binary"
        if shape and shape.profile != shape.variable and not in_angle and shape.interval[1] is sympy.oo:
            far: dict[str, Any] = {shape.variable.name: "inf"}
            self.note(far=self._ask("the far limit", partial(measure.limit, **far)))
        if not measure.tree.reads:
            return self.found
        self.note(singularities=self._ask("indeterminate forms", measure.singularities))
        self.note(range=self._ask("the range", measure.range))
        self._check_all()
        if self.found.status("ignores_d") == "refuted":
            self.note(far=self._ask("the limit in d", partial(measure.limit, d="inf")))
        elif in_angle and self.found.kind == "similarity" and self.found.status("normalized") == "proved":
            self.note(severity=self._timed("severity", partial(measure.severity, assume=self._assume)))
        known = self._ask("the catalogue", partial(identify, measure, self._patience), share=1)
        return replace(self.found, identification=known)

    def _check_all(self) -> None:
        measure, is_distance = self._measure, self.found.kind == "distance"
        for name in ("symmetric", "positive", "normalized", *["maximal"] * (not is_distance)):
            self._check(name, measure)
        if self.found.domain == "binary":
            self._check("monotone", -measure if is_distance else measure)
            self._check("ignores_d", measure)
        if is_distance or (self.found.range and self.found.range.high == 1):
            distance = measure if is_distance else 1 - measure
            self.note(distance="S" if is_distance else "1 - S")
            names = ("metric", "triangle", "root_metric", "root_triangle")
            for name in names[:1] if self.found.status("symmetric") == "refuted" else names:
                if self._check(name, distance**0.5 if name.startswith("root_") else distance) != "refuted":
                    break
        if not is_distance:
            self._check("psd", measure)

    def _check(self, name: str, subject: Analysis) -> str | None:
        verdict = self._ask(name.replace("_", " "), partial(subject.check, name.removeprefix("root_")))
        if verdict is not None:
            self.note(properties={**self.found.properties, name: verdict})
        return self.found.status(name)

    def _ask(self, name: str, analysis: Callable[..., Any], share: float = 0.5) -> Any:
        return self._timed(name, partial(analysis, assume=self._assume, domain=self._domain), share)

    def _timed(self, name: str, analysis: Callable[..., Any], share: float = 0.5) -> Any:
        """A part takes only a share of the time that is left, so that a hard one spares the rest."""
        try:
            if (left := self._deadline - time.monotonic()) > _LEAST_SECONDS:
                return analysis(timeout=left * share)
        except FormulaError:
            raise
        except (SimdslError, OutOfTime):
            pass
        self.note(unfinished=(*self.found.unfinished, name))
        return None


def _outline(measure: Analysis) -> dict[str, Any]:
    """Runs in the worker, as SymPy can hang on either."""
    return {
        "latex": sympy.latex(to_sympy(measure.tree)),
        "kind": measure.kind if measure.tree.reads else None,
    }
