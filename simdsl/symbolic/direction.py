"""Whether higher values mean more alike, for a formula that does not say."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product

import numpy as np
from numpy.typing import NDArray

from simdsl.language.constants import approximate
from simdsl.language.entry import Kind
from simdsl.language.tree import Node, number, parameter, parameters_of, substitute, uses_counts
from simdsl.symbolic.numpy_code import to_function
from simdsl.symbolic.program import to_program
from simdsl.symbolic.range_guards import WHOLE, guard

_Trial = tuple[NDArray[np.float64], NDArray[np.float64]]
"""The values before and after the two objects become more alike."""

_TABLES = np.array(
    list(product((1, 2, 5, 20, 300), (0, 1, 4, 20, 300), (0, 1, 4, 20, 300), (1, 2, 5, 300)))
).T


def infer_kind(tree: Node, ranges: Sequence[Node]) -> Kind | None:
    """By trial: the value must move one way only, as the objects become more alike but keep their sizes."""
    trees = [substitute(tree, values) for values in _trial_values(tree, ranges)]
    rises = _rises(map(_share_one_more if uses_counts(tree) else _unshuffle, trees))
    # (b - c)^2/(b + c) rises as b and c fall together, and yet identical objects score least.
    if len(rises) != 1 or (uses_counts(tree) and _rises(map(_copy, trees)) == {True, False} - rises):
        return None
    return "similarity" if rises.pop() else "distance"


def _rises(trials: Iterable[_Trial]) -> set[bool]:
    """For each value that moved, whether it rose."""
    rises: set[bool] = set()
    for before, after in trials:
        moved = ~np.isclose(before, after, rtol=1e-9, atol=0) & ~np.isnan(before) & ~np.isnan(after)
        rises.update((after > before)[moved].tolist())
    return rises


def _trial_values(tree: Node, ranges: Sequence[Node]) -> Iterator[dict[Node, Node]]:
    names = parameters_of(tree)
    for size in (Fraction(1, 2), Fraction(1), Fraction(3)) if names else (Fraction(1),):
        values = {parameter(name): number(size) for name in names}
        if all(approximate(substitute(condition, values)) != 0 for condition in ranges):
            yield values


def _share_one_more(tree: Node) -> _Trial:
    f = to_function(guard(to_program(tree, counts=True), WHOLE).marking(), counts=True)
    a, b, c, d = _TABLES
    return f(a, b + 1, c + 1, d), f(a + 1, b, c, d + 1)


def _copy(tree: Node) -> _Trial:
    f = to_function(guard(to_program(tree, counts=True), WHOLE).marking(), counts=True)
    a, b, c, d = _TABLES
    return f(a, b, c, d), f(a + b, 0 * b, 0 * c, c + d)


def _unshuffle(tree: Node) -> _Trial:
    f = to_function(guard(to_program(tree, counts=False), WHOLE).marking(), counts=False)
    random = np.random.default_rng(0)
    x = random.random((120, 6)) * np.repeat([1e-3, 0.3, 1, 20, 1e3, 1e6], 20)[:, None]
    return f(x, random.permuted(x, axis=1)), f(x, x)
