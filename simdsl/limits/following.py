"""A tree as one smooth SymPy form, with each branch and kink settled by a sign oracle: a case or a path."""

from typing import Any, NamedTuple, Protocol

from sympy import nan

from simdsl.ir.function_trees import TREES, domain_ends
from simdsl.ir.functions import Function
from simdsl.ir.ops import Op
from simdsl.ir.ordered import Ordered
from simdsl.ir.symbols import NAN
from simdsl.ir.sympy_form import Expr, Leaves, apply, is_leaf
from simdsl.ir.tree import Node
from simdsl.limits.series import Asymptotics, Scales


class SignOracle(Protocol):
    def sign(self, expr: Expr) -> int: ...

    def is_zero(self, expr: Expr) -> bool: ...


class Follower(Ordered[Any]):
    """A tree's value in one case. It checks every divisor and domain before SymPy can cancel it."""

    def __init__(self, leaves: Leaves, oracle: SignOracle) -> None:
        super().__init__()
        self.leaves, self.oracle = leaves, oracle
        self.fault: tuple[Node, str] | None = None
        """The first part without a value, and its form, such as "0/0"."""

    @staticmethod
    def is_leaf(node: Node) -> bool:
        return is_leaf(node)

    def operands(self, node: Node) -> tuple[Node, ...]:
        return () if self.is_leaf(node) else node.args[:1] if node.op is Op.DEFINED else node.args

    def sign(self, value: Any) -> int:
        return self.oracle.sign(value)

    def is_zero(self, value: Any) -> bool:
        return self.oracle.is_zero(value)

    def is_undefined(self, value: Any) -> bool:
        return value is nan

    def compare(self, left: Any, right: Any) -> int:
        return 0 if left == right else self.sign(left - right)

    def smooth(self, node: Node, args: list[Any]) -> Any:
        if self.is_leaf(node):
            return self.leaves(node)
        if node.op is Op.DEFINED:
            return args[0]
        if form := self._undefined_form(node, args):
            self.fault = self.fault or (node, form)
        return nan if form or node is NAN else self.operate(node, args)

    def operate(self, node: Node, args: list[Any]) -> Any:
        """On operands within its domain."""
        return apply(node, args)

    def as_expr(self, value: Any) -> Expr:
        """The value as a SymPy form, whose assumptions can spare a question."""
        return value

    def _undefined_form(self, node: Node, args: list[Any]) -> str:
        if node.op is Op.DIV and self.is_zero(args[1]):
            return "0/0" if self.as_expr(args[0]) == 0 else "a division by 0"
        if node.op is Op.POW:
            base, exponent = map(self.as_expr, args)
            if not exponent.is_positive and self.is_zero(args[0]):
                return "" if exponent == 0 else {1: "", 0: "0^0", -1: "a division by 0"}[self.sign(args[1])]
            if not (exponent.is_integer or base.is_nonnegative) and self.sign(args[0]) < 0:
                return "a power of a negative number"
        if not isinstance(row := node.op, Function):
            return ""
        if row.inner_poles and self.as_expr(self(row.inner_poles(TREES, *node.args))) == 0:
            return "at a pole"
        for end, side, is_pole in domain_ends(row):
            place = side * self.compare(args[0], self.operate(end, []))
            if place < 0 or (place == 0 and is_pole):
                return "outside its domain" if place else f"{row}({end})"
        return ""


class Path(NamedTuple):
    """The scales fall to 0 in order. As a sign oracle, it gives the sign that a form keeps in the end."""

    leaves: Leaves
    """Those that move are written in the scales."""
    scales: Scales
    asymptotics: Asymptotics

    def sign(self, expr: Expr) -> int:
        return self.asymptotics.sign(expr, self.scales)

    def is_zero(self, expr: Expr) -> bool:
        return self.asymptotics.is_zero(expr, self.scales)

    def limit(self, tree: Node, follower: type[Follower] = Follower) -> Expr:
        """Raises NoValue if there is none, or if the series cannot find it."""
        return self.asymptotics.limit(follower(self.leaves, self)(tree), self.scales)
