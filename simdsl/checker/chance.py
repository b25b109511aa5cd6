"""The mean of a formula over the tables with the same row totals, in which a is hypergeometric."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from simdsl.checker.budget import require, spend
from simdsl.checker.cases import Unclear
from simdsl.checker.goals import Goal, Premises, rule
from simdsl.checker.numbers import Numbers, Value
from simdsl.checker.polynomials import Ratio
from simdsl.checker.values import TABLE, Run, on_runs, own, values_in, written
from simdsl.ir.logic import defined, eq, every, finite, implies, joined, lt
from simdsl.ir.means import ALIKE, ONE_TABLE, TOTALS
from simdsl.ir.ops import SCANS, Op
from simdsl.ir.symbols import ONE, ZERO, A, B, C, D, X, Y
from simdsl.ir.tree import Node, number, substitute
from simdsl.language.views import follows_columns


def _runs(counts: Iterable[Node]) -> tuple[Run, ...]:
    return tuple(Run(x, y, count) for (x, y, _), count in zip(TABLE, counts, strict=True))


_ORDERS = ((A, B, C, D), (A, C, B, D), (B, A, D, C), (B, D, A, C))
SYMMETRIES = [_runs(order[::way]) for way in (1, -1) for order in _ORDERS]
"""Exchanging the two objects, or the 0s and 1s of either, keeps the probability of a table."""


def tables(in_x: int, in_y: int, n: int) -> Iterator[tuple[Fraction, tuple[int, ...]]]:
    """Each with its probability."""
    low, high = max(in_x + in_y - n, 0), min(in_x, in_y)
    spend((high - low) ** 2 * n.bit_length())
    found = [(a, in_x - a, in_y - a, n - in_x - in_y + a) for a in range(low, high + 1)]
    weights = [Fraction(1)]
    for a, b, c, d in found[:-1]:
        weights.append(weights[-1] * b * c / ((a + 1) * (d + 1)))
    mass = sum(weights)
    return ((weight / mass, table) for weight, table in zip(weights, found, strict=True))


def mean(formula: Node, counts: list[Ratio], numbers: Numbers, on: Callable[[list[Ratio]], Value]) -> Value:
    """`on` gives the formula's value on a table."""
    a, b, c, d = counts
    totals = in_x, in_y, n = a + b, a + c, a + b + c + d
    for known, where, value in numbers.means:
        if known is formula and all(
            isinstance(u, Ratio) and not (u - v).scale for u, v in zip(where, totals, strict=True)
        ):
            return value
    if follows_columns(formula) or not all(_is_count(count, numbers) for count in counts):
        raise Unclear("Only tables of whole counts have a mean by chance.")
    if not all(map(numbers.sign, (in_x, in_y, n - in_x, n - in_y))):
        return on(counts)
    if formula in (A, A**2):
        return in_x * in_y * n**-1 * ((in_x - 1) * (in_y - 1) * (n - 1) ** -1 + 1 if formula.args else 1)
    if any(total.factors for total in totals):
        raise Unclear("A mean by chance is known only where the row totals are.")
    each = tables(*(int(total.scale) for total in totals))
    return numbers.apply(Op.ADD, *(numbers.apply(Op.MUL, Ratio(p), on([*map(Ratio, u)])) for p, u in each))


def assume_means(goal: Goal, numbers: Numbers, value: Callable[[Node], Value]) -> None:
    """A hypothesis that equates a mean with a term gives it a value, wherever it occurs."""
    for average, term in (u.args for u in goal.given if u.op is Op.EQ and is_mean(u.args[0])):
        formula, runs = written(average)
        with suppress(Unclear):
            numbers.means.append((formula.args[0], [value(on_runs(u, runs)) for u in TOTALS], value(term)))


def _is_count(count: Ratio, numbers: Numbers) -> bool:
    is_polynomial = all(k > 0 and numbers.region.whole >= {*u.variables} for u, k in count.factors.items())
    return is_polynomial and count.scale % 1 == 0 and not numbers.holds(Op.LT, count, Ratio(0))


def adjusted(formula: Node) -> Node:
    """The definition of docs/chance.md."""
    by_chance = Node(Op.EXPECTED, formula)
    quotient = (formula - by_chance) / (ONE - by_chance)
    elsewhere = Node(Op.IF, every(eq(by_chance, 1), eq(formula, 1)), ALIKE, quotient)
    return Node(Op.IF, ONE_TABLE, every(eq(formula, 1), ALIKE), elsewhere)


@rule("holds")
def named(goal: Goal, average: Node, letter: Node) -> Premises:
    """The mean {average} is finite. Call it {letter}."""
    goal.require_new(letter, average)
    require(is_mean(average), "What is named is no mean by chance.")
    return [_on_every_table(goal, finite(_summand(average))), goal.assuming(eq(average, letter))]


@rule("holds")
def listed(goal: Goal, average: Node, table: list[Node]) -> Premises:
    """The row totals are those of the table {table}, so {average} is a sum over few tables."""
    is_whole = all(u.op is Op.NUMBER and u.value >= 0 and u.value % 1 == 0 for u in table)
    require(is_mean(average, anywhere=True) and is_whole and len(table) == 4, "It is no mean at a table.")
    (formula, runs), (a, b, c, d) = written(average), (int(u.value) for u in table)
    totals = a + b, a + c, a + b + c + d
    terms = [number(p) * own(formula.args[0], _runs(map(number, u))) for p, u in tables(*totals)]
    total = joined(Op.ADD, terms, ZERO)
    rest = replace(goal, terms=(substitute(goal.term, {average: total}),))
    has_totals = every(*(eq(on_runs(u, runs), k) for u, k in zip(TOTALS, totals, strict=True)))
    if not average.reads:
        return [goal.holds(has_totals), rest]
    return [goal.holds(every(has_totals, defined(total))), rest.assuming(eq(average, total))]


@rule("holds")
def averaged(goal: Goal, claim: Node, extreme: int) -> Premises:
    """Averaging over the tables with the same row totals shows that {claim}.

    A mean of finite values is linear, and keeps an inequality, which is strict if it is so on one table. The
    hypergeometric a has the mean r*s/n, and a*(a - 1) the mean r*(r - 1)*s*(s - 1)/(n*(n - 1)), at the
    row totals r and s.
    """
    require(claim.op in (Op.EQ, Op.LE) and extreme in (-1, 0, 1), "Only == and <= are averaged.")
    low, high = map(_summand, claim.args)
    premise = _on_every_table(goal, every(finite(low), finite(high), claim.with_args(low, high)))
    if claim.op is Op.EQ:
        return [premise, goal.assuming(claim)]
    k = (ZERO, Node(Op.MIN, B, C), -Node(Op.MIN, A, D))[extreme]  # To the greatest a, or the least.
    table = _runs([A + k, B - k, C - k, D + k]) if extreme else TABLE
    return [premise, goal.assuming(claim, implies(on_runs(lt(low, high), table), lt(*claim.args)))]


def _on_every_table(goal: Goal, claim: Node) -> Goal:
    require(goal.domain == "binary", "Only vectors of 0 and 1 have a mean by chance.")
    return replace(goal, terms=(claim,), given=tuple(filter(is_fixed, goal.given)))


def is_mean(term: Node, *, anywhere: bool = False) -> bool:
    """Whether it is that of a formula at the pair's own row totals, or else at those of any table."""
    formula, runs = written(term) if term.op is Op.VALUE else (term, ())
    is_table = [u[:2] for u in runs] == [u[:2] for u in TABLE] and (anywhere or runs in SYMMETRIES)
    is_closed = not any(arg.reads for arg in term.args[3 * len(runs) :])
    return formula.op is Op.EXPECTED and is_table and is_closed and not follows_columns(formula)


def is_fixed(term: Node) -> bool:
    """Whether, by its form, it is the same on all tables with the same row totals."""
    if term in (A + B, A + C, B + D, C + D) or is_mean(term):
        return True
    return term not in (A, B, C, D, X, Y) and term.op not in SCANS and all(map(is_fixed, term.args))


def _summand(term: Node) -> Node:
    """What a term that is linear in some means is the mean of."""
    if is_mean(term):
        formula, runs = written(term)
        return own(formula.args[0], runs)
    if not any(map(is_mean, values_in(term))):
        require(is_fixed(term), "A weight of a mean depends on more than the row totals.")
        return term
    moving = [arg for arg in term.args if any(map(is_mean, values_in(arg)))]
    is_multiple = len(moving) == 1 and (
        term.op is Op.MUL or (term.op is Op.DIV and moving[0] is term.args[0])
    )
    require(term.op in (Op.ADD, Op.NEG) or is_multiple, "It is not linear in the means.")
    return term.with_args(*map(_summand, term.args))
