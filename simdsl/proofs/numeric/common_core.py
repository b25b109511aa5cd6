"""Order equivalence, through a core: a quantity that both measures are functions of.

SymPy only guesses the two functions. What is proved is that each measure equals its function of the core,
resolved forms included, and that the two functions order the core's range alike.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, product
from typing import NamedTuple, Self

import numpy as np
import sympy

from simdsl.checker import logic, orders
from simdsl.checker.goals import Goal
from simdsl.checker.values import TABLE, VECTORS, on_runs, values_in, written
from simdsl.checker.views import PAIRS
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import defined, eq, every, gt, le, lt
from simdsl.ir.ops import CHANCES, Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import INF, NAN, ONE, ZERO, N, uses_counts
from simdsl.ir.sympy_form import NoValue, from_sympy, is_small
from simdsl.ir.tree import Node, substitute, walk
from simdsl.limits.chance import without_chance
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.common.claim import Fixed
from simdsl.proofs.common.setting import Setting, TooManyCases, foreign_part
from simdsl.proofs.falsify.sampler import Array, Sample
from simdsl.proofs.falsify.trials import assignments, columns, standard_tables, survey, table_sample
from simdsl.proofs.goals import formula_of, goal_in, setting_of, value_in
from simdsl.proofs.numeric.common_basis import CommonBasis
from simdsl.proofs.numeric.slopes import exactly, has_functions, new_letter, often_fails, points_of, seems
from simdsl.proofs.numeric.transforms import DATA, ROUND_ENDS, S, applied, cores, extended, generic, outer
from simdsl.proofs.prover import Way, by, prove, tactic
from simdsl.proofs.written_means import with_chance

_KINDS: dict[Fixed, str] = {None: "ranks", "x": "ranks for x", "y": "ranks for y"}


def ranking_goal(claim: SameOrder, setting: Setting) -> Goal:
    first, second = values = [value_in(setting, with_chance(u, setting)) for u in claim.measures]
    goal = goal_in(setting, _KINDS[claim.fixed], first, second if claim.direction > 0 else -second)
    return goal.assuming(*map(defined, values)) if setting.defined_only else goal


class Core(NamedTuple):
    formula: Node
    forms: Sequence[Node]
    """The two measures, as plain functions of S."""


class Span(NamedTuple):
    """What is proved of a core's values."""

    claim: Node
    ends: list[Node]
    """The infinities that it may reach."""


@dataclass(frozen=True)
class Ranking:
    """A goal about two measures, read back as their formulas and a setting. These only guide the search."""

    goal: Goal
    formulas: tuple[Node, Node]
    setting: Setting
    fixed: Fixed
    direction: int

    @classmethod
    def of(cls, goal: Goal, direction: int = 0) -> Self | None:
        """By default, a minus sign before the second term is taken for the reverse order."""
        first, second = goal.terms
        direction = direction or (-1 if second.op is Op.NEG and defined(second) not in goal.given else 1)
        terms = first, second if direction > 0 else second.args[0]
        found = [_as_formula(u) for u in (*terms, *goal.given) if u.reads or u in terms]
        means = tuple(u for tree in filter(None, found) for u in walk(tree) if u.op in CHANCES)
        formulas = list(map(without_chance, filter(None, found)))
        if None in found or foreign_part(formulas):
            return None
        one, other, *conditions = formulas
        defined_only = all(defined(term) in goal.given for term in terms)
        if defined_only:
            conditions = [u for u in conditions if u not in (defined(one), defined(other))]
            one, other = (u.args[0] if u.op is Op.DEFINED and u.args[1] is NAN else u for u in (one, other))
        setting = replace(setting_of(goal), defined_only=defined_only, pair_conditions=tuple(conditions))
        setting = replace(setting, averaged=means)
        [fixed] = (fixed for fixed, kind in _KINDS.items() if kind == goal.kind)
        return cls(goal, (one, other), setting, fixed, direction)

    @property
    def is_counted(self) -> bool:
        return self.setting.domain == "binary" and not any(map(has_scans, self.formulas))

    @cached_property
    def sample(self) -> tuple[Sample, Array]:
        setting = self.setting
        if self.is_counted:
            known = columns(assignments(setting)).items()
            tables = standard_tables(setting)
            sample = table_sample(tables, {name: np.resize(values, len(tables)) for name, values in known})
        else:
            sample = survey(setting)
        values = map(setting.resolved_in_part, self.formulas)
        return sample, sample.admitted(setting) & sample.where(every(*map(defined, values)))

    def share(self, claim: Node) -> float:
        """Of a sample of pairs, on which a resolved claim holds."""
        sample, rows = self.sample
        found = sample.where(claim)[rows & sample.is_reliable(claim)]
        return float(found.mean()) if len(found) else 1

    def seems(self, claim: Node) -> bool:
        return self.share(claim) == 1

    def term(self, formula: Node) -> Node:
        return value_in(self.setting, with_chance(formula, self.setting))

    def fits(self, core: Core) -> bool:
        inner, *values = map(self.setting.resolved_in_part, (core.formula, *self.formulas))
        claims = (eq(value, applied(form, inner)) for value, form in zip(values, core.forms, strict=True))
        # Large counts lose digits.
        return self.share(every(defined(inner), *claims)) > (0.8 if self.is_counted else 0.999)

    def spans(self, formula: Node, letter: Node, suffices: Callable[[Node], object]) -> Iterator[Span]:
        """Simple bounds on a core: the weakest that seem to suffice, and the strongest."""
        value, term = self.setting.resolved_in_part(formula), self.term(formula)

        def holds(claim: Node) -> bool:
            is_likely = self.seems(substitute(claim, {letter: value}))
            return claim is ONE or (
                is_likely and bool(prove(self.goal.holds(substitute(claim, {letter: term}))))
            )

        def bounds(side: int) -> list[Node]:
            """The weakest first."""
            marks = [*(-end for end in ROUND_ENDS[:0:-1]), *ROUND_ENDS][::side]
            marks += [Node(SQRT, N), N] if self.is_counted and side > 0 else []
            likely = [end for end in marks if self.seems(le(*(value, end)[::side]))]
            ends = dict.fromkeys([*(end for end in likely[::-1] if end in (ZERO, ONE, -ONE)), *likely[:1]])
            return [ONE, *(below(*(letter, end)[::side]) for end in ends for below in (le, lt))]

        lows, highs = bounds(-1), bounds(1)
        pairs = sorted(product(lows, highs), key=lambda pair: lows.index(pair[0]) + highs.index(pair[1]))
        found = None
        # Bounds on counts are quick to prove, and spare a function the poles that a sample may miss.
        has_poles = len({*self.formulas}) > 1 and any(map(has_functions, self.formulas))
        first = -1 if self.is_counted and has_poles else 1
        for order in (pairs[::first], pairs[::-first]):
            pair = next((u for u in order if suffices(every(*u)) and all(map(holds, u))), None)
            if pair is None or pair == found:
                return
            low, high = found = pair
            limits = ((-INF, low, lt(-INF, letter)), (INF, high, lt(letter, INF)))
            yield Span(every(*pair), [end for end, bound, test in limits if bound is ONE and not holds(test)])

    def through(self, core: Core) -> Iterator[Way]:
        """Plans, if the two functions seem to order the core's values alike."""
        goal, term = self.goal, self.term(core.formula)
        s, t = (new_letter(goal, term, *core.forms, name=name) for name in "uv")
        forms = [applied(form, s) for form in core.forms]
        forms[1] = forms[1] if self.direction > 0 else -forms[1]
        first, second = ((form, substitute(form, {s: t})) for form in forms)
        claims = {
            1: every(lt(*first), lt(*second)),
            -1: every(gt(*first), gt(*second)),
            0: every(*map(defined, first + second), orders.ordered_alike(*first, *second)),
        }

        def seems_so(slope: int, span: Node) -> bool:
            given = span, substitute(span, {s: t}), lt(s, t)
            strict = about_letters(goal.holds(claims[slope]).assuming(*given))
            points = points_of(strict)
            if (is_likely := seems(strict.term, points)) or not slope:
                return is_likely
            # Rounding may tie a few values that differ, as those of 1 + u^6 near 0.
            return seems(every(le(*first[::slope]), le(*second[::slope])), points) and not often_fails(strict)

        def slopes(span: Node) -> list[int]:
            return [slope for slope in claims if seems_so(slope, span)]

        for span, ends in self.spans(core.formula, s, slopes):
            ways = [None, None, each_part, *[of_letters] * (5 + len(ends))]
            args = {"letters": [s, t], "forms": forms, "span": span, "ends": ends, "slope": slopes(span)[0]}
            yield by(orders.common_core, *ways, core=term, **args)

    def shared_cores(self) -> Iterator[Core]:
        moving = DATA - {self.fixed}
        with suppress(TooManyCases):
            for core, forms in _shared_cores(self.formulas, moving, self.setting):
                # A resolved form of the fixed object can depend on whether the other equals it.
                if any(form.reads & moving for form in forms):
                    continue
                if self.fits(found := Core(core, [extended(form, self.setting) for form in forms])):
                    yield found


def _as_formula(term: Node) -> Node | None:
    formulas = {value: formula_of(value) or _elsewhere(value) for value in values_in(term)}
    found = {value: formula for value, formula in formulas.items() if formula}
    return substitute(term, found) if len(found) == len(formulas) else None


def _elsewhere(value: Node) -> Node | None:
    """The formula with those counts or entries put in. It may take other limits, so it is only a guide."""
    formula, runs = written(value)
    if not uses_counts(formula):
        runs = next((PAIRS[VECTORS][name] for name in ("yx", "xx") if PAIRS[TABLE][name] == runs), runs)
    if len(runs) == 1 and runs[0].is_vector and not (uses_counts(formula) or has_scans(formula)):
        return None if values_in(*value.args) else on_runs(formula, runs)
    is_table = [run[:2] for run in runs] == [run[:2] for run in TABLE] and not values_in(*value.args)
    return on_runs(formula, runs) if is_table and formula.reads <= set("abcdn") else None


def about_letters(goal: Goal) -> Goal:
    """Without what it assumes of the pair, unless its claim reads that."""
    kept = (u for u in goal.given if goal.term.reads & DATA or not u.reads & DATA)
    return replace(goal, given=tuple(kept))


def seems_of_letters(goal: Goal) -> bool:
    return seems(goal.term, points_of(about_letters(goal)))


def of_letters(goal: Goal) -> Way:
    way = partial(each_part, way=exactly)
    given = about_letters(goal).given
    return way if given == goal.given else by(logic.forget, way, keep=list(given))


def each_part(goal: Goal, way: Way = None) -> Way:
    if goal.term.op is not Op.AND:
        return way or prove
    return by(logic.parts, *[way] * goal.term.size)


@tactic(*orders.SHARED, cost=20)
def by_core(goal: Goal) -> Iterator[Way]:
    if ranking := Ranking.of(goal):
        yield from chain.from_iterable(map(ranking.through, ranking.shared_cores()))


def _shared_cores(
    formulas: Sequence[Node], moving: frozenset[str], setting: Setting
) -> Iterator[tuple[Node, Sequence[Node]]]:
    """A core, and the two measures as functions of it."""
    trees = [generic(tree, setting) for tree in formulas]
    chains = [cores(tree, moving) for tree in trees]
    if shared := next((core for core in chains[0] if core in chains[1]), None):
        yield shared, [outer(tree, shared, setting) for tree in trees]
    if setting.domain == "binary":
        return
    # The measure with functions offers its core first, as then no equation has to pass through them.
    sides = sorted((0, 1), key=lambda side: not has_functions(trees[side]))
    options = [(side, chains[side][-1], trees[side]) for side in sides]
    # A whole measure keeps the special cases that its generic form has lost.
    options += [(side, formulas[side], formulas[side]) for side in (0, 1)]
    for side, core, tree in dict.fromkeys(options):
        target = chains[1 - side][-1]
        if step := as_function_of(core, target, setting, moving):
            functions = [outer(tree, core, setting), applied(outer(trees[1 - side], target, setting), step)]
            yield core, functions[::-1] if side else functions


def as_function_of(
    source: Node, target: Node, setting: Setting, moving: frozenset[str] = DATA
) -> Node | None:
    """A guess at the algebraic function of S that gives the target from the source."""
    basis = CommonBasis.guessing(setting)
    with suppress(NoValue):
        u, v = (basis.with_minima(basis(setting.resolved(tree))) for tree in (source, target))
        s = sympy.Dummy(positive=basis.is_nonnegative(u) or None, real=True)
        varying = {symbol for symbol, node in basis.nodes.items() if node.reads & moving}
        for equation in (sympy.numer(sympy.together(u**k - s**k)) for k in (1, 2)):
            for symbol in sorted(varying & equation.free_symbols, key=str):
                line = equation.as_poly(symbol) if is_small(equation) else None
                if line is not None and line.degree() == 1:
                    solved = v.subs(symbol, -line.nth(0) / line.nth(1))
                    result = sympy.factor(solved.replace(lambda e: e.is_Add, sympy.cancel), deep=True)
                    if not result.free_symbols & varying:
                        return from_sympy(result, {**basis.nodes, s: S})
    return None
