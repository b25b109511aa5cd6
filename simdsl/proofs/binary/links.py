"""The function that turns one of two equivalent formulas into the other.

Along a curve of tables, the first formula is solved for the curve's variable, which then goes into the
second. Each solution is tested against both formulas on the standard tables.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np
import sympy

from simdsl.checker.claim import XY, Fixed
from simdsl.checker.setting import Setting
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import CHOICES
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.sympy_form import Expr, NoValue, from_sympy, to_sympy
from simdsl.ir.tree import NAN, A, B, C, N, Node, parameters_of, substitute, variable, walk
from simdsl.proofs.binary.parameters import samples
from simdsl.proofs.falsify.trial_parameters import columns
from simdsl.proofs.falsify.trial_tables import as_trials, on_tables, standard_tables
from simdsl.proofs.inversion import solutions, tidied
from simdsl.proofs.signs.region import Unknowns

S, SIZE = variable("s"), variable("size")
_SHORT = 14
_LARGEST = 600
_WHERE_DEFINED = Rules(*((Node(op, U, NAN, V), V) for op in CHOICES))
"""Drops the tests for having no value."""


@lru_cache(maxsize=64)
def find_link(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Node | None:
    """A tree in s, n and size, that seems to be the link."""
    best = None
    for link in _candidates(first, second, fixed, setting, given):
        is_better = best is None or link.size < best.size
        if is_better and _fits(on_table(link, fixed), first, second, setting, given):
            best = link
            if link.size <= _SHORT or not _may_simplify(link):
                break
    return best


def _may_simplify(link: Node) -> bool:
    """Whether another curve may give it in a simpler form: it has roots, or is a long plain fraction."""
    functions = {node.op for node in walk(link) if isinstance(node.op, Function)}
    return functions == {SQRT} or not (functions or parameters_of(link))


def names_clash(given: Unknowns) -> bool:
    """Whether a parameter is called s or size, so that SymPy would take it for the link's variable."""
    return any(unknown.value in (S.value, SIZE.value) for unknown in given.all)


def on_table(link: Node, fixed: Fixed) -> Node:
    return substitute(link, {SIZE: A + (C if fixed == "y" else B)})


def _candidates(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Iterator[Node]:
    """What SymPy assumes on the way may be false, which is harmless, as every link is checked."""
    written = replace(setting, defined_only=True)
    one, other = (_WHERE_DEFINED.rewrite(written.resolved(tree)) for tree in (first, second))
    if (direct := substitute(other, {one: S})).reads <= {"s", "n"}:
        yield direct
    if one.size + other.size > _LARGEST or names_clash(given):
        return
    positive, rows = {*setting.positive, "n", "size"}, standard_tables()
    if not any((on_tables(first, rows, written, v) < -1e-9).any() for v in samples(setting, given)):
        positive.add("s")

    def symbol(name: str) -> Expr:
        return sympy.Symbol(name, positive=True) if name in positive else sympy.Symbol(name, real=True)

    leaves = {symbol(node.value): node for node in (S, SIZE, N, *given.all)}
    plain, t = [to_sympy(tree, symbol) for tree in (one, other)], sympy.Dummy(positive=True)
    for table in _curves(t, symbol("n"), symbol("size"), fixed):
        counts = dict(zip(map(symbol, "abcdn"), map(sympy.S, (*table, sum(table))), strict=True))
        # SymPy refuses to order or expand what the curve leaves without a value.
        with suppress(TypeError, ValueError, sympy.polys.polyerrors.BasePolynomialError, NoValue):
            source, target = (expr.xreplace(counts) for expr in plain)
            is_defined = not any(expr.has(sympy.nan, sympy.zoo, sympy.oo) for expr in (source, target))
            for solution in solutions(source, symbol("s"), t) if is_defined else ():
                for form in _forms(target.xreplace({t: solution}), symbol("s")):
                    yield from_sympy(form, leaves)


def _curves(t: Expr, n: Expr, size: Expr, fixed: Fixed) -> Iterator[tuple[Expr, ...]]:
    yield from ((t, 1, 0, 0), (t, 1, 1, t), (t, 1, 1, 1), (1, t, 0, 1), (1, 0, t, 1), (1, 1, 1, t))
    yield from ((t, n - t, 0, 0), (t, n / 2 - t, n / 2 - t, t), (0, t, 0, n - t), (0, 0, t, n - t))
    rest = n - size
    if fixed:
        for a, b, c, d in [(t, size - t, 0, rest), (t, size - t, rest, 0), (size, 0, t, rest - t)]:
            yield (a, b, c, d) if fixed == "x" else (a, c, b, d)


def _forms(expr: Expr, s: Expr) -> list[Expr]:
    """The shortest first. With roots, some under one root, which are right only for one sign."""
    forms = [expr := tidied(expr)]
    if not expr.is_rational_function(s) and (square := tidied(expr**2)).is_rational_function(s):
        forms += [sympy.sqrt(square), s * sympy.sqrt(tidied(square / s**2))]
    if s.is_positive and expr.has(sympy.sqrt(s)):
        root = sympy.Dummy(positive=True)
        forms.append(tidied(expr.xreplace({s: root**2})).xreplace({root: sympy.sqrt(s)}))
    return sorted(forms, key=sympy.count_ops)


def _fits(link: Node, first: Node, second: Node, setting: Setting, given: Unknowns) -> bool:
    """To within what rounding the first value can do to it."""
    rows = standard_tables()
    written = replace(setting, defined_only=True)
    for values in samples(setting, given)[:2]:
        one, other = (on_tables(tree, rows, written, values) for tree in (first, second))
        noise = 1e-13 + 1e-11 * np.abs(np.nan_to_num(one, posinf=0, neginf=0))
        nearby = (columns([values]) | {S: s} for s in (one - noise, one, one + noise))
        linked = np.stack([as_trials(rows).sample(XY, known, setting).column(link) for known in nearby])
        defined = np.isfinite(one) & np.isfinite(other)
        linked, other = linked[:, defined], other[defined]
        checked = np.isfinite(linked).all(axis=0)
        linked, other, slack = linked[:, checked], other[checked], 1e-7 * (1e-2 + np.abs(other[checked]))
        outside = (other < linked.min(axis=0) - slack) | (other > linked.max(axis=0) + slack)
        if outside.any() or checked.sum() <= defined.sum() // 5:
            return False
    return True
