"""The tactic for goals about sums and extremes: resolved forms first, and then lemmas."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from simdsl.checker import logic
from simdsl.checker.goals import Goal
from simdsl.checker.values import values_in
from simdsl.errors import CertificateError
from simdsl.ir.dialects import Dialect
from simdsl.ir.logic import defined, eq, every, finite, le, outside_reductions
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.symbols import ONE, X
from simdsl.ir.tree import Node, substitute, walk
from simdsl.limits.approach import MOST_ATOMS
from simdsl.proofs import clock
from simdsl.proofs.goals import setting_of, with_forms
from simdsl.proofs.numeric.drafts import Draft, Known, by_z3, from_fewer, stated, with_lemmas
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.prover import Way, by, tactic
from simdsl.proofs.smt.closing import ask


@tactic("holds", cost=40)
def by_lemmas(goal: Goal) -> Iterator[Way]:
    if values_in(*goal.trees):
        yield with_forms(goal)
    elif not any(Dialect.CLAIM.stranger_in(_without_scans(tree)) for tree in goal.trees):
        for tried in dict.fromkeys([_without_idle(goal), goal]):
            with suppress(CertificateError):
                if draft := _by_summands(pairs := _pairs_of(tried), tried) or pairs.proof(goal.term):
                    yield from_fewer(draft())


@tactic("holds", cost=95)
def without_assumptions(goal: Goal) -> Iterator[Way]:
    """One on the data brings in sums of its own, and Z3 may then give up on a claim that does not need it."""
    keep = [u for u in goal.given if not u.reads or (u.args and u is defined(u.args[0]))]
    if values_in(goal.term) and goal.domain != "binary" and len(keep) < len(goal.given):
        yield by(logic.forget, keep=keep)


def _without_idle(goal: Goal) -> Goal:
    """That resolved forms have a value, if they always seem to. Z3 would read all of them in every case."""
    idle = [u for u in goal.given if u.reads and u.args and u is defined(u.args[0])]
    idle = [u for u in idle if any(node.op is Op.RARE for node in outside_reductions(u))]
    fewer = replace(goal, given=tuple(u for u in goal.given if u not in idle))
    return fewer if idle and _pairs_of(fewer).seems(every(*idle)) else goal


def _pairs_of(goal: Goal) -> LemmaProver:
    return _prover_for(replace(goal, terms=(ONE,)), clock.this_question())


def _without_scans(tree: Node) -> Node:
    return substitute(tree, {node: X for node in walk(tree) if node.op in SCANS})


@lru_cache(maxsize=64)
def _prover_for(goal: Goal, question: object) -> LemmaProver:
    """Goals with the same hypotheses share their lemmas, within one question."""
    return LemmaProver(setting_of(goal), [u for u in goal.given if u.reads], goal=goal)


def _by_summands(pairs: LemmaProver, goal: Goal) -> Draft | None:
    """For long sums, whose terms' cases would multiply.

    Each term is studied alone, and is then abstracted to a number with what was proved of it.
    """
    totals = [node for node in walk(goal.term, stop=_is_long_sum) if _is_long_sum(node)]
    if not totals or not pairs.seems(goal.term):
        return None
    terms = dict.fromkeys(term for total in totals for term in total.args if term.reads)
    known: list[Known] = []

    def add(fact: Node) -> bool:
        if draft := pairs.proof(fact):
            known.append(stated(fact, draft))
        return bool(draft)

    if not all(add(finite(term)) or add(le(0, term)) for term in terms):
        return None
    for claims in _summand_facts(totals):
        for fact in claims:
            add(fact)
        last = goal.assuming(*(part for one in known for part in one.parts))
        if problem := ask(last, opaque=terms).problem:
            return with_lemmas(goal, known, by_z3(last, problem, opaque=terms))
    return None


def _summand_facts(totals: Sequence[Node]) -> Iterator[list[Node]]:
    alike = [(u, v) for u, v in combinations(totals, 2) if len(u.args) == len(v.args)]
    partners = [pair for u, v in alike for pair in zip(u.args, v.args, strict=True)]
    terms = [term for total in totals for term in total.args if term.reads]
    if partners:
        yield [eq(u, v) for u, v in partners]
        yield [le(*pair) for u, v in partners for pair in ((u, v), (v, u))]
    yield [le(0, term) for term in terms]
    for bound in (1, 2):
        yield [le(term, bound) for term in terms]


def _is_long_sum(node: Node) -> bool:
    if node.op is not Op.ADD or node.is_vector:
        return False
    with_cases = [term for term in node.args if any(u.op is Op.RARE for u in outside_reductions(term))]
    return len(with_cases) > 2 and sum(u.op in REDUCTIONS for u in outside_reductions(node)) > MOST_ATOMS
