"""Where a curve is steepest: exactly, by a sign chart of its curvature, or else on a grid."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np
import sympy
from sympy import nan
from sympy.core.function import AppliedUndef

from simdsl.analysis.calculus.conditions import Outcome, SolverCase, cases, joined
from simdsl.analysis.calculus.factoring import factored
from simdsl.analysis.calculus.slopes import derivative
from simdsl.analysis.calculus.sweep import Stretch, freeze, stretches
from simdsl.ir.sympy_form import Expr, Leaves, NoValue, form_of, row_of
from simdsl.ir.tree import Node
from simdsl.limits.following import Follower
from simdsl.limits.series import Asymptotics, Scale
from simdsl.runtime.array_types import Floats

_FAR, _POINTS, _TIE, _MOST_PEAKS = 1e12, 4001, 1e-6, 4
_PLACE = sympy.Symbol("place", real=True)


class Curve(NamedTuple):
    """A tree whose leaves are functions of `variable`. With `is_tangent`, slopes are in its arctangent."""

    tree: Node
    leaves: Leaves
    variable: Expr
    ends: tuple[Expr, Expr]
    is_tangent: bool

    def slope(self, form: Expr) -> Expr:
        return derivative(form, self.variable) * (1 + self.variable**2 if self.is_tangent else 1)

    def place(self, point: Expr) -> Expr:
        if not self.is_tangent:
            return point
        return point.args[0] if point.func is sympy.tan else sympy.atan(point)


class _Piece(NamedTuple):
    start: Expr
    end: Expr
    form: Expr
    steepness: Expr
    trend: int
    """Whether the steepness rises or falls."""


def peaks(curve: Curve, given: Sequence[Expr]) -> list[Expr] | None:
    """Each is a Piecewise where the parameters decide. None if they have no closed form."""
    with suppress(NoValue):
        outcomes = cases(lambda case: _steepest(curve, case), given)
        rows = list(zip_longest(*(found for _, found in outcomes), fillvalue=nan))
        if any(nan in row for row in rows):
            places = dict.fromkeys(place for _, found in outcomes for place in found)
            rows = [tuple(place if place in found else nan for _, found in outcomes) for place in places]
        return [joined(map(Outcome, (conditions for conditions, _ in outcomes), row), given) for row in rows]
    return None


def _steepest(curve: Curve, case: SolverCase) -> list[Expr]:
    def study(stretch: Stretch) -> tuple[Expr, Expr, int]:
        form = Follower(curve.leaves, stretch)(curve.tree)
        if stretch.end.has(sympy.CRootOf) and not form.is_rational_function(curve.variable):
            raise NoValue  # A kink with no closed form, about which series take too long.
        if form is nan or (slope := _in_its_kernels(curve.slope(form), curve.variable)) == 0:
            return form, sympy.S.Zero, 0
        # The derivative of log(abs(slope)), in which constant factors drop out.
        powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(slope))
        trend = sympy.Add(*((power * sympy.log(base)).diff(curve.variable) for base, power in powers))
        return form, slope, stretch.sign(trend)

    sweep = stretches(study, curve.variable, curve.ends, case)
    pieces = [_Piece(stretch.start, stretch.end, *found) for stretch, found in sweep]
    if all(piece.form is nan or piece.form.is_infinite for piece in pieces):
        raise NoValue
    if jumps := [curve.place(v.start) for u, v in pairwise(pieces) if _is_jump(curve.variable, u, v, case)]:
        return jumps
    candidates: list[tuple[Expr, Expr, Expr, int]] = []
    for before, piece, after in zip([None, *pieces], pieces, [*pieces[1:], None], strict=False):
        if piece.trend > 0 and not (after and after.form == piece.form and after.trend > 0):
            candidates.append((curve.place(piece.end), piece.steepness, piece.end, -1))
        elif piece.trend < 0 and not (before and before.form == piece.form):
            candidates.append((curve.place(piece.start), piece.steepness, piece.start, 1))
        elif piece.trend == 0 and piece.steepness != 0:
            span = sympy.Interval(curve.place(piece.start), curve.place(piece.end))
            candidates.append((span, piece.steepness, piece.start, 1))
    if len(candidates) < 2:
        return [place for place, *_ in candidates]
    heights = [(place, _height(curve.variable, u, at, side, case)) for place, u, at, side in candidates]
    best = (place for place, top in heights if all(_is_at_least(top, other, case) for _, other in heights))
    return list(dict.fromkeys(best))


def _in_its_kernels(slope: Expr, variable: Expr) -> Expr:
    """Factored, with (z/sigma)^gamma kept whole, so that a peak comes out as a multiple of sigma."""
    frozen, meanings = freeze(slope, variable)
    return sympy.factor(frozen).xreplace(meanings)


def _is_at_least(height: Expr, other: Expr, case: SolverCase) -> bool:
    """Raises NoValue for a near tie of two constants that factoring does not settle, as no solver would."""
    if height.is_infinite or other.is_infinite:
        return case.compare(height, other) >= 0
    gap = factored(height - other)
    if gap.is_number and gap != 0 and abs(height.evalf(40) - other.evalf(40)) < 1e-30 * height.evalf():
        raise NoValue
    return case.sign(gap) >= 0


def _is_jump(variable: Expr, before: _Piece, after: _Piece, case: SolverCase) -> bool:
    """Nothing is steeper. A pole is none, as its slope already is infinite."""
    if before.form == after.form or nan in (before.form, after.form):
        return False
    left = _limit(variable, before.form, after.start, -1, case)
    right = _limit(variable, after.form, after.start, 1, case)
    return not (left.is_infinite or right.is_infinite) and case.compare(left, right) != 0


def _limit(variable: Expr, form: Expr, point: Expr, side: int, case: SolverCase) -> Expr:
    scale = Scale()
    near = -side / scale.symbol if point.is_infinite else point + side * scale.symbol
    return Asymptotics(case).limit(form.subs(variable, near), (scale,))


def _height(variable: Expr, slope: Expr, point: Expr, side: int, case: SolverCase) -> Expr:
    value = _limit(variable, slope, point, side, case)
    return value * case.sign(value)


def searched_peaks(curve: Curve) -> list[Expr] | None:
    """The steepest of many points, on ever finer grids. None if parameters do more than scale or shift it."""
    form = form_of(curve.tree, curve.leaves)
    slope = curve.slope(form)
    if form.free_symbols != {curve.variable}:
        slope = factored(slope).as_independent(curve.variable, as_Add=False)[1]
        form = sympy.S.Zero
    rows = set(filter(None, map(row_of, form.atoms(sympy.Function) | slope.atoms(sympy.Function))))
    is_endless = not curve.is_tangent and any(end.is_infinite for end in curve.ends)
    if is_endless and any(row.tails == (None, None) and not row.slope for row in rows):
        return None  # No grid follows a wave for ever.
    if slope.free_symbols != {curve.variable} or slope.has(AppliedUndef, sympy.zoo):
        return None
    on_arrays = {row.name: row.on_arrays for row in rows}
    forms = [u.xreplace({curve.variable: _PLACE}) for u in (form, slope)]
    values = sympy.lambdify(_PLACE, forms, [on_arrays, "numpy"], cse=True, docstring_limit=0)
    spread, gathered = (np.tan, np.arctan) if curve.is_tangent else (np.sinh, np.arcsinh)

    def steepness(grid: Floats, is_coarse: bool = False) -> Floats:
        with np.errstate(all="ignore"):
            heights, slopes, _ = np.broadcast_arrays(*values(spread(grid)), grid)
            # A narrow step can lie between two points, where only their difference shows it.
            rises = np.gradient(heights, grid if curve.is_tangent else spread(grid)) if is_coarse else 0
            return np.asarray(np.nan_to_num(np.fmax(abs(slopes), np.abs(rises)), nan=0))

    low, high = gathered(np.clip(list(map(float, curve.ends)), -_FAR, _FAR))
    grid = np.linspace(low, high, _POINTS)[1:-1]
    coarse = steepness(grid, is_coarse=True)
    if not 0 < coarse.max() < np.finfo(float).max:
        return None
    (top,) = np.nonzero(coarse >= coarse.max() * (1 - _TIE))
    found = []
    for run in np.split(top, 1 + np.flatnonzero(np.diff(top) > 1))[:_MOST_PEAKS]:
        end = curve.ends[0] if run[0] == 0 else curve.ends[1] if run[-1] == len(grid) - 1 else None
        fine, best = grid, run[np.argmax(coarse[run])]
        for _ in range(2):
            fine = fine[best] + (fine[1] - fine[0]) * np.linspace(-1, 1, _POINTS)[1:-1]
            best = np.argmax(steepness(fine))
        at = float(fine[best] if curve.is_tangent else spread(fine[best]))
        is_end = end is not None and (end.is_infinite or abs(at - float(curve.place(end))) < 1e-5)
        found.append(curve.place(end) if is_end else sympy.Float(round(at, 7), 7))
    return found
