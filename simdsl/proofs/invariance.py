"""Proofs that stretching the entries, the counts or the positions changes no value, also through views."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import sympy

from simdsl.errors import listed
from simdsl.ir.closures import TIMES
from simdsl.ir.facts import POSITIVE, Fact
from simdsl.ir.symbols import ONE, D, N, X, Y, uses_counts
from simdsl.ir.sympy_form import Expr, to_sympy
from simdsl.ir.tree import Node
from simdsl.language.views import PAIRINGS, PROFILES, View, has_views
from simdsl.limits.resolution import resolve
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.setting import Setting, TooManyCases
from simdsl.proofs.homogeneity import FIXED, LENGTH, Degrees, Growth
from simdsl.proofs.moves import Stretch
from simdsl.views.parts import Part, decompose, slot

_KEEPING = frozenset({*PAIRINGS, "skip_missing", "fuzzy", "soft"})
"""The views that leave the entries as they are."""
_LINEAR = frozenset({"weighted", "bilinear", "max_scaled"})
_REPEATS = "Repeating every position multiplies each count, each sum and n by one number, and keeps extremes."
_SHIFTS = (
    "Under that change, each part of the formula is multiplied and shifted by constants, and in the whole "
    "these cancel. So they do in every limit that it takes, and in every test for one."
)
_HOMOGENEOUS = (
    "The formula is homogeneous of degree 0 in that change: each sum and each comparison joins parts of one "
    "degree, and the degrees cancel. So is every limit that it takes, and every test for one."
)


def by_homogeneity(tree: Node, stretches: Mapping[Node, Stretch], setting: Setting) -> tuple[str, ...] | None:
    """The steps of a proof that it keeps its value, or its lack of one, under these stretches."""
    facts = setting.facts
    if any(facts(u.factor) != Fact(POSITIVE) or not facts(u.offset).is_finite for u in stretches.values()):
        return None
    logs = {u.factor: sympy.Dummy() for u in stretches.values()} | {ONE: sympy.S.Zero}
    growths = {old: Growth(logs[u.factor], to_sympy(u.offset)) for old, u in stretches.items()}
    with suppress(TooManyCases):
        if _is_fixed(tree, growths, setting):
            if any(growth.shift for growth in growths.values()):
                return (_SHIFTS,)
            multiplied = listed([f"{old} by {u.factor}" for old, u in stretches.items()])
            return _REPEATS if TIMES in stretches else f"The claim multiplies {multiplied}.", _HOMOGENEOUS
    return None


def _is_fixed(tree: Node, growths: Mapping[Node, Growth], setting: Setting) -> bool:
    join, parts = decompose(tree)
    found = {slot(place): _growth(part, growths, setting) for place, part in enumerate(parts)}
    if all(growth and growth.is_fixed for growth in found.values()):
        return True
    return not has_views(join) and Degrees(found, setting.facts).keeps(resolve(join, setting.facts))


def _growth(part: Part, growths: Mapping[Node, Growth], setting: Setting) -> Growth | None:
    times, counts = growths.get(TIMES, FIXED), {count: growths.get(count, FIXED) for count in CELLS}
    rows = [growths.get(row, FIXED) for row in (X, Y)]
    of_table = set(counts.values()) != {FIXED}
    if part.views and (of_table or rows[0] != rows[1]):
        return None
    length = LENGTH
    for view in part.views:
        seen = [_through(view, row, times, length, setting) for row in rows]
        if None in seen:
            return None
        rows = list(filter(None, seen))
        length = length if view.term else sympy.Dummy("n")  # It may drop or weight columns.
    leaves: dict[Node, Growth | None] = {X: rows[0], Y: rows[1], N: times}
    if of_table:
        # A sum that is not written in the counts, as one of ranks is not, changes with them.
        leaves = {X: None, Y: None, **counts, N: counts[D] if len(set(counts.values())) == 1 else None}
    elif all(row.is_fixed for row in rows):
        leaves |= dict.fromkeys(CELLS, times)
    elif part.has("fuzzy") and rows[0] == rows[1] and not rows[0].shift and times.is_fixed:
        leaves |= {**dict.fromkeys(CELLS, rows[0]), D: None}  # It counts 1 - max(x, y).
    elif uses_counts(part.tree):
        return None
    inner = replace(setting, domain="binary" if of_table or uses_counts(part.tree) else "real")
    if not part.views and rows == [FIXED, FIXED]:
        inner = replace(inner, domain="binary" if of_table else setting.domain)
    return Degrees(leaves, inner.facts, times.power, length)(inner.resolved(part.tree))


def _through(view: View, row: Growth, times: Growth, length: Expr, setting: Setting) -> Growth | None:
    """What becomes of the entries that the view gives."""
    if view.term:
        signed = replace(setting, domain="real", defined_only=False)
        growth = Degrees({X: row, N: times}, signed.facts, times.power, length)(signed.resolved(view.term))
        return growth and (FIXED if growth.is_fixed else growth)
    if view.name in _KEEPING or (times.is_fixed and (row.is_fixed or view.name == "on")):
        return row
    if row.shift:
        return None
    if view.name == "presence":
        return FIXED
    if view.name in PROFILES and (view.name == "proportions" or times.is_fixed):
        return Growth(-(times.power or sympy.S.Zero))
    return row if view.name in _LINEAR and times.is_fixed else None
