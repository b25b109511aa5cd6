"""The parts that the engines run: those of `language.parts`, without each view that is shown to be idle."""

from functools import lru_cache

from simdsl.ir.closures import TIMES, closure, taken_apart
from simdsl.ir.facts import Facts
from simdsl.ir.logic import eq
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.scans import has_scans
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ZERO, A, B, C, D, N, X, Y, swapped, uses_counts, uses_vectors
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.lifting import Knowledge
from simdsl.language.parts import Composition, Part, in_parts, paired
from simdsl.language.views import PAIRINGS, View, gives_bits, has_views, view_names
from simdsl.limits.resolution import AHEAD, resolve_plainly
from simdsl.limits.singular import singularity
from simdsl.limits.symmetry import inlined_if_equal, mirrors

_NO_DIFFERENCES = {B: ZERO, C: ZERO}


@lru_cache(maxsize=256)
def decompose(tree: Node) -> Composition:
    join, parts = in_parts(tree, KNOWN)
    return Composition(join, tuple(map(_plainest, parts)))


def plain_form(tree: Node) -> Node:
    """The same measure without its views, if they are only swaps and the like. Otherwise the tree itself."""
    if not (has_views(tree) or has_scans(tree)):
        return tree if counted_on_bits(tree) else inlined_if_equal(tree)
    if not view_names(tree) <= {"at", *PAIRINGS}:
        return tree
    join, (part, *_) = decompose(tree)
    return part.tree if join.op is Op.PART and not (part.views or has_scans(part.tree)) else tree


@lru_cache(maxsize=256)
def counted_on_bits(tree: Node) -> Node | None:
    """If all that it reads is `at(S, ...)` of counts, on the same new 0/1 rows: that change as a view.

    The rows then become bits once, and are counted as bits.
    """
    outside = list(walk(tree, stop=lambda node: node.op is Op.AT))
    found = {node: taken_apart(node) for node in outside if node.op is Op.AT}
    images = {(changes.get(X, X), changes.get(Y, Y)) for _, changes in found.values()}
    if len(images) != 1 or any(node.op is Op.VARIABLE and node is not N for node in outside):
        return None
    [(u, v)] = images
    for new, row in ((u, "x"), (v, "y")):
        resolved = resolve_plainly(new, AHEAD)
        if not (gives_bits(new) and resolved.op in TRUTHS and resolved.reads - {"n"} == {row}):
            return None
    own = {}
    for node, (inner, changes) in found.items():
        needs = {need.domain for need in node.args[0].value.needs}
        if not uses_counts(inner) or "proportions" in needs or TIMES in changes:
            return None
        own[node] = closure(inner, {count: count for count in (A, B, C, D)})
    inside = substitute(tree, own)
    if v is swapped(u):
        return View("each", term=u).around(inside)
    return View("at", changes=((X, u), (Y, v))).around(View("presence").around(inside))


def _plainest(part: Part) -> Part:
    """Quadratic counts have signs, and so other limits."""
    return part if part.has("quadratic") else part._replace(tree=inlined_if_equal(part.tree))


def _written_out(name: str, tree: Node) -> Node | None:
    """A formula that equals the view's value everywhere, limits included, if one is found."""
    if uses_vectors(tree):
        if name == "swap" and mirrors(tree):
            return tree
        has_limits = any(node.op is Op.RARE for node in walk(resolve_plainly(tree, AHEAD)))
        return None if has_limits else paired(name, tree)
    # The order of b and c matters only where both are 0.
    changed = swapped(tree) if name == "swap" else substitute(tree, _NO_DIFFERENCES)
    if _without_differences(changed) is _without_differences(tree):
        return paired(name, tree)
    return Node(Op.IF, eq(B + C, ZERO), tree, changed) if name == "swap" else None


def _without_differences(tree: Node) -> Node:
    return simplify(substitute(resolve_plainly(tree, AHEAD), _NO_DIFFERENCES), Facts())


def is_total(term: Node) -> bool:
    """Whether it is shown to be finite on every row."""
    return Facts(overflow=False)(term).is_finite


KNOWN = Knowledge(is_total, lambda term: not singularity(term, Facts()).is_vector, _written_out)
