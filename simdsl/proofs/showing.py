"""Whether a counterexample, already replayed exactly, also fails in the float64 values that users get."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from math import isfinite, isnan

import numpy as np

from simdsl.backends.array_code.lambdified import in_floats
from simdsl.checker import exact, replay
from simdsl.checker.example import CELLS, Example
from simdsl.checker.setting import Setting, as_written
from simdsl.ir.constants import approximate
from simdsl.ir.tree import Node, number, parameter, substitute

Use = tuple[Node, tuple[int, int]]
"""A formula, on two of the vectors."""


def presentable(example: Example, relation: Node, uses: Mapping[Node, Use], setting: Setting) -> Example:
    """The example with the pairs that it turns on. `uses` has the meaning of each symbol of the relation."""
    given = {parameter(name): number(value) for name, value in example.parameters.items()}
    values = {
        symbol: _evaluated(substitute(tree, given), example, pair, setting)
        for symbol, (tree, pair) in uses.items()
    }
    leaves = {symbol: exact.as_tree(Fraction(u) if isfinite(u) else u) for symbol, u in values.items()}
    pairs = tuple(dict.fromkeys(pair for _, pair in uses.values()))
    return replace(
        example, pairs=pairs, shows_in_floats=not approximate(substitute(relation, leaves | given))
    )


def best(examples: Iterable[Example | None]) -> Example | None:
    """The first that shows in floats, or else the first."""
    fallback = None
    for example in filter(None, examples):
        if example.shows_in_floats:
            return example
        fallback = fallback or example
    return fallback


def _evaluated(tree: Node, example: Example, pair: tuple[int, int], setting: Setting) -> float:
    """As evaluation computes it. A limit, or what overflows on the way, is the exact value rounded."""
    entries, counts = example.entries(pair), setting.domain == "binary"
    if counts:
        arguments = np.array([[float(entries[cell])] for cell in CELLS.values()])
    else:
        runs = [(column, times) for column, times in example.runs if column[pair[0]] is not None]
        columns = np.array([[float(column[place]) for column, _ in runs] for place in pair])
        arguments = np.repeat(columns, [times for _, times in runs], axis=1)[:, None]
    value = in_floats(as_written(tree), counts=counts)(*arguments).item()
    return exact.as_float(replay.value(tree, setting, example, pair)) if isnan(value) else float(value)
