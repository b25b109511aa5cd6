"""Between our trees and SymPy's. Users' text never reaches `sympify`."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from typing import Any

import sympy

from simdsl.ir.closures import inlined
from simdsl.ir.facts import ANY, NONNEGATIVE, NONZERO, POSITIVE, Signs
from simdsl.ir.function_trees import exactly
from simdsl.ir.functions import COS, EXP, FUNCTIONS, SIN, SQRT, Function, Tail
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.ops import CHOICES, LOGIC, REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.symbols import INF, NAN, ONE, PI, X, Y
from simdsl.ir.tree import Node, Operation, fold, number

Expr = Any
Leaves = Callable[[Node], Expr]
"""The values of variables, parameters and outermost reductions."""

_MOST_OPERATIONS = 150
_LEAVES = frozenset({*REDUCTIONS, Op.VARIABLE, Op.PARAMETER})
_OPERATIONS: dict[Operation, Callable[..., Expr]] = {
    Op.PI: lambda: sympy.pi,
    Op.INF: lambda: sympy.oo,
    Op.NAN: lambda: sympy.nan,
    Op.ADD: sympy.Add,
    Op.MUL: sympy.Mul,
    Op.NEG: lambda u: -u,
    Op.DIV: lambda u, v: u / v,
    Op.POW: sympy.Pow,
    Op.ABS: sympy.Abs,
    Op.SIGN: sympy.sign,
    Op.MIN: sympy.Min,
    Op.MAX: sympy.Max,
    Op.DEFINED: lambda formula, fill: formula,
    **dict.fromkeys((Op.DEFERRED, Op.CASES), lambda *leaves: sympy.nan),
}
_MOST_INNER_ROOTS = 4
"""SymPy takes time exponential in their depth to simplify roots of roots."""
_CLAIMS = {name: getattr(sympy, name.title()) for name in TRUTHS}
_WITH_CASES = {(_CLAIMS | _OPERATIONS)[op]: op for op in (*TRUTHS, Op.MIN, Op.MAX, Op.SIGN)}
_CONSTANTS = {sympy.pi: PI, sympy.oo: INF, -sympy.oo: -INF, sympy.nan: NAN, sympy.E: Node(EXP, ONE)}
_ASSUMPTIONS = {ANY: "real", POSITIVE: "positive", NONNEGATIVE: "nonnegative", NONZERO: "nonzero"}


class NoValue(Exception):
    """In this case the expression is undefined, has no limit, or defeats the method."""


class _SympyFunctions:
    """SymPy as the module of a row's formulas. One that it lacks is its definition, or uninterpreted."""

    def __getattr__(self, name: str) -> Any:
        # A mere helper of that name may be another function: its `cbrt` is the complex root.
        is_known = isinstance(getattr(sympy, name, None), sympy.FunctionClass) or name == SQRT.name
        if is_known or name not in FUNCTIONS:
            return getattr(sympy, name)
        definition = FUNCTIONS[name].definition
        return partial(definition, self) if definition else _uninterpreted(name)


def _uninterpreted(name: str) -> Any:
    return sympy.Function(name, real=True, fdiff=_uninterpreted_slope)


def _uninterpreted_slope(call: Expr, argindex: int = 1) -> Expr:
    """SymPy's own is a `Subs`, which its cache confuses between symbols of one name."""
    return _uninterpreted(f"{call.func.__name__}'")(*call.args)


FORMS = _SympyFunctions()


def row_of(expr: Expr) -> Function | None:
    """The function that SymPy applies here, if the table has it."""
    return FUNCTIONS.get(expr.func.__name__) if expr.is_Function else None


def level_of(tail: Tail) -> Expr:
    """Its limit. Raises NoValue if the row's float does not give that exactly."""
    if float(level := to_sympy(exactly(tail.limit))) != tail.limit:
        raise NoValue
    return level


def is_leaf(node: Node) -> bool:
    return node.op in _LEAVES


def dummy(signs: Signs) -> Expr:
    return sympy.Dummy(**{_ASSUMPTIONS.get(signs, "real"): True})


def apply(node: Node, args: list[Expr]) -> Expr:
    """One operation, on SymPy's forms of its arguments. Reductions and symbols are the caller's."""
    if node.op is Op.NUMBER:
        return sympy.Rational(node.value.numerator, node.value.denominator)
    if node.op is Op.SUMMAND:
        return sympy.Symbol(str(node.value.tree))
    if node.op is Op.MEAN:
        return sympy.Function("expected", real=True)(*args)
    if node.op in SCANS:
        return sympy.nan if args[0] is sympy.nan else sympy.Function(str(node.op), real=True)(*args)
    if node.op is Op.VIEW and node.value.term:
        return sympy.Function(node.value.name)(args[0], to_sympy(node.value.term))
    if node.op is Op.VIEW:
        names = [node.value.array.name] if node.value.array else node.value.columns
        return sympy.Function(node.value.name)(*args, *map(column_form, names))
    if isinstance(node.op, Function) and args[0].has(sympy.zoo):
        return sympy.nan  # SymPy would keep the call, and fail when asked for its sign.
    if node.op is SQRT and _count_roots(args[0]) > _MOST_INNER_ROOTS:
        return sympy.Pow(args[0], sympy.S.Half, evaluate=False)
    try:
        if node.op in CHOICES:
            return sympy.Piecewise((args[1], _as_claim(args[0])), (args[2], True))
        if node.op in _CLAIMS:
            claim = _CLAIMS[node.op](*(map(_as_claim, args) if node.op in LOGIC else args))
            return sympy.Piecewise((1, claim), (0, True))
        return node.op.apply(FORMS, *args) if isinstance(node.op, Function) else _OPERATIONS[node.op](*args)
    except (TypeError, ValueError):  # SymPy refuses to order what is not real.
        return sympy.nan


def column_form(column: Any) -> Expr:
    if isinstance(column, tuple):
        return sympy.Function("columns")(*(sympy.oo if end is None else column_form(end) for end in column))
    return sympy.Integer(column) if isinstance(column, int) else sympy.Symbol(column)


def _count_roots(expr: Expr) -> int:
    return sum(not (power.exp.is_Integer or power.base.is_Atom) for power in expr.atoms(sympy.Pow))


def _as_claim(expr: Expr) -> Expr:
    if isinstance(expr, sympy.Piecewise) and [pair.expr for pair in expr.args] == [1, 0]:
        return expr.args[0].cond
    return sympy.Ne(expr, 0)


class _Forms(Arithmetic[Expr]):
    def __init__(self, leaves: Leaves) -> None:
        super().__init__()
        self._leaves = leaves

    def operands(self, node: Node) -> tuple[Node, ...]:
        return () if is_leaf(node) else node.args

    def apply(self, node: Node, args: list[Expr]) -> Expr:
        return self._leaves(node) if is_leaf(node) else apply(node, args)


def form_of(tree: Node, leaves: Leaves) -> Expr:
    """With its kinks and conditions, as Abs, Min, Max and Piecewise."""
    return _Forms(leaves)(inlined(tree))


def to_sympy(tree: Node, symbol: Callable[[str], Expr] = sympy.Symbol) -> Expr:
    """The formula as written. Entries are x[i] and y[i], and the index of a sum runs from 1 to n."""

    def leaf(node: Node) -> Expr:
        if node.op not in REDUCTIONS:
            return symbol(node.value)
        nesting = fold(node, lambda part, depths: max(depths, default=0) + (part.op in REDUCTIONS))
        index = sympy.Symbol("ijk"[nesting - 1] if nesting <= 3 else f"i{nesting}", integer=True)
        term = form_of(node.args[0], lambda u: sympy.IndexedBase(u.value)[index] if u in (X, Y) else leaf(u))
        if node.op is Op.SUM:
            return sympy.Sum(term, (index, 1, symbol("n")))
        return sympy.Function(f"{REDUCTIONS[node.op]}_{index}", real=True)(term)

    return form_of(tree, leaf)


def from_sympy(expr: Expr, leaves: Mapping[Any, Node], *, with_cases: bool = False) -> Node:
    """A tree for a closed form over these symbols."""

    def convert(part: Expr) -> Node:
        if part in leaves:
            return leaves[part]
        if part.is_Rational:
            return number(Fraction(part.p, part.q))
        if part.is_Add:
            return Node(Op.ADD, *map(convert, part.as_ordered_terms()))
        if part.is_Mul or (part.is_Pow and part.exp.is_negative):
            return quotient(part)
        if part.is_Pow:
            base = convert(part.base)
            return Node(SQRT, base) if part.exp is sympy.S.Half else base ** convert(part.exp)
        if op := Op.ABS if part.func is sympy.Abs else row_of(part):
            return Node(op, convert(part.args[0]))
        if part.func is sympy.cot:  # SymPy makes it of shifted tangents.
            return Node(COS, angle := convert(part.args[0])) / Node(SIN, angle)
        if with_cases and part.is_Piecewise:
            tree = NAN
            for value, test in reversed(part.args):
                tree = (
                    convert(value) if test is sympy.true else Node(Op.IF, convert(test), convert(value), tree)
                )
            return tree
        if with_cases and part.func in _WITH_CASES:
            return Node(_WITH_CASES[part.func], *map(convert, part.args))
        if part not in _CONSTANTS:
            raise NoValue
        return _CONSTANTS[part]

    def quotient(part: Expr) -> Node:
        if part.as_coeff_Mul()[0].is_negative:
            return -convert(-part)
        top, bottom = [], []
        for factor in part.as_ordered_factors():
            if factor.is_Pow and factor.exp.is_negative:
                bottom.append(convert(1 / factor))
            else:
                top.append(convert(factor))
        above, below = (Node(Op.MUL, *side) if len(side) > 1 else [*side, ONE][0] for side in (top, bottom))
        return above / below if bottom else above

    return convert(expr)


def is_small(expr: Expr) -> bool:
    """Whether multiplying it out is sure to be quick."""

    def terms(part: Expr) -> float:
        counts = [terms(arg) for arg in part.args]
        if part.is_Pow and part.exp.is_Rational:
            return float(min(counts[0], 1e3) ** min(max(abs(part.exp.p) // part.exp.q, 1), 50))
        return float(sympy.prod(counts) if part.is_Mul else sum(counts) or 1)

    small_powers = all(abs(power.exp.p) <= 24 for power in expr.atoms(sympy.Pow) if power.exp.is_Rational)
    return bool(small_powers and sympy.count_ops(expr) <= _MOST_OPERATIONS and terms(expr) <= 2000)
