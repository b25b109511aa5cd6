"""Closure rules for the triangle inequality.

It is kept by sums, maxima, p-norms and subadditive functions, and it holds for the root of a cnd kernel and for
the angle of a psd one. A formula's terms are treated like formulas, at one position.
"""

from collections.abc import Iterator
from functools import cache

from simdsl.language.tree import (
    DIST,
    ONE,
    REDUCTIONS,
    TWO,
    ZERO,
    N,
    Node,
    X,
    Y,
    number,
    substitute,
    swapped,
    walk,
)
from simdsl.proofs.kernels import definite
from simdsl.proofs.kernels.rules import Proof, first_of
from simdsl.proofs.numeric.argument import shown
from simdsl.proofs.numeric.claims import (
    eq,
    every,
    finite,
    le,
    on_identical,
    reductions_in,
    unknown_number,
)
from simdsl.proofs.numeric.links import as_function_of
from simdsl.proofs.numeric.pairs import Pairs
from simdsl.proofs.numeric.samples import Sample, assignments, close, columns, vectors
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
from simdsl.proofs.setting import Setting

_MANHATTAN = Node("sum", Node("abs", X - Y))
_UNIT = Interval(ZERO, ONE)


def prove(tree: Node, setting: Setting) -> Proof:
    """The steps of a proof that a formula, as written, obeys the triangle inequality."""

    def within(setting: Setting) -> Proof:
        pairs = Pairs.of(setting, setting.resolved(tree))
        # The rules speak of all pairs among three objects, and the claim only of three of those pairs.
        given = every(*pairs.given)
        is_closed = pairs.holds(every(swapped(given), on_identical(given)))
        return _Triangles(pairs).proof(tree) if is_closed else None

    steps = first_of(map(within, definite.wider_settings(setting, tree)))
    return steps and list(dict.fromkeys(steps))


class _Triangles:
    def __init__(self, pairs: Pairs) -> None:
        self.pairs, self.setting, self.resolved = pairs, pairs.setting, pairs.setting.resolved
        self.proof = cache(self._proof)

    def _proof(self, tree: Node) -> Proof:
        if not self._seems(tree):
            return None
        if not tree.reads - {"n"}:
            return [] if self.pairs.holds(le(0, self.resolved(tree))) else None
        return first_of(self._attempts(tree))

    def _attempts(self, tree: Node) -> Iterator[Proof]:
        plain = generic(tree, self.setting)
        chain = cores(plain)
        yield self._from_parts(tree)
        for core in chain[1:]:
            function = outer(plain, core, self.setting)
            yield self._transformed(tree, function, core, lambda core=core: self.proof(core))
        yield self._norm(tree)
        yield self._angle(tree)
        yield self._at_one_position(tree) if tree.is_vector else self._root(tree)
        for core in chain[::-1]:
            for power in self._powers(core):
                root = Node("sqrt", core) if power is TWO else core ** (ONE / power)
                function = applied(outer(plain, core, self.setting), S**power)
                if root is not tree:
                    yield self._transformed(
                        tree, function, root, lambda root=root: self._norm(root) or self._root(root)
                    )
        for metric, interval, reason in () if tree.is_vector else self._standard_metrics():
            if step := as_function_of(metric, chain[-1], self.setting):
                function = applied(outer(plain, chain[-1], self.setting), step)
                yield self._transformed(
                    tree,
                    function,
                    metric,
                    lambda m=metric, r=reason: [f"{shown(m)} is a metric: {r}."],
                    interval,
                )

    def _seems(self, tree: Node) -> bool:
        entries, times = vectors(self.setting.domain, 3, 900, False)
        known, value = columns(assignments(self.setting)[:1]), self.resolved(tree)
        xz, xy, yz = (
            Sample(entries[:, i], entries[:, j], times, known)(value) for i, j in ((0, 2), (0, 1), (1, 2))
        )
        return (
            bool(self.setting.pair_conditions)
            or not ((xz > xy + yz + 1e-7) & ~close(xz, xy + yz) & (times > 0)).any()
        )

    def _transformed(
        self, tree: Node, function: Node, inner: Node, proof, interval: Interval | None = None
    ) -> Proof:
        value = self.resolved(inner)
        identity = every(le(0, value), eq(self.resolved(tree), applied(function, value)))
        if not (self._seems(inner) and self.pairs.seems(identity)):
            return None
        interval = (interval or enclosure(self.pairs, value))._replace(low=ZERO, has_low=True)
        if not is_subadditive(function, interval, self.pairs) or not self.pairs.holds(identity):
            return None
        if (steps := proof()) is None:
            return None
        how = f"f(t) = {shown(function)} has f(r) <= f(s) + f(t) whenever r <= s + t in {interval}"
        return steps if function is S else [*steps, f"{how}, so the inequality holds for {shown(tree)} too."]

    def _from_parts(self, tree: Node) -> Proof:
        """A sum or maximum, of formulas or over the entries."""
        if tree.op == "neg" and tree.args[0].op == "minimum":
            tree = Node("maximum", -tree.args[0].args[0])
        if tree.op not in ("add", "max", "sum", "maximum") or (
            tree.op in REDUCTIONS and self.setting.domain == "binary"
        ):
            return None
        steps = []
        for part in tree.args:
            if (proof := self.proof(part)) is None:
                return None
            steps += proof
        value, parts = self.resolved(tree), tree.with_args(*map(self.resolved, tree.args))
        if not self.pairs.holds(every(eq(value, parts), *map(finite, parts.args))):
            return None
        return [*steps, f"{shown(tree)} is a sum or maximum of such terms, so it obeys the inequality too."]

    def _powers(self, core: Node) -> Iterator[Node]:
        yield TWO
        if core.op == "sum" and core.args[0].op == "pow" and core.args[0].args[1] is not TWO:
            yield core.args[0].args[1]

    def _norm(self, tree: Node) -> Proof:
        """Minkowski's inequality."""
        if (
            tree.op not in ("sqrt", "pow")
            or (total := tree.args[0]).op != "sum"
            or self.setting.domain == "binary"
        ):
            return None
        [term] = total.args
        power = TWO if tree.op == "sqrt" else term.args[1] if term.op == "pow" else ONE / tree.args[1]
        size = (
            Node("abs", term.args[0]) if term.op == "pow" and term.args[1] is power else term ** (ONE / power)
        )
        value = self.resolved(size)
        inverse = number(1) / TWO if tree.op == "sqrt" else tree.args[1]
        claims = [
            le(1, power),
            eq(power * inverse, 1),
            le(0, value),
            finite(value),
            eq(self.resolved(term), value**power),
        ]
        if (
            power.reads - {"n"}
            or inverse.reads - {"n"}
            or not all(map(self.pairs.holds, claims))
            or (steps := self.proof(size)) is None
        ):
            return None
        return [
            *steps,
            f"{shown(tree)} is a p-norm of these, with p = {power}, so Minkowski's inequality applies.",
        ]

    def _root(self, tree: Node) -> Proof:
        """Schoenberg: a cnd kernel that is never negative is |u(x) - u(y)|^2 + g(x) + g(y), with g >= 0."""
        value = self.resolved(tree)
        square = self.resolved(tree.args[0]) if tree.op == "sqrt" else value * value
        if tree.is_vector or (steps := definite.cnd(square, self.pairs)) is None:
            return None
        if not self.pairs.holds(eq(value, Node("sqrt", square))):
            return None
        return [
            *steps,
            f"So the square of {shown(tree)} is cnd, and it is a distance in a Euclidean space (Schoenberg).",
        ]

    def _angle(self, tree: Node) -> Proof:
        """The angle between unit vectors, or half of it."""
        if tree.op not in ("acos", "asin", "atan") or tree.is_vector:
            return None
        [inner] = tree.args
        top, bottom = (u**2 for u in (inner.args if inner.op == "div" else (inner, ONE)))
        written = {"acos": inner, "asin": ONE - TWO * inner**2, "atan": (bottom - top) / (bottom + top)}[
            tree.op
        ]
        cosine, u = self.resolved(written), self.resolved(inner)
        is_cosine = {
            "acos": eq(u, cosine),
            "asin": every(le(0, u), eq(ONE - TWO * u * u, cosine)),
            "atan": every(le(0, u), eq(u * u, (ONE - cosine) / (ONE + cosine))),
        }[tree.op]
        claims = [eq(on_identical(cosine), 1), is_cosine, eq(self.resolved(tree), Node(tree.op, u))]
        if not all(map(self.pairs.seems, claims)) or (steps := definite.psd(cosine, self.pairs)) is None:
            return None
        if not all(map(self.pairs.holds, claims)):
            return None
        angle = tree if tree.op == "acos" else TWO * tree
        return [
            *steps,
            f"That kernel is 1 on identical objects, so {shown(angle)} is an angle between unit vectors.",
        ]

    def _at_one_position(self, term: Node) -> Proof:
        """Directly, for three entries. What a term reads of a whole vector is a further number for each."""
        value = self.resolved(term)

        def is_feature(node: Node) -> bool:
            return len(node.reads & {"x", "y"}) == 1 and bool(reductions_in(node))

        features = [node for node in walk(value, is_feature) if is_feature(node)] + [X, Y]
        of_x = {node: swapped(node) if "y" in node.reads else node for node in features}
        places = {feature: place for place, feature in enumerate(dict.fromkeys(of_x.values()))}
        if not all(self.pairs.holds(every(finite(u), finite(swapped(u)))) for u in places):
            return None

        def stand_in(feature: Node, name: str) -> Node:
            free = unknown_number(f"{name}{places[feature]}")
            return (
                Node("abs", free)
                if self.pairs.holds(every(le(0, feature), le(0, swapped(feature))))
                else free
            )

        def between(first: str, second: str) -> Node:
            return substitute(
                value, {u: stand_in(of_x[u], second if "y" in u.reads else first) for u in features}
            )

        xz, xy, yz = between("x", "z"), between("x", "y"), between("y", "z")
        if reductions_in(xz) or not self.pairs.holds(le(xz, xy + yz)):
            return None
        return [f"Z3 shows that {shown(term)} obeys the triangle inequality at each position."]

    def _standard_metrics(self) -> Iterator[tuple[Node, Interval | None, str]]:
        """The two usual norms, and their Steinhaus transforms about the zero vector."""
        yield _MANHATTAN / N, None, "it is a norm of x - y"
        yield DIST, None, "it is a norm of x - y"
        for norm in (_MANHATTAN, DIST):
            around = Node("add", norm, substitute(norm, {X - Y: X}), substitute(norm, {X - Y: Y}))
            steinhaus = Node("if", eq(norm, 0), ZERO, TWO * norm / around)
            yield steinhaus, _UNIT, "it is Steinhaus's transform of a norm"
