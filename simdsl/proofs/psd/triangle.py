"""Closure rules for the triangle inequality.

Sums, maxima, p-norms and subadditive functions keep it. It holds for the root of a cnd kernel, and for the
angle of a psd one. The terms of a reduction are treated like formulas, at one position.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from simdsl.ir.functions import SQRT
from simdsl.ir.logic import eq, every, finite, le, reductions_in, unknown_number
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.rewriter import U, V, match
from simdsl.ir.symbols import DIST, ONE, TWO, ZERO, N, X, Y, swapped
from simdsl.ir.tree import Node, substitute, walk
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import Sample, close
from simdsl.proofs.falsify.trials import assignments, columns, vectors
from simdsl.proofs.numeric.argument import format_tree
from simdsl.proofs.numeric.common_core import as_function_of
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import (
    Interval,
    S,
    applied,
    cores,
    enclosure,
    generic,
    is_subadditive,
    outer,
)
from simdsl.proofs.psd import angles, definite, embedding
from simdsl.proofs.psd.rules import Proof, first_of

_MANHATTAN = Node(Op.SUM, abs(X - Y))


class _Composition(NamedTuple):
    """A way to see a formula as a function of an inner one."""

    function: Node
    inner: Node
    prove_inner: Callable[[Node], Proof]
    interval: Interval | None = None


def prove(tree: Node, setting: Setting) -> Proof:
    """The steps of a proof that a formula, as written, obeys the triangle inequality."""
    steps = first_of(_Triangles(pairs).proof(tree) for pairs in definite.closed_supersets(setting, tree))
    return steps and list(dict.fromkeys(steps))


class _Triangles:
    def __init__(self, pairs: LemmaProver) -> None:
        self.pairs, self.setting, self.resolved = pairs, pairs.setting, pairs.setting.resolved
        self.proof, self._squares = cache(self._proof), embedding.Squares(pairs)

    def _proof(self, tree: Node) -> Proof:
        if not tree.reads - {"n"}:
            is_nonnegative = self.pairs.holds(le(0, self.resolved(tree)))
            return [f"{format_tree(tree)} is constant, and not negative."] if is_nonnegative else None
        return first_of(self._attempts(tree)) if self._seems(tree) else None

    def _seems(self, tree: Node) -> bool:
        entries, times = vectors(self.setting.domain, 3, 900, False)
        known, value = columns(assignments(self.setting)[:1]), self.resolved(tree)
        samples = (Sample(entries[:, i], entries[:, j], times, known) for i, j in ((0, 2), (0, 1), (1, 2)))
        xz, xy, yz = (sample(value) for sample in samples)
        fails = (xz > xy + yz + 1e-7) & ~close(xz, xy + yz) & (times > 0)
        return bool(self.setting.pair_conditions or not fails.any())

    def _attempts(self, tree: Node) -> Iterator[Proof]:
        plain = generic(tree, self.setting)
        layers = [(core, outer(plain, core, self.setting)) for core in cores(plain)]
        yield self._from_parts(tree)
        yield from (self._composed(tree, _Composition(f, core, self.proof)) for core, f in layers[1:])
        yield angles.proof_for(tree, self.pairs)
        yield self._at_one_position(tree) if tree.is_vector else self._norm_or_root(tree)
        if not tree.is_vector:
            yield from (self._composed(tree, way) for way in self._implicit(layers) if way.inner is not tree)

    def _implicit(self, layers: list[tuple[Node, Node]]) -> Iterator[_Composition]:
        """Through metrics that the formula does not spell out: roots of its parts, and standard ones."""
        core, function = layers[-1]
        if (found := match(Node(Op.SUM, U**V), core)) and (power := found[V]) is not TWO:
            yield _Composition(applied(function, S**power), core ** (ONE / power), self._norm)
        for part, around in reversed(layers):
            yield _Composition(applied(around, S**2), Node(SQRT, part), self._norm_or_root)
        standards: list[tuple[Node, str, Interval | None]]
        standards = [(norm, "a norm of x - y", None) for norm in (_MANHATTAN / N, DIST)]
        for norm in (_MANHATTAN, DIST):
            perimeter = Node(Op.ADD, norm, substitute(norm, {X - Y: X}), substitute(norm, {X - Y: Y}))
            steinhaus = Node(Op.IF, eq(norm, 0), ZERO, TWO * norm / perimeter)
            standards.append((steinhaus, "Steinhaus's transform of a norm", Interval(ZERO, ONE)))
        for metric, reason, interval in standards:
            if step := as_function_of(metric, core, self.setting):
                cited = {metric: [f"{format_tree(metric)} is a metric: it is {reason}."]}
                yield _Composition(applied(function, step), metric, cited.get, interval)

    def _composed(self, tree: Node, way: _Composition) -> Proof:
        value = self.resolved(way.inner)
        identity = every(le(0, value), eq(self.resolved(tree), applied(way.function, value)))
        if not (self._seems(way.inner) and self.pairs.seems(identity)):
            return None
        interval = (way.interval or enclosure(self.pairs, value))._replace(low=ZERO, has_low=True)
        if not is_subadditive(way.function, interval, self.pairs):
            return None
        if (steps := way.prove_inner(way.inner)) is None or not self.pairs.holds(identity):
            return None
        step = (
            f"{format_tree(tree)} is f of that, for f(u) = {format_tree(way.function)}. "
            f"In {interval}, r <= s + t gives f(r) <= f(s) + f(t), so f keeps the triangle inequality."
        )
        return steps if way.function is S else [*steps, step]

    def _from_parts(self, tree: Node) -> Proof:
        """A sum or maximum, of formulas or over the entries."""
        value = self.resolved(tree)
        if found := match(-Node(Op.MINIMUM, U), tree):
            tree = Node(Op.MAXIMUM, -found[U])
        if tree.op not in (Op.ADD, Op.MAX, Op.SUM, Op.MAXIMUM) or self._is_counted(tree):
            return None
        if not all(map(self._seems, tree.args)) or any(self.proof(part) is None for part in tree.args):
            return None
        whole = tree.with_args(*map(self.resolved, tree.args))
        if not self.pairs.holds(every(eq(value, whole), *map(finite, whole.args))):
            return None
        steps = [step for part in tree.args for step in self.proof(part) or ()]
        return [*steps, f"{format_tree(tree)} is a sum or maximum of such terms, which keeps the inequality."]

    def _is_counted(self, tree: Node) -> bool:
        """Whether it is a reduction that is resolved into counts, and so has no terms."""
        return tree.op in REDUCTIONS and self.setting.domain == "binary"

    def _norm_or_root(self, tree: Node) -> Proof:
        return self._norm(tree) or self._squares.euclidean(tree)

    def _norm(self, tree: Node) -> Proof:
        """Minkowski's inequality."""
        total = Node(Op.SUM, U)
        found = match(Node(SQRT, total), tree) or match(total**V, tree)
        if not found or self._is_counted(tree.args[0]):
            return None
        term, inverse = found[U], found.get(V, ONE / TWO)
        power = TWO if tree.op is SQRT else term.args[1] if term.op is Op.POW else ONE / inverse
        is_power = term.op is Op.POW and term.args[1] is power
        size = abs(term.args[0]) if is_power else term ** (ONE / power)
        value = self.resolved(size)
        claims = [le(1, power), eq(power * inverse, 1), finite(value), eq(self.resolved(term), value**power)]
        if (power * inverse).reads - {"n"} or not all(map(self.pairs.holds, [*claims, le(0, value)])):
            return None
        steps = self.proof(size)
        return steps and [*steps, f"{format_tree(tree)} is the p-norm of these for p = {power} (Minkowski)."]

    def _at_one_position(self, term: Node) -> Proof:
        """By Z3, for three entries. Each reduction of one vector is a further unknown for each of them."""
        value = self.resolved(term)

        def is_feature(node: Node) -> bool:
            return node.op is not Op.NEG and len(node.reads & {"x", "y"}) == 1 and bool(reductions_in(node))

        def holds_of_both(claim: Node) -> bool:
            return self.pairs.holds(every(claim, swapped(claim)))

        features = [node for node in walk(value, is_feature) if is_feature(node)] + [X, Y]
        of_x = {node: swapped(node) if "y" in node.reads else node for node in features}
        places = {feature: place for place, feature in enumerate(dict.fromkeys(of_x.values()))}
        if not all(holds_of_both(finite(feature)) for feature in places):
            return None

        def stand_in(feature: Node, name: str) -> Node:
            free = unknown_number(f"{name}{places[of_x[feature]]}")
            return abs(free) if holds_of_both(le(0, of_x[feature])) else free

        def between(first: str, second: str) -> Node:
            return substitute(value, {u: stand_in(u, second if "y" in u.reads else first) for u in features})

        xz, xy, yz = between("x", "z"), between("x", "y"), between("y", "z")
        if reductions_in(xz) or not self.pairs.holds(le(xz, xy + yz)):
            return None
        return [f"Z3 shows that {format_tree(term)} obeys the triangle inequality at each position."]
