"""The proof from a supporting line: each position lies above the tangent, and so do the sums."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count, islice

import numpy as np
import sympy

from simdsl.checker import logic, orders, sums
from simdsl.checker.goals import Goal
from simdsl.ir.functions import LOG
from simdsl.ir.logic import (
    conjuncts,
    defined,
    every,
    finite,
    implies,
    joined,
    le,
    lt,
    ne,
    outside_reductions,
    reductions_in,
)
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO, N, X, Y
from simdsl.ir.sympy_form import Expr, NoValue, is_small, row_of
from simdsl.ir.tree import Node, parameter, parameters_of, substitute
from simdsl.proofs.goals import setting_of
from simdsl.proofs.inequalities.contact import Planner
from simdsl.proofs.inequalities.entries import at_each_position, seems_always, symbol_for
from simdsl.proofs.inequalities.letters import Letters, calls_in, form_in
from simdsl.proofs.inequalities.pairs import masses_of, typical_pairs
from simdsl.proofs.inequalities.special import closed, left_by, special, usually
from simdsl.proofs.inequalities.supports import Bound, bounds, spreads, tangent
from simdsl.proofs.prover import Way, by
from simdsl.proofs.smt.closing import by_solver

_MOST_BOUNDS, _MOST_SPREADS, _FEWEST_POINTS = 3, 2, 30


class Tangents:
    """For `low <= high`, with no guard outside its sums."""

    def __init__(self, goal: Goal, low: Node, high: Node) -> None:
        self.goal, sample = goal, typical_pairs(goal)
        self.sizes = [v for v in (X, Y) if (sample(v) > 0)[sample.times > 0].all()]
        taken = [name for tree in goal.trees for name in parameters_of(tree)]
        names = (parameter(name) for k in count() if (name := f"k{k or ''}") not in taken)
        totals = [*reductions_in(low, high), N]
        self.letters = dict(zip(totals, names, strict=False))
        """What stands for each sum at a single position."""
        self.planner = Planner(set(taken))
        values = {u: sample.column(u) for u in (*totals, *map(parameter, taken))}
        symbols = {u: symbol_for(u, u.value, goal.given) for u in map(parameter, taken)}
        for total, letter in self.letters.items():
            signs = [lt(0, letter)] if np.all(values[total] > 0) else []
            symbols[total] = symbol_for(letter, letter.value, signs)
        self.pairs = Letters(symbols, {symbols[u]: column for u, column in values.items()})
        self.margin = form_in(high, symbols) - form_in(low, symbols)
        if self.margin.has(sympy.nan, sympy.oo, -sympy.oo) or not is_small(self.margin):
            raise NoValue
        outer = outside_reductions(high - low)
        self.totals = {symbols[u]: u for u in totals if u in outer and u.op in (Op.SUM, Op.VARIABLE)}

    def ways(self) -> Iterator[Way]:
        is_linear = not any(self.margin.diff(u).has(*self.totals) for u in self.totals)
        for bound in bounds(self.margin, list(self.totals), self.pairs)[: 1 if is_linear else _MOST_BOUNDS]:
            yield from self._by_bound(bound)

    def _by_bound(self, bound: Bound) -> Iterator[Way]:
        weights, constant = tangent(bound, list(self.totals))
        terms = {ONE if (u := self.totals[s]) is N else u.args[0]: k for s, k in weights.items()}
        forms = sympy.Tuple(constant, *weights.values())
        inner = [u for term in terms for u in outside_reductions(term) if u in self.letters]
        facts = setting_of(self.goal).facts
        # The weight of a term that may be infinite must not be 0.
        divisors = [k for s, k in weights.items() if not facts(self.totals[s]).is_finite]
        spans = self._spans(forms, divisors, inner)
        letters = self._at_a_position(spans)
        if letters.count < _FEWEST_POINTS:
            return
        named = {substitute(term, self.letters): k for term, k in terms.items()}
        masses = {v: sympy.Rational(k.value) for v, k in masses_of(self.goal).items()}
        masses |= {v: self.pairs.symbols[u] for v in (X, Y) if (u := Node(Op.SUM, v)) in inner}
        masses[N] = self.pairs.symbols[N]
        for spread in islice(spreads(named, constant, masses, letters), _MOST_SPREADS):
            summands = [(self.totals[s], k) for s, k in weights.items()]
            summands += [(v if v is N else Node(Op.SUM, v), -k) for v, k in spread.items() if k != 0]
            yield self._summing(bound, summands, spans | ({N: [lt(0, N)]} if spread.get(N, 0) != 0 else {}))

    def _spans(self, forms: Expr, divisors: list[Expr], inner: list[Node]) -> dict[Node, list[Node]]:
        """For each sum that the tangent depends on: where the tangent exists, and the sum's sign."""
        symbols = self.pairs.symbols
        spans: dict[Node, list[Node]] = {u: [] for u in self.letters if forms.has(symbols[u]) or u in inner}
        bases = [u.base for u in forms.atoms(sympy.Pow) if not (u.exp.is_Integer and u.exp > 0)]
        bases += [u.args[0] for u in forms.atoms(sympy.Function) if row_of(u) is LOG]
        bases += [k for k in divisors if k.is_Mul and not calls_in(k)]
        factors = (u.as_base_exp()[0] for base in bases for u in sympy.Mul.make_args(sympy.factor(base)))
        for factor in sorted(set(factors), key=str):
            read = [u for u in spans if factor.has(symbols[u])]
            if len(read) == 1 and (factor.is_Symbol or not factor.is_positive):
                tree, sign = self.pairs.tree(factor), self.pairs.sign(factor)
                spans[read[0]].append(lt(*(ZERO, tree)[::sign]) if sign else ne(tree, 0))
        for total, tests in spans.items():
            if symbols[total].is_positive and lt(0, total) not in tests:
                is_strict = total is N or total in inner or any(base.has(symbols[total]) for base in bases)
                tests.insert(0, (lt if is_strict else le)(0, total))
        return spans

    def _at_a_position(self, spans: Mapping[Node, list[Node]]) -> Letters:
        symbols = {self.letters.get(u, u): symbol for u, symbol in self.pairs.symbols.items()}
        symbols |= {v: symbol_for(v, v.value, [lt(0, u) for u in self.sizes]) for v in (X, Y)}
        tests = (substitute(test, self.letters) for tests in spans.values() for test in tests)
        return Letters.random(symbols, (*setting_of(self.goal).all_conditions, *tests))

    def _summing(
        self, bound: Bound, summands: list[tuple[Node, Expr]], spans: Mapping[Node, list[Node]]
    ) -> Way:
        """Each sum goes to the side on which its weight is positive, so that infinities do not meet."""
        sides: dict[int, list[Node]] = {-1: [], 1: []}
        for total, weight in summands:
            side = self.pairs.sign(weight) or -1
            sides[side].append(total if side * weight == 1 else self.pairs.tree(side * weight) * total)
        claim = le(*(joined(Op.ADD, side, ZERO) for side in sides.values()))
        facts = setting_of(self.goal).facts
        sums_read = [u for u in spans if u is not N]
        tests = [test for u in sums_read if not facts(u).is_finite for test in finite(u).args]
        tests += [test for u in sums_read for test in spans[u] if test.op is not Op.LE]
        [*entrywise, _] = left_by(by(sums.summed, claim=claim), self.goal.assuming(*tests))
        if not (entrywise and (way := self._where_defined(entrywise[0], spans))):
            return None
        way = by(sums.summed, way, closed, claim=claim)
        solved = le(*map(self.pairs.tree, (bound.value, bound.total)[:: bound.side]))
        if spans and self.margin != bound.side * (bound.total - bound.value):
            way = by(logic.lemma, way, closed, claim=solved)
        for test in reversed(tests):
            way = usually(test, way, special)
        return way

    def _where_defined(self, goal: Goal, spans: Mapping[Node, list[Node]]) -> Way:
        """A term that may lack a value has one at each position, if its sum has."""
        totals = (u for u in self.totals.values() if u is not N)
        if not (lacking := [u for u in totals if not seems_always(defined(*u.args), self.goal.domain)]):
            return self._for_any_values(goal, spans)
        *needs, last = conjuncts(goal.term)
        weaker = every(*needs, implies(every(*(defined(*u.args) for u in lacking)), last))
        rest: Way = by_solver
        for total in lacking:
            rest = by(sums.has_terms, rest, total=total)
        way = self._for_any_values(goal.holds(weaker), spans)
        return way and by(logic.lemma, way, rest, claim=weaker)

    def _for_any_values(self, goal: Goal, spans: Mapping[Node, list[Node]]) -> Way:
        """The claim about a position holds whatever the sums in it are."""
        if total := next((u for u in reversed(list(spans)) if u in outside_reductions(goal.term)), None):
            letter = self.letters[total]
            span = substitute(every(*spans[total]), {total: letter})
            step = by(orders.any_value, core=total, letter=letter, span=span, ends=[])
            way = self._for_any_values(left_by(step, goal)[1], spans)
            return way and step._replace(below=(None, way))
        keep = [u for u in goal.given if not (u.reads or reductions_in(u))]
        if len(keep) < len(goal.given):
            way = self._for_any_values(replace(goal, given=tuple(keep)), spans)
            return way and by(logic.forget, way, keep=keep)
        *needs, last = left_by(by(logic.parts), goal)
        way = at_each_position(last, self.sizes, self.planner)
        return by(logic.parts, *(None for _ in needs), way) if needs and way else way
