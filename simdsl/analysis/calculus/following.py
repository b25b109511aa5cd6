"""A tree as a smooth SymPy form: each kink and condition takes the side that `sign` gives it."""

import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cache
from math import isfinite
from typing import Any

import sympy
from sympy import S, nan

from simdsl.analysis.calculus.branching import cases
from simdsl.checker.setting import Setting
from simdsl.ir.facts import NONNEGATIVE
from simdsl.ir.functions import Function
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, REDUCTIONS, Op
from simdsl.ir.sympy_form import Expr, apply
from simdsl.ir.tree import Node, number

Leaves = Callable[[Node], Expr]
"""The values of variables, parameters and outermost reductions."""


class Follower:
    """Checks every divisor and domain before SymPy can cancel it. What has no value is nan."""

    def __init__(
        self, leaves: Leaves, sign: Callable[[Any], int], operate: Callable[..., Any] = apply
    ) -> None:
        self._leaves, self._sign, self._operate = leaves, sign, operate
        self.follow = cache(self._follow)
        self.fault = ""
        """The first part that was found to have no value, in words."""

    def _follow(self, node: Node) -> Any:
        if is_leaf(node):
            return self._leaves(node)
        if node.op in CHOICES:
            return self.follow(node.args[1 if self._holds(node.args[0]) else 2])
        if node.op in LOGIC:
            truths = map(self._holds, node.args)
            return self._constant(all(truths) if node.op is Op.AND else any(truths) != (node.op is Op.NOT))
        if node.op is Op.DEFINED:
            return self.follow(node.args[0])
        args = [self.follow(arg) for arg in node.args]
        if node.op is Op.NAN or any(arg is nan for arg in args):
            return self._constant(node.op is Op.NE) if node.op in COMPARISONS else nan
        if node.op in COMPARISONS:
            return self._constant(getattr(operator, node.op)(self._compare(*node.args), 0))
        if node.op in (Op.MIN, Op.MAX):
            best = node.args[0]
            for other in node.args[1:]:
                best = other if self._compare(other, best) == (1 if node.op is Op.MAX else -1) else best
            return self.follow(best)
        if node.op is Op.SIGN:
            return self._constant(self._sign(args[0]))
        if node.op is Op.ABS:
            return self.follow(-node.args[0]) if self._sign(args[0]) < 0 else args[0]
        if form := self._form(node, args):
            self.fault = self.fault or f"{node} is {form}"
            return nan
        return self._operate(node, args)

    def _constant(self, value: int) -> Any:
        return self.follow(number(int(value)))

    def _holds(self, condition: Node) -> bool:
        return self.follow(condition) is nan or self._sign(self.follow(condition)) != 0

    def _compare(self, left: Node, right: Node) -> int:
        both_infinite = self.follow(left) in (sympy.oo, -sympy.oo) and self.follow(left) == self.follow(right)
        return 0 if left is right or both_infinite else self._sign(self.follow(left - right))

    def _form(self, node: Node, args: list[Any]) -> str:
        if node.op is Op.DIV and self._sign(args[1]) == 0:
            return "0/0" if args[0] == 0 else "a division by 0"
        if node.op is Op.POW and not (node.args[1].op is Op.NUMBER and S(node.args[1].value).is_Integer):
            side = self._sign(args[0])
            if side < 0 and not getattr(args[1], "is_integer", False):
                return "a power of a negative number"
        if node.op is Op.POW and self._sign(args[1]) < 0 and self._sign(args[0]) == 0:
            return "a division by 0"
        if isinstance(row := node.op, Function):
            for end, side in zip(row.domain, (1, -1), strict=True):
                place = side * self._compare(node.args[0], number(Fraction(end))) if isfinite(end) else 1
                if place < row.pole_at_zero:
                    return "outside its domain" if place else f"{node.op}(0)"
        return ""


def is_leaf(node: Node) -> bool:
    return node.op in REDUCTIONS or node.op in (Op.VARIABLE, Op.PARAMETER)


def symbols(setting: Setting, values: Mapping[Node, Expr] | None = None) -> Leaves:
    """Leaves in general position: no count, entry or reduction is 0, unless `values` says so."""
    facts, given = setting.facts, values or {}

    def leaf(node: Node) -> Expr:
        if node in given:
            return given[node]
        if node.op is Op.VARIABLE and node.value == "n" and setting.domain == "binary":
            return sympy.Add(*(leaf(Node(Op.VARIABLE, value=name)) for name in "abcd"))
        if facts(node).signs <= NONNEGATIVE:
            return sympy.Symbol(node.value or str(node), positive=True)
        return sympy.Symbol(node.value or str(node), real=True, **({"nonzero": True} if node.reads else {}))

    return leaf


def as_claims(conditions: Iterable[Node], leaves: Leaves) -> list[Expr]:
    """Conditions of the language as SymPy's."""

    def claim(condition: Node) -> Expr:
        outcomes = cases(lambda branch: Follower(leaves, branch.sign).follow(condition))
        return sympy.Or(*(sympy.And(*own) for own, truth in outcomes if truth not in (0, nan)))

    return [found for found in map(claim, conditions) if found is not sympy.true]
