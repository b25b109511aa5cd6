"""A tree as the SymPy expression that users get, which reads back to the same values.

SymPy's evaluation cancels a/a, forgets the domain of sqrt(u)^2, and sorts terms, whose order the rule for 0/0
can depend on. So the evaluated form is read back, and kept only if it is singular just as the tree is.
Otherwise the form is left unevaluated.
"""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cache
from math import inf, isfinite
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.functions.elementary.piecewise import ExprCondPair

from simdsl.errors import FormulaError
from simdsl.ir.constants import approximate
from simdsl.ir.function_trees import TREES
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import ARITHMETIC, COMPARISONS, LEAVES, LOGIC, REDUCTIONS, TRUTHS, Op
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import INF, N, uses_counts
from simdsl.ir.sympy_form import FORMS, Expr, apply, column_form
from simdsl.ir.tidying import tidied
from simdsl.ir.tree import Node, fold, has_own_value, meets_infinity, walk
from simdsl.language.entry import Namespace
from simdsl.language.expansion import expand
from simdsl.language.sympy_input import is_claimed, text_of_sympy
from simdsl.language.sympy_operations import NO_NAMES
from simdsl.language.writing_out import as_call, index_names

_CLASSES = {Op.ABS: sympy.Abs, Op.SIGN: sympy.sign, Op.POW: sympy.Pow, Op.ADD: sympy.Add, Op.MUL: sympy.Mul}
_MOST_CASES = 3
_NEAR_ZERO = ("log1p", "expm1")
"""Their definitions would lose the digits that they are for."""


class defined(sympy.Function):  # type: ignore[misc]
    """The language's `defined`. To `doit`, `simplify`, `diff` and `lambdify` it is its first argument."""

    nargs = (1, 2)

    @classmethod
    def eval(cls, formula: Expr, fill: Expr = sympy.nan) -> Expr | None:
        if formula.has(sympy.nan, sympy.zoo):
            return None if formula.has(sympy.Piecewise) else fill
        return (fill if formula.is_extended_real is False else formula) if formula.is_number else None

    @staticmethod
    def _imp_(value: Any, fill: Any = None) -> Any:
        return value

    def doit(self, **hints: Any) -> Expr:
        return self.args[0].doit(**hints)

    def _eval_simplify(self, **options: Any) -> Expr:
        return self.args[0].simplify(**options)

    def _eval_derivative(self, symbol: Expr) -> Expr:
        return self.args[0].diff(symbol)


def sympy_of(tree: Node, namespace: Namespace) -> Expr:
    """Entries are x[i] and y[i], and the index of a sum runs from 1 to n."""
    make_room_for(tree.depth)
    tree = tidied(tree)
    # TypeError and ValueError are SymPy's, where it would have to order what is not real.
    with suppress(FormulaError, TypeError, ValueError):
        form = _Evaluated(tree, namespace).of(tree, "")
        again = tidied(expand(text_of_sympy(form, NO_NAMES), NO_NAMES).tree)
        if not form.has(sympy.re, sympy.im) and _Hazards(tree)(tree) == _Hazards(again)(again):
            return form
    return _Unevaluated(tree, namespace).of(tree, "")


class _Evaluated:
    """`index` is that of the reduction round a node. Outside one, as in `each`, x and y have none."""

    def __init__(self, tree: Node, namespace: Namespace = NO_NAMES) -> None:
        self._indices, self._namespace = index_names(tree), namespace
        self.of = cache(self._form)

    def _form(self, node: Node, index: str) -> Expr:
        if node.op is Op.VARIABLE and node.is_vector and index:
            return sympy.IndexedBase(node.value)[sympy.Symbol(index, integer=True)]
        if node.op is Op.PARAMETER and is_claimed(node.value, self._namespace):
            return sympy.Symbol(f"`{node.value}`")
        if node.op in (Op.VARIABLE, Op.PARAMETER):
            return sympy.Symbol(node.value)
        if node.op in LEAVES:
            return apply(node, [])
        if node.op in REDUCTIONS:
            nesting: int = fold(node, lambda part, inner: max(inner, default=0) + (part.op in REDUCTIONS))
            index = self._indices[nesting - 1]
            term = self.of(node.args[0], index)
            if node.op is Op.SUM:
                return self._sum(term, sympy.Tuple(sympy.Symbol(index, integer=True), 1, self.of(N, "")))
            return sympy.Function(f"{REDUCTIONS[node.op]}_{index}", real=True)(term)
        if str(node.op) in _NEAR_ZERO:
            from sympy.codegen import cfunctions

            return getattr(cfunctions, str(node.op))(self.of(node.args[0], index), evaluate=False)
        if node.op in ARITHMETIC | TRUTHS | {Op.IF} or isinstance(node.op, Function):
            return self._operation(node, [self.of(arg, index) for arg in node.args])
        call, index = as_call(node), index if node.is_vector else ""
        operands = [self.of(operand, index) for operand in call.operands]
        if node.op is Op.DEFINED:
            return defined(*operands, evaluate=False)
        changes = (
            sympy.Eq(self.of(old, ""), self.of(new, index), evaluate=False) for old, new in call.keywords
        )
        return sympy.Function(call.name)(*operands, *changes, *map(column_form, call.quoted))

    def _sum(self, term: Expr, limits: Expr) -> Expr:
        # Its constructor joins all the cases in a term, which takes time exponential in their number.
        is_small = len(term.atoms(sympy.Piecewise)) <= _MOST_CASES
        return sympy.Sum(term, limits) if is_small else _plain_sum(term, limits)

    def _operation(self, node: Node, args: list[Expr]) -> Expr:
        calls = (call for arg in args for call in arg.atoms(AppliedUndef))
        if node.op in TRUTHS | {Op.IF} and any(call.has(sympy.Piecewise) for call in calls):
            raise ValueError  # In a condition, SymPy moves cases out of a call, such as expected(a > 1).
        return apply(node, args)


class _Unevaluated(_Evaluated):
    """Even with evaluate=False, some constructors sort, merge or fold. Those are passed by."""

    def _sum(self, term: Expr, limits: Expr) -> Expr:
        return _plain_sum(term, limits)

    def _operation(self, node: Node, args: list[Expr]) -> Expr:
        op = node.op
        if op is Op.NEG:
            return _product(sympy.S.NegativeOne, *args)
        if op is Op.MUL:
            return _product(*args)
        if op is Op.DIV:
            return _product(args[0], divisor=args[1])
        if op in (Op.MIN, Op.MAX):
            return _in_order(sympy.Min if op is Op.MIN else sympy.Max, args)
        if op is Op.IF:
            return _cases(_claim(node.args[0], args[0]), args[1], args[2])
        if op in COMPARISONS:
            return _cases(sympy.Rel(*args, str(op), evaluate=False), sympy.S.One, sympy.S.Zero)
        if op in LOGIC:
            claims = list(map(_claim, node.args, args))
            return _cases(_in_order(getattr(sympy, str(op).title()), claims), sympy.S.One, sympy.S.Zero)
        if op is SQRT:
            return sympy.Pow(args[0], sympy.S.Half, evaluate=False)
        if isinstance(op, Function) and not isinstance(getattr(FORMS, op.name), sympy.FunctionClass):
            assert op.definition
            return self._defined_by(op.definition(TREES, node.args[0]), {node.args[0]: args[0]})
        return (getattr(FORMS, op.name) if isinstance(op, Function) else _CLASSES[op])(*args, evaluate=False)

    def _defined_by(self, tree: Node, known: dict[Node, Expr]) -> Expr:
        if tree in known or not tree.args:
            return known[tree] if tree in known else apply(tree, [])
        return self._operation(tree, [self._defined_by(arg, known) for arg in tree.args])


def _product(*factors: Expr, divisor: Expr | None = None) -> Expr:
    # A negative power that stands among the factors would be read as a divisor of them all.
    kept = [sympy.Mul(1, u, evaluate=False) if u.is_Pow and u.exp.is_negative else u for u in factors]
    return sympy.Mul(
        *kept, *([] if divisor is None else [sympy.Pow(divisor, -1, evaluate=False)]), evaluate=False
    )


def _plain_sum(term: Expr, limits: Expr) -> Expr:
    total = sympy.Basic.__new__(sympy.Sum, term, limits)
    total.is_commutative = True
    return total


def _in_order(kind: Any, args: list[Expr]) -> Expr:
    whole = sympy.Basic.__new__(kind, *args)
    whole._argset = frozenset(args)
    return whole


def _claim(node: Node, form: Expr) -> Expr:
    return form.args[0].cond if node.op in TRUTHS else sympy.Ne(form, 0, evaluate=False)


def _cases(claim: Expr, then: Expr, otherwise: Expr) -> Expr:
    pairs = (sympy.Basic.__new__(ExprCondPair, *pair) for pair in ((then, claim), (otherwise, sympy.true)))
    return sympy.Basic.__new__(sympy.Piecewise, *pairs)


class _Hazards:
    """All that the value of a tree depends on, beyond its value at ordinary points."""

    def __init__(self, tree: Node) -> None:
        self._forms, self._within = _Evaluated(tree), cache(self._collect)

    def _form(self, node: Node) -> Expr:
        return self._forms.of(node, "")

    def __call__(self, whole: Node) -> frozenset[Hashable]:
        """Of a part that takes its own limit."""
        parts = list(walk(whole, stop=has_own_value))
        found = self._within(whole) | {("counts", uses_counts(whole) and bool(whole.reads & {"x", "y"}))}
        if whole.is_vector or not any(any(self._own(node)) for node in parts):
            return found - {("counts", False)}
        if any(node.op is Op.VIEW for node in parts if node is not whole):
            return found | {whole}
        # Reductions that are 0 fall as they are written, among those that read the same vectors.
        reductions = sorted(
            (node for node in parts if node.op in REDUCTIONS), key=lambda u: sorted(u.reads - {"n"})
        )
        return found | {tuple(map(self._form, reductions))}

    def _collect(self, node: Node) -> frozenset[Hashable]:
        if node.op in TRUTHS | {Op.SIGN}:
            return frozenset(("tested", hazard) for arg in node.args for hazard in self(arg))
        if has_own_value(node):
            call = as_call(node)
            operands = (*call.operands, *(new for _, new in call.keywords))
            return frozenset([(self._form(node), *map(self, operands))])
        if node.op is Op.IF:
            arms = ((self._form(arm), found) for arm in node.args[1:] if (found := self._within(arm)))
            return self(node.args[0]).union(arms)
        found = frozenset(self._own(node)).union(*map(self._within, node.args))
        varying = [arg for arg in node.args if arg.reads]
        if node.op in (Op.ADD, Op.MUL, Op.DIV) and varying[1:] and meets_infinity(node):
            found |= {(node.op, frozenset(map(self._form, varying)))}
        if not node.is_vector:
            return found
        # Within a term, what is the same for every entry has its own value, and as a divisor its own rule.
        shared = [arg for arg in node.args if not arg.is_vector and arg.reads - {"n"}]
        if node.op is Op.DIV and node.args[1] in shared:
            found |= {("shared", *map(self._form, node.args))}
        return found.union(("shared", self(arg)) for arg in shared)

    def _own(self, node: Node) -> Iterator[Hashable]:
        """Where this operation alone can lack a value."""
        op, args = node.op, node.args
        if op in (Op.ADD, Op.MUL, Op.DIV, Op.POW) and INF in args:
            yield node
        if not args or (not node.reads and isfinite(approximate(node) or inf)):
            return
        if op is Op.DIV:
            yield from self._zeros(args[1])
        elif op is Op.POW and args[1].op is not Op.NUMBER:
            yield "power", *map(self._form, args)
        elif op is Op.POW or op is SQRT:
            if op is SQRT or args[1].value % 1:
                yield "root", self._form(args[0]).as_content_primitive()[1]
            if op is Op.POW and args[1].value <= 0:
                yield from self._zeros(args[0])
        elif isinstance(op, Function):
            yield from (("end", self._form(args[0]) - int(end)) for end in op.domain if isfinite(end))

    def _zeros(self, divisor: Node) -> Iterator[Hashable]:
        for factor in sympy.Mul.make_args(self._form(divisor)):
            if not (factor.is_number and factor.is_nonzero):
                yield "zero", (factor.base if factor.is_Pow else factor).as_content_primitive()[1]
