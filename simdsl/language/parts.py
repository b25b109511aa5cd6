"""A tree with views as parts, each a plain formula under one list of views, and the formula that joins them.

What stands under the same views becomes one part. It then runs in one kernel, and its 0/0 is resolved as a
whole: `1 - presence(jaccard)` is `presence(1 - jaccard)`.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from simdsl.ir.closures import Changes
from simdsl.ir.logic import on_identical
from simdsl.ir.ops import Op
from simdsl.ir.scans import reads_whole_row
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import NAN, ONE, A, B, C, D, X, Y, swapped, uses_counts, uses_vectors
from simdsl.ir.tree import Node, fold, substitute, walk
from simdsl.language.elsewhere import make_at
from simdsl.language.lifting import Knowledge, lifted
from simdsl.language.views import PAIRINGS, REAL_COUNTS, View, with_limits

GAP = Node(Op.MIN, abs(X - Y), ONE)
"""What x - y is under `mixed`."""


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


def in_parts(tree: Node, known: Knowledge) -> Composition:
    make_room_for(tree.depth)
    tree = lifted(tree, known)
    whole = _merged(_scoped(tree, fold(tree, partial(_distribute, known))), known)
    nodes = _scoped_nodes(whole)
    join = substitute(whole, {node: slot(place) for place, node in enumerate(nodes)})
    return Composition(join, tuple(map(_part, nodes)))


def _part(node: Node) -> Part:
    return Part(node.args[0], node.value)


def _scoped_nodes(tree: Node) -> list[Node]:
    return [node for node in walk(tree, stop=lambda node: node.op is Op.SCOPED) if node.op is Op.SCOPED]


def _scoped(before: Node, after: Node) -> Node:
    """A subtree that holds no part yet becomes a part under no views."""
    return Part(after).node() if after is before or not _scoped_nodes(after) else after


def _with_parts(tree: Node, change: Callable[[Part], Node]) -> Node:
    return substitute(tree, {node: change(_part(node)) for node in _scoped_nodes(tree)})


def _distribute(known: Knowledge, node: Node, args: list[Node]) -> Node:
    """Push each view down to the plain formulas below it."""
    if node.op is not Op.VIEW and tuple(args) == node.args:
        return node
    args = [_scoped(old, new) if old.reads else new for old, new in zip(node.args, args, strict=True)]
    if node.op is not Op.VIEW or node.value.name == "rescale":
        return node.with_args(*args)
    # A free w or W is kept by name, so that views with different ones stay different.
    is_open = len(args) > 1 and not node.value.trees
    view = node.value._replace(columns=(args[1].value,)) if is_open else node.value
    return _with_parts(_merged(args[0], known), lambda part: _under(view, part, known))


def _under(view: View, part: Part, known: Knowledge) -> Node:
    tree = part.tree
    if view.name in REAL_COUNTS:
        if part.has(*REAL_COUNTS) or not uses_counts(tree):
            return part.node() if tree.reads else tree
        if uses_vectors(tree):
            return tree.with_args(*(_under(view, Part(arg, part.views), known) for arg in tree.args))
        if view.name == "soft":
            tree, views = _on_the_table(part)
            return Part(tree, (view, *views)).node()
    elif view.name == "mixed":
        tree = substitute(tree, {X - Y: GAP, Y - X: -GAP})
    elif view.name == "at":
        return _moved(dict(view.changes), part, known).node()
    elif view.name in PAIRINGS and part.has("at"):  # Neither passes through it, as through other views.
        return _moved({v: paired(view.name, v) for v in (X, Y)}, part, known).node()
    elif view.name in PAIRINGS and (simpler := _paired(view.name, part, known)):
        return simpler.node()
    return Part(tree, (view, *part.views)).node()


def _paired(name: str, part: Part, known: Knowledge) -> Part | None:
    """The part under swap or itself, simplified: two swaps cancel, and `itself` absorbs any inside it."""
    if part.has("skip_missing") and (name == "itself" or part.has(*PAIRINGS)):
        return None  # An object has more positions in common with itself than with the other.
    if name == "itself" and part.has("soft") and not part.has(*PAIRINGS):
        return None  # An object's soft b against itself is not 0.
    if not part.has(*PAIRINGS):
        tree = known.paired(name, part.tree)
        return None if tree is None else Part(tree, part.views)
    inner = {view.name for view in part.views} & PAIRINGS
    names = {"itself"} if name == "itself" else inner ^ {"swap"}
    others = (view for view in part.views if view.name not in PAIRINGS)
    return Part(part.tree, (*map(View, sorted(names, reverse=True)), *others))


def _moved(changes: Changes, part: Part, known: Knowledge) -> Part:
    """The part under `at`. That stays a view only where it changes the vectors that other views see."""
    if X not in changes or not part.views:
        tree, views = _on_the_table(part)
        return Part(make_at(tree, changes), views)
    u, v = changes[X], changes[Y]
    if (u, v) == (X, Y):
        return part
    if "x" not in u.reads and "y" not in v.reads and not part.has("at"):  # Each row still has one image.
        return _moved({X: v, Y: u}, _part(_under(View("swap"), part, known)), known)
    return Part(part.tree, (View("at", changes=((X, u), (Y, v))), *part.views))


def _on_the_table(part: Part) -> Part:
    """With swap and itself as changes of the counts, for a view that gives the counts their values."""
    tree = part.tree
    for view in reversed(part.views):
        if view.name in PAIRINGS:
            tree = make_at(tree, {count: paired(view.name, count) for count in (A, B, C, D)})
    return Part(tree, tuple(view for view in part.views if view.name not in PAIRINGS))


def _merged(tree: Node, known: Knowledge) -> Node:
    """Each largest subtree whose parts all have the same views becomes one part."""

    @cache
    def inside(node: Node) -> frozenset[Node]:
        """The parts below a node, and the nodes that keep parts from being merged."""
        if node.op is Op.SCOPED:
            return frozenset([node])
        found = frozenset().union(*map(inside, node.args))
        # `defined` must be outside a view that can leave a pair without a value, to see that.
        fills = node.op is Op.DEFINED and any(p.op is Op.SCOPED and _has_gaps(p, known) for p in found)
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


def _has_gaps(node: Node, known: Knowledge) -> bool:
    part = _part(node)
    return part.has("skip_missing") or not all(known.is_total(u) for view in part.views for u in view.trees)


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
