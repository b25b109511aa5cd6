"""Between the checker's goals and the claims and settings of the search."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from simdsl.checker import logic
from simdsl.checker.claims import goal_in, value_in
from simdsl.checker.goals import Goal
from simdsl.checker.resolving import resolve
from simdsl.checker.values import TABLE, VECTORS, values_in, written
from simdsl.ir.logic import gt
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ZERO
from simdsl.ir.tree import Node, parameter, parameters_of
from simdsl.proofs.common.setting import Setting, TooManyCases, foreign_part
from simdsl.proofs.prover import Way, by, tactic

__all__ = ["formula_of", "goal_in", "setting_of", "value_in", "with_forms"]


def setting_of(goal: Goal) -> Setting:
    """The converse, but that hypotheses about the data are left out."""
    names = dict.fromkeys(name for tree in goal.trees for name in parameters_of(tree))
    positive = {gt(parameter(name), ZERO): name for name in names if gt(parameter(name), ZERO) in goal.given}
    others = (u for u in goal.given if not (u.reads or u in positive or values_in(u)))
    domain = "nonnegative" if goal.domain == "counts" else goal.domain
    return Setting(domain, False, tuple(sorted(positive.values())), tuple(others))


def formula_of(term: Node) -> Node | None:
    """The written formula that has this term for its value on (x, y)."""
    if term.op is Op.VALUE:
        formula, runs = written(term)
        return formula if runs in (TABLE, VECTORS) else None
    return None if values_in(term) else term


def with_forms(goal: Goal, then: Way = None) -> Way:
    """Each written formula gives way to its resolved forms. None if those cannot be written out."""
    from simdsl.proofs.scoping import without_deferred

    setting = replace(setting_of(goal), prune=without_deferred)
    formulas = dict.fromkeys(written(value)[0] for value in values_in(*goal.trees))
    if foreign_part(formulas):
        return None
    with suppress(TooManyCases):
        for formula in formulas:
            then = by(resolve, then, formula=formula, forms=setting.resolved(formula))
        return then
    return None


@tactic("all", "holds", cost=0, takes_views=True)
def evident(goal: Goal) -> Iterator[Way]:
    yield by(logic.parts if goal.kind == "all" else logic.assumed)
