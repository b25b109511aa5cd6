"""Between the checker's goals and the claims and settings of the search."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from simdsl.checker import logic
from simdsl.checker.claims import goal_in, value_in
from simdsl.checker.goals import Goal
from simdsl.checker.resolving import resolve
from simdsl.checker.values import TABLE, VECTORS, values_in, written
from simdsl.ir.logic import gt, no
from simdsl.ir.ops import CHOICES, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ZERO
from simdsl.ir.tree import Node, parameter, parameters_of, substitute, walk
from simdsl.language.entry import Domain
from simdsl.limits.cases import when_deferred
from simdsl.proofs.common.setting import Setting, TooManyCases, blanked, foreign_part
from simdsl.proofs.prover import Way, by, prove, tactic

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


def pruning_setting(goal: Goal) -> Setting:
    """One whose resolved forms lack the deferred cases that no pair reaches."""
    return replace(setting_of(goal), prune=without_deferred)


@lru_cache(maxsize=2048)
def without_deferred(resolved: Node, domain: Domain, positive: tuple[str, ...]) -> Node | None:
    """The tree without its deferred cases, if it is proved that no pair of the domain reaches one."""
    setting = Setting(domain, positive=positive)
    # The conditions of the first deferred case that a pair meets depend on no other deferred case.
    complete, reached = blanked(resolved), blanked(when_deferred(resolved))

    def never(claim: Node) -> bool:
        """The claim is split here, as the prover's cases would multiply."""
        if claim.op in (Op.AND, Op.OR):
            return (any if claim.op is Op.AND else all)(map(never, claim.args))
        if claim.op in CHOICES and claim.args[2] is ZERO and never(claim.args[0]):
            return True
        return claim is ZERO or prove(goal_in(setting, "holds", no(claim))) is not None

    if not never(reached):
        return None
    # Long sums carry guards for inf - inf, which may be unreachable too.
    clashes = (node.args[0] for node in walk(complete) if node.op is Op.RARE and node.args[0].op is Op.AND)
    return simplify(substitute(complete, dict.fromkeys(filter(never, clashes), ZERO)), setting.facts)


def with_forms(goal: Goal, then: Way = None) -> Way:
    """Each written formula gives way to its resolved forms. None if those cannot be written out."""
    setting = pruning_setting(goal)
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


@tactic(*logic.PLAIN_KINDS, cost=5, takes_views=True)
def by_substituting(goal: Goal) -> Iterator[Way]:
    """A parameter that is assumed to equal a number or another parameter."""
    for letter, value in (u.args for u in goal.given if u.op is Op.EQ and u.args[0].op is Op.PARAMETER):
        if value.op in (Op.NUMBER, Op.PARAMETER) and value is not letter:
            yield by(logic.substituted, letter=letter, value=value)
            return
