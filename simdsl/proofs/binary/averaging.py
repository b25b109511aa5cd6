"""The tactic for means by chance: each gets a closed form, or else a name and what averaging shows of it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, product

import numpy as np
import sympy

from simdsl.checker import chance, logic
from simdsl.checker.goals import Goal
from simdsl.checker.resolving import resolve
from simdsl.checker.values import TABLE, Runs, own, values_in, written
from simdsl.errors import CertificateError
from simdsl.ir.facts import Facts, whole_exponent
from simdsl.ir.logic import eq, every, joined, le, lt
from simdsl.ir.means import ONE_TABLE, TOTALS, means_in
from simdsl.ir.ops import CHANCES, COMPARISONS, Op
from simdsl.ir.simplify import simplify, with_n_as_total
from simdsl.ir.symbols import NAN, ONE, ZERO, A, B, C, D, N
from simdsl.ir.sympy_form import Expr, apply, from_sympy
from simdsl.ir.tree import Node, fold, number, parameter, parameters_of, substitute, walk
from simdsl.language.views import without_views
from simdsl.limits.chance import in_powers_of_a, without_chance
from simdsl.proofs.common.setting import foreign_part
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trials import points_near_constants, small_points
from simdsl.proofs.goals import setting_of
from simdsl.proofs.prover import Way, by, carry_out, tactic
from simdsl.proofs.signs.computing import case_by_case

_MOST_MEANS, _MOST_TOTALS, _MOST_TERMS = 4, 8, 64


@tactic("holds", cost=22, takes_views=True)
def by_averaging(goal: Goal) -> Iterator[Way]:
    for mean in () if goal.term.reads else values_in(goal.term):
        # Its terms may take limits that only their resolved forms show.
        if chance.is_mean(mean, anywhere=True):
            table = [simplify(run.times, Facts()) for run in written(mean)[1]]
            yield by(chance.listed, average=mean, table=table)
            break
    means = _means_of(goal)
    if goal.domain == "binary" and 0 < len(means) <= _MOST_MEANS:
        yield _summed(means, _possible_totals(goal))
        # The mean over one table is the formula's value, which need not be finite.
        several = partial(_each, means, ())
        is_several = all(Node(Op.GT, test.args[0], ZERO) in goal.given for test in ONE_TABLE.args)
        yield several if is_several else by(logic.cases, case_by_case, several, test=ONE_TABLE)


@tactic("holds", "eventually", cost=96, takes_views=True)
def by_closed_forms(goal: Goal) -> Iterator[Way]:
    """The rules reach only means at the pair's own row totals. Elsewhere a closed form is taken on trust."""
    way: Way = None
    for formula in dict.fromkeys(written(value)[0] for value in values_in(*goal.trees)):
        if (plain := without_chance(formula)) is not formula:
            if means_in(plain) or foreign_part([plain]):
                return
            way = by(resolve, way, formula=formula, forms=setting_of(goal).resolved(plain))
    yield way


def _possible_totals(goal: Goal) -> list[tuple[Node, ...]]:
    """A table for each choice of row totals that the hypotheses seem to allow, if those are few."""
    assumed = every(*(u for u in goal.given if u.reads and not (values_in(u) or parameters_of(u))))
    if not assumed.reads or not assumed.reads <= set("abcdn"):
        return []
    rows = np.concatenate([small_points(4), points_near_constants(assumed, 4)])
    rows = rows[Sample.at(dict(zip((A, B, C, D), rows.T, strict=True))).where(with_n_as_total(assumed))]
    tables = {(a + b, a + c, a + b + c + d): (a, b, c, d) for a, b, c, d in rows.tolist()}
    if len(tables) > _MOST_TOTALS or any(min(r, s, n - r, n - s) > _MOST_TERMS for r, s, n in tables):
        return []
    return [tuple(map(number, table)) for table in tables.values()]


def _summed(means: Sequence[Node], tables: Sequence[Sequence[Node]]) -> Way:
    way: Way = None
    for table in tables:
        counts = dict(zip((A, B, C, D), table, strict=True))
        then: Way = case_by_case
        for mean in means:
            then = by(
                chance.listed, None, then, average=mean, table=[counts[u.times] for u in written(mean)[1]]
            )
        totals = (eq(u, substitute(with_n_as_total(u), counts)) for u in TOTALS)
        way = by(logic.cases, then, way, test=every(*totals)) if way else then
    return way


def _means_of(goal: Goal) -> list[Node]:
    """Inner ones first."""
    pairs = (written(value) for value in values_in(*goal.trees))
    means = (_mean(node, runs) for formula, runs in pairs for node in _averaged_in(formula))
    return list(filter(chance.is_mean, dict.fromkeys(means)))


def _averaged_in(formula: Node, takes_limits: bool = True) -> Iterator[Node]:
    """The formulas under `expected` and `adjusted`."""
    for node in walk(formula, lambda node: node.op in (*CHANCES, Op.DEFINED)):
        if node.op in (*CHANCES, Op.DEFINED):
            yield from _averaged_in(node.args[0], takes_limits and node.op in CHANCES)
        if node.op in CHANCES:
            yield node.args[0] if takes_limits else Node(Op.DEFINED, node.args[0], NAN)


def _mean(formula: Node, runs: Runs) -> Node:
    return own(Node(Op.EXPECTED, formula), runs)


def _each(means: Sequence[Node], unknown: Sequence[Node], goal: Goal) -> Way:
    if not means:
        return _with_facts(unknown, goal)
    mean, *others = means
    if closed := _closed_form(mean, goal):
        plan = by(chance.averaged, None, partial(_each, others, unknown), claim=eq(mean, closed), extreme=0)
        if proof := carry_out(plan, goal):
            return proof
    taken = {name for tree in goal.trees for name in parameters_of(tree)}
    letter = parameter(next(name for i in range(1, len(taken) + 2) if (name := f"E{i}") not in taken))
    rest: Way = partial(_each, others, (*unknown, mean))
    if any(written(u)[0].args[0] is Node(Op.ADJUSTED, written(mean)[0].args[0]) for u in others):
        below_one = by(chance.averaged, case_by_case, case_by_case, claim=le(mean, 1), extreme=-1)
        rest = by(logic.lemma, below_one, rest, claim=lt(mean, 1))
    return by(chance.named, case_by_case, rest, average=mean, letter=letter)


def _closed_form(mean: Node, goal: Goal) -> Node | None:
    """In the means of a and of a^2, or for an adjusted formula in that of the formula."""
    expected, runs = written(mean)
    formula = expected.args[0]
    if formula.op is Op.ADJUSTED:
        inner = _mean(formula.args[0], runs)
        for letter in (u.args[1] for u in goal.given if u.op is Op.EQ and u.args[0] is inner):
            if letter.op is Op.PARAMETER:
                return (inner - letter) / (ONE - letter)
    if formula in (A, A**2) or not (weights := in_powers_of_a(without_chance(without_views(formula)))):
        return None
    table = {old.times: new.times for old, new in zip(TABLE, runs, strict=True)}
    constant, *others = (_in_totals(substitute(weight, table)) for weight in weights)
    terms = [u * _mean(power, runs) for u, power in zip(others, (A, A**2), strict=True) if u is not ZERO]
    return joined(Op.ADD, [u for u in (*terms, constant) if u is not ZERO], ZERO)


def _in_totals(weight: Node) -> Node:
    """A tree that depends only on the row totals, spelt so that it shows."""
    if chance.is_fixed(weight):
        return weight
    if weight.op is not Op.ADD:
        return weight.with_args(*map(_in_totals, weight.args))
    r, s, n = totals = sympy.symbols("r s n", cls=sympy.Dummy)
    at_zero = dict(zip((A, B, C, D, N), (0, r, s, n - r - s, n), strict=True))
    leaves = dict(zip(totals, TOTALS, strict=True))

    def is_atom(node: Node) -> bool:
        return node.op not in (Op.ADD, Op.MUL, Op.NEG, Op.NUMBER) and whole_exponent(node) is None

    def step(node: Node, args: list[Expr]) -> Expr:
        if node in at_zero or not is_atom(node):
            return sympy.S(at_zero[node]) if node in at_zero else apply(node, args)
        leaves[atom := sympy.Dummy()] = _in_totals(node)
        return atom

    return from_sympy(sympy.expand(fold(weight, step, is_atom)), leaves)


def _with_facts(unknown: Sequence[Node], goal: Goal) -> Way:
    """Ever stronger facts are tried. Of the first that suffice, those that are not needed are dropped."""
    if (proof := case_by_case(goal)) or not unknown:
        return proof
    compared = [u for u in _compared(goal) if _is_averaged(u, goal)]
    pairs = [*product(unknown, (ZERO, ONE)), *combinations(_means_of(goal), 2)]
    bounds = [u for pair in pairs for u in (le(*pair), le(*pair[::-1])) if _is_averaged(u, goal)]
    claims = list(dict.fromkeys([*compared, *bounds]))
    orders = [claim for claim in claims if claim.op is Op.LE]
    for facts in ([*product(compared, [0])], [*product(claims, [0])], [*product(orders, (-1, 1))]):
        if facts and (proof := carry_out(_given(facts), goal)):
            for fact in list(facts):
                if shorter := carry_out(_given([u for u in facts if u != fact]), goal):
                    proof, facts = shorter, [u for u in facts if u != fact]
            return proof
    return None


def _given(facts: Sequence[tuple[Node, int]], then: Way = case_by_case) -> Way:
    for claim, extreme in reversed(facts):
        then = by(chance.averaged, case_by_case, then, claim=claim, extreme=extreme)
    return then


def _is_averaged(claim: Node, goal: Goal) -> bool:
    """Whether the rule's premise is proved."""
    with suppress(CertificateError):
        premise, _ = chance.averaged(goal, claim, 0)
        return isinstance(premise, Goal) and bool(case_by_case(premise))
    return False


def _compared(goal: Goal) -> Iterator[Node]:
    """The goal's own comparisons, with each mean inside a formula as a term of its own."""

    def opened(value: Node) -> Node:
        formula, runs = written(value)
        is_as_written = formula.op is Op.DEFINED and formula.args[1] is NAN
        inner = formula.args[0] if is_as_written else formula
        means = {
            u: _mean(Node(Op.DEFINED, *u.args, NAN) if is_as_written else u.args[0], runs)
            for u in walk(inner)
            if u.op is Op.EXPECTED
        }
        return substitute(inner, means, means.__contains__)

    claim = substitute(goal.term, {value: opened(value) for value in values_in(goal.term) if value.reads})
    for test in (node for node in walk(claim) if node.op in COMPARISONS and node.args[0] is not node.args[1]):
        yield from [eq(*test.args)] if test.op is Op.EQ else [le(*test.args), le(*test.args[::-1])]
