"""A program as NumPy code, through `sympy.lambdify`.

SymPy would rearrange sums and cancel quotients, and so undo the care that went into the program. Each
operation therefore reaches it as an undefined function, and the printer spells these in NumPy.
"""

import inspect
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray
from sympy.printing.numpy import NumPyPrinter

from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.ops import CHOICES, LOGIC, REDUCTIONS, TRUTHS, Op
from simdsl.ir.sympy_form import Expr
from simdsl.ir.tree import A, B, C, D, N, Node, substitute, walk
from simdsl.lower.program import to_program
from simdsl.lower.range_guards import ANY_SIZE, guard

ArrayFunction = Callable[..., NDArray[np.float64]]

_INFIX = {
    Op.ADD: "+",
    Op.MUL: "*",
    Op.DIV: "/",
    Op.LT: "<",
    Op.LE: "<=",
    Op.GT: ">",
    Op.GE: ">=",
    Op.EQ: "==",
    Op.NE: "!=",
}
_CALLS = {name: row.numpy or f"vectorize(math.{name}, otypes=[float])" for name, row in FUNCTIONS.items()} | {
    Op.ABS: "abs",
    Op.SIGN: "sign",
    Op.POW: "power",
    Op.MIN: "minimum",
    Op.MAX: "maximum",
    Op.IF: "where",
    Op.AND: "logical_and",
    Op.OR: "logical_or",
    Op.NOT: "logical_not",
    Op.RARE: "where",
    Op.SUM: "sum",
    Op.MAXIMUM: "max",
    Op.MINIMUM: "min",
}
_LONGEST_LINE = 12
"""In nodes."""
_DEEPEST_ARM = 64
"""Twice that of the catalogue's deepest."""


class _Printer(NumPyPrinter):  # type: ignore[misc]
    def _print_Function(self, expr: Expr) -> str:
        op, args = expr.func.__name__, [self._print(arg) for arg in expr.args]
        if op in _INFIX:
            return "(" + f" {_INFIX[op]} ".join(args) + ")"
        if op in REDUCTIONS:
            return f"np.{_CALLS[op]}({args[0]}, axis=-1, keepdims=True)"
        if op == "seldom":
            return f"(np.where({args[0]}, {args[1]}, {args[2]}) if np.any({args[0]}) else {args[2]})"
        if op in _CALLS:
            return f"np.{_CALLS[op]}({', '.join(args)})"
        return f"(-{args[0]})" if op == Op.NEG else f"{op}({', '.join(args)})"


class _Module:
    """The lambdified functions of one program: one for the whole, and one for each costly rare arm."""

    def __init__(self, program: Node, counts: bool) -> None:
        self.arguments = sympy.symbols("parts," if _joins(program) else "a b c d" if counts else "x y n")
        self.functions: dict[str, ArrayFunction] = {}
        self._names: dict[Node, str] = {}
        self.main = self._function(with_length_summed(program) if counts else program)

    def _function(self, root: Node) -> str:
        if root not in self._names:
            name = self._names[root] = f"_special_case_{len(self._names)}" if self._names else "_formula"
            lines, result = self._lines(root)
            function = sympy.lambdify(
                self.arguments,
                result,
                [{"np": np}],
                _Printer(),
                cse=lambda expr: (lines, expr),
                docstring_limit=0,
            )
            self.functions[name] = function
        return self._names[root]

    def _lines(self, root: Node) -> tuple[list[tuple[Expr, Expr]], Expr]:
        eager = _without_costly_arms(root)
        uses = Counter(arg for node in eager for arg in node.args)
        lines: list[tuple[Expr, Expr]] = []
        forms: dict[Node, Expr] = {}
        sizes: dict[Node, int] = {}

        def named(form: Expr) -> Expr:
            if form.args:
                lines.append((sympy.Symbol(f"t{len(lines)}"), form))
                return lines[-1][0]
            return form

        def value(node: Node) -> Expr:
            is_truth = node.op in TRUTHS
            return _call(Op.MUL, sympy.Symbol("1.0"), forms[node]) if is_truth else forms[node]

        for node in eager:
            if _is_costly(node):
                arm = _call(self._function(node.args[1]), *self.arguments)
                form = _call("seldom", named(forms[node.args[0]]), arm, named(value(node.args[2])))
            else:
                tested = len(node.args) if node.op in LOGIC else node.op in CHOICES
                args = [forms[arg] if i < tested else value(arg) for i, arg in enumerate(node.args)]
                form = _operation(node, args, named)
            sizes[node] = 1 + sum(sizes.get(arg, 0) for arg in node.args)
            if uses[node] > 1 or sizes[node] > _LONGEST_LINE:
                form, sizes[node] = named(form), 1
            forms[node] = form
        return lines, value(root)


@lru_cache(maxsize=512)
def with_length_summed(program: Node) -> Node:
    """A count program that does not read n."""
    return substitute(program, {N: Node(Op.ADD, A, B, C, D)})


def _joins(program: Node) -> bool:
    return any(node.op is Op.PART for node in walk(program))


def _is_costly(node: Node) -> bool:
    """Whether its arm gets a function. That repeats all below it, which is quadratic in a deep nest."""
    is_deep = all(arg.depth > _DEEPEST_ARM for arg in node.args)
    return node.op is Op.RARE and node.args[1].size > 1 and not is_deep


def _without_costly_arms(root: Node) -> list[Node]:
    order: dict[Node, None] = {}
    stack = [(root, False)]
    while stack:
        node, ready = stack.pop()
        if ready:
            order[node] = None
        elif node not in order:
            stack.append((node, True))
            stack.extend((arg, False) for arg in reversed(node.args[::2] if _is_costly(node) else node.args))
    return list(order)


def _call(name: str, *args: Expr) -> Expr:
    return sympy.Function(name)(*args)


def _operation(node: Node, args: list[Expr], named: Callable[[Expr], Expr]) -> Expr:
    if node.op is Op.NUMBER:
        return sympy.Symbol(repr(_to_float(node.value)).replace("inf", "np.inf"))
    if node.op is Op.PART:
        return sympy.Symbol(f"parts[{node.value}]")
    if not args:
        return sympy.Symbol(node.value or f"np.{node.op}")
    if node.op in REDUCTIONS and not node.args[0].is_vector:
        return _call(Op.MUL, args[0], sympy.Symbol("n")) if node.op is Op.SUM else args[0]
    if node.op is Op.DIV and not node.args[1].reads and node.args[1].op is not Op.NUMBER:
        args[1] = _call("np.asarray", args[1])  # Python's own floats raise on division by zero.
    if node.op is Op.DIV and args[1] == sympy.Symbol("0.0"):
        args[1] = _call("np.float64", args[1])
    # NumPy's functions take two operands, and Python's compiler overflows on a very long sum.
    width = (
        _LONGEST_LINE if node.op in _INFIX else 2 if node.op in (Op.MIN, Op.MAX, Op.AND, Op.OR) else len(args)
    )
    while len(args) > width:
        args[:width] = [named(_call(str(node.op), *args[:width]))]
    return _call(str(node.op), *args)


def _to_float(value: Any) -> float:
    return float(value) if abs(value) <= np.finfo(float).max else np.inf * (1 if value > 0 else -1)


_OF_COUNTS = """
def _evaluate(a, b, c, d):
    a, b, c, d = (np.asarray(count, dtype=np.float64) for count in (a, b, c, d))
    with np.errstate(all="ignore"):
        return np.zeros(np.broadcast(a, b, c, d).shape) + _formula(a, b, c, d)
"""
_OF_VECTORS = """
def _evaluate(x, y):
    x, y = (np.ascontiguousarray(vector, dtype=np.float64) for vector in (x, y))
    with np.errstate(all="ignore"):
        values = _formula(x, y, np.float64(x.shape[-1]))
    return (np.zeros(np.broadcast(x[..., :1], y[..., :1]).shape) + values)[..., 0]
"""
_OF_PARTS = """
def _evaluate(*parts):
    with np.errstate(all="ignore"):
        return np.zeros(np.shape(parts[0])) + _formula(parts)
"""


@lru_cache(maxsize=512)
def to_code(program: Node, counts: bool) -> str:
    """Definitions that need `np`, the last being `_evaluate`, which gives NaN where there is no value."""
    functions = _Module(program, counts).functions
    texts = (inspect.getsource(f).replace(f.__name__, name, 1) for name, f in functions.items())
    entrance = _OF_PARTS if _joins(program) else _OF_COUNTS if counts else _OF_VECTORS
    return "\n\n".join(texts) + "\n" + entrance


@lru_cache(maxsize=512)
def to_function(program: Node, counts: bool) -> ArrayFunction:
    """f(a, b, c, d), or f(x, y) over the last axis, or f(*parts) for a join."""
    return define(to_code(program, counts))


def define(code: str, **arrays: NDArray[np.float64]) -> ArrayFunction:
    namespace: dict[str, Any] = {"np": np, **arrays}
    exec(code, namespace)  # Only our own names and numbers are in it.
    return namespace["_evaluate"]  # type: ignore[no-any-return]


def in_floats(tree: Node, *, counts: bool) -> ArrayFunction:
    """The formula as evaluation first computes it: NaN where a pair would be computed again."""
    return to_function(guard(to_program(tree, counts=counts), ANY_SIZE).marking(), counts=counts)
