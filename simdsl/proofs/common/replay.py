"""The exact value of a formula on concrete vectors. Every witness is checked here before it is reported."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache, partial
from itertools import accumulate
from math import nan
from typing import NamedTuple

from simdsl.ir.means import summand, totals_of
from simdsl.ir.ops import CHOICES, REDUCTIONS, SCANS, Op
from simdsl.ir.scans import reads_order
from simdsl.ir.symbols import PI, N, X, Y
from simdsl.ir.tree import Node, number, parameter, substitute, walk
from simdsl.limits.cases import force
from simdsl.proofs.common.claim import Claim
from simdsl.proofs.common.exact import Undecided, Value, apply, as_tree, compare, is_undefined, sign
from simdsl.proofs.common.example import CELLS, Exact, Example
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.common.tables import tables_with

Entries = tuple[tuple[tuple[Exact, Exact], int], ...]
"""Pairs of entries, each with how often it occurs. For cumsum they are in order, and each occurs once."""

_LONGEST_IN_ORDER = 1000


def value(tree: Node, setting: Setting, example: Example, pair: tuple[int, int] = (0, 1)) -> Value:
    """The formula on two of the example's vectors: nan where the setting gives it no value.

    Parameters take their values before forms are resolved, as in evaluation. It may raise `Undecided`.
    """
    bound = _bound(tree, tuple(example.parameters.items()))
    if not reads_order(bound):
        return _value(bound, setting, tuple(sorted(example.entries(pair).items())))
    if example.length > _LONGEST_IN_ORDER:
        raise Undecided
    x, y = (example.vectors[place] for place in pair)
    return _value(bound, setting, tuple((cell, 1) for cell in zip(x, y, strict=True)))


@lru_cache(maxsize=8192)
def _value(tree: Node, setting: Setting, entries: Entries) -> Value:
    leaves: dict[Node, Value] = {N: Fraction(sum(times for _, times in entries))}
    if setting.domain == "binary":
        leaves |= {
            count: Fraction(sum(n for at, n in entries if at == cell)) for count, cell in CELLS.items()
        }
    # Limits take time to derive, and most pairs need none.
    result = evaluate(replace(setting, defined_only=True).resolved_with_means(tree), leaves, entries)
    if is_undefined(result) and not setting.defined_only:
        return evaluate(setting.resolved_lazily(tree), leaves, entries)
    return result


def is_admitted(setting: Setting, example: Example, *pairs: tuple[int, int]) -> bool:
    """Whether the example's parameters, and these pairs of its vectors, are within the setting."""
    entries = {entry for column, _ in example.runs for entry in column if entry is not None}
    in_domain = {"binary": entries <= {0, 1}, "nonnegative": min(entries, default=0) >= 0, "real": True}
    if not (example.length and all(map(example.entries, [(0, 0), *pairs])) and in_domain[setting.domain]):
        return False
    if setting.domain != "binary" and not example.is_within(setting.narrower):
        return False
    plain = Setting(setting.domain)
    claims = [(condition, (0, 0)) for condition in setting.all_conditions]
    claims += [(condition, pair) for condition in setting.pair_conditions for pair in pairs]
    return all(is_true(value(condition, plain, example, pair)) for condition, pair in claims)


def is_true(truth: Value) -> bool:
    return not is_undefined(truth) and sign(truth) != 0


@lru_cache(maxsize=1024)
def _bound(tree: Node, parameters: tuple[tuple[str, Exact], ...]) -> Node:
    return substitute(tree, {parameter(name): number(given) for name, given in parameters})


@lru_cache(maxsize=4096)
def _mean(mean: Node) -> Value:
    """Its operands are constants."""
    if any(total.op is not Op.NUMBER for total in totals_of(mean)):
        raise Undecided
    term, tables = Setting().resolved_lazily(summand(mean)), tables_with(*(u.value for u in totals_of(mean)))
    shares = [apply(Op.MUL, chance, evaluate(term, table)) for chance, table in tables]
    return apply(Op.ADD, *shares) if shares else nan


def evaluate(resolved: Node, leaves: Mapping[Node, Value], entries: Entries = ()) -> Value:
    """A resolved tree, given its variables and parameters. Only the branches that are taken are computed."""
    known = dict(leaves)

    def at(node: Node) -> Value:
        if node not in known:
            known[node] = step(node)
        return known[node]

    def step(node: Node) -> Value:
        if node.op in CHOICES:
            condition = at(node.args[0])
            return at(node.args[1 if is_undefined(condition) or sign(condition) else 2])
        if node.op is Op.DEFERRED:
            return at(force(node))
        if node.op in REDUCTIONS:
            return reduced(node)
        if node.op is Op.MEAN:
            return _mean(node.with_args(node.args[0], *(as_tree(at(arg)) for arg in node.args[1:])))
        if node.args:
            return apply(node.op, *map(at, node.args))
        return node.value if node.op is Op.NUMBER else node if node is PI else float(str(node.op))

    def along(term: Node) -> list[Value]:
        parts = list(walk(term, stop=lambda part: part.op in REDUCTIONS or part.op in SCANS))
        for part in (part for part in parts if part.op in REDUCTIONS):
            at(part)
        fixed = {part: result for part, result in known.items() if not part.is_vector}
        columns = {part: scanned(part) for part in parts if part.op in SCANS}
        columns |= {v: [Fraction(cell[side]) for cell, _ in entries] for side, v in enumerate((X, Y))}
        places = ({part: column[i] for part, column in columns.items()} for i in range(len(entries)))
        return [evaluate(term, fixed | place, entries) for place in places]

    def reduced(node: Node) -> Value:
        terms = along(node.args[0])
        if node.op is not Op.SUM:
            return apply(REDUCTIONS[node.op], *terms)
        return apply(
            Op.ADD, *(apply(Op.MUL, Fraction(n), u) for u, (_, n) in zip(terms, entries, strict=True))
        )

    @cache
    def scanned(node: Node) -> list[Value]:
        terms = along(node.args[0])
        if any(isinstance(u, float) if node.op is Op.CUMSUM else is_undefined(u) for u in terms):
            return [nan] * len(terms)
        if node.op is Op.CUMSUM:
            return list(accumulate(terms, partial(apply, Op.ADD)))
        counted = [(v, n) for v, (_, n) in zip(terms, entries, strict=True)]
        return [Fraction(1 + sum(n * (1 + compare(u, v)) for v, n in counted), 2) for u in terms]

    return at(resolved)


class Counterexample(NamedTuple):
    claim: Claim
    example: Example
    values: dict[Node, Value]
    """Exact, by the symbol of each use."""


def refutation(claim: Claim, example: Example, setting: Setting) -> Counterexample | None:
    """If the setting admits the example, and exact replay shows that the claim fails on it."""
    with suppress(Undecided):
        if is_admitted(claim.within(setting), example, *claim.pairs):
            values = {use.symbol: value(use.tree, setting, example, use.pair) for use in claim.uses}
            given = {parameter(name): Fraction(u) for name, u in example.parameters.items()}
            if is_true(evaluate(claim.failure, {**values, **given})):
                return Counterexample(claim, example, values)
    return None
