"""A numeric formula on identical vectors, and how fast its reductions vanish near them."""

from fractions import Fraction

import sympy

from simdsl.ir.closures import opened
from simdsl.ir.facts import ANY, POSITIVE, Facts
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.ops import REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.rewriter import U, match
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import N, X, Y, uses_vectors
from simdsl.ir.sympy_form import Expr, NoValue, apply, dummy, is_small
from simdsl.ir.tree import Node, Operation, substitute, walk
from simdsl.limits.cases import OpenQuestion, SignCase
from simdsl.limits.series import Asymptotics, Scale

_KINKS = (sympy.Min, sympy.Max, sympy.Piecewise, sympy.sign)


class Diagonal(Arithmetic[Expr]):
    """SymPy forms with y = x, in which reductions that then agree are one symbol."""

    def __init__(self, *, positive: bool = False) -> None:
        super().__init__()
        self._entry = sympy.Dummy("v", positive=True) if positive else sympy.Dummy("v", real=True)
        self._length = sympy.Dummy("n", positive=True)
        self._reductions: dict[tuple[Operation, Expr], Expr] = {}

    def operands(self, node: Node) -> tuple[Node, ...]:
        return (opened(node),) if node.op is Op.AT else node.args

    def apply(self, node: Node, args: list[Expr]) -> Expr:
        if node.op in (Op.VARIABLE, Op.PARAMETER):
            return self._length if node is N else self._entry if node.reads else sympy.Symbol(node.value)
        if node.op in SCANS:  # It varies along the row even where its term does not.
            return args[0] if node.op is Op.CUMSUM and args[0] == 0 else apply(node, [*args, self._entry])
        if node.op not in REDUCTIONS:
            return args[0] if node.op in (Op.HELD, Op.AT) else apply(node, args)
        term = sympy.expand(args[0]) if is_small(args[0]) else args[0]
        if not term.has(self._entry):
            return term * self._length if node.op is Op.SUM else term
        size, shape = term.as_content_primitive()
        if node.op is Op.SUM and shape.could_extract_minus_sign():
            size, shape = -size, -shape
        if (node.op, shape) not in self._reductions:
            positive = args[0].is_nonnegative and size > 0
            self._reductions[node.op, shape] = sympy.Dummy(**{"positive" if positive else "real": True})
        return size * self._reductions[node.op, shape]


class NearZero(Arithmetic[Expr]):
    """Reductions of x = y = tu as t falls to 0, in symbols that stand for the direction u."""

    def __init__(self, scale: Scale, length: Expr) -> None:
        super().__init__()
        self._scale, self._length, self._direction = scale, length, sympy.Dummy("u", positive=True)
        self._symbols: dict[tuple[Operation, Expr], Expr] = {}

    def series(self, reduction: Node) -> Expr | None:
        """None if the entries have no series in common."""
        try:
            return self(reduction)
        except (NoValue, OpenQuestion):
            return None

    def apply(self, node: Node, args: list[Expr]) -> Expr:
        t = self._scale.symbol
        if node.op is Op.VARIABLE:
            return self._length if node is N else t * self._direction
        if node.op in (Op.PARAMETER, Op.BODY, Op.SUMMAND, *SCANS) or any(arg.has(*_KINKS) for arg in args):
            raise NoValue
        if node.op not in REDUCTIONS:
            return apply(node, args)
        if args[0].has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo) or not is_small(args[0]):
            raise NoValue
        terms, order = Asymptotics(SignCase({})).series(args[0], self._scale)
        if node.op is not Op.SUM and len(terms) > 1:
            terms, order = terms[:1], terms[1][0]
        known = sympy.Add(*(t**power * self._reduced(node.op, coefficient) for power, coefficient in terms))
        return known if order is sympy.oo else known + t**order * sympy.Dummy(real=True)

    def _reduced(self, op: Operation, term: Expr) -> Expr:
        total = sympy.S.Zero
        for part in sympy.Add.make_args(sympy.expand(term)) if op is Op.SUM else [term]:
            size, shape = part.as_independent(self._direction, as_Add=False)
            if shape == 1 or part == 0:
                total += size * (self._length if op is Op.SUM else 1)
                continue
            if op is not Op.SUM and not size.is_positive:
                size, shape = 1, part
            symbol = dummy(POSITIVE if shape.is_positive else ANY)
            total += size * self._symbols.setdefault((op, shape), symbol)
        return total


def is_stepwise(reduction: Node) -> bool:
    """Whether it reads the entries only through comparisons."""
    parts = walk(reduction, stop=lambda node: node.op in TRUTHS | {Op.SIGN})
    return {X, Y}.isdisjoint(parts)


def order_of_zero(reduction: Node) -> Fraction | None:
    """Its order of vanishing on the diagonal x = y, along a generic direction. None if not known."""
    term, power = simplify(substitute(reduction.args[0], {Y: X}), Facts()), Fraction(1)
    if match(U * U, term):
        term = term.args[0] ** 2
    if term.op is Op.POW and term.args[1].op is Op.NUMBER:
        term, power = term.args[0], term.args[1].value
        if term.op is not Op.ABS and power % 2:
            return None  # Its terms can cancel.
    return power if _is_affine(term.args[0] if term.op is Op.ABS else term) else None


def _is_affine(node: Node) -> bool:
    moving = [arg for arg in node.args if uses_vectors(arg)]
    if node.op in (Op.MUL, Op.DIV):
        is_linear = len(moving) == 1 and (node.op is Op.MUL or moving[0] is not node.args[1])
    else:
        is_linear = node.op in (Op.ADD, Op.NEG, Op.SUM)
    return not moving or (is_linear and all(map(_is_affine, moving)))
