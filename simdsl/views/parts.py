"""A tree with views as parts, each a plain formula under one list of views, and the formula that joins them.

What stands under the same views becomes one part. It then runs in one kernel, and its 0/0 is resolved as a
whole: `1 - presence(jaccard)` is `presence(1 - jaccard)`.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from simdsl.ir.closures import TIMES, Changes, closure, taken_apart
from simdsl.ir.facts import Facts
from simdsl.ir.logic import eq, on_identical
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.scans import has_scans, reads_whole_row
from simdsl.ir.simplify import simplify
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import NAN, ONE, ZERO, A, B, C, D, N, X, Y, swapped, uses_counts, uses_vectors
from simdsl.ir.tree import Node, fold, substitute, walk
from simdsl.language.elsewhere import make_at
from simdsl.language.views import PAIRINGS, REAL_COUNTS, View, gives_bits, has_views, view_names, with_limits
from simdsl.limits.resolution import AHEAD, resolve_plainly
from simdsl.limits.symmetry import inlined_if_equal, mirrors
from simdsl.views.lifting import is_total, lifted

_GAP = Node(Op.MIN, abs(X - Y), ONE)
_NO_DIFFERENCES = {B: ZERO, C: ZERO}


class Part(NamedTuple):
    tree: Node
    views: tuple[View, ...] = ()
    """The outermost first, which is the order in which they meet the data."""

    def has(self, *names: str) -> bool:
        return any(view.name in names for view in self.views)

    @property
    def row_views(self) -> tuple[View, ...]:
        """Those that act on each row alone. Under `skip_missing`, ranks and means depend on the pair."""
        for place, view in enumerate(self.views):
            if view.term and reads_whole_row(view.term) and View("skip_missing") in self.views[:place]:
                return self.views[:place]
        return self.views

    @property
    def pair_terms(self) -> list[Node]:
        """The transforms of the other views, the outermost first. They go into the program."""
        return [view.term for view in self.views[len(self.row_views) :] if view.term]

    def node(self) -> Node:
        return Node(Op.SCOPED, self.tree, value=self.views)

    def __str__(self) -> str:
        tree = with_limits(self.tree)
        for view in reversed(self.views):
            tree = view.around(tree)
        return str(tree)


class Composition(NamedTuple):
    join: Node
    """A formula of `slot`s and of `rescale`, the only view that is not inside a part."""
    parts: tuple[Part, ...]

    @property
    def is_one_part(self) -> bool:
        return self.join.op is Op.PART


def slot(place: int) -> Node:
    """What stands for a part's value in the join."""
    return Node(Op.PART, value=place)


@lru_cache(maxsize=256)
def decompose(tree: Node) -> Composition:
    make_room_for(tree.depth)
    tree = lifted(tree)
    whole = _merged(_scoped(tree, fold(tree, _distribute)))
    nodes = _scoped_nodes(whole)
    join = substitute(whole, {node: slot(place) for place, node in enumerate(nodes)})
    return Composition(join, tuple(map(_plainest, map(_part, nodes))))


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


def _part(node: Node) -> Part:
    return Part(node.args[0], node.value)


def _scoped_nodes(tree: Node) -> list[Node]:
    return [node for node in walk(tree, stop=lambda node: node.op is Op.SCOPED) if node.op is Op.SCOPED]


def _scoped(before: Node, after: Node) -> Node:
    """A subtree that holds no part yet becomes a part under no views."""
    return Part(after).node() if after is before or not _scoped_nodes(after) else after


def _with_parts(tree: Node, change: Callable[[Part], Node]) -> Node:
    return substitute(tree, {node: change(_part(node)) for node in _scoped_nodes(tree)})


def _distribute(node: Node, args: list[Node]) -> Node:
    """Push each view down to the plain formulas below it."""
    if node.op is not Op.VIEW and tuple(args) == node.args:
        return node
    args = [_scoped(old, new) if old.reads else new for old, new in zip(node.args, args, strict=True)]
    if node.op is not Op.VIEW or node.value.name == "rescale":
        return node.with_args(*args)
    # A free w or W is kept by name, so that views with different ones stay different.
    is_open = len(args) > 1 and not node.value.trees
    view = node.value._replace(columns=(args[1].value,)) if is_open else node.value
    return _with_parts(_merged(args[0]), lambda part: _under(view, part))


def _under(view: View, part: Part) -> Node:
    tree = part.tree
    if view.name in REAL_COUNTS:
        if part.has(*REAL_COUNTS) or not uses_counts(tree):
            return part.node() if tree.reads else tree
        if uses_vectors(tree):
            return tree.with_args(*(_under(view, Part(arg, part.views)) for arg in tree.args))
        if view.name == "soft":
            tree, views = _on_the_table(part)
            return Part(tree, (view, *views)).node()
    elif view.name == "mixed":
        tree = substitute(tree, {X - Y: _GAP, Y - X: -_GAP})
    elif view.name == "at":
        return _moved(dict(view.changes), part).node()
    elif view.name in PAIRINGS and part.has("at"):  # Neither passes through it, as through other views.
        return _moved({v: paired(view.name, v) for v in (X, Y)}, part).node()
    elif view.name in PAIRINGS and (simpler := _paired(view.name, part)):
        return simpler.node()
    return Part(tree, (view, *part.views)).node()


def _paired(name: str, part: Part) -> Part | None:
    """The part under swap or itself, simplified: two swaps cancel, and `itself` absorbs any inside it."""
    if part.has("skip_missing") and (name == "itself" or part.has(*PAIRINGS)):
        return None  # An object has more positions in common with itself than with the other.
    if name == "itself" and part.has("soft") and not part.has(*PAIRINGS):
        return None  # An object's soft b against itself is not 0.
    if not part.has(*PAIRINGS):
        tree = _written_out(name, part.tree)
        return None if tree is None else Part(tree, part.views)
    inner = {view.name for view in part.views} & PAIRINGS
    names = {"itself"} if name == "itself" else inner ^ {"swap"}
    others = (view for view in part.views if view.name not in PAIRINGS)
    return Part(part.tree, (*map(View, sorted(names, reverse=True)), *others))


def _moved(changes: Changes, part: Part) -> Part:
    """The part under `at`. That stays a view only where it changes the vectors that other views see."""
    if X not in changes or not part.views:
        tree, views = _on_the_table(part)
        return Part(make_at(tree, changes), views)
    u, v = changes[X], changes[Y]
    if (u, v) == (X, Y):
        return part
    if "x" not in u.reads and "y" not in v.reads and not part.has("at"):  # Each row still has one image.
        return _moved({X: v, Y: u}, _part(_under(View("swap"), part)))
    return Part(part.tree, (View("at", changes=((X, u), (Y, v))), *part.views))


def _on_the_table(part: Part) -> Part:
    """With swap and itself as changes of the counts, for a view that gives the counts their values."""
    tree = part.tree
    for view in reversed(part.views):
        if view.name in PAIRINGS:
            tree = make_at(tree, {count: paired(view.name, count) for count in (A, B, C, D)})
    return Part(tree, tuple(view for view in part.views if view.name not in PAIRINGS))


def _merged(tree: Node) -> Node:
    """Each largest subtree whose parts all have the same views becomes one part."""

    @cache
    def inside(node: Node) -> frozenset[Node]:
        """The parts below a node, and the nodes that keep parts from being merged."""
        if node.op is Op.SCOPED:
            return frozenset([node])
        found = frozenset().union(*map(inside, node.args))
        # `defined` must be outside a view that can leave a pair without a value, to see that.
        fills = node.op is Op.DEFINED and any(p.op is Op.SCOPED and _has_gaps(_part(p)) for p in found)
        return found | {node} if fills or node.op is Op.VIEW else found

    @cache
    def merge(node: Node) -> Node:
        found = inside(node)
        if node.op is Op.SCOPED or not found:
            return node
        first = next(iter(found))
        alike = all(part.op is Op.SCOPED and part.value == first.value for part in found)
        # Within a join, P and 2*P are better served by one part than by two.
        if alike and (len(found) > 1 or node is tree):
            return Part(substitute(node, {part: part.args[0] for part in found}), first.value).node()
        args = list(map(merge, node.args))
        if node.op is Op.DEFINED:
            args[0] = _with_parts(args[0], _without_limits)
            if args[0].op is Op.SCOPED and args[1] is NAN:
                return args[0]
        return node.with_args(*args)

    return merge(tree)


def _has_gaps(part: Part) -> bool:
    return part.has("skip_missing") or not all(is_total(tree) for view in part.views for tree in view.trees)


def _without_limits(part: Part) -> Node:
    def as_written(tree: Node) -> Node:
        return Node(Op.DEFINED, with_limits(tree), NAN)

    def of_view(view: View) -> View:
        changes = tuple((old, as_written(new)) for old, new in view.changes)
        return view._replace(term=view.term and as_written(view.term), changes=changes)

    return Part(as_written(part.tree), tuple(map(of_view, part.views))).node()


def paired(name: str, tree: Node) -> Node:
    """`swap` or `itself` as a substitution. In a formula, but not a program, it may change a limit."""
    return swapped(tree) if name == "swap" else on_identical(tree)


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
