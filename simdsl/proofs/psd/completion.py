"""The tactic for psd and cnd kernels.

An object is *degenerate* for a part of the formula if that part is indeterminate on the object and itself:
a zero vector, an empty set or, in a term, a zero entry. If the part less some g(x) + g(y) is psd on the other
objects, it stays so with rows of zeros for the degenerate ones. The formula must then equal this completed
one, except that a psd kernel may be greater on identical objects: that adds a diagonal matrix.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import get_args

import numpy as np
import sympy

from simdsl.checker import kernels
from simdsl.checker.goals import Goal
from simdsl.errors import CertificateError
from simdsl.ir.logic import eq, every, finite, no, on_identical, outside_reductions, some
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ZERO, A, B, C, D, X, at_entry, swapped
from simdsl.ir.sympy_form import Expr, NoValue, form_of, from_sympy, is_small
from simdsl.ir.tree import Node, number, substitute, walk
from simdsl.limits.singular import own_singularity
from simdsl.proofs.common.setting import TooManyCases
from simdsl.proofs.numeric.common_basis import LEFT, CommonBasis, Sums, expanded, factored
from simdsl.proofs.prover import Way, by, tactic
from simdsl.proofs.psd.closure import Built, Found, KernelRules, built
from simdsl.proofs.psd.pairs import Pairs

_ZERO_VECTOR = eq(Node(Op.MAXIMUM, abs(X)), 0)
_MOST_PARTS = 4
_ENOUGH_ROWS = 100


@tactic("psd", "cnd", cost=20)
def by_closure(goal: Goal) -> Iterator[Way]:
    with suppress(TooManyCases, CertificateError):
        pairs = Pairs(goal)
        value = pairs.plain(goal.term)
        free = Pairs(replace(goal, given=tuple(u for u in goal.given if not u.reads)))
        if free.goal == goal:
            for form in dict.fromkeys((value, simplify(value, pairs.facts))):
                yield from _plans(goal.kind, form, pairs)
            return
        # Hypotheses that no object meets with itself would make any kernel psd. That is of use to nobody.
        has_objects = pairs.sample.where(on_identical(pairs.given)).any() or pairs.given.is_vector
        narrow = _plans(goal.kind, value, pairs) if has_objects else iter(())
        wide = _plans(goal.kind, free.plain(goal.term, takes_limits=True), free)
        for plans in (narrow, wide) if pairs.rows.sum() >= _ENOUGH_ROWS else (wide, narrow):
            yield from plans


def _plans(kind: str, value: Node, pairs: Pairs) -> Iterator[Way]:
    """Sums are first left as they are written, as that leaves the easier identity."""
    if not pairs.seems(finite(value)):
        return
    count = sum(node.op is Op.SUM for node in outside_reductions(value))
    for sums in get_args(Sums)[: 1 + count]:
        search = _Search(pairs, sums)
        if found := search.by_rules(kind, value, search.rules(pairs)):
            yield found.way
        else:
            yield from filter(None, (search.completed(kind, value, *u) for u in search.choices(value)))


@lru_cache(maxsize=256)
def _at_one_position(goal: Goal) -> Way:
    return next(_plans(goal.kind, goal.term, Pairs(goal)), None)


class _Search:
    def __init__(self, pairs: Pairs, sums: Sums) -> None:
        self.pairs, self.sums = pairs, sums
        self._guesses = partial(CommonBasis.guessing, pairs.setting, sums)

    def rules(self, pairs: Pairs) -> KernelRules:
        basis = CommonBasis(pairs.seems, self.sums)
        return KernelRules(basis, lambda kind, term: _at_one_position(pairs.goal.that(kind, term)))

    def by_rules(self, kind: str, value: Node, rules: KernelRules) -> Found:
        try:
            return (rules.psd if kind == "psd" else rules.cnd)(rules.basis(value))
        except NoValue:
            return None

    def choices(self, value: Node) -> Iterator[tuple[Node, dict[Node, Node]]]:
        """A form without guards, and the parts of it to complete: the whole, or its fractions."""

        def is_singular(node: Node) -> bool:
            return bool(node.args) and own_singularity(node, self.pairs.facts) is not ZERO

        plain = self.pairs.generic(value)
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
                basis = self._guesses()
                fraction = basis.tree(factored(expanded(basis(value))))
                yield fraction, {fraction: value}
        with suppress(NoValue, sympy.PolynomialError):
            terms = _partial_fractions(value, self._guesses())
            quotients = {term: term for term in terms if any(map(is_singular, walk(term)))}
            if len(terms) > 1 and quotients:
                yield Node(Op.ADD, *terms), quotients

    def completed(self, kind: str, value: Node, plain: Node, parts: dict[Node, Node]) -> Way:
        """`parts` maps each part to complete to the tree from which its level is guessed."""
        rules, completions = self.rules(self.pairs), {}
        for part, guide in parts.items():
            if not (completion := next(self._completions(part, guide, rules), None)):
                return None
            completions[part] = completion
        if not (found := self.by_rules(kind, substitute(plain, completions), rules)):
            return None
        if self.pairs.seems(eq(value, found.term)):
            return found.way
        *_, agrees = kernels.diagonal(replace(self.pairs.goal, kind=kind, terms=(value,)), found.term)
        assert isinstance(agrees, Goal)
        return by(kernels.diagonal, found.way, kernel=found.term) if self.pairs.seems(agrees.term) else None

    def _completions(self, part: Node, guide: Node, rules: KernelRules) -> Iterator[Node]:
        special = eq(X, 0) if part.is_vector else self._degenerate(part)
        inner = self.rules(self.pairs.where(no(special), no(swapped(special))))
        for level in self._term_levels(guide) if part.is_vector else [self._level(guide, special)]:
            for side in (1, -1):
                excess = part - level if side > 0 else level - part
                if found := self.by_rules("psd", excess, inner):
                    kernel: Built = built("psd", kernels.zero_rows, found, special=special, kernel=found.term)
                    rules.know(kernel)
                    yield level + kernel.term if side > 0 else level - kernel.term

    def _degenerate(self, part: Node) -> Node:
        """The condition on x that makes it degenerate for this part."""
        facts = self.pairs.facts
        faults = [own_singularity(node, facts) for node in outside_reductions(part) if node.args]
        found = simplify(on_identical(some(ZERO, *faults)), facts)
        if not found.reads:
            return found if self.pairs.goal.domain == "binary" else _ZERO_VECTOR
        # With the counts of x against itself, it is shorter. They are then written as totals again.
        found = simplify(substitute(found, {B: ZERO, C: ZERO}), facts)
        tests = (u for test in (found.args if found.op is Op.OR else [found]) for u in _by_factors(test))
        return substitute(some(*tests), {A: A + B, D: C + D})

    def _level(self, guide: Node, special: Node) -> Node:
        """A guess at the constant that the part is completed with."""
        sample = self.pairs.sample
        values = sample.column(guide)[sample.where(every(special, no(swapped(special))))]
        values = values[np.isfinite(values)]
        return number(Fraction(values[0]).limit_denominator(1000)) if len(values) else ZERO

    def _term_levels(self, guide: Node) -> Iterator[Node]:
        """Guesses at the g(x) + g(y) that a term is wherever just one entry is 0."""
        basis = CommonBasis(self.pairs.where(no(eq(X, 0))).seems, "as written")
        with suppress(NoValue):
            edge: Expr = basis.split_logs(basis(at_entry(guide, X, ZERO)))
            side = basis.tree(edge)
            if not side.is_vector:
                yield side
            corner = ZERO
            with suppress(NoValue):
                corner = basis.tree(basis(at_entry(guide, ZERO, ZERO)))
            if not self.pairs.seems(eq(at_entry(side, ZERO, ZERO), corner)):
                side = Node(Op.IF, eq(X, 0), corner, side)
            yield side + swapped(side) - corner


def _by_factors(test: Node) -> list[Node]:
    """A product is 0 where one of its factors is."""
    symbols: dict[Node, Expr] = {}

    def symbol(leaf: Node) -> Expr:
        return symbols.setdefault(leaf, sympy.Symbol(f"u{len(symbols)}"))

    with suppress(NoValue):
        if test.op is Op.EQ and is_small(gap := form_of(test.args[0] - test.args[1], symbol)):
            leaves = {name: leaf for leaf, name in symbols.items()}
            factors = (from_sympy(u.as_base_exp()[0], leaves) for u in sympy.Mul.make_args(factored(gap)))
            return [eq(u, 0) for u in factors if u.reads - {"n"}] or [test]
    return [test]


def _partial_fractions(value: Node, basis: CommonBasis) -> list[Node]:
    """The terms of a rational function's expansion in one quantity of x alone."""
    whole = basis(value)
    of_x = [symbol for symbol in whole.free_symbols if basis.sides(symbol) == LEFT]
    if len(of_x) != 1 or not (is_small(whole) and whole.is_rational_function()):
        raise NoValue
    return list(map(basis.tree, sympy.Add.make_args(sympy.apart(whole, *of_x))))
