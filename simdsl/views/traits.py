"""What a measure with views inherits from the formulas inside them."""

from collections.abc import Sequence

import numpy as np

from simdsl.language.entry import Kind
from simdsl.language.tree import (
    ONE,
    Node,
    X,
    fold,
    parameter,
    parameters_of,
    substitute,
    swapped,
    walk,
    without_defined,
)
from simdsl.symbolic.direction import infer_kind
from simdsl.symbolic.numpy_code import to_function
from simdsl.symbolic.program import mirrors
from simdsl.symbolic.symmetry import is_symmetric
from simdsl.views.pairings import paired
from simdsl.views.parts import decompose


def is_symmetric_under_views(tree: Node) -> bool:
    """Views treat both objects alike, but for the two that say which is which."""

    def step(node: Node, args: list[Node]) -> Node:
        if node.op == "view" and node.value.name == "swap":
            return swapped(args[0])
        if node.op == "view" and node.value.name == "itself":
            return Node("itself", paired("itself", args[0]), X)
        return node.with_args(*args)

    def is_plain(node: Node) -> bool:
        return all(part.op != "view" for part in walk(node))

    formulas = (node for node in walk(tree, stop=is_plain) if is_plain(node) and not node.is_vector)
    return is_symmetric(fold(tree, step)) and all(map(mirrors, filter(is_symmetric, formulas)))


def kind_under_views(tree: Node, ranges: Sequence[Node]) -> Kind | None:
    """That of the formula without its views, unless one of the parts pulls the other way."""
    kind = infer_kind(fold(tree, _without_view), ranges)
    composition = decompose(tree)
    if kind is None or len(composition.parts) < 2:
        return kind
    join = fold(composition.join, _without_view)
    join = substitute(join, dict.fromkeys(map(parameter, parameters_of(join)), ONE / 2))
    function = to_function(without_defined(join), False)
    values = np.random.default_rng(0).uniform(0.05, 0.9, (len(composition.parts), 50))
    before = function(*values)
    for place, part in enumerate(composition.parts):
        own = None if part.has("itself") else infer_kind(part.tree, ranges)
        after = function(*(values + 0.05 * (np.arange(len(values)) == place)[:, None]))
        if own and (after < before if own == kind else after > before).any():
            return None
    return kind


def _without_view(node: Node, args: list[Node]) -> Node:
    if node.op != "view":
        return node.with_args(*args)
    return paired("itself", args[0]) if node.value.name == "itself" else args[0]
