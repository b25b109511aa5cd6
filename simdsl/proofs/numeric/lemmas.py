"""The uses of the checker's theorems on sums that may help a proof.

A lemma is offered when it is false in the solver's model and its premise is true in the sample. The caller
proves the premise before using it.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations, combinations_with_replacement, permutations, product
from typing import Any, NamedTuple

import numpy as np

from simdsl.checker import sums
from simdsl.checker.goals import Domain, Goal
from simdsl.ir.facts import ANY, NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import defined, eq, every, implies, joined, le, lt, no, reductions_in, some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, ONE, TWO, ZERO, N
from simdsl.ir.tree import Node, number
from simdsl.proofs.falsify.sampler import Array, Sample, close

_MOST_TOTALS = 14
_MOST_PRODUCTS = 32
_STRIDE = 37


class Lemma(NamedTuple):
    """A rule that leaves a premise, or none, and then the same goal with more hypotheses."""

    rule: Callable[..., Any]
    args: tuple[tuple[str, Node], ...]

    @lru_cache(maxsize=4096)  # noqa: B019
    def statement(self, domain: Domain) -> tuple[Node, Node]:
        """What must be true at every position, and what then follows."""
        *premises, rest = self.rule(Goal("holds", (ZERO,), (), domain), **dict(self.args))
        return premises[0].term if premises else ONE, every(*rest.given)


def use(rule: Callable[..., Any], **args: Node) -> Lemma:
    return Lemma(rule, tuple(args.items()))


def candidates(
    reductions: Sequence[Node], facts: Facts, domain: Domain, sample: Sample, rows: Array, model: Sample
) -> Iterator[Lemma]:
    plain = [node for node in reductions if node.op is Op.SUM]
    inner = reductions_in(*(node.args[0] for node in reductions))
    shares = [u / u for u in plain if u in inner and facts(u).is_finite and 0 not in facts(u).signs]
    totals = [N, *plain, *shares][:_MOST_TOTALS]

    def is_of_use(lemma: Lemma) -> bool:
        premise, conclusion = lemma.statement(domain)
        return not model.where(conclusion)[0] and bool(sample.where(premise)[rows].all())

    yield from filter(is_of_use, _plain(reductions, facts))
    yield from _linear(totals, sample, rows, model)
    yield from filter(is_of_use, _nonlinear(totals, reductions, facts))


def signs(reduction: Node, expected: frozenset[int]) -> Iterator[Lemma]:
    """The strongest first. `expected` are the signs that its form allows."""
    for side, sides in ((1, (ZERO, reduction)), (-1, (reduction, ZERO))):
        if expected == {side}:
            yield use(sums.inherited, claim=lt(*sides))
        if expected == ANY or -side not in expected:
            yield use(sums.inherited, claim=le(*sides))
        if -side not in expected:
            yield use(sums.inherited, claim=no(lt(*sides[::-1])))


def bounds(reduction: Node, facts: Facts) -> Iterator[Lemma]:
    """How it bounds its term at any one position."""
    [term], is_sum, signs = reduction.args, reduction.op is Op.SUM, facts(reduction).signs
    if reduction.op is Op.MAXIMUM or (is_sum and signs <= NONNEGATIVE):
        yield use(sums.one_term, claim=le(term, reduction))
    if reduction.op is Op.MINIMUM or (is_sum and not signs & POSITIVE):
        yield use(sums.one_term, claim=le(reduction, term))
    if is_sum and not facts(term).is_finite:
        yield use(sums.has_terms, total=reduction)


def _plain(reductions: Sequence[Node], facts: Facts) -> Iterator[Lemma]:
    for node in reductions:
        last = some(eq(node, 0), le(1, node)) if node.op is Op.SUM else defined(node)
        yield from (use(sums.inherited, claim=u) for u in (lt(-INF, node), lt(node, INF), lt(0, node), last))
    for first, second in permutations(reductions, 2):
        if first.op == second.op:
            yield use(sums.summed, claim=eq(first, second))
        if facts(first).signs <= NONNEGATIVE:
            if first.op is not Op.MINIMUM:
                yield use(sums.vanishing, low=ZERO, high=first, zero=second)
            yield use(sums.inherited, claim=implies(eq(first, 0), eq(second, 0)))


def _linear(totals: Sequence[Node], sample: Sample, rows: Array, model: Sample) -> Iterator[Lemma]:
    """Linear inequalities between terms that hold on the sample. Each sums to one between the totals."""
    is_entry = rows[:, None] & (sample.times > 0)
    terms = np.array([np.broadcast_to(sample(sums.term_of(u)[0]), is_entry.shape)[is_entry] for u in totals])
    terms = np.nan_to_num(terms, nan=0, posinf=1e100, neginf=-1e100)
    terms /= np.abs(terms).max(axis=0)
    values = np.nan_to_num([model(total)[0, 0] for total in totals], nan=0, posinf=1e100, neginf=-1e100)
    weights = np.vstack([*_identities(terms), *_ratios(terms), _small_weights(len(totals))])
    weights = weights[weights @ values < -1e-12 * (np.abs(weights) @ np.abs(values))]
    for entries in (terms[:, ::_STRIDE], terms):  # A few entries rule out most.
        slack, margin = weights @ entries, 1e-9 * (np.abs(weights) @ np.abs(entries))
        holds = (slack >= -margin).all(axis=1)
        weights, ties = weights[holds], (slack <= margin)[holds].sum(axis=1)
    # The more entries meet an inequality with equality, the more it says.
    for place in np.argsort(-ties, kind="stable")[:4]:
        exact = [Fraction(weight).limit_denominator(1000) for weight in weights[place]]
        low, high = (_combined(totals, exact, side) for side in (-1, 1))
        if ties[place] == terms.shape[1]:
            yield use(sums.summed, claim=eq(low, high))
        yield use(sums.summed, claim=le(low, high))


def _combined(totals: Sequence[Node], weights: Sequence[Fraction], side: int) -> Node:
    chosen = [(abs(w), total) for w, total in zip(weights, totals, strict=True) if w * side > 0]
    return joined(Op.ADD, [u if w == 1 else number(w) * u for w, u in chosen], ZERO)


def _identities(terms: Array) -> Iterator[Array]:
    """The weights of each linear dependence among the rows."""
    basis: list[int] = []
    sizes = np.linalg.norm(terms, axis=1)
    for place, term in enumerate(terms):
        fit = np.linalg.lstsq(terms[basis].T, term)[0]
        if np.linalg.norm(fit @ terms[basis] - term) > 1e-9 * sizes[place]:
            basis.append(place)
            continue
        weights = np.zeros(len(terms))
        weights[[*basis, place]] = *np.where(np.abs(fit) < 1e-7, 0, fit), -1
        yield from (weights, -weights)


def _ratios(terms: Array) -> Iterator[Array]:
    """The weights of u >= k*v, where the least ratio k of two rows looks rational."""
    for first, second in permutations(range(len(terms)), 2):
        if (positive := terms[second] > 1e-200).any():
            least = (terms[first][positive] / terms[second][positive]).min()
            if abs(least) < 1e6 and close(least, float(Fraction(least).limit_denominator(100))):
                weights = np.zeros(len(terms))
                weights[[first, second]] = 1, -least
                yield weights


@cache
def _small_weights(count: int) -> Array:
    rows = []
    for size in (1, 2, 3):
        for places, weights in product(
            combinations(range(count), size), product((1, -1, 2, -2), repeat=size)
        ):
            if 1 in weights or -1 in weights:
                rows.append(np.bincount(places, weights, count))
    return np.array(rows)


def _nonlinear(totals: Sequence[Node], reductions: Sequence[Node], facts: Facts) -> Iterator[Lemma]:
    masses = [total for total in totals if facts(total).signs <= NONNEGATIVE]
    for total, (first, second) in product(totals[1:], combinations_with_replacement(masses, 2)):
        if total not in (first, second):
            yield use(sums.cauchy_schwarz, mixed=total, first=first, second=second)
    for low, high, total in permutations(totals[1:], 3):
        if total.op is Op.SUM:
            yield use(sums.vanishing, low=low, high=high, zero=total)
    for first, second in permutations((u for u in masses if u.op is Op.SUM), 2):
        [power], [other] = first.args, second.args
        if power.op is Op.POW:
            (base, p), q = power.args, other.args[1] if other.op is Op.POW else ONE
            if not (p.is_vector or q.is_vector):
                term = base.args[0] if base.op is Op.ABS else base
                yield use(sums.norms, term=term, p=p, q=q, first=first, second=second)
    factors = [form for node in reductions for form in (node, Node(SQRT, node), node * node)]
    for total, other, factor in product(totals[1:], masses, factors):
        yield use(sums.summed, claim=le(total, factor * other))


def expansion(total: Node) -> Lemma | None:
    """A sum as a combination of sums of products, with what is the same at every entry taken outside."""
    products = _products(total.args[0]) if total.op is Op.SUM else []
    if not 0 < len(products) <= _MOST_PRODUCTS:
        return None
    parts = [(weight, joined(Op.MUL, sorted(factors, key=str), ONE)) for weight, factors in products]
    if len(parts) == 1 and parts[0][0] is ONE:
        return None
    totals = [(weight, N if term is ONE else Node(Op.SUM, term)) for weight, term in parts]
    whole = joined(Op.ADD, [u if weight is ONE else weight * u for weight, u in totals], ZERO)
    return use(sums.summed, claim=eq(total, whole))


def _products(term: Node) -> list[tuple[Node, list[Node]]]:
    if not term.is_vector:
        return [(term, [])]
    if term.op is Op.ADD:
        return [part for arg in term.args for part in _products(arg)]
    if term.op is Op.NEG:
        return [(-weight, factors) for weight, factors in _products(term.args[0])]
    if term.op is Op.DIV and not term.args[1].is_vector:
        return [(weight / term.args[1], factors) for weight, factors in _products(term.args[0])]
    if term.op is Op.MUL or (term.op is Op.POW and term.args[1] is TWO):
        found: list[tuple[Node, list[Node]]] = [(ONE, [])]
        for factor in term.args if term.op is Op.MUL else term.args[:1] * 2:
            pairs = product(found, _products(factor))
            found = [(v if u is ONE else u if v is ONE else u * v, us + vs) for (u, us), (v, vs) in pairs]
            if len(found) > _MOST_PRODUCTS:
                return [(ONE, [term])]
        return found
    if term.op in (Op.ABS, SQRT) and (inner := term.args[0]).op is Op.DIV and not inner.args[1].is_vector:
        return [(ONE / Node(term.op, inner.args[1]), [Node(term.op, inner.args[0])])]
    if term.op in (Op.MIN, Op.MAX):
        weights, rests = zip(*(part for arg in term.args for part in _products(arg)), strict=True)
        if len(weights) == len(term.args) and len(set(weights)) == 1 and weights[0] is not ONE:
            return [(weights[0], [term.with_args(*(joined(Op.MUL, rest, ONE) for rest in rests))])]
    if term.op in (Op.ABS, SQRT, Op.POW) and not any(arg.is_vector for arg in term.args[1:]):
        parts, rest = _products(term.args[0]), term.args[1:]
        weight = parts[0][0]
        if weight is not ONE and all(other in (weight, -weight) for other, _ in parts):  # As in |kx - ky|.
            plain = [joined(Op.MUL, factors, ONE) for _, factors in parts]
            signed = [u if other is weight else -u for u, (other, _) in zip(plain, parts, strict=True)]
            return [(term.with_args(weight, *rest), [term.with_args(joined(Op.ADD, signed, ZERO), *rest)])]
    return [(ONE, [term])]
