"""Closure rules for distances whose square is cnd.

Such a square is |u(x) - u(y)|^2 + g(x) + g(y) with g >= 0. So the distance obeys the triangle inequality, and
it is Euclidean if it is 0 on the diagonal (Schoenberg). These rules take a formula apart as it is written, so
that each part keeps its own values at 0/0, and leave the parts to `definite`.

A *Bernstein function* is never negative and keeps kernels cnd. If f is one, so is f(sqrt(u))^2 (Schilling,
Song and Vondracek, Bernstein Functions, corollary 3.8).
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from simdsl.ir.functions import SQRT
from simdsl.ir.logic import eq, every, le, on_identical, some
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ONE, TWO, swapped
from simdsl.ir.tree import Node, parameters_of
from simdsl.proofs.claims import Embedding
from simdsl.proofs.common.setting import Setting, TooManyCases
from simdsl.proofs.falsify.matrices import seems_cnd
from simdsl.proofs.numeric import argument
from simdsl.proofs.numeric.argument import format_tree
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import S, applied, cores, generic, outer
from simdsl.proofs.psd import angles, definite
from simdsl.proofs.psd.bernstein import is_bernstein, is_completely_monotone
from simdsl.proofs.psd.feature_space import radicand
from simdsl.proofs.psd.rules import Proof, first_of

_BERNSTEIN = "f is a Bernstein function, so it is"


def prove(claim: Embedding, setting: Setting) -> Proof:
    """The steps of a proof that a formula, as written, is a Euclidean distance."""
    [tree], (diagonal, _) = claim.trees, claim.preconditions
    steps = first_of(Squares(pairs).euclidean(tree) for pairs in definite.closed_supersets(setting, tree))
    if steps is None or argument.prove(diagonal, setting) is None:
        return None
    return [*dict.fromkeys(steps), "It is 0 on identical objects, so each object is one point."]


def prove_radial(tree: Node, setting: Setting) -> Proof:
    """The steps of a proof that a formula is psd, as a completely monotone function of a cnd kernel."""
    return first_of(Squares(pairs).psd(tree) for pairs in definite.closed_supersets(setting, tree))


class Squares:
    """Each goal is about a tree as written. Its proof also shows that it is finite and never negative."""

    def __init__(self, pairs: LemmaProver) -> None:
        self.pairs, self.setting, self.resolved = pairs, pairs.setting, pairs.setting.resolved
        self._goals: dict[tuple[Node, bool], Proof] = {}

    def euclidean(self, tree: Node) -> Proof:
        """That its square is cnd."""
        return self._goal(tree, is_squared=True)

    def cnd(self, tree: Node) -> Proof:
        return self._goal(tree, is_squared=False)

    def _goal(self, tree: Node, *, is_squared: bool) -> Proof:
        if (key := (tree, is_squared)) not in self._goals:
            self._goals[key] = None  # So that no goal proves itself.
            kernel, attempts = (_squared(tree), self._euclidean) if is_squared else (tree, self._cnd)
            with suppress(TooManyCases):  # A guessed form may have too many, where the formula has not.
                if self.pairs.seems(le(0, self.resolved(tree))) and seems_cnd(kernel, self.setting):
                    self._goals[key] = first_of(attempts(tree))
        return self._goals[key]

    def _euclidean(self, tree: Node) -> Iterator[Proof]:
        # Squaring makes a formula harder, unless it undoes a root.
        ways = self._by_bernstein, self._by_square
        for way in reversed(ways) if radicand(tree) else ways:
            yield way(tree)
        yield self._off_the_diagonal(tree)

    def _by_square(self, tree: Node) -> Proof:
        value, square = self.resolved(tree), _squared(tree)
        steps, root = self.cnd(square), Node(SQRT, self.resolved(square))
        if steps is None or not (value is root or self.pairs.holds(eq(value, root))):
            return None
        step = f"The square of {format_tree(tree)} is cnd, so it is a Euclidean distance (Schoenberg)."
        return [*steps, step]

    def _by_bernstein(self, tree: Node) -> Proof:
        return self._as_function(tree, self.euclidean, is_bernstein, f"{_BERNSTEIN} Euclidean too")

    def _cnd(self, tree: Node) -> Iterator[Proof]:
        value = self.resolved(tree)
        if (steps := definite.proof_for(value, self.pairs, -1)) is not None:
            yield steps if self.pairs.holds(le(0, value)) else None
        yield self._as_function(tree, self.cnd, is_bernstein, f"{_BERNSTEIN} cnd too")
        yield self._sum(tree)
        yield from self._centred(tree)
        if steps := angles.proof_for(tree, self.pairs):
            yield [*steps, "An angle is cnd, as pi/2 less the arcsine of a psd kernel."]

    def psd(self, tree: Node) -> Proof:
        reason = "f is completely monotone, so it is psd"
        return self._as_function(tree, self.cnd, is_completely_monotone, reason)

    def _as_function(
        self, tree: Node, prove: Callable[[Node], Proof], keeps: Callable[[Node, Setting], bool], reason: str
    ) -> Proof:
        for function, core in self._compositions(tree):
            identity = eq(self.resolved(tree), applied(function, self.resolved(core)))
            steps = prove(core) if self.pairs.seems(identity) else None
            if steps is not None and keeps(function, self.setting) and self.pairs.holds(identity):
                step = f"{format_tree(tree)} is f of that, for f(u) = {format_tree(function)}."
                return [*steps, f"{step} The rules for kernels show that {reason}."]
        return None

    def _compositions(self, tree: Node) -> Iterator[tuple[Node, Node]]:
        """Guesses at f and u with tree = f(u). If u is 1 on identical objects, u - 1 is tried too."""
        for form in dict.fromkeys((generic(tree, self.setting), tree)):
            for core in (core for core in cores(form)[:0:-1] if not core.is_vector):
                function = outer(form, core, self.setting)
                yield function, core
                if self.pairs.seems(eq(on_identical(self.resolved(core)), 1)):
                    yield applied(function, ONE + S), core - ONE

    def _sum(self, tree: Node) -> Proof:
        """A sum of cnd kernels is cnd. A term may also be Euclidean, as the root of a cnd kernel is cnd."""
        if tree.op is not Op.ADD:
            return None
        steps = []
        for term in tree.args:
            if (proof := first_of(prove(term) for prove in (self.cnd, self.euclidean))) is None:
                return None
            steps += proof
        if not self.pairs.holds(eq(self.resolved(tree), tree.with_args(*map(self.resolved, tree.args)))):
            return None
        return [*steps, f"{format_tree(tree)} is cnd, as a sum of such kernels."]

    def _centred(self, tree: Node) -> Iterator[Proof]:
        """L(x, y) - (L(x, x) + L(y, y))/2 is cnd and never negative if L is cnd. Each term is tried as L."""
        for term in tree.args if tree.op is Op.ADD else ():
            diagonal = on_identical(kernel := self.resolved(term))
            identity = eq(self.resolved(tree), kernel - (diagonal + swapped(diagonal)) / TWO)
            steps = definite.proof_for(kernel, self.pairs, -1) if self.pairs.seems(identity) else None
            if steps is not None and self.pairs.holds(identity):
                yield [*steps, "Taking away the mean of its values at (x, x) and (y, y) keeps it cnd."]

    def _off_the_diagonal(self, tree: Node) -> Proof:
        """Setting the diagonal to 0 subtracts a diagonal psd kernel from the square, which stays cnd."""
        if (plain := generic(tree, self.setting)) is tree:
            return None
        value = self.resolved(tree)
        is_zeroed = every(definite.identical(self.setting), eq(value, 0))
        agrees = some(eq(value, self.resolved(plain)), is_zeroed)
        steps = self.euclidean(plain) if self.pairs.seems(agrees) else None
        if steps is None or not self.pairs.holds(agrees):
            return None
        return [*steps, f"{format_tree(tree)} is that, or 0 on identical objects, which is harmless."]


def _squared(tree: Node) -> Node:
    """A guess at the square in its simplest form, with roots undone."""
    if square := radicand(tree):
        return square
    if tree.op is Op.POW and not parameters_of(tree.args[1]):
        return tree.args[0] ** simplify(TWO * tree.args[1], Setting().facts)
    if tree.op is Op.ABS:
        return _squared(tree.args[0])
    if tree.op in (Op.NUMBER, Op.NAN):
        return simplify(tree * tree, Setting().facts)
    if tree.op in (Op.MUL, Op.DIV, Op.DEFINED):
        return tree.with_args(*map(_squared, tree.args))
    if tree.op is Op.IF:
        return tree.with_args(tree.args[0], *map(_squared, tree.args[1:]))
    return tree**2
