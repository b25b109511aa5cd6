"""Between our trees and SymPy's. Users' text never reaches `sympify`."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy

from simdsl.ir.facts import ANY, NONNEGATIVE, NONZERO, POSITIVE, Signs
from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.tree import (
    COMPARISONS,
    INF,
    LOGIC,
    NAN,
    ONE,
    PI,
    REDUCTIONS,
    ZERO,
    N,
    Node,
    at_entry,
    fold,
    number,
    walk,
)
from simdsl.limits.cases import Expr, NoValue

_OPERATIONS: dict[str, Callable[..., Expr]] = {
    "pi": lambda: sympy.pi,
    "inf": lambda: sympy.oo,
    "nan": lambda: sympy.nan,
    "add": sympy.Add,
    "mul": sympy.Mul,
    "neg": lambda u: -u,
    "div": lambda u, v: u / v,
    "pow": sympy.Pow,
    "abs": sympy.Abs,
    "sign": sympy.sign,
    "min": sympy.Min,
    "max": sympy.Max,
    "defined": lambda formula, fill: formula,
    **dict.fromkeys(("deferred", "cases"), lambda *leaves: sympy.nan),
    **{name: (lambda u, row=row: row.exact(sympy, u)) for name, row in FUNCTIONS.items()},
}
_MOST_INNER_ROOTS = 4
"""SymPy takes time exponential in their depth to simplify roots of roots."""
_CLAIMS = {name: getattr(sympy, name.title()) for name in COMPARISONS | LOGIC}
_ASSUMPTIONS = {ANY: "real", POSITIVE: "positive", NONNEGATIVE: "nonnegative", NONZERO: "nonzero"}
_FUNCTION_OPS = {getattr(sympy, name): name for name in FUNCTIONS if hasattr(sympy, name)} | {
    sympy.Abs: "abs"
}


def dummy(signs: Signs) -> Expr:
    return sympy.Dummy(**{_ASSUMPTIONS.get(signs, "real"): True})


def apply(node: Node, args: list[Expr]) -> Expr:
    """One operation, on SymPy's forms of its arguments. Reductions and symbols are the caller's."""
    if node.op == "number":
        return sympy.Rational(node.value.numerator, node.value.denominator)
    if node.op == "view":
        names = [node.value.array.name] if node.value.array else node.value.columns
        extras = (sympy.Integer(name) if isinstance(name, int) else sympy.Symbol(name) for name in names)
        return sympy.Function(node.value.name)(*args, *extras)
    if node.op == "sqrt" and _count_roots(args[0]) > _MOST_INNER_ROOTS:
        return sympy.Pow(args[0], sympy.S.Half, evaluate=False)
    try:
        if node.op in ("if", "rare"):
            return sympy.Piecewise((args[1], _as_claim(args[0])), (args[2], True))
        if node.op in _CLAIMS:
            claim = _CLAIMS[node.op](*(map(_as_claim, args) if node.op in LOGIC else args))
            return sympy.Piecewise((1, claim), (0, True))
        return _OPERATIONS[node.op](*args)
    except (TypeError, ValueError):  # SymPy refuses to order what is not real.
        return sympy.nan


def _count_roots(expr: Expr) -> int:
    return sum(not (power.exp.is_Integer or power.base.is_Atom) for power in expr.atoms(sympy.Pow))


def _as_claim(expr: Expr) -> Expr:
    if isinstance(expr, sympy.Piecewise) and [pair.expr for pair in expr.args] == [1, 0]:
        return expr.args[0].cond
    return sympy.Ne(expr, 0)


def to_sympy(tree: Node, symbol: Callable[[str], Expr] = sympy.Symbol) -> Expr:
    """The formula as written. Entries are x[i] and y[i], and the index of a sum runs from 1 to n."""
    indices: dict[Node, Expr] = {}

    def convert(root: Node) -> Expr:
        results: dict[Node, Expr] = {}
        for node in walk(root, stop=lambda node: node.op in REDUCTIONS):
            if node.op in REDUCTIONS:
                results[node] = reduction(node)
            elif node in indices:
                results[node] = indices[node]
            elif node.op in ("variable", "parameter"):
                results[node] = symbol(node.value)
            else:
                results[node] = apply(node, [results[arg] for arg in node.args])
        return results[root]

    def reduction(node: Node) -> Expr:
        nesting = fold(node, lambda part, depths: max(depths, default=0) + (part.op in REDUCTIONS))
        index = sympy.Symbol("ijk"[nesting - 1] if nesting <= 3 else f"i{nesting}", integer=True)
        entries = [Node("parameter", value=(name, nesting)) for name in "xy"]
        indices.update({entry: sympy.IndexedBase(entry.value[0])[index] for entry in entries})
        term = convert(at_entry(node.args[0], *entries))
        if node.op == "sum":
            return sympy.Sum(term, (index, 1, convert(N)))
        return sympy.Function(f"{node.op[:3]}_{index}", real=True)(term)

    return convert(tree)


def from_sympy(expr: Expr, leaves: Mapping[Any, Node]) -> Node:
    """A tree for a closed form over these symbols."""

    def convert(part: Expr) -> Node:
        if part in leaves:
            return leaves[part]
        if part.is_Rational:
            return number(Fraction(part.p, part.q))
        if part.is_Add:
            return Node("add", *map(convert, part.as_ordered_terms()))
        if part.is_Mul or (part.is_Pow and part.exp.is_negative):
            return quotient(part)
        if part.is_Pow:
            return (
                Node("sqrt", convert(part.base))
                if part.exp is sympy.S.Half
                else Node("pow", *map(convert, part.args))
            )
        if part.func in _FUNCTION_OPS:
            return Node(_FUNCTION_OPS[part.func], convert(part.args[0]))
        if part.func is sympy.cot:
            return ONE / Node("tan", convert(part.args[0]))
        if part not in constants:
            raise NoValue
        return constants[part]

    def quotient(part: Expr) -> Node:
        if part.as_coeff_Mul()[0].is_negative:
            return -convert(-part)
        top, bottom = [], []
        for factor in part.as_ordered_factors():
            if factor.is_Pow and factor.exp.is_negative:
                bottom.append(convert(1 / factor))
            else:
                top.append(convert(factor))
        above, below = (Node("mul", *side) if len(side) > 1 else [*side, ONE][0] for side in (top, bottom))
        return above / below if bottom else above

    constants = {
        sympy.pi: PI,
        sympy.oo: INF,
        -sympy.oo: -INF,
        sympy.nan: NAN,
        sympy.E: Node("exp", ONE),
        0: ZERO,
    }
    return convert(expr)
