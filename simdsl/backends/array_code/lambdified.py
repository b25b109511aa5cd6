"""A program as NumPy code, through `sympy.lambdify`.

SymPy would rearrange sums and cancel quotients, and so undo the care that went into the program. Each
operation therefore reaches it as an undefined function, and the printer spells these in NumPy.
"""

import inspect
import math
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from textwrap import indent
from types import CodeType
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray
from sympy.printing.numpy import NumPyPrinter

from simdsl.backends.array_code import mean_sums
from simdsl.backends.array_code.copying import bare_source
from simdsl.ir.constants import to_float
from simdsl.ir.float_arrays import SCAN_FUNCTIONS
from simdsl.ir.functions import Function
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.means import means_in, summand, totals_of
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, MANY, REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.sympy_form import Expr
from simdsl.ir.tree import Node, walk
from simdsl.limits.resolution import THOROUGH
from simdsl.lower.mean_terms import terms_of
from simdsl.lower.program import to_program
from simdsl.lower.range_guards import ANY_SIZE, guard
from simdsl.lower.shapes import eager_operands, lacks_numpy, reachable, with_length_summed

ArrayFunction = Callable[..., NDArray[np.float64]]

# Python's `**` and `and` do not mean the same on numbers as on arrays.
_INFIX = COMPARISONS | {Op.ADD, Op.MUL, Op.DIV}
_OPERATIONS = {op.value: op for op in Op if op.numpy}
_LONGEST_LINE = 12
"""In nodes."""
_DEEPEST_ARM = 64
"""Twice the depth of the deepest rare arm in the catalogue."""


class _OperationPrinter(NumPyPrinter):  # type: ignore[misc]
    def _print_Function(self, expr: Expr) -> str:
        name, args = expr.func.__name__, [self._print(arg) for arg in expr.args]
        if name == "seldom":
            return f"(np.where({args[0]}, {args[1]}, {args[2]}) if np.any({args[0]}) else {args[2]})"
        if (op := _OPERATIONS.get(name)) is None:
            return f"{name}({', '.join(args)})"
        if op in _INFIX:
            return "(" + f" {op.infix} ".join(args) + ")"
        if op in REDUCTIONS:
            args += ["axis=-1", "keepdims=True"]
        return f"(-{args[0]})" if op is Op.NEG else f"np.{op.numpy}({', '.join(args)})"


class _Module:
    """The lambdified functions of one program: one for the whole, and one for each costly rare arm."""

    def __init__(self, program: Node, counts: bool) -> None:
        self.arguments = sympy.symbols("parts," if _joins(program) else "a b c d" if counts else "x y n")
        self.functions: dict[str, ArrayFunction] = {}
        self._names: dict[Node, str] = {}
        self.means = {summand(mean): mean for mean in means_in(program)}
        self.call(with_length_summed(program) if counts else program)

    def call(self, root: Node) -> Expr:
        if root not in self._names:
            name = self._names[root] = f"_special_case_{len(self._names)}" if self._names else "_formula"
            body = _Body(root, self.call, list(self.means))
            self.functions[name] = sympy.lambdify(
                self.arguments,
                _as_number(root, body(root)),
                [{"np": np}],
                _OperationPrinter(),
                cse=lambda result: (body.lines, result),
                docstring_limit=0,
            )
        return _call(self._names[root], *self.arguments)


class _Body(Arithmetic[Expr]):
    """The arithmetic whose values are expressions. What is long, or is used twice, gets a line of its own."""

    def __init__(self, root: Node, call: Callable[[Node], Expr], summands: list[Node]) -> None:
        super().__init__()
        self.lines: list[tuple[Expr, Expr]] = []
        self._uses = Counter(arg for node in reachable(root, self.operands) for arg in node.args)
        self._sizes: dict[Node, int] = {}
        self._call_arm, self._summands = call, summands

    def operands(self, node: Node) -> tuple[Node, ...]:
        if node.op is Op.MEAN:
            return totals_of(node)
        return eager_operands(node) if _is_costly(node) else node.args

    def apply(self, node: Node, args: list[Expr]) -> Expr:
        operands = self.operands(node)
        tested = len(args) if node.op in LOGIC else int(node.op in CHOICES)
        args[tested:] = map(_as_number, operands[tested:], args[tested:])
        if node.op is Op.MEAN:
            form = _call(f"_mean_{self._summands.index(summand(node))}", *args)
        elif len(operands) < len(node.args):
            arm = self._call_arm(node.args[1])
            form = _call("seldom", self._named(args[0]), arm, self._named(args[1]))
        else:
            form = self._operation(node, args) if args else sympy.Symbol(_format_leaf(node))
        size = 1 + sum(self._sizes.get(arg, 0) for arg in node.args)
        has_line = self._uses[node] > 1 or size > _LONGEST_LINE
        self._sizes[node] = 1 if has_line else size
        return self._named(form) if has_line else form

    def _operation(self, node: Node, args: list[Expr]) -> Expr:
        op = node.op
        if isinstance(op, Function):
            return _call(f"np.{op.numpy}" if op.numpy else f"_on_arrays(math.{op.name})", *args)
        if op in SCANS:  # Its term may come out as one number, or as truths.
            row = _call(Op.ADD, args[0], sympy.Symbol("np.zeros(x.shape[-1])"))
            return _call(SCAN_FUNCTIONS[op].__name__, row, *args[1:])
        if op in REDUCTIONS and not node.args[0].is_vector:
            return _call(Op.MUL, args[0], sympy.Symbol("n")) if op is Op.SUM else args[0]
        if op is Op.DIV and not node.args[1].reads and node.args[1].op is not Op.NUMBER:
            args[1] = _call("np.asarray", args[1])  # Python's own floats raise on division by zero.
        if op is Op.DIV and args[1] == sympy.Symbol("0.0"):
            args[1] = _call("np.float64", args[1])
        # NumPy's functions take two operands, and Python's compiler overflows on a very long sum.
        width = _LONGEST_LINE if op in _INFIX else 2
        if op.arity == MANY and op not in _INFIX and len(args) == 1:
            args *= 2
        while op.arity == MANY and len(args) > width:
            args[:width] = [self._named(_call(op, *args[:width]))]
        return _call(op, *args)

    def _named(self, form: Expr) -> Expr:
        if not form.args:
            return form
        self.lines.append((sympy.Symbol(f"t{len(self.lines)}"), form))
        return self.lines[-1][0]


def _joins(program: Node) -> bool:
    return any(node.op is Op.PART for node in walk(program))


def _is_costly(node: Node) -> bool:
    """Whether its rare arm is outlined. That duplicates shared operands, which is quadratic in the depth."""
    is_deep = all(arg.depth > _DEEPEST_ARM for arg in node.args)
    return node.op is Op.RARE and node.args[1].size > 1 and not is_deep


def _call(name: str, *args: Expr) -> Expr:
    return sympy.Function(str(name))(*args)


def _as_number(node: Node, form: Expr) -> Expr:
    """A truth becomes a float, since NumPy adds booleans as `or`."""
    return _call(Op.MUL, sympy.Symbol("1.0"), form) if node.op in TRUTHS else form


def _format_leaf(node: Node) -> str:
    if node.op is Op.NUMBER:
        return repr(to_float(node.value)).replace("inf", "np.inf")
    return f"parts[{node.value}]" if node.op is Op.PART else node.value or f"np.{node.op}"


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
_OF_ONE_ROW = """
def _evaluate(x, y=None):
    with np.errstate(all="ignore"):
        return np.zeros(x.shape) + _formula(x, x if y is None else y, np.float64(x.shape[-1]))
"""
_OF_PARTS = """
def _evaluate(*parts):
    with np.errstate(all="ignore"):
        return np.zeros(np.shape(parts[0])) + _formula(parts)
"""
_MEAN = """\
def _define_mean_{place}():
{code}
    kept = {{}}
    return lambda *totals: looked_up_mean(_evaluate, {bound}, kept, *totals)


_mean_{place} = _define_mean_{place}()
"""
_ON_ARRAYS = """\
def _on_arrays(function):
    def or_nan(u):
        try:
            return function(u)
        except (ValueError, OverflowError):
            return np.nan

    return np.vectorize(or_nan, otypes=[float])


"""


@lru_cache(maxsize=512)
def to_code(program: Node, counts: bool, *, is_term: bool = False) -> str:
    """Definitions that need `np` and `math`. The last is `_evaluate`, which gives NaN for no value.

    With `is_term`, that needs only x, and gives a value for each entry.
    """
    module = _Module(program, counts)
    texts = (inspect.getsource(f).replace(f.__name__, name, 1) for name, f in module.functions.items())
    entrance = _OF_PARTS if _joins(program) else _OF_COUNTS if counts else _OF_VECTORS
    helpers = _ON_ARRAYS if any(map(lacks_numpy, walk(program))) else ""
    scans = dict.fromkeys(SCAN_FUNCTIONS[node.op] for node in walk(program) if node.op in SCANS)
    helpers += "".join(f"{bare_source(function)}\n\n" for function in scans)
    helpers += _format_means(list(module.means.values())) if module.means else ""
    return helpers + "\n\n".join(texts) + "\n" + (_OF_ONE_ROW if is_term else entrance)


def _format_means(means: list[Node]) -> str:
    parts = vars(mean_sums).items()
    texts = ["".join(f"{name} = {value!r}\n" for name, value in parts if isinstance(value, int | float))]
    texts += [bare_source(function) for _, function in parts if inspect.isfunction(function)]
    for place, mean in enumerate(means):
        _, terms, bound = terms_of(mean, THOROUGH)
        code = indent(to_code(terms, True), "    ")
        texts.append(_MEAN.format(place=place, code=code, bound=repr(bound).replace("inf", "np.inf")))
    return "".join(f"{text}\n\n" for text in texts)


@lru_cache(maxsize=512)
def to_function(program: Node, counts: bool) -> ArrayFunction:
    """f(a, b, c, d), or f(x, y) over the last axis, or f(*parts) for a join."""
    return define(to_code(program, counts))


def term_function(term: Node, weights: NDArray[np.float64] | None = None) -> ArrayFunction:
    """f(x), which has a value for each entry."""
    return define(to_code(term, False, is_term=True), **({} if weights is None else {"w": weights}))


def define(code: str, **arrays: NDArray[np.float64]) -> ArrayFunction:
    namespace: dict[str, Any] = {"np": np, "math": math, **arrays}
    exec(_compiled(code), namespace)  # Only our own names and numbers are in it.
    return namespace["_evaluate"]  # type: ignore[no-any-return]


@lru_cache(maxsize=512)
def _compiled(code: str) -> CodeType:
    return compile(code, "<formula>", "exec")


def in_floats(tree: Node, *, counts: bool) -> ArrayFunction:
    """The formula as evaluation first computes it: NaN where a pair would be computed again."""
    return to_function(guard(to_program(tree, counts=counts), ANY_SIZE).marking(), counts=counts)
