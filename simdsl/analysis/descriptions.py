"""Questions that are answered by a description: limits, discrimination, and what a measure is.

Each is an anytime algorithm that runs in the worker: its last answer before the timeout is kept.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

from simdsl.analysis.assumptions import require_objects
from simdsl.analysis.calculus import discrimination, severity, singularities
from simdsl.analysis.calculus.one_formula import as_one_formula
from simdsl.analysis.calculus.point_behaviour import Limit, Singularities
from simdsl.analysis.calculus.section import USUAL_LENGTH, check_length
from simdsl.analysis.kinds import STATE_THE_KIND, inferred
from simdsl.analysis.rank_classes import identity
from simdsl.analysis.worker import ask, offer
from simdsl.errors import FormulaError
from simdsl.ir.tree import Node
from simdsl.language.words import canonical
from simdsl.measures.definition import Definition, value_tree
from simdsl.proofs.binary.problem import require_possible
from simdsl.proofs.common.setting import Setting, foreign_part

T = TypeVar("T")


def singularities_of(measure: Definition, setting: Setting, timeout: float) -> Singularities:
    require_objects(measure, or_transfer=True)
    return _last_answer(singularities.singularities, measure.tree, setting, timeout=timeout)


def limit_of(measure: Definition, point: Mapping[str, object], setting: Setting, timeout: float) -> Limit:
    ends = {canonical(name): _constant(measure, name, end) for name, end in point.items()}
    if not ends.keys() <= measure.formula.free.keys():
        require_objects(measure, or_transfer=True)
    return _last_answer(singularities.limit, measure.tree, ends, setting, timeout=timeout)


def discrimination_of(
    measure: Definition, setting: Setting, timeout: float, n: int | None = USUAL_LENGTH
) -> discrimination.Discrimination:
    if n is not None:
        check_length(n)
    _refuse_pair_conditions(setting)
    require_objects(measure, or_transfer=True)
    return _last_answer(partial(discrimination.discrimination, n=n), measure.tree, setting, timeout=timeout)


def severity_of(measure: Definition, level: object, setting: Setting, timeout: float) -> Any:
    _refuse_pair_conditions(setting)
    require_objects(measure)
    threshold = _constant(measure, "level", level)
    return _last_answer(_severity, measure.tree, measure, threshold, setting, timeout=timeout)


def identify(
    measure: Definition, any_domain: bool, patience: float, setting: Setting, timeout: float
) -> identity.Identification:
    require_objects(measure)
    options = measure, measure.library, any_domain, patience, setting
    return _last_answer(identity.identify, measure.tree, *options, timeout=timeout)


def _constant(measure: Definition, name: str, value: object) -> Node:
    tree = value_tree(name, {"oo": "inf", "-oo": "-inf"}.get(str(value), value), measure.library)
    if tree.reads or foreign_part([tree]):
        raise FormulaError(f"{name} must be a number, not {value!r}.")
    return tree


def _severity(tree: Node, measure: Definition, level: Node, setting: Setting) -> Iterable[Any]:
    """Runs in the worker, as inferring the direction takes time too."""
    if measure.stated_kind:
        direction: int | None = 1 if measure.stated_kind == "similarity" else -1
    else:
        found = inferred(measure, setting)
        direction = None if found.is_guessed else found.trend
    try:
        yield from severity.severity(tree, level, direction, setting)
    except severity.NoDirection:
        raise FormulaError(
            f"It is not proved whether high or low values of {measure} mean alike. {STATE_THE_KIND}"
        ) from None


def _last_answer(analysis: Callable[..., Iterable[T]], tree: Node, *args: Any, timeout: float) -> T:
    """Of `analysis(tree, *args)`, whose last argument is the setting."""
    answer: T = ask(_offering, analysis, tree, *args, timeout=timeout)
    return answer


def _offering(analysis: Callable[..., Iterable[T]], tree: Node, *args: Any) -> T:
    tree, setting = as_one_formula(tree, args[-1])
    require_possible(setting)
    for answer in analysis(tree, *args[:-1], setting):
        offer(answer)
    return answer


def _refuse_pair_conditions(setting: Setting) -> None:
    if setting.pair_conditions:
        raise FormulaError(
            f"Here assume takes conditions on parameters only, not {setting.pair_conditions[0]}."
        )
