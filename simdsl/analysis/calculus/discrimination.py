"""A measure's slopes, and the peaks of its steepness, where it tells pairs apart best."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import S, nan, oo
from sympy.core.function import AppliedUndef

from simdsl.analysis.calculus.conditions import Outcome, SolverCase, as_claims, cases, joined, plain, symbols
from simdsl.analysis.calculus.sweep import Stretch, factored, neat, stretches, vanishes
from simdsl.analysis.calculus.transfer import Transfer, as_transfer
from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting
from simdsl.ir.facts import POSITIVE
from simdsl.ir.logic import outer_reductions, outside_reductions
from simdsl.ir.ops import JUMPS, Op
from simdsl.ir.simplify import simplify, with_n_as_total
from simdsl.ir.symbols import A, B, C, D, X, uses_vectors
from simdsl.ir.sympy_form import Expr, Leaves, NoValue, form_of, row_of
from simdsl.ir.tree import Node, parameters_of, substitute
from simdsl.limits.diagonal import degree
from simdsl.limits.following import Follower
from simdsl.limits.series import Asymptotics, Scale

_FAR = 1e12
_TANGENT, _SPLIT = sympy.symbols(["tangent", "split"], positive=True)
_ANGLES = (("phi", "theta", "first angle"), ("psi", "omega", "second angle"))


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
    if slope.has(AppliedUndef):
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


@dataclass(frozen=True)
class Discrimination:
    """SymPy forms over plain symbols. A measure that is no function of one variable has only a gradient."""

    gradient: Mapping[str, Any]
    """The partial derivative in each count, or in each reduction."""
    variable: Any = None
    meaning: str = ""
    """What the variable stands for."""
    interval: tuple[Any, Any] | None = None
    profile: Any = None
    derivative: Any = None
    second_angle: Any = None
    """atan(c/b), where the profile depends on how b + c splits."""
    peaks: list[Any] | None = None
    """Where the profile is steepest, at b = c. None if that was not found."""
    peaks_are_guessed: bool = False
    """Whether the peaks are the steepest points of a grid, and are not proved."""
    timed_out: bool = False
    is_bare: bool = False
    """Whether the variable is the argument of a transfer function."""
    counts_d: bool = False
    """Whether the angle sets b + c against a + d, and not against a alone."""


def discrimination(tree: Node, setting: Setting) -> Iterator[Discrimination]:
    """Ever fuller answers, so that a timeout keeps what was found."""
    tree = tree.args[0] if tree.op is Op.DEFINED else tree
    transfer = as_transfer(tree)
    if transfer and (setting.domain != "binary" or not tree.reads):
        found, curve = _in_core(tree, transfer, setting)
    else:
        setting = replace(setting, domain="binary")
        found, curve = _in_counts(inside(tree, setting), setting)
    yield found
    if curve and not has_jumps(curve.tree):
        steepest = peaks(curve, as_claims(setting.conditions, symbols(setting)))
        if steepest is None:
            steepest = searched_peak(curve, form_of(curve.tree, curve.leaves))
            found = replace(found, peaks_are_guessed=steepest is not None)
        yield replace(found, peaks=steepest)


def _in_core(tree: Node, transfer: Transfer, setting: Setting) -> tuple[Discrimination, Curve | None]:
    is_bare = transfer.core is transfer.variable
    generic = symbols(setting)
    whole = form_of(tree, generic)
    parts = outer_reductions(tree) or [transfer.variable]
    slopes = {str(node): plain(neat(whole.diff(generic(node)))) for node in parts}
    if transfer.core is tree and len(parts) > 1:
        return Discrimination(slopes), None
    ends = (S.Zero, oo) if is_bare else transfer.ends(setting)
    z = sympy.Symbol(transfer.variable.value, **{"positive" if ends[0].is_nonnegative else "real": True})
    leaves = symbols(setting, {transfer.variable: z})
    profile = form_of(transfer.tree, leaves)
    meaning = {"dist": "the Euclidean distance", "dot": "the dot product"}.get(z.name)
    is_argument = is_bare and not meaning
    meaning = meaning or ("its argument" if is_bare else str(transfer.core))
    found = Discrimination(slopes, plain(z), meaning, ends, plain(profile), plain(neat(profile.diff(z))))
    return replace(found, is_bare=is_argument), Curve(transfer.tree, leaves, z, ends, is_tangent=False)


def _in_counts(tree: Node, setting: Setting) -> tuple[Discrimination, Curve | None]:
    slopes = gradient(tree, setting)
    found = Discrimination({count.value: plain(neat(slope)) for count, slope in slopes.items()})
    ignores_d = "d" not in tree.reads or (vanishes(slopes[D]) and not has_jumps(tree))
    pools = ignores_d or (vanishes(slopes[A] - slopes[D]) and not has_jumps(tree))
    if not (ignores_scale(tree, slopes, setting) and pools):
        return found, None
    taken = parameters_of(tree)
    angle, second = (sympy.Symbol(next(name for name in names if name not in taken)) for names in _ANGLES)
    agreeing = {A: S.One, D: S.One} if ignores_d else {A: S.Half, D: S.Half}
    even = symbols(setting, {**agreeing, B: _TANGENT / 2, C: _TANGENT / 2})
    curve = Curve(tree, even, _TANGENT, (S.Zero, oo), is_tangent=True)
    splits = has_jumps(tree) or not vanishes(slopes[B] - slopes[C])
    shares = {B: _TANGENT / (1 + _SPLIT), C: _TANGENT * _SPLIT / (1 + _SPLIT)}
    profile = form_of(tree, symbols(setting, {**agreeing, **shares}) if splits else even)
    angles = {sympy.atan(_TANGENT): angle, _TANGENT: sympy.tan(angle), _SPLIT: sympy.tan(second)}
    derivative = neat(profile.xreplace(angles).diff(angle))
    if profile.is_rational_function(_TANGENT) and not splits:
        # In sines and cosines it is finite at pi/2.
        slope = profile.diff(_TANGENT).subs(_TANGENT, sympy.sin(angle) / sympy.cos(angle))
        derivative = sympy.factor(slope / sympy.cos(angle) ** 2)
    return replace(
        found,
        variable=angle,
        counts_d=not ignores_d,
        meaning=f"atan((b + c)/{'a' if ignores_d else '(a + d)'})",
        interval=(S.Zero, sympy.pi / 2),
        profile=plain(profile.xreplace(angles)),
        derivative=plain(derivative),
        second_angle=second if splits else None,
    ), curve


def inside(tree: Node, setting: Setting) -> Node:
    """The formula on tables without a zero count."""
    facts = setting.facts.given(dict.fromkeys(CELLS, POSITIVE))
    on_tables = setting.resolved(tree) if uses_vectors(tree) else tree
    return simplify(with_n_as_total(on_tables), facts)


def gradient(tree: Node, setting: Setting) -> dict[Node, Expr]:
    leaves = symbols(setting)
    form = form_of(tree, leaves)
    return {count: form.diff(leaves(count)) for count in CELLS}


def has_jumps(tree: Node) -> bool:
    return any(node.op in JUMPS for node in outside_reductions(tree))


def ignores_scale(tree: Node, slopes: Mapping[Node, Expr], setting: Setting) -> bool:
    """By its degree, or for a continuous formula by Euler's identity."""
    if degree(substitute(tree, dict.fromkeys(CELLS, X))) == 0:
        return True
    leaves = symbols(setting)
    return not has_jumps(tree) and vanishes(sum(leaves(count) * slope for count, slope in slopes.items()))
