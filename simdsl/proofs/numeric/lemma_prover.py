"""Proofs that a claim holds for every pair of vectors, of every length, by model-guided lemma instantiation.

Each reduction is an unknown number to the solver. While the solver finds a model, we look for a lemma that
the model violates, prove its premise for one arbitrary entry, and add its conclusion. Guards are split into
cases first. A sample of pairs only chooses what to try.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations, islice, takewhile
from math import ceil, floor
from zlib import crc32

import numpy as np

from simdsl.checker import logic, sums
from simdsl.checker.goals import Goal
from simdsl.ir.dialects import Dialect
from simdsl.ir.facts import Facts
from simdsl.ir.functions import Function
from simdsl.ir.logic import (
    conjuncts,
    defined,
    eq,
    every,
    finite,
    implies,
    le,
    no,
    outside_reductions,
    reductions_in,
    unknown_number,
)
from simdsl.ir.ops import CHOICES, TRUTHS, Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import IDENTICAL, ONE, X, Y, at_entry, uses_counts
from simdsl.ir.tree import Node, number, parameters_of, substitute, walk
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import Array, Sample
from simdsl.proofs.falsify.trials import survey
from simdsl.proofs.goals import goal_in
from simdsl.proofs.numeric import lemmas
from simdsl.proofs.numeric.drafts import (
    Draft,
    Known,
    by_rule,
    by_z3,
    computed,
    stated,
    with_lemmas,
)
from simdsl.proofs.numeric.lemmas import Lemma, use
from simdsl.proofs.signs.computing import case_by_case
from simdsl.proofs.smt.closing import Stated, ask

_MOST_ROUNDS = 30
_MOST_INNER_ROUNDS = 3
_MOST_TRIED = 8
_MOST_SPLITS = 10
_MOST_REFINEMENTS = 3
_MOST_REMEMBERED = 4000

Model = dict[Node, float]

_found: dict[tuple[Node, frozenset[Node], str], Draft] = {}


class LemmaProver:
    """The pairs of a setting that meet some conditions. All trees here are resolved."""

    def __init__(
        self,
        setting: Setting,
        given: Sequence[Node] = (),
        parent: LemmaProver | None = None,
        goal: Goal | None = None,
    ) -> None:
        self.setting, self.given = setting, tuple(given)
        if goal is None:
            goal = replace(
                goal_in(Setting(setting.domain, narrower=setting.narrower), "holds", ONE), given=()
            )
            goal = goal.assuming(*setting.all_conditions)
        self._goal: Goal = goal.assuming(*given)
        self._known: list[Known] = list(parent._known) if parent else []
        self._guards: list[Node] = list(parent._guards) if parent else []
        """The guards that were proved. Their sums stay in play, as a hypothesis's do."""
        self._depth: int = parent._depth + 1 if parent else 0
        self._inferred: set[Node] = set()
        self._answers: dict[Node, Draft | None] = {}
        self._premises: dict[Node, Draft] = dict(parent._premises) if parent else {}
        self._cases: dict[Node, LemmaProver] = {}

    @classmethod
    def of(cls, setting: Setting, *values: Node) -> LemmaProver:
        """The pairs that a claim about these values speaks of."""
        given = setting.pair_premises
        return cls(setting, given + [defined(value) for value in values if setting.defined_only])

    def where(self, condition: Node) -> LemmaProver:
        if condition not in self._cases:
            self._cases[condition] = LemmaProver(self.setting, (*self.given, condition), self, self._goal)
        return self._cases[condition]

    @property
    def facts(self) -> Facts:
        """What the form of a tree shows, with the signs that are proved so far."""
        proved, plain = self._stated(), self.setting.facts
        signs = {u: proved(u).signs & plain(u).signs for u in proved.signs.values()}
        return plain.given({u: found for u, found in signs.items() if found and found != plain(u).signs})

    def _stated(self) -> Stated:
        return Stated(self._goal.assuming(*(part for known in self._known for part in known.parts)))

    @cached_property
    def sample(self) -> Sample:
        are_shares = {eq(Node(Op.SUM, v), 1) for v in (X, Y)} <= set(self._goal.given)
        return _sample(self.setting, "proportions" if are_shares else self._goal.domain)

    @cached_property
    def rows(self) -> Array:
        """Which pairs of the survey are among these."""
        return self._where(every(*self._goal.holds(ONE).given))

    def _where(self, claim: Node) -> Array:
        """Whole variables other than the counts get values of their own."""
        for u in walk(claim) if not claim.reads <= set("abcdnxy") else ():
            if u.op is Op.VARIABLE and u.value not in set("abcdnxy"):
                random = np.random.default_rng(crc32(u.value.encode()))
                self.sample.values.setdefault(
                    u, random.choice([0.0, 1, 2, 3, 7], (len(self.sample.times), 1))
                )
        return self.sample.where(claim)

    def seems(self, claim: Node) -> bool:
        return bool(self._where(claim)[self.rows & self.sample.is_reliable(claim)].all())

    def holds(self, claim: Node) -> bool:
        """Whether it is proved, and at every entry if it reads x or y. False means "not shown"."""
        return self.proof(Dialect.CLAIM.verified(claim), signs_first=True) is not None

    def proof(self, claim: Node, *, signs_first: bool = False) -> Draft | None:
        key = claim, frozenset(self._goal.given), self._goal.domain
        if claim not in self._answers:
            here = [u for u in self._goal.given if u.is_vector]
            found = _found.get(key)
            if not found and self.seems(implies(every(*here), claim) if here else claim):
                found = (self._by_signs(claim) if signs_first else None) or self._by_cases(claim)
            self._answers[claim] = found
            if len(_found) > _MOST_REMEMBERED:
                _found.clear()
            if found:
                _found[key] = found
        return self._answers[claim]

    def _that(self, claim: Node) -> Goal:
        return replace(self._goal, terms=(claim,))

    def _by_signs(self, claim: Node) -> Draft | None:
        """A claim about counts goes to the sign prover first."""
        if not uses_counts(claim):
            return None
        step = case_by_case(self._that(claim))
        return (lambda: step) if step else None

    def _by_cases(self, claim: Node) -> Draft | None:
        goal = self._that(claim)
        if set(conjuncts(claim)) <= {ONE, *goal.given}:
            return by_rule(goal, logic.assumed)
        if known := self._settled_guard(claim):
            rest = self._in_branch(claim, known)
            return rest and with_lemmas(goal, self._known, rest)
        guard = _first_guard(claim) if self._depth < _MOST_SPLITS else None
        if guard is None:
            return self._by_parts(claim)
        for condition, other in ((guard, no(guard)), (no(guard), guard)):
            if not self.where(other).rows.any() and self._state(condition):
                return self._by_cases(claim)
        otherwise = self.where(no(guard))._in_branch(claim, no(guard))
        then = otherwise and self.where(guard)._in_branch(claim, guard)
        return otherwise and then and by_rule(goal, logic.cases, then, otherwise, test=guard)

    def _settled_guard(self, claim: Node) -> Node | None:
        """A guard, or its denial, that is known already or that the parameters decide."""
        known = {*self._goal.given, *(part for one in self._known for part in one.parts)}
        guards = [u.args[0] for u in walk(claim) if u.op in CHOICES and u.args[0].op in TRUTHS]
        for guard in (guard for guard in reversed(guards) if not guard.is_vector):
            for condition in (no(guard), guard):
                if known.issuperset(conjuncts(condition)):
                    return condition
                if not guard.reads and self.seems(condition) and self._state(condition):
                    return condition
        return None

    def _state(self, claim: Node) -> bool:
        """Prove it as a lemma."""
        if draft := self._by_lemmas(claim):
            self._known.append(stated(claim, draft))
            self._guards.append(claim)
        return bool(draft)

    def _in_branch(self, claim: Node, known: Node) -> Draft | None:
        goal, rest = self._that(claim).assuming(known), sums.in_branch(claim, known)
        if known is IDENTICAL and IDENTICAL in self._goal.given:
            case = self.where(substitute(every(*self._goal.given), {Y: X}))
            found = case.proof(substitute(rest, {Y: X}))
            found = found and by_rule(self._that(rest), sums.identical, found)
        else:
            found = self.proof(rest)
        return found and by_rule(goal, sums.branch, found, known=known)

    def _by_parts(self, claim: Node) -> Draft | None:
        """That the sides of one comparison have values is no part of its own."""
        parts = conjuncts(claim)
        if sum(not (part.args and part is defined(part.args[0])) for part in parts) <= 1:
            return self._by_lemmas(claim)
        drafts = list(takewhile(bool, map(self._by_lemmas, parts)))
        return (
            by_rule(self._that(claim), logic.parts, *filter(None, drafts))
            if len(drafts) == len(parts)
            else None
        )

    def _by_lemmas(self, claim: Node) -> Draft | None:
        goal = self._that(claim)
        reductions = reductions_in(claim, *(u for u in (*goal.given, *self._guards) if _bears_on(u, claim)))
        self._infer_facts(reductions)
        # Equal reductions become one unknown, which spares the solver congruence through every function.
        for first, second in combinations(reductions_in(claim), 2):
            if first.op == second.op and (
                same := self._proved(use(sums.summed, claim=eq(second, first)), reductions)
            ):
                equal = self._that(logic.same(second, first))
                why = with_lemmas(
                    equal, [*self._known, same], by_rule(equal.assuming(equal.term), logic.assumed)
                )
                rest = self._by_lemmas(substitute(claim, {second: first}))
                return rest and by_rule(goal, logic.equals, why, rest, old=second, new=first)
        stages = self._stages(reductions)
        extra: list[Known] = []
        marks: list[Node] = []
        tried: set[Lemma] = set()
        refinements = 0
        for _ in range(_MOST_ROUNDS):
            found = self._solve(goal, reductions, extra, marks)
            if not isinstance(found, dict):
                return found and with_lemmas(goal, self._known, found)
            model = Sample.at(found)
            if reductions and self._learn(reductions, model, tried):
                continue
            if (more := next(stages, None)) is not None:
                extra += more
            elif refinements < _MOST_REFINEMENTS and (
                new := _refinements(found, model, claim, is_last=refinements + 1 == _MOST_REFINEMENTS)
            ):
                marks, refinements = marks + new, refinements + 1
            else:
                break
        return None

    def _stages(self, reductions: list[Node]) -> Iterator[list[Known]]:
        """Lemmas that cost the solver more, for when the others fail. It adds new sums to `reductions`."""
        extremes = [node for node in reductions if node.op is not Op.SUM and not has_scans(node)]
        if extremes:
            bounds = [u for u in self._bounds(reductions) if not has_scans(every(*u.parts))]
            yield [self._attained(node, bounds) for node in extremes]
        expansions = (self._proved(lemma, reductions) for lemma in map(lemmas.expansion, reductions) if lemma)
        if proved := list(filter(None, expansions)):
            reductions += [u for u in reductions_in(*(one.parts[0] for one in proved)) if u not in reductions]
            self._infer_facts(reductions)
            yield proved

    def _learn(self, reductions: list[Node], model: Sample, tried: set[Lemma]) -> bool:
        rows = self.rows if self.rows.sum() > 2 else self.rows | True
        offered = lemmas.candidates(reductions, self._stated(), self._goal.domain, self.sample, rows, model)
        for lemma in islice((lemma for lemma in offered if lemma not in tried), _MOST_TRIED):
            tried.add(lemma)
            if not self._has(lemma) and self._add(lemma, reductions):
                return True
        return False

    def _has(self, lemma: Lemma) -> bool:
        return any(lemma == known.lemma for known in self._known)

    def _add(self, lemma: Lemma, reductions: list[Node]) -> bool:
        if not self._has(lemma) and (known := self._proved(lemma, reductions)):
            self._known.append(known)
        return self._has(lemma)

    def _proved(self, lemma: Lemma, reductions: list[Node]) -> Known | None:
        premise, conclusion = lemma.statement(self._goal.domain)
        if premise is not ONE and premise not in self._premises:
            if not (draft := self._at_each_entry(premise, reductions)):
                return None
            self._premises[premise] = draft
        return Known(lemma, tuple(conjuncts(conclusion)), self._premises.get(premise))

    def _at_each_entry(self, premise: Node, reductions: list[Node]) -> Draft | None:
        if not self.seems(premise):
            return None
        # Most premises need nothing of the other reductions, and the solver is much quicker without them.
        needed, goal = reductions_in(premise), self._goal.holds(premise)
        if not needed and (
            alone := _by_itself(replace(goal, given=tuple(u for u in goal.given if not u.reads)))
        ):
            return alone
        if needed and callable(found := self._solve(goal, needed, alone=True)):
            return found
        inner = needed if len(needed) < len(reductions) else []
        tried: set[Lemma] = set()
        for _ in range(_MOST_INNER_ROUNDS if self.given or needed else 0):
            if not isinstance(found := self._solve(goal, reductions), dict):
                return found
            if not (inner and self._learn(inner, Sample.at(found), tried)):
                break
        return None

    def _infer_facts(self, reductions: list[Node]) -> None:
        """Find which reductions are finite and what signs they can have, as this makes all else easier."""
        for node in (node for node in reductions if node not in self._inferred):
            self._inferred.add(node)
            self._add(use(sums.inherited, claim=finite(node)), reductions)
            if self._stated()(node).signs >= {-1, 1}:
                any(self._add(lemma, reductions) for lemma in lemmas.signs(node, self.facts(node).signs))
            nonzero = no(eq(node, 0))
            is_likely = self.given and 0 in self._stated()(node).signs and self.seems(nonzero)
            if is_likely and callable(found := self._solve(self._goal.holds(nonzero), [])):
                self._known.append(stated(nonzero, found))

    def _solve(
        self,
        goal: Goal,
        reductions: list[Node],
        extra: Sequence[Known] = (),
        marks: Sequence[Node] = (),
        *,
        alone: bool = False,
    ) -> Draft | Model | None:
        """A proof from the hypotheses and the lemmas known so far, or a model in which the claim fails."""
        local = [*extra, *(self._bounds(reductions) if goal.term.is_vector else ())]
        given = [u for u in goal.given if not u.reads or (_bears_on(u, goal.term) and not alone)]
        present = {*reductions, *reductions_in(goal.term, *given)}
        parts = [part for one in self._known for part in one.parts if present.issuperset(reductions_in(part))]
        if alone:
            parts = [part for part in [*goal.given, *parts] if Stated(replace(goal, given=(part,))).signs]
        known = replace(goal, given=tuple(given)).assuming(*parts)
        found = _closed(known.assuming(*(part for one in local for part in one.parts)), marks)
        return with_lemmas(known, local, found) if callable(found) else found

    def _bounds(self, reductions: list[Node]) -> list[Known]:
        """How the reductions bound their terms at any one position. Only premises proved before count."""
        facts = self._stated()
        offered = (lemma for node in reductions for lemma in lemmas.bounds(node, facts))
        ready = (u for u in offered if u.statement(self._goal.domain)[0] in (ONE, *self._premises))
        return [known for lemma in ready if (known := self._proved(lemma, []))]

    def _attained(self, extreme: Node, bounds: list[Known], used: Collection[Node] | None = None) -> Known:
        x, y = (unknown_number(f"{name}{crc32(repr(extreme).encode()) % 1000}") for name in "xy")
        parts = [le(0, v) for v in (X, Y) if self._goal.domain != "real"]
        parts += (part for one in bounds for part in one.parts)
        known = every(*(part for part in parts if used is None or at_entry(part, x, y) in used))
        lemma = use(sums.attained, extreme=extreme, x=x, y=y, known=known)
        premise, conclusion = lemma.statement(self._goal.domain)
        goal = self._goal.holds(premise)
        draft = with_lemmas(goal, bounds, by_rule(goal.assuming(premise), logic.assumed))
        parts = conjuncts(conclusion)
        return Known(
            lemma,
            tuple(parts),
            None if premise is ONE else draft,
            lambda u: self._attained(extreme, bounds, u),
        )


def _bears_on(hypothesis: Node, claim: Node) -> bool:
    return bool(claim.reads or not hypothesis.reads or not parameters_of(claim))


@lru_cache(maxsize=16)
def _sample(setting: Setting, entries: str) -> Sample:
    return survey(setting).within({entries}) if entries in ("counts", "proportions") else survey(setting)


def _by_itself(goal: Goal) -> Draft | None:
    """For a premise that reads no reduction."""
    key = goal.term, frozenset(goal.given), goal.domain
    if key not in _found:
        if step := computed(goal):
            _found[key] = lambda: step
        elif callable(found := _closed(goal)):
            _found[key] = found
    return _found.get(key)


def _closed(goal: Goal, marks: Sequence[Node] = ()) -> Draft | Model | None:
    """Terms have their guards at zero entries, so these cases are far easier one by one."""
    terms = walk(goal.term, lambda node: not node.is_vector)
    if any(node.op is Op.RARE and node.args[0].is_vector for node in terms):
        for test in (eq(v, 0) for v in (X, Y) if v in outside_reductions(goal.term)):
            if test not in goal.given and no(test) not in goal.given:
                if not callable(then := _closed(goal.assuming(test), marks)):
                    return then
                if not callable(otherwise := _closed(goal.assuming(no(test)), marks)):
                    return otherwise
                return by_rule(goal, logic.cases, then, otherwise, test=test)
    found = ask(goal, marks=marks)
    return by_z3(goal, found.problem, marks=marks) if found.problem else found.model


def _first_guard(claim: Node) -> Node | None:
    """The outermost condition on the whole pair that chooses a branch, or one that this depends on."""
    guards = [node.args[0] for node in walk(claim) if node.op in CHOICES]
    guard = next((guard for guard in reversed(guards) if guard.reads and not guard.is_vector), None)
    if guard is None:
        return None
    return _first_guard(guard) or (guard if guard.op in TRUTHS else None)


def _refinements(unknowns: dict[Node, float], model: Sample, claim: Node, *, is_last: bool) -> list[Node]:
    """Each function at the model's arguments, so that the axioms enclose it there.

    Models may creep up on an end of an argument's range, so at last the halves on both sides are taken too.
    """
    found = []
    for node in walk(claim):
        if node in unknowns and (isinstance(node.op, Function) or node.op is Op.POW):
            values = [model(arg)[0, 0] for arg in node.args]
            if all(abs(value) < 50 for value in values):
                first, *rest = (Fraction(value).limit_denominator(1000) for value in values)
                halves = [Fraction(rounded(2 * first), 2) for rounded in (floor, ceil) if is_last]
                marks = (node.with_args(*map(number, (u, *rest))) for u in dict.fromkeys([first, *halves]))
                found += [mark for mark in marks if mark is not node]
    return found
