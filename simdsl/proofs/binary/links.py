"""Equivalence from a link: S2 = f(S1) on every table, and f is strictly monotone wherever S1 can be.

f may depend on n and on the fixed object's size, which the pairs that are compared share. This needs one
table where the direct claim needs two. To guess f, the first formula is solved for the variable of a curve
of tables, and the solution goes into the second.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np
import sympy

from simdsl.checker.claim import XY, Claim, Fixed, Use
from simdsl.checker.setting import Setting
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.logic import eq, every, gt, implies, le, lt
from simdsl.ir.ops import CHOICES
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.sympy_form import Expr, NoValue, from_sympy, to_sympy
from simdsl.ir.tree import (
    INF,
    NAN,
    ONE,
    ZERO,
    A,
    B,
    C,
    N,
    Node,
    parameters_of,
    substitute,
    variable,
    walk,
    without_defined,
)
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.parameters import premises, samples
from simdsl.proofs.binary.problem import CountProblem
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.falsify.trials import columns, on_tables, standard_tables, table_sample
from simdsl.proofs.inversion import simplified, solutions, tidied
from simdsl.proofs.numeric import transforms
from simdsl.proofs.numeric.common_core import link_between
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.signs.proof import is_proved
from simdsl.proofs.signs.region import Unknowns, parameter_unknowns
from simdsl.proofs.verdict import Verdict

_RANGES = ((ZERO, ONE), (-ONE, ONE), (ZERO, N), (ZERO, INF), (-INF, INF))
_EFFORT = 600
S, SIZE = variable("s"), variable("size")
_SHORT = 14
_LARGEST = 600
_WHERE_DEFINED = Rules(*((Node(op, U, NAN, V), V) for op in CHOICES))
"""Drops the tests for having no value."""


def through_link(claim: SameOrder, setting: Setting) -> Verdict | None:
    (first, second), given = claim.measures, parameter_unknowns(setting, claim.trees)
    link = _find_link(first, second, claim.fixed, setting, given)
    if link is None or (ends := _likely_range(first, setting, given)) is None:
        return None
    identity = _identity(first, second, link, claim.fixed)
    (low, high), value = (substitute(end, PAIR.table(XY)) for end in ends), identity.symbols[0]
    relation = every(identity.relation, le(low, value), le(value, high), lt(abs(value), INF))
    is_monotone = _is_monotone(link, *ends, claim.direction, setting, given)
    if not (is_monotone and _holds(identity, relation, setting)):
        return None
    forms = "" if setting.defined_only else ", resolved forms included"
    span = f"{'(' if ends[0] is -INF else '['}{ends[0]}, {ends[1]}{')' if ends[1] is INF else ']'}"
    steps = (
        f"Let f(s) = {link}. On every table{forms}, the second formula less f of the first cancels to 0.",
        f"The first lies in {span}, and there f {'rises' if claim.direction > 0 else 'falls'} strictly: "
        "f(s2) - f(s) has that one sign for all s < s2.",
    )
    return Verdict("proved", steps, link=None if _names_clash(given) else _for_reading(link))


def with_link(verdict: Verdict, claim: SameOrder, setting: Setting) -> Verdict:
    """A proof by cases gives no link, so one is looked for."""
    link, notes, given = verdict.link, [], parameter_unknowns(setting, claim.trees)
    if link is None:
        link = None if _names_clash(given) else _proved_link(*claim.measures, claim.fixed, setting, given)
        if link is None:
            return verdict
        notes.append("The link is proved on every table where the first formula is finite.")
    if SIZE.value in map(str, link.free_symbols):
        notes.insert(0, f"In the link, size is the number of ones in {claim.fixed}.")
    return replace(verdict, link=link, steps=(*verdict.steps, *notes))


def _proved_link(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Expr | None:
    """The second formula as a function of the first, wherever that is finite."""

    def holds_where_finite(identity: Claim, place: int) -> bool:
        return _holds(identity, implies(lt(abs(identity.symbols[place]), INF), identity.relation), setting)

    for link in _guesses(first, second, fixed, setting, given):
        if holds_where_finite(_identity(first, second, link, fixed), 0):
            return _for_reading(link)
    # tan(atan(u)) is not seen to cancel. But the first may be a function of the second, to be undone.
    for back in _guesses(second, first, fixed, setting, given):
        if holds_where_finite(_identity(second, first, back, fixed), 1):
            pairs = LemmaProver.of(setting, value := setting.resolved(second))
            interval = transforms.enclosure(pairs, value)
            undone = link_between(substitute(back, {S: transforms.S}), transforms.S, interval, pairs)
            if undone is not None:
                return undone
    return None


def _for_reading(link: Node) -> Expr:
    """Solving leaves exponentials uncombined, and 2^s as one of them."""
    return simplified(sympy.powdenest(expr)) if (expr := to_sympy(link)).has(sympy.exp) else expr


def _guesses(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Iterator[Node]:
    """The second guess keeps the second formula's functions as written, so that they cancel in a proof."""
    if link := _find_link(first, second, fixed, setting, given):
        yield link
    core = transforms.cores(second)[-1]
    if core is not second and (inner := _find_link(first, core, fixed, setting, given)):
        yield without_defined(substitute(second, {core: inner}))


def _identity(first: Node, second: Node, link: Node, fixed: Fixed) -> Claim:
    uses = one, other = Use(first, name="S1"), Use(second, name="S2")
    linked = substitute(substitute(_on_table(link, fixed), PAIR.table(XY)), {S: one.symbol})
    return Claim(uses, eq(other.symbol, linked))


def _holds(identity: Claim, relation: Node, setting: Setting) -> bool:
    return CountProblem(replace(identity, relation=relation), setting).is_proved(_EFFORT)


def _likely_range(tree: Node, setting: Setting, given: Unknowns) -> tuple[Node, Node] | None:
    rows = standard_tables()
    for values in samples(setting, given)[:1]:
        scores = on_tables(tree, rows, setting, values)
        for ends in _RANGES:
            low, high = (on_tables(end, rows, Setting(), {}) for end in ends)
            if not (np.isinf(scores) | (scores < low - 1e-9) | (scores > high + 1e-9)).any():
                return ends
    return None


def _is_monotone(
    link: Node, low: Node, high: Node, direction: int, setting: Setting, given: Unknowns
) -> bool:
    """Two points cut the range into lengths u, v > 0 and w."""
    amounts = u, v, w = tuple(map(variable, "uvw"))
    rest = variable("rest")
    if high is INF:
        points = [u - w, u + v - w] if low is -INF else [low + u, low + u + v]
    else:
        points = [low + (high - low) * part / (u + v + w) for part in (u, u + v)]
    before, after = (substitute(substitute(link, {S: point}), {N: SIZE + rest}) for point in points)
    unknowns = replace(given, counts=(SIZE, rest), amounts=amounts, nonempty=((v,), (SIZE, rest)))
    ordered = (lt if direction > 0 else gt)(before, after)
    return is_proved(implies(premises(setting), ordered), unknowns, _EFFORT)


@lru_cache(maxsize=64)
def _find_link(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Node | None:
    """A tree in s, n and size, that seems to be the link."""
    best = None
    for link in _candidates(first, second, fixed, setting, given):
        is_better = best is None or link.size < best.size
        if is_better and _fits(_on_table(link, fixed), first, second, setting, given):
            best = link
            if link.size <= _SHORT or not _may_simplify(link):
                break
    return best


def _may_simplify(link: Node) -> bool:
    """Whether another curve may give it in a simpler form: it has roots, or is a long plain fraction."""
    functions = {node.op for node in walk(link) if isinstance(node.op, Function)}
    return functions == {SQRT} or not (functions or parameters_of(link))


def _names_clash(given: Unknowns) -> bool:
    """Whether a parameter is called s or size, so that SymPy would take it for the link's variable."""
    return any(unknown.value in (S.value, SIZE.value) for unknown in given.all)


def _on_table(link: Node, fixed: Fixed) -> Node:
    return substitute(link, {SIZE: A + (C if fixed == "y" else B)})


def _candidates(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Iterator[Node]:
    """What SymPy assumes on the way may be false, which is harmless, as every link is checked."""
    written = replace(setting, defined_only=True)
    one, other = (_WHERE_DEFINED.rewrite(written.resolved(tree)) for tree in (first, second))
    if (direct := substitute(other, {one: S})).reads <= {"s", "n"}:
        yield direct
    if one.size + other.size > _LARGEST or _names_clash(given):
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
        linked = np.stack([table_sample(rows, known).column(link) for known in nearby])
        defined = np.isfinite(one) & np.isfinite(other)
        linked, other = linked[:, defined], other[defined]
        checked = np.isfinite(linked).all(axis=0)
        linked, other, slack = linked[:, checked], other[checked], 1e-7 * (1e-2 + np.abs(other[checked]))
        outside = (other < linked.min(axis=0) - slack) | (other > linked.max(axis=0) + slack)
        if outside.any() or checked.sum() <= defined.sum() // 5:
            return False
    return True
