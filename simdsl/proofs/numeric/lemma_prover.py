"""Proofs that a claim holds for every pair of vectors, of every length, by model-guided lemma instantiation.

Each reduction is an unknown number to the solver. While the solver finds a model, we look for a lemma that
the model violates, prove its premise for one arbitrary entry, and add its conclusion. Guards are split into
cases first. Every statement that the solver gets is true of every pair, so "no model" is a proof. A sample
of pairs only chooses what to try.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice, product

from simdsl.ir.dialects import Dialect
from simdsl.ir.facts import ANY, NULL, Facts, Signs
from simdsl.ir.functions import Function
from simdsl.ir.logic import (
    defined,
    eq,
    every,
    finite,
    implies,
    le,
    lt,
    no,
    outside_reductions,
    reductions_in,
    some,
    unknown_number,
)
from simdsl.ir.ops import CHOICES, REDUCTIONS, TRUTHS, Op
from simdsl.ir.simplify import TOTAL, build, simplify, with_n_as_total
from simdsl.ir.symbols import IDENTICAL, INF, ONE, ZERO, N, X, Y, at_entry, uses_counts
from simdsl.ir.tree import Node, fold, number, substitute, walk
from simdsl.limits.approach import MOST_ATOMS
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import Array, Sample
from simdsl.proofs.falsify.trials import survey
from simdsl.proofs.numeric import lemmas
from simdsl.proofs.signs.proof import is_proved
from simdsl.proofs.signs.region import parameter_unknowns
from simdsl.proofs.smt.solver import Satisfiability, solve

_MOST_ROUNDS = 30
_MOST_INNER_ROUNDS = 3
_MOST_TRIED = 8
_SIGN_EFFORT = 400
_MOST_SPLITS = 10
_MOST_REFINEMENTS = 3
_NONZERO_ENTRY = (unknown_number("nonzero x"), unknown_number("nonzero y"))
_CELLS = TOTAL.args
_COUNTS = (eq(TOTAL, N), *(some(eq(count, 0), le(1, count)) for count in _CELLS))


class LemmaProver:
    """The pairs of a setting that meet some conditions. All trees here are resolved."""

    def __init__(
        self, setting: Setting, given: Sequence[Node] = (), parent: LemmaProver | None = None
    ) -> None:
        self.setting, self.given = setting, tuple(given)
        self._known: list[Node] = list(parent._known) if parent else []
        self._signs: dict[Node, Signs] = dict(parent._signs if parent else setting.facts.known)
        self._finite: set[Node] = set(parent._finite) if parent else set()
        self.facts = Facts(dict(self._signs), overflow=False)
        self.used: list[tuple[lemmas.Lemma, tuple[Node, ...]]] = parent.used if parent else []
        """The lemmas that were proved here or in a case of these pairs, each with what was given."""
        self._depth: int = parent._depth + 1 if parent else 0
        self._inferred: set[Node] = set()
        self._answers: dict[Node, bool] = {}
        self._cases: dict[Node, LemmaProver] = {}

    @classmethod
    def of(cls, setting: Setting, *values: Node) -> LemmaProver:
        """The pairs that a claim about these values speaks of."""
        given = setting.pair_premises
        return cls(setting, given + [defined(value) for value in values if setting.defined_only])

    def where(self, condition: Node) -> LemmaProver:
        if condition not in self._cases:
            self._cases[condition] = LemmaProver(self.setting, (*self.given, condition), self)
        return self._cases[condition]

    @cached_property
    def rows(self) -> Array:
        """Which pairs of the survey are among these."""
        return self.sample.where(every(*self.given, *self.setting.all_conditions))

    @property
    def sample(self) -> Sample:
        return survey(self.setting)

    def seems(self, claim: Node) -> bool:
        return bool(self.sample.where(claim)[self.rows & self.sample.is_reliable(claim)].all())

    def holds(self, claim: Node) -> bool:
        """Whether it is proved, and at every entry if it reads x or y. False means "not shown"."""
        if claim not in self._answers:
            self._answers[claim] = self.seems(Dialect.CLAIM.verified(claim)) and (
                self._by_signs(claim) or self._by_cases(self._simplified(claim))
            )
        return self._answers[claim]

    def _simplified(self, claim: Node) -> Node:
        """Simplified, and without the guards that the conditions on the parameters rule out."""
        guards = (node.args[0] for node in walk(claim) if node.op is Op.RARE and not node.args[0].reads)
        return simplify(
            substitute(claim, {guard: ZERO for guard in guards if self.holds(no(guard))}), self.facts
        )

    def _by_signs(self, claim: Node) -> bool:
        """A claim about counts goes to the sign prover first."""
        if not uses_counts(claim):
            return False
        whole = implies(every(*self.given, *self.setting.all_conditions), claim)
        unknowns = replace(parameter_unknowns(self.setting, [whole]), counts=_CELLS, nonempty=(_CELLS,))
        return is_proved(with_n_as_total(whole), unknowns, _SIGN_EFFORT)

    def _by_cases(self, claim: Node) -> bool:
        if claim.op is Op.NUMBER and claim.value:
            return True
        guard = _first_guard(claim) if self._depth < _MOST_SPLITS else None
        if guard is None:
            parts = claim.args if claim.op is Op.AND else [claim]
            return all(self._by_lemmas(part) for part in parts)
        for condition, truth in ((no(guard), ZERO), (guard, ONE)):
            case, rest = self.where(condition), substitute(claim, {guard: truth})
            if condition is IDENTICAL:
                rest = substitute(rest, {Y: X})
                case = case.where(substitute(every(*self.given), {Y: X}))
            is_empty = not case.rows.any() and self._by_lemmas(no(condition))
            if not (is_empty or case.holds(rest)):
                return False
        return True

    def _by_lemmas(self, claim: Node) -> bool:
        given = self.given if claim.reads else [part for part in self.given if not part.reads]
        reductions = reductions_in(claim, *given)
        self._infer_facts(reductions)
        # Equal reductions become one unknown, which spares the solver congruence through every function.
        for first, second in combinations(reductions_in(claim), 2):
            if first.op == second.op and self._is_valid(lemmas.same_terms(first, second), reductions):
                return self._by_lemmas(substitute(claim, {second: first}))
        stages = self._stages(reductions)
        extra: list[Node] = []
        tried: set[lemmas.Lemma] = set()
        refinements = 0
        for _ in range(_MOST_ROUNDS):
            answer = self._solve(claim, reductions, extra)
            if answer.model is None:
                return answer.is_impossible
            model = Sample.at(answer.model)
            if reductions and self._learn(reductions, model, tried):
                continue
            if (more := next(stages, None)) is not None:
                extra += more
            elif refinements < _MOST_REFINEMENTS and (marks := _refinements(answer.model, model, claim)):
                extra, refinements = extra + marks, refinements + 1
            else:
                break
        return False

    def _stages(self, reductions: list[Node]) -> Iterator[list[Node]]:
        """Lemmas that cost the solver more, for when the others fail. It adds new sums to `reductions`."""
        if attained := [self._attained(node, reductions) for node in reductions if node.op is not Op.SUM]:
            yield attained
        expansions = [lemma for lemma in map(lemmas.expansion, reductions) if lemma]
        if proved := [lemma.conclusion for lemma in expansions if self._is_valid(lemma, reductions)]:
            reductions += [node for node in reductions_in(*proved) if node not in reductions]
            self._infer_facts(reductions)
            yield proved

    def _learn(self, reductions: list[Node], model: Sample, tried: set[lemmas.Lemma]) -> bool:
        rows = self.rows if self.rows.sum() > 2 else self.rows | True
        offered = lemmas.candidates(reductions, self.facts, self._finite, self.sample, rows, model)
        for lemma in islice((lemma for lemma in offered if lemma not in tried), _MOST_TRIED):
            tried.add(lemma)
            if lemma.conclusion not in self._known and self._is_valid(lemma, reductions):
                self._known.append(lemma.conclusion)
                return True
        return False

    def _is_valid(self, lemma: lemmas.Lemma, reductions: list[Node]) -> bool:
        if is_valid := self._at_each_entry(lemma.premise, reductions):
            self.used.append((lemma, self.given))
        return is_valid

    def _at_each_entry(self, premise: Node, reductions: list[Node]) -> bool:
        if not self.seems(premise):
            return False
        # Most premises need nothing of the other reductions, and the solver is much quicker without them.
        needed = reductions_in(premise)
        if self._solve(premise, needed, alone=True).is_impossible:
            return True
        inner = needed if len(needed) < len(reductions) else []
        tried: set[lemmas.Lemma] = set()
        for _ in range(_MOST_INNER_ROUNDS if self.given or needed else 0):
            answer = self._solve(premise, reductions)
            if answer.model is None:
                return answer.is_impossible
            if not (inner and self._learn(inner, Sample.at(answer.model), tried)):
                break
        return False

    def _infer_facts(self, reductions: list[Node]) -> None:
        """Find which reductions are finite and what signs they can have, as this makes all else easier."""
        for node in (node for node in reductions if node not in self._inferred):
            self._inferred.add(node)
            [term], fact = node.args, self.facts(node)
            if fact.is_finite or node in self._finite or self._at_each_entry(finite(term), reductions):
                self._finite.add(node)
            signs = fact.signs
            for allowed, lemma in lemmas.signs(node):
                if signs == ANY and self._is_valid(lemma, reductions):
                    signs = allowed
                    self._known.append(lemma.conclusion)
            if self.given and self.seems(no(eq(node, 0))) and self._solve(no(eq(node, 0)), []).is_impossible:
                signs -= NULL
            if signs and signs != fact.signs:
                self._signs[node] = signs
                self.facts = Facts(dict(self._signs), overflow=False)

    def _solve(
        self, claim: Node, reductions: list[Node], extra: Sequence[Node] = (), *, alone: bool = False
    ) -> Satisfiability:
        """Look for a model in which the claim fails."""
        given = [part for part in self.given if not part.reads or (claim.reads and not alone)]
        parts = [no(claim), *extra, *given, *self.setting.all_conditions, le(1, N)]
        if not alone:
            present = {*reductions, *reductions_in(claim)}
            parts += [known for known in self._known if present.issuperset(reductions_in(known))]
        if claim.is_vector:
            parts += self._at_entry(reductions, X, Y)
        if any(map(uses_counts, parts)):
            parts += _COUNTS
        if not any(node.op is Op.RARE and node.args[0].is_vector for node in walk(claim, _is_scalar)):
            return solve(parts, self.facts, self._finite)
        # Terms have their guards at zero entries, so these cases are far easier one by one.
        facts = self.facts.given(dict.fromkeys(_NONZERO_ENTRY, self.facts(X).signs - NULL))
        for x, y in product(*((ZERO, entry) for entry in _NONZERO_ENTRY)):
            at_point = [_simplified_at(part, x, y, facts) for part in parts]
            if not (answer := solve(at_point, facts, self._finite)).is_impossible:
                break
        return answer

    def _at_entry(self, reductions: list[Node], x: Node, y: Node) -> list[Node]:
        """How the reductions bound their terms at any one entry."""
        found = [le(0, x), le(0, y)] if self.setting.domain != "real" else []
        for node in reductions:
            term, signs = at_entry(node.args[0], x, y), self.facts(node.args[0]).signs
            if node in self._signs:  # A nonzero sign is only ever excluded by proof for every term.
                signs &= self._signs[node] | NULL
            bounds = [finite(term) if node in self._finite and node.op is Op.SUM else defined(term)]
            if node.op is Op.MAXIMUM or (node.op is Op.SUM and -1 not in signs):
                bounds.append(le(term, node))
            if node.op is Op.MINIMUM or (node.op is Op.SUM and 1 not in signs):
                bounds.append(le(node, term))
            found.append(implies(defined(node), every(*bounds)))
        return found

    def _attained(self, extreme: Node, reductions: list[Node]) -> Node:
        x, y = (unknown_number(f"{name} at {extreme}") for name in "xy")
        reached = implies(defined(extreme), eq(at_entry(extreme.args[0], x, y), extreme))
        return every(reached, *self._at_entry(reductions, x, y))


def _is_scalar(node: Node) -> bool:
    return not node.is_vector


def _simplified_at(term: Node, x: Node, y: Node, facts: Facts) -> Node:
    """The term at one entry, simplified but for its reductions, which must stay recognisable."""

    def step(node: Node, args: list[Node]) -> Node:
        return build(node.op, *args, facts=facts) if args else {X: x, Y: y}.get(node, node)

    return fold(term, step, _is_scalar)


def _first_guard(claim: Node) -> Node | None:
    """The outermost condition on the whole pair that chooses a branch, or one that this depends on."""
    guards = [node.args[0] for node in walk(claim) if node.op in CHOICES]
    guard = next((guard for guard in reversed(guards) if guard.reads and not guard.is_vector), None)
    if guard is None:
        return None
    return _first_guard(guard) or (guard if guard.op in TRUTHS else None)


def _refinements(unknowns: dict[Node, float], model: Sample, claim: Node) -> list[Node]:
    """Tautologies that name each function at the model's arguments, so that the axioms enclose it there."""
    found = []
    for node in walk(claim):
        if node in unknowns and (isinstance(node.op, Function) or node.op is Op.POW):
            values = [model(arg)[0, 0] for arg in node.args]
            if all(abs(value) < 50 for value in values):
                mark = node.with_args(*(number(Fraction(value).limit_denominator(1000)) for value in values))
                if mark is not node:
                    found.append(some(defined(mark), no(defined(mark))))
    return found


def by_summands(pairs: LemmaProver, claim: Node) -> list[str] | None:
    """The steps of a proof about long sums, whose terms' cases would multiply.

    Each term is studied alone, and is then abstracted to a number with what was proved of it.
    """
    sums = [node for node in walk(claim, stop=_is_long_sum) if _is_long_sum(node)]
    if not sums or not pairs.seems(claim):
        return None
    stand_ins: dict[Node, Node] = {}
    for term in dict.fromkeys(term for total in sums for term in total.args if term.reads):
        value, flag = (unknown_number(f"{name}{len(stand_ins)}") for name in ("term", "infinite"))
        if pairs.holds(finite(term)):
            stand_ins[term] = value
        elif pairs.holds(le(0, term)):
            stand_ins[term] = Node(Op.IF, lt(0, flag), INF, value)
        else:
            return None
    known: list[Node] = []
    steps = ["Each term of the sum has a value, and none is -inf."]
    for name, claims in _summand_facts(sums):
        found = list(filter(pairs.holds, claims))
        known += found
        if found:
            steps.append(f"{len(found)} of the terms are {name}.")
        if LemmaProver(pairs.setting).holds(substitute(implies(every(*known), claim), stand_ins)):
            return [*steps, "The claim holds for any such terms."]
    return None


def _summand_facts(sums: Sequence[Node]) -> Iterator[tuple[str, list[Node]]]:
    alike = [(u, v) for u, v in combinations(sums, 2) if len(u.args) == len(v.args)]
    partners = [pair for u, v in alike for pair in zip(u.args, v.args, strict=True)]
    terms = [term for total in sums for term in total.args if term.reads]
    if partners:
        yield "equal to their counterparts", [eq(u, v) for u, v in partners]
        yield "at most their counterparts", [le(*pair) for u, v in partners for pair in ((u, v), (v, u))]
    yield "never negative", [le(0, term) for term in terms]
    for bound in (1, 2):
        yield f"at most {bound}", [le(term, bound) for term in terms]


def _is_long_sum(node: Node) -> bool:
    if node.op is not Op.ADD or node.is_vector:
        return False
    with_cases = [term for term in node.args if any(u.op is Op.RARE for u in outside_reductions(term))]
    return len(with_cases) > 2 and sum(u.op in REDUCTIONS for u in outside_reductions(node)) > MOST_ATOMS
