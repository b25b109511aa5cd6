"""A guess at a link on 0/1 vectors: the second formula as a function of the first.

It may depend on n and on the fixed object's size, which the pairs that are compared share. The first formula
is solved for the variable of a curve of tables, and the solution goes into the second.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import sympy

from simdsl.checker.questions import SCORE as S
from simdsl.checker.questions import SIZE
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import CHOICES
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.symbols import NAN, A, B, C, N
from simdsl.ir.sympy_form import Expr, NoValue, from_sympy, to_sympy
from simdsl.ir.tree import Node, parameters_of, substitute, walk, without_defined
from simdsl.proofs.binary.parameters import samples
from simdsl.proofs.common.claim import Fixed
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.trials import columns, on_tables, standard_tables, table_sample
from simdsl.proofs.inversion import solutions, tidied
from simdsl.proofs.numeric import transforms
from simdsl.proofs.signs.unknowns import Unknowns, parameter_unknowns

_SHORT = 14
_LARGEST = 600
_WHERE_DEFINED = Rules(*((Node(op, U, NAN, V), V) for op in CHOICES))
"""Drops the guards that give nan."""


@dataclass(frozen=True)
class Linker:
    """Its links are trees in s, n and size."""

    first: Node
    second: Node
    fixed: Fixed
    setting: Setting

    @cached_property
    def parameters(self) -> Unknowns:
        return parameter_unknowns(self.setting, (self.first, self.second))

    @property
    def names_clash(self) -> bool:
        """Whether a parameter is called s or size, so that SymPy would take it for the link's variable."""
        return any(unknown.value in (S.value, SIZE.value) for unknown in self.parameters.all)

    def on_table(self, link: Node) -> Node:
        return substitute(link, {SIZE: A + (C if self.fixed == "y" else B)})

    def links(self) -> Iterator[Node]:
        """The second guess keeps the second formula's outer functions, so that they cancel in a proof."""
        for core in dict.fromkeys([self.second, transforms.cores(self.second)[-1]]):
            if inner := _guess(replace(self, second=core)):
                yield without_defined(substitute(self.second, {core: inner}))

    def candidates(self) -> Iterator[Node]:
        """What SymPy assumes on the way may be false, which is harmless, as every link is checked."""
        written, rows = replace(self.setting, defined_only=True), standard_tables(self.setting)
        one, other = (_WHERE_DEFINED.rewrite(written.resolved(tree)) for tree in (self.first, self.second))
        if (direct := substitute(other, {one: S})).reads <= {"s", "n"}:
            yield direct
        if one.size + other.size > _LARGEST or self.names_clash:
            return
        positive, tried = {*written.positive, "n", "size"}, samples(self.setting, self.parameters)
        if not any((on_tables(self.first, rows, written, values) < -1e-9).any() for values in tried):
            positive.add("s")

        def symbol(name: str) -> Expr:
            return sympy.Symbol(name, positive=True) if name in positive else sympy.Symbol(name, real=True)

        leaves = {symbol(node.value): node for node in (S, SIZE, N, *self.parameters.all)}
        plain, t = [to_sympy(tree, symbol) for tree in (one, other)], sympy.Dummy(positive=True)
        for table in _curves(t, symbol("n"), symbol("size"), self.fixed):
            counts = dict(zip(map(symbol, "abcdn"), map(sympy.S, (*table, sum(table))), strict=True))
            # SymPy refuses to order or expand what the curve leaves without a value.
            with suppress(TypeError, ValueError, sympy.polys.polyerrors.BasePolynomialError, NoValue):
                source, target = (expr.xreplace(counts) for expr in plain)
                is_defined = not any(expr.has(sympy.nan, sympy.zoo, sympy.oo) for expr in (source, target))
                for solution in solutions(source, symbol("s"), t) if is_defined else ():
                    for form in _forms(target.xreplace({t: solution}), symbol("s")):
                        yield from_sympy(form, leaves)

    def fits(self, link: Node) -> bool:
        """Whether it holds on a sample of tables, to within the rounding error of the first value."""
        rows, written = standard_tables(self.setting), replace(self.setting, defined_only=True)
        for values in samples(self.setting, self.parameters)[:2]:
            one, other = (on_tables(tree, rows, written, values) for tree in (self.first, self.second))
            noise = 1e-13 + 1e-11 * np.abs(np.nan_to_num(one, posinf=0, neginf=0))
            nearby = (columns([values]) | {S: s} for s in (one - noise, one, one + noise))
            linked = np.stack([table_sample(rows, known).column(self.on_table(link)) for known in nearby])
            defined = np.isfinite(one) & np.isfinite(other)
            checked = defined & np.isfinite(linked).all(axis=0)
            linked, other, slack = linked[:, checked], other[checked], 1e-7 * (1e-2 + np.abs(other[checked]))
            outside = (other < linked.min(axis=0) - slack) | (other > linked.max(axis=0) + slack)
            if outside.any() or checked.sum() <= defined.sum() // 5:
                return False
        return True


@lru_cache(maxsize=64)
def _guess(linker: Linker) -> Node | None:
    """The shortest candidate that fits."""
    best = None
    for link in linker.candidates():
        if (best is None or link.size < best.size) and linker.fits(link):
            best = link
            if link.size <= _SHORT or not _may_simplify(link):
                break
    return best


def _may_simplify(link: Node) -> bool:
    """Whether another curve may give it in a simpler form: it has roots, or is a long plain fraction."""
    functions = {node.op for node in walk(link) if isinstance(node.op, Function)}
    return functions == {SQRT} or not (functions or parameters_of(link))


def _curves(t: Expr, n: Expr, size: Expr, fixed: Fixed) -> Iterator[tuple[Expr, ...]]:
    yield from ((t, 1, 0, 0), (t, 1, 1, t), (t, 1, 1, 1), (1, t, 0, 1), (1, 0, t, 1), (1, 1, 1, t))
    yield from ((t, n - t, 0, 0), (t, n / 2 - t, n / 2 - t, t), (0, t, 0, n - t), (0, 0, t, n - t))
    rest = n - size
    if fixed:
        for a, b, c, d in [(t, size - t, 0, rest), (t, size - t, rest, 0), (size, 0, t, rest - t)]:
            yield (a, b, c, d) if fixed == "x" else (a, c, b, d)


def _forms(expr: Expr, s: Expr) -> list[Expr]:
    """Spellings of it, the shortest first. Those under one square root are right only for one sign."""
    forms = [expr := tidied(expr)]
    if not expr.is_rational_function(s) and (square := tidied(expr**2)).is_rational_function(s):
        forms += [sympy.sqrt(square), s * sympy.sqrt(tidied(square / s**2))]
    if s.is_positive and expr.has(sympy.sqrt(s)):
        root = sympy.Dummy(positive=True)
        forms.append(tidied(expr.xreplace({s: root**2})).xreplace({root: sympy.sqrt(s)}))
    return sorted(forms, key=sympy.count_ops)
