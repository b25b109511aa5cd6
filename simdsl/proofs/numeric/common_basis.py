"""A resolved tree as a SymPy expression in a common basis, so that spellings of one formula meet.

Sums are multiplied out, min and max go through abs, and counts are written in a, a + b, a + c and n. The
expression equals the tree wherever the answers of `holds` are true: a branch is taken only if its condition
is known, and a part that may be singular or infinite raises `NoValue`.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, reduce
from typing import Literal, Self

import sympy

from simdsl.ir.facts import Facts
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.logic import finite, le, lt, no
from simdsl.ir.ops import CHOICES, JUMPS, REDUCTIONS, Op
from simdsl.ir.symbols import ZERO, A, B, C, D, N, swapped, uses_counts
from simdsl.ir.sympy_form import Expr, NoValue, apply, from_sympy
from simdsl.ir.tree import Node
from simdsl.limits.singular import own_singularity
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.trials import typical

Sums = Literal["as written", "opened", "joined"]
"""Whether sums are left as they are, multiplied out, or also tried as one sum."""
Sides = frozenset[str]
NEITHER, LEFT, RIGHT, BOTH = map(frozenset, ("", "x", "y", "xy"))

_LARGEST = 400


def expanded(expr: Expr) -> Expr:
    exponents = (power.exp for power in expr.atoms(sympy.Pow) if not power.base.is_Atom)
    if sympy.count_ops(expr) > _LARGEST or any(k.is_Rational and abs(k) > 8 for k in exponents):
        raise NoValue
    return sympy.expand(expr, power_exp=False, power_base=False, log=False)


@lru_cache(maxsize=1024)
def factored(expr: Expr) -> Expr:
    """A power such as u^0.499 is left whole, as SymPy would factor a polynomial of degree 499."""
    high = {u: sympy.Dummy() for u in expr.atoms(sympy.Pow) if u.exp.is_Rational and abs(u.exp.p) > 24}
    return sympy.factor(expr.xreplace(high)).xreplace({name: u for u, name in high.items()})


class CommonBasis(Arithmetic[Expr]):
    def __init__(self, holds: Callable[[Node], bool], sums: Sums = "opened") -> None:
        super().__init__()
        self.holds, self.opens_sums, self.joins_sums = holds, sums == "opened", sums == "joined"
        self.nodes: dict[Expr, Node] = {}
        self.terms: dict[Expr, Expr] = {}
        """For each sum that was multiplied out, its term."""
        self.minima: dict[Expr, Expr] = {}
        """For each min(u(x), u(y)), its u(x)."""
        self.overlaps: dict[Expr, tuple[Expr, Expr]] = {}
        """For each max(k - |u(x) - u(y)|, 0) with a constant k, its u(x) and k."""
        self._sides: dict[Expr, Sides] = {}
        self._symbols: dict[Node, Expr] = {}

    @classmethod
    def guessing(cls, setting: Setting, sums: Sums = "opened") -> Self:
        """For pairs in general position, as floats see them. What it gives has to be checked."""
        return cls(lambda claim: bool(typical(setting).where(claim).all()), sums)

    def tree(self, expr: Expr) -> Node:
        return from_sympy(expr, self.nodes)

    def sides(self, expr: Expr) -> Sides:
        """Which of the two objects it depends on."""
        return NEITHER.union(*(self._sides[symbol] for symbol in expr.free_symbols))

    def mirror(self, expr: Expr) -> Expr:
        """With x and y exchanged."""
        return expr.xreplace({symbol: self(swapped(self.nodes[symbol])) for symbol in expr.free_symbols})

    def split(self, parts: tuple[Expr, ...], combine: Callable[..., Expr]) -> dict[Sides, Expr]:
        """Terms or factors, combined by the objects that they depend on."""
        keys = NEITHER, LEFT, RIGHT, BOTH
        return {key: combine(*(part for part in parts if self.sides(part) == key)) for key in keys}

    def is_nonnegative(self, expr: Expr) -> bool:
        return bool(expr.is_nonnegative) or self.holds(le(0, self.tree(expr)))

    def is_positive(self, expr: Expr) -> bool:
        return bool(expr.is_positive) or self.holds(lt(0, self.tree(expr)))

    def atom(self, node: Node, sides: Sides | None = None) -> Expr:
        """A symbol for a finite quantity."""
        if node not in self._symbols:
            if sides is None:
                sides = BOTH if uses_counts(node) else BOTH & node.reads
            is_nonnegative = self.holds(le(0, node))
            is_positive = is_nonnegative and sides != BOTH and self.holds(lt(0, node))
            sign = "positive" if is_positive else "nonnegative" if is_nonnegative else "real"
            symbol = self._symbols[node] = sympy.Symbol(f"u{len(self._symbols):03}", **{sign: True})
            self.nodes[symbol], self._sides[symbol] = node, sides
        return self._symbols[node]

    def operands(self, node: Node) -> tuple[Node, ...]:
        if not node.args or node in self._symbols or node.op in JUMPS or node.op in REDUCTIONS:
            return ()
        singular = own_singularity(node, Facts(overflow=False))
        if singular is not ZERO and not self.holds(no(singular)):
            raise NoValue
        return node.args

    def apply(self, node: Node, args: list[Expr]) -> Expr:
        if not args:
            return self._as_leaf(node)
        if node.op in (Op.MIN, Op.MAX):
            side = 1 if node.op is Op.MAX else -1
            return reduce(lambda u, v: (u + v + side * self.size(u - v)) / 2, args)
        return self.size(args[0]) if node.op is Op.ABS else apply(node, args)

    def _as_leaf(self, node: Node) -> Expr:
        if node in (A, B, C, D):
            both, left, right = self.atom(A), self.atom(A + B, LEFT), self.atom(A + C, RIGHT)
            return {A: both, B: left - both, C: right - both, D: self(N) - left - right + both}[node]
        if node in self._symbols or node.op in (Op.VARIABLE, Op.PARAMETER):
            return self.atom(node)
        if node.op in (Op.INF, Op.NAN):
            raise NoValue
        if node.op in CHOICES:
            for condition, arm in ((no(node.args[0]), node.args[2]), (node.args[0], node.args[1])):
                if self.holds(condition):
                    return self(arm)
            if node.reads >= BOTH or uses_counts(node):
                raise NoValue
            return self._opaque(node)
        if node.op is Op.SUM and self.opens_sums:
            return self._sum(node)
        if node.args:
            return 1 - self.atom(Node(Op.EQ, *node.args)) if node.op is Op.NE else self._opaque(node)
        return apply(node, [])

    def size(self, expr: Expr) -> Expr:
        """The absolute value."""
        expr = expanded(expr)
        signed = (u for u in (expr, -expr) if self.is_nonnegative(u))
        return next(signed, sympy.Abs(sympy.factor_terms(expr)))

    def _opaque(self, node: Node) -> Expr:
        if not self.holds(finite(node)):
            raise NoValue
        return self.atom(node)

    def _sum(self, node: Node) -> Expr:
        try:
            term = self(node.args[0])
            entries = [symbol for symbol in term.free_symbols if self.nodes[symbol].is_vector]
            divisor = sympy.denom(sympy.together(term)).as_independent(*entries, as_Add=False)[1]
            parts = [term] if entries and self.sides(divisor) == BOTH else self._multiplied_out(term)
        except NoValue:
            return self._opaque(node)
        total = sympy.S.Zero
        for part in parts:
            entries = [symbol for symbol in part.free_symbols if self.nodes[symbol].is_vector]
            weight, product = part.as_independent(*entries, as_Add=False) if entries else (part, 1)
            total += weight * (self(N) if product == 1 else self.total(product))
        return total

    def _multiplied_out(self, term: Expr) -> tuple[Expr, ...]:
        term = expanded(term)
        sizes = {u for part in sympy.Add.make_args(term) for u in sympy.Mul.make_args(part)}
        for size in (u for u in sizes if isinstance(u, sympy.Abs)):
            weight = term.coeff(size)
            term = expanded(term - weight * size + weight * self.with_minima(size))
        return tuple(sympy.Add.make_args(term))

    def total(self, term: Expr) -> Expr:
        symbol = self.atom(Node(Op.SUM, self.tree(term)), self.sides(term))
        self.terms[symbol] = term
        return symbol

    def differenced(self, gap: Expr) -> Expr | None:
        """u(x), if this is u(x) - u(y) or minus that."""
        parts = self.split(sympy.Add.make_args(expanded(gap)), sympy.Add)
        if expanded(sum(parts.values()) - parts[LEFT] + self.mirror(parts[LEFT])) != 0:
            return None
        return -parts[LEFT] if parts[LEFT].could_extract_minus_sign() else parts[LEFT]

    def respellings(self, expr: Expr) -> Iterator[Expr]:
        """Other forms of it, which bring out a kernel that this one hides."""
        yield expr.replace(sympy.acos, lambda u: sympy.pi / 2 - sympy.asin(u))
        even = [u for u in expr.atoms(sympy.Pow) if isinstance(u.base, sympy.sin) and u.exp.is_even]
        yield expr.xreplace({u: (1 - sympy.cos(*u.base.args) ** 2) ** (u.exp / 2) for u in even})
        yield self.split_logs(expr)
        yield self._as_one_sum(expr) if self.joins_sums else expr

    def split_logs(self, expr: Expr) -> Expr:
        """With the logarithm of each positive factor by itself."""
        return expr.replace(sympy.log, lambda u: sympy.expand_log(sympy.log(factored(u))))

    def _as_one_sum(self, expr: Expr) -> Expr:
        """With its sums that were left as written, and that have constant weights, joined."""
        shares, rest = [], []
        for term in sympy.Add.make_args(expanded(expr)):
            parts = self.split(sympy.Mul.make_args(term), sympy.Mul)
            total = self.nodes.get(parts[LEFT] * parts[RIGHT] * parts[BOTH], ZERO)
            if total.op is Op.SUM:
                shares.append(self.tree(parts[NEITHER]) * total.args[0])
            else:
                rest.append(term)
        if len(shares) < 2:
            return expr
        return sympy.Add(self.atom(Node(Op.SUM, Node(Op.ADD, *shares))), *rest)

    def with_minima(self, expr: Expr) -> Expr:
        """With u(x) + u(y) - 2 min(u(x), u(y)) in place of each |u(x) - u(y)|.

        Where that is cut off at a constant, the overlap of two intervals of that length makes up the rest.
        """

        return expr.xreplace({size: self._as_overlap(size) for size in expr.atoms(sympy.Abs)})

    def _as_overlap(self, size: Expr) -> Expr:
        parts = self.split(sympy.Add.make_args(expanded(size.args[0])), sympy.Add)
        weight, gap = parts[BOTH].as_independent(sympy.Abs, as_Add=False)
        is_cut_off = isinstance(gap, sympy.Abs) and weight.is_Rational and parts[LEFT] == parts[RIGHT] == 0
        if not is_cut_off or (minima := self._as_minimum(gap)) == gap:
            return self._as_minimum(size)
        length = -parts[NEITHER] / weight
        overlap = self.atom(Node(Op.MAX, self.tree(length - gap), ZERO), BOTH)
        self.overlaps[overlap] = self.differenced(gap.args[0]), length
        return abs(weight) * (minima - length + 2 * overlap)

    def _as_minimum(self, size: Expr) -> Expr:
        if (left := self.differenced(size.args[0])) is None:
            return size
        least = self.atom(Node(Op.MIN, self.tree(left), self.tree(self.mirror(left))), BOTH)
        self.minima[least] = left
        return left + self.mirror(left) - 2 * least
