"""Equivalence from a link: S2 = f(S1) on every table, and f is strictly monotone wherever S1 can be.

f may depend on n and on the fixed object's size, which the pairs that are compared share. This needs one
table where the direct claim needs two. To guess f, the first formula is solved for the variable of a curve
of tables, and the solution goes into the second.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import sympy

from simdsl.ir.functions import SQRT, Function
from simdsl.ir.logic import eq, every, gt, implies, le, lt
from simdsl.ir.ops import CHOICES
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.symbols import INF, NAN, ONE, ZERO, A, B, C, N
from simdsl.ir.sympy_form import Expr, NoValue, from_sympy, to_sympy
from simdsl.ir.tree import Node, parameters_of, substitute, variable, walk, without_defined
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.parameters import always, samples
from simdsl.proofs.binary.problem import CountProblem
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.common.claim import XY, Claim, Fixed, Use
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.trials import columns, on_tables, standard_tables, table_sample
from simdsl.proofs.inversion import simplified, solutions, tidied
from simdsl.proofs.numeric import transforms
from simdsl.proofs.numeric.common_core import link_between
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.signs.region import Unknowns, parameter_unknowns
from simdsl.proofs.verdict import Verdict

_RANGES = ((ZERO, ONE), (-ONE, ONE), (ZERO, N), (ZERO, INF), (-INF, INF))
_EFFORT = 600
S, SIZE = variable("s"), variable("size")
_FIRST, _SECOND = (Use(ONE, name=name).symbol for name in ("S1", "S2"))
_SHORT = 14
_LARGEST = 600
_WHERE_DEFINED = Rules(*((Node(op, U, NAN, V), V) for op in CHOICES))
"""Drops the guards that give nan."""


def through_link(claim: SameOrder, setting: Setting) -> Verdict | None:
    linker = _Linker(*claim.measures, claim.fixed, setting)
    if (link := _guess(linker)) is None or (ends := linker.likely_range()) is None:
        return None
    low, high = (substitute(end, PAIR.table(XY)) for end in ends)
    relation = every(linker.identity(link), le(low, _FIRST), le(_FIRST, high), lt(abs(_FIRST), INF))
    if not (linker.is_monotone(link, *ends, claim.direction) and linker.holds(relation)):
        return None
    forms = "" if setting.defined_only else ", resolved forms included"
    span = transforms.Interval(*ends, has_low=ends[0] is not -INF, has_high=ends[1] is not INF)
    steps = (
        f"Let f(s) = {link}. On every table{forms}, the second formula less f of the first cancels to 0.",
        f"The first lies in {span}, and there f {'rises' if claim.direction > 0 else 'falls'} strictly: "
        "f(s2) - f(s) has that one sign for all s < s2.",
    )
    return Verdict("proved", steps, link=None if linker.names_clash else _tidy_link(link))


def with_link(verdict: Verdict, claim: SameOrder, setting: Setting) -> Verdict:
    """A proof by cases gives no link, so one is looked for."""
    link, notes = verdict.link, []
    if link is None:
        linker = _Linker(*claim.measures, claim.fixed, setting)
        if linker.names_clash or (link := linker.proved_link()) is None:
            return verdict
        notes.append("The link is proved on every table where the first formula is finite.")
    if SIZE.value in map(str, link.free_symbols):
        notes.insert(0, f"In the link, size is the number of ones in {claim.fixed}.")
    return replace(verdict, link=link, steps=(*verdict.steps, *notes))


@dataclass(frozen=True)
class _Linker:
    """Guesses and proves the second formula as a function of the first: a tree in s, n and size."""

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

    def identity(self, link: Node) -> Node:
        return eq(_SECOND, substitute(substitute(self.on_table(link), PAIR.table(XY)), {S: _FIRST}))

    def holds(self, relation: Node) -> bool:
        uses = Use(self.first, name="S1"), Use(self.second, name="S2")
        return CountProblem(Claim(uses, relation), self.setting).is_proved(_EFFORT)

    def proved_link(self) -> Expr | None:
        """It holds wherever the first formula is finite."""
        if link := next(self._links(finite=_FIRST), None):
            return _tidy_link(link)
        # tan(atan(u)) is not seen to cancel. But the first may be a function of the second, to be inverted.
        for back in replace(self, first=self.second, second=self.first)._links(finite=_SECOND):
            pairs = LemmaProver.of(self.setting, value := self.setting.resolved(self.second))
            function, interval = substitute(back, {S: transforms.S}), transforms.enclosure(pairs, value)
            if (inverse := link_between(function, transforms.S, interval, pairs)) is not None:
                return inverse
        return None

    def _links(self, finite: Node) -> Iterator[Node]:
        """The second guess keeps the second formula's outer functions, so that they cancel in a proof."""
        for core in dict.fromkeys([self.second, transforms.cores(self.second)[-1]]):
            if inner := _guess(replace(self, second=core)):
                link = without_defined(substitute(self.second, {core: inner}))
                if self.holds(implies(lt(abs(finite), INF), self.identity(link))):
                    yield link

    def likely_range(self) -> tuple[Node, Node] | None:
        rows = standard_tables()
        for values in samples(self.setting, self.parameters)[:1]:
            scores = on_tables(self.first, rows, self.setting, values)
            for ends in _RANGES:
                low, high = map(table_sample(rows, {}).column, ends)
                if not (np.isinf(scores) | (scores < low - 1e-9) | (scores > high + 1e-9)).any():
                    return ends
        return None

    def is_monotone(self, link: Node, low: Node, high: Node, direction: int) -> bool:
        """Two points cut the range into lengths u, v > 0 and w."""
        u, v, w, rest = map(variable, ("u", "v", "w", "rest"))
        if high is INF:
            points = [u - w, u + v - w] if low is -INF else [low + u, low + u + v]
        else:
            points = [low + (high - low) * part / (u + v + w) for part in (u, u + v)]
        before, after = (substitute(substitute(link, {S: point}), {N: SIZE + rest}) for point in points)
        counts = SIZE, rest
        unknowns = replace(self.parameters, counts=counts, amounts=(u, v, w), nonempty=((v,), counts))
        return always((lt if direction > 0 else gt)(before, after), self.setting, unknowns, _EFFORT)

    def candidates(self) -> Iterator[Node]:
        """What SymPy assumes on the way may be false, which is harmless, as every link is checked."""
        written, rows = replace(self.setting, defined_only=True), standard_tables()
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
        rows, written = standard_tables(), replace(self.setting, defined_only=True)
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
def _guess(linker: _Linker) -> Node | None:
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


def _tidy_link(link: Node) -> Expr:
    """Solving leaves products of exponentials, and exp(s*log(2)) for 2^s."""
    return simplified(sympy.powdenest(expr)) if (expr := to_sympy(link)).has(sympy.exp) else expr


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
