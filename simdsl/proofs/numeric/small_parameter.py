"""The limit of a formula in one small number, as along a family of pairs."""

from contextlib import suppress
from fractions import Fraction

import sympy

from simdsl.checker.exact import Undecided, as_tree
from simdsl.checker.replay import evaluate
from simdsl.checker.setting import Setting, free_parameters
from simdsl.ir.logic import defined, every, lt, no
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.sympy_form import NoValue, is_small
from simdsl.ir.tree import ONE, ZERO, Node, substitute, walk
from simdsl.limits.resolution import T, limit
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import as_function, as_sympy


def for_small_t(value: Node, setting: Setting, *claims: Node) -> Node | None:
    """The value without conditions, if for small T they are settled, it is defined and the claims hold."""
    near = LemmaProver(setting, [lt(0, T), lt(T, Fraction(1, 1000))])
    if not near.holds(every(*claims, defined(value))):
        return None
    value = simplify(value, near.facts)
    while test := next((node for node in walk(value) if node.op in TRUTHS), None):
        truth = next((truth for truth, claim in ((ZERO, no(test)), (ONE, test)) if near.holds(claim)), None)
        if truth is None:
            return None
        value = simplify(substitute(value, {test: truth}), near.facts)
    has_jumps = any(node.op in (Op.IF, Op.RARE, Op.SIGN) and T in walk(node) for node in walk(value))
    return None if has_jumps else value


def simplest_limit(value: Node, setting: Setting) -> Node | None:
    """Of a tree without conditions, as T falls to 0."""
    found = for_small_t(limit(value, {}, setting.facts), setting)
    if found is None:
        return None
    with suppress(Undecided, NoValue):
        if not free_parameters([found]):
            return as_tree(evaluate(found, {}))
        if is_small(expr := as_sympy(found, s := sympy.Dummy(), setting)):
            return as_function(min(sympy.expand(expr), expr, key=sympy.count_ops), s)
    return found
