"""Closure rules for distances whose square is cnd.

Such a square is |u(x) - u(y)|^2 + g(x) + g(y) with g >= 0. So the distance obeys the triangle inequality, and
it is Euclidean if it is 0 on the diagonal (Schoenberg). These rules take a formula apart as it is written, so
that each part keeps its own values at 0/0, and leave the parts to `definite`.

A *Bernstein function* is never negative and keeps kernels cnd. If f is one, so is f(sqrt(u))^2 (Schilling,
Song and Vondracek, Bernstein Functions, corollary 3.8).
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache

from simdsl.checker.setting import Setting
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import eq, every, finite, le, some, unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import DIST, ONE, TWO, N
from simdsl.ir.tree import Node, substitute
from simdsl.proofs.claims import Embedding
from simdsl.proofs.falsify.matrices import seems_cnd
from simdsl.proofs.numeric import argument
from simdsl.proofs.numeric.argument import format_tree
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import applied, cores, generic, outer
from simdsl.proofs.psd import angles, definite
from simdsl.proofs.psd.rules import Proof, first_of


def prove(claim: Embedding, setting: Setting) -> Proof:
    """The steps of a proof that a formula, as written, is a Euclidean distance."""
    [tree], (diagonal, _) = claim.trees, claim.preconditions
    steps = first_of(Squares(pairs).euclidean(tree) for pairs in definite.closed_supersets(setting, tree))
    if steps is None or argument.prove(diagonal, setting) is None:
        return None
    return [*dict.fromkeys(steps), "It is 0 on identical objects, so each object is one point."]


class Squares:
    """Both proofs take a tree as written, and also show that it is finite and never negative."""

    def __init__(self, pairs: LemmaProver) -> None:
        self.pairs, self.setting, self.resolved = pairs, pairs.setting, pairs.setting.resolved
        self.euclidean = cache(lambda tree: self._first(tree, _squared(tree), self._euclidean))
        """That its square is cnd."""
        self.cnd = cache(lambda tree: self._first(tree, tree, self._cnd))

    def _first(self, tree: Node, kernel: Node, attempts: Callable[[Node], Iterator[Proof]]) -> Proof:
        if not (self.pairs.seems(le(0, self.resolved(tree))) and seems_cnd(kernel, self.setting)):
            return None
        return first_of(attempts(tree))

    def _euclidean(self, tree: Node) -> Iterator[Proof]:
        value, square = self.resolved(tree), _squared(tree)
        steps = self.cnd(square)
        if steps is not None and self.pairs.holds(eq(value, Node(SQRT, self.resolved(square)))):
            step = f"The square of {format_tree(tree)} is cnd, so it is a Euclidean distance (Schoenberg)."
            yield [*steps, step]
        yield from self._as_function(tree, self.euclidean, "Euclidean")
        yield self._off_the_diagonal(tree, self.euclidean)

    def _cnd(self, tree: Node) -> Iterator[Proof]:
        value = self.resolved(tree)
        if (steps := definite.proof_for(value, self.pairs, -1)) is not None:
            yield steps if self.pairs.holds(le(0, value)) else None
        yield from self._as_function(tree, self.cnd, "cnd")
        yield self._sum(tree)
        yield self._off_the_diagonal(tree, self.cnd)
        if steps := angles.proof_for(tree, self.pairs):
            yield [*steps, "An angle is cnd, as pi/2 less the arcsine of a psd kernel."]

    def _as_function(self, tree: Node, prove: Callable[[Node], Proof], kind: str) -> Iterator[Proof]:
        plain = generic(tree, self.setting)
        for core in cores(plain)[1:]:
            function = outer(plain, core, self.setting)
            identity = eq(self.resolved(tree), applied(function, self.resolved(core)))
            if core.is_vector or not (self.pairs.seems(identity) and _is_bernstein(function, self.setting)):
                continue
            if (steps := prove(core)) is not None and self.pairs.holds(identity):
                yield [
                    *steps,
                    f"{format_tree(tree)} is f of that, for f(u) = {format_tree(function)}. "
                    f"The rules for kernels show that f is a Bernstein function, so it is {kind} too.",
                ]

    def _sum(self, tree: Node) -> Proof:
        if tree.op is not Op.ADD or any(self.cnd(term) is None for term in tree.args):
            return None
        if not self.pairs.holds(eq(self.resolved(tree), tree.with_args(*map(self.resolved, tree.args)))):
            return None
        steps = [step for term in tree.args for step in self.cnd(term) or ()]
        return [*steps, f"{format_tree(tree)} is cnd, as a sum of such kernels."]

    def _off_the_diagonal(self, tree: Node, prove: Callable[[Node], Proof]) -> Proof:
        """Setting the diagonal to 0 takes a psd kernel away."""
        if (plain := generic(tree, self.setting)) is tree:
            return None
        value = self.resolved(tree)
        is_zeroed = every(definite.identical(self.setting), eq(value, 0))
        agrees = some(eq(value, self.resolved(plain)), is_zeroed)
        if not self.pairs.seems(agrees) or (steps := prove(plain)) is None or not self.pairs.holds(agrees):
            return None
        return [*steps, f"{format_tree(tree)} is that, or 0 on identical objects, which is harmless."]


def _squared(tree: Node) -> Node:
    """A guess at the square in its simplest form, with roots undone."""
    if tree.op is SQRT:
        return tree.args[0]
    if tree.op is Op.POW:
        base, power = tree.args[0], simplify(TWO * tree.args[1], Setting().facts)
        return base if power is ONE else base**power
    if tree.op is Op.ABS:
        return _squared(tree.args[0])
    if tree.op in (Op.NUMBER, Op.NAN):
        return simplify(tree * tree, Setting().facts)
    if tree.op in (Op.MUL, Op.DIV, Op.DEFINED):
        return tree.with_args(*map(_squared, tree.args))
    if tree.op is Op.IF:
        return tree.with_args(tree.args[0], *map(_squared, tree.args[1:]))
    return tree**2


@lru_cache(maxsize=256)
def _is_bernstein(function: Node, setting: Setting) -> bool:
    """By Schoenberg's criterion: f(dist^2) is cnd and not negative in every dimension."""
    length = unknown_number("n")  # The n in f is that of the data, and must not grow with the dimension.
    kernel = applied(substitute(function, {N: length}), DIST.args[0])
    positive = (*setting.positive, length.value)
    pairs = LemmaProver(replace(Setting("real", positive=positive), conditions=setting.conditions))
    if not pairs.seems(every(le(0, kernel), finite(kernel))):
        return False
    return definite.proof_for(kernel, pairs, -1) is not None and pairs.holds(le(0, kernel))
