"""Facts about reductions, each of which follows from a fact about one entry.

A lemma is offered when it is false in the solver's model and its premise is true in the sample. The caller
proves the premise before using it.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement, permutations, product
from typing import NamedTuple

import numpy as np

from simdsl.ir.facts import ANY, NONNEGATIVE, POSITIVE, Facts, Signs
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import (
    defined,
    differ,
    eq,
    every,
    finite,
    implies,
    joined,
    le,
    lt,
    no,
    reductions_in,
    some,
)
from simdsl.ir.ops import Op
from simdsl.ir.symbols import INF, ONE, TWO, ZERO, N
from simdsl.ir.tree import Node, number
from simdsl.proofs.falsify.sampler import Array, Sample, close

_MOST_SUMMANDS = 14
_MOST_PRODUCTS = 32
_ENTRYWISE, _VANISHING = "it holds entry by entry", "each term is then 0"


class Lemma(NamedTuple):
    premise: Node
    """True of every entry."""
    conclusion: Node
    reason: str


class Summand(NamedTuple):
    term: Node
    total: Node


def candidates(
    reductions: Sequence[Node],
    facts: Facts,
    finite_ones: set[Node],
    sample: Sample,
    rows: Array,
    model: Sample,
) -> Iterator[Lemma]:
    sums = [Summand(node.args[0], node) for node in reductions if node.op is Op.SUM]
    inner = finite_ones.intersection(reductions_in(*(node.args[0] for node in reductions)))
    shares = [Summand(t / total, ONE) for t, total in sums if total in inner and 0 not in facts(total).signs]
    summands = [Summand(ONE, N), *sums, *shares][:_MOST_SUMMANDS]

    def offered(lemmas: Iterator[Lemma]) -> Iterator[Lemma]:
        return (u for u in lemmas if not model.where(u.conclusion)[0] and sample.where(u.premise)[rows].all())

    yield from offered(_plain(reductions, facts))
    yield from _linear(summands, sample, rows, model)
    yield from offered(_nonlinear(summands, reductions, facts))


def signs(reduction: Node) -> Iterator[tuple[Signs, Lemma]]:
    [term] = reduction.args
    yield NONNEGATIVE, Lemma(le(0, term), le(0, reduction), _ENTRYWISE)
    yield ANY - POSITIVE, Lemma(le(term, 0), le(reduction, 0), _ENTRYWISE)


def same_terms(first: Node, second: Node) -> Lemma:
    return Lemma(eq(*first.args, *second.args), no(differ(first, second)), "same terms")


def _plain(reductions: Sequence[Node], facts: Facts) -> Iterator[Lemma]:
    for node in reductions:
        [term] = node.args
        yield Lemma(lt(-INF, term), lt(-INF, node), "each term is above -inf")
        yield Lemma(lt(term, INF), lt(node, INF), "each term is below inf")
        if node.op is not Op.SUM:
            yield Lemma(defined(term), defined(node), "each term is defined")
        else:
            yield Lemma(some(eq(term, 0), le(1, term)), some(eq(node, 0), le(1, node)), "it counts")
    for first, second in permutations(reductions, 2):
        if first.op == second.op:
            yield same_terms(first, second)
        if facts(first).signs <= NONNEGATIVE:
            vanishes = eq(first, 0)
            conclusion, [term], [other] = implies(vanishes, eq(second, 0)), first.args, second.args
            if first.op is not Op.MINIMUM:
                premise = every(le(0, term), implies(eq(term, 0), eq(other, 0)))
                yield Lemma(premise, conclusion, _VANISHING)
            yield Lemma(implies(vanishes, eq(other, 0)), conclusion, _VANISHING)


def _linear(summands: Sequence[Summand], sample: Sample, rows: Array, model: Sample) -> Iterator[Lemma]:
    """Linear inequalities between terms that hold on the sample. Each sums to one between the totals."""
    is_entry = rows[:, None] & (sample.times > 0)
    terms = np.array([np.broadcast_to(sample(term), is_entry.shape)[is_entry] for term, _ in summands])
    terms = np.nan_to_num(terms, nan=0, posinf=1e100, neginf=-1e100)
    terms /= np.abs(terms).max(axis=0)
    totals = np.nan_to_num([model(total)[0, 0] for _, total in summands], nan=0, posinf=1e100, neginf=-1e100)
    weights = np.vstack([*_identities(terms), *_ratios(terms), _small_weights(len(summands))])
    weights = weights[weights @ totals < -1e-12 * (np.abs(weights) @ np.abs(totals))]
    slack, margin = weights @ terms, 1e-9 * (np.abs(weights) @ np.abs(terms))
    holds, ties = (slack >= -margin).all(axis=1), (slack <= margin).sum(axis=1)
    # The more entries meet an inequality with equality, the more it says.
    for place in sorted(np.flatnonzero(holds), key=lambda place: -ties[place])[:4]:
        exact = [Fraction(weight).limit_denominator(1000) for weight in weights[place]]
        (low, low_total), (high, high_total) = (_combined(summands, exact, side) for side in (-1, 1))
        if ties[place] == terms.shape[1]:
            yield Lemma(eq(low, high), no(differ(low_total, high_total)), _ENTRYWISE)
        yield Lemma(le(low, high), no(lt(high_total, low_total)), _ENTRYWISE)


def _combined(summands: Sequence[Summand], weights: Sequence[Fraction], side: int) -> Summand:
    chosen = [(abs(w), summand) for w, summand in zip(weights, summands, strict=True) if w * side > 0]
    return Summand(
        *(joined(Op.ADD, [u[k] if w == 1 else number(w) * u[k] for w, u in chosen], ZERO) for k in (0, 1))
    )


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


def _nonlinear(summands: Sequence[Summand], reductions: Sequence[Node], facts: Facts) -> Iterator[Lemma]:
    masses = [summand for summand in summands if facts(summand.total).signs <= NONNEGATIVE]
    for (term, total), (first, second) in product(summands[1:], combinations_with_replacement(masses, 2)):
        if total not in (first.total, second.total):
            u, v = first.term, second.term
            premise = every(le(0, u), le(0, v), finite(u), finite(v), le(term * term, u * v))
            yield Lemma(premise, le(total * total, first.total * second.total), "Cauchy-Schwarz")
    for low, high, (term, total) in permutations(summands[1:], 3):
        u, v = low.term, high.term
        premise = every(finite(u), finite(v), le(u, v), implies(eq(u, v), eq(term, 0)))
        yield Lemma(premise, implies(eq(low.total, high.total), eq(total, 0)), _VANISHING)
    for first_sum, second_sum in permutations(masses[1:], 2):
        if first_sum.term.op is Op.POW and first_sum.total.op == second_sum.total.op is Op.SUM:
            yield from _norms(first_sum, second_sum)
    factors = [form for node in reductions for form in (node, Node(SQRT, node), node * node)]
    for (term, total), (other, other_total), factor in product(summands[1:], masses, factors):
        premise = every(finite(term), finite(other * factor), le(term, other * factor))
        yield Lemma(premise, le(total, other_total * factor), _ENTRYWISE)


def _norms(first: Summand, second: Summand) -> Iterator[Lemma]:
    size, p = abs(first.term.args[0]), first.term.args[1]
    q = second.term.args[1] if second.term.op is Op.POW else ONE
    if p.is_vector or q.is_vector:
        return
    premise = every(finite(size), lt(0, p), lt(0, q), eq(first.term, size**p), eq(second.term, size**q))
    u, v = (
        total if k is ONE else Node(SQRT, total) if k is TWO else total ** _inverse(k)
        for total, k in ((first.total, p), (second.total, q))
    )
    conclusion = every(implies(le(p, q), le(v, u)), implies(le(q, p), le(u, v)))
    yield Lemma(every(premise, finite(p), finite(q)), conclusion, "a p-norm falls as p grows")


def _inverse(exponent: Node) -> Node:
    return number(1 / exponent.value) if exponent.op is Op.NUMBER and exponent.value else ONE / exponent


def expansion(total: Node) -> Lemma | None:
    """A sum as a combination of sums of products, with what is the same at every entry taken outside."""
    products = _products(total.args[0]) if total.op is Op.SUM else []
    if not 0 < len(products) <= _MOST_PRODUCTS:
        return None
    parts = [(weight, joined(Op.MUL, sorted(factors, key=str), ONE)) for weight, factors in products]
    if len(parts) == 1 and parts[0][0] is ONE:
        return None
    terms = [weight * term for weight, term in parts]
    totals = [weight * (N if term is ONE else Node(Op.SUM, term)) for weight, term in parts]
    premise = every(*map(finite, terms), eq(total.args[0], joined(Op.ADD, terms, ZERO)))
    return Lemma(premise, eq(total, joined(Op.ADD, totals, ZERO)), "sums are linear")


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
