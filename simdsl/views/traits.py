"""What a measure with views inherits from the formulas inside them."""

from collections.abc import Sequence

import numpy as np

from simdsl.language.entry import Kind
from simdsl.language.tree import (
    ONE,
    Node,
    fold,
    parameter,
    parameters_of,
    substitute,
    without_defined,
)
from simdsl.symbolic.direction import infer_kind
from simdsl.symbolic.numpy_code import to_function
from simdsl.views.pairings import paired
from simdsl.views.parts import decompose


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
