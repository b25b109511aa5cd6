"""Whether a measure, with views or without, is proved to be symmetric."""

from functools import lru_cache

from simdsl.ir.closures import changed
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import X, Y, swapped
from simdsl.ir.tree import Node, substitute
from simdsl.language.lifting import lifted
from simdsl.language.parts import Part, paired, slot
from simdsl.language.views import PAIRINGS, View, has_views, view_names
from simdsl.limits.resolution import AHEAD, resolve_plainly
from simdsl.limits.symmetry import are_equal, are_mirror_images, is_symmetric, mirrors
from simdsl.lower.view_programs import join_program
from simdsl.views.parts import KNOWN, decompose


def _written_out(node: Node) -> Node | None:
    if node.value.name == "at":  # Unless it treats the objects alike, it is marked with one of them.
        changes = dict(node.value.changes)
        is_even = all(changes.get(swapped(old)) is swapped(new) for old, new in changes.items())
        return None if is_even else Node(Op.ITSELF, node, X)
    if node.value.name == "itself":
        inner = node.args[0]  # An object's soft b against itself is not 0.
        return Node(Op.ITSELF, inner if "soft" in view_names(inner) else paired("itself", inner), X)
    return swapped(node.args[0]) if node.value.name == "swap" else None


@lru_cache(maxsize=256)
def is_symmetric_as_written(tree: Node) -> bool:
    """On the pairs that take no limit. Views treat both objects alike, but for `swap` and `itself`."""
    return is_symmetric(Rules((Op.VIEW, _written_out)).rewrite(lifted(tree, KNOWN)))


def is_symmetric_at_limits(tree: Node) -> bool:
    """On all pairs: exchanging the objects exchanges the parts, in a way that the join does not notice."""
    if not has_views(lifted(tree, KNOWN)):
        return mirrors(tree)
    if not is_symmetric_as_written(tree):
        return False
    composition, images = decompose(tree), {}
    for place, part in enumerate(composition.parts):
        found = (k for k, other in enumerate(composition.parts) if _are_mirror_images(part, other))
        if (image := next(found, None)) is None:
            return False
        images[slot(place)] = slot(image)
    join = join_program(composition)
    return are_equal(join, substitute(join, images))


def _are_mirror_images(first: Part, second: Part) -> bool:
    if first == second and not first.has("itself") and mirrors(first.tree):
        return True
    # Quadratic counts have signs, and so other limits.
    alike = _without_swap(first) == _without_swap(second) and not first.has("quadratic")
    return alike and are_mirror_images(_resolved(first), _resolved(second))


def _without_swap(part: Part) -> list[View]:
    return [view for view in part.views if view.name != "swap"]


def _resolved(part: Part) -> Node:
    tree = resolve_plainly(part.tree, AHEAD)
    if part.has("soft") and part.has("itself"):
        tree = changed(tree, {X: X, Y: Y})
    for view in reversed(part.views):
        tree = paired(view.name, tree) if view.name in PAIRINGS else tree
    return tree
