"""Fits the views of a tree on reference rows, from the outside in."""

from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np

from simdsl.data.checks import require_width
from simdsl.data.dataset import Dataset
from simdsl.errors import DataError
from simdsl.ir.ops import Op
from simdsl.ir.scans import has_scans
from simdsl.ir.tree import Node, number, parameter, parameters_of, substitute, walk
from simdsl.language.arrays import Fit
from simdsl.language.fits import Outer, change_views
from simdsl.language.parts import Part
from simdsl.language.views import PAIRINGS, SCALES, View, view_names
from simdsl.lower.sparse_programs import needs_width
from simdsl.lower.view_programs import count_program, needs_length
from simdsl.lower.view_symmetry import is_symmetric_at_limits
from simdsl.runtime.array_types import length, spans
from simdsl.runtime.blas import one_blas_thread
from simdsl.runtime.composed.transforming import NoImage
from simdsl.runtime.composed.view_task import composed_task
from simdsl.runtime.composed.viewing import run_steps
from simdsl.runtime.matrix import Block, Matrix
from simdsl.runtime.schedule import in_order, thread_count
from simdsl.views.column_views import TooDense, ViewedTables
from simdsl.views.learning import Pieces, learn
from simdsl.views.parts import decompose
from simdsl.views.row_steps import part_steps, view_steps
from simdsl.views.scales import is_noise

_ONLY_COLUMNS = frozenset({"on", "weighted", "bilinear"})
_LEARNING = _ONLY_COLUMNS | SCALES | {"nominal"}
_ANY_VALUE = number(3)


def needs_fit(tree: Node) -> bool:
    join, parts = decompose(tree)
    rescales = any(node.op is Op.VIEW and node.value.fit is None for node in walk(join))
    return rescales or any(step.lacks_fit for part in parts for step in part_steps(part, needs_length))


def fit_views(tree: Node, data: Dataset, threads: int | None) -> Node:
    """Views that have a fit keep it."""
    if not len(data):
        raise DataError("There are no rows to fit on.")

    @cache
    def learnt(name: str, outer: Outer, allow_missing: bool) -> Fit:
        with one_blas_thread:
            pieces = _seen(data[:1] if name in _ONLY_COLUMNS else data, outer, allow_missing)
            return replace(learn(name, pieces, allow_missing=allow_missing), fingerprint=data.fingerprint)

    @cache
    def ends(z: Node) -> Fit:
        return _ends(change_views(z, fitted), data, thread_count(threads))

    def fitted(node: Node, around: Outer) -> View:
        view: View = node.value
        outer = tuple(other for other in around if other.name not in {"rescale", "at", *PAIRINGS})
        if view.fit is None and view.name == "rescale":
            z = node.args[0]
            for other in reversed(outer):
                z = other.around(z)
            return view._replace(fit=ends(z))
        if view.fit is None and view.name in _LEARNING:
            if view.name in SCALES and not data.width_known and _needs_universe(node, outer):
                require_width(data)
            skips = "skip_missing" in {*view_names(node), *(other.name for other in outer)}
            return view._replace(fit=learnt(view.name, outer, skips))
        return view

    return change_views(tree, fitted)


def _needs_universe(node: Node, outer: Outer) -> bool:
    """Whether d or n matters. A fit on sets would take the items that it saw for the whole universe."""
    node = substitute(node, dict.fromkeys(map(parameter, parameters_of(node)), _ANY_VALUE))
    parts = (Part(part.tree, (*outer, *part.views)) for part in decompose(node).parts)
    if has_scans(node) or view_names(node) & {"each", "at"}:
        return True
    return any(not part.has(*_ONLY_COLUMNS) and needs_width(count_program(part)) for part in parts)


def _seen(data: Dataset, views: Outer, allow_missing: bool) -> Pieces:
    """The rows under these views. Where one makes sparse rows dense, they come a few at a time."""
    steps = [step for view in views for step in view_steps(view, missing=allow_missing)]
    try:
        viewed = run_steps(steps, ViewedTables((data,)))
    except TooDense as limit:
        data, runs = data.numbered(), list(spans(0, len(data), limit.most_rows))
        return lambda: (piece for rows in runs for piece in _seen(data[rows], views, allow_missing)())
    except NoImage as gaps:
        raise gaps.refusal(0, int(np.setdiff1d(np.arange(len(data)), gaps.kept[0])[0])) from None
    return lambda: viewed.tables


def _ends(z: Node, data: Dataset, threads: int) -> Fit:
    """The least and greatest z over the pairs of different rows on which it has a value."""
    task = replace(composed_task(z, data, None, engine="auto", n_pairs=len(data) ** 2), allows_nan=True)
    blocks = Matrix(task).blocks(slice(0, len(data)), upper=is_symmetric_at_limits(z))

    def extremes(block: Block) -> tuple[float, float]:
        rows, columns = block
        values = np.empty((length(rows), length(columns)))
        if task.scorer.block(rows, columns, values):
            task.mend_block(rows, columns, values)
        diagonal = np.arange(max(rows.start, columns.start), min(rows.stop, columns.stop))
        values[diagonal - rows.start, diagonal - columns.start] = np.nan
        return np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)

    least = greatest = np.nan
    with closing(in_order(extremes, blocks, threads)) as results:
        for _, (low, high) in results:
            least, greatest = np.fmin(least, low), np.fmax(greatest, high)
    if not 0 < float(greatest) - float(least) < np.inf or is_noise(least, greatest):
        found = "has no value on any" if least != least else f"runs from {least:g} to {greatest:g} over the"
        raise DataError(
            f"rescale(z) needs a finite least and greatest z that differ, but {z} {found} pairs of different "
            "rows. Fit it on more rows, or give the ends yourself with saturate(z, low, high)."
        )
    return Fit(numbers={"ends": np.array([least, greatest])})
