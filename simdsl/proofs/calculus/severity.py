"""How much two sets of one size must share before a measure reaches a level."""

from collections.abc import Callable, Iterator, Mapping

import sympy
from sympy import S, nan, oo

from simdsl.errors import SimdslError
from simdsl.language.tree import A, B, C, Node, parameters_of
from simdsl.proofs.calculus.branching import Branch, cases, joined
from simdsl.proofs.calculus.following import Follower, as_claims, symbols
from simdsl.proofs.calculus.slopes import gradient, ignores_scale, inside, neat
from simdsl.proofs.calculus.sweep import stretches
from simdsl.proofs.setting import Setting
from simdsl.symbolic.cases import Expr, NoValue
from simdsl.symbolic.sympy_form import to_sympy


def severity(tree: Node, level: Node, direction: int, setting: Setting) -> Iterator[Expr]:
    """The least a/M at which the value is at the level, or beyond it in this direction, with b = c."""
    odds, goal, resolved = sympy.Symbol("the odds", positive=True), to_sympy(level), setting.resolved(tree)
    size = sympy.Symbol("M" if "M" not in parameters_of(tree) else "mean size", positive=True)
    smooth = inside(tree.args[0] if tree.op == "defined" else tree, setting)
    if "d" not in smooth.reads and ignores_scale(smooth, gradient(smooth, setting), setting):
        size = 1 + odds
    counts = {A: size * odds / (1 + odds), B: size / (1 + odds), C: size / (1 + odds)}

    def reaches(values: Mapping[Node, Expr], sign: Callable[[Expr], int]) -> bool:
        value = Follower(symbols(setting, values), sign).follow(resolved)
        return value is not nan and (value == goal or direction * sign(value - goal) >= 0)

    def least(branch: Branch) -> Expr:
        for stretch, within in stretches(lambda own: reaches(counts, own.sign), odds, (S.Zero, oo), branch):
            at_start = {count: value.subs(odds, stretch.start) for count, value in counts.items()}
            if within or reaches(at_start, branch.sign):
                return neat(stretch.start / (1 + stretch.start))
        return S.One if reaches({A: size.subs(odds, 0), B: S.Zero, C: S.Zero}, branch.sign) else nan

    given = [*as_claims(setting.conditions, symbols(setting)), *[size >= 1] * size.is_Symbol]
    try:
        yield joined(cases(least, given), given)
    except NoValue:
        raise SimdslError("No closed form was found for the overlap at which it reaches the level.") from None
