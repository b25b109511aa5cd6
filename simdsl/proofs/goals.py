"""Between the checker's goals and the claims and settings of the search."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from simdsl.checker import logic
from simdsl.checker.goals import Domain, Goal, pair_of
from simdsl.checker.values import TABLE, VECTORS, Run, own, values_in, written
from simdsl.ir.logic import eq, gt, is_true
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO, X, Y
from simdsl.ir.tree import Node, parameter, parameters_of
from simdsl.proofs.common.setting import Setting, TooManyCases, as_written
from simdsl.proofs.prover import Way, by, tactic


def value_in(setting: Setting, formula: Node) -> Node:
    """The plain term for a written formula on (x, y). With `defined_only` it takes no limits."""
    plain = own(formula, pair := pair_of(setting.domain, formula))
    return own(as_written(formula), pair) if setting.defined_only and values_in(plain) else plain


def goal_in(setting: Setting, kind: str, *terms: Node) -> Goal:
    """With the setting's assumptions as hypotheses, but for those that `defined_only` adds."""
    is_whole = setting.domain != "binary" and "counts" in setting.narrower
    domain: Domain = "counts" if is_whole else setting.domain
    conditions = (is_true(own(u, (Run(ONE, ONE),))) for u in setting.all_conditions)
    tests = list(setting.pair_conditions)
    tests += [eq(Node(Op.SUM, v), 1) for v in (X, Y) if "proportions" in setting.narrower]
    on_pair = (is_true(own(u, pair_of(domain, u))) for u in tests)
    return Goal(kind, terms, (), domain).assuming(*conditions, *on_pair)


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
    with suppress(TooManyCases):
        for formula in dict.fromkeys(written(value)[0] for value in values_in(*goal.trees)):
            then = by(logic.resolve, then, formula=formula, forms=setting.resolved(formula))
        return then
    return None


@tactic("all", "holds", cost=0)
def evident(goal: Goal) -> Iterator[Way]:
    yield by(logic.parts if goal.kind == "all" else logic.assumed)
