"""Whether a resolved formula is a psd or a cnd kernel, on all objects.

An object is *degenerate* for a part of the formula if that part is indeterminate on the object and itself:
a zero vector, an empty set. If the part minus a constant k is psd on the other objects, it stays so when the
part is set to k wherever an object is degenerate, as that adds rows of zeros. The formula must then equal
this completed one, except that a psd kernel may be greater on identical objects: that adds a diagonal matrix.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
import sympy

from simdsl.ir.logic import eq, every, finite, le, no, on_identical, outside_reductions, some
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import IDENTICAL, ZERO, B, C, X, swapped, uses_counts
from simdsl.ir.sympy_form import NoValue, is_small
from simdsl.ir.tree import Node, number, substitute, walk
from simdsl.limits.singular import own_singularity
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.numeric.argument import format_tree
from simdsl.proofs.numeric.common_basis import BOTH, LEFT, CommonBasis, expanded, factored
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import generic
from simdsl.proofs.psd.rules import KernelRules, Proof, first_of

_ZERO_VECTOR = eq(Node(Op.MAXIMUM, abs(X)), 0)
_MOST_PARTS = 4


def closed_supersets(setting: Setting, tree: Node) -> Iterator[LemmaProver]:
    """Supersets of the setting's pairs, the widest first, that have (y, x) and (x, x) with each (x, y)."""
    whole = replace(setting, defined_only=False, pair_conditions=())
    domain = "nonnegative" if setting.domain == "binary" and not uses_counts(tree) else setting.domain
    for wider in dict.fromkeys((replace(whole, domain=domain), whole, setting)):
        pairs = LemmaProver.of(wider, wider.resolved(tree))
        if pairs.holds(every(swapped(given := every(*pairs.given)), on_identical(given))):
            yield pairs


def identical(setting: Setting) -> Node:
    return eq(B + C, 0) if setting.domain == "binary" else IDENTICAL


def prove(tree: Node, setting: Setting) -> Proof:
    """The steps of a proof that a formula, as written, is psd."""
    steps = first_of(proof_for(u.setting.resolved(tree), u, 1) for u in closed_supersets(setting, tree))
    return ["It is constant, and not negative."] if steps == [] else steps


def proof_for(value: Node, pairs: LemmaProver, side: int) -> Proof:
    """The steps of a proof that it is psd, for side 1, or cnd, for side -1."""
    if not pairs.holds(finite(value)):
        return None
    if (proof := _by_rules(value, KernelRules(CommonBasis(pairs.holds)), side)) is not None:
        return proof
    return first_of(_completed(value, *choice, pairs, side) for choice in _choices(value, pairs))


def _choices(value: Node, pairs: LemmaProver) -> Iterator[tuple[Node, dict[Node, Node]]]:
    """A form without guards, and the parts of it to complete: the whole, its quotients, or its fractions."""

    def is_singular(node: Node) -> bool:
        return bool(node.args) and own_singularity(node, pairs.facts) is not ZERO

    plain = generic(value, pairs.setting)
    singular = list(filter(is_singular, outside_reductions(plain)))
    if plain is value and not singular:
        return
    yield plain, {plain: value}
    outermost = walk(plain, stop=lambda node: is_singular(node) or node.op in REDUCTIONS)
    quotients = {node: node for node in outermost if is_singular(node)}
    if 0 < len(quotients) <= _MOST_PARTS and plain not in quotients:
        yield plain, quotients
    if len(singular) > 1:
        with suppress(NoValue):
            basis = CommonBasis.guessing(pairs.setting)
            fraction = basis.tree(factored(expanded(basis(value))))
            yield fraction, {fraction: value}
    with suppress(NoValue, sympy.PolynomialError):
        terms = _partial_fractions(value, CommonBasis.guessing(pairs.setting))
        quotients = {term: term for term in terms if any(map(is_singular, walk(term)))}
        if len(terms) > 1 and quotients:
            yield Node(Op.ADD, *terms), quotients


def _partial_fractions(value: Node, basis: CommonBasis) -> list[Node]:
    """The terms of a rational function's expansion in one quantity of x alone."""
    whole = basis(value)
    of_x = [symbol for symbol in whole.free_symbols if basis.sides(symbol) == LEFT]
    if len(of_x) != 1 or not (is_small(whole) and whole.is_rational_function()):
        raise NoValue
    return list(map(basis.tree, sympy.Add.make_args(sympy.apart(whole, *of_x))))


def _by_rules(value: Node, rules: KernelRules, side: int) -> Proof:
    try:
        return (rules.psd if side > 0 else rules.cnd)(rules.basis(value))
    except NoValue:
        return None


def _completed(value: Node, plain: Node, parts: dict[Node, Node], pairs: LemmaProver, side: int) -> Proof:
    """`parts` maps each part to complete to the tree from which its constant is guessed."""
    rules, completions, steps = KernelRules(CommonBasis(pairs.holds)), {}, []
    for part, guide in parts.items():
        degenerate = _degenerate(part, pairs)
        special = some(degenerate, swapped(degenerate))
        level = _level(guide, every(degenerate, no(swapped(degenerate))), pairs)
        inner = KernelRules(CommonBasis(pairs.where(no(special)).holds))
        above, below = simplify(part - level, pairs.facts), simplify(level - part, pairs.facts)
        excess = above if _by_rules(above, inner, 1) is not None else below
        if (proof := _by_rules(excess, inner, 1)) is None:
            return None
        kernel = Node(Op.IF, special, ZERO, excess)
        rules.known[rules.basis.atom(kernel, BOTH)] = []
        completions[part] = level + kernel if excess is above else level - kernel
        steps += [
            f"First leave out each x with {format_tree(degenerate)}.",
            *proof,
            f"So {format_tree(excess)} is psd on all objects, if it is taken as 0 on those left out.",
        ]
    completed = substitute(plain, completions)
    agrees = some(eq(value, completed), every(identical(pairs.setting), le(*(completed, value)[::side])))
    if (proof := _by_rules(completed, rules, side)) is None or not pairs.holds(agrees):
        return None
    beyond = "greater" if side > 0 else "less"
    closing = f"The resolved forms agree, or are {beyond} on identical objects, which is harmless."
    return [*steps, *proof, closing]


def _degenerate(part: Node, pairs: LemmaProver) -> Node:
    """The condition on x that makes it degenerate for this part."""
    faults = [own_singularity(node, pairs.facts) for node in outside_reductions(part) if node.args]
    found = simplify(on_identical(some(ZERO, *faults)), pairs.facts)
    return found if found.reads or pairs.setting.domain == "binary" else _ZERO_VECTOR


def _level(guide: Node, where: Node, pairs: LemmaProver) -> Node:
    """A guess at the constant that the part is completed with."""
    values = pairs.sample.column(guide)[pairs.sample.where(where)]
    values = values[np.isfinite(values)]
    return number(Fraction(values[0]).limit_denominator(1000)) if len(values) else ZERO
