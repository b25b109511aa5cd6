"""The tactic that takes a formula at a multiple of a pair back to the pair, by the degrees of its parts."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from simdsl.checker import homogeneity, logic
from simdsl.checker.goals import Domain, Goal, Premises
from simdsl.checker.values import TABLE, VECTORS, values_in, written
from simdsl.errors import CertificateError
from simdsl.ir.facts import Facts
from simdsl.ir.logic import eq
from simdsl.ir.ops import CHOICES, Op
from simdsl.ir.symbols import INF, ONE, ZERO
from simdsl.ir.tree import Node, fold, parameters_of
from simdsl.proofs.common.setting import TooManyCases, foreign_part
from simdsl.proofs.goals import pruning_setting
from simdsl.proofs.prover import Way, by, carry_out, prove, tactic
from simdsl.views.parts import plain_form

_PRODUCTS = (Op.MUL, Op.NEG)


@tactic("holds", cost=2, takes_views=True)
def by_degrees(goal: Goal) -> Iterator[Way]:
    for value in values_in(goal.term):
        if written(value)[1] not in (TABLE, VECTORS):
            forms = forms_for(goal, partial(homogeneity.unstretched, goal, value))
            ways = [_without_idle_letters] * 2
            yield None if forms is None else by(homogeneity.homogeneous, *ways, value=value, forms=forms)


def _without_idle_letters(goal: Goal) -> Way:
    """What is assumed of a factor that has cancelled would only add cases."""
    used = {name for tree in goal.trees if tree.reads or tree is goal.term for name in parameters_of(tree)}
    keep = [u for u in goal.given if u.reads or len(names := parameters_of(u)) != 1 or used & {*names}]
    return (len(keep) < len(goal.given) and carry_out(by(logic.forget, keep=keep), goal)) or prove(goal)


def forms_for(goal: Goal, rule: Callable[[homogeneity.Forms], Premises]) -> list[Node] | None:
    """The resolved forms that a rule asks for, if it then applies."""
    asked: list[Node] = []

    def resolved(tree: Node, domain: Domain) -> Node:
        if foreign_part([tree := plain_form(tree)]):
            raise TooManyCases
        setting = pruning_setting(replace(goal, domain=domain))
        asked.append(_with_any_divisor(setting.resolved(tree), setting.facts))
        return asked[-1]

    with suppress(CertificateError, TooManyCases):
        rule(resolved)
        return asked
    return None


def _with_any_divisor(forms: Node, facts: Facts) -> Node:
    """A zero vector over its own norm is divided by 1. inf gives the same 0, and has every degree."""

    def is_zero_test(test: Node, vector: Node) -> bool:
        sizes = [abs(vector), vector] if -1 not in facts(vector).signs else [abs(vector)]
        factors = vector.args[:1] if vector.op is Op.DIV else vector.args if vector.op in _PRODUCTS else ()
        is_own = any(test is eq(Node(Op.MAXIMUM, size), ZERO) for size in sizes)
        return is_own or any(is_zero_test(test, factor) for factor in factors)

    def step(node: Node, args: list[Node]) -> Node:
        if node.op is Op.DIV and node.is_vector and args[1].op in CHOICES:
            test, instead, otherwise = args[1].args
            if instead.op is Op.IF and instead.args[1] is ONE and is_zero_test(instead.args[0], args[0]):
                args[1] = args[1].with_args(
                    test, instead.with_args(instead.args[0], INF, instead.args[2]), otherwise
                )
        return node.with_args(*args)

    return fold(forms, step)
