"""Fitted statistics as a list with one item for each view, in the order in which the views are printed."""

from collections.abc import Callable, Sequence
from typing import NoReturn

from simdsl.errors import FormulaError
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.tree import Node, walk
from simdsl.language.arrays import Fit
from simdsl.language.views import View

Fits = tuple[Fit | None, ...]
Outer = tuple[View, ...]

_WITHOUT_FITS = Rules((Op.VIEW, lambda node: Node(Op.VIEW, *node.args, value=node.value._replace(fit=None))))


def change_views(tree: Node, change: Callable[[Node, Outer], View]) -> Node:
    """Change each view where it occurs, from the outside in, given the changed views round it."""
    make_room_for(tree.depth)
    holding: set[Node] = set()
    for node in walk(tree):
        if node.op is Op.VIEW or not holding.isdisjoint(node.args):
            holding.add(node)

    def visit(node: Node, outer: Outer) -> Node:
        if node not in holding:
            return node
        if node.op is Op.VIEW:
            view = change(node, outer)
            return Node(Op.VIEW, visit(node.args[0], (*outer, view)), *node.args[1:], value=view)
        order = (1, 0, 2) if node.op is Op.IF else range(len(node.args))
        args = {place: visit(node.args[place], outer) for place in order}
        return node.with_args(*(args[place] for place in sorted(args)))

    return visit(tree, ())


def occurrences(tree: Node) -> list[tuple[Node, Outer]]:
    found: list[tuple[Node, Outer]] = []

    def note(node: Node, outer: Outer) -> View:
        found.append((node, outer))
        return node.value  # type: ignore[no-any-return]

    change_views(tree, note)
    return found


def fits_of(tree: Node) -> Fits:
    return tuple(node.value.fit for node, _ in occurrences(tree))


def with_fits(tree: Node, fits: Sequence[Fit | None]) -> Node:
    remaining = iter(fits)
    return change_views(tree, lambda node, _: node.value._replace(fit=next(remaining, None)))


def fits_that_hold(old: Node, new: Node) -> Fits:
    """After parameters get other values: the old fits that are still valid, and None for the rest."""
    before, after = occurrences(old), occurrences(new)
    if len(before) != len(after):
        return ()
    pairs = zip(before, after, strict=True)
    return tuple(was[0].value.fit if _basis(*was) == _basis(*now) else None for was, now in pairs)


def _basis(node: Node, outer: Outer) -> object:
    """What a view's fit depends on, beside the data."""
    if node.value.name == "rescale":
        return _WITHOUT_FITS.rewrite(node), [view._replace(fit=None) for view in outer]
    changing = [
        (view.name, view.columns, view.term, view.name == "bilinear" and view.array) for view in outer
    ]
    return node.value.name, changing


def refuse_unfitted(name: str) -> NoReturn:
    raise FormulaError(
        f"{name}(...) learns from reference data, and this measure has seen none. Use m.fit(X), "
        "which returns the fitted measure."
    )
