"""The rule that puts plain resolved forms in the place of a written formula."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import product

from simdsl.checker.any_pair import (
    APART,
    EQUAL,
    OPPOSITE,
    ZEROS,
    AnyPair,
    OnePair,
    or_negated,
    reads_only_sums,
)
from simdsl.checker.budget import budget, require, spend
from simdsl.checker.cases import Hints
from simdsl.checker.goals import Goal, Hole, Premises, pair_of, rule
from simdsl.checker.logic import PLAIN_KINDS, same
from simdsl.checker.numbers import is_nan
from simdsl.checker.signs import cases_in, region_of
from simdsl.checker.sums import in_branch, theorem
from simdsl.checker.values import TABLE, Run, Runs, on_runs, own, values_in, written
from simdsl.errors import CertificateError
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.logic import every, finite, gt, le, lt, unknown_number
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.symbols import IDENTICAL, ONE, ZERO, N, X, Y, uses_counts, uses_vectors
from simdsl.ir.tree import Node, fold, parameter, parameters_of
from simdsl.language.views import view_names

_MOST_WORK = 4_000_000


@rule(*PLAIN_KINDS, "eventually")
def resolve(goal: Goal, formula: Node, forms: Node) -> Premises:
    """With its limits written out, {formula} is {forms}."""
    require(not (values_in(formula, forms) or forms.is_vector), "Resolved forms are one plain formula.")
    require(forms.reads <= set("abcdnxy"), "Resolved forms read only their pair.")
    require("skip_missing" not in view_names(formula), "Resolved forms do not tell which cells are missing.")
    pairs: dict[Runs, None] = {}

    def step(node: Node, args: list[Node]) -> Node:
        node = node.with_args(*args)
        if node.op is not Op.VALUE or written(node)[0] is not formula:
            return node
        pairs[runs := written(node)[1]] = None
        return on_runs(forms, runs)

    changed = Goal(goal.kind, tuple(fold(u, step) for u in goal.terms), (), goal.domain)
    yield changed.assuming(*(fold(u, step) for u in goal.given))

    domain = "binary" if uses_counts(formula + forms) else goal.domain
    others = [runs for runs in pairs if not (domain == goal.domain and _is_rearranged(runs))]
    plain = replace(goal, given=tuple(u for u in goal.given if not values_in(u))).holds(ONE)
    *premises, _ = theorem(plain, every(*(_is_pair(runs, domain, goal.domain) for runs in others)), ONE)
    yield from premises

    letters = tuple(map(parameter, parameters_of(formula + forms)))
    signs = Goal("holds", letters, tuple(gt(u, 0) for u in letters if gt(u, 0) in goal.given), domain)
    where, work = _doubtful(formula, forms, signs)
    spend(work)
    if where is not None:
        for runs in [*others, *([pair_of(domain, formula)] if len(others) < len(pairs) else [])]:
            given = (plain if runs in others else signs).assuming(*(on_runs(u, runs) for u in where))
            limits = on_runs(reduce(in_branch, where, forms), runs)
            yield Hole("limit", given.holds(same(own(formula, runs), limits)))


def _is_rearranged(runs: Runs) -> bool:
    """Whether they are evidently a pair of the domain too."""
    return runs == TABLE or all(n is ONE and {x, y} <= {X, Y, ZERO, ONE} for x, y, n in runs)


def _is_pair(runs: Runs, domain: str, of_data: str) -> Node:
    """Lengths need not be whole, and nor need entries, unless they are to be 0 and 1."""
    entries = [u for run in runs for u in run[:2]]
    bits = {ZERO, ONE, *([X, Y] if of_data == "binary" else [])}
    require(domain != "binary" or bits.issuperset(entries), "Those are no vectors of 0 and 1.")
    sizes = [*(run.times for run in runs), *(entries if domain != "real" else [])]
    return every(*map(finite, [*sizes, *entries]), *(le(0, u) for u in sizes), lt(0, on_runs(N, runs)))


@lru_cache(maxsize=256)
def _doubtful(formula: Node, forms: Node, letters: Goal) -> tuple[tuple[Node, ...] | None, int]:
    """What is true wherever the two are not seen to agree, or None if they always do; and the work done."""
    guard = [forms.args[0]] if forms.op is Op.RARE and forms.args[0].op in TRUTHS else []
    tests = [*guard, *([IDENTICAL] if letters.domain != "binary" and uses_vectors(formula) else [])]
    where: tuple[Node, ...] | None = ()
    with budget(_MOST_WORK) as left, suppress(CertificateError):
        doubts = list(_disagreements(formula, forms, tests, letters))
        where = tuple(u for u in tests if all(u in true for true in doubts)) if doubts else None
    return where, _MOST_WORK - left[0]


def _disagreements(formula: Node, forms: Node, tests: list[Node], letters: Goal) -> Iterator[list[Node]]:
    """For each case in doubt, the tests that are true in it."""

    def doubt(case: OnePair) -> list[Node] | None:
        with suppress(CertificateError):
            u, v = case.reading.formula(formula), case.plain(forms)
            if (is_nan(u) and is_nan(v)) or case.numbers.holds(Op.EQ, u, v):
                return None
        return [test for test in tests if case.numbers.is_true(case.plain(test))]

    is_binary, cells = letters.domain == "binary", list(ENTRIES.values())
    tables = (zip(cells, chosen, strict=True) for chosen in product((0, 1), repeat=4) if any(chosen))
    for table in tables if is_binary else [[(cells[-1], 1)]]:
        runs = tuple(Run(*cell, unknown_number(f"{cell}")) for cell, is_there in table if is_there)
        require(all(run.times not in letters.terms for run in runs), "A new letter is in use already.")
        goal = replace(letters, domain="real").assuming(*(gt(run.times, 0) for run in runs))
        try:
            agree = _is_computed(goal, same(own(formula, runs), on_runs(forms, runs)))
        except CertificateError:
            agree = False
        if not agree:
            yield [test for test in tests if _is_computed(goal, on_runs(test, runs))]
    if not is_binary:
        require(reads_only_sums(formula) and reads_only_sums(forms), "It reads more than sums.")
        equal, apart = (
            (or_negated(EQUAL), or_negated(APART + OPPOSITE)) if letters.domain == "real" else (EQUAL, APART)
        )
        for pairs in (AnyPair(letters, equal, ZEROS), AnyPair(letters, apart, equal + ZEROS)):
            yield from (true for true in pairs.cases(doubt) if true is not None)


def _is_computed(goal: Goal, claim: Node) -> bool:
    goal = replace(goal, terms=(claim,))
    return all(leaf.holds for leaf in cases_in(goal, region_of(goal), Hints()))
