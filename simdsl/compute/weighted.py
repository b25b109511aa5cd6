"""Scorers for programs that read w. The weights are an argument, so one kernel serves them all."""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import Any

from simdsl.compute.arrays import Floats
from simdsl.compute.dense.reference import NumpyScorer
from simdsl.compute.scorer import Scorer, choose_scorer
from simdsl.language.tree import Node, W, X, Y, substitute
from simdsl.symbolic.numpy_code import define, to_code

X_WEIGHT, Y_WEIGHT = Node("weights", X), Node("weights", Y)
"""The weight, as part of one row or the other."""


def weighted_scorer(program: Node, weights: Floats, engine: str, n_pairs: int) -> Scorer:
    if isinstance(choose_scorer(_sided(program), engine, n_pairs, len(weights)), NumpyScorer):
        return _NumpyScorer(program, weights)
    from simdsl.compute.weighted_kernels import WeightedScorer  # Imports LLVM.

    return WeightedScorer(_sided(program), weights)


class _NumpyScorer(NumpyScorer):
    def __init__(self, program: Node, weights: Floats) -> None:
        super().__init__(program, False, len(weights))
        self._weights = weights

    @cached_property
    def _function(self) -> Callable[..., Any]:
        return define(to_code(self._program, False), w=self._weights)


@lru_cache
def _sided(program: Node) -> Node:
    """So that what reads only one row is still done once a row."""

    @cache
    def visit(node: Node) -> Node:
        if node.reads >= {"x", "y"}:
            return node.with_args(*map(visit, node.args))
        return substitute(node, {W: Y_WEIGHT if "y" in node.reads else X_WEIGHT})

    return visit(program)
