"""The function that turns one of two equivalent formulas into the other.

Along a curve of tables, the first formula is solved for the curve's variable, which then goes into the
second. Each solution is held against both formulas on the standard tables.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sympy

from simdsl.language.tree import INF, NAN, ZERO, A, B, C, D, N, Node, fold, parameter, substitute, variable
from simdsl.proofs.binary import rankings, search
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.parameters import samples
from simdsl.proofs.binary.statement import Part, Statement
from simdsl.proofs.setting import Fixed, Setting, free_parameters
from simdsl.proofs.signs.proof import implies, is_proved
from simdsl.proofs.signs.region import Unknowns
from simdsl.symbolic.cases import Expr, NoValue, is_small
from simdsl.symbolic.sympy_form import from_sympy, to_sympy

_S, _SIZE = variable("s"), variable("size")
_EFFORT = 300
_INVERSES = {
    getattr(sympy, name): getattr(sympy, inverse)
    for one, other in (("exp", "log"), ("sin", "asin"), ("cos", "acos"), ("tan", "atan"))
    for name, inverse in ((one, other), (other, one))
} | {sympy.tanh: lambda u: sympy.log((1 + u) / (1 - u)) / 2}


class Link(NamedTuple):
    function: Any
    reason: str


def find_link(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Link | None:
    if "s" in free_parameters([first, second]):
        return None
    size = A + (C if fixed == "y" else B)
    for link in _candidates(first, second, fixed, setting):
        if _fits(substitute(link, {_SIZE: size}), first, second, setting, given):
            meaning = f", where size is the number of ones in {fixed}" * ("size" in link.reads)
            is_identity = _is_identity(substitute(link, {_SIZE: size}), first, second, setting)
            reason = (
                "Putting S1 for s in the link gives S2 identically"
                if is_identity
                else "The link was solved for on one family of tables, and checked numerically on others"
            )
            return Link(to_sympy(link), f"{reason}{meaning}.")
    return None


def _candidates(first: Node, second: Node, fixed: Fixed, setting: Setting) -> Iterator[Node]:
    if (direct := substitute(second, {first: _S})).reads <= {"s", "n"}:
        yield direct
    written = replace(setting, defined_only=True)
    leaves = {_symbol(node.value, setting): node for node in (_S, _SIZE, N)}
    leaves |= {_symbol(name, setting): parameter(name) for name in free_parameters([first, second])}
    plain = [
        to_sympy(_generic(written.resolved(tree)), lambda name: _symbol(name, setting))
        for tree in (first, second)
    ]
    t, s, n, size = sympy.Dummy(positive=True), *(_symbol(name, setting) for name in ("s", "n", "size"))
    for table in _curves(t, n, size, fixed):
        counts = dict(zip((_symbol(name, setting) for name in "abcdn"), (*table, sum(table)), strict=True))
        one, other = (expr.xreplace({k: sympy.S(v) for k, v in counts.items()}) for expr in plain)
        if one.has(sympy.nan, sympy.zoo) or other.has(sympy.nan, sympy.zoo):
            continue
        for solution in _solutions(one, s, t):
            with suppress(NoValue):
                yield from_sympy(_tidied(other.xreplace({t: solution})), leaves)


def _symbol(name: str, setting: Setting) -> Expr:
    """What SymPy then assumes may be false, which is harmless, as every link is checked."""
    is_positive = name in setting.positive or name in ("n", "size")
    return sympy.Symbol(name, positive=True) if is_positive else sympy.Symbol(name, real=True)


def _generic(written: Node) -> Node:
    """Without the tests for having no value."""

    def step(node: Node, args: list[Node]) -> Node:
        return args[2] if node.op in ("if", "rare") and args[1] is NAN else node.with_args(*args)

    return fold(written, step)


def _curves(t: Expr, n: Expr, size: Expr, fixed: Fixed) -> Iterator[tuple[Expr, ...]]:
    yield from ((t, 1, 0, 0), (t, 1, 1, t), (t, 1, 1, 1), (1, t, 0, 1), (1, 0, t, 1), (1, 1, 1, t))
    yield from ((t, n - t, 0, 0), (t, n / 2 - t, n / 2 - t, t), (0, t, 0, n - t), (0, 0, t, n - t))
    rest = n - size
    for a, b, c, d in [(t, size - t, 0, rest), (t, size - t, rest, 0), (size, 0, t, rest - t)] * bool(fixed):
        yield (a, b, c, d) if fixed == "x" else (a, c, b, d)


def _solutions(expr: Expr, target: Expr, t: Expr) -> Iterator[Expr]:
    """Candidates for t, where expr = target and t enters through one function at a time."""
    if expr == t:
        yield target
    elif expr.func in _INVERSES:
        yield from _solutions(expr.args[0], _INVERSES[expr.func](target), t)
    elif expr.is_Pow and not expr.base.has(t):
        yield from _solutions(expr.exp, sympy.log(target) / sympy.log(expr.base), t)
    elif expr.is_Pow and not expr.exp.is_Integer and not expr.exp.has(t):
        yield from _solutions(expr.base, target ** (1 / expr.exp), t)
    elif expr.has(t) and expr not in (cores := _cores(expr, t)):
        if len(cores) == 1:
            core, unknown = cores.pop(), sympy.Dummy()
            for root in _roots(expr.xreplace({core: unknown}) - target, unknown):
                yield from _solutions(core, root, t)
        elif all(core == t or (core.is_Pow and core.exp.is_Rational and core.exp.q == 2) for core in cores):
            squared = sympy.factor(expr) ** 2
            if squared.is_rational_function(t):
                yield from _roots(squared - target**2, t)


def _cores(expr: Expr, t: Expr | None) -> set[Expr]:
    """The parts in which it is rational; given t, only those that have t in them."""
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return set().union(*(_cores(arg, t) for arg in expr.args))
    return {expr} if t is None or expr.has(t) else set()


def _roots(expr: Expr, unknown: Expr) -> list[Expr]:
    hidden, names = _hide_functions(expr)
    if not is_small(hidden):
        return []
    top = sympy.Poly(sympy.cancel(hidden).as_numer_denom()[0], unknown)
    match [sympy.factor(part).xreplace(names) for part in top.all_coeffs()]:
        case [slope, level]:
            return [-level / slope]
        case [first, second, third] if second != 0:
            root = sympy.sqrt(sympy.factor(second**2 - 4 * first * third))
            return [(sign * root - second) / (2 * first) for sign in (1, -1)]
        case [first, *middle, last] if not any(middle):
            return [sign * (-last / first) ** sympy.Rational(1, top.degree()) for sign in (1, -1)]
    return []


def _hide_functions(expr: Expr) -> tuple[Expr, dict[Expr, Expr]]:
    """A rational function of plain symbols, which SymPy handles quickly, and what they stand for."""
    parts = {part: sympy.Dummy() for part in _cores(expr, None) if part.args}
    return expr.xreplace(parts), {name: part for part, name in parts.items()}


def _tidied(expr: Expr) -> Expr:
    """Factored wherever that is shorter, from the inside out."""
    hidden, names = _hide_functions(expr)
    tidy = {
        name: part.func(*map(_tidied, part.args)) if not part.is_Piecewise else part
        for name, part in names.items()
    }
    hidden, names = _hide_functions(hidden.xreplace(tidy))
    forms = (sympy.factor(hidden), hidden) if is_small(hidden) else (hidden,)
    return min((form.xreplace(names) for form in forms), key=sympy.count_ops)


def _fits(link: Node, first: Node, second: Node, setting: Setting, given: Unknowns) -> bool:
    """To within what rounding the first value can do to it."""
    rows = np.concatenate([rankings.tables(rankings.Stage(None, large))[0] for large in (False, True)])
    written = replace(setting, defined_only=True)
    resolved = _generic(Setting(defined_only=True).resolved(link))
    for values in samples(setting, given)[:2]:
        one, other = (rankings.on_tables(tree, rows, written, values) for tree in (first, second))
        leaves: dict[Node, Any] = dict(zip((A, B, C, D, N), (*rows.T, rows.sum(axis=1)), strict=True))
        leaves |= {parameter(name): value for name, value in values.items()}
        nearby = [
            one + step * (1e-13 + np.abs(np.nan_to_num(one, posinf=0, neginf=0)) * 1e-11)
            for step in (-1, 0, 1)
        ]
        linked = np.stack([search.approximate(resolved, {**leaves, _S: s}, len(rows)) for s in nearby])
        defined = np.isfinite(one) & np.isfinite(other)
        linked, other = linked[:, defined], other[defined]
        checked = np.isfinite(linked).all(axis=0)
        linked, other, slack = linked[:, checked], other[checked], 1e-7 * (1e-2 + np.abs(other[checked]))
        outside = (other < linked.min(axis=0) - slack) | (other > linked.max(axis=0) + slack)
        if outside.any() or checked.sum() <= defined.sum() // 5:
            return False
    return True


def _is_identity(link: Node, first: Node, second: Node, setting: Setting) -> bool:
    one, other = Part("S1", first), Part("S2", second)
    linked = substitute(
        _generic(Setting(defined_only=True).resolved(link)), {_S: one.symbol, N: A + B + C + D}
    )
    relation = implies([Node("lt", Node("abs", linked), INF)], Node("eq", linked - other.symbol, ZERO))
    statement, written = Statement(PAIR, (one, other), relation, ""), replace(setting, defined_only=True)
    return is_proved(statement.claim(written), statement.unknowns(written), _EFFORT)
