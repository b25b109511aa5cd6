"""Means without a closed form, by lemma instantiation: each becomes an unknown, with what is known of it.

The lemmas come from one rule. Take a quantity that is linear in some means, with coefficients that read only
the row totals. Put each mean's formula in its place. If that is finite and at most 0 on every table, so is
the quantity; and it is below 0 if that is so on any table with the same totals.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

from simdsl.ir.logic import eq, every, finite, implies, le, lt, some, unknown_number
from simdsl.ir.means import ONE_TABLE, TOTALS, means_in, summand, table_with, totals_of
from simdsl.ir.ops import CHOICES, COMPARISONS, Op
from simdsl.ir.polynomials import TooHard
from simdsl.ir.simplify import simplify, with_n_as_total
from simdsl.ir.symbols import ONE, A, B, C, D
from simdsl.ir.tree import Node, substitute, walk
from simdsl.limits.chance import without_chance
from simdsl.limits.faces import RationalForms, reads_only_totals
from simdsl.limits.symmetry import mirrors
from simdsl.proofs.binary.layouts import PAIR, Layout
from simdsl.proofs.binary.parameters import premises
from simdsl.proofs.common.claim import XY, Claim
from simdsl.proofs.common.example import Pair
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.common.tables import listed_mean
from simdsl.proofs.signs.proof import Point, attempt, is_proved
from simdsl.proofs.signs.region import Unknowns

_EFFORT, _MOST_MEANS, _MOST_TOTALS = 1500, 4, 8
_BY_LINEARITY = (
    "The claim is linear in the means, so it inherits what holds of their formulas on every table."
)
_ORDERS = ((A, B, C, D), (A, C, B, D), (B, A, D, C), (B, D, A, C))
_SYMMETRIES = [dict(zip((A, B, C, D), order[::way], strict=True)) for way in (1, -1) for order in _ORDERS]
"""Exchanging the two objects, or the 0s and 1s of either, keeps the probability of a table."""
_EXTREMES = [table_with(a, *TOTALS) for a in (A - Node(Op.MIN, A, D), A + Node(Op.MIN, B, C))]
"""The tables with the least and the greatest a."""

_Quantity = tuple[Node, Pair]
"""A tree in the names of means, and in the counts of one pair."""


class _Mean(NamedTuple):
    name: Node
    """What stands for it in a lemma."""
    value: Node
    """The name again, or else a closed form."""
    term: Node
    """The resolved formula that it is the mean of, in the counts of its pair."""
    pair: Pair


class Abstraction(NamedTuple):
    claim: Node
    """It has no means, and implies the claim that had."""
    unknowns: Unknowns
    steps: list[str]
    rename: Callable[[Node], Node]


def abstractions(
    formula: Node, claim: Claim, setting: Setting, layout: Layout, unknowns: Unknowns
) -> Iterator[Abstraction]:
    """Ever stronger ones, of a claim as one tree over the layout's counts."""
    plain = setting.summed_out(formula)
    if not means_in(plain):
        yield Abstraction(plain, unknowns, [], setting.summed_out)
        return
    with suppress(TooHard):
        yield from _Lemmas(claim, setting, layout, unknowns).abstractions(plain)


class _Lemmas:
    def __init__(self, claim: Claim, setting: Setting, layout: Layout, unknowns: Unknowns) -> None:
        self._claim, self._setting, self._layout, self._unknowns = claim, setting, layout, unknowns
        self._resolved = replace(setting, defined_only=False).resolved_with_means
        self._of_one_pair = replace(unknowns, counts=PAIR.counts, nonempty=PAIR.nonempty)
        self._means: list[_Mean] = []
        self._names: dict[Node, Node] = {}
        self._steps: list[str] = []

    def abstractions(self, formula: Node) -> Iterator[Abstraction]:
        plain, known = self._renamed(formula), list[Node]()
        for lemmas, step in self._lemmas():
            if lemmas:
                known += (self._on(*lemma) for lemma in lemmas)
                self._steps.append(step)
                unknowns = replace(
                    self._unknowns, signed=(*self._unknowns.signed, *(u.name for u in self._open))
                )
                yield Abstraction(implies(every(*known), plain), unknowns, self._steps, self._renamed)

    @property
    def _open(self) -> list[_Mean]:
        return [mean for mean in self._means if mean.value is mean.name]

    def _lemmas(self) -> Iterator[tuple[list[_Quantity], str]]:
        """A few at a time, as each multiplies the cases."""
        compared = self._at_most_zero(self._compared())
        yield [(le(u, 0), pair) for u, pair in compared], _BY_LINEARITY
        bounds = self._at_most_zero(self._plain_bounds())
        lemmas = [(le(u, 0), pair) for u, pair in bounds]
        shown = "".join(f", and {u.args[0]} >= 0" if u.op is Op.NEG else f", and {u} <= 0" for u, _ in bounds)
        lemmas += ((implies(ONE_TABLE, eq(u.name, u.term)), u.pair) for u in self._open)
        yield lemmas, f"A mean has one term where a row total is 0 or n{shown}, as on every table."
        for tables, which in (([{}], "the pair's own table"), (_EXTREMES, "a table with an extreme a")):
            strict = [
                (implies(lt(substitute(self._of_terms(u), table), 0), lt(u, 0)), pair)
                for table, (u, pair) in product(tables, [*compared, *bounds])
            ]
            yield strict, f"A bound is strict if it is so on {which}."
        listed = self._possible_totals()
        sums = [(_at_totals(u, totals), XY) for u, totals in product(self._open, listed) if u.pair == XY]
        yield sums, f"Only the totals (a + b, a + c, n) = {', '.join(map(str, listed))} occur. Sum there."

    def _possible_totals(self) -> list[tuple[int, ...]]:
        """All that the assumptions allow for (x, y), if they are few."""

        def whole_totals(point: Point) -> tuple[int, ...] | None:
            a, b, c, d = (point[count] for count in PAIR.counts)
            return None if a % 1 or b % 1 or c % 1 or d % 1 else (int(a + b), int(a + c), int(a + b + c + d))

        listed: list[tuple[int, ...]] = []
        while self._setting.pair_conditions and len(listed) <= _MOST_TOTALS:
            claim = implies(every(*self._setting.pair_premises), some(*map(_has_totals, listed)))
            result = attempt(with_n_as_total(claim), self._of_one_pair, whole_totals, _EFFORT)
            if not result.counterexample:
                return listed if result.is_proof else []
            listed.append(result.counterexample)
        return []

    def _renamed(self, tree: Node) -> Node:
        tree = self._setting.summed_out(tree)
        for mean in means_in(tree):
            if mean not in self._names:
                self._names[mean] = mean  # A proof may yet succeed, if no case reaches it.
                with suppress(TooHard):
                    self._names[mean] = self._name(mean)
        return simplify(substitute(tree, self._names), self._setting.facts)

    def _name(self, mean: Node) -> Node:
        """Means of one formula over the same tables get one name."""
        forms, formula = RationalForms(frozenset()), summand(mean)
        totals, pairs = list(map(forms, totals_of(mean))), [XY, *(use.pair for use in self._claim.uses)]
        for pair, symmetry in product(dict.fromkeys(pairs), _SYMMETRIES):
            table = self._layout.table(pair)
            r, s, n = (substitute(substitute(with_n_as_total(u), symmetry), table) for u in TOTALS)
            in_order = (Node(Op.MIN, r, s), Node(Op.MAX, r, s), n) if mirrors(formula) else (r, s, n)
            if totals in (list(map(forms, (r, s, n))), list(map(forms, in_order))):
                return self._added(formula, substitute(self._resolved(formula), symmetry), pair)
        raise TooHard

    def _added(self, shown: Node, term: Node, pair: Pair, closed: Node | None = None) -> Node:
        for mean in self._means:
            if (mean.term, mean.pair) == (term, pair):
                return mean.name
        if len(self._means) == _MOST_MEANS or not self._always(finite(term), pair):
            raise TooHard
        name = unknown_number(f"E{len(self._means) + 1}")
        self._means.append(_Mean(name, closed or name, term, pair))
        self._steps.append(f"Let {name} be the mean of {shown}, which is finite.")
        return name

    def _compared(self) -> Iterator[_Quantity]:
        """The differences that the claim compares. The closed form of an `expected` counts as a mean."""
        if self._layout.counts != PAIR.counts:
            return
        closed: dict[Node, Node] = {}
        for formula in self._setting.averaged:
            mean = without_chance(Node(Op.EXPECTED, formula))
            if mean.reads and not means_in(mean) and any(mean in walk(tree) for tree in self._claim.trees):
                with suppress(TooHard):
                    closed[mean] = self._added(formula, self._resolved(formula), XY, self._resolved(mean))
        values = []
        for tree, pair, _ in self._claim.uses:
            value = self._resolved(substitute(tree, closed) if pair == XY else tree)
            values.append(substitute(value, self._layout.table(pair)))
        for test in (node for node in walk(self._claim.relation) if node.op in COMPARISONS):
            yield self._renamed(self._claim.about(test.args[0] - test.args[1], values)), XY

    def _plain_bounds(self) -> Iterator[_Quantity]:
        for mean in self._open:
            yield from ((u, mean.pair) for u in (mean.name, mean.name - 1))
        for first, second in combinations(self._means, 2):
            if first.pair == second.pair:
                yield first.name - second.name, first.pair

    def _at_most_zero(self, quantities: Iterable[_Quantity]) -> list[_Quantity]:
        """Those of them, and of their negatives, of which the rule shows it."""
        return [
            (u, pair) for size, pair in list(quantities) for u in (size, -size) if self._is_bounded(u, pair)
        ]

    def _is_bounded(self, quantity: Node, pair: Pair) -> bool:
        own = {mean.name for mean in self._means if mean.pair == pair}
        others = {mean.name for mean in self._means} - own
        if not (others.isdisjoint(walk(quantity)) and _is_linear(quantity, frozenset(own))):
            return False
        on_tables = self._of_terms(quantity)
        return on_tables is not quantity and self._always(every(finite(on_tables), le(on_tables, 0)), pair)

    def _of_terms(self, quantity: Node) -> Node:
        return substitute(quantity, {mean.name: mean.term for mean in self._means})

    def _always(self, claim: Node, pair: Pair) -> bool:
        """On all tables with totals that the pair may have."""
        assumed = filter(reads_only_totals, self._setting.pair_premises if pair in self._claim.pairs else ())
        whole = with_n_as_total(implies(every(premises(self._setting), *assumed), claim))
        return _is_proved(whole, self._of_one_pair, _EFFORT)

    def _on(self, lemma: Node, pair: Pair) -> Node:
        values = {mean.name: mean.value for mean in self._means}
        return substitute(substitute(lemma, values), self._layout.table(pair))


_is_proved = lru_cache(maxsize=1024)(is_proved)


def _has_totals(totals: Sequence[int]) -> Node:
    return every(*map(eq, TOTALS, totals))


def _at_totals(mean: _Mean, totals: Sequence[int]) -> Node:
    value = listed_mean(mean.term, [Fraction(total) for total in totals])
    return implies(_has_totals(totals), eq(mean.name, value)) if value else ONE


def _is_linear(tree: Node, names: frozenset[Node]) -> bool:
    def is_fixed(node: Node) -> bool:
        return names.isdisjoint(walk(node)) and reads_only_totals(node)

    if tree in names or is_fixed(tree):
        return True
    if tree.op in (Op.ADD, Op.NEG):
        return all(_is_linear(arg, names) for arg in tree.args)
    if tree.op in CHOICES:
        return is_fixed(tree.args[0]) and all(_is_linear(arm, names) for arm in tree.args[1:])
    moving = [arg for arg in tree.args if not is_fixed(arg)]
    is_multiple = len(moving) == 1 and (tree.op is Op.MUL or (tree.op is Op.DIV and is_fixed(tree.args[1])))
    return is_multiple and _is_linear(moving[0], names)
