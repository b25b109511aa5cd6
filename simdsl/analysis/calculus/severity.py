"""How much two sets of one size must share before a measure reaches a level."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

import sympy
from sympy import S, nan, oo

from simdsl.analysis.calculus.conditions import SolverCase, as_claims, cases, joined, plain, symbols
from simdsl.analysis.calculus.discrimination import gradient, has_jumps, ignores_scale, inside
from simdsl.analysis.calculus.slopes import vanishes
from simdsl.analysis.calculus.sweep import Stretch, neat, stretches
from simdsl.errors import SimdslError
from simdsl.ir.ops import Op
from simdsl.ir.symbols import A, B, C, D
from simdsl.ir.sympy_form import Expr, NoValue, to_sympy
from simdsl.ir.tree import Node, parameters_of
from simdsl.limits.following import Follower, SignOracle
from simdsl.proofs.common.setting import Setting

_ODDS = sympy.Symbol("the odds", positive=True)
"""a/b, where b = c."""


class NoDirection(Exception):
    """The formula is not shown to move one way as the sets share more."""


def severity(tree: Node, level: Node, direction: int | None, setting: Setting) -> Iterator[Expr]:
    """The least a/M at which the value is at the level, or beyond it in this direction, with b = c.

    Without a direction, that of the slope is taken, in each case of the parameters.
    """
    smooth = inside(tree.args[0] if tree.op is Op.DEFINED else tree, setting)
    size = sympy.Symbol("M" if "M" not in parameters_of(tree) else "mean size", positive=True)
    if "d" not in smooth.reads and ignores_scale(smooth, gradient(smooth, setting), setting):
        size = 1 + _ODDS
    overlap = _Overlap(setting.resolved(tree), smooth, size, setting)
    try:
        found = overlap.least(to_sympy(level), direction, {})
        if not overlap.resolved.reads.isdisjoint("dn"):
            found = _with_case(found, overlap.least(to_sympy(level), direction, {D: S.Zero}), size)
    except NoValue:
        raise SimdslError("No closed form was found for the overlap at which it reaches the level.") from None
    yield found


def _with_case(general: Expr, without_d: Expr, size: Expr) -> Expr:
    d = sympy.Symbol("d")
    with suppress(TypeError, ValueError):  # A condition may have no value at d = 0.
        positive = {sympy.Symbol(size.name): size} if size.is_Symbol else {}
        at_zero, exact = general.xreplace({d: S.Zero, **positive}), without_d.xreplace(positive)
        if at_zero == exact or vanishes(at_zero - exact):
            return general
    return sympy.Piecewise((without_d, sympy.Eq(d, 0)), (general, True))


class _Overlap:
    def __init__(self, resolved: Node, smooth: Node, size: Expr, setting: Setting) -> None:
        self.resolved, self._smooth, self._size, self._setting = resolved, smooth, size, setting
        self._counts = {A: size * _ODDS / (1 + _ODDS), B: size / (1 + _ODDS), C: size / (1 + _ODDS)}

    def least(self, goal: Expr, direction: int | None, held: Mapping[Node, Expr]) -> Expr:
        directions = set()

        def in_case(case: SolverCase) -> Expr:
            directions.add(way := direction or self._direction(case))
            return self._least(goal, way, held, case) if way else nan

        given = as_claims(self._setting.conditions, symbols(self._setting))
        if self._size.is_Symbol:
            given.append(self._size >= 1)
        outcomes = cases(in_case, given)
        if directions == {0}:
            raise NoDirection
        return plain(joined(outcomes, given))

    def _least(self, goal: Expr, direction: int, held: Mapping[Node, Expr], case: SolverCase) -> Expr:
        def reaches(counts: Mapping[Node, Expr], oracle: SignOracle) -> bool:
            value = Follower(symbols(self._setting, {**counts, **held}), oracle)(self.resolved)
            return value is not nan and (value == goal or direction * oracle.sign(value - goal) >= 0)

        sweep = stretches(partial(reaches, self._counts), _ODDS, (S.Zero, oo), case)
        for stretch, within in sweep:
            if within or reaches(self._at(stretch.start), case):
                return neat(stretch.start / (1 + stretch.start))
        return S.One if reaches({A: self._size.subs(_ODDS, 0), B: S.Zero, C: S.Zero}, case) else nan

    def _at(self, odds: Expr) -> dict[Node, Expr]:
        return {count: value.subs(_ODDS, odds) for count, value in self._counts.items()}

    def _direction(self, case: SolverCase) -> int:
        """The one sign of its slope, or 0 if it is constant. A jump or a pole may be a turn."""

        def slope_sign(stretch: Stretch) -> int:
            form = Follower(symbols(self._setting, self._counts), stretch)(self._smooth)
            return 0 if form is nan else stretch.sign(form.diff(_ODDS))

        if has_jumps(self._smooth):
            raise NoDirection
        signs = set()
        for stretch, sign in stretches(slope_sign, _ODDS, (S.Zero, oo), case):
            there = Follower(symbols(self._setting, self._at(stretch.start)), case)
            if stretch.start != 0 and there(self._smooth) is nan:
                raise NoDirection
            signs.add(sign)
        if signs >= {1, -1}:
            raise NoDirection
        return sum(signs)
