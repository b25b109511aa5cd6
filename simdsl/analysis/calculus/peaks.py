"""Where a function of one variable is steepest."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import sympy
from sympy import nan

from simdsl.analysis.calculus.conditions import joined
from simdsl.analysis.calculus.solver_cases import Outcome, SolverCase, cases
from simdsl.analysis.calculus.sweep import Stretch, factored, stretches
from simdsl.ir.sympy_form import Expr, Leaves, NoValue, row_of
from simdsl.ir.tree import Node
from simdsl.limits.following import Follower
from simdsl.limits.series import Asymptotics, Scale

_FAR = 1e12


class Curve(NamedTuple):
    """A tree whose leaves are functions of `variable`. With `is_tangent`, slopes are in its arctangent."""

    tree: Node
    leaves: Leaves
    variable: Expr
    ends: tuple[Expr, Expr]
    is_tangent: bool

    def slope(self, form: Expr) -> Expr:
        return form.diff(self.variable) * (1 + self.variable**2 if self.is_tangent else 1)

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
        if form is nan or (slope := factored(curve.slope(form), curve.variable)) == 0:
            return form, sympy.S.Zero, 0
        # The derivative of log(abs(slope)), in which constant factors drop out.
        powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(slope))
        trend = sympy.Add(*((power * sympy.log(base)).diff(curve.variable) for base, power in powers))
        return form, slope, stretch.sign(trend)

    sweep = stretches(study, curve.variable, curve.ends, case)
    pieces = [_Piece(stretch.start, stretch.end, *found) for stretch, found in sweep]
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
    best = (place for place, top in heights if all(case.compare(top, other) >= 0 for _, other in heights))
    return list(dict.fromkeys(best))


def _height(variable: Expr, slope: Expr, point: Expr, side: int, case: SolverCase) -> Expr:
    scale = Scale()
    near = -side / scale.symbol if point.is_infinite else point + side * scale.symbol
    value = Asymptotics(case).limit(slope.subs(variable, near), (scale,))
    return value * case.sign(value)


def searched_peak(curve: Curve, form: Expr) -> list[Expr] | None:
    """The steepest of many points, on ever finer grids. A slope with parameters has none."""
    if (slope := curve.slope(form)).free_symbols != {curve.variable} or form.free_symbols != {curve.variable}:
        return None
    rows = set(filter(None, map(row_of, form.atoms(sympy.Function) | slope.atoms(sympy.Function))))
    is_endless = not curve.is_tangent and any(end.is_infinite for end in curve.ends)
    if is_endless and any(row.tails == (None, None) and not row.slope for row in rows):
        return None  # No grid follows a wave for ever.
    if slope.has(sympy.Derivative):
        return None
    on_arrays = {row.name: row.on_arrays for row in rows}
    values = sympy.lambdify(curve.variable, (form, slope), [on_arrays, "numpy"])
    spread, gathered = (np.tan, np.arctan) if curve.is_tangent else (np.sinh, np.arcsinh)
    low, high = gathered(np.clip(list(map(float, curve.ends)), -_FAR, _FAR))
    for is_first in (True, False, False):
        grid = np.linspace(low, high, 4001)[1:-1]
        places = grid if curve.is_tangent else spread(grid)
        with np.errstate(all="ignore"):
            heights, slopes = values(spread(grid))
            # A narrow step can lie between two points, where only their difference shows it.
            rises = np.gradient(heights, places) if is_first else 0
            steepness = np.nan_to_num(np.fmax(abs(slopes), np.abs(rises)), nan=0)
        best = int(np.argmax(steepness))
        for end, point in zip((0, -1), curve.ends, strict=True):
            if is_first and point.is_infinite and steepness[end] >= steepness[best] * (1 - 1e-6):
                return [curve.place(point)]
        low, high = grid[best] + (grid[1] - grid[0]) * np.array([-1, 1])
    return [sympy.Float(round(float(places[best]), 7), 7)]
