"""What a formula with views means: its parts, the rows that they take, and their values on given rows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from simdsl.checker.budget import require
from simdsl.checker.sums import is_evident
from simdsl.ir.closures import closure, table_of
from simdsl.ir.functions import Function
from simdsl.ir.logic import eq, every, finite, ge, gt, le, lt, ne
from simdsl.ir.ops import CHANCES, Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import DOT, INF, NAN, ONE, A, B, C, D, N, X, Y, swapped
from simdsl.ir.tree import Node, number, substitute, walk
from simdsl.language.lifting import Knowledge
from simdsl.language.parts import GAP, Composition, Part, in_parts
from simdsl.language.requirements import needs_of, without_needs
from simdsl.language.views import PAIRINGS, PROFILES, REAL_COUNTS, View, has_views, with_limits

_SUM, _LEAST, _MOST = (Node(op, X) for op in (Op.SUM, Op.MINIMUM, Op.MAXIMUM))
_IMAGES = {"presence": gt(X, 0), "proportions": Node(Op.DEFINED, X / _SUM, NAN)}
_PAIRS = {"swap": (Y, X), "itself": (X, X), "skip_missing": (X, Y)}
_SHARES = {"fuzzy": (Node(Op.SUM, Node(Op.MIN, X, Y)), _SUM), "quadratic": (DOT, Node(Op.SUM, X * X))}
"""What both rows have, and what x has."""
_NEEDED = {
    "binary": eq(Node(Op.SUM, ne(X * X, X)), 0),
    "proportions": every(ge(_LEAST, 0), eq(_SUM, 1)),
    **dict.fromkeys(("nonnegative", "counts"), ge(_LEAST, 0)),
}


def no_pole(node: Node) -> Node:
    """A claim under which this operation takes no limit."""
    last = node.args[-1] if node.args else node
    if node.op in (Op.DIV, Op.POW) and last.op is Op.NUMBER and last.value > 0:
        return ONE
    if node.op is Op.POW:
        return gt(last, 0) if last.op is not Op.NUMBER and not last.reads else ne(node.args[0], 0)
    if isinstance(node.op, Function):
        return every(*(ne(last, number(int(pole))) for pole in node.op.poles))
    return ne(last, 0) if node.op is Op.DIV and last is not N else ONE


def poles(tree: Node) -> list[Node]:
    """The operations at which it may take a limit."""
    nodes = walk(tree, lambda node: node.op is Op.DEFINED and not node.args[1].reads)
    return [node for node in nodes if no_pole(node) is not ONE or node.op is Op.AT]


def reads_pair(term: Node) -> bool:
    """Whether it may take a limit in its sums, which depends on whether the two rows are identical."""
    return any(node.reads and not node.is_vector for node in poles(term))


def is_total(term: Node) -> bool:
    return is_evident(finite(term).args[0], "real")


_KNOWN = Knowledge(is_total, lambda term: not any(no_pole(node).is_vector for node in poles(term)))


@lru_cache(maxsize=256)
def split(formula: Node) -> Composition:
    """It drops no swap or itself. The engines drop some, and may then find a limit that the join lacks."""
    for node in (node for node in walk(formula) if node.op is Op.VIEW):
        is_intact = node is node.value.around(node.args[0]) or not node.value.trees
        require(is_intact and all(u.op is Op.PARAMETER for u in node.args[1:]), "A view lost its parameter.")
    require(not averages_views(formula), "A mean by chance is over the tables of the data.")
    return in_parts(formula, _KNOWN)


def averages_views(formula: Node) -> bool:
    return any(node.op in CHANCES and (has_views(node) or has_scans(node)) for node in walk(formula))


def under(views: Sequence[View], tree: Node) -> Node:
    """The formula for a part."""
    for view in reversed(views):
        tree = substitute(tree, {GAP: X - Y}) if view.name == "mixed" else tree
        is_open = view.name in ("weighted", "bilinear") and view.columns
        arrays = [Node(Op.PARAMETER, value=view.columns[0])] if is_open else []
        tree = Node(Op.VIEW, tree, *arrays, value=view._replace(columns=())) if arrays else view.around(tree)
    return tree


def without_views(part: Part) -> Node | None:
    """The same values by `at`, on rows without missing cells. None if they need a fit, or columns."""
    tree, views = part
    for view in (view for view in views if view.name in REAL_COUNTS):  # These see what all others leave.
        counts = table_of(X, Y)
        if view.name in _SHARES:
            both, size = _SHARES[view.name]
            counts = {A: both, B: size - both, C: swapped(size) - both, D: N - size - swapped(size) + both}
        tree = closure(tree, counts)
    for view in reversed([view for view in views if view.name not in REAL_COUNTS]):
        image = view.term or _IMAGES.get(view.name)
        rows = (image, swapped(image)) if image else _PAIRS.get(view.name) or view.trees
        if not rows or (image and reads_pair(image)):  # It takes its limits on a row against itself.
            return None
        tree = closure(tree, {X: rows[0], Y: rows[1], N: N})
    return tree


def has_images(views: Sequence[View], *names: str) -> Iterator[Node]:
    """Formulas that are true if each transform of these kinds gives both rows finite entries."""
    for place, view in enumerate(views):
        if view.name in names and not all(map(is_total, map(with_limits, view.trees))):
            yield _seen(views[: place + 1], lt(_MOST, INF))


def are_taken(part: Part) -> Iterator[Node]:
    """Formulas that are true unless a view refuses the rows that it sees."""
    views = [view._replace(term=view.term and with_limits(view.term)) for view in part.views]
    for place, view in enumerate(views):
        if view.name in PROFILES:
            yield from (_seen(views[:place], test) for test in (ge(_LEAST, 0), gt(_SUM, 0)))
    if part.has("fuzzy", "soft"):
        yield _seen(views, ge(_LEAST, 0))
    if part.has("soft") or (part.has("fuzzy") and part.tree.reads & {"d", "n"}):
        yield _seen(views, le(_MOST, 1))


def taken(guarded: Node) -> Iterator[Node]:
    """What a claim about a formula assumes, as the measure refuses other rows."""
    formula, needs = without_needs(guarded), needs_of(guarded)
    is_composed = (has_views(formula) or has_scans(formula)) and not averages_views(formula)
    for part in split(formula).parts if is_composed else ():
        yield from (*has_images(part.views, "each"), *are_taken(part))
    yield from (_seen(need.views, _NEEDED[need.domain]) for need in needs if need.views)


def _seen(views: Sequence[View], test: Node) -> Node:
    """A test of one row, for both rows as these views leave them."""
    moves = any(view.name == "at" for view in views)
    kept = [u for u in views if u.name not in REAL_COUNTS and (moves or u.name not in PAIRINGS)]
    return under(kept, every(test, swapped(test)))
