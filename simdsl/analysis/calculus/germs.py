"""The cluster values of a formula: all that it can tend to as several variables move at once, in any way.

Take any sequence of points that tends to the limit. It has a subsequence on which each ratio of two
monomials in the moving variables tends to 0, to infinity, or to a positive number. There each variable is
(k + o(1)) * t^w, for a size k > 0 and a speed w > 0, where t falls to 0: finitely many linear comparisons of
speeds that hold in an ordered group also hold for some real speeds. Arithmetic on leading terms then asks
only for signs of expressions in the sizes and speeds, and `cases` tries every answer that is possible. So
the outcomes hold the limit of every subsequence, and perhaps more.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import count
from math import isinf
from typing import Any, NamedTuple

import sympy
from sympy import S, nan, oo

from simdsl.analysis.calculus.conditions import Outcome, SolverCase, cases
from simdsl.ir import functions
from simdsl.ir.function_trees import TREES, domain_ends, image_of
from simdsl.ir.functions import EXP, LOG, Function
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import FORMS, Expr, Leaves, NoValue, apply, level_of, to_sympy
from simdsl.ir.tree import Node, Operation
from simdsl.limits.following import Follower

# A logarithm grows more slowly than any power, and so than this one. An exponential outgrows its inverse.
_SLOW = sympy.Rational(1, 1000)


class Move(NamedTuple):
    target: Expr
    sides: tuple[int, ...] = (1,)
    """1 from above, -1 from below, 0 staying on the target. An infinite target has the side of its sign."""


class Germ(NamedTuple):
    """fixed + (size + o(1)) * t^speed, or just `fixed` if there is no speed."""

    fixed: Expr
    size: Expr = S.Zero
    speed: Expr | None = None


def cluster_values(
    tree: Node, moves: Mapping[Node, Move], held: Leaves, given: Sequence[Expr]
) -> list[Outcome[Expr]]:
    """Raises NoValue where leading terms cancel and the rest matters."""

    def run(case: SolverCase) -> Expr:
        germs = _Germs(moves, held, case)
        return nan if (result := germs(tree)) is nan else germs.limit(result)

    return [outcome for outcome in cases(run, given) if outcome.result is not nan]


class _Germs(Follower):
    def __init__(self, moves: Mapping[Node, Move], held: Leaves, case: SolverCase) -> None:
        super().__init__(lambda node: Germ(held(node)), case)
        self.case, self._numbers = case, count()
        self.values.update({node: self._moving(moves[node], place) for place, node in enumerate(moves)})

    def _moving(self, move: Move, place: int) -> Germ:
        side = move.sides[0]
        for other in move.sides[1:]:
            side = other if self.case.is_zero(self._new(nonnegative=True)) else side
        size, speed = (sympy.Symbol(f"{name} {place}", positive=True) for name in ("size", "speed"))
        if move.target.is_infinite:
            return Germ(S.Zero, side * size, -speed)
        return Germ(move.target, side * size, speed if side else None)

    def limit(self, u: Germ) -> Expr:
        pace = 1 if u.speed is None else self.case.sign(u.speed)
        return u.fixed if pace > 0 else u.fixed + u.size if pace == 0 else self._sure_sign(u.size) * oo

    def sign(self, u: Germ) -> int:
        if u.speed is not None and self.case.is_zero(u.fixed):
            leading = u.size
        else:
            leading = self._total(S.Zero, [(u.fixed, S.Zero), (u.size, u.speed)]).size
        return self.case.sign(leading) or (0 if u.speed is None else self.case.sign(self._new(real=True)))

    def is_zero(self, u: Germ) -> bool:
        return self.sign(u) == 0

    def compare(self, u: Germ, v: Germ) -> int:
        """Germs that look alike need not be equal, as they leave out o(1)."""
        if u.speed is None and v.speed is None:
            return self.case.compare(u.fixed, v.fixed)
        return 0 if u is v else self.sign(self._operate(Op.ADD, [u, self._operate(Op.NEG, [v])]))

    def as_expr(self, u: Germ) -> Expr:
        return u.fixed if u.speed is None else sympy.Symbol("moving")

    def operate(self, node: Node, args: list[Germ]) -> Any:
        if all(arg.speed is None for arg in args):
            return Germ(apply(node, [arg.fixed for arg in args]))
        row = node.op
        if isinstance(row, Function) and row.definition and self._nears_pole(row, args[0]):
            return self(row.definition(TREES, node.args[0]))
        return self._operate(node.op, args)

    def _operate(self, op: Operation, args: list[Germ]) -> Germ:
        if any(arg.fixed.is_infinite for arg in args):
            raise NoValue
        match op:
            case Op.ADD:
                return self._total(sum(arg.fixed for arg in args), [(arg.size, arg.speed) for arg in args])
            case Op.NEG:
                return self._product(Germ(S.NegativeOne), args[0])
            case Op.MUL:
                return reduce(self._product, args)
            case Op.DIV:
                return self._product(args[0], self._power(args[1], S.NegativeOne))
            case Op.POW if args[1].speed is None:
                return self._power(args[0], args[1].fixed)
            case Op.POW:
                return self._function(EXP, self._product(args[1], self._function(LOG, args[0])))
            case functions.SQRT:
                return self._power(args[0], S.Half)
        assert isinstance(op, Function), op
        return self._function(op, args[0])

    def _new(self, **assumptions: bool) -> Expr:
        """An unknown. Each run of a case names its unknowns alike."""
        return sympy.Symbol(f"unknown {next(self._numbers)}", **assumptions)

    def _sure_sign(self, size: Expr) -> int:
        """Where a size is 0, the answer hangs on the o(1) that germs leave out."""
        if self.case.is_zero(size):
            raise NoValue
        return self.case.sign(size)

    def _total(self, fixed: Expr, terms: list[tuple[Expr, Expr | None]]) -> Germ:
        result = Germ(fixed)
        for size, speed in terms:
            if speed is not None:
                order = -1 if result.speed is None else self.case.sign(speed - result.speed)
                if order <= 0:
                    result = Germ(fixed, size + (result.size if order == 0 else 0), speed)
        return result

    def _product(self, u: Germ, v: Germ) -> Germ:
        terms = [(p.fixed * q.size, q.speed) for p, q in ((u, v), (v, u)) if p.fixed != 0]
        if u.speed is not None and v.speed is not None:
            terms.append((u.size * v.size, u.speed + v.speed))
        return self._total(u.fixed * v.fixed, terms)

    def _power(self, u: Germ, power: Expr) -> Germ:
        if u.speed is None:
            return Germ(u.fixed**power)
        pace = self.case.sign(u.speed)
        if pace > 0 and not self.case.is_zero(u.fixed):
            return Germ(u.fixed**power, power * u.fixed ** (power - 1) * u.size, u.speed)
        size = u.size + (u.fixed if pace == 0 else 0)
        if self.case.sign(power) <= 0:
            self._sure_sign(size)
        return Germ(S.Zero, size**power, sympy.expand(u.speed * power))

    def _nears_pole(self, row: Function, u: Germ) -> bool:
        is_near = (self.case.is_zero(u.fixed - sympy.Rational(pole)) for pole in row.poles)
        return bool(row.poles) and u.speed is not None and self.case.sign(u.speed) > 0 and any(is_near)

    def _function(self, row: Function, u: Germ) -> Germ:
        pace = 1 if u.speed is None else self.case.sign(u.speed)
        if pace < 0:
            return self._at_infinity(row, u)
        if row is LOG and self._nears_pole(row, u):
            self._sure_sign(u.size)
            size, speed = self._growth("logarithmic", u.size, u.speed)
            return Germ(S.Zero, -size, -speed)
        point = u.fixed + (u.size if pace == 0 else 0)
        for pole in row.poles:
            self._sure_sign(point - sympy.Rational(pole))
        if row.inner_poles:
            self._sure_sign(row.inner_poles(FORMS, point))
        value = row.apply(FORMS, point)
        if pace == 0:
            return Germ(S.Zero, value, S.Zero)
        if any(self.case.is_zero(point - to_sympy(end)) for end, _, _ in domain_ends(row)):
            # It is continuous there, and need have no derivative.
            return Germ(value, self._new(real=True), self._new(positive=True))
        v = sympy.Dummy(real=True)
        return Germ(value, row.apply(FORMS, v).diff(v).subs(v, point) * u.size, u.speed)

    def _at_infinity(self, row: Function, u: Germ) -> Germ:
        assert u.speed is not None
        side = self._sure_sign(u.size)
        if tail := row.tails[side > 0]:
            size, speed = self._growth(tail.pace, side * u.size, -u.speed)
            if isinf(tail.limit):
                return Germ(S.Zero, size if tail.limit > 0 else -size, -speed)
            return Germ(level_of(tail), (-side * row.slope or self._new(real=True)) * size, speed)
        low, high = image_of(row)
        if low is None or high is None:
            raise NoValue
        # Of a bounded function, a subsequence tends to some value within the bounds.
        self.case.assume((value := self._new(real=True)) >= to_sympy(low), value <= to_sympy(high))
        return Germ(S.Zero, value, S.Zero)

    def _growth(self, pace: float | str, size: Expr, speed: Expr) -> tuple[Expr, Expr]:
        """The size and absolute speed of a tail with this pace, at the argument size/t^speed."""
        if not isinstance(pace, str):
            return size ** sympy.Rational(pace), abs(sympy.Rational(pace)) * speed
        size, new = self._new(positive=True), self._new(positive=True)
        self.case.assume(new * _SLOW > speed if pace == "exponential" else new < speed * _SLOW)
        return size, new
