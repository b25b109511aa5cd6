"""Order equivalence, through a quantity that both measures are functions of.

SymPy only guesses the two functions. What is proved is that each measure equals its function of the core,
resolved forms included, and that the two functions order the core's range alike.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from simdsl.checker.setting import Setting
from simdsl.ir.logic import defined, eq, every
from simdsl.ir.sympy_form import NoValue, from_sympy, is_small
from simdsl.ir.tree import Node
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.numeric.argument import shown
from simdsl.proofs.numeric.common_basis import Algebra
from simdsl.proofs.numeric.inverse import link_between
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import (
    DATA,
    S,
    applied,
    cores,
    enclosure,
    extended,
    generic,
    outer,
    rank_alike,
)
from simdsl.proofs.verdict import Verdict


def prove(claim: SameOrder, setting: Setting) -> Verdict | None:
    first, second = claim.measures
    verdict = _through_core(
        DATA - {claim.fixed}, (first, second if claim.direction > 0 else -second), setting
    )
    if verdict is None or claim.direction > 0:
        return verdict
    steps = ("With the second measure negated, they rank alike:", *verdict.steps)
    return replace(verdict, steps=steps, link=None if verdict.link is None else -verdict.link)


def _through_core(moving: frozenset[str], trees: Sequence[Node], setting: Setting) -> Verdict | None:
    values = [setting.resolved(tree) for tree in trees]
    pairs = LemmaProver.of(setting, *values)
    for core, (first, second) in _shared_cores(trees, moving, setting):
        if (first.reads | second.reads) & moving:
            continue  # A resolved form of the fixed object can depend on whether the other equals it.
        inner = setting.resolved(core)
        one, other = extended(first), extended(second)
        claims = [eq(values[0], applied(one, inner)), eq(values[1], applied(other, inner)), defined(inner)]
        if not (pairs.seems(every(*claims)) and all(map(pairs.holds, claims))):
            continue
        if rank_alike(one, other, interval := enclosure(pairs, inner), pairs):
            steps = (
                f"Let u = {shown(core)}, which lies in {interval}.",
                f"For every pair, the first is {shown(first)} and the second is {shown(second)}.",
                "On that interval, one of these rises from one point to another just when the other does.",
            )
            return Verdict("proved", steps, link=link_between(first, second, interval, pairs))
    return None


def _shared_cores(
    written: Sequence[Node], moving: frozenset[str], setting: Setting
) -> Iterator[tuple[Node, Sequence[Node]]]:
    """A core, and the two measures as functions of it."""
    trees = [generic(tree, setting) for tree in written]
    chains = [cores(tree, moving) for tree in trees]
    if shared := next((core for core in chains[0] if core in chains[1]), None):
        yield shared, [outer(tree, shared, setting) for tree in trees]
    options = [(side, chains[side][-1], trees[side]) for side in (0, 1)]
    # A whole measure keeps the special cases that its generic form has lost.
    options += [(side, written[side], written[side]) for side in (0, 1)]
    for side, core, tree in dict.fromkeys(options):
        target = chains[1 - side][-1]
        if step := as_function_of(core, target, setting, moving):
            functions = [outer(tree, core, setting), applied(outer(trees[1 - side], target, setting), step)]
            yield core, functions[::-1] if side else functions


def as_function_of(
    source: Node, target: Node, setting: Setting, moving: frozenset[str] = DATA
) -> Node | None:
    """A guess at the algebraic function of S that gives the target from the source."""
    algebra = Algebra.guessing(setting)
    with suppress(NoValue):
        u, v = (algebra.with_minima(algebra(setting.resolved(tree))) for tree in (source, target))
        s = sympy.Dummy(positive=algebra.is_nonnegative(u) or None, real=True)
        varying = {symbol for symbol, node in algebra.nodes.items() if node.reads & moving}
        for equation in (sympy.numer(sympy.together(u**k - s**k)) for k in (1, 2)):
            for symbol in sorted(varying & equation.free_symbols, key=str):
                line = equation.as_poly(symbol) if is_small(equation) else None
                if line is not None and line.degree() == 1:
                    solved = v.subs(symbol, -line.nth(0) / line.nth(1))
                    result = sympy.factor(solved.replace(lambda e: e.is_Add, sympy.cancel), deep=True)
                    if not result.free_symbols & varying:
                        return from_sympy(result, {**algebra.nodes, s: S})
    return None
