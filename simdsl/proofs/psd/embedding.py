"""Tactics for distances whose square is cnd, and for the cnd kernels that only their written parts show.

Such a square is |u(x) - u(y)|^2 + g(x) + g(y) with g >= 0. So the distance obeys the triangle inequality, and
it is Euclidean if it is 0 on the diagonal (Schoenberg).
"""

from collections.abc import Iterator

from simdsl.checker import kernels, logic, metrics
from simdsl.checker.values import VECTORS, Run, is_plain, own
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import eq, on_identical, reductions_in, some
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import U, V, match
from simdsl.ir.symbols import ONE, TWO, ZERO, X, Y, swapped
from simdsl.ir.tree import Node, substitute, walk
from simdsl.proofs.falsify.matrices import seems_cnd
from simdsl.proofs.numeric.transforms import S, generic
from simdsl.proofs.prover import Way, by, tactic
from simdsl.proofs.psd.angles import as_angle
from simdsl.proofs.psd.bernstein import as_function_of_kernel, composed
from simdsl.proofs.psd.parts import Parts, squared, with_parts
from simdsl.proofs.psd.roots import radicand


@tactic("three sides", "euclidean", cost=15)
@with_parts
def through_images(parts: Parts) -> Iterator[Way]:
    """For a quotient of scaled rows, whose cases at 0/0 would multiply with those of the scaling."""
    goal, tree = parts.goal, parts.tree

    def is_image(node: Node) -> bool:
        return node.is_vector and node.reads - {"n"} == {"x"}

    images = list(filter(is_image, walk(tree, lambda node: len(node.reads - {"n"}) < 2)))
    if len(images) != 1 or goal.domain == "binary" or any(u.reads for u in goal.given):
        return
    [image], mirror = images, swapped(images[0])
    inner = substitute(tree, {image: X, mirror: Y})
    is_whole = substitute(tree, {image: ZERO, mirror: ZERO}).reads <= {"n"}
    if is_whole and reductions_in(image) and not (is_plain(image) or is_plain(inner)):
        resolved = parts.term(image)
        if parts.seems_to_be(own(inner, [Run(resolved, swapped(resolved))])):
            yield by(metrics.of_images, distance=own(inner, VECTORS), image=resolved)


@tactic("euclidean", cost=20)
@with_parts
def euclidean(parts: Parts) -> Iterator[Way]:
    def by_square(wider: Parts, keep: list[Node]) -> Way:
        square = cnd_square(wider)
        return by(metrics.embedding, square=square, keep=keep) if square else None

    # Squaring makes a formula harder, unless it undoes a root.
    methods = parts.closed(by_square), as_function_of_kernel(parts)
    for ways in methods if radicand(parts.tree) else reversed(methods):
        yield from ways


def cnd_square(parts: Parts) -> Node | None:
    """The square of a term, if it seems to be cnd and the term its root."""
    square = parts.term(tree := squared(parts.tree, parts))
    return square if _seems_cnd(tree, parts) and parts.seems_to_be(Node(SQRT, square)) else None


def _seems_cnd(tree: Node, parts: Parts) -> bool:
    is_assumed = any(u.reads for u in parts.goal.given)
    return tree.is_vector or is_assumed or seems_cnd(tree, parts.setting)


@tactic("cnd", cost=60)
@with_parts
def cnd_by_parts(parts: Parts) -> Iterator[Way]:
    tree = parts.tree
    if not _seems_cnd(tree, parts):
        return
    yield from as_function_of_kernel(parts)
    yield from as_angle(parts)
    if tree.op is Op.ADD:
        yield from _sums(parts)
    yield from _mean_over_support(parts)
    if (plain := generic(tree, parts.setting)) is not tree:
        yield by(kernels.diagonal, kernel=parts.term(plain))
    if tree.op is Op.IF and any(map(radicand, walk(tree))) and (square := cnd_square(parts)):
        yield from composed(parts, Node(SQRT, S), square)


def _mean_over_support(parts: Parts) -> Iterator[Way]:
    """A mean over the positions that either vector holds is 1 less a quotient of a psd and a cnd kernel."""
    if found := match(Node(Op.SUM, U) / Node(Op.SUM, V), parts.tree):
        shared = Node(Op.IF, some(eq(X, 0), eq(Y, 0)), ZERO, 1 - found[U])
        tree = 1 - Node(Op.SUM, shared) / Node(Op.SUM, 1 - eq(X, 0) * eq(Y, 0))
        if parts.seems_to_be(kernel := parts.term(tree)):
            yield by(logic.equals, old=parts.goal.term, new=kernel)


def _sums(parts: Parts) -> Iterator[Way]:
    """Term by term, or as L(x, y) - (L(x, x) + L(y, y))/2 with one term for L."""
    terms = list(map(parts.term, parts.tree.args))
    if all(_seems_cnd(u, parts) for u in parts.tree.args) and parts.seems_to_be(Node(Op.ADD, *terms)):
        yield by(kernels.combination, weights=[ONE] * len(terms), kernels=terms)
    for term in terms:
        null = (feature := -on_identical(term) / TWO) + swapped(feature)
        if parts.seems_to_be(term + null):
            ways = None, by(kernels.outer_sum, feature=feature)
            yield by(kernels.combination, *ways, weights=[ONE, ONE], kernels=[term, null])
