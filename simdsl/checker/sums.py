"""Theorems that lead from what holds at each position to the sums and extremes of a pair.

A *total* is made of sums and n by adding and weighting, as `2*sum(x) - sum(y)/k + n` is. In a product the
weights come first. Any other part of it counts as a sum of n equal terms.
"""

from dataclasses import replace
from functools import lru_cache

from simdsl.checker.budget import require
from simdsl.checker.goals import Goal, Premises, rule
from simdsl.checker.logic import same
from simdsl.ir.functions import SQRT
from simdsl.ir.interpreter import by_meaning
from simdsl.ir.logic import conjuncts, defined, eq, every, finite, implies, le, lt, no, some
from simdsl.ir.ops import CHOICES, JUMPS, REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.symbols import IDENTICAL, INF, ONE, TWO, ZERO, N, X, Y, at_entry
from simdsl.ir.tree import Node, fold, number, substitute

_FINITE = {Op.NUMBER, Op.VARIABLE, Op.PARAMETER, Op.PI, Op.ADD, Op.MUL, Op.NEG, Op.ABS, Op.MIN, Op.MAX}


def theorem(goal: Goal, premise: Node, conclusion: Node) -> Premises:
    """The premise is to hold at every position. Its evident parts are left out."""
    left = every(*(part for part in conjuncts(premise) if not is_evident(part, goal.domain)))
    return [*([] if left is ONE else [goal.holds(left)]), goal.assuming(conclusion)]


@lru_cache(maxsize=4096)
def is_evident(claim: Node, domain: str) -> bool:
    """That a piecewise polynomial is finite, or that a square or the like is not negative."""

    def step(u: Node, args: list[tuple[bool, bool]]) -> tuple[bool, bool]:
        are_finite, are_sizes = all(arg[0] for arg in args), all(arg[1] for arg in args)
        k = u.args[-1].value if u.args and u.args[-1].op is Op.NUMBER else 0
        if u.op is Op.POW and k > 0 and k % 1 == 0:
            return are_finite, are_sizes or k % 2 == 0
        if u.op is Op.DIV and (k > 0 or u.args[1] is N):
            return args[0]
        if u.op is SQRT or (u.op is Op.POW and k > 0):
            return are_finite and are_sizes, True
        if not u.args:
            is_size = u.op is Op.VARIABLE and (domain != "real" or not u.is_vector)
            return u.op in _FINITE, is_size or (u.op is Op.NUMBER and u.value >= 0)
        is_size = u.op in (Op.ABS, Op.RANK, *TRUTHS) or (are_sizes and u.op is not Op.NEG)
        is_known = u.op in _FINITE or u.op in (*JUMPS, *REDUCTIONS, *SCANS)
        return is_known and are_finite, is_known and is_size

    if claim.op in (Op.LT, Op.LE) and all(u.op is Op.NUMBER for u in claim.args):
        return bool(by_meaning(claim.op, [u.value for u in claim.args]))
    for u in claim.args:
        if claim in (lt(-INF, u), lt(u, INF), defined(u), le(0, u)):
            is_finite, is_size = fold(u, step)
            return is_finite and (is_size or claim.op is not Op.LE)
    return claim is lt(0, N)


def term_of(total: Node) -> tuple[Node, Node]:
    """The term of which a total is the sum, and what must hold of the weights for that."""
    require(not total.is_vector, "A total has one value for a pair.")
    if total.op in (Op.ADD, Op.NEG):
        terms, needs = zip(*map(term_of, total.args), strict=True)
        return total.with_args(*terms), every(*needs)
    if total.op is Op.MUL:
        weights, (term, need) = total.args[:-1], term_of(total.args[-1])
        return total.with_args(*weights, term), every(need, *map(finite, weights))
    if total.op is Op.DIV:
        term, need = term_of(total.args[0])
        return term / total.args[1], every(need, finite(ONE / total.args[1]))
    return total.args[0] if total.op is Op.SUM else {N: ONE, ZERO: ZERO}.get(total, total / N), ONE


@rule("holds")
def inherited(goal: Goal, claim: Node) -> Premises:
    """As the same is true of each term, {claim}.

    A sum or extreme is finite, has a sign, or is 0 or at least 1, if each of its terms is so.
    """
    require(not claim.is_vector, "What is inherited is about whole pairs.")
    return theorem(goal, every(*map(_of_each_term, conjuncts(claim))), claim)


def _of_each_term(claim: Node) -> Node:
    *unless, last = claim.args if claim.op is Op.OR else [claim]
    sides = (last.args[0] if last.op is Op.NOT else last).args
    u = next((side for side in sides if side.op in REDUCTIONS), ZERO)
    kept = [lt(0, u), lt(u, 0), le(0, u), le(u, 0), no(lt(u, 0)), no(lt(0, u)), eq(u, 0)]
    kept += [lt(-INF, u), lt(u, INF), some(eq(u, 0), le(1, u)), *([] if u.op is Op.SUM else [defined(u)])]
    unless, last = ([], claim) if claim in kept else (unless, last)
    require(u is not ZERO and last in kept, "A sum or extreme does not inherit that from its terms.")
    return some(*unless, substitute(last, {u: u.args[0]}))


@rule("holds")
def summed(goal: Goal, claim: Node) -> Premises:
    """Comparing them term by term shows that {claim}, if both sides have values.

    Sums are linear, and sums and extremes are monotone in their terms.
    """
    require(claim.op in (Op.LE, Op.LT, Op.EQ) and not claim.is_vector, "Only totals are compared by terms.")
    low, high = claim.args
    are_extremes = low.op is high.op and low.op in (Op.MAXIMUM, Op.MINIMUM)
    (u, first), (v, second) = ((side.args[0], ONE) if are_extremes else term_of(side) for side in claim.args)
    if claim.op is Op.EQ:
        return theorem(goal, every(first, second, same(u, v)), same(low, high))
    conclusion = claim if claim.op is Op.LT else no(lt(high, low))
    return theorem(goal, every(first, second, claim.with_args(u, v)), conclusion)


@rule("holds")
def vanishing(goal: Goal, low: Node, high: Node, zero: Node) -> Premises:
    """If {low} equals {high}, then so do all their terms, and {zero} is 0.

    If u <= v at each position, and the sums of u and v are finite and equal, then u = v at each position.
    """
    require(zero.op in REDUCTIONS, "What vanishes is a sum or an extreme.")
    u, first = term_of(low)
    v, second = (high.args[0], ONE) if low is ZERO and high.op is Op.MAXIMUM else term_of(high)
    premise = every(first, second, finite(u), le(u, v), implies(eq(u, v), eq(zero.args[0], 0)))
    return theorem(goal, premise, implies(eq(high, low), eq(zero, 0)))


@rule("holds")
def one_term(goal: Goal, claim: Node) -> Premises:
    """One term is bounded by the whole: {claim}, if the whole has a value.

    A term is at most its maximum, and at most its sum if no term is negative; and likewise from below.
    """
    require(claim.op is Op.LE, "A term is compared with the whole.")
    is_below = claim.args[1].args == claim.args[:1]
    term, whole = claim.args if is_below else claim.args[::-1]
    ops = (Op.SUM, Op.MAXIMUM if is_below else Op.MINIMUM)
    require(whole.op in ops and whole.args == (term,), "That does not bound its terms.")
    if whole.op is Op.SUM:
        return theorem(goal, le(0, term) if is_below else le(term, 0), claim)
    return theorem(goal, ONE, implies(defined(whole), claim))


@rule("holds")
def has_terms(goal: Goal, total: Node) -> Premises:
    """If {total} has a value, or is finite, then the same goes for each of its terms."""
    require(total.op is Op.SUM, "That is no sum.")
    return theorem(goal, ONE, every(*(implies(test(total), test(*total.args)) for test in (defined, finite))))


@rule("holds")
def attained(goal: Goal, extreme: Node, x: Node, y: Node, known: Node) -> Premises:
    """Let {x} and {y} be the entries at a position where {extreme} is attained."""
    require(extreme.op in (Op.MAXIMUM, Op.MINIMUM), "Only an extreme is attained.")
    goal.require_new(x, extreme, known, y)
    goal.require_new(y, extreme, known)
    there = at_entry(every(same(extreme.args[0], extreme), known), x, y)
    require(not there.is_vector, "A rank or a running sum is no function of one position.")
    return theorem(goal, known, there)


@rule("holds")
def cauchy_schwarz(goal: Goal, mixed: Node, first: Node, second: Node) -> Premises:
    """By the Cauchy-Schwarz inequality, the square of {mixed} is at most {first} times {second}.

    Cauchy-Schwarz: if w^2 <= u*v at each position, with finite u, v >= 0, then sum(w)^2 <= sum(u)*sum(v).
    """
    (w, u, v), needs = zip(*map(term_of, (mixed, first, second)), strict=True)
    premise = every(*needs, le(0, u), le(0, v), finite(u), finite(v), le(w**2, u * v))
    return theorem(goal, premise, le(mixed**2, first * second))


@rule("holds")
def norms(goal: Goal, term: Node, p: Node, q: Node, first: Node, second: Node) -> Premises:
    """{first} and {second} give the norms of {term} of orders {p} and {q}. The higher order has the lesser.

    The p-norm of a vector does not rise with p, for p > 0.
    """
    require(first.op is second.op is Op.SUM and not (p.is_vector or q.is_vector), "Those are no norms.")
    orders = ((first, p), (second, q))
    premises = (every(lt(0, k), lt(k, INF), eq(total.args[0], abs(term) ** k)) for total, k in orders)
    u, v = (root(total, k) for total, k in orders)
    conclusion = every(implies(le(p, q), le(v, u)), implies(le(q, p), le(u, v)))
    return theorem(goal, every(finite(term), *premises), conclusion)


def root(u: Node, k: Node) -> Node:
    inverse = number(1 / k.value) if k.op is Op.NUMBER and k.value else ONE / k
    return u if k is ONE else Node(SQRT, u) if k is TWO else u**inverse


@rule("holds")
def branch(goal: Goal, known: Node) -> Premises:
    """Take the branches for {known}."""
    is_known = known.op in TRUTHS and set(conjuncts(known)) <= set(goal.given)
    require(is_known and not known.is_vector, "A branch is chosen by what is not known of the whole pair.")
    return [replace(goal, terms=(in_branch(goal.term, known),))]


def in_branch(tree: Node, known: Node) -> Node:
    truths = {known: ONE} | ({known.args[0]: ZERO} if known.op is Op.NOT else {})

    def step(node: Node, args: list[Node]) -> Node:
        if node.op in CHOICES and args[0].op is Op.NUMBER:
            return args[1] if args[0].value else args[2]
        if node.op in (Op.AND, Op.OR) and {ZERO, ONE} & set(args) and all(map(_is_truth, args)):
            return (every if node.op is Op.AND else some)(*args)
        if node.op in TRUTHS and all(arg.op is Op.NUMBER for arg in args):
            return number(by_meaning(node.op, [arg.value for arg in args]))
        return truths.get(node) or (node.with_args(*args) if args else node)

    return fold(tree, step, lambda node: node.op is Op.VALUE)


def _is_truth(u: Node) -> bool:
    return u.op in TRUTHS or u in (ZERO, ONE)


@rule("holds")
def identical(goal: Goal) -> Premises:
    """The vectors are identical, so write x for y."""
    require(IDENTICAL in goal.given, "The vectors are not known to be identical.")
    term, *given = (substitute(u, {Y: X}) for u in (goal.term, *goal.given))
    return [replace(goal, terms=(term,)).assuming(*given)]
